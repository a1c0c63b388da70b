"""The real clips, and long recordings that are put together from them at known times."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jiwer
import numpy as np
import soundfile
from common import DATA
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

RATE = 16_000
SCALE = float(os.environ.get("ZOO_BENCH_SCALE", "1"))
LOUD = -26  # In decibels.
Samples = NDArray[np.float32]


@dataclass
class Clip:
    path: Path
    text: str
    speaker: str
    samples: Samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE


def clips(set_name: str) -> list[Clip]:
    """Of a set such as "an4/test" or "librispeech/test-other", in the order of their names."""
    folder = (DATA / "speech" / set_name).resolve()
    said = dict(
        line.split(" ", 1) for file in folder.rglob("*.trans.txt") for line in file.read_text().splitlines()
    )
    return [
        Clip(file, said[file.stem], file.stem.split("-")[0], soundfile.read(file, dtype="float32")[0])
        for file in sorted(folder.rglob("*.flac"))
    ]


@cache
def normaliser() -> Any:
    spellings = json.loads(Path(hf_hub_download("openai/whisper-tiny", "normalizer.json")).read_text())
    make: Any = EnglishTextNormalizer
    return make(spellings)


def normalise(text: str) -> str:
    """As OpenAI does before it scores English."""
    return str(normaliser()(text))


def wer(references: Iterable[str], hypotheses: Iterable[str]) -> float:
    """In percent, over all the pairs, after `normalise`."""
    return 100 * float(jiwer.wer(list(map(normalise, references)), list(map(normalise, hypotheses))))


@dataclass
class Placed:
    clip: Clip
    begin: float

    @property
    def end(self) -> float:
        return self.begin + self.clip.seconds


@dataclass
class Recording:
    samples: Samples
    placed: list[Placed]

    @property
    def text(self) -> str:
        return " ".join(place.clip.text for place in self.placed)


def at_level(sound: NDArray[Any], decibels: float) -> Samples:
    """With its root mean square that far from full scale."""
    return np.asarray(sound * 10 ** (decibels / 20) / max(sound.std(), 1e-9), np.float32)


def filler(seconds: float, rng: np.random.Generator) -> Samples:
    """Silence, ringing, key tones, a tune, hiss or rumble, at up to the level of the loud clips."""
    time = np.arange(int(seconds * RATE)) / RATE

    def tones(*hertz: Any) -> NDArray[Any]:
        return np.sum([np.sin(2 * np.pi * one * time) for one in hertz], axis=0)  # type: ignore[no-any-return]

    def each_beat(values: Any, beat: float) -> NDArray[Any]:
        return np.asarray(rng.choice(values, int(seconds / beat) + 1)[(time / beat).astype(int)])

    kind = rng.choice(["silence", "room", "ringing", "keys", "tune", "hiss", "rumble"])
    sound = rng.standard_normal(len(time))
    if kind == "ringing":
        sound = tones(440, 480) * (time % 3 < 1.5)
    elif kind == "keys":
        sound = tones(each_beat([697, 770, 852], 0.3), each_beat([1209, 1336, 1477], 0.3)) * (
            time % 0.3 < 0.15
        )
    elif kind == "tune":
        note = each_beat(220 * 2 ** (np.array([0, 2, 4, 5, 7, 9, 11, 12]) / 12), 0.4)
        sound = sum(tones(k * note, k * note * 0.75) / k for k in range(1, 6)) * np.exp(-6 * (time % 0.4))
    elif kind == "rumble":
        sound = np.convolve(sound, np.ones(40), "same")
    return at_level(sound, {"silence": -np.inf, "room": -70}.get(kind, rng.uniform(-45, LOUD)))


def compose(chosen: Iterable[Clip], seed: int) -> Recording:
    """About half of it is the clips, loud or 25 dB less by chance. One in four follows the last at once."""
    rng = np.random.default_rng(seed)
    placed: list[Placed] = []
    parts, now, owed = [], 0, 12.0
    for clip in chosen:
        if not placed or rng.random() < 0.75:
            parts.append(filler(owed, rng))
            now, owed = now + len(parts[-1]), 0
        placed.append(Placed(clip, now / RATE))
        parts.append(at_level(clip.samples, LOUD - 25 * int(rng.integers(2))))
        now, owed = now + len(clip.samples), owed + clip.seconds
    return Recording(np.clip(np.concatenate([*parts, filler(owed, rng)]), -1, 1), placed)
