"""The quality estimation family."""

import json
import random
import signal

import numpy as np
import pytest
from sacrebleu.metrics import TER
from scipy import stats
from sklearn import metrics

TINY = {"expert__width": 16, "expert__feed_forward": 16, "expert__layers": 1}
ALONE = {"model__expert": "none", "model__width": 16}


@pytest.fixture(scope="module")
def demo(module_zoo):
    """A Zoo whose folder holds `run`, trained on the demo."""
    module_zoo("train", "qe.estimator", "--demo", "-o", "run", expert__epochs=4)
    return module_zoo


def files(demo, split, *names, prefix=""):
    return {f"{prefix}{name}": demo.folder / f"run/demo/{split}.{name}" for name in names}


def lines(demo, name):
    return (demo.folder / f"run/demo/valid.{name}").read_text().splitlines()


def judge(zoo, model, sources, translations, **flags):
    zoo.write("s.txt", "".join(f"{line}\n" for line in sources))
    zoo.write("t.txt", "".join(f"{line}\n" for line in translations))
    out = zoo("predict", model, "s.txt", translation="t.txt", **flags).out
    return [json.loads(line) for line in out.splitlines()]


def test_metrics_equal_scikit_learns_and_scipys(demo, zoo):
    model, rng = demo.folder / "run", np.random.default_rng(0)
    sources, translations = lines(demo, "source"), lines(demo, "translation")
    sources += [*sources[:20], " ".join(sources[:40])]
    verdicts = judge(zoo, model, sources, [*translations, *[""] * 20, " ".join(translations[:40])])
    assert verdicts[-1]["parts"] > 1
    predicted = [verdict["hter"] for verdict in verdicts]
    hter = np.clip(predicted + rng.normal(0, 0.2, len(verdicts)), 0, 1).round(1)
    truth, tag_lines = {"word": [], "gap": []}, []
    for verdict in verdicts:
        tags = [None] * (2 * len(verdict["words"]) + 1)
        for first, kind in enumerate(("gap", "word")):
            tags[first::2] = [rng.choice([tag, "OK", "BAD"]) for tag in verdict[f"{kind}s"]]
            truth[kind] += tags[first::2]
        tag_lines.append(" ".join(tags))
    zoo.write("tags", "\n".join(tag_lines))
    zoo.write("hter", "\n".join(map(str, hter)))

    expected = {
        "pearson": stats.pearsonr(hter, predicted)[0],
        "spearman": stats.spearmanr(hter, predicted)[0],
        "mae": metrics.mean_absolute_error(hter, predicted),
        "rmse": metrics.root_mean_squared_error(hter, predicted),
    }
    for kind, labels in truth.items():
        tags = [tag for verdict in verdicts for tag in verdict[f"{kind}s"]]
        bad, ok = metrics.f1_score(labels, tags, average=None)
        expected |= {f"{kind}_f1_bad": bad, f"{kind}_f1_ok": ok, f"{kind}_f1_mult": bad * ok}
        expected[f"{kind}_mcc"] = metrics.matthews_corrcoef(labels, tags)
    scores = zoo("eval", model, "s.txt", "--json", translation="t.txt", hter="hter", tags="tags").json()
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=2e-3)


def test_it_learns_from_post_edits_alone_and_stores_the_best_threshold(demo, zoo):
    model, given = demo.folder / "run", files(demo, "valid", "source", "translation", "post_edit")
    scores = zoo("eval", model, "--json", metrics="pearson,mae,word_f1_mult,word_threshold", **given).json()
    assert min(scores["pearson"], scores["word_f1_mult"]) > 0.8
    assert demo.tensors("run/best")["estimator.thresholds"][0] == pytest.approx(scores["word_threshold"])

    pairs = zip(lines(demo, "translation"), lines(demo, "post_edit"), strict=True)
    zoo.write("hter", "".join(f"{min(TER().sentence_score(mt, [pe]).score / 100, 1)}\n" for mt, pe in pairs))
    del given["post_edit"]
    assert zoo("eval", model, "--json", hter="hter", **given).json()["mae"] == pytest.approx(
        scores["mae"], abs=1e-6
    )


def test_derived_tags_are_nearly_wmts(demo, zoo, real_data):
    folder = real_data / "quality/wmt18-en-de-smt"
    given = {"source": folder / "dev.src.gz", "translation": folder / "dev.mt.gz"}
    own = zoo("eval", demo.folder / "run", "--json", post_edit=folder / "dev.pe.gz", **given).json()
    theirs = zoo(
        "eval",
        demo.folder / "run",
        "--json",
        tags=folder / "dev.tags.gz",
        hter=folder / "dev.hter.gz",
        **given,
    ).json()
    assert own["mae"] == pytest.approx(theirs["mae"], abs=1e-5)
    assert own["word_f1_bad"] == pytest.approx(theirs["word_f1_bad"], abs=0.02)


