"""What the plugins have registered."""

import fnmatch
import os
from typing import Any

from modelzoo._client import Engine, engine_for


def list_models(pattern: str = "") -> list[dict[str, str]]:
    """The registered models whose names hold `pattern`: each one's name, family, plugin and summary."""
    models = engine_for([]).process().call({"call": "list"}).fields["result"]
    return [model for model in models if fnmatch.fnmatchcase(model["name"].lower(), f"*{pattern.lower()}*")]


def info(name: str | os.PathLike[str]) -> dict[str, Any]:
    """As `zoo info NAME --json`: inputs, metrics and settings, and for a trained model how it was made."""
    return describe(engine_for([]), os.fspath(name))


def describe(engine: Engine, name: str) -> dict[str, Any]:
    described: dict[str, Any] = engine.process().call({"call": "info", "name": name}).fields["result"]
    return described


def setting_keys(description: dict[str, Any]) -> list[str]:
    settings = description["settings"]
    return list(settings) if isinstance(settings, dict) else [setting["key"] for setting in settings]
