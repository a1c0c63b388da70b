"""trainer.folds: how examples are divided, what is scored, refitting and resuming."""

import csv
import signal
import time
from collections import Counter, defaultdict

import numpy as np
import pytest
from sklearn import metrics


def train(zoo, model="trees", run="run", code=0, **flags):
    flags = {
        "data__train": "t.csv",
        "data__target": "y",
        "trainer__folds": 4,
        "trainer__max_epochs": 8,
    } | flags
    return zoo("train", f"tabular.{model}", "-o", run, "--json", code=code, **flags)


def out_of_fold(zoo, run="run"):
    with (zoo.folder / run / "out_of_fold.csv").open() as file:
        return list(csv.DictReader(file))


def test_folds_are_stratified_keep_copies_together_and_score_what_the_file_holds(zoo):
    random = np.random.default_rng(0)
    x = random.standard_normal((400, 2)).round(4)
    y = np.where(x[:, 0] + random.standard_normal(400) > 2, "rare", "usual")
    x, y = np.concatenate([x, x[:100]]), np.concatenate([y, y[:100]])
    zoo.write_columns("t.csv", a=x[:, 0], b=x[:, 1], y=y)
    summary = train(zoo).json()
    rows = out_of_fold(zoo)
    folds = [row["fold"] for row in rows]
    assert folds[400:] == folds[:100]
    rare = Counter(fold for fold, label in zip(folds, y, strict=True) if label == "rare")
    assert len(rare) == 4
    assert max(rare.values()) - min(rare.values()) <= 2
    loss = metrics.log_loss(y == "rare", [float(row["probability_rare"]) for row in rows])
    assert summary["out_of_fold"]["logloss"] == pytest.approx(loss, rel=1e-5)
    scored = zoo("eval", "t.csv", "--json", data__target="y", predictions="run/out_of_fold.csv").json()
    assert scored["logloss"] == pytest.approx(loss, rel=1e-5)


def test_labels_that_only_a_rows_group_gives_away_are_not_learnt(zoo):
    random = np.random.default_rng(1)
    group = np.repeat(np.arange(60), 15)
    mark = random.standard_normal(60)[group] + 1e-3 * random.standard_normal(900)
    zoo.write_columns("t.csv", g=[f"g{one}" for one in group], mark=mark, y=random.standard_normal(60)[group])
    flags = {"trainer__metrics": "r2", "optimizer__lr": 0.3}
    assert train(zoo, run="plain", data__ignore="g", **flags).json()["best"]["r2"] > 0.6
    assert train(zoo, data__group="g", **flags).json()["best"]["r2"] < 0.15
    folds = defaultdict(set)
    for one, row in zip(group, out_of_fold(zoo), strict=True):
        folds[one].add(row["fold"])
    assert {len(own) for own in folds.values()} == {1}


