"""Variant calling: errors and speed beside bcftools and freebayes, and DeepVariant's golden files.

usage: tools/dev bench variant [real] [simulated] [hifi] [speed] [golden]
"""

import time
from pathlib import Path
from typing import Any

from common import chosen_parts, print_table, scratch, shell, zoo
from genomes import art_sample, grch38
from people import CONFIDENT, TRUTH, VARIANTS
from golden_images import compare_all

Allele = tuple[int, str, str, int]  # POS, REF, ALT and its copies.


def alleles(vcf: Path, reference: Path, bed: Path, region: str) -> set[Allele]:
    """Split, left-aligned and in the confident regions, by bcftools alone."""
    lines = shell(
        f"bcftools view -t {region} '{vcf}' | bcftools annotate -x INFO,^FORMAT/GT"
        f" | bcftools norm -f '{reference}' -m -any"
        f" | bcftools norm -a --atom-overlaps . | bcftools norm -f '{reference}'"
        f" | bcftools query -T '{bed}' -f '%POS %REF %ALT [%GT]\\n'"
    )
    return {
        (int(at), ref, alt, gt.count("1"))
        for at, ref, alt, gt in map(str.split, lines.splitlines())
        if "1" in gt
    }


def spellings(group: list[Allele], bases: str, begin: int) -> set[tuple[str, ...]]:
    """Every pair of haplotypes that the alleles can make. Each is built from its right end."""
    pairs = [((bases, len(bases)), (bases, len(bases)))]
    for position, ref, alt, copies in sorted(
        group, key=lambda a: (a[0] + (a[1][0] == a[2][0]), len(a[1])), reverse=True
    ):
        anchor = int(ref[0] == alt[0])
        first, last = position - begin + anchor, position - begin + len(ref)
        pairs = [
            (made[0], made[1])
            for pair in pairs
            for chosen in ([(0, 1)] if copies == 2 else [(0,), (1,)])
            if all(last <= pair[i][1] for i in chosen)
            for made in [
                [
                    (text[:first] + alt[anchor:] + text[last:], first) if i in chosen else (text, free)
                    for i, (text, free) in enumerate(pair)
                ]
            ]
        ]
    return {tuple(sorted(text for text, _ in pair)) for pair in pairs}


def errors(called: set[Allele], truth: set[Allele], reference: Path, contig: str) -> list[int]:
    """False and missed SNPs, false and missed indels, and how many of those are left once nearby calls
    that spell the true haplotypes are accepted: SNPs, then indels."""
    groups: list[list[Allele]] = []
    for allele in sorted(called | truth):
        if not groups or allele[0] > max(a[0] + len(a[1]) for a in groups[-1]) + 30:
            groups.append([])
        groups[-1].append(allele)
    left: list[Allele] = []
    for group in groups:
        if wrong := [allele for allele in group if (allele in called) != (allele in truth)]:
            begin, end = group[0][0], max(a[0] + len(a[1]) for a in group) + 100
            bases = "".join(
                shell(f"samtools faidx '{reference}' {contig}:{begin}-{end}").splitlines()[1:]
            ).upper()
            ours, theirs = (
                spellings([a for a in group if a in side][:14], bases, begin) for side in (called, truth)
            )
            left += [] if ours & theirs else wrong

    def count(found: set[Allele] | list[Allele], *, indels: bool) -> int:
        return sum((len(ref) != len(alt)) == indels for _, ref, alt, _ in found)

    plain = [
        count(side, indels=indels) for indels in (False, True) for side in (called - truth, truth - called)
    ]
    return [*plain, count(left, indels=False), count(left, indels=True)]


def score_callers(
    folder: Path,
    name: str,
    reads: Path,
    reference: Path,
    truth: Path,
    bed: Path,
    region: str,
    *,
    is_hifi: bool = False,
) -> list[list[Any]]:
    zoo(
        "predict",
        "variant.cnn",
        "-o",
        folder / "zoo.vcf",
        settings={"reads": reads, "reference": reference, "regions": region},
    )
    profile = "-X pacbio-ccs" if is_hifi else ""
    shell(
        f"bcftools mpileup {profile} -Ou -f '{reference}' -r {region} '{reads}'"
        " | bcftools call -mv -o bcftools.vcf",
        folder,
    )
    if not is_hifi:
        shell(
            f"freebayes -f '{reference}' -r {region} '{reads}' | bcftools view -i 'QUAL>=1' -o freebayes.vcf",
            folder,
        )
    true = alleles(truth, reference, bed, region)
    return [
        [
            name,
            caller,
            *errors(
                alleles(folder / f"{caller}.vcf", reference, bed, region),
                true,
                reference,
                region.split(":")[0],
            ),
        ]
        for caller in ("zoo", "bcftools", "freebayes")[: 2 if is_hifi else 3]
    ]


def print_errors(rows: list[list[Any]]) -> None:
    header = ["reads", "caller", "SNP FP", "SNP FN", "indel FP", "indel FN", "SNPs left", "indels left"]
    print_table(header, [[str(cell) for cell in row] for row in rows])


