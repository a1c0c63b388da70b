"""Simulated HiFi and Nanopore samples of b37's chromosome 20, with a phased truth.

A read takes its qualities and scattered errors from a stretch of real reads. On top come the errors that
recur at one place, and so look like variants: miscounted tracts, and bases that one strand gets wrong.
"""

import random
import uuid
from pathlib import Path
from typing import NamedTuple

import numpy as np
from chromosome import Piece, b37, inputs_in, simulate_piece
from genomes import Inputs, aligned
from numpy.typing import NDArray
from people import Donor, Site, crowded_sites, haplotypes_of, long_indels, phased, read_fasta, spell
from real_errors import LETTERS, Bytes, codes_of, real_errors, tracts

SHORTEST_READ = 700
# The real Nanopore reads overhang their test slice, 5.050 to 5.075 Mb of GRCh38, on both sides.
NANOPORE_OVERHANGS = [(4_980_000, 5_049_000), (5_076_000, 5_140_000)]


class Platform(NamedTuple):
    """The figures are fitted to the real reads, within `spans`."""

    reads: str
    spans: list[tuple[int, int]]
    preset: str  # minimap2's.
    most_slips: float  # The share of reads that miscount a very long run of one base.
    half_length: float  # Of a run that half as many miscount.
    further_slips: float  # The chance that a miscount of a long run is by one more.
    hot_spots: float  # To a base of one strand.


PLATFORMS = {
    "hifi": Platform("hg002_hifi.bam", [(8_990_000, 9_049_000)], "map-hifi", 0.4, 11, 0.05, 0),
    "nanopore": Platform("hg002_ont.bam", NANOPORE_OVERHANGS, "map-ont", 0.78, 10.3, 0.5, 1 / 1800),
}


class Quirks:
    """What each place of the reference does to the reads of each strand, on both haplotypes: [2, bases]."""

    def __init__(self, platform: Platform, size: int, draw: np.random.Generator) -> None:
        def varying(shared: float, own: float) -> NDArray[np.float64]:
            return draw.normal(0, shared, size) + draw.normal(0, own, (2, size))

        self.hardness = varying(0.4, 0.4)  # Added to the log odds of a miscount.
        self.shortening = varying(0.5, 0.7)  # Added to the log odds that it is too short.
        is_hot = draw.random((2, size)) < platform.hot_spots
        is_hot |= is_hot[::-1] & (draw.random(size) < 0.15)
        self.hot_rate = is_hot * draw.beta(1.2, 3.5, (2, size))
        self.hot_error = draw.choice([2, 1, 3, -1, -2, 0], size, p=[0.5, 0.07, 0.07, 0.16, 0.08, 0.12])
        self.hot_quality = draw.uniform(6, 22, size)


