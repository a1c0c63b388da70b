"""Speech recognition, on the demo's tunes."""

import json
import random
import re

import jiwer
import kaldi_native_fbank
import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

SMALL = {
    "model__encoder_layers": 1,
    "model__decoder_layers": 1,
    "model__width": 48,
    "model__feed_forward": 96,
    "threads": 1,
}
LAS = "asr.librispeech.Librispeech960Grapheme"
VALID = "run/demo/valid"


@pytest.fixture(scope="module")
def listener(module_zoo):
    """A Zoo whose folder holds `run`, which has learnt the demo. Tests must leave it unchanged."""
    module_zoo("train", "asr.conformer_small", "--demo", "-o", "run", **SMALL, trainer__max_steps=600)
    return module_zoo


@pytest.fixture(scope="module")
def tunes(listener):
    """The validation tunes: their ids, samples and texts."""
    folder = listener.folder / VALID
    lines = (line.split(" ", 1) for line in (folder / "tunes.trans.txt").read_text().splitlines())
    return [(name, soundfile.read(folder / f"{name}.wav")[0], text) for name, text in lines]


def manifest(zoo, name, entries):
    zoo.write(name, "".join(json.dumps(entry) + "\n" for entry in entries))
    return name


def cached_features(cache):
    """Of the first record."""
    shape = np.fromfile(cache, np.int64, 2)
    return np.fromfile(cache, np.float16, shape.prod(), offset=72).reshape(shape)


@pytest.mark.parametrize("flags", [{}, {"decode__method": "ctc_greedy"}, {"decode__ctc_weight": 1}])
def test_every_search_hears_the_tunes(listener, tunes, flags):
    assert listener("predict", "run", VALID, **flags).out.splitlines() == [text for *_, text in tunes]


def test_any_format_rate_and_channel_count_gives_the_same_text(listener, tunes):
    _, samples, text = max(tunes, key=lambda tune: len(tune[2]))
    kinds = [
        ("a.wav", 44100, "PCM_24"),
        ("b.wav", 22050, "FLOAT"),
        ("c.flac", 48000, "PCM_16"),
        ("d.mp3", 32000, "MPEG_LAYER_III"),
        ("e.ogg", 44100, "VORBIS"),
        ("f.opus", 48000, "OPUS"),
    ]
    (listener.folder / "formats").mkdir()
    for name, rate, subtype in kinds:
        sound = resample_poly(samples, rate, 16000)
        container = "OGG" if subtype == "OPUS" else None
        soundfile.write(
            listener.folder / "formats" / name,
            np.stack([1.5 * sound, 0.5 * sound], 1),
            rate,
            subtype,
            format=container,
        )
    listener.write("formats/g.wav", "not audio")
    result = listener("predict", "run", "formats", "--json", code=2)
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert [(line["id"], line["text"]) for line in lines] == [(name, text) for name in "abcdef"] + [("g", "")]
    assert "g.wav cannot be read" in lines[-1]["error"]
    assert "1 of the 7 transcripts lack what could not be read" in result.err
    assert "g.wav cannot be read" in listener("predict", "run", "formats/g.wav", code=2).err
    assert (
        listener("predict", "run", "-", stdin=(listener.folder / "formats/a.wav").read_bytes()).out
        == text + "\n"
    )


