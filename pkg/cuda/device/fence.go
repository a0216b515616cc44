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
	if _, running := q.identify(); !running {
		return 0
	}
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
	var waitFlag C.int
	if wait {
		waitFlag = 1
	}
	if C.check_event(handleAs[C.CUevent](fence), waitFlag) == C.CUDA_ERROR_NOT_READY {
		return false
	}
	q.returnEvent(handleAs[cu.Event](fence))
	return true
}

// Precede makes another stream's later work wait for what has been enqueued here. The host does not wait.
func (q *Queue) Precede(other Stream) {
	if fence := q.Fence(); fence != 0 {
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
