"""Frames and arrays, against the command on the same rows in a file, and against scikit-learn's metrics."""

import decimal
import json
import os
import pickle
import subprocess
import sys

import modelzoo
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from modelzoo import _model
from sklearn import metrics

pytestmark = pytest.mark.filterwarnings("ignore::modelzoo.ZooWarning")
QUICK = {"max_epochs": 3, "progress": False}


@pytest.fixture(scope="module")
def model(customers, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "left"
    return modelzoo.train("tabular.tabm", customers, "left", output=run, max_epochs=15, progress=False)


def test_importing_it_imports_nothing_heavy():
    code = "import sys, modelzoo; print(*{'numpy', 'pyarrow', 'pandas', 'tqdm', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_list_and_info_are_the_commands(zoo, model):
    assert modelzoo.list("TABULAR") == zoo("list", "tabular", "--json").json()
    for name in ("nmt.transformer_small", model.run):
        assert modelzoo.info(name) == zoo("info", name, "--json").json()


def test_a_frame_trains_the_weights_that_its_file_does(zoo, customers, model):
    customers.to_parquet(zoo.folder / "t.parquet", index=False)
    zoo.write("run.json", json.dumps({"data": {"categorical": ["shop, main"]}}))
    flags = {"data__train": "t.parquet", "data__target": "left", "trainer__max_epochs": 15}
    zoo("train", "tabular.tabm", "run.json", "-o", "run", **flags)
    assert zoo.weights("run/best") == zoo.weights(model.run / "best")
    assert model.summary["best"]["accuracy"] > 0.85


def test_columns_keep_their_meaning(model):
    columns = json.loads((model.run / "best/schema.json").read_text())["columns"]
    by_name = {column["name"]: column for column in columns}
    assert by_name["shop, main"]["categories"] == ["", "10", "20", "30", "40"]
    assert by_name["visits"]["flags_missing"]
    assert not by_name["visits"]["categories"]
    assert {"trend", "hour"} <= {column["part"] for column in columns if column["name"] == "joined"}
    assert model.classes == [False, True]


def test_a_frame_predicts_as_its_file_does_and_keeps_its_index(zoo, customers, model):
    customers.to_parquet(zoo.folder / "t.parquet", index=False)
    zoo("predict", model.run, "t.parquet", "-o", "out.parquet")
    expected = pd.read_parquet(zoo.folder / "out.parquet").set_index(customers.index)
    found = model.predict(customers[customers.columns[::-1]].assign(tags=[[1]] * len(customers)))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-5)
    assert found["prediction"].dtype == bool
    pd.testing.assert_frame_equal(model.predict(customers.iloc[[7]]), found.iloc[[7]], atol=1e-5)
    assert model.predict(customers[:0]).shape == (0, 3)
    in_tokyo = customers.assign(joined=customers["joined"].dt.tz_convert("Asia/Tokyo"))
    pd.testing.assert_frame_equal(model.predict(in_tokyo), found)

    from_file = model.predict(zoo.folder / "t.parquet")
    np.testing.assert_allclose(from_file["probability_true"], found["probability_true"], atol=1e-5)
    model.predict(zoo.folder / "t.parquet", output=zoo.folder / "out.csv")
    assert (zoo.folder / "out.csv").read_text() == zoo("predict", model.run, "t.parquet").out
    with pytest.raises(modelzoo.InputError, match="would replace the input"):
        model.predict(zoo.folder / "t.parquet", output=zoo.folder / "t.parquet")


def test_results_come_back_in_the_kind_of_the_data(customers, model):
    expected = model.predict(customers)["probability_true"].tolist()
    table = pa.Table.from_pandas(customers, preserve_index=False)
    polars = pl.from_arrow(table).with_columns(pl.col("plan").cast(pl.Categorical))
    for data, kind in [(table, pa.Table), (polars, pl.DataFrame), (table.to_pydict(), dict)]:
        found = model.predict(data)
        assert isinstance(found, kind)
        assert np.asarray(found["probability_true"]) == pytest.approx(expected, abs=1e-5)
    records = model.predict(table.to_pylist())
    assert [record["probability_true"] for record in records] == pytest.approx(expected, abs=1e-5)
    assert model.predict_proba(customers)[:, 1] == pytest.approx(expected, abs=1e-6)


