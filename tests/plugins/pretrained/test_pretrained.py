"""The real whisper-tiny and t5-small, which are downloaded, against what transformers makes of them."""

import hashlib
import json
import subprocess
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())


def fetch(zoo, name):
    for _ in range(3):
        done = subprocess.run(
            zoo.words("info", name), env=zoo.env, capture_output=True, text=True, check=False
        )
        if "goes on from there" not in done.stderr:  # Else the download broke off.
            break
    if "the hub cannot be reached" in done.stderr or "HF_HUB_OFFLINE" in done.stderr:
        pytest.skip("the model hub cannot be reached")
    assert done.returncode == 0, done.stderr
    return zoo


@pytest.fixture(scope="module")
def t5(module_zoo):
    return fetch(module_zoo, "hf:google-t5/t5-small")


@pytest.fixture(scope="module")
def whisper(module_zoo):
    return fetch(module_zoo, "hf:openai/whisper-tiny")


@pytest.fixture
def clips(real_data):
    return real_data / "speech/librispeech/test-clean"


def predicted(zoo, *words, **flags):
    return [json.loads(line) for line in zoo("predict", *words, "--json", **flags).out.splitlines()]


def test_t5_gives_the_tokens_of_transformers_and_int8_does_not_depend_on_the_batch(t5):
    t5.write("source.txt", "".join(line["source"] + "\n" for line in GOLDEN["t5_small"]))
    found = predicted(t5, "nmt.t5_small", "source.txt", decode__beam_size=1, decode__protect="none")
    assert [line["tokens"] for line in found] == [line["tokens"] for line in GOLDEN["t5_small"]]

    together = predicted(t5, "nmt.t5_small", "source.txt", precision="int8")
    assert together == predicted(
        t5, "nmt.t5_small", "source.txt", "--batch-size=1", precision="int8", threads=1
    )
    assert together[0]["text"] == found[0]["text"]
    assert together[0]["score"] != found[0]["score"]


def test_t5_keeps_what_it_cannot_spell_and_what_must_not_change(t5):
    kept = {
        "Ms Şahin flew from Łódź to Ålesund with Jiří.": ["Şahin", "Łódź", "Ålesund", "Jiří"],
        "A flat of 40 m² costs ₹9,500 👍": ["m²", "₹9,500", "👍"],
        "See https://example.org/new-house/garden or write to help@example.org.": [
            "https://example.org/new-house/garden",
            "help@example.org",
        ],
        "Click <b>here</b> to send %d files to {name}.": ["<b>", "</b>", "%d", "{name}"],
    }
    t5.write("kept.txt", "".join(f"{line}\n" for line in [*kept, "She buys apples.", "Austria is small."]))
    *found, apples, austria = predicted(t5, "nmt.t5_small", "kept.txt")
    for (source, spans), line in zip(kept.items(), found, strict=True):
        assert [line["text"].count(span) for span in spans] == [1] * len(spans)
        assert line["text"] != source
        assert "placeholders" not in line["flags"]
    for line, remains in ((apples, "pfel"), (austria, "sterreich")):
        assert not any(word.startswith(remains) for word in line["text"].split())
        assert ("⁇" in line["text"]) == ("unknown" in line["flags"])


def test_t5_fills_gaps_and_summarises(t5):
    gaps = b"The <extra_id_0> walks in <extra_id_1> park"
    (filled,) = predicted(t5, "nmt.t5_small", "-", stdin=gaps, decode__prefix="none", decode__beam_size=1)
    assert filled["tokens"][0] == 32099
    assert filled["text"].startswith("<extra_id_0> ")
    assert "<extra_id_1>" in filled["text"]

    story = (
        "The river rose on Monday after a week of rain. Hundreds of people left their homes in the valley. "
        "The mayor said that the old bridge would stay closed until engineers had looked at it. Schools are "
        "to open again next week. Farmers fear that the harvest is lost, and have asked the state for help."
    )
    (summary,) = predicted(t5, "nmt.t5_small", "-", stdin=f"summarize: {story}".encode())
    assert len(summary["tokens"]) >= 29
    assert len(summary["text"]) < len(story)
    words = summary["text"].lower().split()
    assert sum(word in story.lower() for word in words) > 0.8 * len(words)
    assert summary["flags"] == []


