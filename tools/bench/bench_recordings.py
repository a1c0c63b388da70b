"""Long recordings, put together from the real clips among silence, tones and noise, beside faster-whisper.

Both run in int8 with a beam of 5. zoo is timed as a whole command, and the peer without its start-up, in the
fastest of its ways. ZOO_BENCH_SCALE, from 0 to 1, shrinks it, and ZOO_BENCH_WHISPER names the model.

usage: tools/dev bench recordings [accuracy] [speed] [memory] [word_times] [hot_words] [speakers] [live]
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from common import chosen_parts, print_table, processor, scratch, zoo
from ctranslate2.converters import TransformersConverter
from hot_words_part import hot_words
from huggingface_hub import hf_hub_download
from live_part import live
from peer_recordings import THREADS, Hearing
from recordings import RATE, SCALE, Clip, Recording, clips, compose, wer
from speakers_part import speakers
from word_times_part import word_times

WHISPER = os.environ.get("ZOO_BENCH_WHISPER", "openai/whisper-base")
SETTINGS: dict[str, object] = {"precision": "int8", "decode.beam_size": 5, "decode.language": "en"}


@dataclass
class Heard:
    segments: list[Any]
    seconds: float
    peak_mb: float

    @property
    def text(self) -> str:
        return " ".join(segment["text"] for segment in self.segments)


def hear_with_zoo(source: object, more: dict[str, object] | None = None, model: str = WHISPER) -> Heard:
    done = zoo("predict", f"hf:{model}", source, "--json", settings=SETTINGS | (more or {}))
    segments = [segment for line in done.out.splitlines() for segment in json.loads(line)["segments"]]
    return Heard(segments, done.seconds, done.peak_mb)


def hear_with_peer(job: Hearing) -> Heard:
    file = Path(job.file).with_suffix(".job")
    file.write_text(json.dumps(asdict(job)))
    script = Path(__file__).with_name("peer_recordings.py")
    words = ["/usr/bin/time", "--format=%M", sys.executable, str(script), str(file)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return Heard(**json.loads(done.stdout), peak_mb=int(done.stderr.split()[-1]) / 1024)


def prepare(folder: Path, name: str, samples: Any) -> Hearing:
    """Writes the recording, and has both convert the model."""
    model = folder / "faster-whisper"
    if not model.exists():
        TransformersConverter(WHISPER).convert(str(model), quantization="int8")
        (model / "tokenizer.json").symlink_to(hf_hub_download(WHISPER, "tokenizer.json"))
        hear_with_zoo(clips("librispeech/test-clean")[0].path)
    soundfile.write(folder / name, samples, RATE)
    return Hearing(str(model), str(folder / name))


def in_rounds(some: list[Clip], seconds: float) -> list[Clip]:
    """Shuffled again and again, for about so long."""
    rng = np.random.default_rng(0)
    count = max(round(seconds / np.mean([clip.seconds for clip in some])), 1)
    return [some[i] for _ in range(count // len(some) + 1) for i in rng.permutation(len(some))][:count]


def strays_and_gaps(recording: Recording, heard: Heard) -> list[str]:
    """Words whose middle is in no clip, and clips with no word's middle."""
    middles = np.array(
        [(word["start"] + word["end"]) / 2 for part in heard.segments for word in part["words"]]
    )
    inside = np.array([(place.begin <= middles) & (middles <= place.end) for place in recording.placed])
    return [f"{(~inside.any(0)).sum()} of {len(middles)}", f"{(~inside.any(1)).sum()} of {len(inside)}"]


def own_wer(folder: Path, recording: Recording) -> float:
    """With each clip heard by itself, as it was recorded."""
    paths = sorted({place.clip.path for place in recording.placed})
    (folder / "clips.jsonl").write_text("".join(json.dumps({"path": str(path)}) + "\n" for path in paths))
    lines = zoo("predict", f"hf:{WHISPER}", folder / "clips.jsonl", settings=SETTINGS).out.splitlines()
    texts = dict(zip(paths, lines, strict=True))
    return wer([recording.text], [" ".join(texts[place.clip.path] for place in recording.placed)])


