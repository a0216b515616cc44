// Package blend interpolates between pairs of float64.
//
//lane:instances lane=f64
package blend

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
)

func init() { kernel.Selection[lane.Tier].Blend = blend }

func blend(dst, lows, highs, weights unsafe.Pointer, n, weightStep int, mean bool) bool {
	half, one := lane.Splat(0.5), lane.Splat(1)
	var spoilt lane.Vec
	for at := 0; at < n*lane.Size; at += lane.Bytes {
		low, high := lane.Load(unsafe.Add(lows, at)), lane.Load(unsafe.Add(highs, at))
		value := lane.Mul(lane.Add(low, high), half)
		if !mean {
			weight, gap := lane.Load(unsafe.Add(weights, at*weightStep)), lane.Sub(low, high)
			fromLow, fromHigh := lane.Sub(low, lane.Mul(gap, weight)), lane.Add(high, lane.Mul(gap, lane.Sub(one, weight)))
			value = lane.Select(lane.Greater(half, weight), fromLow, fromHigh)
		}
		lane.Store(unsafe.Add(dst, at), value)
		spoilt = lane.Select(lane.Both(lane.NotFinite(value), lane.Equal(low, low)), one, spoilt)
	}
	return lane.LeaveWith(!lane.Any(lane.Equal(spoilt, one)))
}