def test_folds_in_time_never_learn_from_later_rows(zoo):
    random = np.random.default_rng(2)
    day = random.permutation(np.repeat(np.arange(100), 6))
    dates = np.datetime64("2024-01-01") + day
    zoo.write_columns("t.csv", when=dates, noise=random.standard_normal(600), y=day + 0.5)
    result = train(zoo, data__time="when", optimizer__lr=0.5)
    assert "forward in time" in result.err
    for own, row in zip(day, out_of_fold(zoo), strict=True):
        assert row["fold"] == str(own // 20)
        # Trees cannot go beyond the labels that they have seen.
        assert own < 20 or float(row["prediction"]) < own // 20 * 20 + 1
    assert float(zoo("predict", "run", "-", stdin=b"when,noise\n2024-04-08,0\n").rows()[0]["prediction"]) > 90

    held = train(zoo, run="held", data__time="when", optimizer__lr=0.5, trainer__folds="none")
    assert held.json()["best"]["mae"] > 4


def test_the_model_is_the_mean_of_its_folds_or_one_that_was_refitted(zoo):
    _, y = zoo.table("t.csv", 600)
    for refit in ("false", "true"):
        train(zoo, "linear", refit, trainer__refit=refit, trainer__max_epochs=100)
        predicted = [float(row["prediction"]) for row in zoo("predict", refit, "t.csv").rows()]
        assert metrics.r2_score(y, predicted) > 0.97
    assert {name.split(".")[1] for name in zoo.tensors("false/best")} == {"0", "1", "2", "3"}
    assert "slopes" in zoo.tensors("true/best")
    flags = {"trainer__folds": "none", "trainer__max_epochs": 1}
    train(zoo, "linear", "tuned", trainer__init_from="true", **flags)
    assert "is an ensemble" in train(zoo, "linear", "no", 2, trainer__init_from="false", **flags).err


def test_a_family_without_ensembles_is_cross_validated_and_refitted(zoo):
    flags = {"trainer__folds": 2, "trainer__max_steps": 20}
    summary = zoo("train", "toy.sound", "--demo", "-o", "run", "--json", **flags).json()
    assert "again on all examples" in summary["reason"]
    assert len(summary["leaderboard"][0]["fold_scores"]) == 2
    assert {row["fold"] for row in out_of_fold(zoo)} == {"1", "2"}
    assert not any(name.startswith("members") for name in zoo.tensors("run/best"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_model_on_any_number_of_threads(zoo, stop):
    zoo.table("t.csv", 3000)
    flags = {"trainer__folds": 8, "trainer__max_epochs": 25, "trainer__save_every": "0.001s"}
    train(zoo, run="whole", threads=2, **flags)
    process = zoo.start(
        "train", "tabular.trees", "-o", "run", data__train="t.csv", data__target="y", threads=1, **flags
    )
    while not (zoo.folder / "run/last/folds.json").exists():
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(stop)
    process.communicate()
    assert process.returncode in (-stop, 128 + stop)
    assert "only for resuming" in zoo("predict", "run/last", "t.csv", code=2).err
    assert "until its folds are finished" in zoo("predict", "run", "t.csv", code=2).err
    zoo("train", "--resume", "-o", "run", threads=1)
    assert zoo.weights("run/best") == zoo.weights("whole/best")
    assert out_of_fold(zoo) == out_of_fold(zoo, "whole")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"data__holdout": 0.2}, "has no effect with trainer.folds"),
        ({"trainer__folds": 100}, "cannot be divided into 100 folds"),
        ({"data__group": "g"}, "only 3 groups for 4 folds"),
        ({"data__time": "g"}, "needs a date or a number"),
        ({"trainer__folds": "none", "trainer__refit": "true"}, "has no effect while trainer.folds"),
    ],
)
def test_folds_that_cannot_be_made_are_refused_before_anything_is_written(zoo, flags, message):
    zoo.write_columns("t.csv", g=["a", "b", "c"] * 20, x=np.sin(np.arange(60)), y=np.cos(np.arange(60)))
    assert message in train(zoo, code=2, **flags).err
    assert not (zoo.folder / "run").exists()


def test_a_runs_config_repeats_it_and_finished_folds_keep_their_settings(zoo):
    zoo.table("t.csv", 300)
    train(zoo)
    zoo("train", "run/config.yaml", "-o", "again")
    assert zoo.weights("again/best") == zoo.weights("run/best")
    assert "cannot change" in zoo("train", "--resume", "-o", "run", trainer__max_epochs=5, code=2).err


def test_a_search_scores_every_trial_on_folds(zoo):
    zoo.table("t.csv", 300)
    flags = {"data__train": "t.csv", "data__target": "y", "trainer__folds": 2, "trainer__max_epochs": 3}
    result = zoo("tune", "tabular.trees", "-o", "search", trials=3, **flags)
    assert "failed" not in result.out + result.err
    assert len(list(zoo.folder.glob("search/*/out_of_fold.csv"))) == 3
    assert zoo("train", "search/best.yaml", "-o", "run", "--json").json()["folds"] == 2
