//go:build cuda

package device

/*
// gorgonia.org/cu links -lcuda. The linker finds the empty one here first, and driver.c supplies the functions.
#cgo LDFLAGS: -L${SRCDIR}/stub -ldl
#include "driver.h"
*/
import "C"

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/ndfold/ndfold/pkg/fault"
)

const (
	oldestDriver = 12000 // cuStreamGetId
	// A pool returns memory to the system at every synchronisation, and mapping it again takes milliseconds.
	// So it keeps this fraction of the device: enough for scratch, and little to other libraries.
	poolKeepsOneIn = 32
)

// Properties are what a launcher needs to size a grid.
type Properties struct {
	Name           string
	Arch           int // compute capability, as in sm_90
	SMs            int
	ThreadsPerSM   int
	SharedPerSM    int
	SharedPerBlock int // the most that a kernel can ask for
	L2Bytes        int
	MemoryBytes    int
}

// gpu is one device, with all that is loaded into its primary context.
type gpu struct {
	Properties
	ordinal int
	handle  cu.Device

	starting sync.Mutex
	started  atomic.Bool
	context  cu.CUContext
	pool     C.CUmemoryPool

	mu         sync.Mutex // guards the rest
	functions  map[Kernel]*function
	workspaces map[streamID]*workspace
	idleEvents []cu.Event
}

var gpus = sync.OnceValues(func() ([]*gpu, error) {
	runtime.LockOSThread() // the loader's message belongs to the thread
	defer runtime.UnlockOSThread()
	if problem := C.load_driver(); problem != nil {
		return nil, fault.New(fault.Device, "CUDA needs an NVIDIA driver, and none was found (%s)", C.GoString(problem))
	}
	switch status := C.start_driver(); status {
	case C.CUDA_SUCCESS:
	case C.CUDA_ERROR_NO_DEVICE:
		return nil, fault.New(fault.Device, "the NVIDIA driver sees no GPU (check CUDA_VISIBLE_DEVICES)")
	case C.CUDA_ERROR_NOT_INITIALIZED:
		return nil, fault.New(fault.Device, "CUDA cannot start in a process forked from one that had used it: "+
			"start workers with the 'spawn' or 'forkserver' method")
	default:
		return nil, explain("starting the driver", check(status))
	}
	if v := cu.Version(); v < oldestDriver {
		return nil, fault.New(fault.Device, "the NVIDIA driver supports CUDA %d.%d, and ndfold needs 12.0", v/1000, v%1000/10)
	}
	count, err := cu.NumDevices()
	found := make([]*gpu, count)
	for i := 0; i < count && err == nil; i++ {
		found[i], err = describe(i)
	}
	return found, explain("listing devices", err)
})

func describe(ordinal int) (*gpu, error) {
	handle, err := cu.GetDevice(ordinal)
	if err != nil {
		return nil, err
	}
	attribute := func(a cu.DeviceAttribute) int {
		value, failure := handle.Attribute(a)
		err = errors.Join(err, failure)
		return value
	}
	name, nameErr := handle.Name()
	memory, memoryErr := handle.TotalMem()
	g := &gpu{
		Properties: Properties{
			Name:           name,
			Arch:           10*attribute(cu.ComputeCapabilityMajor) + attribute(cu.ComputeCapabilityMinor),
			SMs:            attribute(cu.MultiprocessorCount),
			ThreadsPerSM:   attribute(cu.MaxThreadsPerMultiprocessor),
			SharedPerSM:    attribute(cu.MaxSharedMemoryPerMultiprocessor),
			SharedPerBlock: attribute(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
			L2Bytes:        attribute(cu.L2CacheSize),
			MemoryBytes:    int(memory),
		},
		ordinal:    ordinal,
		handle:     handle,
		functions:  map[Kernel]*function{},
		workspaces: map[streamID]*workspace{},
	}
	return g, errors.Join(err, nameErr, memoryErr)
}

// List describes the devices in the order of their ordinals. It creates no context on any of them.
func List() ([]Properties, error) {
	all, err := gpus()
	if err != nil {
		return nil, err
	}
	list := make([]Properties, len(all))
	for i, g := range all {
		list[i] = g.Properties
	}
	return list, nil
}

// find returns a device that is ready for work.
func find(ordinal int) (*gpu, error) {
	all, err := gpus()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= len(all) {
		return nil, fault.New(fault.Device, "there is no device cuda:%d: the driver sees %d", ordinal, len(all))
	}
	g := all[ordinal]
	if g.started.Load() {
		return g, nil
	}
	return g, explain("opening the device", g.start())
}

// start joins the primary context, which PyTorch, CuPy and JAX use too. A failure, such as a full device, can be retried.
func (g *gpu) start() (err error) {
	g.starting.Lock()
	defer g.starting.Unlock()
	if g.started.Load() {
		return nil
	}
	if g.context, err = g.handle.RetainPrimaryCtx(); err != nil {
		return err
	}
	callers, err := g.enter()
	if err == nil {
		var pool C.CUmemoryPool
		err = check(C.create_pool(&pool, C.int(g.ordinal), C.uint64_t(g.MemoryBytes/poolKeepsOneIn)))
		g.pool = pool
		g.leave(callers)
	}
	if err != nil {
		return errors.Join(err, g.handle.ReleasePrimaryCtx())
	}
	opened.Store(g, nil)
	g.started.Store(true)
	return nil
}

// enter makes the device current on this thread, and leave gives the caller its own context back.
func (g *gpu) enter() (callers C.CUstreamCaptureMode, err error) {
	runtime.LockOSThread()
	if err = check(C.enter_context(handleAs[C.CUcontext](g.context), &callers)); err != nil {
		runtime.UnlockOSThread()
	}
	return callers, err
}

func (g *gpu) leave(callers C.CUstreamCaptureMode) {
	C.leave_context(callers)
	runtime.UnlockOSThread()
}

// check turns a status into the same errors that gorgonia.org/cu returns, whose type it does not export.
func check(status C.CUresult) error {
	if status == C.CUDA_SUCCESS {
		return nil
	}
	err := cu.Success
	*(*int)(unsafe.Pointer(&err)) = int(status)
	return err
}

// explain says which step a driver error came from.
func explain(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, cu.OutOfMemory):
		return fault.New(fault.Memory, "out of CUDA device memory while %s", doing)
	}
	return fault.New(fault.Device, "CUDA error %v while %s", err, doing)
}

// handleAs converts between this package's view of a driver handle and the one-word struct that gorgonia.org/cu wraps it in.
func handleAs[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }
