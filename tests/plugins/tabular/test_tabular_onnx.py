"""zoo export: onnxruntime must answer as zoo predict does."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

HERE = Path(__file__).parent
TOLERANCE = 1e-4


def train(zoo, model, **flags):
    limit = {} if model == "auto" else {"trainer__max_steps": 6 if model == "trees" else 40}
    flags = {"data__train": "t.csv", "data__target": "y"} | limit | flags
    zoo("train", f"tabular.{model}", "-o", "run", **flags)


def export(zoo, model="run", **flags):
    zoo("export", model, "-o", "m.onnx", **flags)
    onnx.checker.check_model(zoo.folder / "m.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(zoo.folder / "m.onnx", options)


def run(session, frame):
    feeds = {}
    for column in session.get_inputs():
        cells = frame[column.name]
        if column.type == "tensor(string)":
            feeds[column.name] = cells.fillna("").astype(str).to_numpy(object)
        elif cells.dtype.kind == "M":
            feeds[column.name] = (cells - pd.Timestamp(0)).dt.total_seconds().to_numpy(float)
        else:
            feeds[column.name] = cells.to_numpy(float)
    names = [output.name for output in session.get_outputs()]
    return pd.DataFrame(dict(zip(names, session.run(None, feeds), strict=True)))


def compare(zoo, frame, model="run", written=None, **flags):
    """Probabilities must agree as they are, and other numbers in units of their spread."""
    (frame if written is None else written).to_csv(zoo.folder / "new.csv", index=False)
    expected = pd.DataFrame(zoo("predict", model, "new.csv", **flags).rows())
    session = export(zoo, model, **flags)
    found = run(session, frame)
    assert list(found) == list(expected)
    largest = 0
    for name, values in found.items():
        if values.dtype.kind != "f":
            assert list(values) == list(expected[name])
            continue
        truth = expected[name].astype(float)
        unit = 1 if name.startswith(("probability", "representation")) else truth.std()
        differences = (values - truth).abs().to_numpy() / unit
        assert differences.max() < TOLERANCE, (name, frame.iloc[differences.argmax()])
        largest = max(largest, differences.max())
    print(f"largest difference: {largest:.1e}")
    return session, found


def mixed_table(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.standard_normal(rows).round(3),
            "colour": random.choice(["red", "dark green", "blue", ""], rows),
            "far": 1e9 + random.integers(1000, size=rows),
            "mostly zero": np.where(random.random(rows) < 0.8, 0, random.lognormal(size=rows)).round(3),
            "shop": [f"s{i}" for i in random.integers(30, size=rows)],
            "flag": random.integers(2, size=rows),
            "day": pd.Timestamp("2024-02-15") + pd.to_timedelta(random.integers(720, size=rows), unit="h"),
        }
    )
    is_red = frame["colour"] == "red"
    noise = random.standard_normal(rows) * np.where(is_red, 3, 0.2) * np.exp(frame["size"] / 2)
    frame["y"] = (
        2 * frame["size"] + is_red + frame["mostly zero"] + frame["day"].dt.day_of_week + noise
    ).round(3)
    frame["count"] = random.poisson(np.exp(frame["size"]))
    frame["high"] = np.where(frame["y"] > 5, "yes", "no")
    frame["grade"] = np.array(["a", "b", "c"])[np.digitize(frame["y"], [2, 4])]
    for name in ("size", "mostly zero", "day"):
        frame[name] = frame[name].mask(random.random(rows) < 0.05)
    return frame


def train_on_mixed(zoo, model, target, **flags):
    """Returns new rows, with cells that are missing, unseen or far outside training's range."""
    inputs = ["size", "colour", "far", "mostly zero", "shop", "flag", "day"]
    mixed_table(800, 0)[inputs + target.split(",")].to_csv(zoo.folder / "t.csv", index=False)
    train(zoo, model, data__target=target, **flags)
    new = mixed_table(200, 1)[inputs]
    new.loc[0:4, "colour"] = "purple"
    new.loc[3:8, "shop"] = ""
    new["far"] = new["far"].mask(new.index % 20 == 0)
    new.loc[10:12, "size"] = [-9, 15, 40]
    new.loc[13:15, "day"] = pd.to_datetime(["2025-01-01", "2024-12-31", "2023-03-01"])
    return new


