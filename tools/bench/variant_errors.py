"""A caller's errors, counted without zoo."""

from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from common import shell

Allele = tuple[int, str, str, int]  # POS, REF, ALT and its copies.
MAX_SPELLINGS = 50_000


class Calls(NamedTuple):
    """Those of a VCF in the confident regions."""

    atoms: set[Allele]  # Split and left-aligned, by bcftools.
    written: list[Allele]  # As they stand, since moving one across its neighbour changes the haplotype.


def validate(vcf: Path, reference: object) -> None:
    shell(f"bcftools norm --check-ref e -f '{reference}' -Ou '{vcf}' > /dev/null")
    if complaints := shell(f"vcf-validator '{vcf}' 2>&1"):
        raise SystemExit(complaints)


def read_calls(vcf: Path, reference: Path, bed: Path, region: str) -> Calls:
    def alleles(steps: str) -> list[Allele]:
        lines = shell(
            f"bcftools view -t {region} '{vcf}' | bcftools annotate -x INFO,^FORMAT/GT | {steps}"
            f" | bcftools query -T '{bed}' -f '%POS %REF %ALT [%GT]\\n'"
        )
        return [
            (int(at), ref, alt, gt.count("1"))
            for at, ref, alt, gt in map(str.split, lines.splitlines())
            if "1" in gt
        ]

    norm = f"bcftools norm -f '{reference}'"
    return Calls(
        set(alleles(f"{norm} -m -any | bcftools norm -a --atom-overlaps . | {norm}")),
        [trimmed(allele) for allele in alleles("bcftools norm -m -any")],
    )


def trimmed(allele: Allele) -> Allele:
    position, ref, alt, copies = allele
    while min(len(ref), len(alt)) > 1 and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    while min(len(ref), len(alt)) > 1 and ref[:2] == alt[:2]:
        position, ref, alt = position + 1, ref[1:], alt[1:]
    return position, ref, alt, copies


def reach(allele: Allele, bases: str) -> int:
    """How far to the right it could be written."""
    position, ref, alt, _ = allele
    changed = alt + bases[position - 1 + len(ref) : position + len(ref) + 1000]
    pairs = zip(changed, bases[position - 1 : position + 1000], strict=False)
    return position + len(ref) + len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def spellings(group: list[Allele], bases: str, begin: int) -> set[tuple[str, ...]]:
    """Every pair of haplotypes that the alleles can make. Each is built from its right end."""
    pairs = [((bases, len(bases)), (bases, len(bases)))]
    for position, ref, alt, copies in sorted(
        group, key=lambda a: (a[0] + (a[1][0] == a[2][0]), a[0] + len(a[1])), reverse=True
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
        ][:MAX_SPELLINGS]
    return {tuple(sorted(text for text, _ in pair)) for pair in pairs}


def errors(called: Calls, truth: Calls, bases: str) -> list[int]:
    """False and missed SNPs, false and missed indels, and how many of those are left once nearby calls
    that spell the true haplotypes are accepted: SNPs, then indels."""
    groups: list[set[Allele]] = []
    end = 0
    for allele in sorted({*called.atoms, *called.written, *truth.atoms, *truth.written}):
        if not groups or allele[0] > end + 30:
            groups.append(set())
        groups[-1].add(allele)
        end = max(end, reach(allele, bases))
    left: list[Allele] = []
    differing = called.atoms ^ truth.atoms
    for group in groups:
        if wrong := group & differing:
            begin, end = min(group)[0], max(a[0] + len(a[1]) for a in group)
            ours, theirs = (
                spellings(sorted(a for a in side.written if a in group), bases[begin - 1 : end], begin)
                for side in (called, truth)
            )
            left += [] if ours & theirs else wrong

    def count(found: set[Allele] | list[Allele], *, indels: bool) -> int:
        return sum((len(ref) != len(alt)) == indels for _, ref, alt, _ in found)

    plain = [
        count(side, indels=indels)
        for indels in (False, True)
        for side in (differing & called.atoms, differing & truth.atoms)
    ]
    return [*plain, count(left, indels=False), count(left, indels=True)]