def test_columns_of_rarer_types_are_read_as_their_plain_twins():
    random, rows = np.random.default_rng(0), 400
    numbers, days = random.integers(0, 50, rows), pd.date_range("2024-01-01", periods=rows)
    words = np.array([f"word {number}" for number in range(1000)])
    pairs = {
        "sparse": (pd.arrays.SparseArray(numbers, fill_value=0), numbers),
        "half": (numbers.astype(np.float16), numbers),
        "swapped": (numbers.astype(">f8"), numbers),
        "decimal": ([decimal.Decimal(number) / 4 for number in numbers.tolist()], numbers / 4),
        "duration": (pd.to_timedelta(numbers, "min"), numbers * 60),
        "period": (days.to_period("D"), days),
        "interval": (pd.cut(numbers, 3), pd.cut(numbers, 3).astype(str)),
        "objects": (pd.Series(words[numbers % 5], dtype=object), words[numbers % 5]),
        "many": (pd.Categorical(words[numbers], words), words[numbers]),
    }
    rare, plain = (pd.DataFrame({name: pair[side] for name, pair in pairs.items()}) for side in (0, 1))
    model = modelzoo.train("tabular.tabm", rare, numbers / 7, **QUICK)
    assert [field["name"] for field in model.info["schemas"]["inputs"]] == list(pairs)
    expected = model.predict(plain)
    pd.testing.assert_frame_equal(model.predict(rare), expected)
    pd.testing.assert_frame_equal(model.predict(rare[5:6]), expected[5:6], atol=1e-5)


def test_results_are_the_callers_to_change(customers, model):
    rows = customers[:3].copy()
    found = model.predict(rows)
    expected = found.copy()
    found.index.name = found.columns.name = "mine"
    found.iloc[0, 1] = 7
    assert rows.index.name is None
    pd.testing.assert_frame_equal(model.predict(rows), expected)


def test_arrays_go_by_position():
    x = np.random.default_rng(0).standard_normal((2000, 3))
    x[:, 2] = np.arange(2000)  # In a file this would be taken for a row counter.
    y = np.column_stack([3 * x[:, 0], x[:, 2] / 100])
    model = modelzoo.train("tabular.tabm", x, y, valid=(x[::9], y[::9]), max_epochs=30, progress=False)
    found = model.predict(x)
    assert metrics.r2_score(y, found) > 0.9
    np.testing.assert_allclose(model.predict(np.asfortranarray(x)[::2]), found[::2], atol=1e-4)
    assert model.evaluate(x, y)["mae"] == pytest.approx(metrics.mean_absolute_error(y, found), rel=1e-4)
    with pytest.raises(modelzoo.InputError, match="has 2 columns, and the model takes 3"):
        model.predict(x[:, :2])
    with pytest.raises(modelzoo.InputError, match="2,000 rows, and the target 1,999"):
        modelzoo.train("tabular.tabm", x, y[1:])


def test_an_array_whose_columns_have_other_roles_keeps_their_places():
    x = np.random.default_rng(0).standard_normal((500, 4))
    x[:, 0] = np.arange(500)
    model = modelzoo.train("tabular.tabm", x, x[:, 1], id="x0", ignore="x3", **QUICK)
    expected = model.predict(pd.DataFrame(x).add_prefix("x"))["prediction"]
    np.testing.assert_array_equal(model.predict(x), expected)
    np.testing.assert_array_equal(model.predict(x[:, 1:3]), expected)
    for width in (3, 5):
        with pytest.raises(modelzoo.InputError, match="the model takes 2: x1, x2"):
            model.predict(np.zeros((9, width)))


