"""Corpora in one file, zoo prepare, and the recipes of docs/corpora.md."""

import csv
import gzip
import io
import json
import re
import subprocess
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd
import polib
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sacrebleu

PAIRS = [
    ("The dog sleeps.", "Der Hund schläft."),
    ('"Stop," she said; <b> & go', "„Halt“, sagte sie; <b> & los"),
    ("- Who is there?", "- Wer ist da?"),
    ('He is 6" tall', 'Er ist 6" groß'),
]
REVERSED = [(target, source) for source, target in PAIRS]


def plain_tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def quoted(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, stored = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stored)
    return stored.getvalue()


def parquet(rows):
    stored = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), stored, row_group_size=3)
    return stored.getvalue()


def tmx(rows, languages=("en-US", "de-DE")):
    def unit(row):
        variants = zip(languages, row, strict=False)
        return "".join(f'<tuv xml:lang="{tag}"><seg>{escape(text)}</seg></tuv>' for tag, text in variants)

    units = "".join(f"<tu>{unit(row)}</tu>\n" for row in rows)
    return f'<?xml version="1.0"?>\n<tmx version="1.4"><header srclang="en-US"/><body>\n{units}</body></tmx>'


def sides(source, target):
    return f"<source>{escape(source)}</source><target>{escape(target)}</target>"


def xliff_1(rows):
    units = "".join(f'<trans-unit id="{i}">{sides(*row)}</trans-unit>\n' for i, row in enumerate(rows))
    file = f'<file source-language="en" target-language="de"><body>{units}</body></file>'
    return f'<xliff version="1.2">{file}</xliff>'


def xliff_2(rows):
    units = "".join(f'<unit id="{i}"><segment>{sides(*row)}</segment></unit>\n' for i, row in enumerate(rows))
    return f'<xliff version="2.0" srcLang="en" trgLang="de"><file id="f">{units}</file></xliff>'


def catalogue(rows, *entries):
    file = polib.POFile()
    file.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
    file.extend([*(polib.POEntry(msgid=source, msgstr=target) for source, target in rows), *entries])
    return str(file)


NESTED = [{"id": i, "translation": {"en": en, "de": de}} for i, (en, de) in enumerate(PAIRS)]
FILES = {
    "plain.tsv": plain_tsv(PAIRS),
    "unnamed.txt": plain_tsv(PAIRS).replace("\n", "\r\n"),
    "excel.tsv": quoted([("English", "Deutsch"), *PAIRS], "\t").encode("utf-16"),
    "numbered.csv": quoted([("No", "en_US", "de_DE"), *((i, *row) for i, row in enumerate(PAIRS))], ";"),
    "headless.csv": quoted(PAIRS),
    "sheet.xlsx": workbook(terms=[("Target", "Notes", "Source"), *((de, None, en) for en, de in PAIRS)]),
    "hub.jsonl": "".join(json.dumps(row) + "\n" for row in NESTED),
    "hub.parquet": parquet(NESTED),
    "flat.parquet": parquet([{"tgt": de, "src": en} for en, de in PAIRS]),
    "memory.tmx.gz": gzip.compress(tmx(PAIRS).encode("utf-16")),
    "old.xlf": xliff_1(PAIRS),
    "new.xliff": xliff_2(PAIRS),
    "de.po": catalogue(PAIRS),
}


def lines_of(zoo, name):
    return (zoo.folder / name).read_text().splitlines()


def prepared(zoo, *words, **flags):
    """The pairs that are kept, and the first input's reasons."""
    result = zoo("prepare", *words, "-o", "out.a", "-o", "out.b", "--json", **flags)
    pairs = list(zip(lines_of(zoo, "out.a"), lines_of(zoo, "out.b"), strict=True))
    return pairs, result.json()["inputs"][0]["left_out"]


def test_every_format_gives_the_same_pairs(zoo):
    for name, content in FILES.items():
        zoo.write(name, content)
    assert prepared(zoo, *FILES, prepare__keep_duplicates="true")[0] == PAIRS * len(FILES)
    named = [name for name in FILES if not name.startswith(("plain", "unnamed", "headless", "sheet", "flat"))]
    assert prepared(zoo, *named, prepare__keep_duplicates="true", data__pair="de,en")[0] == REVERSED * len(
        named
    )
    numbered = ["plain.tsv", "excel.tsv", "headless.csv", "de.po"]
    assert prepared(zoo, *numbered, prepare__keep_duplicates="true", data__pair="2,1")[0] == REVERSED * 4
    zoo.write("a.en", "Yes\n")
    zoo.write("a.de", "Ja\n")
    mixed = ("de.po", "a.en", "--target", "de.po", "--target", "a.de")
    assert prepared(zoo, *mixed)[0] == [*PAIRS, ("Yes", "Ja")]
    assert prepared(zoo, "-", stdin=tmx(PAIRS).encode())[0] == PAIRS


