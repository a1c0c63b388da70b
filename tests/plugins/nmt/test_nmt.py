"""Translation from raw text to raw text."""

import gzip
import json
import random
import select
import subprocess

import pytest
import sacrebleu
import sentencepiece

SENTENCE = "The black dog runs with the cow."
TRANSLATION = "El perro negro corre con la vaca."
TRAIN = ("train", "nmt.transformer_small", "-o", "run", "--overwrite", "--json")


def corpus(zoo, stem, sources, targets):
    zoo.write(f"{stem}.src", "".join(f"{line}\n" for line in sources))
    zoo.write(f"{stem}.tgt", "".join(f"{line}\n" for line in targets))
    return f"--data.train.source={stem}.src", f"--data.train.target={stem}.tgt"


def translate(translator, text, *words, **flags):
    return translator("predict", "run", "-", *words, stdin=text.encode(), **flags)


def test_eval_scores_what_predict_writes(translator):
    sources = [
        SENTENCE,
        "",
        "The cat eats without the moon.",
        f"{SENTENCE} {SENTENCE}",
        "The girl plays with the goat.",
    ]
    references = [TRANSLATION, "Nada.", "El gato come sin la luna.", TRANSLATION, ""]
    corpus(translator, "test", sources, references)
    hypotheses = translator("predict", "run", "test.src").out.split("\n")[:-1]
    result = translator("eval", "run", "test.src", "--target", "test.tgt", "--json")
    assert result.json()["bleu"] == pytest.approx(sacrebleu.corpus_bleu(hypotheses, [references]).score)
    assert "tok:13a" in result.json()["signatures"]["bleu"]
    assert "scored with a blank side: 2 pairs" in result.err
    assert "hypothesis  El " in (translator.folder / "run/train.log").read_text()


def test_every_line_gets_one_line(translator):
    lines = [
        SENTENCE,
        "",
        "  ",
        "?!",
        "😀",
        f"\t{SENTENCE}\u00a0",
        "日本語 \x0b\u2028 x",
        " ".join([SENTENCE] * 300),
    ]
    out = translate(translator, "\r\n".join(lines)).out.splitlines()
    assert out[:6] == [TRANSLATION, "", "", "?!", "😀", TRANSLATION]
    assert out[6]
    assert out[7:] == [" ".join([TRANSLATION] * 300)]


def test_sentences_are_found_and_abbreviations_left_alone(translator):
    lines = [
        "It is in the USA. The dog runs.",
        "She is 10. She runs. Two cows run.",
        "Dr. J. Cow runs, e.g. Monday.",
        "好。好！",
    ]
    out = translate(
        translator, "\n".join(lines), decode__protect="none", decode__max_length=1
    ).out.splitlines()
    assert [len(line.split()) for line in out] == [2, 3, 1, 2]


def test_a_long_sentence_is_split_and_a_stopped_translation_is_named(translator):
    result = translate(
        translator, f"{SENTENCE}\n" + "the black dog runs with the cow, " * 50, decode__max_input=10
    )
    assert "translated in parts: 1 line, standard input:2" in result.err
    assert len(result.out.split()) > 250
    result = translate(translator, SENTENCE, decode__max_length=3)
    assert result.out == "El perro negro\n"
    assert "stopped at the limit" in result.err


def test_n_best_keeps_to_one_line(translator):
    fields = [
        field.split(" ||| ")
        for field in translate(translator, SENTENCE, decode__n_best=3, decode__scores=True)
        .out[:-1]
        .split("\t")
    ]
    record = json.loads(translate(translator, SENTENCE, "--json", decode__n_best=3).out)
    assert [text for _, text in fields] == [candidate["text"] for candidate in record["n_best"]]
    assert fields[0][1] == record["text"] == TRANSLATION
    assert float(fields[0][0]) > float(fields[1][0]) > float(fields[2][0])
    assert "cannot be more than decode.beam_size" in translate(translator, "", decode__n_best=9, code=2).err


