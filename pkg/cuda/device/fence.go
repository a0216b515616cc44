//go:build cuda

package device

/*
#include "driver.h"
*/
import "C"

import "gorgonia.org/cu"

// A Fence marks a point in a stream's work. The zero Fence has always been passed.
type Fence uintptr

// Fence marks the end of what has been enqueued. A stream that records a graph runs nothing, and gives the zero Fence.
func (q *Queue) Fence() Fence {
	if q.isRecording(q.stream) {
		return 0
	}
	return q.record()
}

func (q *Queue) record() Fence {
	event := q.takeEvent()
	if q.err != nil {
		return 0
	}
	if !q.note("recording an event", event.Record(q.stream)) {
		q.returnEvent(event)
		return 0
	}
	return handleAs[Fence](event)
}

// Passed reports whether the work before a fence has ended, well or badly, after waiting for it if asked to.
// Once it has said so, the fence is spent.
func (q *Queue) Passed(fence Fence, wait bool) bool {
	if fence == 0 {
		return true
	}
	if event := handleAs[C.CUevent](fence); wait {
		C.cuEventSynchronize(event)
	} else if C.cuEventQuery(event) == C.CUDA_ERROR_NOT_READY {
		return false
	}
	q.returnEvent(handleAs[cu.Event](fence))
	return true
}

// Precede makes another stream's later work wait for what has been enqueued here. The host does not wait.
func (q *Queue) Precede(other Stream) {
	if q.isRecording(q.stream) != q.isRecording(handleAs[cu.Stream](other)) {
		q.refuseInGraph("an array from another stream, or a list")
	} else if fence := q.record(); fence != 0 {
		event := handleAs[cu.Event](fence)
		q.note("ordering two streams", handleAs[cu.Stream](other).Wait(event, 0))
		q.returnEvent(event)
	}
}

// WaitForDevice returns when the work of every stream is done.
func (q *Queue) WaitForDevice() { q.note("waiting for the device", cu.Synchronize()) }

func (q *Queue) takeEvent() cu.Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	if last := len(q.idleEvents) - 1; last >= 0 {
		event := q.idleEvents[last]
		q.idleEvents = q.idleEvents[:last]
		return event
	}
	event, err := cu.MakeEvent(cu.DisableTiming)
	q.note("creating an event", err)
	return event
}

func (q *Queue) returnEvent(event cu.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idleEvents = append(q.idleEvents, event)
}
