"""Parquet, the cache of parsed tables, and memory that does not grow with the rows."""

import csv
import datetime
import decimal
import json
import uuid
import zoneinfo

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
    assert "Numeric columns (4)" in err
    assert "'lists', which holds lists" in err

    expected = zoo("predict", "run", "t.csv").rows()
    zoo("predict", "run", "t.parquet", "-o", "out.parquet")
    found = pq.read_table(zoo.folder / "out.parquet").to_pydict()
    assert found["key"] == [int(row["key"]) for row in expected] == [2**62 + i for i in range(rows)]
    assert found["probability_up"] == pytest.approx(
        [float(row["probability_up"]) for row in expected], abs=1e-4
    )
    scores = [zoo("eval", "run", name, "--json").json() for name in ("t.csv", "t.parquet")]
    assert scores[0] | {"inputs": 0} == pytest.approx(scores[1] | {"inputs": 0}, abs=1e-4)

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


def test_parquets_other_types_give_what_their_csv_gives(zoo):
    random, rows = np.random.default_rng(0), 400
    steps = random.integers(200, size=(4, rows))
    keys = [uuid.UUID(int=int(n) * 7**40) for n in random.integers(1, 4, size=rows)]
    start = datetime.datetime(2024, 3, 29, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
    times = [start + datetime.timedelta(hours=int(n) * 5) for n in steps[3]]
    columns = {
        "u32": (4_000_000_000 + steps[0], pa.uint32()),
        "u64": ([10**15 + int(n) for n in steps[1]], pa.uint64()),
        "price": ([decimal.Decimal(int(n)) / 100 for n in steps[2]], pa.decimal128(9, 2)),
        "half": ((steps[0] / 8).astype(np.float16).tolist(), pa.float16()),
        "when": (times, pa.timestamp("ms", "Europe/Berlin")),
        "json": ([f'{{"k": {n % 3}}}' for n in steps[0]], pa.json_()),
        "long": ([f"k{n % 3}" for n in steps[1]], pa.large_string()),
        "bytes": ([f"é{n % 3}" for n in steps[2]], pa.binary()),
        "key": (keys, pa.uuid()),
        "huge": ([2**64 - 1 - i for i in range(rows)], pa.uint64()),
        "code": ([str(i) for i in range(rows)], pa.string()),
        "y": (steps.sum(0) / 3, pa.float64()),
    }
    arrays = {name: pa.array(*column) for name, column in columns.items() if name != "key"}
    pq.write_table(
        pa.table(arrays | {"key": pa.array([key.bytes for key in keys], pa.uuid())}), zoo.folder / "t.parquet"
    )
    with (zoo.folder / "t.csv").open("w") as file:
        csv.writer(file).writerows([columns, *zip(*(values for values, _ in columns.values()), strict=True)])
    zoo(*TRAIN, "-o", "run", data__train="t.csv", data__ignore="huge,code")
    ids = {"data__id": "key,when,json,bytes,huge,code"}
    expected, found = (zoo("predict", "run", name, **ids) for name in ("t.csv", "t.parquet"))
    assert "warning" not in found.err
    for one, other in zip(expected.rows(), found.rows(), strict=True):
        assert float(one.pop("prediction")) == pytest.approx(float(other.pop("prediction")), abs=1e-2)
        assert one == other
    zoo("predict", "run", "t.parquet", "-o", "out.parquet", data__id="huge,code,half")
    assert pq.read_schema(zoo.folder / "out.parquet").types == [
        pa.uint64(),
        pa.string(),
        pa.float64(),
        pa.float64(),
    ]


@pytest.mark.parametrize(
    ("labels", "kind"), [([3, 10], pa.int64()), ([False, True], pa.bool_()), (["01", "1"], pa.string())]
)
def test_parquet_predictions_have_their_labels_type(zoo, labels, kind):
    zoo.table("t.csv", 50, label=lambda x: np.array(labels)[(x[:, 0] > 0).astype(int)])
    zoo(*TRAIN, "-o", "run", data__train="t.csv")
    zoo.write("new.csv", "n,zip,day,x0,x1,x2,x3\n1,12,2024-01-02,1,1,1,1\n,,,,,,\n2,007,2024-01-03,1,1,1,1\n")
    zoo("predict", "run", "new.csv", "-o", "out.parquet", data__id="n,zip,day")
    table = pq.read_table(zoo.folder / "out.parquet")
    assert table.schema.types[:4] == [pa.int64(), pa.string(), pa.date32(), kind]
    assert table["zip"].to_pylist() == ["12", "007"]
    assert set(table["prediction"].to_pylist()) <= set(labels)


def test_output_with_thousands_of_classes_stays_within_memory(zoo):
    zoo.write("t.csv", "x,y\n" + "".join(f"{i / 7},class {i % 5000}\n" for i in range(10_000)))
    zoo.write("new.csv", "x\n" + "".join(f"{i / 7}\n" for i in range(4000)))
    zoo(*TRAIN, "-o", "run", data__train="t.csv", trainer__max_steps=1, trainer__valid_examples=20)
    assert zoo.measured("predict", "run", "new.csv", "-o", "out.parquet", memory="250M")[1] < 250
    table = pq.read_table(zoo.folder / "out.parquet")
    assert table.shape == (4000, 5001)
    zoo.write("some.csv", "x\n" + "".join(f"{i / 7}\n" for i in range(600)))
    assert zoo.measured("explain", "run", "some.csv", "-o", "masks.parquet", memory="250M")[1] < 250
    assert zoo.measured("predict", "run", "some.csv", "-o", "out.json", memory="250M")[1] < 250
    assert len(json.loads((zoo.folder / "out.json").read_text())) == 600
    zoo.write("last.csv", f"x\n{3999 / 7}\n")
    expected = [float(value) for value in list(zoo("predict", "run", "last.csv").rows()[0].values())[1:]]
    assert [column[-1].as_py() for column in table.columns[1:]] == pytest.approx(expected, rel=1e-3)
