"""Calling with the shipped model, on made-up reads."""

import struct

import pytest


def test_every_kind_of_site_is_called(genome):
    genome.put(1200, "GATTACAGG")
    genome.put(1600, "CAGTC")
    genome.put(2000, "A")
    genome.put(2400, "GATTACAGGCT")
    first, last = genome.other(1), genome.other(3000)
    genome.cover(1, 20, [(1, first, 0)])
    genome.cover(1200, 14)
    genome.cover(1200, 14, [(1200, "G", 4)])
    genome.cover(1600, 25, [(1600, "CTTG", 0)])
    genome.cover(2000, 14, [(2000, "C", 0)])
    genome.cover(2000, 14, [(2000, "T", 0)])
    # The SNP is all that reads show there, but a deletion takes the other haplotype.
    genome.cover(2400, 14, [(2400, "G", 8)])
    genome.cover(2400, 14, [(2404, "G", 0)])
    genome.cover(3000, 20, [(3000, last, 0)])
    genome.write()
    assert genome.calls() == [
        (1, genome.bases[0], first, "1/1"),
        (1200, "GATTA", "G", "0/1"),
        (1600, "C", "CTTG", "1/1"),
        (2000, "A", "C,T", "1/2"),
        (2400, "GATTACAGG", "G", "0/1"),
        (2404, "A", "G", "0/1"),
        (3000, genome.bases[-1], last, "1/1"),
    ]
    assert genome.calls(regions="chr1:1,100-1,200 chr1:2000") == [
        (1200, "GATTA", "G", "0/1"),
        (2000, "A", "C,T", "1/2"),
    ]
    genome.zoo.write("par.bed", "track name=par\r\nchr1 1100 1300\r\n")
    haploid = {
        at: gt for at, _, _, gt in genome.calls(call__haploid_contigs="chr1", call__par_regions="par.bed")
    }
    assert haploid.pop(1200) == "0/1"
    assert set(haploid.values()) <= {"1", "2"}


def test_bcftools_reads_the_indexed_vcf_and_the_gvcf_covers_every_base_once(het):
    het.predict("-o", "calls.vcf.gz")
    assert (
        het.run("bcftools query -r chr1:1000 -f '[%SAMPLE %GT %DP %AD %VAF]' calls.vcf.gz")
        == "ann 0/1 30 15,15 0.5"
    )
    het.predict("-o", "calls.g.vcf.gz")
    het.run("bcftools view -o /dev/null calls.g.vcf.gz")
    records = [
        line.split()
        for line in het.run("bcftools query -f '%POS %END %REF [%MIN_DP]\\n' calls.g.vcf.gz").splitlines()
    ]
    assert [at for first, last, *_ in records for at in range(int(first), int(last) + 1)] == list(
        range(1, 3001)
    )
    depths = [int(line.split()[2]) for line in het.run("samtools depth -a reads.bam").splitlines()]
    for first, last, ref, depth in records:
        assert ref == het.bases[int(first) - 1]
        assert first == "1000" or int(depth) == min(depths[int(first) - 1 : int(last)])


def test_reads_that_hide_an_indel_in_their_ends_are_realigned(genome):
    genome.put(1000, "GATTACAGGCTCA")
    genome.cover(1000, 6, [(1000, "G", 5)])
    with_deletion = genome.bases[:1000] + genome.bases[1005:]
    for start in (905, 906, 907, 908):
        genome.add_read(start, "100M", with_deletion[start - 1 : start + 99])
    genome.add_read(1006, "9S91M", with_deletion[991:1091])
    genome.write()
    assert genome.calls() == [(1000, "GATTAC", "G", "1/1")]
    assert ":11:0,11:" in genome.predict().out
    assert ":10:4,6:" in genome.predict(reads__realign=False).out
    report = genome.zoo("explain", "variant.cnn", regions="chr1:1000", **genome.inputs).out
    assert "992 9M5D91M, realigned from 1006 9S91M" in report


def test_an_indel_that_no_alignment_holds_is_found_from_clips(genome):
    genome.put(1000, "GATTACAGGCTCA")
    with_deletion = genome.bases[:1000] + genome.bases[1012:]
    for clip in range(12, 18):
        genome.add_read(901 + clip, f"{100 - clip}M{clip}S", with_deletion[900 + clip : 1000 + clip])
        genome.add_read(1013, f"{clip}S{100 - clip}M", with_deletion[1000 - clip : 1100 - clip])
    genome.write()
    assert genome.calls() == [(1000, "GATTACAGGCTCA", "G", "1/1")]
    assert genome.calls(reads__realign=False) == []


