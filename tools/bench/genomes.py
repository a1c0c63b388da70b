"""Simulated samples, aligned once and kept, and those on the first 10 Mb of GRCh38's chromosome 20."""

import gzip
import os
import random
import shutil
from collections.abc import Callable
from pathlib import Path

from common import shell
from people import (
    CONFIDENT,
    GRCH38,
    TRUTH,
    Donor,
    crowded_sites,
    haplotypes_of,
    hg002_haplotypes,
    long_indels,
    phased,
    read_fasta,
    write_haplotypes,
    write_truth,
)
from rough_reads import write_rough_reads

FOLDER = Path(os.environ.get("ZOO_DEV_CACHE", Path.home() / ".cache/zoo-dev")) / "genomes-3"
Inputs = dict[str, object]

BWA = "bwa mem -K 10000000"
MINIMAP2 = "minimap2 -ax sr -K 50M"


def indexed(packed: Path, name: str) -> Path:
    """A plain copy of a reference, with the indices of samtools and bwa."""
    path = FOLDER / name
    if not Path(f"{path}.sa").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.decompress(packed.read_bytes()))
        shell(f"samtools faidx {name} && bwa index {name}", FOLDER)
    return path


def grch38() -> Path:
    return indexed(GRCH38, "grch38.20.fa")


# Each of these commands turns haplotypes.fa into reads1.fq and reads2.fq. The depth is of one haplotype.
def art(profile: str, seed: int, depth: float = 15) -> str:
    return (
        f"art_illumina -q -na -ss {profile} -p -l 150 -f {depth} -m 500 -s 100 -rs {seed}"
        " -i haplotypes.fa -o reads"
    )


def dwgsim(length: int, seed: int) -> str:
    """Its qualities say little about which bases are wrong."""
    errors = "-e 0.002-0.02 -E 0.004-0.03" if length <= 100 else "-e 0.001-0.008 -E 0.002-0.012"
    return (
        f"dwgsim -z {seed} -r 0 -y 0 -H -C 15 -1 {length} -2 {length} {errors} -o 1 haplotypes.fa out"
        " && for i in 1 2; do gzip -dc out.bwa.read$i.fastq.gz > reads$i.fq; done && rm out.*"
    )


def mason(bases: int, seed: int) -> str:
    """For tests alone. Unlike ART's, its wrong bases mostly have good qualities."""
    return (
        f"/usr/lib/seqan/bin/mason_simulator -q --seed {seed} -n {bases // 10} --illumina-read-length 150"
        " --fragment-mean-size 450 --fragment-size-std-dev 70 -ir haplotypes.fa -o reads1.fq -or reads2.fq"
    )


def aligned(
    name: str,
    reference: Path,
    simulate: Callable[[Path, random.Random], object],
    aligner: str = BWA,
    sample: str = "simulated",
) -> Path:
    """The folder of reads.bam, where `simulate` first writes reads.fq, or reads1.fq and reads2.fq."""
    folder = FOLDER / name
    if not (folder / "reads.bam.bai").exists():
        print(f"Simulating and aligning {name}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        simulate(folder, random.Random(name))
        shell(
            f"{aligner} -t {os.cpu_count()} -R '@RG\\tID:a\\tSM:{sample}' '{reference}' reads*.fq"
            " | samtools sort -l 1 -o reads.bam && rm -f reads*.fq haplotypes.fa*"
            " && samtools index reads.bam",
            folder,
        )
    return folder


def art_sample() -> Inputs:
    """HG002's genotypes at 30x on all 10 Mb. Train on 0 to 8 Mb, tune on the next, and test on the last."""

    def simulate(folder: Path, rng: random.Random) -> None:
        bases = read_fasta(GRCH38)
        write_haplotypes(folder / "haplotypes.fa", bases, hg002_haplotypes(rng), 0, len(bases))
        shell(art("HS25", 1), folder)

    reads = aligned("art", grch38(), simulate, sample="HG002") / "reads.bam"
    return {"reads": reads, "reference": grch38(), "truth": TRUTH, "confident": CONFIDENT}


def crowded_sample(name: str, begin: int, end: int) -> Inputs:
    """Hard variants, in reads that are "rough" or from "dwgsim"."""

    def simulate(folder: Path, rng: random.Random) -> None:
        bases = read_fasta(GRCH38)
        span = (bases, begin + 200, end - 400)
        sites = phased(
            [*Donor().draw(*span, rng), *crowded_sites(*span, rng), *long_indels(*span, 80, rng)], rng
        )
        write_truth(folder / "truth.vcf", "chr20", sites)
        if name == "rough":
            write_rough_reads(folder, bases, haplotypes_of(sites), begin, end, rng)
        else:
            write_haplotypes(folder / "haplotypes.fa", bases, haplotypes_of(sites), begin, end)
            shell(dwgsim(100, 1), folder)

    folder = aligned(name, grch38(), simulate)
    return {
        "reads": folder / "reads.bam",
        "reference": grch38(),
        "truth": folder / "truth.vcf",
        "confident": CONFIDENT,
        "regions": f"chr20:{begin + 1000}-{end - 1000}",
    }


def rough_sample() -> Inputs:
    return crowded_sample("rough", 1_000_000, 4_000_000)


def dwgsim_sample() -> Inputs:
    return crowded_sample("dwgsim", 6_000_000, 7_000_000)
