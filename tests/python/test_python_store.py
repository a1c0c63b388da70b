"""The list, stored names and packs in Python, beside the command."""

import pickle

import modelzoo
import pytest


def test_the_list_and_its_filters_are_the_commands(trained):
    trained.env["ZOO_PLUGIN_PATH"] = ""
    trained("add", "run", "team/churn:v1")
    for filters in (
        {},
        {"state": ["stored", "recipe"], "task": ["TAB"]},
        {"language": ["en", "fr"], "licence": ["apache"]},
    ):
        flags = [f"--{name}={value}" for name, values in filters.items() for value in values]
        assert modelzoo.list(**filters) == trained("list", "--json", *flags).json() != []
    assert [model["name"] for model in modelzoo.list(state="stored")] == ["team/churn:v1"]
    with pytest.raises(modelzoo.InputError, match="expected one of"):
        modelzoo.list(state="redy")


@pytest.mark.parametrize("name", ["moving", "moving:v1", "model.zoo"])
def test_a_stored_or_packed_model_predicts_saves_and_outlives_its_tag(trained, zoo, monkeypatch, name):
    monkeypatch.chdir(zoo.folder)
    table = trained.folder / "run/demo/valid.csv"
    expected = modelzoo.load(trained.folder / "run").predict(table, returns="records")
    trained("pack", "run", "-o", zoo.folder / "model.zoo")
    for tag in ("moving", "moving:v1"):
        trained("add", "run", tag, "--overwrite")
    model = modelzoo.load(name)
    for tag in ("moving", "moving:v1"):
        trained("add", "variant.cnn", tag, "--overwrite")
    for same in (model, modelzoo.load(model.save("saved")), pickle.loads(pickle.dumps(model))):
        assert same.predict(table, returns="records") == expected
    assert "accuracy" in model.evaluate(table)
