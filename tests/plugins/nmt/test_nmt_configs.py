"""OpenNMT-tf's and nmt-wizard's own files."""

import json

import pytest

OPENNMT = """\
model_dir: runs/first
data:
  train_features_file: [corpus/train/News.en, corpus/train/IT.en]
  train_labels_file: [corpus/train/News.de, corpus/train/IT.de]
  train_files_weights: [0.7, 0.3]
  eval_features_file: corpus/train/IT.en
  eval_labels_file: corpus/train/IT.de
  source_vocabulary: corpus/en.vocab
  target_vocabulary: corpus/de.vocab
params:
  learning_rate: 1.0
  decay_params: {warmup_steps: 400}
  beam_width: 2
  length_penalty: 0.6
train:
  batch_size: 100
  effective_batch_size: 250
  max_step: 5000
  sample_buffer_size: 500000
eval:
  steps: 2
  scorers: bleu
  early_stopping: {metric: bleu, min_improvement: 0.01, steps: 4}
infer:
  batch_size: 32
"""


@pytest.fixture
def corpus(zoo):
    for stem, lines in (("News", 300), ("IT", 100), ("gloss", 20)):
        for code, text in (("en", "a b\n"), ("de", "c d\n")):
            zoo.write(f"corpus/train/{stem}.{code}", text * lines)
    zoo.write("corpus/en.vocab", "<blank>\n<s>\n</s>\na\nb\n")
    zoo.write("corpus/de.vocab", "c\nd\n")
    zoo.env["CORPUS_DIR"] = str(zoo.folder / "corpus")


def values(result):
    return {key: setting["value"] for key, setting in result.json()["settings"].items()}


@pytest.mark.usefixtures("corpus")
def test_an_opennmt_config_trains(zoo):
    zoo.write("a.yml", OPENNMT)
    zoo.write("b.yml", "train:\n  max_step: 4\n")
    command = ("train", "a.yml", "b.yml", "--model_type", "TransformerTiny", "--auto_config", "--json")
    plan = zoo(*command, "--dry-run")
    assert float(values(plan)["optimizer.lr"]) == pytest.approx(1 / (64 * 400) ** 0.5)
    assert (
        values(plan).items()
        >= {
            "model.width": "64",
            "model.tie": "none",
            "data.weights": "0.7,0.3",
            "data.max_source_length": "100",
            "trainer.batch_tokens": "250",
            "trainer.accumulate": "3",
            "trainer.max_steps": "4",
            "trainer.patience": "4",
            "optimizer.schedule": "inverse_sqrt",
            "decode.beam_size": "2",
            "decode.length_offset": "5",
        }.items()
    )
    assert "3 keys have no counterpart" in plan.err
    for key in (
        "a.yml:19: train.sample_buffer_size",
        "eval.early_stopping.min_improvement",
        "infer.batch_size",
    ):
        assert key in plan.err
    assert zoo(*command).json()["steps"] == 4
    assert zoo(*command, "--resume", trainer__max_steps=6).json()["steps"] == 6
    assert (zoo.folder / "runs/first/best/target.vocabulary").read_text() == "c\nd\n"


@pytest.mark.usefixtures("corpus")
def test_what_cannot_be_honoured_or_is_misspelt_is_refused(zoo):
    config = OPENNMT.replace("beam_width", "beam_widht").replace(
        "  length_penalty: 0.6", "  guided_alignment_type: ce"
    )
    zoo.write(
        "a.yml",
        config.replace("eval_labels_file", "eval_label_file").replace("max_step: 5000", "max_step: many"),
    )
    err = zoo("train", "a.yml", "--auto_config", model_type="LuongAttention", code=2).err
    assert "a.yml:13: params.beam_widht: no such key in OpenNMT-tf. Did you mean 'params.beam_width'?" in err
    assert "Did you mean 'data.eval_labels_file'?" in err
    assert "params.guided_alignment_type: there is no such loss" in err
    assert "a.yml:18 (train.max_step): trainer.max_steps: expected a whole number" in err
    assert "--model_type: expected one of Transformer," in err


@pytest.mark.usefixtures("corpus")
def test_a_key_that_would_change_the_result_passes_only_with_the_value_that_does_not(zoo):
    def plan(topk, floor, code):
        more = f"params:\n  sampling_topk: {topk}\n  minimum_learning_rate: {floor}\n"
        zoo.write("a.yml", OPENNMT.replace("params:\n", more))
        return zoo("train", "a.yml", "--auto_config", "--dry-run", code=code).err

    plan(1, 0.0, 0)
    err = plan(10, 0.0001, 2)
    assert "params.sampling_topk: decoding is by search" in err
    assert "params.minimum_learning_rate: the rate" in err


@pytest.mark.usefixtures("corpus")
def test_whatever_the_user_wrote_wins_over_auto_config(zoo):
    limits = "  maximum_features_length: 50\n  maximum_labels_length: null\n  max_step:"
    zoo.write("a.yml", OPENNMT.replace("  max_step:", limits))
    plan = values(
        zoo(
            "train",
            "a.yml",
            "--auto_config",
            "--dry-run",
            "--json",
            optimizer__lr=0.002,
            trainer__batch_size=9,
        )
    )
    keys = (
        "data.max_source_length",
        "data.max_target_length",
        "decode.length_penalty",
        "optimizer.lr",
        "trainer.batch_size",
    )
    assert [plan[key] for key in keys] == ["50", "none", "0.6", "0.002", "9"]