def logistic(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(1 / (1 + np.exp(-log_odds)), np.float64)


class Haplotype:
    def __init__(self, bases: str, places: NDArray[np.int64], platform: Platform, quirks: Quirks) -> None:
        self.codes, self.places, self.platform, self.quirks = codes_of(bases), places, platform, quirks
        self.starts, self.lengths, self.periods = np.array(tracts(bases, 1, len(bases) - 1)).T
        # The length of a run of A or T that is as hard to count.
        self.like_run = np.where(
            self.periods == 1,
            self.lengths + np.isin(self.codes[self.starts], (1, 2)),
            4.3 + 1.1 * self.lengths / self.periods**2,
        )
        # The base behind a tract has the same place whatever the tract's length.
        behind = places[self.starts + self.lengths]
        odds = (self.like_run - platform.half_length) / 2 + quirks.hardness[:, behind]
        self.slip_rates = platform.most_slips * logistic(odds)
        self.short_shares = logistic(np.clip(2.4 - self.like_run / 6, 0, 0.8) + quirks.shortening[:, behind])

    def add_slips(
        self, track: Bytes, units: Bytes, begin: int, strand: int, draw: np.random.Generator
    ) -> None:
        quality, _, copies = track
        first, last = np.searchsorted(self.starts, (begin + 1, begin + len(units)))
        for i in first + np.flatnonzero(draw.random(last - first) < self.slip_rates[strand, first:last]):
            start, length, period = self.starts[i] - begin, self.lengths[i], self.periods[i]
            if start + length > len(units):
                continue
            size = period * draw.geometric(1 - self.platform.further_slips * min(self.like_run[i] / 14, 1.2))
            if draw.random() < self.short_shares[strand, i]:
                copies[start : start + min(size, length - period)] = 0
            else:
                copies[start + length - 1], units[start + length - 1] = 1 + min(size, 100), period
            if self.platform.hot_spots:  # A base caller doubts its miscounts of short runs.
                lower(quality[start - 1 : start + length], 0.9 * self.like_run[i] ** 2, draw)

    def add_hot_spots(self, track: Bytes, begin: int, strand: int, draw: np.random.Generator) -> None:
        """An error above 0 is another base, one below a deletion, and 0 an insertion."""
        quality, shifts, copies = track
        places = self.places[begin : begin + len(copies)]
        rates = self.quirks.hot_rate[strand, places]
        for at in np.flatnonzero(rates):
            if (chance := draw.random()) < 1.5 * rates[at]:  # Reads that get it right have doubts too.
                lower(quality[max(at - 2, 0) : at + 3], self.quirks.hot_quality[places[at]], draw)
            if chance >= rates[at]:
                continue
            if (error := self.quirks.hot_error[places[at]]) > 0:
                shifts[at] = error
            elif error < 0:
                copies[at : at - error] = 0
            else:
                copies[at] = 2

    def read(self, track: Bytes, begin: int, strand: int, draw: np.random.Generator) -> tuple[Bytes, Bytes]:
        """Its letters and qualities, as they are sequenced."""
        quality, shifts, copies = track
        units = draw.integers(1, 5, len(copies), np.uint8)  # An insertion repeats this many bases before it.
        self.add_slips(track, units, begin, strand, draw)
        self.add_hot_spots(track, begin, strand, draw)
        sources = np.repeat(np.arange(len(copies)), copies)
        qualities = quality[sources] + 33
        codes = (self.codes[begin : begin + len(copies)] ^ shifts)[sources]
        for index in np.flatnonzero(sources[1:] == sources[:-1]) + 1:
            codes[index] = codes[max(index - int(units[sources[index]]), 0)]
        return (LETTERS[3 - codes[::-1]], qualities[::-1]) if strand else (LETTERS[codes], qualities)


def lower(qualities: Bytes, usual: float, draw: np.random.Generator) -> None:
    np.minimum(qualities, int(np.clip(usual * draw.lognormal(0, 0.5), 3, 90)), out=qualities)


def stretch_of(tracks: Bytes, length: int, layers: int, draw: np.random.Generator) -> Bytes:
    """With the errors of as many real stretches as there are layers."""
    first, *others = (
        tracks[:, at : at + length] for at in draw.integers(0, tracks.shape[1] - length, layers)
    )
    track = first.copy()
    for quality, shifts, copies in others:
        track[0] = np.minimum(track[0], np.where(copies > 0, quality, 90))
        track[1] ^= shifts
        track[2] = np.where(track[2] == 1, copies, track[2])
    track[0] = np.maximum(track[0], 2)
    return track


def write_reads(
    path: Path, kind: str, bases: str, sites: list[Site], span: range, depth: int, layers: int, seed: int
) -> None:
    draw = np.random.default_rng(seed)
    platform = PLATFORMS[kind]
    real = real_errors(platform.reads, platform.spans)
    quirks = Quirks(platform, len(span), draw)
    spelt = (spell(bases, edits, span.start, span.stop) for edits in haplotypes_of(sites))
    haplotypes = [Haplotype(text, places - span.start, platform, quirks) for text, places in spelt]
    left = depth * len(span)
    with path.open("wb") as file:
        while left > 0:
            side, strand = map(int, draw.integers(0, 2, 2))
            size = len(haplotypes[side].codes)
            # Reads that were picked for covering a place are longer than most.
            length = int(real.lengths[draw.integers(len(real.lengths))] * draw.uniform(0.5, 1))
            start = int(draw.integers(-length, size))
            begin, end = max(start, 0), min(start + length, size)
            if end - begin < SHORTEST_READ:
                continue
            track = stretch_of(real.tracks[strand], end - begin, layers, draw)
            letters, qualities = haplotypes[side].read(track, begin, strand, draw)
            name = f"m/{left}/ccs" if kind == "hifi" else str(uuid.UUID(bytes=draw.bytes(16)))
            file.write(b"@%s\n%s\n+\n%s\n" % (name.encode(), letters.tobytes(), qualities.tobytes()))
            left -= end - begin


def draw_sites(bases: str, begin: int, end: int, rng: random.Random, *, is_crowded: bool) -> list[Site]:
    span = (bases, begin + 200, end - 400)
    more = (
        [*crowded_sites(*span, rng), *long_indels(*span, 40, rng)]
        if is_crowded
        else long_indels(*span, 3, rng)
    )
    return phased([*Donor().draw(*span, rng), *more], rng)


def aligner(kind: str) -> str:
    return f"minimap2 -ax {PLATFORMS[kind].preset} --secondary=no -K 30M"


def long_read_sample(
    kind: str, begin: int, end: int, depth: int = 30, *, layers: int = 1, is_crowded: bool = False
) -> Inputs:
    """Of the kind "hifi" or "nanopore". Two layers double the scattered errors."""

    def simulate(folder: Path, rng: random.Random) -> None:
        bases = read_fasta(b37())
        sites = draw_sites(bases, begin, end, rng, is_crowded=is_crowded)
        simulate_piece(folder, Piece(kind, begin, end, "true", aligner(kind)), bases, sites)
        span = range(begin, end)
        write_reads(folder / "reads.fq", kind, bases, sites, span, depth, layers, rng.getrandbits(32))

    name = f"{kind}-{begin}-{end}-{depth}x-{layers}" + "-crowded" * is_crowded
    return inputs_in(aligned(name, b37(), simulate, aligner(kind)))


def pbsim_sample(begin: int, end: int) -> Inputs:
    """For tests alone: 30x with 2% of errors, which fall anywhere, and qualities unlike a nanopore's."""
    command = (
        "pbsim --data-type CLR --model_qc /usr/share/pbsim/models/model_qc_clr --depth 15 --seed 1"
        " --accuracy-mean 0.98 --accuracy-sd 0.005 --difference-ratio 35:25:40"
        " --length-mean 12000 --length-sd 5000 haplotypes.fa && cat sd_*.fastq > reads.fq && rm sd_*"
    )

    def simulate(folder: Path, rng: random.Random) -> None:
        bases = read_fasta(b37())
        sites = draw_sites(bases, begin, end, rng, is_crowded=False)
        simulate_piece(folder, Piece("test", begin, end, command, aligner("nanopore")), bases, sites)

    return inputs_in(aligned(f"pbsim-{begin}-{end}", b37(), simulate, aligner("nanopore")))
