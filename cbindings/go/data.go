package gboost

// #include "bridge.h"
import "C"

import (
	"math/bits"
	"runtime"
	"unsafe"
)

// Data is features, with labels, weights and names. It borrows the slices of numeric features,
// which must not change before Close, and copies everything else. Any number of calls may read it
// at once. Changing it during one of them fails with [ErrInUse].
type Data struct {
	rows int
	*dataState
}

// dataState is apart from Data so that it can outlive it, and be freed by its cleanup.
type dataState struct {
	resource
	c        *C.gb_data
	borrowed []*C.char
	pinner   runtime.Pinner
	// opener is a stream's callback, which lasts while any data refers to it.
	opener *opener
}

// Field names a per-row field of a data set.
type Field string

// The fields that [Data.Set] takes.
const (
	Label  Field = "label"
	Labels Field = "labels" // Several targets: rows x targets, row-major.
	Event  Field = "event"  // For survival: 1 if the label is the time of the event, 0 if censored.
	Weight Field = "weight"
	Offset Field = "offset" // Start scores: rows x raw outputs, row-major.
	Group  Field = "group"  // The id of each row's group or query.
)

// Layout says whether a matrix is stored, or compressed, row by row or column by column.
type Layout int32

// The two layouts. For a sparse matrix they are CSR and CSC.
const (
	RowMajor    Layout = C.GB_CSR
	ColumnMajor Layout = C.GB_CSC
)

func emptyData(rows int, borrowed ...*C.char) *Data {
	state := &dataState{}
	state.open = true
	state.free = func() {
		C.gb_data_free(state.c)
		state.pinner.Unpin()
		state.borrowed = nil
	}
	for _, start := range borrowed {
		state.borrow(start)
	}
	d := &Data{rows, state}
	runtime.AddCleanup(d, (*dataState).close, state)
	return d
}

// adoptData takes over data that the library has made.
func adoptData(c *C.gb_data, borrowed ...*C.char) *Data {
	var rows C.size_t
	C.gb_data_shape(c, &rows, nil, nil)
	d := emptyData(int(rows), borrowed...)
	d.c = c
	return d
}

func (s *dataState) borrow(start *C.char) {
	s.pinner.Pin(start)
	s.borrowed = append(s.borrowed, start)
}

func (d *Data) build(create func(**C.gb_data, *C.gb_error) C.gb_status) (*Data, error) {
	var c *C.gb_data
	if err := call(func(e *C.gb_error) C.gb_status { return create(&c, e) }); err != nil {
		d.Close()
		return nil, err
	}
	d.c = c
	return d, nil
}

// Dense borrows a matrix of rows x cols. NaN is missing.
func Dense[T Number](x []T, rows, cols int, layout Layout) (*Data, error) {
	if high, count := bits.Mul(uint(rows), uint(cols)); high != 0 || count != uint(len(x)) {
		return nil, failure(ErrArgument, "x has %d values, not %d x %d", len(x), rows, cols)
	}
	switch layout {
	case RowMajor:
		return Strided(x, rows, cols, cols, 1)
	case ColumnMajor:
		return Strided(x, rows, cols, 1, rows)
	}
	return nil, failure(ErrArgument, "layout is %d, not RowMajor or ColumnMajor", layout)
}

// Strided borrows the matrix whose element (i, j) is x[i*rowStride + j*colStride].
func Strided[T Number](x []T, rows, cols, rowStride, colStride int) (*Data, error) {
	start := address(first(x))
	return emptyData(rows, start).build(func(out **C.gb_data, e *C.gb_error) C.gb_status {
		height, width := size(rows, "rows"), size(cols, "cols")
		down, across := size(rowStride, "rowStride"), size(colStride, "colStride")
		// In floating point, the sum cannot wrap and is exact for any index that exists.
		last := float64(rows-1)*float64(down) + float64(cols-1)*float64(across)
		if rows > 0 && cols > 0 && last >= float64(len(x)) {
			refuse(ErrArgument, "x has %d values, but the matrix reaches index %.0f", len(x), last)
		}
		element := C.size_t(unsafe.Sizeof(x[0]))
		return C.bridge_dense(start, dtype[T](), height, width,
			C.ptrdiff_t(down*element), C.ptrdiff_t(across*element), out, e)
	})
}

