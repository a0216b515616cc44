package cpu

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cpu/selection"
	"github.com/ndfold/ndfold/pkg/dtype"
)

var selector = selection.Engine{Memory: Backend{}, Margin: selection.Margin}

// Nth picks one element of each slice.
func (Backend) Nth(ctx *backend.Context, job *backend.NthJob) error { return selector.Nth(ctx, job) }

// Quantiles computes medians and quantiles.
func (Backend) Quantiles(ctx *backend.Context, job *backend.QuantileJob) error {
	return selector.Quantiles(ctx, job)
}

// Tally does one stage of a selection in passes, which no other back end has.
func (Backend) Tally(ctx *backend.Context, job *backend.Tally) error { return selector.Tally(ctx, job) }

// TallyWidths returns the lengths of the last axes of a job's counts and brackets.
func TallyWidths(job *backend.Tally) (counts, brackets int) { return selection.TallyWidths(job) }

// TopK lists the best elements of each slice.
func (Backend) TopK(ctx *backend.Context, job *backend.TopKJob) error { return selector.TopK(ctx, job) }

// MendTopK points the last results of a top-k at the true elements of tied, which no other back end can.
func (Backend) MendTopK(ctx *backend.Context, job *backend.TopKJob, tied *array.View, stand dtype.Scalar) error {
	return selector.MendTopK(ctx, job, tied, stand)
}

// Partition rearranges slices.
func (Backend) Partition(ctx *backend.Context, job *backend.PartitionJob) error {
	return selector.Partition(ctx, job)
}
