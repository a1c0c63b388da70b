"""The exceptions and the warning."""

import os
import sys
import warnings
from typing import Any


class InputError(ValueError):
    """A mistake in the settings or the data."""


class PartialResultError(InputError):
    """Some input gave no result, or only part of one. `results` has the rest."""

    results: Any = None


class EngineError(RuntimeError):
    """The engine failed or was killed. The next call starts another if need be."""


class ZooWarning(UserWarning):
    """What the command would print as a warning."""


def warn(message: str) -> None:
    """Points at the user's line, however deep in the package it is called."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ZooWarning, stacklevel=level)
