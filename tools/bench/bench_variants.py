"""Variant calling: errors and speed beside bcftools and freebayes.

usage: tools/dev bench variants [PART...]
"""

import os
import time
from itertools import pairwise
from pathlib import Path

from bacterium_part import bacterium
from chromosome import TEST, b37, long_indel_sample, piece_sample, whole_chromosome
from cohort_part import cohort
from common import chosen_parts, print_table, processor, scratch, shell, zoo
from genomes import Inputs, art_sample, grch38
from golden_part import golden
from nanopore_part import nanopore
from people import TRUTH, VARIANTS, read_fasta
from phasing_part import phasing
from variant_errors import Calls, errors, read_calls, validate

GENOME_BASES = 2_900_000_000  # Of b37 and of its chromosome 20, without N.
CHROMOSOME_BASES = 59_505_520

# Each writes the region $1 to the file $2.
BCFTOOLS = "bcftools mpileup -Ou -f '{reference}' -r $1 '{reads}' | bcftools call -mv -Oz -o $2"
SHORT_READ_PEERS = {
    "bcftools": BCFTOOLS,
    "freebayes": "freebayes -f '{reference}' -r $1 '{reads}' | bcftools view -i 'QUAL>=1' -Oz -o $2",
}


def run_peer(command: str, inputs: Inputs, region: str, output: Path) -> None:
    """The peers have one thread, so each core takes a part of a long region."""
    contig, span = region.split(":")
    first, last = map(int, span.split("-"))
    count = len(os.sched_getaffinity(0)) if last - first > 1_000_000 else 1
    cuts = [first - 1 + (last - first + 1) * i // count for i in range(count + 1)]
    jobs = " ".join(f"{contig}:{a + 1}-{b} part{i}.vcf.gz" for i, (a, b) in enumerate(pairwise(cuts)))
    parts = " ".join(jobs.split()[1::2])
    shell(
        f"call() {{ {command.format_map(inputs)}; }}; export -f call"
        f" && echo {jobs} | xargs -n 2 -P {count} bash -o pipefail -c 'call $1 $2' -"
        f" && bcftools concat -o '{output}' {parts}",
        output.parent,
    )


def call_all(folder: Path, inputs: Inputs, region: str, peers: dict[str, str]) -> dict[str, Calls]:
    """The alleles of the truth, of zoo and of the peers."""
    reference, bed = Path(str(inputs["reference"])), Path(str(inputs["confident"]))
    files = {"truth": Path(str(inputs["truth"]))} | {name: folder / f"{name}.vcf" for name in ("zoo", *peers)}
    settings = {"reads": inputs["reads"], "reference": reference, "regions": region}
    zoo("predict", "variant.cnn", "-o", files["zoo"], settings=settings)
    validate(files["zoo"], reference)
    for name, command in peers.items():
        run_peer(command, inputs, region, files[name])
    return {name: read_calls(file, reference, bed, region) for name, file in files.items()}


def count_errors(
    folder: Path, inputs: Inputs, region: str, peers: dict[str, str] = SHORT_READ_PEERS
) -> dict[str, list[int]]:
    calls = call_all(folder, inputs, region, peers)
    truth = calls.pop("truth")
    snps = sum(len(ref) == len(alt) for _, ref, alt, _ in truth.atoms)
    print(f"{region} has {snps} SNPs and {len(truth.atoms) - snps} indels.")
    bases = read_fasta(Path(str(inputs["reference"])))
    return {name: errors(called, truth, bases) for name, called in calls.items()}


def print_errors(title: str, counts: dict[str, list[int]]) -> None:
    header = [title, "SNP FP", "SNP FN", "indel FP", "indel FN", "SNPs left", "indels left"]
    print_table(header, [[name, *map(str, row)] for name, row in counts.items()])


def real(folder: Path) -> None:
    shell(f"gzip -dc '{VARIANTS}/ref/b37.20.fa.gz' > b37.fa && samtools faidx b37.fa", folder)
    inputs: Inputs = {
        "reads": folder / "reads.bam",
        "reference": folder / "b37.fa",
        "truth": VARIANTS / "hg002/truth.vcf.gz",
        "confident": VARIANTS / "hg002/confident.bed",
    }
    for depth, share in (("30x", ""), ("15x", "-s 1.5"), ("10x", "-s 1.33")):
        shell(
            f"samtools view -b {share} -o reads.bam '{VARIANTS}/hg002/reads.bam' && samtools index reads.bam",
            folder,
        )
        print_errors(f"HG002 at {depth}", count_errors(folder, inputs, "20:10050000-10100000"))


def hifi(folder: Path) -> None:
    inputs: Inputs = {
        "reads": VARIANTS / "longreads/hg002_hifi.bam",
        "reference": grch38(),
        "truth": TRUTH,
        "confident": VARIANTS / "longreads/confident_hifi.bed",
    }
    peers = {"bcftools": BCFTOOLS.replace("mpileup", "mpileup -X pacbio-ccs")}
    print_errors("HG002 HiFi", count_errors(folder, inputs, "chr20:9050001-9100000", peers))


def simulated(folder: Path) -> None:
    print_errors("HG002's genotypes by ART", count_errors(folder, art_sample(), "chr20:9000001-10000000"))


def held_out(folder: Path) -> None:
    print_errors("the last 10 Mb by Mason", count_errors(folder, piece_sample(TEST), TEST.region))


def long_indels(folder: Path) -> None:
    calls = call_all(folder, long_indel_sample(), "20:55000001-56000000", SHORT_READ_PEERS)
    wanted = {a for a in calls.pop("truth").atoms if 20 <= abs(len(a[1]) - len(a[2])) <= 120 and a[3] == 1}
    kinds = {
        "deletions": {a for a in wanted if len(a[1]) > len(a[2])},
        "insertions": {a for a in wanted if len(a[1]) < len(a[2])},
        "all": wanted,
    }
    print_table(
        [
            "simulated, heterozygous, 20 to 120 bases",
            *(f"of {len(true)} {kind}" for kind, true in kinds.items()),
        ],
        [
            [name, *(str(len(called.atoms & true)) for true in kinds.values())]
            for name, called in calls.items()
        ],
    )


def speed(folder: Path) -> None:
    inputs: Inputs = {"reads": whole_chromosome(), "reference": b37()}
    ours = zoo("predict", "variant.cnn", "-o", folder / "all.vcf.gz", settings=inputs)
    start = time.perf_counter()
    run_peer(BCFTOOLS, inputs, f"20:1-{TEST.end}", folder / "bcftools.vcf")
    theirs = time.perf_counter() - start
    validate(folder / "all.vcf.gz", b37())
    print(processor())
    print_table(
        ["simulated chromosome 20 at 30x", "seconds", "times zoo's", "minutes for a genome", "peak MB"],
        [
            [
                name,
                f"{s:.1f}",
                f"{s / ours.seconds:.1f}",
                f"{s * GENOME_BASES / CHROMOSOME_BASES / 60:.0f}",
                peak,
            ]
            for name, s, peak in (
                ("zoo", ours.seconds, f"{ours.peak_mb:.0f}"),
                ("bcftools on each core", theirs, ""),
            )
        ],
    )


if __name__ == "__main__":
    with scratch() as temporary:
        for part in chosen_parts(
            real, hifi, nanopore, simulated, held_out, long_indels, bacterium, phasing, cohort, speed, golden
        ):
            part(Path(temporary))