def test_copied_empty_and_unrelated_translations_are_poor(demo, zoo):
    sources, good = lines(demo, "source"), lines(demo, "post_edit")

    def mean(translations):
        return np.mean(
            [verdict["hter"] for verdict in judge(zoo, demo.folder / "run", sources, translations)]
        )

    assert mean(good) < 0.15
    assert min(mean(sources), mean([""] * len(sources)), mean(good[1:] + good[:1])) > 0.6
    [nothing] = judge(zoo, demo.folder / "run", [""], [""])
    assert (nothing["hter"], nothing["words"], nothing["gaps"]) == (0, [], ["OK"])


def test_an_expert_starts_an_estimator_but_cannot_judge(demo, zoo):
    parallel = {
        "data__train__source": demo.folder / "run/demo/train.source",
        "data__train__target": demo.folder / "run/demo/train.post_edit",
    }
    summary = zoo("train", "qe.expert", "-o", "expert", "--json", trainer__max_epochs=20, **TINY, **parallel)
    assert summary.json()["best"]["token_accuracy"] > 0.6
    err = zoo("predict", "expert", code=2, **files(demo, "valid", "source", "translation")).err
    assert "an expert without an estimator" in err

    data = files(demo, "train", "source", "translation", "post_edit", prefix="data__train__")
    name = "expert.join.weight"
    for how in ("frozen", "fine_tuned"):
        err = zoo(
            "train",
            "qe.estimator",
            "-o",
            how,
            trainer__init_from="expert",
            trainer__max_steps=10,
            model__expert=how,
            **data,
        ).err
        assert "warning" not in err
        assert "so its opinion of a translation is not used" in err
        assert not (zoo.folder / how / "first_stage").exists()
        assert np.array_equal(zoo.tensors(f"{how}/last")[name], zoo.tensors("expert/best")[name]) == (
            how == "frozen"
        )


def test_a_run_stopped_in_its_first_stage_resumes_to_the_same_weights(zoo):
    words = ("train", "qe.estimator", "--demo", "--expert.epochs=15", "--trainer.max_epochs=1", "-o")
    zoo(*words, "whole")
    process = zoo.start(*words, "run")
    zoo.wait_for_step("run/first_stage", 1)
    process.send_signal(signal.SIGINT)
    assert "zoo train --resume -o run\n" in process.communicate()[0]
    zoo("train", "--resume", "-o", "run")
    assert zoo.weights("run/last") == zoo.weights("whole/last")


@pytest.mark.parametrize(
    ("labels", "learnt"),
    [
        ({"hter": "0.5"}, "pearson"),
        ({"tags": "0 1"}, "word_f1_mult"),
        ({"tags": "OK BAD OK"}, "gap_f1_mult"),
        ({"tags": "ok ok ok bad ok"}, "word_f1_mult"),
    ],
)
def test_it_trains_on_whichever_labels_exist(zoo, labels, learnt):
    texts = {"source": "a b", "translation": "c d"} | labels
    data = {f"data__train__{name}": zoo.write(name, f"{text}\n" * 60) for name, text in texts.items()}
    assert "the estimator needs an expert" in zoo("train", "qe.estimator", "-o", "run", code=2, **data).err
    assert (
        zoo("train", "qe.estimator", "-o", "run", "--json", trainer__max_steps=5, **ALONE, **data).json()[
            "monitor"
        ]
        == learnt
    )
    [verdict] = judge(zoo, "run", ["a"], ["X y z"])
    assert (verdict["tokens"], len(verdict["words"]), len(verdict["gaps"])) == (["X", "y", "z"], 3, 4)
    assert (None in verdict["words"]) == (learnt != "word_f1_mult")
    assert (verdict["hter"] is None) == (learnt == "gap_f1_mult")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tags", "OK OK\nOK OK OK\n", "tags:2: 3 tags for 2 words; expected 2"),
        ("tags", "OK OK OK OK\n", "2 for the words, 3 for the gaps, or 5 for both"),
        ("tags", "OK GOOD\n", "tags:1: expected OK or BAD"),
        ("hter", "0.1\n35\n", "hter:2: expected a number from 0"),
        ("hter", "0.1\n3\n", "hter:2: expected a number from 0"),
        ("hter", "2\n1.5\n", "2 of 2 values are above 1"),
        ("tags", "1 1\n1 0\n", "most tags are 1"),
        ("hter", "0.1\n", "hter has 1 line and source has 2"),
    ],
)
def test_bad_labels_are_named(demo, zoo, name, text, message):
    zoo.write("source", "a b\nc d\n")
    zoo.write(name, text)
    assert (
        message
        in zoo("eval", demo.folder / "run", "source", translation="source", code=2, **{name: name}).err
    )


def test_held_out_labels_do_not_leak_through_the_counts(zoo):
    rng = random.Random(0)
    text = "".join(" ".join(f"w{rng.randrange(300)}" for _ in range(4)) + "\n" for _ in range(500))
    tags = [rng.choices(["OK", "BAD"], k=4) for _ in range(500)]
    data = {"data__train__source": zoo.write("text", text), "data__train__translation": "text"}
    data["data__train__tags"] = zoo.write("tags", "".join(" ".join(line) + "\n" for line in tags))
    flags = {"data__holdout": 0.3, "trainer__max_epochs": 40, "optimizer__lr": 0.01, "trainer__ema": "none"}
    summary = zoo("train", "qe.estimator", "-o", "run", "--json", **ALONE, **flags, **data).json()
    assert summary["best"]["word_mcc"] < 0.2


