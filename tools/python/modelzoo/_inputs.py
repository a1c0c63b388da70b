"""Hands a call's data to a family's inputs: as rows to predict, or as files to learn from and to score."""

from __future__ import annotations

import contextlib
import fnmatch
import functools
import io
import json
import numbers
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from modelzoo import _audio, _rows
from modelzoo._catalogue import setting_keys
from modelzoo._errors import InputError, warn
from modelzoo._rows import Rows, has_names
from modelzoo._settings import Settings, items_of, put

_CELLS_PER_ROW_GROUP = 1 << 25
_ROLES = ("target", "id", "group", "row_weight", "ignore", "categorical", "numeric")
_POSITION = re.compile(r"x\d+")


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def path_of(value: Any) -> str:
    path = os.fsdecode(value)
    return os.path.abspath(path) if path == "-" else path  # The engine has no standard input.


class Inputs:
    """What a family takes, from its `info` or a model's."""

    def __init__(self, description: dict[str, Any]) -> None:
        self.names: list[str] = [entry["name"] for entry in description["inputs"]]
        fields = description["schemas"]["inputs"]
        # An open model lists a table's columns in place of the table.
        self.columns: list[str] = [field["name"] for field in fields]
        self.is_table: bool = description["family"] == "tabular" or any(
            field["type"] == "struct" or field["name"] not in self.names for field in fields
        )
        self.is_audio = any(field["type"] == "bytes" for field in fields)
        self.keys = setting_keys(description)
        settings = description["settings"]
        self._settings: Settings = settings if isinstance(settings, dict) else {}

    def paths(self, data: Any) -> dict[str, list[str]] | None:
        """By input, if the data is files."""
        if isinstance(data, Mapping):
            found = {name: self._paths_in(value) for name, value in data.items() if name in self.names}
            is_files = data and len(found) == len(data) and all(found.values())
            return found if is_files else None
        return {self.names[0]: paths} if (paths := self._paths_in(data)) else None

    def _paths_in(self, value: Any) -> list[str]:
        if is_path(value):
            return [path_of(value)]
        kinds = (str, os.PathLike) if self.is_table or self.is_audio else os.PathLike
        is_paths = isinstance(value, list | tuple) and all(isinstance(item, kinds) for item in value)
        return list(map(path_of, value)) if is_paths else []

    def rows(self, data: Any) -> Rows:
        """For a trained model."""
        if self.is_table:
            return _rows.without_nested(self._table(data))[0]
        if self.is_audio:
            files = [
                _read_file(one) if is_path(one) else _audio.file_of(one) for one in self._recordings(data)
            ]
            return _rows.of_columns(self.columns[:1], [pa.array(files, pa.large_binary())])
        return _rows.read(data) if has_names(data) else _rows.of_columns(self.columns[:1], [data])

    def _table(self, data: Any) -> Rows:
        if isinstance(data, Rows):
            return data
        rows = _rows.read(data)
        if has_names(data):
            return rows
        features = self._features
        if len(rows.names) == len(features):
            return rows if rows.names == features else rows.named(features)
        if len(rows.names) == self._width_in_training():
            return rows
        raise InputError(
            f"the array has {len(rows.names):,} columns, and the model takes {len(features):,}: "
            f"{', '.join(features[:12])}{', ...' if len(features) > 12 else ''}."
        )

    @functools.cached_property
    def _features(self) -> list[str]:
        ids = {name.casefold() for name in items_of(self._settings.get("data.id"))}
        return [name for name in self.columns if name.casefold() not in ids]

    def _width_in_training(self) -> int | None:
        """If it was trained on an array, some of whose columns had other roles."""
        if not all(map(_POSITION.fullmatch, self.columns)):
            return None
        named = [name for role in _ROLES for name in items_of(self._settings.get("data." + role))]
        places = [int(name[1:]) for name in self.columns + named if _POSITION.fullmatch(name)]
        return max(places) + 1 if min(places) == 0 else None

    def _recordings(self, data: Any) -> list[Any]:
        if _audio.is_samples(data) or isinstance(data, bytes):
            return [data]
        if has_names(data) and not isinstance(data, list):
            if self.names[0] not in getattr(data, "column_names", getattr(data, "columns", data)):
                raise InputError(f"the recordings belong in a column named {self.names[0]!r}.")
            data = data[self.names[0]]
        if getattr(getattr(data, "dtype", None), "kind", "O") in "fiu":
            raise InputError("samples need their rate: give (samples, rate).")
        if isinstance(data, io.IOBase | bytearray | memoryview) or not hasattr(data, "__iter__"):
            return [data]  # To be refused as one recording, and not piece by piece.
        return list(data.to_pylist() if hasattr(data, "to_pylist") else data)

    def write(self, data: Any, target: Any, file: Path) -> dict[str, list[str]]:
        """Texts or recordings, with any labels, as files whose names start like `file`."""
        _rows.check_order(data, target, "the target")
        if self.is_audio:
            if target is not None or (paths := self.paths(data)) is None:
                return {self.names[0]: [self._write_listing(data, target, file)]}
            return paths
        named = self._named(data)
        if target is not None:
            if "target" not in self.names:
                raise InputError(f"give the inputs and labels in one dict or frame: {', '.join(self.names)}.")
            put(named, "target", target)
        return {
            name: self._paths_in(value) or [_write_lines(name, value, file.with_suffix("." + name))]
            for name, value in named.items()
        }

    def _named(self, data: Any) -> dict[str, Any]:
        if not has_names(data):
            return {self.names[0]: data}
        if not isinstance(data, Mapping):
            rows = _rows.read(data)
            data = dict(zip(rows.names, rows.columns(0, rows.count), strict=True))
        for name in data:
            if name not in self.names:
                raise InputError(f"{name!r} is not an input. These are: {', '.join(self.names)}.")
        return dict(data)

    def _write_listing(self, data: Any, target: Any, file: Path) -> str:
        recordings = [data] if is_path(data) else self._recordings(data)
        if target is None or isinstance(target, str):
            if not has_names(data):
                raise InputError("recordings need their transcripts: give a list of them as the target.")
            target = data[target or "text"]
        texts = _rows.of_columns(["text"], [target]).table(0, len(target))["text"].to_pylist()
        if len(texts) != len(recordings):
            raise InputError(f"there are {len(recordings):,} recordings, and {len(texts):,} transcripts.")
        listing = file.with_suffix(".jsonl")
        with listing.open("w") as out:
            for number, (recording, text) in enumerate(zip(recordings, texts, strict=True), 1):
                path = os.path.abspath(recording) if is_path(recording) else f"{file.name}-{number}.wav"
                if not is_path(recording):
                    file.with_name(path).write_bytes(_audio.file_of(recording))
                print(json.dumps({"id": str(number), "audio": path, "text": text}), file=out)
        return str(listing)


