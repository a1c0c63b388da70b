"""Cohorts: one VCF from the reads or the gVCFs of several samples."""

import random
import re
import resource
import shutil
import subprocess
import sys

import pytest

TRIO = ("dad", "mum", "kid")
PED = "f dad 0 0 1 0\nf mum 0 0 2 0\nf kid dad mum 1 0\n"


def sequence(genome, name, sites):
    """Writes NAME.bam. A site is a position, an edit or None for each copy, and maybe a contig."""
    genome.reads = []
    for position, edits, *contig in sites:
        for edit in edits:
            genome.cover(position, 30 // len(edits), [edit] if edit else [], contig=(*contig, "chr1")[0])
    genome.write(groups=[f"a\tSM:{name}"])
    genome.run(f"mv reads.bam {name}.bam && mv reads.bam.bai {name}.bam.bai")


def together(genome, files, *words, **flags):
    reads = [f"--reads={file}" for file in files]
    return genome.zoo("predict", "variant.cnn", *reads, *words, reference="ref.fa", call__joint=True, **flags)


def bams(names=TRIO):
    return [f"{name}.bam" for name in names]


def gvcf(genome, name, ending="g.vcf.gz", **flags):
    genome.predict("-o", f"{name}.{ending}", reads=f"{name}.bam", **flags)
    return f"{name}.{ending}"


def query(genome, file, fields=r"%POS %REF %ALT[ %GT]\n"):
    return genome.run(f"bcftools query -f '{fields}' {file}").splitlines()


def check_valid(genome, file):
    said = genome.run(f"bcftools norm --check-ref e -f ref.fa -o normal.vcf {file} 2>&1")
    assert re.search(r"\d+/0/0/0", said), said  # Nothing was realigned.
    said = genome.run(f"bcftools view {file} | vcf-validator 2>&1")
    assert all("recommended" in line for line in said.splitlines()), said


@pytest.fixture
def trio(genome):
    """The father's deletion crosses the edge of a window, behind 1024."""
    genome.put(500, "A")
    genome.put(1020, "CAGTTGACTGAT")
    genome.put(1500, "CAGTTAGC")
    genome.put(2000, "G")
    genome.put(2500, "T")
    snp, gap, inside = (500, "G", 0), (1020, "C", 10), (1027, "T", 0)
    short, long, new, lone = (1500, "C", 2), (1500, "C", 5), (2000, "A", 0), (2500, "C", 0)
    none = (None, None)
    places = (500, 1020, 1500, 2000, 2500)
    for name, genotypes in {
        "dad": [none, (None, gap), (None, long), none],
        "mum": [(None, snp), (None, inside), (short, short), none, (lone, lone)],
        "kid": [(None, snp), (gap, inside), (short, long), (None, new), (None, lone)],
    }.items():
        sequence(genome, name, zip(places, genotypes, strict=False))
    genome.zoo.write("trio.ped", PED)
    return genome


def test_alleles_are_merged_and_every_sample_is_genotyped(trio):
    result = together(trio, bams(), "-o", "all.vcf.gz", call__pedigree="trio.ped")
    assert trio.run("bcftools query -l all.vcf.gz").split() == list(TRIO)
    assert query(trio, "all.vcf.gz") == [
        "500 A G 0/0 0/1 0/1",
        "1020 CAGTTGACTGA C 0/1 0/0 0/1",
        "1027 C T,* 0/2 0/1 1/2",
        "1500 CAGTTA CTTA,C 0/2 1/1 1/2",
        "2000 G A 0/0 0/0 0/1",
        "2500 T C ./. 1/1 0/1",
    ]
    assert query(trio, "-r chr1:1027 -i POS=1027 all.vcf.gz", r"[%AD ]\n") == ["15,0,15 15,15,0 0,15,15 "]
    for column in query(trio, "all.vcf.gz", r"[%GT %PL\n]"):
        if match := re.fullmatch(r"(\d)/(\d) (.*)", column):
            first, second = int(match[1]), int(match[2])
            likelihoods = match[3].split(",")
            assert likelihoods[second * (second + 1) // 2 + first] == "0"
            assert likelihoods.count("0") == 1
    assert query(trio, "-i MERR=1 all.vcf.gz", r"%POS\n") == ["2000"]
    assert "kid, child of dad and mum: 1 Mendelian error at 5 sites." in result.err
    check_valid(trio, "all.vcf.gz")


def test_gvcfs_stand_for_their_reads(trio):
    expected = together(trio, bams()).out
    files = [gvcf(trio, "dad"), gvcf(trio, "mum", "g.bcf")]
    trio.run("rm dad.bam mum.bam")
    assert together(trio, [*files, "kid.bam"], threads=1).out == expected
    assert together(trio, [*files, gvcf(trio, "kid")]).out == expected


def test_shards_and_regions_of_a_cohort_add_up(trio):
    files = [gvcf(trio, "dad"), "mum.bam", "kid.bam"]
    together(trio, files, "-o", "all.bcf")
    check_valid(trio, "all.bcf")
    for shard in range(3):
        together(trio, files, "-o", f"{shard}.bcf", shard=f"{shard}/3")
    assert trio.run("bcftools concat ?.bcf 2> log | bcftools view -H") == trio.run("bcftools view -H all.bcf")
    # It begins within the deletion.
    result = together(trio, files, "--json", "-o", "part.vcf", regions="chr1:1023-1600")
    assert query(trio, "part.vcf") == query(trio, "all.bcf")[1:4]
    assert "dad.g.vcf.gz" in result.out


def test_counts_and_mendelian_errors_are_those_of_bcftools(long_genome):
    genome, rng = long_genome, random.Random(2)
    positions, names = range(400, 70_000, 1400), (*TRIO, "sis")
    copies = {name: [rng.randrange(3) for _ in positions] for name in names}
    for name in names:
        edits = [(at, genome.other(at), 0) for at in positions]
        sites = [(e[0], [None] * (2 - n) + [e] * n) for e, n in zip(edits, copies[name], strict=True)]
        sequence(genome, name, sites)
    genome.zoo.write("f.ped", PED + "f sis dad mum 2 0\n")
    result = together(genome, bams(names), "-o", "all.vcf", call__pedigree="f.ped")
    assert query(genome, "all.vcf", r"[%GT ]\n") == [
        "".join(("0/0 ", "0/1 ", "1/1 ")[n] for n in row)
        for row in zip(*copies.values(), strict=True)
        if any(row)
    ]
    genome.run("bcftools annotate -x INFO all.vcf | bcftools +fill-tags -o counted.vcf -- -t AC,AN,AF")
    fields = r"%AC %AN %AF\n"
    assert query(genome, "all.vcf", fields) == query(genome, "counted.vcf", fields)
    for child in ("kid", "sis"):
        table = genome.run(f"bcftools +mendelian all.vcf -t mum,dad,{child} -m c")
        good, bad = map(int, table.splitlines()[-1].split()[:2])
        assert f"{child}, child of dad and mum: {bad} Mendelian errors at {good + bad} sites." in result.err


@pytest.fixture
def sexes(genome):
    genome.put(500, "A")
    genome.put(1500, "A")
    genome.other_contigs = {"chrX": genome.bases, "chrY": genome.bases}
    par, snp = (500, "G", 0), (1500, "G", 0)
    for name, shared, x, y in (
        ("dad", [None, par], [None], [snp]),
        ("mum", [None, None], [None, snp], [None]),
        ("kid", [None, par], [snp], [None]),
    ):
        sequence(genome, name, [(500, shared, "chrX"), (1500, x, "chrX"), (1500, y, "chrY")])
    genome.zoo.write("trio.ped", PED)
    genome.zoo.write("par.bed", "chrX\t0\t1000\n")
    return genome


SEXED = {"call__pedigree": "trio.ped", "call__haploid_contigs": "chrX,chrY", "call__par_regions": "par.bed"}
SEXED_CALLS = ["500 A G 0/1 0/0 0/1", "1500 A G 0 0/1 1", "1500 A G 1 . 0"]


def test_sex_sets_the_ploidy(sexes):
    result = together(sexes, bams(), "-o", "all.vcf", **SEXED)
    assert query(sexes, "all.vcf") == SEXED_CALLS
    assert query(sexes, "all.vcf", r"%AN %MERR\n") == ["6 .", "4 .", "2 1"]
    assert "1 Mendelian error at 3 sites" in result.err
    check_valid(sexes, "all.vcf")
    files = [gvcf(sexes, "dad"), "mum.bam", "kid.bam"]
    assert "dad.g.vcf.gz has a ploidy of 2 at chrX:" in together(sexes, files, code=2, **SEXED).err


def test_the_phase_of_a_gvcf_is_kept(genome):
    first, second = ((at, genome.other(at), 0) for at in (1500, 1510))
    sequence(genome, "dad", [(1500, [first, second])])
    sequence(genome, "mum", [(1500, [first, first])])
    together(genome, [gvcf(genome, "dad", call__phase=True), "mum.bam"], "-o", "all.vcf")
    assert query(genome, "all.vcf", r"[%GT:%PS ]\n") in (
        ["0|1:1500 1/1:. ", "1|0:1500 0/0:. "],
        ["1|0:1500 1/1:. ", "0|1:1500 0/0:. "],
    )
    check_valid(genome, "all.vcf")


def test_gvcfs_may_outnumber_the_open_files(trio):
    gvcf(trio, "dad", "g.vcf")
    trio.run(
        'for i in $(seq 50); do sed "s/\\tdad$/\\ts$i/" dad.g.vcf | bcftools view -Oz -o s$i.gz;'
        " bcftools index s$i.gz; done"
    )

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    result = together(trio, [f"s{i}.gz" for i in range(1, 51)], before=limit)
    assert result.out.count("AC=50;AN=100;AF=0.5") == 2
    assert "ulimit -n" in together(trio, bams(), before=limit, code=2).err


def test_a_ped_file_may_be_saved_in_many_ways(trio):
    expected = together(trio, bams(), call__pedigree="trio.ped").out
    assert "MERR=1" in expected
    for text in (
        ("#FID IID PAT MAT SEX\n\n" + PED).replace(" ", "\t").replace("\n", "\r\n").encode("utf-16"),
        "\ufeffFamily,Name,Father,Mother,Sex\nf,dad,,,M\nf,mum,,,female\nf,kid,dad,mum,\ng,other,,,1",
        '"f" "dad" "0" "0" 1.0\n"f" "mum" "0" "0" 2.0\n"f" "kid" "dad" "mum" 0.0\n',
    ):
        trio.zoo.write("saved.ped", text)
        assert together(trio, bams(), call__pedigree="saved.ped").out == expected
    for text, message in {
        PED.replace("kid", "Kid"): "does not list the sample 'kid'",
        PED.replace("dad mum", "mum dad"): "female father",
        PED.replace("dad mum", "0 mum"): "has no effect",
        PED + "g kid 0 0 1 0\n": "bad.ped:4: 'kid' is listed twice",
        "kid dad mum\n": "bad.ped:1: expected a PED file's columns",
    }.items():
        trio.zoo.write("bad.ped", text)
        assert message in together(trio, bams(), call__pedigree="bad.ped", code=2).err


def test_a_misspelt_parent_is_named(sexes):
    sexes.zoo.write("trio.ped", (sexes.zoo.folder / "trio.ped").read_text().replace("dad mum", "Dad mum"))
    assert "no line for 'Dad'" in together(sexes, bams(), **SEXED).err


def test_what_cannot_make_a_cohort_is_refused(trio):
    def refusal(files, *words, **flags):
        result = together(trio, files, *words, code=2, **flags)
        assert not result.out
        return result.err

    dad = gvcf(trio, "dad")
    assert "both of the sample 'dad'" in refusal([dad, "dad.bam"])
    assert "has no effect on gVCFs" in refusal([dad], reads__min_base_quality=20)
    assert "without reference blocks" in refusal([dad, gvcf(trio, "mum", "vcf.gz")])
    assert "no usable index" in refusal([dad, gvcf(trio, "mum", "g.vcf")])
    assert "not a gVCF that zoo wrote" in refusal(["truth.vcf"])
    assert "a gVCF holds one sample" in refusal(bams(), "-o", "all.g.vcf.gz")
    assert "only as VCF or BCF" in refusal(bams(), "-o", "all.csv")
    trio.run(
        f"bcftools view -Oz -o half.gz {dad} chr1:1-600 && bcftools index -t half.gz && cp {dad} half.gz"
    )
    assert "is stale" in refusal(["half.gz"])
    trio.run(f"head -c -40 {dad} > cut.gz")
    assert "cut short" in refusal(["cut.gz"])
    trio.edit("ref.fa", "s/CAGTTGACTGAT/CATTTGACTGAT/")
    assert "other bases than ref.fa" in refusal([dad])
    assert "no effect in training" in trio.train(call__joint=True, code=2).err


def test_the_workflow_calls_only_a_new_samples_reads(sexes):
    zoo = sexes.zoo
    shutil.copy(zoo.root / "docs/examples/cohort/Snakefile", zoo.folder)
    config = [f"{key.removeprefix('call__')}={value}" for key, value in SEXED.items()]
    config += ["samples=samples.tsv", "reference=ref.fa", "shards=2", f"zoo={zoo.binary}"]

    def snakemake(names):
        zoo.write("samples.tsv", "".join(f"{name}\t{name}.bam\n" for name in names))
        done = subprocess.run(
            [sys.executable, "-m", "snakemake", "--cores", "2", "--scheduler", "greedy", "--config", *config],
            cwd=zoo.folder,
            env=zoo.env | {"XDG_CACHE_HOME": str(zoo.folder / ".cache")},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stderr

    snakemake(TRIO[:2])
    log = snakemake(TRIO)
    assert set(re.findall(r"input: (\w+)\.bam", log)) == {"kid"}
    assert query(sexes, "cohort.vcf.gz") == SEXED_CALLS
    together(sexes, bams(), "-o", "all.vcf", **SEXED)
    assert sexes.run("bcftools view -H cohort.vcf.gz") == sexes.run("bcftools view -H all.vcf")
