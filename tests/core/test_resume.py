"""Nothing is lost: checkpoints, signals, damage and resuming."""

import resource
import shutil
import signal

import pytest

# Dropout, augmentation, token batches and a moving average are all on.
TOY = ("train", "toy.sound", "--demo", "--trainer.ema=0.9", "--trainer.log_every=1")
LONG = (*TOY, "--trainer.max_steps=2500", "--optimizer.schedule=cosine", "--trainer.save_every_steps=37")


def curve(zoo, run):
    return [(line["step"], line["loss"]) for split in ("train", "valid") for line in zoo.history(run, split)]


def test_a_run_stopped_by_each_signal_in_turn_ends_bit_identical(zoo):
    zoo(*LONG, "-o", "whole")
    words = LONG
    for step, stop in ((100, signal.SIGINT), (300, signal.SIGKILL), (1300, signal.SIGTERM)):
        process = zoo.start(*words, "-o", "run")
        zoo.wait_for_step("run", step)
        process.send_signal(stop)
        out, _ = process.communicate()
        if stop != signal.SIGKILL:
            assert process.returncode == 128 + stop
            assert f"stopped by {stop.name}" in out
            assert "zoo train --resume -o run" in out
            assert zoo("info", "run/last", "--json").json()["step"] == zoo.history("run", "train")[-1]["step"]
        words = ("train", "--resume")
    zoo(*words, "-o", "run")
    assert zoo.weights("run/last") == zoo.weights("whole/last")
    assert zoo.weights("run/best") == zoo.weights("whole/best")
    assert curve(zoo, "run") == curve(zoo, "whole")


@pytest.mark.parametrize(
    ("width", "flags"),
    [(8000, ["--memory=260M"]), (1024, ["--device=pretend", "--device-memory=8M"])],
    ids=["memory", "device_memory"],
)
def test_a_run_whose_batches_are_split_resumes_bit_identical(zoo, width, flags):
    sizes = {"model__width": width, "trainer__batch_size": 100, "trainer__valid_examples": 5}
    saving = {"trainer__max_steps": 6, "trainer__save_every_steps": 1, "trainer__keep_last": "all"}
    assert "split into pieces" in zoo(*TOY, *flags, "-o", "run", **sizes, **saving).err
    unbroken = zoo.weights("run/last")
    # From the run's own checkpoints: a second start measures its memory again, and may choose other pieces.
    for step in (5, 3, 1):
        err = zoo("train", f"--resume-from=run/checkpoints/step-{step}", "-o", "run", *flags).err
        assert f"Resuming at step {step}" in err
        assert "may differ" not in err
        assert ("the device's memory" in err) == ("--device=pretend" in flags)
        assert zoo.weights("run/last") == unbroken


def test_a_run_that_was_split_for_want_of_free_memory_uses_what_is_free_now(zoo):
    sizes = {"model__width": 1024, "trainer__batch_size": 100, "trainer__valid_examples": 5}
    flags = ("-o", "run", "--device=pretend", "--memory=1G")
    zoo.env["ZOO_PRETEND_FREE_MB"] = "8"
    assert "split into pieces" in zoo(*TOY, *flags, trainer__max_steps=2, **sizes).err
    del zoo.env["ZOO_PRETEND_FREE_MB"]
    err = zoo("train", "--resume", *flags, trainer__max_steps=4).err
    assert "finds its pieces anew" in err
    assert "split into pieces" not in err


def test_a_change_on_resume_takes_effect_or_is_refused(zoo):
    resume = ("train", "--resume", "-o", "run")
    zoo(*TOY, "-o", "run", trainer__max_steps=10)
    assert "would have no effect" in zoo(*resume, optimizer__lr=0.5, code=2).err
    err = zoo(*resume, trainer__max_steps=20, model__width=3, seed=4, optimizer__name="sgd", code=2).err
    assert all(f"--{key}: cannot change" in err for key in ("model.width", "seed", "optimizer.name"))

    zoo(*resume, "--batch-size=6", trainer__max_steps=20, optimizer__lr=0.003)
    before, *_, last = zoo.history("run", "train")[9:]
    assert (last["step"], last["lr"]) == (20, 0.003)
    assert last["epoch"] - before["epoch"] == pytest.approx(10 * 6 / 600, abs=0.011)

    config = zoo.folder / "run/config.yaml"
    config.write_text(config.read_text().replace("max_steps: 20", "max_steps: 25"))
    assert zoo(*resume, "--json").json()["steps"] == 25
    zoo.write("run/demo/valid.txt", (zoo.folder / "run/demo/valid.txt").read_text().replace("1", "9"))
    assert "the data has changed" in zoo(*resume, trainer__max_steps=30, code=2).err


