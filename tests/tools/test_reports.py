"""Replays of what went wrong for users of other tools, as far as it concerns the host."""

import signal

import numpy as np
import pytest


def test_deepvariant_a_batch_size_is_honoured_and_a_failed_fine_tune_says_so(trained, zoo):
    demo = trained.folder / "run/demo"
    flipped = (
        (demo / "train.csv").read_text().replace(",yes", ",_").replace(",no\n", ",yes\n").replace(",_", ",no")
    )
    zoo.write("flipped.csv", flipped)
    zoo.write("config.yaml", "trainer:\n  batch_size: 16384\n")
    data = {
        "data__train": "flipped.csv",
        "data__valid": demo / "valid.csv",
        "trainer__init_from": trained.folder / "run",
    }
    train = ("train", "tabular.tabnet", "config.yaml", "-o", "run")

    err = zoo(
        *train, **data, config__batch_size=512, trainer__max_epochs=0, trainer__valid_examples=0, code=2
    ).err
    assert "--config.batch_size: no such setting. Did you mean 'trainer.batch_size'" in err
    assert "--trainer.max_epochs: expected a whole number, at least 1, or none" in err
    assert "--trainer.valid_examples: expected a whole number, at least 1, or all" in err

    result = zoo(*train, **data, trainer__batch_size=500, trainer__max_epochs=3)
    assert "Plan: 24 steps" in result.err
    start = trained("info", "run", "--json").json()["scores"]["logloss"]
    assert f"no evaluation beat the starting model ({start:.4f})" in result.out
    assert "Try a lower optimizer.lr" in result.out
    assert zoo.weights("run/best") == trained.weights("run/best") != zoo.weights("run/last")
    assert "warning" not in result.err


def test_qebrain_the_batch_size_is_not_part_of_a_model_and_one_huge_line_fits(zoo):
    zoo("train", "toy.sound", "--demo", "-o", "run", model__width=200, trainer__max_steps=20)
    zoo.write("test.txt", (zoo.folder / "run/demo/train.txt").read_text() + "5" * 28_220 + "\n")
    scores = []
    for size in (1, 256):
        result, peak = zoo.measured("predict", "run", "test.txt", f"--batch-size={size}", memory="400M")
        assert peak < 400
        scores.append([float(line.split()[1]) for line in result.out.splitlines()])
    assert len(scores[0]) == 601
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_lingvo_a_mismatched_library_and_discarded_steps_are_told(zoo):
    zoo.write("plugins/ops.so", (zoo.fixtures / "bad/other_abi.so").read_bytes())
    doctor = zoo("doctor", "--plugin-dir", "plugins").out
    assert "pre-cxx11 (this zoo has libstdc++ cxx11), by the compiler 'GCC 4.8.5'" in doctor

    zoo.table("t.csv", 600, label=lambda x: np.where(x[:, 2] > 1, np.nan, x[:, 0]))
    train = ("train", "tabular.tabnet", "--data.train=t.csv", "--data.target=y")
    result = zoo(*train, "-o", "run", optimizer__skip_norm=1e-4, code=1)
    assert "25 of 25 updates were discarded, because the gradient norm" in result.out
    assert result.err.count("skipped for having no label") == 1

    process = zoo.start(*train, "-o", "long", trainer__max_time="10m", trainer__patience="none")
    lines = (line for line in process.stderr if "examples/s" in line)
    progress = next(lines)
    if " left, " not in progress:  # The first step was slow.
        progress = next(lines)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert " left, " in progress


def test_pytorch_tabnet_pearson_on_a_big_table_takes_no_more_memory_than_on_a_small_one(zoo):
    zoo.table("small.csv", 30_000, columns=100)
    header, rows = (zoo.folder / "small.csv").read_text().split("\n", 1)
    zoo.write("big.csv", header + "\n" + rows * 10)
    flags = {
        "data__target": "y",
        "trainer__metrics": "pearson",
        "optimizer__schedule": "one_cycle",
        "trainer__max_steps": 200,
    }
    peaks = []
    for table in ("small.csv", "big.csv"):
        result, peak = zoo.measured(
            "train",
            "tabular.tabnet",
            "-o",
            "run",
            "--overwrite",
            "--json",
            data__train=table,
            data__valid=table,
            **flags,
            memory="230M",
        )
        assert result.json()["best"]["pearson"] > 0.9
        peaks.append(peak)
    assert peaks[1] < min(1.2 * peaks[0], 230)  # The big table and its twin alone would take 230 MB.
    assert not any((zoo.folder / ".cache").glob("tmp-*"))


def test_nmt_wizard_every_mistake_in_a_config_is_reported_before_any_work(zoo):
    zoo.env["CORPUS_DIR"] = "/no/such/corpus"
    zoo.write(
        "run.yaml",
        "name: tabular.tabnet\n"
        "data:\n"
        "  target: “y”\n"
        "  train: ${CORPUS_DIR}/train.csv\n"
        "  valid: ${VALID_DIR}/valid.csv\n"
        "trainer:\n"
        "  max_epocs: 3\n"
        "  optimizer:\n"
        "    lr: 0.1\n",
    )
    lines = zoo("train", "run.yaml", "-o", "run", code=2).err.splitlines()
    assert lines[0] == "error: 5 problems:"
    for place, message in (
        ("run.yaml:3", "curly quotes"),
        ("run.yaml:4", "/no/such/corpus/train.csv does not exist: there is no folder /no."),
        ("run.yaml:5", "${VALID_DIR} is not set"),
        ("run.yaml:7", "Did you mean 'trainer.max_epochs'?"),
        ("run.yaml:9", "Did you mean 'optimizer.lr'?"),
    ):
        assert any(place in line and message in line for line in lines), place
    assert not (zoo.folder / "run").exists()
