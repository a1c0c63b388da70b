"""Thresholds, calibration and intervals, and the metrics that judge them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn import metrics

QUICK = {"model__width": 32, "model__members": 2, "model__layers": 2, "trainer__max_epochs": 4}
STORED = "calibration-targets.json"


def train(zoo, run, data, code=0, **flags):
    files = {"data__train": f"{data}_train.csv", "data__valid": f"{data}_valid.csv", "data__target": "y"}
    return zoo("train", "tabular.tabm", "-o", run, "--json", code=code, **files | QUICK | flags)


def write(zoo, name, frame):
    pd.DataFrame(frame).to_csv(zoo.folder / name, index=False)


def predict(zoo, model, table, **flags):
    zoo("predict", model, table, "-o", "out.csv", **flags)
    return pd.read_csv(zoo.folder / "out.csv")


def truth(zoo, table, column="y"):
    return pd.read_csv(zoo.folder / table)[column]


def leavers(rows, seed, sharpness=2.0):
    """The rare class, and so the positive one, sorts first."""
    random = np.random.default_rng(seed)
    a, b = random.standard_normal((2, rows)).round(3)
    is_gone = random.random(rows) < special.expit(sharpness * (a - 1))
    return {"a": a, "b": b, "y": np.where(is_gone, "gone", "stays")}


def prices(rows, seed):
    random = np.random.default_rng(seed)
    a, b, c = random.uniform(-1, 1, (3, rows)).round(3)
    kind = random.choice(["calm", "plain", "wild"], rows)
    noise = np.exp(b) * np.where(kind == "wild", 3, 1)
    y = 1000 + 10 * a + noise * random.standard_normal(rows)
    return {"a": a, "b": b, "c": c, "kind": kind, "y": y, "z": c + random.exponential(1, rows)}, noise


@pytest.fixture(scope="module")
def runs(module_zoo):
    for seed, (part, rows) in enumerate({"train": 3000, "valid": 3000, "new": 5000}.items()):
        write(module_zoo, f"churn_{part}.csv", leavers(rows, seed))
        write(module_zoo, f"price_{part}.csv", prices(rows, seed)[0])
    train(module_zoo, "churn", "churn")
    train(module_zoo, "price", "price", data__target="y,z", trainer__max_epochs=10)
    return module_zoo


@pytest.mark.parametrize("classes", [2, 4])
def test_the_metrics_equal_scikit_learns_and_follow_a_files_own_labels(zoo, classes):
    random = np.random.default_rng(0)
    p = random.multinomial(37, random.dirichlet(np.ones(classes), 600)) / 37  # With ties.
    y = np.array([random.choice(classes, p=row) for row in (p + 0.2) / (1 + 0.2 * classes)])
    decided = (p * np.arange(classes, 0, -1) ** 2).argmax(axis=1)
    write(zoo, "t.csv", {"y": y})
    write(zoo, "p.csv", {"prediction": decided} | {f"probability_{i}": p[:, i] for i in range(classes)})
    is_binary = classes == 2
    chance, hit = (p[:, 0], y == 0) if is_binary else (p.max(axis=1), p.argmax(axis=1) == y)
    how = {"pos_label": 0} if is_binary else {"average": "macro"}
    expected = {
        "accuracy": metrics.accuracy_score(y, decided),
        "f1": metrics.f1_score(y, decided, **how),
        "precision": metrics.precision_score(y, decided, zero_division=0, **how),
        "recall": metrics.recall_score(y, decided, **how),
        "pr_auc": metrics.average_precision_score(*((hit, chance) if is_binary else (y, p))),
        "brier": metrics.brier_score_loss(*((hit, chance) if is_binary else (y, p))),
        "calibration_error": np.abs(np.bincount(np.minimum(10 * chance, 9).astype(int), chance - hit)).sum()
        / len(y),
    }
    flags = {"data__target": "y", "predictions": "p.csv"} | ({"data__positive": 0} if is_binary else {})
    scores = zoo("eval", "t.csv", "--json", metrics=",".join(expected), **flags).json()
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    if is_binary:
        recall = zoo("eval", "t.csv", "--json", predict__threshold=0.8, **flags).json()["recall"]
        assert recall == pytest.approx(metrics.recall_score(hit, chance >= 0.8))


@pytest.mark.parametrize(
    ("flags", "score"),
    [
        ({"predict__threshold": "f1"}, metrics.f1_score),
        ({"predict__threshold": "f1", "data__positive": "stays"}, metrics.f1_score),
        ({"predict__threshold": "balanced_accuracy"}, metrics.balanced_accuracy_score),
        ({"predict__costs": "1,7"}, lambda y, said: -np.mean(1 * (said & ~y) + 7 * (y & ~said))),
    ],
)
def test_no_threshold_beats_the_chosen_one_on_the_held_out_rows(runs, flags, score):
    positive = flags.get("data__positive", "gone")
    log = runs("predict", "churn", "churn_valid.csv", "-o", "out.csv", **flags).err
    out = pd.read_csv(runs.folder / "out.csv")
    y, p = (truth(runs, "churn_valid.csv") == positive).to_numpy(), out[f"probability_{positive}"].to_numpy()
    said = (out["prediction"] == positive).to_numpy()
    assert np.array_equal(said, p >= float(log.split("Threshold ")[1].split()[0]))
    assert score(y, said) >= max(score(y, p >= threshold) for threshold in np.arange(1, 50) / 50)


def test_eval_scores_the_labels_that_predict_writes(runs):
    y, out = truth(runs, "churn_new.csv"), predict(runs, "churn", "churn_new.csv", predict__threshold=0.2)
    assert np.array_equal(out["prediction"] == "gone", out["probability_gone"] >= 0.2)
    expected = {
        "accuracy": metrics.accuracy_score(y, out["prediction"]),
        "f1": metrics.f1_score(y, out["prediction"], pos_label="gone"),
        "logloss": metrics.log_loss(y == "gone", out["probability_gone"]),
    }
    for flags in ({"predict__threshold": 0.2}, {"predictions": "out.csv"}):
        scores = runs("eval", "churn", "churn_new.csv", "--json", **flags).json()
        assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_a_temperature_gives_the_least_log_loss_wherever_the_model_answers(zoo):
    write(zoo, "sure_train.csv", leavers(3000, 0, sharpness=3))
    write(zoo, "sure_valid.csv", leavers(5000, 1, sharpness=1.5))
    flags = {"model__calibration": "temperature", "predict__threshold": "f1"}
    manifest = train(zoo, "run", "sure", trainer__monitor="auc", **flags).json()["best"]
    shutil.copytree(zoo.folder / "run/best", zoo.folder / "bare")
    listing = json.loads((zoo.folder / "bare/manifest.json").read_text())
    listing["assets"].remove(STORED)
    zoo.write("bare/manifest.json", json.dumps(listing))

    y = truth(zoo, "sure_valid.csv") == "gone"
    bare = zoo("predict", "bare", "sure_valid.csv", predict__threshold="none")
    assert "not calibrated" in bare.err
    raw = np.array([[float(row[f"probability_{name}"]) for name in ("stays", "gone")] for row in bare.rows()])
    assert metrics.log_loss(y, raw[:, 1]) == pytest.approx(manifest["logloss"], abs=1e-5)

    def tempered(temperature):
        return special.softmax(np.log(raw) / temperature, axis=1)[:, 1]

    best = optimize.minimize_scalar(lambda t: metrics.log_loss(y, tempered(t)), bounds=(0.2, 5)).x
    assert abs(np.log(best)) > 0.2
    out = predict(zoo, "run", "sure_valid.csv")
    p = out["probability_gone"].to_numpy()
    assert p == pytest.approx(tempered(best), abs=0.01)
    scores = zoo("eval", "run", "sure_valid.csv", "--json").json()
    assert scores["logloss"] == pytest.approx(metrics.log_loss(y, p), abs=1e-5)
    assert scores["f1"] >= max(metrics.f1_score(y, p >= threshold) for threshold in np.arange(1, 20) / 20)
    joined = predict(zoo, "run", "sure_valid.csv", ensemble="bare", predict__threshold=0.3)
    assert joined["probability_gone"].to_numpy() == pytest.approx((p + raw[:, 1]) / 2, abs=1e-5)


def test_intervals_cover_their_share_with_widths_that_follow_the_noise(runs):
    table, noise = prices(5000, 2)
    out = predict(runs, "price", "price_new.csv", predict__interval=0.9)
    assert list(out) == [f"{name}_{target}" for target in "yz" for name in ("prediction", "lower", "upper")]
    width = out["upper_y"] - out["lower_y"]
    is_inside = (out["lower_y"] <= table["y"]) & (table["y"] <= out["upper_y"])
    assert np.corrcoef(width, noise)[0, 1] > 0.9
    assert 0.87 < is_inside.mean() < 0.93
    assert 0.85 < is_inside[noise > np.quantile(noise, 0.75)].mean() < 0.95
    assert width.mean() < 1.2 * 2 * 1.645 * noise.mean()
    # Skewed noise of one size.
    assert 0.03 < np.mean(table["z"] < out["lower_z"]) < 0.07
    assert 0.03 < np.mean(table["z"] > out["upper_z"]) < 0.07
    assert (out["upper_z"] - out["lower_z"]).std() < 0.5

    for flags in ({"predict__interval": 0.9}, {"predictions": "out.csv"}):
        scores = runs("eval", "price", "price_new.csv", "--json", **flags).json()
        assert (scores["coverage/y"], scores["interval_width/y"]) == pytest.approx(
            (is_inside.mean(), width.mean()), rel=2e-3
        )


def test_few_rows_give_the_ranks_of_plain_conformal_prediction_and_no_higher_level(zoo):
    write(zoo, "few_train.csv", {"a": [0, 1] * 100, "y": np.arange(200) / 100})
    y = np.random.default_rng(0).standard_normal(39)
    write(zoo, "few_valid.csv", {"a": 0, "y": y})
    assert "takes 199 held-out rows" in train(zoo, "run", "few", predict__interval=0.99).err
    first = predict(zoo, "run", "few_valid.csv", predict__interval=0.9).iloc[0]
    assert [first["lower"], first["upper"]] == pytest.approx(np.sort(y)[[1, -2]], abs=1e-5)
    assert "had 39. Train with more validation rows" in zoo("predict", "run", "few_valid.csv", code=2).err


def test_only_finished_weights_have_a_calibration_and_resuming_adds_it(runs):
    def has_it(model):
        return STORED in json.loads((runs.folder / model / "manifest.json").read_text())["assets"]

    shutil.copytree(runs.folder / "churn", runs.folder / "copy")
    runs("average", "copy/last", "copy/best", "-o", "mean")
    assert [has_it(model) for model in ("copy/best", "copy/last", "mean")] == [True, False, False]
    assert "zoo train --resume" in runs("eval", "mean", "churn_new.csv", predict__costs="1,2", code=2).err

    before = json.loads((runs.folder / "copy/best/manifest.json").read_text())
    runs.write("copy/best/manifest.json", json.dumps(before | {"assets": ["schema.json"]}))
    runs("train", "--resume", "-o", "copy")
    assert json.loads((runs.folder / "copy/best/manifest.json").read_text()) == before

    train(runs, "tuned", "churn", trainer__init_from="churn", trainer__max_epochs=1, predict__costs="1,3")
    assert [has_it("tuned/best"), has_it("tuned/last")] == [True, False]
    assert "--predict.costs none" in runs("predict", "tuned/last", "churn_new.csv", code=2).err
    assert "f1 is" in runs("predict", "tuned", "churn_new.csv", predict__threshold="f1").err
    runs("info", "tuned/last")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("predict churn churn_new.csv --predict.interval=0.9", "only a regression"),
        ("predict price price_new.csv --predict.threshold=0.4", "two classes"),
        ("predict churn churn_new.csv --predict.threshold=auc", "or one of f1, balanced_accuracy"),
        ("predict churn churn_new.csv --predict.costs=3", "expected two numbers"),
        ("predict churn churn_new.csv --predict.costs=1,3 --predict.threshold=f1", "cannot go together"),
        ("predict price price_new.csv --predict.interval=0.9 --ensemble=price", "--ensemble has none"),
        ("predict price price_new.csv --predict.interval=0.9 --predict.neutralise=1", "has no interval"),
        ("explain churn churn_new.csv --predict.threshold=0.4", "no effect"),
        ("eval price price_new.csv --predict.interval=0.9 --metrics=mae", "names coverage"),
        ("eval churn churn_new.csv --predictions=churn_new.csv --predict.costs=1,2", "no effect"),
        ("train price/config.yaml -o no --model.calibration=temperature", "no effect without classes"),
    ],
)
def test_what_cannot_be_decided_is_refused(runs, words, message):
    assert message in runs(*words.split(), code=2).err


def test_only_rows_that_no_fold_held_out_may_lack_a_prediction(zoo):
    zoo.write("t.csv", "x,y\n1,1.5\n2,\n3,2.25\n4,7\n5,4\n")
    zoo.write("p.csv", "prediction,fold\n,0\n,0\n2.5,1\n6,1\n4.25,0\n")
    words = ("eval", "t.csv", "--predictions=p.csv", "--data.target=y", "--json")
    result = zoo(*words)
    assert (result.json()["examples"], result.json()["mae"]) == (3, pytest.approx(0.5))
    assert "no fold held them out: 1 row" in result.err
    zoo.write("p.csv", "prediction,fold\n,1\n,0\n2.5,1\n6,1\n4.25,2\n")
    assert "expected a number" in zoo(*words, code=2).err
