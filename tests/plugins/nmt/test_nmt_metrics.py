"""BLEU, chrF and TER against sacreBLEU. The baseline copies the source, so it scores any two files."""

import gzip
import random

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

AWKWARD_TEXT = (
    'the The THE cat sat on mat 3.14 1,000 10-12 a-b 5- .5 x. ,y ... ., 1.,2 it\'s (so) "q" &quot; '
    "&amp;lt; <skipped> Straße STRASSE İz ΟΔΟΣ οδος é e\u0301 \u00a0 \u2009 \t “quoted” — "
    "你好 世界 。 ， 𠀀 😀 $5 #tag e.g. ! ?! - '"
)
AWKWARD = AWKWARD_TEXT.split(" ")


def scrambled_pairs(words, count, seed):
    rng = random.Random(seed)
    pairs = [("", "a b"), ("a b", ""), ("", ""), ("cat", " ".join(rng.choices(words, k=70)))]
    for _ in range(count):
        reference = rng.choices(words, k=rng.choice([1, 3, 8, 20, 20, 65]))
        hypothesis = [
            word if rng.random() < 0.8 else rng.choice(words) for word in reference if rng.random() < 0.9
        ]
        for _ in range(rng.randrange(4)):
            a, b, c = sorted(rng.choices(range(len(hypothesis) + 1), k=3))
            hypothesis[a:c] = hypothesis[b:c] + hypothesis[a:b]
        pairs.append(
            tuple(
                "".join(w + rng.choice([" ", " ", " ", ""]) for w in side) for side in (hypothesis, reference)
            )
        )
    return pairs


def expect_like_sacrebleu(zoo, tiny, hypotheses, references, tokenizer):
    zoo.write("hyp", "\n".join(hypotheses) + "\n")
    zoo.write("ref", "\n".join(references) + "\n")
    zoo.write("train", "a b\n" * 5)
    result = zoo(
        "train",
        "nmt.transformer_small",
        "-o",
        "run",
        "--json",
        **tiny,
        data__train__source="train",
        data__train__target="train",
        data__valid__source="hyp",
        data__valid__target="ref",
        trainer__metrics="bleu,chrf,chrf++,ter",
        trainer__max_steps=1,
        decode__max_length=1,
        decode__beam_size=1,
    )
    oracles = {"bleu": BLEU(tokenize=tokenizer), "chrf": CHRF(), "chrf++": CHRF(word_order=2), "ter": TER()}
    for name, oracle in oracles.items():
        expected = oracle.corpus_score(hypotheses, [references]).score
        assert result.json()["baseline"][name] == pytest.approx(expected, abs=1e-6), name
        assert f"{name}: {oracle.get_signature()}\n" in result.err


@pytest.mark.parametrize(
    ("words", "count", "tokenizer"),
    [
        (AWKWARD, 150, "13a"),
        (AWKWARD + list("我们是他的不了在有人这中大为上个国") * 8, 60, "zh"),
        (list("abc"), 12, "13a"),
    ],
)
def test_awkward_text(zoo, tiny, words, count, tokenizer):
    expect_like_sacrebleu(zoo, tiny, *zip(*scrambled_pairs(words, count, 0), strict=True), tokenizer)


def test_orders_without_a_match_are_smoothed(zoo, tiny):
    expect_like_sacrebleu(zoo, tiny, ["a b x c y"], ["a b c d e f"], "13a")


@pytest.mark.parametrize(
    ("stem", "reference", "tokenizer"), [("wmt18-en-de-smt", "ref", "13a"), ("mlqe-pe-en-zh", "pe", "zh")]
)
def test_real_translations(zoo, tiny, real_data, stem, reference, tokenizer):
    def lines(ending):
        with gzip.open(real_data / f"quality/{stem}/dev.{ending}.gz", "rt") as file:
            return file.read().split("\n")[:300]

    expect_like_sacrebleu(zoo, tiny, lines("mt"), lines(reference), tokenizer)
