"""Nothing of a text is lost: placeholders, unknown characters, whole clauses, lines of a corpus."""

import json
import random
import re

import pytest
import sentencepiece

TRAIN = ("train", "nmt.transformer_small", "-o", "run", "--json")
PLACEHOLDERS = [
    *(
        "%s",
        "%1$s",
        "%(name)s",
        "%5.2f",
        "%lld",
        "{0}",
        "{user_name}",
        "{{ total }}",
        "${HOME}",
        "{n, number}",
    ),
    *("<br/>", '<a href="a. B">', "</a>", "&amp;", "&#169;", "`git commit -m`", "--dry-run", "max_length"),
    *("https://example.org/a_(b)?c=1&d=%20", "jo.doe+x@example.org", "/etc/zoo/a.conf", r"C:\Users\Jo\a.txt"),
    *("~/notes", "src/main.cpp", "🎉", "👩‍👩‍👧", "¥", "Dvořák"),
]


def lines_of(lines):
    return "".join(f"{line}\n" for line in lines)


def translate(zoo, lines, model="run", **flags):
    result = zoo("predict", model, "-", "--json", stdin=lines_of(lines).encode(), **flags)
    return [json.loads(line) for line in result.out.splitlines()], result.err


def train(zoo, tiny, pairs, steps, **flags):
    sources, targets = zip(*pairs, strict=True)
    return zoo(
        *TRAIN,
        data__train__source=zoo.write("src", lines_of(sources)).name,
        data__train__target=zoo.write("tgt", lines_of(targets)).name,
        trainer__max_steps=steps,
        trainer__batch_size=32,
        trainer__metrics="perplexity",
        optimizer__warmup_steps=10,
        model__dropout=0,
        **tiny,
        **flags,
    )


def test_a_model_that_never_saw_a_placeholder_keeps_each_once(translator):
    rng = random.Random(1)
    chosen = [[one] for one in PLACEHOLDERS] + [rng.sample(PLACEHOLDERS, 4) for _ in range(25)]
    lines = []
    for spans in chosen:
        words = ["The", "black", "dog", "runs", "with", "the", "cow"]
        for span in spans:
            words.insert(rng.randrange(len(words) + 1), span)
        lines.append(" ".join(words) + ".")
    found, _ = translate(translator, lines, decode__n_best=2)
    for line, spans, result in zip(lines, chosen, found, strict=True):
        ordered = re.compile(r"%s|%5.2f|%lld|<[^>]*>")
        for candidate in result["n_best"]:
            assert [candidate["text"].count(span) for span in spans] == [1] * len(spans), (line, candidate)
            assert ordered.findall(candidate["text"]) == ordered.findall(line)
        assert not re.search(r"X\d", result["text"])
    assert sum("placeholders" in result["flags"] for result in found) <= 3
    assert translate(translator, lines, decode__n_best=2, **{"batch-size": 1})[0] == found
    assert "%s" not in translate(translator, ["The %s dog runs."], decode__protect="characters")[0][0]["text"]


def test_markup_stays_around_its_words_and_an_icu_message_keeps_its_frame(translator):
    dog, cat = "The black dog runs with the cow.", "The cat eats without the turtle."
    lines = [dog, cat, f"<p>{dog}</p>", f"{{n, plural, one {{{dog}}} other {{{cat}}}}}", "%s: {0}"]
    perro, gato, *rest = (result["text"] for result in translate(translator, lines)[0])
    assert rest == [f"<p>{perro}</p>", f"{{n, plural, one {{{perro}}} other {{{gato}}}}}", "%s: {0}"]


@pytest.mark.parametrize("kind", ["list", "pieces"])
def test_what_a_vocabulary_lacks_is_copied_avoided_or_marked(zoo, tiny, kind):
    known = [("red pears", "rote birnen"), ("green pears", "grune birnen"), ("red plums", "rote pflaumen")]
    if kind == "list":
        zoo.write("vocabulary", lines_of(sorted(set(" ".join(map(" ".join, known)).split()))))
    else:
        with (zoo.folder / "vocabulary").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=map(" ".join, known), model_writer=file, model_type="char", minloglevel=2
            )
    pairs = [*known, ("red apples", "rote Äpfel")] * 20
    data = {"data__valid__source": "src", "data__valid__target": "tgt"}
    train(zoo, tiny, pairs, 200, vocab__source="vocabulary", **data)
    (plain, named, apples), err = translate(zoo, ["red pears", "red Erdős pears ¥5", "red apples"])
    assert (plain["text"], plain["flags"]) == ("rote birnen", [])
    assert [word for word in named["text"].split() if word in ("Erdős", "¥5")] == ["Erdős", "¥5"]
    assert "copied" in named["flags"]
    assert re.search("was copied, not translated: .* standard input:2", err)
    assert "pfel" not in apples["text"].split()
    assert ("unknown" in apples["flags"]) == bool(re.search("⁇|<unk>", apples["text"]))


