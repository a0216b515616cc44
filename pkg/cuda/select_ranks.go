//go:build cuda

package cuda

import (
	"math"
	"math/bits"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cuda/device"
)

var (
	// Elements for each thread of a block that has a slice to itself, which pay for its rounds.
	blockPerThread  = device.NewTunable("select.block_per_thread", 64)
	blockThreadsMax = device.NewTunable("select.block_threads_max", 512)
	// Slices too few to fill the device are shared by several blocks from this length.
	longLengthMin = device.NewTunable("select.long_min", 64<<10)
	// The most keys that the last block of a round finishes alone.
	longFinishMax = device.NewTunable("select.long_finish_max", 4096)
	// From this length a sample costs much less than the pass that it saves.
	siftLengthMin = device.NewTunable("select.sift_min", 512<<10)
	sampleMax     = device.NewTunable("select.sample_max", 16<<10)
	// The bracket's reach, in tenths of a standard deviation: at 3.5 it misses once in 2,000 slices.
	bracketReach = device.NewTunable("select.bracket_reach", 35)
)

// The twins of constants in kernels/select_narrow.cuh.
const (
	binsPerThread      = 8
	listedPerThread    = 8
	mostRankedDirectly = 128
)

// maxBlockLength leaves room for padding under a 32-bit position or count.
const maxBlockLength = 1<<31 - 1<<24

// findRanks answers the wanted order statistics of every slice.
func (s *selection) findRanks(wanted ranks) {
	switch s = s.inMemoryOrder(); {
	case s.length() <= shortKeysMax():
		s.shortRanks(wanted)
	case wanted.keys != 0: // the caller has chosen the batch
		s.searchRanks(wanted)
	default:
		s.inRows(func(s *selection) { s.searchRanks(wanted) })
	}
}

func (s *selection) searchRanks(wanted ranks) {
	fewSlices := s.job.count < s.q.SMs && s.length() >= longLengthMin.Get()
	if fewSlices || s.sifts(wanted) || s.length() > maxBlockLength {
		s.longRanks(wanted)
	} else {
		s.blockRanks(wanted)
	}
}

// narrowingBytes is the shared memory of a Narrowing whose counts have countSize bytes.
func (s *selection) narrowingBytes(threads, rules, countSize int) int {
	key := s.keySize()
	bytes := threads*(binsPerThread*countSize+listedPerThread*key) + mostRankedDirectly*key + warpSize*4 + 2*rules*(48+4*key)
	if rules > 1 {
		bytes += threads * binsPerThread
	}
	return bytes
}

// blockParams is the twin of BlockParams.
type blockParams struct {
	job   selectJob
	ranks ranks
}

func (s *selection) blockRanks(wanted ranks) {
	threads := min(powerAtLeast(s.length()/max(blockPerThread.Get(), 1)), blockThreadsMax.Get())
	if s.job.count <= s.q.SMs { // latency is all that matters
		threads = min(powerAtLeast(s.length()/16), 1024)
	}
	several := wanted.count > 1
	if roomy := several || s.size == 8 || s.input.source != ""; roomy && s.job.count > s.q.SMs {
		threads = min(threads, 2*maxRules) // an SM has registers for only one larger block
	} else if roomy {
		threads = min(threads, 512)
	}
	threads = max(threads, warpSize, powerAtLeast(2*wanted.count))
	for s.narrowingBytes(threads, wanted.count, 4) > s.usableShared() {
		threads /= 2
	}
	s.inBatches(0, math.MaxInt, func(batch *selection, _ device.Ptr) {
		grid := device.Grid{Blocks: batch.job.count, Threads: threads, Shared: s.narrowingBytes(threads, wanted.count, 4)}
		device.Launch(s.q, s.kernel("select_block.cu", "block_ranks", several), grid, &blockParams{batch.job, wanted.from(s, batch)})
	})
}

// usableShared leaves room for a kernel's static shared memory.
func (s *selection) usableShared() int { return s.q.SharedPerBlock - 4096 }

// from returns the ranks of a whole selection as one of its batches needs them.
func (r ranks) from(whole, batch *selection) ranks {
	if r.keys != 0 {
		r.keys += device.Ptr((batch.job.first - whole.job.first) * r.count * 8)
	}
	return r
}

// sifts reports whether to bracket the rank from a sample. A survey settles 8-bit keys by itself.
func (s *selection) sifts(wanted ranks) bool {
	return wanted.count == 1 && s.size > 1 && s.length() >= siftLengthMin.Get()
}

// longParams is the twin of LongParams.
type longParams struct {
	job                         selectJob
	ranks                       ranks
	tickets, progress           device.Ptr
	progressBytes               int
	lists                       device.Ptr
	shortCapacity, longCapacity int
	brackets                    device.Ptr
	openBelow, openAbove        int32
}

