"""What real long reads show besides the truth, for a simulator to lay over other sequence."""

import re
from typing import NamedTuple

import numpy as np
from common import shell
from numpy.typing import NDArray
from people import CONFIDENT, GRCH38, VARIANTS, Repeat, hg002, read_fasta, repeats

LETTERS = np.frombuffer(b"ACGT", np.uint8)
Bytes = NDArray[np.uint8]


class RealErrors(NamedTuple):
    lengths: list[int]
    # By strand, [3, bases of the reference]: the quality, what to XOR the base's code with, and how many
    # bases the read has there.
    tracks: list[Bytes]


def codes_of(bases: str) -> Bytes:
    """From 0 to 3, so that XOR with 2 is a transition and XOR with 3 the complement."""
    codes = np.zeros(256, np.uint8)
    codes[LETTERS] = range(4)
    return codes[np.frombuffer(bases.encode(), np.uint8)]


def tracts(bases: str, begin: int, end: int) -> list[Repeat]:
    """Where long reads lose count: runs of four or more of one base, and tandem repeats."""
    runs = re.compile("A{4,}|C{4,}|G{4,}|T{4,}").finditer(bases, begin, end)
    tandems = (repeat for repeat in repeats(bases, begin, end) if repeat.period > 1)
    return sorted([*(Repeat(run.start(), len(run[0]), 1) for run in runs), *tandems])


def track_of(cigar: str, bases: str, qualities: str, reference: Bytes) -> Bytes:
    """`reference` starts where the read does."""
    steps = [(int(count), kind) for count, kind in re.findall(r"(\d+)(\D)", cigar)]
    track = np.zeros((3, sum(count for count, kind in steps if kind in "M=XD")), np.uint8)
    read, quality = codes_of(bases), np.frombuffer(qualities.encode(), np.uint8) - 33
    at = index = 0
    for count, kind in steps:
        if kind in "M=X":
            track[0, at : at + count] = quality[index : index + count]
            track[1, at : at + count] = read[index : index + count] ^ reference[at : at + count]
            track[2, at : at + count] = 1
        elif kind == "I":
            track[2, at - 1] += min(count, 100)
        at += count * (kind in "M=XD")
        index += count * (kind in "M=XIS")
    return track


def real_errors(name: str, spans: list[tuple[int, int]]) -> RealErrors:
    """Of HG002's reads within `spans` of GRCh38, away from its variants and from tracts."""
    bases = read_fasta(GRCH38)
    is_confident, is_plain = np.zeros((2, len(bases)), bool)
    for _, begin_text, end_text, *_ in map(str.split, CONFIDENT.read_text().splitlines()):
        is_confident[int(begin_text) : int(end_text)] = True
    for begin, end in spans:
        is_plain[begin:end] = is_confident[begin:end]
        for start, length, _ in tracts(bases, begin, end):
            is_plain[start - 1 : start + length] = False
    for site in hg002():
        is_plain[site.position - 5 : site.end + 5] = False

    reference = codes_of(bases)
    lengths = []
    tracks: tuple[list[Bytes], list[Bytes]] = ([], [])
    lines = shell(f"samtools view -F 0xF04 -q 5 longreads/{name} chr20:1-{spans[-1][1]}", VARIANTS)
    for _, flag, _, position, _, cigar, _, _, _, read, qualities, *_ in map(str.split, lines.splitlines()):
        start = int(position) - 1
        track = track_of(cigar, read, qualities, reference[start:])
        tracks[bool(int(flag) & 16)].append(track[:, is_plain[start : start + track.shape[1]]])
        lengths.append(len(read))
    return RealErrors(lengths, [np.concatenate(strand, axis=1) for strand in tracks])
