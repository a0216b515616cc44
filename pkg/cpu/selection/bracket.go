package selection

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
)

// Each miss widens the margin and draws a new sample, so a sound input cannot miss this often.
const mostMisses = 30

// cell is the keys from start up to the next cell's start. A pass counts them, and may keep them.
type cell struct {
	start int64
	keep  bool
	below int // keys under start
}

// window is the ranks of a sample that probably enclose some wanted ranks of the slice.
type window struct{ low, high int }

// search finds ranks of a slice that is too long to copy. Each round reads it once, and keeps only
// the keys in some windows of a sample. One round is usual; more are needed after a miss, or for
// more ranks than the memory allows at once.
type search struct {
	*worker
	s       *slice
	sample  sample
	margin  float64
	counted bool // the NaNs have been, so ranks are exact
	ranks   []int
	done    []bool
	cells   []cell
	tried   int // the round aims at the ranks before this one
}

func (w *worker) findByBrackets(s *slice) ([]int64, error) {
	size := min(int(math.Cbrt(float64(w.n)*float64(w.n)*float64(len(w.wish.rules)+len(w.wish.kth))))/4, largestSample, w.n/16)
	f := &search{worker: w, s: s, margin: w.Margin}
	for range mostMisses {
		var err error
		if f.sample, err = w.draw(s, size); err != nil {
			return nil, err
		}
		if !f.counted {
			switch {
			case !w.wish.poisoned:
				f.aim(min(int(float64(f.sample.nans)/float64(size)*float64(w.n)), w.n-1))
			case f.sample.nans > 0 && w.absent == 0:
				return nil, nil
			default:
				f.aim(0)
			}
		}
		for hit := true; hit; {
			if hit, err = f.round(); err != nil {
				return nil, err
			}
			if !slices.Contains(f.done, false) {
				return w.found, nil
			}
		}
		f.margin = min(f.margin+1, 2*Margin)
	}
	return nil, errChanged
}

func (f *search) aim(nans int) {
	f.ranks = f.locate(nans)
	f.found, f.done = resized(f.found, len(f.ranks)), make([]bool, len(f.ranks))
}

// round reports whether it found all that it aimed at.
func (f *search) round() (hit bool, err error) {
	windows, capacity := f.chooseWindows()
	f.cutCells(windows)
	var parts [2]unsafe.Pointer
	if err := f.reserve(keysRoom, parts[:], capacity*f.keySize, capacity*f.keySize); err != nil {
		return false, err
	}
	kept, nans, err := f.sift(parts[0], capacity)
	if err != nil {
		return false, err
	}
	if !f.counted {
		f.counted = true
		f.aim(nans)
	}
	f.resolve(parts[0], parts[1], kept, kept <= capacity)
	return !slices.Contains(f.done[:min(f.tried, len(f.done))], false) && f.tried > 0, nil
}

// chooseWindows covers as many open ranks as fit the budget, and says how many keys to allow for.
func (f *search) chooseWindows() (windows []window, capacity int) {
	size := float64(f.sample.size)
	// Ties at the ends and chance may add this much to what a window holds.
	keysIn := func(width int) int { return int(float64(width+8) * 1.5 * float64(f.n) / size) }
	width, limit := 0, f.budget()/(2*f.keySize)
	for f.tried = 0; f.tried < len(f.ranks); f.tried++ {
		if f.done[f.tried] {
			continue
		}
		center := float64(f.ranks[f.tried]) / float64(f.n) * size
		variance := center * (1 - center/size)
		if fromTop := size - float64(f.sample.nans) - center; !f.counted {
			variance = max(variance, fromTop*(1-fromTop/size))
		}
		reach := f.margin * (math.Sqrt(variance) + 1)
		next := window{max(int(center-reach+1)-1, -1), min(int(center+reach), f.sample.size)}
		last := len(windows) - 1
		joins := last >= 0 && next.low <= windows[last].high
		if joins {
			next = window{windows[last].high, max(next.high, windows[last].high)}
		}
		width += next.high - next.low
		if last >= 0 && (keysIn(width) > limit || !joins && len(windows) == mostWindows) {
			break
		}
		capacity = keysIn(width)
		if joins {
			windows[last].high = next.high
		} else {
			windows = append(windows, next)
		}
	}
	return windows, capacity
}

// A window takes up to four cuts, and the count of NaNs one.
const mostWindows = (kernel.MaxCuts - 1) / 4