def _read_file(path: Any) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _write_lines(name: str, values: Any, file: Path) -> str:
    rows = _rows.of_columns([name], [values])
    with file.open("w", encoding="utf-8") as out:
        for number, cell in enumerate(rows.columns(0, rows.count)[0].to_pylist(), 1):
            if cell is None:
                raise InputError(f"the column {name!r} is null in row {number}.")
            line = " ".join(map(str, cell)) if isinstance(cell, list) else str(cell)
            print(line.replace("\r", " ").replace("\n", " "), file=out)
    return str(file)


def names_columns(target: Any, data: Any) -> bool:
    """Whether a target is names of columns, and not the labels themselves."""
    if target is None or isinstance(target, str):
        return True
    if not isinstance(target, list | tuple):
        return isinstance(target, numbers.Integral)
    return (
        not isinstance(data, Rows)
        or (0 < len(target) != data.count and len(target) <= len(data.names))
        or all(name in data.names for name in target)
    )


def read_labels(target: Any, taken: list[str]) -> Rows:
    """Under their own names where those are free."""
    is_nested = isinstance(target, list) and len(target) > 0 and isinstance(target[0], list)
    if has_names(target) or is_nested or getattr(target, "ndim", 1) == 2:
        labels = _rows.read(target)
        if not has_names(target):
            count = len(labels.names)
            labels = labels.named(["target"] if count == 1 else [f"target_{index}" for index in range(count)])
    else:
        name = getattr(target, "name", None)
        labels = _rows.of_columns([name if isinstance(name, str) and name.strip() else "target"], [target])
    if _rows.without_nested(labels)[1]:
        raise InputError("target: a label is a number or a text, not a tuple, a record or bytes.")
    for name in labels.names:
        if name in taken:
            raise InputError(
                f"the data has a column {name!r}, as the labels do. Drop it, or give its name as the target."
            )
    return labels


def declare_types(rows: Rows, settings: Settings) -> None:
    """Says what the columns' own types say, unless a setting gives one another role."""
    patterns = [pattern for role in _ROLES for pattern in items_of(settings.get("data." + role))]
    targets = items_of(settings.get("data.target"))
    found: dict[str, list[str]] = {"data.categorical": [], "data.numeric": []}
    first = rows.table(0, 1)
    schema = first.schema
    for field in schema:
        is_claimed = field.name in patterns or any(
            fnmatch.fnmatchcase(field.name.casefold(), pattern.casefold()) for pattern in patterns
        )
        if is_claimed or not field.name:
            continue
        if pa.types.is_dictionary(field.type):
            found["data.categorical"].append(field.name)
        elif rows.keeps_numbers and (pa.types.is_integer(field.type) or pa.types.is_floating(field.type)):
            found["data.numeric"].append(field.name)
    for key, names in found.items():
        if names:
            settings[key] = [item for item in items_of(settings.get(key)) if item != "none"] + names
    if any(map(_has_like_categories, first.columns)):
        settings.setdefault("data.spelling", "exact")
    kinds = [field.type for field in schema if field.name in targets]
    if kinds and all(map(pa.types.is_dictionary, kinds)) and "trainer.loss" not in settings:
        settings.setdefault("data.task", "classification")


def _has_like_categories(column: Any) -> bool:
    """Whether it tells apart what the engine would take for two spellings of one, such as "a" and "A"."""
    if not (pa.types.is_dictionary(column.type) and _rows.is_text(column.type.value_type)):
        return False
    names = {name for chunk in column.chunks for name in chunk.dictionary.drop_null().to_pylist()}
    return len({" ".join(name.casefold().split()).lstrip("0") for name in names}) < len(names)


def write_table(rows: Rows, file: Path) -> list[str]:
    """As Parquet."""
    import pyarrow.parquet as pq

    rows, left_out = _rows.without_nested(rows)
    for name in left_out:
        warn(f"{file.name}: the column {name!r} holds lists, records or bytes, and is left out.")
    if not rows.names:
        raise InputError(f"{file.name} is empty: a table needs columns and rows.")
    with contextlib.ExitStack() as stack:
        out = None
        for part, _ in rows.parts(_CELLS_PER_ROW_GROUP):
            if out is None:
                # The engine takes a range from the statistics only where a float might not hold the values.
                ranged = [field.name for field in part.schema if field.type != pa.float32()]
                plain = {"compression": "none", "use_dictionary": False, "write_statistics": ranged}
                out = stack.enter_context(pq.ParquetWriter(file, part.schema, **plain))
            out.write_table(part if part.schema == out.schema else part.cast(out.schema, safe=False))
    return [str(file)]