@pytest.mark.parametrize(
    ("model", "target", "flags"),
    [
        ("tabnet", "grade", {"model__mask_type": "sparsemax", "model__grouped_features": "size+shop"}),
        ("tabnet", "y,count", {"model__bins": 8, "model__n_shared": 0, "model__n_a": 5}),
        ("tabm", "high,grade", {"model__width": 16, "model__calibration": "temperature"}),
        ("tabm", "count", {"model__width": 16, "model__bins": "none", "trainer__loss": "tweedie"}),
        ("realmlp", "y", {"model__width": 16, "trainer__loss": "quantile", "trainer__quantile": 0.8}),
        ("realmlp", "high", {"model__width": 16, "model__bins": 8, "trainer__folds": 2}),
        ("linear", "y", {"predict__interval": 0.8, "trainer__folds": 2}),
        ("trees", "grade,high", {}),
        ("trees", "y,count", {"model__bins": 8, "predict__interval": 0.9}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_model_answers_as_zoo_predict_does(zoo, model, target, flags):
    new = train_on_mixed(zoo, model, target, **flags)
    session, found = compare(zoo, new)
    pd.testing.assert_frame_equal(run(session, new[:1]), found[:1], atol=TOLERANCE)
    assert run(session, new[:0]).empty


def test_a_model_without_targets_gives_its_representations(zoo):
    frame = mixed_table(300, 0)
    frame.to_csv(zoo.folder / "t.csv", index=False)
    zoo("train", "tabular.tabnet_pretrain", "-o", "run", data__train="t.csv", trainer__max_steps=20)
    assert "representation_15" in compare(zoo, frame)[1]


@pytest.mark.parametrize(
    ("model", "column"),
    [("linear", "colour"), ("realmlp", "colour"), ("realmlp", "far"), ("trees", "colour")],
)
def test_a_table_may_have_only_one_kind_of_column(zoo, model, column):
    frame = mixed_table(200, 0)[[column, "high"]]
    frame.to_csv(zoo.folder / "t.csv", index=False)
    train(zoo, model, data__target="high")
    compare(zoo, frame)


def test_thresholds_are_stored_or_given_to_the_export(zoo):
    new = train_on_mixed(zoo, "linear", "high", predict__threshold=0.1)
    session, low = compare(zoo, new)
    assert json.loads(session.get_modelmeta().custom_metadata_map["targets"]) == [
        {"name": "high", "classes": ["no", "yes"], "positive": "yes", "threshold": 0.1}
    ]
    _, other = compare(zoo, new, predict__costs="1,2", data__positive="no")
    assert (low["prediction"] == "yes").sum() > (other["prediction"] == "yes").sum()


def test_stored_and_imported_models(zoo):
    released = HERE.parents[1] / "compatibility/models/tabular.tabnet"
    frame = pd.read_csv(released / "inputs/table.csv")
    compare(zoo, frame, released / "model")

    rows = json.loads((HERE / "saved/golden.json").read_text())["x"]
    compare(zoo, pd.DataFrame(rows).add_prefix("x"), HERE / "saved/multitask.zip")


def test_categories_are_found_in_other_spellings(zoo):
    columns = {
        "city": (
            ["New York", "São Paulo", "Straße", "St. Louis", "a|b(c)*", "X", "?"],
            [
                "new  YORK",
                " New York.\t",
                "new\xa0york .",
                "New\u202fYork\u3000",
                "SÃO PAULO",
                "Sa\u0303o Paulo",
                "STRASSE",
                "straße",
            ],
        ),
        "odd": (
            ["St. Louis", "a|b(c)*", "X", "1.5 kg", "", "other"],
            [
                "st. louis",
                "St. Louis.",
                "A|B(C)*",
                "a",
                "x",
                "x.",
                "NA",
                "n/a",
                "#N/A",
                "None",
                "-999.0",
                "void",
            ],
        ),
        "rooms": (
            ["1", "2", "2.5", "100000", "5+"],
            ["1.0", "+2", "02", " 2.50", "1e+05", "1e5", "3", "5+ "],
        ),
        "code": (["007", "7", "012", "A1"], ["07", "7.0", " 007 ", "12", "12.0", "0012", "a1"]),
        "answer": (["yes", "no"], ["Y", "TRUE", "1", "0.0", "off", "Nein", "maybe", "2"]),
        "gene": (["AA", "Aa", "aa"], [" aa", "Aa ", "aA"]),
        "many": (
            [f"item number {i} of a long list" for i in range(2000)],
            ["ITEM number 1999 of a long list"],
        ),
    }
    random = np.random.default_rng(0)
    known = pd.DataFrame(
        {name: random.permutation(np.resize(own, 4000)) for name, (own, _) in columns.items()}
    )
    known["y"] = sum(pd.factorize(cells)[0] % 7 for _, cells in known.items()) + 0.5
    known.to_csv(zoo.folder / "t.csv", index=False)
    categorical = ",".join(columns)
    train(zoo, "linear", data__categorical=categorical, data__spelling="exact", data__missing="-999,void")
    new = pd.DataFrame({name: np.resize([*other, *own[:7]], 20) for name, (own, other) in columns.items()})
    session, _ = compare(zoo, new)
    inputs = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    assert {one["name"]: set(one["categories"]) for one in inputs} == {
        name: set(own) for name, (own, _) in columns.items()
    }


def test_dates_units_and_named_missing_values(zoo):
    random = np.random.default_rng(0)
    seconds = random.integers(86_400, size=400)
    days = pd.Timestamp("1890-01-01") + pd.to_timedelta(random.integers(90_000, size=400), unit="D")
    frame = pd.DataFrame(
        {"born": days, "at": seconds, "share": seconds % 90 / 100, "weight": seconds % 70, "y": days.day}
    )
    frame.loc[:9, "weight"] = -999
    frame.loc[10:14, "born"] = pd.to_datetime(
        ["1900-01-01", "1900-03-01", "2000-02-29", "2000-12-31", "2100-03-01"]
    )
    written = frame.assign(
        born=frame["born"].dt.strftime("%d/%m/%Y"),
        at=pd.to_datetime(seconds, unit="s").strftime("%H:%M:%S"),
        share=[f"{share:.0%}" for share in frame["share"]],
        weight=[f"{weight} kg" if weight >= 0 else weight for weight in frame["weight"]],
    )
    written.to_csv(zoo.folder / "t.csv", index=False)
    train(zoo, "linear", data__dates="day_first", data__missing="-999,01/01/1900")
    session, _ = compare(zoo, frame, written=written)
    assert [column.doc_string for column in onnx.load(zoo.folder / "m.onnx").graph.input] == [
        "Seconds since 1970 in UTC, or NaN.",
        "Seconds since midnight, or NaN.",
        "A fraction, as 0.4 for 40%, or NaN.",
        "A number in kg, or NaN.",
    ]
    with pytest.raises(Exception, match="born must be in seconds"):
        run(session, frame.assign(born=1.7e12))
    with pytest.raises(Exception, match="a number is infinite"):
        run(session, frame.assign(weight=np.inf))


def test_the_bytes_repeat_and_any_name_may_be_a_column(zoo):
    x = np.random.default_rng(0).standard_normal((100, 2)).round(3)
    zoo.write_columns("t.csv", prediction=x[:, 0], t3=x[:, 1], y=x.sum(1))
    train(zoo, "tabm", model__width=8)
    session = export(zoo)
    assert [column.name for column in session.get_inputs()] == ["prediction", "t3"]
    assert [column.name for column in session.get_outputs()] == ["prediction_"]
    zoo("export", "run", "-o", "again.onnx")
    assert (zoo.folder / "again.onnx").read_bytes() == (zoo.folder / "m.onnx").read_bytes()


def test_what_cannot_be_exported_is_refused_and_the_old_file_stays(zoo):
    notes = [f"word{i % 9} and word{i % 11} or more" for i in range(200)]
    zoo.write_columns("t.csv", notes=notes, x=np.arange(200) % 7, y=np.arange(200) % 9 / 2)
    train(zoo, "linear", data__text="notes")
    old = zoo.write("m.onnx", "old")
    err = zoo("export", "run", "-o", "m.onnx", code=2).err
    assert "'notes' as free text" in err
    assert "--data.ignore" in err
    assert "must end in .onnx" in zoo("export", "run", "-o", "m.pt", code=2).err
    assert "has no effect" in zoo("export", "run", "--predict.neutralise=0.5", "-o", "m.onnx", code=2).err
    assert "without inputs" in zoo("export", "run", "t.csv", "-o", "m.onnx", code=2).err
    assert "held-out rows" in zoo("export", "run/last", "-o", "m.onnx", predict__interval=0.5, code=2).err
    assert old.read_text() == "old"
    assert not (zoo.folder / "m.pt").exists()


@pytest.mark.parametrize(
    ("table", "target", "model", "flags"),
    [
        ("adult", "income", "tabnet", {"trainer__max_steps": 150}),
        ("california", "median_house_value", "tabm", {"trainer__max_steps": 100}),
        ("suite/bike", "cnt", "realmlp", {"trainer__max_steps": 150}),
        ("suite/credit_status", "Status", "auto", {"trainer__folds": 2, "trainer__max_time": "3s"}),
    ],
)
def test_real_tables_with_missing_and_unseen_values(zoo, real_data, table, target, model, flags):
    folder = real_data / "tabular" / table
    train(zoo, model, data__train=folder / "train.csv.gz", data__target=target, **flags)
    new = pd.read_csv(folder / "test.csv.gz", nrows=3000).drop(columns=target)
    if "dteday" in new:
        new["dteday"] = pd.to_datetime(new["dteday"]) + pd.to_timedelta(new.index % 2 * 400, unit="D")
    random = np.random.default_rng(0)
    for name, cells in new.items():
        if pd.api.types.is_string_dtype(cells):
            new[name] = cells.mask(random.random(len(new)) < 0.03, "never seen")
        new[name] = new[name].mask(random.random(len(new)) < 0.03)
    compare(zoo, new)
