package main

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/expr"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/ops"
)

// A test cannot import "C", but it can use the names that cgo gives to the header's types.
type (
	descriptor = _Ctype_struct_ndfold_array
	request    = _Ctype_ndfold_request
	reply      = _Ctype_ndfold_reply
	cInt32     = _Ctype_int32_t
	cInt64     = _Ctype_int64_t
)

const mostBytes = 1 << 20

// script makes a request from a fuzzer's bytes. Zeros, and the end of the bytes, make the plainest choice.
type script struct {
	*testing.T
	bytes []byte
	shape []int
	huge  bool // some array has more elements than a test can wait for
}

func (s *script) below(n int) int {
	if len(s.bytes) == 0 {
		return 0
	}
	first := int(s.bytes[0])
	s.bytes = s.bytes[1:]
	return first % n
}

func (s *script) oneIn(n int) bool { return s.below(n) == n-1 }

// mostly returns usual, and now and then a value that no field may hold, or that lies at a border.
func (s *script) mostly(usual int) int {
	if s.oneIn(128) {
		return []int{-1, -2, 0, 64, 65, 256, math.MinInt32, math.MaxInt32, math.MinInt64, math.MaxInt64}[s.below(10)]
	}
	return usual
}

// guarded returns n bytes between two pages that cannot be touched, hard against one of them.
func (s *script) guarded(n int) []byte {
	page := os.Getpagesize()
	usable := (n/page + 1) * page
	memory, err := unix.Mmap(-1, 0, usable+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		s.Cleanup(func() { _ = unix.Munmap(memory) })
		err = unix.Mprotect(memory[page:][:usable], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		s.Fatal(err)
	}
	return memory[page+s.below(2)*(usable-n):][:n]
}

// array describes memory that is really there, unless the descriptor is one that must be refused.
func (s *script) array(of dtype.Type, shape []int) *descriptor {
	if s.oneIn(16) {
		of, shape = s.anyType(), s.anyShape()
	}
	view := array.View{Type: of, Shape: make([]int, len(shape)), Strides: make([]int, len(shape))}
	for axis, stride := len(shape)-1, of.Size(); axis >= 0; axis-- {
		view.Shape[axis] = s.mostly(shape[axis])
		view.Strides[axis] = s.mostly(stride * []int{1, 1, 1, -1, 2, 0}[s.below(6)])
		stride *= 2*shape[axis] + 1 - s.below(2)*(shape[axis]+1)
	}
	a := &descriptor{dtype: cInt32(of), ndim: cInt32(len(shape)), swapped: _Ctype__Bool(s.oneIn(8))}
	copy(dimensions(&a.shape)[:], view.Shape)
	copy(dimensions(&a.strides)[:], view.Strides)
	view.Data = unsafe.Pointer(a)
	if view.Check("") == nil && view.Size() > 0 {
		low, high := view.Extent()
		s.huge = s.huge || view.Size() > mostBytes
		if high-low <= mostBytes {
			memory, seed := s.guarded(high-low), s.below(256)
			for i := range memory {
				memory[i] = byte((i + 1) * seed >> (seed % 5))
			}
			a.data = unsafe.Pointer(&memory[-low])
		}
	}
	a.weak, a.huge, a.times = _Ctype__Bool(s.oneIn(8)), _Ctype__Bool(s.oneIn(16)), _Ctype__Bool(s.oneIn(32))
	if s.oneIn(16) {
		a.mask = s.array(dtype.Bool, shape)
	}
	if s.oneIn(64) {
		*[]*cInt32{&a.dtype, &a.ndim, &a.device}[s.below(3)] = []cInt32{-1, 65, math.MinInt32, 256 + 12}[s.below(4)]
	}
	return a
}

func (s *script) maybe(odds int, of dtype.Type, shape []int) *descriptor {
	if s.oneIn(odds) {
		return s.array(of, shape)
	}
	return nil
}

func (s *script) anyType() dtype.Type { return dtype.Type(1 + s.below(int(dtype.Count)-1)) }

func (s *script) anyShape() []int {
	shape := make([]int, s.below(4))
	for axis := range shape {
		shape[axis] = []int{2, 3, 1, 5, 17, 4, 0, 24}[s.below(8)]
	}
	return shape
}

func (s *script) ints(count, limit int) *cInt64 {
	values := make([]cInt64, array.MaxDims)
	for i := range count {
		values[i] = cInt64(s.mostly(s.below(limit)))
	}
	return &values[0]
}

func (s *script) request() *request {
	op := ops.Op(s.below(int(ops.OpCount)))
	s.shape = s.anyShape()
	r := &request{op: cInt32(s.mostly(int(op))), input: s.array(s.anyType(), s.shape), n: cInt64(s.mostly(s.below(4)))}
	if count := []int{1, 1, -1, 2, 0}[s.below(5)]; count >= 0 {
		r.axes, r.axis_count = s.ints(count, max(len(s.shape), 1)), cInt32(s.mostly(count))
	}
	r.keepdims, r.reverse, r.sorted = _Ctype__Bool(s.oneIn(4)), _Ctype__Bool(s.oneIn(4)), _Ctype__Bool(s.oneIn(2))
	r.missing, r.ddof = _Ctype__Bool(s.oneIn(16)), []_Ctype_double{0, 0, 0, 1, -1, _Ctype_double(math.NaN())}[s.below(6)]
	if s.oneIn(8) {
		r.dtype = cInt32(s.mostly(int(s.anyType())))
	}
	r.where, r.initial, r.mean = s.maybe(8, dtype.Bool, s.shape), s.maybe(8, s.anyType(), nil), s.maybe(16, s.anyType(), s.shape)
	if op > ops.Median && op <= ops.NanPercentile && op != ops.NanMedian || op == ops.Partition || op == ops.ArgPartition || s.oneIn(32) {
		r.ranks = s.array(dtype.Int8, []int{2}[:s.below(2)])
	}
	if s.oneIn(8) {
		r.variant = (*_Ctype_char)(unsafe.Pointer(unsafe.StringData([]string{"all\x00", "smallest\x00", "nearest\x00", "\xff\x00"}[s.below(4)])))
	}
	if s.oneIn(6) {
		r.stage, r.source, r.digit_bits = cInt32(s.mostly(1+s.below(4))), cInt32(s.mostly(int(s.anyType()))), cInt32(s.mostly(s.below(9)))
		r.source_masked, r.source_times = _Ctype__Bool(s.oneIn(4)), _Ctype__Bool(s.oneIn(8))
		r.brackets = s.maybe(2, dtype.Uint8, s.anyShape())
		if s.oneIn(2) {
			r.origin, r.extent = s.ints(len(s.shape), 3), s.ints(len(s.shape), 40)
		}
	}
	return r
}

func (s *script) addExpression(r *request) {
	operands, steps := make([]*descriptor, 1+s.below(4)), make([]expr.Call, 1+s.below(8))
	for i := range operands {
		operands[i] = s.array(s.anyType(), s.shape[s.below(2)*s.below(len(s.shape)+1):])
	}
	for i := range steps {
		steps[i].Function = int32(s.mostly(s.below(int(expr.FunctionCount))))
		if steps[i].Function == 0 || s.oneIn(8) {
			steps[i].Dtype = int32(s.mostly(int(s.anyType())))
		}
		for k := range steps[i].Args {
			steps[i].Args[k] = int32(s.mostly(len(operands) + i - 1 - s.below(len(operands)+i)))
		}
	}
	r.operands, r.operand_count = &operands[0], cInt32(min(s.mostly(len(operands)), len(operands)))
	r.steps, r.step_count = (*_Ctype_ndfold_step)(unsafe.Pointer(&steps[0])), cInt32(min(s.mostly(len(steps)), len(steps)))
	if s.oneIn(8) {
		r.where_step = cInt32(s.mostly(1 + s.below(len(steps))))
	}
}

// call asks for the results' sizes and then runs, into new memory or into `out`. A refusal must have a
// message, and the core may neither fail inside nor touch a guard page.
func (s *script) call(r *request) {
	var answer reply
	cancel := cInt32(1)
	for range 2 {
		if s.huge {
			r.cancel = &cancel
		}
		switch status := goRun(r, &answer); {
		case status == 0:
			return
		case status > 0 && status <= cInt32(fault.Internal):
			if kind, message := fault.Kind(status), borrowString(&answer.message[0]); kind == fault.Internal || kind == fault.OS || message == "" {
				s.Fatalf("status %d, %q, for %+v on %+v", status, message, *r, *r.input)
			}
			return
		}
		intoOut := s.oneIn(4)
		for i := range answer.results[:answer.count] {
			result := &answer.results[i]
			if result.size > mostBytes {
				return
			}
			result.array.data, result.capacity = unsafe.Pointer(&s.guarded(max(int(result.size), 1))[0]), result.size
			if intoOut {
				r.out[i] = s.array(dtype.Type(result.array.dtype), dimensions(&result.array.shape)[:result.array.ndim])
			}
		}
	}
}

// fuzz starts from random scripts, which a plain `go test` runs too.
func fuzz(f *testing.F, test func(*script)) {
	random := rand.NewChaCha8([32]byte{})
	for range 1000 {
		seed := make([]byte, 200)
		_, _ = random.Read(seed)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, bytes []byte) { test(&script{T: t, bytes: bytes}) })
}

func FuzzRequest(f *testing.F) { fuzz(f, func(s *script) { s.call(s.request()) }) }

func FuzzExpression(f *testing.F) {
	fuzz(f, func(s *script) {
		r := s.request()
		if s.oneIn(2) {
			*r = request{op: cInt32(ops.Evaluate), input: r.input, where: r.where}
		}
		s.addExpression(r)
		s.call(r)
	})
}
