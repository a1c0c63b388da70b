"""Speech among other sounds, at known times, heard by the real whisper-tiny."""

from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile

RATE = 16000
TUNES = Path(__file__).parents[2] / "compatibility/models/asr.conformer_small/model"
QUICK = {"precision": "int8", "decode__beam_size": 1}
PLAIN = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])


@pytest.fixture
def clips(real_data):
    """The samples and the text of each."""
    folder = real_data / "speech/librispeech/test-clean"
    lines = (line for file in folder.rglob("*.trans.txt") for line in file.read_text().splitlines())
    said = dict(line.split(" ", 1) for line in lines)
    return [(soundfile.read(file)[0], said[file.stem]) for file in sorted(folder.rglob("*.flac"))]


def ringing(seconds):
    time = np.arange(seconds * RATE) / RATE
    return 0.05 * (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) * (time % 3 < 1.5)


def hiss(seconds, level=0.02):
    return np.random.default_rng(0).normal(0, level, seconds * RATE)


def heard(zoo, *parts, model="asr.whisper_tiny", **flags):
    soundfile.write(zoo.folder / "heard.wav", np.concatenate(parts), RATE)
    return zoo("predict", model, "heard.wav", "--json", **flags).json()


def test_loud_and_quiet_clips_are_heard_at_their_times_and_nothing_between_them(whisper, clips):
    pauses = [np.zeros(12 * RATE), ringing(7), hiss(5), np.zeros(310 * RATE), hiss(3, 0.001)]
    parts = [
        part
        for i, (pause, (samples, _)) in enumerate(zip(pauses, clips, strict=True))
        for part in (pause, samples * 10 ** (-25 / 20 * (i % 2)))
    ]
    spans = np.cumsum([len(part) for part in parts]).reshape(-1, 2) / RATE
    found = heard(whisper, *parts, ringing(4), **QUICK, decode__word_times="true")
    assert found["duration"] == pytest.approx(spans[-1, 1] + 4, abs=0.002)
    within = [
        [part for part in found["segments"] if begin - 0.2 <= part["start"] < part["end"] <= end + 0.2]
        for begin, end in spans
    ]
    assert [part for own in within for part in own] == found["segments"]
    texts = [" ".join(part["text"] for part in own) for own in within]
    assert all(texts)
    assert jiwer.wer(PLAIN([text for _, text in clips]), PLAIN(texts)) < 0.15
    for part in found["segments"]:
        assert [word["word"].strip() for word in part["words"]] == part["text"].split()
        assert all(part["start"] <= word["start"] <= word["end"] <= part["end"] for word in part["words"])
        assert len(part["words"]) <= len(part["tokens"]) <= 3 * len(part["words"])

    plain = heard(whisper, *parts, ringing(4), **QUICK)
    assert plain["text"] == found["text"]
    assert not any("words" in part for part in plain["segments"])


def test_a_short_clip_is_timed_after_its_silence_and_ringing_has_no_words(whisper, clips):
    samples, text = clips[0]
    found = heard(whisper, np.zeros(12 * RATE), samples, **QUICK)
    assert jiwer.wer(PLAIN(text), PLAIN(found["text"])) < 0.15
    assert 12 <= found["segments"][0]["start"] < 12.7

    soundfile.write(whisper.folder / "ringing.wav", ringing(8), RATE)
    result = whisper("predict", "asr.whisper_tiny", "ringing.wav", **QUICK)
    assert result.out == "\n"
    assert "--decode.voice_activity false" in result.err


def test_eval_scores_what_predict_writes_for_a_short_clip(whisper, clips):
    samples, text = clips[1]
    rows = {"quiet.wav": np.concatenate([ringing(9), 0.02 * samples]), "ring.wav": ringing(5)}
    for name, sound in rows.items():
        soundfile.write(whisper.folder / name, sound, RATE)
    whisper.write("list.tsv", f"path\ttext\nquiet.wav\t{text}\nring.wav\tHELLO\n")
    written = whisper("predict", "asr.whisper_tiny", "list.tsv", **QUICK).out.splitlines()
    scores = whisper("eval", "asr.whisper_tiny", "list.tsv", "--json", **QUICK).json()
    assert scores["cer"] == pytest.approx(100 * jiwer.cer(PLAIN([text, "HELLO"]), PLAIN(written)))


def test_with_mixed_languages_each_utterance_has_a_window_of_its_own(whisper, clips):
    first, second = clips[0][0], clips[4][0]
    mixed = heard(whisper, first, np.zeros(RATE // 2), second, **QUICK, decode__mixed_languages="true")
    soundfile.write(whisper.folder / "second.wav", second, RATE)
    alone = whisper("predict", "asr.whisper_tiny", "second.wav", **QUICK).out
    later = " ".join(part["text"] for part in mixed["segments"] if part["start"] > len(first) / RATE)
    assert jiwer.wer(PLAIN(alone.strip()), PLAIN(later)) < 0.2
    flags = {"decode__mixed_languages": "true", "decode__language": "de"}
    assert "auto or detect" in whisper("predict", "asr.whisper_tiny", "second.wav", code=2, **flags).err


def test_a_model_of_other_sounds_hears_them_unless_the_detector_is_asked_for(zoo):
    time = np.arange(2400) / RATE
    note = np.concatenate(
        [0.3 * np.sin(2 * np.pi * 700 * time) * np.sin(np.pi * time / 0.15), np.zeros(29600)]
    )
    tune = np.tile(note, 5) + hiss(10, 0.003)
    assert len(heard(zoo, tune, model=TUNES)["segments"]) == 5
    assert heard(zoo, tune, model=TUNES, decode__voice_activity="true")["text"] == ""
    assert "has no effect" in zoo("predict", TUNES, "heard.wav", code=2, decode__voice_threshold=0.3).err


def test_a_model_that_learnt_from_speech_gets_the_detector(zoo, real_data, clips):
    small = {"model__encoder_layers": 1, "model__decoder_layers": 1, "model__width": 16}
    corpus = real_data / "speech/an4/train/fash"
    flags = {
        "data__train": corpus,
        "data__valid": corpus,
        "trainer__max_steps": 1,
        "decode__method": "ctc_greedy",
    }
    zoo("train", "asr.conformer_small", "-o", "run", **small, **flags)
    speech = clips[0][0]
    segments = heard(zoo, ringing(9), speech, ringing(9), model="run/last")["segments"]
    assert segments  # Untrained, it writes letters for anything.
    assert all(8.8 < part["start"] < part["end"] < 9.5 + len(speech) / RATE for part in segments)
    warble = ringing(9) * np.sin(
        2 * np.pi * 2 * np.arange(9 * RATE) / RATE
    )  # A steady tone counts as silence.
    assert heard(zoo, warble, model="run/last", decode__voice_activity="false")["text"]
