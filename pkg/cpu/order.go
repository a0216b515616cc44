package cpu

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/order" // enters its loops in kernel.Tiers
)

// orderer gives the extremes of real types and their indices, and any and all as the extremes
// of truth. With two ends, the least has the first two planes and the greatest the next two.
type orderer struct {
	job     *backend.Reduction
	loops   *kernel.OrderLoops
	merger  *kernel.OrderLoops // those for integers, which keys are
	native  *kernel.OrderLoops // faster loops to try first, or nil
	ends    [2]*ordering
	planes  [4]int
	count   int // of ends
	work    dtype.Type
	indexed bool
}

// endsOf returns the direction of each extreme that a reduction needs, and how many there are.
func endsOf(kind backend.Kind) (ends [2]int, count int) {
	switch kind {
	case backend.MinMax, backend.Ptp:
		return [2]int{smallest, 0}, 2
	case backend.Min, backend.ArgMin, backend.All:
		return [2]int{smallest}, 1
	}
	return [2]int{}, 1
}

func (r *orderer) prepare(job *backend.Reduction, loops *kernel.Tables, _ int, needs *traits) {
	r.job, r.work, r.indexed = job, job.Element, job.Kind.Indexed()
	how := 0
	if job.Kind == backend.Any || job.Kind == backend.All {
		r.work, _ = truthOf(r.work)
		how = byTruth
	} else if job.SkipNaN {
		how = skipsNaN
	}
	size := r.work.Size()
	ends, count := endsOf(job.Kind)
	r.count, r.planes = count, [4]int{size, 0, size * (count - 1), 0}
	r.ends[0], r.ends[1] = &orderings[r.work][how|ends[0]], &orderings[r.work][how|ends[1]]
	exact, native := &loops.Order[size][r.ends[0].class], &loops.Order[size][kernel.Native]
	if job.SkipNaN {
		native = &loops.Order[size][kernel.NativeSkipping]
	}
	r.loops, r.native = &exact.Plain, &native.Plain
	if r.indexed {
		r.loops, r.native, r.planes[1] = &exact.Indexed, &native.Indexed, 8
	}
	r.merger = &loops.Order[size][kernel.Integer].Plain
	if r.ends[0].class != kernel.Float || size < 4 {
		r.native = nil
	}
	*needs = traits{planes: r.planes[:], work: r.work, blank: r.ends[0].worst, shortestAlong: shortestAlong[size]}
	if r.indexed {
		needs.shortestAlong = shortestIndexedAlong[size]
	}
	if count == 2 && job.Initial.Type != dtype.None {
		needs.blank = job.Initial
	}
	if count == 1 {
		needs.whole, needs.wholeRows, needs.wholeType = r, kernel.WholeOrder, r.resultType()
	}
}

func (r *orderer) whole(t *kernel.Tile, out kernel.Results) bool {
	rule := &r.ends[0].KeyRule
	if r.native != nil && !t.Doubted {
		if t.Doubted = !r.native.Whole(t, out, rule); !t.Doubted {
			return true
		}
	}
	return r.loops.Whole(t, out, rule)
}

func extremes(s *kernel.States, end int) *kernel.Extremes {
	return kernel.View[kernel.Extremes](s, 2*end)
}

func (r *orderer) start(s *kernel.States, n int, initial *dtype.Scalar) {
	size := r.work.Size()
	for end, order := range r.ends[:r.count] {
		states := extremes(s, end)
		states.Key.Ints()[0] = order.bottom
		if initial != nil {
			// The index plane is idle, since no indexed reduction takes an initial value.
			initial.As(r.work).Store(states.Index.At(0))
			r.loops.Along(&kernel.Tile{Data: states.Index.At(0), Groups: 1, Rows: 1, Width: 1}, states, &order.KeyRule)
		}
		repeat(states.Key.At(0), size, n)
	}
	if r.indexed {
		clearPlanes(s[1:2], n)
	}
}

