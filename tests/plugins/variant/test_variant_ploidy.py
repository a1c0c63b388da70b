"""Haploid calls, given sites, BCF, the header and shards."""

import gzip
import json
import re

import pytest

SITES_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


def query(genome, name, fields):
    """What bcftools reads in a file, once that has passed two checks."""
    genome.run(f"bcftools norm --check-ref e -f ref.fa -o /dev/null {name} 2> norm.log")
    text = f"bcftools view {name}" if name.endswith(".bcf") else f"zcat -f {name}"
    report = genome.run(f"{text} | vcf-validator 2>&1")
    assert not [line for line in report.splitlines() if "Not required but" not in line]
    return [line.split() for line in genome.run(f"bcftools query -f '{fields}\\n' {name}").splitlines()]


def sites_text(*sites):
    return SITES_HEADER + "".join(
        f"chr1\t{at}\t{name}\t{ref}\t{alt}\t.\t.\t.\n" for at, name, ref, alt in sites
    )


@pytest.fixture
def strain(genome):
    """A SNP at 600, a deletion at 1200, and at 2000 a SNP in half of the reads."""
    genome.put(1200, "GATTACAGG")
    genome.cover(600, 30, [(600, genome.other(600), 0)])
    genome.cover(1200, 30, [(1200, "G", 4)])
    genome.cover(2000, 16)
    genome.cover(2000, 15, [(2000, genome.other(2000), 0)])
    genome.write(truth=[genome.snp(600, "1"), (1200, "GATTA", "G", "1"), genome.snp(2000, "0")])
    return genome