@pytest.mark.parametrize("labels", [["1", "2"], [7, -1], [0.5, 1.5], ["007", "NO"]])
def test_labels_and_ids_keep_their_type(labels):
    frame = pd.DataFrame({"key": [str(i) for i in range(200)], "x": np.linspace(0, 1, 200)})
    frame["y"] = [labels[x > 0.5] for x in frame["x"].tolist()]
    model = modelzoo.train("tabular.tabm", frame, "y", id="key", **QUICK)
    found = pickle.loads(pickle.dumps(model)).predict(frame)
    assert found["prediction"].dtype == frame["y"].dtype
    assert set(found["prediction"]) <= set(labels)
    assert found["key"].equals(frame["key"])


def test_categories_that_differ_only_in_their_spelling_stay_apart():
    grades = pd.Categorical(["a", "A", "b"] * 50)
    model = modelzoo.train("tabular.tabm", pd.DataFrame({"x": grades.codes, "y": grades}), "y", **QUICK)
    assert sorted(model.classes) == ["A", "a", "b"]


def test_a_long_table_goes_in_parts_with_one_count_of_its_rows(customers, model, monkeypatch):
    long = pd.concat([customers] * 7)
    whole = model.predict(long)
    monkeypatch.setattr(_model, "_CELLS_PER_PART", 1)
    pd.testing.assert_frame_equal(model.predict(long), whole, atol=1e-5)

    long.iloc[[9000, 20000], long.columns.get_loc("plan")] = "gold"
    with pytest.warns(modelzoo.ZooWarning, match="2 cells, the first 'gold' on line 9001") as caught:
        model.predict(long)
    assert [warning.filename for warning in caught] == [__file__]
    long.iloc[17000, long.columns.get_loc("spend")] = np.inf
    with pytest.raises(modelzoo.InputError, match="table:17001: column 'spend'"):
        model.predict(long)


def test_evaluate_equals_scikit_learn(customers, model):
    features, truth = customers.drop(columns="left"), customers["left"]
    shares = model.predict_proba(features)[:, 1]
    scores = model.evaluate(customers)
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(truth, shares), abs=1e-5)
    assert scores["examples"] == len(customers)
    assert model.evaluate(features, truth.tolist())["logloss"] == scores["logloss"]


def test_a_metric_in_python_picks_the_best_model(customers, zoo):
    frame = customers.dropna(subset="spend").drop(columns="left")
    worst = modelzoo.Metric("worst", lambda y, guess: np.abs(y - guess).max(), maximize=False)
    model = modelzoo.train("tabular.tabm", frame, "spend", valid=frame, metrics=[worst, "mae"], **QUICK)
    expected = metrics.max_error(frame["spend"], model.predict(frame)["prediction"])
    assert model.summary["monitor"] == "worst"
    assert model.summary["best"]["worst"] == pytest.approx(expected, rel=1e-4)
    assert model.evaluate(frame, metrics=worst)["worst"] == pytest.approx(expected, rel=1e-4)
    with pytest.warns(modelzoo.ZooWarning, match="trained with the metric worst"):
        assert "mae" in model.evaluate(frame)
    with pytest.raises(KeyError, match="mine"):
        model.evaluate(frame, metrics=modelzoo.Metric("broken", lambda y, guess: {}["mine"]))


def test_explain_is_the_commands(zoo, customers, model):
    customers[:200].to_parquet(zoo.folder / "t.parquet", index=False)
    report = zoo("explain", model.run, "t.parquet", "-o", "masks.csv").rows()
    importances, masks = model.explain(customers[:200])
    assert importances == pytest.approx({row["column"]: float(row["importance"]) for row in report})
    expected = pd.read_csv(zoo.folder / "masks.csv").set_index(customers.index[:200])
    pd.testing.assert_frame_equal(masks, expected, check_dtype=False, atol=2e-6)


