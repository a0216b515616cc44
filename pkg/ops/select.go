package ops

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/cpu"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/fault"
)

// selectionJobs are kept in the Call, so that a small call allocates nothing.
type selectionJobs struct {
	nth       backend.NthJob
	quantiles backend.QuantileJob
	topK      backend.TopKJob
	partition backend.PartitionJob
	tally     backend.Tally
}

func selection(name string, describe func(*Call) error, run func(*Call, backend.Backend) error) operation {
	return operation{name: name, describe: describe, run: run, selects: true}
}

// checkSelection makes the checks that every selection shares, and resolves its axes.
func (c *Call) checkSelection() error {
	switch {
	case c.Input.Type.Class() == dtype.Complex:
		return fault.New(fault.Type, "%s needs real numbers, but the input is %s", c.Op, c.Input.Type)
	case c.Where.Given() || c.Initial.Given() || c.Mean.Given() || c.Dtype != dtype.None:
		return fault.New(fault.Type, "%s takes no where, initial, mean or dtype", c.Op)
	}
	c.NumResults = 1
	return c.parseAxes(len(c.Input.Shape))
}

// checkRanks checks that the argument q or kth is there to be read.
func (c *Call) checkRanks(name string, maxRank int) error {
	switch {
	case !c.Ranks.Given():
		return fault.New(fault.Type, "%s needs the argument %s", c.Op, name)
	case c.Ranks.Device != array.CPU:
		return fault.New(fault.Device, "%s must be in host memory, not on %s", name, c.Ranks.Device)
	case len(c.Ranks.Shape) > maxRank:
		return fault.New(fault.Value, "%s must be a scalar or 1d, but has shape %s", name, array.ShapeString(c.Ranks.Shape))
	}
	return checkRoomForRanks(name, c.Ranks.Size())
}

// checkRoomForRanks asks the system first, since ranks are kept on Go's heap, and running out of that ends the process.
func checkRoomForRanks(name string, count int) error {
	const fewRanks, bytesPerRank = 1 << 14, 256
	if count <= fewRanks {
		return nil
	}
	host, bytes := cpu.Backend{}, min(count, math.MaxInt/bytesPerRank)*bytesPerRank
	memory, err := host.Allocate(nil, bytes)
	if err != nil {
		return fault.New(fault.Memory, "there is not enough memory for the %d values of %s", count, name)
	}
	host.Release(nil, memory, bytes)
	return nil
}

// rankAt returns element i, in C order, of q or kth.
func (c *Call) rankAt(i int) dtype.Scalar {
	ranks, offset := &c.Ranks, 0
	for axis, n := range slices.Backward(ranks.Shape) {
		offset += i % n * ranks.Strides[axis]
		i /= n
	}
	return dtype.Load(ranks.Type, unsafe.Add(ranks.Data, offset), ranks.Swapped)
}

// outSuitsSelection reports whether a back end can write result i straight to Out.
func (c *Call) outSuitsSelection(i int) bool {
	out, result := &c.Out[i], &c.Results[i]
	misalignment := int(uintptr(out.Data))
	for _, stride := range out.Strides {
		misalignment |= stride
	}
	switch {
	case out.Type != result.Type || out.Swapped || misalignment%out.Type.Size() != 0:
		return false
	case c.Op == Partition || c.Op == ArgPartition:
		return !c.AllAxes || out.Strides[0] == out.Type.Size()
	}
	return len(c.Ranks.Shape) < 2 || out.Strides[0] == out.Shape[1]*out.Strides[1]
}

// selectedType is the type of a result that is either elements or their indices.
func (c *Call) selectedType(index bool) dtype.Type {
	if index {
		return dtype.Int64
	}
	return c.Input.Type
}

func describeNth(c *Call) error {
	if err := c.checkSelection(); err != nil {
		return err
	}
	switch length := c.axes.SliceLength(c.Input.Shape); {
	case length == 0:
		return fault.New(fault.Value, "%s of an empty slice: there is no element to pick", c.Op)
	case c.N < -length || c.N >= length:
		return fault.New(fault.Value, "n = %d is out of range for a slice of %d elements", c.N, length)
	}
	c.describeResult(0, c.selectedType(c.Op == ArgNthElement), &c.Input, c.axes)
	return nil
}

