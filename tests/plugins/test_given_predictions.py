"""zoo eval --predictions for the families beside tables."""

import gzip
import json
import random
import shutil
import subprocess
from pathlib import Path

import jiwer
import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from scipy import stats
from sklearn import metrics

RELEASED = Path(__file__).parents[1] / "compatibility/models"
WORDS = "the cat sat on a mat and dog ran off größe naïve".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def offline(zoo):
    """A pretrained model's name must do without its weights."""
    zoo.env["HF_HUB_OFFLINE"] = "1"


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


def untidy(lines):
    return gzip.compress(("\ufeff" + "\r\n".join([*lines, "", ""])).encode())


def sentences(count):
    """References, and hypotheses with some mistakes."""
    rng = random.Random(0)
    right = [rng.choices(WORDS, k=rng.randint(3, 12)) for _ in range(count)]
    found = [[w if rng.random() < 0.8 else rng.choice(WORDS) for w in s if rng.random() < 0.9] for s in right]
    return [" ".join(s) for s in right], [" ".join(s) for s in found]


def figures(result):
    return {name: value for name, value in result.json().items() if name not in ("inputs", "signatures")}


def released(zoo, name):
    shutil.copytree(RELEASED / name / "inputs", zoo.folder, dirs_exist_ok=True)
    return RELEASED / name / "model"


def test_translations_score_as_in_sacrebleu(zoo):
    references, found = sentences(1100)
    zoo.write("ref", text_of(references))
    zoo.write("src", text_of(reference.upper() for reference in references))
    zoo.write("out.txt", text_of(found))
    zoo.write("out.gz", untidy(found))
    zoo.write("out", text_of(json.dumps({"text": line}) for line in found))
    expected = {
        name: metric.corpus_score(found, [references]).score
        for name, metric in {"bleu": BLEU(), "chrf": CHRF(), "ter": TER()}.items()
    } | {"examples": 1100}
    for model, file in (("transformer_small", "out.txt"), ("t5_small", "out"), ("transformer_big", "out.gz")):
        result = zoo("eval", f"nmt.{model}", "--json", source="src", target="ref", predictions=file)
        assert figures(result) == pytest.approx(expected)
    assert "tok:13a" in result.json()["signatures"]["bleu"]
    assert [(s["read"], s["used"]) for s in result.json()["inputs"] if s["input"] == file] == [(1101, 1100)]

    twice = ["src", "src", "--target=ref", "--target=ref", "--predictions=-", "--metrics=chrf", "--json"]
    result = zoo("eval", "nmt.transformer_small", *twice, stdin=text_of(found * 2).encode())
    assert figures(result) == pytest.approx({"chrf": expected["chrf"], "examples": 2200})


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("a\nb\n", {}, "out has 2 lines for 3 source lines"),
        ("a\nb\nc\nd\n", {}, "out has 4 lines for 3 source lines"),
        ("-1 ||| a\n-2 ||| b\n-3 ||| c\n", {}, "n-best"),
        ('{"text": "a"}\n{"text": "b"}\n{"tex\n', {}, "out:3: expected a JSON object"),
        ("a\nb\nc\n", {"metrics": "bleu,perplexity"}, "the metric perplexity"),
        ("a\nb\nc\n", {"metrics": "loss"}, "the metric loss"),
    ],
)
def test_translations_that_do_not_fit_are_refused(zoo, text, flags, message):
    zoo.write("in", "a\nb\nc\n")
    zoo.write("out", text)
    result = zoo("eval", "nmt.transformer_small", "in", target="in", predictions="out", code=2, **flags)
    assert message in result.err
    assert not result.out


def assert_same_as_the_models(zoo, model, inputs, labels, outputs, tolerance=0.0):
    own = figures(zoo("eval", model, *inputs, *labels, "--json"))
    for output in outputs:
        zoo("predict", model, *inputs, "-o", output)
        given = figures(zoo("eval", model, *inputs, *labels, "--json", predictions=output))
        assert len(given) > 3
        assert given == pytest.approx({name: own[name] for name in given}, rel=0, abs=tolerance)
        assert set(own) - set(given) <= {"loss", "perplexity", "token_accuracy"}


def test_a_models_own_translations_give_its_figures(zoo):
    model = released(zoo, "nmt.transformer_small")
    assert_same_as_the_models(zoo, model, ["source.txt"], ["--target=source.txt"], ["out.txt", "out.jsonl"])


def test_a_models_own_transcripts_give_its_figures(zoo):
    model = released(zoo, "asr.conformer_small")
    zoo.write("all.csv", "path,start,end,text\ntune.flac,0,0.2,do re\ntune.flac,0.1,0.3,mi fa so\n")
    assert_same_as_the_models(zoo, model, ["all.csv"], [], ["out.txt", "out.jsonl", "out.csv"])


