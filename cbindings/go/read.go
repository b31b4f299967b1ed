package gboost

// #include "bridge.h"
import "C"

import (
	"context"
	"runtime"
	"runtime/cgo"
	"unsafe"
)

// unguided reads with a model that is not fitted, since only a model carries a cancel callback.
func unguided(read func(*Model) (*Data, error)) (*Data, error) {
	m, err := New("")
	if err != nil {
		return nil, err
	}
	defer m.Close()
	return read(m)
}

func (m *Model) read(
	ctx context.Context, create func(*C.gb_model, **C.gb_data, *C.gb_error) C.gb_status,
) (*Data, error) {
	return ask(m, func(c *C.gb_model) (*Data, error) {
		var out *C.gb_data
		err := (&hooks{ctx: ctx}).run(c, func(e *C.gb_error) C.gb_status { return create(c, &out, e) })
		if err != nil {
			return nil, err
		}
		return adoptData(out), nil
	})
}

// ReadData reads a table from delimited text, such as a CSV file. The options are those of
// gb_data_read, such as "label=price ignore=[id]". To score a file, use [Model.ReadData].
func ReadData(ctx context.Context, path, options string) (*Data, error) {
	return unguided(func(m *Model) (*Data, error) { return m.ReadData(ctx, path, options) })
}

// ReadData is the function [ReadData], but that a fitted model has each column read as the kind
// that it was fitted on.
func (m *Model) ReadData(ctx context.Context, path, options string) (*Data, error) {
	return m.read(ctx, func(c *C.gb_model, out **C.gb_data, e *C.gb_error) C.gb_status {
		return C.gb_data_read(text(path), text(options), c, out, e)
	})
}

// OpenStream fills in a C struct ArrowArrayStream that starts at the first row. An error or a
// panic fails the call that needed the rows.
type OpenStream func(stream unsafe.Pointer) error

// opener holds a pointer so that it has a block of memory, and so a cleanup, to itself.
type opener struct{ handle *cgo.Handle }

// Stream makes data from Arrow batches that need not fit in memory, and are read again for each
// pass. The options are those of gb_data_stream. To score a stream, use [Model.Stream].
func Stream(ctx context.Context, open OpenStream, options string) (*Data, error) {
	return unguided(func(m *Model) (*Data, error) { return m.Stream(ctx, open, options) })
}

// Stream is to the function [Stream] what [Model.ReadData] is to [ReadData].
func (m *Model) Stream(ctx context.Context, open OpenStream, options string) (*Data, error) {
	handle := cgo.NewHandle(open)
	d, err := m.read(ctx, func(c *C.gb_model, out **C.gb_data, e *C.gb_error) C.gb_status {
		return C.bridge_stream(C.uintptr_t(handle), text(options), c, out, e)
	})
	if err != nil {
		handle.Delete()
		return nil, err
	}
	d.opener = &opener{&handle}
	runtime.AddCleanup(d.opener, cgo.Handle.Delete, handle)
	return d, nil
}

//export gboostOpen
func gboostOpen(handle C.uintptr_t, stream unsafe.Pointer) C.int32_t {
	open := cgo.Handle(handle).Value().(OpenStream)
	return (&hooks{ctx: context.Background()}).invoke(func() error { return open(stream) })
}
