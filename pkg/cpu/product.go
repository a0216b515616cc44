package cpu

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/product" // enters its loops in kernel.Tiers
)

// multiplier gives real products.
type multiplier struct{ loops *kernel.ProductLoops }

func (r *multiplier) prepare(job *backend.Reduction, loops *kernel.Tables, _ int, needs *traits) {
	work, gaps := floatWork(job.Element, dtype.None), kernel.NoGaps
	if job.SkipNaN {
		gaps = kernel.SkipNaN
	}
	r.loops = &loops.Product[work][gaps]
	*needs = traits{planes: planeSizes(2, 1), work: work, blank: dtype.FromInt(1).As(work)}
}

func (r *multiplier) start(s *kernel.States, n int, initial *dtype.Scalar) {
	states := kernel.View[kernel.Products](s, 0)
	states.Mantissa[0], states.Exponent[0] = 1, 0
	if initial != nil {
		setProduct(states, 0, initial.Float(), 0)
	}
	repeat(states.Mantissa.At(0), 8, n+kernel.Slack/8)
	repeat(states.Exponent.At(0), 8, n+kernel.Slack/8)
}

func setProduct(s *kernel.Products, i int, x float64, exponent int64) {
	fraction, power := math.Frexp(x)
	s.Mantissa[i], s.Exponent.Ints()[i] = 2*fraction, exponent+int64(power)-1
}

func (r *multiplier) step(s *kernel.States, t *kernel.Tile, _, _ bool) {
	r.loops.Across(t, kernel.View[kernel.Products](s, 0))
}

func (*multiplier) settle(*kernel.States, int, bool) bool { return true }

func (*multiplier) merge(dst, src *kernel.States, pairs pairing) {
	a, b := kernel.View[kernel.Products](dst, 0), kernel.View[kernel.Products](src, 0)
	for i, j := range pairs.all() {
		setProduct(a, i, a.Mantissa[i]*b.Mantissa[j], a.Exponent.Ints()[i]+b.Exponent.Ints()[j])
	}
}

func (r *multiplier) finish(s *kernel.States, n, _, _ int) (unsafe.Pointer, dtype.Type, error) {
	r.loops.Finish(kernel.View[kernel.Products](s, 0), n)
	return s[0].At(0), dtype.Float64, nil
}

// scalarMultiplier gives the products that vectors do not speed up: int64, which wraps, and complex128.
type scalarMultiplier struct {
	work    dtype.Type
	skipNaN bool
}

func (r *scalarMultiplier) prepare(job *backend.Reduction, _ *kernel.Tables, _ int, needs *traits) {
	*r = scalarMultiplier{dtype.Int64, job.SkipNaN}
	if job.Result.IsInexact() {
		r.work = dtype.Complex128
	} else if job.Result == dtype.Uint64 {
		r.work = dtype.Uint64
	}
	*needs = traits{planes: planeSizes(1, r.work.Parts()), work: r.work, blank: dtype.FromInt(1).As(r.work), shortestAlong: shortestAlong[job.Input.Type.Size()]}
}

func (r *scalarMultiplier) start(s *kernel.States, n int, initial *dtype.Scalar) {
	first := dtype.FromInt(1)
	if initial != nil {
		first = *initial
	}
	first.As(r.work).Store(s[0].At(0))
	repeat(s[0].At(0), r.work.Size(), n)
}

func (r *scalarMultiplier) step(s *kernel.States, t *kernel.Tile, along, _ bool) {
	if r.work == dtype.Complex128 {
		multiplyTile(planeOf[complex128](&s[0]), t, along, r.skipNaN)
	} else {
		multiplyTile(planeOf[int64](&s[0]), t, along, false)
	}
}

func multiplyTile[T int64 | complex128](products []T, t *kernel.Tile, along, skipNaN bool) {
	for group := range t.Groups {
		for row := range t.Rows {
			factors := unsafe.Slice((*T)(t.Row(group, row)), t.Width)
			if along {
				products[group] = multiplyRun(products[group], factors, skipNaN)
				continue
			}
			columns := products[group*t.Pitch:][:len(factors)]
			for i, x := range factors {
				if !skipNaN || x == x {
					columns[i] *= x
				}
			}
		}
	}
}

func multiplyRun[T int64 | complex128](product T, factors []T, skipNaN bool) T {
	for _, x := range factors {
		if !skipNaN || x == x {
			product *= x
		}
	}
	return product
}

func (*scalarMultiplier) settle(*kernel.States, int, bool) bool { return true }

func (r *scalarMultiplier) merge(dst, src *kernel.States, pairs pairing) {
	for i, j := range pairs.all() {
		if r.work == dtype.Complex128 {
			planeOf[complex128](&dst[0])[i] *= planeOf[complex128](&src[0])[j]
		} else {
			dst[0].Ints()[i] *= src[0].Ints()[j]
		}
	}
}

func (r *scalarMultiplier) finish(s *kernel.States, _, _, _ int) (unsafe.Pointer, dtype.Type, error) {
	return s[0].At(0), r.work, nil
}