def test_text_without_blanks_between_its_words_is_refused_as_tokenised(zoo):
    rng = random.Random(0)
    text = "".join("".join(rng.choices("天地人山水火木金土日月", k=15)) + "\n" for _ in range(50))
    data = {f"data__train__{name}": zoo.write(name, text) for name in ("source", "translation", "post_edit")}
    err = zoo("train", "qe.estimator", "-o", "run", code=2, text__form="tokenised", **ALONE, **data).err
    assert "is not cut into words" in err


def test_raw_text_is_judged_as_its_tokens_are(demo, zoo):
    model, source = demo.folder / "run", "we buy two red books ."
    [tokenised] = judge(zoo, model, [source], ["wir kaufen zwei blaue Bücher ."])
    line = "wir  kaufen zwei blaue Bücher."
    [raw, odd] = judge(
        zoo, model, ["we buy two red books.", "a"], [line, "(E-Mail's 3,5%)第1章"], text__form="raw"
    )
    assert raw | {"spans": None} == tokenised | {"spans": None}
    assert raw["spans"] == [{"start": 17, "end": 22, "text": "blaue"}]
    assert odd["tokens"] == ["(", "E-Mail's", "3,5", "%", ")", "第", "1", "章"]
    assert "--text.form raw" in zoo("predict", model, "s.txt", translation="t.txt").err


@pytest.mark.parametrize("seed", range(2))
def test_every_line_is_accounted_for(zoo, seed):
    rng = random.Random(seed)
    total, surplus = rng.randrange(50, 80), rng.randrange(1, 4)
    labels = [*(rng.choice(["0.5", " 0,25", "1", "", "NaN"]) for _ in range(total - 1)), "0"]
    unlabelled = labels.count("") + labels.count("NaN")
    zoo.write("source", "\r\n".join(f"a\t{rng.randrange(30)} " for _ in range(total)))
    zoo.write("translation", "".join(rng.choice(["c d\n", "\n", "c " * 230 + "\n"]) for _ in range(total)))
    zoo.write("hter", "\n".join(labels) + "\n" * (surplus + 1))

    def accounts(result):
        return {one["input"]: (one["read"], one["used"], one["left_out"]) for one in result.json()["inputs"]}

    used, left_out = total - unlabelled, {"no label": unlabelled}
    expected = dict.fromkeys(("source", "translation"), (total, used, left_out))
    expected["hter"] = (total + surplus, used, left_out | {"blank, past the end of another file": surplus})
    data = {f"data__train__{name}": name for name in expected}
    trained = zoo("train", "qe.estimator", "-o", "run", "--json", trainer__max_steps=1, **ALONE, **data)
    assert accounts(trained) == expected
    given = ("run/last", "source", "--translation=translation", "--json")
    assert accounts(zoo("eval", *given, hter="hter")) == expected
    assert accounts(zoo("predict", *given, "-o", "out.jsonl")) == dict.fromkeys(
        ("source", "translation"), (total, total, {})
    )
    assert (zoo.folder / "out.jsonl").read_text().count("\n") == total


def test_a_huge_line_and_50000_words_fit_in_memory_at_any_batch_size(zoo):
    """QEBrain died here on a tensor of 28,220 x 50,000 logits, with its batch size frozen into the model."""
    words = [f"w{i}" for i in range(50_000)]
    text = "".join(" ".join(words[i : i + 10]) + "\n" for i in range(0, 50_000, 10)) * 2
    data = {f"data__train__{name}": zoo.write(name, text) for name in ("source", "translation", "post_edit")}
    quick = {
        "vocab__size": 50_000,
        "trainer__max_steps": 2,
        "trainer__valid_examples": 20,
        "expert__withheld": 0.97,
    }
    zoo("train", "qe.estimator", "-o", "run", **TINY, **quick, **data)
    assert len(zoo.tensors("run/last")["expert.target_embedding.weight"]) > 50_000

    test = [*text.splitlines()[:20], " ".join(words[:28_220]), "w1"]
    zoo.write("test", "\n".join(test))
    results = []
    for size in (1, 256):
        result, peak = zoo.measured(
            "predict", "run/last", "test", f"--batch-size={size}", translation="test", memory="1G"
        )
        assert peak < 1024
        results.append([json.loads(line) for line in result.out.splitlines()])
    assert [len(verdict["words"]) for verdict in results[0]] == [len(line.split()) for line in test]
    for one, many in zip(*results, strict=True):
        assert one["hter"] == pytest.approx(many["hter"], abs=2e-5)
        assert one["bad_word_probabilities"] == pytest.approx(many["bad_word_probabilities"], abs=2e-5)
    assert (
        zoo.measured("eval", "run/last", "test", translation="test", post_edit="test", memory="1G")[1] < 1024
    )
