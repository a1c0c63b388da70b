"""Presets in YAML, and installing and removing plugins."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

MINE = ("--plugin-dir", "mine")
SMALL = "preset: tabular.small\nbase: tabular.tabnet\nmodel:\n  n_d: 3\ntrainer:\n  max_steps: 4\n"


def reports(zoo, *flags):
    return {Path(plugin["file"]).stem: plugin for plugin in zoo("plugins", "--json", *flags).json()}


def planned(zoo, *words):
    settings = zoo("train", *words, "--dry-run", "--json").json()["settings"]
    return {key: setting["value"] for key, setting in settings.items()}


def test_a_chain_of_presets_equals_its_base_with_the_same_flags(zoo):
    zoo.table("mine/t.csv", 100)
    zoo.write("mine/z.yml", SMALL)
    child = (
        "preset: tabular.child\nbase: tabular.small\ndata: {train: t.csv, target: y}\ntrainer.max_time: 5s\n"
    )
    zoo.write("mine/a.yaml", b"\xef\xbb\xbf" + child.replace("\n", "\r\n").encode())
    flags = [
        f"--data.train={zoo.folder}/mine/t.csv",
        "--data.target=y",
        "--model.n_d=3",
        "--trainer.max_time=5s",
    ]
    assert planned(zoo, "tabular.child", *MINE) == planned(zoo, "tabular.tabnet", *flags)
    overridden = planned(zoo, "tabular.child", *MINE, "--trainer.max_epochs=2")
    assert (overridden["trainer.max_epochs"], overridden["trainer.max_time"]) == ("2", "none")


def test_a_run_predicts_resumes_and_becomes_a_preset_where_its_own_is_absent(zoo):
    zoo.table("t.csv", 100)
    zoo.write("t.csv", (zoo.folder / "t.csv").read_text().replace("x3", '"shop, main"'))
    zoo.write("mine/small.yaml", SMALL + 'data.ignore: ["shop, main"]\ndata.target: y\n')
    zoo("train", "tabular.small", "-o", "run", *MINE, data__train="t.csv")
    saved = zoo("info", "run", "--json").json()
    assert [column["name"] for column in saved["schemas"]["inputs"][0]["fields"]] == ["x0", "x1", "x2"]
    assert len(zoo("predict", "run", "t.csv").rows()) == 100

    results = shutil.ignore_patterns("best", "last", "checkpoints", "*.json*", "events*")
    shutil.copytree(zoo.folder / "run", zoo.folder / "early", ignore=results)  # As if killed at once.
    zoo("train", "--resume", "-o", "early")
    assert zoo.weights("early/last") == zoo.weights("run/last")
    zoo.write("mine/again.yaml", "preset: tabular.again\n" + (zoo.folder / "run/config.yaml").read_text())
    zoo("train", "tabular.again", "-o", "again", *MINE)
    assert zoo.weights("again/last") == zoo.weights("run/last")
    assert zoo("train", "--resume", "-o", "run", "--json", trainer__max_steps=6).json()["steps"] == 6


def test_a_preset_that_starts_from_a_model_is_one_and_keeps_its_own_settings(trained, zoo):
    run, table = trained.folder / "run", trained.folder / "run/demo/valid.csv"
    own = "predict.threshold: 0.9\nmodel.gamma: 1.7\n"
    zoo.write("mine/a.yaml", f"preset: tabular.ours\nbase: tabular.tabnet\ntrainer.init_from: {run}\n{own}")
    zoo.write("mine/b.yaml", "preset: tabular.alias\ntrainer.init_from: tabular.ours\n")
    zoo.write("mine/c.yaml", "preset: tabular.fresh\nbase: tabular.ours\ntrainer.init_from: none\n")
    states = {model["name"]: model["state"] for model in zoo("list", "--json", *MINE).json()}
    assert [states[f"tabular.{name}"] for name in ("ours", "alias", "fresh")] == ["ready", "ready", "recipe"]
    plain = zoo("predict", "tabular.alias", table, *MINE).out
    assert plain == zoo("predict", run, table).out
    assert plain != zoo("predict", "tabular.ours", table, *MINE).out
    assert (
        zoo("predict", "tabular.ours", table, *MINE).out
        == zoo("predict", run, table, predict__threshold=0.9).out
    )
    assert planned(zoo, "tabular.ours", *MINE, "--data.train", table)["model.gamma"] == "1.7"


BAD = {
    "built_in": ("preset: tabular.tabnet\n", "the model tabular.tabnet is already registered"),
    "cycle_a": ("preset: tabular.a\nbase: tabular.b\n", "builds on itself"),
    "cycle_b": ("preset: tabular.b\nbase: tabular.a\n", "tabular.b -> tabular.a -> tabular.b"),
    "escape": ("preset: tabular.x/../../y\n", "cannot name a model"),
    "flag": ("preset: tabular.flag\nthreads: 2\n", "flag.yaml:2: threads: belongs to a command"),
    "idle": ("preset: tabular.idle\noptimizer.momentum: 0.5\n", "has no effect while optimizer.name"),
    "key": ("preset: tabular.key\nmodel:\n  n_dd: 3\n", "key.yaml:3: model.n_dd: no such setting"),
    "metric": ("preset: tabular.metric\ntrainer.metrics: acuracy\n", "Did you mean 'accuracy'?"),
    "no_base": ("preset: tabular.lost\nbase: tabular.tabnte\n", "Did you mean 'tabular.tabnet'?"),
    "no_family": ("preset: nothing.small\n", "needs the family 'nothing'"),
    "on_refused": ("preset: tabular.on\nbase: tabular.key\n", "tabular.key is refused"),
    "other_family": ("preset: nmt.mixed\nbase: tabular.tabnet\n", "as in tabular.mixed"),
    "search": ("preset: tabular.search\nsearch.optimizer.rl.log: [1, 2]\n", "no such setting"),
    "syntax": ("preset: tabular.syntax\nmodel: [1\n", "not valid YAML"),
    "twice": (SMALL, "the model tabular.small is already registered"),
    "unset": ("preset: tabular.unset\ndata.target: ${NOT_SET}\n", "may not read a ${VARIABLE}"),
    "value": ("preset: tabular.value\noptimizer.lr: fast\n", "value.yaml:2: optimizer.lr: expected"),
    "variable": ("preset: tabular.variable\ndata.train: ${HOME}/t.csv\n", "may not read a ${VARIABLE}"),
}


def test_each_bad_preset_is_refused_with_its_reason_and_hides_no_other(zoo):
    zoo.write("mine/good.yaml", SMALL)
    for name, (text, _) in BAD.items():
        zoo.write(f"mine/{name}.yaml", text)
    found = reports(zoo, *MINE)
    assert {name for name, plugin in found.items() if plugin["status"] == "refused"} == set(BAD)
    for name, (_, reason) in BAD.items():
        assert reason in found[name]["reason"]
    listed = zoo("list", "--json", *MINE)
    assert [model["name"] for model in listed.json() if model["plugin"].endswith(".yaml")] == [
        "tabular.small"
    ]
    assert f"refused {len(BAD)} plugin files" in listed.err
    assert "model.n_dd" in zoo("train", "tabular.key", "--demo", "-o", "run", *MINE, code=2).err


def test_other_yaml_is_ignored_and_the_cached_listing_follows_each_edit(zoo):
    others = {"compose": "services: ${UNSET}\n\t[", "binary": b"\xff\0\1", "config": "name: tabular.tabnet\n"}
    for name, text in others.items():
        zoo.write(f"mine/{name}.yaml", text)
    (zoo.folder / "mine/folder.yaml").mkdir()
    found = reports(zoo, *MINE)
    assert {found[name]["status"] for name in [*others, "folder"]} == {"ignored"}
    for summary in ("one", "two"):
        file = zoo.write("mine/small.yaml", f"{SMALL}summary: {summary}\n")
        shutil.copystat(zoo.folder / "mine/config.yaml", file)
        listed = zoo("list", "tabular.small", "--json", *MINE)
        assert (listed.json()[0]["summary"], listed.err) == (summary, "")
    zoo.env["LD_DEBUG"] = "files"
    assert "libtorch" not in zoo("list", *MINE).err


def test_the_manuals_preset_is_installed_replaced_and_removed(zoo):
    text = (zoo.root / "docs/models.md").read_text().split("```yaml\n")[1].split("```")[0]
    folder = zoo.folder / ".data/zoo/plugins"
    zoo.write("p.yml", text)
    zoo("plugins", "add", "p.yml")
    assert zoo("info", "tabular.churn", "--json").json()["search"] == {"optimizer.lr.log": "0.003,0.03"}
    assert "Already installed" in zoo("plugins", "add", "p.yml").out

    zoo.write("p.yml", text + "seed: many\n")
    assert "p.yml:11: seed" in zoo("plugins", "add", "p.yml", "--overwrite", code=2).err
    zoo.write("p.yml", text + "seed: 3\n")
    assert "--overwrite" in zoo("plugins", "add", "p.yml", code=2).err
    assert (folder / "tabular.churn.yaml").read_text() == text
    zoo("plugins", "add", "p.yml", "--overwrite")
    assert yaml.safe_load((folder / "tabular.churn.yaml").read_text())["seed"] == 3

    assert zoo("complete", "--", "plugins", "remove", "").out == "tabular.churn\n"
    assert "was not added by zoo" in zoo("plugins", "remove", "tabular", code=2).err
    zoo("plugins", "remove", "tabular.churn")
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ("bad/throws.so", "threw while registering"),
        ("bad/other_sdk.so", "SDK 7.0"),
        ("relative.yaml", "relative.yaml:2: data.train.table: a relative path"),
        ("config.yaml", "no line 'preset: FAMILY.NAME'"),
        ("absent.so", "does not exist"),
    ],
)
def test_a_file_that_would_not_work_is_not_installed(zoo, file, reason):
    (zoo.folder / "bad").symlink_to(zoo.fixtures / "bad")
    zoo.write("relative.yaml", "preset: tabular.near\ndata.train: t.csv\n")
    zoo.write("config.yaml", "name: tabular.tabnet\n")
    assert reason in zoo("plugins", "add", file, code=2).err
    assert list(zoo.folder.glob(".data/zoo/plugins/*")) == []


def test_a_model_names_its_missing_plugin_and_works_once_that_is_added(zoo):
    zoo("train", "toy.sound", "--demo", "-o", "run", trainer__max_steps=2)
    zoo("add", "run", "toy:v1")
    plugin = json.loads((zoo.folder / "run/best/manifest.json").read_text())["plugin"]
    need = f"plugin '{plugin['name']}', version {plugin['version']}"
    zoo.env["ZOO_PLUGIN_PATH"] = ""
    for command in ("predict run -", "card toy:v1", "train --resume -o run", "serve run", "report run"):
        err = zoo(*command.split(), code=2).err
        assert need in err
        assert "zoo plugins add FILE" in err
    assert need in zoo("list", "--state", "unusable").out

    (library,) = (zoo.fixtures / "toy").glob("*.so")
    shutil.copy(library, zoo.folder / "download (1).so")
    zoo("plugins", "add", "download (1).so")
    assert zoo("info", "toy:v1", "--json").json()["plugin"] == plugin
    zoo("plugins", "remove", plugin["name"])
    assert need in zoo("info", "run", code=2).err
