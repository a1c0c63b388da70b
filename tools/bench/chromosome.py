"""A simulated person on b37's chromosome 20 at 30x, in pieces by several simulators and aligners."""

import os
import random
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from common import shell
from genomes import BWA, FOLDER, MINIMAP2, Inputs, aligned, art, dwgsim, indexed, mason
from people import (
    Donor,
    Site,
    haplotypes_of,
    long_indel,
    long_indels,
    phased,
    read_fasta,
    write_haplotypes,
    write_truth,
)

CONTIG = "20"
MB = 1_000_000
EDGE = 1000  # Reads thin out this near to a gap or to a piece's end.


class Piece(NamedTuple):
    use: str
    begin: int
    end: int
    simulator: str
    aligner: str
    long_indels_per_mb: int = 60

    @property
    def region(self) -> str:
        return f"{CONTIG}:{self.begin + 1}-{self.end}"


TEST = Piece("test", 53_025_520, 63_025_520, mason(10 * MB, 1), BWA, 3)
PIECES = [
    Piece("tune", 0, 3 * MB, art("HS25", 2), BWA),
    Piece("tune", 3 * MB, 5 * MB, dwgsim(150, 3), BWA),
    Piece("neither", 5 * MB, 11 * MB, art("HS25", 4), MINIMAP2, 3),  # The real test slices lie here.
    Piece("train", 11 * MB, 17 * MB, art("HS25", 5), BWA),
    Piece("train", 17 * MB, 21 * MB, art("HSXt", 6), BWA),
    Piece("train", 21 * MB, 25 * MB, art("HSXn", 7), MINIMAP2),
    Piece("neither", 25 * MB, 30 * MB, art("HS25", 8), MINIMAP2, 3),  # The centromere.
    Piece("train", 30 * MB, 34 * MB, dwgsim(150, 9), BWA),
    Piece("train", 34 * MB, 43 * MB, art("HS25", 10), MINIMAP2),
    Piece("neither", 43 * MB, TEST.begin, art("HS25", 11), MINIMAP2, 3),
    TEST,
]


def b37() -> Path:
    """From Debian's vt-examples."""
    return indexed(Path("/usr/share/doc/vt/examples/ref/20.fa.gz"), "b37.20.fa")


def simulate_piece(folder: Path, piece: Piece, bases: str, sites: list[Site]) -> None:
    write_truth(folder / "truth.vcf", CONTIG, sites)
    known = (
        run.span() for run in re.compile(f"[ACGT]{{{3 * EDGE},}}").finditer(bases, piece.begin, piece.end)
    )
    (folder / "confident.bed").write_text("".join(f"{CONTIG}\t{a + EDGE}\t{b - EDGE}\n" for a, b in known))
    write_haplotypes(folder / "haplotypes.fa", bases, haplotypes_of(sites), piece.begin, piece.end)
    shell(piece.simulator, folder)


def inputs_in(folder: Path) -> Inputs:
    return {
        "reads": folder / "reads.bam",
        "reference": b37(),
        "truth": folder / "truth.vcf",
        "confident": folder / "confident.bed",
    }


def piece_sample(piece: Piece) -> Inputs:
    def simulate(folder: Path, rng: random.Random) -> None:
        bases = read_fasta(b37())
        span = (bases, piece.begin + 200, piece.end - 400)
        sites = [*Donor().draw(*span, rng), *long_indels(*span, piece.long_indels_per_mb, rng)]
        simulate_piece(folder, piece, bases, phased(sites, rng))

    return inputs_in(aligned(f"piece-{piece.begin // MB}", b37(), simulate, piece.aligner))


def piece_samples(pieces: list[Piece]) -> list[Inputs]:
    b37()
    with ProcessPoolExecutor(2) as pool:  # The simulators use one core each.
        return list(pool.map(piece_sample, pieces))


def whole_chromosome() -> Path:
    reads = FOLDER / "chromosome.bam"
    if not Path(f"{reads}.bai").exists():
        parts = " ".join(f"'{inputs['reads']}'" for inputs in piece_samples(PIECES))
        shell(f"samtools merge -f -c -p -@ {os.cpu_count()} '{reads}' {parts} && samtools index '{reads}'")
    return reads


def long_indel_sample() -> Inputs:
    """One Mb of the test piece, with a heterozygous indel of 20 to 120 bases added in every 2 kb."""
    piece = TEST._replace(begin=55 * MB, end=56 * MB, simulator=mason(MB, 2))

    def simulate(folder: Path, rng: random.Random) -> None:
        bases = read_fasta(b37())
        sites = list(Donor().draw(bases, piece.begin + 200, piece.end - 400, rng))
        for position in range(piece.begin + 2000, piece.end - 1000, 2000):
            sites.append(long_indel(bases, position, rng, range(20, 121), is_het=True))
        simulate_piece(folder, piece, bases, phased(sites, rng))

    return inputs_in(aligned("long-indels", b37(), simulate))
