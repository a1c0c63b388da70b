"""Scoring given translations, ensembles, and choosing among a search's candidates."""

import json
from pathlib import Path

import numpy as np
import polib
import pytest
import sacrebleu

PRETRAINED = Path(__file__).parents[1] / "pretrained"
SIMILARITY = Path(__file__).parents[1] / "encoders/bert"
SMALL = {
    "model__width": 32,
    "model__heads": 2,
    "model__feed_forward": 64,
    "model__encoder_layers": 1,
    "model__decoder_layers": 1,
    "trainer__metrics": "perplexity",
    "threads": 1,
}
PLAIN = {"decode__protect": "none"}


@pytest.fixture(scope="module")
def pair(module_zoo):
    """Holds `a` and `b`, which have half learnt the same data, and 40 pairs as `source` and `target`."""
    zoo = module_zoo
    zoo("train", "nmt.transformer_small", "--demo", "-o", "a", trainer__max_steps=200, **SMALL)
    zoo("train", "a/config.yaml", "-o", "b", seed=1, model__decoder_layers=2, threads=1)
    for side, ending in (("source", "en"), ("target", "es")):
        write_lines(zoo, side, (zoo.folder / f"a/demo/valid.{ending}").read_text().splitlines()[:40])
    return zoo


def write_lines(zoo, name, lines):
    zoo.write(name, "".join(f"{line}\n" for line in lines))
    return name


def read_lines(zoo, name):
    return (zoo.folder / name).read_text().splitlines()


def results(zoo, model, *words, source="source", **flags):
    return [
        json.loads(line) for line in zoo("predict", model, source, "--json", *words, **flags).out.splitlines()
    ]


def texts(rows):
    return [row["text"] for row in rows]


def assert_scored_as_searched(zoo, model, *words, **flags):
    found = results(zoo, model, *words, **PLAIN, **flags)
    scored = results(zoo, model, *words, translation=write_lines(zoo, "found", texts(found)), **flags)
    # A search may spell a word in other tokens than the vocabulary would.
    alike = [(a, b) for a, b in zip(found, scored, strict=True) if a["tokens"] == b["tokens"][:-1]]
    assert len(alike) > len(found) / 2
    assert [b["score"] for _, b in alike] == pytest.approx([a["score"] for a, _ in alike], abs=1e-4)


def test_a_given_translation_has_the_score_that_the_search_gave_it(pair):
    assert_scored_as_searched(pair, "a", decode__length_offset=5, decode__length_penalty=0.6)


@pytest.mark.parametrize("model", ["a", PRETRAINED / "t5"])
def test_scores_add_up_to_the_perplexity(pair, model):
    scored = results(pair, model, translation="target")
    tokens = np.concatenate([row["token_scores"] for row in scored])
    assert sum(row["log_probability"] for row in scored) == pytest.approx(tokens.sum())
    figures = pair("eval", model, "source", "--json", target="target", metrics="perplexity").json()
    assert np.exp(-tokens.mean()) == pytest.approx(figures["perplexity"], rel=1e-4)


def test_every_line_is_answered_and_one_too_long_is_an_error(pair):
    write_lines(pair, "odd", ["The dog runs.", "", "The cat eats.", "The cow runs."])
    write_lines(pair, "given", ["", "El perro corre.", "El gato come. " * 12000, "La vaca corre."])
    done = pair("predict", "a", "odd", translation="given", code=2)
    scores, written = zip(*(line.split(" ||| ") for line in done.out.splitlines()), strict=True)
    assert [float(score) < 0 for score in scores] == [True, True, False, True]
    assert (scores[2], written[3]) == ("nan", "La vaca corre.")
    assert "without a score: 1 line, the first given:3" in done.err


def test_an_ensemble_averages_probabilities_at_each_step(pair):
    def probabilities(*models):
        return np.exp(
            np.concatenate([row["token_scores"] for row in results(pair, *models, translation="target")])
        )

    a, b, both = probabilities("a"), probabilities("b"), probabilities("a", "--ensemble=b")
    assert np.abs(a - b).max() > 0.1
    assert both == pytest.approx((a + b) / 2, rel=1e-3)
    assert_scored_as_searched(pair, "a", "--ensemble=b")

    figures = pair(
        "eval", "a", "source", "--ensemble=b", "--json", target="target", metrics="chrf,perplexity"
    ).json()
    written = texts(results(pair, "a", "--ensemble=b"))
    assert figures["chrf"] == pytest.approx(
        sacrebleu.corpus_chrf(written, [read_lines(pair, "target")]).score
    )
    assert figures["perplexity"] == pytest.approx(np.exp(-np.log(both).mean()), rel=1e-4)


@pytest.mark.parametrize("device", ["cpu", "pretend"])
def test_an_ensemble_of_one_model_twice_is_that_model(pair, device):
    flags = {"device": device, "decode__coverage_penalty": 0.2}
    assert texts(results(pair, "a", "--ensemble=a", **flags)) == texts(results(pair, "a", **flags))
    twice = results(pair, "a", "--ensemble=a", translation="target", device=device)
    alone = results(pair, "a", translation="target")
    assert [row["score"] for row in twice] == pytest.approx([row["score"] for row in alone], abs=1e-4)


