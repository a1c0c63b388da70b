"""A simulator of Illumina reads with the faults of real ones."""

import random
from pathlib import Path

import numpy as np
from common import shell
from numpy.typing import NDArray
from people import VARIANTS, Haplotypes, repeats, slip, spell, substitution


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
