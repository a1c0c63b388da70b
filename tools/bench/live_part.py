"""whisper-tiny on one core, while real clips are piped into it as fast as they are spoken."""

import json
import os
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile
from common import NO_GPU, command, print_table, zoo
from recordings import RATE, SCALE, Samples, clips, wer

MODEL = "asr.whisper_tiny"
SETTINGS: dict[str, object] = {"precision": "int8", "threads": 1}
BLOCK = RATE // 50


@dataclass
class Listened:
    pieces: list[Any]
    delays: list[float]
    """From each word's end, as zoo times it, to its arrival."""
    cpu_seconds: float
    log: str

    @property
    def text(self) -> str:
        return " ".join(piece["text"] for piece in self.pieces)


def speak(samples: Samples, pipe: IO[bytes], start: float) -> None:
    with pipe:
        for at in range(0, len(samples), BLOCK):
            time.sleep(max(start + (at + BLOCK) / RATE - time.perf_counter(), 0))
            pipe.write((32767 * samples[at : at + BLOCK]).astype("<i2").tobytes())
            pipe.flush()


def listen(samples: Samples, settings: dict[str, object], core: int) -> Listened:
    flags = settings | {"live.rate": RATE, "decode.word_times": "true"}
    words = ["taskset", "--cpu-list", str(core), *command("predict", MODEL, "-", "--json", settings=flags)]
    with tempfile.TemporaryFile("w+") as log:
        before = os.times()
        with subprocess.Popen(
            words, env=os.environ | NO_GPU, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        ) as process:
            assert process.stdout
            start = time.perf_counter()
            threading.Thread(target=speak, args=(samples, process.stdin, start)).start()
            arrivals = [(json.loads(line), time.perf_counter() - start) for line in process.stdout]
        log.seek(0)
        if process.returncode != 0:
            raise SystemExit(log.read())
        return Listened(
            [piece for piece, _ in arrivals],
            [arrival - word["end"] for piece, arrival in arrivals for word in piece["words"]],
            sum(os.times()[2:4]) - sum(before[2:4]),
            log.read(),
        )


def live(folder: Path) -> None:
    chosen = clips("librispeech/test-other")[::3]
    chosen = chosen[: max(round(SCALE * len(chosen)), 1)]
    samples = np.concatenate([np.zeros(2 * RATE, np.float32), *(clip.samples for clip in chosen)])
    said = [" ".join(clip.text for clip in chosen)]
    soundfile.write(folder / "live.wav", samples, RATE)
    from_file = zoo("predict", MODEL, folder / "live.wav", settings=SETTINGS).out
    heard = listen(samples, SETTINGS, core=min(os.sched_getaffinity(0)))
    seconds = len(samples) / RATE
    print(f"Live: {seconds:.0f} s of speech with {len(said[0].split())} words, on one core")
    figures = {
        "WER of the file": f"{wer(said, [from_file]):.1f}",
        "WER live": f"{wer(said, [heard.text]):.1f}",
        "delay of a word, median, s": f"{np.median(heard.delays):.2f}",
        "longest, s": f"{max(heard.delays):.2f}",
        "words final within 3 s": f"{np.mean(np.array(heard.delays) <= 3):.1%}",
        "share of the core": f"{heard.cpu_seconds / seconds:.0%}",
        "took longer steps": "yes" if "falls behind" in heard.log else "no",
    }
    print_table(["", "whisper-tiny"], [list(figure) for figure in figures.items()])
