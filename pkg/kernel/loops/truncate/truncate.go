// Package truncate casts floats to integers: towards zero, saturating, and NaN to 0.
//
//lane:instances f64=f64
package truncate

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

// bounds are those of an integer type. Floats are kept as bits, which reach a vector with no
// scalar float instruction.
type bounds struct {
	greatest    int64
	low, high   int64 // the least float64 in range, and the greatest
	low4, high4 int32 // the same for float32
	near, far   int64 // of the float64 that need no clamping and are under 2**51 in size
}

func boundsOf(t dtype.Type) *bounds {
	least, greatest := t.Limits()
	low, top := float64(least), 2*float64(greatest/2+1)
	bits := func(x float64) int64 { return int64(math.Float64bits(x)) }
	return &bounds{
		int64(greatest), bits(low), bits(top) - 1, int32(math.Float32bits(float32(low))), int32(math.Float32bits(float32(top))) - 1,
		bits(max(low-1, -0x1p51)), bits(min(top, 0x1p51)),
	}
}

func init() {
	tables := &kernel.Tiers[f64.Tier]
	whole, partial := &tables.Cast, &tables.Saturate
	enter := func(table *[dtype.Count]kernel.Cast, loop func(dst, src unsafe.Pointer, n int, b *bounds), targets ...dtype.Type) {
		for _, t := range targets {
			b := boundsOf(t)
			table[t] = func(dst, src unsafe.Pointer, n int) { loop(dst, src, n, b) }
		}
	}
	singleToInt64 := func(dst, src unsafe.Pointer, n int, b *bounds) { toInt64(dst, src, n, 4, b) }
	doubleToInt64 := func(dst, src unsafe.Pointer, n int, b *bounds) { toInt64(dst, src, n, 8, b) }
	enter(&partial[dtype.Float32], singleToInt16, dtype.Int8, dtype.Uint8)
	enter(&whole[dtype.Float32], singleToInt16, dtype.Int16, dtype.Uint16)
	enter(&whole[dtype.Float32], singleToInt32, dtype.Int32)
	enter(&whole[dtype.Float32], singleToUint32, dtype.Uint32)
	enter(&whole[dtype.Float32], singleToInt64, dtype.Int64, dtype.Uint64)
	enter(&partial[dtype.Float64], doubleToInt32, dtype.Int8, dtype.Uint8, dtype.Int16, dtype.Uint16)
	enter(&whole[dtype.Float64], doubleToInt32, dtype.Int32)
	enter(&partial[dtype.Float64], doubleToInt64, dtype.Uint32)
	enter(&whole[dtype.Float64], doubleToInt64, dtype.Int64, dtype.Uint64)
}

func singleToInt16(dst, src unsafe.Pointer, n int, b *bounds) {
	low, high, half := f32.FromBits(i32.Splat(b.low4)), f32.FromBits(i32.Splat(b.high4)), i32.Splat(0xffff)
	for ; n >= 4*f32.Lanes; n -= 4 * f32.Lanes {
		for k := range 4 { //lane:unroll
			v := clampSingle(f32.Load(unsafe.Add(src, k*f32.Bytes)), low, high)
			i32.StoreHalves(unsafe.Add(dst, k*2*f32.Lanes), i32.And(v, half))
		}
		dst, src = unsafe.Add(dst, 8*f32.Lanes), unsafe.Add(src, 4*f32.Bytes)
	}
	for ; n > 0; n -= f32.Lanes {
		i32.StoreHalves(dst, i32.And(clampSingle(f32.Load(src), low, high), half))
		dst, src = unsafe.Add(dst, 2*f32.Lanes), unsafe.Add(src, f32.Bytes)
	}
	f32.Leave()
}

// The greatest float in range lies below the greatest integer, all of whose bits are set.
func singleToInt32(dst, src unsafe.Pointer, n int, b *bounds) {
	low, high, greatest := f32.FromBits(i32.Splat(b.low4)), f32.FromBits(i32.Splat(b.high4)), i32.Splat(math.MaxInt32)
	for ; n > 0; n -= f32.Lanes {
		x := f32.Load(src)
		i32.Store(dst, i32.Or(clampSingle(x, low, high), i32.Keep(f32.Greater(x, high), greatest)))
		dst, src = unsafe.Add(dst, f32.Bytes), unsafe.Add(src, f32.Bytes)
	}
	f32.Leave()
}

