"""A trained model."""

from __future__ import annotations

import functools
import json
import os
import shutil
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from modelzoo import _catalogue, _pack, _scratch, _settings
from modelzoo._client import Process, engine_for
from modelzoo._errors import InputError, PartialResultError, warn
from modelzoo._metric import Metric, Scorer
from modelzoo._progress import Reporter
from modelzoo._settings import Options, Settings
from modelzoo._wire import Message, Status

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from modelzoo._inputs import Inputs
    from modelzoo._results import Results
    from modelzoo._rows import Rows

Kind = Literal["pandas", "polars", "arrow", "numpy", "list", "dict", "records"]
StrPath = str | os.PathLike[str]

_MANIFEST = "manifest.json"
_CELLS_PER_PART = 1 << 21


class Explanation(NamedTuple):
    importances: dict[str, float]
    """By column, the largest first: shares of 1, or the mean absolute Shapley values."""
    masks: Any
    """Each row's shares or Shapley values, in the kind of the data; None unless asked for."""


def load(model: StrPath, settings: Mapping[str, Any] | None = None, **keywords: Any) -> Model:
    """Opens a run, a checkpoint, a pack, a stored or pretrained name, `hf:OWNER/NAME` or a TabNet zip.

    The settings are those of `zoo predict`, such as `device`, `precision`, `threads` and `beam_size`.
    """
    given = _settings.gather(settings, keywords)
    process_options = _settings.take_process_options(given)
    if "batch_size" in given:
        _settings.put(given, "batch-size", given.pop("batch_size"))
    engine, name = engine_for(process_options), os.fspath(model)
    listed = engine.process().call({"call": "list"}).fields["result"]
    registered = [entry["name"] for entry in listed if not entry["digest"]]
    if os.path.exists(name) and (name not in registered or not isinstance(model, str)):
        name = os.path.abspath(name)
    given = _settings.expand(given, lambda: _catalogue.setting_keys(_catalogue.describe(engine, name)))
    loaded = Model(name, given, process_options)
    loaded._open()
    return loaded


