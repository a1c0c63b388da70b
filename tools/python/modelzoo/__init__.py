"""Trains and runs zoo's models on data frames, arrays, texts and recordings. See docs/python.md.

`modelzoo.sklearn` has estimators for scikit-learn, and `modelzoo.tabnet` stands in for pytorch-tabnet.
"""

import importlib
from types import ModuleType

from modelzoo._catalogue import info
from modelzoo._catalogue import list_models as list
from modelzoo._errors import EngineError, InputError, PartialResultError, ZooWarning
from modelzoo._metric import Metric
from modelzoo._model import Explanation, Model, load
from modelzoo._native import InstallationError
from modelzoo._training import train

__all__ = [
    "EngineError",
    "Explanation",
    "InputError",
    "InstallationError",
    "Metric",
    "Model",
    "PartialResultError",
    "ZooWarning",
    "info",
    "list",
    "load",
    "train",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("sklearn", "tabnet"):  # Both import scikit-learn, which is optional and takes a second.
        return importlib.import_module(f"modelzoo.{name}")
    raise AttributeError(f"module 'modelzoo' has no attribute {name!r}")
