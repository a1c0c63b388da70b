import random
import subprocess

import pytest


class Genome:
    """A random reference in the test's folder, with made-up reads and truth, indexed by samtools."""

    def __init__(self, zoo, length=3000):
        self.zoo = zoo
        self.bases = "".join(random.Random(1).choices("ACGT", k=length))
        self.reads = []
        self.other_contigs = {}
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

    def add_read(self, start, cigar, bases, flag=0, mapq=60, qualities=None, group="a", **more):
        flag |= 16 * (len(self.reads) % 2)
        fields = [
            more.get("name", f"r{len(self.reads)}"),
            flag,
            more.get("contig", "chr1"),
            start,
            mapq,
            cigar,
        ]
        fields += [*more.get("mate", ("*", 0)), 0, bases, qualities or "I" * len(bases)]
        fields += [f"RG:Z:{group}"] * bool(group) + more.get("tags", [])
        self.reads.append("\t".join(map(str, fields)))

    def tile(self, first, last, step=4, length=100, **options):
        """Reads like the reference, which start from `first` to `last`."""
        for start in range(first, last + 1, step):
            self.add_read(start, f"{length}M", self.bases[start - 1 : start - 1 + length], **options)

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
        contigs = {"chr1": self.bases} | self.other_contigs
        self.zoo.write("ref.fa", "".join(f">{name}\n{bases}\n" for name, bases in contigs.items()))
        header = [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in contigs.items()]
        header += [f"@RG\tID:{group}" for group in groups]
        self.zoo.write("reads.sam", "\n".join([*header, *self.reads, ""]))
        self.run("samtools faidx ref.fa && samtools sort -o reads.bam reads.sam && samtools index reads.bam")
        lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tann"]
        lines += [f"chr1\t{at}\t.\t{ref}\t{alt}\t.\t.\t.\tGT\t{genotype}" for at, ref, alt, genotype in truth]
        self.zoo.write("truth.vcf", "\n".join([*lines, ""]))
        self.zoo.write("all.bed", f"chr1\t0\t{len(self.bases)}\n")

    def edit(self, file, script):
        """Runs sed on the reference or on the reads' SAM text, and indexes the result."""
        self.run(f"sed -i '{script}' {file} && samtools faidx ref.fa")
        self.run("samtools sort -o reads.bam reads.sam && samtools index reads.bam")

    def snp(self, position, genotype):
        """A record for `write`."""
        return position, self.bases[position - 1], self.other(position), genotype

    def score(self, **flags):
        labels = {"truth": "truth.vcf", "confident": "all.bed"}
        return self.zoo("eval", "variant.cnn", "--json", **(self.inputs | labels | flags))

    def train(self, *words, **flags):
        inputs = self.inputs | {"truth": "truth.vcf", "confident": "all.bed"}
        data = {f"data__train__{name}": path for name, path in inputs.items()}
        short = {"trainer__max_steps": 1, "model__scale": 0.1}
        return self.zoo("train", "variant.cnn", "-o", "run", "--overwrite", *words, **(data | short | flags))

    def predict(self, *words, **flags):
        return self.zoo("predict", "variant.cnn", *words, **(self.inputs | flags))

    def calls(self, **flags):
        """POS, REF, ALT and GT of what passes."""
        records = [
            line.split("\t") for line in self.predict(**flags).out.splitlines() if not line.startswith("#")
        ]
        return [(int(r[1]), r[3], r[4], r[9].split(":")[0]) for r in records if r[6] == "PASS"]


@pytest.fixture
def genome(zoo):
    return Genome(zoo)


@pytest.fixture
def long_genome(zoo):
    """Its windows meet behind the positions 1024 and 66,560."""
    return Genome(zoo, 70_000)


@pytest.fixture
def het(genome):
    """One heterozygous SNP, at 1000."""
    genome.cover(1000, 15)
    genome.cover(1000, 15, [(1000, genome.other(1000), 0)])
    genome.write()
    return genome