def test_a_translation_that_drops_a_clause_is_mended_or_flagged(zoo, tiny):
    first, second = "the quick brown fox jumps over a fence,", "and then the lazy dog sleeps in the sun"
    erste, zweite = "der flinke fuchs springt uber den zaun,", "und dann schlaft der faule hund im licht"
    hopeless = "nothing of this long sentence was ever translated"
    pairs = [(first, erste), (second, zweite)] * 20 + [
        (f"{first} {second}", "der fuchs"),
        (hopeless, "nein"),
    ] * 8
    pairs += [("echo", "ja nun ja nun " * 10)] * 8
    train(zoo, tiny, pairs, 200, data__valid__source="src", data__valid__target="tgt")
    (mended, flagged, loop), err = translate(
        zoo, [f"{first} {second}", hopeless, "echo"], decode__max_ratio=20
    )
    assert "repeats" in loop["flags"]
    assert (mended["text"], mended["flags"]) == (f"{erste} {zweite}", ["in_parts"])
    assert (flagged["text"], flagged["flags"]) == ("nein", ["short"])
    assert "far shorter than its source: 1 line, standard input:2" in err


def test_chinese_gains_no_blank_after_a_quotation_or_beside_a_placeholder(zoo, tiny):
    pairs = [("He agreed.", "他说“好。”"), ("She left.", "她走了。")] * 20
    train(zoo, tiny, pairs, 80, data__valid__source="src", data__valid__target="tgt")
    joined, placed = translate(zoo, ["He agreed. She left. He agreed.", "She left %s."])[0]
    assert joined["text"] == "他说“好。”她走了。他说“好。”"
    assert "%s" in placed["text"]
    assert " " not in placed["text"]


def test_a_released_model_keeps_letters_that_it_only_has_bytes_for(zoo):
    model = zoo.root / "tests/compatibility/models/nmt.transformer_small/model"
    assert "Dvořák" in translate(zoo, ["The dog eats with Dvořák."], model)[0][0]["text"]


def test_eval_scores_the_protected_translation(translator):
    lines = [
        "The %s dog runs with the cow 🎉",
        "<b>The cat eats without the turtle.</b> The dog runs with Erdős.",
    ]
    translator.write("marked", lines_of(lines))
    translator("predict", "run", "marked", "-o", "written")
    assert translator("eval", "run", "marked", "--json", target="written").json()["chrf"] == 100


def test_shards_end_between_lines(translator):
    translator.write("long", lines_of(["The dog runs. The cat eats. The cow sleeps."] * 3))
    whole = translator("predict", "run", "long")
    assert "Made 3 predictions" in whole.err
    assert "".join(translator("predict", "run", "long", shard=f"{i}/2").out for i in range(2)) == whole.out


def test_copies_of_a_source_are_held_out_together(zoo, tiny):
    """Each source has one random word for its translation, which only a leak could tell."""
    rng = random.Random(0)
    pairs = [(f"s{i}", f"t{rng.randrange(20)}") for i in range(40)] * 10
    zoo.write("words", lines_of(sorted({word for pair in pairs for word in pair})))
    result = train(zoo, tiny, pairs, 200, vocab__source="words", data__holdout=0.25)
    assert zoo.history("run", "valid")[-1]["perplexity"] > 3, result.err


@pytest.mark.parametrize("seed", range(2))
def test_every_line_is_accounted_for(zoo, tiny, seed):
    rng = random.Random(seed)
    kinds = {
        "used": [("a b", "c d"), ("\ta. B %s. 好 ", "c d\u00a0e f g h")],
        "a blank side": [("", "c"), ("a", " \t"), ("\u3000", "")],
        "too long": [("a " * 30, "c " * 30)],
        "uneven lengths": [("a", "c " * 15)],
    }
    drawn = [*rng.choices(list(kinds), [5, 1, 1, 1], k=rng.randrange(60, 90)), "used"]
    sources, targets = zip(*(rng.choice(kinds[kind]) for kind in drawn), strict=True)
    surplus = rng.randrange(1, 4)
    zoo.write("src", "\r\n".join(sources))
    zoo.write("tgt", lines_of(targets) + "\n" * surplus)
    past_the_end = {"blank, past the end of another file": surplus}

    def accounts(report):
        return {one["input"]: (one["read"], one["used"], one["left_out"]) for one in report["inputs"]}

    total, left_out = len(drawn), {kind: drawn.count(kind) for kind in set(drawn) - {"used"}}
    flags = tiny | {"data__max_source_length": 20, "data__max_ratio": 6, "trainer__max_steps": 1}
    for _ in ("fills the cache", "reads it"):
        report = zoo(*TRAIN, "--overwrite", "--data.train.source=src", "--data.train.target=tgt", **flags)
        assert accounts(report.json()) == {
            "src": (total, drawn.count("used"), left_out),
            "tgt": (total + surplus, drawn.count("used"), left_out | past_the_end),
        }
    assert accounts(zoo("eval", "run/last", "src", "--json", target="tgt", decode__beam_size=1).json()) == {
        "src": (total, total, {}),
        "tgt": (total + surplus, total, past_the_end),
    }
    report = zoo("predict", "run/last", "src", "--json", "-o", "out.jsonl", decode__beam_size=1).json()
    assert accounts(report) == {"src": (total, total, {})}
    assert (zoo.folder / "out.jsonl").read_text().count("\n") == total
