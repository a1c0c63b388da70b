"""A call claims only what the reads show, and inputs that do not belong together are refused."""

import hashlib
import json
import random
import uuid

import pytest


def records(text):
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]


def claimed_as_reference(text):
    blocks = [r for r in records(text) if r[4] == "<*>" and r[9].startswith("0/0")]
    return {at for r in blocks for at in range(int(r[1]), int(r[7].removeprefix("END=")) + 1)}


def test_a_block_claims_the_reference_only_where_four_reads_show_it(genome):
    genome.tile(1, 800)
    genome.tile(1500, 1700, step=50)
    genome.tile(2200, 2900)
    genome.write()
    depths = (line.split() for line in genome.run("samtools depth reads.bam").splitlines())
    deep = {int(at) for _, at, depth in depths if int(depth) >= 4}
    assert claimed_as_reference(genome.predict(call__gvcf=True).out) == deep


@pytest.mark.parametrize("length", [8, 900])
def test_a_deletion_is_seen_from_a_region_a_window_or_a_shard_that_it_reaches_into(long_genome, length):
    genome = long_genome
    anchor = 66_560 - length // 2
    genome.put(anchor, "GA")
    genome.put(anchor + length, "TC")
    genome.tile(anchor - 200, anchor + length + 100, step=7)
    genome.cover(anchor, 15, [(anchor, "G", length)])
    genome.cover(66_563, 14, [(66_563, genome.other(66_563), 0)])
    genome.write()
    whole = genome.predict(call__gvcf=True).out
    assert not claimed_as_reference(whole) & set(range(anchor, anchor + length + 1))
    parts = [genome.predict(call__gvcf=True, shard=f"{i}/3").out for i in range(3)]
    assert [record for part in parts for record in records(part)] == records(whole)

    calls = [record for record in records(whole) if record[6] == "PASS"]
    assert int(calls[0][1]) == anchor
    for first in (anchor + 1, 66_562):
        part = genome.predict(call__gvcf=True, regions=f"chr1:{first}-67500").out
        assert [record for record in records(part) if record[6] == "PASS"] == calls
        assert not claimed_as_reference(part) & set(range(anchor, anchor + length + 1))


def test_codes_and_lower_case_in_the_reference_give_valid_records(genome):
    genome.put(500, "GATTACAGGC")
    genome.put(1000, "GATTC")
    genome.put(1500, "A")
    genome.put(2000, "A")
    genome.cover(500, 25, [(500, "G", 8)])
    genome.cover(1000, 25, [(1000, "G", 3)])
    genome.cover(1500, 25)
    genome.cover(2000, 25, [(2000, "C", 0)])
    genome.tile(2300, 2800)
    for position, code in {504: "R", 506: "N", 1000: "K", 1500: "R", 2000: "R", 2400: "N" * 200}.items():
        genome.put(position, code)
    genome.bases = genome.bases.lower()
    genome.write()
    assert genome.calls() == [
        (500, "GATTNCNGG", "G", "1/1"),
        (1000, "NATT", "N", "1/1"),
        (2000, "N", "C", "1/1"),
    ]
    assert "26 where the reference is N" in genome.predict("-o", "calls.g.vcf.gz").err
    genome.run("bcftools norm --check-ref e -f ref.fa calls.g.vcf.gz 2>/dev/null")
    assert not claimed_as_reference(genome.run("bcftools view calls.g.vcf.gz")) & set(range(2400, 2600))