def test_explain_says_why_a_site_is_no_candidate(genome):
    edit = [(1000, genome.other(1000), 0)]
    genome.cover(1000, 30)
    genome.cover(1000, 3, edit)
    genome.cover(1000, 4, edit, mapq=2)
    genome.cover(1000, 5, edit, flag=1024)
    genome.write()
    report = genome.zoo("explain", "variant.cnn", "-o", "site.png", regions="chr1:1000", **genome.inputs).out
    assert "5 by their flags, 4 below reads.min_mapping_quality" in report
    assert "3 reads, below candidates.snp_fraction" in report
    picture = (genome.zoo.folder / "site.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert struct.unpack(">II", picture[16:24]) == (1400, 350)
    site = genome.zoo(
        "explain",
        "variant.cnn",
        "--json",
        regions="chr1:1000",
        candidates__snp_fraction=0.05,
        **genome.inputs,
    ).json()
    assert sum(site["images"][0]["probabilities"]) == pytest.approx(1)
    assert "one position" in genome.zoo("explain", "variant.cnn", code=2, **genome.inputs).err


def test_scores_and_labels_go_by_haplotypes_not_by_spelling(genome):
    genome.put(600, "GCACACACAT")
    genome.put(1000, "AC")
    genome.cover(600, 14)
    genome.cover(600, 14, [(600, "G", 2)])
    genome.cover(1000, 25, [(1000, "G", 0), (1001, "T", 0)])
    for position in (1400, 1800):
        genome.cover(position, 25, [(position, genome.other(position), 0)])
    snp = {at: (at, genome.bases[at - 1], genome.other(at)) for at in (1400, 2200)}
    genome.write(
        truth=[(606, "ACA", "A", "1|0"), (1000, "AC", "GT", "1/1"), (*snp[1400], "0/1"), (*snp[2200], "0/1")]
    )
    scores = genome.zoo(
        "eval", "variant.cnn", "--json", truth="truth.vcf", confident="all.bed", **genome.inputs
    ).json()
    assert [scores[f"snp_{count}"] for count in ("tp", "fp", "fn")] == [2, 2, 2]
    assert [scores[f"indel_{count}"] for count in ("tp", "fp", "fn", "f1")] == [1, 0, 0, 1]
    # The labels are 1, 2, 2, 1, 0 and the calls 1, 2, 2, 2, 2.
    assert [scores[f"f1_{name}"] for name in ("homref", "het", "homalt")] == pytest.approx([0, 2 / 3, 2 / 3])
    assert scores["f1_weighted"] == pytest.approx(4 / 5 * 2 / 3)


def test_unusual_but_valid_reads_change_nothing(het):
    plain = het.predict().out
    assert "used 30 reads" in het.predict(regions="chr1:1000").err
    het.run("samtools calmd -e -b reads.bam ref.fa > same.bam 2>/dev/null && samtools index same.bam")
    assert het.predict(reads="same.bam").out == plain
    for _ in range(20):
        het.add_read(700, "50M600N50M", het.bases[699:749] + het.bases[1349:1399])
    het.add_read(100, "50M1I1D49M", het.bases[99:199])
    het.write()
    (het.zoo.folder / "chr1").mkdir()
    assert het.predict(regions="chr1").out == plain


def test_a_half_known_genotype_is_not_held_against_a_call(het):
    het.cover(2000, 20, [(2000, het.other(2000), 0)])
    het.write(truth=[(at, het.bases[at - 1], het.other(at), gt) for at, gt in ((1000, "./1"), (2000, "1/1"))])
    scores = het.zoo(
        "eval", "variant.cnn", "--json", truth="truth.vcf", confident="all.bed", **het.inputs
    ).json()
    assert (scores["snp_tp"], scores["snp_fp"], scores["examples"]) == (1, 0, 1)


def test_cram_gives_the_same_calls_and_only_with_its_own_reference(het):
    het.run("samtools view -C -T ref.fa -o reads.cram reads.bam && samtools index reads.cram")
    assert het.predict(reads="reads.cram").out == het.predict().out
    het.zoo.write("other.fa", f">chr1\n{het.bases[::-1]}\n")
    het.run("samtools faidx other.fa")
    assert (
        "reads.cram cannot be decoded with other.fa"
        in het.predict(reads="reads.cram", reference="other.fa", code=2).err
    )


@pytest.mark.parametrize(
    ("damage", "flags", "message"),
    [
        (
            "sed -i s/chr1/1/ ref.fa && samtools faidx ref.fa",
            {},
            "reads.bam names a contig 'chr1', and ref.fa names it '1'",
        ),
        (
            "sed -i 2s/$/A/ ref.fa && samtools faidx ref.fa",
            {},
            "3,000 bases in reads.bam and 3,001 in ref.fa",
        ),
        (
            "printf '1\\t0\\t9\\n' > x.bed",
            {"regions": "x.bed"},
            "x.bed names a contig '1', and ref.fa names it 'chr1'",
        ),
        (
            "printf 'chr1\\t9\\t2\\n' > x.bed",
            {"regions": "x.bed"},
            "x.bed:1: expected a contig, a start and an end",
        ),
        ("true", {"regions": "chr1:9-2"}, "expected CONTIG, CONTIG:POSITION or CONTIG:FIRST-LAST"),
        ("rm reads.bam.bai", {}, "samtools index reads.bam"),
        ("rm ref.fa.fai", {}, "samtools faidx ref.fa"),
        ("sed -i '1s/$/ x/' ref.fa", {}, "ref.fa is cut short or does not match its index"),
        ("truncate -s 2000 ref.fa", {}, "ref.fa is cut short"),
        (
            "head -9 reads.sam | samtools sort -o few.bam && samtools index few.bam reads.bam.bai",
            {},
            "index of reads.bam is stale",
        ),
        ("truncate -s -100 reads.bam", {}, "reads.bam is cut short or damaged"),
        ("true", {"reads": "reads.sam"}, "reads.sam is not a BAM or CRAM file"),
        ("true", {"call__haploid_contigs": "chrX"}, "names the contig 'chrX', which ref.fa does not have"),
    ],
)
def test_bad_input_is_named_and_leaves_no_vcf(het, damage, flags, message):
    het.run(damage)
    assert message in het.predict("-o", "calls.vcf.gz", code=2, **flags).err
    assert not list(het.zoo.folder.glob("*calls*"))


def test_a_truth_set_for_another_reference_is_refused(het):
    labels = {"truth": "truth.vcf", "confident": "all.bed", **het.inputs}
    het.write(truth=[(1000, het.other(1000), "N", "0/1")])
    assert "Are they for the same build?" in het.zoo("eval", "variant.cnn", code=2, **labels).err
    het.run("sed -i s/^chr1/1/ truth.vcf")
    assert "truth.vcf names a contig '1'" in het.zoo("eval", "variant.cnn", code=2, **labels).err
    assert "missing inputs: 'truth', 'confident'" in het.zoo("eval", "variant.cnn", code=2, **het.inputs).err


def test_reads_without_qualities_are_counted_or_given_one(genome):
    genome.cover(1000, 20, [(1000, genome.other(1000), 0)], qualities="*")
    genome.write()
    assert "no read has base qualities" in genome.predict(code=2).err
    assert len(genome.calls(reads__default_quality=30)) == 1
    genome.cover(2000, 3)
    genome.write()
    assert "without bases or qualities (see reads.default_quality): 20 reads" in genome.predict().err


def test_samples_are_never_mixed(genome):
    genome.cover(1000, 20, [(1000, genome.other(1000), 0)])
    genome.cover(1000, 20, group="b")
    genome.write(groups=("a\tSM:ann", "b\tSM:bob"))
    assert "several samples ('ann', 'bob')" in genome.predict(code=2).err
    assert [call[3] for call in genome.calls(reads__sample="ann")] == ["1/1"]
    assert genome.calls(reads__sample="bob") == []
    genome.write(groups=("a", "b"))
    assert "names no sample, so it is called 'reads'" in genome.predict().err


def test_an_empty_region_gives_a_header_and_great_depth_is_thinned(het):
    het.predict("-o", "none.vcf.gz", regions="chr1:2000-2500")
    assert het.run("bcftools view -H none.vcf.gz chr1") == ""
    het.cover(1000, 1500)
    het.cover(1000, 1500, [(1000, het.other(1000), 0)])
    het.write()
    first, second = het.predict(), het.predict(threads=1, regions="chr1:990-1010")
    assert "beyond reads.max_starts" in first.err
    assert first.out.split(":")[-4] == "200"
    assert first.out == second.out
    assert "\t0/1:" in first.out


def test_info_says_what_the_weights_are(zoo):
    assert "not validated for clinical use" in zoo("info", "variant.cnn").out
    assert (zoo.root / "plugins/variant/weights/cnn.safetensors").stat().st_size < 2_000_000
