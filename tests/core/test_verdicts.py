"""What a run keeps and says is true: best/, checkpoints, averages, reports and accounts."""

import json
import signal
import time

import pytest

TOY = ("train", "toy.sound", "--demo")
TABM = ("train", "tabular.tabm", "--data.train=t.csv", "--data.target=y", "--trainer.max_steps=40")


def step_of(zoo, checkpoint):
    return json.loads((zoo.folder / checkpoint / "manifest.json").read_text())["step"]


def stop_before_validation(zoo, stop, *words):
    process = zoo.start(
        *words,
        "-o",
        "run",
        trainer__valid_every=10**7,
        trainer__max_steps=10**7,
        trainer__log_every=1,
        trainer__save_every="0.2s",
    )
    zoo.wait_for_step("run", 5)
    while stop == signal.SIGKILL and not (zoo.folder / "run/checkpoints/start").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(stop)
    return process.communicate()[0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_stopped_before_its_first_validation_stands_for_what_it_has_learnt(zoo, stop):
    out = stop_before_validation(zoo, stop, *TOY)
    assert step_of(zoo, "run/best") > 0
    if stop == signal.SIGINT:
        assert zoo.weights("run/best") == zoo.weights("run/last")
        assert "best/ holds the newest weights" in out
    steps = step_of(zoo, "run/last") + 50
    summary = zoo("train", "--resume", "-o", "run", "--json", trainer__max_steps=steps).json()
    assert (summary["best_step"], summary["beat_start"]) == (steps, True)
    assert not (zoo.folder / "run/checkpoints/start").exists()


def test_the_starting_model_comes_back_if_it_proves_the_better(zoo):
    zoo.table("t.csv", 300)
    zoo.table("wrong.csv", 300, label=lambda x: -3 * x[:, 0])
    zoo(*TABM, "-o", "parent")
    data = ("--data.train=wrong.csv", "--data.valid=t.csv", "--data.target=y", "--trainer.init_from=parent")
    stop_before_validation(zoo, signal.SIGINT, "train", "tabular.tabm", *data)
    assert zoo.weights("run/best") != zoo.weights("parent/best")
    result = zoo("train", "--resume", "-o", "run", trainer__max_steps=step_of(zoo, "run/last") + 5)
    assert "no evaluation beat the starting model" in result.out
    assert zoo.weights("run/best") == zoo.weights("parent/best")


def test_timed_saves_evict_no_checkpoint_that_was_asked_for(zoo):
    zoo(
        *TOY,
        "-o",
        "run",
        trainer__max_steps=40,
        trainer__save_every_steps=10,
        trainer__keep_last=4,
        trainer__save_every="0.0001s",
    )
    kept = {path.name for path in (zoo.folder / "run/checkpoints").iterdir()}
    assert kept == {f"step-{step}" for step in (10, 20, 30, 37, 38, 39)}


def test_weights_from_different_seeds_are_not_averaged_but_fine_tunes_of_one_model_are(zoo):
    zoo.table("t.csv", 500)
    for seed in (1, 2):
        zoo(*TABM, "-o", f"seed{seed}", seed=seed)
        zoo(*TABM, "-o", f"tuned{seed}", seed=seed, trainer__init_from="seed1", optimizer__lr=1e-4)
    assert "are unrelated" in zoo("average", "seed1", "seed2", "-o", "mean", code=2).err
    assert not (zoo.folder / "mean").exists()
    assert "validation loss" in zoo("average", "tuned1", "tuned2", "-o", "mean").err
    assert zoo("eval", "mean", "t.csv", "--json").json()["r2"] > 0.9
    assert (
        "nearly afresh" in zoo(*TABM, "-o", "other", trainer__init_from="seed1", model__width=24, code=2).err
    )


def test_a_report_notices_changed_data(zoo):
    zoo.table("t.csv", 300, label=lambda x: x[:, 0] > 0)
    zoo(*TABM, "-o", "run")
    assert "Confusion" in zoo("report", "run", "-o", "-").out
    zoo.table("t.csv", 300, label=lambda x: x[:, 0] < 0)
    page = zoo("report", "run", "-o", "-").out
    assert "Confusion" not in page
    assert "has changed" in page
    assert "has changed" in zoo("report", "run", "--examples", code=2).err


def test_a_family_that_keeps_no_accounts_gets_them_from_the_host(zoo):
    def counts(result):
        return [(one["role"], one["read"], one["used"], one["left_out"]) for one in result["inputs"]]

    expected = [("train", 600, 600, {}), ("valid", 100, 100, {})]
    assert counts(zoo(*TOY, "-o", "run", "--json", trainer__max_steps=2).json()) == expected
    for checkpoint in ("best", "last"):
        assert counts(json.loads((zoo.folder / "run" / checkpoint / "manifest.json").read_text())) == expected
    given = ("run", "run/demo/valid.txt", "--json")
    assert counts(zoo("eval", *given).json()) == [("input", 100, 100, {})]
    assert counts(zoo("predict", *given, "-o", "out.jsonl").json()) == [("input", 100, 100, {})]
    last_line = zoo("predict", *given, shard="1/4").err.splitlines()[-1]
    assert counts(json.loads(last_line)) == [("input", 25, 25, {})]