@pytest.mark.parametrize("start", [1001, 1060, 1110])
def test_a_deep_pile_neither_thins_its_neighbour_nor_is_outweighed_by_it(genome, start):
    for _ in range(5000):
        genome.tile(1001, 1001, length=150)
    for i in range(60):
        bases = list(genome.bases[start - 1 : 1260])
        for position in [1120] + [1153, 1230] * (i // 2 % 2):
            bases[position - start] = genome.other(position)
        genome.add_read(start, f"{len(bases)}M", "".join(bases))
    genome.write()
    found = [(r[1], r[9][:3], r[9].split(":")[3]) for r in records(genome.predict().out)]
    assert found == [("1153", "0/1", "30,30"), ("1230", "0/1", "30,30")]


@pytest.mark.parametrize(
    "mate", [{"flag": 65}, {"flag": 73, "mate": ("=", 900)}, {"flag": 73, "mate": ("chr2", 1)}]
)
def test_a_mate_that_is_nowhere_says_nothing_against_a_read(genome, mate):
    genome.other_contigs["chr2"] = "ACGT" * 50
    genome.cover(1000, 20, [(1000, genome.other(1000), 0)], **mate)
    genome.write()
    assert genome.calls() == [genome.snp(1000, "1/1")]


def test_a_file_whose_reads_are_all_left_out_is_refused(genome):
    genome.cover(1000, 20, flag=1024)
    genome.write()
    assert (
        "has no usable read, so nothing can be called: 20 marked as duplicate" in genome.predict(code=2).err
    )


@pytest.mark.parametrize(("first", "step", "tags"), [(1, 1, []), (2500, 1, []), (1, 12, ["NM:i:0"])])
def test_another_reference_of_the_same_length_is_refused(genome, first, step, tags):
    genome.tile(1, 2900, tags=tags)
    for position in range(first, 3001, step):
        genome.put(position, genome.other(position))
    genome.write()
    assert (
        "the reads of reads.bam do not fit ref.fa at chr1:" in genome.predict("-o", "calls.vcf", code=2).err
    )
    assert not (genome.zoo.folder / "calls.vcf").exists()


def test_the_headers_checksum_is_compared(het):
    het.put(2000, "ry")
    het.write()
    het.edit("reads.sam", f"1s/$/\tM5:{hashlib.md5(het.bases.upper().encode()).hexdigest()}/")
    assert len(het.calls()) == 1
    het.edit("ref.fa", "s/ry/rr/")
    assert "the contig 'chr1' has the checksum (M5)" in het.predict(regions="chr1:1000", code=2).err


def add_long_reads(genome, error_rate, quality="I", length=1500, name=str):
    """Homozygous for a SNP every 40 bases. Half of the errors are deletions."""
    draw = random.Random(2)
    sample = [genome.other(at) if at % 40 == 0 else base for at, base in enumerate(genome.bases, 1)]
    for start in range(0, 3000 - length, length // 30):
        bases, cigar = "", ""
        for at in range(start, start + length):
            is_wrong = draw.random() < error_rate and start < at < start + length - 1
            is_gap = is_wrong and draw.random() < 0.5
            cigar += "1D" if is_gap else "1M"
            bases += "" if is_gap else draw.choice("ACGT".replace(sample[at], "")) if is_wrong else sample[at]
        genome.add_read(start + 1, cigar, bases, qualities=quality * len(bases), name=name(start))
    return [genome.snp(at, "1/1") for at in range(40, 3001, 40)]


@pytest.mark.parametrize(
    ("platform", "reads", "sign"),
    [
        ("\tPL:ONT", {"error_rate": 0}, "the platform as 'ONT'"),
        ("\tPL:IONTORRENT", {"error_rate": 0, "length": 200}, "the platform as 'IONTORRENT'"),
        ("", {"error_rate": 0.001, "name": lambda i: uuid.UUID(int=i)}, "as a nanopore device names them"),
        ("", {"error_rate": 0.007, "quality": "5"}, "differences in 100 bases"),
        ("\tPL:PACBIO", {"error_rate": 0.1}, "differences in 100 bases"),
        ("", {"error_rate": 0.03, "length": 400}, "false gaps in 100 bases"),
        ("", {"error_rate": 0.002}, None),
    ],
)
def test_noisy_reads_are_told_from_those_of_a_divergent_sample(genome, platform, reads, sign):
    add_long_reads(genome, **reads)
    genome.write(groups=["a\tSM:ann" + platform])
    assert (sign or "taken for PacBio HiFi") in genome.predict(code=2 if sign else 0).err


def test_a_model_takes_the_noisy_reads_that_it_was_trained_on(genome):
    genome.write(groups=["a\tSM:ann\tPL:ONT"], truth=add_long_reads(genome, 0.02))
    assert "The model is not for such reads" in genome.score(code=2).err
    genome.train()
    assert "warning" not in genome.zoo("predict", "run", **genome.inputs).err


@pytest.mark.parametrize("name", ["longreads/hg002_hifi.bam", "longreads/hg002_ont.bam"])
def test_real_long_reads_are_told_apart_without_their_header_and_names(genome, real_data, name):
    reads = real_data / "variants" / name
    bare = """awk -v OFS='\\t' '/^@RG/ {next} !/^@/ {$1 = NR} 1'"""
    genome.run(
        f"samtools view -h '{reads}' | {bare} | samtools view -b -o reads.bam && samtools index reads.bam"
    )
    reference = real_data / "variants/ref/grch38.chr20_10M.fa.gz"
    err = genome.predict(reference=reference, regions="chr20:1-10", code=2 if "ont" in name else 0).err
    assert ("The model is not for such reads" in err) == ("ont" in name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.interval_list", "@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:3000\nchr1\t1000\t1000\t+\tone\n"),
        ("x.txt", "@SQ\tSN:chr1\tLN:3000\nchr1\t1000\t1000\n"),
        ("x.interval_list", "chr1\t1000\t1000\n"),
        ("x.intervals", "chr1\t1000\t1000\t-\t.\n"),
        ("x.list", "chr1:1,000-1,000\n"),
        ("x.bed", "chr1\t999\t1000\tone\t0\t+\nchrUn\t0\t9\n"),
    ],
)
def test_interval_lists_count_from_one(het, name, text):
    het.write(truth=[het.snp(at, "0/1") for at in (999, 1000, 1001)])
    het.zoo.write(name, text)
    assert [record[1] for record in records(het.predict(regions=name, call__gvcf=True).out)] == ["1000"]
    scores = het.score(confident=name).json()
    assert (scores["snp_tp"], scores["snp_fn"]) == (1, 0)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.list", "chr1\t1000\t1000\n", "may count from 0 or from 1"),
        ("x.interval_list", "@SQ\tSN:chr1\tLN:2999\nchr1\t1\t9\n", "2,999 bases here and 3,000 in ref.fa"),
        ("x.interval_list", "chr1\t0\t9\n", "counts from 1"),
        ("x.list", "1:1-9\nchr1:20-30\n", "x.list names a contig '1', and ref.fa names it 'chr1'"),
        ("x.bed", "chr1\t0\t9\n1\t20\t30\n", "x.bed names a contig '1'"),
        ("x.bed", "chr1\t0\t9\nchr1\n", "x.bed:2: expected a contig, a start and an end"),
        ("x.bed", "chr1\t3000\t3100\n", "chr1 has only 3,000 bases"),
        ("x.bed", "chr1\t1000\t1000\n", "ends where it starts"),
        ("x.bed", "", "holds no region"),
    ],
)
def test_regions_without_one_right_reading_are_refused(het, name, text, message):
    het.zoo.write(name, text)
    assert message in het.predict(regions=name, code=2).err


