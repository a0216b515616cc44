package backend

import "math"

// Rounding says what a quantile is when its position has the given floor and fraction.
type Rounding int32

// The roundings of NumPy's quantile methods, and the median's.
const (
	RoundLinear   Rounding = iota // the fraction of the way to the next element
	RoundDown                     // the floor
	RoundUp                       // the ceiling
	RoundNearest                  // the nearer element; the even rank on a tie
	RoundMidpoint                 // halfway to the next element, unless the fraction is 0
	RoundMean                     // as RoundMidpoint, but computed as (low + high) / 2
	RoundAveraged                 // the next element; halfway to it if the fraction is 0
	RoundClosest                  // the next element, unless the fraction is 0 and the floor is odd
)

// RankRule places one quantile in a sorted slice of any length n, at
//
//	((n - Less) * Q + Offset) - Shift
//
// with each step rounded to float64, in NumPy's order. It holds no pointers, so a
// GPU kernel can take it as it is.
type RankRule struct {
	Q, Offset, Shift float64
	Less             int32
	Rounding         Rounding
}

// Locate returns the quantile of n >= 1 elements as a rank and a weight in [0, 1).
// Weight 0 means the element of that rank itself; any other lies towards rank+1.
func (r *RankRule) Locate(n int) (rank int, weight float64) {
	// The conversion keeps the product out of a fused multiply-add.
	position := float64(float64(n-int(r.Less))*r.Q) + r.Offset - r.Shift
	if position < 0 {
		return 0, 0
	}
	if position >= float64(n-1) {
		return n - 1, 0
	}
	rank = int(position)
	fraction := position - float64(rank)
	odd := rank%2 == 1
	next := false
	switch r.Rounding {
	case RoundLinear:
		weight = fraction
	case RoundUp:
		next = fraction > 0
	case RoundNearest:
		next = fraction > 0.5 || fraction == 0.5 && odd
	case RoundMidpoint, RoundMean:
		if fraction > 0 {
			weight = 0.5
		}
	case RoundAveraged:
		next = fraction > 0
		if !next {
			weight = 0.5
		}
	case RoundClosest:
		next = fraction > 0 || !odd
	}
	if next {
		rank++
	}
	return rank, weight
}

// Blend returns the value at a weight from low to high; at weight 0 they must be equal. It follows
// NumPy's arithmetic, except that it cannot overflow and equal infinities give that infinity.
func (r *RankRule) Blend(low, high, weight float64) float64 {
	var value float64
	switch {
	case r.Rounding == RoundMean:
		value = (low + high) * 0.5
	case weight < 0.5:
		value = low - float64((low-high)*weight) // a subtraction leaves -0.0 as it is
	default:
		value = high + float64((low-high)*(1-weight))
	}
	switch {
	case math.Abs(value) <= math.MaxFloat64:
		return value
	case low == high:
		return low
	}
	return float64(low*(1-weight)) + float64(high*weight)
}
