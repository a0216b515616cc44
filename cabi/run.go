package main

// #include "ndfold.h"
import "C"

import (
	"runtime/debug"
	"sync"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/ops"
)

var calls = sync.Pool{New: func() any { return new(ops.Call) }}

//export goRun
func goRun(request *C.ndfold_request, reply *C.ndfold_reply) C.int32_t {
	if runSmall(request, reply) {
		return C.NDFOLD_OK
	}
	if status, done := runSmallStep(request, reply); done {
		return status
	}
	call := calls.Get().(*ops.Call)
	needsRoom, err := run(call, request, reply)
	calls.Put(call)
	if needsRoom {
		return C.NDFOLD_NEEDS_ROOM
	}
	return report(err, &reply.message[0])
}

func run(call *ops.Call, request *C.ndfold_request, reply *C.ndfold_reply) (needsRoom bool, err error) {
	debug.SetPanicOnFault(true)
	defer fault.Recover(&err)
	if err := configure(); err != nil {
		return false, err
	}
	if err := readRequest(call, request); err != nil {
		return false, err
	}
	if err := call.Describe(); err != nil {
		return false, err
	}
	reply.count = C.int32_t(call.NumResults)
	if call.Fresh {
		if fits, err := placeResults(call, reply); !fits {
			return err == nil, err
		}
	} else if !call.Out[0].Given() || call.Out[1].Given() != (call.NumResults == 2) {
		return false, fault.New(fault.Type, "out must be %s for %s", outForms[call.NumResults], call.Op)
	}
	return false, call.Run()
}

var outForms = [...]string{1: "one array", 2: "a pair of arrays"}

// placeResults describes the results in the reply, and points the call at the memory there.
func placeResults(call *ops.Call, reply *C.ndfold_reply) (fits bool, err error) {
	fits, call.Zeroed = true, bool(reply.results[0].zeroed)
	for i := range call.NumResults {
		result, place, out := &call.Results[i], &reply.results[i], &call.Out[i]
		size, ok := array.Bytes(result.Shape, result.Type)
		if !ok {
			return false, fault.New(fault.Memory, "a result of shape %s is too large", array.ShapeString(result.Shape))
		}
		out.Data, out.Shape, out.Strides = place.array.data, result.Shape, result.Strides
		out.Device, out.Type, out.Times = call.Input.Device, result.Type, result.Times
		writeView(&place.array, out)
		place.size, place.wants_zeros = C.int64_t(size), C.bool(call.WantsZeros)
		fits = fits && out.Data != nil && place.size <= place.capacity
	}
	return fits, nil
}
