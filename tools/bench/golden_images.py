"""Compares zoo's images with DeepVariant's, and traces every row that differs to a realigned read."""

import gzip
import re
import struct
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Key = tuple[int, str, tuple[str, ...]]  # The position from 1, REF, and the ALTs asked about.
BASE, QUALITY, MAPPING, STRAND, SUPPORT, DIFFERS, INSERT = range(7)
CENTRE = 110


def fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """A protocol buffer's fields: integers, or else bytes."""
    at = 0

    def varint() -> int:
        nonlocal at
        end = next(i for i in range(at, len(message)) if message[i] < 128) + 1
        value = sum((byte & 127) << (7 * i) for i, byte in enumerate(message[at:end]))
        at = end
        return value

    while at < len(message):
        number, kind = divmod(varint(), 8)
        if kind == 0:
            yield number, varint()
        else:
            size = {1: 8, 5: 4}.get(kind) or varint()
            at += size
            yield number, message[at - size : at]


def read_examples(path: Path) -> dict[Key, dict[str, bytes]]:
    data, examples = gzip.decompress(path.read_bytes()), {}
    while data:
        (size,) = struct.unpack_from("<Q", data)
        entries = (dict(fields(entry)) for _, entry in fields(dict(fields(data[12 : 12 + size]))[1]))
        example = {entry[1].decode(): dict(fields(next(fields(entry[2]))[1]))[1] for entry in entries}
        variant = list(fields(example["variant/encoded"]))
        alts = [value.decode() for number, value in variant if number == 7]
        asked = tuple(alts[i] for i in example["alt_allele_indices/encoded"][2:])
        examples[dict(variant)[16] + 1, dict(variant)[6].decode(), asked] = example
        data = data[size + 16 :]
    return examples


def image_of(example: dict[str, bytes]) -> Image:
    return np.frombuffer(example["image/encoded"], np.uint8).reshape(100, 221, 7)


class BamRead:
    def __init__(self, line: str) -> None:
        name, flag, _, start, mapping, self.cigar, _, _, insert, bases, qualities = line.split("\t")[:11]
        self.name = f"{name}/{2 if int(flag) & 128 else 1}"
        self.start = int(start)
        self.marks = (
            254 * min(int(mapping), 60) // 60,
            240 if int(flag) & 16 else 70,
            254 * min(abs(int(insert)), 1000) // 1000,
        )
        codes = {"A": 250, "G": 180, "T": 100, "C": 30}
        self.pixels = [
            (codes.get(b, 0), 254 * min(ord(q) - 33, 40) // 40) for b, q in zip(bases, qualities, strict=True)
        ]

    def could_be(self, row: Image) -> bool:
        """Whether the row shows this read, however it is aligned."""
        if tuple(row.max(0)[[MAPPING, STRAND, INSERT]]) != self.marks:
            return False
        whole = bytes(value for pixel in self.pixels for value in pixel)
        runs = groupby(row[:, [BASE, QUALITY]].tolist(), key=lambda pixel: pixel[0] > 0)
        return all(bytes(value for pixel in run for value in pixel) in whole for drawn, run in runs if drawn)

    def as_aligned(self, site: int) -> list[list[int]]:
        """Its bases and qualities where the BAM file puts them."""
        columns: dict[int, tuple[int, int]] = {}
        position, index = self.start, 0
        for count, kind in re.findall(r"(\d+)(\D)", self.cigar):
            length = int(count)
            if kind == "M":
                columns |= {position + i: self.pixels[index + i] for i in range(length)}
            elif kind in "ID":
                columns[position - 1] = (0, self.pixels[index - (kind == "D")][1])
            position += length * (kind in "MD")
            index += length * (kind in "MIS")
        return [list(columns.get(site - CENTRE + column, (0, 0))) for column in range(221)]


@dataclass
class Comparison:
    key: Key
    is_drawn: bool
    rows: int = 0
    equal_rows: int = 0
    by_deepvariant: list[str] = field(default_factory=list)
    by_zoo: list[str] = field(default_factory=list)
    unexplained: list[str] = field(default_factory=list)
    is_equal: bool = False


def compare(
    key: Key, golden: Image, ours: Image | None, our_rows: list[Any], reads: list[BamRead]
) -> Comparison:
    """`our_rows` is what zoo explain lists."""
    theirs = [row for row in golden[5:] if row.any()]
    result = Comparison(
        key, ours is not None, len(theirs), is_equal=ours is not None and bool((ours == golden).all())
    )
    unmoved = {}
    for row in theirs:
        owners = [read for read in reads if read.could_be(row)]
        if in_place := [read for read in owners if read.as_aligned(key[0]) == row[:, :2].tolist()]:
            unmoved[in_place[0].name] = row.tobytes()
        elif owners:
            result.by_deepvariant.append(f"{owners[0].name} {owners[0].cigar}")
        else:
            result.unexplained.append("a golden row that is no read's")
    result.by_zoo = [
        f"{row['name']}/{row['mate']} {row['realigned_from'].split()[1]}"
        for row in our_rows
        if row["realigned_from"]
    ]
    moved = {read.split()[0] for read in result.by_deepvariant + result.by_zoo}
    if ours is None:
        result.unexplained += [] if moved else ["no candidate"]
        return result

    mine = {
        f"{row['name']}/{row['mate']}": pixels.tobytes()
        for row, pixels in zip(our_rows, ours[5:], strict=False)
    }
    result.equal_rows = len(set(mine.values()) & {row.tobytes() for row in theirs})
    shared = [name for name in unmoved if name in mine and name not in moved]
    result.unexplained += [f"{name} is drawn differently" for name in shared if mine[name] != unmoved[name]]
    # A read can be realigned out of one of the images, but only if its alignment left room for that.
    for read in reads:
        if (read.name in mine) != (read.name in unmoved) and read.name not in moved:
            pixels = np.frombuffer(mine.get(read.name) or unmoved[read.name], np.uint8).reshape(221, 7)
            is_perfect = re.fullmatch(r"\d+M", read.cigar) and pixels[:, DIFFERS].max() < 254
            reason = result.by_deepvariant if read.name in mine else result.by_zoo
            (result.unexplained if is_perfect else reason).append(
                f"{read.name} {read.cigar} (out of the image)"
            )
    if (golden[:5] != ours[:5]).any() or not (result.is_equal or result.by_deepvariant or result.by_zoo):
        result.unexplained.append("the images differ")
    return result


def compare_all(
    variants: Path, ours: Path, explain: Callable[[int], list[Any]], every: int = 1
) -> list[Comparison]:
    golden, drawn = (
        read_examples(variants / "deepvariant/golden.calling_examples.tfrecord.gz"),
        read_examples(ours),
    )
    view = ["samtools", "view", "-F", "0xF04", str(variants / "na12878/reads.bam"), "chr20:9999800-10010200"]
    reads = [
        BamRead(line)
        for line in subprocess.run(view, capture_output=True, text=True, check=True).stdout.splitlines()
    ]
    results = [
        compare(
            key,
            image_of(golden[key]),
            image_of(drawn[key]) if key in drawn else None,
            explain(key[0]),
            [read for read in reads if -220 < read.start - key[0] < 120],
        )
        for key in list(golden)[::every]
    ]
    # A read that was moved out of one image shows as moved in a neighbour's.
    moved = {read.split()[0] for result in results for read in result.by_deepvariant}
    for result in results:
        seen = [
            read for read in result.unexplained if "out of the image" in read and read.split()[0] in moved
        ]
        result.by_deepvariant += seen
        result.unexplained = [read for read in result.unexplained if read not in seen]
    return results
