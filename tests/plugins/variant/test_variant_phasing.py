"""Phasing and haplotags, on made-up reads whose haplotypes are known, and beside WhatsHap on real ones."""

import random
import struct
import sys
from collections import defaultdict

import pytest

WHATSHAP = f"{sys.executable} -m whatshap"


class Person:
    """Two haplotypes on a Genome. A read's name starts with its haplotype's letter."""

    def __init__(self, genome):
        self.genome = genome
        self.edits = {"a": [], "b": []}

    def inherit(self, sides, position, text=None, deleted=0):
        for side in sides:
            self.edits[side].append((position, text or self.genome.other(position), deleted))

    def read(self, side, start, length, name=None, more=(), **options):
        reference, at, cigar, bases = self.genome.bases, start, "", ""
        for position, text, deleted in sorted([*self.edits[side], *more]):
            if start <= position < start + length - deleted - 1:
                bases += reference[at - 1 : position - 1] + text
                cigar += f"{position - at + 1}M" + f"{deleted}D" * (deleted > 0)
                cigar += f"{len(text) - 1}I" * (len(text) > 1)
                at = position + 1 + deleted
        tail = reference[at - 1 : start + length - 1]
        name = f"{side}{name or len(self.genome.reads)}"
        self.genome.add_read(start, f"{cigar}{len(tail)}M", bases + tail, name=name, **options)

    def pairs(self, first, last, insert=400):
        for start in range(first, last, 7):
            side = "ab"[start % 2]
            self.read(side, start, 100, name=f"p{start}")
            self.read(side, start + insert - 100, 100, name=f"p{start}")

    def long_reads(self, first, last, length=8000, step=301):
        for start in range(first, last, step):
            self.read("ab"[start % 2], start, min(length, len(self.genome.bases) - start))


def phases(genome, *words, **flags):
    """POS, GT and PS of what passes, as bcftools reads them."""
    genome.predict("-o", "phased.vcf", *words, call__phase=True, **flags)
    lines = genome.run("bcftools query -i 'FILTER=\"PASS\"' -f '%POS [%GT %PS]\\n' phased.vcf").splitlines()
    return [(int(at), gt, ps) for at, gt, ps in map(str.split, lines)]


def tags(genome, arguments):
    """The name, HP and PS of each read."""
    found = []
    for line in genome.run(f"samtools view {arguments}").splitlines():
        fields = line.split("\t")
        values = {tag[:2]: tag[5:] for tag in fields[11:]}
        found.append((fields[0], values.get("HP"), values.get("PS")))
    return found


@pytest.fixture
def pairs(genome):
    """Only mates link most of its sites, and nothing links 1100 to 1900, or 2700 to any."""
    genome.put(800, "GATTACAGG")
    genome.put(1100, "CAGTC")
    genome.put(2200, "A")
    person = Person(genome)
    person.inherit("b", 500)
    person.inherit("ab", 650)
    person.inherit("a", 800, "G", 4)
    person.inherit("b", 1100, "CTTG")
    person.inherit("a", 1900)
    person.inherit("b", 2200, "T")
    person.inherit("a", 2200, "C")
    person.inherit("b", 2700)
    person.pairs(1, 2600)
    genome.write()
    return person


PHASED_PAIRS = [
    (500, "0|1", "500"),
    (650, "1/1", "."),
    (800, "1|0", "500"),
    (1100, "0|1", "500"),
    (1900, "0|1", "1900"),
    (2200, "2|1", "1900"),
    (2700, "0/1", "."),
]


def test_mates_phase_snps_and_indels_and_nothing_else_changes(pairs):
    genome = pairs.genome
    assert phases(genome) == PHASED_PAIRS
    genome.predict("-o", "plain.vcf")
    query = "bcftools query -f '%POS %REF %ALT %QUAL %FILTER [%GQ %DP %AD %PL]\\n'"
    assert genome.run(f"{query} phased.vcf") == genome.run(f"{query} plain.vcf")
    result = genome.predict("--json", call__phase=True)
    assert "Phased 5 of 6 heterozygous calls, in 2 blocks." in result.err
    assert '"2|1"' in result.out