def test_shapley_values_add_up_in_a_frame_and_in_an_array(customers, model):
    rows = customers[:20]
    importances, values = model.explain(rows, method="shapley")
    assert values.index.equals(rows.index)
    assert importances == pytest.approx(values[list(rows)[:-1]].abs().mean().to_dict(), abs=1e-6)
    expected = model.predict_proba(rows)[:, model.classes.index(values["explained_class"].iloc[0])]
    np.testing.assert_allclose(values["prediction"], expected, atol=1e-5)
    array = model.explain(rows, method="shapley", returns="numpy").masks
    np.testing.assert_allclose(array[:, -1], values["base"])
    np.testing.assert_allclose(array.sum(axis=1), expected, atol=1e-5)


def test_a_frame_that_has_drifted_is_warned_of(customers, model):
    with pytest.warns(modelzoo.ZooWarning, match="1 column has drifted.*\n  'spend' is above"):
        model.predict(customers.assign(spend=100 * customers["spend"]))


def test_a_saved_model_serves_the_command_and_replaces_only_a_model(zoo, customers, model, monkeypatch):
    monkeypatch.chdir(zoo.folder)
    model.save("kept")
    assert zoo("info", "kept", "--json").json()["files"] == model.info["files"]
    loaded = modelzoo.load("kept")
    monkeypatch.chdir("/")
    assert loaded.evaluate(customers) == model.evaluate(customers)
    with pytest.raises(modelzoo.InputError, match="overwrite=True"):
        model.save(zoo.folder / "kept")
    model.last().save(zoo.folder / "kept", overwrite=True)
    with pytest.raises(modelzoo.InputError, match="Load it again"):
        loaded.evaluate(customers)
    zoo.write("kept/notes.txt", "mine")
    with pytest.raises(modelzoo.InputError, match="not a model's alone"):
        model.save(zoo.folder / "kept", overwrite=True)


def test_settings_have_three_spellings_and_the_commands_checks(customers):
    sections = {"optimizer": {"lr": 0.005}, "model.width": 16}
    model = modelzoo.train("tabular.tabm", customers, "left", sections, trainer__ema=None, layers=1, **QUICK)
    wanted = {"optimizer.lr": "0.005", "model.width": "16", "trainer.ema": "none", "model.layers": "1"}
    assert wanted.items() <= modelzoo.info(model.run)["settings"].items()
    for keywords, message in [
        ({"max_epocs": 3}, "Did you mean 'trainer.max_epochs'"),
        ({"lr": -1}, "optimizer.lr: expected a number, above 0; found '-1'"),
        ({"n_d": 4}, "model.n_d: has no effect while model.network is tabm"),
        ({"momentum": 0.5}, "model__momentum or optimizer__momentum|optimizer__momentum or model__momentum"),
        ({"lr": 0.1, "optimizer__lr": 0.1}, "given twice"),
        ({"ignore": "spnd"}, "in data, no column is named 'spnd'"),
        ({"memory": "1M"}, "memory"),
    ]:
        with pytest.raises(modelzoo.InputError, match=message):
            modelzoo.train("tabular.tabm", customers, "left", **keywords)
    with pytest.raises(modelzoo.InputError, match=r"optimizer\.lr"):
        model.predict(customers, lr=0.1)
    with pytest.raises(modelzoo.InputError, match="'plan'"):
        model.predict(customers.drop(columns="plan"))


def test_a_run_without_a_folder_leaves_nothing(customers):
    cache = os.environ["ZOO_CACHE_DIR"]
    before = sorted(os.walk(cache))
    model = modelzoo.train("tabular.tabm", customers, "left", **QUICK)
    model.evaluate(customers)
    run = model.run
    del model
    assert not run.exists()
    assert sorted(os.walk(cache)) == before


def test_totals_are_left_out_unless_they_are_to_be_kept():
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 99, (60, 4)), columns=[*"abcy"])
    frame.loc["total"] = frame.sum()
    for totals, used in [("leave_out", 60), ("keep", 61)]:
        model = modelzoo.train("tabular.tabm", frame, "y", totals=totals, **QUICK)
        assert model.evaluate(frame)["examples"] == used
