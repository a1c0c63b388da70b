"""Trees, linear models, RealMLP, free text, the losses for counts and quantiles, and tabular.auto."""

import json

import numpy as np
import pytest
from sklearn import ensemble, linear_model, metrics
from sklearn.feature_extraction.text import TfidfVectorizer


def train(zoo, model, run="run", code=0, **flags):
    flags = {"data__train": "t.csv", "data__target": "y"} | flags
    return zoo("train", f"tabular.{model}", "-o", run, "--overwrite", "--json", code=code, **flags)


def predicted(zoo, file="new.csv", column="prediction"):
    return np.array([float(row[column]) for row in zoo("predict", "run", file).rows()])


def curved(x):
    return np.sin(2 * x[:, 0]) + (x[:, 1] > 0.5) * x[:, 2] + 0.1 * np.sin(1e4 * x[:, 3])


@pytest.mark.parametrize("model", ["trees", "realmlp"])
def test_regression_is_as_good_as_scikit_learns_boosting(zoo, model):
    x, y = zoo.table("t.csv", 3000, label=curved)
    new, truth = zoo.table("new.csv", 1000, seed=1, label=curved)
    train(zoo, model)
    peer = ensemble.HistGradientBoostingRegressor(random_state=0).fit(x, y).predict(new)
    assert metrics.root_mean_squared_error(truth, predicted(zoo)) < 1.25 * metrics.root_mean_squared_error(
        truth, peer
    )


def test_trees_learn_several_classes_and_several_targets(zoo):
    x = np.random.default_rng(0).standard_normal((1500, 2)).round(3)
    zoo.write_columns("t.csv", a=x[:, 0], b=x[:, 1], y=np.digitize(x[:, 0], [-0.5, 0.5]), z=x[:, 1] > 1)
    best = train(zoo, "trees", data__target="y,z", trainer__max_epochs=15).json()["best"]
    assert min(best["accuracy/y"], best["accuracy/z"]) > 0.97


def test_eval_and_predict_put_a_value_between_two_training_values_on_one_side(zoo):
    even = np.arange(-400, 400, 2) / 1000
    zoo.write_columns("t.csv", a=np.repeat(even, 3), y=np.repeat(np.sin(1e4 * even), 3))
    odd = (even[150:] + 0.001).round(3)
    zoo.write_columns("new.csv", a=odd, y=odd)
    train(zoo, "trees", data__valid="t.csv", model__leaf_rows=1, trainer__max_epochs=10)
    scored = zoo("eval", "run", "new.csv", "--json").json()["mae"]
    assert scored == pytest.approx(metrics.mean_absolute_error(odd, predicted(zoo)), rel=1e-5)


def test_the_linear_model_finds_least_squares_also_of_a_skewed_column(zoo):
    random = np.random.default_rng(0)
    x = np.stack([random.lognormal(size=2000), random.standard_normal(2000)], axis=1).round(4)
    y = x @ [3, 5] + random.standard_normal(2000)
    zoo.write_columns("t.csv", a=x[:, 0], b=x[:, 1], y=y)
    train(zoo, "linear")
    peer = linear_model.LinearRegression().fit(x, y).predict(x)
    assert metrics.root_mean_squared_error(peer, predicted(zoo, "t.csv")) < 0.25


def test_a_category_of_many_levels_is_learnt_and_one_of_noise_is_not(zoo):
    random = np.random.default_rng(0)
    effects = random.standard_normal(200)

    def table(name, rows):
        shop = random.integers(200, size=rows)
        y = effects[shop] + 0.5 * random.standard_normal(rows)
        noise = random.integers(1500, size=rows)
        zoo.write_columns(name, shop=[f"s{i}" for i in shop], noise=[f"n{i}" for i in noise], y=y)
        return y

    table("t.csv", 4000)
    truth = table("new.csv", 2000)
    # Without early stopping, trees that could see a row's own label in its encoding would learn the noise.
    train(zoo, "trees", trainer__max_epochs=20, model__leaves=8)
    zoo.folder.joinpath("run/best").rename(zoo.folder / "unused")
    zoo.folder.joinpath("run/last").rename(zoo.folder / "run/best")
    assert metrics.root_mean_squared_error(truth, predicted(zoo)) < 0.58


