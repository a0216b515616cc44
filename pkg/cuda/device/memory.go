//go:build cuda

package device

/*
#include "driver.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"gorgonia.org/cu"
)

// Ptr is an address on a device.
type Ptr = uint64

const (
	loadBytes        = 16 // a kernel may load the whole aligned word round an element
	scratchAlignment = 256
	counterBytes     = 64 << 10
	arenaBytes       = 2<<20 - counterBytes
	maxWorkspaces    = 32 // streams come and go unseen, so later ones use the pool
)

// A workspace is scratch that stays with a stream, whose order lets each call reuse it with no driver call.
// Its counters are zero between calls, which saves a memset before every kernel that elects a last block.
type workspace struct {
	sync.Mutex
	counters, arena         Ptr
	countersUsed, arenaUsed int
}

// Allocate takes memory from the device's pool, in stream order, until Free.
func (q *Queue) Allocate(bytes int) Ptr {
	if q.err != nil {
		return 0
	}
	var p C.CUdeviceptr
	if err := check(C.cuMemAllocFromPoolAsync(&p, C.size_t(roundUp(max(bytes, 1), loadBytes)), q.pool, q.rawStream())); err != nil {
		q.note(fmt.Sprintf("allocating %d bytes on cuda:%d", bytes, q.ordinal), err)
		return 0
	}
	return Ptr(p)
}

// Free gives memory back once the stream's earlier work is done. It works after an error too.
func (q *Queue) Free(p Ptr) {
	q.note("freeing memory", check(C.cuMemFreeAsync(C.CUdeviceptr(p), q.rawStream())))
}

// Scratch returns uninitialised memory, aligned to 256 bytes, that lasts for this queue's work.
func (q *Queue) Scratch(bytes int) Ptr {
	if bytes <= arenaBytes {
		if w := q.space(); w != nil && w.arenaUsed+bytes <= arenaBytes {
			return carve(w.arena, &w.arenaUsed, bytes)
		}
	}
	p := q.Allocate(bytes)
	if p != 0 {
		q.borrowed = append(q.borrowed, p)
	}
	return p
}

// Zeroed is Scratch filled with zeros.
func (q *Queue) Zeroed(bytes int) Ptr {
	p := q.Scratch(bytes)
	q.Fill(p, 0, bytes)
	return p
}

// Counters returns n uint32 zeros, which this queue's kernels must leave as zeros.
func (q *Queue) Counters(n int) Ptr {
	if w := q.space(); w != nil && w.countersUsed+4*n <= counterBytes {
		return carve(w.counters, &w.countersUsed, 4*n)
	}
	return q.Zeroed(4 * n)
}

func carve(base Ptr, used *int, bytes int) Ptr {
	p := base + Ptr(*used)
	*used += roundUp(bytes, scratchAlignment)
	return p
}

func roundUp(n, powerOfTwo int) int { return (n + powerOfTwo - 1) &^ (powerOfTwo - 1) }

// keepWorkspaces is turned off under memory checkers, which see only the ends of separate allocations.
var keepWorkspaces = NewTunable("device.workspaces", 1)

// space claims the stream's workspace. There is none for a graph, which may be replayed on any stream,
// nor while another thread is enqueueing on the same stream.
func (q *Queue) space() *workspace {
	if q.askedForSpace || q.err != nil || keepWorkspaces.Get() == 0 {
		return q.workspace
	}
	q.askedForSpace = true
	id, ok := q.identify(q.stream)
	if !ok {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	w := q.workspaces[id]
	if w == nil && len(q.workspaces) < maxWorkspaces {
		p := q.Allocate(counterBytes + arenaBytes)
		if q.Fill(p, 0, counterBytes); q.err != nil {
			return nil
		}
		w = &workspace{counters: p, arena: p + counterBytes}
		q.workspaces[id] = w
	}
	if w != nil && w.TryLock() {
		q.workspace = w
	}
	return q.workspace
}

func (q *Queue) returnScratch(finished bool) {
	for _, p := range q.borrowed {
		q.Free(p)
	}
	if w := q.workspace; w != nil {
		if !finished { // the kernel that would have reset the counters may be missing
			q.err = nil
			q.Fill(w.counters, 0, w.countersUsed)
		}
		w.countersUsed, w.arenaUsed = 0, 0
		w.Unlock()
	}
}

// Fill sets every byte of a range.
func (q *Queue) Fill(p Ptr, value byte, bytes int) {
	if q.err == nil && bytes > 0 {
		q.note("filling memory", cu.MemsetD8Async(cu.DevicePtr(p), value, int64(bytes), q.stream))
	}
}

// Copy copies within the device, or between it and the host.
func (q *Queue) Copy(dst, src Ptr, bytes int) {
	if q.err == nil && bytes > 0 {
		q.note("copying", cu.MemcpyAsync(cu.DevicePtr(dst), cu.DevicePtr(src), int64(bytes), q.stream))
	}
}

// CopyFrom copies from any device. Copy cannot, since the memory of a pool is mapped on its own device alone.
func (q *Queue) CopyFrom(ordinal int, dst, src Ptr, bytes int) {
	source, err := find(ordinal)
	if q.err = cmp.Or(q.err, err); q.err == nil && bytes > 0 {
		q.note("copying between devices",
			cu.MemcpyPeerAsync(cu.DevicePtr(dst), q.context, cu.DevicePtr(src), source.context, int64(bytes), q.stream))
	}
}

// table is the twin of Table in kernels/upload.cu.
type table struct {
	target Ptr
	words  [256]uint64
}

// Upload copies a few values, each of whole 8-byte words, to new scratch. They may be changed as soon as it
// returns, even while the stream records a graph.
func Upload[T any](q *Queue, values []T) Ptr {
	host, bytes := span(values)
	p := q.Scratch(bytes)
	part := table{target: p}
	for words := range slices.Chunk(unsafe.Slice((*uint64)(host), bytes/8), len(part.words)) {
		grid := Grid{Blocks: 1, Threads: copy(part.words[:], words)}
		Launch(q, Kernel{File: "upload.cu", Name: "ndfold::store_table"}, grid, &part)
		part.target += Ptr(8 * len(words))
	}
	return p
}

// Download waits for the stream's work, and fills values from the device.
func Download[T any](q *Queue, values []T, p Ptr) error {
	if q.isRecording(q.stream) {
		q.refuseInGraph("a look at its data to decide whether to fail")
	}
	if host, bytes := span(values); q.err == nil && bytes > 0 {
		q.note("copying from the device", cu.MemcpyDtoHAsync(host, cu.DevicePtr(p), int64(bytes), q.stream))
	}
	return q.Wait()
}

// Wait returns when the stream's work is done.
func (q *Queue) Wait() error {
	if q.err == nil {
		q.note("waiting for the stream", q.stream.Synchronize())
	}
	return q.err
}

func span[T any](values []T) (unsafe.Pointer, int) {
	first := unsafe.SliceData(values)
	return unsafe.Pointer(first), len(values) * int(unsafe.Sizeof(*first))
}
