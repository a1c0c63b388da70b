"""Parts of the GPU check: translating and transcribing beside a peer, and on many cores beside two.

The weights are random, and all write equally long texts. No start-up is timed: zoo's time is what a longer
input adds.
"""

import importlib.util
import json
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from http.client import HTTPConnection
from pathlib import Path

import random_models
from common import command, print_table, processor, zoo
from peer_inference import Job, converted, run_peer

DESCRIPTIONS = Path(__file__).with_name("descriptions")  # The bundle brings them.
CUTTER = DESCRIPTIONS / "t5/spiece.model"


@dataclass
class Work:
    name: str
    model: Path
    items: list[str]
    engine: str  # The peer, if it is installed; else it is `stand_in`.
    stand_in: str
    extra_file: Path
    beam: int
    flags: dict[str, object]

    @property
    def is_speech(self) -> bool:
        return self.engine == "faster_whisper"

    def run_zoo(self, items: list[str], settings: dict[str, object]) -> tuple[float, list[int]]:
        """Its seconds, and the length of each text."""
        file = self.model.with_suffix(".jsonl" if self.is_speech else ".txt")
        lines = [json.dumps({"audio_filepath": item}) for item in items] if self.is_speech else items
        file.write_text("".join(f"{line}\n" for line in lines))
        done = zoo("predict", self.model, file, "--json", settings=self.flags | settings)
        rows = map(json.loads, done.out.splitlines())
        return done.seconds, [sum(len(part["tokens"]) for part in row.get("segments", [row])) for row in rows]

    def zoo_speed(self, count: int, settings: dict[str, object]) -> tuple[float, int]:
        """Items a second, and the tokens of each."""
        few = max(count // 8, 1)
        start_up = min(self.run_zoo(self.items[:few], settings)[0] for _ in range(2))
        seconds, lengths = self.run_zoo(self.items[: few + count], settings)
        if not 0 < min(lengths) == max(lengths):
            raise SystemExit(f"{self.name}: zoo's texts have from {min(lengths)} to {max(lengths)} tokens.")
        return count / (seconds - start_up), lengths[0]


@cache
def works(folder: Path) -> list[Work]:
    length = random_models.MARIAN_TOKENS
    translating = Work(
        "translating, Marian-shaped",
        random_models.write_marian(folder / "marian", CUTTER),
        random_models.sentences(24_000, CUTTER),
        "ctranslate2",
        "transformers_translator",
        CUTTER,
        beam=4,
        flags={"decode.split": "long", "decode.protect": "none"}
        | {"decode.min_length": length, "decode.max_length": length},
    )
    transcribing = Work(
        "transcribing, whisper-base-shaped",
        random_models.write_whisper(folder / "whisper", DESCRIPTIONS / "whisper"),
        random_models.clips(1200, folder),
        "faster_whisper",
        "transformers_whisper",
        DESCRIPTIONS / "whisper/tokenizer.json",
        beam=5,
        flags={"decode.language": "en", "decode.fallback": False, "decode.voice_activity": False},
    )
    return [translating, transcribing]


def race(work: Work, job: Job, folder: Path) -> list[str]:
    settings: dict[str, object] = {"device": job.device, "precision": job.precision}
    ours, length = work.zoo_speed(
        len(job.items), settings | {"batch-size": job.batch, "decode.beam_size": job.beam}
    )
    job = replace(job, length=length)
    if importlib.util.find_spec(work.engine):
        job = replace(job, model=converted(folder, str(work.model), str(work.extra_file), [job.precision]))
        ways = [job, replace(job, workers=2)] if job.batch > 1 else [job]
    else:  # Far slower, so it gets fewer.
        ways = [replace(job, peer=work.stand_in, items=job.items[: max(len(job.items) // 16, job.batch)])]
    run = min((run_peer(folder, way) for way in ways), key=lambda one: one.seconds)
    theirs = len(run.tokens) / run.seconds
    lengths = f"{length} and {max(map(len, run.tokens))}"
    figures = [f"{ours:,.1f}", ways[0].peer, f"{theirs:,.1f}", f"{ours / theirs:.2f}"]
    return [work.name, str(job.beam), str(job.batch), lengths, *figures]


def decoding(device: str, folder: Path, _pool: ThreadPoolExecutor) -> bool:
    """On the CPU it is only a rehearsal, with a few items."""
    rows = []
    for work in works(folder):
        many, few = (1024, 48) if work.is_speech else (20_000, 400)
        for beam, batch, count in [(work.beam, 64, many), (1, 1, few)]:
            items = work.items[: max(count // 500, 2) if device == "cpu" else count]
            job = Job(work.engine, str(work.model), items, "int8" if device == "cpu" else "fp16", beam, batch)
            rows.append(race(work, replace(job, device=device), folder))
    print_table(["", "beam", "batch", "tokens", "zoo, items/s", "peer", "items/s", "ratio"], rows)
    return True


def serving_speed(work: Work, count: int, settings: dict[str, object]) -> float:
    """Of 64 clients that send a sentence at a time."""

    def ask(lines: list[str]) -> None:
        connection = HTTPConnection(address)
        for line in lines:
            connection.request(
                "POST", "/predict", json.dumps({"source": [line]}), {"Content-Type": "application/json"}
            )
            if "predictions" not in json.load(connection.getresponse()):
                raise SystemExit("zoo serve refused a sentence.")

    words = command("serve", work.model, "--port=0", "--json", settings=work.flags | settings)
    with subprocess.Popen(words, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            address = json.loads(server.stdout.readline())["url"].removeprefix("http://")
            start = time.perf_counter()
            with ThreadPoolExecutor(64) as clients:
                list(clients.map(ask, (work.items[first:count:64] for first in range(64))))
            return count / (time.perf_counter() - start)
        finally:
            server.terminate()


def cores(_device: str, folder: Path, _pool: ThreadPoolExecutor) -> bool:
    """In int8, with as much work for each core."""
    translating, transcribing = works(folder)
    cpu: dict[str, object] = {"device": "cpu", "precision": "int8"}
    jobs: dict[str, Callable[[int], float]] = {
        translating.name: lambda n: translating.zoo_speed(64 * n, cpu | {"threads": n})[0],
        transcribing.name: lambda n: transcribing.zoo_speed(2 * n, cpu | {"threads": n})[0],
        "serving, Marian-shaped": lambda n: serving_speed(
            translating, 48 * n, cpu | {"threads": n, "replicas": max(n // 2, 1)}
        ),
    }
    most = len(os.sched_getaffinity(0))
    least = min(2, max(most - 1, 1))
    speeds = {name: (job(least), job(most)) for name, job in jobs.items()}
    print_table(
        [f"items/s on {processor()}", f"with {least}", f"with {most}", "ratio"],
        [[name, f"{few:,.1f}", f"{all_:,.1f}", f"{all_ / few:.2f}"] for name, (few, all_) in speeds.items()],
    )
    return True