@pytest.mark.parametrize("timed", ["false", "true"])
def test_whisper_gives_the_tokens_of_transformers(whisper, clips, timed):
    found = predicted(whisper, "asr.whisper_tiny", clips, decode__beam_size=1, decode__timestamps=timed)
    tokens = [[token for part in line["segments"] for token in part["tokens"]] for line in found]
    assert [hashlib.sha256(str(text).encode()).hexdigest()[:12] for text in tokens] == GOLDEN["whisper_tiny"][
        timed
    ]
    assert {line["language"] for line in found} == {"en"}
    if timed == "true":
        ends = [
            min(end, line["duration"])
            for end, line in zip(GOLDEN["whisper_tiny"]["ends"], found, strict=True)
        ]
        assert [line["segments"][-1]["end"] for line in found] == pytest.approx(ends, abs=0.011)


def test_whisper_times_a_long_recording_and_hears_nothing_in_noise(whisper, clips):
    said = dict(
        line.split(" ", 1) for file in clips.rglob("*.trans.txt") for line in file.read_text().splitlines()
    )
    files = sorted(clips.rglob("*.flac")) * 2
    speech = np.concatenate([soundfile.read(file)[0] for file in files])
    noise = np.random.default_rng(0).normal(0, 0.01, 35 * 16000)
    soundfile.write(whisper.folder / "long.flac", np.concatenate([noise, speech]), 16000)
    (found,) = predicted(whisper, "asr.whisper_tiny", "long.flac", precision="int8")

    plain = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])
    assert jiwer.wer(plain(" ".join(said[file.stem] for file in files)), plain(found["text"])) < 0.15
    times = [time for part in found["segments"] for time in (part["start"], part["end"])]
    assert times == sorted(times)
    assert times[0] >= 20
    assert times[-1] == pytest.approx(35 + len(speech) / 16000, abs=1.5)


def test_whisper_is_scored_and_refuses_a_language_that_it_lacks(whisper, clips):
    scores = whisper(
        "eval", "asr.whisper_tiny", clips, "--json", precision="int8", decode__beam_size=1
    ).json()
    assert 0 < scores["english_wer"] < 12
    assert (
        "knows no language 'xx'"
        in whisper("predict", "asr.whisper_tiny", clips, decode__language="xx", code=2).err
    )


def test_whisper_samples_again_when_it_loops(whisper, clips):
    soundfile.write(
        whisper.folder / "backwards.wav", soundfile.read(sorted(clips.rglob("*.flac"))[4])[0][::-1], 16000
    )
    flags = {"decode__beam_size": 1, "decode__language": "en"}
    stuck = whisper("predict", "asr.whisper_tiny", "backwards.wav", decode__fallback="false", **flags)
    assert "repeated itself" in stuck.err
    assert "repeated itself" not in whisper("predict", "asr.whisper_tiny", "backwards.wav", **flags).err


def test_t5_is_asked_only_for_its_languages_and_changed_figures_are_flagged(t5):
    spanish = b"translate English to Spanish: The house is big."
    assert "lists no task" in t5("predict", "nmt.t5_small", "-", stdin=spanish, code=2).err
    lines = [
        "Translate English to French: The house is big.",
        "It costs 1,200 euros.",
        "Pay 1,234,567.89 dollars.",
    ]
    french, *amounts = predicted(t5, "nmt.t5_small", "-", stdin="\n".join(lines).encode())
    assert "maison" in french["text"]
    for digits, line in zip(("1200", "123456789"), amounts, strict=True):
        assert ("figures" in line["flags"]) == ("".join(filter(str.isdigit, line["text"])) != digits)
