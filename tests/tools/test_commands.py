"""The command line: help, settings, output and errors."""

import gzip
import os
import pty
import shutil
import subprocess
import sys

import pytest

DEMO = ("train", "tabular.tabnet", "--demo")


def test_every_command_has_help(zoo):
    for command in ("list", "info", "plugins", "train", "eval", "predict", "average", "check", "doctor"):
        assert f"  {command} " in zoo("--help").out
        assert zoo(command, "--help").out.startswith(f"usage: zoo {command}")
    assert "Did you mean 'train'?" in zoo("trian", code=2).err


def test_list_filters_and_needs_no_libtorch(zoo):
    del zoo.env["ZOO_PLUGIN_PATH"]
    zoo.env["LD_DEBUG"] = "files"
    result = zoo("list", "tabn", "--json")
    assert [(m["name"], m["family"], m["plugin"]) for m in result.json()] == [
        ("tabular.tabnet", "tabular", "tabular"),
        ("tabular.tabnet_pretrain", "tabular", "tabular"),
    ]
    assert "libzoo_base" in result.err
    assert "libtorch" not in result.err


def test_a_cpu_run_loads_no_gpu_library(zoo):
    zoo.env["LD_DEBUG"] = "files"
    loaded = zoo(*DEMO, "-o", "run", trainer__max_steps=1).err
    assert "libtorch_cpu" in loaded
    assert not any(name in loaded for name in ("libtorch_cuda", "libcudnn", "libnccl"))


@pytest.mark.parametrize("typed", ["tabular.tabnte", "tabnet", "Tabular.TabNet"])
def test_a_mistyped_model_gets_a_suggestion(zoo, typed):
    assert "Did you mean 'tabular.tabnet'?" in zoo("train", typed, "-o", "run", code=2).err
    assert not (zoo.folder / "run").exists()


def test_a_mistyped_model_or_unreadable_config_hides_nothing_and_adds_nothing(zoo):
    err = zoo("train", "tabular.tabnt", "--demo", "-o", "run", trainer__max_step=3, code=2).err
    assert "Did you mean 'tabular.tabnet'?" in err
    assert "Did you mean 'trainer.max_steps'?" in err
    err = zoo("train", "-", "-o", "run", stdin=b"name: [tabular.tabnet\n", code=2).err
    assert err.startswith("error: standard input:")


def test_info_describes_a_name_and_a_saved_model(trained):
    preset = trained("info", "tabular.tabnet", "--json").json()
    assert all(setting["help"] and setting["default"] for setting in preset["settings"])
    assert {"auc", "spearman"} <= {metric["name"] for metric in preset["metrics"]}
    saved = trained("info", "run", "--json").json()
    assert saved["settings"]["trainer.max_epochs"] == "8"
    assert saved["plugin"]["name"] == "tabular"


def test_dry_run_shows_each_value_with_its_origin_and_writes_nothing(zoo):
    config = b"name: tabular.tabnet\noptimizer:\n  lr: 0.5\n  weight_decay: 0.25\n"
    out = zoo("train", "-", "--demo", "--dry-run", "-o", "run", "--optimizer.lr", "0.125", stdin=config).out
    assert "lr: 0.125  # --optimizer.lr" in out
    assert "weight_decay: 0.25  # standard input:4" in out
    assert list(zoo.folder.iterdir()) == []


def test_all_mistakes_in_flags_come_together(zoo):
    flags = [
        "--optimizer.lr=1",
        "--optimizer.lr=2",
        "--trainer.max_ep=3",
        "--resum",
        "--threads=0",
        "--device=cuda",
    ]
    err = zoo(
        *DEMO, *flags, "--trainer.batch_tokens=5", "--trainer.metrics=acuracy", "--memory=20M", code=2
    ).err
    for message in (
        "--optimizer.lr: given twice",
        "Did you mean 'trainer.max_epochs'?",
        "Did you mean '--resume'?",
        "--threads: expected a whole number",
        "no GPU can be used",
        "has no effect in the tabular family",
        "Did you mean 'accuracy'?",
        "--memory: zoo and libtorch need about",
        "-o is missing",
    ):
        assert message in err


def test_training_settings_are_refused_in_predict(trained):
    err = trained("predict", "run", "run/demo/valid.csv", optimizer__lr=1, model__n_d=3, code=2).err
    assert "--optimizer.lr: has no effect in this command" in err
    assert "--model.n_d: is part of the trained model" in err


def test_a_command_that_takes_no_settings_says_so(zoo):
    err = zoo("check", "tabular.tabnet", seed=1, thread=1, code=2).err
    assert "--seed: zoo check has no such flag." in err
    assert "--thread: zoo check has no such flag. Did you mean '--threads'?" in err


