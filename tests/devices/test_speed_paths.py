"""What makes a GPU fast, as a user meets it: the automatic choices, graphs, their trials, and the profile."""

import gzip
import json
import re

import pytest

TRANSLATOR = ("train", "nmt.transformer_small", "--demo")
SHORT = {"trainer__valid_examples": 4, "trainer__metrics": "loss", "trainer__log_every": 1}


def losses(zoo, run):
    return [line["loss"] for line in zoo.history(run, "train")]


def demo_source(zoo, run, count=6):
    path = zoo("info", run, "--json").json()["settings"]["data.valid.source"]
    return zoo.write("source", "".join((zoo.folder / path).read_text().splitlines(True)[:count]))


@pytest.mark.parametrize(
    ("name", "device", "precision"),
    [
        ("nmt.transformer_small", "pretend", "bf16"),
        ("asr.conformer_small", "pretend", "bf16"),
        ("tabular.tabm", "pretend", "fp32"),
        ("toy.sound", "pretend", "fp32"),
        ("nmt.transformer_small", "cpu", "fp32"),
    ],
)
def test_the_automatic_precision_is_named(zoo, name, device, precision):
    result = zoo("train", name, "--demo", "-o", "run", f"--device={device}", trainer__max_steps=1, **SHORT)
    assert re.search(rf"Device: {device}.*, {precision}, ", result.err)


@pytest.mark.parametrize("name", ["nmt.transformer_small", "tabular.tabm"])
def test_replayed_passes_learn_as_the_cpu_does(zoo, name):
    flags = SHORT | {"trainer__max_steps": 12, "model__dropout": 0, "precision": "fp32"}
    for device in ("cpu", "pretend"):
        zoo("train", name, "--demo", "-o", device, device=device, **flags)
    assert "agrees with the plain run, and is replayed" in (zoo.folder / "pretend/train.log").read_text()
    assert losses(zoo, "pretend") == pytest.approx(losses(zoo, "cpu"), rel=2e-3)


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        ("kernels", ["fused norm", "fused loss", "attention for decoding", "choice of the best tokens"]),
        ("graphs", ["graph of the training pass", "graph of a step of decoding"]),
    ],
)
def test_what_fails_its_trial_is_replaced_and_named(zoo, fault, failed):
    zoo.env["ZOO_PRETEND_FAULT"] = fault
    flags = SHORT | {"trainer__max_steps": 12, "model__dropout": 0, "precision": "fp32"}
    zoo(*TRANSLATOR, "-o", "cpu", **flags)
    log = zoo(*TRANSLATOR, "-o", "run", device="pretend", **flags).err
    assert losses(zoo, "run") == pytest.approx(losses(zoo, "cpu"), rel=2e-3)

    predict = ("predict", "cpu/last", demo_source(zoo, "cpu"), "--decode.min_length=8")
    result = zoo(*predict, device="pretend")
    assert result.out == zoo(*predict).out
    for what in failed:
        assert f"{what} failed its trial" in log + result.err


def test_a_run_with_dropout_resumes_exactly_though_its_graphs_start_anew(zoo):
    flags = SHORT | {"device": "pretend", "precision": "bf16", "optimizer__schedule": "constant"}
    zoo(*TRANSLATOR, "-o", "whole", trainer__max_steps=14, **flags)
    zoo(*TRANSLATOR, "-o", "broken", trainer__max_steps=9, **flags)
    zoo("train", "--resume", "-o", "broken", trainer__max_steps=14, device="pretend", precision="bf16")
    assert "is replayed" in (zoo.folder / "whole/train.log").read_text()
    assert losses(zoo, "broken") == losses(zoo, "whole")


def test_weights_reach_the_device_in_half_precision(zoo):
    sizes = {"model__width": 512, "model__feed_forward": 4096, "model__decoder_layers": 1}
    zoo(*TRANSLATOR, "-o", "run", trainer__max_steps=1, **sizes, **SHORT)
    megabytes = (zoo.folder / "run/last/model.safetensors").stat().st_size >> 20
    predict = ("predict", "run/last", demo_source(zoo, "run", 1), "--decode.max_length=2", "--device=pretend")
    # The pretend device widens a matrix while it multiplies by it.
    bound = f"--device-memory={megabytes * 3 // 4}M"
    assert zoo(*predict, bound).out.count("\n") == 1
    assert "--device-memory" in zoo(*predict, bound, precision="fp32", code=1).err


def test_a_small_job_stays_on_the_cpu_and_says_so(zoo):
    zoo(*TRANSLATOR, "-o", "run", trainer__max_steps=1, **SHORT)
    small = demo_source(zoo, "run", 2)
    large = zoo.write("large", " " * 1000 + "\n" * 1_000_000)
    zoo.env |= {"LD_LIBRARY_PATH": str(zoo.fixtures / "driver"), "FAKE_GPU": "13000 1 3 7"}
    asked_for_the_gpu = "though the machine has a GPU"

    log = zoo("predict", "run", small).err
    assert "This job is small" in log
    assert asked_for_the_gpu not in log
    assert asked_for_the_gpu in zoo("predict", "run", large).err
    assert asked_for_the_gpu in zoo("predict", "run", "-", stdin=b"one\n").err
    assert asked_for_the_gpu in zoo("predict", "run", zoo.write("text.gz", gzip.compress(b"one\n"))).err
    assert asked_for_the_gpu in zoo("predict", "run", small, decode__beam_size=3).err
    assert "no GPU can be used" in zoo("predict", "run", small, device="cuda", code=2).err


def test_a_check_repeats_its_items_until_coarse_memory_can_tell(zoo):
    zoo.env["ZOO_PRETEND_STEP_KB"] = "2000"
    assert "NOT tried" not in zoo("check", "toy.sound", device="pretend").out


def test_a_profile_names_the_ranges_and_writes_a_trace(zoo):
    result = zoo(*TRANSLATOR, "-o", "run", "--profile", trainer__max_steps=23, **SHORT)
    zoo(*TRANSLATOR, "-o", "plain", trainer__max_steps=23, **SHORT)
    assert losses(zoo, "run") == losses(zoo, "plain")
    assert "Profile of 10 steps" in result.err
    assert "ERROR" not in result.err
    events = json.loads((zoo.folder / "run/train.trace.json").read_text())["traceEvents"]
    for name in ("forward", "backward", "optimiser", "loss"):
        assert sum(event["name"] == name for event in events) == 10
        assert re.search(rf"(?m)^ +{name} +[\d.]+ +1$", result.err)

    result = zoo(*TRANSLATOR, "-o", "run", "--profile", "--overwrite", trainer__max_steps=3, **SHORT)
    assert "nothing was traced" in result.err
    assert not (zoo.folder / "run/train.trace.json").exists()
    assert "has folds" in zoo("train", "tabular.auto", "--demo", "-o", "auto", "--profile", code=2).err
