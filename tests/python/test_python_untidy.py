"""Data and arguments that are nearly right."""

import io
import warnings
from pathlib import Path

import modelzoo
import numpy as np
import pandas as pd
import pytest
from modelzoo.sklearn import Regressor
from modelzoo.tabnet import TabNetRegressor

pytestmark = pytest.mark.filterwarnings("ignore::modelzoo.ZooWarning")
MODELS = Path(__file__).parents[1] / "compatibility/models"
QUICK = {"max_epochs": 1, "width": 16, "progress": False}
X = pd.DataFrame(np.random.default_rng(0).standard_normal((200, 3)), columns=[*"abc"])
Y = X["a"] + X["b"]


def train(data, target, **keywords):
    return modelzoo.train("tabular.tabm", data, target, **QUICK, **keywords)


def test_a_frames_repeated_names_are_told_apart_as_in_a_file(tmp_path):
    frame = X.assign(c=pd.Categorical((X["c"] > 0).astype(int))).set_axis([*"aba"], axis=1)
    with pytest.warns(modelzoo.ZooWarning, match="called 'a.1'"):
        model = train(frame, Y)
    frame.to_csv(tmp_path / "t.csv", index=False)
    expected = model.predict(pd.read_csv(tmp_path / "t.csv")).to_numpy()
    assert model.predict(frame).to_numpy() == pytest.approx(expected, abs=1e-4)
    assert "a.1" in model.info["settings"]["data.categorical"]


def test_an_index_in_another_order_is_warned_of():
    model = train(X, Y)
    for call in (
        lambda: train(X, Y[::-1]),
        lambda: train(X, Y, valid=(X, Y[::-1])),
        lambda: model.evaluate(X, Y[::-1]),
        lambda: model.predict({"a": X["a"], "b": X["b"][::-1], "c": X["c"]}),
        lambda: Regressor(**QUICK).fit(X, Y[::-1]),
    ):
        with pytest.warns(modelzoo.ZooWarning, match="index in another order"):
            call()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*another order")
        assert model.evaluate(X.set_index(X.index + 1), Y)["rmse"] == model.evaluate(X, Y)["rmse"]


def test_estimators_never_mix_up_named_columns():
    for form in (lambda x: x.rename(columns=ord), lambda x: x.to_dict("records")):
        fitted = Regressor(**QUICK).fit(form(X), Y)
        np.testing.assert_array_equal(fitted.predict(form(X[[*"cab"]])), fitted.predict(form(X)))
    with pytest.raises(modelzoo.InputError, match="and fit had"):
        fitted.predict(X.add_prefix("new_").to_dict("records"))
    tabnet = TabNetRegressor(verbose=0).fit(X, Y.to_frame(), max_epochs=1)
    np.testing.assert_array_equal(tabnet.predict(X), tabnet.predict(X.to_numpy()))
    with pytest.raises(modelzoo.InputError, match="another order"):
        tabnet.predict(X[[*"cab"]])


def test_targets_are_named_as_pandas_names_them():
    levels = X.set_axis(pd.MultiIndex.from_product([["k"], X.columns]), axis=1)
    for data, target, features in [
        (X, X.columns[:2], ["c"]),
        (pd.DataFrame(X.to_numpy()), np.int64(2), ["0", "1"]),
        (levels, ("k", "c"), ["('k', 'a')", "('k', 'b')"]),
        (X, [[y, -y] for y in Y], [*"abc"]),
    ]:
        inputs = train(data, target, metrics=None).info["schemas"]["inputs"]
        assert [field["name"] for field in inputs] == features


def test_mistaken_arguments_are_named():
    for call, message in [
        (lambda: modelzoo.train(X, "a"), "name comes first"),
        (lambda: train(X, Y.tolist()[1:]), "200 rows, and the target 199"),
        (lambda: train(X, [b"a", b"b"] * 100), "a label is a number or a text"),
        (lambda: train(X, Y, valid=[X, Y]), "valid: expected one table"),
        (lambda: train(X, Y, valid=[(X, Y)]), "valid: expected one table"),
        (lambda: train(X, Y, settings="lr=1"), "expected a dict"),
        (lambda: train([{"a": 1}, None], "a"), "row 2 is no record"),
        (lambda: TabNetRegressor().fit(X, Y, eval_set=(X, Y)), "eval_set: expected a list"),
        (lambda: TabNetRegressor().fit(X, Y, eval_metric="mse"), "eval_metric: expected a list"),
    ]:
        with pytest.raises(modelzoo.InputError, match=message):
            call()


def test_odd_texts_and_recordings():
    translator = modelzoo.load(MODELS / "nmt.transformer_small/model")
    assert translator.predict(("a house", 3)) == translator.predict(["a house", "3"])
    listener = modelzoo.load(MODELS / "asr.conformer_small/model")
    for model, data, message in [
        (translator, {"a", "b"}, "a value for each row"),
        (translator, ["a\ud800"], "not Unicode"),
        (listener, None, "found NoneType"),
        (listener, io.BytesIO(b"RIFF\n"), "found BytesIO"),
        (listener, pd.Series(["absent.wav"]), "cannot read absent"),
    ]:
        with pytest.raises(modelzoo.InputError, match=message):
            model.predict(data)
    with pytest.warns(modelzoo.ZooWarning, match="these reach 9000"):
        listener.predict((9000 * np.cos(np.arange(8000)), 16000))
