"""Lanes, padding, the list of false and missed sites, small fine-tunes, and the report on calls."""

import html
import random
import re
from collections import Counter

import pytest

LABELS = {"reference": "ref.fa", "truth": "truth.vcf", "confident": "all.bed"}


def records(text):
    return [line for line in text.splitlines() if not line.startswith("##")]


def split_lanes(genome, source="reads.bam"):
    genome.run(f"samtools view -b -s 1.4 -o one.bam -U two.bam {source}")
    genome.run("samtools index one.bam && samtools index two.bam")


def call_lanes(genome, *files, **flags):
    return genome.zoo(
        "predict", "variant.cnn", *(f"--reads={file}" for file in files), reference="ref.fa", **flags
    )


def write_calls(genome, name, lines, samples="ann"):
    header = ["##fileformat=VCFv4.2", f"##contig=<ID=chr1,length={len(genome.bases)}>"]
    header += ['##FILTER=<ID=Low,Description="">']
    for field, number, kind in (
        ("GT", 1, "String"),
        ("DP", 1, "Integer"),
        ("GQ", 1, "Float"),
        ("AD", "R", "Integer"),
    ):
        header += [f'##FORMAT=<ID={field},Number={number},Type={kind},Description="">']
    header += [f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{samples}"]
    genome.zoo.write(name, "\n".join([*header, *lines, ""]))


def call_line(record, quality=30):
    position, reference, alternative, genotype = record
    return f"chr1\t{position}\t.\t{reference}\t{alternative}\t{quality}\tPASS\t.\tGT\t{genotype}"


def table_rows(page):
    rows = (re.findall(r"<td[^>]*>(.*?)</td>", line) for line in page.splitlines())
    return {html.unescape(row[0]): row[1:] for row in rows if row}


def drawn(page, title):
    """The points of each line of a chart, in the units of its axes."""
    figure = next(part for part in page.split("<figure>") if f">{title}</figcaption>" in part)

    def scale(axis):
        ticks = re.findall(rf"<text class='{axis}'[^>]* {axis}='([\d.]+)'[^>]*>([^<]+)<", figure)
        (start, low), (end, high) = ((float(at), float(label)) for at, label in (ticks[0], ticks[-1]))
        return lambda pixel: round(low + (float(pixel) - start) * (high - low) / (end - start), 2)

    x, y = scale("x"), scale("y")
    lines = re.findall(r"<polyline points='([^']*)'", figure)
    return [[(x(left), y(top)) for left, top in re.findall(r"(\S+),(\S+)", line)] for line in lines]


def counts_drawn(page, title):
    return [{x: round(y) for x, y in line if round(y)} for line in drawn(page, title)]


@pytest.mark.parametrize("most_starts", [200, 8])
def test_lanes_give_what_their_merged_file_gives(genome, most_starts):
    genome.tile(1, 2900, step=7)
    genome.cover(1000, 15, [(1000, genome.other(1000), 0)])
    genome.cover(2000, 15, [(2000, genome.bases[1999], 3)])
    genome.write()
    split_lanes(genome)
    genome.run("samtools merge --write-index merged.bam one.bam two.bam")
    genome.run("samtools view -C -T ref.fa -o two.cram two.bam && samtools index two.cram")
    flags = {"call__gvcf": "true", "reads__max_starts": most_starts}
    merged = records(call_lanes(genome, "merged.bam", **flags).out)
    assert records(call_lanes(genome, "one.bam", "two.cram", **flags).out) == merged
    assert records(call_lanes(genome, "one.bam", **flags).out) != merged


def test_lanes_of_real_reads_give_what_the_whole_gives(genome, real_data):
    source = real_data / "variants/hg002/reads.bam"
    split_lanes(genome, source)
    flags = {"reference": real_data / "variants/ref/b37.20.fa.gz", "regions": "20:10050000-10100000"}
    whole = records(genome.zoo("predict", "variant.cnn", source, **flags).out)
    assert len(whole) > 100
    assert records(genome.zoo("predict", "variant.cnn", "one.bam", "two.bam", **flags).out) == whole


def test_lanes_are_scored_and_trained_on_as_one_sample(het):
    het.cover(2500, 20, [(2500, het.other(2500), 0)])
    het.write(truth=[het.snp(1000, "0/1"), het.snp(2500, "1/1")])
    split_lanes(het)
    scores = het.zoo("eval", "variant.cnn", "one.bam", "two.bam", "--json", **LABELS).json()
    assert (scores["snp_tp"], scores["snp_fp"], scores["snp_fn"]) == (2, 0, 0)
    run = het.train("--json", "--data.train.reads=two.bam", data__train__reads="one.bam").json()
    assert [one["used"] for one in run["inputs"] if one["unit"] == "reads"] == [len(het.reads)]


def test_files_that_are_not_lanes_of_one_sample_are_refused(het):
    split_lanes(het)
    het.run("cp one.bam copy.bam && samtools index copy.bam")
    for name, script in (("bob", "s/SM:ann/SM:bob/"), ("nobody", r"s/\tSM:ann//")):
        het.run(f"samtools view -h two.bam | sed '{script}' | samtools view -b -o {name}.bam")
        het.run(f"samtools index {name}.bam")
    refusal = call_lanes(het, "one.bam", "bob.bam", code=2).err
    assert all(part in refusal for part in ("'ann'", "'bob'", "--call.joint true"))
    assert "count twice" in call_lanes(het, "one.bam", "copy.bam", code=2).err
    assert "nobody.bam names no sample" in call_lanes(het, "one.bam", "nobody.bam", code=2).err
    named = call_lanes(het, "one.bam", "nobody.bam", reads__sample="ann")
    assert records(named.out) == records(het.predict().out)


def test_padding_widens_each_region(het):
    assert het.calls(regions="chr1:1010-1020", regions__padding=9) == []
    assert [call[0] for call in het.calls(regions="chr1:1010-1020", regions__padding=10)] == [1000]
    padded = het.predict(regions="chr1:20-30 chr1:90-95 chr1:2990", regions__padding=50, call__gvcf="true")
    plain = het.predict(regions="chr1:1-145 chr1:2940-3000", call__gvcf="true")
    assert records(padded.out) == records(plain.out)
    assert "no effect without regions" in het.predict(regions__padding=50, code=2).err


def test_eval_lists_false_and_missed_sites(genome):
    for position in (500, 1000, 1500):
        genome.cover(position, 15)
        genome.cover(position, 15, [(position, genome.other(position), 0)])
    deletion = (2000, genome.bases[1999:2003], genome.bases[1999], "0/1")
    genome.write(truth=[genome.snp(500, "0/1"), genome.snp(1000, "1/1"), deletion])
    scores = genome.score(output="wrong.vcf.gz").json()
    assert scores == genome.score().json()
    assert (scores["snp_fp"], scores["snp_fn"], scores["indel_fn"]) == (2, 1, 1)
    listed = genome.run(r"bcftools query -r chr1 -f '%POS %REF %ALT %INFO[ %GT]\n' wrong.vcf.gz")
    assert listed.splitlines() == [
        "1000 {1} {2} FP;FN 1/1 0/1".format(*genome.snp(1000, "")),
        "1500 {1} {2} FP ./. 0/1".format(*genome.snp(1500, "")),
        "2000 {1} {2} FN 0/1 ./.".format(*deletion),
    ]
    genome.run("bcftools norm --check-ref e -f ref.fa wrong.vcf.gz 2>&1")
    assert not genome.run("vcf-validator wrong.vcf.gz 2>&1 | grep -v recommended || true")
    assert "name the false and missed sites" in genome.score(output="wrong.csv", code=2).err
    assert "reads" in genome.score(output="truth.vcf", code=2).err


def test_eval_lists_the_mistakes_of_another_caller(genome):
    genome.put(1, "ACG")
    genome.put(699, "GAAAAC")
    genome.write(truth=[(1, "AC", "C", "0/1"), (699, "GA", "G", "0/1")])
    insertion = (900, genome.bases[899], genome.bases[899] + "TTG", "1/1")
    write_calls(genome, "other.vcf", [call_line((702, "AA", "A", "0/1")), call_line(insertion, 12.5)])
    genome.zoo("eval", "variant.cnn", "-o", "wrong.bcf", predictions="other.vcf", **LABELS)
    listed = genome.run(r"bcftools query -r chr1 -f '%POS %REF %ALT %QUAL %INFO\n' wrong.bcf")
    assert listed.splitlines() == ["1 AC C . FN", "900 {1} {2} 12.5 FP".format(*insertion)]
    genome.run("bcftools norm --check-ref e -f ref.fa wrong.bcf 2>&1")


def test_other_families_have_no_list_of_mistakes(trained):
    assert "does not list" in trained("eval", "run", "run/demo/valid.csv", "-o", "wrong.vcf", code=2).err


def test_a_fine_tune_on_too_few_examples_keeps_the_starting_model(zoo):
    zoo("train", "variant.cnn", "--demo", "-o", "poor", model__scale=0.25, trainer__max_steps=1)
    tuning = {"trainer__init_from": "poor", "trainer__max_steps": 20, "trainer__valid_examples": 60}
    tuning |= {"trainer__save_every_steps": 5, "trainer__batch_size": 16, "optimizer__warmup_steps": 0}
    few = zoo("train", "variant.cnn", "--demo", "-o", "few", "--json", **tuning)
    assert "too few validation examples" in few.err
    assert "too few to judge" in few.json()["verdict"][0]
    assert zoo.weights("few/best") == zoo.weights("poor/best") != zoo.weights("few/last")
    enough = zoo(
        "train", "variant.cnn", "--demo", "-o", "enough", "--json", data__min_valid_examples=1, **tuning
    )
    assert enough.json()["beat_start"]
    assert zoo.weights("enough/best") != zoo.weights("poor/best")


def test_the_report_agrees_with_bcftools_stats(genome):
    draw = random.Random(2)
    genome.write()
    lines = []
    for position in range(10, 2950, 12):
        first, size = genome.bases[position - 1], draw.randint(1, 6)
        snp = (first, draw.choice([base for base in "ACGT" if base != first]))
        indels = [(first, first + "C" * size), (genome.bases[position - 1 : position + size], first)]
        reference, alternative = draw.choice([snp, snp, snp, *indels])
        columns = [
            f"{draw.choice(['0/0', './.', '0/1', '1|0', '1/1'])}:{draw.randint(8, 12)}:{draw.randint(0, 9)}"
            f":{(reads := draw.randint(0, 10))},{10 - reads}"
            for _ in range(2)
        ]
        verdict = draw.choice(["PASS", "PASS", ".", "Low"])
        lines.append(
            "\t".join(
                [f"chr1\t{position}\t.\t{reference}\t{alternative}\t9\t{verdict}\t.\tGT:DP:GQ:AD", *columns]
            )
        )
    write_calls(genome, "calls.vcf", lines, "ann\t<b>bob")
    genome.zoo("report", "calls.vcf", "-o", "page.html")
    page = (genome.zoo.folder / "page.html").read_text()
    assert "<b>" not in page

    sizes, fields = Counter(), []
    for sample in ("ann", "<b>bob"):
        genome.run(
            f"bcftools view -f PASS,. -s '{sample}' calls.vcf | bcftools view -i 'GT=\"alt\"' -o own.vcf"
        )
        stats = [line.split("\t") for line in genome.run("bcftools stats own.vcf").splitlines()]
        ((transitions, transversions, ratio),) = (row[2:5] for row in stats if row[0] == "TSTV")
        own = Counter({int(row[2]): int(row[3]) for row in stats if row[0] == "IDD"})
        insertions = sum(count for size, count in own.items() if size > 0)
        counts = [int(transitions) + int(transversions), insertions, own.total() - insertions]
        assert table_rows(page)[sample][:4] == [*map(str, counts), ratio]
        sizes += own
        fields += [
            line.split()
            for line in genome.run(r"bcftools query -f '[%GT %DP %GQ %AD{1}]\n' own.vcf").splitlines()
        ]
    assert counts_drawn(page, "Indel sizes") == [
        {sign * size: count for size, count in sizes.items() if sign * size > 0} for sign in (1, -1)
    ]
    assert counts_drawn(page, "Depth") == [Counter(int(row[1]) for row in fields)]
    assert counts_drawn(page, "Genotype quality") == [Counter(int(row[2]) for row in fields)]
    assert counts_drawn(page, "Allele balance") == [
        Counter(int(row[3]) / 10 for row in fields if (row[0] == "1/1") == is_homozygous)
        for is_homozygous in (False, True)
    ]


def test_the_report_draws_precision_against_recall(genome):
    genome.write(truth=[genome.snp(position, "0/1") for position in (100, 200, 300, 400)])
    calls = [(100, 50), (150, 40), (200, 30), (300, 20)]
    write_calls(genome, "calls.vcf", [call_line(genome.snp(at, "0/1"), quality) for at, quality in calls])
    page = genome.zoo("report", "calls.vcf", "-o", "-", **LABELS).out
    assert table_rows(page)["SNPs"] == ["3", "1", "1", "0.7500", "0.7500", "0.7500"]
    assert drawn(page, "Precision against recall: SNPs")[0][:4] == [
        (0.25, 1),
        (0.25, 0.5),
        (0.5, 0.67),
        (0.75, 0.75),
    ]
    assert "nothing to draw for: indel sizes, depth" in page
    assert "--confident" in genome.zoo("report", "calls.vcf", truth="truth.vcf", code=2).err
    assert "no effect" in genome.zoo("report", "calls.vcf", reads="reads.bam", code=2).err
    assert "does not exist" in genome.zoo("report", "gone.vcf", code=2).err
