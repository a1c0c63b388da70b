"""The tabular family, from raw files to predictions and metrics."""

import gzip
import json

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import stats
from sklearn import metrics

TRAIN = ("train", "tabular.tabnet", "-o", "run", "--data.train=t.csv", "--data.target=y")
QUICK = (*TRAIN, "--trainer.max_epochs=6")


def schema(zoo):
    return json.loads((zoo.folder / "run/best/schema.json").read_text())


@pytest.mark.parametrize("labels", [["no", "yes"], [3, 10, 2, -1]])
def test_classification_metrics_equal_scikit_learns(zoo, labels):
    _, y = zoo.table(
        "t.csv",
        1500,
        label=lambda x: np.array(labels)[(np.abs(x[:, 0] * 3 + x[:, 1]) % len(labels)).astype(int)],
    )
    zoo(*QUICK)
    rows = zoo("predict", "run", "t.csv").rows()
    classes = sorted(labels)
    assert list(rows[0]) == ["prediction", *(f"probability_{label}" for label in classes)]
    predicted = [type(labels[0])(row["prediction"]) for row in rows]
    p = np.array([[float(row[f"probability_{label}"]) for label in classes] for row in rows])
    p /= p.sum(axis=1, keepdims=True)
    binary = len(labels) == 2
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "logloss": metrics.log_loss(y, p),
        "auc": metrics.roc_auc_score(y, p[:, 1] if binary else p, multi_class="ovr"),
        "f1": metrics.f1_score(y, predicted, pos_label=min(labels, key=list(y).count))
        if binary
        else metrics.f1_score(y, predicted, average="macro"),
    }
    scores = zoo("eval", "run", "t.csv", "--json", "--batch-size=97", metrics=",".join(expected)).json()
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=2e-5)


