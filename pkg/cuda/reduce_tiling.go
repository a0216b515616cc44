//go:build cuda

package cuda

import (
	"math"
	"strconv"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/cuda/device"
)

// How work is cut up. The values aim to keep 32 to 64 KB of loads in flight on each SM of an H100.
var (
	// Slices are shared between blocks until there are this many blocks to an SM,
	blocksPerSM = device.NewTunable("reduce.blocks_per_sm", 16)
	// but no block gets less input than this for each 2 KB of states that it leaves to merge.
	shareBytes = device.NewTunable("reduce.share_bytes", 64<<10)
	// One block merges a tile's states while the rest of the device idles, so they are held to this share of the input.
	mergedOneIn = device.NewTunable("reduce.merged_one_in", 1024)

	rowLoads = device.NewTunable("reduce.row_loads", 4)
	// The 16-byte packs that a thread should fold before it is worth more threads to a row.
	rowPacks = device.NewTunable("reduce.row_packs", 16)

	columnLoads = device.NewTunable("reduce.column_loads", 4)
	// Registers spent on a thread's states.
	columnStateBytes = device.NewTunable("reduce.column_state_bytes", 96)
	// The widest load of rows that do not keep its alignment.
	unevenLoadBytes = device.NewTunable("reduce.uneven_load_bytes", 16)
	// The fewest threads across a tile. Narrow tiles leave less to the block that merges the shares.
	columnThreads = device.NewTunable("reduce.column_threads", 16)
	// The rows that a thread should fold before it is worth more threads to a column.
	columnRows = device.NewTunable("reduce.column_rows", 32)
	// Dense rows of up to this many elements go in a tile whole.
	wholeRowLength = device.NewTunable("reduce.whole_row_length", 128)

	slabLoads = device.NewTunable("reduce.slab_loads", 4)
	// Rows go through shared memory up to these sizes, if they are whole packs and if they are not.
	evenSlabBytes   = device.NewTunable("reduce.even_slab_bytes", 32)
	unevenSlabBytes = device.NewTunable("reduce.uneven_slab_bytes", 1024)
)

const (
	blockThreads = 256
	warpSize     = 32
	packBytes    = 16
	sectorBytes  = 32      // the least that a load fetches
	longestShare = 1 << 30 // kernels count along a share in 32 bits

	stridedKernel = "reduce_strided"
)

// tiling is the twin of Tiling.
type tiling struct {
	slices, runs               int64
	shareRuns, shareLength     int64
	pieces, width, tilesAcross divisor
	team, lanes                int32
	wholeRows, evenStrides     int32
	partials, tickets          device.Ptr
}

// A launch is a kernel of kernels/reduce.cu, and how it covers the input.
type launch struct {
	kernel        string
	sizes         string // its last template arguments
	tiles, shares int
	tiling
}

// passShape is all that the choice of a launch depends on. It has no address in it, so neither has the
// order of a sum.
type passShape struct {
	kept, reduced        []stridedAxis // fastest first, and none runs backwards through the input
	slices, length       int
	itemSize, stateBytes int
	packable             bool // there is no mask, and no element straddles a pack
	sms, wantedBlocks    int
}

func (s *passShape) chooseLaunch() launch {
	run, across := s.reduced[0], s.kept[0]
	if s.packable && s.length > 0 && max(len(s.kept), len(s.reduced)) <= fewAxes {
		if columns, dense := s.slabColumns(); dense && s.suitsSlabs(columns) {
			return s.slabs(columns)
		}
		if run.stride[atInput] == 1 && run.n*s.itemSize >= sectorBytes {
			return s.rows()
		}
		if across.stride[atInput] == 1 {
			if l, busy := s.columns(); busy {
				return l
			}
		}
	}
	return s.strided()
}

// slabColumns reports whether the input is a dense [slab][reduced][column], and its number of columns.
func (s *passShape) slabColumns() (columns int, dense bool) {
	columns = s.reduced[0].stride[atInput]
	inside, passed := 1, false
	for _, axis := range s.kept {
		if inside == columns && !passed {
			inside, passed = inside*s.length, true
		}
		if axis.n > 1 && axis.stride[atInput] != inside {
			return 0, false
		}
		inside *= axis.n
	}
	return columns, len(s.reduced) == 1 && (passed || inside == columns)
}

// slabRoom is the elements that a block can stage, less what a start inside a pack wastes.
func (s *passShape) slabRoom() int {
	return (blockThreads*slabLoads.Get()-1)*packBytes/s.itemSize + 1
}

func (s *passShape) suitsSlabs(columns int) bool {
	limit, bytes := unevenSlabBytes.Get(), s.length*s.itemSize
	if bytes%packBytes == 0 {
		limit = evenSlabBytes.Get()
	}
	return s.length*columns <= s.slabRoom() && (columns > 1 || bytes <= limit)
}

func (s *passShape) slabs(columns int) launch {
	slabs := s.slabRoom() / (s.length * columns)
	if slabs >= 4*warpSize {
		slabs -= slabs % warpSize // so that no two blocks write to one sector
	}
	l := s.tiled("reduce_slabs", slabLoads.Get(), slabs*columns)
	l.team = int32(powerAtMost(min(blockThreads/min(slabs*columns, s.slices), warpSize, s.length)))
	l.tilesAcross = divideBy(columns)
	return l
}

