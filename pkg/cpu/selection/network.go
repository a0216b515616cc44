package selection

import (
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

// A run is cut at this many rows, so that there is a look ahead after it.
const longestRun = 256

// run is one kind of step, on several sets of rows.
type run struct {
	step    kernel.Step
	offsets []uint16
	share   int // of a group's bytes, in proportion to the work
}

// apply takes a few groups at a time, and spreads the looking ahead evenly over the work.
func (nw *network) apply(w *worker, b *kernel.Block) {
	part, bytes := &w.part, (nw.rows+1)*nw.pitch
	few, credit := max(kernel.AheadBytes/bytes, 1), 0
	for group := 0; group < b.Groups; group += few {
		part.Keys, part.Groups, part.Rows = unsafe.Add(b.Keys, group*bytes), min(few, b.Groups-group), b.Rows
		for i := range nw.runs {
			r := &nw.runs[i]
			for credit += part.Groups * r.share; credit >= kernel.AheadBytes; credit -= kernel.AheadBytes {
				w.ahead.Step()
			}
			w.steps[r.step](part, r.offsets)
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
		nw.add(kernel.Sort3, strided(first, 1, 16))
	}
	for levels := 5; 1<<(levels-1) < rows; levels++ {
		nw.merge(levels)
	}
	if len(wanted) > 0 {
		nw.prune()
	}
	work := 0
	for _, r := range nw.runs {
		work += len(r.offsets)
	}
	for i := range nw.runs {
		nw.runs[i].share = ceilDiv((rows+1)*pitch*len(nw.runs[i].offsets), work)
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

// add appends the narrowest step, from the given one on, that covers those of some ascending rows that exist.
func (nw *network) add(step kernel.Step, rows []int) {
	if present, _ := slices.BinarySearch(rows, nw.rows); present > 1 {
		for kernel.Widths[step] < present {
			step++
		}
		nw.append(step, rows[:kernel.Widths[step]])
	}
}

func (nw *network) append(step kernel.Step, rows []int) {
	if len(nw.runs) == 0 || nw.runs[len(nw.runs)-1].step != step || len(nw.runs[len(nw.runs)-1].offsets) >= longestRun {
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
	nw.runs = slices.DeleteFunc(nw.runs, func(r run) bool { return len(r.offsets) == 0 })
}