@pytest.mark.parametrize("ending", ["tsv", "csv.gz", "jsonl", "parquet"])
def test_what_is_written_is_read_again(zoo, ending):
    zoo.write("in.tsv", plain_tsv(PAIRS))
    assert zoo("prepare", "in.tsv", "-o", f"clean.{ending}").out == "in.tsv: kept 4 of 4 pairs\n"
    assert prepared(zoo, f"clean.{ending}") == (PAIRS, {})


def test_what_is_no_pair_is_counted(zoo):
    fuzzy = polib.POEntry(msgid="Open", msgstr="Zu", flags=["fuzzy"])
    plural = polib.POEntry(
        msgid="one\nfile", msgid_plural="files", msgstr_plural={0: "eine\nDatei", 1: "Dateien"}
    )
    zoo.write("de.po", catalogue([PAIRS[0], ("Close", "")], fuzzy, plural))
    assert prepared(zoo, "de.po") == (
        [PAIRS[0], ("one file", "eine Datei"), ("files", "Dateien")],
        {"not translated": 1, "marked for review": 1},
    )
    zoo.write(
        "three.tmx", tmx([*((en, "Le chien", de) for en, de in PAIRS), ("Alone", "Seul")], ("en", "fr", "de"))
    )
    assert prepared(zoo, "three.tmx", data__pair="en,de") == (PAIRS, {"not translated": 1})
    zoo.write("stray.tsv", plain_tsv([("A title",), *PAIRS, ("a", "stray", "tab")]))
    assert prepared(zoo, "stray.tsv") == (PAIRS, {"another number of cells": 2})
    titled = [("A title", ""), ("English", "German"), *PAIRS]
    zoo.write("titled.tsv", plain_tsv(titled))
    assert prepared(zoo, "titled.tsv") == (PAIRS, {"a title": 1})
    zoo.write("titled.xlsx", workbook(one=titled))
    assert prepared(zoo, "titled.xlsx", data__pair="English,German") == (PAIRS, {"above the header": 1})
    zoo.write("two.xlsx", workbook(old=PAIRS[:1], new=PAIRS))
    assert prepared(zoo, "two.xlsx", data__sheet="new") == (PAIRS, {})


def test_each_rule_leaves_out_its_own(zoo):
    sound = [
        ("The weather is fine today.", "Сегодня хорошая погода."),
        ("Start Windows Media Player", "Запустить Windows Media Player"),
        ("OK", "Согласен"),
        ("The weather is fine today.", "Погода сегодня отличная."),
        ("Where is the station?", "Где находится вокзал?"),
    ]
    dirt = {
        "a blank side": ("Nothing", " "),
        "no letters": ("A dog runs.", "@@"),
        "too long": ("word " * 300, "слово " * 300),
        "excluded": ("this is a TEST sentence", "Это проверка."),
        "a copy": ("Read me!", "read me"),
        "wrong script": ("Good morning to you.", "Guten Morgen allerseits."),
        "uneven lengths": ("Yes.", "Это очень длинное предложение, и оно совсем о другом."),
        "a duplicate": ("The weather  is fine today.", sound[0][1]),
    }
    rows = [*sound, *dirt.values()]
    zoo.write("a.en", "".join(source + "\n" for source, _ in rows))
    zoo.write("a.ru", "".join(target + "\n" for _, target in rows))
    zoo.write("test.en", "This is a test sentence.\n")
    words = ("a.en", "--target", "a.ru")
    assert prepared(zoo, *words, exclude="test.en", rejected="dirt.csv") == (sound, dict.fromkeys(dirt, 1))
    rejected = pd.read_csv(zoo.folder / "dirt.csv")
    assert list(zip(rejected.line, rejected.reason, strict=True)) == list(enumerate(dirt, len(sound) + 1))

    lenient = {
        "max_length": 2000,
        "max_ratio": "none",
        "scripts": "any",
        "keep_copies": "true",
        "keep_duplicates": "true",
    }
    zoo.write("test.tmx", tmx([("Where's the station?", "где находится вокзал")]))
    _, reasons = prepared(
        zoo, *words, exclude="test.tmx", **{f"prepare__{key}": value for key, value in lenient.items()}
    )
    assert reasons == {"a blank side": 1, "no letters": 1, "excluded": 1}
    assert prepared(zoo, *words, prepare__scripts="any,Latin")[0] == [dirt["wrong script"]]


