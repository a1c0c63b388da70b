"""Simulated samples on the first 10 Mb of human chromosome 20, aligned with bwa once and kept."""

import gzip
import os
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from common import DATA
from numpy.typing import NDArray

VARIANTS = DATA / "variants"
FOLDER = Path(os.environ.get("ZOO_DEV_CACHE", Path.home() / ".cache/zoo-dev")) / "genomes-2"
REFERENCE = FOLDER / "reference.fa"
TRUTH = VARIANTS / "longreads/truth_0-10M.vcf.gz"
CONFIDENT = VARIANTS / "longreads/confident_0-10M.bed"

Edit = tuple[int, int, str]  # From 0: where, how many bases go, and what comes.
Haplotypes = tuple[list[Edit], list[Edit]]


def shell(command: str, folder: Path | None = None) -> str:
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"{command}\n{done.stderr}")
    return done.stdout


def reference() -> str:
    if not REFERENCE.with_suffix(".fa.sa").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        REFERENCE.write_bytes(gzip.decompress((VARIANTS / "ref/grch38.chr20_10M.fa.gz").read_bytes()))
        shell(f"samtools faidx {REFERENCE.name} && bwa index {REFERENCE.name}", FOLDER)
    return "".join(REFERENCE.read_text().splitlines()[1:]).upper()


def spell(bases: str, edits: list[Edit], begin: int, end: int) -> tuple[str, NDArray[np.int64]]:
    """The haplotype, and its bases' places in the reference. Of edits that overlap, the first counts."""
    parts, places, at = [], [], begin
    for position, removed, added in [*sorted(edits), (end, 0, "")]:
        if at <= position <= end - removed:
            parts += [bases[at:position], added]
            places += [np.arange(at, position), np.full(len(added), position)]
            at = position + removed
    return "".join(parts), np.concatenate(places)


def hg002_haplotypes(rng: random.Random) -> Haplotypes:
    """The genotypes are not phased, so each is laid at random, where it fits."""
    haplotypes: Haplotypes = ([], [])
    with gzip.open(TRUTH, "rt") as lines:
        for fields in (line.split() for line in lines if not line.startswith("#")):
            position, alleles = int(fields[1]) - 1, [fields[3], *fields[4].split(",")]
            genotype = sorted(int(index) for index in fields[9].replace("|", "/").split("/"))
            order = sorted(
                haplotypes, key=lambda edits: (bool(edits) and sum(edits[-1][:2]) <= position, rng.random())
            )
            for edits, index in zip(order, genotype, strict=True):
                if index > 0:
                    edits.append((position, len(alleles[0]), alleles[index]))
    return haplotypes