def test_minimum_risk_ranks_by_sacrebleus_chrf(pair):
    beams = results(pair, "a", decode__beam_size=6, decode__n_best=6, **PLAIN)
    flags = {"decode__rerank": "mbr", "decode__candidates": 6, **PLAIN}
    chosen = results(pair, "a", decode__n_best=2, **flags)
    assert texts(chosen) != texts(beams)
    for beam, row in zip(beams, chosen, strict=True):
        candidates = texts(beam["n_best"])
        gain = {
            one: sum(sacrebleu.sentence_chrf(one, [other]).score for other in candidates)
            for one in candidates
        }
        best = sorted((gain[one] for one in candidates), reverse=True)[:2]
        assert [gain[one] for one in texts(row["n_best"])] == pytest.approx(best)
    figures = pair("eval", "a", "source", "--json", target="target", metrics="chrf", **flags).json()
    assert figures["chrf"] == pytest.approx(
        sacrebleu.corpus_chrf(texts(chosen), [read_lines(pair, "target")]).score
    )


def estimates(zoo, model, sources, translations):
    source, translation = write_lines(zoo, "s", sources), write_lines(zoo, "t", translations)
    return results(zoo, model, source=source, translation=translation, text__form="raw")


def test_a_qe_model_reranks_the_beam(pair):
    beams = results(pair, "a", decode__n_best=4, **PLAIN)
    sources = [line for line in read_lines(pair, "source") for _ in range(4)]
    candidates = [one for beam in beams for one in beam["n_best"]]
    quality = np.reshape(
        [row["score"] for row in estimates(pair, SIMILARITY, sources, texts(candidates))], (-1, 4)
    )
    worth = np.reshape([one["score"] for one in candidates], (-1, 4)) + 50 * quality

    chosen = results(pair, "a", decode__qe=SIMILARITY, decode__rerank="qe", decode__qe_weight=50, **PLAIN)
    assert texts(chosen) != texts(beams)
    for line, row in enumerate(chosen):
        rank = texts(beams[line]["n_best"]).index(row["text"])
        assert worth[line, rank] == pytest.approx(worth[line].max(), abs=2e-3)
        assert row["quality"] == pytest.approx(quality[line, rank], abs=1e-4)
        assert len(row["n_best"]) == 1


def test_a_trained_estimator_marks_lines_and_messages_for_review(pair):
    pair(
        "train",
        "qe.estimator",
        "--demo",
        "-o",
        "qe",
        model__expert="none",
        model__width=16,
        trainer__max_steps=20,
    )
    sources, written = read_lines(pair, "source"), texts(results(pair, "a"))
    quality = [1 - row["hter"] for row in estimates(pair, "qe", sources, written)]
    ordered = np.sort(quality)
    threshold = ordered[np.diff(ordered).argmax() :][:2].mean()
    flags = {"decode__qe": "qe", "decode__review_below": threshold}

    done = pair("predict", "a", "source", "--json", "-o", "marked.jsonl", **flags)
    rows = list(map(json.loads, read_lines(pair, "marked.jsonl")))
    assert texts(rows) == written
    assert [row["quality"] for row in rows] == pytest.approx(quality, abs=1e-4)
    assert ["poor" in row["flags"] for row in rows] == [one < threshold for one in quality]
    assert [(one["input"], one["read"]) for one in done.json()["inputs"]] == [("source", 40)]
    assert "HTER" not in done.err

    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    messages = (f'msgctxt "{i}"\nmsgid "{one}"\nmsgstr ""\n' for i, one in enumerate(sources))
    pair.write("en.po", "\n".join([header, *messages]))
    pair("predict", "a", "en.po", "-o", "es.po", **flags)
    entries = polib.pofile(str(pair.folder / "es.po"))
    assert ["qe model" in one.tcomment for one in entries] == [one < threshold for one in quality]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["predict", f"--ensemble={PRETRAINED / 'marian'}"], "model 2 has another vocabulary"),
        (["predict", "--decode.rerank=qe"], "qe needs a model"),
        (["predict", "--decode.qe=b"], "--decode.qe: b is a model of the nmt family, not of qe"),
        (["predict", "--decode.qe=qe.estimator"], "comes without weights"),
        (["predict", "--decode.review_below=0.5"], "has no effect while decode.qe is none"),
        (
            ["predict", "--decode.rerank=mbr", "--decode.candidates=2", "--decode.n_best=3"],
            "more than decode.cand",
        ),
        (["predict", "--translation=target", "--decode.beam_size=2"], "no effect on the scores"),
        (["predict", "--translation=a/demo/valid.es"], "100"),
        (["eval", "--target=target", "--translation=target"], "use --predictions"),
    ],
)
def test_what_cannot_work_is_refused(pair, words, message):
    assert message in pair(words[0], "a", "source", *words[1:], code=2).err


def test_training_takes_no_qe_model(zoo):
    done = zoo("train", "nmt.transformer_small", "--demo", "-o", "run", decode__qe=SIMILARITY, code=2)
    assert "--decode.qe: has no effect in training" in done.err
