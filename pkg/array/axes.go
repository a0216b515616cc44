package array

import "github.com/ndfold/ndfold/pkg/fault"

// Axes is a set of axes, one bit each.
type Axes uint64

// AllAxes returns every axis of an array of that rank.
func AllAxes(rank int) Axes { return 1<<uint(rank) - 1 }

// ParseAxes checks a user's list of axes, in which a negative one counts from the end.
func ParseAxes(list []int, rank int) (Axes, error) {
	var axes Axes
	for _, axis := range list {
		if axis < -rank || axis >= rank {
			return 0, fault.New(fault.Axis, "axis %d is out of bounds for array of dimension %d", axis, rank)
		}
		if axis < 0 {
			axis += rank
		}
		if axes.Has(axis) {
			return 0, fault.New(fault.Value, "duplicate value in 'axis': axis %d is repeated", axis)
		}
		axes |= 1 << uint(axis)
	}
	return axes, nil
}

// Has reports whether axis is in the set.
func (a Axes) Has(axis int) bool { return a>>(uint(axis)%MaxDims)&1 != 0 }

// SliceLength returns the number of elements that these axes of shape span.
func (a Axes) SliceLength(shape []int) int {
	length := 1
	for axis, n := range shape {
		if a.Has(axis) {
			length *= n
		}
	}
	return length
}
