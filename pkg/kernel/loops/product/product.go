// Package product multiplies floats as a float64 mantissa with a separate exponent, so that only
// the final value can overflow or underflow.
//
//lane:instances lane=f32,f64 gaps=kernel.NoGaps,kernel.SkipNaN
package product

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

const gaps = kernel.NoGaps

const (
	block        = 8
	bias         = 1023
	exponentBits = 0x7ff << 52
	signless     = 1<<63 - 1
)

func init() {
	kernel.Tiers[lane.Tier].Product[lane.Type][gaps] = kernel.ProductLoops{Across: across, Finish: finish}
}

//lane:inline
func factor(p unsafe.Pointer, one f64.Vec) f64.Vec {
	x := lane.LoadReal(p)
	if gaps == kernel.SkipNaN {
		return f64.Select(f64.IsNaN(x), one, x)
	}
	return x
}

// split takes the exponent out of a normal number, and leaves zero, infinity and NaN as they are.
//
//lane:inline
func split(x, one f64.Vec, field i64.Vec) (mantissa f64.Vec, exponent i64.Vec) {
	bits := f64.ToBits(x)
	own := i64.And(bits, field)
	excess := i64.Keep(i64.Both(i64.Greater(own, i64.Zero()), i64.Greater(field, own)), i64.Sub(own, f64.ToBits(one)))
	// Adding the bias back keeps the shifted value positive.
	return f64.FromBits(i64.Sub(bits, excess)),
		i64.Sub(i64.ShiftRight(i64.Add(excess, f64.ToBits(one)), 52), i64.ShiftRight(f64.ToBits(one), 52))
}

func across(t *kernel.Tile, s *kernel.Products) {
	one, tiny, field, magnitude := f64.Splat(1), f64.Splat(0x1p-900), i64.Splat(exponentBits), i64.Splat(signless)
	lift, lifted, width := f64.Splat(0x1p200), i64.Splat(200), t.Width
	for group := range t.Groups {
		for b := 0; b*block < t.Rows; b++ {
			first, rows, spacing := kernel.RowBlock(b, t.Rows)
			p, slot, stride := t.Row(group, first), group*t.Pitch, spacing*t.RowStride
			for left := width; left > 0; left -= f64.Lanes {
				old, oldExponent := f64.Load(s.Mantissa.At(slot)), i64.Load(s.Exponent.At(slot))
				product, exponent, least, q := old, oldExponent, one, p
				for k := range block { //lane:unroll
					product = f64.Mul(product, factor(q, one))
					least = f64.Min(least, f64.FromBits(i64.And(f64.ToBits(product), magnitude)))
					if rows == k+1 {
						break
					}
					q = unsafe.Add(q, stride)
				}
				if f64.Any(f64.Either(f64.NotFinite(product), f64.Greater(tiny, least))) {
					// The same steps again, with each factor brought into range first.
					product = old
					for k := range rows {
						x := factor(unsafe.Add(p, k*stride), one)
						small := f64.Greater(tiny, f64.FromBits(i64.And(f64.ToBits(x), magnitude)))
						mantissa, power := split(f64.Select(small, f64.Mul(x, lift), x), one, field)
						product = f64.Mul(product, mantissa)
						exponent = i64.Sub(i64.Add(exponent, power), i64.Keep(small, lifted))
					}
				}
				product, power := split(product, one, field)
				exponent = i64.Add(exponent, power)
				if left < f64.Lanes {
					product, exponent = f64.Select(f64.Prefix(left), product, old), i64.Select(f64.Prefix(left), exponent, oldExponent)
				}
				f64.Store(s.Mantissa.At(slot), product)
				i64.Store(s.Exponent.At(slot), exponent)
				p, slot = unsafe.Add(p, f64.Lanes*lane.Size), slot+f64.Lanes
			}
		}
	}
	lane.Leave()
}

// finish applies the exponent in two steps, of which only the second can round.
func finish(s *kernel.Products, n int) {
	most, least, biased := i64.Splat(1000), i64.Splat(-1000), i64.Splat(bias)
	for i := 0; i < n; i += f64.Lanes {
		product, exponent := f64.Load(s.Mantissa.At(i)), i64.Load(s.Exponent.At(i))
		for range 2 { //lane:unroll
			power := i64.Max(i64.Min(exponent, most), least)
			product, exponent = f64.Mul(product, f64.FromBits(i64.ShiftLeft(i64.Add(power, biased), 52))), i64.Sub(exponent, power)
		}
		f64.Store(s.Mantissa.At(i), product)
	}
	lane.Leave()
}
