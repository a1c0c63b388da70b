"""What the plugins have registered, and what the store holds."""

import fnmatch
import os
from collections.abc import Iterable
from typing import Any

from modelzoo._client import Engine, engine_for
from modelzoo._errors import InputError

STATES = ("ready", "download", "recipe", "unusable", "stored")
Choices = str | Iterable[str]


def _lowered(choices: Choices) -> list[str]:
    return [choice.lower() for choice in ([choices] if isinstance(choices, str) else choices)]


def list_models(
    pattern: str = "",
    *,
    state: Choices = (),
    task: Choices = (),
    language: Choices = (),
    licence: Choices = (),
) -> list[dict[str, Any]]:
    """As `zoo list --json`: the registered and stored models whose names hold `pattern`.

    A filter is a text or several. A model must know every `language`, and match one of each other filter.
    """
    states, tasks, languages, licences = map(_lowered, (state, task, language, licence))
    if unknown := sorted(set(states) - set(STATES)):
        raise InputError(f"state: expected one of {', '.join(STATES)}; found {unknown[0]!r}.")

    def is_wanted(model: dict[str, Any]) -> bool:
        return (
            fnmatch.fnmatchcase(model["name"].lower(), f"*{pattern.lower()}*")
            and (not states or model["state"] in states or model["weights"] in states)
            and (not tasks or any(part in model["task"].lower() for part in tasks))
            and (not licences or model["licence"].lower().startswith(tuple(licences)))
            and set(languages) <= set(_lowered(model["languages"]))
        )

    return list(filter(is_wanted, engine_for([]).process().call({"call": "list"}).fields["result"]))


def info(name: str | os.PathLike[str]) -> dict[str, Any]:
    """As `zoo info NAME --json`: inputs, metrics and settings, and for a trained model how it was made."""
    return describe(engine_for([]), os.fspath(name))


def describe(engine: Engine, name: str) -> dict[str, Any]:
    described: dict[str, Any] = engine.process().call({"call": "info", "name": name}).fields["result"]
    return described


def setting_keys(description: dict[str, Any]) -> list[str]:
    settings = description["settings"]
    return list(settings) if isinstance(settings, dict) else [setting["key"] for setting in settings]
