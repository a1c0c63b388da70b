"""Reads frames, arrays and lists as Arrow's columns, in the types that the engine knows."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from modelzoo._errors import InputError, warn

_TRANSPOSED_CELLS = 1 << 14  # As many as stay in the processor's cache.
_PLAIN_TYPES = {kind.id for kind in (pa.float32(), pa.float64(), pa.int64(), pa.string(), pa.large_string())}


@dataclasses.dataclass(frozen=True)
class Rows:
    """A table that is converted a part at a time, so that a large array is never copied whole."""

    names: list[str]
    count: int
    columns: Callable[[int, int], list[Any]]  # Of the rows from one place up to another.
    keeps_numbers: bool = False  # Every numeric column is a feature, even if it looks like an id.
    is_numbers: bool = False  # That is known without a look at the columns.

    def table(self, start: int, stop: int) -> pa.Table:
        return pa.Table.from_arrays(self.columns(start, min(stop, self.count)), self.names)

    def parts(self, cells: int) -> Iterator[tuple[pa.Table, bool]]:
        """At least one, each with whether more follow."""
        size = max(cells // max(len(self.names), 1) // 8192, 1) * 8192
        for start in range(0, max(self.count, 1), size):
            part = self.table(start, start + size)
            yield part if self.is_numbers else part.combine_chunks(), start + size < self.count

    def beside(self, other: Rows, what: str) -> Rows:
        if other.count != self.count:
            raise InputError(f"the data has {self.count:,} rows, and {what} {other.count:,}.")
        return dataclasses.replace(
            self,
            names=self.names + other.names,
            is_numbers=self.is_numbers and other.is_numbers,
            columns=lambda start, stop: self.columns(start, stop) + other.columns(start, stop),
        )

    def named(self, names: Sequence[str]) -> Rows:
        return dataclasses.replace(self, names=list(names))

    def only(self, places: Sequence[int]) -> Rows:
        def columns(start: int, stop: int) -> list[Any]:
            every = self.columns(start, stop)
            return [every[place] for place in places]

        return dataclasses.replace(self, names=[self.names[place] for place in places], columns=columns)


def stack(tables: Sequence[Rows]) -> Rows:
    """Tables of numbers, one below the other."""

    def columns(start: int, stop: int) -> list[Any]:
        pieces = []
        for rows in tables:
            if start < rows.count and stop > 0:
                pieces.append(rows.table(max(start, 0), stop))
            start, stop = start - rows.count, stop - rows.count
        return list(pa.concat_tables(pieces or [tables[0].table(0, 0)], promote_options="permissive").columns)

    return dataclasses.replace(tables[0], count=sum(rows.count for rows in tables), columns=columns)


def is_instance(value: Any, module: str, *classes: str) -> bool:
    """It imports nothing: whoever has such a value has imported its module."""
    loaded = sys.modules.get(module)
    return loaded is not None and any(isinstance(value, getattr(loaded, name)) for name in classes)


def is_sparse(data: Any) -> bool:
    return is_instance(data, "scipy.sparse", "sparray", "spmatrix")


def has_names(data: Any) -> bool:
    """Whether it is a table that names its columns."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    if isinstance(data, list | tuple):
        return len(data) > 0 and isinstance(data[0], Mapping)
    return (
        isinstance(data, pa.Table | pa.RecordBatch | pa.RecordBatchReader | Mapping)
        or is_instance(data, "pandas", "DataFrame")
        or is_instance(data, "polars", "DataFrame", "LazyFrame")
    )


def read(data: Any) -> Rows:
    """Columns without names are called x0, x1 and so on."""
    if not has_names(data):
        return _read_array(data)
    if is_instance(data, "pandas", "DataFrame"):
        return _read_pandas(data)
    if is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_instance(data, "polars", "DataFrame"):
        data = data.to_arrow()
    if isinstance(data, pa.RecordBatchReader):
        data = data.read_all()
    if isinstance(data, pa.Table | pa.RecordBatch):
        return of_columns(data.schema.names, data.columns)
    if isinstance(data, np.ndarray):
        data = {name: data[name] for name in data.dtype.names or ()}
    elif not isinstance(data, Mapping):
        for number, record in enumerate(data, 1):
            if not isinstance(record, Mapping):
                raise InputError(f"row {number} is no record, as the first is; found {record!r:.40}.")
        names = dict.fromkeys(name for record in data for name in record)
        data = {name: [record.get(name) for record in data] for name in names}
    columns = list(data.values())
    for name, column in data.items():
        check_order(columns[0], column, f"the column {name!r}")
    return of_columns(list(data), columns)


