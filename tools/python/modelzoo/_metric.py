"""Metrics that are written in Python."""

from __future__ import annotations

import dataclasses
import math
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from modelzoo._errors import InputError


@dataclasses.dataclass(frozen=True)
class Metric:
    """Scores each target with `function(*needs)`, whose arrays are mapped from temporary files.

    A regression gives "target" and "prediction". A classification gives "label", each row's place among the
    classes, and "probabilities", with a column for each class; of two, the positive one is the second.
    """

    name: str
    function: Callable[..., float]
    maximize: bool = True
    needs: tuple[str, ...] = ("target", "prediction")

    def score(self, targets: list[list[Any]], index: int) -> float:
        """For one of the `targets`, each of which is an array for each of `needs`."""
        return float(self.function(*targets[index]))


class Scorer:
    """Answers the engine for the Python metrics of one call."""

    def __init__(self, metrics: Sequence[str | Metric], is_rehearsal: Callable[[], bool]) -> None:
        for metric in metrics:
            if not isinstance(metric, str | Metric):
                raise InputError(f"metrics: expected a name or a modelzoo.Metric; found {metric!r}.")
        self.names = [metric if isinstance(metric, str) else metric.name for metric in metrics]
        self._own = [metric for metric in metrics if isinstance(metric, Metric)]
        self._is_rehearsal = is_rehearsal

    def declare(self, folder: Path) -> list[dict[str, Any]]:
        return [
            {
                "name": metric.name,
                "maximize": bool(metric.maximize),
                "needs": metric.needs,
                "folder": tempfile.mkdtemp(dir=folder),
            }
            for metric in self._own
        ]

    def __call__(self, question: dict[str, Any]) -> float:
        metric = next(metric for metric in self._own if metric.name == question["metric"])
        targets = [
            [_map(need, *file) for need, file in zip(metric.needs, files, strict=True)]
            for files in question["targets"]
        ]
        if not self._is_rehearsal():
            return metric.score(targets, question["index"])
        # Before training, a few rows and a constant answer are scored. Many metrics are undefined on those.
        try:
            with warnings.catch_warnings(action="ignore"):
                return metric.score(targets, question["index"])
        except InputError:
            raise
        except (ValueError, ZeroDivisionError):
            return math.nan


def _map(need: str, path: str, columns: int) -> Any:
    import numpy as np

    values = np.asarray(np.memmap(path, np.float64, "c"))
    if need == "label":
        return values.astype(np.int64)
    return values if columns == 1 else values.reshape(-1, columns)
