"""Parquet, the cache of parsed tables, and memory that does not grow with the rows."""

import datetime

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

TRAIN = ("train", "tabular.tabnet", "--data.target=y", "--trainer.max_epochs=2", "--overwrite")


def test_parquet_gives_what_the_same_table_gives_as_csv(zoo):
    random, rows = np.random.default_rng(0), 3000
    x = random.standard_normal(rows)
    table = pa.table(
        {
            "key": 2**62 + np.arange(rows),
            "x": pa.array(x, mask=random.random(rows) < 0.1),
            "small": pa.array(random.integers(100, size=rows), pa.int8()),
            "far": (1e12 + random.integers(1000, size=rows)) * (np.arange(rows) != 5),
            "kind": pa.array(random.choice(["a", "b, c", "é"], rows)).dictionary_encode(),
            "flag": random.random(rows) < 0.5,
            "day": [datetime.date(2024, 1, 1 + i % 3) for i in range(rows)],
            "y": np.where(x > 0, "up", "down"),
        }
    )
    pq.write_table(
        table.append_column("lists", pa.array([[1]] * rows)), zoo.folder / "t.parquet", row_group_size=1100
    )
    pyarrow.csv.write_csv(table, zoo.folder / "t.csv")
    err = zoo(*TRAIN, "-o", "run", data__train="t.parquet", data__id="key").err
    assert "Numeric columns (3)" in err
    assert "'lists', which holds lists" in err

    expected = zoo("predict", "run", "t.csv").rows()
    zoo("predict", "run", "t.parquet", "-o", "out.parquet")
    found = pq.read_table(zoo.folder / "out.parquet").to_pydict()
    assert found["key"] == [row["key"] for row in expected] == [str(2**62 + i) for i in range(rows)]
    assert found["probability_up"] == pytest.approx(
        [float(row["probability_up"]) for row in expected], abs=1e-4
    )
    scores = [zoo("eval", "run", name, "--json").json() for name in ("t.csv", "t.parquet")]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)

    zoo.write("cut.parquet", (zoo.folder / "t.parquet").read_bytes()[:-100])
    assert "cut.parquet cannot be read as Parquet" in zoo("predict", "run", "cut.parquet", code=2).err


def test_a_table_is_parsed_once_and_again_only_when_it_changes(zoo):
    def cached():
        return {file.name: file.stat().st_ino for file in (zoo.folder / ".cache/records").iterdir()}

    zoo.table("t.csv", 500)
    zoo(*TRAIN, "-o", "run", data__train="t.csv")
    first = cached()
    zoo("train", "tabular.tabm", "-o", "other", data__train="t.csv", data__target="y", trainer__max_steps=2)
    zoo("eval", "run", "t.csv")
    assert len(first) == 1
    assert cached() == first
    zoo.table("t.csv", 300, seed=1)
    assert zoo("eval", "run", "t.csv", "--json").json()["examples"] == 300


def test_codes_that_only_later_turn_out_to_be_categories_keep_their_spelling(zoo):
    codes = ["007", "12345678901", "12345678902"] * 100 + ["A", "B"] * 400
    zoo.write("t.csv", "code,y\n" + "".join(f"{code},{int(code[-1] in '1A')}\n" for code in codes))
    zoo("train", "tabular.tabm", "-o", "run", data__train="t.csv", data__target="y", trainer__max_epochs=20)
    assert [row["prediction"] for row in zoo("predict", "run", "t.csv").rows()[:3]] == ["0", "1", "0"]


def test_rows_from_the_cache_train_the_same_weights_in_flat_memory(zoo):
    peaks = []
    for rows in (25_000, 100_000):
        x = np.random.default_rng(0).standard_normal((400, rows), dtype=np.float32)
        names = [*(f"x{i}" for i in range(400)), "y"]
        pq.write_table(pa.table([*x, x[0]], names=names), zoo.folder / "t.parquet", use_dictionary=False)
        settings = {"data__train": "t.parquet", "trainer__max_steps": 3, "trainer__valid_examples": 500}
        peaks.append(zoo.measured(*TRAIN, "-o", f"run{rows}", memory="300M", **settings)[1])
        if rows == 25_000:
            zoo(*TRAIN, "-o", "in_memory", **settings)
    assert zoo.weights("run25000/last") == zoo.weights("in_memory/last")
    assert peaks[1] < min(peaks[0] + 25, 300)
