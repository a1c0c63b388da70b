"""Training with real MPI ranks."""

import contextlib
import os
import signal
import subprocess
import time

import pytest

# The demo's sentences differ in length, and 37 does not divide their number.
PLAIN = {
    "model__dropout": 0,
    "trainer__batch_size": 37,
    "optimizer__name": "sgd",
    "optimizer__schedule": "constant",
}
ENDLESS = {"trainer__max_epochs": 100_000, "trainer__log_every": 1, "trainer__save_every_steps": 20}


@contextlib.contextmanager
def ranks(zoo, count):
    zoo.launcher = [
        *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", str(count)),
        *("--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
    ]
    yield
    zoo.launcher = []


def assert_same_weights(zoo, a, b):
    for name, tensor in zoo.tensors(f"{a}/last").items():
        assert zoo.tensors(f"{b}/last")[name] == pytest.approx(tensor, abs=2e-5), name


def rank_processes(launcher):
    found = subprocess.run(["pgrep", "-P", str(launcher.pid)], capture_output=True, text=True, check=True)
    return sorted(map(int, found.stdout.split()))


def test_two_ranks_get_the_weights_and_scores_of_one_and_resume_as_one(zoo):
    train = ["train", "nmt.transformer_small", "--demo", "--json"]
    flags = PLAIN | {
        "trainer__epoch_size": 260,
        "optimizer__warmup_steps": 0,
        "optimizer__lr": 0.1,
        "decode__max_length": 8,
    }
    flags["model__activation"] = "gelu"  # Rounding can flip a ReLU.
    alone = zoo(*train, "-o", "one", trainer__max_epochs=2, **flags).json()
    with ranks(zoo, 2):
        result = zoo(*train, "-o", "two", trainer__max_epochs=2, **flags)
        zoo(*train, "-o", "half", trainer__max_steps=5, **flags)
    zoo("train", "--resume", "-o", "half", trainer__max_steps=16)

    assert result.json()["ranks"] == 2
    assert result.json()["steps"] == alone["steps"] == 16
    assert alone["best"]["loss"] < 0.9 * alone["start"]["loss"]
    assert result.json()["best"] == pytest.approx(alone["best"], rel=1e-3)
    assert result.err.count("Model: ") == 1
    assert_same_weights(zoo, "one", "two")
    assert_same_weights(zoo, "one", "half")


def test_ranks_without_an_example_and_ranks_short_of_memory_keep_in_step(zoo):
    train = ["train", "toy.sound", "--demo"]
    flags = PLAIN | {
        "trainer__batch_size": 299,
        "model__width": 512,
        "trainer__max_epochs": 3,
        "trainer__average": "last",
    }
    zoo(*train, "-o", "one", **flags)
    with ranks(zoo, 3):
        result = zoo(*train, "-o", "three", "--device-memory=8M", device="pretend", **flags)
    assert "does not fit" in result.err
    assert zoo.tensors("three/average")["output"] == pytest.approx(
        zoo.tensors("one/average")["output"], abs=2e-5
    )


def test_ranks_whose_batches_are_split_resume_bit_identical(zoo):
    flags = ("-o", "run", "--memory=300M")
    sizes = {"model__width": 8000, "trainer__batch_size": 200, "trainer__valid_examples": 5}
    saving = {"trainer__max_steps": 3, "trainer__save_every_steps": 1, "trainer__keep_last": "all"}
    with ranks(zoo, 2):
        assert "split into pieces" in zoo("train", "toy.sound", "--demo", *flags, **sizes, **saving).err
    unbroken = zoo.weights("run/last")
    with ranks(zoo, 2):
        assert "Resuming at step 1" in zoo("train", "--resume-from=run/checkpoints/step-1", *flags).err
    assert zoo.weights("run/last") == unbroken


def test_batch_norm_learns_from_every_ranks_rows(zoo):
    zoo.table("rows.csv", 600)
    flags = {"data__train": "rows.csv", "data__target": "y", "trainer__max_steps": 1, "trainer__ema": "none"}
    zoo("train", "tabular.tabnet", "-o", "one", **flags)
    with ranks(zoo, 2):
        zoo("train", "tabular.tabnet", "-o", "two", **flags)
    name = "model.tabnet.encoder.initial_bn.running_mean"
    assert zoo.tensors("two/last")[name] == pytest.approx(zoo.tensors("one/last")[name], rel=1e-2, abs=1e-8)


@pytest.mark.parametrize(("victim", "how"), [(0, signal.SIGKILL), (1, signal.SIGKILL), (1, signal.SIGSTOP)])
def test_a_dead_or_frozen_rank_ends_the_job_and_the_run_resumes(zoo, victim, how):
    zoo.env["ZOO_RANK_TIMEOUT"] = "3"
    with ranks(zoo, 2):
        job = zoo.start("train", "toy.sound", "--demo", "-o", "run", **PLAIN, **ENDLESS)
    zoo.wait_for_step("run", 50)
    os.kill(rank_processes(job)[victim], how)
    _, log = job.communicate(timeout=60)
    assert job.returncode != 0
    assert how == signal.SIGKILL or "rank 1 has given no sign of life" in log

    steps = zoo("info", "run/last", "--json").json()["step"]
    assert steps >= 40
    zoo("train", "--resume", "-o", "run", trainer__max_steps=steps + 5)
    zoo("train", "toy.sound", "--demo", "-o", "one", trainer__max_steps=steps + 5, **PLAIN)
    assert zoo.tensors("run/last")["output"] == pytest.approx(zoo.tensors("one/last")["output"], abs=1e-3)


def test_a_signal_to_one_rank_stops_all_with_a_checkpoint(zoo):
    with ranks(zoo, 2):
        job = zoo.start("train", "toy.sound", "--demo", "-o", "run", **PLAIN, **ENDLESS)
    zoo.wait_for_step("run", 5)
    os.kill(rank_processes(job)[1], signal.SIGTERM)
    out, _ = job.communicate(timeout=60)
    assert job.returncode == 128 + signal.SIGTERM
    assert "stopped by SIGTERM" in out
    assert zoo("info", "run/last", "--json").json()["step"] == zoo.history("run", "train")[-1]["step"]


def test_ranks_end_together_at_a_time_limit(zoo):
    start = time.monotonic()
    with ranks(zoo, 2):
        result = zoo("train", "toy.sound", "--demo", "-o", "run", trainer__max_time="10s")
    assert "reached trainer.max_time" in result.out
    assert time.monotonic() - start > 5


def test_a_mistake_is_told_once(zoo):
    with ranks(zoo, 2):
        assert (
            zoo("train", "toy.sound", "--demo", "-o", "run", optimizer__lrr=1, code=2).err.count("lrr") == 1
        )
        assert (
            zoo("train", "toy.sound", "--demo", "-o", "run", trainer__metrics="rmse", code=2).err.count(
                "error:"
            )
            == 1
        )
        assert zoo("train", "toy.detached", "--demo", "-o", "run", code=1).err.count("error:") == 1


def test_ranks_with_different_commands_are_refused(zoo):
    first = zoo.words("train", "toy.sound", "--demo", "-o", "run", seed=1)
    with ranks(zoo, 1):
        zoo.launcher += [*first, ":", "-n", "1"]
        assert "rank 0 has seed 1, and rank 1 has seed 2" in zoo(*first[1:-1], seed=2, code=2).err