def test_a_runs_config_repeats_it(trained, zoo):
    zoo("train", trained.folder / "run/config.yaml", "-o", "again")
    assert zoo.weights("again/last") == trained.weights("run/last")


def test_a_run_is_never_overwritten_unasked_or_for_a_command_that_fails(trained, zoo):
    shutil.copytree(trained.folder / "run", zoo.folder / "run")
    notes = zoo.write("run/notes.txt", "mine")
    assert "--resume" in zoo(*DEMO, "-o", "run", code=2).err
    zoo(*DEMO, "-o", "run", "--overwrite", trainer__metrics="rmse", code=2)
    assert zoo.weights("run/best") == trained.weights("run/best")
    zoo(*DEMO, "-o", "run", "--overwrite", trainer__max_steps=2)
    assert zoo.history("run", "valid")[-1]["step"] == 2
    assert notes.exists()
    zoo.write("documents/thesis.txt", "mine")
    assert "not a run's" in zoo(*DEMO, "-o", "documents", "--overwrite", code=2).err


def test_a_checkpoint_folder_can_be_moved_and_holds_no_run_time_flag(zoo):
    zoo(*DEMO, "-o", "run", trainer__max_steps=20, threads=1, memory="3G")
    table = (zoo.folder / "run/demo/valid.csv").read_bytes()
    expected = zoo("predict", "run", "-", stdin=table).out
    shutil.move(zoo.folder / "run/best", zoo.folder / "my modèl")
    shutil.rmtree(zoo.folder / "run")
    assert zoo("predict", "my modèl", "--table", "-", stdin=table).out == expected
    settings = (zoo.folder / "my modèl/settings.yaml").read_text()
    assert "threads" not in settings
    assert "memory" not in settings


def test_an_output_file_appears_whole_or_not_at_all(trained, zoo):
    table = (trained.folder / "run/demo/train.csv").read_text()
    zoo.write("broken.csv", table + "1,2\n")
    kept = zoo.write("out.csv", "earlier results")
    assert (
        "broken.csv:4002" in zoo("predict", trained.folder / "run", "broken.csv", "-o", "out.csv", code=2).err
    )
    assert kept.read_text() == "earlier results"
    zoo.write("good.csv", table)
    zoo("predict", trained.folder / "run", "good.csv", "-o", "out.csv.gz")
    assert gzip.decompress((zoo.folder / "out.csv.gz").read_bytes()).count(b"\n") == 4001
    assert (
        "would replace the input"
        in zoo("predict", trained.folder / "run", "good.csv", "-o", "good.csv", code=2).err
    )


def test_a_terminal_gets_a_bar_with_speed_and_time_left(zoo):
    leader, follower = pty.openpty()
    words = zoo.words(*DEMO, "-o", "run", trainer__max_time="10m")
    process = subprocess.Popen(
        words, cwd=zoo.folder, env=zoo.env | {"TERM": "xterm"}, stdout=follower, stderr=follower
    )
    os.close(follower)
    shown = b""
    # After a slow first step, the first line does not know the time left.
    while b" left, step " not in shown and shown.count(b"examples/s") < 10:
        shown += os.read(leader, 4096)
    process.kill()
    process.wait()
    assert b"\r\x1b[K[" in shown
    assert b" left, step " in shown


def test_doctor_describes_the_machine(zoo):
    report = zoo("doctor", "--json").json()
    assert report["self_test"].startswith("passed")
    assert report["gpu"].startswith("none: ")
    assert "tabular" in [plugin["name"] for plugin in report["plugins"]]


def test_the_layer_check_catches_an_include_against_the_arrows(zoo):
    zoo.write("core/a.cpp", '#include "models/tabnet/tabnet.h"\n')
    zoo.write("plugins/one/b.cpp", '#include "plugins/one/b.h"\n#include "plugins/two/c.h"\n')
    script = zoo.root / "tools/scripts/check_layers.py"
    done = subprocess.run([sys.executable, script, zoo.folder], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert [line.split(": ")[0] for line in done.stdout.splitlines()] == [
        "core/a.cpp:1",
        "plugins/one/b.cpp:2",
    ]


def test_the_settings_reference_is_that_of_the_declarations(zoo):
    script = zoo.root / "tools/scripts/settings_reference.py"
    generated = subprocess.check_output([sys.executable, script, zoo.binary], env=zoo.env, text=True)
    assert (zoo.root / "docs/settings.md").read_text() == generated
