"""BART, M2M100, NLLB and MADLAD, on tiny checkpoints that transformers wrote."""

import json
import math
import shutil
import sys
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file
from test_generation import checkpoint

HERE = Path(__file__).parent
sys.path.append(str(HERE.parents[1] / "tools"))
from test_serve import serving  # noqa: E402

GOLDEN = json.loads((HERE / "translators.json").read_text())
LANGUAGES = {
    "bart": {},
    "m2m100": {"decode.source_language": "fr", "decode.target_language": "de"},
    "nllb": {"decode.source_language": "fra_Latn", "decode.target_language": "deu_Latn"},
    "madlad": {"decode.target_language": "de"},
}
GREEDY = {
    "decode.beam_size": 1,
    "decode.max_length": 12,
    "decode.length_penalty": 0,
    "decode.protect": "none",
}
SOURCES = [line["source"] for line in GOLDEN["bart"]["lines"]]


def predicted(zoo, model, lines=SOURCES, **flags):
    out = zoo("predict", model, "-", "--json", stdin="\n".join(lines).encode(), **GREEDY | flags).out
    return [json.loads(line) for line in out.splitlines()]


def assert_as_in_transformers(found, name):
    assert [line["tokens"] for line in found] == [line["tokens"] for line in GOLDEN[name]["lines"]]
    scores = [line["score"] for line in GOLDEN[name]["lines"]]
    assert [line["score"] for line in found] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("name", LANGUAGES)
def test_tokens_scores_and_loss_are_those_of_transformers(zoo, name):
    for device in ("cpu", "pretend"):
        assert_as_in_transformers(predicted(zoo, HERE / name, device=device, **LANGUAGES[name]), name)
    zoo.write("lines.txt", "\n".join(SOURCES))
    scores = zoo(
        "eval",
        HERE / name,
        "lines.txt",
        "--json",
        target="lines.txt",
        metrics="perplexity",
        **LANGUAGES[name],
    )
    assert math.log(scores.json()["perplexity"]) == pytest.approx(GOLDEN[name]["loss"], abs=1e-3)


@pytest.mark.parametrize(("name", "preset"), [("bart", "nmt.bart_large_cnn"), ("nllb", "nmt.nllb_600m")])
def test_a_fine_tuned_model_remembers_its_languages(zoo, name, preset):
    zoo.write("a.txt", "the cat\na dog\n" * 20 + "a cat " * 40)
    zoo.write("b.txt", "a mat\nran on\n" * 20 + "on")
    flags = {
        "data.train.source": "a.txt",
        "data.train.target": "b.txt",
        "model.dropout": 0,
        "optimizer.lr": 0.01,
    }
    flags |= {"trainer.init_from": HERE / name, "trainer.max_steps": 150}
    flags |= {"data.valid.source": "a.txt", "data.valid.target": "b.txt", "trainer.metrics": "perplexity"}
    err = zoo("train", preset, "-o", "run", **flags | LANGUAGES[name]).err
    assert "not loaded" not in err
    assert ("left out, over model.max_positions" in err) == (name == "bart")
    assert zoo("predict", "run/last", "-", stdin=b"the cat\na dog\n").out == "a mat\nran on\n"
    key = "decode.target_language" if "decode.target_language" in LANGUAGES[name] else "decode.prefix"
    assert f"{key}: cannot change from" in zoo("train", "--resume", "-o", "run", f"--{key}=fr", code=2).err


@pytest.mark.parametrize(
    ("name", "source", "target", "message"),
    [
        (
            "nllb",
            "eng_Latn",
            "de",
            "target_language: the model knows no language 'de'. Did you mean 'deu_Latn'?",
        ),
        ("nllb", "zh-CN", "deu_Latn", "Did you mean 'zho_Hans' or 'zho_Hant'?"),
        ("m2m100", "deu_Latn", "en", "Did you mean 'de'?"),
        ("m2m100", "none", "en", "must be told both languages"),
        ("madlad", "none", "none", "Give decode.target_language"),
        ("madlad", "fr", "de", "source_language: has no effect"),
        ("t5", "none", "de", "no tokens for languages"),
    ],
)
def test_a_wrong_or_missing_language_is_refused(zoo, name, source, target, message):
    flags = {"decode.source_language": source, "decode.target_language": target}
    assert message in zoo("predict", HERE / name, "-", stdin=b"a dog\n", code=2, **flags).err


def test_each_call_may_name_its_languages(zoo):
    with serving(zoo, HERE / "nllb", **GREEDY) as server:
        found = server("/predict", {"source": SOURCES, "options": LANGUAGES["nllb"]})["predictions"]
        assert_as_in_transformers(found, "nllb")
        options = LANGUAGES["nllb"] | {"decode.target_language": "eng_Latn"}
        (other,) = server("/predict", {"source": SOURCES[:1], "options": options})["predictions"]
        assert other["tokens"][0] != found[0]["tokens"][0]


def test_a_line_may_start_with_madlads_tag(zoo):
    lines = [f"<2de> {line}" for line in SOURCES]
    assert_as_in_transformers(
        predicted(zoo, HERE / "madlad", lines, **{"decode.target_language": "fr"}), "madlad"
    )
    assert "no language 'xx'" in zoo("predict", HERE / "madlad", "-", stdin=b"<2xx> a\n", code=2).err


def test_a_checkpoint_may_fix_its_languages(zoo):
    folder = checkpoint(zoo, "nllb", forced_bos_token_id=GOLDEN["nllb"]["lines"][0]["tokens"][0])
    (folder / "tokenizer_config.json").write_text('{"src_lang": "fra_Latn"}')
    assert_as_in_transformers(predicted(zoo, folder), "nllb")


def test_an_older_bart_folder_imports(zoo):
    """With vocab.json and merges.txt, and saved without its output layer's prefix."""
    folder = Path(shutil.copytree(HERE / "bart", zoo.folder / "old"))
    model = json.loads((folder / "tokenizer.json").read_text())["model"]
    (folder / "tokenizer.json").unlink()
    zoo.write("old/vocab.json", json.dumps(model["vocab"]))
    zoo.write("old/merges.txt", "#version: 0.2\r\n" + "".join(f"{a} {b}\r\n" for a, b in model["merges"]))
    tensors = load_file(folder / "model.safetensors")
    save_file(
        {name.removeprefix("model."): value for name, value in tensors.items()}, folder / "model.safetensors"
    )
    assert_as_in_transformers(predicted(zoo, folder), "bart")


def test_bart_stays_within_its_positions(zoo):
    flags = {"decode.min_length": 500, "decode.max_length": 500}
    short, long = predicted(zoo, HERE / "bart", ["a cat. a dog", "the cat sat " * 40], **flags)
    assert len(short["tokens"]) == 63
    assert "in_parts" in long["flags"]


def test_each_call_may_bring_its_prefix(zoo):
    expected = predicted(zoo, HERE / "marian", **{"decode.prefix": ">>fra<<"})
    with serving(zoo, HERE / "marian", **GREEDY) as server:
        found = server("/predict", {"source": SOURCES, "options": {"decode.prefix": ">>fra<<"}})
        assert found["predictions"] == expected != server("/predict", {"source": SOURCES})["predictions"]