def real(folder: Path) -> None:
    shell(f"gzip -dc '{VARIANTS}/ref/b37.20.fa.gz' > b37.fa && samtools faidx b37.fa", folder)
    rows = []
    for depth, share in (("30x", ""), ("15x", "-s 1.5"), ("10x", "-s 1.33")):
        shell(
            f"samtools view -b {share} -o reads.bam '{VARIANTS}/hg002/reads.bam' && samtools index reads.bam",
            folder,
        )
        rows += score_callers(
            folder,
            f"HG002 {depth}",
            folder / "reads.bam",
            folder / "b37.fa",
            VARIANTS / "hg002/truth.vcf.gz",
            VARIANTS / "hg002/confident.bed",
            "20:10050000-10100000",
        )
    sums = [
        ["summed", rows[i][1], *(sum(row[column] for row in rows[i::3]) for column in range(2, 8))]
        for i in range(3)
    ]
    print_errors(rows + sums)


def simulated(folder: Path) -> None:
    reads = Path(str(art_sample()["reads"]))
    print_errors(
        score_callers(
            folder, "simulated 30x, 1 Mb", reads, grch38(), TRUTH, CONFIDENT, "chr20:9000001-10000000"
        )
    )


def hifi(folder: Path) -> None:
    art_sample()  # For its plain copy of the reference.
    reads, bed = VARIANTS / "longreads/hg002_hifi.bam", VARIANTS / "longreads/confident_hifi.bed"
    print_errors(
        score_callers(
            folder, "HG002 HiFi", reads, grch38(), TRUTH, bed, "chr20:9050001-9100000", is_hifi=True
        )
    )


def speed(folder: Path) -> None:
    reads = art_sample()["reads"]
    ours = zoo(
        "predict",
        "variant.cnn",
        "-o",
        folder / "all.vcf.gz",
        settings={"reads": reads, "reference": grch38()},
    )
    rows = [["zoo", f"{ours.seconds:.1f}", "1.0", f"{ours.peak_mb:.0f}"]]
    pipe = f"bcftools mpileup -Ou -f '{grch38()}' -r chr20:$1 '{reads}' | bcftools call -mv -Oz -o $1.vcf.gz"
    for name, parts in (
        ("bcftools", "1-10000000"),
        ("bcftools, each half on a core", "1-5000000 5000001-10000000"),
    ):
        start = time.perf_counter()
        shell(f"call() {{ {pipe}; }}; for part in {parts}; do call $part & done; wait", folder)
        seconds = time.perf_counter() - start
        rows.append([name, f"{seconds:.1f}", f"{seconds / ours.seconds:.1f}", ""])
    print_table(["30x of 10 Mb", "seconds", "times zoo's", "peak MB"], rows)


def golden(folder: Path) -> None:
    files = VARIANTS / "deepvariant"
    inputs: dict[str, object] = {
        "reads": VARIANTS / "na12878/reads.bam",
        "reference": VARIANTS / "ref/hg19.chr20.fa.gz",
    }
    zoo(
        "export",
        "variant.inception_v3",
        "-o",
        folder / "ours.tfrecord.gz",
        settings=inputs | {"regions": "chr20:10000000-10010000"},
    )
    # Any model with DeepVariant's images can list an image's reads.
    zoo(
        "train",
        "variant.cnn",
        "-o",
        folder / "wide",
        settings={"data.train.examples": files / "golden.dataset_config.pbtxt", "trainer.max_steps": 1},
    )

    def explain(site: int) -> Any:
        return zoo(
            "explain", folder / "wide", "--json", settings=inputs | {"regions": f"chr20:{site}"}
        ).json()["rows"]

    results = compare_all(VARIANTS, folder / "ours.tfrecord.gz", explain)
    for result in results:
        if not result.is_equal:
            position, ref, alts = result.key
            print(
                f"chr20:{position} {ref}>{','.join(alts)}:",
                f"{result.equal_rows} of {result.rows} rows equal"
                if result.is_drawn
                else "no such candidate",
            )
            for title, reads in (
                ("realigned by DeepVariant", result.by_deepvariant),
                ("realigned by zoo", result.by_zoo),
                ("UNEXPLAINED", result.unexplained),
            ):
                print("".join(f"    {title}: {read}\n" for read in reads), end="")
    quiet = [result for result in results if not (result.by_deepvariant or result.by_zoo)]
    drawn = [result for result in results if result.is_drawn]
    calls = zoo(
        "predict",
        "variant.cnn",
        settings={"examples": files / "golden.postprocess_single_site_input@1.tfrecord.gz"},
    )
    ours, theirs = (
        [line for line in text.splitlines() if not line.startswith("#")]
        for text in (calls.out, (files / "golden.postprocess_single_site_output.vcf").read_text())
    )
    print()
    print_table(
        ["beside DeepVariant's golden files", "equal", "of"],
        [
            [name, str(equal), str(total)]
            for name, equal, total in (
                ("images", sum(result.is_equal for result in results), len(results)),
                ("images without a realigned read", sum(result.is_equal for result in quiet), len(quiet)),
                (
                    "rows of the images that both draw",
                    sum(result.equal_rows for result in drawn),
                    sum(result.rows for result in drawn),
                ),
                ("VCF records, from its probabilities", len(set(ours) & set(theirs)), len(theirs)),
            )
        ],
    )
    if any(result.unexplained for result in results) or ours != theirs:
        raise SystemExit("Something differs that realignment does not explain.")


if __name__ == "__main__":
    with scratch() as temporary:
        for part in chosen_parts(real, simulated, hifi, speed, golden):
            part(Path(temporary))
