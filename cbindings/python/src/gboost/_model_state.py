"""A model's handle: its parameters, its facts and its files."""

import os
from typing import Any, Literal, Self, overload

from ._hooks import Loss, clone
from ._library import (
    NULL,
    Array,
    NotFittedError,
    ParameterError,
    Pointer,
    c_text,
    call,
    construct,
    ffi,
    lib,
    read_bytes,
    read_list,
    read_numbers,
    read_text,
)
from ._metrics import Metrics, named_scoring, renamed
from ._params import from_typed, to_text

Feature = int | str
Path = str | bytes | os.PathLike[str]


def not_negative(value: int, name: str) -> int:
    if value < 0:
        raise ParameterError(f"{name} is {value}: expected 0 or more")
    return value


def c_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("the path has a NUL character")
    return encoded


class ModelState:
    # A handle is never changed, only replaced, so threads may share a model freely.
    _handle: Pointer
    _loss: Loss | None = None
    _metrics: Metrics | None = None
    # What to call the functions that the fit recorded.
    _score_names: dict[str, str] | None = None
    # Replayed on unpickling: a model file lacks n_jobs and later changes.
    _changes: tuple[str, ...] = ()
    _codes_known: tuple[Pointer, bool] = (None, False)

    def __init__(self, params: str = "", /, **named: Any) -> None:
        self._handle = construct("gb_model **", lib.gb_create, NULL)
        self.set_params(params, **named)

    @classmethod
    def _own(cls, handle: Pointer) -> Self:
        model = object.__new__(cls)
        model._handle = handle
        return model

    def set_params(self, params: str = "", /, **named: Any) -> Self:
        """Changes only the parameters named. On an error, none changes."""
        loss, metrics = self._loss, self._metrics
        if "scoring" in named:
            named["scoring"], metrics = named_scoring(named["scoring"])
        if callable(named.get("loss")):
            loss, named["loss"] = named["loss"], "custom"
        changes = [text for text in (params, named and to_text(named)) if text]
        handle = clone(self._handle)
        for text in changes:
            call(lib.gb_set_params, handle, c_text(text))
        self._handle, self._loss, self._metrics = handle, loss, metrics
        self._changes = (*(x for x in self._changes if x not in changes), *changes)
        return self

    @property
    def params(self) -> dict[str, Any]:
        """The parameters of the next fit."""
        return from_typed(self._texts(b"param_values"))

    def param(self, name: str) -> Any:
        (value,) = from_typed(self._texts(c_text(f"param_values:{name}"))).values()
        return value

    @property
    def task(self) -> str:
        """Of the next fit: "classification", "regression", "survival" and so on."""
        return self._texts(b"task")[0]

    @property
    def link(self) -> str:
        """Of the fit, or else of the loss: "identity", "log", "logit" and so on."""
        return self._texts(b"link")[0]

    def get(self, name: str) -> Array:
        """A numeric fact, named as for gb_get: "train_score", "classes" and so on."""
        return read_numbers(lib.gb_get, self._handle, c_text(name))

    def _texts(self, name: bytes) -> list[str]:
        return read_list(lib.gb_get_text, self._handle, name)

    @property
    def n_stages(self) -> int:
        return int(self.get("n_stages")[0])

    @property
    def n_features(self) -> int:
        return int(self.get("n_features")[0])

    @property
    def n_outputs(self) -> int:
        """The number of raw scores in a row."""
        return int(self.get("n_outputs")[0])

    @property
    def validation_scores(self) -> dict[str, Array]:
        """Each metric of `scoring`, by stage, on the validation rows."""
        names = self._texts(b"validation_metrics")
        scores = {name: self.get(f"validation_score:{name}") for name in names}
        return renamed(scores, self._score_names or {})

    @property
    def preset_choices(self) -> list[str]:
        """What the preset chose, a line for each part of the model."""
        return self._texts(b"preset_choices")

    @property
    def derived_features(self) -> list[str]:
        """The formula of each feature that the fit derived from two columns."""
        return self._texts(b"derived_features")

    @property
    def output_names(self) -> list[str]:
        """What the columns of values are, if they are levels or parts of a distribution."""
        return self._texts(b"output_names")

    @property
    def feature_names(self) -> list[str]:
        return self._texts(b"feature_names")

    @property
    def feature_kinds(self) -> list[str]:
        """What each feature is: "number", "time", "ordered", "names" and so on."""
        return self._texts(b"feature_kinds")

    def _has_codes(self) -> bool:
        """Whether a number in a plain array may stand for a level's name, or a time."""
        handle, answer = self._codes_known
        if handle is not (current := self._handle):
            kinds = read_list(lib.gb_get_text, current, b"feature_kinds")
            answer = not {"names", "ordered", "time", "duration"}.isdisjoint(kinds)
            self._codes_known = current, answer
        return answer

    @property
    def class_names(self) -> list[str]:
        """One for each of get("classes"), if the labels were text."""
        return self._texts(b"class_names")

    @property
    def loss(self) -> str:
        """The loss of the fit, or an imported model's objective."""
        return self._texts(b"loss")[0]

    @property
    def fitted_params(self) -> dict[str, Any]:
        return from_typed(self._texts(b"fitted_param_values"))

    def _position(self, feature: Feature) -> int:
        if not isinstance(feature, str):
            return not_negative(feature, "feature")
        if feature.strip() not in (names := self.feature_names):
            raise ParameterError(f"the model has no feature named {feature!r}")
        return names.index(feature.strip())

    def levels(self, feature: Feature) -> list[str]:
        """A categorical or ordered feature's levels, in the order of their codes."""
        return read_list(lib.gb_get_levels, self._handle, self._position(feature))

    def level_code(self, feature: Feature, level: str | None) -> float:
        """The number that stands for a level in a numeric array; NaN if unseen."""
        code = ffi.new("double *")
        call(
            lib.gb_level_code,
            self._handle,
            self._position(feature),
            c_text(level),
            code,
        )
        return float(code[0])

    def save(self, path: Path) -> None:
        """Writes a file that every binding opens. A failure leaves the old file whole."""
        call(lib.gb_save, self._handle, c_path(path))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls._own(construct("gb_model **", lib.gb_load, c_path(path)))

    def to_bytes(self) -> bytes:
        """What save writes."""
        return read_bytes(lib.gb_export, self._handle, b"gboost", NULL)

    @classmethod
    def from_bytes(cls, content: bytes | str, format: str = "gboost") -> Self:
        """Imports the content of a "gboost", "lightgbm" or "xgboost" model file."""
        view = ffi.from_buffer(
            content.encode() if isinstance(content, str) else content
        )
        source = (c_text(format), view, len(view))
        return cls._own(construct("gb_model **", lib.gb_import, *source))

    @overload
    def export(self, format: Literal["onnx"], **options: Any) -> bytes: ...

    @overload
    def export(
        self, format: Literal["json", "dot", "c", "html", "lightgbm"], **options: Any
    ) -> str: ...

    def export(self, format: str, **options: Any) -> str | bytes:
        question = (c_text(format), c_text(to_text(options)))
        read = read_bytes if format == "onnx" else read_text
        return read(lib.gb_export, self._handle, *question)

    def __copy__(self) -> Self:
        copy = self._own(self._handle)
        vars(copy).update(vars(self))
        return copy

    def __deepcopy__(self, memo: Any) -> Self:
        return self.__copy__()

    def __getstate__(self) -> tuple[bytes | None, tuple[str, ...]]:
        try:
            return self.to_bytes(), self._changes
        except NotFittedError:
            return None, self._changes

    def __setstate__(self, state: tuple[bytes | None, tuple[str, ...]]) -> None:
        content, changes = state
        self._handle = (
            ModelState() if content is None else self.from_bytes(content)
        )._handle
        for text in changes:
            self.set_params(text)
