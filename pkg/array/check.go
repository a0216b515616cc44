package array

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// maxReach bounds how far one axis may span, so that the spans of all axes add up without overflow.
const maxReach = math.MaxInt / (2 * MaxDims)

// Check refuses a view from outside that cannot describe real memory. After it, no arithmetic
// on the view's sizes and offsets overflows.
func (v *View) Check(name string) error {
	bytes, ok := Bytes(v.Shape, v.Type)
	switch {
	case !ok:
		return fault.New(fault.Value, "%s has the impossible shape %s", name, ShapeString(v.Shape))
	case v.Device < CPU:
		return fault.New(fault.Device, "%s is on the unknown device %d", name, int(v.Device))
	case v.Times && v.Type != dtype.Int64:
		return fault.New(fault.Type, "%s holds times, so it must be int64, not %s", name, v.Type)
	case v.Mask != nil && (v.Mask.Type != dtype.Bool || !slices.Equal(v.Mask.Shape, v.Shape)):
		return fault.New(fault.Value, "the mask of %s must be bool of shape %s", name, ShapeString(v.Shape))
	case bytes == 0:
		return nil
	case v.Data == nil:
		return fault.New(fault.Value, "%s has elements but no data", name)
	case v.Device != CPU && (v.Swapped || uintptr(v.Data)%uintptr(v.Type.Size()) != 0):
		return fault.New(fault.Value, "%s is on a GPU, so it must be in native byte order and aligned to its item size", name)
	}
	for axis, n := range v.Shape {
		stride := v.Strides[axis]
		if high, reach := bits.Mul(uint(n-1), uint(max(stride, -stride))); high != 0 || reach > maxReach {
			return fault.New(fault.Value, "%s has a stride of %d on axis %d, which leaves the address space", name, stride, axis)
		}
	}
	return nil
}

// Bytes returns the size of a packed array, or false if a length is negative or the lengths
// other than 0 multiply to more than an int holds.
func Bytes(shape []int, t dtype.Type) (int, bool) {
	bytes, present := uint(t.Size()), 1
	for _, n := range shape {
		if n == 0 {
			present = 0
			continue
		}
		var high uint
		high, bytes = bits.Mul(bytes, uint(n))
		if high != 0 || bytes > math.MaxInt {
			return 0, false
		}
	}
	return int(bytes) * present, true
}
