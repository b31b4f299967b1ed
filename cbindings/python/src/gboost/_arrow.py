"""Tables that offer Arrow's C stream, such as those of Polars and pyarrow."""

import ctypes
from typing import Any

from ._library import NULL, DataError, Pointer, call, callback, construct, ffi, lib

_capsule_pointer = ctypes.PYFUNCTYPE(
    ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))


def has_stream(X: Any) -> bool:
    """A lone column has one too, but is not a table."""
    return hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", ())) != 1


def _stream(capsule: Any) -> Pointer:
    return ffi.cast("void **", _capsule_pointer(capsule, b"arrow_array_stream"))


@callback("gb_open_fn", 1)
def open_stream(out: Pointer, user: Pointer) -> int:
    """`user` holds a source of streams, or a function that makes one."""
    source = ffi.from_handle(user)
    if not has_stream(source) and callable(source):
        source = source()
    if not has_stream(source):
        raise DataError(
            f"a {type(source).__name__} offers no Arrow stream: give a function that "
            "returns a pyarrow.RecordBatchReader, or anything with __arrow_c_stream__"
        )
    capsule = source.__arrow_c_stream__()
    # Arrow's way to move a stream: copy its five pointers, and clear the old `release`.
    stream = _stream(capsule)
    ffi.memmove(out, stream, 5 * ffi.sizeof("void *"))
    stream[3] = NULL
    return 0


class ArrowTable:
    """The library's reading of a stream. It serves one Data."""

    def __init__(self, X: Any) -> None:
        capsule = X.__arrow_c_stream__()
        stream = ffi.cast("void *", _stream(capsule))
        self.handle = construct("gb_data **", lib.gb_data_arrow, stream)
        shape = ffi.new("size_t[2]")
        call(lib.gb_data_shape, self.handle, shape, shape + 1)
        self.shape: tuple[int, int] = (shape[0], shape[1])