@pytest.mark.parametrize("reads", ["reads.bam", "reads.cram"])
def test_a_contig_that_one_file_lacks_is_never_passed_over(het, reads):
    het.other_contigs = {"chr2": het.bases[:500], "chr3": het.bases[:400]}
    het.tile(1, 300, contig="chr2")
    het.write()
    het.run("samtools view -C -T ref.fa -o reads.cram reads.bam && samtools index reads.cram")
    het.edit("ref.fa", "s/chr3/chr4/")
    assert len(het.calls(reads=reads)) == 1
    assert f"'chr4', which {reads} does not have" in het.predict(reads=reads, regions="chr1 chr4", code=2).err
    het.edit("ref.fa", "s/chr2/chr5/")
    assert (
        "has reads on the contig 'chr2', which ref.fa does not have" in het.predict(reads=reads, code=2).err
    )
    assert len(het.calls(reads=reads, regions="chr1")) == 1


def test_every_true_variant_counts_wherever_it_lies(long_genome):
    genome = long_genome
    for position in (1020, 1030, 66_555, 66_565):
        genome.cover(position, 20, [(position, genome.other(position), 0)])
    genome.reads = genome.reads[:20] + genome.reads[40:60]
    genome.other_contigs = {"empty": "A" * 99, "unaligned": "A" * 99}
    genome.write(truth=[genome.snp(at, "1/1") for at in (66_565, 1020, 1030, 30_000, 66_555, 70_000)])
    genome.edit("reads.sam", "/SN:unaligned/d")
    for contig in ("empty", "unaligned", "foreign"):
        genome.run(f"printf '{contig}\t5\t.\tA\tAC\t.\t.\t.\tGT\t0/1\n' >> truth.vcf")
        genome.run(f"printf '{contig}\t0\t99\n' >> all.bed")
    scores = genome.score().json()
    assert [scores[name] for name in ("snp_tp", "snp_fp", "snp_fn", "indel_fn")] == [2, 0, 4, 3]


