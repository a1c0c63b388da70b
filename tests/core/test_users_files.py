"""zoo deletes and replaces only what it wrote or was told to, and shows private data to nobody else."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

TOY = ("train", "toy.sound", "--demo", "-o", "run")
TABLE = ("train", "tabular.tabnet", "--data.target=y", "--trainer.max_steps=2", "-o", "run")
T5 = Path(__file__).parents[1] / "plugins/pretrained/t5"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_no_file_of_the_user_leaves_a_run(zoo):
    saving = {"trainer__save_every_steps": 2, "trainer__valid_every": 2, "trainer__average": "last"}
    zoo(*TOY, trainer__max_steps=6, **saving)
    names = ["best/notes.txt", "last/plots/a.png", "checkpoints/notes.txt", "checkpoints/step-4/why.txt"]
    names += [
        "checkpoints/step-1/model.safetensors",
        "average/card.md",
        "to_average/a",
        "first_stage/config.yaml",
    ]
    names += ["events.out.tfevents.1.other-tool", "checkpoints/set-aside-1/b"]
    for name in names:
        zoo.write(f"run/{name}", name)
    shutil.copytree(zoo.folder / "run/last", zoo.folder / "run/checkpoints/keeper")
    kept = zoo.weights("run/checkpoints/keeper")
    (zoo.folder / "run/best").chmod(0o700)

    zoo("train", "--resume", "-o", "run", trainer__max_steps=30)
    assert not (zoo.folder / "run/checkpoints/step-4/model.safetensors").exists()
    zoo(*TOY, "--overwrite", trainer__max_steps=6, **saving)
    assert [(zoo.folder / "run" / name).read_text() for name in names] == names
    assert zoo.weights("run/checkpoints/keeper") == kept
    assert mode(zoo.folder / "run/best") == 0o700
    assert not (zoo.folder / "run/checkpoints/step-28").exists()
    assert zoo("info", "run/last", "--json").json()["step"] == 6


def test_the_training_file_may_lie_in_the_run(zoo):
    zoo.table("t.csv", 200)
    zoo(*TABLE, data__train="t.csv")
    (zoo.folder / "t.csv").rename(zoo.folder / "run/best/t.csv")
    zoo(*TABLE, "--overwrite", data__train="run/best/t.csv")
    assert zoo("train", "--resume", "-o", "run", "--json", trainer__max_steps=4).json()["steps"] == 4


def test_another_tools_folder_is_not_taken_for_a_run_or_a_checkpoint(zoo):
    for name in ("config.yaml", "metrics.jsonl", "manifest.json", "last/manifest.json"):
        zoo.write(f"theirs/{name}", "{}")
    assert "not a run's" in zoo("train", "toy.sound", "--demo", "-o", "theirs", "--overwrite", code=2).err
    zoo(*TOY, trainer__max_steps=2)
    average = ("average", "run/best", "run/last", "--overwrite", "-o")
    assert "not a checkpoint" in zoo(*average, "theirs", code=2).err
    zoo(*average, "mean")
    assert "would replace" in zoo("average", "mean", "run/last", "--overwrite", "-o", "mean", code=2).err


def test_no_output_replaces_a_file_that_is_read(zoo):
    zoo.table("t.csv", 200)
    zoo.table("new.csv", 5)
    zoo(*TABLE, data__train="t.csv")
    zoo.write("flags.yaml", "threads: 1\n")
    (zoo.folder / "link.csv").symlink_to("new.csv")
    os.link(zoo.folder / "new.csv", zoo.folder / "twin.csv")
    predict = ("predict", "run", "new.csv", "--config=flags.yaml")
    for words, outputs in (
        (
            predict,
            ["link.csv", "twin.csv", "flags.yaml", "run/best/model.safetensors", "run/best/manifest.json"],
        ),
        (("explain", "run", "new.csv"), ["run/best/schema.json"]),
        (
            ("report", "run"),
            ["t.csv", "run/metrics.jsonl", "run/config.yaml", "run/last/trainer.safetensors"],
        ),
        (("report", "run", "--no-examples"), ["t.csv"]),
    ):
        for output in outputs:
            before = (zoo.folder / output).read_bytes()
            assert "would replace the input" in zoo(*words, "-o", output, code=2).err
            assert (zoo.folder / output).read_bytes() == before
    with (zoo.folder / "new.csv").open("ab") as appended:
        done = subprocess.run(zoo.words(*predict), cwd=zoo.folder, env=zoo.env, stdout=appended, check=False)
    assert done.returncode == 2


def test_an_output_keeps_its_mode_and_the_cache_is_private_and_spares_other_files(zoo):
    zoo.table("t.csv", 200)
    theirs = [zoo.write(name, "mine") for name in ("scratch/records/0a1b.records", "scratch/imported/old/a")]
    for path in (*theirs, theirs[1].parent):
        os.utime(path, (0, 0))
    zoo(*TABLE, "--cache-dir=scratch", data__train="t.csv")
    zoo("eval", "run", "t.csv")
    zoo("predict", T5, "-", "--cache-dir=scratch", stdin=b"\n")
    assert [path.read_text() for path in theirs] == ["mine", "mine"]
    caches = set(zoo.folder.glob("*/records/*.records")) - set(theirs)
    assert {mode(path) for path in caches} == {0o600}
    assert mode(zoo.folder / ".cache/records") == 0o700

    zoo.write("out.csv", "").chmod(0o600)
    zoo("predict", "run", "t.csv", "-o", "out.csv")
    assert mode(zoo.folder / "out.csv") == 0o600


@pytest.mark.parametrize("closed", [[2], [0, 2], [0, 1, 2]])
def test_the_log_never_lands_in_an_output(trained, zoo, closed):
    predict = ("predict", trained.folder / "run", trained.folder / "run/demo/valid.csv")
    zoo(*predict, "-o", "out.csv", before=lambda: [os.close(stream) for stream in closed])
    assert (zoo.folder / "out.csv").read_text() == zoo(*predict).out


def test_results_that_go_nowhere_are_a_failure(trained, zoo):
    predict = ("predict", trained.folder / "run", trained.folder / "run/demo/valid.csv")
    assert "cannot write standard output" in zoo(*predict, before=lambda: os.close(1), code=1).err
    process = zoo.start(*predict)
    process.stdout.close()
    assert "error" not in process.stderr.read()
    assert process.wait() == 141


def test_training_outlives_the_reader_of_its_log(zoo):
    process = zoo.start(*TOY, trainer__max_steps=300)
    process.stderr.close()
    assert "Training finished" in process.stdout.read()
    assert process.wait() == 0
    assert json.loads((zoo.folder / "run/summary.json").read_text())["last_step"] == 300
