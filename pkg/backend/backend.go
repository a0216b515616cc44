// Package backend is the border between the operations, which check arguments and choose
// types, and the devices that compute. A job that reaches a back end is valid, and no output
// overlaps an input.
package backend

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/fault"
)

// Backend computes on one kind of device.
type Backend interface {
	Reduce(*Context, *Reduction) error
	Mark(*Context, *Marking) error
	Selector
	// Copy casts src into dst, which has the same shape. If src is an expression, dst may be
	// the very elements of one of its operands.
	Copy(ctx *Context, dst, src *array.View) error
	// Fetch waits for bytes in the device's memory, and copies them to the host.
	Fetch(ctx *Context, dst []byte, src unsafe.Pointer) error
	// Allocate returns memory for a temporary, which Release takes back.
	Allocate(ctx *Context, bytes int) (unsafe.Pointer, error)
	Release(ctx *Context, memory unsafe.Pointer, bytes int)
}

// Context is what one call carries besides its arguments.
type Context struct {
	Cancel *atomic.Uint32 // the job stops between chunks once this is not zero; may be nil
	Stream uintptr        // the CUDA stream to work on
	Device array.Device
}

// Err returns an error once the call has been cancelled.
func (c *Context) Err() error {
	if c.Cancel != nil && c.Cancel.Load() != 0 {
		return errCancelled
	}
	return nil
}

var errCancelled = fault.New(fault.Cancelled, "the call was cancelled")

// Sort is slices.SortFunc for a list that a user can make long. It gives up if the call is cancelled.
func Sort[T any](ctx *Context, list []T, compare func(a, b T) int) error {
	slices.SortFunc(list, func(a, b T) int {
		if ctx.Err() != nil {
			return 0 // equal elements take linear time
		}
		return compare(a, b)
	})
	return ctx.Err()
}