@pytest.mark.parametrize(
    ("model", "slack"), [("linear", 0.1), ("trees", 0.05), ("tabm", 0.25), ("realmlp", 0.25), ("tabnet", 0.3)]
)
def test_free_text_is_learnt_nearly_as_by_tf_idf(zoo, model, slack):
    random = np.random.default_rng(0)

    def table(name, rows):
        y = random.integers(2, size=rows)
        texts = [
            " ".join(
                random.permutation(
                    [*(f"w{i}" for i in random.integers(2000, size=8)), f"Cue{own}x{random.integers(100)}"]
                )
            )
            for own in y
        ]
        zoo.write_columns(name, note=texts, size=random.standard_normal(rows), y=y)
        return texts, y

    texts, y = table("t.csv", 2500)
    new, truth = table("new.csv", 500)
    words = TfidfVectorizer().fit(texts)
    peer = (
        linear_model.LogisticRegression(C=10)
        .fit(words.transform(texts), y)
        .score(words.transform(new), truth)
    )
    assert "Text columns (1): 'note'" in train(zoo, model, trainer__max_epochs=30).err
    assert np.mean(predicted(zoo) == truth) > peer - slack


def test_text_without_blanks_is_read_and_codes_are_not(zoo):
    random = np.random.default_rng(0)
    y = random.integers(2, size=600)
    notes = ["".join(chr(0x4E00 + i) for i in random.integers(300, size=6)) + "坏好"[own] for own in y]
    zoo.write_columns("t.csv", note=notes, order=[f"AB-{i * 7919 % 10007}-X" for i in range(600)], y=y)
    result = train(zoo, "trees", trainer__max_epochs=10)
    assert "Ignored columns (1): 'order'" in result.err
    assert result.json()["best"]["accuracy"] > 0.95


@pytest.mark.parametrize("model", ["trees", "linear"])
def test_a_quantile_has_its_share_of_the_targets_below_it(zoo, model):
    def noisy(x):
        return x[:, 0] + np.random.default_rng(len(x)).standard_normal(len(x))

    zoo.table("t.csv", 4000, label=noisy)
    _, truth = zoo.table("new.csv", 3000, seed=1, label=noisy)
    summary = train(zoo, model, trainer__loss="quantile", trainer__quantile=0.9).json()
    constant = np.full(len(truth), np.quantile(truth, 0.9))
    assert summary["baseline"]["pinball"] == pytest.approx(
        metrics.mean_pinball_loss(truth, constant, alpha=0.9), rel=0.2
    )
    zoo("predict", "run", "new.csv", "-o", "out.csv")
    given = zoo("eval", "run", "new.csv", "--json", predictions="out.csv").json()["pinball"]
    assert np.mean(truth < predicted(zoo)) == pytest.approx(0.9, abs=0.04)
    scored = zoo("eval", "run", "new.csv", "--json").json()["pinball"]
    assert given == pytest.approx(scored, rel=1e-4)
    assert scored == pytest.approx(metrics.mean_pinball_loss(truth, predicted(zoo), alpha=0.9), rel=1e-4)


@pytest.mark.parametrize(("loss", "power"), [("poisson", 1), ("tweedie", 1.5)])
@pytest.mark.parametrize("model", ["trees", "linear"])
def test_counts_are_learnt_as_by_a_generalised_linear_model(zoo, model, loss, power):
    def counts(x):
        return np.random.default_rng(len(x)).poisson(np.exp(0.7 * x[:, 0] - 0.3 * x[:, 1]))

    x, y = zoo.table("t.csv", 4000, label=counts)
    new, truth = zoo.table("new.csv", 2000, seed=1, label=counts)
    train(zoo, model, trainer__loss=loss)
    peer = linear_model.TweedieRegressor(power=power, alpha=0, link="log").fit(x, y).predict(new)
    ours, peers = (metrics.mean_tweedie_deviance(truth, one, power=power) for one in (predicted(zoo), peer))
    assert ours < 1.1 * peers
    scored = zoo("eval", "run", "new.csv", "--json").json()["loss"]
    assert scored == pytest.approx(ours / 2 / y.mean() ** (2 - power), rel=1e-3)


