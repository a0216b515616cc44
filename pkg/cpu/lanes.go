package cpu

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/plan"
)

// The borders that decide which loop gets the lanes, measured on a Zen 3 core with AVX2.
const (
	// Below this many elements, or bytes of an innermost loop, too many lanes would idle.
	shortestAcross, fullRowBytes = 16, 32
	// A narrower row still beats transposing from this many bytes, in a slab of this many elements.
	narrowRowBytes, narrowSlab = 12, 24
	// A slab of fewer elements than this does not repay a tile of its own.
	smallestTile = 512
	// Narrow rows are joined into wide ones of at least this many elements.
	joinedWidth = 64
	// Joining pays once a joined slot sees this many rows, since the slots must then be merged.
	// It pays sooner for rows that do not fill a vector.
	rowsToJoin, narrowRowsToJoin = 64, 4
	// The same for the columns of short reduced rows, whose other cost is finishing each row.
	rowsToSpan, longestSpanned = 16, 1024
)

// The rows below which transposing costs less than finishing each row, by the size of an element.
var (
	shortestAlong        = [17]int{1: 48, 2: 32, 4: 20, 8: 12, 16: 4}
	shortestIndexedAlong = [17]int{1: 128, 2: 80, 4: 48, 8: 32, 16: 4}
)

// The same for variances, at any size.
const shortestSpreadAlong, shortestPreciseAlong = 34, 80

// chooseLanes returns the innermost loop that is long enough for vectors, or else the longest.
// The loops inside it are left for the tile buffer to transpose.
func chooseLanes(loop *plan.Loop, need *demands) (at int, isReduced bool) {
	switch {
	case need.acrossOnly || joinable(loop, need) || readsNarrowRows(loop, need):
		return 0, false
	case spansNeighbours(loop, need):
		return 0, true
	}
	longest, k, r := 0, 0, 0
	for k < len(loop.Kept) || r < len(loop.Reduced) {
		if k == len(loop.Kept) || r < len(loop.Reduced) && array.Spacing(loop.Reduced[r].Stride) <= array.Spacing(loop.Kept[k].Stride) {
			n, enough := loop.Reduced[r].N, need.shortestAlong
			if enough == 0 {
				enough = rowGranule * joinedWidth
			}
			if n >= enough && fillsTile(loop, loop.Reduced, r, loop.Kept) {
				return r, true
			}
			if n > longest {
				longest, at, isReduced = n, r, true
			}
			r++
		} else {
			n := loop.Kept[k].N
			if (n >= shortestAcross || k+r == 0 && n*need.size >= fullRowBytes) && fillsTile(loop, loop.Kept, k, loop.Reduced) {
				return k, false
			}
			if n >= longest {
				longest, at, isReduced = n, k, false
			}
			k++
		}
	}
	return at, isReduced
}

// fillsTile reports whether a tile whose lanes are dims[at] is worth its fixed cost. Its other sides
// are the innermost of the rest of dims, and that of the loops of the other kind.
func fillsTile(loop *plan.Loop, dims []plan.Dim, at int, others []plan.Dim) bool {
	sibling := &dims[0]
	if at == 0 {
		sibling = firstOf(dims[1:])
	}
	elements := dims[at].N * sibling.N * firstOf(others).N
	return elements >= smallestTile/2 || elements*leastChunks > loop.Outputs*loop.Length
}

// joinable reports whether the innermost loop is kept and narrow, and tall rows follow it without gaps.
func joinable(loop *plan.Loop, need *demands) bool {
	if !need.join || len(loop.Kept) == 0 || len(loop.Reduced) == 0 || need.ordered && len(loop.Reduced) > 1 {
		return false
	}
	columns, rows, enough := &loop.Kept[0], &loop.Reduced[0], rowsToJoin
	if columns.N*need.size < fullRowBytes {
		enough = narrowRowsToJoin * need.weight
	}
	return columns.N < joinedWidth && rows.Stride == columns.N*columns.Stride && rows.N*columns.N >= enough*joinedWidth*need.weight
}

// readsNarrowRows reports whether to leave lanes idle on many small slabs, such as (n, 100, 3) over axis 1.
func readsNarrowRows(loop *plan.Loop, need *demands) bool {
	if len(loop.Kept) < 2 || len(loop.Reduced) == 0 || loop.Kept[0].Stride != need.size {
		return false
	}
	columns, rows := loop.Kept[0].N, loop.Reduced[0].N
	beatsTransposing := columns*need.size >= narrowRowBytes && columns*rows >= narrowSlab && (columns > 2 || need.weight < spreadWeight)
	return columns*rows < smallestTile && (beatsTransposing || need.shortestAlong > 0 && rows >= need.shortestAlong)
}

// spannable reports whether a reduced lane side is short and has many rows, so that it is
// cheaper to go across the rows and merge the columns once.
func spannable(lane *plan.Dim, rows []plan.Dim, need *demands) bool {
	return need.join && !need.ordered && len(rows) > 0 && lane.N*need.size <= longestSpanned && rows[0].N >= rowsToSpan*need.weight
}

// spansNeighbours reports whether spanned rows lie end to end, which makes one wide row however short they are.
func spansNeighbours(loop *plan.Loop, need *demands) bool {
	if need.shortestAlong == 0 || len(loop.Kept) == 0 || len(loop.Reduced) == 0 {
		return false
	}
	first := &loop.Reduced[0]
	return first.Stride == need.size && loop.Kept[0].Stride == first.N*need.size && spannable(first, loop.Reduced[1:], need)
}
