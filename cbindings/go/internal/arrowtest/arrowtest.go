// Package arrowtest makes an Arrow stream for the tests, which cannot use cgo themselves.
package arrowtest

/*
#include "../../../../tests/c/arrow.h"

static const double x[] = {1, 2, 3, 4};
static const void *buffers[] = {NULL, x};
static struct ArrowSchema field;
static struct ArrowArray column;
static struct arrow_source source;

static void *open_stream(void) {
    field = arrow_field("x", "g");
    column = arrow_array(4, 2, buffers);
    source = arrow_table(&field, 1, &column, 1);
    return arrow_open(&source);
}

static void fill(void *stream) { *(struct ArrowArrayStream *)stream = *(struct ArrowArrayStream *)open_stream(); }

static int unreleased(void) { return source.unreleased; }
*/
import "C"

import "unsafe"

// Open returns a stream of one batch of four rows and one column.
func Open() unsafe.Pointer { return C.open_stream() }

// Fill is Open into a stream of the caller's.
func Fill(stream unsafe.Pointer) { C.fill(stream) }

// Unreleased counts the parts of that stream that the consumer still holds.
func Unreleased() int { return int(C.unreleased()) }
