"""Spells keywords and dicts as the command's settings. The engine checks them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from modelzoo._errors import InputError

Settings = dict[str, Any]  # By whole key.
Options = list[tuple[str, str]]  # As the C interface takes them.

_OF_THE_PROCESS = ("threads", "memory", "plugin-dir")
_FLAGS = (
    *_OF_THE_PROCESS,
    *("device", "device-memory", "precision", "deterministic", "encoding", "cache-dir", "seed"),
    *("config", "demo", "resume-from", "ensemble"),
)
_INPUTS = ("data.train.", "data.valid.")


def gather(*sources: Mapping[str, Any] | None) -> Settings:
    """Flattens sections, and reads `optimizer__lr` as `optimizer.lr`."""
    settings: Settings = {}
    for source in sources:
        if not (source is None or isinstance(source, Mapping)):
            raise InputError(f"settings: expected a dict; found {type(source).__name__}.")
        for key, value in _flatten(source or {}, ""):
            flag = key.replace("_", "-")
            put(settings, flag if flag in _FLAGS else key, value)
    return settings


def _flatten(section: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        key = prefix + str(name).replace("__", ".")
        if not isinstance(value, Mapping):
            yield key, value
        elif key.endswith("class_weights"):
            yield key, [f"{spell(label)}={weight}" for label, weight in value.items()]
        else:
            yield from _flatten(value, key + ".")


def put(settings: Settings, key: str, value: Any) -> None:
    if key in settings:
        raise InputError(f"{key}: given twice. Keep one.")
    settings[key] = value


def take_process_options(settings: Settings) -> Options:
    """Removes what an engine is started with."""
    return options_of({key: settings.pop(key) for key in _OF_THE_PROCESS if key in settings})


def expand(settings: Settings, declared: Callable[[], Iterable[str]]) -> Settings:
    """Reads `lr` as `optimizer.lr`, if no other key ends so. Only such a word calls `declared`."""
    words = [key for key in settings if "." not in key and key not in (*_FLAGS, "batch-size")]
    keys = [key for key in declared() if not key.startswith(_INPUTS)] if words else []
    expanded: Settings = {}
    for key, value in settings.items():
        matches = [whole for whole in keys if whole.endswith("." + key)] if key in words else []
        if len(matches) > 1:
            choices = " or ".join(whole.replace(".", "__") for whole in matches)
            raise InputError(f"{key}: several settings have that name. Write {choices}.")
        put(expanded, matches[0] if matches else key, value)
    return expanded


def is_list(value: Any) -> bool:
    return (
        isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0
    )


def items_of(value: Any) -> list[str]:
    """Of a setting that takes a list."""
    if value is None:
        return []
    return list(map(spell, value)) if is_list(value) else [item.strip() for item in spell(value).split(",")]


def spell(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "true" if value else "false"
    text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if "\0" in text:
        raise InputError(f"{text!r} holds a zero byte.")
    return text


def options_of(settings: Settings) -> Options:
    options: Options = []
    for key, value in settings.items():
        if is_list(value):
            options += [(key + "[]", item) for item in items_of(value)] or [(key, "none")]
        else:
            options.append((key, spell(value)))
    return options


def call_options_of(settings: Settings) -> Options:
    """A call's own come once each."""
    return [
        (key, ",".join(items_of(value)) or "none") if is_list(value) else (key, spell(value))
        for key, value in settings.items()
    ]