func (r *orderer) step(s *kernel.States, t *kernel.Tile, along, _ bool) {
	for end, order := range r.ends[:r.count] {
		if r.native != nil && !t.Doubted {
			if t.Doubted = !raise(r.native, along)(t, extremes(s, end), &order.KeyRule); !t.Doubted {
				continue
			}
		}
		raise(r.loops, along)(t, extremes(s, end), &order.KeyRule)
	}
}

func raise(loops *kernel.OrderLoops, along bool) func(*kernel.Tile, *kernel.Extremes, *kernel.KeyRule) bool {
	if along {
		return loops.Along
	}
	return loops.Across
}

func (r *orderer) key(s *kernel.Extremes, slot int) int64 {
	size := r.work.Size()
	return *(*int64)(unsafe.Add(s.Key.At(0), slot*size)) << (64 - 8*size) >> (64 - 8*size)
}

// decided returns the first of the states from slot to n that a later element could still change.
func (r *orderer) decided(s *kernel.States, slot, n int) int {
	for slot < n && r.count == 1 && r.key(extremes(s, 0), slot) == r.ends[0].top {
		slot++
	}
	return slot
}

func (*orderer) settle(*kernel.States, int, bool) bool { return true }

var keysAsTheyAre kernel.KeyRule

func (r *orderer) merge(dst, src *kernel.States, pairs pairing) {
	for end := range r.count {
		switch a, b, size := extremes(dst, end), extremes(src, end), r.work.Size(); {
		case !r.indexed:
			t, along := pairs.tile(&b.Key, size)
			raise(r.merger, along)(t, a, &keysAsTheyAre)
		case size == 1:
			mergeIndexed[int8](a, b, pairs)
		case size == 2:
			mergeIndexed[int16](a, b, pairs)
		case size == 4:
			mergeIndexed[int32](a, b, pairs)
		default:
			mergeIndexed[int64](a, b, pairs)
		}
	}
}

// mergeIndexed has no branch on the keys, which could not be guessed.
func mergeIndexed[K int8 | int16 | int32 | int64](a, b *kernel.Extremes, pairs pairing) {
	keys, others := planeOf[K](&a.Key), planeOf[K](&b.Key)
	indices, otherIndices := a.Index.Ints(), b.Index.Ints()
	for i, j := range pairs.all() {
		key, other, index, otherIndex := int64(keys[i]), int64(others[j]), indices[i], otherIndices[j]
		if other == key {
			index = min(index, otherIndex)
		}
		if other > key {
			index = otherIndex
		}
		keys[i], indices[i] = K(max(key, other)), index
	}
}

func (r *orderer) finish(s *kernel.States, n, _, result int) (unsafe.Pointer, dtype.Type, error) {
	states, order := extremes(s, result), r.ends[result]
	if r.indexed {
		for i := 0; r.job.SkipNaN && i < n; i++ {
			if r.key(states, i) <= order.NaN {
				return nil, dtype.None, backend.ErrAllNaN
			}
		}
		return states.Index.At(0), r.resultType(), nil
	}
	r.loops.Values(states, n, &order.KeyRule)
	if r.job.Kind == backend.Ptp {
		r.loops.Values(extremes(s, 1), n, &r.ends[1].KeyRule)
		subtract(states.Key.At(0), extremes(s, 1).Key.At(0), n, r.work)
	}
	return states.Key.At(0), r.resultType(), nil
}

func (r *orderer) resultType() dtype.Type {
	switch {
	case r.indexed:
		return dtype.Int64
	case r.ends[0].class == kernel.Truth:
		return truthTypes[r.work.Size()]
	}
	return r.work
}

// truthTypes are the types of 0 and 1 at each width.
var truthTypes = [9]dtype.Type{1: dtype.Bool, 2: dtype.Uint16, 4: dtype.Uint32, 8: dtype.Uint64}