@pytest.mark.parametrize("name", ["x.vcf.gz", "x.g.vcf.gz", "x.bcf"])
def test_phased_files_are_valid(pairs, name):
    genome = pairs.genome
    genome.predict("-o", name, call__phase=True)
    assert genome.run(f"bcftools query -r chr1:1100 -f '[%GT %PS]' {name}") == "0|1 500"
    genome.run(f"bcftools norm --check-ref e -f ref.fa -o /dev/null {name} 2>&1")
    if name == "x.vcf.gz":
        report = genome.run(f"vcf-validator {name} 2>&1")
        assert "chr1:" not in report, report


def test_haploid_calls_have_no_phase(pairs):
    assert all("|" not in gt and ps == "." for _, gt, ps in phases(pairs.genome, call__ploidy=1))


def test_a_chimera_is_outvoted_and_a_site_that_fits_neither_haplotype_stays_unphased(genome):
    person = Person(genome)
    person.inherit("a", 900)
    person.inherit("b", 1500)
    for i in range(40):
        person.read("ab"[i % 2], 500 + i, 1400, more=[(1200, genome.other(1200), 0)] * (i % 4 in (1, 2)))
    person.read("a", 600, 1400, more=[(1500, genome.other(1500), 0)])
    genome.write()
    assert phases(genome) == [(900, "0|1", "900"), (1200, "0/1", "."), (1500, "1|0", "900")]


def test_a_block_goes_on_through_many_windows_and_ends_with_its_contig(genome):
    rng = random.Random(2)
    genome.bases = "".join(rng.choices("ACGT", k=290_000))
    genome.other_contigs["chr2"] = genome.bases[:9000]
    person = Person(genome)
    sides = {position: rng.choice("ab") for position in range(3000, 282_000, 2100)}
    for position, side in sides.items():
        person.inherit(side, position)
    person.long_reads(1, 284_000, step=401)
    for start in range(100, 130):
        person.read("ab"[start % 2], start + 4000, 4000, contig="chr2")
    genome.write()

    def expected(first, positions):
        return [(at, "0|1" if sides[at] == sides[first] else "1|0", str(first)) for at in positions]

    whole = expected(3000, sides) + expected(5100, [5100, 7200])
    assert phases(genome, threads=1) == whole
    assert phases(genome, threads=2, call__haplotags="tagged.bam") == whole
    on_first = {(name[0], hp, ps) for name, hp, ps in tags(genome, "tagged.bam chr1:4000-280000")}
    assert on_first == {(sides[3000], "2", "3000"), ("b" if sides[3000] == "a" else "a", "1", "3000")}
    assert {ps for _, _, ps in tags(genome, "tagged.bam chr2")} == {"5100"}

    # These reads overlap two windows, or two regions, and are written once.
    regions = "chr1:60001-70000 chr1:72001-73000 chr2:1-5000"
    genome.predict(call__phase=True, call__haplotags="part.bam", regions=regions)
    assert [read[0] for read in tags(genome, "part.bam")] == [
        read[0] for read in tags(genome, f"-M reads.bam {regions}")
    ]


@pytest.mark.parametrize("reads", ["reads.bam", "reads.cram"])
def test_haplotags_keep_every_read_and_replace_older_tags(pairs, reads):
    genome = pairs.genome
    pairs.read("a", 1300, 100, name="old", tags=["HP:i:2", "PS:i:7"])
    pairs.read("a", 450, 100, name="duplicate", flag=1024)
    genome.add_read(0, "*", "ACGT", flag=4, mapq=0, contig="*")
    genome.write()
    genome.run("samtools view -C -T ref.fa -o reads.cram reads.bam && samtools index reads.cram")
    assert phases(genome, reads=reads, call__haplotags="tagged.bam") == PHASED_PAIRS
    columns = "| cut -f 1-11"
    assert genome.run(f"samtools view tagged.bam {columns}") == genome.run(
        f"samtools view -T ref.fa {reads} {columns}"
    )
    by_name = defaultdict(set)
    for name, hp, ps in tags(genome, "tagged.bam chr1"):
        by_name[name].add((name[0], hp, ps))
    assert all(len(mates) == 1 for mates in by_name.values())
    assert by_name["aold"] == by_name["aduplicate"] == {("a", None, None)}
    tagged = {tag for mates in by_name.values() for tag in mates if tag[1]}
    assert tagged == {("a", "1", "500"), ("b", "2", "500"), ("a", "2", "1900"), ("b", "1", "1900")}
    assert not list(genome.zoo.folder.glob(".*partial*"))


