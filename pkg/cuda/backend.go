//go:build cuda

package cuda

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cuda/device"
)

// Backend enqueues each job on the call's stream. It waits only where an error depends on the data.
type Backend struct{}

// run gives a launcher the queue of the call's device and stream.
func run[Job any](ctx *backend.Context, job Job, launch func(*device.Queue, Job) error) error {
	return device.Run(ctx.Device.Ordinal(), device.Stream(ctx.Stream), func(q *device.Queue) error { return launch(q, job) })
}

// Fetch waits for the stream, and copies from the device.
func (Backend) Fetch(ctx *backend.Context, dst []byte, src unsafe.Pointer) error {
	return run(ctx, dst, func(q *device.Queue, dst []byte) error { return device.Download(q, dst, device.Ptr(uintptr(src))) })
}

// Allocate returns device memory for a temporary.
func (Backend) Allocate(ctx *backend.Context, bytes int) (memory unsafe.Pointer, err error) {
	err = run(ctx, bytes, func(q *device.Queue, bytes int) error {
		memory = asData(q.Allocate(bytes))
		return nil
	})
	return memory, err
}

// Release frees a temporary once the stream's work is done with it.
func (Backend) Release(ctx *backend.Context, memory unsafe.Pointer, _ int) {
	// This fails only on a context that is broken for good, which the next call reports.
	_ = run(ctx, memory, func(q *device.Queue, memory unsafe.Pointer) error {
		q.Free(device.Ptr(uintptr(memory)))
		return nil
	})
}