def check_order(data: Any, other: Any, what: str) -> None:
    """Rows go by position, where pandas would align them."""
    if not all(is_instance(one, "pandas", "DataFrame", "Series") for one in (data, other)):
        return
    ours, theirs = data.index, other.index
    if len(ours) != len(theirs) or ours.nlevels != theirs.nlevels or ours.equals(theirs):
        return
    if theirs.isin(ours).all():
        warn(f"{what} has the data's index in another order. Rows are matched by position: use reindex.")


def of_columns(names: Sequence[Any], columns: Sequence[Any]) -> Rows:
    arrays = [_plain(_to_arrow(name, column)) for name, column in zip(names, columns, strict=True)]
    count = len(arrays[0]) if arrays else 0
    for name, array in zip(names, arrays, strict=True):
        if len(array) != count:
            raise InputError(f"the column {names[0]!r} has {count:,} rows, and {name!r} {len(array):,}.")

    def part(start: int, stop: int) -> list[Any]:
        return arrays if stop - start == count else [array.slice(start, stop - start) for array in arrays]

    return Rows(_told_apart(names), count, part)


def _told_apart(given: Sequence[Any]) -> list[str]:
    """As the engine renames a file's columns. Settings that follow from a column's type need its new name."""
    names = [str(name).strip() for name in given]
    taken = set(names)
    if len(taken) == len(names):
        return names
    suffixes: dict[str, int] = {}
    renamed = []
    for place, name in enumerate(names):
        if name and name in suffixes:
            while names[place] in taken:
                suffixes[name] += 1
                names[place] = f"{name}.{suffixes[name]}"
            taken.add(names[place])
            renamed.append(repr(names[place]))
        suffixes.setdefault(name, 0)
    if renamed:
        warn(f"columns that repeat an earlier one's name are called {', '.join(renamed[:8])}.")
    return names


def is_numbers(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _read_pandas(frame: Any) -> Rows:
    names, dtypes = np.asarray(frame.columns).tolist(), frame.dtypes.tolist()
    if not (dtypes and is_numbers(dtypes[0]) and all(dtype is dtypes[0] for dtype in dtypes)):
        return of_columns(names, list(map(_from_pandas, names, _arrays_of(frame))))

    def part(start: int, stop: int) -> list[Any]:
        return _matrix_columns((frame if stop - start == len(frame) else frame.iloc[start:stop]).to_numpy())

    return Rows(_told_apart(names), len(frame), part, is_numbers=True)


def _arrays_of(frame: Any) -> list[Any]:
    # The public way makes a Series of each column, which takes longer than predicting a row.
    if hasattr(type(frame), "_iter_column_arrays"):
        return list(frame._iter_column_arrays())
    return [column.array for _, column in frame.items()]


def _read_array(data: Any) -> Rows:
    if is_sparse(data):
        sparse = data.tocsr()
        names = [f"x{index}" for index in range(sparse.shape[1])]
        return Rows(
            names,
            sparse.shape[0],
            lambda a, b: _matrix_columns(sparse[a:b].toarray()),
            keeps_numbers=True,
            is_numbers=True,
        )
    if isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple):
        data = np.array(data, dtype=object)  # Else one text would make texts of all the numbers.
    matrix = np.asanyarray(data)
    if matrix.ndim == 0:
        raise InputError(f"expected a frame, an array, a list or a path; found {type(data).__name__}.")
    if matrix.ndim != 2:
        raise InputError(f"a table has rows and columns, and this array has the shape {matrix.shape}.")
    if not np.ma.isMaskedArray(matrix):
        matrix = np.asarray(matrix)
    names = [f"x{index}" for index in range(matrix.shape[1])]
    if not is_numbers(matrix.dtype) or np.ma.isMaskedArray(matrix):
        return dataclasses.replace(of_columns(names, list(matrix.T)), keeps_numbers=True)
    return Rows(
        names,
        len(matrix),
        lambda start, stop: _matrix_columns(matrix[start:stop]),
        keeps_numbers=True,
        is_numbers=True,
    )


