"""Pretrained encoders against transformers, sentence-transformers, onnxruntime and plain PyTorch.

ZOO_BENCH_SCALE, from 0 to 1, shrinks it for a trial.
"""

import gzip
import itertools
import json
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from common import DATA, ZOO, chosen_parts, history, print_table, processor, scratch, zoo
from huggingface_hub import snapshot_download
from lora_part import lora
from peer_onnx_bert import embedder, write_int8_layers
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from tokenizers_part import tokenizers
from transformers import AutoModel

SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SCALE = float(os.environ.get("ZOO_BENCH_SCALE", "1"))
THREADS = len(os.sched_getaffinity(0))
# The tests' family on the SDK alone: it learns from the mean of the states, and predicts the states.
PROBE = {"plugin-dir": ZOO.parents[1] / "tests/fixtures/probe"}


def download(name: str) -> Path:
    return Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))


def read(ending: str, language: str = "de") -> list[str]:
    file = DATA / f"quality/mlqe-pe-en-{language}/train.{ending}.gz"
    return gzip.decompress(file.read_bytes()).decode().splitlines()


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def load_tokenizer(model: Path) -> Any:
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def train_probe(model: Path, text: Path, run: Path, settings: dict[str, object]) -> None:
    files = {"trainer.init_from": model, "data.train": text, "data.valid": text, "trainer.valid_examples": 1}
    zoo("train", "probe.mean", "-o", run, settings=PROBE | files | settings)


def parity(folder: Path) -> None:
    """The largest difference from transformers in any state of 16 pairs, in German and Chinese."""
    pairs = [
        pair for to in ("de", "zh") for pair in list(zip(read("src", to), read("mt", to), strict=True))[:8]
    ]
    text, rows = write(folder / "text", [f"1\t{source}\t{translation}" for source, translation in pairs]), []
    for name in (SMALL, "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"):
        model, run = download(name), folder / name.split("/")[1]
        train_probe(model, text, run, {"trainer.freeze": "encoder", "trainer.max_steps": 1, "batch-size": 1})
        lines = zoo("predict", run / "last", text, settings=dict(PROBE)).out.splitlines()
        peer, tokenizer, worst = AutoModel.from_pretrained(model).eval(), load_tokenizer(model), 0.0
        for pair, line in zip(pairs, lines, strict=True):
            expected = peer(torch.tensor([tokenizer.encode(*pair).ids])).last_hidden_state.detach().numpy()
            worst = max(worst, np.abs(expected.ravel() - json.loads(line)["states"]).max())
        rows.append([run.name, f"{worst:.1e}"])
    print_table(["", "difference"], rows)


def fastest(ways: dict[str, Callable[[list[str]], Any]], texts: list[str]) -> tuple[str, float, Any]:
    """Of the way that is fastest on a sample: its name, its best seconds, and each pair's cosine."""

    def timed(name: str, own: list[str]) -> tuple[float, Any]:
        start = time.perf_counter()
        embeddings = ways[name](own)
        return time.perf_counter() - start, embeddings

    for name in ways:
        timed(name, texts[:8])
    best = min(ways, key=lambda name: timed(name, texts[::4])[0])
    seconds, embeddings = min((timed(best, texts) for _ in range(2)), key=lambda one: one[0])
    sources, translations = np.split(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True), 2)
    return best, seconds, (sources * translations).sum(1)


def encoding(folder: Path) -> None:
    """qe.similarity on MLQE-PE, from raw text to cosines, without loading. Only zoo also flags and aligns."""
    count, model = round(300 * SCALE), download(SMALL)
    sources, translations = read("src")[:count], read("mt")[:count]

    def run_zoo(pairs: int, precision: str) -> tuple[float, float, Any]:
        inputs = (
            write(folder / "src", sources[:pairs]),
            "--translation",
            write(folder / "mt", translations[:pairs]),
        )
        runs = [zoo("predict", model, *inputs, "--precision", precision) for _ in range(2)]
        scores = np.array([json.loads(line)["score"] for line in runs[0].out.splitlines()])
        return min(run.seconds for run in runs), runs[1].peak_mb, scores

    peer = SentenceTransformer(str(model), device="cpu")
    bert, tokenizer = peer[0].auto_model, load_tokenizer(model)
    write_int8_layers(bert, folder / "int8.onnx")
    sessions = {n: embedder(bert, tokenizer, folder / "int8.onnx", THREADS, n) for n in {1, THREADS}}
    peers: dict[str, dict[str, Callable[[list[str]], Any]]] = {
        "fp32": {
            f"sentence-transformers, batch {n}": partial(peer.encode, batch_size=n) for n in (16, 32, 64)
        },
        "int8": {
            f"onnxruntime, batch {n}, {workers} at a time": partial(sessions[workers], size=n)
            for n, workers in itertools.product((8, 32), sessions)
        },
    }
    rows, exact = [], None
    for precision, ways in peers.items():
        name, peer_seconds, peer_scores = fastest(ways, sources + translations)
        exact = peer_scores if exact is None else exact
        start_up = run_zoo(1, precision)[0]
        whole, peak, scores = run_zoo(count, precision)
        seconds = whole - start_up
        speeds = [f"{2 * count / one:,.0f}" for one in (seconds, peer_seconds)]
        errors = [f"{np.abs(one - exact).mean():.1e}" for one in (scores, peer_scores)]
        costs = [f"{start_up:.1f} s", f"{peak:.0f} MB"]
        rows.append([precision, *speeds, f"{peer_seconds / seconds:.2f}", *errors, *costs, name])
    print_table(
        ["", "sentences/s", "peer's", "ratio", "mean error", "peer's", "start-up", "peak", "peer"], rows
    )


