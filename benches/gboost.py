"""Calls gboost through its C interface. GBOOST_LIBRARY names another build to load."""

import ctypes
import os
from ctypes import byref, c_int32, c_size_t, c_ssize_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .harness import ROOT

Array = NDArray[Any]

VALUE, PROBABILITY, RAW, LEAF, SHAP, SHAP_INTERACTION = range(6)
# GB_TIME | GB_DAYS
DAYS = 256 | 458752
DTYPES = ["f8", "f4", "i4", "i8", "u1", "i1", "i2", "u2", "u4", "u8"]


def library_path() -> Path:
    return Path(os.environ.get("GBOOST_LIBRARY", ROOT / "target/release/libgboost.so"))


@cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(library_path())
    loaded.gb_buffer_data.restype = c_void_p
    loaded.gb_buffer_len.restype = c_size_t
    return loaded


def _argument(value: Any) -> Any:
    match value:
        case str():
            return value.encode()
        case int():
            return c_size_t(value)
        case float():
            return ctypes.c_double(value)
        case np.ndarray():
            return c_void_p(value.ctypes.data)
    return value


def call(name: str, *arguments: Any) -> None:
    """Calls a fallible export, adding its error argument, and raises if it fails.

    An int is passed as size_t, a str as UTF-8 and an array as its address.
    """
    error = ctypes.create_string_buffer(512)
    if getattr(library(), name)(*map(_argument, arguments), error):
        raise RuntimeError(f"{name}: {error.value.decode()}")


def dtype_code(array: Array) -> c_int32:
    return c_int32(DTYPES.index(array.dtype.str[1:]))


class Handle:
    """Owns a C object, and can be passed wherever C wants the pointer."""

    destructor: str

    def __init__(self) -> None:
        self._as_parameter_ = c_void_p()
        self.out = byref(self._as_parameter_)
        self._free = getattr(library(), self.destructor)

    def __del__(self) -> None:
        self._free(self._as_parameter_)


class Data(Handle):
    """Borrows a NumPy matrix or a SciPy CSR or CSC matrix; fields are label and so on."""

    destructor = "gb_data_free"

    def __init__(self, x: Any, **fields: Array | None) -> None:
        super().__init__()
        self.x = x
        if isinstance(x, np.ndarray):
            strides = map(c_ssize_t, x.strides)
            call("gb_data_dense", x, dtype_code(x), *x.shape, *strides, self.out)
        else:
            layout = c_int32(["csr", "csc"].index(x.format))
            places = (x.indptr, x.indices, dtype_code(x.indices))
            values = (x.data, dtype_code(x.data))
            call("gb_data_sparse", layout, *places, *values, *x.shape, x.nnz, self.out)
        for field, given in fields.items():
            if given is not None:
                doubles = np.ascontiguousarray(given, np.float64)
                call("gb_data_set", self, field, doubles, doubles.size)


class DatedData(Data):
    """Borrows a matrix as a table, in which some columns are days since 1970."""

    def __init__(self, x: Array, label: Array, dates: tuple[int, ...]) -> None:
        Handle.__init__(self)
        self.x = x
        call("gb_data_table", len(x), self.out)
        for index, column in enumerate(x.T):
            dtype = c_int32(dtype_code(x).value | (DAYS if index in dates else 0))
            stride = c_ssize_t(x.strides[0])
            call("gb_data_add_numbers", self, None, column, dtype, stride, None)
        call("gb_data_set", self, "label", label, len(x))


class Buffer(Handle):
    destructor = "gb_buffer_free"

    def __bytes__(self) -> bytes:
        start, length = library().gb_buffer_data(self), library().gb_buffer_len(self)
        return ctypes.string_at(start, length)


class Model(Handle):
    destructor = "gb_free"

    @classmethod
    def create(cls, params: str) -> Self:
        model = cls()
        call("gb_create", params, model.out)
        return model

    @classmethod
    def imported(cls, form: str, content: bytes) -> Self:
        model = cls()
        call("gb_import", form, content, len(content), model.out)
        return model

    def set_params(self, params: str) -> None:
        call("gb_set_params", self, params)

    def fit(self, train: Data, valid: Data | None = None) -> Self:
        call("gb_fit_data", self, train, valid)
        return self

    def predict(self, data: Data, kind: int = VALUE, stages: int = 0) -> Array:
        """Rows x width."""
        width = c_size_t()
        call("gb_output_width", self, c_int32(kind), stages, byref(width))
        out = np.empty((data.x.shape[0], width.value))
        call("gb_predict_data", self, data, c_int32(kind), stages, out, out.size)
        return out

    def get(self, name: str) -> Array:
        length = c_size_t()
        call("gb_get", self, name, None, 0, byref(length))
        out = np.empty(length.value)
        call("gb_get", self, name, out, out.size, byref(length))
        return out

    def texts(self, name: str) -> list[str]:
        buffer = Buffer()
        call("gb_get_text", self, name, buffer.out)
        return bytes(buffer).decode().split("\0")[:-1]

    def export(self, form: str, options: str | None = None) -> bytes:
        buffer = Buffer()
        call("gb_export", self, form, options, buffer.out)
        return bytes(buffer)
