"""zoo add and zoo remove, and stored names as MODELs."""

import hashlib
import json
import shutil
import subprocess

import numpy as np
import pytest


def blobs(store):
    return {path.name: path for path in (store / "blobs/sha256").iterdir()}


def names(store):
    entries = json.loads((store / "index.json").read_text())["manifests"]
    return [entry["annotations"]["org.opencontainers.image.ref.name"] for entry in entries]


def test_a_name_serves_with_its_tag_or_its_digest_after_the_folder_is_gone(zoo, table):
    expected = table.predict(table.model).out
    digest = zoo("add", table.model, "team/churn:v1", "--json").json()["digest"]
    assert zoo("add", "team/churn:v1", "churn", "--json").json() == {"name": "churn:latest", "digest": digest}
    shutil.rmtree(table.model)
    for name in ("team/churn:v1", f"team/churn@{digest}", f"team/churn@{digest[:19]}", "churn"):
        assert table.predict(name).out == expected
    assert zoo("info", "churn", "--json").json()["folder"] == f"churn:latest@{digest}"
    assert "There is team/churn:v1" in table.predict("team/churn", code=2).err
    assert "Did you mean 'team/churn:v1'" in table.predict("team/chrun:v1", code=2).err
    assert "zoo pull example.com/churn:v1" in table.predict("example.com/churn:v1", code=2).err
    assert "does not exist" in table.predict("runs/churn", code=2).err


def test_names_and_packs_start_a_training_and_join_others(zoo):
    zoo.table("t.csv", 200)
    train = ("train", "tabular.tabm", "--data.train=t.csv", "--data.target=y", "--trainer.max_steps=4")
    zoo(*train, "-o", "run")
    digest = zoo("add", "run/last", "team/base:v1", "--json").json()["digest"]
    assert not {"trainer.json", "trainer.safetensors"} & set(
        zoo("info", "team/base:v1", "--json").json()["files"]
    )
    zoo("pack", "run/last", "-o", "base.zoo")
    zoo.write("configs/tune.yaml", "trainer:\n  init_from: team/base:v1\n")
    zoo(*train, "configs/tune.yaml", "-o", "named")
    zoo(*train, "-o", "packed", trainer__init_from="base.zoo")
    zoo(*train, "-o", "plain", trainer__init_from="run/last")
    assert zoo.weights("named/last") == zoo.weights("packed/last") == zoo.weights("plain/last")
    assert zoo("info", "named", "--json").json()["parents"] == [f"team/base:v1@{digest}"]
    zoo("add", "named", "team/base:v1", "--overwrite")
    zoo(*train[:-1], "configs/tune.yaml", "-o", "named", "--resume", trainer__max_steps=6)
    assert zoo("info", "named/last", "--json").json()["parents"] == [f"team/base:v1@{digest}"]
    zoo("add", "base.zoo", "team/base:v1", "--overwrite")
    for model in ("team/base:v1", "base.zoo"):
        assert f"--trainer.init_from {model}" in zoo("train", model, "-o", "none", code=2).err
    assert "does not exist" in zoo(*train, "-o", "none", trainer__init_from="runs/gone", code=2).err

    alone = zoo("predict", "run/last", "t.csv").out
    assert zoo("predict", "base.zoo", "t.csv", "--ensemble", "team/base:v1").out == alone
    zoo("average", "base.zoo", "team/base:v1", "-o", "mean")
    assert zoo.weights("mean") == zoo.weights("run/last")
    zoo.write("given.csv", alone)
    assert zoo("eval", "base.zoo", "t.csv", "--predictions", "given.csv", "--json").json()["rmse"] > 0


def test_a_preset_keeps_its_parent_and_its_settings_of_prediction_wherever_it_goes(zoo):
    zoo.table("t.csv", 200, label=lambda x: np.where(x[:, 0] > 0, "yes", "no"))
    train = ("train", "tabular.linear", "--data.train=t.csv", "--data.target=y", "--trainer.max_steps=4")
    zoo(*train, "-o", "run")
    zoo("add", "run", "parent")
    zoo(*train, "-o", "parent", seed=5)
    preset = "preset: tabular.strict\ntrainer: {init_from: parent}\npredict: {threshold: 0.999}\n"
    zoo("plugins", "add", zoo.write("presets/strict.yaml", preset))
    expected = zoo("predict", "run", "t.csv", predict__threshold=0.999).out
    assert expected != zoo("predict", "run", "t.csv").out
    zoo("pack", "tabular.strict", "-o", "strict.zoo")
    zoo("add", "tabular.strict", "tabular.later")
    for model in ("tabular.strict", "strict.zoo", "tabular.later"):
        assert zoo("predict", model, "t.csv").out == expected
    later = zoo.write("later.yaml", "preset: tabular.later\n")
    assert "would hide" in zoo("plugins", "add", later, code=2).err
    assert "not a pack" in zoo("pack", "run", "-o", "t.csv", code=2).err
    (zoo.folder / "run/summary.json").unlink()
    assert "still training" in zoo("add", "run", "early").err


