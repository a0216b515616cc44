package selection

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
)

// The uses of scratch that can be under way at once.
const (
	keysRoom = iota
	sampleRoom
	pickRoom
	heldRoom
	filterRoom
	mergeRoom
	roomCount
)

// room is scratch that grows on demand.
type room struct {
	memory unsafe.Pointer
	bytes  int
}

// reserve cuts a room into parts of the given sizes, each aligned and followed by slack. What the
// room held is lost.
func (w *worker) reserve(use int, parts []unsafe.Pointer, sizes ...int) error {
	const spare = kernel.KeySlack + kernel.Slack
	r, bytes := &w.rooms[use], kernel.Slack
	for _, size := range sizes {
		bytes += size + spare
	}
	if bytes > r.bytes {
		if err := r.grow(w.call, bytes); err != nil {
			return err
		}
	}
	p := r.memory
	for i, size := range sizes {
		parts[i] = unsafe.Add(p, -uintptr(p)%kernel.Slack)
		p = unsafe.Add(p, size+spare)
	}
	return nil
}

func (r *room) grow(c *call, bytes int) (err error) {
	r.release(c)
	if bytes <= keptRoom {
		// Steps of a quarter keep a run of growing calls from leaving much garbage.
		bytes = min(bytes+bytes/4, keptRoom)
		r.memory = unsafe.Pointer(unsafe.SliceData(make([]byte, bytes)))
	} else if r.memory, err = c.Memory.Allocate(c.ctx, bytes); err != nil {
		return err
	}
	r.bytes = bytes
	return nil
}

func (r *room) release(c *call) {
	if r.bytes > keptRoom {
		c.Memory.Release(c.ctx, r.memory, r.bytes)
	}
	*r = room{}
}

// resized returns s with length n, and no matter what in it.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		// Small allocations of different threads would share a cache line.
		return make([]T, n, max(n, 16))
	}
	return s[:n]
}