def repeats(bases: str, begin: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The start, length and period of each tandem repeat."""
    codes = np.frombuffer(bases[begin:end].encode(), np.uint8)
    for period in range(1, 7):
        steps = np.diff(
            (codes[period:] == codes[:-period]) & (codes[period:] != ord("N")), prepend=False, append=False
        )
        starts, ends = np.flatnonzero(steps).reshape(-1, 2).T
        long = ends - starts + period >= max(7, 3 * period + 3)
        for start, stop in zip(starts[long] + begin, ends[long] + begin + period, strict=True):
            unit = bases[start : start + period]
            if unit not in (unit + unit)[1:-1]:
                yield int(start), int(stop - start), period


def slip(bases: str, repeat: tuple[int, int, int], units: int) -> Edit:
    start, length, period = repeat
    if units > 0:
        return start - 1, 1, bases[start - 1] + bases[start : start + period] * units
    return start - 1, 1 + min(-units, length // period - 1) * period, bases[start - 1]


def substitution(bases: str, position: int, rng: random.Random) -> Edit:
    others = {"A": "GGGGCT", "C": "TTTTAG", "G": "AAAACT", "T": "CCCCAG"}.get(bases[position], "N")
    return position, 1, rng.choice(others)


def random_sites(bases: str, begin: int, end: int, rng: random.Random) -> Iterator[list[Edit]]:
    """Denser than a person's, and richer in indels and in repeats, where calls go wrong."""

    def size(mean: float) -> int:
        return rng.choice((-1, 1)) * (1 + int(rng.expovariate(1 / mean)))

    for position in rng.sample(range(begin + 200, end - 200), (end - begin) // 700):
        yield [substitution(bases, position, rng)]
        while rng.random() < 0.1:
            yield [substitution(bases, position + rng.randint(-12, 12), rng)]
    for position in rng.sample(range(begin + 200, end - 400), (end - begin) // 25_000):
        yield from (
            [substitution(bases, position + rng.randrange(150), rng)] for _ in range(rng.randint(3, 9))
        )
    for position in rng.sample(range(begin + 200, end - 200), (end - begin) // 3000):
        change = max(min(size(rng.choice((1.5, 1.5, 9))), 45), -45)
        yield [
            (position, 1 + max(-change, 0), bases[position] + "".join(rng.choices("ACGT", k=max(change, 0))))
        ]
    for repeat in repeats(bases, begin + 200, end - 200):
        if rng.random() < min(0.6, (repeat[1] - 5) / 35):
            yield sorted(
                {slip(bases, repeat, size(0.4 + repeat[1] / 20)) for _ in range(rng.choice((1, 1, 2)))}
            )


def random_haplotypes(bases: str, begin: int, end: int, rng: random.Random, truth: Path) -> Haplotypes:
    haplotypes: Haplotypes = ([], [])
    lines = [
        "##fileformat=VCFv4.2",
        "##contig=<ID=chr20>",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tsimulated",
    ]
    free, order, is_homozygous = 0, list(haplotypes), False
    for edits in sorted(random_sites(bases, begin, end, rng)):
        position, removed = edits[0][0], max(edit[1] for edit in edits)
        if position < free or "N" in bases[position : position + removed]:
            continue
        if position > free + 150 or rng.random() < 0.2:  # Neighbours are mostly inherited together.
            order, is_homozygous = rng.sample(haplotypes, 2), rng.random() < 0.38
        free = position + removed
        genotype = [1, 2] if len(edits) > 1 else [is_homozygous, 1]
        for haplotype, index in zip(order, genotype, strict=True):
            haplotype.extend(edits[index - 1 : index] if index else [])
        alleles = ",".join(added + bases[position + gone : free] for _, gone, added in edits)
        lines.append(
            f"chr20\t{position + 1}\t.\t{bases[position:free]}\t{alleles}\t.\tPASS\t.\tGT"
            f"\t{genotype[0]:d}/{genotype[1]}"
        )
    truth.write_text("\n".join(lines) + "\n")
    return haplotypes


def write_fasta(path: Path, bases: str, haplotypes: Haplotypes, begin: int, end: int) -> None:
    path.write_text(
        "".join(f">h{i}\n{spell(bases, edits, begin, end)[0]}\n" for i, edits in enumerate(haplotypes))
    )


def real_qualities(length: int) -> NDArray[np.uint8]:
    """Of the real training reads, in the order of sequencing, stretched to `length`."""
    lines = shell("samtools view -F 0xF04 na12878/reads.bam chr20:10000000-10049000", VARIANTS).splitlines()
    rows = [
        fields[10][:: -1 if int(fields[1]) & 16 else 1].encode()
        for fields in map(str.split, lines)
        if len(fields[10]) == 101
    ]
    return (np.frombuffer(b"".join(rows), np.uint8).reshape(-1, 101) - 33)[
        :, np.arange(length) * 101 // length
    ]


def write_rough_reads(
    folder: Path, bases: str, haplotypes: Haplotypes, begin: int, end: int, rng: random.Random
) -> None:
    """40x with what the public simulators leave out: real qualities, errors that recur at one place on
    one strand, stutter in repeats and lost phase behind them, copying errors of high quality, and reads
    from a similar sequence elsewhere."""
    draw = np.random.default_rng(rng.getrandbits(32))
    hot_rates = (draw.random((2, end + 1)) < 1 / 2500) * draw.uniform(0.05, 0.5, (2, end + 1))
    hot_shifts = draw.integers(1, 4, (2, end + 1))
    tracts = [
        (
            repeat,
            rng.lognormvariate(-0.7, 0.8)
            * min(0.004 * 1.3 ** min(repeat[1] / repeat[2] ** 0.7 - 7, 20), 0.16),
        )
        for repeat in repeats(bases, begin + 200, end - 200)
    ]
    lookalikes = [
        (
            [
                substitution(bases, start + offset, rng)
                for offset in rng.sample(range(250), rng.randint(5, 14))
            ],
            rng.uniform(0.05, 0.2),
        )
        for start in rng.sample(range(begin, end - 300), (end - begin) // 600_000)
    ]
    hazards = np.zeros(end + 1)  # Of losing phase, at each base of a long run of one letter.
    for start, size, period in repeats(bases, begin, end):
        hazards[start : start + size] = (
            max(min((size - 10) / 20, 0.9), 0) / size if period == 1 else hazards[start]
        )
    qualities = {length: real_qualities(length) for length in (101, 150)}
    letters = np.frombuffer(b"ACGT", np.uint8)
    codes = np.zeros(256, np.uint8)
    codes[letters] = range(4)

    with (folder / "reads1.fq").open("wb") as first, (folder / "reads2.fq").open("wb") as second:
        for copy in range(80):
            edits = [
                substitution(bases, position, rng)
                for position in rng.sample(range(begin, end), (end - begin) // 8000)
            ]
            edits += [
                slip(bases, repeat, rng.choice((-1, -1, -1, -1, 1, 1, -2)))
                for repeat, rate in tracts
                if rng.random() < rate
            ]
            edits += [edit for segment, share in lookalikes if rng.random() < share for edit in segment]
            own = haplotypes[copy % 2]
            taken = {position for start, gone, _ in own for position in range(start, start + gone)}
            # Stutter comes on top of a true indel, and so stands at the repeat's other end.
            slips = {
                start - 1: size - size % period for (start, size, period), _ in tracts if start - 1 in taken
            }
            moved = [
                (at + slips[at] - gone + 1, gone, bases[at + slips[at] - gone + 1] + added[1:])
                for at, gone, added in edits
                if at in slips and gone + len(added) > 2
            ]
            clear = [edit for edit in [*edits, *moved] if taken.isdisjoint(range(edit[0], edit[0] + edit[1]))]
            text, places = spell(bases, own + clear, begin, end)
            sequence = codes[np.frombuffer(text.encode(), np.uint8)]

            length = 101 if copy % 8 < 2 else 150
            count = len(text) // (4 * length)
            sizes = draw.normal(420, 90, count).clip(length, 900).astype(int)
            starts = draw.integers(0, len(text) - sizes)
            flips = draw.integers(0, 2, (count, 1))
            for file, strand in ((first, flips), (second, 1 - flips)):
                offsets = np.arange(length)
                at = starts[:, None] + np.where(strand, sizes[:, None] - 1 - offsets, offsets)
                quality = qualities[length][draw.integers(0, len(qualities[length]), count)]
                is_hot = draw.random(at.shape) < hot_rates[strand, places[at]]
                is_wrong = draw.random(at.shape) < np.minimum(10 ** (quality / -10), 0.15)
                shifts = np.where(
                    is_hot, hot_shifts[strand, places[at]], is_wrong * draw.integers(1, 4, at.shape)
                )
                quality = np.where(
                    is_hot, np.minimum(quality, draw.integers(6, 28, at.shape)), quality
                ).astype(np.uint8)
                is_adrift = np.maximum.accumulate(draw.random(at.shape) < hazards[places[at]], 1)
                quality = np.where(
                    is_adrift, np.minimum(quality, draw.integers(2, 30, at.shape)), quality
                ).astype(np.uint8)
                lags = (
                    (is_adrift & (draw.random(at.shape) < 0.3))
                    * draw.choice((-2, -1, -1, 1), (count, 1))
                    * (1 - 2 * strand)
                )
                read = (sequence[(at + lags).clip(0, len(text) - 1)] + shifts) % 4
                rows = zip(letters[np.where(strand, 3 - read, read)], quality + 33, strict=True)
                file.writelines(
                    b"@r%d.%d\n%s\n+\n%s\n" % (copy, i, b.tobytes(), q.tobytes())
                    for i, (b, q) in enumerate(rows)
                )


def sample(name: str, simulate: Callable[[Path, str, random.Random], None]) -> dict[str, object]:
    """Inputs for zoo. `simulate` writes reads1.fq and reads2.fq, and truth.vcf unless it is HG002's."""
    folder = FOLDER / name
    if not (folder / "reads.bam.bai").exists():
        print(f"Simulating and aligning {name}", flush=True)
        bases = reference()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        simulate(folder, bases, random.Random(name))
        person = "simulated" if (folder / "truth.vcf").exists() else "HG002"  # As the truth names it.
        shell(
            f"bwa mem -t {os.cpu_count()} -K 10000000 -R '@RG\\tID:a\\tSM:{person}'"
            f" ../{REFERENCE.name} reads1.fq reads2.fq"
            " | samtools sort -o reads.bam && rm reads?.fq && samtools index reads.bam",
            folder,
        )
    truth = folder / "truth.vcf"
    return {
        "reads": folder / "reads.bam",
        "reference": REFERENCE,
        "truth": truth if truth.exists() else TRUTH,
        "confident": CONFIDENT,
    }


def art_sample() -> dict[str, object]:
    """HG002's genotypes at 30x on all 10 Mb. Train on 0 to 8 Mb, tune on the next, and test on the last."""

    def simulate(folder: Path, bases: str, rng: random.Random) -> None:
        write_fasta(folder / "haplotypes.fa", bases, hg002_haplotypes(rng), 0, len(bases))
        shell(
            "art_illumina -q -na -ss HS25 -p -l 150 -f 15 -m 500 -s 100 -rs 1 -i haplotypes.fa -o reads",
            folder,
        )

    return sample("art", simulate)


def dwgsim_sample() -> dict[str, object]:
    """Random genotypes on 6 to 7 Mb, with 100-base reads of low quality."""

    def simulate(folder: Path, bases: str, rng: random.Random) -> None:
        span = (6_000_000, 7_000_000)
        write_fasta(
            folder / "haplotypes.fa", bases, random_haplotypes(bases, *span, rng, folder / "truth.vcf"), *span
        )
        shell(
            "dwgsim -z 1 -r 0 -y 0 -H -C 15 -1 100 -2 100 -e 0.002-0.02 -E 0.004-0.03 -o 1 haplotypes.fa out"
            " && for i in 1 2; do gzip -dc out.bwa.read$i.fastq.gz > reads$i.fq; done && rm out.*",
            folder,
        )

    return sample("dwgsim", simulate) | {"regions": "chr20:6001000-6999000"}


def rough_sample() -> dict[str, object]:
    """Random genotypes on 1 to 4 Mb."""

    def simulate(folder: Path, bases: str, rng: random.Random) -> None:
        span = (1_000_000, 4_000_000)
        write_rough_reads(
            folder, bases, random_haplotypes(bases, *span, rng, folder / "truth.vcf"), *span, rng
        )

    return sample("rough", simulate) | {"regions": "chr20:1001000-3999000"}
