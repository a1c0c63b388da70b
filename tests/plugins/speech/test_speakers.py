"""Who spoke: by voice and by channel with the real whisper-tiny, and the diarization error rate."""

import json
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

RATE = 16000
GOLDEN = json.loads(Path(__file__).with_name("speakers_golden.json").read_text())
TUNES = Path(__file__).parents[2] / "compatibility/models/asr.conformer_small/model"
QUICK = {"precision": "int8", "decode__beam_size": 1, "decode__language": "en"}
PLAIN = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])


def rttm(name, turns):
    return "".join(
        f"SPEAKER {name} 1 {begin} {end - begin:.3f} <NA> <NA> {who} <NA> <NA>\n" for begin, end, who in turns
    )


@pytest.fixture
def score(zoo):
    """Scores an RTTM text against another, for recordings that are never opened."""

    def run(reference, hypothesis, recordings=("a",), **flags):
        for name in recordings:
            zoo.write(f"audio/{name}.wav", "")
        zoo.write("true.rttm", reference)
        zoo.write("found.rttm", hypothesis)
        words = ["eval", "asr.whisper_tiny", "audio", "--json"]
        return zoo(*words, turns="true.rttm", predictions="found.rttm", **flags)

    return run


@pytest.mark.parametrize(("collar", "flags"), [("0", {"speakers__collar": 0}), ("0.25", {})])
def test_the_errors_are_those_of_pyannote(score, collar, flags):
    cases = {f"talk {i}": case for i, case in enumerate(GOLDEN["cases"])}
    texts = [
        "".join(rttm(name.replace(" ", "_"), case[side]) for name, case in cases.items()) for side in (0, 1)
    ]
    found = score(*texts, cases, **flags).json()
    assert {name: found[name] for name in GOLDEN["errors"][collar]} == pytest.approx(GOLDEN["errors"][collar])


def test_rttm_is_read_as_it_is_saved(score):
    saved = ";; by hand\r\nSPKR-INFO a.wav 1 <NA> <NA> <NA> unknown Zoë <NA>\r\n\r\n"
    saved += "speaker\ta.wav  1 1,5 8,0 <NA> <NA> Zoë"
    result = score(
        saved.encode("utf-16"), rttm("a", [(1.5, 7.5, "x")]) + rttm("b", [(0, 1, "x")]), speakers__collar=0
    )
    assert result.json()["der"] == result.json()["missed_speech"] == 25
    assert "not in the input" in result.err


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (rttm("a", [(0, 1, "Ann Lee")]), "true.rttm:1: expected RTTM's"),
        ("SPEAKER my a 1 0 1 <NA> <NA> x <NA>", "true.rttm:1: expected RTTM's"),
        ("start,end,speaker", "true.rttm:1: expected RTTM's"),
        (rttm("a", [(0, 1, "x"), (3, 2, "x")]), "true.rttm:2: expected seconds"),
        (rttm("b", [(0, 1, "x")]), "none of the input's ids"),
        ("", "has no turn of 'a'"),
        (rttm("a", [(0, 1, i) for i in range(1001)]), "more than 1,000 speakers"),
    ],
    ids=range(7),
)
def test_a_reference_that_cannot_be_scored_is_refused(score, reference, message):
    assert message in score(reference, "", code=2).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"speakers__collar": 1}, "speakers.collar has no effect"),
        ({"speakers__by": "channel", "speakers__count": 2}, "has no effect"),
        ({"speakers__by": "channel", "audio__channel": 1}, "cannot go with speakers.by channel"),
        ({"speakers__by": "none", "output": "a.rttm"}, "speakers.by is none"),
    ],
)
def test_settings_without_effect_are_refused(zoo, flags, message):
    soundfile.write(zoo.folder / "a.wav", np.zeros(RATE), RATE)
    assert message in zoo("predict", TUNES, "a.wav", **flags, code=2).err


@pytest.fixture
def talk(real_data):
    """Two readers in turn: a track for each, and each turn's start, end, track and text."""
    folder = real_data / "speech/librispeech/test-clean"
    lines = (line for file in folder.rglob("*.trans.txt") for line in file.read_text().splitlines())
    said = dict(line.split(" ", 1) for line in lines)
    first, second, *_, other = sorted(folder.rglob("*.flac"))
    parts, turns = [], []
    for file, track in ((first, 0), (other, 1), (second, 0)):
        samples = soundfile.read(file)[0]
        begin = sum(map(len, parts)) / RATE
        parts.append(np.outer(0.04 * samples / samples.std(), np.arange(2) == track))
        turns.append((begin, begin + len(samples) / RATE, track, said[file.stem]))
    return np.concatenate(parts), turns


def heard(zoo, sound, **flags):
    soundfile.write(zoo.folder / "talk.wav", sound, RATE)
    return zoo("predict", "asr.whisper_tiny", "talk.wav", "--json", **QUICK, **flags)


