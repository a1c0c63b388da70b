"""Word times and hot words: on whisper-tiny, a Conformer that learns the demo, and a tiny wav2vec2."""

import base64
import gzip
import json
import os
import re
import signal
import urllib.error
import urllib.request
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from safetensors.numpy import load_file

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "word_times.json").read_text())
WAV2VEC2 = HERE.parent / "wav2vec2/base"
WHISPER = "asr.whisper_tiny"
AS_THE_PEER = {"decode__beam_size": 1, "decode__voice_activity": "false", "decode__word_times": "true"}
SMALL = {"model__encoder_layers": 1, "model__decoder_layers": 1, "model__width": 48, "threads": 1}
NOTES = {"DO": 300, "RE": 700, "MI": 1500, "FA": 3200}


def predicted(zoo, *words, **flags):
    return [json.loads(line) for line in zoo("predict", *words, "--json", **flags).out.splitlines()]


def words_of(recording):
    """After checking what holds for every model."""
    for segment in recording["segments"]:
        words = segment["words"]
        assert " ".join(word["word"] for word in words) == segment["text"]
        assert (segment["start"], segment["end"]) == (words[0]["start"], words[-1]["end"])
    words = [word for segment in recording["segments"] for word in segment["words"]]
    times = [0, *(word[key] for word in words for key in ("start", "end")), recording["duration"] + 0.001]
    assert all(earlier <= later for earlier, later in pairwise(times))
    assert all(0 <= word["probability"] <= 1 for word in words)
    return words


def differences(recordings, golden):
    """[words, 3]: of the start, the end and the probability."""
    ours = [[word["start"], word["end"], word["probability"]] for one in recordings for word in words_of(one)]
    return np.abs(np.array(ours) - np.concatenate(golden))


@pytest.fixture(scope="module")
def whisper(module_zoo):
    with module_zoo.start("info", "hf:openai/whisper-tiny") as process:
        _, log = process.communicate()
    if "the hub cannot be reached" in log or "HF_HUB_OFFLINE" in log:
        pytest.skip("the model hub cannot be reached")
    assert process.returncode == 0, log
    return module_zoo


@pytest.fixture
def clips(real_data):
    return sorted((real_data / "speech/librispeech/test-clean").rglob("*.flac"))


@pytest.fixture(scope="module")
def tunes(module_zoo):
    """A Zoo whose folder holds `run`, which has learnt the demo."""
    module_zoo("train", "asr.conformer_small", "--demo", "-o", "run", **SMALL, model__feed_forward=96)
    return module_zoo


def play(zoo, *frequencies):
    """Notes of 0.15 s as the demo's, which start at 0.1 s and 0.23 s after each other."""
    time = np.arange(2400) / 16000
    notes = [0.3 * np.sin(2 * np.pi * hertz * time) * np.sin(np.pi * time / 0.15) for hertz in frequencies]
    sound = np.concatenate([np.zeros(1600), *(np.pad(note, (0, 1280)) for note in notes)])
    noise = 0.003 * np.random.default_rng(0).standard_normal(len(sound))
    soundfile.write(zoo.folder / "tune.wav", sound + noise, 16000)
    return "tune.wav"


@pytest.fixture
def babble(zoo):
    """A sound that the tiny wav2vec2 writes letters for."""
    golden = load_file(WAV2VEC2.with_suffix(".safetensors"))
    soundfile.write(zoo.folder / "a.wav", golden["samples"][: golden["lengths"][0]], 16000)
    return "a.wav"


@pytest.mark.parametrize("flags", [{}, {"precision": "int8"}, {"device": "pretend"}])
def test_whispers_word_times_are_those_of_faster_whisper(whisper, clips, flags):
    chosen = slice(4 if "device" in flags else 1, None)
    found = differences(
        predicted(whisper, WHISPER, *clips[chosen], **AS_THE_PEER, **flags), GOLDEN["clips"][chosen]
    )
    assert np.mean(found[:, :2] < (0.101 if "precision" in flags else 0.021)) > 0.95
    assert np.mean(found[:, 2]) < (0.05 if "precision" in flags else 0.02)


def test_pauses_between_phrases_belong_to_no_word(whisper, clips):
    first, second, third = (soundfile.read(clips[index])[0] for index in (3, 4, 2))
    pause = np.zeros(32000)
    soundfile.write(
        whisper.folder / "pauses.wav", np.concatenate([first, pause, second, pause, third]), 16000
    )
    (found,) = predicted(whisper, WHISPER, "pauses.wav", **AS_THE_PEER, decode__timestamps="true")
    assert np.mean(differences([found], [GOLDEN["with_pauses"]])[:, :2] < 0.101) > 0.95
    assert sum(b["start"] - a["end"] > 1.5 for a, b in pairwise(words_of(found))) == 2


def test_a_whisper_without_alignment_heads_uses_its_upper_layers(whisper, clips, tmp_path):
    home = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    hub = Path(os.environ.get("HF_HUB_CACHE", home / "hub")).expanduser() / "models--openai--whisper-tiny"
    for file in (hub / "snapshots" / (hub / "refs/main").read_text().strip()).iterdir():
        if file.name == "generation_config.json":
            (tmp_path / file.name).write_text(
                json.dumps(json.loads(file.read_text()) | {"alignment_heads": None})
            )
        else:
            (tmp_path / file.name).symlink_to(file)
    found = differences(predicted(whisper, tmp_path, clips[4], **AS_THE_PEER), [GOLDEN["upper_half"]])
    assert np.mean(found[:, :2] < 0.021) > 0.9


