"""Pretrained encoders and quality estimation with them, on tiny ones that their own tools wrote."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy import stats

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "golden.json").read_text())
PAIRS = GOLDEN["pairs"]
TABLE = "encoder.embeddings.tokens.weight"


def write_lines(zoo, name, lines):
    return zoo.write(name, "".join(f"{line}\n" for line in lines))


def write_pairs(zoo, pairs):
    for name, side in zip(("source", "translation"), zip(*pairs, strict=True), strict=True):
        write_lines(zoo, name, side)
    return ("source", "--translation=translation")


def judge(zoo, model, pairs, **flags):
    return [
        json.loads(line) for line in zoo("predict", model, *write_pairs(zoo, pairs), **flags).out.splitlines()
    ]


def scores(zoo, model, pairs=PAIRS, **flags):
    return [verdict["score"] for verdict in judge(zoo, model, pairs, **flags)]


def copy_of(zoo, name):
    return Path(shutil.copytree(HERE / name, zoo.folder / f"my {name}"))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def train_probe(zoo, encoder, run="run", **flags):
    zoo.env["ZOO_PLUGIN_PATH"] += f":{zoo.fixtures / 'probe'}"
    write_lines(
        zoo, "text", (f"{i}\t{source}\t{translation}" for i, (source, translation) in enumerate(PAIRS))
    )
    data = {"data__train": "text", "data__valid": "text", "trainer__max_steps": 3}
    return zoo("train", "probe.mean", "-o", run, trainer__init_from=encoder, **data, **flags)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
def test_a_users_family_starts_from_an_encoder_and_gets_transformers_states(zoo, kind):
    assert "not loaded" not in train_probe(zoo, HERE / kind, trainer__freeze="encoder").err
    golden = load_file(HERE / "states.safetensors")
    expected = np.concatenate([golden[f"{kind}/{index}"].ravel() for index in range(len(PAIRS))] * 12)
    zoo.write("many", (zoo.folder / "text").read_text() * 12)  # Enough for several groups.

    def errors(**flags):
        lines = zoo("predict", "run/last", "many", **flags).out.splitlines()
        return np.abs(np.concatenate([json.loads(line)["states"] for line in lines]) - expected)

    assert errors().max() < 1e-4
    assert errors(device="pretend").max() < 1e-4
    assert 1e-4 < errors(precision="int8").mean() < 0.05


def test_the_table_of_tokens_is_fixed_unless_asked_and_another_family_inherits_the_encoder(zoo):
    table = load_file(HERE / "bert/model.safetensors")["embeddings.word_embeddings.weight"]
    train_probe(zoo, HERE / "bert")
    assert np.array_equal(zoo.tensors("run/last")[TABLE], table)
    state = load_file(zoo.folder / "run/last/trainer.safetensors")
    assert "mean/encoder.layer0.attention.output.weight" in state
    assert f"mean/{TABLE}" not in state

    train_probe(zoo, HERE / "bert", "tuned", encoder__train_embeddings="true")
    assert not np.array_equal(zoo.tensors("tuned/last")[TABLE], table)
    zoo("train", "qe.pretrained", "--demo", "-o", "qe", trainer__init_from="tuned/last", trainer__max_steps=1)
    assert np.array_equal(zoo.tensors("qe/last")[TABLE], zoo.tensors("tuned/last")[TABLE])
    for name, message in (("qe.estimator", "train qe.pretrained"), ("nmt.transformer_small", "not of nmt")):
        assert (
            message in zoo("train", name, "--demo", "-o", name, code=2, trainer__init_from=HERE / "bert").err
        )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"position_embedding_type": "relative_key"}, "position_embedding_type"),
        ({"hidden_act": "mish"}, "hidden_act is 'mish'"),
        ({"hidden_size": 32}, "config.json says"),
        ({"num_attention_heads": 0}, "num_attention_heads must be"),
        ({"vocab_size": 9}, "its network only 9"),
        ({"model_type": "albert"}, "xlm-roberta"),
    ],
)
def test_a_config_that_would_compute_something_else_is_refused(zoo, changes, message):
    folder = copy_of(zoo, "bert")
    edit_json(folder / "config.json", **changes)
    assert message in zoo("info", folder, code=2).err


def test_similarity_equals_sentence_transformers(zoo):
    folder = copy_of(zoo, "bert")
    assert scores(zoo, folder) == pytest.approx(GOLDEN["mean"], abs=2e-5)
    assert scores(zoo, folder, device="pretend") == pytest.approx(GOLDEN["mean"], abs=2e-5)

    # As older releases of their tools wrote it.
    (folder / "1_Pooling/config.json").write_text(
        '{"pooling_mode_cls_token":true,"pooling_mode_max_tokens":false}'
    )
    weights = load_file(folder / "model.safetensors")
    old = {
        k.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v
        for k, v in weights.items()
    }
    save_file({f"bert.{name}": value for name, value in old.items()}, folder / "model.safetensors")
    assert scores(zoo, folder) == pytest.approx(GOLDEN["cls"], abs=2e-5)

    edit_json(folder / "1_Pooling/config.json", pooling_mode_max_tokens=True)
    assert "the pooling 'cls, max_tokens'" in zoo("predict", folder, *write_pairs(zoo, PAIRS), code=2).err
    assert "not trained to compare" in zoo("predict", HERE / "roberta", *write_pairs(zoo, PAIRS)).err


FLAGGED = [
    ("It costs 1,234.50 dollars.", "Es kostet 1.234,50 Dollar.", []),
    ("It opened on May 12, 2020.", "Es öffnete am 12.05.2020.", []),
    ("It has 25 rooms.", "Es hat ２５ Zimmer.", []),
    ("It has 25 rooms.", "Es hat 52 Zimmer.", ["numbers"]),
    ("Take 2 pills.", "Nimm 3 Pillen.", ["numbers"]),
    ("Take 0.5 mg daily.", "Nimm täglich 5 mg.", ["numbers"]),
    ("It is -5 degrees.", "Es hat fast 5 Grad.", ["numbers"]),
    ("From 5-7 at 2.5 km.", "Von 5 -7 bei 2,5 km.", []),
    ("3.5 million", "Rund 350万 Leute", []),
    ("30,000", "Rund 4万 Leute", ["numbers"]),
    ("It was built in 1990.", "Es wurde einst gebaut.", ["numbers"]),
    ("Open the file now.", "open the file now", ["copied"]),
    ("42", "42", []),
    ('Hi {name}, <a title="a">%d</a>', '<a title="b">%d</a>, du {name}', []),
    ("Hi {name}, look!", "Hallo {Name}, sieh!", ["placeholders"]),
    ("%s has %d files.", "Hier sind %d Dateien von %s.", ["placeholders"]),
    ("%1$s has %2$d files.", "Hier sind %2$d Dateien von %1$s.", []),
    ("Write to a@b.org now.", "Schreib jetzt an a@b.de.", ["placeholders"]),
    ("Delete %s now?", "Jetzt löschen?", ["placeholders"]),
    ("We buy red chairs today, and they paint small boats.", "Wir kaufen", ["cut_short"]),
    ("Hello", " ", ["empty"]),
]


def test_flags_and_the_filter(zoo):
    pairs = [case[:2] for case in FLAGGED]
    verdicts = judge(zoo, HERE / "bert", pairs, filter__min_score="none")
    assert [(verdict["flags"], verdict["keep"]) for verdict in verdicts] == [(f, not f) for *_, f in FLAGGED]
    assert verdicts[-1]["score"] == 0

    least = np.median([verdict["score"] for verdict in verdicts])
    flags = {"filter__min_score": least, "filter__flags": "numbers,copied"}
    err = zoo("predict", HERE / "bert", *write_pairs(zoo, pairs), "-o", "clean.pairs", "--json", **flags).err
    kept = [
        "\t".join(pair)
        for pair, verdict in zip(pairs, verdicts, strict=True)
        if verdict["score"] >= least and not {"numbers", "copied"} & set(verdict["flags"])
    ]
    assert (zoo.folder / "clean.pairs").read_text().splitlines() == kept
    assert f"keeps {len(kept)} pairs" in err
    assert "6 flagged 'numbers'" in err


def test_words_without_a_counterpart_are_given_by_their_characters(zoo):
    pair = ("Grüße, two boats", "👋 孩子们, \u200f Stühle!")
    [none] = judge(zoo, HERE / "bert", [pair], similarity__word_threshold=-1)
    assert none["spans"] == none["source_spans"] == []
    [every, same] = judge(zoo, HERE / "bert", [pair, (pair[0], pair[0])], similarity__word_threshold=0.9999)
    assert same["spans"] == same["source_spans"] == []
    for key, line, texts in (
        ("source_spans", pair[0], ["Grüße", "two boats"]),
        ("spans", pair[1], ["孩子们", "Stühle"]),
    ):
        assert [line[span["start"] : span["end"]] for span in every[key]] == texts
        assert [span["text"] for span in every[key]] == texts


def test_the_end_of_a_long_line_is_read(zoo):
    start = "we buy two red chairs " * 150
    pairs = [(start + "today", start + end) for end in ("today", "boats 孩子们 " * 30)]
    result = zoo("predict", HERE / "bert", *write_pairs(zoo, pairs))
    same, other = map(json.loads, result.out.splitlines())
    assert same["parts"] > 5
    assert same["score"] == 1 > other["score"]
    assert "read in parts: 2 lines" in result.err


def test_eval_gives_the_correlation_with_either_kind_of_label(zoo):
    labels = [0.1, 0.9, 0.4, 0.2]
    write_lines(zoo, "labels", labels)
    expected = stats.pearsonr(GOLDEN["mean"], labels)[0]
    words = ("eval", HERE / "bert", *write_pairs(zoo, PAIRS), "--json")
    assert zoo(*words, score="labels").json()["pearson"] == pytest.approx(expected, abs=1e-3)
    assert zoo(*words, hter="labels").json()["pearson"] == pytest.approx(-expected, abs=1e-3)
    assert "or else with hter" in zoo(*words, code=2, hter="labels", score="labels").err


def raw_corpus(zoo, count):
    """Raw Chinese whose only mistake is 错, with post-edits and a score from 0 to 100."""
    rng = random.Random(0)
    good = ["".join(rng.choices("孩子们经常画小船", k=rng.randrange(5, 12))) + "。" for _ in range(count)]
    found = ["".join("错" if c != "。" and rng.random() < 0.2 else c for c in line) for line in good]
    sources = [f"Children paint {index} boats." for index in range(count)]
    write_lines(zoo, "post_edit", good)
    write_lines(zoo, "score", (100 - 100 * line.count("错") / len(line) for line in found))
    return write_pairs(zoo, list(zip(sources, found, strict=True)))


QUICK = {"model__width": 16, "optimizer__lr": 0.002, "trainer__batch_tokens": 200, "trainer__max_steps": 200}
ON_ENCODER = {"trainer__init_from": HERE / "xlm-roberta", "optimizer__warmup_steps": 0}


@pytest.mark.parametrize(
    ("name", "own"), [("qe.pretrained", ON_ENCODER), ("qe.estimator", {"model__expert": "none"})]
)
def test_raw_chinese_is_learnt_and_bad_spans_are_characters(zoo, name, own):
    raw_corpus(zoo, 400)
    data = {f"data__train__{key}": key for key in ("source", "translation", "post_edit")}
    assert "warning" not in zoo("train", name, "-o", "run", data__spoil=0, **QUICK, **own, **data).err
    line = "  孩子错错经常画错船。"
    pairs = [("Children paint 3 boats.", line), ("Children paint.", ""), ("Children " * 90, "孩错" * 70)]
    verdict, empty, long = judge(zoo, "run", pairs)
    assert verdict["tokens"] == list(line.strip())
    assert verdict["spans"] == [{"start": 4, "end": 6, "text": "错错"}, {"start": 9, "end": 10, "text": "错"}]
    assert (empty["hter"], empty["spans"]) == (1, [])
    assert (long["parts"], len(long["words"])) == (2, 140)
    assert judge(zoo, "run", pairs, device="pretend")[0]["hter"] == pytest.approx(verdict["hter"], abs=1e-3)
    assert (
        "only qe.similarity" in zoo("predict", "run", *write_pairs(zoo, pairs), "-o", "a.pairs", code=2).err
    )
    zoo("predict", "run", *write_pairs(zoo, pairs), precision="int8", code=0 if own is ON_ENCODER else 2)


def test_scores_on_any_scale_are_learnt(zoo):
    inputs = raw_corpus(zoo, 400)
    data = {f"data__train__{key}": key for key in ("source", "translation", "score")}
    assert "qe.pretrained learns" in zoo("train", "qe.estimator", "-o", "other", code=2, **data).err
    zoo("train", "qe.pretrained", "-o", "run", **QUICK, **ON_ENCODER, **data)
    zoo("predict", "run", *inputs, "-o", "out.jsonl")
    verdicts = [json.loads(line) for line in (zoo.folder / "out.jsonl").read_text().splitlines()]
    assert (verdicts[0]["hter"], verdicts[0]["spans"]) == (None, None)
    errors = np.loadtxt(zoo.folder / "score") - [verdict["score"] for verdict in verdicts]
    assert np.abs(errors).mean() < 4
    for given in ({}, {"predictions": "out.jsonl"}):
        found = zoo("eval", "run", *inputs, "--json", score="score", **given).json()
        assert found["mae"] == pytest.approx(np.abs(errors).mean(), abs=1e-3)
    assert "needs the input 'score'" in zoo("eval", "run", *inputs, code=2, post_edit="post_edit").err
    write_lines(zoo, "score", ["good"] * 400)
    assert "score:1: expected one number" in zoo("eval", "run", *inputs, code=2, score="score").err


@pytest.mark.parametrize("device", ["cpu", "pretend"])
def test_fine_tuning_moves_the_encoder_on_any_device(zoo, device):
    flags = {"trainer__max_steps": 3, "trainer__valid_examples": 8, "device": device}
    zoo("train", "qe.pretrained", "--demo", "-o", "run", **ON_ENCODER, **flags)
    before = load_file(HERE / "xlm-roberta/model.safetensors")["roberta.encoder.layer.0.output.dense.weight"]
    assert (
        0 < np.abs(zoo.tensors("run/last")["encoder.layer0.feed_forward.outer.weight"] - before).max() < 0.01
    )


def test_an_expert_is_trained_beside_the_encoder_unless_the_parent_has_one(zoo):
    raw_corpus(zoo, 100)
    data = {f"data__train__{key}": key for key in ("source", "translation")}
    flags = {"trainer__max_steps": 3, "trainer__freeze": "encoder.embeddings,encoder.layer0", **data}
    words = ("train", "qe.pretrained", "--model.expert=frozen", "--optimizer.warmup_steps=0", "-o")
    encoder = {"trainer__init_from": HERE / "xlm-roberta"}
    assert (
        "good translations" in zoo(*words, "no", code=2, data__train__score="score", **encoder, **flags).err
    )
    flags["data__train__post_edit"] = "post_edit"
    assert "not loaded" not in zoo(*words, "run", **encoder, **flags).err
    zoo(*words, "next", trainer__init_from="run", **flags)
    assert not (zoo.folder / "next/first_stage").exists()

    expert = zoo.tensors("run/first_stage/best")["expert.join.weight"]
    layer = load_file(HERE / "xlm-roberta/model.safetensors")["roberta.encoder.layer.0.output.dense.weight"]
    for run in ("run/last", "next/last"):
        assert np.array_equal(zoo.tensors(run)["expert.join.weight"], expert)
        assert np.array_equal(zoo.tensors(run)["encoder.layer0.feed_forward.outer.weight"], layer)


def put_in_hub_cache(zoo, folder, name, commit):
    cached = zoo.folder / "hub" / f"models--{name.replace('/', '--')}"
    shutil.copytree(folder, cached / "snapshots" / commit)
    zoo.write(cached / "refs/main", commit)
    zoo.env |= {"HF_HUB_CACHE": str(zoo.folder / "hub"), "HF_HUB_OFFLINE": "1"}


def test_only_similarity_predicts_without_training(zoo):
    settings = {
        one["key"]: one["default"] for one in zoo("info", "qe.similarity", "--json").json()["settings"]
    }
    put_in_hub_cache(zoo, HERE / "bert", *settings["trainer.init_from"].removeprefix("hf:").split("@"))
    assert scores(zoo, "qe.similarity") == pytest.approx(GOLDEN["mean"], abs=2e-5)
    assert "Train it first" in zoo("predict", "qe.pretrained", *write_pairs(zoo, PAIRS), code=2).err


@pytest.mark.parametrize("name", ["comet_referenceless", "comet_unified"])
def test_comets_folders_score_as_in_comet(zoo, name):
    expected = pytest.approx(GOLDEN[name], abs=2e-5)
    assert np.ptp(GOLDEN[name]) > 1e-3
    zoo.env |= {"HF_HUB_CACHE": str(zoo.folder / "hub"), "HF_HUB_OFFLINE": "1"}
    folder = copy_of(zoo, name)
    assert "Copy those beside its hparams.yaml" in zoo("info", folder, code=2).err
    for file in ("config.json", "tokenizer.json"):
        shutil.copy(HERE / "xlm-roberta" / file, folder)
    assert scores(zoo, folder, device="pretend") == expected
    shutil.copy(folder / "checkpoints/model.ckpt", folder / "checkpoints/epoch=1.ckpt")
    assert "Name one of those files" in zoo("info", folder, code=2).err
    assert scores(zoo, folder / "checkpoints/epoch=1.ckpt") == expected

    put_in_hub_cache(zoo, HERE / "xlm-roberta", "tiny/xlm-roberta", "a" * 40)
    assert scores(zoo, HERE / name) == expected


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("unified_metric", "regression_metric", "needs reference translations"),
        ("unified_metric", "xcomet_metric", "it is a 'xcomet_metric'"),
        ("- src", "- ref", "needs reference translations"),
        ("XLM-RoBERTa", "RemBERT", "encoder_model is 'RemBERT'"),
        ("class_identifier", "other", "not one of COMET's"),
        ("activations: ", "activations: [", "hparams.yaml is not as expected"),
    ],
)
def test_comets_other_kinds_are_refused(zoo, before, after, message):
    settings = copy_of(zoo, "comet_unified") / "hparams.yaml"
    settings.write_text(settings.read_text().replace(before, after))
    assert message in zoo("info", settings.parent, code=2).err
