package gboost

// #include "bridge.h"
import "C"

import "fmt"

// Status is a kind of failure. Test for one with [errors.Is].
type Status int32

// The statuses of the C library, then those of this package.
const (
	ErrArgument  Status = C.GB_ERROR_ARGUMENT
	ErrParameter Status = C.GB_ERROR_PARAMETER
	ErrData      Status = C.GB_ERROR_DATA
	ErrNotFitted Status = C.GB_ERROR_NOT_FITTED
	ErrBuffer    Status = C.GB_ERROR_BUFFER
	ErrIO        Status = C.GB_ERROR_IO
	ErrFormat    Status = C.GB_ERROR_FORMAT
	ErrMemory    Status = C.GB_ERROR_MEMORY
	ErrCancelled Status = C.GB_ERROR_CANCELLED
	ErrInternal  Status = C.GB_ERROR_INTERNAL
	ErrClosed    Status = -1
	ErrInUse     Status = -2
)

var statusNames = map[Status]string{
	ErrArgument:  "bad argument",
	ErrParameter: "bad parameter",
	ErrData:      "bad data",
	ErrNotFitted: "not fitted",
	ErrBuffer:    "output too short",
	ErrIO:        "input or output failed",
	ErrFormat:    "not a valid model",
	ErrMemory:    "out of memory",
	ErrCancelled: "cancelled",
	ErrInternal:  "internal error",
	ErrClosed:    "closed",
	ErrInUse:     "in use",
}

func (s Status) Error() string { return "gboost: " + statusNames[s] }

// Error is the type of every error from this package.
type Error struct {
	Status  Status
	Message string
	// Cause is the error of a context, callback, reader or writer, or nil.
	Cause error
}

func (e *Error) Error() string { return "gboost: " + e.Message }

// Is reports whether target is the error's status.
func (e *Error) Is(target error) bool { return target == error(e.Status) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

func failure(status Status, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func causedBy(status Status, what string, cause error) error {
	return &Error{status, what + ": " + cause.Error(), cause}
}

// refusal unwinds from the conversion of a bad argument to the call that it was meant for.
type refusal struct{ err error }

func refuse(status Status, format string, args ...any) {
	panic(refusal{failure(status, format, args...)})
}

// call makes one C call, and turns its status or a refused argument into an error.
func call(f func(*C.gb_error) C.gb_status) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case refusal:
			err = value.err
		default:
			panic(value)
		}
	}()
	var cause C.gb_error
	if status := f(&cause); status != C.GB_OK {
		return errorOf(status, &cause)
	}
	return nil
}

// must is call from inside another call, which fails with it.
func must(f func(*C.gb_error) C.gb_status) { given(0, call(f)) }

func errorOf(status C.gb_status, cause *C.gb_error) error {
	return &Error{Status: Status(status), Message: C.GoString(&cause.message[0])}
}

// given returns a value from inside a call, which fails if there is an error instead.
func given[T any](value T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return value
}
