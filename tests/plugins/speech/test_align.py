"""zoo align, on tunes whose notes are at known times, and on real clips that are put at known times."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

MODELS = Path(__file__).parents[2] / "compatibility/models"
MODEL = MODELS / "asr.conformer_small/model"
NOTES = {"DO": 300, "RE": 700, "MI": 1500, "FA": 3200}
COUNT = 40


def words_of(line):
    return [word for segment in line["segments"] for word in segment["words"]]


def text_of(words):
    return [word["word"] for word in words]


def middles(words):
    return np.array([(word["start"] + word["end"]) / 2 for word in words])


@pytest.fixture(scope="module")
def tune(module_zoo):
    """tune.wav has a note at 0.5 s, 2 s and so on. Gives their names."""
    rng = np.random.default_rng(0)
    names = rng.choice(list(NOTES), COUNT).tolist()
    samples = 0.003 * rng.standard_normal(24000 * COUNT)
    time = np.arange(2400) / 16000
    for i, name in enumerate(names):
        note = np.sin(2 * np.pi * NOTES[name] * time) * np.sin(np.pi * time / 0.15)
        samples[24000 * i + 8000 :][:2400] += 0.3 * note
    soundfile.write(module_zoo.folder / "tune.wav", samples, 16000)
    return names


def align(zoo, text, *words, **flags):
    return zoo("align", MODEL, "tune.wav", zoo.write("said.txt", text).name, *words, **flags)


def test_the_users_own_words_get_the_times_of_the_notes(module_zoo, tune):
    written = [f"«{name.title()}»," if i % 3 else name.lower() for i, name in enumerate(tune)]
    written[10] = "Sol"
    lines = "\r\n".join(" ".join(written[i : i + 8]) for i in range(0, COUNT, 8))
    words = words_of(align(module_zoo, lines.encode("utf-16")).json())
    assert text_of(words) == written
    assert middles(words) == pytest.approx(0.575 + 1.5 * np.arange(COUNT), abs=0.2)
    assert [i for i, word in enumerate(words) if word["probability"] == 0] == [10]


def test_a_word_that_was_never_said_lies_between_its_neighbours(module_zoo, tune):
    words = words_of(align(module_zoo, " ".join([*tune[:5], "and then", *tune[5:]])).json())
    assert [word["probability"] for word in words[5:7]] == [0, 0]
    times = [time for word in words[4:8] for time in (word["start"], word["end"])]
    assert times == sorted(times)
    assert all(word["end"] > word["start"] for word in words)


def test_every_format_has_the_words_and_subtitles_can_be_timed_anew(module_zoo, tune):
    zoo = module_zoo
    text = " ".join(name.title() for name in tune)
    for ending in ("srt", "vtt", "ctm", "TextGrid"):
        align(zoo, text, "-o", f"out.{ending}")
        piped = ending == "srt"
        content = (zoo.folder / f"out.{ending}").read_bytes()
        again = zoo("align", MODEL, "tune.wav", "-" if piped else f"out.{ending}", stdin=content)
        assert text_of(words_of(again.json())) == text.split(), ending


def test_a_text_that_is_not_spoken_is_refused_and_a_passage_is_reported(module_zoo, tune):
    zoo = module_zoo
    foreign = "it was a dark and stormy night " * 4
    assert "does not seem to belong" in align(zoo, foreign, "-o", "no.srt", code=2).err
    assert not (zoo.folder / "no.srt").exists()

    result = align(zoo, " ".join([*tune[:20], foreign, *tune[20:]]), "-o", "part.jsonl", code=2)
    assert "passages that were not heard" in result.err
    assert "it was a dark" in result.err
    words = words_of(json.loads((zoo.folder / "part.jsonl").read_text()))
    assert middles(words[-20:]) == pytest.approx(0.575 + 1.5 * np.arange(20, COUNT), abs=0.2)

    result = align(zoo, " ".join(tune[28:]))
    assert "lacks what was heard" in result.err
    assert middles(words_of(result.json())) == pytest.approx(0.575 + 1.5 * np.arange(28, COUNT), abs=0.2)


def test_mistakes_in_the_command_are_named(module_zoo, tune):
    zoo = module_zoo
    assert "has no words" in align(zoo, "...\n", code=2).err
    assert "MODEL AUDIO TRANSCRIPT" in zoo("align", MODEL, "tune.wav", code=2).err
    assert "The recording comes first" in zoo("align", MODEL, ".", "said.txt", code=2).err
    other = next(MODELS.glob("tabular.*")) / "model"
    assert "takes no transcript" in zoo("align", other, "tune.wav", "said.txt", code=2).err
    align(zoo, " ".join(tune), "-o", "said.txt", code=2)
    assert (zoo.folder / "said.txt").read_text() == " ".join(tune)
    assert zoo("complete", "--", "al").out == "align\n"
    assert "--audio.track" in zoo("complete", "--", "align", MODEL, "--audio").out


def test_whisper_puts_each_clips_words_inside_it(zoo, real_data):
    done = subprocess.run(
        zoo.words("info", "hf:openai/whisper-tiny"), env=zoo.env, capture_output=True, check=False
    )
    if b"hub cannot be reached" in done.stderr or b"HF_HUB_OFFLINE" in done.stderr:
        pytest.skip("the model hub cannot be reached")
    folder = real_data / "speech/librispeech/test-clean"
    said = dict(
        line.split(" ", 1) for file in folder.rglob("*.txt") for line in file.read_text().splitlines()
    )
    parts, bounds, lines = [], [], []
    for i, file in enumerate(sorted(folder.rglob("*.flac"))):
        parts += [np.zeros(16000 * (1 + 3 * i)), soundfile.read(file)[0]]
        end = sum(map(len, parts)) / 16000
        lines.append(said[file.stem].capitalize() + ".")
        bounds += [(end - len(parts[-1]) / 16000, end)] * len(lines[-1].split())
    soundfile.write(zoo.folder / "talk.flac", np.concatenate(parts), 16000)
    zoo.write("talk.txt", " ".join(lines))
    words = words_of(zoo("align", "asr.whisper_tiny", "talk.flac", "talk.txt", precision="int8").json())
    assert text_of(words) == " ".join(lines).split()
    for word, (begin, end) in zip(words, bounds, strict=True):
        assert begin - 0.1 <= word["start"] < word["end"] <= end + 0.1, word
    assert np.mean([word["probability"] > 0 for word in words]) > 0.8