def test_regression_metrics_equal_scikit_learns_and_scipys_in_the_targets_units(zoo):
    _, y = zoo.table("t.csv", 1500, label=lambda x: 1e6 + 1000 * np.round(5 * x[:, 0] + x[:, 1]))
    zoo(*QUICK)
    predicted = [float(row["prediction"]) for row in zoo("predict", "run", "t.csv").rows()]
    expected = {
        "rmse": metrics.root_mean_squared_error(y, predicted),
        "mae": metrics.mean_absolute_error(y, predicted),
        "r2": metrics.r2_score(y, predicted),
        "pearson": stats.pearsonr(y, predicted)[0],
        "spearman": stats.spearmanr(y, predicted)[0],
    }
    scores = zoo("eval", "run", "t.csv", "--json").json()
    assert {name: scores[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert scores["r2"] > 0.5


def test_column_types_and_the_task_are_inferred_said_and_can_be_overridden(zoo):
    rows = (f"{i},note {i},{i % 7 / 2},{'abc'[i % 3]},{10000 + i % 4},5,,{i % 3}" for i in range(90))
    zoo.write("t.csv", "\n".join(["user_id,comment,size,kind,zip,same,blank,y", *rows]))
    err = zoo(*QUICK).err
    assert "Task: classification of 'y' into 3 classes" in err
    assert "Numeric columns (2): 'size', 'zip'" in err
    assert (
        "'user_id' (an id or row counter), 'comment' (an id or free text), 'same' (constant), 'blank' (empty)"
        in err
    )
    assert "9 of the 90 training examples are held out" in err

    err = zoo(
        *QUICK,
        "--overwrite",
        trainer__loss="mse",
        data__categorical="zip",
        data__ignore="s*",
        data__numeric="user_id",
    ).err
    assert "Task: regression" in err
    columns = {column["name"]: len(column["categories"]) for column in schema(zoo)["columns"]}
    assert columns == {"user_id": 0, "kind": 3, "zip": 4}


def test_columns_are_matched_by_name_and_untidy_files_give_the_same_predictions(trained, zoo):
    model, text = trained.folder / "run", (trained.folder / "run/demo/valid.csv").read_text()
    cells = [line.split(",") for line in text.splitlines()]
    variants = {
        "reordered": "\n".join(",".join(["extra", *reversed(row[1:-1])]) for row in cells).encode(),
        "upper case": text.upper().encode(),
        "german": ("Export\r\n\r\n" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")).encode(
            "cp1252"
        ),
        "utf-16 tabs": gzip.compress(text.replace(",", "\t").encode("utf-16")),
        "NA": text.replace(",,", ",NA,").encode(),
    }
    expected = zoo("predict", model, "-", stdin=text.encode()).out
    for name, content in variants.items():
        assert zoo("predict", model, "-", stdin=content).out == expected, name
    err = zoo("predict", model, "-", stdin=text.replace("months", "month").encode(), code=2).err
    assert "no column is named 'months'. Did you mean 'month'?" in err


def test_unseen_categories_and_odd_cells_are_counted_once(trained, zoo):
    header = "age,plan,region,monthly_spend,months,support_calls\n"
    zoo.write("new.csv", header + "30,gold,mars,20,5,1\n" * 3 + "NA,basic,north,,1e30,1\n")
    result = zoo("predict", trained.folder / "run", "new.csv", "--batch-size=1")
    assert all(0 <= float(row["probability_yes"]) <= 1 for row in result.rows())
    assert len(result.rows()) == 4
    assert result.err.count("never saw") == 1
    assert "6 cells, the first 'gold' on line 2 in column 'plan'" in result.err
    assert "training median: 2 cells, the first 'NA' on line 5" in result.err

    for cell, message in (
        ("inf", "new.csv:2: column 'months': 'inf' is infinite"),
        ('"1,234"', "--data.decimal"),
        ("old", "new.csv:2: column 'months': 'old' is not a number"),
    ):
        zoo.write("new.csv", header + f"30,basic,north,20,{cell},1\n")
        assert message in zoo("predict", trained.folder / "run", "new.csv", code=2).err
    zoo.write("new.csv", header)
    assert (
        zoo("predict", trained.folder / "run", "new.csv").out == "prediction,probability_no,probability_yes\n"
    )


def test_labels_come_back_as_written(zoo):
    labels = ["None", 'a, "b"', "größer"]
    quoted = ['"' + label.replace('"', '""') + '"' for label in labels]
    zoo.write("t.csv", "\n".join(["x,y", *(f"{i % 3},{quoted[i % 3]}" for i in range(300))]))
    zoo(*TRAIN)
    zoo.write("new.csv", "x\n0\n1\n2\n")
    assert [row["prediction"] for row in zoo("predict", "run", "new.csv").rows()] == labels
    assert [
        json.loads(line)["prediction"] for line in zoo("predict", "run", "new.csv", "--json").out.splitlines()
    ] == labels
    zoo.write("new.csv", "x,y\n0,None\n1,other\n")
    assert "a label that training never saw: 1 row, 'other' on line 3" in zoo("eval", "run", "new.csv").err


@pytest.mark.parametrize("rows", [3, 12, 129, 1025])
def test_tiny_and_ragged_tables_train(zoo, rows):
    zoo.table("t.csv", rows)
    summary = zoo(*QUICK, "--json", data__valid="t.csv", trainer__batch_size=1024).json()
    assert (summary["steps"], summary["discarded_steps"]) == (6, 0)


def test_training_data_may_be_a_pipe_or_several_files(zoo):
    zoo.table("t.csv", 100)
    zoo.table("more.csv", 50, seed=1)
    err = zoo(
        *QUICK, "--data.train", "-", "--data.valid=t.csv", stdin=(zoo.folder / "more.csv").read_bytes()
    ).err
    assert "150 examples for training" in err


def test_a_column_that_is_mostly_zero_keeps_its_other_values_apart(zoo):
    amounts = np.random.default_rng(0).integers(1, 60, 6000) * (np.arange(6000) % 5 == 0)
    zoo.write("t.csv", "x,y\n" + "".join(f"{amount * 100},{amount % 2}\n" for amount in amounts))
    assert zoo(*TRAIN, "--json", trainer__max_epochs=30).json()["best"]["accuracy"] > 0.98


def test_labels_keep_their_spelling_and_rare_missing_ones_are_skipped(zoo):
    zoo.write(
        "t.csv", "x,y\n" + "".join(f"{i % 5},{['01', '001', '2', '2.0', '2'][i % 5]}\n" for i in range(100))
    )
    zoo(*QUICK)
    assert schema(zoo)["targets"][0]["classes"] == ["001", "01", "2"]
    zoo.write("t.csv", "x,y\n1,NA\n2,\n" + "1,yes\n2,no\n" * 50)
    assert "skipped for having no label: 2 rows, the first 'NA' on line 2" in zoo(*QUICK, "--overwrite").err


def test_feature_groups_share_one_mask(zoo):
    zoo.table("t.csv", 200, columns=12)
    zoo(*QUICK, model__grouped_features="x1*,x2+x3", model__mask_type="entmax")
    weights = load_file(zoo.folder / "run/best/model.safetensors")
    assert weights["model.tabnet.encoder.att_transformers.0.fc.weight"].shape[0] == 12 - 2 - 1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b\n1,2\n", "no column is named 'y'. The columns are 'a', 'b'."),
        ("x,y\n", "has a header but no rows"),
        ("x,y\n1,a\n2,a\n3,a\n", "fewer than two different labels"),
        ("x,y\n1,a\n1,b\n1,a\n", "no column to learn from"),
        ("x,y\n" + "".join(f"{i},{i / 7}\n" for i in range(50)) + "3,oops\n", "holds 'oops' at t.csv:52"),
        ("x,y\n" + "".join(f"{i},name{i}\n" for i in range(500)), "too many for classes"),
    ],
)
def test_a_table_that_cannot_be_learnt_is_refused_with_the_cause(zoo, table, message):
    zoo.write("t.csv", table)
    assert message in zoo(*QUICK, code=2).err
    assert not (zoo.folder / "run").exists()
