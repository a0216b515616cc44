// Command cabi is the C interface of ndfold, built with -buildmode=c-shared and declared in
// ndfold.h. It checks what a C caller could get wrong, and leaves the rest to package ops.
package main

//go:generate go run ./genenums

// #include "ndfold.h"
import "C"

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/fault"
)

func main() {}

// report turns err into a status, and copies its text to the caller's message.
func report(err error, message *C.char) C.int32_t {
	if err == nil {
		return C.NDFOLD_OK
	}
	writeString(unsafe.Slice(message, C.NDFOLD_MESSAGE_SIZE), err.Error())
	return C.int32_t(fault.KindOf(err))
}

// writeString stores as much of text as fits, and a terminating zero.
func writeString(to []C.char, text string) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&to[0])), len(to))
	bytes[copy(bytes[:len(bytes)-1], text)] = 0
}

// borrowString returns a C string without copying it, for use during the current call.
func borrowString(text *C.char) string {
	length := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return unsafe.String((*byte)(unsafe.Pointer(text)), length)
}

// borrowInts does the same for a C array, whose int64_t is Go's int on every supported machine.
func borrowInts(first *C.int64_t, count int) []int {
	if first == nil {
		return nil
	}
	return unsafe.Slice((*int)(unsafe.Pointer(first)), count)
}
