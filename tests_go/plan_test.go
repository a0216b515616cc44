package tests

import (
	"maps"
	"slices"
	"testing"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/plan"
)

// visit is where one element lies, and its flat index in its slice.
type visit struct{ offset, index int }

// FuzzPlan checks that a plan reaches every element as often as the array holds it, under its index.
func FuzzPlan(f *testing.F) {
	f.Add([]byte{1, 12, 2, 4, 3, 1}, uint8(0b011))
	f.Add([]byte{1, 1, 2, 2, 3, 6}, uint8(0b111))
	f.Add([]byte{2, 0, 0, 9, 3, 255, 1, 252}, uint8(0b1101))
	f.Fuzz(func(t *testing.T, layout []byte, mask uint8) {
		view, axes := array.View{}, array.Axes(mask)
		for axis := range min(len(layout)/2, 6) {
			view.Shape = append(view.Shape, int(layout[2*axis])%4+1)
			view.Strides = append(view.Strides, int(int8(layout[2*axis+1])))
		}
		want := map[visit]int{}
		for index := range indices(view.Shape) {
			flat := 0
			for axis, i := range index {
				if axes.Has(axis) {
					flat = flat*view.Shape[axis] + i
				}
			}
			want[visit{offsetOf(view.Strides, index), flat}]++
		}

		var loop plan.Loop
		loop.Build(&view, axes, true)
		var shape, strides, steps []int
		for _, dim := range slices.Concat(loop.Kept, loop.Reduced) {
			shape, strides, steps = append(shape, dim.N), append(strides, dim.Stride), append(steps, dim.Index)
		}
		got := map[visit]int{}
		for index := range indices(shape) {
			got[visit{offsetOf(strides, index), offsetOf(steps, index)}]++
		}
		if !maps.Equal(got, want) || loop.Outputs*loop.Length != view.Size() {
			t.Fatalf("shape %v, strides %v, axes %b: the plan is %v and %v", view.Shape, view.Strides, axes, loop.Kept, loop.Reduced)
		}
	})
}

func TestPlanMergesNeighbours(t *testing.T) {
	fortran := array.View{Shape: []int{2, 1, 3, 4}, Strides: []int{8, 16, 16, 48}}
	var loop plan.Loop
	if loop.Build(&fortran, array.AllAxes(4), false); len(loop.Reduced) != 1 || loop.Reduced[0].N != 24 {
		t.Errorf("an unordered plan has loops %v, not one of 24", loop.Reduced)
	}
	if loop.Build(&fortran, array.AllAxes(4), true); len(loop.Reduced) != 3 {
		t.Errorf("an ordered plan has loops %v, though merging them loses the index", loop.Reduced)
	}
}