def _matrix_columns(matrix: Any) -> list[Any]:
    dtype = matrix.dtype.newbyteorder("=")
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        dtype = np.dtype(np.float64)
    columns = matrix.T
    if not columns[:1].flags.c_contiguous or dtype != matrix.dtype:
        columns = np.empty(columns.shape, dtype)
        step = max(_TRANSPOSED_CELLS // max(len(columns), 1), 64)
        for start in range(0, len(matrix), step):
            columns[:, start : start + step] = matrix[start : start + step].T
    if dtype.kind == "b" or not columns.flags.c_contiguous:
        return [pa.array(column) for column in columns]
    whole, count = pa.array(columns.reshape(-1)), len(matrix)  # A slice is quicker to make than an array.
    return [whole.slice(index * count, count) for index in range(len(columns))]


def _to_arrow(name: Any, column: Any) -> Any:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if is_instance(column, "polars", "Series"):
        return column.to_arrow()
    if is_instance(column, "pandas", "Series"):
        return _from_pandas(name, column.array)
    if isinstance(column, str | bytes | set | frozenset) or not hasattr(column, "__len__"):
        raise InputError(f"the column {name!r} needs a value for each row; found {column!r:.40}.")
    if getattr(column, "ndim", 1) != 1:
        raise InputError(f"the column {name!r} has the shape {column.shape}, not a value for each row.")
    dtype = getattr(column, "dtype", None)
    if is_numbers(dtype) and not column.dtype.isnative:
        column = column.astype(column.dtype.newbyteorder("="))
    if dtype is not None and dtype.kind == "c":
        raise InputError(f"the column {name!r} holds complex numbers. Split it into two.")
    try:
        return pa.array(column, from_pandas=not is_numbers(dtype))
    except UnicodeEncodeError as error:
        raise InputError(
            f"the column {name!r} has a text that is not Unicode: {error.object!r:.40}."
        ) from None
    except (pa.ArrowException, OverflowError):
        # Texts among numbers, say. They are then read as a file's cells would be.
        return pa.array([None if _is_missing(cell) else str(cell) for cell in column], pa.string())


def _from_pandas(name: Any, array: Any) -> Any:
    if not isinstance(array, np.ndarray):
        if isinstance(array, sys.modules["pandas"].arrays.ArrowStringArray):
            return array.__arrow_array__()
        array = _plain_pandas(array)
    return pa.array(array) if is_numbers(array.dtype) and array.dtype.isnative else _to_arrow(name, array)


def _plain_pandas(array: Any) -> Any:
    """Arrow has no plain type for periods, intervals or sparse columns."""
    pd = sys.modules["pandas"]
    if type(array) is pd.arrays.NumpyExtensionArray:
        return np.asarray(array)
    if isinstance(array, pd.arrays.SparseArray):
        return array.to_dense()
    if isinstance(array, pd.arrays.PeriodArray):
        return array.to_timestamp()
    if isinstance(array, pd.arrays.IntervalArray):
        array = pd.Categorical(array)
    if isinstance(array, pd.Categorical) and (
        array.categories.dtype.name == "object"
        or isinstance(array.categories, pd.IntervalIndex | pd.PeriodIndex)
    ):
        return array.map(str, na_action="ignore")
    return array


def _is_missing(cell: Any) -> bool:
    pandas = sys.modules.get("pandas")
    is_marker = pandas is not None and (cell is pandas.NA or cell is pandas.NaT)
    return cell is None or is_marker or (isinstance(cell, float) and np.isnan(cell))


def _plain(array: Any) -> Any:
    """What the engine reads alike from memory and from Parquet."""
    kind = array.type
    if kind.id in _PLAIN_TYPES:
        return array
    if pa.types.is_dictionary(kind):
        if (is_text(kind.value_type) or pa.types.is_integer(kind.value_type)) and not _is_mostly_unused(
            array
        ):
            return array
        return _plain(array.cast(kind.value_type)).dictionary_encode()
    if pa.types.is_timestamp(kind) and kind.tz:
        return array.cast(pa.timestamp(kind.unit, "UTC"))
    if pa.types.is_duration(kind):
        import pyarrow.compute as pc

        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(array.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        return array.cast(pa.float64())
    if pa.types.is_time(kind) or pa.types.is_null(kind) or pa.types.is_string_view(kind):
        return array.cast(pa.large_string())
    if isinstance(kind, pa.BaseExtensionType):
        return pa.array([None if cell is None else str(cell) for cell in array.to_pylist()], pa.string())
    return array


def _is_mostly_unused(array: Any) -> bool:
    """A few rows of a frame still carry all of its categories."""
    return isinstance(array, pa.Array) and len(array.dictionary) > len(array) + 100


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def without_nested(rows: Rows) -> tuple[Rows, list[str]]:
    """A table's cell is no list, record or bytes. Also gives the names of such columns."""
    if rows.is_numbers:
        return rows, []
    tests = (pa.types.is_nested, pa.types.is_binary, pa.types.is_large_binary, pa.types.is_binary_view)
    kinds = [column.type for column in rows.columns(0, min(rows.count, 1))]
    odd = [
        place
        for place, kind in enumerate(kinds)
        if kind.id not in _PLAIN_TYPES and any(test(kind) for test in tests)
    ]
    if not odd:
        return rows, []
    return rows.only([place for place in range(len(kinds)) if place not in odd]), [
        rows.names[at] for at in odd
    ]