@pytest.mark.parametrize("flags", [{}, {"decode__timestamps": "true"}])
def test_whisper_writes_a_hot_word_and_none_that_is_not_said(whisper, clips, flags):
    plain, biased = (
        whisper("predict", WHISPER, *clips[1:3], precision="int8", **flags, **more).out.lower().splitlines()
        for more in ({}, {"decode__hot_words": "COUNSELLED, waiter, Longer Days, Kubernetes"})
    )
    assert ("counselled" in plain[0], "counselled" in biased[0]) == (False, True), biased
    assert biased[1] == plain[1]


@pytest.mark.parametrize("flags", [{}, {"decode__method": "ctc_greedy", "device": "pretend"}])
def test_ctc_puts_each_word_on_its_note(tunes, flags):
    tune = play(tunes, NOTES["MI"], NOTES["DO"], NOTES["FA"])
    words = words_of(*predicted(tunes, "run", tune, decode__word_times="true", **flags))
    assert [word["word"] for word in words] == ["MI", "DO", "FA"]
    assert [(word["start"] + word["end"]) / 2 for word in words] == pytest.approx(
        [0.175, 0.405, 0.635], abs=0.11
    )
    assert min(word["probability"] for word in words) > 0.5


def test_hot_words_decide_a_doubtful_note_in_any_letter_case(tunes):
    tune = play(tunes, NOTES["DO"], 1030)
    for note in ("RE", "MI"):
        assert tunes("predict", "run", tune, decode__hot_words=f"do {note.title()}").out == f"DO {note}\n"
    assert (
        "cannot favour hot words"
        in tunes("predict", "run", tune, decode__hot_words="MI", decode__method="ctc_greedy", code=2).err
    )


def test_a_model_without_ctc_refuses_word_times_and_still_writes_subtitles(zoo):
    flags = SMALL | {"model__ctc_weight": 0, "trainer__max_steps": 60, "trainer__metrics": "loss"}
    zoo("train", "asr.conformer_small", "--demo", "-o", "run", **flags)
    tune = play(zoo, NOTES["DO"])
    assert "no CTC head" in zoo("predict", "run", tune, decode__word_times="true", code=2).err
    zoo("predict", "run", tune, "-o", "tune.srt")
    assert "-->" in (zoo.folder / "tune.srt").read_text()


def test_wav2vec2_times_its_words_and_heeds_hot_words_by_default(zoo, babble):
    (plain,) = predicted(zoo, WAV2VEC2, babble, decode__word_times="true")
    assert words_of(plain)
    assert "BED" not in plain["text"]
    assert "BED" in zoo("predict", WAV2VEC2, babble, decode__hot_words="bed").out


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names", b"Zed\nQuo Vadis\nbed"),
        (
            "Names.TXT",
            '\ufeff# Our names\r\n\r\n- Zed \r\n"Quo\u00a0Vadis"\r\n1. bed\r\n'.encode("utf-16-le"),
        ),
        ("names.csv.gz", gzip.compress(b"Zed;Quo Vadis\tbed,,\n")),
        ("names.json", b'["Zed", "Quo Vadis", "bed"]'),
    ],
    ids=["plain", "notes", "table", "json"],
)
def test_a_file_of_hot_words_is_read_as_people_save_it(zoo, babble, name, content):
    zoo.write(f"lists/{name}", content)
    done = zoo("predict", WAV2VEC2, babble, decode__hot_words=f"lists/{name}")
    assert "lacks the characters for 2 hot words: 'Zed', 'Quo Vadis'." in done.err
    assert "BED" in done.out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "'names.txt' does not exist"),
        ("\n, ;\n", "holds no words"),
        ("Zed", "lacks the characters"),
        ("bed\n" + "a " * 60, "names.txt:2: the hot word .* has over 100 characters"),
        ("bed\n" * 2001, "names.txt:2001: there are over 2,000"),
    ],
    ids=["missing", "empty", "unwritable", "long", "many"],
)
def test_a_list_that_cannot_serve_is_refused(zoo, babble, content, message):
    if content:
        zoo.write("names.txt", content)
    assert re.search(message, zoo("predict", WAV2VEC2, babble, decode__hot_words="names.txt", code=2).err)


def test_neither_a_request_nor_a_model_names_a_file(zoo, babble):
    zoo.write("names.txt", "bed")
    refusal = zoo(
        "train", "asr.conformer_small", "--demo", "-o", "run", decode__hot_words="names.txt", code=2
    )
    assert "cannot keep a file" in refusal.err
    with zoo.start("serve", WAV2VEC2, "--json", port=0) as server:
        try:
            address = json.loads(server.stdout.readline())["url"]

            def ask(options):
                body = {
                    "audio": base64.b64encode((zoo.folder / babble).read_bytes()).decode(),
                    "options": options,
                }
                request = urllib.request.Request(
                    f"{address}/predict", json.dumps(body).encode(), {"Content-Type": "application/json"}
                )
                with urllib.request.urlopen(request) as answer:
                    return json.loads(answer.read())["predictions"][0]

            for options in (
                {"hot_words": "dab, bed", "word_times": "true"},
                {"decode.hot_words": "bed", "decode.word_times": "true"},
            ):
                assert any("BED" in word["word"] for word in words_of(ask(options)))
            with pytest.raises(urllib.error.HTTPError) as failure:
                ask({"decode.hot_words": "names.txt"})
            assert b"none can be named here" in failure.value.read()
        finally:
            server.send_signal(signal.SIGTERM)