class Model:
    """Comes from `load` or `train`. Any number of threads may use it, and it pickles with its weights."""

    summary: dict[str, Any] | None = None
    """How its training ended, as `zoo train --json` tells it."""
    run: Path | None = None
    """The folder of that training."""

    def __init__(
        self, name: str, settings: Settings, process_options: Options, owner: _scratch.Folder | None = None
    ) -> None:
        self._name, self._settings, self._process_options = name, settings, process_options
        self._owner = owner
        self._engine = engine_for(process_options)
        self._opened: tuple[Process, int] | None = None
        self._opening = {os.getpid(): threading.Lock()}  # One that was held in a fork stays so.
        self._description: dict[str, Any] | None = None
        self._folder: Path | None = None
        self._identity: bytes | None = None
        self._unpacked: _scratch.Folder | None = None

    def __repr__(self) -> str:
        return f"<modelzoo.Model {self._name}>"

    @property
    def info(self) -> dict[str, Any]:
        """How it was made, its settings, and the columns that it takes and gives."""
        if self._description is None:
            self._open()
        assert self._description is not None
        return self._description

    @property
    def classes(self) -> list[Any]:
        """Of a table's one target, in the order of `predict_proba`."""
        if len(self._results.classes) != 1:
            raise InputError("this model does not classify one target. predict() gives all that it knows.")
        return list(*self._results.classes.values())

    def predict(
        self,
        data: Any,
        settings: Mapping[str, Any] | None = None,
        *,
        returns: Kind | None = None,
        output: StrPath | None = None,
        progress: bool = True,
        **keywords: Any,
    ) -> Any:
        """Gives results in the kind of `data`, or of `returns`. Those of files may go to `output`."""
        from modelzoo import _results, _rows

        kind = _results.kind_of(data, returns)
        if output is not None and (returns is not None or self._inputs.paths(data) is None):
            raise InputError(
                "output: is for predicting from files into a file. Here the results are returned."
            )
        reply, rows = self._predict(data, self._expand(settings, keywords), progress, output)
        results = None
        if reply.rows is not None:
            has_index = _rows.is_instance(data, "pandas", "DataFrame", "Series") and len(data) == len(
                reply.rows
            )
            columns = self._results.columns(reply.rows, rows if self._inputs.is_table else None)
            results = _results.convert(
                columns, self._results.answers(reply.rows), kind, data.index if has_index else None
            )
        if reply.fields["status"] != Status.OK:
            error = PartialResultError(reply.fields["error"])
            error.results = results
            raise error
        return results

    def predict_proba(self, data: Any, *, progress: bool = True) -> NDArray[Any]:
        """An array with a row for each of a table's, and a column for each of `classes`."""
        import numpy as np

        count = len(self.classes)
        fields, results = self._predict(data, {}, progress)[0]
        if results is None or fields["status"] != Status.OK:
            raise PartialResultError(fields["error"])
        shares = np.empty((count, len(results)))
        for index, column in enumerate(results["probabilities"].flatten()):
            shares[index] = column.to_numpy()
        shares /= shares.sum(axis=0)  # They were floats, and scikit-learn wants a sum of 1 in doubles.
        return np.ascontiguousarray(shares.T)

    def evaluate(
        self,
        data: Any,
        target: Any = None,
        settings: Mapping[str, Any] | None = None,
        *,
        metrics: Sequence[str | Metric] | str | Metric = (),
        progress: bool = True,
        **keywords: Any,
    ) -> dict[str, Any]:
        """As `zoo eval --json`. `target` is the labels, unless they are in the data."""
        given = self._expand(settings, keywords)
        scorer = Scorer([metrics] if isinstance(metrics, str | Metric) else metrics or (), lambda: False)
        if scorer.names:
            _settings.put(given, "trainer.metrics", scorer.names)
        elif "trainer.metrics" not in given | self._settings:
            given |= self._metrics_at_hand()
        with _scratch.Folder() as folder:
            request = self._request_on_files("evaluate", given | self._files(data, target, folder, given))
            request["metrics"] = scorer.declare(folder)
            reporter = Reporter(progress, scratch=folder)
            reply = self._engine.process().call(request, reporter, score=scorer).fields
        reporter.tidy_statements(reply["result"]["inputs"])
        return {name: float("nan") if value is None else value for name, value in reply["result"].items()}

    def explain(
        self,
        data: Any,
        settings: Mapping[str, Any] | None = None,
        *,
        masks: bool = True,
        picture: StrPath | None = None,
        returns: Kind | None = None,
        **keywords: Any,
    ) -> Explanation:
        """As `zoo explain`: which columns the model uses. `picture` names a PNG file to draw."""
        import pyarrow.parquet as pq

        from modelzoo import _results, _rows

        kind, given = _results.kind_of(data, returns), self._expand(settings, keywords)
        with _scratch.Folder() as folder:
            given |= self._files(data, None, folder, given) | {"report": folder / "report.jsonl"}
            if masks:
                given["details"] = folder / "masks.parquet"
            if picture is not None:
                given["picture"] = picture
            self._engine.process().call(
                self._request_on_files("explain", given), Reporter(False, scratch=folder)
            )
            lines = map(json.loads, given["report"].read_bytes().splitlines())
            importances = {line["column"]: line["importance"] for line in lines}
            if not masks:
                return Explanation(importances, None)
            with pq.ParquetFile(given["details"]) as file:
                table = file.read()
        columns = dict(zip(table.schema.names, table.columns, strict=True))
        index = data.index if _rows.is_instance(data, "pandas", "DataFrame") else None
        answers = [name for name in columns if name in importances]
        if answers[-1] != table.schema.names[-1]:  # Shapley values, between the base and the prediction.
            answers.append(table.schema.names[-len(answers) - 2])
        converted = _results.convert(columns, answers, kind, index)
        return Explanation(importances, converted.reshape(len(table), -1) if kind == "numpy" else converted)

    def save(self, folder: StrPath, *, overwrite: bool = False) -> Path:
        """Writes a checkpoint folder, which `load` and the command open. It appears whole or not at all."""
        path = Path(folder).absolute()
        if path.exists():
            present = set(os.listdir(path)) if path.is_dir() else {path.name}
            if present and not (_MANIFEST in present and present <= {*_files_in(path)}):
                raise InputError(f"{folder} already exists and is not a model's alone. Choose a new folder.")
            if present and not overwrite:
                raise InputError(
                    f"{folder} already holds a model. Add overwrite=True, or choose another folder."
                )
        files = self._checkpoint_files()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as staging:
            new = Path(staging, "new")
            new.mkdir()
            for file in files:
                shutil.copyfile(file, new / file.name)
            if path.exists():
                path.rename(Path(staging, "old"))
            new.rename(path)
        return path

    def last(self) -> Model:
        """The model with which its training ended, in place of the best."""
        if self.run is None:
            raise InputError("only a model from train() knows its run. Load RUN/last.")
        model = of_checkpoint(self.run / "last", self._settings, self._process_options, self._owner)
        model.summary, model.run = self.summary, self.run
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        files = {file.name: file.read_bytes() for file in self._checkpoint_files()}
        return of_files, (files, self._settings, self._process_options), {"summary": self.summary}

    @functools.cached_property
    def _inputs(self) -> Inputs:
        from modelzoo._inputs import Inputs

        return Inputs(self.info)

    @functools.cached_property
    def _results(self) -> Results:
        from modelzoo._results import Results

        return Results(self.info)

    def _pin(self, folder: Path) -> None:
        """Remembers which weights it stands for, since their folder is read again at times."""
        self._folder, self._identity = folder, _identity_of(folder)
        if not folder.is_absolute() and str(folder).startswith((f"{self._name}@", f"{self._name}:")):
            self._name = str(folder)  # With its digest, since a stored model's tag may move.

    def _require_unchanged(self) -> None:
        if self._folder is None or not self._folder.is_relative_to(self._name):
            return  # A name or an import, which can be had again.
        if _identity_of(self._folder) != self._identity:
            raise InputError(
                f"{self._folder} has changed or gone since this model was loaded. Load it again."
            )

    def _checkpoint_files(self) -> list[Path]:
        if "ensemble" in self._settings:
            raise InputError("an ensemble cannot be saved as one. Save each of its members.")
        if self._folder is None or not self._folder.is_relative_to(self._name):
            self._open()
        self._require_unchanged()
        assert self._folder is not None
        folder = self._folder
        if not folder.is_dir():
            self._unpacked = self._unpacked or _pack.unpack(str(folder))
            folder = self._unpacked.path
        return [folder / name for name in _files_in(folder)]

    def _open(self) -> tuple[Process, int]:
        with self._opening.setdefault(os.getpid(), threading.Lock()):
            if self._opened is None or not self._opened[0].is_alive:
                self._require_unchanged()
                process = self._engine.process()
                request = {
                    "call": "open",
                    "name": self._name,
                    "options": _settings.options_of(self._settings),
                }
                reply = process.call(request, Reporter(True)).fields
                weakref.finalize(self, process.close_model, reply["model"])
                self._opened, self._description = (process, reply["model"]), reply["result"]
                self._pin(Path(reply["result"]["folder"]))
            return self._opened

    def _expand(self, settings: Mapping[str, Any] | None, keywords: Mapping[str, Any]) -> Settings:
        given = _settings.gather(settings, keywords)
        for key, _ in _settings.take_process_options(given):
            raise InputError(f"{key}: holds for all of a model's calls. Give it to modelzoo.load.")
        if "batch_size" in given:
            raise InputError("batch_size: holds for all of a model's calls. Give it to modelzoo.load.")
        return _settings.expand(given, lambda: _catalogue.setting_keys(self.info))

    def _request_on_files(self, call: str, settings: Settings) -> dict[str, Any]:
        self._require_unchanged()
        return {"call": call, "name": self._name, "options": _settings.options_of(self._settings | settings)}

    def _predict(
        self, data: Any, settings: Settings, progress: bool, output: StrPath | None = None
    ) -> tuple[Message, Rows | None]:
        if isinstance(data, str) and not (
            self._inputs.is_table or self._inputs.is_audio or os.path.exists(data)
        ):
            raise InputError(f"there is no file {data!r:.60}. Give a list for texts, even for one.")
        if paths := self._inputs.paths(data):
            settings |= {f"input.{name}": files for name, files in paths.items()}
            if output is not None:
                settings["output"] = os.path.abspath(output)
            request = self._request_on_files("predict_files", settings)
            return self._engine.process().call(request, Reporter(progress)), None
        rows = self._inputs.rows(data)
        if self.info["family"] == "tabular":  # Only it can be told that its rows go on from others.
            _settings.put(settings, "first_row", 1)
            parts = rows.parts(_CELLS_PER_PART)
        else:
            parts = rows.parts(sys.maxsize)
        process, number = self._open()
        request = {"call": "predict", "model": number, "options": _settings.call_options_of(settings)}
        return process.call(request, Reporter(progress), parts), rows

    def _files(self, data: Any, target: Any, folder: Path, settings: Settings) -> Settings:
        """The settings that name the data, which is written to `folder` if it is in memory."""
        from modelzoo import _inputs, _rows

        if not self._inputs.is_table:
            paths = self._inputs.write(data, target, folder / "data")
            return {f"input.{name}": files for name, files in paths.items()}
        key = "input." + self._inputs.names[0]
        known = _settings.items_of(self.info["settings"].get("data.target"))
        if isinstance(target, str) and target != self.info["settings"].get("data.target"):
            raise InputError(
                f"target: this model's labels are in the column {', '.join(known)}, not {target}."
            )
        has_labels = target is not None and not isinstance(target, str)
        if found := self._inputs.paths(data):
            if has_labels:
                raise InputError("target: a file has its labels in a column of its own.")
            return {key: found[self._inputs.names[0]]}
        rows = self._inputs.rows(data)
        if has_labels:
            _rows.check_order(data, target, "the target")
            labels = _inputs.read_labels(target, [])
            if len(labels.names) != len(known):
                raise InputError(f"target: the model has {len(known)} targets, and this {len(labels.names)}.")
            rows = rows.only([place for place, name in enumerate(rows.names) if name not in known])
            rows = rows.beside(
                labels if set(labels.names) == set(known) else labels.named(known), "the target"
            )
        own_cache = {} if "cache-dir" in self._settings | settings else {"cache-dir": folder / "cache"}
        if not self._name.startswith("/") or os.path.isfile(self._name):
            own_cache = {}  # Its import lies in the usual one.
        return {key: _inputs.write_table(rows, folder / "data")} | own_cache

    def _metrics_at_hand(self) -> Settings:
        """It may have been trained with metrics that were written in Python."""
        saved = _catalogue.describe(self._engine, str(self._folder))["settings"].get(
            "trainer.metrics", "auto"
        )
        known = {"auto", "loss", *(metric["name"] for metric in self.info["metrics"])}
        absent = [name for name in _settings.items_of(saved) if name not in known]
        if not absent:
            return {}
        warn(
            f"the model was trained with the metric {', '.join(absent)}. To have it here, pass it in metrics."
        )
        return {"trainer.metrics": [name for name in _settings.items_of(saved) if name in known] or "auto"}


def _identity_of(place: Path) -> bytes | None:
    """What changes with a checkpoint folder or a pack. A stored model has its digest in its name."""
    if place.is_file():
        status = place.stat()
        return f"{status.st_size} {status.st_mtime_ns}".encode()
    return (place / _MANIFEST).read_bytes() if (place / _MANIFEST).exists() else None


def _files_in(checkpoint: Path) -> list[str]:
    try:
        return [_MANIFEST, *json.loads((checkpoint / _MANIFEST).read_bytes())["files"]]
    except (ValueError, KeyError, TypeError):
        return []  # Some other tool's.


def of_checkpoint(
    folder: Path, settings: Settings, process_options: Options, owner: _scratch.Folder | None
) -> Model:
    """It is opened when it is first used. It keeps its `owner` from being removed."""
    model = Model(str(folder), settings, process_options, owner)
    model._pin(folder)
    return model


def of_files(files: dict[str, bytes], settings: Settings, process_options: Options) -> Model:
    owner = _scratch.Folder()
    for name, content in files.items():
        (owner.path / os.path.basename(name)).write_bytes(content)
    return of_checkpoint(owner.path, settings, process_options, owner)