// The upper half of the range is moved down by 2**32, which keeps the bits.
func singleToUint32(dst, src unsafe.Pointer, n int, b *bounds) {
	high, lower, span := f32.FromBits(i32.Splat(b.high4)), f32.Splat(0x1p31-128), f32.Splat(0x1p32)
	for ; n > 0; n -= f32.Lanes {
		x := f32.Load(src)
		inside := f32.Min(f32.Keep(f32.Greater(x, f32.Zero()), x), high)
		v := f32.ToInts(f32.Sub(inside, f32.Keep(f32.Greater(x, lower), span)))
		i32.Store(dst, i32.Or(v, i32.Ones(f32.Greater(x, high))))
		dst, src = unsafe.Add(dst, f32.Bytes), unsafe.Add(src, f32.Bytes)
	}
	f32.Leave()
}

//lane:inline
func clampSingle(x, low, high f32.Vec) i32.Vec {
	return f32.ToInts(f32.Min(f32.Max(f32.Keep(f32.Equal(x, x), x), low), high))
}

//lane:inline
func clamp(x, low, high f64.Vec) f64.Vec {
	return f64.Min(f64.Max(f64.Keep(f64.Equal(x, x), x), low), high)
}

func doubleToInt32(dst, src unsafe.Pointer, n int, b *bounds) {
	low, high := f64.FromBits(i64.Splat(b.low)), f64.FromBits(i64.Splat(b.high))
	for ; n >= 4*f64.Lanes; n -= 4 * f64.Lanes {
		for k := range 4 { //lane:unroll
			f64.StoreInts(unsafe.Add(dst, k*4*f64.Lanes), clamp(f64.Load(unsafe.Add(src, k*f64.Bytes)), low, high))
		}
		dst, src = unsafe.Add(dst, 16*f64.Lanes), unsafe.Add(src, 4*f64.Bytes)
	}
	for ; n > 0; n -= f64.Lanes {
		f64.StoreInts(dst, clamp(f64.Load(src), low, high))
		dst, src = unsafe.Add(dst, 4*f64.Lanes), unsafe.Add(src, f64.Bytes)
	}
	f64.Leave()
}

// toInt64 reads floats of size bytes. A whole float under 2**51 in size, added to carrier, is
// added to its bits. A larger one goes in two such parts.
func toInt64(dst, src unsafe.Pointer, n, size int, b *bounds) {
	low, high, greatest := f64.FromBits(i64.Splat(b.low)), f64.FromBits(i64.Splat(b.high)), i64.Splat(b.greatest)
	near, far := f64.FromBits(i64.Splat(b.near)), f64.FromBits(i64.Splat(b.far))
	carrier, down, up := f64.Splat(0x1.8p52), f64.Splat(0x1p-32), f64.Splat(-0x1p32)
	for i := 0; i < n; i += f64.Lanes {
		var x f64.Vec
		if size == 4 {
			x = f32.LoadReal(unsafe.Add(src, 4*i))
		} else {
			x = f64.Load(unsafe.Add(src, 8*i))
		}
		if f64.Count(f64.Both(f64.Greater(x, near), f64.Greater(far, x))) == f64.Lanes {
			i64.Store(unsafe.Add(dst, 8*i), i64.Sub(f64.ToBits(f64.Add(f64.Trunc(x), carrier)), f64.ToBits(carrier)))
			continue
		}
		whole := f64.Trunc(clamp(x, low, high))
		upper := f64.MulAdd(whole, down, carrier)
		lower := f64.Add(f64.MulAdd(f64.Sub(upper, carrier), up, whole), carrier)
		v := i64.Add(i64.ShiftLeft(f64.ToBits(upper), 32), i64.Sub(f64.ToBits(lower), f64.ToBits(carrier)))
		i64.Store(unsafe.Add(dst, 8*i), i64.Or(v, i64.Keep(f64.Greater(x, high), greatest)))
	}
	f64.Leave()
}