def test_a_haploid_has_one_allele_and_a_likelihood_for_each(strain):
    strain.predict("-o", "calls.vcf", call__ploidy=1)
    calls = query(strain, "calls.vcf", "%POS [%GT %GQ %PL]")
    assert [(at, gt, pl.split(",").index("0"), pl.count(",")) for at, gt, _, pl in calls[:2]] == [
        ("600", "1", 1, 1),
        ("1200", "1", 1, 1),
    ]
    assert int(calls[2][2]) <= 4 < 20 <= int(calls[0][2])  # Mixed reads leave it open.

    strain.zoo.write("par.bed", "chr1\t1990\t2030\n")
    strain.predict("-o", "x.g.vcf.gz", call__haploid_contigs="chr1", call__par_regions="par.bed")
    records = query(strain, "x.g.vcf.gz", "%POS %END %ALT [%GT %PL]")
    assert [at for r in records for at in range(int(r[0]), int(r[1]) + 1)] == list(range(1, 3001))
    for first, last, alt, gt, pl in records:
        is_diploid, alleles = 1990 < int(first) <= 2030, alt.count(",") + 2
        assert is_diploid == (1990 < int(last) <= 2030) == ("/" in gt)
        assert pl.count(",") + 1 == (alleles * (alleles + 1) // 2 if is_diploid else alleles)
    assert {r[3] for r in records} == {".", "0", "1", "0/0", "0/1"}


def test_a_haploid_truth_scores_and_trains(strain):
    scores = strain.score(call__ploidy=1, regions="chr1:1-1500").json()
    assert [scores[f"{kind}_{count}"] for kind in ("snp", "indel") for count in ("tp", "fp", "fn")] == [
        1,
        0,
        0,
    ] * 2
    assert scores["f1_homalt"] == 1
    assert "every later sample" in strain.train(call__haploid_contigs="chr1", code=2).err
    strain.train(call__ploidy=1, trainer__init_from="variant.cnn", model__scale=1)
    tuned, shipped = (
        strain.zoo("predict", model, **strain.inputs).out for model in ("run/last", "variant.cnn")
    )
    assert "\t1:" in tuned
    assert "\t1/1:" in shipped
    assert re.findall("##zoo_weights=.+", tuned) != re.findall("##zoo_weights=.+", shipped)


def test_given_sites_keep_their_spelling_and_each_gets_a_genotype(genome):
    for position, bases in {300: "A", 500: "GCACACACAT", 700: "AC", 900: "AC", 1100: "A", 1300: "AA"}.items():
        genome.put(position, bases)
    for position, bases in {1500: "GATTACAGG", 1700: "A", 1900: "A", 2100: "GAT", 2800: "AC"}.items():
        genome.put(position, bases)
    for position, one, other in (
        (300, [], [(300, "C", 0)]),
        (500, [], [(500, "G", 2)]),
        (700, [], [(700, "G", 0), (701, "T", 0)]),
        (900, [(900, "G", 0)], [(901, "T", 0)]),
        (1100, [(1100, "C", 0)], [(1100, "T", 0)]),
        (1500, [(1500, "G", 8)], [(1504, "G", 0)]),
        (1700, [(1700, "C", 0)], [(1700, "T", 0)]),
        (1900, [(1900, "C", 0)], [(1900, "C", 0)]),
        (2100, [], []),
    ):
        genome.cover(position, 15, one)
        genome.cover(position, 15, other)
    genome.cover(1300, 39)
    genome.cover(1300, 1, [(1300, "G", 0)])
    genome.write()
    expected = [
        (300, "rs1;x", "A", "T,C", "0/2", "15,0,15"),
        (506, "right", "ACA", "A", "0/1", "15,15"),
        (700, "cis", "AC", "GT", "0/1", "15,15"),
        (900, "trans", "AC", "GT", "./.", "15,0"),
        (1100, "split1", "A", "C", "0/1", "0,15"),
        (1100, "split2", "A", "T", "0/1", "0,15"),
        (1300, "stray", "A", "G", "0/0", "39,1"),
        (1301, ".", "A", "G", "0/0", "40,0"),
        (1504, "star", "A", "G,*", "1/2", "0,15,15"),
        (1700, "half", "A", "T", "./1", "0,15"),
        (1900, "other", "A", "G", "./.", "0,0"),
        (2100, "unseen", "GAT", "G,GATAT", "0/0", "30,0,0"),
        (2100, "bare", "G", ".", "./.", "30"),
        (2100, "symbolic", "G", "<DEL>", "./.", "30,0"),
        (2800, "uncovered", "AC", "A", "./.", "0,0"),
    ]
    unsorted = [site[:4] for site in expected[2:] + expected[:2]]
    genome.zoo.write("sites.vcf", sites_text(*unsorted))
    assert "2 sites, the first at chr1:2100" in genome.predict("-o", "calls.vcf", call__sites="sites.vcf").err
    found = query(genome, "calls.vcf", "%POS %ID %REF %ALT [%GT %AD] %FILTER")
    assert [(int(at), *rest) for at, *rest, _ in found] == expected
    assert all((r[4] == "./.") == (r[6] == "NoCall") for r in found)

    clean = (genome.zoo.folder / "calls.vcf").read_text()
    untidy = sites_text(*((at, name, ref.lower(), alt) for at, name, ref, alt in unsorted))
    genome.zoo.write("saved.vcf", b"\xef\xbb\xbf" + untidy.replace("\n", "\r\n").encode() + b"\r\n")
    genome.zoo.write("packed.vcf.gz", gzip.compress(sites_text(*unsorted).encode()))
    genome.predict("-o", "calls.bcf", call__sites="saved.vcf")
    assert query(genome, "calls.bcf", "%POS %ID %REF %ALT [%GT %AD] %FILTER") == found
    for name in ("packed.vcf.gz", "calls.bcf"):
        assert genome.predict(call__sites=name).out == clean

    rows = genome.predict(
        "--json", call__sites="sites.vcf", call__ploidy=1, regions="chr1:1301 chr1:2800"
    ).out
    assert [(r["id"], r["gt"], len(r["pl"])) for r in map(json.loads, rows.splitlines())] == [
        (None, "0", 2),
        ("uncovered", ".", 2),
    ]


def test_records_that_only_together_spell_the_samples_allele_are_not_called_absent(genome):
    genome.put(1000, "GCCCCT")
    genome.cover(1000, 15)
    genome.cover(1000, 15, [(1004, "CA", 0)])
    genome.write()
    genome.zoo.write("sites.vcf", sites_text((1000, ".", "G", "GC"), (1004, ".", "C", "A")))
    rows = genome.predict("--json", call__sites="sites.vcf").out.splitlines()
    assert [json.loads(row)["filter"] for row in rows] == ["NoCall", "NoCall"]


def test_clips_keep_a_long_given_insertion_from_being_ruled_out(genome):
    inserted = genome.bases[2000:2300]
    genome.cover(1000, 15)
    for clip in range(30, 45):
        genome.add_read(
            901 + clip, f"{100 - clip}M{clip}S", genome.bases[900 + clip : 1000] + inserted[:clip]
        )
    genome.write()
    genome.zoo.write("sites.vcf", sites_text((1000, ".", genome.bases[999], genome.bases[999] + inserted)))
    assert json.loads(genome.predict("--json", call__sites="sites.vcf").out)["gt"] in ("./.", "0/1")


def test_settings_and_sites_that_do_not_fit_are_refused(het):
    ref, alt = het.snp(1000, "")[1:3]
    het.zoo.write("sites.vcf", sites_text((1000, ".", ref, alt)))
    het.zoo.write("build.vcf", sites_text((1000, ".", alt, ref)))
    het.zoo.write("far.vcf", sites_text((3001, ".", ref, alt)))
    het.zoo.write("twin.vcf", sites_text((1000, ".", ref, alt)).replace("chr1", "1"))
    for flags, message in (
        ({"call__ploidy": 4}, "must be 1 or 2"),
        ({"call__ploidy": 1, "call__haploid_contigs": "chr1"}, "has no effect with call.ploidy 1"),
        ({"call__sites": "sites.vcf", "call__gvcf": True}, "a gVCF covers every position"),
        ({"call__sites": "build.vcf"}, f"where ref.fa has '{ref}'"),
        ({"call__sites": "far.vcf"}, "beyond that contig"),
        ({"call__sites": "twin.vcf"}, "'chr1'"),
        ({"call__sites": "all.bed"}, "is not a VCF"),
    ):
        refusal = het.predict(code=2, **flags)
        assert message in refusal.err
        assert not refusal.out
    assert "no effect in training" in het.train(call__sites="sites.vcf", code=2).err


def test_the_header_names_what_made_the_calls(het):
    header = dict(re.findall(r"(?m)^##(\w+)=(.*)$", het.predict().out))
    assert header["zoo_version"] in het.zoo("--version").out.split()
    assert (header["zoo_model"], header["reference"]) == ("variant.cnn", "ref.fa")


@pytest.mark.parametrize("ending", [".vcf.gz", ".g.vcf.gz", ".bcf", ".g.bcf"])
def test_shards_joined_by_bcftools_equal_the_whole(long_genome, ending):
    genome = long_genome
    genome.put(66_556, "GATTACAGGC")
    genome.other_contigs["chr2"] = genome.bases[:500]
    for position, edit in ((1024, (genome.other(1024), 0)), (66_556, ("G", 8))):
        genome.cover(position, 15)
        genome.cover(position, 15, [(position, *edit)])
    genome.cover(200, 20, [(200, genome.other(200), 0)], contig="chr2")
    genome.write()
    genome.predict("-o", f"whole{ending}")
    parts = [f"part{index}{ending}" for index in range(3)]
    for index, part in enumerate(parts):
        genome.predict("-o", part, shard=f"{index}/3")
    whole = genome.run(f"bcftools view --no-version whole{ending}")
    for way in ("", "--naive"):
        genome.run(f"bcftools concat --no-version {way} -o joined{ending} {' '.join(parts)} 2> concat.log")
        assert genome.run(f"bcftools view --no-version joined{ending}") == whole
    genome.predict("-o", "plain.vcf", call__gvcf=".g." in ending)
    assert genome.run("bcftools view --no-version plain.vcf") == whole
    passing = [at for at, verdict in query(genome, f"whole{ending}", "%POS %FILTER") if verdict == "PASS"]
    assert passing == ["1024", "66556", "200"]
    assert genome.run(f"bcftools query -r chr2:200 -f '[%GT]' whole{ending}") == "1/1"  # By its index.
