"""Python values as parameter strings, and back."""

import ast
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._library import ParameterError


def _plain(value: Any, name: str) -> Any:
    """The value in built-in types, whose repr the library reads."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    for kind in (str, int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, Mapping):
        return {_plain(key, name): _plain(item, name) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [_plain(item, name) for item in value]
    if hasattr(value, "to_numpy"):
        return _plain(value.to_numpy(), name)
    raise ParameterError(f"{name} cannot take the value {value!r}")


def value_text(value: Any, name: str) -> str:
    return repr(_plain(value, name))


def to_text(params: Mapping[str, Any]) -> str:
    return repr({name: _plain(value, name) for name, value in params.items()})


def from_typed(items: list[str]) -> dict[str, Any]:
    """Reads the library's list of names, types and values."""
    return {
        name: value if kind == "text" else ast.literal_eval(value)
        for name, kind, value in zip(items[::3], items[1::3], items[2::3], strict=True)
    }
