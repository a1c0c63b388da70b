"""The way back to a Hugging Face folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file
from test_lora import train, translated
from test_pretrained import fetch

HERE = Path(__file__).parent
FOR_HUB = "--format=huggingface"


def assert_imports_as(zoo, folder, checkpoint):
    zoo("export", folder, "-o", "imported")
    imported = zoo.tensors("imported")
    for name, tensor in zoo.tensors(checkpoint).items():
        np.testing.assert_allclose(imported[name], tensor, rtol=0, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", ["marian", "t5"])
def test_a_round_trip_gives_back_the_tensors_and_files(zoo, name):
    zoo("export", HERE / name, "-o", "ours")
    zoo("export", "ours", FOR_HUB, "-o", "theirs")
    before, after = load_file(HERE / name / "model.safetensors"), zoo.tensors("theirs")
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[key], after[key]) for key in before)
    with safe_open(zoo.folder / "theirs/model.safetensors", "np") as weights:
        assert weights.metadata() == {"format": "pt"}
    for file in (HERE / name).iterdir():
        copy = zoo.folder / "theirs" / file.name
        if file.name == "config.json":
            assert json.loads(copy.read_text()) == json.loads(file.read_text())
        elif file.suffix != ".safetensors":
            assert copy.read_bytes() == file.read_bytes()


@pytest.mark.parametrize("name", ["marian", "t5"])
def test_a_fine_tune_of_a_fine_tune_comes_back_the_same(zoo, name):
    train(zoo, "first", HERE / name)
    train(zoo, "second", "first")
    zoo("export", "second/last", FOR_HUB, "-o", "models/v1.5")
    assert_imports_as(zoo, "models/v1.5", "second/last")

    shutil.rmtree(zoo.folder / "first")
    assert "--original" in zoo("export", "second/last", FOR_HUB, "-o", "out", code=2).err
    other = HERE / ("t5" if name == "marian" else "marian")
    assert "and that of" in zoo("export", "second/last", FOR_HUB, "-o", "out", original=other, code=2).err
    zoo("export", "second/last", FOR_HUB, "-o", "out", original=HERE / name)
    assert zoo.weights("out") == zoo.weights("models/v1.5")


def test_each_name_of_a_tied_matrix_gets_its_new_values(zoo):
    folder = Path(shutil.copytree(HERE / "marian", zoo.folder / "parent"))
    (folder / "model.safetensors").unlink()
    shutil.copy(HERE / "marian_zipped.bin", folder / "pytorch_model.bin")
    train(zoo, "run", "parent")
    zoo("export", "run/last", FOR_HUB, "-o", "out")
    for name in ("model.shared", "model.encoder.embed_tokens", "model.decoder.embed_tokens", "lm_head"):
        expected = zoo.tensors("run/last")["embedding.weight"]
        assert zoo.tensors("out")[f"{name}.weight"] == pytest.approx(expected, abs=1e-6)


def test_what_the_format_cannot_hold_is_refused_and_nothing_is_left(zoo):
    train(zoo, "biased", HERE / "t5", trainer__always_frozen="none")
    train(zoo, "changed", HERE / "marian", model__activation="relu")
    train(zoo, "scratch", "none", model__width=16, model__encoder_layers=1, model__decoder_layers=1)
    before = set(zoo.folder.iterdir())
    for run, message in (
        ("biased", "has no place for what it has learnt in decoder.layer0.attention.output.bias"),
        ("changed", "its model.activation is relu"),
        ("scratch", "not fine-tuned from an imported model"),
    ):
        assert message in zoo("export", f"{run}/last", FOR_HUB, "-o", "out", code=2).err
    assert set(zoo.folder.iterdir()) == before


def test_the_users_files_stay_and_idle_flags_are_refused(zoo):
    model = HERE / "marian"
    notes = zoo.write("out/notes.txt", "mine")
    for words, message in (
        (["-o", "out"], "already exists"),
        (["-o", "out/notes.txt", FOR_HUB], "already exists"),
        (["-o", "out/notes.txt/model"], "can be written"),
        (["-o", "new.tflite"], "cannot write a model as"),
        (["-o", "new", "--format=gguf"], "zoo, huggingface"),
        (["-o", "new", f"--original={model}"], "no effect"),
        (["-o", "new", "--precision=int8"], "no effect"),
        (["-o", "new.onnx", notes], "without inputs"),
    ):
        assert message in zoo("export", model, *words, code=2).err
    assert (list(notes.parent.iterdir()), notes.read_text()) == ([notes], "mine")
    assert (
        "comes without weights" in zoo("export", "nmt.transformer_small", "-o", "new", threads=1, code=2).err
    )

    notes.unlink()
    zoo.write("source.txt", "a dog\n")
    zoo("export", model, "-o", "out", threads=1)
    assert translated(zoo, "out") == translated(zoo, model)


def test_a_fine_tuned_whisper_comes_back_but_for_the_biases_of_its_keys(zoo):
    fetch(zoo, "hf:openai/whisper-tiny")
    flags = {
        "trainer__max_steps": 2,
        "trainer__batch_seconds": 3,
        "trainer__valid_examples": 1,
        "trainer__metrics": "loss",
        "trainer__freeze": "decoder.embedding",
        "optimizer__warmup_steps": 0,
    }
    zoo("train", "asr.whisper_tiny", "--demo", "-o", "run", decode__language="german", **flags)
    assert "pads every clip" in zoo("export", "run/last", FOR_HUB, "-o", "out").err
    generation = json.loads((zoo.folder / "out/generation_config.json").read_text())
    assert (generation["language"], generation["task"]) == ("<|de|>", "transcribe")
    assert json.loads((zoo.folder / "out/preprocessor_config.json").read_text())["feature_size"] == 80

    zoo("export", "out", "-o", "imported")
    imported = zoo.tensors("imported")
    for name, tensor in zoo.tensors("run/last").items():
        if name.endswith(("projection.bias", "keys_values.bias")):
            tensor[-768:-384] = 0
        assert name == "longest_frames" or np.abs(imported[name] - tensor).max() < 1e-5, name