def test_a_pipe_is_answered_line_by_line(translator):
    with subprocess.Popen(
        translator.words("predict", "run", "-"),
        cwd=translator.folder,
        env=translator.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as process:
        for text in (f"{SENTENCE}\n{SENTENCE[:9]}", f"{SENTENCE[9:]}\n"):
            process.stdin.write(text.encode())
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline().decode() == TRANSLATION + "\n"
        process.stdin.close()
        assert process.wait() == 0


def test_unequal_line_counts_give_both(zoo):
    err = zoo(*TRAIN, *corpus(zoo, "c", ["a"] * 1200, ["b"] * 1199), code=2).err
    assert "c.src has 1,200 lines and c.tgt has 1,199" in err
    assert not (zoo.folder / "run").exists()


def test_filters_report_and_the_cache_is_reused_only_while_it_is_right(zoo, tiny):
    sources, targets = ["a b"] * 30 + ["", "a " * 300, "a"], ["c d"] * 32 + ["c d c d c d c d c d"]
    flags = tiny | {"trainer__max_steps": 1, "data__max_ratio": 4}
    for is_reused in (False, True):
        err = zoo(*TRAIN, *corpus(zoo, "c", sources, targets), **flags).err
        assert "with a blank side: 1 pair, on line 31" in err
        assert "data.max_target_length: 1 pair, on line 32 (300 and 2 tokens)" in err
        assert "over data.max_ratio: 1 pair, on line 33" in err
        assert "29 examples for training" in err
        assert ("Reusing" in (zoo.folder / "run/train.log").read_text()) == is_reused
    (cache,) = (zoo.folder / ".cache/records").iterdir()
    cache.write_bytes(cache.read_bytes()[:-3])
    assert "29 examples for training" in zoo(*TRAIN, *corpus(zoo, "c", sources, targets), **flags).err
    cache.write_bytes(bytes(900) + cache.read_bytes()[900:])
    assert (
        "was damaged and has been removed"
        in zoo(*TRAIN, *corpus(zoo, "c", sources, targets), code=1, **flags).err
    )
    assert (
        "no usable examples"
        in zoo(
            *TRAIN,
            *corpus(zoo, "c", sources, targets),
            code=2,
            data__max_source_length=1,
            data__max_target_length=1,
        ).err
    )


def test_untidy_files_train_the_same_model(zoo, tiny):
    sources, targets = [f"café {i}" for i in range(40)], [f"Tür {i}" for i in range(40)]
    zoo(*TRAIN, *corpus(zoo, "c", sources, targets), **tiny, trainer__max_steps=3)
    clean = zoo.weights("run/last")
    zoo.write("c.src", gzip.compress("\r\n".join(sources).replace("é", "e\u0301").encode("utf-16")))
    zoo.write("c.tgt", ("\n".join(f" {line}\t" for line in targets) + "\n\n\n").encode("utf-8-sig"))
    zoo(*TRAIN, "--data.train.source=c.src", "--data.train.target=c.tgt", **tiny, trainer__max_steps=3)
    assert zoo.weights("run/last") == clean


def test_weights_decide_which_corpus_wins(zoo, tiny):
    corpora = (
        *corpus(zoo, "big", ["word"] * 500, ["big"] * 500),
        *corpus(zoo, "small", ["word"] * 50, ["small"] * 50),
    )
    flags = tiny | {"trainer__max_steps": 60, "optimizer__warmup_steps": 5, "trainer__batch_size": 64}
    for weights, winner in (("none", "big"), ("1,4", "small")):
        zoo(*TRAIN, *corpora, **flags, data__weights=weights)
        assert zoo("predict", "run/last", "-", stdin=b"word").out == f"{winner}\n"
    assert "1 weight for 2 corpora" in zoo(*TRAIN, *corpora, data__weights=1, code=2).err


def test_chinese_needs_no_segmentation(zoo, tiny):
    rng = random.Random(0)
    names = dict(zip(["one", "two", "three", "four", "five"], "一二三四五", strict=True))
    numbers = [rng.choices(list(names), k=3) for _ in range(600)]
    files = corpus(
        zoo,
        "c",
        [" ".join(n).capitalize() + "." for n in numbers],
        ["，".join(map(names.get, n)) + "。" for n in numbers],
    )
    result = zoo(
        *TRAIN,
        *files,
        **tiny,
        trainer__max_steps=500,
        trainer__batch_size=32,
        optimizer__warmup_steps=20,
        model__dropout=0,
        vocab__size=285,
    )
    assert "tok:zh" in result.err
    assert (
        zoo("predict", "run", "-", stdin=b"Two five one. Three four five.").out
        == "二，五，一。三，四，五。\n"
    )


def test_existing_vocabularies_are_stored_in_the_model(zoo, tiny):
    files = corpus(zoo, "c", ["red green"] * 30 + ["red mauve"], ["rot grün"] * 31)
    zoo.write("list", "<blank>\r\n<s>\r\n</s>\r\nred\r\n\r\ngreen\t30\r\nred\r\n")
    sentencepiece.SentencePieceTrainer.train(
        input=zoo.folder / "c.tgt",
        model_prefix=zoo.folder / "sp",
        vocab_size=12,
        model_type="bpe",
        eos_id=-1,
        minloglevel=2,
    )
    flags = tiny | {"vocab__source": "list", "vocab__target": "sp.model", "optimizer__warmup_steps": 5}
    assert "different vocabularies" in zoo(*TRAIN, *files, **flags, model__tie="all", code=2).err
    err = zoo(*TRAIN, *files, **flags, trainer__max_steps=150).err
    assert "more than one token: 1 line, '' on line 5" in err
    assert "as repeated: 1 line, 'red' on line 7" in err
    assert "c.src: 1 of 62 tokens are not in the vocabulary" in err
    tune = (
        "train",
        "nmt.transformer_small",
        *files,
        "--trainer.init_from=run",
        "--trainer.max_steps=1",
        "-o",
        "tuned",
    )
    zoo.write("edited", "red\ngreen\nblue\n")
    assert "not the vocabulary of trainer.init_from" in zoo(*tune, vocab__source="edited", code=2).err
    zoo.write("copy", "red\ngreen\n")
    zoo(*tune, vocab__source="copy")
    for name in ("list", "sp.model"):
        (zoo.folder / name).unlink()
    assert zoo("predict", "run", "-", stdin=b"red green").out == "rot grün\n"
    assert "is too small" in zoo(*TRAIN, *files, vocab__size=100, code=2).err


def test_fine_tuning_keeps_the_vocabulary(translator):
    files = corpus(translator, "new", ["The fox runs."] * 40, ["El zorro corre."] * 40)
    translator(
        "train",
        "nmt.transformer_small",
        "-o",
        "tuned",
        *files,
        trainer__init_from="run",
        trainer__max_steps=2,
    )
    old, new = ((translator.folder / run / "best/source.vocabulary").read_bytes() for run in ("run", "tuned"))
    assert old == new


def test_the_full_logits_never_exist(zoo, tiny):
    """4,000 tokens by 50,000 words would take 800 MB."""
    zoo.write("words", "".join(f"w{i}\n" for i in range(50_000)))
    lines = [" ".join(f"w{i * 199 + j}" for j in range(199)) for i in range(21)]
    result, peak = zoo.measured(
        *TRAIN,
        *corpus(zoo, "c", lines, lines),
        **tiny,
        vocab__source="words",
        trainer__batch_tokens=4000,
        trainer__max_steps=1,
        trainer__metrics="perplexity",
    )
    assert "20 examples in the first" in result.err
    assert peak < 450
