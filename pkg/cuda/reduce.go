//go:build cuda

package cuda

import (
	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// Reduce enqueues a reduction. Only nanargmin and nanargmax wait for it, to learn whether to fail.
func (Backend) Reduce(ctx *backend.Context, job *backend.Reduction) error {
	return run(ctx, job, reduce)
}

// Mark enqueues ismax or ismin.
func (Backend) Mark(ctx *backend.Context, job *backend.Marking) error { return run(ctx, job, mark) }

func reduce(q *device.Queue, job *backend.Reduction) error {
	if job.Stage != backend.Whole {
		return fault.New(fault.Device, "partial states are made and merged on the CPU only, and the array is on %s", job.Input.Device)
	}
	p := pass{fold: foldOf(job), input: job.Input, axes: job.Axes, where: job.Where, ordered: job.Kind.Indexed()}
	p.results.ddof = job.Ddof
	if job.Initial.Type != dtype.None {
		p.results.constant, p.results.hasInitial = job.Initial.Bits, 1
	}
	if job.Center.Given() {
		p.extra = perSlice(q, dtype.Complex128, &job.Input, job.Axes)
		if err := copyView(q, &p.extra, &job.Center); err != nil {
			return err
		}
	}
	if job.Kind.Indexed() && job.SkipNaN {
		p.results.allNaN = q.Zeroed(4)
	}

	// Kernels write only their own result type, or each would be compiled for 15 more.
	outs := []*array.View{&p.output}
	if job.Kind == backend.MinMax {
		outs = append(outs, &p.extra)
	}
	for i, out := range outs {
		if *out = job.Out[i]; out.Type != job.Result {
			*out = perSlice(q, job.Result, &job.Input, job.Axes)
		}
	}
	if err := p.run(q); err != nil {
		return err
	}
	for i, out := range outs {
		if job.Out[i].Type != job.Result {
			if err := copyView(q, &job.Out[i], out); err != nil {
				return err
			}
		}
	}
	return checkAllNaN(q, p.results.allNaN)
}

func checkAllNaN(q *device.Queue, flag device.Ptr) error {
	if flag == 0 {
		return nil
	}
	var raised [1]uint32
	if err := device.Download(q, raised[:], flag); err != nil || raised[0] == 0 {
		return err
	}
	return backend.ErrAllNaN
}

// mark clears the output, then lets a reduction store the ones as it finds their places.
func mark(q *device.Queue, job *backend.Marking) error {
	if err := clearView(q, &job.Out); err != nil {
		return err
	}
	t := job.Input.Type
	search := backend.Reduction{Input: job.Input, Axes: job.Axes, Kind: job.Kind, Element: t, Result: t}
	p := pass{input: job.Input, axes: job.Axes, output: job.Out}
	p.results.constant, p.results.itemSize = dtype.FromInt(1).As(job.Out.Type).Bits, uint16(job.Out.Type.Size())
	if job.AllTies {
		if search.Kind = backend.Max; job.Kind == backend.ArgMin {
			search.Kind = backend.Min
		}
		p.fold, p.extra = markTiesFold(t), perSlice(q, t, &job.Input, job.Axes)
		search.Out[0] = p.extra
		if err := reduce(q, &search); err != nil {
			return err
		}
		return p.run(q)
	}
	p.fold = foldOf(&search)
	p.fold.form = formMark
	if inSlice, ascending := sliceOffsets(&job.Out, job.Axes); !ascending {
		if len(inSlice) > manyAxes {
			return tooManyAxes(len(inSlice))
		}
		var offsetOf [1 + manyAxes*(divisorWords+1)]uint64
		fillIndexer(offsetOf[:], inSlice, 1)
		p.ordered, p.results.extra = true, device.Upload(q, offsetOf[:])
	}
	return p.run(q)
}

// sliceOffsets returns the loops that visit a slice of v in logical order, and whether offsets only grow
// along them. If so, an offset settles a tie as well as an index does.
func sliceOffsets(v *array.View, axes array.Axes) (loops []stridedAxis, ascending bool) {
	ascending, reach := true, 0
	for axis := len(v.Shape) - 1; axis >= 0; axis-- {
		if n, stride := v.Shape[axis], v.Strides[axis]/v.Type.Size(); n > 1 && axes.Has(axis) {
			loops = append(loops, stridedAxis{n, [4]int{stride}})
			ascending = ascending && stride > reach
			reach += (n - 1) * stride
		}
	}
	return loops, ascending
}
