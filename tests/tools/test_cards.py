"""zoo card, as huggingface_hub and a Markdown renderer read it; and zoo compare."""

import csv
import json
import shutil
from xml.etree import ElementTree

import markdown
import pytest
from huggingface_hub import ModelCard

COLUMNS = ["a|b", "<script>x</script>", "[link](http://example.com) *bold* `code` _x_", "größe &amp; $1$ \\"]


def manifest_of(folder):
    return json.loads((folder / "best/manifest.json").read_text())


def test_a_card_has_the_manifests_scores_and_keeps_users_text_as_text(zoo):
    x, _ = zoo.table("unused.csv", 120)
    (zoo.folder / "secret folder").mkdir()
    with open(zoo.folder / "secret folder/patients.csv", "w", newline="") as file:
        csv.writer(file).writerows(
            [[*COLUMNS, "y"], *([*row, "<b>|" if row[0] > 0 else "no"] for row in x.tolist())]
        )
    data = {"data__train": "secret folder/patients.csv", "data__target": "y", "trainer__max_steps": 5}
    zoo("train", "tabular.tabnet", "-o", "secret parent", **data)
    zoo("train", "tabular.tabnet", "-o", "secret run", trainer__init_from="secret parent", **data)
    name = 'yes: "no"\u2028\n---\n# <i>'
    zoo("card", "secret run", "-o", "README.md", name=name)

    card = ModelCard.load(zoo.folder / "README.md")
    manifest = manifest_of(zoo.folder / "secret run")
    scores = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert scores == pytest.approx(manifest["scores"], rel=1e-6)
    assert card.data.pipeline_tag == "tabular-classification"
    assert card.data.model_name.startswith('yes: "no"')
    page = ElementTree.fromstring(f"<page>{markdown.markdown(card.text, extensions=['extra'])}</page>")
    cells = [cell.text for cell in page.iter("td")]
    assert set(COLUMNS) | {"120 rows", *manifest["data_xxh3"]["train"]} <= set(cells)
    assert any("<b>|" in cell for cell in cells)
    assert not {"a", "b", "i", "em", "script"} & {element.tag for element in page.iter()}
    assert "1 local model" in card.text
    for private in ("secret", "patients", str(zoo.folder.parent)):
        assert private not in card.content

    zoo("pack", "secret run", "-o", "model.zoo")
    assert zoo("card", "model.zoo", name=name).out == (zoo.folder / "README.md").read_text()
    assert "would replace the input" in zoo("card", "model.zoo", "-o", "model.zoo", code=2).err
    assert "--overwrite" in zoo("card", "model.zoo", "-o", "README.md", code=2).err


@pytest.mark.parametrize(
    "model", ["asr.conformer_small", "nmt.transformer_small", "qe.estimator", "tabular.auto"]
)
def test_a_released_model_gets_a_card(zoo, model):
    folder = zoo.root / "tests/compatibility/models" / model / "model"
    card = ModelCard(zoo("card", folder).out)
    assert card.data.model_name == model
    scores = json.loads((folder / "manifest.json").read_text())["scores"]
    assert {result.metric_type for result in card.data.eval_results} == set(scores)
    assert "/data/" not in card.content


def test_a_fine_tune_keeps_its_base_models_licence_and_not_its_languages(zoo):
    shutil.copytree(zoo.root / "tests/compatibility/models/nmt.transformer_small/model", zoo.folder / "tuned")
    manifest = json.loads((zoo.folder / "tuned/manifest.json").read_text())
    manifest |= {
        "model": "nmt.t5_small",
        "parents": ["hf:google-t5/t5-small"],
        "scores": {"loss": 1e-7, "bleu": None},
    }
    zoo.write("tuned/manifest.json", json.dumps(manifest))
    data = ModelCard(zoo("card", "tuned").out).data
    assert (data.base_model, data.license, data.language) == ("google-t5/t5-small", "apache-2.0", None)
    assert [result.metric_value for result in data.eval_results] == [1e-7]
    assert "not validated for clinical use" in zoo("card", "variant.cnn").out
    assert "Train it first" in zoo("card", "tabular.tabnet", code=2).err


@pytest.fixture(scope="module")
def runs(module_zoo):
    zoo = module_zoo
    zoo.table("t.csv", 200)
    zoo.table("copy.csv", 200)
    zoo.table("other.csv", 200, seed=1)
    for run, flags in {
        "plain": {},
        "faster": {"optimizer__lr": "0.2", "data__train": "copy.csv", "data__holdout": "1e-1"},
        "other": {"data__train": "other.csv"},
        "half": {"data__holdout": 0.5},
        "fewer": {"data__ignore": "x3"},
        "valid": {"data__valid": "other.csv"},
        "valid_too": {"data__valid": "other.csv", "data__train": "other.csv"},
    }.items():
        usual = {
            "data__train": "t.csv",
            "data__target": "y",
            "trainer__max_steps": 5,
            "optimizer__lr": "0.01",
        }
        zoo("train", "tabular.linear", "-o", run, **usual | flags)
    return zoo


def test_compare_shows_the_scores_and_only_the_settings_that_differ(runs):
    result = runs("compare", "plain", "faster", "--json").json()
    assert result["comparable"] is True
    scores = [manifest_of(runs.folder / run)["scores"] for run in ("plain", "faster")]
    assert [model["scores"] for model in result["models"]] == scores
    assert result["models"][1]["settings"] == {
        "data.train.table": str(runs.folder / "copy.csv"),
        "optimizer.lr": "0.2",
    }
    (rmse,) = (
        line.split()
        for line in runs("compare", "plain", "faster").out.splitlines()
        if line.startswith("rmse")
    )
    assert rmse.index("*") == (2 if scores[0]["rmse"] < scores[1]["rmse"] else 3)


@pytest.mark.parametrize(
    ("one", "other", "comparable", "note"),
    [
        ("plain", "other", False, "different files"),
        ("plain", "half", False, "50% of the training data"),
        ("plain", "valid", False, "separate validation data"),
        ("plain", "fewer", None, "data.ignore"),
        ("plain", "variant.cnn", None, "has no scores"),
        ("valid", "valid_too", True, ""),
    ],
)
def test_compare_says_when_the_validation_data_differ(runs, one, other, comparable, note):
    result = runs("compare", one, other, "--json").json()
    assert result["comparable"] is comparable
    assert note in "".join(result["notes"])


def test_compare_marks_no_winner_on_other_data_and_reports_each_missing_run(runs):
    out = runs("compare", "plain", "other").out
    assert "cannot be compared" in out
    assert "*" not in out
    assert "2 problems" in runs("compare", "plain", "./a", "./b", code=2).err
