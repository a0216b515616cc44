package backend

import "github.com/ndfold/ndfold/pkg/array"

// Selector finds order statistics. A job arrives checked: In has a real element
// type and at least one element, ranks are in range, and outputs are native-endian,
// aligned and apart from In. An output has In's rank. Indices are int64, flat in
// C order over the selected axes.
//
// NaN ranks last in either direction, and -0.0 ties with 0.0.
type Selector interface {
	Nth(*Context, *NthJob) error
	Quantiles(*Context, *QuantileJob) error
	TopK(*Context, *TopKJob) error
	Partition(*Context, *PartitionJob) error
}

// NthJob asks for element N of each sorted slice.
type NthJob struct {
	In      array.View
	Axes    array.Axes
	N       int        // from 0
	Reverse bool       // count from the largest
	Index   bool       // give the first index that holds the value, not the value
	Out     array.View // length 1 on Axes; In's type, or int64 with Index
	// Absent is as in QuantileJob, but not for Index. With it N may be negative, or out of a
	// slice's range, which leaves that result without meaning.
	Absent array.View
}

// QuantileJob asks for one or more quantiles of each slice. A slice with a NaN
// gives NaN; with SkipNaN, only a slice that holds nothing else does.
type QuantileJob struct {
	In      array.View
	Axes    array.Axes
	Rules   []RankRule // at least one, in any order
	SkipNaN bool
	// Out takes the results of Rules[0] and has length 1 on Axes. If its type is
	// not a float, it is In's, and no rule falls between two elements.
	Out     array.View
	OutStep int // bytes from the results of one rule to those of the next
	// Absent, which only the CPU takes, is int64 of Out's shape: how many elements of each slice
	// are left out. They are NaN, or the greatest value of a type that has none.
	Absent array.View
}

// TopKJob asks for the K largest or smallest elements of each slice. Among equal
// values the lowest index is taken, and listed, first.
type TopKJob struct {
	In       array.View
	Axis     int
	K        int // at least 1
	Smallest bool
	Sorted   bool       // list the best first; otherwise any repeatable order will do
	Values   array.View // length K on Axis; In's type
	Indices  array.View // length K on Axis; int64
}

// PartitionJob asks for each slice rearranged so that every Kth place holds the
// element that a sort would put there, with none larger before it and none smaller after.
type PartitionJob struct {
	In    array.View
	Axes  array.Axes // one axis, or all of them with a C-contiguous Out
	Kth   []int      // ascending and distinct; may be empty
	Index bool       // give the permutation, not the values
	Out   array.View // In's shape; In's type, or int64 with Index
}