def test_auto_selects_an_ensemble_that_is_no_worse_than_its_best_member_and_is_one_model(zoo):
    zoo.table("t.csv", 600, label=curved)
    _, truth = zoo.table("new.csv", 300, seed=1, label=curved)
    summary = train(zoo, "auto", data__valid="new.csv", trainer__folds=3).json()
    board = summary["leaderboard"]
    assert {"trees", "realmlp", "tabm", "linear"} <= {member["name"] for member in board}
    assert sum(member["weight"] for member in board) == pytest.approx(1)
    assert summary["out_of_fold"]["rmse"] <= min(member["scores"]["rmse"] for member in board)
    stored = json.loads((zoo.folder / "run/best/members.json").read_text())
    assert len(stored) == 3 * sum(member["weight"] > 0 for member in board)
    assert summary["best"]["rmse"] == pytest.approx(
        metrics.root_mean_squared_error(truth, predicted(zoo)), rel=1e-5
    )
    doubled = zoo("predict", "run", "new.csv", ensemble="run").rows()
    assert np.allclose([float(row["prediction"]) for row in doubled], predicted(zoo), atol=1e-5)


def test_auto_keeps_a_small_table_whole_in_little_memory(zoo):
    zoo.table("t.csv", 300)
    flags = {"data__train": "t.csv", "data__target": "y", "trainer__folds": 2, "trainer__max_steps": 5}
    result, peak = zoo.measured("train", "tabular.auto", "-o", "run", "--json", memory="220M", **flags)
    assert peak < 220
    assert [member["note"] for member in result.json()["leaderboard"]] == [""] * 6


def test_auto_says_what_the_time_left_out(zoo):
    zoo.table("t.csv", 40_000, columns=20, label=curved)
    summary = train(zoo, "auto", trainer__max_time="30s" if zoo.sanitized else "6s").json()
    assert any("left out" in member["note"] for member in summary["leaderboard"])
    assert summary["beat_baseline"]


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ("auto", {"optimizer__lr": 0.1}, "each member of tabular.auto has its own"),
        ("auto", {"trainer__folds": "none"}, "is selected on folds"),
        ("trees", {"trainer__batch_size": 8}, "has no effect on trees"),
        ("trees", {"trainer__loss": "correlation"}, "trees cannot be grown for correlation"),
        ("linear", {"trainer__loss": "poisson"}, "is for targets of 0 or more"),
        ("linear", {"trainer__quantile": 0.9}, "has no effect while trainer.loss"),
    ],
)
def test_settings_that_cannot_work_are_refused(zoo, model, flags, message):
    zoo.table("t.csv", 100)
    assert message in train(zoo, model, code=2, **flags).err


def test_auto_trains_on_a_device_and_predicts_there_as_on_the_cpu(zoo):
    x = np.random.default_rng(0).standard_normal(300).round(3)
    notes = [f"about w{round(3 * one)} and v{i % 40}" for i, one in enumerate(x)]
    zoo.write_columns("t.csv", a=x, kind=[f"k{i % 20}" for i in range(300)], note=notes, y=np.exp(x))
    summary = train(zoo, "auto", device="pretend", trainer__folds=2, trainer__max_steps=5).json()
    assert all(member["scores"] for member in summary["leaderboard"])
    there = [float(row["prediction"]) for row in zoo("predict", "run", "t.csv", device="pretend").rows()]
    assert there == pytest.approx(predicted(zoo, "t.csv"), rel=1e-4)
