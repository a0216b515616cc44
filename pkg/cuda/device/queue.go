//go:build cuda

package device

/*
#cgo noescape launch
#cgo nocallback launch
#cgo noescape identify_stream
#cgo nocallback identify_stream
#include "driver.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"math"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/ndfold/ndfold/pkg/fault"
)

// Stream is a CUstream. 0 and 1 are the legacy default stream, and 2 the calling thread's.
type Stream uintptr

type streamID uint64

// A Queue takes one call's work for one stream, from one goroutine.
// Its first error sticks: what follows does nothing, and [Run] reports it.
type Queue struct {
	*gpu
	stream cu.Stream
	err    error

	workspace     *workspace // nil until scratch is needed, or if none could be had
	askedForSpace bool
	borrowed      []Ptr // from the pool
}

// Run gives work a queue on a stream of a device, and returns without waiting for what it enqueued.
func Run(ordinal int, stream Stream, work func(*Queue) error) (err error) {
	g, err := find(ordinal)
	if err != nil {
		return err
	}
	callers, err := g.enter()
	if err != nil {
		return explain("entering the device's context", err)
	}
	defer g.leave(callers)
	q := &Queue{gpu: g, stream: handleAs[cu.Stream](stream)}
	finished := false
	defer func() { q.returnScratch(finished) }()
	err = work(q)
	finished = q.err == nil && err == nil
	return cmp.Or(q.err, err)
}

// note keeps the first error, and reports whether there is none so far.
func (q *Queue) note(doing string, err error) bool {
	if q.err == nil {
		q.err = explain(doing, err)
	}
	return q.err == nil
}

func (q *Queue) rawStream() C.CUstream { return handleAs[C.CUstream](q.stream) }

// identify returns a stream's id, or false while it records a graph and after an error.
func (q *Queue) identify(stream cu.Stream) (streamID, bool) {
	var id C.ulonglong
	var capturing C.int
	ok := q.note("inspecting the stream", check(C.identify_stream(handleAs[C.CUstream](stream), &id, &capturing)))
	return streamID(id), ok && capturing == 0
}

func (q *Queue) isRecording(stream cu.Stream) bool {
	_, running := q.identify(stream)
	return !running && q.err == nil
}

// refuseInGraph fails before the driver does, which would end the recording with a less helpful error.
func (q *Queue) refuseInGraph(what string) {
	q.err = cmp.Or(q.err, fault.New(fault.Device, "a CUDA graph cannot record a call that takes %s", what))
}

// Grid is the shape of a launch. A Y left at zero means 1.
type Grid struct {
	Blocks, BlocksY   int
	Threads, ThreadsY int
	Shared            int // bytes of dynamic shared memory
}

// Launch enqueues a kernel whose one parameter is the C twin of *params. A grid of no blocks launches nothing.
func Launch[Params any](q *Queue, kernel Kernel, grid Grid, params *Params) {
	if grid.Blocks == 0 {
		return
	}
	if grid.Blocks > math.MaxInt32 || grid.BlocksY > math.MaxUint16 {
		q.err = cmp.Or(q.err, fault.New(fault.Device, "%s cannot run on a grid of %+v", kernel.Name, grid))
	}
	f := q.function(kernel)
	if f == nil {
		return
	}
	if size := uintptr(len(kernel.Prefix)) + unsafe.Sizeof(*params); f.paramBytes != 0 && f.paramBytes != size {
		q.err = fault.New(fault.Device, "%s takes %d bytes of parameters, not %d", kernel.Name, f.paramBytes, size)
		return
	}
	all := unsafe.Pointer(params)
	if kernel.Prefix != "" {
		joined := append(make([]byte, 0, 4096), kernel.Prefix...)
		all = unsafe.Pointer(&append(joined, unsafe.Slice((*byte)(all), unsafe.Sizeof(*params))...)[0])
	}
	f.launches.Add(1)
	status := C.launch(handleAs[C.CUfunction](f.handle), C.uint(grid.Blocks), C.uint(max(grid.BlocksY, 1)),
		C.uint(grid.Threads), C.uint(max(grid.ThreadsY, 1)), C.uint(grid.Shared), q.rawStream(), all)
	if status != C.CUDA_SUCCESS {
		q.note(fmt.Sprintf("launching %s on %+v", kernel.Name, grid), check(status))
	}
}

// Resident returns how many blocks of a kernel one SM holds at a time, and at least 1.
func (q *Queue) Resident(kernel Kernel, threads, shared int) int {
	f := q.function(kernel)
	if f == nil {
		return 1
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	shape := [2]int{threads, shared}
	blocks, known := f.resident[shape]
	if !known {
		var err error
		blocks, err = f.handle.MaxActiveBlocksPerMultiProcessor(threads, int64(shared))
		if q.note("sizing a grid", err) {
			f.resident[shape] = blocks
		}
	}
	return max(blocks, 1)
}
