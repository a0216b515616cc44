package selection

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
)

// network sorts the rows of a group. It is a bitonic sort, cut into steps that fit in registers.
// Every comparison puts the lesser key first, so the rows past the end can all be one row of the
// greatest key, and steps that only those would change are left out.
type network struct {
	rows, pitch int
	wanted      []int // the rows that must come out right; all if empty
	runs        []run
}

// run is one kind of step, on several sets of rows.
type run struct {
	step    kernel.Step
	offsets []uint16
}

func (nw *network) apply(loops *kernel.LaneLoops, b *kernel.Block) {
	for group := range b.Groups {
		keys := unsafe.Add(b.Keys, group*(nw.rows+1)*nw.pitch)
		for i := range nw.runs {
			loops.Steps[nw.runs[i].step](keys, nw.runs[i].offsets)
		}
	}
}

// build makes the network for rows that lie pitch bytes apart, unless it is that one already.
func (nw *network) build(rows, pitch int, wanted []int) {
	if rows == nw.rows && pitch == nw.pitch && slices.Equal(wanted, nw.wanted) {
		return
	}
	*nw = network{rows: rows, pitch: pitch, wanted: slices.Clone(wanted)}
	for first := 0; first < rows; first += 16 {
		nw.add(kernel.Sort4, strided(first, 1, 16))
	}
	for levels := 5; 1<<(levels-1) < rows; levels++ {
		nw.merge(levels)
	}
	if len(wanted) > 0 {
		nw.prune()
	}
}

// merge joins sorted runs into runs of 1<<levels, in as few passes of up to 4 levels as can be.
func (nw *network) merge(levels int) {
	size := 1 << levels
	// A run without a partner is left as it is.
	end := min((nw.rows+size/2-1)/size*size, nw.rows)
	for left := levels; left > 0; {
		taken := ceilDiv(left, ceilDiv(left, 4))
		width, stride := 1<<taken, 1<<(left-taken)
		for first := 0; first < end; first += 1 << left {
			for i := range stride {
				if left < levels {
					nw.add(kernel.Clean4, strided(first+i, stride, width))
				} else if upper := strided(first+size/2+stride-1-i, stride, width/2); upper[0] < nw.rows {
					nw.append(kernel.Merge8+kernel.Step(taken-3), slices.Concat(strided(first+i, stride, width/2), upper))
				}
			}
		}
		left -= taken
	}
}

func strided(first, stride, count int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = first + i*stride
	}
	return rows
}

// add appends the narrowest step of a family that covers those of some ascending rows that exist.
func (nw *network) add(narrowest kernel.Step, rows []int) {
	if present, _ := slices.BinarySearch(rows, nw.rows); present > 1 {
		levels := max(bits.Len(uint(present-1)), 2)
		nw.append(narrowest+kernel.Step(levels-2), rows[:1<<levels])
	}
}

func (nw *network) append(step kernel.Step, rows []int) {
	if len(nw.runs) == 0 || nw.runs[len(nw.runs)-1].step != step {
		nw.runs = append(nw.runs, run{step: step})
	}
	last := &nw.runs[len(nw.runs)-1]
	for _, row := range rows {
		last.offsets = append(last.offsets, uint16(min(row, nw.rows)*nw.pitch))
	}
}

// prune drops, from the last back, each step on which no wanted row depends.
func (nw *network) prune() {
	needed := make([]bool, nw.rows+1)
	for _, row := range nw.wanted {
		needed[row] = true
	}
	isNeeded := func(offset uint16) bool { return needed[int(offset)/nw.pitch] }
	for i := len(nw.runs) - 1; i >= 0; i-- {
		offsets, width := nw.runs[i].offsets, kernel.Widths[nw.runs[i].step]
		kept := len(offsets)
		for end := len(offsets); end > 0; end -= width {
			if set := offsets[end-width : end]; slices.ContainsFunc(set, isNeeded) {
				for _, offset := range set {
					needed[int(offset)/nw.pitch] = int(offset) < nw.rows*nw.pitch
				}
				kept -= copy(offsets[kept-width:], set)
			}
		}
		nw.runs[i].offsets = offsets[kept:]
	}
}
