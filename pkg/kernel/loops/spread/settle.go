package spread

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

func settle(s *kernel.Spreads, n int, pivoting kernel.Pivoting) (again bool) {
	one, infinity, zero := f64.Splat(1), f64.FromBits(i64.Splat(0x7ff<<52)), f64.Zero()
	// How many times larger than their centred sum the squares may be before too few digits are left.
	tolerated := f64.Splat(1 << 10)
	if precise {
		tolerated = f64.Splat(8)
	}
	for i := 0; i < n; i += f64.Lanes {
		count, sum, squares := f64.Max(f64.Load(s.Count.At(i)), one), f64.Load(s.Sum.At(i)), f64.Load(s.Squares.At(i))
		offset := f64.Div(sum, count)
		if pivoting == kernel.FixedMean {
			offset = zero
		}
		minus := f64.Sub(zero, offset)
		centred := f64.MulAdd(minus, sum, squares)
		if precise {
			// What the division and the sums dropped matters where the pivot cannot come closer.
			sumLost := f64.Load(s.SumLost.At(i))
			remainder := f64.Add(f64.MulAdd(minus, count, sum), f64.Add(sumLost, sumLost))
			centred = f64.Add(centred, f64.MulAdd(minus, remainder, f64.Load(s.SquaresLost.At(i))))
			overflowed := f64.Both(f64.Equal(squares, infinity), f64.Equal(f64.Load(s.Shrunk.At(i)), zero))
			centred = f64.Select(overflowed, infinity, centred)
			again = again || f64.Any(overflowed)
			if pivoting != kernel.FixedMean {
				offset = f64.Div(f64.Add(sum, sumLost), count)
			}
			f64.Store(s.SquaresLost.At(i), zero)
		}
		if pivoting == kernel.FixedMean {
			centred = f64.Select(f64.Equal(squares, infinity), infinity, centred)
		}
		again = again || f64.Any(f64.Greater(squares, f64.Mul(centred, tolerated)))
		f64.Store(s.Sum.At(i), offset)
		f64.Store(s.Squares.At(i), f64.Select(f64.Greater(zero, centred), zero, centred))
	}
	return f64.LeaveWith(again)
}

func finish(s *kernel.Spreads, n int, how *kernel.Variance) {
	taken, one, root, needsFreedom := f64.LoadSplat(unsafe.Pointer(&how.Ddof)), f64.Splat(1), how.Root, how.NeedsFreedom
	for i := 0; i < n; i += f64.Lanes {
		squares := f64.Load(s.Squares.At(i))
		if precise {
			lost := f64.Load(s.SquaresLost.At(i))
			squares = f64.Add(squares, f64.Keep(f64.Equal(lost, lost), lost))
		}
		result := variance(squares, f64.Sub(f64.Load(s.Count.At(i)), taken), root, needsFreedom)
		if precise {
			grow := f64.Select(f64.Equal(f64.Load(s.Shrunk.At(i)), one), f64.Splat(1/kernel.Shrink), one)
			result = f64.Mul(result, grow)
			if !root {
				result = f64.Mul(result, grow)
			}
		}
		f64.Store(s.Squares.At(i), result)
	}
	f64.Leave()
}

//lane:inline
func variance(squares, freedom f64.Vec, root, needsFreedom bool) f64.Vec {
	if needsFreedom {
		squares = f64.Keep(f64.Greater(freedom, f64.Zero()), squares)
	}
	result := f64.Div(squares, f64.Select(f64.Greater(f64.Zero(), freedom), f64.Zero(), freedom))
	if root {
		return f64.Sqrt(result)
	}
	return result
}
