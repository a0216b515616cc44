package main

// #cgo LDFLAGS: -Wl,--wrap=pthread_key_create -Wl,--wrap=mmap -Wl,--wrap=pthread_create
import "C"
