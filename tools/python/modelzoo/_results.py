"""Gives the engine's results back in the kind that the data came in."""

from __future__ import annotations

import functools
import re
from typing import Any

import numpy as np
import pyarrow as pa

from modelzoo import _audio
from modelzoo._errors import InputError
from modelzoo._rows import Rows, has_names, is_instance, is_sparse, is_text

KINDS = ("pandas", "polars", "arrow", "numpy", "list", "dict", "records")


def kind_of(data: Any, asked: str | None) -> str:
    if asked is not None:
        if asked not in KINDS:
            raise InputError(f"returns: expected one of {', '.join(KINDS)}; found {asked!r}.")
        return asked
    if is_instance(data, "pandas", "DataFrame", "Series"):
        return "pandas"
    if is_instance(data, "polars", "DataFrame", "LazyFrame", "Series"):
        return "polars"
    if isinstance(data, np.ndarray) or is_sparse(data) or is_instance(data, "torch", "Tensor"):
        return "numpy"
    if _audio.is_samples(data) or isinstance(data, bytes):
        return "one"
    if isinstance(data, list | tuple):
        return "records" if has_names(data) else "list"
    return "dict" if isinstance(data, dict) else "arrow"


def type_of_labels(labels: list[str]) -> pa.DataType | None:
    """The one that spells them all as they are, if there is one."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label, re.ASCII) for label in labels):
        return pa.int64()
    if {label.lower() for label in labels} <= {"true", "false"}:
        return pa.bool_()
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d+)?", label, re.ASCII) for label in labels):
        return pa.float64() if len(set(map(float, labels))) == len(labels) else None
    return pa.date32() if all(re.fullmatch(r"\d{4}-\d\d-\d\d", label) for label in labels) else None


class Results:
    """What a model gives, from its `info`."""

    def __init__(self, description: dict[str, Any]) -> None:
        fields = description["schemas"]["results"]
        self._own = {field["name"] for field in fields if "values" in field or "may_be_typed" not in field}
        self._types = {
            field["name"]: type_of_labels(field["values"])
            for field in fields
            if "values" in field and "may_be_typed" in field
        }
        self.classes: dict[str, list[Any]] = {
            field["name"]: self._typed(field["name"], pa.array(field["values"])).to_pylist()
            for field in fields
            if "values" in field and field["name"].startswith("prediction")
        }
        self._answers = [
            field["name"]
            for field in fields
            if field["name"] in self._own
            and re.fullmatch(r"text|(prediction|representation)(_.*)?", field["name"])
        ]

    def answers(self, table: pa.Table) -> list[str]:
        """What a list or an array gets, which has no room for the rest. A call may have asked for bounds."""
        return [
            field.name
            for field in table.schema
            if field.name in self._answers
            or (pa.types.is_floating(field.type) and re.fullmatch(r"(lower|upper)(_.*)?", field.name))
        ]

    def _typed(self, name: str, column: Any) -> Any:
        kind = self._types.get(name)
        return column if kind is None else column.cast(kind)

    def columns(self, table: pa.Table, rows: Rows | None) -> dict[str, Any]:
        """As the command writes them to a table. Ids are taken from the `rows`, with their types."""
        columns = {}
        for name, column in zip(table.schema.names, table.columns, strict=True):
            if name.startswith("probabilities") and pa.types.is_struct(column.type):
                prefix = "probability" + name.removeprefix("probabilities")
                for label, shares in zip(column.type, column.flatten(), strict=True):
                    columns[f"{prefix}_{label.name}"] = shares
            elif name not in self._own and is_text(column.type) and rows is not None and name in rows.names:
                columns[name] = rows.columns(0, rows.count)[rows.names.index(name)]
            else:
                columns[name] = self._typed(name, column)
        return columns


def convert(columns: dict[str, Any], answers: list[str], kind: str, index: Any = None) -> Any:
    if kind == "pandas":
        return _to_pandas(columns, index)
    if kind == "numpy":
        arrays = [columns[name].to_numpy() for name in answers or columns]
        return np.array(arrays[0]) if len(arrays) == 1 else np.column_stack(arrays)
    if kind in ("list", "one") and answers:
        lists = [columns[name].to_pylist() for name in answers]
        values = lists[0] if len(lists) == 1 else list(map(list, zip(*lists, strict=True)))
        return values[0] if kind == "one" else values
    table = pa.table(columns)
    if kind == "polars":
        import polars

        return polars.from_arrow(table)
    if kind == "arrow":
        return table
    return table.to_pydict() if kind == "dict" else table.to_pylist()


def _to_pandas(columns: dict[str, Any], index: Any) -> Any:
    import pandas as pd

    def values(column: Any) -> Any:
        if pa.types.is_nested(column.type):
            return np.fromiter(column.to_pylist(), object, len(column))
        tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)
        if column.null_count == 0 and any(test(column.type) for test in tests):
            return np.array(column.to_numpy())  # Arrow's own memory is read-only.
        if is_text(column.type) and getattr(_text_dtype(), "storage", None) == "pyarrow":
            return pd.arrays.ArrowStringArray(column, dtype=_text_dtype())
        return column.to_pandas(integer_object_nulls=True).array

    arrays = [values(column) for column in columns.values()]
    index = None if index is None else index.view()  # Its name is then the results' own.
    is_plain = all(isinstance(array, np.ndarray | pd.arrays.ArrowStringArray) for array in arrays)
    if index is None or not is_plain or not hasattr(pd.api, "internals"):
        return pd.DataFrame(dict(zip(columns, arrays, strict=True)), index, copy=False)
    # The constructor's checks take longer than predicting a row.
    blocks = [
        (array[None] if isinstance(array, np.ndarray) else array, np.array([place]))
        for place, array in enumerate(arrays)
    ]
    return pd.api.internals.create_dataframe_from_blocks(blocks, index, _header(*columns).view())


@functools.lru_cache(64)
def _header(*names: str) -> Any:
    import pandas as pd

    return pd.Index(names)


@functools.cache
def _text_dtype() -> Any:
    """It depends on the version of pandas."""
    import pandas as pd

    return pd.Series([""]).dtype
