package ops

import (
	"sync"

	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// MaxStepOperands is the most operands of a call that a Step can stand for.
const MaxStepOperands = 3

// StepKey is all that the program of one element-wise call depends on.
type StepKey struct {
	Bits     [MaxStepOperands][2]uint64 // of the scalars
	Call     expr.Call
	Tier     kernel.Tier
	Operands [MaxStepOperands + 1]StepOperand // up to one with no type
}

// StepOperand is the kind of one operand.
type StepOperand struct {
	Type     dtype.Type
	Weakness expr.Weakness
	IsArray  bool
	Spare    uint8 // so that keys have no padding, and compare as memory
}

// Step is one element-wise call, ready to run on small arrays with no checking or planning.
type Step struct {
	tile.Flat
	Loaded []int // the operand behind each load
	Result dtype.Type
	// Longest is the most elements that it serves: none if the call has, or may meet, an error.
	Longest int

	key StepKey
}

// Steps remembers the calls that one thread made lately.
type Steps struct {
	known   [32]*Step
	builder expr.Builder
	program expr.Program
}

// StepsPool lends Steps.
var StepsPool = sync.Pool{New: func() any { return new(Steps) }}

// Find returns the step for a key, which is good until the next Find.
func (s *Steps) Find(key *StepKey) *Step {
	hash := uint64(key.Call.Function)<<32 | uint64(key.Call.Dtype)<<16 | uint64(key.Operands[0].Type)<<8 | uint64(key.Operands[1].Type)
	place := &s.known[(hash^key.Bits[0][0]^key.Bits[1][0])*0x9e3779b97f4a7c15>>59]
	if *place == nil {
		*place = new(Step)
	}
	if step := *place; step.key != *key {
		step.key, step.Longest = *key, 0
		s.learn(step)
	}
	return *place
}

func (s *Steps) learn(step *Step) {
	b, key := &s.builder, &step.key
	b.Reset()
	for i := 0; key.Operands[i].Type != dtype.None; i++ {
		if operand := key.Operands[i]; operand.IsArray {
			b.Array(i, operand.Type)
		} else {
			b.Scalar(dtype.Scalar{Bits: key.Bits[i], Type: operand.Type}, operand.Weakness)
		}
	}
	root := b.Add(&key.Call)
	if _, mayFail := b.Invalid(); mayFail || b.Err() != nil {
		return
	}
	step.Loaded = b.Finish(root, &s.program, step.Loaded[:0])
	if b.Err() == nil {
		step.Compile(&s.program, len(step.Loaded), &kernel.Tiers[key.Tier])
		step.Result, step.Longest = s.program.Type(), cpu.SoloElements(&s.program)
	}
}
