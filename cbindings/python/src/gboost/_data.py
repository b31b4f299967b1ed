"""Features with their labels, events, weights, offsets and groups."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._arrow import ArrowTable, open_stream
from ._columns import DTYPES, TEXT_KINDS, Column, borrowable
from ._features import Table, feature_names, is_arrow, is_frame, read_features
from ._fields import (
    as_array,
    as_doubles,
    class_names,
    distinct,
    fold_numbers,
    group_numbers,
    has_several_targets,
    positions,
    split_events,
)
from ._hooks import hooked
from ._library import (
    NULL,
    Array,
    DataError,
    Pointer,
    Slot,
    address,
    c_text,
    c_texts,
    call,
    construct,
    doubles,
    ffi,
    lib,
)
from ._model_state import ModelState, Path, c_path
from ._params import to_text


class Data:
    """Rows for a Model. Numeric features are borrowed: do not change them meanwhile.

    X is an array, a SciPy sparse matrix, a data frame, an Arrow table or one row as a
    dict. Columns may be numbers, text, categories, dates or durations. Text labels are
    numbered in sorted order, or in the order of `classes`. A `y` of rows x targets gives
    several targets. For survival, `y` is the time and `event` is 1, or 0 if censored.
    """

    _has_text_labels = False
    _has_several_targets = False
    # What a stream is opened with, which must outlive the handle.
    _source: Any = None

    def __init__(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        group: ArrayLike | None = None,
        event: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        classes: ArrayLike | None = None,
    ) -> None:
        if names is None and is_frame(X) and not is_arrow(X):
            names = feature_names(X)
        features = read_features(X, by_name=names is None and is_frame(X))
        self.shape: tuple[int, int] = features.shape
        self._borrowed: list[Array] = []
        if isinstance(features, np.ndarray):
            self._open_dense(features)
        elif isinstance(features, Table):
            self._open_table(features)
        elif isinstance(features, ArrowTable):
            self._handle = features.handle
        else:
            self._open_sparse(features)
        if names is not None:
            self._set_names(b"feature_names", names)
        y, event = split_events(y, event)
        if y is not None:
            self._set_labels(as_array(y, "y"), classes)
        if event is not None:
            self._set(b"event", as_doubles(event, "event"))
        if weight is not None:
            self._set(b"weight", as_doubles(weight, "weight"))
        if offset is not None:
            self.set_offset(offset)
        if group is not None:
            self._set(b"group", group_numbers(group))

    @classmethod
    def read(cls, path: Path, model: ModelState | None = None, **options: Any) -> Self:
        """Reads a CSV or other delimited file. `label="price"` names the target.

        Given a fitted model, each column is read as the kind that it was fitted on.
        With `stream=True`, the file is read again for each pass and never held.
        """
        return cls._from_source(lib.gb_data_read, (c_path(path),), model, options)

    @classmethod
    def stream(
        cls, source: Any, model: ModelState | None = None, **options: Any
    ) -> Self:
        """Rows that need not fit in memory, with the options of `read`.

        `source` is a function that returns a new Arrow stream of the same rows each
        time, or an object whose `__arrow_c_stream__` does.
        """
        opener = (open_stream, ffi.new_handle(source))
        return cls._from_source(lib.gb_data_stream, opener, model, options)

    @classmethod
    def _from_source(
        cls, function: Any, source: Any, model: ModelState | None, options: Any
    ) -> Self:
        data = object.__new__(cls)
        like = hooked((ModelState() if model is None else model)._handle)
        question = (*source, c_text(to_text(options)), like)
        data._handle = construct("gb_data **", function, *question)
        data._source = source
        shape = ffi.new("size_t[2]")
        call(lib.gb_data_shape, data._handle, shape, shape + 1)
        data.shape = (shape[0], shape[1])
        data._has_several_targets = np.size(options.get("label")) > 1
        return data

    def __len__(self) -> int:
        return self.shape[0]

    def __reduce__(self) -> Any:
        raise TypeError("Data borrows its arrays, so it cannot be pickled or copied")

    def set_offset(self, offset: ArrayLike) -> None:
        """Replaces the offsets: one for each row, or rows x raw outputs."""
        self._set_table(b"offset", offset, "offset")

    def split(self, **options: Any) -> Array:
        """Each row's fold, or a negative number if none tests it.

        Options: cv or test_size, shuffle, random_state, stratify, ordered.
        """
        folds = np.empty(len(self), np.int32)
        out = ffi.from_buffer("int32_t[]", folds)
        call(lib.gb_split, self._handle, c_text(to_text(options)), out, folds.size)
        return folds

    def fold(self, folds: ArrayLike, fold: int = 0) -> tuple[Self, Self]:
        """The training and test rows of one fold. Both share these features."""
        train, test = Slot("gb_data **"), Slot("gb_data **")
        call(
            lib.gb_data_fold,
            self._handle,
            *fold_numbers(folds),
            fold,
            train.out,
            test.out,
        )
        return self._part(train), self._part(test)

    def _part(self, slot: Slot) -> Self:
        part = object.__new__(type(self))
        vars(part).update(vars(self), _handle=slot.handle())
        rows = ffi.new("size_t *")
        call(lib.gb_data_shape, part._handle, rows, ffi.NULL)
        part.shape = (rows[0], self.shape[1])
        return part

    def _borrow(self, values: Array) -> Pointer:
        self._borrowed.append(values)
        return address(values)

    def _open_dense(self, X: Array) -> None:
        layout = (self._borrow(X), DTYPES[X.dtype], *X.shape, *X.strides)
        self._handle = construct("gb_data **", lib.gb_data_dense, *layout)

    def _open_sparse(self, X: Any) -> None:
        index = np.promote_types(X.indptr.dtype, X.indices.dtype)
        offsets = np.ascontiguousarray(X.indptr, index)
        indices = np.ascontiguousarray(X.indices, index)
        values = np.ascontiguousarray(borrowable(X.data))
        lines = X.shape[X.format == "csc"]
        if len(offsets) != lines + 1 or not 0 <= X.nnz <= min(
            len(indices), len(values)
        ):
            raise DataError(
                "the arrays of the sparse matrix are shorter than it claims"
            )
        self._handle = construct(
            "gb_data **",
            lib.gb_data_sparse,
            lib.GB_CSC if X.format == "csc" else lib.GB_CSR,
            self._borrow(offsets),
            self._borrow(indices),
            DTYPES[index],
            self._borrow(values),
            DTYPES[values.dtype],
            *X.shape,
            X.nnz,
        )

    def _open_table(self, table: Table) -> None:
        self._handle = construct("gb_data **", lib.gb_data_table, len(self))
        for column in table.columns:
            self._add(column)

    def _add(self, column: Column) -> None:
        values, levels = column.values, column.levels
        if values.shape != (len(self),):
            raise DataError(f"a column has shape {values.shape}, not ({len(self)},)")
        kind = DTYPES[values.dtype] | column.flags
        missing = NULL
        if column.missing is not None:
            missing = ffi.from_buffer(np.array([column.missing], values.dtype))
        cells = (NULL, self._borrow(values), kind, values.strides[0], missing)
        if levels is None:
            call(lib.gb_data_add_numbers, self._handle, *cells)
        else:
            coding = (c_texts(levels), len(levels), 0)
            call(lib.gb_data_add_coded, self._handle, *cells, *coding)

    def _set(self, field: bytes, values: Array) -> None:
        call(lib.gb_data_set, self._handle, field, doubles(values), values.size)

    def _set_table(self, field: bytes, table: ArrayLike, what: str) -> None:
        """The library sees only a count, so it would take a transposed table."""
        values = as_doubles(table, what, 2)
        if len(values) != len(self):
            raise DataError(f"{what} has {len(values)} rows, but X has {len(self)}")
        self._set(field, values)

    def _set_names(self, field: bytes, names: Sequence[str]) -> None:
        call(lib.gb_data_set_names, self._handle, field, c_texts(names), len(names))

    def _set_labels(self, y: Array, classes: ArrayLike | None) -> None:
        if has_several_targets(y):
            if classes is not None:
                raise DataError("classes go with one label a row, and y has several")
            self._set_table(b"labels", y, "y")
            self._has_several_targets = True
            return
        if classes is None and y.ndim == 1 and y.dtype.kind in TEXT_KINDS:
            found = distinct(y, "y")
            if any(isinstance(label, str | bytes) for label in found):
                classes = found
        if classes is not None and y.ndim == 1:
            self._has_text_labels = True
            y = positions(y, np.asarray(classes), "y")
            self._set_names(b"class_names", class_names(np.asarray(classes)))
        self._set(b"label", as_doubles(y, "y"))


def as_data(
    X: Any,
    y: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    names: Sequence[str] | None = None,
) -> Data:
    if not isinstance(X, Data):
        return Data(X, y, offset=offset, names=names)
    if y is not None or offset is not None:
        raise TypeError("give y and offset to Data, not beside it")
    return X