func (s *passShape) rows() launch {
	run, loads, perPack := s.reduced[0].n, rowLoads.Get(), packBytes/s.itemSize
	packs, runs := ceilDiv(run, perPack), s.length/run
	lanes := min(powerAtLeast(ceilDiv(packs, loads)), blockThreads)
	team := min(max(powerAtMost(runs*packs/rowPacks.Get()), min(lanes, warpSize)), blockThreads)
	for team < lanes && s.slices*team < s.wantedBlocks*blockThreads {
		team *= 2
	}
	l := s.tiled("reduce_rows", loads, blockThreads/team)
	l.team, l.lanes = int32(team), int32(min(lanes, team))
	s.share(&l, runs, run, blockThreads*perPack, team == blockThreads)
	return l
}

// columns also reports whether enough of a block's threads would have work.
func (s *passShape) columns() (launch, bool) {
	run, columns := s.reduced[0], s.kept[0].n
	n := min(packBytes/s.itemSize, powerAtMost(columnStateBytes.Get()/s.stateBytes))
	whole := len(s.reduced) == 1 && run.stride[atInput] == columns && columns <= min(wholeRowLength.Get(), blockThreads)
	if !whole && (columns|run.stride[atInput])%n != 0 {
		n = min(n, powerAtMost(unevenLoadBytes.Get()/s.itemSize))
	}
	width, rows := columns, blockThreads*n/columns
	if whole {
		for rows*columns%n != 0 {
			rows--
		}
	} else {
		rows = min(powerAtMost(run.n/columnRows.Get()), blockThreads/columnThreads.Get())
		width = blockThreads / rows * n
		if tiles := ceilDiv(columns, width); tiles < 8 { // a nearly empty last tile would count
			width = roundUp(ceilDiv(columns, tiles), n)
		}
		rows = min(blockThreads*n/width, run.n)
	}
	loads := min(columnLoads.Get()*packBytes/(n*s.itemSize), 8)
	l := s.tiled("reduce_columns", loads, width)
	l.sizes += ", " + strconv.Itoa(n)
	l.tiles, l.tilesAcross, l.team = s.slices/columns*ceilDiv(columns, width), divideBy(ceilDiv(columns, width)), int32(rows)
	if whole {
		l.wholeRows = 1
	}
	if whole || (columns|run.stride[atInput])%n == 0 {
		l.evenStrides = 1
	}
	s.share(&l, s.length/run.n, run.n, rows*loads, true)
	return l, (whole || columns >= n) && min(rows, run.n)*width >= warpSize*n
}

func (s *passShape) strided() launch {
	const loads, elementsPerThread = 4, 16
	run, lanes, fewest := s.reduced[0], 1, warpSize
	if array.Spacing(run.stride[atInput]) < array.Spacing(s.kept[0].stride[atInput]) {
		lanes = min(powerAtLeast(run.n/loads), warpSize)
		fewest = warpSize / lanes
	}
	team := max(min(powerAtMost(s.length/elementsPerThread), blockThreads/fewest), lanes)
	width := min(blockThreads/team, powerAtLeast(s.slices))
	l := s.tiled(stridedKernel, loads, width)
	l.team, l.lanes = int32(blockThreads/width), int32(lanes)
	s.share(&l, 1, s.length, loads*int(l.team), true)
	return l
}

// tiled returns a launch with a block for each tile of that many slices.
func (s *passShape) tiled(kernel string, loads, width int) launch {
	return launch{kernel, strconv.Itoa(loads), ceilDiv(s.slices, width), 1, tiling{slices: int64(s.slices), width: divideBy(width)}}
}

// share deals each tile's runs out to blocks: several runs to one, or pieces of a run that are a multiple
// of step long.
func (s *passShape) share(l *launch, runs, runLength, step int, divisible bool) {
	shares := 1
	if divisible && l.tiles < s.wantedBlocks {
		tileBytes, stateBytes := s.length*int(l.width.value)*s.itemSize, int(l.width.value)*s.stateBytes
		least := shareBytes.Get() * ceilDiv(stateBytes, 2<<10)
		mergeable := s.slices * s.length * s.itemSize / (stateBytes * mergedOneIn.Get())
		perSM := max(powerAtMost(min(mergeable, 2*s.wantedBlocks)*l.tiles/s.sms), 2) // two still keep memory busy
		shares = max(min(min(s.wantedBlocks, perSM*s.sms)/l.tiles, tileBytes/least, math.MaxUint16), 1)
	}
	shareRuns := ceilDiv(runs, shares)
	shareLength := roundUp(min(max(ceilDiv(runLength, max(shares/runs, 1)), 1), longestShare), step)
	pieces := max(ceilDiv(runLength, shareLength), 1)
	l.runs, l.shareRuns, l.shareLength, l.pieces = int64(runs), int64(shareRuns), int64(shareLength), divideBy(pieces)
	l.shares = ceilDiv(runs, shareRuns) * pieces
}