def assert_follows(found, turns, prefix):
    runs = []
    for part in found["segments"]:
        if not runs or runs[-1][0] != part["speaker"]:
            runs.append([part["speaker"], ""])
        runs[-1][1] += " " + part["text"]
    assert [name for name, _ in runs] == [f"{prefix}_{track + 1}" for _, _, track, _ in turns]
    assert jiwer.wer(PLAIN([text for *_, text in turns]), PLAIN([text for _, text in runs])) < 0.25
    assert found["duration"] == pytest.approx(turns[-1][1], abs=0.01)
    for turn in found["turns"]:
        assert any(
            begin - 0.4 < turn["start"] < turn["end"] < end + 0.4
            and turn["speaker"] == f"{prefix}_{track + 1}"
            for begin, end, track, _ in turns
        )


def test_voices_are_told_apart_and_scored(whisper, talk):
    tracks, turns = talk
    found = heard(whisper, tracks.sum(1), speakers__by="voice").json()
    assert_follows(found, turns, "speaker")

    whisper("predict", "asr.whisper_tiny", "talk.wav", "-o", "talk.rttm", **QUICK)
    expected = rttm("talk", [(turn["start"], turn["end"], turn["speaker"]) for turn in found["turns"]])
    assert [line.split()[4:] for line in (whisper.folder / "talk.rttm").read_text().splitlines()] == [
        line.split()[4:] for line in expected.splitlines()
    ]

    whisper.write(
        "true.rttm", rttm("talk", [(begin + 0.3, end - 0.3, track) for begin, end, track, _ in turns])
    )
    scores = [
        whisper("eval", "asr.whisper_tiny", "talk.wav", "--json", turns="true.rttm", **QUICK, **flags).json()
        for flags in ({}, {"speakers__count": 1})
    ]
    assert scores[0]["der"] < 10
    assert scores[1]["speaker_confusion"] == pytest.approx(100 * np.ptp(turns[1][:2]) / turns[-1][1], abs=5)


def test_a_device_finds_the_same_turns(zoo, talk):
    soundfile.write(zoo.folder / "talk.wav", talk[0].sum(1)[8 * RATE : 15 * RATE], RATE)
    flags = {"speakers__count": 2, "decode__voice_activity": "true", "decode__method": "ctc_greedy"}
    turns = [
        zoo("predict", TUNES, "talk.wav", "--json", device=device, **flags).json()["turns"]
        for device in ("cpu", "pretend")
    ]
    assert turns[0] == turns[1]
    assert [turn["speaker"] for turn in (turns[0][0], turns[0][-1])] == ["speaker_1", "speaker_2"]


def test_each_channel_is_a_speaker_and_its_echo_in_the_other_is_not(whisper, talk):
    tracks, turns = talk
    room = np.random.default_rng(0).standard_normal(1600) * np.exp(-np.arange(1600) / 300)
    echo = np.r_[np.zeros(800), 0.1 * room / np.linalg.norm(room)]
    call = tracks + fftconvolve(tracks[:, ::-1], echo[:, None], axes=0)[: len(tracks)]
    assert_follows(heard(whisper, call, speakers__by="channel").json(), turns, "channel")
    line = whisper("predict", "asr.whisper_tiny", "talk.wav", speakers__by="channel", **QUICK).out
    assert [word for word in line.split() if "channel" in word][:2] == ["channel_1:", "channel_2:"]


def test_a_quiet_channel_is_heard_while_a_loud_one_speaks(whisper, talk):
    tracks, turns = talk
    begin, end = (round(RATE * time) for time in turns[1][:2])
    call = np.c_[tracks[:begin, 0], 0.1 * np.roll(tracks[:, 1], RATE - begin)[:begin]]
    assert end - begin + RATE < begin
    segments = heard(whisper, call, speakers__by="channel").json()["segments"]
    assert [part["start"] for part in segments] == sorted(part["start"] for part in segments)
    texts = [" ".join(part["text"] for part in segments if part["speaker"] == f"channel_{n}") for n in (1, 2)]
    assert jiwer.wer(PLAIN(turns[0][3]), PLAIN(texts[0])) < 0.25
    assert jiwer.wer(PLAIN(turns[1][3]), PLAIN(texts[1])) < 0.35


def test_channels_that_are_the_same_are_heard_once(whisper, talk):
    tracks, turns = talk
    result = heard(whisper, np.outer(tracks.sum(1), [1, -0.8]), speakers__by="channel")
    assert "told apart by voice" in result.err
    assert_follows(result.json(), turns, "speaker")


def test_channels_cannot_come_from_a_pipe(zoo):
    soundfile.write(zoo.folder / "a.wav", np.zeros((RATE, 2)), RATE)
    sound = (zoo.folder / "a.wav").read_bytes()
    assert "Give a file" in zoo("predict", TUNES, "-", stdin=sound, speakers__by="channel", code=2).err
