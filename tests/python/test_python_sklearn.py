"""The estimators, under scikit-learn's own checks and tools."""

import pickle
import subprocess
import sys

import modelzoo
import numpy as np
import pytest
from modelzoo.sklearn import Classifier, Regressor
from sklearn import metrics
from sklearn.datasets import make_regression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::modelzoo.ZooWarning")
SMALL = {"width": 32, "layers": 1, "members": 2, "ema": None, "max_epochs": 20}

WEIGHTS_ARE_NO_COPIES = "A weight of 2 is not a second row: that would change the batches and the holdout."
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": WEIGHTS_ARE_NO_COPIES,
    "check_sample_weight_equivalence_on_sparse_data": WEIGHTS_ARE_NO_COPIES,
}


@pytest.mark.parametrize("kind", [Classifier, Regressor])
def test_check_estimator(kind):
    results = check_estimator(kind(**SMALL), expected_failed_checks=EXCEPTIONS, on_fail=None, on_skip=None)
    assert [f"{one['check_name']}: {one['exception']}" for one in results if one["status"] == "failed"] == []
    assert {one["check_name"] for one in results if one["status"] == "xfail"} == set(EXCEPTIONS)


def test_a_search_over_a_pipeline_in_several_processes():
    x, y = make_regression(600, 5, random_state=0)
    pipeline = make_pipeline(StandardScaler(), Regressor(**SMALL))
    search = GridSearchCV(pipeline, {"regressor__optimizer__lr": [1e-6, 0.02]}, cv=2, n_jobs=2).fit(x, y)
    assert search.best_params_ == {"regressor__optimizer__lr": 0.02}
    assert search.best_score_ > 0.8
    assert cross_val_score(search.best_estimator_, x, y, cv=2).mean() == pytest.approx(
        search.best_score_, abs=1e-3
    )


def test_a_frame_with_an_eval_set_and_a_pickle_for_another_process(customers, tmp_path):
    x, y = customers.drop(columns="left"), customers["left"].map({True: "gone", False: "NA"})
    fitted = Classifier(**SMALL).fit(x[:2500], y[:2500], eval_set=[(x[2500:], y[2500:])])
    expected = metrics.log_loss(y[2500:], fitted.predict_proba(x[2500:]))
    assert fitted.model_.summary["best"]["logloss"] == pytest.approx(expected, rel=1e-4)
    score = fitted.score(x, y)
    assert score > 0.85
    (tmp_path / "kept").write_bytes(pickle.dumps((fitted, x, y)))
    del fitted
    script = "import pickle; fitted, x, y = pickle.load(open('kept', 'rb')); print(fitted.score(x, y))"
    assert float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) == score


def test_weights_of_rows_and_of_classes_move_the_answer():
    random = np.random.default_rng(0)
    x, y = random.standard_normal((2000, 2)), random.choice([1, 2], 2000)
    heavy = (x[y == 1], y[y == 1])
    by_row = Classifier(**SMALL).fit(x, y, sample_weight=np.where(y == 1, 9, 1), eval_set=heavy)
    by_class = Classifier(**SMALL, class_weights={1: 9}, monitor="logloss").fit(x, y, eval_set=heavy)
    for fitted in (by_row, by_class):
        assert fitted.predict_proba(x)[:, 0].mean() == pytest.approx(0.9, abs=0.06)


def test_mistakes_are_found_by_fit():
    x, y = make_regression(50, 2, random_state=0)
    with pytest.raises(modelzoo.InputError, match="Did you mean"):
        Regressor().set_params(max_epocs=2).fit(x, y)
    with pytest.raises(modelzoo.InputError, match="the label 5"):
        Classifier().fit(x, y > 0, eval_set=(x[:1], [5]))
