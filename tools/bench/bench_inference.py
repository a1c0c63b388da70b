"""Pretrained models beside transformers, CTranslate2 and faster-whisper, and Whisper fine-tuned on AN4.

Each runs as a process of its own, on the same weights and cores, with the same beam and batch size.
zoo is timed as a whole command, and a peer without its start-up, in the fastest of its ways.

usage: tools/dev bench inference [t5] [marian] [whisper] [t5_float] [whisper_float] [scores] [fine_tune]
"""

import gzip
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import jiwer
import sacrebleu
import transformers
from common import DATA, ZOO, chosen_parts, print_table, processor, scratch, zoo
from huggingface_hub import hf_hub_download
from peer_inference import THREADS, Job, Run, Tokens, converted, run_peer
from random_models import MARIAN_TOKENS, write_marian

T5 = "google-t5/t5-small"
WHISPER = "openai/whisper-base"


@dataclass
class Contest:
    title: str
    engine: Job  # CTranslate2's or faster-whisper's, with all the items.
    run_zoo: Callable[[Job], Run]
    metric: str
    score: Callable[[Tokens], float]
    reference: Job | None = None  # That of transformers, for float32.


def fastest(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def agreement(run: Run, other: Run) -> str:
    same = sum(a == b for a, b in zip(run.tokens, other.tokens, strict=True))
    return f"{same:,} of {len(run.tokens):,}"


def race(contest: Contest, job: Job, folder: Path) -> dict[str, Run]:
    """Short trials pick the engine's library and then its threading. Then both have two runs, in turns."""

    def quicker(other: Job, items: int) -> Job:
        return min(job, other, key=lambda j: run_peer(folder, replace(j, items=j.items[:items])).seconds)

    job = quicker(replace(job, uses_mkl=True), min(job.batch, len(job.items) // 32) + 1)
    job = quicker(replace(job, workers=THREADS), THREADS * max(job.batch, 4))
    pairs = [(contest.run_zoo(job), run_peer(folder, job)) for _ in range(2)]
    runs = {"zoo": fastest(ours for ours, _ in pairs), job.peer: fastest(theirs for _, theirs in pairs)}
    if job.precision == "fp32" and contest.reference:
        runs["transformers"] = run_peer(
            folder, replace(job, peer=contest.reference.peer, model=contest.reference.model)
        )
    return runs


def hold(contest: Contest, folder: Path, precision: str, cases: list[tuple[int, int, int]]) -> None:
    """Each case is a beam, a batch size and a number of items."""
    contest.run_zoo(replace(contest.engine, items=contest.engine.items[:1]))  # Imports it, as the peer's is.
    rows = []
    for beam, batch, count in cases:
        job = replace(
            contest.engine, precision=precision, beam=beam, batch=batch, items=contest.engine.items[:count]
        )
        runs = race(contest, job, folder)
        for name, run in runs.items():
            ratio = run.seconds / runs["zoo"].seconds
            figures = (
                f"{run.seconds:.1f}",
                f"{ratio:.2f}",
                f"{run.peak_mb:,.0f}",
                f"{contest.score(run.tokens):.2f}",
            )
            same = agreement(run, runs["zoo"])
            # A forced length goes with random weights, whose tokens mean nothing.
            rows.append([str(beam), str(batch), name, run.way, *figures, "" if job.length else same])
    print(f"{contest.title} in {precision}, on {processor()}")
    print_table(
        ["beam", "batch", "", "way", "seconds", "over zoo's", "peak MB", contest.metric, "as zoo's"], rows
    )


def zoo_settings(job: Job) -> dict[str, object]:
    return {
        "device": job.device,
        "precision": job.precision,
        "decode.beam_size": job.beam,
        "batch-size": job.batch,
    }


def multi30k(code: str) -> list[str]:
    file = next((DATA / "translation/multi30k").glob(f"test*2016*.{code}.gz"))
    return gzip.decompress(file.read_bytes()).decode().splitlines()


def zoo_translator(folder: Path, model: str) -> Callable[[Job], Run]:
    def run(job: Job) -> Run:
        (folder / "source").write_text("".join(f"{item}\n" for item in job.items))
        settings = zoo_settings(job) | {"decode.split": "long", "decode.protect": "none"}
        if job.length:
            settings |= {"decode.min_length": job.length, "decode.max_length": job.length}
        done = zoo("predict", model, folder / "source", "--json", settings=settings)
        return Run([json.loads(line)["tokens"] for line in done.out.splitlines()], done.seconds, done.peak_mb)

    return run


def t5_contest(folder: Path) -> Contest:
    def bleu(tokens: Tokens) -> float:
        texts = transformers.AutoTokenizer.from_pretrained(T5).batch_decode(tokens, skip_special_tokens=True)
        return float(sacrebleu.corpus_bleu(texts, [multi30k("de")[: len(texts)]]).score)

    model = converted(folder, T5, hf_hub_download(T5, "spiece.model"))
    engine = Job("ctranslate2", model, multi30k("en"), prefix="translate English to German: ")
    return Contest(
        T5, engine, zoo_translator(folder, f"hf:{T5}"), "BLEU", bleu, Job("transformers_translator", T5, [])
    )


def marian_contest(folder: Path) -> Contest:
    cutter = hf_hub_download(T5, "spiece.model")
    target = write_marian(folder / "marian", Path(cutter))
    engine = Job("ctranslate2", converted(folder, str(target), cutter), multi30k("en"), length=MARIAN_TOKENS)
    return Contest(
        "A Marian-shaped model",
        engine,
        zoo_translator(folder, str(target)),
        "mean tokens",
        lambda tokens: sum(map(len, tokens)) / len(tokens),
    )


def whisper_contest(folder: Path) -> Contest:
    corpus = (DATA / "speech/librispeech").resolve()
    files = sorted(corpus.rglob("*.flac"))
    said = dict(
        line.split(" ", 1)
        for listing in corpus.rglob("*.trans.txt")
        for line in listing.read_text().splitlines()
    )

    def run_zoo(job: Job) -> Run:
        (folder / "audio.jsonl").write_text(
            "".join(json.dumps({"audio_filepath": item}) + "\n" for item in job.items)
        )
        settings = zoo_settings(job) | {"decode.language": "en", "decode.fallback": False}
        done = zoo("predict", f"hf:{WHISPER}", folder / "audio.jsonl", "--json", settings=settings)
        tokens = [
            [token for part in json.loads(line)["segments"] for token in part["tokens"]]
            for line in done.out.splitlines()
        ]
        return Run(tokens, done.seconds, done.peak_mb)

    def wer(tokens: Tokens) -> float:
        tokenizer = transformers.AutoTokenizer.from_pretrained(WHISPER)
        tokenizer.english_spelling_normalizer = json.loads(
            Path(hf_hub_download(WHISPER, "normalizer.json")).read_text()
        )
        texts = [tokenizer.normalize(text) for text in tokenizer.batch_decode(tokens)]
        truths = [tokenizer.normalize(said[file.stem]) for file in files[: len(texts)]]
        return 100 * float(jiwer.wer(truths, texts))

    model = converted(folder, WHISPER, hf_hub_download(WHISPER, "tokenizer.json"))
    engine = Job("faster_whisper", model, list(map(str, files)))
    return Contest(WHISPER, engine, run_zoo, "WER", wer, Job("transformers_whisper", WHISPER, []))


TRANSLATION_CASES = [(1, 1, 128), (1, 32, 1000), (4, 1, 96), (4, 32, 384)]


def t5(folder: Path) -> None:
    hold(t5_contest(folder), folder, "int8", TRANSLATION_CASES)


def marian(folder: Path) -> None:
    hold(marian_contest(folder), folder, "int8", TRANSLATION_CASES)


def whisper(folder: Path) -> None:
    hold(whisper_contest(folder), folder, "int8", [(1, 4, 16), (5, 4, 16)])


def t5_float(folder: Path) -> None:
    hold(t5_contest(folder), folder, "fp32", [(1, 32, 256)])


def whisper_float(folder: Path) -> None:
    hold(whisper_contest(folder), folder, "fp32", [(1, 4, 24)])


def scores(folder: Path) -> None:
    """What each precision costs in quality. The emulated device rounds to bfloat16 where a GPU would."""
    os.environ["ZOO_PLUGIN_PATH"] = str(ZOO.parents[1] / "tests/fixtures/pretend")
    for contest, beams in ((t5_contest(folder), (1, 4)), (whisper_contest(folder), (1, 5))):
        rows = []
        for beam in beams:
            job = replace(contest.engine, beam=beam, workers=THREADS)
            exact = contest.run_zoo(replace(job, precision="fp32"))
            runs = {
                "zoo, fp32": exact,
                "zoo, int8": contest.run_zoo(job),
                "zoo, bf16, emulated": contest.run_zoo(replace(job, precision="bf16", device="pretend")),
                f"{job.peer}, int8": run_peer(folder, job),
            }
            for name, run in runs.items():
                rows.append([str(beam), name, f"{contest.score(run.tokens):.2f}", agreement(run, exact)])
        print(contest.title)
        print_table(["beam", "", contest.metric, "as in fp32"], rows)


def fine_tune(folder: Path) -> None:
    an4 = DATA / "speech/an4"
    settings: dict[str, object] = {"data.train": an4 / "train", "trainer.max_time": "20m"}
    run = zoo("train", "asr.whisper_tiny", "-o", folder / "an4", "--json", settings=settings)
    scores = zoo("eval", folder / "an4", an4 / "test", "--json").json()
    print(f"AN4, {run.seconds / 60:.1f} min, {run.json()['epochs']:.1f} epochs, {run.peak_mb:,.0f} MB:")
    print(f"WER {run.json()['best']['wer']:.2f} on held-out speakers, and {scores['wer']:.2f} on test\n")


if __name__ == "__main__":
    with scratch() as scratch_folder:
        for part in chosen_parts(t5, marian, whisper, t5_float, whisper_float, scores, fine_tune):
            part(Path(scratch_folder))
