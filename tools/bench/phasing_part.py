"""Phasing beside WhatsHap, on the same simulated reads and the same calls."""

import csv
import sys
import time
from pathlib import Path

from chromosome import CONTIG, MB, TEST, piece_sample
from common import print_table, shell, zoo
from genomes import Inputs
from long_reads import long_read_sample
from variant_errors import validate

WHATSHAP = Path(sys.executable).with_name("whatshap")


def table_of(folder: Path, command: str, option: str) -> dict[str, str]:
    shell(f"'{WHATSHAP}' {command} {option} figures.tsv", folder)
    with (folder / "figures.tsv").open() as lines:
        return next(csv.DictReader(lines, delimiter="\t"))


def phasing_figures(folder: Path, vcf: str, truth: object) -> list[str]:
    errors = table_of(folder, f"compare --ignore-sample-name '{truth}' {vcf}", "--tsv-pairwise")
    shell(f"bcftools view -f PASS -o passed.vcf {vcf}", folder)  # WhatsHap takes ./. for heterozygous.
    blocks = table_of(folder, "stats passed.vcf", "--tsv")
    share = int(blocks["phased"]) / int(blocks["heterozygous_variants"])
    return [errors["all_switches"], errors["all_assessed_pairs"], f"{share:.1%}", blocks["blocks"]]


def compare_phasers(
    folder: Path, name: str, model: str, sample: Inputs, begin: int, end: int
) -> list[list[str]]:
    reads, reference = sample["reads"], sample["reference"]
    inputs = {"reads": reads, "reference": reference, "regions": f"{CONTIG}:{begin + 1}-{end}"}
    plain = zoo("predict", model, "-o", folder / "plain.vcf", settings=inputs)
    ours = zoo("predict", model, "-o", folder / "zoo.vcf", settings=inputs | {"call.phase": "true"})
    validate(folder / "zoo.vcf", reference)
    start = time.perf_counter()
    shell(f"'{WHATSHAP}' phase -r '{reference}' -o whatshap.vcf plain.vcf '{reads}'", folder)
    seconds = {"zoo": ours.seconds, "WhatsHap": plain.seconds + time.perf_counter() - start}
    return [
        [name, phaser, *phasing_figures(folder, f"{phaser.lower()}.vcf", sample["truth"]), f"{spent:.1f}"]
        for phaser, spent in seconds.items()
    ]


def print_phasers(rows: list[list[str]]) -> None:
    header = [
        "simulated 30x",
        "phaser",
        "switch errors",
        "of pairs",
        "phased",
        "blocks",
        "seconds with calling",
    ]
    print_table(header, rows)


def phasing(folder: Path) -> None:
    rows = compare_phasers(folder, "Illumina, 3 Mb", "variant.cnn", piece_sample(TEST), 55 * MB, 58 * MB)
    for name, kind, model in (("HiFi", "hifi", "variant.cnn"), ("Nanopore", "nanopore", "variant.nanopore")):
        span = (55 * MB, 55_500_000)
        rows += compare_phasers(folder, f"{name}, 0.5 Mb", model, long_read_sample(kind, *span), *span)
    print_phasers(rows)
