"""Long indels, from reads that bwa has aligned."""

import random

import pytest

PLACES = range(1500, 40_000, 1500)


def sequence(genome, haplotypes, seed=1):
    """Pairs of 150 bases at 30x, with a wrong base in every 300."""
    rng = random.Random(seed)
    ends = ([], [])
    for haplotype in haplotypes:
        for _ in range(len(haplotype) // 20):
            start = rng.randrange(len(haplotype) - 500)
            fragment = haplotype[start : start + rng.randint(350, 500)]
            reverse = fragment[::-1].translate(str.maketrans("ACGT", "TGCA"))
            for reads, text in zip(ends, (fragment, reverse), strict=True):
                bases = "".join(rng.choice("ACGT") if rng.random() < 0.0045 else base for base in text[:150])
                reads.append(f"@r{len(reads)}\n{bases}\n+\n{'F' * 150}\n")
    genome.write()
    for name, reads in zip(("1.fq", "2.fq"), ends, strict=True):
        genome.zoo.write(name, "".join(reads))
    genome.run(
        "(bwa index ref.fa && bwa mem -R '@RG\\tID:a\\tSM:ann' ref.fa 1.fq 2.fq) 2> bwa.log"
        " | samtools sort -o reads.bam && samtools index reads.bam"
    )


def with_indels(bases, kind):
    """One of 20 to 120 bases at each of PLACES."""
    rng = random.Random(kind)
    for index, place in reversed(list(enumerate(PLACES))):
        size = 20 + 100 * index // (len(PLACES) - 1)
        added = {
            "insertion": "".join(rng.choices("ACGT", k=size)),
            "duplication": bases[place : place + size],
        }
        bases = bases[:place] + added.get(kind, "") + bases[place + size * (kind == "deletion") :]
    return bases


def spelt(bases, calls):
    for position, ref, alt, _ in reversed(calls):
        assert bases[position - 1 :].startswith(ref)
        bases = bases[: position - 1] + alt + bases[position - 1 + len(ref) :]
    return bases


@pytest.mark.parametrize("kind", ["deletion", "insertion", "duplication"])
@pytest.mark.parametrize("genotype", ["0/1", "1/1"])
def test_long_indels_spell_the_haplotype_that_was_sequenced(long_genome, kind, genotype):
    genome = long_genome
    genome.bases = genome.bases[:41_000]
    changed = with_indels(genome.bases, kind)
    sequence(genome, [genome.bases if genotype == "0/1" else changed, changed])
    inside = "chr1:1000-40000"  # Reads thin out towards the ends.
    calls = genome.calls(regions=inside)
    assert len(calls) == len(PLACES)
    assert spelt(genome.bases, calls) == changed
    assert sum(call[3] != genotype for call in calls) <= 1  # Few reads span the longest duplications.
    assert len(genome.calls(regions=inside, reads__realign=False)) != len(PLACES)

    genome.predict("-o", "calls.vcf")
    assert "/0/0/0" in genome.run("bcftools norm -f ref.fa -c e calls.vcf 2>&1 > normal.vcf")


def test_an_expanded_repeat_is_one_insertion_and_any_region_gives_the_same_call(genome):
    genome.put(1500, "T" + "CAG" * 8 + "T")
    sequence(genome, [genome.bases, genome.bases[:1500] + "CAG" * 16 + genome.bases[1500:]])
    assert genome.calls() == [(1500, "T", "T" + "CAG" * 16, "0/1")]
    whole = [line for line in genome.predict().out.splitlines() if line.startswith("chr1\t1500\t")]
    for region in ("chr1:1500-1500", "chr1:1-1500", "chr1:1500-3000"):
        assert whole[0] in genome.predict(regions=region).out


def test_adapters_that_many_reads_share_are_no_insertion(genome):
    genome.tile(800, 1100)
    for start in range(931, 961, 2):
        clip = start - 901
        adapter = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCACATCACGATCTCGTATGCCGTCTTCTGCTTG"
        genome.add_read(start, f"{100 - clip}M{clip}S", genome.bases[start - 1 : 1000] + adapter[:clip])
    genome.write()
    assert genome.calls() == []


def write_site(genome, removed, added):
    record = f"chr1\t1500\t.\t{genome.bases[1499 : 1500 + removed]}\t{genome.bases[1499]}{added}\t.\t.\t."
    genome.zoo.write(
        "sites.vcf", f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n{record}\n"
    )


def test_a_replaced_stretch_is_one_call_and_is_found_as_a_given_site(genome):
    other = "".join(random.Random(5).choices("ACGT", k=40))
    changed = genome.bases[:1500] + other + genome.bases[1550:]
    sequence(genome, [genome.bases, changed])
    calls = genome.calls(regions="chr1:1000-2000")
    assert spelt(genome.bases, calls) == changed
    assert {call[3] for call in calls} == {"0/1"}
    write_site(genome, 50, other)
    assert [call[3] for call in genome.calls(call__sites="sites.vcf")] == ["0/1"]


def test_a_given_insertion_counts_the_reads_that_end_within_it(genome):
    added = "".join(random.Random(6).choices("ACGT", k=120))
    sequence(genome, [genome.bases, genome.bases[:1500] + added + genome.bases[1500:]])
    write_site(genome, 0, added)
    found, given = (
        genome.predict(regions="chr1:1400-1600", **flags).out.split("\t")[-1].split(":")
        for flags in ({}, {"call__sites": "sites.vcf"})
    )
    assert given[0] == found[0] == "0/1"
    assert given[3].split(",")[1] == found[3].split(",")[1]


def test_a_deletion_just_before_an_amplicons_adapter_is_found(genome):
    genome.put(1080, "GA")
    genome.put(1180, "T")
    adapter = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCACATCACGATCTCGTATG"
    for _ in range(20):
        genome.add_read(1001, "80M70S", genome.bases[1000:1080] + genome.bases[1180:1200] + adapter)
    genome.write()
    assert genome.calls() == [(1080, genome.bases[1079:1180], "G", "1/1")]
