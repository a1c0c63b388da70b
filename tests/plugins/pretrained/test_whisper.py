"""The real whisper-tiny: a checkpoint's generation settings, fine-tuning, and OpenAI's routes."""

import json
import os
import signal
import subprocess
import zlib
from pathlib import Path

import jiwer
import numpy as np
import openai
import pytest
import soundfile
from openai.types.audio import TranscriptionVerbose, TranslationVerbose
from test_pretrained import fetch, predicted

GREEDY = {"decode__beam_size": 1}


@pytest.fixture(scope="module")
def whisper(module_zoo):
    return fetch(module_zoo, "hf:openai/whisper-tiny")


@pytest.fixture
def clip(real_data):
    return real_data / "speech/librispeech/test-clean/61/70968/61-70968-0000.flac"


def transcripts(folder):
    return dict(
        line.split(" ", 1) for file in folder.rglob("*.trans.txt") for line in file.read_text().splitlines()
    )


def test_the_language_comes_from_the_sound_and_not_from_the_prompt(whisper, clip):
    prompt = "Guten Tag, meine Damen und Herren. Wir sprechen heute über das Wetter in Deutschland."
    (found,) = predicted(
        whisper, "asr.whisper_tiny", clip, decode__prompt=prompt, decode__fallback="false", **GREEDY
    )
    assert found["language"] == "en"


@pytest.mark.parametrize(
    ("generation", "flags"),
    [
        (
            {"language": "German", "task": "translate", "repetition_penalty": 3.0},
            {"decode__language": "de", "decode__task": "translate", "decode__repetition_penalty": 3},
        ),
        (
            {"forced_decoder_ids": [[1, 50265], [2, 50359], [3, 50363]], "no_repeat_ngram_size": 1},
            {"decode__language": "french", "decode__no_repeat_ngram": 1},
        ),
    ],
)
def test_a_checkpoints_generation_settings_are_the_defaults(whisper, clip, tmp_path, generation, flags):
    home = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    hub = Path(os.environ.get("HF_HUB_CACHE", home / "hub")).expanduser() / "models--openai--whisper-tiny"
    snapshot = hub / "snapshots" / (hub / "refs/main").read_text().strip()
    for file in snapshot.iterdir():
        if file.name != "generation_config.json":
            (tmp_path / file.name).symlink_to(file)
    stock = json.loads((snapshot / "generation_config.json").read_text())
    (tmp_path / "generation_config.json").write_text(json.dumps(stock | generation))
    plain = GREEDY | {"decode__fallback": "false"}
    (found,) = predicted(whisper, tmp_path, clip, **plain)
    assert [found] == predicted(whisper, "asr.whisper_tiny", clip, **plain, **flags)
    assert found["language"] == ("de" if "language" in generation else "fr")
    if "no_repeat_ngram_size" in generation:
        tokens = found["segments"][0]["tokens"]
        assert len(set(tokens)) == len(tokens)


def test_a_fine_tune_starts_from_the_score_of_eval_and_hears_a_long_recording_whole(whisper, real_data):
    an4 = real_data / "speech/an4"
    said = transcripts(an4)
    files = sorted((an4 / "test").rglob("*.flac"))[::11]
    whisper.write("valid.tsv", "path\ttext\n" + "".join(f"{file}\t{said[file.stem]}\n" for file in files[:2]))
    flags = {"trainer__max_steps": 12, "trainer__batch_seconds": 10, "optimizer__warmup_steps": 4, **GREEDY}
    run = whisper(
        "train",
        "asr.whisper_tiny",
        "-o",
        "run",
        "--json",
        data__train=an4 / "train/fash",
        data__valid="valid.tsv",
        **flags,
    ).json()
    before = whisper("eval", "asr.whisper_tiny", "valid.tsv", "--json", **GREEDY).json()
    assert (run["start"]["cer"], run["start"]["loss"]) == pytest.approx(
        (before["cer"], before["loss"]), rel=1e-3
    )

    soundfile.write(
        whisper.folder / "long.flac", np.concatenate([soundfile.read(file)[0] for file in files]), 16000
    )
    reference = whisper.write("long.txt", " ".join(said[file.stem] for file in files)).read_text().lower()
    (found,) = predicted(whisper, "run/last", "long.flac", decode__max_duration="20s")
    assert jiwer.process_words(reference, found["text"].lower()).deletions < 0.15 * len(reference.split())


def test_the_server_answers_in_the_types_of_openais_client(whisper, clip):
    for ending in ("m4a", "webm"):
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", clip, f"clip.{ending}"], cwd=whisper.folder, check=True
        )
    soundfile.write(whisper.folder / "silence.wav", np.zeros(16000), 16000)
    with whisper.start("serve", "asr.whisper_tiny", "--json", port=0, **GREEDY) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            audio = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0).audio

            def verbose(route, kind, name, **more):
                answer = route.with_raw_response.create(
                    model="whisper-1", file=whisper.folder / name, response_format="verbose_json", **more
                )
                return kind.model_validate_json(answer.text, strict=True)

            found = verbose(audio.transcriptions, TranscriptionVerbose, "clip.m4a", chunking_strategy="auto")
            (segment,) = found.segments
            assert (found.language, found.usage.seconds, segment.seek, segment.temperature) == (
                "english",
                5,
                0,
                0,
            )
            assert "wizard" in found.text
            assert -0.6 < segment.avg_logprob < 0 < segment.no_speech_prob < 0.2
            assert segment.compression_ratio == pytest.approx(
                len(found.text) / len(zlib.compress(found.text.encode()))
            )
            warm = verbose(audio.translations, TranslationVerbose, "clip.webm", temperature=0.2)
            assert (warm.language, warm.segments[0].temperature) == ("english", 0.2)
            silent = verbose(audio.transcriptions, TranscriptionVerbose, "silence.wav", language="de")
            assert (silent.language, silent.text, silent.segments) == ("german", "", [])

            *_, done = audio.transcriptions.create(model="x", file=clip, stream=True)
            assert done.type == "transcript.text.done"
            assert "wizard" in done.text
            with pytest.raises(openai.BadRequestError, match="verbose_json"):
                audio.transcriptions.create(model="x", file=clip, timestamp_granularities=["word"])
        finally:
            process.send_signal(signal.SIGTERM)


def test_a_quiet_second_speaker_and_integers_saved_as_floats_are_heard(whisper, clip):
    loud, rate = soundfile.read(clip)
    other, _ = soundfile.read(clip.parents[2] / "1089/134691/1089-134691-0001.flac")
    soundfile.write(whisper.folder / "two.wav", np.concatenate([loud, np.zeros(rate), 0.15 * other]), rate)
    soundfile.write(whisper.folder / "floats.wav", 32768 * loud, rate, subtype="FLOAT")
    two, floats = predicted(whisper, "asr.whisper_tiny", "two.wav", "floats.wav", **GREEDY)
    assert all(word in two["text"] for word in ("wizard", "full hour"))
    assert "wizard" in floats["text"]
