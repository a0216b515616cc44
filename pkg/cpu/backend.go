// Package cpu is the back end for host memory: it cuts a job into tiles and runs kernels on them.
package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/fault"
)

// Backend computes on the CPU.
type Backend struct{}

// Fetch copies from host memory.
func (Backend) Fetch(_ *backend.Context, dst []byte, src unsafe.Pointer) error {
	copy(dst, unsafe.Slice((*byte)(src), len(dst)))
	return nil
}

// Allocate maps fresh memory, because running out of Go's own heap would end the process.
func (Backend) Allocate(_ *backend.Context, bytes int) (unsafe.Pointer, error) {
	memory, err := unix.MmapPtr(-1, 0, nil, uintptr(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fault.New(fault.Memory, "cannot allocate %d bytes of scratch memory: %v", bytes, err)
	}
	return memory, nil
}

// Release returns memory from Allocate.
func (Backend) Release(_ *backend.Context, memory unsafe.Pointer, bytes int) {
	_ = unix.MunmapPtr(memory, uintptr(bytes)) // fails only for a range that was never mapped
}
