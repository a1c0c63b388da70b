"""Scripts for pytorch-tabnet, against what it stored and against scikit-learn's metrics."""

import json
import tracemalloc
from pathlib import Path

import modelzoo
import numpy as np
import pytest
import scipy.sparse
import scipy.stats
from modelzoo.tabnet import Metric, TabNetClassifier, TabNetRegressor
from sklearn import metrics
from sklearn.base import clone

pytestmark = pytest.mark.filterwarnings("ignore::modelzoo.ZooWarning")
SAVED = Path(__file__).parents[1] / "plugins/tabular/saved"
GOLDEN = json.loads((SAVED / "golden.json").read_text())


def of_torch(name):
    """The tests have no torch for Python. `tools/dev bench python` passes the real ones."""
    return type(name, (), {"__module__": "torch.optim"})


@pytest.fixture(scope="module")
def x():
    random = np.random.default_rng(0)
    return np.column_stack([random.standard_normal((20_000, 3)), random.integers(0, 4, 20_000)])


def test_a_classifier_with_two_eval_sets(x, tmp_path):
    y = np.where(x[:, 0] + (x[:, 3] == 2) > 1, "rare", "usual")
    model = TabNetClassifier(
        cat_idxs=[3],
        cat_dims=[4],
        cat_emb_dim=[2],
        optimizer_fn=of_torch("AdamW"),
        scheduler_fn=of_torch("StepLR"),
        scheduler_params={"step_size": 2, "gamma": 0.5},
        verbose=0,
    )
    sets = {"train": (x[:15000], y[:15000]), "valid": (x[15000:], y[15000:])}
    model.fit(*sets["train"], [*sets.values()], [*sets], ["logloss", "auc"], max_epochs=6, weights=1)
    assert model.history["lr"] == pytest.approx([0.02, 0.02, 0.01, 0.01, 0.005, 0.005])
    assert model.best_cost == model.history["valid_auc"][model.best_epoch] == max(model.history["valid_auc"])
    for name, (features, truth) in sets.items():
        shares = model.predict_proba(features)
        found = [model.history[f"{name}_{metric}"][model.best_epoch] for metric in ("auc", "logloss")]
        expected = [metrics.roc_auc_score(truth, shares[:, 1]), metrics.log_loss(truth, shares)]
        assert found == pytest.approx(expected, rel=1e-4)
    assert model.score(x, y) > 0.9
    assert set(np.argsort(model.feature_importances_)[2:]) == {0, 3}
    np.testing.assert_array_equal(model.predict(scipy.sparse.csr_matrix(x)), model.predict(x))

    loaded = TabNetClassifier()
    loaded.load_model(model.save_model(tmp_path / "kept"))
    assert loaded.cat_idxs == clone(model).cat_idxs == [3]
    np.testing.assert_array_equal(loaded.predict(x), model.predict(x))


def test_without_an_eval_set_all_rows_train_and_the_last_weights_stay(x):
    y = np.column_stack([x[:, 0], 100 * x[:, 1]])
    model = TabNetRegressor(verbose=0).fit(x, y, max_epochs=2, batch_size=1000, compute_importance=False)
    assert model.model_.info["step"] == 40
    first = model.history["loss"]
    model.fit(x, y, [(x, y)], eval_metric=["rmse"], max_epochs=2, patience=0, warm_start=True)
    assert model.history["loss"][0] < first[-1]
    expected = np.sqrt(metrics.mean_squared_error(y, model.predict(x)))
    assert model.history["val_0_rmse"][-1] == pytest.approx(expected, rel=1e-4)


def test_rows_without_weight_teach_nothing(x):
    is_true = np.arange(len(x)) % 2 == 0
    y = np.where(is_true, x[:, 0], -x[:, 0])[:, None]
    model = TabNetRegressor(verbose=0).fit(x, y, [(x, x[:, :1])], weights=is_true * 1.0, max_epochs=5)
    assert model.score(x, x[:, :1]) > 0.9


class Pearson(Metric):
    def __init__(self):
        self._name, self._maximize = "pearson", True

    def __call__(self, y_true, y_score):
        assert y_true.shape == y_score.shape == (len(y_true), 1)
        return np.corrcoef(y_true, y_score)[0, 1]  # Of plain arrays, a matrix of 13 GB.


def test_a_pearson_metric_on_columns_stays_small_and_is_right(x):
    y = x[:, :1] + x[:, 1:2]
    tracemalloc.start()
    model = TabNetRegressor(verbose=0).fit(x, y, [(x, y)], ["test"], [Pearson], max_epochs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert model.best_cost == pytest.approx(scipy.stats.pearsonr(y, model.predict(x)).statistic[0], rel=1e-4)


def test_a_metric_whose_memory_is_square_is_refused(x):
    class Broadcast(Metric):
        _name, _maximize = "broadcast", False

        def __call__(self, y_true, y_score):
            return np.abs(y_true.ravel() - y_score).mean()

    with pytest.raises(modelzoo.InputError, match="grows with their square"):
        TabNetRegressor(verbose=0).fit(x, x[:, :1], [(x, x[:, :1])], eval_metric=["broadcast"])


def test_pytorch_tabnets_own_files_predict_as_they_did():
    x, classifier, regressor = np.array(GOLDEN["x"]), TabNetClassifier(), TabNetRegressor()
    classifier.load_model(SAVED / "classifier.zip")
    regressor.load_model(SAVED / "regressor.zip")
    np.testing.assert_allclose(classifier.predict_proba(x), GOLDEN["classifier"], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(regressor.predict(x), GOLDEN["regressor"], rtol=1e-4, atol=1e-5)
    assert classifier.classes_.tolist() == ["high", "low", "mid"]
    masks = np.array(GOLDEN["masks"])
    matrix, steps = classifier.explain(x)
    np.testing.assert_allclose(matrix, masks, rtol=1e-3, atol=1e-4)
    with pytest.raises(modelzoo.InputError, match="not each step's"):
        steps[0]
    with pytest.raises(modelzoo.InputError, match="Give it to zoo explain"):
        classifier.model_.predict(x, explain__masks="raw")
    expected = masks / masks.sum(1, keepdims=True).clip(1e-30)
    np.testing.assert_allclose(classifier.explain(x, normalize=True)[0], expected, atol=1e-4)
    with pytest.raises(modelzoo.InputError, match="does not hold a TabNetRegressor"):
        regressor.load_model(SAVED / "classifier.zip")


@pytest.mark.parametrize(
    ("made", "fitted", "named"),
    [
        ({"epsilon": 1e-9}, {}, "epsilon"),
        ({"cat_idxs": [2, 3], "cat_dims": [4, 4], "cat_emb_dim": [1, 2]}, {}, "cat_emb_dim"),
        ({"optimizer_fn": of_torch("Adagrad")}, {}, "optimizer_fn"),
        ({"optimizer_params": {"amsgrad": True}}, {}, "amsgrad"),
        ({"scheduler_fn": of_torch("ReduceLROnPlateau")}, {}, "scheduler_fn"),
        ({"scheduler_fn": of_torch("CosineAnnealingLR"), "scheduler_params": {"T_max": 7}}, {}, "T_max"),
        ({}, {"loss_fn": lambda a, b: a - b}, "loss_fn"),
        ({}, {"callbacks": [object()]}, "callbacks"),
        ({}, {"augmentations": object()}, "augmentations"),
        ({}, {"from_unsupervised": object()}, "from_unsupervised"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(x, made, fitted, named):
    with pytest.raises(modelzoo.InputError, match=f"{named}.*cannot honour"):
        TabNetRegressor(**made).fit(x, x[:, :1], **fitted)
