package ops

import (
	"sync/atomic"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
)

// Shortcut is what Describe and the CPU back end decide from an operation and an element type
// alone. Deciding it afresh would take most of the time of a small call that has no options.
type Shortcut struct {
	*cpu.Small // nil if the operation has no short cut
	Result     dtype.Type
	NumResults int
}

var shortcuts [kernel.TierCount][OpCount][dtype.Count][2]atomic.Pointer[Shortcut]

// ShortcutFor returns the short cut for a ddof of 0 or 1, and makes it at first use.
func ShortcutFor(op Op, t dtype.Type, ddof int) *Shortcut {
	tier := kernel.Active()
	slot := &shortcuts[tier][op][t][ddof]
	if known := slot.Load(); known != nil {
		return known
	}
	made := newShortcut(op, t, ddof, tier)
	slot.Store(made)
	return made
}

func newShortcut(op Op, t dtype.Type, ddof int, tier kernel.Tier) *Shortcut {
	sample := array.View{Type: t, Shape: []int{1}, Strides: []int{0}}
	c := &Call{Args: Args{Op: op, Input: sample, Ddof: float64(ddof), AllAxes: true, Fresh: true}}
	if c.Describe() != nil || !c.reduction.Input.Given() {
		return &Shortcut{}
	}
	return &Shortcut{cpu.NewSmall(&c.reduction, tier, c.NumResults), c.Results[0].Type, c.NumResults}
}
