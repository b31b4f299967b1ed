package gboost

// #include "bridge.h"
import "C"

import (
	"math/bits"
	"runtime"
	"strings"
	"unsafe"
)

// The conversions that can refuse a value may run only inside call.

func size(n int, name string) C.size_t {
	if n < 0 {
		refuse(ErrArgument, "%s is %d, but cannot be negative", name, n)
	}
	return C.size_t(n)
}

func length[T any](values []T) C.size_t { return C.size_t(len(values)) }

// first is nil for an empty slice, which C takes as an absent argument.
func first[T any](values []T) *T {
	if len(values) == 0 {
		return nil
	}
	return &values[0]
}

func address[T any](value *T) *C.char { return (*C.char)(unsafe.Pointer(value)) }

func doubles(values []float64) *C.double { return (*C.double)(first(values)) }

// view lends an array of the library's. It is nil for NULL.
func view(start *C.double, count C.size_t) []float64 {
	if start == nil {
		return nil
	}
	return unsafe.Slice((*float64)(start), count)
}

func appendText(to []byte, s string) []byte {
	if strings.IndexByte(s, 0) >= 0 {
		refuse(ErrArgument, "the string %.60q holds a NUL byte", s)
	}
	return append(append(to, s...), 0)
}

func text(s string) *C.char {
	return address(&appendText(make([]byte, 0, len(s)+1), s)[0])
}

func optionalText(s string) *C.char {
	if s == "" {
		return nil
	}
	return text(s)
}

// texts packs strings into one block, which must stay pinned while C reads the pointers.
func texts(values []string, pinner *runtime.Pinner) **C.char {
	total := len(values)
	for _, s := range values {
		total += len(s)
	}
	block, pointers := make([]byte, total), make([]*C.char, len(values))
	pinner.Pin(first(block))
	for i, s := range values {
		pointers[i] = address(&block[0])
		block = block[len(appendText(block[:0], s)):]
	}
	return first(pointers)
}

// dtype is arithmetic on constants, so that the compiler folds it and named types work too.
func dtype[T Number]() C.gb_dtype {
	var zero T
	width := bits.TrailingZeros(uint(unsafe.Sizeof(zero)))
	switch {
	case (zero+1)/2 != 0:
		return [...]C.gb_dtype{2: C.GB_F32, 3: C.GB_F64}[width]
	case zero-1 < 0:
		return [...]C.gb_dtype{C.GB_I8, C.GB_I16, C.GB_I32, C.GB_I64}[width]
	}
	return [...]C.gb_dtype{C.GB_U8, C.GB_U16, C.GB_U32, C.GB_U64}[width]
}

// maxResults is 512 GiB of float64. Go ends the process when an allocation fails.
const maxResults = 1 << 36

func newMatrix(rows, cols C.size_t) Matrix {
	if high, count := bits.Mul64(uint64(rows), uint64(cols)); high != 0 || count > maxResults {
		refuse(ErrMemory, "a result of %d x %d numbers is too large", rows, cols)
	}
	return Matrix{make([]float64, rows*cols), int(rows), int(cols)}
}

// readNumbers makes a call in the manner of gb_get twice: for the length, then for the numbers.
func readNumbers(
	get func(out *C.double, room C.size_t, count *C.size_t, e *C.gb_error) C.gb_status,
) (values []float64, err error) {
	err = call(func(e *C.gb_error) C.gb_status {
		var count C.size_t
		if status := get(nil, 0, &count, e); status != C.GB_OK {
			return status
		}
		values = newMatrix(count, 1).Values
		return get(doubles(values), count, &count, e)
	})
	return values, err
}

// withBuffer lends use the bytes of the buffer that get makes.
func withBuffer(get func(**C.gb_buffer, *C.gb_error) C.gb_status, use func([]byte) error) error {
	var buffer *C.gb_buffer
	if err := call(func(e *C.gb_error) C.gb_status { return get(&buffer, e) }); err != nil {
		return err
	}
	defer C.gb_buffer_free(buffer)
	return use(unsafe.Slice((*byte)(C.gb_buffer_data(buffer)), C.gb_buffer_len(buffer)))
}

func readText(get func(**C.gb_buffer, *C.gb_error) C.gb_status) (s string, err error) {
	err = withBuffer(get, func(content []byte) error {
		s = string(content)
		return nil
	})
	return s, err
}

// splitList parts strings that each end in NUL.
func splitList(list string, err error) ([]string, error) {
	if list == "" {
		return nil, err
	}
	return strings.Split(list[:len(list)-1], "\x00"), err
}