def test_four_kinds_of_corpus_score_alike(listener, tunes):
    ends = np.cumsum([len(samples) for _, samples, _ in tunes]) / 16000
    spans = [
        (name, end - len(samples) / 16000, end, text)
        for (name, samples, text), end in zip(tunes, ends, strict=True)
    ]
    listener.write("kaldi/wav.scp", "all all.flac\n")
    soundfile.write(
        listener.folder / "kaldi/all.flac", np.concatenate([samples for _, samples, _ in tunes]), 16000
    )
    listener.write(
        "kaldi/segments", "".join(f"{name} all {begin:.6f} {end:.6f}\n" for name, begin, end, _ in spans)
    )
    kaldi_text = "".join(f"{name}\t{text}\r\n" for name, *_, text in spans)
    listener.write("kaldi/text", kaldi_text.replace("\t", "\xa0", 1))
    manifest(
        listener,
        "kaldi/nemo.json",
        (
            {"audio_filepath": "all.flac", "offset": begin, "duration": end - begin, "text": text}
            for _, begin, end, text in spans
        ),
    )
    listener.write(
        "voice/test.tsv",
        "client_id\tpath\tsentence\n" + "".join(f"x\t{name}.wav\t{text}\n" for name, *_, text in spans),
    )
    (listener.folder / "voice/clips").symlink_to(listener.folder / VALID)
    scores = [
        listener("eval", "run", corpus, "--json").json()
        for corpus in (VALID, "kaldi", "kaldi/nemo.json", "voice/test.tsv")
    ]
    assert [score["loss"] for score in scores] == pytest.approx([scores[0]["loss"]] * 4, rel=1e-3)
    assert [(score["wer"], score["examples"]) for score in scores] == [(0, 20)] * 4

    table = (listener.folder / "voice/test.tsv").read_text()
    listener.write("voice/quoted.tsv", re.sub(r"[^\t\n]+", r'"\g<0>"', table))
    assert listener("eval", "run", "voice/quoted.tsv", "--json").json()["loss"] == scores[3]["loss"]
    listener.write("voice/commas.csv", table.replace("\t", ","))
    assert listener("eval", "run", "voice/commas.csv", "--json").json()["loss"] == scores[3]["loss"]

    listener.write("kaldi/wav.scp", "all touch ran |\n")
    assert "a data file never runs one" in listener("eval", "run", "kaldi", code=2).err
    assert "has no transcripts" in listener("eval", "run", f"{VALID}/tune1000.wav", code=2).err


def test_error_counts_equal_jiwers(listener, tunes):
    rng = random.Random(0)
    chosen = rng.choices(tunes, k=150)
    references = [
        " ".join(rng.choices(["do", "re", "mi", "fa", "don't"], k=rng.randint(1, 5))) for _ in chosen
    ]
    entries = [
        {"audio_filepath": f"{VALID}/{name}.wav", "text": f'"{text.title().replace(" ", ", ")}!"'}
        for (name, *_), text in zip(chosen, references, strict=True)
    ]
    kinds = ("insertions", "deletions", "substitutions")
    names = ",".join(["wer", "cer", "sentence_accuracy", *kinds, *(f"character_{kind}" for kind in kinds)])
    scores = listener(
        "eval", "run", manifest(listener, "wrong.json", entries), "--json", metrics=names
    ).json()
    hypotheses = listener("predict", "run", "wrong.json").out.lower().splitlines()
    words, characters = (
        jiwer.process_words(references, hypotheses),
        jiwer.process_characters(references, hypotheses),
    )
    assert (scores["wer"], scores["cer"]) == pytest.approx((100 * words.wer, 100 * characters.cer))
    assert [scores[kind] for kind in kinds] == [getattr(words, kind) for kind in kinds]
    assert [scores[f"character_{kind}"] for kind in kinds] == [getattr(characters, kind) for kind in kinds]
    assert scores["sentence_accuracy"] == pytest.approx(np.mean(np.array(references) == np.array(hypotheses)))
    assert scores["signatures"]["wer"] == "normaliser:nfc+lowercase+no_punctuation"


def test_cached_features_equal_kaldis(listener, zoo, tunes):
    name, samples, text = tunes[0]
    entry = {"audio_filepath": str(listener.folder / VALID / f"{name}.wav"), "text": text}
    zoo("eval", listener.folder / "run", manifest(zoo, "one.json", [entry]))
    (cache,) = (zoo.folder / ".cache/records").iterdir()

    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.preemph_coeff, options.frame_opts.remove_dc_offset = (
        0,
        0,
        False,
    )
    options.frame_opts.window_type, options.mel_opts.num_bins, options.mel_opts.high_freq = "hann", 40, 7600
    kaldi = kaldi_native_fbank.OnlineFbank(options)
    kaldi.accept_waveform(16000, samples.tolist())
    theirs = np.stack([kaldi.get_frame(i) for i in range(kaldi.num_frames_ready)])
    np.testing.assert_allclose(cached_features(cache), 0.35 * (theirs - theirs.mean(0)), atol=0.01)


