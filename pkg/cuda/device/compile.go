//go:build cuda

package device

/*
#include <stdlib.h>
#include "driver.h"
*/
import "C"

import (
	"fmt"
	"io/fs"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/fault"
)

// Binary is a compiled kernel.
type Binary struct {
	Cubin  string
	Symbol string
	Log    string // warnings, and the registers and spills that the assembler reports
}

// Compile builds a kernel for an architecture, or takes it from the disk cache. It needs no driver.
func Compile(kernel Kernel, arch int) (Binary, error) {
	s := currentSettings()
	c, err := loadCompiler(s.nvrtc)
	if err != nil {
		return Binary{}, err
	}
	names, texts, err := gather(s.sources, kernel)
	if err != nil {
		return Binary{}, fault.New(fault.Device, "cannot read the source of %s: %v", kernel.Name, err)
	}
	options := c.options(arch)
	entry := cacheEntry(s.cacheDir, slices.Concat([]string{c.version(), kernel.Name}, options, names, texts))
	if built, ok := entry.read(); ok {
		return built, nil
	}
	built := c.compile(kernel.Name, names, texts, options)
	if built.Cubin == "" {
		return built, fault.New(fault.Device, "NVRTC %s cannot compile %s for sm_%d:\n%s", c.version(), kernel.Name, arch, built.Log)
	}
	entry.write(built)
	return built, nil
}

var includeLine = regexp.MustCompile(`(?m)^#include "([^"]+)"`)

// gather returns a kernel's main file, followed by all that it includes.
func gather(sources fs.FS, kernel Kernel) (names, texts []string, err error) {
	names = []string{kernel.File}
	if kernel.Preamble != "" {
		names, texts = []string{"generated.cu"}, []string{fmt.Sprintf("%s#include %q\n", kernel.Preamble, kernel.File)}
	}
	for i := 0; i < len(names); i++ {
		if i == len(texts) {
			text, err := fs.ReadFile(sources, names[i])
			if err != nil {
				return nil, nil, err
			}
			texts = append(texts, string(text))
		}
		for _, match := range includeLine.FindAllStringSubmatch(texts[i], -1) {
			if !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	return names, texts, nil
}

type compiler struct {
	library      *C.nvrtc
	major, minor int
}

var compilers sync.Map // *compiler, by path

func loadCompiler(path string) (*compiler, error) {
	if c, ok := compilers.Load(path); ok {
		return c.(*compiler), nil
	}
	runtime.LockOSThread() // the loader's message belongs to the thread
	defer runtime.UnlockOSThread()
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	var major, minor C.int
	var problem *C.char
	library := C.load_nvrtc(cPath, &major, &minor, &problem)
	if library == nil {
		return nil, fault.New(fault.Device, "CUDA kernels need NVRTC, which ndfold's \"cuda\" extra installs (%s)", C.GoString(problem))
	}
	c := &compiler{library, int(major), int(minor)}
	compilers.Store(path, c)
	return c, nil
}

func (c *compiler) version() string { return fmt.Sprintf("%d.%d", c.major, c.minor) }

func (c *compiler) options(arch int) []string {
	options := []string{
		fmt.Sprintf("--gpu-architecture=sm_%d", arch),
		"--std=c++17",
		"--device-as-default-execution-space",
		"--fmad=false", // each step rounds as it does on the CPU
		"--ptxas-options=-v",
	}
	if c.major*100+c.minor >= 1209 {
		options = append(options, "--no-cache") // its own cache would start the driver, and repeat ours
	}
	return options
}

func (c *compiler) compile(instance string, names, texts, options []string) Binary {
	var all []*C.char
	for _, s := range slices.Concat([]string{instance}, names, texts, options) {
		all = append(all, C.CString(s))
	}
	files := len(names)
	out := C.compile_instance(c.library, all[0], C.int(files), &all[1], &all[1+files], C.int(len(options)), &all[1+2*files])
	built := Binary{Symbol: C.GoString(out.symbol), Log: C.GoString(out.log)}
	if out.cubin != nil {
		built.Cubin = C.GoStringN(out.cubin, C.int(out.cubin_bytes))
	}
	for _, p := range append(all, out.cubin, out.symbol, out.log) {
		C.free(unsafe.Pointer(p))
	}
	return built
}