def test_a_models_own_estimates_give_its_figures(zoo):
    model = released(zoo, "qe.estimator")
    lines = (zoo.folder / "translation.txt").read_text().splitlines()
    zoo.write(
        "pe", text_of(" ".join([*line.split()[i % 3 :], *["x"] * (i % 4)]) for i, line in enumerate(lines))
    )
    inputs = ["source.txt", "--translation=translation.txt"]
    assert_same_as_the_models(zoo, model, inputs, ["--post_edit=pe"], ["out.jsonl"], tolerance=1e-3)


def test_transcripts_score_as_in_jiwer(zoo):
    references, found = sentences(20)
    found[3] = ""
    zoo.write("all.csv", "path,text\n" + text_of(f"u{i}.wav,{line}" for i, line in enumerate(references)))
    rows = list(enumerate(found))[::-1]
    files = {
        "lines.gz": untidy(found),
        "kaldi": text_of(f"u{i} {line.title()}" for i, line in rows),
        "out.trn": text_of(f"{line} (u{i})" for i, line in rows),
        "piped": text_of(f"U{i}|{line}" for i, line in rows),
        "sphinx": text_of(f"{line} (u{i} -123)" for i, line in rows),
        "out.csv": "Results;\n;\nText;ID\n" + text_of(f"{line};u{i}" for i, line in rows),
        "tabs": "id\ttext\n" + text_of(f"u{i}\t{line}" for i, line in rows),
        "nemo.json": text_of(
            json.dumps({"audio_filepath": f"/x/u{i}.wav", "text": references[i], "pred_text": line})
            for i, line in rows
        ),
    }
    words = jiwer.process_words(references, found)
    expected = {"wer": 100 * words.wer, "cer": 100 * jiwer.cer(references, found), "examples": 20}
    for name, text in files.items():
        zoo.write(name, text)
        scores = figures(zoo("eval", "asr.conformer_small", "all.csv", "--json", predictions=name))
        assert {name: scores[name] for name in expected} == pytest.approx(expected), name
        assert "token_accuracy" not in scores
    result = zoo("eval", "asr.whisper_tiny", "all.csv", "--json", predictions="kaldi", metrics="wer")
    assert result.json()["wer"] == pytest.approx(expected["wer"])


def test_a_transcript_that_starts_as_its_id_is_no_id(zoo):
    zoo.write("all.csv", "path,text\nyes.wav,yes\nno.wav,No way\n")
    zoo.write("out", "yes\nno way\n")
    assert zoo("eval", "asr.conformer_small", "all.csv", "--json", predictions="out").json()["wer"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one\ntwo\n", "out has 2 transcripts for 3 recordings"),
        ("a one\nb two\n", "has no transcript of 'c'"),
        ("a one\nb two\nc three\nd four\n", "out:4: the id 'd' is not in the input"),
        ("a one\nb two\nb three\n", "out:3: 'b' has a transcript already"),
        ("utt1 one\nutt2 two\nutt3 three\n", "the id 'utt1' is not in the input"),
        ('{"id": "a", "words": "one"}\n', "out:1: expected a JSON object"),
    ],
)
def test_transcripts_that_do_not_fit_are_refused(zoo, text, message):
    zoo.write("all.csv", "path,text\na.wav,one\nb.wav,two\nc.wav,three\n")
    zoo.write("out", text)
    assert message in zoo("eval", "asr.conformer_small", "all.csv", predictions="out", code=2).err


def test_estimates_score_as_in_scipy_and_scikit_learn(zoo):
    rng = np.random.default_rng(0)
    lines, _ = sentences(60)
    hter = rng.random(60).round(3)
    guesses = (hter + rng.normal(0, 0.3, 60)).round(3)
    tags, marks = ([rng.random(2 * len(line.split()) + 1) < 0.3 for line in lines] for _ in range(2))

    def spelt(rows, part=slice(None)):
        return [" ".join("BAD" if tag else "ok" for tag in row[part]) for row in rows]

    def mcc(part):
        return metrics.matthews_corrcoef(*(np.concatenate([r[part] for r in rows]) for rows in (tags, marks)))

    zoo.write("mt", text_of(lines))
    zoo.write("hter", text_of(hter))
    zoo.write("tags", text_of(spelt(tags)))

    def score(given, code=0, **flags):
        zoo.write("out", untidy(given))
        inputs = {"translation": "mt", "hter": "hter", "tags": "tags", "predictions": "out"}
        return zoo("eval", "qe.estimator", "mt", "--json", code=code, **inputs, **flags)

    assert "per cent" in score(map(str, 100 * guesses), code=2).err
    assert figures(score(map(str, guesses))) == pytest.approx(
        {
            "pearson": stats.pearsonr(hter, guesses)[0],
            "spearman": stats.spearmanr(hter, guesses)[0],
            "mae": metrics.mean_absolute_error(hter, guesses),
            "rmse": metrics.root_mean_squared_error(hter, guesses),
            "examples": 60,
        }
    )
    words, gaps = slice(1, None, 2), slice(0, None, 2)
    both = figures(score(spelt(marks)))
    assert (both["word_mcc"], both["gap_mcc"]) == pytest.approx((mcc(words), mcc(gaps)))
    assert figures(score(spelt(marks, words))) == {k: v for k, v in both.items() if not k.startswith("gap_")}
    assert "pearson" not in both

    assert "the metric pearson" in score(spelt(marks), code=2, metrics="pearson").err
    assert "out:2: has no HTER" in score(["0.5", "", *["0.1"] * 58], code=2).err
    assert "for 60 translations" in score(["0.5"] * 40, code=2).err
    assert "out:60:" in score([*spelt(marks)[:-1], "OK"], code=2).err