def test_lingvos_features_equal_a_plain_version(listener, zoo, tunes):
    name, samples, text = tunes[0]
    one = manifest(
        zoo, "one", [{"audio_filepath": str(listener.folder / VALID / f"{name}.wav"), "text": text}]
    )
    flags = {
        "model__width": 8,
        "model__encoder_layers": 1,
        "trainer__metrics": "token_accuracy",
        "trainer__max_steps": 1,
    }
    zoo("train", LAS, "-o", "run", data__train=one, data__valid=one, **flags)

    signal = 32768 * (samples - 0.97 * np.append(0, samples[:-1]))
    frames = np.lib.stride_tricks.sliding_window_view(signal, 400)[::160] * np.hanning(401)[:-1]
    lines, ends = (
        1127 * np.log1p(np.array(hertz) / 700) for hertz in (np.fft.rfftfreq(1024, 1 / 16000), [125, 7600])
    )
    edges = np.linspace(*ends, 82)
    filters = np.stack([np.interp(lines, edges[i : i + 3], [0, 1, 0]) for i in range(80)], 1)
    expected = np.log(np.maximum(np.abs(np.fft.rfft(frames, 1024)) @ filters, 1))
    np.testing.assert_allclose(
        cached_features(next((zoo.folder / ".cache/records").iterdir())), expected, atol=0.01
    )


def test_folders_may_share_ids_and_a_segment_must_lie_in_its_recording(listener, tunes):
    for folder, (name, _, text) in zip("ab", tunes, strict=False):
        listener.write(f"twins/{folder}/x.trans.txt", f"001 {text}\n")
        (listener.folder / f"twins/{folder}/001.wav").symlink_to(listener.folder / VALID / f"{name}.wav")
    scores = listener("eval", "run", "twins", "--json").json()
    assert (scores["wer"], scores["examples"]) == (0, 2)
    entries = [
        {"audio_filepath": "twins/a/001.wav", "text": "DO", "offset": 0, "duration": seconds}
        for seconds in (0.3, 60)
    ]
    assert (
        "ends before its segment does"
        in listener("eval", "run", manifest(listener, "late.json", entries)).err
    )


def test_a_faint_click_in_a_pause_gives_no_text(listener, tunes):
    _, samples, _ = tunes[0]
    pause = 0.0002 * np.random.default_rng(0).standard_normal(8 * 16000)
    pause[64000:65600] *= 10
    soundfile.write(listener.folder / "click.wav", np.concatenate([samples, pause, samples]), 16000)
    # By time, not by text: so small a model may misspell a tune that ends in quieter noise than it learnt.
    segments = listener("predict", "run", "click.wav", "--json").json()["segments"]
    starts = [0, (len(samples) + len(pause)) / 16000]
    assert [segment["start"] for segment in segments] == pytest.approx(starts, abs=0.45)


def test_a_long_recording_is_split_at_pauses_in_flat_memory(listener, tunes):
    rng = np.random.default_rng(0)
    parts = [
        part
        for _, samples, _ in tunes
        for part in (0.003 * rng.standard_normal(rng.integers(16000, 80000)), samples)
    ]
    starts = np.cumsum([len(part) for part in parts])[::2] / 16000
    soundfile.write(listener.folder / "long.wav", np.concatenate(parts), 16000)
    segments = listener("predict", "run", "long.wav", "--json").json()["segments"]
    assert jiwer.wer([text for *_, text in tunes], [segment["text"] for segment in segments]) < 0.1
    assert [segment["start"] for segment in segments] == pytest.approx(starts, abs=0.45)
    for ending, head in (
        ("srt", r"1\n00:00:0\d,\d{3} --> 00:00:0\d,\d{3}\n"),
        ("vtt", r"WEBVTT\n\n00:00:0\d\.\d{3} --> .*\n"),
    ):
        listener("predict", "run", "long.wav", "-o", f"long.{ending}")
        assert re.match(head + segments[0]["text"] + "\n\n", (listener.folder / f"long.{ending}").read_text())

    with soundfile.SoundFile(listener.folder / "hour.wav", "w", 16000, 1) as file:
        for _ in range(50):
            file.write(np.concatenate(parts))
    peaks = [
        listener.measured("predict", "run", name, decode__method="ctc_greedy")[1]
        for name in ("long.wav", "hour.wav")
    ]
    assert peaks[1] < peaks[0] + 70  # Its samples alone are over 200 MB.
    (listener.folder / "hour.wav").unlink()


