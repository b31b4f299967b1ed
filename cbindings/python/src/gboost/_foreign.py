"""Advice on the keyword arguments of LightGBM's and XGBoost's estimators."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from ._library import ParameterError, c_text, call, construct, lib

# Their methods' arguments. For parameters, the library has the advice.
_ADVICE = {
    "eval_set eval_X eval_y evals valid_sets": "give the rows as X_val and y_val",
    "eval_sample_weight sample_weight_eval_set": "use sample_weight_val",
    "eval_init_score base_margin_eval_set": "use offset_val",
    "eval_group eval_qid": "use group_val, with a query id for each row",
    "qid": "use group",
    "init_score base_margin": "use offset",
    "callbacks": "use monitor; early stopping is the parameter n_iter_no_change",
    "init_model xgb_model": "use from_model, and then warm_start=True",
    "feature_name": "a data frame's columns name the features",
    "raw_score output_margin": "use decision_function, or model_.predict(X, 'raw')",
    "pred_leaf": "use apply",
    "pred_contrib pred_contribs": "use shap_values",
    "pred_interactions": "use shap_interaction_values",
    "num_iteration iteration_range": "use model_.predict(X, stages=), or staged_predict",
}


def refuse_parameters(names: Iterable[str]) -> None:
    """Raises the library's error for the first name that it does not know."""
    model = construct("gb_model **", lib.gb_create, c_text(None))
    for name in names:
        try:
            call(lib.gb_set_params, model, c_text(repr({name: None})))
        except ParameterError as error:
            if str(error).startswith("unknown parameter"):
                raise


def _refuse_argument(method: str, name: str) -> None:
    refusal = f"{method}() got an unexpected keyword argument {name!r}"
    for names, advice in _ADVICE.items():
        if name in names.split():
            raise ParameterError(f"{refusal}; {advice}")
    try:
        refuse_parameters([name])
    except ParameterError as error:
        if "the names are those of" not in (advice := str(error).partition("; ")[2]):
            raise ParameterError(f"{refusal}; in the constructor, {advice}") from None


Method = TypeVar("Method", bound=Callable[..., Any])


def advises(method: Method) -> Method:
    """Says what to write in place of another library's keyword."""
    known = inspect.signature(method).parameters

    @functools.wraps(method)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        for name in options:
            if name not in known:
                _refuse_argument(method.__name__, name)
        return method(*arguments, **options)

    return cast(Method, wrapper)
