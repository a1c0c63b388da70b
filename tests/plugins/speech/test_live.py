"""Raw samples on standard input, and words as they become final."""

import io
import itertools
import json
import signal
import subprocess
import time
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile

RATE = 16000
TUNES = Path(__file__).parents[2] / "compatibility/models/asr.conformer_small/model"
TUNE, _ = soundfile.read(TUNES.parent / "inputs/tune.flac", dtype="int16")
QUICK = {"precision": "int8", "decode__beam_size": 1, "live__rate": RATE}
PLAIN = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.Strip()])


@pytest.fixture
def clips(real_data):
    """The samples and the text of each."""
    folder = real_data / "speech/librispeech/test-clean"
    lines = (line for file in folder.rglob("*.trans.txt") for line in file.read_text().splitlines())
    said = dict(line.split(" ", 1) for line in lines)
    files = sorted(folder.rglob("*.flac"))
    return [(soundfile.read(file, dtype="int16")[0], said[file.stem]) for file in files]


def encoded(samples, kind="RAW", subtype="PCM_16", rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, samples / 32768, rate, subtype, format=kind)
    return file.getvalue()


def start(zoo, model, *words, **flags):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        zoo.words("predict", model, "-", *words, **flags), env=zoo.env, bufsize=0, **pipes
    )


def test_a_pause_makes_words_final_while_the_pipe_is_open_and_its_end_loses_none(whisper, clips):
    samples, said = clips[2]
    with start(whisper, "asr.whisper_tiny", **QUICK) as process:
        process.stdin.write(bytes(20 * RATE) + samples.tobytes() + bytes(2 * RATE))
        assert PLAIN(process.stdout.readline().decode()) == said.lower()
        rest, log = process.communicate(samples.tobytes())
    assert PLAIN(rest.decode()) == said.lower()
    assert process.returncode == 0
    assert b"10 words of 15 s" in log


def test_unbroken_speech_comes_in_timed_pieces_that_neither_repeat_nor_skip(whisper, clips):
    spoken = [clips[4], clips[2], clips[4]]
    margin = RATE // 4
    samples = np.concatenate([samples[margin:-margin] for samples, _ in spoken])
    sound = bytes(6 * RATE) + samples.tobytes()
    out = whisper(
        "predict", "asr.whisper_tiny", "-", "--json", stdin=sound, decode__word_times="true", **QUICK
    ).out
    pieces = [json.loads(line) for line in out.splitlines()]
    assert len(pieces) > 5
    said = " ".join(text for _, text in spoken).lower()
    assert jiwer.wer(said, PLAIN(" ".join(piece["text"] for piece in pieces))) < 0.1
    assert {piece["language"] for piece in pieces} == {"en"}
    words = [word for piece in pieces for word in piece["words"]]
    assert all(one["start"] <= one["end"] <= later["start"] for one, later in itertools.pairwise(words))
    assert pieces[0]["start"] == pytest.approx(3, abs=0.4)
    assert pieces[-1]["end"] == pytest.approx(3 + len(samples) / RATE, abs=0.5)


def test_silence_and_hiss_give_no_words_and_are_accounted_for(whisper):
    hiss = np.random.default_rng(0).normal(0, 300, 10 * RATE).astype("<i2")
    done = whisper(
        "predict", "asr.whisper_tiny", "-", "--json", stdin=bytes(120 * RATE) + hiss.tobytes(), **QUICK
    )
    assert not done.out
    assert "no words were heard" in done.err
    accounts = json.loads(done.err.splitlines()[-1])["inputs"]
    assert [account["used"] for account in accounts if account["unit"] == "seconds"] == [70]


def test_every_layout_of_the_samples_gives_the_same_pieces(zoo):
    samples = np.tile(TUNE, 12)

    def heard(sound, **flags):
        return zoo("predict", TUNES, "-", "--json", stdin=sound, **{"live__rate": RATE} | flags).out

    def notes(out):
        return " ".join(json.loads(line)["text"] for line in out.splitlines())

    expected = heard(samples.tobytes())
    assert expected.count("\n") > 1
    assert set(notes(expected).split()) == {(TUNES.parent / "expected.txt").read_text().strip()}
    stereo = np.stack([samples, samples], axis=1)
    endless = bytearray(encoded(samples, "WAV"))
    endless[40:44] = bytes(4)
    assert heard(bytes(endless)) == expected
    assert heard(encoded(stereo, "WAVEX", "FLOAT")) == expected
    assert heard(encoded(stereo, subtype="PCM_24"), live__format="s24", live__channels=2) == expected
    assert notes(heard(encoded(samples.repeat(3), rate=48000), live__rate=48000)) == notes(expected)


def test_a_model_that_cannot_keep_up_takes_longer_steps(whisper, clips):
    samples, said = clips[4]
    with start(whisper, "asr.whisper_tiny", live__step="0.1s", threads=1, **QUICK) as process:
        # The pipe holds two seconds, so the model has been loaded when this write ends.
        process.stdin.write(bytes(6 * RATE))
        time.sleep(2)  # A file would have ended by now.
        process.stdin.write(samples[: 4 * RATE].tobytes())
        first = process.stdout.read(1)
        process.stdin.write(samples[4 * RATE :].tobytes() + bytes(6 * RATE))
        line = (first + process.stdout.readline()).decode()
        _, log = process.communicate()
    assert b"falls behind" in log
    assert jiwer.wer(said.lower(), PLAIN(line)) < 0.2


@pytest.mark.parametrize(
    ("sound", "message"),
    [
        (b"", "is empty"),
        (encoded(TUNE, "FLAC"), "ffmpeg -i FILE -f s16le"),
        (encoded(TUNE, "WAV", "ULAW"), "not of plain samples"),
        (encoded(TUNE, "WAV")[:30], "damaged"),
        (encoded(TUNE, "WAV", rate=8000), "Give --live.rate 8000"),
    ],
    ids=["empty", "flac", "mu-law", "cut", "rate"],
)
def test_what_is_not_the_stated_samples_is_refused(zoo, sound, message):
    done = zoo("predict", TUNES, "-", stdin=sound, live__rate=RATE, code=2)
    assert message in done.err
    assert not done.out


def test_settings_that_do_not_fit_live_audio_are_refused(zoo):
    assert "live.rate is none" in zoo("predict", TUNES, "-", live__step="2s", code=2).err
    refused = zoo("predict", TUNES, "-", "-o", "a.srt", live__rate=RATE, speakers__by="channel", code=2).err
    assert "speakers.by: has no effect on live audio" in refused
    assert "a.srt" in refused
    assert "only for zoo predict" in zoo("serve", TUNES, port=0, live__rate=RATE, code=2).err


def test_ctrl_c_makes_the_last_words_final(whisper, clips):
    samples, said = clips[4]
    with start(whisper, "asr.whisper_tiny", **QUICK) as process:
        process.stdin.write(samples.tobytes() + bytes(RATE // 5))
        first = process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        assert PLAIN((first + process.stdout.read()).decode()) == said.lower()
    assert process.returncode == 128 + signal.SIGINT
