//go:build cuda

package cuda

import (
	"math"

	"github.com/ndfold/ndfold/pkg/cuda/device"
)

var (
	// Groups for each result. More cost a longer sort, and fewer a longer second look at the slice.
	topGroupsPerResult = device.NewTunable("select.top_groups", 8)
	topPerThread       = device.NewTunable("select.top_per_thread", 64)
	topThreadsMax      = device.NewTunable("select.top_threads_max", 256)
	// The fewest elements for one of several blocks that share a slice.
	topPartMin = device.NewTunable("select.top_part_min", 32<<10)
	// The most entries that a block sorts; shared memory and the size of a block limit it further.
	sortCapacityMax = device.NewTunable("select.sort_max", 1<<20)
	splitPivotsMax  = device.NewTunable("select.split_pivots_max", maxRules)
	splitSpanMin    = device.NewTunable("select.split_span_min", 1024)
)

const maxThreads = 1024

// sortThreads is the most in a block that sorts. An expression needs the registers of half of them.
func (s *selection) sortThreads() int {
	if s.input.source != "" {
		return maxThreads / 2
	}
	return maxThreads
}

// entryShape returns the bytes in an entry of sort_block, and how many a thread holds.
func entryShape(wide bool) (size, perThread int) {
	if wide {
		return 16, 5
	}
	return 8, 11
}

func (s *selection) sortCapacity(wide bool) int {
	size, perThread := entryShape(wide)
	return min(s.sortThreads()*perThread, s.usableShared()/size, sortCapacityMax.Get())
}

// topParams is the twin of TopParams.
type topParams struct {
	job                         selectJob
	bounds, finalists, counters device.Ptr
	k, capacity, phases         int32
	turns, groupTurns, _        int32
}

// findBest reports the best k elements of each slice.
func (s *selection) findBest(k int, sorted bool) {
	capacity := s.sortCapacity(s.size == 8)
	groups := min(k*topGroupsPerResult.Get(), capacity/2, s.length()/s.batchSize())
	switch {
	case s.length() <= min(capacity, 4*k):
		s.gatherBest(k, 0, 0)
	case s.length() > maxBlockLength || k+k/10 >= capacity:
		s.split(s.ranksAt([]int{k - 1}, resultKey), k)
		if sorted {
			s.orderResults(k, false)
		}
	case groups >= k+k/2:
		s.gatherBest(k, groups, 0)
	default:
		s.withKeys(s.ranksAt([]int{k - 1}, resultKey), 0, func(batch *selection, keys, _ device.Ptr) {
			batch.gatherBest(k, 0, keys)
		})
	}
}

// gatherBest launches top_entries with about so many groups, or with bounds, or with neither to sort whole slices.
func (s *selection) gatherBest(k, groups int, bounds device.Ptr) {
	size, perThread := entryShape(s.size == 8)
	room, parts := s.length(), 1
	if groups > 0 || bounds != 0 {
		room = max(groups, 2*k)
		if s.job.count < 2*s.q.SMs {
			least := max(topPartMin.Get(), 64*groups)
			parts = max(min(4*s.q.SMs/s.job.count, s.length()/least, s.budget/(s.job.count*k*size)), 1)
		}
	}
	threads := min(powerAtMost(s.length()/parts/max(topPerThread.Get(), 1)), topThreadsMax.Get())
	for threads*s.job.count*parts <= s.q.SMs*maxThreads/2 && threads*32 <= s.length()/parts {
		threads *= 2 // too few blocks to fill the device otherwise
	}
	threads = min(max(threads, powerAtLeast(ceilDiv(room, perThread)), warpSize), s.sortThreads())
	p := topParams{k: int32(k)}
	winnerBytes := 0
	if groups > 0 {
		p.phases, winnerBytes = int32(ceilDiv(groups, threads)), 4*k
	}
	capacity := min(max(room, 4*k), threads*perThread, s.sortCapacity(s.size == 8), (s.usableShared()-winnerBytes)/size)
	capacity = max(capacity, threads*max(int(p.phases), 1))
	p.capacity = int32(capacity)
	grid := device.Grid{Threads: threads, Shared: capacity*size + winnerBytes}
	kernel, finalistBytes := s.kernel("select_top.cu", "top_entries"), 0
	if parts > 1 {
		resident := s.q.SMs * s.q.Resident(kernel, threads, grid.Shared)
		parts = max(min(parts, resident/s.job.count), 2)
		finalistBytes = parts * k * size
	}
	turns := ceilDiv(s.length()+16/s.size-1, parts*threads*s.batchSize()) // a slice may start inside a vector
	p.turns, p.groupTurns = int32(turns), int32(ceilDiv(turns, max(int(p.phases), 1)))
	s.inBatches(finalistBytes, math.MaxInt, func(batch *selection, scratch device.Ptr) {
		p.job, p.finalists, grid.Blocks, grid.BlocksY = batch.job, scratch, batch.job.count, parts
		if bounds != 0 {
			p.bounds = bounds + device.Ptr(8*(batch.job.first-s.job.first))
		}
		if parts > 1 {
			p.counters = s.q.Counters(2 * batch.job.count)
		}
		device.Launch(s.q, kernel, grid, &p)
	})
}

