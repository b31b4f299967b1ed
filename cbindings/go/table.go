package gboost

// #include "bridge.h"
import "C"

import (
	"math"
	"runtime"
	"slices"
	"time"
	"unsafe"
)

// Column is one column for [Table].
type Column struct {
	name string
	rows int
	// start is the memory to borrow, or nil.
	start *C.char
	add   func(*C.gb_data, *runtime.Pinner, *C.gb_error) C.gb_status
}

// Table makes data from columns of equal length. Name every column, or none.
func Table(columns ...Column) (*Data, error) {
	if len(columns) == 0 {
		return nil, failure(ErrArgument, "a table needs at least one column")
	}
	rows := columns[0].rows
	d, err := emptyData(rows).build(func(out **C.gb_data, e *C.gb_error) C.gb_status {
		return C.gb_data_table(C.size_t(rows), out, e)
	})
	if err != nil {
		return nil, err
	}
	for i, column := range columns {
		err := d.edit(func(pinner *runtime.Pinner, e *C.gb_error) C.gb_status {
			switch {
			case column.add == nil:
				refuse(ErrArgument, "column %d is a zero Column", i)
			case column.rows != rows:
				refuse(ErrData, "column %d (%q) has %d rows, but the first has %d",
					i, column.name, column.rows, rows)
			}
			d.borrow(column.start)
			return column.add(d.c, pinner, e)
		})
		if err != nil {
			d.Close()
			return nil, err
		}
	}
	return d, nil
}

// FromArrow makes a table from a stream of Arrow record batches. The argument points to a C struct
// ArrowArrayStream, such as arrow-go's cdata package fills. The stream is read to its end and
// released, even on failure. Its batches may be kept until Close.
func FromArrow(stream unsafe.Pointer) (*Data, error) {
	var out *C.gb_data
	err := call(func(e *C.gb_error) C.gb_status {
		return C.gb_data_arrow((*C.ArrowArrayStream)(stream), &out, e)
	})
	if err != nil {
		return nil, err
	}
	return adoptData(out), nil
}

// sentinel returns a copy of the one optional value that means missing.
func sentinel[T any](missing []T) *T {
	switch len(missing) {
	case 0:
		return nil
	case 1:
	default:
		refuse(ErrArgument, "a column takes one value that means missing, not %d", len(missing))
	}
	value := missing[0]
	return &value
}

// Numbers borrows a column of numbers. NaN is missing, and so is the value missing, if given.
func Numbers[T Number](name string, values []T, missing ...T) Column {
	return Member(name, values, itself, missing...)
}

func itself[T any](value *T) *T { return value }

// Durations borrows a column of lengths of time. The value missing, if given, is missing.
func Durations(name string, values []time.Duration, missing ...time.Duration) Column {
	return numbers(C.GB_DURATION|C.GB_NANOSECONDS, name, values, itself, missing)
}

// overflows reports whether a time is outside the years 1678 to 2262, which nanoseconds span.
func overflows(t time.Time) bool { return !t.IsZero() && !time.Unix(0, t.UnixNano()).Equal(t) }

// Times copies a column of points in time, whatever their locations. The zero time is missing.
func Times(name string, values []time.Time) Column {
	unit, count := C.gb_dtype(C.GB_NANOSECONDS), time.Time.UnixNano
	if slices.ContainsFunc(values, overflows) {
		unit, count = C.GB_MICROSECONDS, time.Time.UnixMicro
	}
	counts := make([]int64, len(values))
	for i, t := range values {
		if counts[i] = count(t); t.IsZero() {
			counts[i] = math.MinInt64
		}
	}
	return numbers(C.GB_TIME|unit, name, counts, itself, []int64{math.MinInt64})
}

// Member is [Numbers] for a member of each of a slice of structs, which it borrows in place.
// The function returns that member's address, as in func(p *Person) *int { return &p.Age }.
func Member[R any, T Number](name string, records []R, member func(*R) *T, missing ...T) Column {
	return numbers(0, name, records, member, missing)
}

func numbers[R any, T Number](
	meaning C.gb_dtype, name string, records []R, member func(*R) *T, missing []T,
) Column {
	start := address(first(records))
	add := func(d *C.gb_data, _ *runtime.Pinner, e *C.gb_error) C.gb_status {
		var value *T
		stride := unsafe.Sizeof(records[0])
		if start != nil {
			value = member(&records[0])
			if offset := uintptr(unsafe.Pointer(value)) - uintptr(unsafe.Pointer(start)); offset >= stride {
				refuse(ErrArgument, "column %q: the member does not lie inside its record", name)
			}
		}
		absent := address(sentinel(missing))
		return C.bridge_add_numbers(d, optionalText(name), address(value), dtype[T]()|meaning,
			C.ptrdiff_t(stride), absent, e)
	}
	return Column{name, len(records), start, add}
}

// Coded borrows a categorical column in which firstCode + i stands for levels[i]. Any other code
// must be NaN or the value missing.
func Coded[T Number](name string, codes []T, levels []string, firstCode int32, missing ...T) Column {
	return coded(0, name, codes, levels, firstCode, missing)
}

// Ordered is [Coded] for levels in rising order, which trees split as they do numbers.
func Ordered[T Number](name string, codes []T, levels []string, firstCode int32, missing ...T) Column {
	return coded(C.GB_ORDERED, name, codes, levels, firstCode, missing)
}

func coded[T Number](
	meaning C.gb_dtype, name string, codes []T, levels []string, firstCode int32, missing []T,
) Column {
	start := address(first(codes))
	add := func(d *C.gb_data, pinner *runtime.Pinner, e *C.gb_error) C.gb_status {
		absent := address(sentinel(missing))
		return C.bridge_add_coded(d, optionalText(name), start, dtype[T]()|meaning,
			C.ptrdiff_t(unsafe.Sizeof(codes[0])), absent,
			texts(levels, pinner), length(levels), C.int32_t(firstCode), e)
	}
	return Column{name, len(codes), start, add}
}

// Strings is a categorical column of text. White space around a string is ignored. Blank strings
// are missing, and so is the text missing, if given.
func Strings(name string, values []string, missing ...string) Column {
	add := func(d *C.gb_data, pinner *runtime.Pinner, e *C.gb_error) C.gb_status {
		var absent *C.char
		if value := sentinel(missing); value != nil {
			absent = text(*value)
		}
		return C.gb_data_add_strings(d, optionalText(name), texts(values, pinner),
			C.ptrdiff_t(unsafe.Sizeof(absent)), absent, e)
	}
	return Column{name, len(values), nil, add}
}
