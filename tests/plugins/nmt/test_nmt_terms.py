"""Patterns, glossaries, banned words, a prefix, and tags that move with their words."""

import json
import random
import re
from xml.etree import ElementTree

import pytest

DOG = "The black dog runs with the cow."
PERRO = "El perro negro corre con la vaca."
LOCALES = {"decode__source_locale": "en", "decode__target_locale": "es"}
TBX = """<?xml version="1.0"?>
<{root} xml:lang="en"><text><body><{entry}>
  <{language} xml:lang="es-MX">
    <{group}><term>gato</term><termNote type="administrativeStatus">deprecatedTerm</termNote></{group}>
    <{group}><term>perro</term></{group}>
    <{group}><term>caballo</term><termNote type="administrativeStatus">preferredTerm</termNote></{group}>
  </{language}>
  <{language} xml:lang="en">
    <{group}><term>hound</term></{group}><{group}><term>dog</term></{group}>
  </{language}>
</{entry}></body></text></{root}>"""
TBX_2 = TBX.format(root="martif", entry="termEntry", language="langSet", group="tig")
TBX_3 = TBX.format(root="tbx", entry="conceptEntry", language="langSec", group="termSec")


def results(zoo, lines, **flags):
    text = "".join(f"{line}\n" for line in lines)
    return list(
        map(json.loads, zoo("predict", "run", "-", "--json", stdin=text.encode(), **flags).out.splitlines())
    )


def texts(zoo, lines, terms=None, **flags):
    if terms:
        flags["decode__glossary"] = zoo.write("terms.tsv", "".join(f"{a}\t{b}\n" for a, b in terms)).name
    return [result["text"] for result in results(zoo, lines, **flags)]


