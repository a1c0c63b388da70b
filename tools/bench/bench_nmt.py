"""Translation: speed beside PyTorch and Eole, memory on a huge batch and a huge corpus, and BLEU.

usage: tools/dev bench nmt [speed] [memory] [multi30k] [tatoeba]
"""

import gzip
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import sacrebleu
import torch
from common import DATA, chosen_parts, print_table, scratch, zoo
from peer_training import (
    PlainTranslator,
    bucketed_batches,
    print_agreement,
    print_speeds,
    pytorch_ways,
    train,
    train_zoo,
    zoo_ways,
)
from sentencepiece import SentencePieceProcessor
from torch.nn.utils.rnn import pad_sequence

MODEL = "nmt.transformer_small"
MULTI30K = DATA / "translation/multi30k"
TATOEBA = DATA / "translation/tatoeba-en-zh"
STEPS = 60
WARM_STEPS = 10
BATCH_TOKENS = 2000


def lines_of(path: Path) -> list[str]:
    with gzip.open(path, "rt", newline="\n") as file:
        return [line.removesuffix("\n") for line in file]


def files(prefix: str, stem: Path, target: str) -> dict[str, object]:
    return {f"{prefix}.source": f"{stem}.en.gz", f"{prefix}.target": f"{stem}.{target}.gz"}


def eole_speed(folder: Path, pieces: list[list[list[str]]], dropout: float) -> float:
    """The same shape of network on the same subwords, in Eole's own batches of as many tokens."""
    for side, lines in zip(("src", "tgt"), pieces, strict=True):
        (folder / side).write_text("".join(" ".join(line) + "\n" for line in lines))
    vocabulary = sorted({piece for lines in pieces for line in lines for piece in line})
    (folder / "vocab").write_text("".join(f"{piece}\t1\n" for piece in vocabulary))
    config = {
        "src_vocab": "vocab",
        "share_vocab": True,
        "report_every": 30,
        "overwrite": True,
        "data": {"corpus": {"path_src": "src", "path_tgt": "tgt"}},
        "model": {
            "architecture": "transformer",
            "hidden_size": 128,
            "heads": 4,
            "transformer_ff": 384,
            "encoder": {"layers": 4},
            "decoder": {"layers": 3},
            "share_embeddings": True,
            "share_decoder_embeddings": True,
            "embeddings": {"word_vec_size": 128, "position_encoding_type": "SinusoidalConcat"},
        },
        "training": {
            "model_path": "eole",
            "train_steps": 60,
            "batch_type": "tokens",
            "batch_size": BATCH_TOKENS,
            "normalization": "tokens",
            "bucket_size": 29000,
            "num_workers": 0,
            "optim": "adamw",
            "learning_rate": 0.001,
            "label_smoothing": 0.1,
            "dropout": [dropout],
            "attention_dropout": [0],
            "max_grad_norm": 1,
            "compute_dtype": "fp32",
            "self_attn_backend": "pytorch",
            "param_init_method": "xavier_uniform",
        },
    }
    (folder / "eole.yaml").write_text(json.dumps(config))
    eole = Path(sys.executable).with_name("eole")
    done = subprocess.run(
        [eole, "train", "--config", "eole.yaml"], cwd=folder, capture_output=True, text=True, check=False
    )
    speeds = re.findall(r"/ *(\d+) tok/s", done.stdout + done.stderr)
    if not speeds:
        raise SystemExit(f"Eole did not train:\n{done.stderr}")
    return float(speeds[-1])


def padded_side(lines: list[list[int]], batch: list[int]) -> torch.Tensor:
    return pad_sequence([torch.tensor(lines[i]) for i in batch], batch_first=True, padding_value=-1)


def speed(folder: Path) -> None:
    common = files("data.train", MULTI30K / "train", "de") | files("data.valid", MULTI30K / "val", "de")
    common |= {"trainer.metrics": "perplexity", "trainer.batch_tokens": BATCH_TOKENS}
    zoo("train", MODEL, "-o", folder / "start", settings=common | {"trainer.max_steps": 1})
    start = folder / "start/last"
    dropout = float(zoo("info", start, "--json").json()["settings"]["model.dropout"])
    vocabulary = SentencePieceProcessor(str(start / "source.vocabulary"))
    texts = [
        [" ".join(line.split()) for line in lines_of(MULTI30K / f"train.{code}.gz")] for code in ("en", "de")
    ]
    sources, targets = (vocabulary.encode(lines, add_eos=True) for lines in texts)
    batches = bucketed_batches(
        [max(len(s), len(t)) for s, t in zip(sources, targets, strict=True)], BATCH_TOKENS
    )
    padded = [
        (padded_side(sources, batch), padded_side(targets, batch), vocabulary.eos_id())
        for batch in batches[:STEPS]
    ]
    tokens = sum(len(targets[i]) for batch in batches[WARM_STEPS:STEPS] for i in batch)

    exact = PlainTranslator(start, 4, 0)
    print_agreement(
        train_zoo(MODEL, folder, common, batches, 0, 20)[0],
        train(exact, lambda step: exact.loss(*padded[step]), 20)[0],
    )

    network = PlainTranslator(start, 4, dropout)
    seconds = zoo_ways(
        lambda own: train_zoo(MODEL, folder, common | own, batches, dropout, STEPS)[1], WARM_STEPS
    )
    seconds |= pytorch_ways(network, network.loss, padded, WARM_STEPS)
    eole = eole_speed(folder, [vocabulary.encode(lines, out_type=str) for lines in texts], dropout)
    print_speeds("target tokens/s", {name: tokens / time for name, time in seconds.items()} | {"Eole": eole})