def test_a_schedule_fitted_to_time_continues_where_it_was(zoo):
    process = zoo.start(*TOY, "-o", "run", trainer__max_time="12s", optimizer__schedule="cosine")
    zoo.wait_for_step("run", 200)
    process.terminate()
    process.communicate()
    assert "max_time" in zoo("train", "--resume", "-o", "run", "--json").json()["reason"]
    rates = [line["lr"] for line in zoo.history("run", "train")]
    assert rates == sorted(rates, reverse=True)
    assert rates[-1] < rates[0] / 4


@pytest.mark.parametrize("file", ["model.safetensors", "trainer.safetensors", "manifest.json"])
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_offered(zoo, file):
    zoo(
        *TOY,
        "-o",
        "run",
        trainer__max_steps=50,
        trainer__save_every_steps=10,
        trainer__keep_last=3,
        trainer__save_every="1h",
    )
    assert sorted(path.name for path in (zoo.folder / "run/checkpoints").iterdir()) == ["step-30", "step-40"]
    expected = zoo.weights("run/last")
    damaged = zoo.folder / "run/last" / file
    damaged.write_bytes(damaged.read_bytes()[:-8] + b"\0" * 8)

    err = zoo("train", "--resume", "-o", "run", code=2).err
    assert f"run/last/{file} is damaged" in err
    offered = err.splitlines()[-1].split()[1:]
    assert offered[-1] == "run/checkpoints/step-40"
    zoo(*offered)
    assert (zoo.folder / "run/checkpoints/set-aside-1/last").is_dir()
    assert zoo.weights("run/last") == expected


def test_resuming_nothing_is_an_error(zoo):
    assert "holds no run" in zoo(*TOY, "--resume", "-o", "run", code=2).err


def test_a_run_that_lost_its_checkpoints_is_not_started_afresh(zoo):
    zoo(*TOY, "-o", "run", trainer__max_steps=30, trainer__keep_last=1)
    shutil.rmtree(zoo.folder / "run/last")
    shutil.rmtree(zoo.folder / "run/checkpoints")
    (zoo.folder / "run/metrics.jsonl").unlink()
    assert "--trainer.init_from run/best" in zoo("train", "--resume", "-o", "run", code=2).err


@pytest.mark.parametrize("folder", ["run", "new"])
def test_an_overwrite_killed_half_way_resumes_with_the_new_settings(zoo, folder):
    zoo(*TOY, "-o", "run", trainer__max_steps=30)
    config = (zoo.folder / "run/config.yaml").read_text()
    zoo.write(f"{folder}/.lock", "")
    zoo.write(f"{folder}/.next-config.yaml", config.replace("max_steps: 30", "max_steps: 5"))
    result = zoo("train", "--resume", "-o", folder, "--json")
    assert "starts from step 0" in result.err
    assert result.json()["steps"] == 5


def test_two_runs_cannot_write_one_folder(zoo):
    first = zoo.start(*TOY, "-o", "run", trainer__max_time="10m")
    zoo.wait_for_step("run", 1)
    try:
        for flag in ("--resume", "--overwrite"):
            assert "in use by another" in zoo(*TOY, "-o", "run", flag, code=2).err
    finally:
        first.kill()
        first.communicate()


def test_a_failed_write_leaves_a_usable_run(zoo):
    wide = (*TOY, "--model.width=500")
    zoo(*wide, "-o", "whole", trainer__max_steps=60)
    zoo(*wide, "-o", "run", trainer__max_steps=20)
    config = zoo.folder / "run/config.yaml"
    config.write_text(config.read_text().replace("max_steps: 20", "max_steps: 60"))

    def disk_fills_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    assert "cannot write run/" in zoo("train", "--resume", "-o", "run", before=disk_fills_up, code=1).err
    assert not list((zoo.folder / "run").glob(".*.partial"))
    zoo("predict", "run", "run/demo/valid.txt")
    zoo("train", "--resume", "-o", "run")
    assert zoo.weights("run/last") == zoo.weights("whole/last")
