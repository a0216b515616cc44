// Package float casts to and between the real types.
//
//lane:instances f64=f64
package float

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

func init() {
	tables := &kernel.Tiers[f64.Tier]
	tables.Cast[dtype.Float32][dtype.Float64] = widen
	tables.Cast[dtype.Float64][dtype.Float32] = narrow
	tables.Cast[dtype.Int32][dtype.Float32] = fromInt32
	tables.Cast[dtype.Int64][dtype.Float64] = fromInt64
	tables.Cast[dtype.Uint64][dtype.Float64] = fromUint64
	tables.Cast[dtype.Float32][dtype.BFloat16] = toBFloat16
	tables.RoundToOdd = roundToOdd
}

func widen(dst, src unsafe.Pointer, n int) {
	for i := 0; i < n; i += f64.Lanes {
		f64.Store(unsafe.Add(dst, 8*i), f32.LoadReal(unsafe.Add(src, 4*i)))
	}
	f64.Leave()
}

func narrow(dst, src unsafe.Pointer, n int) {
	for i := 0; i < n; i += f64.Lanes {
		f32.StoreReal(unsafe.Add(dst, 4*i), f64.Load(unsafe.Add(src, 8*i)))
	}
	f64.Leave()
}

func fromInt32(dst, src unsafe.Pointer, n int) {
	for i := 0; i < n; i += f32.Lanes {
		f32.Store(unsafe.Add(dst, 4*i), f32.FromInts(i32.Load(unsafe.Add(src, 4*i))))
	}
	f64.Leave()
}

func fromInt64(dst, src unsafe.Pointer, n int) {
	for i := 0; i < n; i += f64.Lanes {
		f64.Store(unsafe.Add(dst, 8*i), f64.FromInts(i64.Load(unsafe.Add(src, 8*i))))
	}
	f64.Leave()
}

func fromUint64(dst, src unsafe.Pointer, n int) {
	for i := 0; i < n; i += f64.Lanes {
		f64.Store(unsafe.Add(dst, 8*i), f64.Add(f64.SplitInts(i64.Load(unsafe.Add(src, 8*i)), 0)))
	}
	f64.Leave()
}

func toBFloat16(dst, src unsafe.Pointer, n int) {
	one, belowHalf, quiet := i32.Splat(1), i32.Splat(0x7fff), i32.Splat(1<<22)
	for i := 0; i < n; i += f32.Lanes {
		x := f32.Load(unsafe.Add(src, 4*i))
		bits := f32.ToBits(x)
		rounded := i32.Add(bits, i32.Add(belowHalf, i32.And(i32.ShiftRight(bits, 16), one)))
		i32.StoreHalves(unsafe.Add(dst, 2*i), i32.ShiftRight(i32.Select(f32.IsNaN(x), i32.Or(bits, quiet), rounded), 16))
	}
	f64.Leave()
}

func roundToOdd(dst, src unsafe.Pointer, n int) {
	dropped := i64.Splat(1<<40 - 1)
	for i := 0; i < n; i += f64.Lanes {
		bits := i64.Load(unsafe.Add(src, 8*i))
		i64.Store(unsafe.Add(dst, 8*i), i64.AndNot(i64.Or(bits, i64.Add(i64.And(bits, dropped), dropped)), dropped))
	}
	f64.Leave()
}
