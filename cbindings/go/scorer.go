package gboost

// #cgo noescape bridge_predict_records
// #cgo nocallback bridge_predict_records
// #include "bridge.h"
import "C"

import (
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"
)

// Scorer scores structs of type R with a model as it was when the Scorer was made. It takes no
// lock, and so has no Close: the collector frees it.
type Scorer[R any] struct{ layout *layout }

type layout struct {
	fields    []field
	rawScores int
	// micros is for records with a time that nanoseconds cannot hold.
	nanos, micros *C.gb_record
}

// NewScorer matches the exported fields of R to a fitted model's features, as a table's columns
// are. A tag such as `gboost:"area"` or `gboost:"area,missing=-1"` names a field, and `gboost:"-"`
// leaves it out. A field may be a number, bool, string, [time.Time] or [time.Duration], a pointer
// to one, or a type such as sql.NullString. Untagged fields of other types are left out.
func NewScorer[R any](m *Model) (*Scorer[R], error) {
	return ask(m, func(c *C.gb_model) (*Scorer[R], error) {
		l := &layout{rawScores: rawScores(c)}
		err := call(func(*C.gb_error) C.gb_status {
			l.fields = fieldsOf(reflect.TypeFor[R](), 0)
			l.nanos = l.describe(c, C.GB_NANOSECONDS)
			if slices.ContainsFunc(l.fields, func(f field) bool { return f.dtype == timeType }) {
				l.micros = l.describe(c, C.GB_MICROSECONDS)
			}
			return C.GB_OK
		})
		return &Scorer[R]{l}, err
	})
}

func (l *layout) describe(c *C.gb_model, unit C.gb_dtype) (record *C.gb_record) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var cell C.bridge_cell
	fields := make([]C.gb_field, len(l.fields))
	for i, f := range l.fields {
		start := C.size_t(uintptr(i) * unsafe.Sizeof(cell))
		fields[i] = C.gb_field{
			name: text(f.name), dtype: f.dtype | C.GB_OPTIONAL, offset: start,
			length_offset: start + C.size_t(unsafe.Offsetof(cell.length)),
			flag_offset:   start + C.size_t(unsafe.Offsetof(cell.is_present)),
		}
		if f.dtype == timeType {
			fields[i].dtype |= unit
		}
		if f.missing != "" {
			fields[i].missing = unsafe.Pointer(first(append([]byte(f.missing), 0)))
			pinner.Pin(fields[i].missing)
		}
		pinner.Pin(fields[i].name)
	}
	must(func(e *C.gb_error) C.gb_status {
		size := length(fields) * C.size_t(unsafe.Sizeof(cell))
		return C.gb_record_create(c, first(fields), length(fields), size, &record, e)
	})
	runtime.AddCleanup(l, func(r *C.gb_record) { C.gb_record_free(r) }, record)
	return record
}

// Predict scores one record into out, which needs [Model.Width] values. It allocates nothing.
func (s *Scorer[R]) Predict(record *R, kind Output, out []float64) error {
	if record == nil {
		return failure(ErrArgument, "the record is nil")
	}
	return s.PredictAll(unsafe.Slice(record, 1), nil, kind, out)
}

// PredictAll scores records into out, a row for each. The offset is nil, or has a number for each
// raw score of each record. For thousands of records, a [Table] is faster.
func (s *Scorer[R]) PredictAll(records []R, offset []float64, kind Output, out []float64) error {
	if s == nil || s.layout == nil {
		return failure(ErrArgument, "the scorer is nil, or was not made by NewScorer")
	}
	start := unsafe.Pointer(unsafe.SliceData(records))
	return s.layout.predict(start, len(records), unsafe.Sizeof(records[0]), offset, kind, out)
}

// scratch holds records as C may read them.
type scratch struct {
	cells []C.bridge_cell
	text  []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (l *layout) predict(
	start unsafe.Pointer, rows int, stride uintptr, offset []float64, kind Output, out []float64,
) (err error) {
	if len(offset) > 0 {
		err = checkOffset(len(offset), rows*l.rawScores)
	}
	s := scratches.Get().(*scratch)
	// As in predictRow, only a failure gets a gb_error.
	for cause := (*C.gb_error)(nil); err == nil; cause = new(C.gb_error) {
		record := l.nanos
		if !s.fill(l.fields, start, rows, stride, false) {
			record = l.micros
			s.fill(l.fields, start, rows, stride, true)
		}
		status := C.bridge_predict_records(C.uintptr_t(uintptr(unsafe.Pointer(record))),
			first(s.cells), length(s.cells), address(first(s.text)), C.size_t(rows),
			doubles(offset), C.gb_output(kind), doubles(out), length(out), cause)
		if status == C.GB_OK {
			break
		}
		if cause != nil {
			err = errorOf(status, cause)
		}
	}
	scratches.Put(s)
	runtime.KeepAlive(l)
	return err
}

// fill copies records in, and reports whether their times fit the unit.
func (s *scratch) fill(fields []field, start unsafe.Pointer, rows int, stride uintptr, micros bool) bool {
	cells, text := slices.Grow(s.cells[:0], rows*len(fields))[:rows*len(fields)], s.text[:0]
	for row := range rows {
		record, cells := unsafe.Add(start, uintptr(row)*stride), cells[row*len(fields):]
		for i := range fields {
			f, cell := &fields[i], &cells[i]
			at := f.place(record)
			cell.is_present, cell.is_text = 1, 0
			switch {
			case at == nil:
				cell.is_present = 0
			case f.dtype == C.GB_STRING_VIEW:
				value := *(*string)(at)
				cell.value, cell.length, cell.is_text = C.uint64_t(len(text)), C.size_t(len(value)), 1
				text = append(text, value...)
			case f.dtype != timeType:
				copy((*[8]byte)(unsafe.Pointer(&cell.value))[:], unsafe.Slice((*byte)(at), f.size))
			case (*time.Time)(at).IsZero():
				cell.is_present = 0
			case micros:
				cell.value = C.uint64_t((*time.Time)(at).UnixMicro())
			case overflows(*(*time.Time)(at)):
				return false
			default:
				cell.value = C.uint64_t((*time.Time)(at).UnixNano())
			}
		}
	}
	s.cells, s.text = cells, text
	return true
}