def test_a_truth_set_that_lacks_a_confident_contig_is_refused(het):
    het.run("sed -i '1a ##contig=<ID=chr2>' truth.vcf")
    assert "truth.vcf has no variant in the 3,000 bases of 'chr1'" in het.score(code=2).err


def test_reads_and_truth_are_of_one_sample(het):
    het.write(truth=[het.snp(1000, "0/1")])
    assert "reads.bam has no reads of 'bob', only of 'ann'" in het.predict(reads__sample="bob", code=2).err
    het.run("sed -i s/ann/bob/ truth.vcf")
    assert "truth.vcf has the genotypes of 'bob', and reads.bam the reads of 'ann'" in het.train(code=2).err
    assert het.score(truth__sample="bob").json()["snp_tp"] == 1
    het.run(r"sed -i 's/bob/bob\tcat/; s/0\/1/1\/1\t0\/1/' truth.vcf")
    assert "genotypes of 'bob', 'cat'" in het.score(code=2).err
    assert het.score(truth__sample="bob").json()["snp_tp"] == 0
    het.run("sed -i s/cat/ann/ truth.vcf")
    assert het.score().json()["snp_tp"] == 1


def test_another_individuals_truth_is_not_trained_on_under_the_same_name(genome):
    truth = add_long_reads(genome, 0)
    genome.write(truth=truth + [genome.snp(at, "0/1") for at in range(20, 3000, 80)])
    assert "they are of different individuals" in genome.train(code=2).err


@pytest.mark.parametrize("index", ["reads.bam.bai", "ref.fa.fai"])
def test_an_index_is_never_replaced(het, index):
    before = (het.zoo.folder / index).read_bytes()
    assert "would replace the input" in het.predict("-o", index, code=2).err
    (het.zoo.folder / "x.tfrecord-00001-of-00002").symlink_to(index)
    assert (
        "would replace the input"
        in het.zoo("export", "variant.cnn", "-o", "x.tfrecord@2", code=2, **het.inputs).err
    )
    assert (het.zoo.folder / index).read_bytes() == before


def test_the_index_of_private_calls_is_private(het):
    het.zoo.write("calls.vcf.gz", "").chmod(0o600)
    het.predict("-o", "calls.vcf.gz")
    assert (het.zoo.folder / "calls.vcf.gz.tbi").stat().st_mode & 0o777 == 0o600


def test_the_ending_decides_the_format(het):
    call = json.loads(het.predict("--json").out)
    assert (call["pos"], call["gt"], call["ad"]) == (1000, "0/1", [15, 15])
    het.predict("-o", "calls.csv")
    assert (het.zoo.folder / "calls.csv").read_text().startswith("chrom,pos,ref,alt,")
    assert het.predict("--json", "-o", "calls.vcf.gz").json()["inputs"][0]["used"] == 30
    assert het.run("bcftools query -r chr1 -f %POS calls.vcf.gz") == "1000"
    for name in ("calls.bam", "calls.bed", "calls.parquet"):
        het.predict("-o", name, code=2)
    assert "Use zoo predict" in het.zoo("serve", "variant.cnn", reads="x.tfrecord", port=0, code=2).err


def test_a_repeated_truth_record_and_reads_without_a_good_base_are_refused(het):
    het.write(truth=[het.snp(1000, "0/1"), het.snp(2000, "1/1"), het.snp(1000, "0/1")])
    assert "the same record twice, at the position 1000" in het.score(code=2).err
    assert "all below reads.min_base_quality" in het.predict(reads__min_base_quality=60, code=2).err


def test_regions_without_reads_are_accounted_as_such(het):
    inputs = het.predict("--json", "-o", "none.vcf", regions="chr1:2500-2600").json()["inputs"]
    assert ("reads", 0) in [(entry["unit"], entry["read"]) for entry in inputs]
