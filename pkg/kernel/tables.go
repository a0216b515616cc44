package kernel

import (
	"unsafe"

	"github.com/ndfold/ndfold/pkg/dtype"
)

// SumLoops add a tile to its states.
type SumLoops struct {
	Along, Across func(*Tile, *Sums)
	// Whole writes floats as the terms' type, and integers as int64, or their means as float64.
	Whole func(t *Tile, out Results, mean bool) bool
}

// Pivoting says where a variance's pivots come from.
type Pivoting int

// The kinds of pivoting.
const (
	FindPivot Pivoting = iota // taken from the data, for a state that has no element yet
	KeepPivot                 // already in the states
	FixedMean                 // already in the states, and standing for the mean
)

// SpreadLoops add a tile to the states of a variance.
type SpreadLoops struct {
	Along, Across func(*Tile, *Spreads, Pivoting)
	// Settle centres n states on their means. It reports whether some state lost digits to a
	// poor pivot, or has Squares of +Inf that shrinking may cure.
	Settle func(s *Spreads, n int, pivoting Pivoting) bool
	// Finish turns n settled states into variances, or their roots, in Squares.
	Finish func(s *Spreads, n int, how *Variance)
	// Whole writes float32 for float32 elements, and otherwise float64.
	Whole func(t *Tile, out Results, how *Variance) bool
}

// Variance says how squares become a result.
type Variance struct {
	Ddof         float64
	Root         bool
	NeedsFreedom bool // a count up to Ddof gives NaN, never infinity
}

// ProductLoops multiply a tile into its states.
type ProductLoops struct {
	Across func(*Tile, *Products)
	// Finish turns n states into products, in Mantissa.
	Finish func(s *Products, n int)
}

// KeyClass says how elements become keys: signed integers of their own width, of which the
// greatest is wanted.
type KeyClass int

// The key classes.
const (
	Integer        KeyClass = iota // x ^ Flip
	Float                          // the magnitude with the sign of x ^ Flip, or the key NaN
	Truth                          // (-1 where the magnitude is zero, else 0) ^ Flip
	Native                         // Float, for loops that compare the floats themselves
	NativeSkipping                 // likewise, where NaN ranks last
	KeyClassCount
)

// KeyRule holds the constants of one ordering, each of which fits the key's width.
type KeyRule struct {
	Flip      int64
	Magnitude int64 // the bits that are not signs
	Infinity  int64 // the greatest magnitude that is not NaN
	NaN       int64 // the key of every NaN
}

// OrderLoops raise their states to the greatest key of a tile.
type OrderLoops struct {
	// These return false if a Native loop could not be sure because of a NaN or an infinity. The
	// states are then still valid, and the Float loop must see the same tile.
	Along, Across func(*Tile, *Extremes, *KeyRule) bool
	// Whole writes what Values would, or the indices. It also fails on an index of a skipped NaN.
	Whole func(*Tile, Results, *KeyRule) bool
	// Values turns n keys back into elements, in place. A Truth key gives 0 or 1.
	Values func(s *Extremes, n int, rule *KeyRule)
	// Ties writes a bool for each element, with no gaps between rows: whether its key is its state's.
	Ties func(marks unsafe.Pointer, t *Tile, s *Extremes, rule *KeyRule, along bool)
}

// CountLoops add to Total how many elements have a bit of magnitude set.
type CountLoops struct {
	Along, Across func(t *Tile, s *Sums, magnitude int64)
}

// Cast converts n elements, and up to a vector more.
type Cast func(dst, src unsafe.Pointer, n int)

// Picking describes a gather in which each 16 bytes of output come from a short window of input.
type Picking struct {
	Patterns [MaxPatterns][Slack]int8 // the shuffle of each 16 bytes of the window
	Count    int                      // of patterns in use
	Size     int                      // of an element
	Stride   int
	Offset   int // of the window from its first element
}

// MaxPatterns bounds a window, beyond which scalar loads are as fast.
const MaxPatterns = 4

// Tables are the loops of one tier. Those indexed by size serve every type of that many bytes.
type Tables struct {
	RealSum SumLoops // of int64 as float64
	Sum     [dtype.Count][GapsCount]SumLoops
	Spread  [dtype.Count][GapsCount]SpreadLoops
	Product [dtype.Count][GapsCount]ProductLoops
	Order   [9][KeyClassCount]struct{ Plain, Indexed OrderLoops }
	Count   [9]CountLoops
	Elementwise
	Cast [dtype.Count][dtype.Count]Cast // by source and target; package tile chains the pairs that have no loop

	// Divide turns n sums into means, by Count where length is negative. FoldLost adds Lost to them.
	Divide   func(s *Sums, n, length int)
	FoldLost func(s *Sums, n int)
	// RoundToOdd casts 64-bit integers to float64, and int32 and float64 to float32, so that a
	// further cast to a narrower float rounds as if it were the only one. It is by source.
	RoundToOdd [dtype.Count]Cast
	// Saturate casts floats to the range of an integer type, for the pairs with no loop in Cast:
	// float32 to int16, and float64 to the narrower of int32 and int64 that has room.
	Saturate [dtype.Count][dtype.Count]Cast
	// Blank puts fill in each of n elements whose flag, keep bytes away, is zero.
	Blank [9]func(data unsafe.Pointer, keep, n int, fill int64)

	// The rest are nil on the plain tier. They write no more than asked, need n elements to
	// fill a vector, and may read 32 bytes from the start of any element.
	VectorBytes int
	Pick        [MaxPatterns + 1]func(dst, src unsafe.Pointer, n int, picking *Picking)
	// Transpose reads n rows, stride bytes apart, and writes each of their first columns to dst
	// plus its offset. The columns span at most 16 bytes.
	Transpose [9]func(dst unsafe.Pointer, offsets []int, src unsafe.Pointer, stride, n int)
}

// Tiers holds every tier's loops. Importing a package of gen fills its part.
var Tiers [TierCount]Tables
