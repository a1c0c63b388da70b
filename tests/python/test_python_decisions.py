"""Thresholds and intervals from Python."""

import modelzoo
import numpy as np
import pandas as pd
import pytest
from modelzoo.sklearn import Classifier

QUICK = {"width": 32, "members": 2, "max_epochs": 3, "progress": False}


def test_bounds_come_back_in_every_kind_even_beside_an_input_of_their_name():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.standard_normal((2000, 2)), columns=["lower", "b"])
    y = 100 + frame["lower"] + random.standard_normal(2000)
    model = modelzoo.train("tabular.tabm", frame, y.to_numpy(), **QUICK)
    out = model.predict(frame, interval=0.8)
    assert list(out) == ["prediction", "lower", "upper"]
    assert (out["lower"] > 90).all()
    assert model.predict(frame, interval=0.8, returns="numpy") == pytest.approx(out.to_numpy())
    assert model.predict(frame, returns="numpy").shape == (2000,)
    coverage = model.evaluate(frame, y.to_numpy(), interval=0.8)["coverage"]
    assert coverage == pytest.approx(y.between(out["lower"], out["upper"]).mean(), abs=2e-3)


def test_an_estimator_follows_its_threshold_and_a_call_may_bring_costs():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.standard_normal((2000, 2)), columns=["a", "b"])
    y = np.where(frame["a"] + random.standard_normal(2000) > 0, "yes", "no")
    fitted = Classifier(threshold=0.3, **QUICK).fit(frame, y)
    assert np.array_equal(fitted.predict(frame) == "yes", fitted.predict_proba(frame)[:, 1] >= 0.3)
    wary, eager = (fitted.model_.predict(frame, costs=costs)["prediction"] for costs in ([9, 1], [1, 9]))
    assert wary.mean() < 0.4 < 0.6 < eager.mean()


def test_auto_trains_on_a_frame_and_its_ensemble_is_saved_whole(tmp_path):
    x = np.random.default_rng(0).standard_normal(300)
    frame = pd.DataFrame({"x": x, "y": np.sin(x) + 0.1 * np.sin(1e4 * x)})
    model = modelzoo.train("tabular.auto", frame, "y", folds=2, max_steps=10)
    predicted = modelzoo.load(model.save(tmp_path / "saved")).predict(frame, interval=0.8)
    pd.testing.assert_frame_equal(predicted, model.predict(frame, interval=0.8))
    assert frame["y"].between(predicted["lower"], predicted["upper"]).mean() > 0.7
