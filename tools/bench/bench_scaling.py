"""Two single-threaded MPI ranks beside one, and from that an estimate for many.

usage: tools/dev bench scaling
"""

import os
import statistics
import subprocess
from itertools import pairwise
from pathlib import Path

from common import DATA, NO_GPU, command, history, print_table, scratch

MULTI30K = DATA / "translation/multi30k"
ROUNDS = 5
# Bytes per second, and seconds per message.
NETWORKS = {"10 Gb/s Ethernet": (1.25e9, 30e-6), "100 Gb/s InfiniBand": (12.5e9, 3e-6)}
MESSAGES_PER_STEP = 10


def step_seconds(folder: Path, ranks: int, tokens: int) -> float:
    """The mean over steps 5 to 24."""
    settings: dict[str, object] = {
        f"data.{split}.{side}": MULTI30K / f"{stem}.{code}.gz"
        for split, stem in (("train", "train"), ("valid", "val"))
        for side, code in (("source", "en"), ("target", "de"))
    }
    settings |= {
        "threads": 1,
        "trainer.batch_tokens": tokens,
        "trainer.max_steps": 24,
        "trainer.log_every": 1,
    }
    settings |= {"trainer.metrics": "perplexity", "trainer.valid_examples": 20, "trainer.save_every": "1h"}
    if (folder / "start").exists():
        settings["trainer.init_from"] = folder / "start"  # So that the vocabulary is learnt once.
    run = folder / ("run" if (folder / "start").exists() else "start")
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
    words = command("train", "nmt.transformer_small", "-o", run, "--overwrite", settings=settings)
    subprocess.run([*launcher, *words], env=os.environ | NO_GPU, capture_output=True, check=True)
    lines = history(run)
    # A line gives its speed, and its epoch how many examples that was over.
    return statistics.mean(
        float((line["epoch"] - before["epoch"]) * 29_000 / line["examples_per_second"])
        for before, line in pairwise(lines[3:])
    )


def exchange_seconds(gradient_bytes: float, ranks: int, network: tuple[float, float]) -> float:
    """A ring all-reduce, with none of it hidden behind the backward pass."""
    bandwidth, latency = network
    return 2 * (ranks - 1) * (gradient_bytes / ranks / bandwidth + MESSAGES_PER_STEP * latency)


def main(folder: Path) -> None:
    """Each figure is the best of its rounds, since other work on the machine only ever slows one down."""
    rounds = [
        [step_seconds(folder, *run) for run in ((1, 2000), (2, 2000), (2, 4000))] for _ in range(ROUNDS)
    ]
    one, two, doubled = (min(times) for times in zip(*rounds, strict=True))
    print_table(
        ["ranks", "tokens per update", "ms per update", "speed-up"],
        [
            ["1", "2,000", f"{1000 * one:.1f}", "1"],
            ["2", "2,000", f"{1000 * two:.1f}", f"{one / two:.2f}"],
            ["2", "4,000", f"{1000 * doubled:.1f}", f"{2 * one / doubled:.2f}"],
        ],
    )
    gradient = (folder / "start/last/model.safetensors").stat().st_size
    print(
        f"Estimated efficiency with 2,000 tokens on each rank, and a gradient of {gradient / 2**20:.1f} MB:"
    )
    print_table(
        ["network", "8 ranks", "64 ranks"],
        [
            [name, *(f"{one / (doubled + exchange_seconds(gradient, n, network)):.0%}" for n in (8, 64))]
            for name, network in NETWORKS.items()
        ],
    )


if __name__ == "__main__":
    with scratch() as scratch_folder:
        main(Path(scratch_folder))
