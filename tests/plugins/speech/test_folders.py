"""Many recordings into a folder or a table, which resume."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

MODEL = Path(__file__).parents[2] / "compatibility/models/asr.conformer_small/model"
NOTES = {"DO": 300, "RE": 700, "MI": 1500, "FA": 3200}


def record(zoo, name, note="DO"):
    samples = 0.003 * np.random.default_rng(0).standard_normal(16000)
    seconds = np.arange(2400) / 16000
    samples[6000:8400] += 0.3 * np.sin(2 * np.pi * NOTES[note] * seconds) * np.sin(np.pi * seconds / 0.15)
    (zoo.folder / name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(zoo.folder / name, samples, 16000)


def predict(zoo, *words, model=MODEL, **flags):
    """The number of recordings that were transcribed, and the log."""
    log = zoo("predict", model, *words, threads=1, **flags).err
    made = re.search(r"Made (\d+) transcript", log)
    return made and int(made[1]), log


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file() and not file.name.startswith("."))
    return {str(file.relative_to(folder)): file.read_text() for file in found}


@pytest.fixture
def talks(zoo):
    for name, note in (("a.wav", "DO"), ("a.flac", "RE"), ("b.wav", "MI"), ("day 2/é/b.wav", "FA")):
        record(zoo, f"talks/{name}", note)
    return zoo


@pytest.mark.parametrize("ending", ["srt", "vtt", "csv", "tsv", "json", "TextGrid"])
def test_a_folder_is_mirrored_and_each_file_is_as_if_made_alone(talks, ending):
    assert predict(talks, "talks", "-o", "subs", "--format", ending)[0] == 4
    made = files(talks.folder / "subs")
    assert sorted(made) == [f"{name}.{ending}" for name in ("a.flac", "a.wav", "b", "day 2/é/b")]
    assert len(set(made.values())) == 4
    predict(talks, "talks/day 2/é/b.wav", "-o", f"alone.{ending}")
    assert made[f"day 2/é/b.{ending}"] == (talks.folder / f"alone.{ending}").read_text()


def test_only_what_is_no_longer_true_is_done_again(talks):
    command = ("talks", "-o", "subs/")
    predict(talks, *command)
    first = files(talks.folder / "subs")
    os.utime(talks.folder / "talks/a.wav")
    accounts = talks("predict", MODEL, *command[:2], "subs/*.srt", "--json", "--resume").json()["inputs"]
    assert [(one["used"], one["left_out"]) for one in accounts] == [(0, {"finished before": 4})]

    before = (talks.folder / "talks/b.wav").stat()
    record(talks, "talks/b.wav", "FA")
    os.utime(talks.folder / "talks/b.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    record(talks, "talks/new.wav")
    (talks.folder / "subs/a.flac.srt").unlink()
    count, log = predict(talks, *command)
    assert (count, "changed since, and done again: 1 recording" in log) == (3, True)
    assert files(talks.folder / "subs") == first | {
        "b.srt": first["day 2/é/b.srt"],
        "new.srt": first["a.wav.srt"],
    }

    assert "other settings" in predict(talks, *command, "--resume", decode__beam_size=1, code=2)[1]
    count, log = predict(talks, *command, decode__beam_size=1)
    assert (count, "other settings, and done again: 5 recordings" in log) == (5, True)

    shutil.copytree(MODEL, talks.folder / "moved")
    assert predict(talks, *command, model="moved", decode__beam_size=1)[0] == 0
    talks.write("list.csv", "path,text\ntalks/a.wav,DO\n")
    tuning = {"data__train": "list.csv", "data__valid": "list.csv", "trainer__max_steps": 1, "threads": 1}
    talks("train", "asr.conformer_small", "-o", "run", trainer__init_from=MODEL, **tuning)
    assert predict(talks, *command, model="run/last", decode__beam_size=1)[0] == 5


def test_files_that_are_not_zoos_own_are_kept(talks):
    talks.write("subs/b.srt", "by hand")
    count, log = predict(talks, "talks", "-o", "subs", code=2)
    assert (count, "subs/b.srt" in log, "--overwrite" in log) == (3, True, True)
    talks.write("subs/a.wav.srt", "corrected")
    count, log = predict(talks, "talks", "-o", "subs", code=2)
    assert (count, "edited since and kept so: 1 recording" in log) == (0, True)
    assert predict(talks, "talks", "-o", "subs", subtitles__lines=1, code=2)[0] == 2
    assert {"by hand", "corrected"} < set(files(talks.folder / "subs").values())
    assert predict(talks, "talks", "-o", "subs", "--overwrite")[0] == 4
    assert all("-->" in text for text in files(talks.folder / "subs").values())

    recording = (talks.folder / "talks/b.wav").read_bytes()
    assert "would replace the input" in predict(talks, "talks", "-o", "talks/*.wav", "--overwrite", code=2)[1]
    assert (talks.folder / "talks/b.wav").read_bytes() == recording


def test_a_bad_file_costs_only_itself_until_it_is_mended(talks):
    talks.write("talks/bad.wav", "no sound")
    named = ("talks/a.wav", "talks/bad.wav", "talks/b.wav")
    assert len(talks("predict", MODEL, *named, code=2).out.splitlines()) == 3
    for output in ("subs/", "all.csv"):
        for count in (3, 1):
            made, log = predict(talks, *named, "-o", output, code=2)
            assert (made, "bad.wav cannot be read" in log) == (count, True)
    assert sorted(files(talks.folder / "subs")) == ["a.srt", "b.srt"]
    assert len((talks.folder / "all.csv").read_text().splitlines()) == 4

    record(talks, "talks/bad.wav")
    assert [predict(talks, *named, "-o", output)[0] for output in ("subs/", "all.csv")] == [1, 1]
    assert "cannot be read" not in (talks.folder / "all.csv").read_text()
    assert not list(talks.folder.glob(".all.csv*"))


@pytest.mark.parametrize("output", ["subs/*.vtt", "all.tsv", "all.json"])
def test_a_killed_command_goes_on_to_the_same_result(zoo, output):
    for number in range(20):
        record(zoo, f"talks/{number:02}.wav", list(NOTES)[number % 4])
    os.mkfifo(zoo.folder / "talks/stuck.wav")  # The command waits there, after its first 16.
    journal = zoo.folder / ("subs/.zoo-journal" if "*" in output else f".{output}.zoo-journal")
    with zoo.start("predict", MODEL, "talks", "-o", output, "--batch-size=1", threads=1) as process:
        try:
            deadline = time.monotonic() + 120
            while not (journal.exists() and len(re.findall(r"(?m)^\w{16} ", journal.read_text())) >= 16):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.01)
        finally:
            process.kill()
    assert not list(zoo.folder.glob("all.*"))
    (zoo.folder / "talks/stuck.wav").unlink()
    journal.write_bytes(journal.read_bytes()[:-3] if "all" in output else journal.read_bytes() + b"\n12ab")

    assert predict(zoo, "talks", "-o", output)[0] in (4, 5)
    if "*" in output:
        for shard in ("0/2", "1/2"):
            assert predict(zoo, "talks", "-o", "whole/*.vtt", shard=shard)[0] == 10
        assert files(zoo.folder / "subs") == files(zoo.folder / "whole")
        return
    # A link to standard output is written directly, with no journal.
    (zoo.folder / f"direct{Path(output).suffix}").symlink_to("/dev/stdout")
    direct = zoo("predict", MODEL, "talks", "-o", f"direct{Path(output).suffix}").out
    assert (zoo.folder / output).read_text() == direct
    assert direct.count("talks/") == 20


def test_a_table_that_is_resumed_follows_its_folder(talks):
    command = ("talks", "-o", "all.jsonl", "--resume")
    assert predict(talks, *command)[0] == 4
    shutil.move(talks.folder / "talks/b.wav", talks.folder / "talks/0.wav")
    assert predict(talks, *command)[0] == 1
    paths = [json.loads(line)["path"] for line in (talks.folder / "all.jsonl").read_text().splitlines()]
    assert paths == [f"talks/{name}" for name in ("0.wav", "a.flac", "a.wav", "day 2/é/b.wav")]


def test_another_folder_with_the_same_names_replaces_nothing(talks):
    record(talks, "card/b.wav", "FA")
    for output in (("subs/",), ("all.csv", "--resume")):
        predict(talks, "talks", "-o", *output)
    before = files(talks.folder / "subs"), (talks.folder / "all.csv").read_text()
    assert "another recording with the same name" in predict(talks, "card", "-o", "subs/", code=2)[1]
    assert "Give all the inputs" in predict(talks, "card", "-o", "all.csv", "--resume", code=2)[1]
    assert before == (files(talks.folder / "subs"), (talks.folder / "all.csv").read_text())
    assert predict(talks, "talks", "card", "-o", "all.csv", "--resume")[0] == 1


def test_a_corrected_table_is_not_written_over(talks):
    command = ("talks", "-o", "all.csv", "--resume")
    predict(talks, *command)
    table = talks.write("all.csv", (talks.folder / "all.csv").read_text() + "mine")
    assert "was edited since" in predict(talks, *command, code=2)[1]
    assert table.read_text().endswith("mine")
    table.unlink()
    assert predict(talks, *command)[0] == 0


def test_an_edited_list_of_hot_words_counts_as_other_settings(talks):
    for words, count in (("DO", 4), ("DO", 0), ("DO\nRE", 4)):
        talks.write("words.txt", words)
        assert predict(talks, "talks", "-o", "subs/", decode__hot_words="words.txt")[0] == count


def test_segments_are_named_by_their_ids(talks):
    talks.write("list.csv", "id,path,start,end\n../x,talks/a.wav,0,0.7\ny,talks/a.wav,0.2,0.9\n")
    predict(talks, "list.csv", "-o", "out/*.txt")
    assert sorted(file.name for file in (talks.folder / "out").glob("*.txt")) == [".._x.txt", "y.txt"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("talks", "-o", "all.srt"), "-o 'FOLDER/*.srt'"),
        (("talks", "--resume"), "--resume: has no effect here"),
        (("talks", "-o", "all.csv", "--format", "srt"), "needs a folder"),
        (("talks", "-o", "subs/*.xlsx"), "cannot write .xlsx"),
        (("talks", "talks/b.wav", "-o", "subs/"), "twice"),
        (("-", "-o", "subs/*.srt"), "no pipe"),
        (("talks", "--subtitles.lines", "1"), "has no effect unless -o ends in .srt or .vtt"),
        (("talks", "-o", "subs/", "--subtitles.min_duration", "9s"), "must not be above"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing(talks, words, message):
    assert message in predict(talks, *words, code=2)[1]
    assert {file.name for file in talks.folder.iterdir()} <= {"talks", ".cache"}