def test_japanese_is_one_script_and_not_too_short(zoo):
    pairs = [
        ("Thank you very much.", "ありがとうございます。"),
        ("The international conference was postponed.", "国際会議延期。"),
        ("Computer software", "コンピューターソフト"),
    ]
    zoo.write("ja.tsv", plain_tsv([*pairs, pairs[0][::-1]]))
    assert prepared(zoo, "ja.tsv") == (pairs, {"wrong script": 1})


def test_duplicates_are_found_far_apart_in_bounded_memory(zoo):
    filler = "and so on " * 6
    rows = [(f"line {n} {filler}", f"Zeile {n} {filler}") for n in (i * i % 150_001 for i in range(300_000))]
    zoo.write("small.tsv", plain_tsv(rows[:20_000]))
    zoo.write("large.tsv", plain_tsv(rows))
    _, small = zoo.measured("prepare", "small.tsv", "-o", "out.a", "-o", "out.b")
    _, large = zoo.measured("prepare", "large.tsv", "-o", "out.a", "-o", "out.b")
    assert lines_of(zoo, "out.a") == [source.strip() for source, _ in dict.fromkeys(rows)]
    assert large < small + 20


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("one.en -o out.tsv", "'target' is missing"),
        ("three.tsv -o out.tsv", "--data.pair 1,2"),
        ("three.tsv --data.pair en,it -o out.tsv", "no column 'it'"),
        ("three.tsv --data.pair en -o out.tsv", "two different"),
        ("three.tmx -o out.tsv", "data.pair"),
        ("de.po --data.pair en,fr -o out.tsv", "translates from its source to 'de'"),
        ("de.po --target one.en -o out.tsv", "holds both sides"),
        ("one.en --target one.en --data.sheet a -o out.tsv", "has no effect"),
        ("one.en --target one.en -o out.tsv", "nothing would be left"),
        ("de.po -o out.tmx", "give -o twice"),
        ("de.po -o out.en -o ./out.en", "written twice"),
        ("three.tsv --data.pair 1,2 -o three.tsv", "three.tsv"),
        ("de.po --prepare.scripts Latin,Elvish -o out.tsv", "Unicode's scripts"),
        ("de.po --prepare.max_ration 3 -o out.tsv", "Did you mean 'prepare.max_ratio'?"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(zoo, words, message):
    zoo.write("one.en", "A dog.\n")
    three = zoo.write("three.tsv", "en\tde\tfr\ndog\tHund\tchien\n")
    zoo.write("three.tmx", tmx([("dog", "Hund", "chien")], ("en-US", "de", "fr")))
    zoo.write("de.po", catalogue(PAIRS))
    assert message in zoo("prepare", *words.split(), code=2).err
    assert not list(zoo.folder.glob("out.*"))
    assert three.read_text().startswith("en\tde\tfr")


def demo_pairs(translator, split):
    return list(
        zip(*(lines_of(translator, f"run/demo/{split}.{side}") for side in ("en", "es")), strict=True)
    )


def test_training_and_scoring_are_the_same_from_one_file(translator, zoo, tiny):
    demo, valid = translator.folder / "run/demo", demo_pairs(translator, "valid")
    zoo.write("train.tmx", tmx(demo_pairs(translator, "train"), ("en-US", "es")))
    zoo.write("valid.csv", quoted([("es", "en"), *(pair[::-1] for pair in valid)]))
    train = ("train", "nmt.transformer_small", "--trainer.max_steps=3", "--trainer.metrics=perplexity")
    files = {
        f"data__{split}__{side}": demo / f"{split}.{ending}"
        for split in ("train", "valid")
        for side, ending in (("source", "en"), ("target", "es"))
    }
    zoo(*train, "-o", "two", **files, **tiny)
    result = zoo(
        *train,
        "-o",
        "one",
        "--json",
        data__train="train.tmx",
        data__valid="valid.csv",
        data__pair="en,es",
        **tiny,
    )
    assert zoo.weights("one/best") == zoo.weights("two/best")
    assert [(one["unit"], one["used"]) for one in result.json()["inputs"]] == [
        ("pairs", 3000),
        ("pairs", 100),
    ]

    run = translator.folder / "run"
    expected = zoo("eval", run, demo / "valid.en", "--json", target=demo / "valid.es").json()
    assert zoo("eval", run, "valid.csv", "--json", data__pair="en,es").json()["chrf"] == expected["chrf"]
    # The cache must not answer for the other direction.
    assert zoo("eval", run, "valid.csv", "--json").json()["chrf"] < 40
    given = zoo("eval", run, "valid.csv", "--json", data__pair="en,es", predictions=demo / "valid.es")
    assert given.json()["chrf"] == pytest.approx(100)
    assert "has no effect" in zoo("predict", run, "valid.csv", data__pair="en,es", code=2).err
    assert (
        "'target' is missing"
        in zoo(*train, "-o", "x", "--dry-run", data__train=demo / "train.en", code=2).err
    )


def follow_recipe(zoo, title, tiny):
    """Runs the commands under a heading as they stand, but with a tiny network."""
    page = (zoo.root / "docs/corpora.md").read_text()
    commands = re.search(rf"## {title}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    quick = {"model__width": 48, "model__dropout": 0, "trainer__max_steps": 600, "threads": 1}
    quick |= {"trainer__batch_tokens": 400, "optimizer__warmup_steps": 40}
    flags = " ".join(zoo.words(**(tiny | quick))[1:])
    shim = f'zoo() {{ if [ "$1" = train ]; then "$0" "$@" {flags}; else "$0" "$@"; fi; }}\n'
    done = subprocess.run(
        ["bash", "-ec", shim + commands, zoo.binary],
        cwd=zoo.folder,
        env=zoo.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr


def write_sides(zoo, stem, pairs):
    for side, ending in enumerate(("en", "de")):
        zoo.write(f"{stem}.{ending}", "".join(pair[side] + "\n" for pair in pairs))


def test_back_translation_makes_pairs_of_target_text(translator, zoo, tiny):
    pairs = demo_pairs(translator, "train")
    write_sides(zoo, "train", pairs[:1500])
    write_sides(zoo, "valid", demo_pairs(translator, "valid"))
    zoo.write("mono.de", "".join(target + "\n" for _, target in pairs[1500:]))
    follow_recipe(zoo, "Back-translation", tiny)
    assert (
        sacrebleu.corpus_chrf(lines_of(zoo, "mono.en"), [[source for source, _ in pairs[1500:]]]).score > 60
    )
    assert len(lines_of(zoo, "synthetic.de")) > 1000
    assert not set(lines_of(zoo, "synthetic.de")) & set(lines_of(zoo, "valid.de"))
    assert zoo("eval", "runs/augmented", "valid.en", "--json", target="valid.de").json()["chrf"] > 60


def test_a_student_learns_from_its_teacher_alone(translator, zoo, tiny):
    zoo.write("train.en", "".join(source + "\n" for source, _ in demo_pairs(translator, "train")))
    write_sides(zoo, "valid", demo_pairs(translator, "valid"))
    (zoo.folder / "runs").mkdir()
    (zoo.folder / "runs/teacher").symlink_to(translator.folder / "run")
    follow_recipe(zoo, "Distillation", tiny)
    assert zoo("eval", "runs/student", "valid.en", "--json", target="valid.de").json()["chrf"] > 60


def test_prepare_does_not_mix_directions(zoo):
    zoo.write("a.tsv", plain_tsv([("en", "de"), *PAIRS]))
    zoo.write("b.tsv", plain_tsv([("de", "en"), *REVERSED]))
    assert "the other way" in zoo("prepare", "a.tsv", "b.tsv", "-o", "c.tsv", code=2).err
    assert "--data.pair en,de" in zoo("prepare", "b.tsv", "-o", "c.en", "-o", "c.de", code=2).err
    zoo("prepare", "a.tsv", "b.tsv", "-o", "c.en", "-o", "c.de", data__pair="en,de")
    assert (zoo.folder / "c.en").read_text().splitlines() == [source for source, _ in PAIRS]