func (s *selection) longRanks(wanted ranks) {
	const progressHeader, targetBytes, threads = 12 * 8, 6 * 8, 2 * maxRules
	const leastPart = 2 * threads * 16
	targets := powerAtLeast(2 * wanted.count)
	p := longParams{progressBytes: progressHeader + 2*wanted.count*targetBytes + threads*binsPerThread*8}
	p.shortCapacity = roundUp(min(longFinishMax.Get(), s.length()), 4)
	sample := 0
	if s.sifts(wanted) {
		sample = max(powerAtMost(min(s.length()/64, sampleMax.Get())), threads)
	}
	perSlice := p.progressBytes + p.shortCapacity*s.keySize() + sample*s.size + 16
	if s.size > 1 {
		p.longCapacity = max(min(s.length()/12, (s.budget-perSlice)/s.keySize()), 0) &^ 3
	}
	perSlice += p.longCapacity * s.keySize()

	// Each round takes at least this many bits off every window.
	bitsPerRound := bits.TrailingZeros(uint(threads * binsPerThread / targets))
	rounds := ceilDiv(8*s.size, bitsPerRound)
	s.inBatches(perSlice, min(s.budget, perSlice*math.MaxUint16), func(batch *selection, scratch device.Ptr) {
		count := batch.job.count
		p.job, p.ranks, p.tickets, p.progress = batch.job, wanted.from(s, batch), s.q.Counters(count), scratch
		p.lists = p.progress + device.Ptr(count*p.progressBytes)
		s.q.Fill(p.progress, 0, count*p.progressBytes)
		if sample > 0 {
			p.brackets = p.lists + device.Ptr(count*(p.shortCapacity+p.longCapacity)*s.keySize())
			rows := p.brackets + device.Ptr(count*16)
			grid := device.Grid{Blocks: sample / threads, BlocksY: count, Threads: threads}
			device.Launch(s.q, s.kernel("select_copy.cu", "sample_slices"), grid, &rowsParams{batch.job, rows, sample})
			batch.asRows(rows, sample, sample).bracket(&p)
		}
		grid := device.Grid{Blocks: count, Threads: threads, Shared: s.narrowingBytes(threads, wanted.count, 8)}
		first, later := s.kernel("select_long.cu", "long_ranks", true), s.kernel("select_long.cu", "long_ranks", false)
		grid.BlocksY = batch.partsFor(first, grid, leastPart)
		device.Launch(s.q, first, grid, &p)
		grid.BlocksY = batch.partsFor(later, grid, leastPart) // fewer of these fit on an SM
		for range rounds {
			device.Launch(s.q, later, grid, &p)
		}
	})
}

// partsFor returns how many blocks should share each slice, with at least `least` elements each.
func (s *selection) partsFor(kernel device.Kernel, grid device.Grid, least int) int {
	resident := s.q.SMs * s.q.Resident(kernel, grid.Threads, grid.Shared)
	parts := resident / s.job.count
	if parts < 8 { // one wave would leave much of the device idle
		parts = ceilDiv(4*resident, s.job.count)
	}
	return max(min(parts, s.length()/least), ceilDiv(s.length(), maxBlockLength))
}

// bracket finds, in samples of p's slices, two keys between which p's rank very likely lies.
func (s *selection) bracket(p *longParams) {
	rule, size := p.ranks.few[0], float64(s.length())
	q := min(max(rule.Q+rule.Offset/float64(p.job.length), 0), 1)
	reach := float64(bracketReach.Get()) / 10 * (math.Sqrt(q*(1-q)/size) + 1/size)
	if q-reach <= 0 {
		p.openBelow = 1
	}
	if q+reach >= 1 {
		p.openAbove = 1
	}
	ends := s.ranksBy([]backend.RankRule{
		{Q: q - reach, Less: 1, Rounding: backend.RoundDown},
		{Q: q + reach, Less: 1, Rounding: backend.RoundUp},
	}, resultKey)
	ends.keys, ends.nans = p.brackets, p.ranks.nans
	s.blockRanks(ends)
}

// withKeys finds the keys of the wanted ranks, and calls work for each batch of slices with them and
// with perSlice more bytes of scratch for each slice.
func (s *selection) withKeys(wanted ranks, perSlice int, work func(batch *selection, keys, scratch device.Ptr)) {
	s.inBatches(wanted.count*8+perSlice, s.budget/2, func(batch *selection, scratch device.Ptr) {
		wanted.keys = scratch + device.Ptr(batch.job.count*perSlice)
		batch.findRanks(wanted)
		work(batch, wanted.keys, scratch)
	})
}

// findParams is the twin of FindParams.
type findParams struct {
	job   selectJob
	keys  device.Ptr
	warps divisor
}

// findIndexOf finds the first position in each slice that holds the value of one rank.
func (s *selection) findIndexOf(wanted ranks) {
	const threads = 256
	wanted.result = resultKeyToFind
	s.withKeys(wanted, 0, func(batch *selection, keys, _ device.Ptr) {
		warps := batch.warpsFor(1024)
		grid := device.Grid{Blocks: ceilDiv(batch.job.count*warps, threads/warpSize), Threads: threads}
		device.Launch(s.q, s.kernel("select_copy.cu", "find_first"), grid, &findParams{batch.job, keys, divideBy(warps)})
	})
}

// warpsFor returns how many warps should share each slice, with at least `least` elements each.
func (s *selection) warpsFor(least int) int {
	return max(min(ceilDiv(s.q.SMs*s.q.ThreadsPerSM/warpSize, s.job.count), s.length()/least), 1)
}
