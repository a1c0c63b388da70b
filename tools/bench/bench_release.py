"""Whole commands beside those of another build, such as the last release, whose `zoo` ZOO_OTHER names.

The two take turns, and each one's best round counts. Every round of training starts with an empty cache.
"""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from common import DATA, ZOO, chosen_parts, print_table, scratch, zoo

ROUNDS = int(os.environ.get("ZOO_ROUNDS", "3"))
MULTI30K = DATA / "translation/multi30k"
WMT18 = DATA / "quality/wmt18-en-de-smt"
rows: list[list[str]] = []


def compare(folder: Path, name: str, *words: object) -> None:
    """{own} in a word is a folder that each build has to itself."""
    builds = {"other": Path(os.environ["ZOO_OTHER"]), "this": ZOO}
    seconds: dict[str, list[float]] = {build: [] for build in builds}
    peaks = {}
    for _ in range(ROUNDS):
        for build, binary in builds.items():
            own = folder / build
            shutil.rmtree(own / "cache/records", ignore_errors=True)
            own.mkdir(exist_ok=True)
            spelt = [str(word).replace("{own}", str(own)) for word in words]
            done = zoo(*spelt, settings={"cache-dir": own / "cache"}, binary=binary)
            seconds[build].append(done.seconds)
            peaks[build] = done.peak_mb
    other, this = (min(seconds[build]) for build in builds)
    rows.append(
        [name, f"{other:.2f}", f"{this:.2f}", f"{this / other:.2f}", *(f"{peaks[b]:.0f}" for b in builds)]
    )
    print(*rows[-1], file=sys.stderr, flush=True)


def train(folder: Path, name: str, model: str, steps: int, *flags: str) -> None:
    compare(
        folder, name, "train", model, "-o", "{own}/run", "--overwrite", f"--trainer.max_steps={steps}", *flags
    )


def head(source: Path, lines: int, target: Path) -> Path:
    target.write_bytes(b"".join(gzip.decompress(source.read_bytes()).splitlines(keepends=True)[:lines]))
    return target


def tables(folder: Path) -> None:
    x = np.random.default_rng(0).standard_normal((20_000, 54))
    header = ",".join([*(f"x{i}" for i in range(54)), "y"]) + "\n"
    for name, shift in (("train.csv", range(6)), ("new.csv", [0])):
        with (folder / name).open("w") as table:
            table.write(header)
            for by in shift:
                np.savetxt(table, np.column_stack([np.roll(x, by, 1), x[:, -by] * 2]), "%.4f", ",")
    (folder / "new.csv").write_text(header + (folder / "new.csv").read_text().removeprefix(header) * 60)
    train(
        folder,
        "TabNet, training",
        "tabular.tabnet",
        2000,
        f"--data.train={folder / 'train.csv'}",
        "--data.target=y",
    )
    compare(folder, "TabNet, predicting", "predict", "{own}/run", folder / "new.csv", "-o", "{own}/out.csv")
    adult = DATA / "tabular/adult/train.csv.gz"
    train(
        folder,
        "TabM on adult, training",
        "tabular.tabm",
        200,
        f"--data.train={adult}",
        "--data.target=income",
    )
    compare(folder, "TabM on adult, predicting", "predict", "{own}/run", *[adult] * 6, "-o", "{own}/out.csv")


def translation(folder: Path) -> None:
    pairs = [
        f"--data.train.source={MULTI30K / 'train.en.gz'}",
        f"--data.train.target={MULTI30K / 'train.de.gz'}",
    ]
    quick = ["--trainer.metrics=perplexity", "--trainer.valid_examples=100"]
    train(folder, "Transformer, training", "nmt.transformer_small", 25, *pairs, *quick)
    source = head(MULTI30K / "test_2016_flickr.en.gz", 128, folder / "source.en")
    compare(folder, "T5, greedily", "predict", "nmt.t5_small", source, "--decode.beam_size=1")


def speech(folder: Path) -> None:
    an4 = DATA / "speech/an4"
    train(
        folder,
        "Conformer, training",
        "asr.conformer_small",
        50,
        f"--data.train={an4 / 'train'}",
        "--trainer.metrics=perplexity",
    )
    compare(folder, "Conformer, CTC", "predict", "{own}/run", an4 / "train", "--decode.method=ctc_greedy")
    compare(folder, "Whisper", "predict", "asr.whisper_tiny", DATA / "speech/librispeech/test-other")


def quality(folder: Path) -> None:
    inputs = {"source": "src", "translation": "mt", "post_edit": "pe"}
    flags = [
        f"--data.train.{name}={head(WMT18 / f'train.{end}.gz', 3000, folder / end)}"
        for name, end in inputs.items()
    ]
    train(folder, "Estimator, training", "qe.estimator", 10, *flags)
    compare(
        folder,
        "Estimator, predicting",
        "predict",
        "{own}/run",
        WMT18 / "dev.src.gz",
        "--translation",
        WMT18 / "dev.mt.gz",
    )


def variants(folder: Path) -> None:
    """Reads at 30x of a random contig with a heterozygous SNP in each thousand bases, and errors."""
    random, size, length = np.random.default_rng(0), 5_000_000, 150
    letters = np.frombuffer(b"ACGT", np.uint8)
    haplotypes = np.tile(random.integers(4, size=size, dtype=np.uint8), (2, 1))
    haplotypes[1, 500::1000] ^= 1
    (folder / "ref.fa").write_bytes(b">c\n" + letters[haplotypes[0]].tobytes() + b"\n")
    starts = np.sort(random.integers(size - length, size=30 * size // length))
    with (folder / "reads.sam").open("w") as sam:
        sam.write(f"@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:c\tLN:{size}\n")
        for number, start in enumerate(starts.tolist()):
            bases = haplotypes[number % 2, start : start + length].copy()
            bases[number * 7919 % length] ^= number % 3 == 0
            text = letters[bases].tobytes().decode()
            place = f"{number % 4 // 2 * 16}\tc\t{start + 1}\t60\t{length}M"
            sam.write(f"r{number}\t{place}\t*\t0\t0\t{text}\t{'F' * length}\n")
    for words in (["faidx", "ref.fa"], ["view", "--write-index", "-o", "reads.bam", "reads.sam"]):
        subprocess.run(["samtools", *words], cwd=folder, check=True)
    inputs = [f"--reads={folder / 'reads.bam'}", f"--reference={folder / 'ref.fa'}"]
    compare(folder, "Calling 5 Mb", "predict", "variant.cnn", *inputs, "-o", "{own}/calls.vcf.gz")
    train(folder, "Pileup CNN, training", "variant.cnn", 60, "--demo")


if __name__ == "__main__":
    if "ZOO_OTHER" not in os.environ:
        raise SystemExit("set ZOO_OTHER to the zoo of the other build.")
    for part in chosen_parts(tables, translation, speech, quality, variants):
        with scratch() as temporary:
            part(Path(temporary))
    print_table(["command", "other, s", "this, s", "ratio", "other, MB", "this, MB"], rows)
