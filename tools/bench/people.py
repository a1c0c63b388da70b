"""Genotypes for simulated people: HG002's own, and others drawn as HG002's are spread."""

import gzip
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import DATA
from numpy.typing import NDArray

VARIANTS = DATA / "variants"
GRCH38 = VARIANTS / "ref/grch38.chr20_10M.fa.gz"
TRUTH = VARIANTS / "longreads/truth_0-10M.vcf.gz"
CONFIDENT = VARIANTS / "longreads/confident_0-10M.bed"
LONGEST_PERIOD = 60
DONOR_END = 8_000_000  # The rest of HG002's variants are for tuning and tests.

Edit = tuple[int, int, str]  # From 0: where, how many bases go, and what comes.
Haplotypes = tuple[list[Edit], list[Edit]]


class Site(NamedTuple):
    position: int  # From 0.
    alleles: tuple[str, ...]  # The reference's first.
    genotype: tuple[int, ...]

    @property
    def end(self) -> int:
        return self.position + len(self.alleles[0])

    def length_changes(self) -> list[int]:
        return [len(self.alleles[index]) - len(self.alleles[0]) for index in self.genotype]


class Repeat(NamedTuple):
    start: int
    length: int
    period: int

    def kind(self) -> tuple[int, int]:
        """Repeats of one kind vary about as often."""
        return min(self.period, 7), min(round(4 * math.log2(self.length)), 23)


