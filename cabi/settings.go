package main

// #include <stdlib.h>
// #include "ndfold.h"
import "C"

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/parallel"
)

var (
	configuring sync.Mutex
	configured  atomic.Bool
)

// configure applies the environment at the first call. A bad value fails every call until it is corrected.
func configure() error {
	if configured.Load() {
		return nil
	}
	return readEnvironment()
}

func readEnvironment() error {
	configuring.Lock()
	defer configuring.Unlock()
	if configured.Load() {
		return nil
	}
	err := cmp.Or(readThreads(), readTier())
	configured.Store(err == nil)
	return err
}

func readThreads() error {
	if text := getenv("NDFOLD_NUM_THREADS"); text != "" {
		if n, err := strconv.Atoi(text); err != nil || parallel.SetThreads(n) != nil {
			return fault.New(fault.Value, "NDFOLD_NUM_THREADS must be a number from 1 to %d, not %q", parallel.MaxThreads, text)
		}
		return nil
	}
	// OpenMP's variable may list a number for each level of nesting. It is meant for other
	// libraries too, so a value that makes no sense here is passed over.
	outermost, _, _ := strings.Cut(getenv("OMP_NUM_THREADS"), ",")
	if n, err := strconv.Atoi(outermost); err == nil && n > 0 {
		return parallel.SetThreads(min(n, parallel.MaxThreads))
	}
	return nil
}

func readTier() error {
	if name := getenv("NDFOLD_ISA"); name != "" {
		if err := kernel.CapTier(name); err != nil {
			return fault.New(fault.Value, "NDFOLD_ISA: %v", err)
		}
	}
	return nil
}

// getenv asks libc, because os.Getenv sees only the environment that the process started with.
func getenv(name string) string {
	key := C.CString(name)
	defer C.free(unsafe.Pointer(key))
	return strings.TrimSpace(C.GoString(C.getenv(key)))
}

//export goGetSettings
func goGetSettings(settings *C.ndfold_settings, message *C.char) C.int32_t {
	err := configure()
	settings.threads = C.int32_t(parallel.Threads())
	writeString(settings.isa[:], kernel.Active().String())
	return report(err, message)
}

//export goSetNumThreads
func goSetNumThreads(threads C.int64_t, message *C.char) C.int32_t {
	err := configure()
	if err == nil {
		err = parallel.SetThreads(int(threads))
	}
	return report(err, message)
}
