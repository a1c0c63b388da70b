"""Adding to a continued model's vocabulary, several references, and OpenNMT-tf's config in prediction."""

import random
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
from sacrebleu.metrics import BLEU, CHRF, TER

TINY = {
    "model.width": 32,
    "model.heads": 2,
    "model.feed_forward": 64,
    "model.encoder_layers": 1,
    "model.decoder_layers": 1,
}
QUICK = {"optimizer.warmup_steps": 5, "model.dropout": 0, "trainer.metrics": "perplexity", "threads": 1}
STILL = {"trainer.max_steps": 1, "optimizer.lr": 0.0005}
WORDS = {"red": "rot", "green": "grün", "blue": "blau"}
NEW_WORDS = {"mauve": "malve", "teal": "petrol"}


def corpus(zoo, stem, words):
    """Each word, and each two of them."""
    lines = [[a] for a in words] + [[a, b] for a in words for b in words]
    zoo.write(f"{stem}.en", "".join(" ".join(line) + "\n" for line in lines))
    zoo.write(f"{stem}.de", "".join(" ".join(map(words.get, line)) + "\n" for line in lines))
    sides = {"source": "en", "target": "de"}
    return {f"data.{use}.{side}": f"{stem}.{sides[side]}" for use in ("train", "valid") for side in sides}


def train(zoo, run, flags, code=0):
    return zoo("train", "nmt.transformer_small", "-o", run, "--overwrite", **QUICK | flags, code=code)


@pytest.fixture(scope="module")
def parent(module_zoo):
    """A Zoo with `run`, which has a token list for each side."""
    module_zoo.write("en.list", "\n".join(WORDS))
    module_zoo.write("de.list", "\n".join(WORDS.values()))
    lists = {"vocab.source": "en.list", "vocab.target": "de.list", "model.tie": "none"}
    train(module_zoo, "run", corpus(module_zoo, "old", WORDS) | TINY | lists | {"trainer.max_steps": 200})
    return module_zoo


def continued(zoo, words=WORDS | NEW_WORDS):
    return corpus(zoo, "new", words) | {"trainer.init_from": "run", "vocab.add": 100}


@pytest.mark.parametrize("more", [{}, {"trainer.lora": 2}])
def test_new_words_are_learnt(parent, more):
    assert parent("predict", "run", "-", stdin=b"teal red").out != "petrol rot\n"
    err = train(
        parent, "tuned", continued(parent) | {"trainer.max_steps": 250, "optimizer.lr": 0.01} | more
    ).err
    assert "Added 2 tokens to the target vocabulary" in err
    assert "not in the vocabulary" not in err
    assert parent("predict", "tuned", "-", stdin=b"teal\nmauve\nblue").out == "petrol\nmalve\nblau\n"


def test_old_words_keep_their_vectors_and_lists_say_what_is_added(parent):
    parent.write("more.list", "<blank>\n<s>\n</s>\nteal\nblue\npink\nmauve\n")
    flags = continued(parent) | STILL | {"vocab.source": "more.list", "vocab.add": 2, "device": "pretend"}
    assert (
        "leaves 1 token out of the source vocabulary, the first 'mauve'" in train(parent, "still", flags).err
    )
    folder = parent.folder / "still/best"
    assert (folder / "source.vocabulary").read_text().split() == [*WORDS, "teal", "pink"]
    assert (folder / "target.vocabulary").read_text().split() == [*WORDS.values(), *NEW_WORDS.values()]
    old, new = parent.tensors("run/best"), parent.tensors("still/best")
    assert sum(len(new[name]) == len(old[name]) + 2 for name in old) == 4
    for name, rows in old.items():
        np.testing.assert_allclose(new[name][: len(rows)], rows, atol=5e-4)
        for row in new[name][len(rows) :]:
            np.testing.assert_allclose(row, rows.mean(0), atol=5e-4)
    assert parent("predict", "still", "old.en").out == parent("predict", "run", "old.en").out


