// Package gboost fits and scores gradient-boosted decision trees through the gboost C library,
// which it finds with pkg-config.
//
// Every function and method is safe for concurrent use. Close frees an object's C memory, at once
// or when the calls that are using it return, and later calls fail with [ErrClosed].
package gboost

// #cgo pkg-config: gboost
// #include "bridge.h"
import "C"

// Version returns the version of the C library, such as "0.1.0".
func Version() string { return C.GoString(C.gb_version()) }

// Number is any type of element that the library reads in place.
type Number interface {
	~float64 | ~float32 | Index | ~int8 | ~int16 | ~uint8 | ~uint16
}

// Index is any type of index of a sparse matrix.
type Index interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Matrix is a row-major table of results.
type Matrix struct {
	Values     []float64
	Rows, Cols int
}

// Row returns row i, which shares the matrix's memory.
func (m Matrix) Row(i int) []float64 { return m.Values[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols] }
