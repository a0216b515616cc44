package selection

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/tile"
)

type partitionTask struct {
	index  bool
	stride int // of the output along a slice
}

// Partition rearranges slices.
func (e *Engine) Partition(ctx *backend.Context, job *backend.PartitionJob) error {
	c := e.open(ctx, &job.In, job.Axes, true, &job.Out, &job.Out)
	c.partition = partitionTask{job.Index, c.byIndex[0].StrideIn(&job.Out)}
	c.wish = wish{kth: job.Kth, blind: true}
	// The method shows in the arrangement, so it must not depend on the layout.
	if !job.Index {
		c.considerNetwork(false, true)
	} else if c.insertions(c.n) <= insertionsPerLane*c.busyLanes(true) {
		c.useLanes()
	}
	return c.run(&c.partition, false)
}

// Short slices are sorted outright.
func (t *partitionTask) lanes(w *worker, b *batch) error {
	rows := 0
	if t.index {
		rows = w.n
	}
	keys, sorted, places, err := w.blocks(b, rows)
	if err != nil {
		return err
	}
	if w.load(keys, b, false); t.index {
		w.block.Best(sorted, places, keys, &w.ahead)
		w.writeRows(places, b, 0, t.stride, false)
	} else {
		w.networks[0].apply(w, keys)
		w.writeRows(keys, b, 0, t.stride, true)
	}
	return nil
}

// dealer deals the elements of a slice into classes of keys: each kth key, and each range between
// two. A class keeps its elements' order, so the result does not depend on the threads.
type dealer struct {
	*partitionTask
	s      *slice
	out    unsafe.Pointer
	starts []int64 // the first key of each class
	// The next place in the output, and the end, for each chunk and class.
	next, ends []int
}

// Up to this many classes, a vector pass for each beats a search for each element.
const mostSiftedClasses = 16

func (t *partitionTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	var pivots []int64
	var err error
	if len(w.wish.kth) > 0 {
		if pivots, err = w.findRanks(s); err != nil {
			return err
		}
	}
	d := &w.dealer
	d.partitionTask, d.s, d.out, d.starts = t, s, out[0], append(d.starts[:0], w.codec.Least)
	for _, key := range pivots {
		d.starts = append(d.starts, key, min(key, w.codec.Most-1)+1)
	}
	// No sieve keeps the greatest key, so it gets a class of its own.
	d.starts = append(d.starts, w.codec.Most)
	slices.Sort(d.starts)
	d.starts = slices.Compact(d.starts)

	classes := len(d.starts)
	chunks := w.chunks(w.n, max(16*pieceLength, 256*classes))
	d.next, d.ends = resized(d.next, chunks*classes), resized(d.ends, chunks*classes)
	if err := d.spread(w, chunks, (*dealer).count); err != nil {
		return err
	}
	total := 0
	for class := range classes {
		for at := class; at < len(d.ends); at += classes {
			d.next[at] = total
			total += d.ends[at]
			d.ends[at] = total
		}
	}
	if err := d.spread(w, chunks, (*dealer).deal); err != nil {
		return err
	}
	if !slices.Equal(d.next, d.ends) {
		return errChanged
	}
	return nil
}

func (d *dealer) spread(w *worker, chunks int, do func(d *dealer, w *worker, chunk, from, to int) error) error {
	if chunks == 1 {
		return do(d, w, 0, 0, w.n)
	}
	return w.spread(w.n, chunks, func(w *worker, chunk, from, to int) error { return do(d, w, chunk, from, to) })
}

