package ops

import (
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/cpu"
	engine "github.com/ndfold/ndfold/pkg/cpu/selection"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/plan"
)

// Shortcut is what Describe and the CPU back end decide from an operation and an element type
// alone. Deciding it afresh would take most of the time of a small call that has no options.
type Shortcut struct {
	Result     dtype.Type
	NumResults int
	Reduction  *cpu.Small // nil for any other operation

	median *engine.Small
}

var shortcuts [kernel.TierCount][OpCount][dtype.Count][2]atomic.Pointer[Shortcut]

// KnownShortcut returns the short cut for a ddof of 0 or 1, or nil before LearnShortcut made it.
func KnownShortcut(op Op, t dtype.Type, ddof int) *Shortcut {
	return shortcuts[kernel.Active()][op][t][ddof].Load()
}

// LearnShortcut makes a short cut, and keeps it.
func LearnShortcut(op Op, t dtype.Type, ddof int) *Shortcut {
	tier := kernel.Active()
	made := newShortcut(op, t, ddof, tier)
	shortcuts[tier][op][t][ddof].Store(made)
	return made
}

func newShortcut(op Op, t dtype.Type, ddof int, tier kernel.Tier) *Shortcut {
	sample := array.View{Type: t, Shape: []int{1}, Strides: []int{0}}
	c := &Call{Args: Args{Op: op, Input: sample, Ddof: float64(ddof), AllAxes: true, Fresh: true}}
	if c.Describe() != nil {
		return &Shortcut{}
	}
	s := &Shortcut{Result: c.Results[0].Type, NumResults: c.NumResults}
	if c.reduction.Input.Given() {
		s.Reduction = cpu.NewSmall(&c.reduction, tier, c.NumResults)
	} else if rules := c.selection.quantiles.Rules; len(rules) == 1 {
		s.median = engine.NewSmall(rules[0], operations[op].skipNaN, t, s.Result, tier)
	}
	return s
}

// Exists reports whether the operation has a short cut for this type.
func (s *Shortcut) Exists() bool { return s.Reduction != nil || s.median != nil }

// Run writes packed results to outs. If it reports false, the job is one for a Call.
func (s *Shortcut) Run(data unsafe.Pointer, box *plan.Box, outs *[2]unsafe.Pointer) bool {
	if s.median != nil {
		return s.median.Select(data, box, outs[0])
	}
	return s.Reduction.Reduce(data, box, outs)
}
