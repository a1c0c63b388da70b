"""Every read, region and true variant is accounted for, and memory does not grow with the genome."""

import random
from collections import Counter

import pytest

UNTIDY_READS = {
    "of no known sample": [{"group": None}, {"group": "undeclared"}],
    "of another sample": [{"group": "b"}],
    "unmapped": [{"flag": 4}],
    "secondary or supplementary": [{"flag": 256}, {"flag": 2048}],
    "failing quality checks": [{"flag": 512}],
    "marked as duplicate": [{"flag": 1024}],
    "with a mate on another contig": [{"flag": 65, "mate": ("chr2", 1)}],
    "below reads.min_mapping_quality": [{"mapq": 4}],
    "without bases or qualities": [{"qualities": "*"}],
    "used": [{}, {"flag": 65}, {"mapq": 5}] * 5,
}


def counts_of(report, name):
    (account,) = (account for account in report["inputs"] if account["input"].endswith(name))
    assert account["read"] == account["used"] + sum(account["left_out"].values())
    return Counter(account["left_out"] | {"used": account["used"]})


@pytest.mark.parametrize("seed", [1, 2])
def test_the_counts_are_those_of_the_generator_and_of_samtools(long_genome, seed):
    genome, draw = long_genome, random.Random(seed)
    genome.other_contigs["chr2"] = "ACGT" * 50
    kinds = [(reason, options) for reason, ways in UNTIDY_READS.items() for options in ways]
    sites = [900, 1024, 2500, 66_400, 66_560, 66_700]
    reads = []
    for position in sites:
        for _ in range(draw.randrange(60, 120)):
            reason, options = draw.choice(kinds)
            start, length = position - draw.randrange(100), draw.randrange(101, 150)
            bases = list(genome.bases[start - 1 : start - 1 + length])
            bases[position - start] = genome.other(position)
            genome.add_read(start, f"{length}M", "".join(bases), **options)
            reads.append((reason, range(start, start + (1 if reason == "unmapped" else length))))
    unplaced = draw.randrange(1, 9)
    for _ in range(unplaced):
        genome.add_read(0, "*", "ACGT", flag=4, mapq=0, contig="*")

    cuts = sorted(draw.sample([*range(800, 1200), *range(66_300, 66_800)], 12))
    spans = [*zip(cuts[::2], cuts[1::2], strict=True), (2400, 2600), (2450, 2550), (66_690, 66_710)]
    spans = [(begin, min(end, begin + 300)) for begin, end in spans]
    wanted = {at for begin, end in spans for at in range(begin + 1, end + 1)}
    genome.zoo.write("plain.bed", "".join(f"chr1\t{begin}\t{end}\n" for begin, end in spans))
    lines = {
        "not a region": ["", "# note"],
        "contig not in the reference": ["chrUn 1 9"],
        "no base": ["chr1 5 5"],
    }
    lines = {reason: draw.choices(texts, k=draw.randrange(1, 4)) for reason, texts in lines.items()}
    lines["used"] = [f"chr1\t{begin}\t{end}" for begin, end in spans]
    shuffled = [line for texts in lines.values() for line in texts]
    draw.shuffle(shuffled)
    genome.zoo.write("some.bed", "\n".join([*shuffled, ""]))

    vague = [genome.snp(2420, "./."), genome.snp(2430, "0/1/1"), (2440, genome.bases[2439], "<DEL>", "0/1")]
    truth = [genome.snp(position, "1/1") for position in sites] + vague
    genome.write(groups=("a\tSM:ann", "b\tSM:bob"), truth=truth)
    genome.run(
        "printf 'chrUn\t50\t.\tA\tC\t.\t.\t.\tGT\t0/1\nchr1\t7\t.\tN\tC\t.\tlow\t.\tGT\t0/1\n' >> truth.vcf"
    )
    in_regions = Counter(reason for reason, span in reads if wanted.intersection(span))
    assert in_regions.total() == int(genome.run("samtools view -c -L plain.bed reads.bam"))

    def predicted(**flags):
        return genome.predict("--json", "-o", "calls.vcf", reads__sample="ann", **flags).json()

    whole = counts_of(predicted(), "reads.bam")
    assert whole == Counter(reason for reason, _ in reads) + Counter(unmapped=unplaced)
    assert whole.total() == int(genome.run("samtools view -c reads.bam"))
    assert sum((counts_of(predicted(shard=f"{i}/2"), "reads.bam") for i in range(2)), Counter()) == whole

    scored = [genome.score(confident="some.bed", reads__sample="ann").json() for _ in ("new", "cached")]
    trained = genome.train("--json", data__train__confident="some.bed", reads__sample="ann").json()
    assert counts_of(predicted(regions="some.bed"), "reads.bam") == in_regions
    for report in (*scored, trained):
        assert counts_of(report, "reads.bam") == in_regions
        assert counts_of(report, "some.bed") == {reason: len(texts) for reason, texts in lines.items()}
        assert counts_of(report, "truth.vcf") == Counter(
            {
                "used": len(wanted.intersection(sites)),
                "not in a confident region": len(set(sites) - wanted),
                "no genotype of one or two alleles": 2,
                "symbolic or unknown allele": 1,
                "contig not in the reference": 1,
                "filtered": 1,
            }
        )


def test_thinned_reads_are_counted_once(het):
    het.cover(1024, 3000)
    het.write()
    counts = counts_of(het.predict("--json", "-o", "calls.vcf").json(), "reads.bam")
    assert counts.total() == 3030
    assert counts["beyond reads.max_starts"] > 1500


def test_a_site_is_held_out_at_all_depths_and_in_all_samples(genome):
    sites = range(200, 1900, 200)
    for position in sites:
        genome.cover(position, 40, [(position, genome.other(position), 0)])
    genome.write(truth=[genome.snp(position, "1/1") for position in sites])
    genome.run("sed s/chr1/1/ reads.sam | samtools sort --write-index -o bare.bam")
    genome.run(
        "for f in ref.fa truth.vcf all.bed; do sed s/chr1/1/ $f > bare.$f; done; samtools faidx bare.ref.fa"
    )
    names = {"reads": "bam", "reference": "ref.fa", "truth": "truth.vcf", "confident": "all.bed"}
    second = [f"--data.train.{name}=bare.{ending}" for name, ending in names.items()]
    assert " 6 of the 54 training examples are held out" in genome.train(*second, data__holdout=0.1).err


def test_a_long_contig_and_its_truth_are_scored_within_the_budget(het):
    length, step = 100_000_000, 200
    het.other_contigs["long"] = "ACGT" * (length // 4)
    het.write(truth=[het.snp(1000, "0/1")])
    with (het.zoo.folder / "truth.vcf").open("a") as truth:
        truth.writelines(f"long\t{at}\t.\tA\tC\t.\t.\t.\tGT\t0/1\n" for at in range(1, length, step))
    het.run(f"printf 'long\t0\t{length}\n' >> all.bed")
    labels = {"truth": "truth.vcf", "confident": "all.bed"}
    result, peak = het.zoo.measured("eval", "variant.cnn", "--json", memory="250M", **het.inputs, **labels)
    assert (result.json()["snp_tp"], result.json()["snp_fn"]) == (1, length // step)
    assert peak < 250
