"""Hugging Face folders, on tiny checkpoints that transformers wrote."""

import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "golden.json").read_text())


def assert_like_transformers(zoo, model, name="marian", **flags):
    zoo.write("source.txt", "".join(line["source"] + "\n" for line in GOLDEN[name]))
    flags |= {"decode__protect": "none"}
    result = zoo(
        "predict", model, "source.txt", "--json", decode__beam_size=1, decode__max_length=12, **flags
    )
    found = [json.loads(line) for line in result.out.splitlines()]
    assert [line["tokens"] for line in found] == [line["tokens"] for line in GOLDEN[name]]
    assert [" ".join(line["text"].replace("⁇", "").split()) for line in found] == [
        line["text"] for line in GOLDEN[name]
    ]
    return result


@pytest.fixture
def folder(zoo):
    return Path(shutil.copytree(HERE / "marian", zoo.folder / "my model"))


@pytest.mark.parametrize("name", ["marian", "t5"])
@pytest.mark.parametrize("device", ["cpu", "pretend"])
def test_a_folder_translates_as_in_transformers(zoo, name, device):
    assert len({tuple(line["tokens"]) for line in GOLDEN[name]}) > 2
    assert "Imported" in assert_like_transformers(zoo, HERE / name, name, device=device).err
    assert (
        "Imported"
        not in assert_like_transformers(zoo, HERE / name, name, device=device, **{"batch-size": 1}).err
    )


@pytest.mark.parametrize("kind", ["zipped", "legacy"])
def test_both_of_pytorchs_formats_are_read_and_a_cut_one_is_refused(zoo, folder, kind):
    (folder / "model.safetensors").unlink()
    whole = (HERE / f"marian_{kind}.bin").read_bytes()
    for size in (0, 40, 3000, len(whole) - 100):
        (folder / "pytorch_model.bin").write_bytes(whole[:size])
        assert "is damaged" in zoo("info", folder, code=2).err
    (folder / "pytorch_model.bin").write_bytes(whole)
    assert_like_transformers(zoo, folder)


def test_a_failed_check_in_libtorch_is_an_error_and_no_abort(zoo, folder):
    (folder / "model.safetensors").unlink()
    with zipfile.ZipFile(folder / "pytorch_model.bin", "w") as archive:
        archive.writestr("model/version", "none")
    assert "is damaged" in zoo("info", folder, code=2).err