def test_what_cannot_be_phased_or_tagged_is_refused(pairs):
    genome = pairs.genome
    before = (genome.zoo.folder / "reads.bam").read_bytes()
    for flags, message in [
        ({"shard": "0/2"}, "--shard"),
        ({"call__haplotags": "./reads.bam"}, "would replace the reads"),
        ({"call__haplotags": "tagged.cram"}, "ends in .bam"),
        ({"call__haplotags": "nowhere/tagged.bam"}, "does not exist"),
        ({"call__haplotags": "tagged.bam", "call__phase": False}, "call.phase"),
    ]:
        assert message in genome.predict("-o", "x.vcf", code=2, **({"call__phase": True} | flags)).err
    assert "no effect" in genome.score(call__phase=True, code=2).err
    genome.run("samtools view -b -s 1.5 -o one.bam -U two.bam reads.bam && samtools index -M one.bam two.bam")
    lanes = {"reads": "one.bam", "call__haplotags": "tagged.bam", "call__phase": True}
    other = {"call__haplotags": "one.bam", "call__phase": True}
    assert "which zoo did not write" in genome.predict(code=2, **other).err
    for _ in range(2):
        genome.predict(call__haplotags="again.bam", call__phase=True)
    assert "samtools merge" in genome.predict("--reads=two.bam", code=2, **lanes).err
    assert (genome.zoo.folder / "reads.bam").read_bytes() == before
    assert not (genome.zoo.folder / "x.vcf").exists()


def test_long_reads_are_drawn_by_haplotype(genome):
    person = Person(genome)
    for side, position in (("a", 700), ("b", 1200), ("a", 1900)):
        person.inherit(side, position)
    for i in range(20):
        person.read("ab"[i % 2], 500 + i, 1700)
    person.read("a", 1180, 100)  # It agrees with the reference, as the other reads of "a" do.
    person.read("a", 1203, 650)  # It has no marker.
    genome.write()
    image = {"image__channels": "haplotype", "image__width": 11, "image__height": 30}
    genome.zoo("export", "variant.cnn", "-o", "x.tfrecord", regions="chr1:1200", **genome.inputs, **image)
    record = (genome.zoo.folder / "x.tfrecord").read_bytes()
    assert len(record) == 16 + struct.unpack("<Q", record[:8])[0]
    assert bytes(6 * 11) + bytes([127] * 10 * 11 + [254] * 11 * 11) + bytes(3 * 11) in record


def test_real_hifi_reads_are_phased_and_tagged_as_by_whatshap(genome, real_data):
    folder = real_data / "variants"
    reads = folder / "longreads/hg002_hifi.bam"
    genome.run(f"gzip -dc '{folder}/ref/grch38.chr20_10M.fa.gz' > ref.fa && samtools faidx ref.fa")
    inputs = {"reads": reads, "regions": "chr20:9000001-9050000"}
    ours = {at: gt for at, gt, _ in phases(genome, call__haplotags="ours.bam", **inputs) if "|" in gt}
    genome.predict("-o", "plain.vcf", **inputs)
    genome.run(
        f"{WHATSHAP} phase -r ref.fa --only-snvs --ignore-read-groups -o theirs.vcf plain.vcf '{reads}' 2>&1"
    )
    lines = genome.run("bcftools query -f '%POS [%GT]\\n' theirs.vcf").splitlines()
    theirs = {int(at): gt for at, gt in map(str.split, lines) if "|" in gt}
    shared = ours.keys() & theirs.keys()
    assert len(shared) >= 0.95 * len(theirs) > 20
    assert len({ours[at] == theirs[at] for at in shared}) == 1

    genome.run("bcftools view -Oz -o phased.vcf.gz phased.vcf && bcftools index -t phased.vcf.gz")
    genome.run(
        f"{WHATSHAP} haplotag -r ref.fa --ignore-read-groups -o theirs.bam phased.vcf.gz ours.bam 2>&1"
    )
    both = [(a, b) for a, b in zip(tags(genome, "ours.bam"), tags(genome, "theirs.bam"), strict=True) if b[1]]
    assert sum(a == b for a, b in both) >= 0.9 * len(both) > 50
    assert all(a == b for a, b in both if a[1])