def accuracy(folder: Path) -> None:
    """AN4's short clips are easily lost. They have no WER, since Whisper writes spellings in any way."""
    rows = []
    for name, rounds, is_scored in (("librispeech/test-other", 3, True), ("an4/test", 1, False)):
        some = clips(name)
        recording = compose(in_rounds(some, SCALE * rounds * sum(clip.seconds for clip in some)), seed=0)
        job = replace(prepare(folder, "accuracy.flac", recording.samples), has_word_times=True)
        for who, heard in (
            ("zoo", hear_with_zoo(job.file, {"decode.word_times": True})),
            ("faster-whisper", hear_with_peer(replace(job, batch=0))),
            ("faster-whisper, batched", hear_with_peer(job)),
        ):
            score = f"{wer([recording.text], [heard.text]):.2f}" if is_scored else ""
            rows.append([name, who, *strays_and_gaps(recording, heard), score])
        if is_scored:
            rows.append([name, "zoo, clip by clip", "", "", f"{own_wer(folder, recording):.2f}"])
    print(f"{WHISPER} on clips 25 dB apart")
    print_table(["clips", "", "words outside", "clips missing", "WER"], rows)


def speed(folder: Path) -> None:
    """Trials on the first tenth pick the peer's library and its threading."""
    recording = compose(in_rounds(clips("librispeech/test-other"), SCALE * 1800), seed=1)
    trial = prepare(folder, "trial.flac", recording.samples[: max(len(recording.samples) // 10, 120 * RATE)])
    ways = [
        replace(trial, uses_mkl=mkl, workers=workers) for mkl in (False, True) for workers in {1, THREADS}
    ]
    best = min(ways, key=lambda way: hear_with_peer(way).seconds)
    job = replace(best, file=prepare(folder, "speed.flac", recording.samples).file)
    ours = hear_with_zoo(job.file)
    way = ("workers" if job.workers > 1 else "threads") + (", MKL" if job.uses_mkl else "")
    rows = [
        [
            who,
            f"{heard.seconds:.1f}",
            f"{heard.seconds / ours.seconds:.2f}",
            f"{heard.peak_mb:,.0f}",
            f"{wer([recording.text], [heard.text]):.2f}",
        ]
        for who, heard in (("zoo", ours), (f"faster-whisper, batched ({way})", hear_with_peer(job)))
    ]
    minutes = len(recording.samples) / RATE / 60
    print(f"{WHISPER} on {minutes:.0f} minutes that are half speech, on {processor()}")
    print_table(["", "seconds", "over zoo's", "peak MB", "WER"], rows)


def memory(folder: Path) -> None:
    """Ten minutes of speech, and ten hours that hold those four times over, with silence for the rest."""
    speech = np.concatenate([clip.samples for clip in in_rounds(clips("librispeech/test-other"), 600)])
    soundfile.write(folder / "minutes.flac", speech, RATE)
    with soundfile.SoundFile(folder / "hours.flac", "w", RATE, 1) as file:
        for _ in range(max(round(4 * SCALE), 2)):
            file.write(speech)
        while file.frames < SCALE * 36_000 * RATE:
            file.write(np.zeros(60 * RATE, np.int16))
    rows = []
    tiny = "openai/whisper-tiny"  # It is quick, and its size hides no growth.
    hear_with_zoo(clips("librispeech/test-clean")[0].path, model=tiny)
    for name in (folder / "minutes.flac", folder / "hours.flac"):
        heard = hear_with_zoo(name, model=tiny)
        minutes = soundfile.info(name).duration / 60
        rows.append(
            [
                f"{minutes:.0f}",
                f"{len(heard.text.split()):,}",
                f"{heard.seconds:.1f}",
                f"{heard.peak_mb:,.0f}",
            ]
        )
    print(tiny)
    print_table(["minutes", "words", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    with scratch() as scratch_folder:
        for part in chosen_parts(accuracy, speed, memory, word_times, hot_words, speakers, live):
            part(Path(scratch_folder))
