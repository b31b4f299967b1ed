package gboost

// #include "bridge.h"
import "C"

import (
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// field says where one feature lies in a struct.
type field struct {
	name string
	// missing is text or the bytes of a number, or empty.
	missing string
	dtype   C.gb_dtype
	offset  uintptr
	size    uintptr
	// isPointer is for a *T, and valid is the offset of a sql.Null's flag, or 0.
	isPointer bool
	valid     uintptr
}

const timeType = C.GB_I64 | C.GB_TIME

var numberTypes = map[reflect.Kind]C.gb_dtype{
	reflect.Float64: C.GB_F64, reflect.Float32: C.GB_F32, reflect.Bool: C.GB_U8,
	reflect.Int: dtype[int](), reflect.Int64: C.GB_I64, reflect.Int32: C.GB_I32,
	reflect.Int16: C.GB_I16, reflect.Int8: C.GB_I8,
	reflect.Uint: dtype[uint](), reflect.Uint64: C.GB_U64, reflect.Uint32: C.GB_U32,
	reflect.Uint16: C.GB_U16, reflect.Uint8: C.GB_U8,
}

// setType reports whether a type can be a feature, and gives the type of its values.
func (f *field) setType(t reflect.Type) (reflect.Type, bool) {
	if t.Kind() == reflect.Pointer {
		f.isPointer, t = true, t.Elem()
	} else if t.Kind() == reflect.Struct && t.NumField() == 2 &&
		t.Field(1).Name == "Valid" && t.Field(1).Type.Kind() == reflect.Bool {
		f.valid, t = f.offset+t.Field(1).Offset, t.Field(0).Type
	}
	var known bool
	f.dtype, known = numberTypes[t.Kind()]
	f.size = t.Size()
	switch {
	case t == reflect.TypeFor[time.Duration]():
		f.dtype |= C.GB_DURATION | C.GB_NANOSECONDS
	case t == reflect.TypeFor[time.Time]():
		f.dtype, known = timeType, true
	case t.Kind() == reflect.String:
		f.dtype, known = C.GB_STRING_VIEW, true
	}
	return t, known
}

// setMissing reads the option of a tag.
func (f *field) setMissing(t reflect.Type, option string) {
	word, found := strings.CutPrefix(option, "missing=")
	value := reflect.New(t).Elem()
	var err error
	switch {
	case !found:
		refuse(ErrArgument, "field %q: the option %q is not missing=VALUE", f.name, option)
	case t.Kind() == reflect.String:
		f.missing = word
		return
	case value.CanFloat():
		var number float64
		number, err = strconv.ParseFloat(word, t.Bits())
		value.SetFloat(number)
	case value.CanInt():
		var number int64
		number, err = strconv.ParseInt(word, 10, t.Bits())
		value.SetInt(number)
	case value.CanUint():
		var number uint64
		number, err = strconv.ParseUint(word, 10, t.Bits())
		value.SetUint(number)
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		refuse(ErrArgument, "field %q: %q is not a %v that can mean missing", f.name, word, t)
	}
	f.missing = string(unsafe.Slice((*byte)(value.Addr().UnsafePointer()), f.size))
}

// fieldsOf lists the features in a struct that starts at an offset. It may run only inside call.
func fieldsOf(t reflect.Type, start uintptr) (fields []field) {
	if t.Kind() != reflect.Struct {
		refuse(ErrArgument, "a record must be a struct, not %v", t)
	}
	for i := range t.NumField() {
		member := t.Field(i)
		tag, isTagged := member.Tag.Lookup("gboost")
		name, option, hasOption := strings.Cut(tag, ",")
		if name == "" {
			name = member.Name
		}
		f := field{name: name, offset: start + member.Offset}
		values, known := f.setType(member.Type)
		switch {
		case tag == "-":
		case known && (isTagged || member.IsExported()):
			if hasOption {
				f.setMissing(values, option)
			}
			fields = append(fields, f)
		case isTagged:
			refuse(ErrArgument, "field %q: a %v cannot be a feature", name, member.Type)
		case member.Anonymous && member.Type.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(member.Type, f.offset)...)
		}
	}
	return fields
}

// place gives the address of the field's value in a record, or nil if it has none.
func (f *field) place(record unsafe.Pointer) unsafe.Pointer {
	at := unsafe.Add(record, f.offset)
	switch {
	case f.isPointer:
		return *(*unsafe.Pointer)(at)
	case f.valid != 0 && !*(*bool)(unsafe.Add(record, f.valid)):
		return nil
	}
	return at
}
