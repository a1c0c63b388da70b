"""Every kind of text file, saved in every ordinary way, gives what the clean one does."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

MODELS = Path(__file__).parents[1] / "compatibility/models"
WAYS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 without a last newline": lambda text: text.rstrip("\n").encode("utf-16"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
}
TABLE = "age,plan,region,monthly_spend,months,support_calls\n"
TABLE += "30,basic,north,20.5,5,1\n61,family,süd,1200.25,40,0\n"
BED = "demo\t0\t1500\ndemo\t2000\t4000\n"
MANIFEST = json.dumps({"audio_filepath": "tune.flac", "id": "é"}, ensure_ascii=False) + "\n"
CONFIG = "name: tabular.tabm\ndata:\n  train: two.txt\n  target: we buy five books .\n"
CONFIG += "  ignore: []\noptimizer:\n  lr: 0.5 # é\n"
# The clean text, the command that reads it as FILE, and what else people do to that kind.
KINDS = {
    "table": (
        TABLE,
        ("predict", MODELS / "tabular.tabnet/model", "FILE"),
        [
            TABLE.replace(",", ";").replace(".", ","),
            "Export of 2024\n\n" + TABLE.replace("\n", "\n\n"),
            TABLE.upper().replace(",", "\t"),
        ],
    ),
    "parallel text": (
        "wir kaufen fünf Bücher .\nsie malen Stühle .\n",
        ("predict", MODELS / "qe.estimator/model", "two.txt", "--translation", "FILE"),
        ["wir  kaufen\tfünf Bücher . \nsie malen Stühle .\n\n\n"],
    ),
    "manifest": (
        MANIFEST,
        ("predict", MODELS / "asr.conformer_small/model", "FILE", "--json"),
        [f"\n  {MANIFEST}\n"],
    ),
    "BED": (
        BED,
        ("predict", "variant.cnn", "--reads=reads.bam", "--reference=reference.fa", "--regions", "FILE"),
        [
            "track name=é\n# note\n\n" + BED.replace("\t", " "),
            "My targets\n\nChrom\tStart\tEnd\n" + BED,
            "chrom,start,end\n" + BED.replace("\t", ","),
            "demo\t0.0\t1500.0\ndemo\t2e+03\t4e+03\n",
            '"demo";0;1500;;\n;;;;\n"demo";2000;4000;;\n',
            '"demo","0","1,500"\n"demo", "2,000", "4,000"\n',
        ],
    ),
    "config": (
        CONFIG,
        ("train", "FILE", "--dry-run", "--json"),
        [CONFIG.replace("  ", "\xa0 ").replace(": ", ":\xa0")],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_untidy_files_give_the_same_result(zoo, kind):
    clean, words, others = KINDS[kind]
    shutil.copytree(MODELS / "variant.cnn/inputs", zoo.folder / "my données", dirs_exist_ok=True)
    shutil.copy(MODELS / "asr.conformer_small/inputs/tune.flac", zoo.folder / "my données")
    zoo.folder /= "my données"
    zoo.write("two.txt", "we buy five books .\nthey paint chairs .\n")

    def result(content, name="a fïle.json", **more):
        zoo.write(name, content)
        return zoo(*(name if word == "FILE" else word for word in words), **more).out

    expected = result(clean)
    assert len(expected.splitlines()) >= (1 if kind == "manifest" else 2)
    for way, save in WAYS.items():
        assert result(save(clean)) == expected, way
    if kind != "config":
        assert result(clean.encode("cp1250"), encoding="windows-1250") == expected
    for text in others:
        assert result(text) == expected, text
    if kind in ("table", "parallel text", "BED"):
        assert zoo(*("-" if word == "FILE" else word for word in words), stdin=clean.encode()).out == expected


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "Иванов"), ("cp1250", "Żółć"), ("gb18030", "张伟"), ("utf-16le", "é")]
)
def test_text_that_is_not_utf8_needs_its_encoding_named(zoo, encoding, name):
    header, row, _ = TABLE.splitlines()
    zoo.write("t.csv", f"name,{header}\n{name},{row}\n".encode(encoding))
    predict = ("predict", MODELS / "tabular.tabnet/model", "t.csv", "--data.id=name")
    refused = zoo(*predict, code=2)
    assert ("t.csv:1" if "16" in encoding else "t.csv:2") in refused.err
    assert "--encoding" in refused.err
    assert zoo(*predict, encoding=encoding).rows()[0]["name"] == name


def test_a_cache_is_not_shared_between_encodings_and_a_run_repeats_under_the_flag(zoo):
    zoo.write(
        "t.csv",
        ("x,цель\n" + "".join(f"{i % 7},{'да' if i % 7 > 3 else 'нет'}\n" for i in range(99))).encode(
            "cp1251"
        ),
    )
    zoo(
        "train",
        "tabular.tabm",
        "-o",
        "run",
        data__train="t.csv",
        data__target="цель",
        encoding="cp1251",
        trainer__max_steps=2,
    )
    zoo("train", "run/config.yaml", "-o", "again", encoding="cp1251")
    assert zoo.weights("again/last") == zoo.weights("run/last")
    zoo("eval", "run", "t.csv", encoding="cp1251")
    assert "--encoding" in zoo("eval", "run", "t.csv", code=2).err
    assert "is not an encoding" in zoo("eval", "run", "t.csv", encoding="cyrilic", code=2).err


@pytest.mark.parametrize("position", ["1.50E+03", "1.23457e+08"])
def test_positions_that_may_have_been_rounded_are_refused(zoo, position):
    shutil.copytree(MODELS / "variant.cnn/inputs", zoo.folder, dirs_exist_ok=True)
    zoo.write("FILE", f"demo\t0\t{position}\n")
    assert "may have been rounded" in zoo(*KINDS["BED"][1], code=2).err


def test_a_cache_folder_in_a_config_starts_at_that_file(zoo):
    zoo.write("configs/run.yaml", "cache-dir: scratch\n")
    zoo("eval", MODELS / "tabular.tabnet/model", MODELS.parent / "table.csv", config="configs/run.yaml")
    assert (zoo.folder / "configs/scratch").is_dir()


def test_a_decomposed_accent_is_judged_as_the_composed_one_and_given_back_as_written(zoo):
    zoo.write("two.txt", "they paint chairs .\n")
    verdicts = []
    for word in ("Stühle", "Stu\u0308hle"):
        zoo.write("FILE", f"sie malen {word} .\n")
        verdicts.append(zoo(*KINDS["parallel text"][1]).json())
        assert verdicts[-1].pop("tokens")[2] == word
    assert verdicts[0] == verdicts[1]
