// Package fault holds the errors that reach users, each with the kind that picks its Python exception.
package fault

import (
	"errors"
	"fmt"
)

// Kind classifies an error. The values are the C ABI's statuses, so 0 is left for success.
type Kind int32

// The kinds of error.
const (
	Type Kind = iota + 1
	Value
	Axis
	Overflow
	Memory
	OS
	Device
	Cancelled
	Internal
)

// Error is a failure whose message names its cause.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// New formats an error of the given kind.
func New(kind Kind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of err, which is Internal for an error from elsewhere.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Internal
}

// Recover, when deferred, turns a panic into *err. Under debug.SetPanicOnFault that covers
// memory that went away, such as a mapped file that was truncated.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case interface{ Addr() uintptr }:
		*err = New(OS, "the array's memory at %#x cannot be reached: was its file truncated or unmapped?", cause.Addr())
	default:
		*err = New(Internal, "internal error in ndfold: %v", cause)
	}
}
