//go:build cuda

package cuda

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/dtype"
)

// Nth finds one element of each sorted slice, or the first index that holds it.
func (Backend) Nth(ctx *backend.Context, job *backend.NthJob) error { return run(ctx, job, nth) }

// Quantiles finds quantiles of each slice.
func (Backend) Quantiles(ctx *backend.Context, job *backend.QuantileJob) error {
	return run(ctx, job, quantiles)
}

// TopK finds the best elements of each slice, and their indices.
func (Backend) TopK(ctx *backend.Context, job *backend.TopKJob) error { return run(ctx, job, topK) }

// Partition rearranges each slice round the given places.
func (Backend) Partition(ctx *backend.Context, job *backend.PartitionJob) error {
	return run(ctx, job, partition)
}

var notGiven = &array.View{}

func nth(q *device.Queue, job *backend.NthJob) error {
	values, indices := &job.Out, notGiven
	if job.Index {
		values, indices = indices, values
	}
	s, err := newSelection(q, &job.In, job.Axes, job.Reverse, values, indices)
	if err != nil {
		return err
	}
	wanted := s.ranksAt([]int{job.N}, resultElement)
	switch {
	case !job.Index:
		s.findRanks(wanted)
	case s.length() <= shortEntriesMax():
		s.shortEntries(wanted, 0)
	default:
		s.inRows(func(s *selection) { s.findIndexOf(wanted) })
	}
	return nil
}

var quantileResults = map[dtype.Type]resultKind{
	dtype.Float16: resultHalf, dtype.BFloat16: resultBFloat, dtype.Float32: resultSingle, dtype.Float64: resultTwice,
}

func quantiles(q *device.Queue, job *backend.QuantileJob) error {
	s, err := newSelection(q, &job.In, job.Axes, false, &job.Out, notGiven)
	if err != nil {
		return err
	}
	s.job.valueStep, s.repeats = job.OutStep/job.Out.Type.Size(), len(job.Rules) > maxRules
	for first := 0; first < len(job.Rules); first += maxRules {
		wanted := s.ranksBy(job.Rules[first:min(first+maxRules, len(job.Rules))], quantileResults[job.Out.Type])
		if wanted.nans = nansSpread; job.SkipNaN {
			wanted.nans = nansSkipped
		}
		s.job.values = elementAt(&job.Out, first*s.job.valueStep)
		s.findRanks(wanted)
	}
	return nil
}

func topK(q *device.Queue, job *backend.TopKJob) error {
	s, err := newSelection(q, &job.In, 1<<job.Axis, !job.Smallest, &job.Values, &job.Indices)
	if err != nil {
		return err
	}
	s.job.valueStep, s.job.indexStep = stepAlong(&job.Values, job.Axis), stepAlong(&job.Indices, job.Axis)
	if s.length() <= shortEntriesMax() || s.suitsStreaming(job.K) {
		s.shortEntries(ranks{}, job.K)
	} else {
		s.inRows(func(s *selection) { s.findBest(job.K, job.Sorted) })
	}
	return nil
}

func partition(q *device.Queue, job *backend.PartitionJob) error {
	values, indices := &job.Out, notGiven
	if job.Index {
		values, indices = indices, values
	}
	s, err := newSelection(q, &job.In, job.Axes, false, values, indices)
	if err != nil {
		return err
	}
	for axis, n := range job.In.Shape {
		if job.Axes.Has(axis) && n > 1 {
			s.job.valueStep = stepAlong(&job.Out, axis) // the last one counts: several are in C order
		}
	}
	s.job.indexStep = s.job.valueStep
	switch {
	case s.length() <= shortEntriesMax():
		s.shortEntries(ranks{}, s.length())
	case len(job.Kth) == 0:
		s.split(s.ranksAt([]int{0}, resultKey), s.length())
	case len(job.Kth) <= min(splitPivotsMax.Get(), maxRules):
		s.split(s.ranksAt(job.Kth, resultKey), s.length())
	default:
		s.orderResults(s.length(), true)
	}
	return nil
}

func stepAlong(v *array.View, axis int) int { return v.Strides[axis] / v.Type.Size() }
