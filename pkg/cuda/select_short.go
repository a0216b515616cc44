//go:build cuda

package cuda

import (
	"math"
	"math/bits"

	"github.com/ndfold/ndfold/pkg/cuda/device"
)

var (
	// The longest slices that are sorted in registers, as keys and as keys with positions.
	shortKeysLimit    = device.NewTunable("select.short_keys_max", 1024)
	shortEntriesLimit = device.NewTunable("select.short_entries_max", 512)
	// The longest rows from which lanes pick a small top k as they stream by.
	streamLengthMax = device.NewTunable("select.stream_max", 2048)
	// Elements that a lane streams, which pay for merging the lanes afterwards.
	streamPerLane = device.NewTunable("select.stream_per_lane", 64)
	// Lanes that share a row at least, since neighbouring lanes should read neighbouring memory.
	rowLanes = device.NewTunable("select.row_lanes", 4)
)

// The sizes of network that a lane can hold.
var (
	keyNetworks   = []int{4, 8, 16, 24, 32}
	entryNetworks = []int{4, 8, 16}
)

const (
	shortThreads = 128
	maxStreamed  = 16
)

func shortKeysMax() int    { return min(shortKeysLimit.Get(), 32*warpSize) }
func shortEntriesMax() int { return min(shortEntriesLimit.Get(), maxStreamed*warpSize) }

// shortParams is the twin of ShortParams.
type shortParams struct {
	job       selectJob
	ranks     ranks
	listed    int
	laneShift int
}

func (s *selection) fewestLanes() int {
	if s.sideBySide() {
		return 1
	}
	return powerAtMost(min(rowLanes.Get(), powerAtLeast(s.length())/8, warpSize))
}

// tightestNetwork returns the items to a lane and the lanes that hold a slice with the least padding.
func (s *selection) tightestNetwork(networks []int) (items, lanes int) {
	room := math.MaxInt
	for _, n := range networks {
		needed := max(powerAtLeast(ceilDiv(s.length(), n)), s.fewestLanes())
		if needed <= warpSize && n*needed <= room {
			items, lanes, room = n, needed, n*needed
		}
	}
	return items, lanes
}

func (s *selection) launchShort(name string, items, lanes int, wanted ranks, listed int) {
	s.inBatches(0, math.MaxInt, func(batch *selection, _ device.Ptr) {
		grid := device.Grid{Blocks: ceilDiv(batch.job.count*lanes, shortThreads), Threads: shortThreads}
		params := shortParams{batch.job, wanted.from(s, batch), listed, bits.TrailingZeros(uint(lanes))}
		device.Launch(s.q, s.kernel("select_short.cu", name, items), grid, &params)
	})
}

func (s *selection) shortRanks(wanted ranks) {
	items, lanes := s.tightestNetwork(keyNetworks)
	s.launchShort("short_ranks", items, lanes, wanted, 0)
}

// suitsStreaming reports whether each lane should keep its own best k while a slice goes by.
func (s *selection) suitsStreaming(k int) bool {
	const maxLength = 1<<16 - maxStreamed*warpSize // narrow keys share a word with their positions
	manyAcross := s.sideBySide() && s.job.count >= s.q.SMs*4*warpSize
	return k <= maxStreamed && s.length() <= maxLength && (s.length() <= streamLengthMax.Get() || manyAcross)
}

// shortEntries reports the best `listed` elements, or with none the index of the wanted rank.
func (s *selection) shortEntries(wanted ranks, listed int) {
	if listed == 0 || !s.suitsStreaming(listed) {
		items, lanes := s.tightestNetwork(entryNetworks)
		s.launchShort("short_entries", items, lanes, wanted, listed)
		return
	}
	items := max(powerAtLeast(listed), entryNetworks[0])
	lanes := powerAtMost(s.length() / max(streamPerLane.Get(), 1))
	if s.sideBySide() {
		lanes = min(lanes, powerAtLeast(s.q.SMs*1024/s.job.count)) // only as many as fill the device
	}
	lanes = max(lanes, min(s.fewestLanes(), powerAtLeast(ceilDiv(s.length(), items))))
	s.launchShort("short_entries", items, min(lanes, warpSize), wanted, listed)
}
