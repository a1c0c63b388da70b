"""TabM, pretraining, several targets, weights, groups, ensembles, and others' predictions and scores."""

import shutil

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

SMALL = {"model__width": 32, "model__members": 4, "optimizer__lr": 0.01}


def train(zoo, model, run="run", epochs=15, **flags):
    flags = {"data__train": "t.csv", "data__target": "y", "trainer__max_epochs": epochs} | flags
    return zoo(
        "train",
        f"tabular.{model}",
        "-o",
        run,
        "--overwrite",
        "--json",
        **(SMALL if model == "tabm" else {}),
        **flags,
    )


def column(result, name="prediction"):
    return np.array([float(row[name]) for row in result.rows()])


@pytest.mark.parametrize("model", ["tabm", "tabnet"])
def test_numeric_embeddings_learn_a_jagged_function_and_explain_finds_its_column(zoo, model):
    zoo.table("t.csv", 4000, label=lambda x: np.sin(9 * x[:, 2]))
    assert train(zoo, model, model__bins="none").json()["best"]["r2"] < 0.6
    assert train(zoo, model, epochs=15 if model == "tabm" else 80, model__bins=48).json()["best"]["r2"] > 0.85
    first = zoo("explain", "run", "t.csv").rows()[0]
    assert (first["column"], float(first["importance"]) > 0.5) == ("x2", True)


def test_pretraining_restores_hidden_columns_and_hands_on_its_encoder(zoo):
    random = np.random.default_rng(0)
    cause = random.standard_normal(3000)
    zoo.write_columns(
        "t.csv", **{f"x{i}": cause + 0.1 * random.standard_normal(3000) for i in range(8)}, y=cause > 0
    )
    # Guessing the mean scores 1.
    assert train(zoo, "tabnet_pretrain", "pre", epochs=25).json()["best"]["loss"] < 0.3
    assert list(zoo("predict", "pre", "t.csv").rows()[0])[-1] == "representation_15"
    result = train(zoo, "tabnet", trainer__init_from="pre", trainer__freeze="model.tabnet.encoder")
    assert "warning" not in result.err
    assert result.json()["best"]["accuracy"] > 0.85
    name = "model.tabnet.encoder.att_transformers.0.fc.weight"
    assert np.array_equal(zoo.tensors("pre/best")[name], zoo.tensors("run/best")[name])


def test_a_column_that_pretraining_ignored_can_be_the_target(zoo):
    zoo.table("t.csv", 600)
    common = {"data__train": "t.csv", "trainer__max_steps": 2}
    zoo("train", "tabular.tabnet_pretrain", "-o", "pre", data__ignore="y,x3", **common)
    zoo("train", "tabular.tabnet", "-o", "run", trainer__init_from="pre", data__target="y", **common)
    zoo("train", "run/config.yaml", "-o", "again")
    assert zoo.weights("again/last") == zoo.weights("run/last")
    assert len(zoo("predict", "run", "-", stdin=b"x0,x1,x2\n1,2,3\n").rows()) == 1


def test_several_targets_are_scored_one_by_one_and_on_average(zoo):
    a, b = np.random.default_rng(0).standard_normal((2, 2000))
    zoo.write_columns("t.csv", a=a, b=b, y_up=1000 + 50 * a, y_down=-b, k1=a > 0, k2=np.digitize(b, [-1, 1]))
    train(zoo, "tabm", data__target="y_*", data__ignore="k*")
    predicted, scores = zoo("predict", "run", "t.csv"), zoo("eval", "run", "t.csv", "--json").json()
    errors = [
        metrics.root_mean_squared_error(truth, column(predicted, f"prediction_{name}"))
        for name, truth in (("y_up", 1000 + 50 * a), ("y_down", -b))
    ]
    assert [scores["rmse/y_up"], scores["rmse/y_down"], scores["rmse"]] == pytest.approx(
        [*errors, np.mean(errors)], rel=1e-3
    )
    assert scores["r2"] > 0.95

    best = train(zoo, "tabnet", data__target="k1,k2", data__ignore="y*").json()["best"]
    assert min(best["accuracy/k1"], best["accuracy/k2"]) > 0.85
    assert '"probabilities_k1":{"False":' in zoo("predict", "run", "t.csv", "--json").out


@pytest.mark.parametrize(
    ("flags", "share"),
    [
        ({}, 0.2),
        ({"data__class_weights": "balanced"}, 0.5),
        ({"data__class_weights": "1=12"}, 0.75),
        ({"data__row_weight": "w"}, 1 / 3),
    ],
)
def test_weights_move_the_probabilities_as_arithmetic_says(zoo, flags, share):
    y = np.arange(4000) % 5 == 0
    zoo.write_columns("t.csv", x=np.arange(4000) % 2, w=1 + y, y=y.astype(int))
    train(
        zoo,
        "tabm",
        data__valid="t.csv",
        **({} if "data__row_weight" in flags else {"data__ignore": "w"}),
        **flags,
    )
    assert column(zoo("predict", "run/last", "t.csv"), "probability_1").mean() == pytest.approx(
        share, abs=0.03
    )


@pytest.fixture(scope="module")
def eras(module_zoo):
    random = np.random.default_rng(0)
    x, era = random.standard_normal((3, 4000)).round(3), random.integers(20, size=4000)
    y = (x[0] + x[1] * x[2] + random.standard_normal(4000)).round(1) + era
    module_zoo.write_columns(
        "t.csv", key=[f"{i:05}" for i in range(4000)], era=era, a=x[0], b=x[1], c=x[2], y=y
    )
    result = train(module_zoo, "tabm", data__id="key", data__group="era", trainer__loss="correlation")
    return module_zoo, x.T, era, y, result