def train_in_pytorch(
    model: Path, rows: list[tuple[list[int], float]], steps: int
) -> tuple[list[float], list[float]]:
    """Each step's loss and seconds."""
    bert = AutoModel.from_pretrained(model, attn_implementation="sdpa", add_pooling_layer=False).train()
    bert.embeddings.word_embeddings.requires_grad_(False)
    head = torch.zeros(bert.config.hidden_size, requires_grad=True)
    weights = [head, *(weight for weight in bert.parameters() if weight.requires_grad)]
    optimizer = torch.optim.AdamW(weights, lr=1e-4, weight_decay=0, fused=True)
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row[0]) for row in rows], True, padding_value=-1)
    mask, targets = ids >= 0, torch.tensor([row[1] for row in rows])
    losses, seconds = [], []
    for _ in range(steps):
        start = time.perf_counter()
        states = bert(ids.clamp_min(0), attention_mask=mask).last_hidden_state
        loss = (((states @ head * mask).sum(1) / mask.sum(1)) - targets).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        seconds.append(time.perf_counter() - start)
    return losses, seconds


def fine_tune_both(folder: Path, dropout: float) -> list[str]:
    model, steps = folder / "model", max(round(8 * SCALE), 4)
    model.mkdir(parents=True)
    for name in ("model.safetensors", "tokenizer.json"):
        (model / name).symlink_to(download(SMALL) / name)
    config = json.loads((download(SMALL) / "config.json").read_text())
    (model / "config.json").write_text(
        json.dumps({k: dropout if "dropout" in k else v for k, v in config.items()})
    )
    tokenizer = load_tokenizer(model)
    lines = list(zip(read("hter"), read("src"), read("mt"), strict=True))[:1000]
    lines = sorted(lines, key=lambda line: len(tokenizer.encode(*line[1:]).ids))[484:516]

    schedule: dict[str, object] = {"trainer.max_steps": steps, "trainer.log_every": 1, "optimizer.lr": 1e-4}
    quiet = {"trainer.valid_every": steps, "trainer.save_every": "1h"}
    train_probe(
        model, write(folder / "text", ["\t".join(line) for line in lines]), folder / "run", schedule | quiet
    )
    own = history(folder / "run")
    losses, seconds = train_in_pytorch(
        model, [(tokenizer.encode(*x[1:]).ids, float(x[0])) for x in lines], steps
    )
    speed = statistics.median(line["examples_per_second"] for line in own[1:])
    peer_speed = len(lines) / statistics.median(seconds[1:])
    worst = max(abs(line["loss"] / loss - 1) for line, loss in zip(own, losses, strict=True))
    speeds = [f"{speed:.1f}", f"{peer_speed:.1f}", f"{speed / peer_speed:.2f}"]
    return [str(dropout), *speeds, f"{losses[0]:.4f}", f"{losses[-1]:.4f}", f"{worst:.1e}"]


def fine_tuning(folder: Path) -> None:
    """The small encoder learns HTER from 32 pairs of like length. Losses can agree only without dropout."""
    print_table(
        [
            "dropout",
            "pairs/s",
            "PyTorch's",
            "ratio",
            "first loss",
            "last loss",
            "largest relative difference",
        ],
        [fine_tune_both(folder / str(dropout), dropout) for dropout in (0.0, 0.1)],
    )


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print(processor())
    for part in chosen_parts(tokenizers, parity, encoding, fine_tuning, lora):
        print(part.__doc__, flush=True)
        with scratch() as scratch_folder:
            os.environ["ZOO_CACHE_DIR"] = scratch_folder
            part(Path(scratch_folder))