def test_pickled_code_is_not_run(zoo, folder):
    class Touches:
        def __reduce__(self):
            return open, (str(zoo.folder / "touched"), "w")

    (folder / "model.safetensors").unlink()
    (folder / "pytorch_model.bin").write_bytes(
        b"".join(pickle.dumps(part, 2) for part in (1, 2, {}, {"w": Touches()}, []))
    )
    assert "runs no pickled code" in zoo("info", folder, code=2).err
    assert not (zoo.folder / "touched").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "llama"}, "no plugin imports the model_type 'llama'"),
        ({"encoder_layers": 3}, "no tensor 'model.encoder.layers.2"),
        ({"d_model": "wide"}, "model.width"),
        ({"encoder_ffn_dim": 9, "decoder_ffn_dim": 9}, "has the shape"),
        ({"normalize_before": True}, "normalize_before"),
        ({"decoder_start_token_id": 9999}, "outside the vocabulary"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(zoo, folder, change, message):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    assert message in zoo("predict", folder, "-", code=2).err


@pytest.mark.parametrize("name", ["config.json", "generation_config.json", "vocab.json"])
def test_a_malformed_json_file_is_named(zoo, folder, name):
    (folder / name).write_text((folder / name).read_text().rstrip().removesuffix("}") + ",}")
    err = zoo("predict", folder, "-", code=2).err
    assert f"imported: {name} is not as expected" in err
    assert "at line" in err


@pytest.mark.parametrize("name", ["marian", "t5"])
def test_an_imported_model_is_fine_tuned_and_then_stands_alone(zoo, name):
    parent = shutil.copytree(HERE / name, zoo.folder / "parent")
    zoo.write("a.txt", "the cat\na dog\n" * 20)
    target = "die katze\nhund\n" if name == "marian" else "a mat\nran on\n"
    zoo.write("b.txt", target * 20)
    flags = {
        "data__train__source": "a.txt",
        "data__train__target": "b.txt",
        "model__dropout": 0,
        "optimizer__lr": 0.02,
    }
    result = zoo(
        "train", "nmt.t5_small", "-o", "run", trainer__init_from="parent", trainer__max_steps=150, **flags
    )
    assert "not loaded" not in result.err
    shutil.rmtree(parent)
    shutil.rmtree(zoo.folder / ".cache")
    assert zoo("predict", "run/last", "-", stdin=b"the cat\na dog\n").out == target


def age(path):
    os.utime(path, (0, 0))
    return path


def test_only_zoos_own_old_imports_are_deleted(zoo, folder):
    imported = zoo.folder / ".cache/imported"
    zoo("info", HERE / "t5")
    (own,) = (path for path in imported.iterdir() if path.is_dir())
    assert own.stat().st_mode & 0o777 == imported.stat().st_mode & 0o777 == 0o700
    copy = age(Path(shutil.copytree(own, imported / "2024")))
    annotated = Path(shutil.copytree(own, imported / ("abc" * 5)))
    kept = [zoo.write(f".cache/imported/{name}/notes.txt", "mine") for name in ("photos", "2019", "abc" * 5)]
    for path in (own, *(file.parent for file in kept)):
        age(path)
    zoo("info", folder)
    assert not own.exists()
    assert [file.name for file in annotated.iterdir()] == ["notes.txt"]
    assert all(file.exists() for file in (*kept, copy / "model.safetensors"))


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "source.spm", "pytorch_model.bin"])
def test_no_output_replaces_a_file_of_the_model(zoo, folder, name):
    if name.endswith(".bin"):
        (folder / "model.safetensors").unlink()
        shutil.copy(HERE / "marian_zipped.bin", folder / name)
    before = (folder / name).read_bytes()
    for _ in ("at the first import", "when that is used again"):
        assert "would replace" in zoo("predict", folder, "-", "-o", folder / name, stdin=b"a\n", code=2).err
        zoo("info", folder)
    assert (folder / name).read_bytes() == before


def test_a_first_import_stays_within_the_memory_bound(zoo):
    """The tiny T5, with feed-forward layers of 16 MB a matrix."""
    folder = Path(shutil.copytree(HERE / "t5", zoo.folder / "wide"))
    config = json.loads((folder / "config.json").read_text())
    _, least = zoo.measured("info", folder)
    width = 64  # int8 pads narrower matrices, and then saves nothing.
    inner = 2**22 // width
    tensors = load_file(folder / "model.safetensors")
    for name, tensor in tensors.items():
        shape = [width if size == config["d_model"] else size for size in tensor.shape]
        if ".DenseReluDense." in name:
            shape = [width, inner] if ".wo." in name else [inner, width]
        tensors[name] = np.zeros(shape, np.float16)
    for name in [name for name in tensors if name.startswith("encoder.block.1.")]:
        tensors |= {name.replace(".1.", f".{block}.", 1): tensors[name] for block in range(2, 5)}
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(
        json.dumps(config | {"d_model": width, "d_ff": inner, "num_layers": 5})
    )
    bound = int(least) + 220
    assert sum(4 * tensor.size for tensor in tensors.values()) > 280 * 2**20
    assert "out of memory" in zoo("predict", folder, "-", memory=f"{int(least)}M", code=1).err
    result, peak = zoo.measured("predict", folder, os.devnull, precision="int8", memory=f"{bound}M")
    assert "Imported" in result.err
    assert peak <= bound
