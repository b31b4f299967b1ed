"""Loads the library, and turns its statuses, handles and buffers into Python's."""

import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import exceptions

Array = NDArray[Any]
Pointer = Any

# The wheel's build generates this module from gboost.h.
ffi: Any = import_module("._header", __package__).ffi
lib: Any = ffi.dlopen(str(Path(__file__).with_name("libgboost.so")))
NULL: Pointer = ffi.NULL


class Error(Exception):
    """A failure that the library reports."""


class ParameterError(Error, ValueError, TypeError):
    """An unknown name, or a value of the wrong range or type."""


class DataError(Error, ValueError):
    """Bad labels, weights or features."""


class FormatError(Error, ValueError):
    """Not a model, damaged, or from a newer release."""


class NotFittedError(Error, exceptions.NotFittedError):
    """The call needs a fitted model."""


_EXCEPTIONS: dict[int, type[Exception]] = {
    lib.GB_ERROR_ARGUMENT: ParameterError,
    lib.GB_ERROR_PARAMETER: ParameterError,
    lib.GB_ERROR_DATA: DataError,
    lib.GB_ERROR_NOT_FITTED: NotFittedError,
    lib.GB_ERROR_IO: OSError,
    lib.GB_ERROR_FORMAT: FormatError,
    lib.GB_ERROR_MEMORY: MemoryError,
}


class _Thread(threading.local):
    raised: BaseException | None = None


_thread = _Thread()


def _keep_exception(
    kind: type[BaseException], raised: BaseException, trace: TracebackType | None
) -> None:
    if _thread.raised is None:
        _thread.raised = raised.with_traceback(trace)


def callback(c_type: Any, on_error: int) -> Callable[[Callable[..., int]], Pointer]:
    """Makes a C callback. If it raises, C gets `on_error` and `call` raises instead."""
    return lambda function: ffi.callback(c_type, function, on_error, _keep_exception)


def call(function: Any, *arguments: Any) -> None:
    """Calls a fallible export, without the GIL, and raises if it fails."""
    error = ffi.new("gb_error *")
    status = function(*arguments, error)
    if (raised := _thread.raised) is not None:
        _thread.raised = None
        raise raised
    if status:
        message = ffi.string(error.message).decode(errors="replace")
        raise _EXCEPTIONS.get(status, Error)(message)


_DESTRUCTORS = {
    "gb_buffer **": lib.gb_buffer_free,
    "gb_data **": lib.gb_data_free,
    "gb_evaluation **": lib.gb_evaluation_free,
    "gb_model **": lib.gb_free,
    "gb_record **": lib.gb_record_free,
    "gb_results **": lib.gb_results_free,
}


class Slot:
    """An output argument for a handle, which it owns even if the call is interrupted."""

    def __init__(self, c_type: str) -> None:
        free = _DESTRUCTORS[c_type]
        self.out = ffi.gc(ffi.new(c_type), lambda out: free(out[0]))

    def handle(self) -> Pointer:
        return ffi.gc(self.out[0], lambda _, owner=self.out: None)


def construct(c_type: str, function: Any, *arguments: Any) -> Pointer:
    """Calls an export whose last output is a handle, which is freed once unused."""
    slot = Slot(c_type)
    call(function, *arguments, slot.out)
    return slot.handle()


def read_bytes(function: Any, *arguments: Any) -> bytes:
    buffer = construct("gb_buffer **", function, *arguments)
    return bytes(ffi.buffer(lib.gb_buffer_data(buffer), lib.gb_buffer_len(buffer)))


def read_text(function: Any, *arguments: Any) -> str:
    return read_bytes(function, *arguments).decode()


def read_list(function: Any, *arguments: Any) -> list[str]:
    return read_text(function, *arguments).split("\0")[:-1]


def read_numbers(function: Any, *arguments: Any) -> Array:
    """Calls an export that reports its length as gb_get does."""
    length = ffi.new("size_t *")
    call(function, *arguments, NULL, 0, length)
    out = np.empty(length[0])
    if out.size:
        call(function, *arguments, doubles(out), out.size, length)
    return out


def doubles(array: Array | None) -> Pointer:
    """A pointer into a contiguous array of float64, which it keeps alive."""
    return NULL if array is None else ffi.from_buffer("double[]", array)


def address(array: Array) -> Pointer:
    """The first element, whatever the strides. The caller keeps the array alive."""
    if array.flags.c_contiguous:
        return ffi.from_buffer(array)
    return ffi.cast("void *", array.ctypes.data)


def c_text(text: str | None) -> Pointer:
    if text is None:
        return NULL
    if "\0" in text:
        raise DataError(f"{text[:80]!r} has a NUL character, which text cannot hold")
    return text.encode()


def c_texts(texts: Sequence[str]) -> Pointer:
    """An array of C strings, which it keeps alive."""
    strings = [ffi.new("char[]", c_text(text)) for text in texts]
    return ffi.gc(ffi.new("char *[]", strings), lambda _, owner=strings: None)


def version() -> str:
    return str(ffi.string(lib.gb_version()).decode())
