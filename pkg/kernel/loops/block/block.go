// Package block moves many short slices into and out of a kernel.Block, and finds indices in one.
//
//lane:instances lane=i8,i16,i32,i64
package block

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i32"
)

const most = 1<<(8*lane.Size-1) - 1

func init() {
	loops := &kernel.Selection[lane.Tier].Lanes[lane.Size]
	loops.Lanes, loops.Load, loops.Unload, loops.CountNaN, loops.Best, loops.Seek = lane.Lanes, load, unload, countNaN, best, seek
}

func splat(x int64) lane.Vec { return lane.Splat(lane.Elem(x)) }

func vector(b *kernel.Block, group, row int) unsafe.Pointer {
	return unsafe.Add(b.Keys, (group*(b.Rows+1)+row)*lane.Bytes)
}

// Lanes past the tile's width hold whatever follows it. At worst that is taken for a NaN, which
// only costs time.
func load(b *kernel.Block, t *kernel.Tile, c *kernel.Codec, first int, form kernel.Form) bool {
	magnitude, invert, bias, last := splat(c.Magnitude), splat(c.Invert), splat(c.Bias), splat(c.Last)
	nan, minusZero, zero := splat(c.NaN), splat(c.Zeros[0]), splat(c.Zeros[1])
	pitch, span, truth := (b.Rows+1)*lane.Bytes, b.Groups*lane.Bytes, c.Truth
	gaps := lane.Greater(last, last)
	for row := range t.Rows {
		src, dst := t.Row(0, row), vector(b, 0, first+row)
		for i := 0; i < span; i += lane.Bytes {
			x := lane.Load(unsafe.Add(src, i))
			if lane.Size == 1 && truth {
				x = lane.Add(lane.Splat(1), lane.Ones(lane.Equal(x, lane.Zero())))
			}
			key := lane.Add(lane.Xor(lane.Xor(x, lane.Keep(lane.Greater(lane.Zero(), x), magnitude)), invert), bias)
			isNaN := lane.Greater(key, last)
			gaps = lane.Either(gaps, isNaN)
			if lane.Size == 8 && form == kernel.Floats {
				key = x
			} else if form == kernel.TiedKeys {
				key = lane.Select(isNaN, nan, lane.Select(lane.Equal(key, minusZero), zero, key))
			}
			lane.Store(dst, key)
			dst = unsafe.Add(dst, pitch)
		}
	}
	greatest := lane.Splat(most)
	if form == kernel.Floats {
		greatest = splat(c.Last - c.Bias)
	}
	for group := range b.Groups {
		lane.Store(vector(b, group, b.Rows), greatest)
	}
	return lane.LeaveWith(lane.Any(gaps))
}

func unload(dst unsafe.Pointer, b *kernel.Block, row int, c *kernel.Codec) {
	magnitude, invert, bias := splat(c.Magnitude), splat(c.Invert), splat(c.Bias)
	src, pitch := vector(b, 0, row), (b.Rows+1)*lane.Bytes
	for group := range b.Groups {
		x := lane.Xor(lane.Sub(lane.Load(unsafe.Add(src, group*pitch)), bias), invert)
		lane.Store(unsafe.Add(dst, group*lane.Bytes), lane.Xor(x, lane.Keep(lane.Greater(lane.Zero(), x), magnitude)))
	}
	lane.Leave()
}

func countNaN(dst unsafe.Pointer, b *kernel.Block, c *kernel.Codec, form kernel.Form) int {
	last, infinity, magnitude, greatest := splat(c.Last), splat(c.Last-c.Bias), splat(c.Magnitude), lane.Zero()
	for group := range b.Groups {
		var count lane.Vec
		for p, end := vector(b, group, 0), vector(b, group, b.Rows); p != end; p = unsafe.Add(p, lane.Bytes) {
			x := lane.Load(p)
			isNaN := lane.Greater(x, last)
			if lane.Size == 8 && form == kernel.Floats {
				isNaN = lane.Greater(lane.And(x, magnitude), infinity)
				lane.Store(p, lane.Select(isNaN, infinity, x))
			}
			count = lane.Sub(count, lane.Ones(isNaN))
		}
		lane.Store(unsafe.Add(dst, group*lane.Bytes), count)
		greatest = lane.Max(greatest, count)
	}
	result := int(lane.MaxLane(greatest))
	lane.Leave()
	return result
}

// best is an insertion sort that drops what falls off the end.
func best(keys, places, b *kernel.Block, ahead *kernel.Ahead) {
	apart := int(uintptr(places.Keys) - uintptr(keys.Keys))
	for group := range b.Groups {
		src, start := vector(b, group, 0), vector(keys, group, 0)
		for row := range b.Rows {
			if (group*b.Rows+row)%(kernel.AheadBytes/lane.Bytes) == 0 {
				ahead.Step()
			}
			key := lane.Load(unsafe.Add(src, row*lane.Bytes))
			carried, carriedPlace := key, lane.Splat(lane.Elem(row))
			end := unsafe.Add(start, min(row, keys.Rows)*lane.Bytes)
			for p := start; p != end; p = unsafe.Add(p, lane.Bytes) {
				held, heldPlace := lane.Load(p), lane.Load(unsafe.Add(p, apart))
				swap := lane.Keep(lane.Greater(held, key), lane.Xor(heldPlace, carriedPlace))
				held, carried = lane.Sort2(held, carried)
				carriedPlace = lane.Xor(carriedPlace, swap)
				lane.Store(p, held)
				lane.Store(unsafe.Add(p, apart), lane.Xor(heldPlace, swap))
			}
			lane.Store(end, carried)
			lane.Store(unsafe.Add(end, apart), carriedPlace)
		}
	}
	lane.Leave()
}

func seek(run unsafe.Pointer, b *kernel.Block) {
	one, rows := lane.Splat(1), lane.Splat(lane.Elem(b.Rows))
	for group := range b.Groups {
		key, place := lane.Load(unsafe.Add(run, group*lane.Bytes)), rows
		var first lane.Vec
		for p, start := vector(b, group, b.Rows), vector(b, group, 0); p != start; {
			p, place = unsafe.Add(p, -lane.Bytes), lane.Sub(place, one)
			first = lane.Select(lane.Equal(lane.Load(p), key), place, first)
		}
		lane.Store(unsafe.Add(run, group*lane.Bytes), first)
	}
	lane.Leave()
}
