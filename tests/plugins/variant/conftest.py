import random
import subprocess

import pytest


class Genome:
    """A random reference in the test's folder, with made-up reads and truth, indexed by samtools."""

    def __init__(self, zoo, length=3000):
        self.zoo = zoo
        self.bases = "".join(random.Random(1).choices("ACGT", k=length))
        self.reads = []
        self.inputs = {"reads": "reads.bam", "reference": "ref.fa"}

    def run(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.zoo.folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        assert not done.stderr
        return done.stdout

    def other(self, position):
        return "CGTA"["ACGT".index(self.bases[position - 1])]

    def put(self, position, bases):
        self.bases = self.bases[: position - 1] + bases + self.bases[position - 1 + len(bases) :]

    def add_read(self, start, cigar, bases, flag=0, mapq=60, qualities=None, group="a"):
        flag |= 16 * (len(self.reads) % 2)
        quality = qualities or "I" * len(bases)
        self.reads.append(
            f"r{len(self.reads)}\t{flag}\tchr1\t{start}\t{mapq}\t{cigar}\t*\t0\t0\t{bases}\t{quality}\tRG:Z:{group}"
        )

    def cover(self, position, count, edits=(), **options):
        """Reads over `position`. An edit is a position from 1, its new bases, and how many go behind it."""
        for i in range(count):
            start = at = max(position - 25 - 3 * i % 50, 1)
            cigar, bases, matched = "", "", 0
            for place, text, deleted in edits:
                bases += self.bases[at - 1 : place - 1] + text
                matched += place - at + 1
                if deleted or len(text) > 1:
                    cigar += f"{matched}M" + (f"{deleted}D" if deleted else f"{len(text) - 1}I")
                    matched = 0
                at = place + 1 + deleted
            tail = self.bases[at - 1 : max(start + 99, at + 20)]
            self.add_read(start, f"{cigar}{matched + len(tail)}M", bases + tail, **options)

    def write(self, groups=("a\tSM:ann",), truth=()):
        self.zoo.write("ref.fa", f">chr1\n{self.bases}\n")
        header = [f"@SQ\tSN:chr1\tLN:{len(self.bases)}", *(f"@RG\tID:{group}" for group in groups)]
        self.zoo.write("reads.sam", "\n".join([*header, *self.reads, ""]))
        self.run("samtools faidx ref.fa && samtools sort -o reads.bam reads.sam && samtools index reads.bam")
        lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tann"]
        lines += [f"chr1\t{at}\t.\t{ref}\t{alt}\t.\t.\t.\tGT\t{genotype}" for at, ref, alt, genotype in truth]
        self.zoo.write("truth.vcf", "\n".join([*lines, ""]))
        self.zoo.write("all.bed", f"chr1\t0\t{len(self.bases)}\n")

    def predict(self, *words, **flags):
        return self.zoo("predict", "variant.cnn", *words, **(self.inputs | flags))

    def calls(self, **flags):
        """POS, REF, ALT and GT of what passes."""
        records = [
            line.split("\t") for line in self.predict(**flags).out.splitlines() if not line.startswith("#")
        ]
        return [(int(r[1]), r[3], r[4], r[9][:3]) for r in records if r[6] == "PASS"]


@pytest.fixture
def genome(zoo):
    return Genome(zoo)


@pytest.fixture
def het(genome):
    """One heterozygous SNP, at 1000."""
    genome.cover(1000, 15)
    genome.cover(1000, 15, [(1000, genome.other(1000), 0)])
    genome.write()
    return genome