// cutCells turns windows into cells. A key at the end of a window gets a cell of its own, and is
// only counted, if the sample shows many like it outside the window.
func (f *search) cutCells(windows []window) {
	c, size := &f.codec, f.sample.size
	var probes []int
	for _, w := range windows {
		outside := (w.high-w.low)/8 + 1
		probes = append(probes, w.low-outside, w.low, w.high, w.high+outside)
	}
	ranks := slices.DeleteFunc(slices.Sorted(slices.Values(probes)), func(rank int) bool { return rank < 0 || rank >= size })
	keys := make([]int64, len(ranks))
	if len(ranks) > 0 {
		f.findIn(&f.sample, ranks, keys)
	}
	keyAt := func(rank int) int64 {
		if at, ok := slices.BinarySearch(ranks, rank); ok {
			return keys[at]
		} else if rank < 0 {
			return c.Least
		}
		return c.Most
	}

	f.cells = append(f.cells[:0], cell{start: c.Least})
	for probe := range slices.Chunk(probes, 4) {
		low, high := keyAt(probe[1]), keyAt(probe[2])
		if low == high || probe[1] >= 0 && keyAt(probe[0]) == low {
			f.addPoint(low)
			if low == high {
				continue
			}
			low++
		}
		if keyAt(probe[3]) == high {
			f.addRange(low, high, true)
			f.addPoint(high)
		} else {
			f.addRange(low, high+1, true)
		}
	}
}

func (f *search) addPoint(key int64) {
	if key < f.codec.Most {
		f.addRange(key, key+1, false)
	} else if f.cells[len(f.cells)-1].start < key {
		f.cells = append(f.cells, cell{start: key})
	}
}

// addRange makes a cell of the keys from start up to end, less those that have one already.
func (f *search) addRange(start, end int64, keep bool) {
	last := &f.cells[len(f.cells)-1]
	switch {
	case end <= max(start, last.start):
		return
	case start <= last.start:
		last.keep = keep
	default:
		f.cells = append(f.cells, cell{start: start, keep: keep})
	}
	f.cells = append(f.cells, cell{start: end})
}

// sift reads the slice. It counts the cells, and keeps keys unless there are more than capacity.
func (f *search) sift(keys unsafe.Pointer, capacity int) (kept, nans int, err error) {
	var cuts [kernel.MaxCuts]int64
	var edges, count int
	var owners [kernel.MaxCuts]*cell
	for _, wanted := range [...]bool{true, false} {
		edges = count
		for i := range f.cells {
			if edge := f.cells[i].keep != (i > 0 && f.cells[i-1].keep); edge == wanted && (i > 0 || edge) {
				cuts[count], owners[count] = f.cells[i].start, &f.cells[i]
				count++
			}
		}
	}
	valid := cell{below: f.n}
	if !f.counted && !f.wish.blind && f.codec.Last < f.codec.Most {
		cuts[count], owners[count], valid.below = f.codec.Last+1, &valid, 0
		count++
	}

	var end atomic.Int64
	var counts sync.Mutex
	err = f.spread(f.n, f.chunks(f.n, 16*pieceLength), func(w *worker, _, from, to int) error {
		w.sieve.Cuts, w.sieve.Below, w.sieve.Edges, w.sieve.Count = cuts, [kernel.MaxCuts]int{}, edges, count
		piece := unsafe.Pointer(&w.piece.keys)
		err := w.scan(f.s, f.s.byMemory, from, to, func(run unsafe.Pointer, _, n int) bool {
			if kept := w.rows.Sift(piece, run, n, &w.codec, &w.sieve, &w.ahead); kept > 0 {
				if last := int(end.Add(int64(kept))); last <= capacity {
					move(unsafe.Add(keys, (last-kept)*w.keySize), piece, kept*w.keySize)
				}
			}
			return true
		})
		counts.Lock()
		defer counts.Unlock()
		for i, owner := range owners[:count] {
			owner.below += w.sieve.Below[i]
		}
		return err
	})
	return int(end.Load()), f.n - valid.below, err
}

// resolve settles each open rank that lies in a cell of one key, or among the kept keys.
func (f *search) resolve(keys, spare unsafe.Pointer, kept int, whole bool) {
	var among, owners []int
	next, before := 0, 0
	for i, c := range f.cells {
		end, single := f.n, c.start == f.codec.Most
		if i+1 < len(f.cells) {
			end, single = f.cells[i+1].below, f.cells[i+1].start == c.start+1
		}
		for ; next < len(f.ranks) && f.ranks[next] < end; next++ {
			switch {
			case f.done[next]:
			case single:
				f.found[next], f.done[next] = c.start, true
			case c.keep && whole:
				among, owners = append(among, before+f.ranks[next]-c.below), append(owners, next)
			}
		}
		if c.keep {
			before += end - c.below
		}
	}
	if len(among) > 0 {
		found := make([]int64, len(among))
		f.keys.Find(keys, spare, kept, among, found, &f.random, &f.ahead)
		for i, owner := range owners {
			f.found[owner], f.done[owner] = found[i], true
		}
	}
}