class Calls:
    """A random reference with a truth set."""

    def __init__(self, zoo):
        self.zoo = zoo
        bases = "".join(random.Random(1).choices("ACGT", k=140_000))
        self.bases = bases[:999] + "CAAAAG" + bases[1005:]
        zoo.write("ref.fa", f">chr1\n{self.bases}\n")
        subprocess.run(["samtools", "faidx", "ref.fa"], cwd=zoo.folder, check=True)
        zoo.write("all.bed", "chr1\t0\t135000\n")
        true = [(1000, "CA", "C", "0/1"), *(self.snp(at, "0/1") for at in (3000, 5000, 65_536, 131_000))]
        zoo.write("truth.vcf", self.vcf(true))

    def snp(self, at, genotype, *rest):
        return at, self.bases[at - 1], "CGTA"["ACGT".index(self.bases[at - 1])], genotype, *rest

    def vcf(self, records, contig="chr1", sample="ann"):
        lines = ["##fileformat=VCFv4.2", f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{sample}"]
        for at, ref, alt, genotype, *filters in records:
            lines.append(f"{contig}\t{at}\t.\t{ref}\t{alt}\t.\t{''.join(filters) or '.'}\t.\tGT\t{genotype}")
        return text_of(lines)

    def score(self, text, **flags):
        self.zoo.write("calls", text)
        inputs = {"reference": "ref.fa", "truth": "truth.vcf", "confident": "all.bed", "predictions": "calls"}
        return self.zoo("eval", "variant.cnn", "--json", **inputs, **flags)


def test_a_vcf_is_scored_by_haplotype_without_reads(zoo):
    calls = Calls(zoo)
    records = [
        (1003, "AA", "A", "1|0"),
        calls.snp(3000, "1/1"),
        calls.snp(5000, "0/1", "LowQual"),
        calls.snp(7000, "0/0"),
        calls.snp(9000, "0/1"),
        calls.snp(65_536, "0/1", "PASS"),
        calls.snp(131_000, "0/1"),
        calls.snp(139_000, "0/1"),
    ]
    names = [f"{kind}_{count}" for kind in ("snp", "indel") for count in ("tp", "fp", "fn")]
    tidy = calls.vcf(records)
    for text in (tidy, (tidy + "\n").replace("\n", "\r\n"), untidy(calls.vcf(records[::-1]).splitlines())):
        scores = calls.score(text).json()
        assert [scores[name] for name in names] == [2, 2, 2, 1, 0, 0]
        assert [s["left_out"] for s in scores["inputs"] if s["input"] == "calls"] == [
            {"filtered": 1, "not a variant": 1, "not in a confident region": 1}
        ]
    scores = calls.score(calls.vcf(records), regions="chr1:60000-70000").json()
    assert [scores[name] for name in names] == [1, 0, 0, 0, 0, 0]

    for text, message in (
        (calls.vcf(records, contig="1"), "'chr1'"),
        (calls.vcf(records, sample="bob"), "'bob'"),
        (calls.vcf([(1000, "G", "T", "0/1")]), "same build"),
        (tidy[:-12], "record 8"),
        (calls.vcf(records * 2), "same record twice"),
        (calls.vcf([calls.snp(3000, "./.")]), "no diploid genotype"),
        (gzip.compress(calls.vcf([calls.snp(at, "0/1") for at in range(1, 20_000)]).encode())[:-99], "calls"),
    ):
        assert message in calls.score(text, code=2).err


def test_a_models_own_calls_give_its_figures(zoo):
    released(zoo, "variant.cnn")
    inputs = ["variant.cnn", "--reads=reads.bam", "--reference=reference.fa"]
    zoo("predict", *inputs, "-o", "out.vcf.gz")
    lines = gzip.decompress((zoo.folder / "out.vcf.gz").read_bytes()).decode().splitlines()
    true = [line.replace("RefCall", "PASS").replace("0/0", "0/1") for line in lines]
    zoo.write("truth.vcf", text_of(line for i, line in enumerate(true) if line[0] == "#" or i % 5))
    contig, length = (zoo.folder / "reference.fa.fai").read_text().split()[:2]
    zoo.write("all.bed", f"{contig}\t0\t{length}\n")
    labels = ["--truth=truth.vcf", "--confident=all.bed", "--json"]
    own = figures(zoo("eval", *inputs, *labels))
    given = figures(zoo("eval", *inputs, *labels, predictions="out.vcf.gz"))
    del given["examples"]
    assert given == {name: own[name] for name in given}
    assert len(given) == 12
    assert given["snp_tp"] > 0 < given["snp_fp"]
