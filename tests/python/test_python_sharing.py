"""Stored names and packs as models in Python."""

import pickle

import modelzoo
import pandas as pd
import pytest


@pytest.mark.parametrize("name", ["team/demo:prod", "demo.zoo"])
def test_a_model_that_is_no_folder_predicts_saves_and_pickles(trained, tmp_path, monkeypatch, name):
    monkeypatch.chdir(trained.folder)
    trained("add", "run", "team/demo:prod", "--overwrite")
    trained("pack", "run", "-o", "demo.zoo")
    rows = pd.read_csv("run/demo/valid.csv").head(20)
    expected = modelzoo.load("run").predict(rows)
    model = modelzoo.load(name)
    trained("add", "variant.cnn", "team/demo:prod", "--overwrite")
    for same in (model, modelzoo.load(model.save(tmp_path / "saved")), pickle.loads(pickle.dumps(model))):
        assert same.predict(rows).equals(expected)