RULES = [["News", 0.7], ["IT", "0.3"], ["gloss", "*"]]
VOCABULARIES = {"source": "${CORPUS_DIR}/en.vocab", "target": "${CORPUS_DIR}/de.vocab"}
NEW_FORM = {
    "data": {"sample": 1020, "sample_dist": [{"path": "${CORPUS_DIR}/train", "distribution": RULES}]},
    "preprocess": [{"op": "tokenization", "source": {"mode": "space"}, "target": {"mode": "space"}}],
    "vocabulary": {side: {"path": path} for side, path in VOCABULARIES.items()},
}
OLD_FORM = {
    "data": {"sample": 1020, "train_dir": "train", "sample_dist": RULES},
    "tokenization": {side: {"vocabulary": path, "mode": "space"} for side, path in VOCABULARIES.items()},
}


@pytest.mark.usefixtures("corpus")
@pytest.mark.parametrize("form", [NEW_FORM, OLD_FORM])
def test_a_wizard_config_trains_one_pass_over_its_sample(zoo, form):
    options = {
        "model_type": "TransformerTiny",
        "config": {"train": {"batch_size": 102}, "params": {"learning_rate": 0.001}},
    }
    config = json.dumps({"source": "en", "target": "de", "options": options} | form, indent="\t").encode()
    assert values(zoo("train", "-", "--dry-run", "--json", stdin=config))["data.weights"] == "300,700,20"
    assert zoo("train", "-", "-o", "run", "--json", stdin=config).json()["steps"] == 10
    assert (zoo.folder / "run/best/source.vocabulary").read_text() == "a\nb\n"


@pytest.mark.usefixtures("corpus")
def test_another_tokenizer_is_replaced_and_says_so(zoo):
    side = {"mode": "aggressive", "joiner_annotate": True}
    config = {
        "source": "en",
        "target": "de",
        "preprocess": [{"op": "tokenization", "source": side, "target": side}],
    }
    result = zoo("train", "-", "--dry-run", "--json", stdin=json.dumps(NEW_FORM | config).encode())
    assert "a SentencePiece vocabulary is learnt from the raw text in place of it" in result.err
    assert "preprocess.0.target.joiner_annotate" in result.err
    assert values(result)["vocab.source"] == "none"


@pytest.mark.usefixtures("corpus")
def test_doubtful_wizard_corpora_and_misplaced_blocks_are_named(zoo):
    zoo.write("corpus/train/IT.en.gz", "")
    data = {"sample_dist": [{"path": "corpus/train", "distribution": [*RULES, ["medical", 5]]}]}
    config = {"source": "en", "target": "de", "data": data, "options": {"train": {"batch_size": 9}}}
    err = zoo("train", "-", "--dry-run", stdin=json.dumps(config).encode(), code=2).err
    assert "both plain and gzipped" in err
    assert "the pattern 'medical' takes no file" in err
    assert "options.train: this is in the wrong place. It belongs in options.config." in err


def test_the_wizard_run_that_stopped_with_nothing_shown(zoo):
    """Curly quotes, a misspelt key, a misplaced section, a variable that leads nowhere and unpaired files."""
    zoo.env["CORPUS_DIR"] = "/no/such/corpus"
    zoo.write("data/src-train.en", "a\n")
    zoo.write("data/tgt-train.zh", "b\n")
    zoo.write(
        "run.json",
        """{
  "source": "en",
  "target": "zh",
  "data": {"sample_dist": [
    {"path": "${CORPUS_DIR}/train", "distribution": [["*", 1]]},
    {"path": "data", "distribution": [["*", 1]]}]},
  "tokenization": {
    "source": {"vocabulary": “${CORPUS_DIR}/en.dict”, "mode": "space"},
    "target": {"vocabulary": "${VOCAB_DIR}/zh.dict", "mode": "space"}},
  "options": {
    "mode_type": "Transformer",
    "auto_config": true,
    "data": {"train_features_file": "src-train.en"}}
}""",
    )
    lines = zoo("train", "run.json", "-o", "run", code=2).err.splitlines()
    assert "error: 7 problems:" in lines
    for place, message in (
        (
            "run.json:5",
            "/corpus/train does not exist: there is no folder /no. It comes from ${CORPUS_DIR}/train.",
        ),
        ("run.json:6", "no partner for 'src-train.en', 'tgt-train.zh'"),
        ("run.json:8", "curly quotes"),
        ("run.json:8", "/no/such/corpus/en.dict does not exist"),
        ("run.json:9", "${VOCAB_DIR} is not set"),
        ("run.json:11", "Did you mean 'options.model_type'?"),
        ("run.json:13", "options.data: this is in the wrong place"),
    ):
        assert any(place in line and message in line for line in lines), message
    assert not (zoo.folder / "run").exists()
