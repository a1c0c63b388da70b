"""Training."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelzoo import _catalogue, _scratch, _settings
from modelzoo._client import Engine, engine_for
from modelzoo._errors import InputError, warn
from modelzoo._metric import Metric, Scorer
from modelzoo._model import Model, StrPath, of_checkpoint
from modelzoo._progress import Reporter
from modelzoo._settings import Settings

if TYPE_CHECKING:
    from modelzoo._inputs import Inputs

_KEPT_FOR_PREDICTING = ("device", "device-memory", "cache-dir")


def train(
    name: StrPath | None,
    data: Any = None,
    target: Any = None,
    settings: Mapping[str, Any] | None = None,
    *,
    valid: Any = None,
    output: StrPath | None = None,
    metrics: Sequence[str | Metric] | str | Metric = (),
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    **keywords: Any,
) -> Model:
    """As `zoo train`, and gives the best model. `name` is a registered one, a config file, or None to resume.

    `target` names a table's label columns, or is the labels. `valid` is like `data`, or `(data, labels)`.
    Without `output`, the run's folder is temporary and goes with the model.
    """
    if not (name is None or isinstance(name, str | os.PathLike)):
        raise InputError(
            f"the model's name comes first, such as 'tabular.tabm'; found {type(name).__name__}."
        )
    given = _settings.gather(settings, keywords)
    process_options = _settings.take_process_options(given)
    engine = engine_for(process_options)
    if output is None and (resume or overwrite or name is None):
        raise InputError("output is missing: name the run's folder.")
    owner = _scratch.Folder() if output is None else None
    run = owner.path / "run" if owner else Path(os.path.expanduser(output or "")).absolute()
    name = None if name is None else os.fspath(name)
    subject = _Subject(engine, name, run)
    given = _settings.expand(given, lambda: _catalogue.setting_keys(subject.description()))
    kept = {key: given[key] for key in _KEPT_FOR_PREDICTING if key in given}

    with _scratch.Folder() as folder:
        reporter = Reporter(progress, is_training=True, scratch=folder)
        metrics = [metrics] if isinstance(metrics, str | Metric) else metrics or ()
        scorer = Scorer(metrics, lambda: not reporter.has_validated and not resume)
        if scorer.names:
            _settings.put(given, "trainer.metrics", scorer.names)
        _add_data(subject, given, {"train": data, "valid": valid}, target, folder, resume)
        options = _settings.options_of(given | {"resume": resume, "overwrite": overwrite})
        request: dict[str, Any] = {"call": "train", "name": name, "run": str(run), "options": options}
        request["metrics"] = scorer.declare(folder)
        try:
            summary = engine.process().call(request, reporter, score=scorer).fields["result"]
        except BaseException as error:
            if (run / "last").exists() and not isinstance(error, InputError):
                error.add_note(f"To go on, repeat the call with resume=True and output={str(run)!r}.")
                if owner:
                    owner.keep_until_exit()
            raise
    reporter.tidy_statements(summary["inputs"])
    _tell_verdict(summary, progress)
    model = of_checkpoint(Path(summary["model"]), kept, process_options, owner)
    model.summary, model.run = summary, run
    return model


class _Subject:
    """What is to be trained. Most calls with files and whole keys need not know."""

    def __init__(self, engine: Engine, name: str | None, run: Path) -> None:
        self._engine, self._name, self._run = engine, name, run
        self._description: dict[str, Any] | None = None

    @property
    def is_config(self) -> bool:
        return self._name is not None and os.path.isfile(self._name)

    def description(self) -> dict[str, Any]:
        if self.is_config:
            raise InputError(
                "beside a config file, give whole keys and paths, such as data__train='a.csv'. "
                "Or name the model, and give the file as config=."
            )
        if self._description is None:
            name = self._name or _catalogue.describe(self._engine, str(self._run / "last"))["model"]
            self._description = _catalogue.describe(self._engine, name)
        return self._description


def _add_data(
    subject: _Subject, settings: Settings, sets: dict[str, Any], target: Any, folder: Path, resume: bool
) -> None:
    sets = {role: data for role, data in sets.items() if data is not None}
    is_files = all(isinstance(data, str | os.PathLike) for data in sets.values())
    if is_files and (target is None or (subject.is_config and isinstance(target, str))):
        for role, path in sets.items():
            _settings.put(settings, f"data.{role}", os.path.abspath(os.path.expanduser(path)))
        if target is not None:
            _settings.put(settings, "data.target", target)
        return
    from modelzoo import _audio, _inputs, _rows

    inputs = _inputs.Inputs(subject.description())
    labels = {"train": target, "valid": target if inputs.is_audio and isinstance(target, str) else None}
    if inputs.is_table and isinstance(listed := sets.get("valid"), list) and listed:
        first = listed[0][0] if isinstance(listed[0], tuple) and listed[0] else listed[0]
        if len(getattr(first, "shape", ())) == 2:
            raise InputError("valid: expected one table, or a tuple (data, labels); found a list of them.")
    if isinstance(pair := sets.get("valid"), tuple) and len(pair) == 2 and not _audio.is_samples(pair):
        sets["valid"], labels["valid"] = pair
    if inputs.is_table:
        for role, data in sets.items():
            _rows.check_order(data, labels[role], f"the target of {_ARGUMENTS[role]}")
        _add_tables(inputs, settings, sets, labels, folder, resume)
        return
    for role, data in sets.items():
        for name, paths in inputs.write(data, labels[role], folder / _ARGUMENTS[role]).items():
            _settings.put(settings, f"data.{role}.{name}", paths)


_ARGUMENTS = {"train": "data", "valid": "valid"}


def _add_tables(
    inputs: Inputs,
    settings: Settings,
    sets: dict[str, Any],
    labels: dict[str, Any],
    folder: Path,
    resume: bool,
) -> None:
    from modelzoo import _inputs, _rows

    paths = {role: inputs.paths(data) for role, data in sets.items()}
    tables = {
        role: data if isinstance(data, _rows.Rows) else _rows.read(data)
        for role, data in sets.items()
        if paths[role] is None
    }
    train, target = tables.get("train"), labels["train"]
    if _rows.is_instance(target, "pandas", "Index") and train is not None and len(target) != train.count:
        target = target.tolist()
    is_named = isinstance(sets.get("valid"), _rows.Rows) or _rows.has_names(sets.get("valid"))
    if train is not None and "valid" in tables and not is_named:
        if len(tables["valid"].names) != len(train.names):
            counts = f"{len(tables['valid'].names):,} columns, and the data {len(train.names):,}"
            raise InputError(f"valid has {counts}.")
        tables["valid"] = tables["valid"].named(train.names)

    if _inputs.names_columns(target, train):
        is_one = train is not None and not isinstance(target, list) and str(target) in train.names
        names = [str(target)] if is_one and target is not None else _settings.items_of(target)
    elif train is None:
        raise InputError("target: a file has its labels in a column of its own. Give that column's name.")
    else:
        own = _inputs.read_labels(target, train.names)
        tables["train"], names = train.beside(own, "the target"), own.names
    if names:
        _settings.put(settings, "data.target", names)
    if labels["valid"] is not None:
        own = _inputs.read_labels(labels["valid"], [])
        if "valid" not in tables or len(own.names) != len(names):
            raise InputError("valid: expected a table in memory, and labels like the target.")
        own = own if set(own.names) == set(names) else own.named(names)
        tables["valid"] = tables["valid"].beside(own, "the labels in valid")

    # A run that goes on, or starts from a model, has its columns' roles already.
    if train is not None and not resume and settings.get("trainer.init_from") is None:
        _inputs.declare_types(tables["train"], settings)
    if train is not None and train.keeps_numbers and "data.totals" in inputs.keys:
        settings.setdefault("data.totals", "keep")
    if tables:
        settings.setdefault("cache-dir", folder / "cache")  # Nothing could use that parse again.
    for role in sets:
        found = paths[role]
        files = (
            found[inputs.names[0]] if found else _inputs.write_table(tables[role], folder / _ARGUMENTS[role])
        )
        _settings.put(settings, f"data.{role}", files)


def _tell_verdict(summary: dict[str, Any], progress: bool) -> None:
    if progress:
        scores = ", ".join(
            f"{name} {value:.5g}" for name, value in summary["best"].items() if value is not None
        )
        print(f"Training {summary['reason']}. Best on validation: {scores}.", file=sys.stderr)
    for is_beaten, verdict in zip(
        (summary["beat_start"], summary["beat_baseline"]), summary["verdict"], strict=True
    ):
        if is_beaten is False:
            warn(verdict.strip())
        elif progress:
            print(verdict, file=sys.stderr)