// count puts the sizes of a chunk's classes in ends.
func (d *dealer) count(w *worker, chunk, from, to int) error {
	classes := len(d.starts)
	sizes := d.ends[chunk*classes:][:classes]
	if classes > mostSiftedClasses {
		clear(sizes)
		return w.scan(d.s, d.s.byIndex, from, to, func(run unsafe.Pointer, _, n int) bool {
			for _, class := range d.classify(w, run, n) {
				sizes[class]++
			}
			return true
		})
	}
	sieve := &w.sieve
	sieve.Edges, sieve.Count = 0, copy(sieve.Cuts[:], d.starts[1:])
	clear(sieve.Below[:sieve.Count])
	err := w.scan(d.s, d.s.byIndex, from, to, func(run unsafe.Pointer, _, n int) bool {
		w.rows.Sift(nil, run, n, &w.codec, sieve, &w.ahead)
		return true
	})
	before := 0
	for class, below := range sieve.Below[:sieve.Count] {
		sizes[class], before = below-before, below
	}
	sizes[classes-1] = to - from - before
	return err
}

// classify returns the class of each element of a run, and leaves their keys in w.piece.
func (d *dealer) classify(w *worker, run unsafe.Pointer, n int) []int64 {
	keys := unsafe.Pointer(&w.piece.keys)
	w.rows.Encode(keys, run, n, &w.codec)
	classes, starts := w.piece.places[:n], d.starts
	clear(classes)
	// All elements take each step of a binary search together, so that their loads overlap.
	for step := 1 << (bits.Len(uint(len(starts)-1)) - 1); step > 0; step /= 2 {
		for i, class := range classes {
			probe := min(int(class)+step, len(starts)-1)
			if starts[probe] <= loadInt(unsafe.Add(keys, i*w.keySize), w.keySize) {
				class = int64(probe)
			}
			classes[i] = class
		}
	}
	return classes
}

// deal writes a chunk. It never passes the end of a class, whatever happens to the input.
func (d *dealer) deal(w *worker, chunk, from, to int) error {
	classes := len(d.starts)
	next, ends := d.next[chunk*classes:][:classes], d.ends[chunk*classes:][:classes]
	return w.scan(d.s, d.s.byIndex, from, to, func(run unsafe.Pointer, at, n int) bool {
		if classes > mostSiftedClasses {
			d.dealEach(w, run, at, n, next, ends)
			return true
		}
		for class := range classes {
			if room := ends[class] - next[class]; room > 0 {
				next[class] += d.dealClass(w, run, at, n, class, next[class], room)
			}
		}
		return true
	})
}

func (d *dealer) dealEach(w *worker, run unsafe.Pointer, at, n int, next, ends []int) {
	for i, class := range d.classify(w, run, n) {
		if next[class] == ends[class] {
			continue
		}
		if p := unsafe.Add(d.out, next[class]*d.stride); d.index {
			*(*int64)(p) = int64(at + i)
		} else {
			storeInt(p, w.size, loadInt(unsafe.Add(run, i*w.size), w.size))
		}
		next[class]++
	}
}

// dealClass writes up to room members of one class from a run, and returns their number.
func (d *dealer) dealClass(w *worker, run unsafe.Pointer, at, n, class, place, room int) (count int) {
	keys, dst := unsafe.Pointer(&w.piece.keys), unsafe.Add(d.out, place*d.stride)
	low, high := d.starts[class], w.codec.Most
	if class+1 < len(d.starts) {
		high = d.starts[class+1] - 1
	}
	switch {
	case d.index:
		count = min(w.rows.Hunt(keys, &w.piece.places[0], run, n, &w.codec, low, high, at, &w.ahead), room)
		put(dst, d.stride, unsafe.Pointer(&w.piece.places), count, 8)
	case low == high:
		// Equal keys are equal bits, so the whole class can be written at once.
		w.storeElement(keys, low)
		to, from := tile.Run(dst, room, d.stride), tile.Run(keys, room, 0)
		tile.Move(&to, &from, w.size)
		count = room
	default:
		w.sieve.Cuts[0], w.sieve.Cuts[1], w.sieve.Edges, w.sieve.Count = low, high+1, 2, 2
		count = min(w.rows.Sift(keys, run, n, &w.codec, &w.sieve, &w.ahead), room)
		w.rows.Decode(keys, keys, count, &w.codec)
		put(dst, d.stride, keys, count, w.size)
	}
	return count
}