def memory(folder: Path) -> None:
    rng = random.Random(0)
    words = [f"w{i}" for i in range(50_000)]
    (folder / "words").write_text("\n".join(words))
    # With its end token, each line is 83 tokens: 28,220 in all.
    (folder / "batch").write_text("".join(" ".join(rng.choices(words, k=82)) + "\n" for _ in range(340)))
    common: dict[str, object] = {
        f"data.{split}.{side}": folder / "batch"
        for split in ("train", "valid")
        for side in ("source", "target")
    }
    common |= {
        "vocab.source": folder / "words",
        "memory": "2G",
        "trainer.metrics": "perplexity",
        "cache-dir": folder,
    }
    runs = {
        "train, 28,220 tokens by 50,000 words": zoo(
            "train",
            MODEL,
            "-o",
            folder / "wide",
            settings=common | {"trainer.batch_tokens": 28_220, "trainer.max_steps": 2},
        )
    }
    runs["score them in one batch"] = zoo(
        "eval",
        folder / "wide",
        folder / "batch",
        settings={
            "target": folder / "batch",
            "batch-size": 340,
            "memory": "2G",
            "metrics": "perplexity",
            "cache-dir": folder,
        },
    )

    block = "".join(" ".join(rng.choices(words[:3000], k=8)) + "\n" for _ in range(100_000))
    (folder / "words").write_text("\n".join(words[:3000]))
    for blocks in (1, 100):
        with (folder / "corpus").open("w") as file:
            file.writelines([block] * blocks)
        corpus: dict[str, object] = {
            "data.train.source": folder / "corpus",
            "data.train.target": folder / "corpus",
            "trainer.max_steps": 10,
        }
        runs[f"train on {blocks * 100_000:,} pairs"] = zoo(
            "train", MODEL, "-o", folder / f"pairs{blocks}", settings=common | corpus
        )
    print_table(
        ["under --memory 2G", "peak MB", "split", "seconds"],
        [
            [name, f"{run.peak_mb:,.0f}", "yes" if "is split" in run.log else "no", f"{run.seconds:.0f}"]
            for name, run in runs.items()
        ],
    )


def quality(run: Path, settings: dict[str, object], test: Path, target: str) -> None:
    trained = zoo("train", MODEL, "-o", run, "--json", settings=settings)
    predicted = zoo("predict", run, f"{test}.en.gz")
    hypotheses, references = predicted.out.split("\n")[:-1], [lines_of(Path(f"{test}.{target}.gz"))]
    bleu = sacrebleu.corpus_bleu(hypotheses, references, tokenize="zh" if target == "zh" else "13a")
    scores = zoo("eval", run, "--json", settings=files("input", test, target)).json()
    print_table(
        [
            "test set",
            "seconds",
            "epochs",
            "valid BLEU",
            "sacreBLEU",
            "zoo eval",
            "chrF",
            "seconds to translate",
        ],
        [
            [
                f"{test.parent.name}/{test.name}",
                f"{trained.seconds:.0f}",
                f"{trained.json()['epochs']:.1f}",
                f"{trained.json()['best']['bleu']:.2f}",
                f"{bleu.score:.4f}",
                f"{scores['bleu']:.4f}",
                f"{scores['chrf']:.2f}",
                f"{predicted.seconds:.1f}",
            ]
        ],
    )


def multi30k(folder: Path) -> None:
    settings = files("data.train", MULTI30K / "train", "de") | files("data.valid", MULTI30K / "val", "de")
    quality(folder / "multi30k", settings | {"trainer.max_time": "20m"}, MULTI30K / "test_2016_flickr", "de")


def tatoeba(folder: Path) -> None:
    """Validates on held-out training pairs, so that `dev` is a test set."""
    quality(
        folder / "tatoeba",
        files("data.train", TATOEBA / "train", "zh") | {"trainer.max_time": "2m"},
        TATOEBA / "dev",
        "zh",
    )


if __name__ == "__main__":
    with scratch() as temporary:
        for part in chosen_parts(speed, memory, multi30k, tatoeba):
            part(Path(temporary))
