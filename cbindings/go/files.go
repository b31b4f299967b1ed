package gboost

// #include "bridge.h"
import "C"

import (
	"context"
	"io"
	"unsafe"
)

// Save writes a fitted model to a file. A failed save leaves the old file whole.
func (m *Model) Save(path string) error {
	_, err := ask(m, func(c *C.gb_model) (any, error) {
		return nil, call(func(e *C.gb_error) C.gb_status { return C.gb_save(c, text(path), e) })
	})
	return err
}

// Load reads the file that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	return newModel(func(out **C.gb_model, e *C.gb_error) C.gb_status {
		return C.gb_load(text(path), out, e)
	})
}

// WriteTo writes the bytes that Save would. It implements [io.WriterTo].
func (m *Model) WriteTo(w io.Writer) (int64, error) { return m.Export(w, "gboost", "") }

// Read reads what [Model.WriteTo] wrote, up to the end of r.
func Read(r io.Reader) (*Model, error) { return Import(r, "gboost") }

// Export writes a fitted model as "gboost", "json", "dot", "c", "html", "lightgbm" or "onnx",
// with options such as "tree=3". It returns the number of bytes written.
func (m *Model) Export(w io.Writer, format, options string) (written int64, err error) {
	_, err = ask(m, func(c *C.gb_model) (any, error) {
		export := func(out **C.gb_buffer, e *C.gb_error) C.gb_status {
			return C.gb_export(c, text(format), text(options), out, e)
		}
		return nil, withBuffer(export, func(content []byte) error {
			n, err := w.Write(content)
			if written = int64(n); err != nil {
				return causedBy(ErrIO, "writing the model", err)
			}
			return nil
		})
	})
	return written, err
}

// Report returns the "html" export, with its options, and with how the model does on data.
func (m *Model) Report(ctx context.Context, d *Data, options string) (string, error) {
	return compute(ctx, m, d, func(c *C.gb_model, page *string, _ *C.gb_error) C.gb_status {
		*page = given(readText(func(out **C.gb_buffer, e *C.gb_error) C.gb_status {
			return C.gb_report(c, d.c, text(options), out, e)
		}))
		return C.GB_OK
	})
}

// Import reads a "gboost", "lightgbm" or "xgboost" model, up to the end of r.
func Import(r io.Reader, format string) (*Model, error) {
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, causedBy(ErrIO, "reading the model", err)
	}
	start := unsafe.Pointer(first(content))
	return newModel(func(out **C.gb_model, e *C.gb_error) C.gb_status {
		return C.gb_import(text(format), start, length(content), out, e)
	})
}