def count(word, text):
    return len(re.findall(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def test_the_users_patterns_are_kept(translator):
    lines = ["The dog runs with [[the cow]] AB-12.", "The cat eats without AB-345 %d.", DOG]
    first, second, plain = texts(translator, lines, decode__patterns=r"\[\[.*?\]\]|AB-\d{2,3}|d\b")
    assert [count("[[the cow]]", first), count("AB-12", first), count("AB-345", second)] == [1, 1, 1]
    assert (second.count("%d"), plain) == (1, PERRO)
    untidy = ["  The\u00a0dog  runs.\tIt&apos;s e\u0301 <1>here</1> ", "", " "]
    assert texts(translator, untidy, decode__patterns=".+") == untidy


def test_terms_come_out_as_given_in_any_order(translator):
    terms = [
        ("black", "blanco"),
        ("dog", "caballo"),
        ("small cat", "Żbik"),
        ("cat", "pájaro"),
        ("goat", "山羊"),
    ]
    lines = [
        DOG,
        "The dog runs with the dog.",
        "The small cat eats without the cat.",
        "The %s goat plays with the dog {0}.",
        "The cow sleeps with the turtle.",
    ]
    both, twice, longest, mixed, free = texts(translator, lines, terms)
    assert both == "El caballo blanco corre con la vaca."
    assert count("caballo", twice) == 2
    assert (count("Żbik", longest), count("pájaro", longest)) == (1, 1)
    assert [mixed.count(part) for part in ("%s", "{0}", "山羊", "caballo")] == [1] * 4
    assert free == "La vaca duerme con la tortuga."
    assert texts(translator, lines, terms, **{"batch-size": 1}) == [both, twice, longest, mixed, free]
    (result,) = results(translator, [DOG], decode__glossary="terms.tsv", decode__n_best=3)
    assert all(count("caballo", one["text"]) and count("blanco", one["text"]) for one in result["n_best"])


def test_a_term_is_not_cut_in_two(translator):
    terms = [("Go! Dog", "tortuga"), ("black dog", "cabra")]
    named, cut = texts(
        translator, ["The Go! Dog runs.", "the big black dog runs"], terms, decode__max_input=4
    )
    assert "tortuga" in named.lower()
    assert "cabra" in cut.lower()


@pytest.mark.parametrize(
    ("flags", "found"),
    [
        ({}, ["dog", "Dog", "US"]),
        ({"decode__term_case": "exact"}, ["dog", "US"]),
        ({"decode__term_case": "any"}, ["dog", "Dog", "US", "us"]),
        ({"decode__term_match": "start"}, ["dog", "Dog", "dogs", "US"]),
    ],
)
def test_letter_case_and_whole_words(translator, flags, found):
    lines = ["dog", "Dog", "dogs", "hotdog", "US", "us"]
    given = {"dog": "lobo", "Dog": "Lobo", "dogs": "lobo", "US": "EE. UU.", "us": "EE. UU."}
    written = texts(translator, lines, [("dog", "lobo"), ("US", "EE. UU.")], **flags)
    assert [line for line, text in zip(lines, written, strict=True) if text == given.get(line)] == found


def test_a_term_may_be_inflected_or_have_several_forms(translator):
    line = ["The white cow runs with the dog."]
    agreeing = ["La vaca blanca corre con el perro."]
    assert count("blanco", texts(translator, line, [("white", "blanco")])[0]) == 1
    assert texts(translator, line, [("white", "blanco")], decode__term_forms="inflected") == agreeing
    assert texts(translator, line, [("white", "blanco"), ("white", "blanca")]) == agreeing


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("windows.tsv", "\ufeffSource\tTarget\r\n\r\n dog \tcaballo\ta note".encode("utf-16-le"), {}),
        ("notes.csv", 'English,Spanish,note\ncat,"a ""b"", c","two\nlines"\n"dog", "caballo",\n', {}),
        ("excel.csv", "\ufeffdog;caballo\n;\n", {}),
        ("three.csv", "de,es,en\nHund,caballo,dog\n", {"decode__glossary_languages": "en,es"}),
        ("title.csv", "Our terms\n\nNo;English;Spanish\n1;dog;caballo\n", {}),
        ("other.csv", "Term,Definition,Spanish\ndog,an animal,caballo\n", {}),
        ("turned.csv", "Spanish,English\ncaballo,dog\n", LOCALES),
        ("two.tbx", TBX_2, {}),
        ("three.tbx", TBX_3, {"decode__glossary_languages": "en,es"}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_glossaries_as_people_save_them(translator, name, content, flags):
    translator.write(name, content)
    found = texts(translator, [DOG, "English", "Source"], decode__glossary=name, **flags)
    assert found[0] == PERRO.replace("perro", "caballo")
    assert found[1:] != ["Spanish", "Target"]


def test_mistakes_are_named(translator):
    def refusal(content=None, name="bad.tsv", **flags):
        if content is not None:
            flags["decode__glossary"] = translator.write(name, content).name
        return translator("predict", "run", "-", stdin=b"The dog runs.\n", code=2, **flags).err

    assert "bad.tsv:2: 'cat gato' is not a term and its translation" in refusal("dog\tperro\ncat gato\n")
    assert "bad.csv:1: a quote opens" in refusal('"dog,perro\ncat,gato\n"cow,vaca\n', "bad.csv")
    assert "holds no term" in refusal("source\ttarget\n")
    assert "over two languages" in refusal("en\tes\tde\ndog\tperro\tHund\n")
    assert "translates English to Spanish" in refusal("English\tFrench\ndog\tchien\n", **LOCALES)
    assert "number the rows" in refusal("1\tdog\tperro\n")
    assert "looks like a file" in refusal(decode__banned="banned.txt")
    assert "which two languages" in refusal(TBX_2.replace(' xml:lang="en"><text', "><text"), "bad.tbx")
    assert "has a word of decode.banned" in refusal("dog\tperro\n", decode__banned="perro")
    assert "no regular expression" in refusal(decode__patterns="(")
    assert "has no effect" in refusal(decode__term_case="any")
    training = translator(
        "train", "nmt.transformer_small", "--demo", "-o", "no", decode__glossary="bad.tsv", code=2
    )
    assert "is not stored with a model" in training.err


def test_banned_words_do_not_appear(translator):
    lines = [DOG, "The cat eats without the turtle.", "The dog runs with www.perro.org"]
    avoided, free, address = texts(
        translator, lines, decode__banned="Perro,la vaca,tor", decode__term_case="any"
    )
    assert (count("perro", avoided), count("la vaca", avoided), count("corre", avoided)) == (0, 0, 1)
    assert free == "El gato come sin la tortuga."
    assert (count("perro", address), count("www.perro.org", address)) == (1, 1)


def test_a_prefix_is_continued(translator):
    assert texts(translator, [DOG, ""], decode__target_prefix="El per") == [PERRO, ""]
    assert texts(translator, [DOG], decode__target_prefix="El cab") == [PERRO.replace("perro", "caballo")]
    assert texts(translator, [DOG], decode__target_prefix="El per ")[0].startswith("El per ")
    (text,) = texts(
        translator, ["The %s runs with the cow {0}."], [("cow", "cabra")], decode__target_prefix="Ése %s"
    )
    assert text.startswith("Ése %s")
    assert [text.count(part) for part in ("%s", "{0}", "cabra")] == [1, 1, 1]
    assert results(translator, ["?!"], decode__target_prefix="El")[0]["flags"] == ["prefix"]


def test_tags_move_with_their_words(translator):
    cases = {
        "The <1>black</1> <2>dog</2> runs with the cow.": "El <2>perro</2> <1>negro</1> corre con la vaca.",
        "<1>The <2>black</2> dog</1> runs with the cow.": "<1>El perro <2>negro</2></1> corre con la vaca.",
        "The black dog <1>runs with the cow.</1><2/>": "El perro negro <1>corre con la vaca.</1><2/>",
        "The black dog<1/>runs with the cow.": "El perro negro<1/> corre con la vaca.",
        f"<1>{DOG}</1> <2>{DOG} {DOG}</2>": f"<1>{PERRO}</1> <2>{PERRO} {PERRO}</2>",
    }
    assert texts(translator, cases) == list(cases.values())


def test_a_raised_number_stays_on_its_word(translator):
    lines = ["The black dog<1><2>7</2></1> runs with the cow.", "The dog runs with the H<1>2</1>O."]
    footnote, formula = texts(translator, lines)
    assert re.search(r"[a-z]<1><2>7</2></1>", footnote)
    assert "H<1>2</1>O" in formula


def test_any_nesting_of_tags_comes_back_and_changes_no_word(translator):
    rng = random.Random(0)

    def tagged(words, numbers):
        if not words or rng.random() < 0.25:
            return " ".join(words)
        begin, end = sorted(rng.choices(range(len(words) + 1), k=2))
        number = next(numbers)
        inner = f"<{number}>{tagged(words[begin:end], numbers)}</{number}>" if end > begin else f"<{number}/>"
        return " ".join(filter(None, [tagged(words[:begin], numbers), inner, tagged(words[end:], numbers)]))

    def tree(line):
        return ElementTree.fromstring("<p>" + re.sub(r"<(/?)(?=\d)", r"<\1t", line) + "</p>")

    def parents(root):
        return sorted((child.tag, parent.tag) for parent in root.iter() for child in parent)

    lines = [tagged(DOG.split(), iter(range(1, 999))) for _ in range(60)]
    for line, text in zip(lines, texts(translator, lines), strict=True):
        assert parents(tree(text)) == parents(tree(line))
        assert "".join(tree(text).itertext()).replace(" ", "") == PERRO.replace(" ", "")


def test_training_on_annotated_terms_teaches_copying_and_inflecting(zoo, tiny):
    """Only the annotation tells which colour is meant."""
    colours = ["blanc", "amarill", "morad", "dorad"]
    pairs = [
        (f"coloured {animal}", f"{noun} {colour}{noun[-1]} canta alto")
        for animal, noun in [("bear", "oso"), ("goose", "oca")]
        for colour in colours
    ]
    for name, side in zip(("src", "tgt"), zip(*pairs * 40, strict=True), strict=True):
        zoo.write(name, "".join(f"{line}\n" for line in side))
    zoo(
        *("train", "nmt.transformer_small", "-o", "run", "--data.term_share=0.8", "--model.dropout=0"),
        *(f"--data.{split}.{side}" for split in ("train", "valid") for side in ("source=src", "target=tgt")),
        model__label_smoothing=0,
        trainer__max_steps=900,
        trainer__batch_size=32,
        trainer__metrics="perplexity",
        optimizer__warmup_steps=10,
        **tiny,
    )
    lines = ["coloured bear", "coloured goose"]
    assert max(result["score"] for result in results(zoo, lines, decode__length_penalty=0)) < -0.6
    for colour in colours[:2]:
        zoo.write("terms.csv", f"coloured,{colour}o\n")
        found = results(
            zoo, lines, decode__glossary="terms.csv", decode__term_forms="inflected", decode__length_penalty=0
        )
        assert [result["text"] for result in found] == [
            f"oso {colour}o canta alto",
            f"oca {colour}a canta alto",
        ]
        assert min(result["score"] for result in found) > -0.4


def test_a_device_places_terms_and_tags_as_the_cpu_does(translator):
    lines, terms = ["The <1>black</1> dog runs with the cow."], [("dog", "caballo")]
    assert texts(translator, lines, terms, device="pretend") == texts(translator, lines, terms)


def test_a_printf_form_after_a_digit_is_kept(translator):
    (text,) = texts(translator, ["The dog runs with 0%c and 0%x."])
    assert re.findall("%[cx]", text) == ["%c", "%x"]
