"""A simulated strain of E. coli 536, called as a haploid beside bcftools."""

import gzip
import random
import time
from pathlib import Path

from common import print_table, shell, zoo
from genomes import FOLDER, aligned, art
from people import Site, haplotypes_of, indel, phased, read_fasta, site_of, spell, substitution, write_truth
from variant_errors import validate

E_COLI = Path("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz")
CONTIG = "NC_008253"
LENGTH = 4_938_920


def e_coli() -> Path:
    path = FOLDER / "e_coli.fa"
    if not Path(f"{path}.sa").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_bytes(f">{CONTIG}\n".encode() + gzip.decompress(E_COLI.read_bytes()).partition(b"\n")[2])
        shell(f"samtools faidx {path.name} && bwa index {path.name}", FOLDER)
    return path


def mutations(bases: str, end: int, rng: random.Random) -> list[Site]:
    """A SNP in 500 bases and an indel in 5,000, in repeats as anywhere else."""
    places = range(1000, end - 1000)
    edits = [substitution(bases, position, rng) for position in rng.sample(places, end // 500)]
    for position in rng.sample(places, end // 5000):
        edits.append(indel(bases, position, rng.choice((-1, 1)) * (1 + int(rng.expovariate(0.3))), rng))
    return phased((site_of(bases, [edit]) for edit in edits), rng)


def strain(seed: int, end: int) -> Path:
    """A folder with 50x of its first `end` bases, truth.vcf, and mapped.bed: where ten reads map well."""

    def simulate(folder: Path, rng: random.Random) -> None:
        bases = read_fasta(e_coli())
        sites = mutations(bases, end, rng)
        write_truth(folder / "truth.vcf", CONTIG, sites)
        (folder / "haplotypes.fa").write_text(
            f">strain\n{spell(bases, haplotypes_of(sites)[0], 0, end)[0]}\n"
        )
        shell(art("HS25", seed, 50), folder)

    folder = aligned(f"bacterium-{seed}-{end}", e_coli(), simulate)
    if not (folder / "mapped.bed").exists():
        shell(
            "samtools depth -J -Q 10 reads.bam | awk -v OFS='\\t' '$3 < 10 {next}"
            " $2 != last + 1 {if (last) print $1, first, last; first = $2 - 1} {last = $2}"
            " END {print $1, first + 0, last}' > partial.bed && mv partial.bed mapped.bed",
            folder,
        )
    return folder


def carried(vcf: Path, where: str) -> set[str]:
    """The alleles of a haploid's genotypes, left-aligned by bcftools."""
    return set(
        shell(
            f"bcftools annotate -x INFO,^FORMAT/GT '{vcf}' | bcftools norm -f '{e_coli()}' -m -any"
            f" | bcftools query {where} -i 'GT=\"1\"' -f '%POS %REF %ALT\\n'"
        ).splitlines()
    )


def bacterium(folder: Path, seed: int = 1, end: int = LENGTH) -> None:
    data = strain(seed, end)
    reads, region = data / "reads.bam", f"{CONTIG}:1-{end}"
    settings: dict[str, object] = {"reads": reads, "reference": e_coli(), "regions": region, "call.ploidy": 1}
    seconds = {"zoo": zoo("predict", "variant.cnn", "-o", folder / "zoo.vcf", settings=settings).seconds}
    validate(folder / "zoo.vcf", e_coli())
    start = time.perf_counter()
    shell(
        f"bcftools mpileup -Ou -f '{e_coli()}' -r {region} '{reads}'"
        " | bcftools call --ploidy 1 -mv -o bcftools.vcf",
        folder,
    )
    seconds["bcftools"] = time.perf_counter() - start
    rows = []
    for part, where in (("all", ""), ("where reads map uniquely", f"-T '{data}/mapped.bed'")):
        true = carried(data / "truth.vcf", where)
        for caller, spent in seconds.items():
            called = carried(folder / f"{caller}.vcf", where)
            f1 = 2 * len(called & true) / (len(called) + len(true))
            counts = (len(true), len(called - true), len(true - called))
            rows.append([part, caller, *map(str, counts), f"{f1:.4f}", f"{spent:.1f}"])
    print_table(["simulated E. coli, 50x", "caller", "variants", "false", "missed", "F1", "seconds"], rows)
