"""Pretrained models beside transformers, CTranslate2 and faster-whisper, and Whisper fine-tuned on AN4.

Each runs as a process of its own, on the same weights and cores, with the same beam and batch size.
zoo is timed as a whole command, and a peer without its start-up, on its better way to use the cores.

usage: tools/dev bench inference [translation] [whisper] [translation_beam] [whisper_beam] [fine_tune]
"""

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import jiwer
import sacrebleu
from common import DATA, chosen_parts, print_table, scratch, zoo
from ctranslate2.converters import TransformersConverter
from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer

T5 = "google-t5/t5-small"
WHISPER = "openai/whisper-tiny"
SENTENCES = 200


@dataclass
class Run:
    tokens: list[list[int]]
    seconds: float
    peak_mb: float
    whole_seconds: float


@dataclass
class Contest:
    model: str
    peers: dict[str, list[tuple[str, str]]]  # By title: ways to run it, each a function and its model.
    items: list[str]
    batch: int
    run_zoo: Callable[[list[str], dict[str, object]], Run]
    score: Callable[[list[list[int]]], float]
    metric: str


def run_peer(folder: Path, way: tuple[str, str], items: list[str], *options: object) -> Run:
    (folder / "items").write_text("".join(f"{item}\n" for item in items))
    script = Path(__file__).with_name("peer_inference.py")
    words = [
        "/usr/bin/time",
        "--format=%M",
        sys.executable,
        script,
        *way,
        *map(str, options),
        folder / "items",
    ]
    start = time.perf_counter()
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    found = json.loads(done.stdout)
    return Run(
        found["tokens"], found["seconds"], int(done.stderr.split()[-1]) / 1024, time.perf_counter() - start
    )


def converted(folder: Path, model: str, extra_file: str) -> str:
    target = folder / model.split("/")[1]
    if not target.exists():
        TransformersConverter(model).convert(str(target))
        (target / extra_file).symlink_to(hf_hub_download(model, extra_file))
    return str(target)


