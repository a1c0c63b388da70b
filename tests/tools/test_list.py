"""zoo list: states, filters, pinned names and stored models."""

import json
import re

import huggingface_hub
import pytest


@pytest.fixture
def home(zoo):
    """With an empty cache of the hub, and only the built-in plugins."""
    zoo.env |= {"HF_HUB_CACHE": str(zoo.folder / "hub"), "ZOO_PLUGIN_PATH": ""}
    return zoo


def listed(zoo, *words):
    return {model["name"]: model for model in zoo("list", "--json", *words).json()}


def test_each_pretrained_name_is_pinned_and_described(home):
    models = listed(home)
    assert (models["variant.cnn"]["state"], models["tabular.tabnet"]["state"]) == ("ready", "recipe")
    assert all(model["task"] for model in models.values())
    pretrained = listed(home, "--state", "download")
    assert {"asr.whisper_tiny", "nmt.t5_small", "nmt.opus_mt_en_de"} <= set(pretrained)
    for model in pretrained.values():
        assert re.fullmatch(r"hf:[\w.-]+/[\w.-]+@[0-9a-f]{40}", model["source"])
        assert model["bytes"]
        assert model["languages"]
        assert model["licence"]
    assert (models["qe.similarity"]["state"], models["qe.pretrained"]["state"]) == ("download", "recipe")
    assert len(set(models["asr.whisper_tiny"]["languages"])) == 99
    states = [line.split()[1] for line in home("list").out.splitlines()[1:]]
    assert states == sorted(states, key=["ready", "download", "recipe"].index)


def test_filters_combine(home):
    french = listed(home, "--task", "Translation", "--language", "en", "--language", "FR")
    assert "nmt.t5_small" in french
    assert not {"nmt.opus_mt_en_de", "asr.whisper_tiny", "nmt.transformer_small"} & set(french)
    assert list(listed(home, "opus", "--licence", "mit", "--licence", "cc-by")) == ["nmt.opus_mt_en_de"]
    assert "a code" in home("list", "--language", "german").err
    assert "Did you mean 'ready'?" in home("list", "--state", "redy", code=2).err


def test_a_name_is_ready_once_its_own_commit_is_in_the_cache(home):
    repository, commit = listed(home)["nmt.t5_small"]["source"][3:].split("@")
    folder = f"hub/models--{repository.replace('/', '--')}"
    for revision, file, state in [
        ("0" * 40, "config.json", "download"),
        ("0" * 40, "model.safetensors", "download"),
        (commit, "config.json", "download"),
        (commit, "model.safetensors", "ready"),
    ]:
        home.write(f"{folder}/snapshots/{revision}/{file}", "")
        assert huggingface_hub.try_to_load_from_cache(repository, file, home.folder / "hub", revision)
        assert listed(home)["nmt.t5_small"]["state"] == state
    home.write(f"{folder}/.zoo/{commit}.unfinished", "")
    assert listed(home)["nmt.t5_small"]["state"] == "download"


def test_stored_models_are_listed_without_libtorch_and_damage_hides_none(trained, home):
    home("list")
    old = home("add", trained.folder / "run", "team/churn:prod", "--json").json()["digest"]
    new = home("add", "variant.cnn", "team/churn:prod", "--overwrite", "--json").json()["digest"]
    untagged = f"team/churn@{old[:19]}"
    home.env["LD_DEBUG"] = "files"
    assert "libtorch" not in home("list").err
    del home.env["LD_DEBUG"]
    stored = listed(home, "--state", "stored")
    assert {name: (model["state"], model["task"], model["digest"]) for name, model in stored.items()} == {
        "team/churn:prod": ("ready", "variant-calling", new),
        untagged: ("ready", "tabular", old),
    }
    files = json.loads((trained.folder / "run/best/manifest.json").read_text())["files"]
    assert stored[untagged]["bytes"] == sum(file["bytes"] for file in files.values())
    assert home("info", untagged, "--json").json()["family"] == "tabular"

    store = home.folder / ".data/zoo/models"
    (store / "blobs/sha256" / trained.weights("run/best")).unlink()
    stored = listed(home, "team/")
    assert [model["state"] for model in stored.values()] == ["ready", "unusable"]
    assert "model.safetensors" in stored[untagged]["problem"]
    (store / "index.json").write_text("{")
    result = home("list")
    assert "tabular.tabnet" in result.out
    assert "index.json is damaged" in result.err


def test_a_stored_model_has_the_terms_that_its_preset_states(home):
    terms = "languages: [no, sv]\nlicense: mit\n"
    home.write(".data/zoo/plugins/a.yaml", f"preset: tabular.nordic\nbase: tabular.linear\n{terms}")
    home("train", "tabular.nordic", "--demo", "-o", "run", trainer__max_steps=2)
    home("add", "run", "nordic")
    assert list(listed(home, "--language", "no", "--licence", "mit", "--task", "tabular")) == [
        "nordic:latest",
        "tabular.nordic",
    ]
    card = huggingface_hub.ModelCard(home("card", "nordic").out)
    assert (card.data.language, card.data.license) == (["no", "sv"], "mit")
    assert home("info", "nordic", "--json").json()["model"] == "tabular.nordic"


def test_the_shell_completes_stored_names_and_filters(trained, home):
    home("add", trained.folder / "run", "team/churn:v1")
    for words, offered in [
        ("predict team", "team/churn:v1"),
        ("compare run team/churn : v", "v1"),  # As bash cuts it.
        ("remove team/churn :", "v1"),
        ("predict team/churn : v1 --predict.thr", "--predict.threshold"),
        ("list --task trans", "translation"),
        ("plugins a", "add"),
    ]:
        assert home("complete", "--", *words.split()).out.split() == [offered]
