"""Scores `eval_set` with `eval_metric`, and keeps the history of it."""

import dataclasses
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics as known

from modelzoo import _metric
from modelzoo._errors import InputError

_PROBED_ROWS = 2048


class Metric:
    """A subclass sets `_name` and `_maximize` in `__init__`. One of pytorch-tabnet's own does as well."""

    _name: str
    _maximize: bool

    def __call__(self, y_true: NDArray[Any], y_score: NDArray[Any]) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, y_true, y_score)")


class _BuiltIn(Metric):
    def __init__(self, name: str) -> None:
        self._name = name
        self._maximize, self._function = _BUILT_IN[name]

    def __call__(self, y_true: NDArray[Any], y_score: NDArray[Any]) -> float:
        return float(self._function(y_true, y_score))


_BUILT_IN: dict[str, tuple[bool, Callable[[Any, Any], Any]]] = {
    "auc": (True, lambda y, p: known.roc_auc_score(y, p[:, 1])),
    "accuracy": (True, lambda y, p: np.mean(y == p.argmax(axis=1))),
    "balanced_accuracy": (True, lambda y, p: known.balanced_accuracy_score(y, p.argmax(axis=1))),
    "logloss": (False, lambda y, p: known.log_loss(y, p / p.sum(1, keepdims=True), labels=range(p.shape[1]))),
    "mae": (False, lambda y, p: np.mean(np.abs(y - p))),
    "mse": (False, lambda y, p: np.mean(np.square(y - p))),
    "rmse": (False, lambda y, p: np.sqrt(np.mean(np.square(y - p)))),
    "rmsle": (False, lambda y, p: known.root_mean_squared_log_error(y, p.clip(min=0))),
}
_FOR_CLASSES = ("auc", "accuracy", "balanced_accuracy", "logloss")


def find(asked: Any, has_classes: bool) -> Any:
    """From a name, a class or an instance."""
    if isinstance(asked, str) and asked in _BUILT_IN:
        if (asked in _FOR_CLASSES) != has_classes:
            raise InputError(f"eval_metric: {asked} does not suit this task.")
        return _BuiltIn(asked)
    if isinstance(asked, str):
        for metric in _defined_metrics():
            if getattr(metric, "_name", None) == asked:
                return metric
        raise InputError(
            f"eval_metric: there is no {asked!r}. Give a class, or one of {', '.join(_BUILT_IN)}."
        )
    metric = asked() if isinstance(asked, type) else asked
    if not (callable(metric) and hasattr(metric, "_name") and hasattr(metric, "_maximize")):
        raise InputError(f"eval_metric: {asked!r} needs _name, _maximize and __call__(y_true, y_score).")
    return metric


def _defined_metrics() -> Iterator[Metric]:
    """The latest first, since a notebook defines a class again."""
    return (kind() for kind in reversed(Metric.__subclasses__()) if kind is not _BuiltIn)


class _Column(np.ndarray[Any, Any]):
    """One target, with the shape (rows, 1).

    `np.corrcoef` would take each row for a variable, and fill a matrix of rows by rows with NaN. That is what
    exhausts the memory under pytorch-tabnet, so here it takes the column.
    """

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function not in (np.corrcoef, np.cov):
            return super().__array_function__(function, types, arguments, keywords)
        plain = [np.asarray(one) if isinstance(one, _Column) else one for one in arguments]
        flat = [one.ravel() if getattr(one, "shape", ())[1:] == (1,) else one for one in plain]
        return (
            function(*flat, **keywords)
            if flat
            else super().__array_function__(function, types, flat, keywords)
        )

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array.view(_Column)


def _as_given(values: NDArray[Any]) -> NDArray[Any]:
    return values.view(_Column) if values.shape[1:] == (1,) else values


def _refuse_square_memory(metric: Any, y_true: NDArray[Any], y_score: NDArray[Any]) -> None:
    """Tries a metric on a few rows, since on all of them it might take the machine down."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    before = tracemalloc.get_traced_memory()[0]
    tracemalloc.reset_peak()
    try:
        metric(_as_given(y_true), _as_given(y_score))
    finally:
        after, peak = tracemalloc.get_traced_memory()
        if not was_tracing:
            tracemalloc.stop()
    if (taken := peak - max(before, after)) > len(y_true) ** 2 + 16 * y_score.nbytes:
        raise InputError(
            f"eval_metric: {metric._name} takes {taken / 1e6:.0f} MB for {len(y_true):,} rows, so its memory "
            f"grows with their square. Its arguments have the shapes {y_true.shape} and {y_score.shape}: "
            "ravel both."
        )


@dataclasses.dataclass(frozen=True)
class Board(_metric.Metric):
    """To the engine, the sets are one table. It hears only the last score, which picks the best epoch."""

    metrics: list[Any] = dataclasses.field(default_factory=list)
    sets: dict[str, NDArray[Any]] = dataclasses.field(default_factory=dict)  # Their labels, by name.
    scorings: list[dict[str, float]] = dataclasses.field(default_factory=list)

    def score(self, targets: list[list[Any]], index: int) -> float:
        if len(targets[0][1]) != sum(map(len, self.sets.values())):
            return np.nan  # The engine's trial of a few batches.
        if index == 0:
            self.scorings.append({})
            self._score_all([estimates for _, estimates in targets])
        return next(reversed(self.scorings[-1].values()), np.nan)

    def _score_all(self, estimates: list[NDArray[Any]]) -> None:
        rest = (
            estimates[0].reshape(len(estimates[0]), -1) if len(estimates) == 1 else np.column_stack(estimates)
        )
        for name, y_true in self.sets.items():
            y_score, rest = rest[: len(y_true)], rest[len(y_true) :]
            for metric in self.metrics:
                if (
                    len(self.scorings) == 1
                    and len(y_true) > 4 * _PROBED_ROWS
                    and not isinstance(metric, _BuiltIn)
                ):
                    step = len(y_true) // _PROBED_ROWS
                    _refuse_square_memory(metric, y_true[::step].copy(), y_score[::step].copy())
                value = metric(_as_given(y_true), _as_given(y_score))
                self.scorings[-1][f"{name}_{metric._name}"] = float(np.asarray(value).item())
