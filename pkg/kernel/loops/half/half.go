// Package half orders 16-bit floats by their bits, with no way through float32.
//
//lane:instances lane=i16 op=expr.Maximum,expr.Minimum,expr.Less,expr.LessEqual,expr.Equal,expr.NotEqual
package half

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i16"
)

const op = expr.Maximum

func init() {
	loops := &kernel.Tiers[lane.Tier].Binary[op]
	loops[dtype.Float16] = func(dst unsafe.Pointer, a, b kernel.Operand, n int) { order(dst, a, b, n, 0x7c00) }
	loops[dtype.BFloat16] = func(dst unsafe.Pointer, a, b kernel.Operand, n int) { order(dst, a, b, n, 0x7f80) }
}

// order is dst[i] = op(a[i], b[i]), for floats whose infinity has those bits.
func order(dst unsafe.Pointer, a, b kernel.Operand, n int, infinity int16) {
	magnitude, beyond, first, second := lane.Splat(0x7fff), lane.Splat(infinity+1), a.Data, b.Data
	for ; n > 0; n -= lane.Lanes {
		x, y := lane.Load(first), lane.Load(second)
		first, second = unsafe.Add(first, lane.Bytes&a.Moves), unsafe.Add(second, lane.Bytes&b.Moves)
		sizeX, sizeY := lane.And(x, magnitude), lane.And(y, magnitude)
		keyX, keyY := lane.WithSign(sizeX, x), lane.WithSign(sizeY, y)
		numbers := lane.Greater(beyond, lane.Max(sizeX, sizeY))
		switch op {
		case expr.Maximum, expr.Minimum:
			if op == expr.Minimum {
				keyX, keyY = keyY, keyX
			}
			// A NaN has the greater size.
			lane.Store(dst, lane.Select(lane.Greater(lane.Select(numbers, keyX, sizeX), lane.Select(numbers, keyY, sizeY)), x, y))
			dst = unsafe.Add(dst, lane.Bytes)
			continue
		case expr.Less:
			lane.StoreTruths(dst, lane.Both(lane.Less(keyX, keyY), numbers))
		case expr.LessEqual:
			lane.StoreTruths(dst, lane.Both(lane.LessEqual(keyX, keyY), numbers))
		case expr.Equal:
			lane.StoreTruths(dst, lane.Both(lane.Equal(keyX, keyY), numbers))
		default:
			lane.StoreTruths(dst, lane.Either(lane.NotEqual(keyX, keyY), lane.LessEqual(beyond, sizeX)))
		}
		dst = unsafe.Add(dst, lane.Lanes)
	}
	lane.Leave()
}