@pytest.mark.parametrize("options", [{"model_type": "bpe", "byte_fallback": True}, {"eos_id": -1}])
def test_a_sentencepiece_model_gains_characters(zoo, options):
    files = corpus(zoo, "old", WORDS)
    sentencepiece.SentencePieceTrainer.train(
        input=[str(zoo.folder / name) for name in ("old.en", "old.de")],
        model_prefix=zoo.folder / "sp",
        vocab_size=290,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    train(zoo, "run", files | TINY | STILL | {"vocab.source": "sp.model"})
    train(zoo, "tuned", continued(zoo, WORDS | {"rot": "紅色"}) | STILL)
    old, new = (
        sentencepiece.SentencePieceProcessor(str(zoo.folder / run / "best/source.vocabulary"))
        for run in ("run", "tuned")
    )
    assert new.encode("grün red") == old.encode("grün red")
    rows = len(zoo.tensors("run/best")["embedding.weight"])
    assert new.encode("紅色")[-2:] == [rows, rows + 1]
    assert len(zoo.tensors("tuned/best")["embedding.weight"]) == rows + 2


def test_adding_is_refused_where_it_cannot_work(zoo):
    flags = corpus(zoo, "old", WORDS) | STILL | {"vocab.add": 5}
    assert "has no effect while trainer.init_from" in train(zoo, "run", flags, code=2).err
    flags["trainer.init_from"] = Path(__file__).parents[1] / "pretrained/marian"
    assert "pretrained model's vocabulary cannot grow" in train(zoo, "run", flags, code=2).err


def expect_like_sacrebleu(result, hypotheses, references):
    for name, oracle in {"bleu": BLEU(), "chrf": CHRF(), "chrf++": CHRF(word_order=2), "ter": TER()}.items():
        assert result[name] == pytest.approx(oracle.corpus_score(hypotheses, references).score, abs=1e-6), (
            name
        )
        assert result["signatures"][name] == str(oracle.get_signature())


def test_several_references_score_as_in_sacrebleu(zoo):
    rng = random.Random(0)
    words = ["the", "The", "cat,", "sat", "on", "a", "mat."]
    sides = [
        [" ".join(rng.choices(words, k=rng.randrange(12))) for _ in range(1100)] + ["a"] for _ in range(4)
    ]
    for name, lines in zip(("found", "a", "b", "c"), sides, strict=True):
        zoo.write(name, "\r\n".join(lines) + "\r\n\r\n" * (name == "c"))
    command = (
        "eval",
        "nmt.transformer_small",
        "a",
        "--target=a",
        "--predictions=found",
        "--data.references=b",
    )
    result = zoo(*command, "--data.references=c", "--metrics=bleu,chrf,chrf++,ter", "--json").json()
    expect_like_sacrebleu(result, sides[0], sides[1:])
    zoo.write("b", "one line\n")
    assert "b has 1 line for 1,101 source lines" in zoo(*command, code=2).err


def test_a_model_is_scored_against_several_references(parent):
    sources = ["red green blue red green", "blue blue", "green red red green blue blue"]
    files = ("eval", "run", parent.write("test.en", "\n".join(sources)), "--target=first.de")
    found = parent("predict", "run", "test.en").out.splitlines()
    references = [["rot blau", found[1], "grün rot rot grün"], [found[0], "grün", "rot rot grün blau"]]
    for name, lines in zip(("first.de", "second.de"), references, strict=True):
        parent.write(name, "\n".join(lines))
    result = parent(*files, "--data.references=second.de", "--metrics=bleu,chrf,chrf++,ter", "--json").json()
    expect_like_sacrebleu(result, found, references)
    assert "has no effect" in parent("predict", "run", "test.en", "--data.references=second.de", code=2).err


def test_validation_takes_them_too(parent):
    flags = (
        corpus(parent, "old", WORDS) | TINY | STILL | {"data.references": "old.en", "trainer.metrics": "chrf"}
    )
    assert "chrf: nrefs:2|" in train(parent, "scored", flags).err
    assert parent("eval", "scored", "old.en", "--target=old.de").out.count("nrefs:1|") == 1
    del flags["data.valid.source"], flags["data.valid.target"]
    assert "without the first reference, data.valid.target" in train(parent, "scored", flags, code=2).err


CONFIG = """\
model_dir: ../run
data:
  train_features_file: gone/train.en
  source_vocabulary: gone/en.list
  source_tokenization: {type: OpenNMTTokenizer, params: {mode: space}}
params:
  optimizer_params: {beta_1: 0.8}
  guided_alignment_type: ce
  beam_width: 3
  length_penalty: 0.6
train: {max_step: 5}
infer:
  n_best: 2
  with_scores: true
  batch_size: 10
"""


def test_an_opennmt_config_serves_predict(parent):
    own = {"beam_size": 3, "length_penalty": 0.6, "length_offset": 5, "n_best": 2, "scores": "true"}
    wanted = parent("predict", "run", "old.en", **{f"decode.{key}": value for key, value in own.items()}).out
    assert wanted.count(" ||| ") == 24
    parent.write("configs/a.yml", CONFIG)
    result = parent("predict", "configs/a.yml", "old.en", "--auto_config")
    assert result.out == wanted
    assert "a.yml:15: infer.batch_size" in result.err
    assert parent("predict", "run", "old.en", config="configs/a.yml").out == wanted
    assert parent("predict", "configs/a.yml", "old.en", decode__n_best=1).out.count(" ||| ") == 12
    for old, new, message in (
        ("beam_width", "beam_widht", "Did you mean 'params.beam_width'?"),
        ("beam_width", "sampling_topk", "without sampling"),
        ("model_dir: ../run\n", "", "names no run"),
    ):
        parent.write("configs/b.yml", CONFIG.replace(old, new))
        assert message in parent("predict", "configs/b.yml", "old.en", code=2).err
