"""Python values as parameter strings, and back."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._library import ParameterError

_TOKEN = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([^\s=,:\[\]{}]+)(=?)""")
_NUMBER = re.compile(r"-?\d[\d.]*(e[-+]?\d+)?")
_KEYWORDS = {"none": "None", "true": "True", "false": "False"}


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


def _python_token(token: re.Match[str]) -> str:
    quoted, word, is_name = token.groups()
    if is_name:
        return f", {word!r}: "
    if quoted or _NUMBER.fullmatch(word):
        return token[0]
    return _KEYWORDS.get(word, repr(word))


def from_text(text: str) -> dict[str, Any]:
    """Reads a parameter string that the library wrote."""
    pairs = _TOKEN.sub(_python_token, text).lstrip(", ")
    return dict(ast.literal_eval(f"{{{pairs}}}"))
