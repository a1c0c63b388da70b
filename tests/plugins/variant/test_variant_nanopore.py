"""variant.nanopore, and which reads each model takes."""

import random

import pytest

ONT = ["a\tSM:ann\tPL:ONT"]
LENGTH = 12_000


def add_nanopore_reads(genome, error_rate=0.01):
    """30x of two haplotypes. Wrong bases have poor qualities, and runs of one base often come out short."""
    draw = random.Random(3)
    genome.bases = "".join(draw.choices("ACGT", k=LENGTH))
    runs = range(1200, LENGTH - 1000, 1500)
    for at in runs:
        genome.put(at, "C" + "A" * 9 + "G")
    sides = {at: draw.choice([(0,), (1,), (0, 1)]) for at in range(1000, LENGTH - 1000, 500)}
    gap = next(at for at in range(5100, 5150) if len(set(genome.bases[at - 1 : at + 3])) == 4)
    for read in range(90):
        start, side = read * 170 - 3500, read // 2 % 2
        deleted = {at + 1 for at in runs if draw.random() < 0.2} | set(
            range(gap + 1, gap + 4) if side else ()
        )
        bases, qualities, cigar = "", "", ""
        span = range(max(start, 1), min(start + 5000, LENGTH))
        for at in span:
            is_wrong = draw.random() < error_rate
            if (at in deleted or (is_wrong and draw.random() < 0.5)) and span[0] < at < span[-1]:
                cigar += "1D"
                continue
            base = genome.other(at) if side in sides.get(at, ()) else genome.bases[at - 1]
            bases += draw.choice("ACGT".replace(base, "")) if is_wrong else base
            qualities += chr(33 + (draw.randint(4, 14) if is_wrong else draw.randint(25, 40)))
            cigar += "1M"
        genome.add_read(span[0], cigar, bases, qualities=qualities)
    snps = [genome.snp(at, "1/1" if len(both) == 2 else "0/1") for at, both in sides.items()]
    return sorted([*snps, (gap, genome.bases[gap - 1 : gap + 3], genome.bases[gap - 1], "0/1")])


def predict(genome, *words, **flags):
    return genome.zoo("predict", "variant.nanopore", *words, **(genome.inputs | flags))


def passing(genome, vcf):
    """POS, REF, ALT and GT, as bcftools reads them."""
    text = genome.run(f"bcftools query -i 'FILTER=\"PASS\"' -f '%POS %REF %ALT [%GT]\\n' {vcf}")
    return [(int(at), *rest) for at, *rest in map(str.split, text.splitlines())]


def test_variants_are_told_from_miscounted_runs(genome):
    truth = add_nanopore_reads(genome)
    genome.write(groups=ONT)
    assert "warning" not in predict(genome, "-o", "calls.vcf").err
    assert passing(genome, "calls.vcf") == truth
    assert "\tRefCall\t" in (genome.zoo.folder / "calls.vcf").read_text()
    genome.run("bcftools norm --check-ref e -f ref.fa -o norm.vcf calls.vcf 2>&1")
    assert not genome.run("vcf-validator calls.vcf 2>&1 | grep -v 'recommended' || true")


def test_the_illumina_model_names_the_nanopore_one(genome):
    add_nanopore_reads(genome)
    genome.write(groups=ONT)
    assert "Use variant.nanopore." in genome.predict(code=2).err
    assert "Use variant.nanopore." in genome.predict(reads__type="nanopore", code=2).err


def test_accurate_reads_are_refused_unless_vouched_for(het):
    assert "seems to have short reads" in predict(het, code=2).err
    assert "#CHROM" in predict(het, reads__type="nanopore").out


@pytest.mark.parametrize(("platform", "error_rate"), [("ONT", 0.07), ("PACBIO", 0.02)])
def test_older_chemistries_are_refused(genome, platform, error_rate):
    add_nanopore_reads(genome, error_rate)
    genome.write(groups=[f"a\tSM:ann\tPL:{platform}"])
    err = predict(genome, code=2).err
    assert "differences in 100 bases" in err
    assert "Train one on them" in err


def test_an_indel_needs_more_nanopore_reads_than_hifi_ones(genome):
    genome.cover(1000, 43)
    genome.cover(1000, 7, [(1000, genome.bases[999], 2)])
    genome.write()
    found = {kind: "\nchr1\t1000\t" in predict(genome, reads__type=kind).out for kind in ("hifi", "nanopore")}
    assert found == {"hifi": True, "nanopore": False}


def test_a_fine_tune_takes_the_same_reads(genome):
    genome.write(groups=ONT, truth=add_nanopore_reads(genome))
    inputs = genome.inputs | {"truth": "truth.vcf", "confident": "all.bed"}
    data = {f"data__train__{name}": path for name, path in inputs.items()}
    genome.zoo(
        "train",
        "variant.nanopore",
        "-o",
        "run",
        trainer__init_from="variant.nanopore",
        trainer__max_steps=1,
        **data,
    )
    assert "\tPASS\t" in genome.zoo("predict", "run", **genome.inputs).out


def test_real_reads_are_called(zoo, real_data):
    folder = real_data / "variants"
    scores = zoo(
        "eval",
        "variant.nanopore",
        "--json",
        reads=folder / "longreads/hg002_ont.bam",
        reference=folder / "ref/grch38.chr20_10M.fa.gz",
        truth=folder / "longreads/truth_0-10M.vcf.gz",
        confident=folder / "longreads/confident_ont.bed",
    ).json()
    assert scores["snp_f1"] > 0.95
    assert scores["indel_f1"] > 0.5


def test_a_small_fine_tune_does_not_pass_off_the_illumina_weights_as_nanopore_ones(genome):
    genome.write(groups=ONT, truth=add_nanopore_reads(genome))
    tuning = {"trainer__init_from": "variant.cnn", "trainer__max_steps": 30, "model__scale": 1}
    done = genome.train(**tuning, optimizer__warmup_steps=0, data__holdout=0.3)
    assert "too few validation examples" not in done.err
    assert (genome.zoo.folder / "run/best/new_read_kind.txt").read_text() == "nanopore\n"
