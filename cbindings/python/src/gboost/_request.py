"""Scores a dict or a one-row pandas frame as a C struct, with no table in between.

This is only a short cut. Whatever it cannot do, or the library refuses, is left to the
general path, which has the last word on every answer and error.
"""

import math
import struct
import sys
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._columns import (
    DTYPES,
    LARGEST_EXACT,
    Column,
    cell_column,
    level_name,
    pandas_column,
)
from ._fields import as_doubles
from ._library import NULL, Array, Pointer, c_text, call, construct, doubles, ffi, lib

Form = tuple[int, str]
"""A field's type, as the library and as `struct` name it."""

_TEXT_BYTES = 255
_TEXT: Form = (lib.GB_FIXED_TEXT, f"{_TEXT_BYTES}s")
_DOUBLE: Form = (lib.GB_F64, "d")
_FLOAT: Form = (lib.GB_F32, "f")
# Requests come from outside, so their shapes must not pile up.
_MOST_LAYOUTS = 32
# Stands for a cell that only the general reader of columns understands.
_UNUSUAL = object()


class _Typed(NamedTuple):
    form: Form
    value: Any


class _Layout(NamedTuple):
    record: Pointer
    packer: struct.Struct


_known_levels: dict[int, list[str]] = {}


def _levels(categories: Any) -> list[str]:
    """Kept for as long as the categories, which frames of one type share."""
    if (names := _known_levels.get(id(categories))) is None:
        names = [level_name(level) for level in categories.tolist()]
        # Raises, as the general path would, for a bad name that this row does not use.
        c_text("".join(names))
        weakref.finalize(categories, _known_levels.pop, id(categories), None)
        _known_levels[id(categories)] = names
    return names


def _extension_cell(array: Any, pandas: Any) -> Any:
    dtype = array.dtype
    if type(dtype) is pandas.CategoricalDtype:
        names, code = _levels(dtype.categories), array.codes.item()
        return None if code < 0 else names[code]
    if dtype.type is str or dtype.kind in "iub" or dtype.type is np.float64:
        cell = array[0]
        if isinstance(cell, np.generic):
            return cell.item()
        return None if cell is pandas.NA else cell
    return _UNUSUAL


def _frame_cells(frame: Any) -> list[Any]:
    """From pandas' blocks. Its public ways to a row take several times the whole call."""
    cells, pandas = [_UNUSUAL] * frame.shape[1], sys.modules["pandas"]
    for block in frame._mgr.blocks:
        values = block.values
        if type(values) is not np.ndarray:
            found = [_extension_cell(values, pandas)]
        elif values.dtype == np.float32:
            found = [_Typed(_FLOAT, value) for value in values.ravel().tolist()]
        elif values.dtype in DTYPES or values.dtype.kind == "O":
            found = values.ravel().tolist()
        else:
            continue
        for at, cell in zip(block.mgr_locs.as_array.tolist(), found, strict=False):
            cells[at] = cell
    return cells


def _only_cell(column: Column) -> _Typed | str | None:
    value = column.values[0]
    if value == column.missing:
        return None
    if column.levels is not None:
        return str(column.levels[value])
    form = (DTYPES[value.dtype] | column.flags, f"{value.itemsize}s")
    return _Typed(form, value.tobytes())


def _is_usual(cell: Any) -> bool:
    kind = type(cell)
    if kind is int:
        return bool(-LARGEST_EXACT < cell < LARGEST_EXACT)
    return kind is str or kind is float or cell is None or kind in (_Typed, bool)


def _read(X: Any) -> tuple[tuple[Any, ...], list[Any]]:
    """Names, and cells that are all usual."""
    is_dict = isinstance(X, dict)
    names = tuple(X if is_dict else X.columns.tolist())
    cells = list(X.values()) if is_dict else _frame_cells(X)
    for at, cell in enumerate(cells):
        if type(cell) is not str and type(cell) is not float and not _is_usual(cell):
            column = (
                cell_column(cell, "") if is_dict else pandas_column(X.iloc[:, at], "")
            )
            cells[at] = _only_cell(column)
    return names, cells


class RequestScorer:
    """The layouts of the requests that one model has seen. Threads may share it."""

    def __init__(self, model: Pointer) -> None:
        self.model = model
        self._layouts: dict[tuple[tuple[str, ...], tuple[Form, ...]], _Layout] = {}
        self._widths: dict[int, int] = {}
        self._latest: tuple[Form, ...] = ()

    def width(self, kind: int) -> int:
        """Kept, since asking would be a large share of the time for one row."""
        if (width := self._widths.get(kind)) is None:
            out = ffi.new("size_t *")
            call(lib.gb_output_width, self.model, kind, 0, out)
            self._widths[kind] = width = int(out[0])
        return width

    def predict(self, X: Any, kind: int, offset: ArrayLike | None) -> Array | None:
        """1 x width, or None if the general path must be taken."""
        try:
            names, cells = _read(X)
            key = names, self._encode(cells)
            record, packer = self._layouts.get(key) or self._describe(*key)
            out = np.empty((1, width := self.width(kind)))
            start = NULL if offset is None else self._offset(offset)
            row = ffi.from_buffer(packer.pack(*cells))
            call(
                lib.gb_predict_records, record, row, 1, start, kind, doubles(out), width
            )
        except Exception:  # noqa: BLE001
            return None
        return out

    def _offset(self, offset: ArrayLike) -> Pointer:
        values = as_doubles(offset, "offset", 2)
        if len(values) != 1 or values.size != self.width(lib.GB_OUTPUT_RAW):
            raise ValueError("not the offsets of one row")
        return doubles(values)

    def _encode(self, cells: list[Any]) -> tuple[Form, ...]:
        """Makes each cell what `struct` packs, and gives its form."""
        latest, forms = self._latest, [_DOUBLE] * len(cells)
        for at, cell in enumerate(cells):
            if type(cell) is str:
                forms[at], cells[at] = _TEXT, (text := cell.encode())
                if len(text) > _TEXT_BYTES or 0 in text or text[-1:].isspace():
                    raise ValueError("a field of fixed width would cut the text")
            elif type(cell) is _Typed:
                forms[at], cells[at] = cell
            elif cell is None or cell != cell:  # noqa: PLR0124
                # Either form is missing. Keeping to one spares a layout for each mix of gaps.
                if at < len(latest) and latest[at] is _TEXT:
                    forms[at], cells[at] = _TEXT, b""
                else:
                    cells[at] = math.nan
        self._latest = latest = tuple(forms)
        return latest

    def _describe(self, names: tuple[str, ...], forms: tuple[Form, ...]) -> _Layout:
        if not all(isinstance(name, str) for name in names):
            raise TypeError("the columns have no names")
        texts = [ffi.new("char[]", c_text(name)) for name in names]
        fields, size = ffi.new("gb_field[]", len(names)), 0
        for field, text, (dtype, code) in zip(fields, texts, forms, strict=True):
            field.name, field.dtype, field.offset = text, dtype, size
            field.width = _TEXT_BYTES if dtype == lib.GB_FIXED_TEXT else 0
            size += struct.calcsize(code)
        described = (self.model, fields, len(names), size)
        layout = _Layout(
            construct("gb_record **", lib.gb_record_create, *described),
            struct.Struct("=" + "".join(code for _, code in forms)),
        )
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        self._layouts[names, forms] = layout
        return layout
