package backend

import "github.com/ndfold/ndfold/pkg/array"

// MostDigitBits bounds Tally.Bits, and so a table of counts to half a megabyte.
const MostDigitBits = 16

// LengthWord and AbsentWord are where counts and brackets hold a slice's length, and how many of its
// elements are left out, as in QuantileJob. The caller of a Partial fills in the second.
const LengthWord, AbsentWord = 0, 2

// Tally is one stage of exact selection from an array that is never whole in memory. Each pass
// over the chunks settles the next Bits bits of the wanted elements' keys:
//
//	Partial  a chunk, and the brackets of the pass before, to counts
//	Narrow   the sum of all chunks' counts, and those brackets, to narrower brackets
//	Finish   brackets that each hold one key, to results
//
// Counts and brackets are int64, with Input's rank, length 1 on Axes, and one more contiguous axis.
type Tally struct {
	// Input is the chunk, or else one "element" of the chunks' type at the start of each
	// slice's counts or brackets.
	Input    array.View
	Axes     array.Axes
	Brackets array.View // like Input in Narrow; not given in the first pass
	Out      array.View // length 1 on Axes; counts have no gaps
	OutStep  int        // for Finish, as in QuantileJob

	// Rules are the quantiles. With none, element N is wanted, as in NthJob, but N may be negative.
	Rules        []RankRule
	N            int
	Reverse      bool
	SkipNaN      bool
	NeedsElement bool // an empty slice is an error

	Stage Stage
	Bits  int
}

// Ranks returns the most elements of a slice that the job may need.
func (t *Tally) Ranks() int { return max(2*len(t.Rules), 1) }
