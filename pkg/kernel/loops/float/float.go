// Package float holds the casts to floats that take more than a load.
//
//lane:instances f64=f64
package float

import (
	"math"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/u32"
)

func init() {
	tables := &kernel.Tiers[f64.Tier]
	tables.Cast[dtype.Float64][dtype.Float32] = narrow
	tables.Cast[dtype.Uint32][dtype.Float32] = uint32ToSingle
	tables.Cast[dtype.Uint32][dtype.Float64] = uint32ToDouble
	tables.Cast[dtype.Uint64][dtype.Float64] = uint64ToDouble
	tables.Cast[dtype.Float32][dtype.BFloat16] = toBFloat16
	tables.RoundToOdd[dtype.Int32] = int32ToOdd
	tables.RoundToOdd[dtype.Float64] = narrowToOdd
	tables.RoundToOdd[dtype.Int64] = func(dst, src unsafe.Pointer, n int) { integersToOdd(dst, src, n, true) }
	tables.RoundToOdd[dtype.Uint64] = func(dst, src unsafe.Pointer, n int) { integersToOdd(dst, src, n, false) }
}

// An integer under 2**51 in size, added to this number's bits, is added to its value.
const carrier = 0x1.8p52

func narrow(dst, src unsafe.Pointer, n int) {
	for ; n >= 4*f64.Lanes; n -= 4 * f64.Lanes {
		for k := range 4 { //lane:unroll
			f32.StoreReal(unsafe.Add(dst, k*4*f64.Lanes), f64.Load(unsafe.Add(src, k*f64.Bytes)))
		}
		dst, src = unsafe.Add(dst, 16*f64.Lanes), unsafe.Add(src, 4*f64.Bytes)
	}
	for ; n > 0; n -= f64.Lanes {
		f32.StoreReal(dst, f64.Load(src))
		dst, src = unsafe.Add(dst, 4*f64.Lanes), unsafe.Add(src, f64.Bytes)
	}
	f64.Leave()
}

func uint32ToSingle(dst, src unsafe.Pointer, n int) {
	lower, scale := i32.Splat(0xff), f32.Splat(256)
	for i := 0; i < n; i += f32.Lanes {
		v := i32.Load(unsafe.Add(src, 4*i))
		f32.Store(unsafe.Add(dst, 4*i), f32.MulAdd(f32.FromInts(i32.ShiftRight(v, 8)), scale, f32.FromInts(i32.And(v, lower))))
	}
	f64.Leave()
}

func uint32ToDouble(dst, src unsafe.Pointer, n int) {
	base := f64.Splat(carrier)
	for i := 0; i < n; i += f64.Lanes {
		f64.Store(unsafe.Add(dst, 8*i), smallToDouble(u32.LoadWide(unsafe.Add(src, 4*i)), base))
	}
	f64.Leave()
}

//lane:inline
func smallToDouble(v i64.Vec, base f64.Vec) f64.Vec {
	return f64.Sub(f64.FromBits(i64.Add(v, f64.ToBits(base))), base)
}

func uint64ToDouble(dst, src unsafe.Pointer, n int) {
	for i := 0; i < n; i += f64.Lanes {
		f64.Store(unsafe.Add(dst, 8*i), f64.Add(f64.SplitInts(i64.Load(unsafe.Add(src, 8*i)), 0)))
	}
	f64.Leave()
}

func toBFloat16(dst, src unsafe.Pointer, n int) {
	one, belowHalf, quiet := i32.Splat(1), i32.Splat(0x7fff), i32.Splat(1<<22)
	for ; n > 0; n -= f32.Lanes {
		x := f32.Load(src)
		bits := f32.ToBits(x)
		rounded := i32.Add(bits, i32.Add(belowHalf, i32.And(i32.ShiftRight(bits, 16), one)))
		i32.StoreHalves(dst, i32.ShiftRight(i32.Select(f32.IsNaN(x), i32.Or(bits, quiet), rounded), 16))
		dst, src = unsafe.Add(dst, 2*f32.Lanes), unsafe.Add(src, f32.Bytes)
	}
	f64.Leave()
}

// toOdd clears the dropped bits, and sets the one above them if any was set.
//
//lane:inline
func toOdd(v, dropped i64.Vec) i64.Vec {
	return i64.AndNot(i64.Or(v, i64.Add(i64.And(v, dropped), dropped)), dropped)
}

// narrowToOdd keeps 13 digits, two more than float16 has, so that even a subnormal bfloat16's are exact.
func narrowToOdd(dst, src unsafe.Pointer, n int) {
	dropped := i64.Splat(1<<40 - 1)
	for i := 0; i < n; i += f64.Lanes {
		f32.StoreReal(unsafe.Add(dst, 4*i), f64.FromBits(toOdd(i64.Load(unsafe.Add(src, 8*i)), dropped)))
	}
	f64.Leave()
}

func int32ToOdd(dst, src unsafe.Pointer, n int) {
	lowByte, exact := i32.Splat(0xff), i32.Splat(1<<24)
	for ; n > 0; n -= f32.Lanes {
		v := i32.Load(src)
		dropped := i32.Keep(i32.Greater(i32.Abs(v), exact), lowByte)
		f32.Store(dst, f32.FromInts(i32.AndNot(i32.Or(v, i32.Add(i32.And(v, dropped), dropped)), dropped)))
		dst, src = unsafe.Add(dst, f32.Bytes), unsafe.Add(src, f32.Bytes)
	}
	f64.Leave()
}

func integersToOdd(dst, src unsafe.Pointer, n int, signed bool) {
	base, dropped, offset, upper := f64.Splat(carrier), i64.Splat(1<<11-1), i64.Zero(), i64.Splat(-1<<51)
	if signed {
		offset = i64.Splat(1 << 50)
	}
	for i := 0; i < n; i += f64.Lanes {
		v := i64.Load(unsafe.Add(src, 8*i))
		x, excess := smallToDouble(v, base), i64.And(i64.Add(v, offset), upper)
		if large := i64.NotEqual(excess, i64.Zero()); i64.Any(large) {
			v = toOdd(v, i64.Keep(large, dropped))
			if signed {
				x = f64.Add(f64.SplitInts(v, math.MinInt64))
			} else {
				x = f64.Add(f64.SplitInts(v, 0))
			}
		}
		f64.Store(unsafe.Add(dst, 8*i), x)
	}
	f64.Leave()
}
