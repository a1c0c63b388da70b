"""Has faster-whisper time the words of some clips. Their texts are LibriSpeech's, and are left out.

Run it with the Python of `tools/dev bench inference`.
"""

import json
import os
import shutil
import tempfile
from itertools import takewhile
from pathlib import Path

import numpy as np
import soundfile
from ctranslate2.converters import TransformersConverter
from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download

HERE = Path(__file__).parent
DATA = Path(os.environ.get("ZOO_DATA_DIR", HERE.parents[3] / "shared/data"))
MODEL = "openai/whisper-tiny"
FILES = sorted((DATA / "speech/librispeech/test-clean").rglob("*.flac"))
CLIPS = [soundfile.read(file, dtype="float32")[0] for file in FILES]


def words(model, samples, timestamps=False):
    segments, _ = model.transcribe(
        samples, language="en", beam_size=1, without_timestamps=not timestamps, word_timestamps=True
    )
    # It would listen again from the last word on, and invent more.
    first_window = takewhile(lambda segment: segment.seek == 0, segments) if timestamps else [next(segments)]
    found = [word for segment in first_window for word in segment.words]
    return [[word.start, word.end, round(word.probability, 3)] for word in found]


with tempfile.TemporaryDirectory() as folder:
    TransformersConverter(MODEL).convert(folder, force=True)
    shutil.copy(hf_hub_download(MODEL, "tokenizer.json"), folder)
    whisper = WhisperModel(folder, "cpu")
    pause = np.zeros(32000, np.float32)
    golden = {
        "clips": [words(whisper, clip) for clip in CLIPS],
        "with_pauses": words(whisper, np.concatenate([CLIPS[3], pause, CLIPS[4], pause, CLIPS[2]]), True),
    }
    config = Path(folder, "config.json")
    upper_half = [[layer, head] for layer in (2, 3) for head in range(6)]
    config.write_text(json.dumps(json.loads(config.read_text()) | {"alignment_heads": upper_half}))
    golden["upper_half"] = words(WhisperModel(folder, "cpu"), CLIPS[4])
(HERE / "word_times.json").write_text(json.dumps(golden) + "\n")