// Sparse borrows a CSR or CSC matrix, in which absent entries are 0 and NaN is missing.
func Sparse[I Index, T Number](
	offsets, indices []I, values []T, rows, cols int, layout Layout,
) (*Data, error) {
	lines := rows
	if layout == ColumnMajor {
		lines = cols
	}
	if len(offsets)-1 != lines {
		return nil, failure(ErrArgument, "offsets has %d items, not %d + 1", len(offsets), lines)
	}
	if len(indices) != len(values) {
		return nil, failure(ErrArgument, "there are %d indices for %d values", len(indices), len(values))
	}
	o, i, v := address(first(offsets)), address(first(indices)), address(first(values))
	return emptyData(rows, o, i, v).build(func(out **C.gb_data, e *C.gb_error) C.gb_status {
		return C.bridge_sparse(C.gb_layout(layout), o, i, dtype[I](), v, dtype[T](),
			size(rows, "rows"), size(cols, "cols"), length(values), out, e)
	})
}

// Rows returns the number of rows.
func (d *Data) Rows() int { return d.rows }

// Cols returns the number of columns, or 0 once the data is closed.
func (d *Data) Cols() int {
	var cols C.size_t
	_ = d.read(func() error {
		C.gb_data_shape(d.c, nil, &cols, nil)
		return nil
	})
	return int(cols)
}

// Close ends the borrowing, once the calls that are using the data return. It returns nil.
func (d *Data) Close() error {
	if d != nil && d.dataState != nil {
		d.close()
	}
	return nil
}

var errNoData = failure(ErrArgument, "the data is nil, or was not made by this package")

func (d *Data) read(f func() error) error {
	if d == nil || d.dataState == nil {
		return errNoData
	}
	defer runtime.KeepAlive(d)
	return d.use("data", f)
}

// readIfAny is read for data that may be left out.
func (d *Data) readIfAny(f func(*C.gb_data) error) error {
	if d == nil {
		return f(nil)
	}
	return d.read(func() error { return f(d.c) })
}

// edit makes a call that changes the data. The pinner lasts for that call.
func (d *Data) edit(f func(*runtime.Pinner, *C.gb_error) C.gb_status) error {
	if d == nil || d.dataState == nil {
		return errNoData
	}
	defer runtime.KeepAlive(d)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	return d.change("data", func() error {
		return call(func(e *C.gb_error) C.gb_status { return f(&pinner, e) })
	})
}

// Set copies in one field, replacing any earlier values.
func (d *Data) Set(field Field, values []float64) error {
	return d.edit(func(_ *runtime.Pinner, e *C.gb_error) C.gb_status {
		return C.gb_data_set(d.c, text(string(field)), doubles(values), length(values), e)
	})
}

// SetGroups copies in the field [Group] from ids of any type. 64-bit integers stay distinct.
func SetGroups[T Number](d *Data, ids []T) error {
	return d.edit(func(_ *runtime.Pinner, e *C.gb_error) C.gb_status {
		return C.bridge_set_groups(d.c, address(first(ids)), dtype[T](), length(ids), e)
	})
}

// SetFeatureNames names the columns. If a model and data both have names, they match by name.
func (d *Data) SetFeatureNames(names []string) error { return d.setNames("feature_names", names) }

// SetClassNames names the labels 0, 1, 2 and so on.
func (d *Data) SetClassNames(names []string) error { return d.setNames("class_names", names) }

func (d *Data) setNames(field string, names []string) error {
	return d.edit(func(pinner *runtime.Pinner, e *C.gb_error) C.gb_status {
		return C.gb_data_set_names(d.c, text(field), texts(names, pinner), length(names), e)
	})
}

// Split deals rows into folds. For each row it returns the split that tests it, or a negative
// number. The options are those of gb_split, such as "cv=5" or "test_size=0.25 stratify=true".
func (d *Data) Split(options string) (folds []int32, err error) {
	err = d.read(func() error {
		folds = make([]int32, d.rows)
		return call(func(e *C.gb_error) C.gb_status {
			return C.gb_split(d.c, text(options), (*C.int32_t)(first(folds)), length(folds), e)
		})
	})
	if err != nil {
		return nil, err
	}
	return folds, nil
}

// Fold returns the two sides of one split. They borrow the same slices as d, and may outlive it.
func (d *Data) Fold(folds []int32, fold int32) (train, test *Data, err error) {
	err = d.read(func() error {
		var trainC, testC *C.gb_data
		err := call(func(e *C.gb_error) C.gb_status {
			return C.gb_data_fold(d.c, (*C.int32_t)(first(folds)), length(folds), C.int32_t(fold),
				&trainC, &testC, e)
		})
		if err != nil {
			return err
		}
		train, test = adoptData(trainC, d.borrowed...), adoptData(testC, d.borrowed...)
		train.opener, test.opener = d.opener, d.opener
		return nil
	})
	return train, test, err
}