func runNth(c *Call, device backend.Backend) error {
	if c.Input.Size() == 0 {
		return nil
	}
	job := &c.selection.nth
	job.In, job.Axes, job.N, job.Reverse, job.Index = c.Input, c.axes, c.N, c.Reverse, c.Op == ArgNthElement
	job.Absent.Type = dtype.None
	if c.N < 0 {
		job.N += c.axes.SliceLength(c.Input.Shape)
	}
	c.keptOut(&job.Out, 0, c.Input.Shape, c.Keepdims)
	return device.Nth(&c.Context, job)
}

func describeTopK(c *Call) error {
	if err := c.checkSelection(); err != nil {
		return err
	}
	if c.AllAxes || len(c.Axes) != 1 {
		return fault.New(fault.Type, "the axis of top_k must be one integer")
	}
	if c.Variant != "" && c.Variant != "largest" && c.Variant != "smallest" {
		return fault.New(fault.Value, "mode must be 'largest' or 'smallest', not %q", c.Variant)
	}
	rank := len(c.Input.Shape)
	axis := (c.Axes[0] + rank) % rank
	if length := c.Input.Shape[axis]; c.N < 0 || c.N > length {
		return fault.New(fault.Value, "k = %d is out of range for an axis of length %d", c.N, length)
	}
	c.selection.topK.Axis, c.NumResults = axis, 2
	for i := range c.NumResults {
		result := &c.Results[i]
		result.Type, result.Shape, result.Strides = c.selectedType(i == 1), result.shape[:rank], result.strides[:rank]
		copy(result.Shape, c.Input.Shape)
		result.Shape[axis] = c.N
		array.Pack(result.Strides, result.Shape, c.Input.Strides, result.Type.Size())
	}
	return nil
}

func runTopK(c *Call, device backend.Backend) error {
	if c.Out[0].Size() == 0 {
		return nil
	}
	job := &c.selection.topK
	job.In, job.K, job.Smallest, job.Sorted = c.Input, c.N, c.Variant == "smallest", c.Sorted
	job.Values, job.Indices = c.Out[0], c.Out[1]
	return device.TopK(&c.Context, job)
}

func describePartition(c *Call) error {
	job := &c.selection.partition
	job.Index = c.Op == ArgPartition
	// NumPy's argpartition takes a 0-d array for a row of one.
	if job.Index && len(c.Input.Shape) == 0 && len(c.Axes) == 1 && (c.Axes[0] == 0 || c.Axes[0] == -1) {
		c.AllAxes = true
	}
	if err := c.checkSelection(); err != nil {
		return err
	}
	if !c.AllAxes && len(c.Axes) != 1 {
		return fault.New(fault.Type, "the axis of %s must be one integer or None", c.Op)
	}
	if err := c.parseKth(); err != nil {
		return err
	}
	c.describeResult(0, c.selectedType(job.Index), &c.Input, 0)
	if result := &c.Results[0]; c.AllAxes {
		result.Shape, result.Strides = append(result.shape[:0], c.Input.Size()), append(result.strides[:0], result.Type.Size())
	}
	return nil
}

func (c *Call) parseKth() error {
	if err := c.checkRanks("kth", 1); err != nil {
		return err
	}
	switch t := c.Ranks.Type; {
	case t == dtype.Bool:
		return fault.New(fault.Value, "kth must be an integer, not a bool")
	case !t.IsInteger():
		return fault.New(fault.Type, "kth must be an integer, not %s", t)
	}
	job, length := &c.selection.partition, c.axes.SliceLength(c.Input.Shape)
	job.Kth = job.Kth[:0]
	if c.Input.Size() == 0 {
		return nil // as in NumPy, any kth will do
	}
	for i := range c.Ranks.Size() {
		kth := c.rankAt(i)
		if place := kth.Float(); place < -float64(length) || place >= float64(length) {
			return fault.New(fault.Value, "kth = %.0f is out of bounds for an axis of length %d", place, length)
		}
		job.Kth = append(job.Kth, (int(kth.Int())+length)%length)
	}
	return nil
}

func runPartition(c *Call, device backend.Backend) error {
	if c.Input.Size() == 0 {
		return nil
	}
	job := &c.selection.partition
	if err := backend.Sort(&c.Context, job.Kth, cmp.Compare); err != nil {
		return err
	}
	job.In, job.Axes, job.Out, job.Kth = c.Input, c.axes, c.Out[0], slices.Compact(job.Kth)
	if c.AllAxes {
		job.Out.Shape, job.Out.Strides = c.Input.Shape, c.space.out[0][:len(c.Input.Shape)]
		array.Pack(job.Out.Strides, job.Out.Shape, nil, job.Out.Type.Size())
	}
	return device.Partition(&c.Context, job)
}
