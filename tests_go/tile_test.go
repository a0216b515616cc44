package tests

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

func sameValue(a, b dtype.Scalar) bool {
	return a == b || a.Type.IsInexact() && (a.Float() != a.Float() && b.Float() != b.Float() || a.Imag() != a.Imag() && b.Imag() != b.Imag())
}

func TestTilesEqualScalarCastsInAnyLayout(t *testing.T) {
	buffer := tile.NewBuffer()
	onEveryTier(t, func(t *testing.T) {
		buffer.Loops = &kernel.Tiers[kernel.Active()]
		rapid.Check(t, func(t *rapid.T) {
			from := drawType(t, dtype.Complex128)
			shape := []int{rapid.IntRange(1, 4).Draw(t, "groups"), rapid.IntRange(1, 19).Draw(t, "rows"), rapid.IntRange(1, 100).Draw(t, "width")}
			view := drawView(t, from, shape, func(random *rand.Rand) dtype.Scalar {
				bits := [2]uint64{random.Uint64(), random.Uint64()}
				return dtype.Load(from, unsafe.Pointer(&bits), false)
			})
			source := tile.SourceOf(view)
			block := tile.Block{
				Data: view.Data, Groups: shape[0], Rows: shape[1], Width: shape[2],
				GroupStride: view.Strides[0], RowStride: view.Strides[1], Stride: view.Strides[2],
			}
			for _, to := range []dtype.Type{from, drawType(t, dtype.Complex128), drawType(t, dtype.Complex128)} {
				buffer.Read(&source, &block, to)
				for index := range indices(shape) {
					got := dtype.Load(to, unsafe.Add(buffer.Row(index[0], index[1]), index[2]*to.Size()), false)
					if element := elementAt(view, index); !sameValue(got, element.As(to)) {
						t.Fatalf("%x as %s at %v is %x, not %x", element.Bits, to, index, got.Bits, element.As(to).Bits)
					}
				}
			}
		})
	})
}
