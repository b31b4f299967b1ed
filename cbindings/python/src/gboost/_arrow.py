"""Tables that offer Arrow's C stream, such as those of Polars and pyarrow."""

import ctypes
from typing import Any

from ._library import call, construct, ffi, lib

_capsule_pointer = ctypes.PYFUNCTYPE(
    ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))


def has_stream(X: Any) -> bool:
    """A lone column has one too, but is not a table."""
    return hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", ())) != 1


class ArrowTable:
    """The library's reading of a stream. It serves one Data."""

    def __init__(self, X: Any) -> None:
        capsule = X.__arrow_c_stream__()
        stream = ffi.cast("void *", _capsule_pointer(capsule, b"arrow_array_stream"))
        self.handle = construct("gb_data **", lib.gb_data_arrow, stream)
        shape = ffi.new("size_t[2]")
        call(lib.gb_data_shape, self.handle, shape, shape + 1)
        self.shape: tuple[int, int] = (shape[0], shape[1])
