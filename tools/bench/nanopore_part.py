"""Errors of variant.nanopore beside bcftools, on real reads and on simulated ones."""

from pathlib import Path

from chromosome import CONTIG, MB
from common import print_table, shell, zoo
from genomes import Inputs, grch38
from long_reads import long_read_sample, pbsim_sample
from people import TRUTH, VARIANTS
from variant_errors import validate

COUNTS = [f"{kind}_{count}" for kind in ("snp", "indel") for count in ("tp", "fp", "fn")]


def score_nanopore(folder: Path, name: str, sample: Inputs, region: str) -> list[list[str]]:
    inputs = sample | {"regions": region}
    labels = {key: value for key, value in inputs.items() if key != "reads"}
    reads = {key: inputs[key] for key in ("reads", "reference", "regions")}
    zoo("predict", "variant.nanopore", "-o", folder / "zoo.vcf", settings=reads)
    validate(folder / "zoo.vcf", inputs["reference"])
    shell(
        f"bcftools mpileup -X ont -Ou -f '{inputs['reference']}' -r {region} '{inputs['reads']}'"
        " | bcftools call -mv -o bcftools.vcf",
        folder,
    )
    rows = []
    for caller in ("zoo", "bcftools"):
        given = labels | {"predictions": folder / f"{caller}.vcf"}
        scores = zoo("eval", "variant.nanopore", "--json", settings=given).json()
        rows.append([name, caller, *(f"{scores[count]:.0f}" for count in COUNTS)])
    return rows


def nanopore(folder: Path) -> None:
    real: Inputs = {
        "reference": grch38(),
        "truth": TRUTH,
        "confident": VARIANTS / "longreads/confident_ont.bed",
    }
    rows = []
    for depth, share in (("54x", ""), ("27x", "-s 1.5"), ("16x", "-s 1.3")):
        reads = folder / f"{depth}.bam"
        shell(
            f"samtools view -b {share} -o '{reads}' longreads/hg002_ont.bam && samtools index '{reads}'",
            VARIANTS,
        )
        rows += score_nanopore(
            folder, f"HG002 R10, {depth}", real | {"reads": reads}, "chr20:5050001-5075000"
        )
    for name, sample, begin in (
        ("simulated as in training, 30x", long_read_sample("nanopore", 55 * MB, 55_500_000), 55 * MB),
        ("simulated by pbsim, 30x", pbsim_sample(57 * MB, 57_540_000), 57_020_000),
    ):
        rows += score_nanopore(folder, name, sample, f"{CONTIG}:{begin + 1}-{begin + 500_000}")
    print_table(["reads", "caller", *(count.replace("_", " ") for count in COUNTS)], rows)
