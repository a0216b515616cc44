// Package kernel is the contract between the CPU back end and its vector loops: tiles, states,
// and the tables through which each tier's loops are found.
//
// The loops are written once, in loops/, against the words in vocabulary/. The generator
// instantiates them for each tier and lane type into gen/, where they enter themselves in the
// tables. A loop may read, and on a buffer or a state also write, up to Slack bytes past its end.
package kernel

//go:generate go run ./generate

import "unsafe"

// Slack is the size of the widest vector.
const Slack = 64

// Tile is a box of elements in native byte order, each row of which is contiguous. Rows are
// always reduced and groups always kept. A loop that works along rows has one state for each
// group; one that works across them has one for each group and column.
type Tile struct {
	Data                   unsafe.Pointer
	Groups, Rows, Width    int
	GroupStride, RowStride int // in bytes
	Pitch                  int // states from one group to the next, across rows
	// Keep is how far from each element its flag lies, for a Masked loop. A flag has the
	// element's size, and is a positive float where the element counts.
	Keep int
	// Doubted says that a short cut has failed on this job's data, and is not worth trying.
	Doubted bool
	// The logical index of an element is Index + row*RowIndex + column*ColumnIndex. Across
	// rows, RowIndex is 1 and ColumnIndex 0.
	Index, RowIndex, ColumnIndex int
}

// Row returns the start of one row.
func (t *Tile) Row(group, row int) unsafe.Pointer {
	return unsafe.Add(t.Data, group*t.GroupStride+row*t.RowStride)
}

// Results is where a Whole loop writes: a run of the tile's width for each group. Such a loop goes
// across a tile that holds whole slices, and needs no states. It writes no more than the runs, unless
// they are narrower than a vector. If it returns false, the tile is one for the loops with states.
type Results struct {
	Data        unsafe.Pointer
	GroupStride int
}

// At returns the address of one result of size bytes.
func (r Results) At(group, column, size int) unsafe.Pointer {
	return unsafe.Add(r.Data, group*r.GroupStride+column*size)
}

// The most rows that each Whole loop takes: for sums and variances, the most that keep their accuracy.
const WholeSum, WholeSpread, WholeOrder = 8, 24, 127

// RowBlock returns block b of a tile's rows, for a loop that may take them in any order: up to
// eight rows that lie far apart, so that memory serves several streams at once.
func RowBlock(b, rows int) (first, count, spacing int) {
	whole := rows >> 3
	if b < whole {
		return b, 8, whole
	}
	return 8 * whole, rows & 7, 1
}

// Streams cuts the first whole vectors of a row, of step bytes each, into blocks of count. The
// vectors of a block lie apart bytes from each other, and the next block starts advance bytes on,
// until end. A long row is read as several streams; a short one in order, since the hardware
// follows only one stream in a page.
func Streams(whole, step, count int) (apart, advance, end int) {
	stream := whole / count * step
	if stream >= 4096 {
		return stream, step, stream
	}
	return step, count * step, count * stream
}

// Gaps says which elements a loop leaves out.
type Gaps int

// The kinds of gaps.
const (
	NoGaps     Gaps = iota
	SkipNaN         // NaN is left out
	CountedNaN      // NaN is left out, and the rest counted
	Masked          // elements whose flag is zero are left out, and the rest counted
	GapsCount
)
