"""Trains the weights that variant.nanopore ships with, and puts them into the source tree.

usage: tools/dev weights nanopore
"""

from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from chromosome import CONTIG, MB, b37
from genomes import Inputs
from long_reads import NANOPORE_OVERHANGS, long_read_sample
from people import CONFIDENT, GRCH38, TRUTH, VARIANTS
from shipping import train_and_ship


class Stretch(NamedTuple):
    begin: int
    end: int
    depth: int
    layers: int = 1
    is_crowded: bool = False
    weight: float = 0


TRAIN = [
    Stretch(11 * MB, 13 * MB, 36, weight=0.28),
    Stretch(14 * MB, 16 * MB, 30, weight=0.25),
    Stretch(17 * MB, 18 * MB, 60, is_crowded=True, weight=0.22),
    Stretch(31 * MB, 32_500_000, 36, layers=2, is_crowded=True, weight=0.23),
]
VALID = Stretch(42 * MB, 42_500_000, 30)
REAL_WEIGHT = 0.02


def simulated(stretch: Stretch) -> Inputs:
    begin, end, depth, layers, is_crowded, _ = stretch
    inputs = long_read_sample("nanopore", begin, end, depth, layers=layers, is_crowded=is_crowded)
    return inputs | {"regions": f"{CONTIG}:{begin + 1}-{end}"}


def real(begin: int, end: int) -> Inputs:
    return {
        "reads": VARIANTS / "longreads/hg002_ont.bam",
        "reference": GRCH38,
        "truth": TRUTH,
        "confident": CONFIDENT,
        "regions": f"chr20:{begin + 1}-{end}",
    }


def arguments() -> list[str]:
    b37()
    with ProcessPoolExecutor(2) as pool:
        *train, valid = pool.map(simulated, [*TRAIN, VALID])
    left, right = (real(*span) for span in NANOPORE_OVERHANGS)
    weights = [*(stretch.weight for stretch in TRAIN), REAL_WEIGHT]
    return [
        *(f"--data.train.{name}={value}" for corpus in (*train, left) for name, value in corpus.items()),
        *(f"--data.valid.{name}={value}" for corpus in (valid, right) for name, value in corpus.items()),
        f"--data.weights={','.join(map(str, weights))}",
        "--data.depth_shares=1,0.7,0.5,0.3",
        "--trainer.max_epochs=4",
    ]


if __name__ == "__main__":
    train_and_ship("variant.nanopore", arguments())
