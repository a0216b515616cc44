package selection

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/kernel"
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
		c.considerNetwork(kernel.Keys, len(job.Kth) > 1)
	} else if c.insertions(c.n) <= insertionsPerLane*c.busyLanes(true) {
		c.useLanes(kernel.Keys)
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
	w.load(keys, b)
	if t.index {
		w.block.Best(sorted, places, keys, &w.ahead)
		w.writeRows(places, b, 0, t.stride, false)
	} else {
		w.networks[0].apply(w, keys)
		w.writeRows(keys, b, 0, t.stride, true)
	}
	return nil
}

// dealer deals the elements of a slice into classes. Class 2i+1 is the keys equal to pivot i, and
// the even classes are the ranges around those. A class keeps its elements' order, so the result
// does not depend on the threads.
type dealer struct {
	*partitionTask
	s      *slice
	out    unsafe.Pointer
	pivots []int64 // the distinct kth keys
	// The next place in the output, and the end, for each chunk and class.
	next, ends []int
}

// Up to this many pivots, a vector pass for each class finds indices sooner than a search for each element.
const mostHuntedPivots = 6

func (t *partitionTask) slice(w *worker, s *slice, out [2]unsafe.Pointer) error {
	d := &w.dealer
	d.partitionTask, d.s, d.out, d.pivots = t, s, out[0], nil
	if len(w.wish.kth) > 0 {
		found, err := w.findRanks(s)
		if err != nil {
			return err
		}
		d.pivots = slices.Compact(found)
	}
	classes := d.classes()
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

func (d *dealer) classes() int { return 2*len(d.pivots) + 1 }

// split passes the keys of each class of a run to take, which may spoil them. For an odd class it
// passes only their number.
func (d *dealer) split(w *worker, run unsafe.Pointer, n int, take func(class int, keys unsafe.Pointer, n int)) {
	keys := unsafe.Pointer(&w.piece.keys)
	w.rows.Encode(keys, run, n, &w.codec)
	d.splitAt(w, keys, unsafe.Pointer(&w.piece.places), n, 0, len(d.pivots), take)
}

func (d *dealer) splitAt(w *worker, keys, spare unsafe.Pointer, n, first, end int, take func(int, unsafe.Pointer, int)) {
	for first < end && n > 0 {
		middle := (first + end) / 2
		less, greater := w.keys.Split(keys, spare, n, d.pivots[middle], &w.ahead)
		take(2*middle+1, nil, n-less-greater)
		d.splitAt(w, spare, unsafe.Add(keys, greater*w.keySize), less, first, middle, take)
		n, first = greater, middle+1
	}
	if n > 0 {
		take(2*first, keys, n)
	}
}

// count puts the sizes of a chunk's classes in ends.
func (d *dealer) count(w *worker, chunk, from, to int) error {
	sizes := d.ends[chunk*d.classes():][:d.classes()]
	clear(sizes)
	if len(d.pivots) != 1 || d.pivots[0] == w.codec.Most {
		return w.scan(d.s, d.s.byIndex, from, to, func(run unsafe.Pointer, _, n int) bool {
			d.split(w, run, n, func(class int, _ unsafe.Pointer, n int) { sizes[class] += n })
			return true
		})
	}
	sieve := &w.sieve
	sieve.Cuts[0], sieve.Cuts[1], sieve.Below[0], sieve.Below[1], sieve.Edges, sieve.Count = d.pivots[0], d.pivots[0]+1, 0, 0, 0, 2
	err := w.scan(d.s, d.s.byIndex, from, to, func(run unsafe.Pointer, _, n int) bool {
		w.rows.Sift(nil, run, n, &w.codec, sieve, &w.ahead)
		return true
	})
	sizes[0], sizes[1], sizes[2] = sieve.Below[0], sieve.Below[1]-sieve.Below[0], to-from-sieve.Below[1]
	return err
}

// deal writes a chunk. It never passes the end of a class, whatever happens to the input.
func (d *dealer) deal(w *worker, chunk, from, to int) error {
	next, ends := d.next[chunk*d.classes():][:d.classes()], d.ends[chunk*d.classes():][:d.classes()]
	return w.scan(d.s, d.s.byIndex, from, to, func(run unsafe.Pointer, at, n int) bool {
		switch {
		case len(d.pivots) == 1 && (d.index || w.rows.Deal != nil):
			d.dealRound(w, run, at, n, next, ends)
		case !d.index:
			d.split(w, run, n, func(class int, keys unsafe.Pointer, n int) {
				n = min(n, ends[class]-next[class])
				d.putValues(w, class, keys, n, next[class], ends[class]-next[class])
				next[class] += n
			})
		case len(d.pivots) <= mostHuntedPivots:
			for class := range ends {
				d.huntIndices(w, run, at, n, class, next, ends)
			}
		default:
			d.searchIndices(w, run, at, n, next, ends)
		}
		return true
	})
}

// dealRound is the usual case of one pivot, in one loop. Where it can, that writes to the output.
func (d *dealer) dealRound(w *worker, run unsafe.Pointer, at, n int, next, ends []int) {
	size := w.outs[0].Type.Size()
	sides := [2]unsafe.Pointer{unsafe.Pointer(&w.piece.keys), unsafe.Pointer(&w.piece.places)}
	for i := range sides {
		if d.stride == size && ends[2*i]-next[2*i] >= n+kernel.Overrun {
			sides[i] = unsafe.Add(d.out, next[2*i]*d.stride)
		}
	}
	var counts [2]int
	if d.index {
		counts[0], counts[1] = w.rows.DealPlaces(sides[0], sides[1], run, n, at, &w.codec, d.pivots[0], &w.ahead)
	} else {
		counts[0], counts[1] = w.rows.Deal(sides[0], sides[1], run, n, &w.codec, d.pivots[0], &w.ahead)
	}
	for i, side := range sides {
		count := min(counts[i], ends[2*i]-next[2*i])
		if dst := unsafe.Add(d.out, next[2*i]*d.stride); dst != side {
			put(dst, d.stride, side, count, size)
		}
		next[2*i] += count
	}
	switch ties := min(n-counts[0]-counts[1], ends[1]-next[1]); {
	case ties == 0:
	case d.index:
		d.huntIndices(w, run, at, n, 1, next, ends)
	default:
		d.putValues(w, 1, nil, ties, next[1], ties)
		next[1] += ties
	}
}

// putValues writes n elements of a class at a place where there is room for that many or more.
func (d *dealer) putValues(w *worker, class int, keys unsafe.Pointer, n, place, room int) {
	dst := unsafe.Add(d.out, place*d.stride)
	switch {
	case class%2 == 1:
		// Equal keys are equal bits.
		element := unsafe.Pointer(new(int64))
		w.storeElement(element, d.pivots[class/2])
		to, from := tile.Run(dst, n, d.stride), tile.Run(element, n, 0)
		tile.Move(&to, &from, w.size)
	case d.stride == w.size && (room-n)*w.size >= kernel.Slack:
		w.rows.Decode(dst, keys, n, &w.codec)
	default:
		w.rows.Decode(keys, keys, n, &w.codec)
		put(dst, d.stride, keys, n, w.size)
	}
}

func (d *dealer) huntIndices(w *worker, run unsafe.Pointer, at, n, class int, next, ends []int) {
	room := ends[class] - next[class]
	if room == 0 {
		return
	}
	// A class with room has members, so these cannot overflow.
	low, high, open := w.codec.Least, w.codec.Most, int64(1-class%2)
	if class > 0 {
		low = d.pivots[(class-1)/2] + open
	}
	if class/2 < len(d.pivots) {
		high = d.pivots[class/2] - open
	}
	places := w.hunt(w.rows, run, n, at, &w.codec, low, high, room-1)
	count := min(len(places), room)
	put(unsafe.Add(d.out, next[class]*d.stride), d.stride, unsafe.Pointer(&w.piece.places), count, 8)
	next[class] += count
}

func (d *dealer) searchIndices(w *worker, run unsafe.Pointer, at, n int, next, ends []int) {
	keys, pivots := unsafe.Pointer(&w.piece.keys), d.pivots
	w.rows.Encode(keys, run, n, &w.codec)
	for i := range n {
		key, last := loadInt(unsafe.Add(keys, i*w.keySize), w.keySize), 0
		// A search without branches, for the last pivot that the key reaches.
		for span := len(pivots); span > 1; span -= span / 2 {
			last += span / 2 & -oneIf(pivots[last+span/2] <= key)
		}
		if class := 2*last + oneIf(key >= pivots[last]) + oneIf(key > pivots[last]); next[class] < ends[class] {
			*(*int64)(unsafe.Add(d.out, next[class]*d.stride)) = int64(at + i)
			next[class]++
		}
	}
}
