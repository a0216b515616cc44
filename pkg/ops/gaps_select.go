package ops

import (
	"math"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
)

func (c *Call) runGappySelection(device backend.Backend) error {
	if c.Out[0].Size() == 0 {
		return nil
	}
	r, places := c.newRecipe(device, &c.Input), c.Op == Partition || c.Op == ArgPartition
	switch {
	case !c.Missing && (places || c.gaps.gone == expr.Absent || c.Input.Size() == 0):
		r.then(r.selectFromAll)
	case places:
		r.store(&c.Out[0], r.constant(dtype.Scalar{Type: dtype.Bool}))
	case c.Op == TopK && c.Missing:
		r.addTopKMask()
	case c.Op == TopK:
		r.addTopK()
	case c.Missing:
		var first array.View
		step := c.firstQuantileOut(&first, c.Input.Shape)
		r.storeForEachQ(r.track(first), step, r.lacksRank())
	case c.Op == NthElement:
		r.addNth(r.output(0))
	case c.Op == ArgNthElement:
		values, value := r.temporary(c.Input.Type)
		r.addNth(values)
		job := backend.Reduction{Kind: backend.ArgMax, Element: dtype.Bool, Result: dtype.Int64}
		r.foldInto(job, r.matches(c.formula.root, value), expr.Absent, r.output(0))
	default:
		r.addQuantiles()
	}
	return r.run()
}

// selectFromAll is the plain operation, for an input in which no element is masked.
func (r *recipe) selectFromAll() error {
	if r.gaps.gone != expr.Absent {
		if found, err := r.anywhere(r.gaps.gone, r.batch.Shape); err != nil {
			return err
		} else if found {
			return fault.New(fault.Type, "%s must place every element, so it cannot leave out masked ones: fill them, or use nth_element or top_k", r.Op)
		}
	}
	if err := r.bind(&r.Input, r.formula.root); err != nil {
		return err
	}
	r.Input.Times = r.gaps.times
	return operations[r.Op].run(r.Call, r.device)
}

// last returns the value that nothing ranks after.
func (r *recipe) last(descending bool) dtype.Scalar {
	switch t := r.formula.Type(r.formula.root); {
	case r.gaps.times:
		return notATime
	case t.IsInexact():
		return dtype.FromFloat(math.NaN()).As(t)
	default:
		return limit(t, !descending)
	}
}

// bindRanked makes view the batch, with its masked elements ranking last.
func (r *recipe) bindRanked(view *array.View, descending bool) func() error {
	x := r.filled(r.formula.root, r.last(descending))
	return func() error {
		view.Times = r.gaps.times
		return r.bind(view, x)
	}
}

func (r *recipe) countAbsent() (*array.View, int) {
	counts, term := r.temporary(dtype.Int64)
	r.foldInto(backend.Reduction{Kind: backend.CountNonzero, Element: dtype.Bool, Result: dtype.Int64}, r.gaps.gone, expr.Absent, counts)
	return counts, term
}

func (r *recipe) addNth(out *array.View) {
	job := &backend.NthJob{Axes: r.axes, N: r.N, Reverse: r.Reverse}
	absent, _ := r.countAbsent()
	r.then(r.bindRanked(&job.In, false))
	r.then(func() error {
		job.Out, job.Absent = *out, *absent
		return r.device.Nth(&r.Context, job)
	})
}

func (r *recipe) addQuantiles() {
	job := &backend.QuantileJob{Axes: r.axes, Rules: r.selection.quantiles.Rules, SkipNaN: operations[r.Op].skipNaN}
	job.OutStep = r.firstQuantileOut(&job.Out, r.batch.Shape)
	out, absent := r.track(job.Out), &array.View{}
	// A job that skips NaN skips their stand-ins too.
	if !job.SkipNaN || !r.Input.Type.IsInexact() {
		absent, _ = r.countAbsent()
	}
	r.then(r.bindRanked(&job.In, false))
	r.then(func() error {
		job.Out, job.Absent = *out, *absent
		return r.device.Quantiles(&r.Context, job)
	})
}

// lacksRank returns the term that is true for a slice with too few elements left.
func (r *recipe) lacksRank() int {
	if r.tooFew() == 0 {
		return r.fold(backend.All, r.gaps.gone, dtype.Bool)
	}
	_, absent := r.countAbsent()
	return r.apply(lessEqual, r.integer(r.axes.SliceLength(r.batch.Shape)-r.tooFew()), absent)
}