def test_a_tag_moves_only_when_asked_and_loses_nothing(zoo, table, store):
    other = table.heavy("other", 1)
    first = zoo("add", table.model, "churn:prod", "--json").json()["digest"]
    zoo("add", table.model, "churn:prod")
    before = set(blobs(store))
    assert "--overwrite" in zoo("add", other, "churn:prod", code=2).err
    assert set(blobs(store)) == before
    zoo("add", other, "churn:prod", "--overwrite")
    assert names(store) == ["churn:prod", f"churn@{first}"]
    assert table.predict(f"churn@{first}").out == table.predict(table.model).out
    zoo("add", f"churn@{first}", "churn:old")
    assert names(store) == ["churn:old", "churn:prod"]
    zoo("add", "churn:old", "churn:prod", "--overwrite")
    assert zoo("remove", "--untagged", "--json").json()["freed_bytes"] > 1 << 20
    assert set(blobs(store)) == before


def test_equal_files_are_kept_once_and_freed_with_their_last_name(zoo, table, store):
    zoo("add", table.model, "a")
    count = len(blobs(store))
    digest = zoo("add", table.heavy("other", 1), "b:v1", "--json").json()["digest"]
    zoo("add", "b:v1", "b:v2")
    assert len(blobs(store)) == count + 3  # The ballast, the manifest that lists it, and the artefact.
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() == name for name, path in blobs(store).items())
    assert "There is b:v1, b:v2" in zoo("remove", "a", "b", code=2).err
    assert zoo("remove", "a", "--json").json()["freed_bytes"] < 10_000
    table.predict("b:v1")
    assert len(zoo("remove", f"b@{digest}", "--json").json()["removed"]) == 2
    assert not blobs(store)


def test_the_store_is_an_oci_layout_that_skopeo_reads(zoo, table, store):
    digest = zoo("add", table.model, "team/churn:v1", "--json").json()["digest"]
    subprocess.run(
        ["skopeo", "copy", "--quiet", f"oci:{store}:team/churn:v1", f"dir:{zoo.folder}/copy"], check=True
    )
    assert hashlib.sha256((zoo.folder / "copy/manifest.json").read_bytes()).hexdigest() == digest[7:]
    assert (zoo.folder / "copy" / zoo.weights(table.model)).exists()


def test_damage_in_the_store_is_refused_and_adding_again_mends_it(zoo, table, store):
    zoo("add", table.model, "churn")
    expected = table.predict("churn").out
    for path in blobs(store).values():
        if (content := path.read_bytes()) != b"{}":
            path.write_bytes(content[:-2] + bytes([content[-2] ^ 1]) + content[-1:])
            assert "damaged" in zoo("info", "churn", code=2).err
            zoo("add", table.model, "churn")
    assert table.predict("churn").out == expected


def test_a_damaged_model_is_not_added(zoo, table, store):
    weights = table.model / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x7f")
    assert "damaged" in zoo("add", table.model, "churn", code=2).err
    assert not store.exists()


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("Team/Churn:v1", "Did you mean 'team/churn:v1'"),
        ("https://example.com/churn", "Did you mean 'example.com/churn'"),
        ("../churn", "cannot name"),
        ("churn:", "cannot name"),
        ("churn\n", "cannot name"),
        ("tabular.tabm", "already has a meaning"),
        ("hf:churn", "already has a meaning"),
        ("churn@sha256:" + "0" * 64, "Give a tag"),
    ],
)
def test_a_name_that_would_not_find_its_model_is_refused(zoo, table, name, said):
    assert said in zoo("add", table.model, name, code=2).err


def test_commands_at_once_leave_every_name_whole(zoo, table, store):
    models = [table.heavy(f"m{seed}", 8, seed) for seed in range(3)]
    zoo("add", models[0], "old")
    adding = [zoo.start("add", model, f"churn:v{number}") for number, model in enumerate(models)]
    rivals = [zoo.start("add", model, "churn:prod") for model in models[1:]]
    removing = zoo.start("remove", "old")
    for process in (*adding, *rivals, removing):
        process.communicate()
    assert [process.returncode for process in (*adding, removing)] == [0] * 4
    assert sorted(process.returncode for process in rivals) == [0, 2]
    assert names(store) == ["churn:prod", "churn:v0", "churn:v1", "churn:v2"]
    for name in names(store):
        zoo("info", name)