def neutral(values, features):
    design = np.column_stack([features, np.ones(len(values))])
    return values - design @ np.linalg.lstsq(design, values, rcond=1e-6)[0]


def test_group_metrics_equal_scipys_and_groups_are_held_out_whole(eras):
    zoo, x, era, y, result = eras
    assert result.json()["monitor"] == "group_pearson"
    assert result.json()["best"]["group_pearson"] > 0.5
    assert any(f"groups:{count}\n" in result.err for count in (2, 3))

    def gaussian(values):
        return stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))

    def tails(p, t):
        return stats.pearsonr(*(np.sign(v) * np.abs(v) ** 1.5 for v in (gaussian(p), t - t.mean())))[0]

    predicted = zoo("predict", "run", "t.csv")
    assert predicted.rows()[7]["key"] == "00007"
    parts = [(column(predicted)[era == i], y[era == i], x[era == i]) for i in range(20)]
    pearsons = [stats.pearsonr(p, t)[0] for p, t, _ in parts]
    expected = {
        "group_pearson": np.mean(pearsons),
        "group_sharpe": np.mean(pearsons) / np.std(pearsons),
        "group_spearman": np.mean([stats.spearmanr(p, t)[0] for p, t, _ in parts]),
        "numerai_corr": np.mean([tails(p, t) for p, t, _ in parts]),
        "fnc": np.mean([tails(neutral(gaussian(p), f), t) for p, t, f in parts]),
    }
    scores = zoo("eval", "run", "t.csv", "--json", metrics=",".join(expected)).json()
    assert {name: scores[name] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_neutralised_predictions_are_numpys(eras):
    zoo, x, era, _, _ = eras
    expected = column(zoo("predict", "run", "t.csv"))
    for i in range(20):
        expected[era == i] = 0.25 * expected[era == i] + 0.75 * neutral(expected[era == i], x[era == i, :2])
    result = zoo("predict", "run", "t.csv", predict__neutralise=0.75, data__neutral="a,b")
    np.testing.assert_allclose(column(result), expected, atol=1e-4)
    assert result.rows()[-1]["key"] == "03999"
    assert "--shard" in zoo("predict", "run", "t.csv", predict__neutralise=1, shard="0/2", code=2).err
    assert "has no effect here" in zoo("eval", "run", "t.csv", predict__neutralise=1, code=2).err


def test_an_ensemble_is_the_mean_of_different_models(zoo):
    _, y = zoo.table("t.csv", 1000)
    train(zoo, "tabm", "one", epochs=3)
    train(zoo, "tabnet", "two", epochs=3, data__ignore="x2", trainer__loss="huber")
    mean = (column(zoo("predict", "one", "t.csv")) + column(zoo("predict", "two", "t.csv"))) / 2
    np.testing.assert_allclose(column(zoo("predict", "one", "t.csv", ensemble="two")), mean, atol=1e-4)
    rmse = zoo("eval", "one", "t.csv", "--json", ensemble="two").json()["rmse"]
    assert rmse == pytest.approx(metrics.root_mean_squared_error(y, mean), rel=1e-4)
    train(zoo, "tabnet", "other", epochs=1, data__target="x0")
    assert "the first one's targets" in zoo("predict", "one", "t.csv", ensemble="other", code=2).err


def test_another_tools_predictions_are_scored_without_a_model(zoo):
    random = np.random.default_rng(0)
    p = random.random(300).round(4)
    y = np.where(random.random(300) < p, "yes", "no")
    zoo.write_columns("t.csv", key=range(300), y=["", *y[1:]])
    zoo.write_columns("p.csv", key=range(300), score=p)
    words = ("eval", "t.csv", "--predictions=p.csv", "--data.target=y", "--data.id=key", "--json")
    scores = zoo(*words).json()
    assert (scores["auc"], scores["logloss"]) == pytest.approx(
        (metrics.roc_auc_score(y[1:], p[1:]), metrics.log_loss(y[1:], p[1:]))
    )
    zoo.write_columns("p.csv", key=range(299, -1, -1), score=p)
    assert "p.csv:2: column 'key': '299' stands where the input has '0'" in zoo(*words, code=2).err
    zoo.write_columns("p.csv", prediction=y[1:])
    assert "299 predictions for 300 rows" in zoo(*words[:4], code=2).err
    zoo.write_columns("p.csv", key=range(300), y=y, guess=p)
    assert "no column is named 'prediction'" in zoo(*words, code=2).err

    zoo.write_columns("t.csv", y=1 + (p > 0.5))
    zoo.write_columns("p.csv", score=np.where(p > 0.9, 1, p))
    assert zoo(*words[:4], "--json").json()["accuracy"] == 1


def test_the_example_metric_and_loss_work_once_dropped_in(zoo):
    random = np.random.default_rng(1)
    _, y = zoo.table("t.csv", 3000, label=lambda x: x[:, 0] + random.standard_normal(3000))
    flags = {"trainer__loss": "pinball", "trainer__metrics": "loss,hit_rate"}
    assert "no loss is named" in train(zoo, "tabm", code=2, **flags).err
    shutil.copytree(zoo.fixtures / "example", zoo.folder / ".data/zoo/plugins")
    train(zoo, "tabm", **flags)
    predicted = column(zoo("predict", "run", "t.csv"))
    assert np.mean(y < predicted) == pytest.approx(0.9, abs=0.03)
    assert zoo("eval", "run", "t.csv", "--json").json()["hit_rate"] == pytest.approx(
        np.mean(y * predicted > 0)
    )