def read_fasta(path: Path) -> str:
    """The bases of a file with one contig."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return data.partition(b"\n")[2].replace(b"\n", b"").upper().decode()


def repeats(bases: str, begin: int, end: int, longest_period: int = 6) -> Iterator[Repeat]:
    codes = np.frombuffer(bases[begin:end].encode(), np.uint8)
    is_known = codes != ord("N")
    for period in range(1, longest_period + 1):
        steps = np.diff((codes[period:] == codes[:-period]) & is_known[period:], prepend=False, append=False)
        starts, ends = np.flatnonzero(steps).reshape(-1, 2).T
        long = ends - starts >= max(6, min(2 * period + 3, period + 9))
        for start, stop in zip(starts[long] + begin, ends[long] + begin + period, strict=True):
            unit = bases[start : start + period]
            if unit not in (unit + unit)[1:-1]:
                yield Repeat(int(start), int(stop - start), period)


def slip(bases: str, repeat: Repeat, units: int) -> Edit:
    start, length, period = repeat
    if units > 0:
        return start - 1, 1, bases[start - 1] + bases[start : start + period] * units
    return start - 1, 1 + min(-units, length // period - 1) * period, bases[start - 1]


def substitution(bases: str, position: int, rng: random.Random) -> Edit:
    others = {"A": "GGGGCT", "C": "TTTTAG", "G": "AAAACT", "T": "CCCCAG"}.get(bases[position], "N")
    return position, 1, rng.choice(others)


def indel(bases: str, position: int, change: int, rng: random.Random) -> Edit:
    """Half of the insertions copy the bases that follow them."""
    if change < 0:
        return position, 1 - change, bases[position]
    copy = bases[position + 1 : position + 1 + change]
    return (
        position,
        1,
        bases[position] + (copy if rng.random() < 0.5 else "".join(rng.choices("ACGT", k=change))),
    )


def site_of(bases: str, edits: list[Edit | None]) -> Site:
    """From what each haplotype has at one position."""
    present = [edit for edit in edits if edit is not None]
    position, end = present[0][0], max(at + removed for at, removed, _ in present)
    spelt = [bases[position:end] if e is None else e[2] + bases[position + e[1] : end] for e in edits]
    alleles = tuple(dict.fromkeys([bases[position:end], *spelt]))
    return Site(position, alleles, tuple(alleles.index(allele) for allele in spelt))


def hg002() -> list[Site]:
    """On GRCh38, and not phased."""
    with gzip.open(TRUTH, "rt") as lines:
        return [
            Site(int(at) - 1, (ref, *alts.split(",")), tuple(map(int, call.replace("|", "/").split("/"))))
            for _, at, _, ref, alts, *_, call in (line.split() for line in lines if not line.startswith("#"))
        ]


class Donor:
    """How HG002 differs from the reference: in each kind of repeat, and elsewhere."""

    def __init__(self) -> None:
        sites = {site.position: site for site in hg002() if 100_000 < site.position < DONOR_END}
        self.slips: dict[tuple[int, int], list[list[int]]] = defaultdict(list)  # In units, by haplotype.
        for repeat in repeats(read_fasta(GRCH38), 100_000, DONOR_END, LONGEST_PERIOD):
            changes = site.length_changes() if (site := sites.get(repeat.start - 1)) else [0, 0]
            has_slipped = any(changes) and all(change % repeat.period == 0 for change in changes)
            self.slips[repeat.kind()].append([change // repeat.period for change in changes] * has_slipped)
            if has_slipped:
                del sites[repeat.start - 1]
        self.others = list(sites.values())

    def draw(self, bases: str, begin: int, end: int, rng: random.Random) -> Iterator[Site]:
        """Stretches of 50 kb keep their spacing and zygosity, and so their clusters and homozygous runs."""
        for repeat in repeats(bases, begin, end, LONGEST_PERIOD):
            if units := rng.choice(self.slips.get(repeat.kind(), [[]])):
                yield site_of(bases, [slip(bases, repeat, count) if count else None for count in units])
        for start in range(begin, end, 50_000):
            first = rng.randrange(100_000, DONOR_END - 50_000)
            for site in self.others:
                position = start + site.position - first
                if not start <= position < min(start + 50_000, end):
                    continue
                edits = {
                    index: indel(bases, position, change, rng)
                    if change
                    else substitution(bases, position, rng)
                    for index, change in zip(site.genotype, site.length_changes(), strict=True)
                    if index > 0
                }
                yield site_of(bases, [edits.get(index) for index in site.genotype])


def long_indel(bases: str, position: int, rng: random.Random, sizes: range, *, is_het: bool) -> Site:
    edit = indel(bases, position, rng.choice((-1, 1)) * rng.choice(sizes), rng)
    return site_of(bases, [None if is_het else edit, edit])


def long_indels(bases: str, begin: int, end: int, per_mb: int, rng: random.Random) -> Iterator[Site]:
    """Of 15 to 150 bases. HG002's truth stops at 50, and a person has about three longer ones in a Mb."""
    for position in rng.sample(range(begin, end), (end - begin) * per_mb // 1_000_000):
        yield long_indel(bases, position, rng, range(15, 151), is_het=rng.random() < 0.62)


def crowded_sites(bases: str, begin: int, end: int, rng: random.Random) -> Iterator[Site]:
    """More than a person has of what calls go wrong at: repeats that slipped, and clusters."""

    def size(mean: float) -> int:
        return rng.choice((-1, 1)) * (1 + int(rng.expovariate(1 / mean)))

    def inherited(edit: Edit, *, is_het: bool) -> Site:
        return site_of(bases, [None if is_het else edit, edit])

    for position in rng.sample(range(begin, end - 200), (end - begin) // 25_000):
        is_het = rng.random() < 0.62
        for offset in rng.sample(range(rng.choice((30, 150))), rng.randint(3, 9)):
            yield inherited(substitution(bases, position + offset, rng), is_het=is_het)
    for position in rng.sample(range(begin, end - 200), (end - begin) // 5000):
        yield inherited(
            indel(bases, position, size(rng.choice((1.5, 1.5, 9))), rng), is_het=rng.random() < 0.62
        )
    for repeat in repeats(bases, begin, end):
        if rng.random() < min(0.5, (repeat.length - 5) / 50):
            first, second = (slip(bases, repeat, size(0.4 + repeat.length / 20)) for _ in range(2))
            yield site_of(bases, [first, rng.choice((None, None, None, first, first, second, second))])


def phased(sites: Iterable[Site], rng: random.Random) -> list[Site]:
    """In order, and laid on two haplotypes. Those that overlap another, or an N, are left out."""
    kept: list[Site] = []
    is_flipped = False
    for site in sorted(sites):
        gap = site.position - (kept[-1].end if kept else 0)
        if gap < 0 or any(allele.strip("ACGT") or "N" in allele for allele in site.alleles):
            continue
        if gap > 150 or rng.random() < 0.2:  # Neighbours are mostly inherited together.
            is_flipped = rng.random() < 0.5
        kept.append(site._replace(genotype=tuple(sorted(site.genotype, reverse=is_flipped))))
    return kept


def haplotypes_of(sites: list[Site]) -> Haplotypes:
    first, second = (
        [(s.position, len(s.alleles[0]), s.alleles[s.genotype[side]]) for s in sites if s.genotype[side] > 0]
        for side in (0, -1)
    )
    return first, second


def hg002_haplotypes(rng: random.Random) -> Haplotypes:
    """Unlike `phased`, it keeps the variants that overlap, each where it fits."""
    haplotypes: Haplotypes = ([], [])
    for position, alleles, genotype in hg002():
        order = sorted(
            haplotypes, key=lambda edits: (bool(edits) and sum(edits[-1][:2]) <= position, rng.random())
        )
        for edits, index in zip(order, sorted(genotype), strict=True):
            if index > 0:
                edits.append((position, len(alleles[0]), alleles[index]))
    return haplotypes


def spell(bases: str, edits: list[Edit], begin: int, end: int) -> tuple[str, NDArray[np.int64]]:
    """The haplotype, and its bases' places in the reference. Of edits that overlap, the first counts."""
    parts, places, at = [], [], begin
    for position, removed, added in [*sorted(edits), (end, 0, "")]:
        if at <= position <= end - removed:
            parts += [bases[at:position], added]
            places += [np.arange(at, position), np.full(len(added), position)]
            at = position + removed
    return "".join(parts), np.concatenate(places)


def write_haplotypes(path: Path, bases: str, haplotypes: Haplotypes, begin: int, end: int) -> None:
    path.write_text(
        "".join(
            f">h{i}.{begin}\n{spell(bases, edits, begin, end)[0]}\n" for i, edits in enumerate(haplotypes)
        )
    )


def write_truth(path: Path, contig: str, sites: list[Site], sample: str = "simulated") -> None:
    header = (
        f"##fileformat=VCFv4.2\n##contig=<ID={contig}>\n"
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{sample}\n"
    )
    records = (
        f"{contig}\t{at + 1}\t.\t{ref}\t{','.join(alts)}\t.\tPASS\t.\tGT\t{'|'.join(map(str, genotype))}\n"
        for at, (ref, *alts), genotype in sites
    )
    path.write_text(header + "".join(records))
