//go:build cuda

package device

/*
#include "driver.h"
*/
import "C"

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"gorgonia.org/cu"
)

// Kernel names one instance of a __global__ function, such as "fold<float, Sum>", and the file of kernels/ that has it.
type Kernel struct {
	File, Name string
	Preamble   string // generated source, which goes before the file
	Prefix     string // bytes that go before a launch's parameters; they are no part of what is compiled
}

// String gives the kernel on one line, which [ParseKernel] reads.
func (k Kernel) String() string {
	if k.Preamble == "" {
		return k.File + " " + k.Name
	}
	return k.File + " " + k.Name + "\t" + strconv.Quote(k.Preamble)
}

// ParseKernel undoes [Kernel.String].
func ParseKernel(line string) (k Kernel, err error) {
	line, quoted, generated := strings.Cut(line, "\t")
	if k.File, k.Name, _ = strings.Cut(line, " "); generated {
		k.Preamble, err = strconv.Unquote(quoted)
	}
	return k, err
}

// function is a kernel on one device.
type function struct {
	loading    sync.Mutex
	loaded     atomic.Bool
	handle     cu.Function
	paramBytes uintptr // 0 where the driver cannot tell
	launches   atomic.Int64
	resident   map[[2]int]int // by threads and shared bytes; guarded by the device's mutex
}

// function returns a loaded kernel, or nil after an error.
func (q *Queue) function(kernel Kernel) *function {
	if q.err != nil {
		return nil
	}
	kernel.Prefix = ""
	q.mu.Lock()
	f := q.functions[kernel]
	if f == nil {
		f = &function{resident: map[[2]int]int{}}
		q.functions[kernel] = f
	}
	q.mu.Unlock()
	if !f.loaded.Load() {
		if q.err = f.load(q.gpu, kernel); q.err != nil {
			return nil
		}
	}
	return f
}

func (f *function) load(g *gpu, kernel Kernel) error {
	f.loading.Lock()
	defer f.loading.Unlock()
	if f.loaded.Load() {
		return nil
	}
	built, err := Compile(kernel, g.Arch)
	if err != nil {
		return err
	}
	module, err := cu.LoadData(built.Cubin)
	if err == nil {
		if err = f.bind(g, module, built.Symbol); err != nil {
			err = errors.Join(err, module.Unload())
		}
	}
	f.loaded.Store(err == nil)
	return explain("loading "+kernel.Name, err)
}

// bind finds the kernel in its module, and lets it have all the shared memory that a block can.
func (f *function) bind(g *gpu, module cu.Module, symbol string) (err error) {
	if f.handle, err = module.Function(symbol); err != nil {
		return err
	}
	raw := handleAs[C.CUfunction](f.handle)
	var offset, size C.size_t
	if C.cuFuncGetParamInfo(raw, 0, &offset, &size) == C.CUDA_SUCCESS { // since CUDA 12.4
		f.paramBytes = uintptr(size)
	}
	static, err := f.handle.Attribute(C.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
	if err != nil {
		return err
	}
	return check(C.cuFuncSetAttribute(raw, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(g.SharedPerBlock-static)))
}

// Launched counts the launches of each kernel since it was last called.
func Launched() map[Kernel]int {
	counts := map[Kernel]int{}
	eachDevice(func(g *gpu) {
		for kernel, f := range g.functions {
			if n := f.launches.Swap(0); n > 0 {
				counts[kernel] += int(n)
			}
		}
	})
	return counts
}

// eachDevice visits the devices that have been opened, holding the mutex of each.
func eachDevice(visit func(*gpu)) {
	opened.Range(func(key, _ any) bool {
		g := key.(*gpu)
		g.mu.Lock()
		defer g.mu.Unlock()
		visit(g)
		return true
	})
}

var opened sync.Map // a set of *gpu
