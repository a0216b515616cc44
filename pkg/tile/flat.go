package tile

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
)

const (
	// From this many bytes, it pays to start the vectors on a cache line.
	alignedRun = 16 << 10
	// A run that outgrows the cache takes shorter strips, so that its reads and writes overlap more.
	streamedRun, streamedStrip = 128 << 10, 2 << 10
)

// flat runs n elements of loads that are gapless or uniform, and are pointed at the first.
func (m *machine) flat(dst unsafe.Pointer, n int, roomy bool) {
	size, strip := m.result.size, m.strip
	if len(m.work) == 0 {
		strip = n // no register is written
	} else if n*m.widest >= streamedRun {
		strip = min(strip, streamedStrip/m.widest)
	}
	count := min(strip, n)
	if head := int(-uintptr(dst) % lineBytes); head > 0 && n*size >= alignedRun {
		count = max(head/size, 1)
	}
	for count < n {
		m.finish(dst, count, false)
		for i := range m.loads {
			in := m.loads[i].step
			in.Data = in.At(count * in.size)
		}
		dst, n = unsafe.Add(dst, count*size), n-count
		count = min(strip, n)
	}
	m.finish(dst, n, roomy)
}

// Flat runs a program on arrays that all lie alike, without gaps, in native byte order.
type Flat struct{ machine }

// Compile readies a program that has that many loads.
func (f *Flat) Compile(p *expr.Program, loads int, loops *kernel.Tables) {
	f.loads = slices.Grow(f.loads[:0], loads)[:loads]
	f.compile(p, loops)
}

// Point sets the first element of one load, whose last is followed by readable slack.
func (f *Flat) Point(load int, data unsafe.Pointer) {
	f.loads[load].step.Operand = kernel.Operand{Data: data, Moves: -1}
}

// Run computes n > 0 elements.
func (f *Flat) Run(dst unsafe.Pointer, n int) { f.flat(dst, n, false) }
