// Package tests checks the Go core through its exported packages.
package tests

import (
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/ops"
)

type cleaner interface {
	Cleanup(func())
	Fatal(...any)
}

// guarded returns n bytes that end at an unreadable page, so that an overrun faults.
func guarded(t cleaner, n int) []byte {
	page := os.Getpagesize()
	usable := (n + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[usable:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return memory[usable-n : usable]
}

// tiers are those that this build and CPU have, from the plain one up.
var tiers = func() (found []kernel.Tier) {
	for tier := range kernel.TierCount {
		if kernel.CapTier(tier.String()) == nil && kernel.Active() == tier {
			found = append(found, tier)
		}
	}
	return found
}()

func useTier(t *testing.T, tier kernel.Tier) {
	if err := kernel.CapTier(tier.String()); err != nil {
		t.Fatal(err)
	}
}

func onEveryTier(t *testing.T, test func(*testing.T)) {
	for _, tier := range tiers {
		useTier(t, tier)
		t.Run(tier.String(), test)
	}
}

// indices yields every index of a shape in C order, in a slice that it reuses.
func indices(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for more := !slices.Contains(shape, 0); more && yield(index); {
			axis := len(shape) - 1
			for ; axis >= 0 && index[axis] == shape[axis]-1; axis-- {
				index[axis] = 0
			}
			if more = axis >= 0; more {
				index[axis]++
			}
		}
	}
}

func offsetOf(strides, index []int) (offset int) {
	for axis, i := range index {
		offset += i * strides[axis]
	}
	return offset
}

func elementAt(v *array.View, index []int) dtype.Scalar {
	return dtype.Load(v.Type, unsafe.Add(v.Data, offsetOf(v.Strides, index)), v.Swapped)
}

// drawShape draws a shape of up to most elements, whose lengths gather round the vector widths.
func drawShape(t *rapid.T, most int) []int {
	lengths := rapid.OneOf(rapid.IntRange(1, 9), rapid.IntRange(10, 140), rapid.IntRange(141, 5000))
	shape := rapid.SliceOfN(lengths, 1, 4).Draw(t, "shape")
	for axis, n := range shape {
		shape[axis] = min(n, most)
		most /= shape[axis]
	}
	return shape
}

// drawView draws a layout for a shape, ends it at a guard page, and fills it from value.
func drawView(t *rapid.T, of dtype.Type, shape []int, value func(*rand.Rand) dtype.Scalar) *array.View {
	v := &array.View{Type: of, Shape: shape, Strides: make([]int, len(shape)), Swapped: rapid.IntRange(0, 4).Draw(t, "swapped") == 4}
	stride := of.Size() + rapid.SampledFrom([]int{0, 0, 0, 0, 1, 5}).Draw(t, "padding")
	for _, axis := range rapid.Permutation([]int{0, 1, 2, 3}[:len(shape)]).Draw(t, "order") {
		v.Strides[axis] = stride * rapid.SampledFrom([]int{1, 1, 1, 1, 1, -1, 2, -3, 0}).Draw(t, "step")
		stride = max(stride, shape[axis]*max(v.Strides[axis], -v.Strides[axis]))
	}
	low, high := v.Extent()
	v.Data = unsafe.Pointer(&guarded(t, high-low)[-low])
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for index := range indices(shape) {
		element := value(random).As(of)
		dtype.Load(of, unsafe.Pointer(&element.Bits), v.Swapped).Store(unsafe.Add(v.Data, offsetOf(v.Strides, index)))
	}
	return v
}

// wholeNumbers gives values that every type adds exactly, with many ties, and NaN at that rate.
func wholeNumbers(nanRate float64) func(*rand.Rand) dtype.Scalar {
	return func(random *rand.Rand) dtype.Scalar {
		if random.Float64() < nanRate {
			return dtype.FromFloat(math.NaN())
		}
		return dtype.FromInt(random.Int64N(120) - 20)
	}
}

func drawType(t *rapid.T, last dtype.Type) dtype.Type {
	return dtype.Type(rapid.IntRange(int(dtype.Bool), int(last)).Draw(t, "dtype"))
}

// run calls an operation as the C ABI does, and returns its first result.
func run(t cleaner, args ops.Args) (*array.View, error) {
	call := &ops.Call{Args: args}
	return runCall(t, call)
}

func runCall(t cleaner, call *ops.Call) (*array.View, error) {
	return &call.Out[0], runInto(call, func(n int) []byte { return guarded(t, n) })
}

func runInto(call *ops.Call, allocate func(int) []byte) error {
	call.Fresh = true
	if err := call.Describe(); err != nil {
		return err
	}
	for i := range call.NumResults {
		result, out := &call.Results[i], &call.Out[i]
		*out = array.View{Shape: slices.Clone(result.Shape), Strides: slices.Clone(result.Strides), Type: result.Type}
		out.Data = unsafe.Pointer(&allocate(max(out.Size(), 1) * out.Type.Size())[0])
	}
	return call.Run()
}