// splitParams is the twin of SplitParams.
type splitParams struct {
	job                 selectJob
	pivots, places      device.Ptr
	spans               divisor
	span, limit         int
	pivotCount, classes int32
	writes              int
}

// sumParams is the twin of SumParams.
type sumParams struct {
	counts device.Ptr
	length int
}

// split reports the first `limit` places of each slice's stable split at the pivots, which ascend.
func (s *selection) split(pivots ranks, limit int) {
	const threads, maxCounts = 256, 256 << 10 // one block sums a slice's counts
	classes := 2 * pivots.count
	if limit == s.length() {
		classes++
	}
	spans := min(s.warpsFor(max(splitSpanMin.Get(), 1)), maxCounts/classes)
	span := roundUp(ceilDiv(s.length(), spans), warpSize)
	spans = ceilDiv(s.length(), span)
	s.withKeys(pivots, classes*spans*8, func(batch *selection, keys, places device.Ptr) {
		p := splitParams{batch.job, keys, places, divideBy(spans), span, limit, int32(pivots.count), int32(classes), 0}
		kernel, warps := s.kernel("select_split.cu", "split_spans"), threads/warpSize
		grid := device.Grid{Blocks: ceilDiv(batch.job.count*spans, warps), Threads: threads, Shared: warps * classes * 8}
		device.Launch(s.q, kernel, grid, &p)
		sumGrid := device.Grid{Blocks: batch.job.count, Threads: min(roundUp(classes*spans, warpSize), maxThreads)}
		device.Launch(s.q, device.Kernel{File: "select_split.cu", Name: "ndfold::sum_counts"}, sumGrid, &sumParams{places, classes * spans})
		p.writes = 1
		device.Launch(s.q, kernel, grid, &p)
	})
}

// orderParams is the twin of OrderParams.
type orderParams struct {
	job            selectJob
	length         int
	blocks         divisor
	tile, isFresh  int
	apart, partner int
}

// orderResults sorts the first `length` results of each slice. Fresh ones are the whole slice, not yet written.
func (s *selection) orderResults(length int, fresh bool) {
	const pairThreads = 256
	wide, entry := s.size == 8 || s.length() > maxBlockLength, "ndfold::Entry<ndfold::u64>"
	if wide {
		entry = "ndfold::WideEntry"
	}
	size, perThread := entryShape(wide)
	p := orderParams{job: s.job, length: length, tile: min(powerAtMost(s.sortCapacity(wide)), powerAtLeast(length))}
	orderTiles := func() {
		tiles := ceilDiv(length, p.tile)
		p.blocks = divideBy(tiles)
		grid := device.Grid{Blocks: s.job.count * tiles, Threads: roundUp(ceilDiv(p.tile, perThread), warpSize), Shared: p.tile * size}
		device.Launch(s.q, s.kernel("select_order.cu", "order_tiles", entry), grid, &p)
	}
	if fresh {
		p.isFresh = 1
	}
	orderTiles()
	p.isFresh = 0
	for half := p.tile; half < length; half *= 2 {
		for p.apart, p.partner = half, 2*half-1; p.apart >= p.tile; p.apart, p.partner = p.apart/2, p.apart/2 {
			blocks := ceilDiv(ceilDiv(length, 2*p.apart)*p.apart, pairThreads)
			p.blocks = divideBy(blocks)
			grid := device.Grid{Blocks: s.job.count * blocks, Threads: pairThreads}
			device.Launch(s.q, s.kernel("select_order.cu", "order_pairs"), grid, &p)
		}
		orderTiles()
	}
}