@pytest.mark.parametrize(("level", "seconds"), [(0, 0), (0, 2), (0.01, 2), (0.1, 40)])
def test_silence_and_steady_noise_give_empty_text(listener, level, seconds):
    soundfile.write(
        listener.folder / "quiet.wav",
        level * np.random.default_rng(0).standard_normal(16000 * seconds),
        16000,
    )
    assert listener("predict", "run", "quiet.wav").out == "\n"


def test_what_cannot_be_learnt_is_counted_once_and_speakers_are_held_out_whole(listener, tunes):
    entries = []
    for i, (_, samples, text) in enumerate(tunes * 7):
        soundfile.write(listener.folder / f"take{i}.wav", samples[i:], 16000)
        entries.append({"audio_filepath": f"take{i}.wav", "text": text, "speaker": i // 7})
    soundfile.write(listener.folder / "lengthy.wav", np.zeros(40000), 16000)
    soundfile.write(listener.folder / "empty.wav", np.zeros(0), 16000)
    entries += [
        entries[0] | change
        for change in (
            {"audio_filepath": "gone.wav"},
            {"audio_filepath": "gone2.wav"},
            {"audio_filepath": "lengthy.wav"},
            {"audio_filepath": "empty.wav"},
            {"text": " "},
            {"text": None},
            {"text": "DO " * 40},
        )
    ]
    err = listener(
        "train",
        "asr.conformer_small",
        "-o",
        "picky",
        "--data.train",
        manifest(listener, "mixed.json", entries),
        **SMALL,
        data__max_duration="2s",
        data__holdout=0.08,
        vocab__method="bpe",
        trainer__max_steps=2,
    ).err
    assert "unreadable: 2 utterances, the first gone.wav cannot be read" in err
    for reason in (
        "over data.max_duration",
        "without any sound",
        "with an empty transcript",
        "without a transcript",
        "too short for CTC to spell its transcript",
    ):
        assert err.count(f"left out, {reason}: 1 utterance") == 1
    assert "14 of the 140 training examples are held out" in err


def test_las_learns_with_a_ctc_head(zoo):
    flags = {
        "model__width": 32,
        "model__encoder_layers": 2,
        "features__bins": 24,
        "model__embedding": 16,
        "model__attention": 16,
        "threads": 1,
    }
    result = zoo(
        "train", LAS, "--demo", "-o", "run", "--json", **flags, model__ctc_weight=0.3, optimizer__lr=0.005
    )
    assert result.json()["best"]["wer"] < 15


def test_the_lingvo_run_that_threw_away_every_step_says_so_and_stops(zoo):
    """With Lingvo's own limit of 100, and weight noise that puts every gradient beyond it."""
    flags = {
        "model__width": 128,
        "model__encoder_layers": 1,
        "features__bins": 16,
        "trainer__metrics": "token_accuracy",
    }
    assert (
        zoo("train", LAS, "--demo", "--dry-run", "--json").json()["settings"]["optimizer.skip_norm"]["value"]
        == "100"
    )
    result = zoo(
        "train",
        LAS,
        "--demo",
        "-o",
        "run",
        "--json",
        code=1,
        **flags,
        optimizer__weight_noise=2,
        optimizer__weight_noise_start=0,
    )
    assert result.json()["steps"] == result.json()["discarded_steps"] == 25
    assert "optimizer.skip_norm" in result.err
    assert not result.json()["beat_start"]