def fastest(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def hold(contest: Contest, folder: Path, beam: int) -> None:
    rows = []
    tries = max(map(len, contest.peers.values()))  # As many for all, since the best of them counts.
    contest.run_zoo(contest.items[:1], {})  # Imports the model, as the peers' is converted beforehand.
    for precision in ("fp32", "int8"):
        settings: dict[str, object] = {
            "precision": precision,
            "decode.beam_size": beam,
            "batch-size": contest.batch,
        }
        runs = {"zoo": fastest(contest.run_zoo(contest.items, settings) for _ in range(tries))}
        firsts = {"zoo": contest.run_zoo(contest.items[:1], settings)} if beam == 1 else {}
        for title, ways in contest.peers.items():
            runs[title] = fastest(
                run_peer(folder, way, contest.items, precision, beam, contest.batch)
                for way in islice(cycle(ways), tries)
            )
            if firsts:
                firsts[title] = run_peer(folder, ways[0], contest.items[:1], precision, beam, 1)
        for title, run in runs.items():
            same = sum(a == b for a, b in zip(run.tokens, runs["zoo"].tokens, strict=True))
            rows.append(
                [
                    *(precision, title, f"{run.seconds:.1f}", f"{run.seconds / runs['zoo'].seconds:.2f}"),
                    *(
                        f"{contest.score(run.tokens):.2f}",
                        f"{same} of {len(run.tokens)}",
                        f"{run.peak_mb:,.0f}",
                    ),
                    f"{firsts[title].whole_seconds:.1f}" if firsts else "",
                ]
            )
    print(f"{contest.model}, beam {beam}, batches of {contest.batch}")
    print_table(
        [
            "precision",
            "",
            "seconds",
            "over zoo's",
            contest.metric,
            "tokens as zoo's",
            "peak MB",
            "first result, s",
        ],
        rows,
    )


def translation_contest(folder: Path) -> Contest:
    def lines(code: str) -> list[str]:
        file = next((DATA / "translation/multi30k").glob(f"test*2016*.{code}.gz"))
        return gzip.decompress(file.read_bytes()).decode().splitlines()[:SENTENCES]

    def run_zoo(items: list[str], settings: dict[str, object]) -> Run:
        (folder / "source").write_text("".join(f"{item}\n" for item in items))
        done = zoo(
            "predict", f"hf:{T5}", folder / "source", "--json", settings=settings | {"decode.split": "long"}
        )
        return Run(
            [json.loads(line)["tokens"] for line in done.out.splitlines()],
            done.seconds,
            done.peak_mb,
            done.seconds,
        )

    def bleu(tokens: list[list[int]]) -> float:
        texts = AutoTokenizer.from_pretrained(T5).batch_decode(tokens, skip_special_tokens=True)
        return float(sacrebleu.corpus_bleu(texts, [lines("de")]).score)

    engine = converted(folder, T5, "spiece.model")
    peers = {
        "transformers": [("transformers_t5", T5)],
        "CTranslate2": [("ctranslate2_t5", engine), ("ctranslate2_t5_workers", engine)],
    }
    return Contest(T5, peers, lines("en"), 64, run_zoo, bleu, "BLEU")


def whisper_contest(folder: Path) -> Contest:
    corpus = (DATA / "speech/librispeech").resolve()
    files = sorted(corpus.rglob("*.flac"))
    said = dict(
        line.split(" ", 1)
        for listing in corpus.rglob("*.trans.txt")
        for line in listing.read_text().splitlines()
    )

    def run_zoo(items: list[str], settings: dict[str, object]) -> Run:
        (folder / "audio.jsonl").write_text(
            "".join(json.dumps({"audio_filepath": item}) + "\n" for item in items)
        )
        settings = settings | {"decode.language": "en", "decode.fallback": False}
        done = zoo("predict", f"hf:{WHISPER}", folder / "audio.jsonl", "--json", settings=settings)
        tokens = [
            [token for part in json.loads(line)["segments"] for token in part["tokens"]]
            for line in done.out.splitlines()
        ]
        return Run(tokens, done.seconds, done.peak_mb, done.seconds)

    def wer(tokens: list[list[int]]) -> float:
        tokenizer = AutoTokenizer.from_pretrained(WHISPER)
        tokenizer.english_spelling_normalizer = json.loads(
            Path(hf_hub_download(WHISPER, "normalizer.json")).read_text()
        )
        texts = [tokenizer.normalize(text) for text in tokenizer.batch_decode(tokens)]
        return 100 * float(jiwer.wer([tokenizer.normalize(said[file.stem]) for file in files], texts))

    peers = {
        "transformers": [("transformers_whisper", WHISPER)],
        "faster-whisper": [("faster_whisper", converted(folder, WHISPER, "tokenizer.json"))],
    }
    return Contest(WHISPER, peers, list(map(str, files)), 16, run_zoo, wer, "WER")


def translation(folder: Path) -> None:
    hold(translation_contest(folder), folder, 1)


def whisper(folder: Path) -> None:
    hold(whisper_contest(folder), folder, 1)


def translation_beam(folder: Path) -> None:
    hold(translation_contest(folder), folder, 4)


def whisper_beam(folder: Path) -> None:
    hold(whisper_contest(folder), folder, 5)


def fine_tune(folder: Path) -> None:
    an4 = DATA / "speech/an4"
    settings: dict[str, object] = {"data.train": an4 / "train", "trainer.max_time": "20m"}
    run = zoo("train", "asr.whisper_tiny", "-o", folder / "an4", "--json", settings=settings)
    scores = zoo("eval", folder / "an4", an4 / "test", "--json").json()
    print(f"AN4, {run.seconds / 60:.1f} min, {run.json()['epochs']:.1f} epochs, {run.peak_mb:,.0f} MB:")
    print(f"WER {run.json()['best']['wer']:.2f} on held-out speakers, and {scores['wer']:.2f} on test\n")


if __name__ == "__main__":
    with scratch() as scratch_folder:
        for part in chosen_parts(translation, whisper, translation_beam, whisper_beam, fine_tune):
            part(Path(scratch_folder))
