"""zoo/c_api.h for ctypes. Only the engine's process loads it."""

import ctypes
import os
from collections.abc import Iterable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any

from modelzoo import _native


class Event(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("text", c_char_p),
        ("done", c_double),
        ("step", c_int64),
        ("figure_count", c_size_t),
        ("figure_names", POINTER(c_char_p)),
        ("figures", POINTER(c_double)),
    )


class Matrix(ctypes.Structure):
    _fields_ = (("values", c_void_p), ("rows", c_size_t), ("columns", c_size_t))


Listener = CFUNCTYPE(c_int, POINTER(Event), c_void_p)
OpenMetric = CFUNCTYPE(c_void_p, c_void_p)
UpdateMetric = CFUNCTYPE(None, c_void_p, POINTER(Matrix))
MetricValue = CFUNCTYPE(c_double, c_void_p)
CloseMetric = CFUNCTYPE(None, c_void_p)


class Metric(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("is_minimised", c_int),
        ("needs", POINTER(c_char_p)),
        ("context", c_void_p),
        ("open", OpenMetric),
        ("update", UpdateMetric),
        ("value", MetricValue),
        ("close", CloseMetric),
    )


def load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(_native.library()))
    library.zoo_last_error.restype = library.zoo_model_info.restype = c_char_p
    return library


def strings(words: Iterable[str]) -> Any:
    """An array with NULL at its end."""
    encoded = [os.fsencode(word) for word in words]
    return (c_char_p * (len(encoded) + 1))(*encoded, None)


_pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def stream_in(capsule: object) -> c_void_p:
    """The capsule still owns it."""
    return c_void_p(_pointer_in(capsule, b"arrow_array_stream"))


def arrow_struct() -> Any:
    """Room for any structure of Arrow's C interfaces."""
    return (c_void_p * 10)()
