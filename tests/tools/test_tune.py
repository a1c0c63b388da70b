"""zoo tune."""

import csv
import json
import signal
import time

import pytest

SPACE = """
name: tabular.tabnet
data: {train: t.csv, target: y}
trainer: {max_epochs: 9, batch_size: 128}
search:
  optimizer.lr: {log: [0.00001, 0.05]}
  optimizer: {name: [adamw, sgd], momentum: {uniform: [0.5, 0.9]}}
  model.n_d: {uniform: [2, 8]}
"""


def start(zoo):
    zoo.table("t.csv", 1500)
    zoo.write("space.yaml", SPACE)
    return ("tune", "space.yaml", "--trials=9", "--json", "-o")


def test_poor_trials_stop_early_and_the_best_config_repeats_the_best_run(zoo):
    result = zoo(*start(zoo), "search")
    search = result.json()
    trials = search["trials"]
    assert sorted(len(trial["scores"]) for trial in trials) == [1] * 6 + [2] * 2 + [3]
    assert sorted(trial["steps"] for trial in trials) == [10] * 6 + [30] * 2 + [90]
    by_first_round = sorted(trials, key=lambda trial: trial["scores"][0]["rmse"])
    assert all(len(trial["scores"]) > 1 for trial in by_first_round[:3])
    assert all(
        ("optimizer.momentum" in trial["values"]) == (trial["values"]["optimizer.name"] == "sgd")
        for trial in trials
    )
    assert result.err.count("Task: regression") == len(list((zoo.folder / ".cache/records").iterdir())) == 1

    rows = list(csv.DictReader((zoo.folder / "search/trials.csv").read_text().splitlines()))
    assert rows[0]["trial"] == search["best"]["name"]
    zoo("train", "search/best.yaml", "-o", "again")
    assert zoo.weights("again/best") == zoo.weights("search/best")
    assert len(zoo("predict", "search", "t.csv").rows()) == 1500
    assert "already holds a search" in zoo(*start(zoo), "search", code=2).err

    process = zoo.start(*start(zoo), "broken")
    while not (zoo.folder / "broken/trial-4/last").exists():
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    resumed = zoo("tune", "--resume", "--json", "-o", "broken").json()
    assert [trial["scores"] for trial in resumed["trials"]] == [trial["scores"] for trial in trials]


def test_any_family_can_be_tuned_and_a_failed_trial_does_not_end_the_search(zoo):
    zoo(
        "tune",
        "toy.sound",
        "--demo",
        "-o",
        "search",
        "--rounds=1",
        trainer__max_steps=60,
        search__trainer__freeze="none,nothing",
        threads=1,
    )
    trials = json.loads((zoo.folder / "search/search.json").read_text())["trials"]
    assert {trial["values"]["trainer.freeze"]: trial["status"] for trial in trials} == {
        "none": "finished",
        "nothing": "failed",
    }


def test_a_flag_takes_its_setting_out_of_a_files_search(zoo):
    zoo.table("t.csv", 300)
    zoo.write("space.yaml", SPACE)
    search = zoo(
        "tune", "space.yaml", "--json", "-o", "search", trials=2, rounds=1, optimizer__lr=0.004
    ).json()
    assert all("optimizer.lr" not in trial["values"] for trial in search["trials"])
    assert "lr: 0.004" in (zoo.folder / "search/best.yaml").read_text()
    assert (
        "optimizer.lr is given twice"
        in zoo(*start(zoo), "other", optimizer__lr=1, search__optimizer__lr="1,2", code=2).err
    )


def test_trials_with_other_parts_get_assets_of_their_own(zoo):
    words = (
        "tune",
        "qe.estimator",
        "--demo",
        "-o",
        "search",
        "--rounds=1",
        "--trainer.max_steps=2",
        "--expert.epochs=1",
    )
    assert (
        "trainer.max_stpes"
        in zoo(*words, search__model__counts="true,false", trainer__max_stpes=2, code=2).err
    )
    for trial in zoo(*words, "--json", search__model__counts="true,false").json()["trials"]:
        has_counts = any((zoo.folder / "search" / trial["name"] / "best").rglob("counts.bin"))
        assert has_counts == (trial["values"]["model.counts"] == "true")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--search.optimizer.lrr=1,2", "Did you mean 'optimizer.lr'?"),
        ("--search.optimizer.lr.log=0.1", "a range is two numbers"),
        ("--search.model.mask_type=entmax,softmax", "'softmax'"),
        ("--search.model.width=8,16", "has no effect while model.network is tabnet"),
        ("--search.threads=1,2", "all trials must share this"),
    ],
)
def test_a_mistake_in_the_space_is_refused_before_any_work(zoo, flag, message):
    assert message in zoo(*start(zoo), "search", flag, code=2).err
    assert not (zoo.folder / "search").exists()


def test_without_a_space_the_presets_is_searched_but_for_what_is_fixed_or_idle(zoo):
    zoo.table("t.csv", 300)
    space = zoo("info", "tabular.tabm", "--json").json()["search"]
    assert f"search.model.width {space['model.width']}" in " ".join(zoo("info", "tabular.tabm").out.split())
    words = (
        "tune",
        "tabular.tabm",
        "--data.train=t.csv",
        "--data.target=y",
        "--trainer.max_steps=2",
        "--json",
    )
    words += ("--trials=3", "--rounds=1")
    result = zoo(*words, "-o", "some", model__layers=1, optimizer__name="adam")
    assert result.json()["keys"] == ["model.dropout", "model.width", "optimizer.lr"]
    assert f"--search.optimizer.lr.log {space['optimizer.lr.log']}" in result.err
    assert "search.model.layers" not in result.err
    widths = sorted((trial["values"]["model.width"] for trial in result.json()["trials"]), key=int)
    assert widths == space["model.width"].split(",")
    assert "layers: 1" in (zoo.folder / "some/best.yaml").read_text()

    assert "model.width" not in zoo(*words, "-o", "tuned", trainer__init_from="some").json()["keys"]
    assert zoo(*words, "-o", "own", search__seed="1,2").json()["keys"] == ["seed"]
    assert "your settings fix all" in zoo("tune", "some/best.yaml", "-o", "none", code=2).err
    assert not (zoo.folder / "none").exists()


def test_a_preset_without_a_space_gets_a_range_around_its_rate(zoo):
    info = zoo("info", "toy.sound", "--json").json()
    rate = float(next(setting for setting in info["settings"] if setting["key"] == "optimizer.lr")["default"])
    search = zoo(
        "tune", "toy.sound", "--demo", "-o", "search", "--json", trials=2, rounds=1, trainer__max_steps=5
    )
    low, high = sorted(float(trial["values"]["optimizer.lr"]) for trial in search.json()["trials"])
    assert rate / 4 <= low <= rate <= high <= rate * 4


def test_each_presets_space_is_sound_and_holds_its_own_values(zoo):
    for name in (model["name"] for model in zoo("list", "--json").json() if model["family"] != "toy"):
        info = zoo("info", name, "--json").json()
        usual = {setting["key"]: setting["default"] for setting in info["settings"]}
        for key, values in info["search"].items():
            if key in usual:
                assert usual[key] in values.split(","), (name, key)
            else:
                low, high = map(float, values.split(","))
                assert low <= float(usual[key.rsplit(".", 1)[0]]) <= high, (name, key)
        # The space is checked before the data is missed.
        err = zoo("tune", name, "-o", "search", trainer__init_from="none", code=2).err
        assert "data.train" in err or "missing inputs" in err, name
        assert "search." not in err, name
