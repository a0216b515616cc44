//go:build cuda

package cuda

import (
	"fmt"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
)

// A fold names a struct of kernels/fold_*.cuh.
type fold struct {
	name       string
	stateBytes int // at least the size of its state; the kernels assert it
	form       form
}

// form is the twin of Form.
type form uint32

const (
	formPlain form = iota
	formMean
	formRoot
	formRange
	formAny
	formAll
	formMark
)

var forms = [backend.KindCount]form{
	backend.Mean: formMean, backend.Std: formRoot, backend.Ptp: formRange, backend.Any: formAny, backend.All: formAll,
}

// foldOf returns the fold that computes a reduction.
func foldOf(job *backend.Reduction) fold {
	f := fold{form: forms[job.Kind]}
	f.name, f.stateBytes = elementFold(job)
	if job.Element != job.Input.Type {
		f.name = fmt.Sprintf("Cast<%s, %s, %t>", f.name, typeNames[job.Element], job.SkipNaN)
	}
	return f
}

func elementFold(job *backend.Reduction) (name string, stateBytes int) {
	t, r, skip := typeNames[job.Element], typeNames[job.Result], job.SkipNaN
	parts, rankBytes := job.Element.Parts(), max(job.Element.Size(), 4)
	switch job.Kind {
	case backend.Sum, backend.Mean:
		counted := job.Kind == backend.Mean && (skip || job.Where.Given())
		if stateBytes = 8 * parts; job.Result.Part() == dtype.Float64 {
			stateBytes *= 2
		}
		if counted {
			stateBytes += 8
		}
		return fmt.Sprintf("Sum<%s, %s, %t, %t>", t, r, skip, counted), stateBytes
	case backend.Prod:
		if !job.Result.IsInexact() {
			return fmt.Sprintf("IntegerProduct<%s, %s>", t, r), 8
		}
		return fmt.Sprintf("Product<%s, %s, %t>", t, r, skip), 8 + 8*job.Result.Parts()
	case backend.Var, backend.Std:
		if job.Center.Given() {
			return fmt.Sprintf("VarianceAbout<%s, %s, %t>", t, r, skip), 40
		}
		sumBytes := 16
		if job.Result.IsInexact() && job.Result.Part().Size() < 8 && job.Element.Part().Size() < 8 {
			sumBytes = 8
		}
		return fmt.Sprintf("Variance<%s, %s, %t>", t, r, skip), (8 + sumBytes) * (parts + 1)
	case backend.Min, backend.Max:
		return fmt.Sprintf("Extreme<%s, %t, %t>", t, job.Kind == backend.Max, skip), rankBytes
	case backend.MinMax, backend.Ptp:
		return fmt.Sprintf("Extremes<%s, %t>", t, skip), 2 * rankBytes
	case backend.ArgMin, backend.ArgMax:
		return fmt.Sprintf("ArgExtreme<%s, %t, %t>", t, job.Kind == backend.ArgMax, skip), indexedStateBytes(job.Element)
	}
	return fmt.Sprintf("Count<%s>", t), 8
}

func markTiesFold(t dtype.Type) fold {
	return fold{name: fmt.Sprintf("MarkTies<%s>", typeNames[t]), stateBytes: indexedStateBytes(t)}
}

func indexedStateBytes(t dtype.Type) int { return max(t.Size(), 8) + 8 }
