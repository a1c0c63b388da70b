"""Simulated people who share variants, called one by one and together."""

import random
import time
from functools import partial
from pathlib import Path

from chromosome import CONTIG, MB, Piece, b37, inputs_in, simulate_piece
from common import print_table, shell, zoo
from genomes import BWA, Inputs, aligned, art
from people import Donor, Site, phased, read_fasta, site_of
from variant_errors import validate

BEGIN = 57 * MB
FOUNDERS = 6


def mosaic(founders: list[list[Site]], piece: Piece, bases: str, rng: random.Random) -> list[Site]:
    """Each 20 kb has two of the founders' haplotypes."""
    sites = []
    for start in range(piece.begin, piece.end, 20_000):
        first, second = (
            {
                site.position: (site.position, len(site.alleles[0]), site.alleles[site.genotype[side]])
                for site in founder
                if start <= site.position < start + 20_000 and site.genotype[side] > 0
            }
            for founder, side in ((rng.choice(founders), rng.randrange(2)) for _ in range(2))
        )
        sites += [site_of(bases, [first.get(at), second.get(at)]) for at in first | second]
    return phased(sites, rng)


def simulate_person(piece: Piece, founders: list[list[Site]], folder: Path, rng: random.Random) -> None:
    bases = read_fasta(b37())
    simulate_piece(folder, piece, bases, mosaic(founders, piece, bases, rng))


def people(count: int, length: int) -> list[Inputs]:
    bases, donor, rng = read_fasta(b37()), Donor(), random.Random(1)
    founders = [
        phased(donor.draw(bases, BEGIN + 200, BEGIN + length - 400, rng), rng) for _ in range(FOUNDERS)
    ]
    pieces = (Piece("test", BEGIN, BEGIN + length, art("HS25", 100 + i), BWA) for i in range(count))
    return [
        inputs_in(
            aligned(f"cohort-{length}-{i}", b37(), partial(simulate_person, piece, founders), sample=f"s{i}")
        )
        for i, piece in enumerate(pieces)
    ]


def copies(vcf: object, confident: object) -> dict[tuple[str, ...], list[int | None]]:
    """Of each allele in each sample, split and left-aligned by bcftools."""
    lines = shell(
        f"bcftools annotate -x INFO,^FORMAT/GT '{vcf}' | bcftools norm -f '{b37()}' -m -any"
        f" | bcftools query -T '{confident}' -f '%POS %REF %ALT[ %GT]\\n'"
    )
    return {
        tuple(fields[:3]): [None if "." in genotype else genotype.count("1") for genotype in fields[3:]]
        for fields in map(str.split, lines.splitlines())
        if fields[2] != "*"
    }


def genotype_errors(vcf: Path, samples: list[Inputs]) -> list[str]:
    """At every allele that is called or true in anyone."""
    called = copies(vcf, samples[0]["confident"])
    truths = [copies(inputs["truth"], inputs["confident"]) for inputs in samples]
    pairs = [
        (called[allele][i] if allele in called else 0, truth.get(allele, [0])[0])
        for allele in set(called).union(*truths)
        for i, truth in enumerate(truths)
    ]
    wrong = sum(ours not in (None, true) for ours, true in pairs)
    return [f"{count:,}" for count in (len(pairs), wrong, sum(ours is None for ours, _ in pairs))]


def cohort(folder: Path, count: int = 30, length: int = 200_000) -> None:
    samples = people(count, length)
    region = f"{CONTIG}:{BEGIN + 1}-{BEGIN + length}"

    def predict(files: list[object], output: str, *words: str) -> tuple[float, float]:
        reads = (f"--reads={file}" for file in files)
        settings: dict[str, object] = {"reference": b37(), "regions": region}
        done = zoo("predict", "variant.cnn", *reads, *words, "-o", folder / output, settings=settings)
        validate(folder / output, b37())
        return done.seconds, done.peak_mb

    bams = [inputs["reads"] for inputs in samples]
    alone = [predict([bam], "alone.vcf.gz") for bam in bams]
    single = sum(seconds for seconds, _ in alone)
    rows = [["zoo, one by one", f"{single:.1f}", "1.00", f"{max(peak for _, peak in alone):.0f}", "", "", ""]]
    gvcfs: list[object] = [folder / f"{i}.g.vcf.gz" for i in range(count)]
    for i, bam in enumerate(bams):
        predict([bam], f"{i}.g.vcf.gz")
    for name, files in (("zoo, together", bams), ("zoo, from gVCFs", gvcfs)):
        seconds, peak = predict(files, "cohort.vcf.gz", "--call.joint=true")
        errors = genotype_errors(folder / "cohort.vcf.gz", samples)
        rows.append([name, f"{seconds:.1f}", f"{seconds / single:.2f}", f"{peak:.0f}", *errors])

    start = time.perf_counter()
    paths = " ".join(f"'{bam}'" for bam in bams)
    shell(
        f"bcftools mpileup -Ou -f '{b37()}' -r {region} {paths} | bcftools call -mv -o bcftools.vcf", folder
    )
    seconds = time.perf_counter() - start
    errors = genotype_errors(folder / "bcftools.vcf", samples)
    rows.append(["bcftools, together", f"{seconds:.1f}", f"{seconds / single:.2f}", "", *errors])
    print(f"{count} simulated people, {length // 1000} kb at 30x")
    print_table(["", "seconds", "of one by one", "peak MB", "genotypes", "wrong", "missing"], rows)