// tooFew returns the most elements that do not suffice for a result.
func (c *Call) tooFew() int {
	if c.Op < NthElement {
		return 0
	}
	return max(c.N, -1-c.N)
}

func (r *recipe) storeForEachQ(first *array.View, step, term int) {
	r.then(func() (err error) {
		for i := 0; i < r.Ranks.Size() && err == nil; i++ {
			out := *first
			out.Data = unsafe.Add(out.Data, i*step)
			err = r.storeNow(&out, term)
		}
		return err
	})
}

func (r *recipe) addTopK() {
	smallest := r.Variant == "smallest"
	job := &backend.TopKJob{Axis: r.selection.topK.Axis, K: r.N, Smallest: smallest, Sorted: true, Values: r.Out[0], Indices: r.Out[1]}
	r.then(r.bindRanked(&job.In, !smallest))
	r.then(func() error { return r.device.TopK(&r.Context, job) })

	// A stand-in may have taken the place of a real element that ties with it.
	stand, lasts := r.last(!smallest), narrowed(job.Values, job.Axis-len(r.batch.Shape), [2]int{r.N - 1, r.N})
	tied, reached := r.matches(r.formula.root, r.constant(stand)), r.formula.array(&lasts)
	if stand.Type.IsInexact() {
		reached = r.apply(isNaN, reached)
	} else {
		reached = r.apply(equal, reached, r.constant(stand))
	}
	r.then(func() error {
		if found, err := r.anywhere(reached, lasts.Shape); !found {
			return err
		}
		if found, err := r.anywhere(tied, r.batch.Shape); !found {
			return err
		}
		var candidates array.View
		if err := r.bind(&candidates, tied); err != nil {
			return err
		}
		return cpu.Backend{}.MendTopK(&r.Context, job, &candidates, stand)
	})
}

// addTopKMask masks the places from each slice's count of elements on.
func (r *recipe) addTopKMask() {
	axis, rank := r.selection.topK.Axis, len(r.batch.Shape)
	out, numbers := r.track(r.Out[0]), make([]int64, min(r.N, batchSlices))
	places := &array.View{Data: unsafe.Pointer(&numbers[0]), Type: dtype.Int64, Shape: slices.Repeat([]int{1}, rank), Strides: slices.Repeat([]int{8}, rank)}
	_, absent := r.countAbsent()
	missing := r.apply(lessEqual, r.apply(subtract, r.integer(r.batch.Shape[axis]), absent), r.formula.array(places))
	r.then(func() (err error) {
		for from := 0; from < r.N && err == nil; from += len(numbers) {
			places.Shape[axis] = min(len(numbers), r.N-from)
			for i := range numbers {
				numbers[i] = int64(from + i)
			}
			part := narrowed(*out, axis-rank, [2]int{from, from + places.Shape[axis]})
			err = r.storeNow(&part, missing)
		}
		return err
	})
}

// runGappyTally does one stage of a selection in passes. The counts say how many elements are absent.
func (c *Call) runGappyTally(job *backend.Tally) error {
	device := cpu.Backend{}
	r := c.newRecipe(device, &job.Input)
	word := func(v array.View, i int) *array.View {
		v.Data, v.Type = unsafe.Add(v.Data, 8*i), dtype.Int64
		return &v
	}
	if c.Missing {
		length, absent := c.formula.array(word(job.Input, backend.LengthWord)), c.formula.array(word(job.Input, backend.AbsentWord))
		r.storeForEachQ(&job.Out, job.OutStep, r.apply(lessEqual, r.apply(subtract, length, absent), r.integer(c.tooFew())))
		return r.run()
	}
	job.Input.Times = c.gaps.times
	if c.Stage != backend.Partial || c.gaps.gone == expr.Absent {
		return device.Tally(&c.Context, job)
	}
	absent := word(job.Out, backend.AbsentWord)
	absent.Shape = slices.Clone(absent.Shape)
	r.then(r.bindRanked(&job.Input, false))
	r.then(func() error { return device.Tally(&c.Context, job) })
	r.then(func() error { return c.reduceTerm(device, c.gaps.gone, backend.CountNonzero, c.axes, absent) })
	return r.run()
}
