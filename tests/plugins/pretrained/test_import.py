"""Hugging Face folders and hf: names, on tiny checkpoints that transformers wrote and a hub on loopback."""

import hashlib
import json
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "golden.json").read_text())
COMMIT = "c0ffee" * 6 + "0123"


def assert_like_transformers(zoo, model, name="marian", **flags):
    zoo.write("source.txt", "".join(line["source"] + "\n" for line in GOLDEN[name]))
    result = zoo(
        "predict", model, "source.txt", "--json", decode__beam_size=1, decode__max_length=12, **flags
    )
    found = [json.loads(line) for line in result.out.splitlines()]
    assert [line["tokens"] for line in found] == [line["tokens"] for line in GOLDEN[name]]
    assert [line["text"] for line in found] == [line["text"] for line in GOLDEN[name]]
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


class Hub(BaseHTTPRequestHandler):
    """Answers as the real one does: by a redirect that carries the commit and the hash."""

    def log_message(self, *_):
        pass

    def start(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        self.server.seen.append((self.command, self.path, self.headers["Range"]))
        file = HERE / "marian" / self.path.split("/")[-1]
        if self.path.startswith("/private/") and self.headers["Authorization"] != "Bearer secret":
            return self.start(401)
        if not file.exists() or "/nothing/" in self.path:
            return self.start(404)
        data = file.read_bytes()
        is_large = file.suffix == ".safetensors"
        if "/resolve/" in self.path:
            digest = hashlib.sha256(data) if is_large else hashlib.sha1(b"blob %d\0" % len(data) + data)
            facts = {
                "X_Repo_Commit": COMMIT,
                "X_Linked_Etag": f'"{digest.hexdigest()}"',
                "X_Linked_Size": len(data),
            }
            return self.start(302, Location=f"/store/{file.name}", **facts)
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        ranged = {"Content_Range": f"bytes {first}-{len(data) - 1}/{len(data)}"} if first else {}
        self.start(206 if first else 200, Content_Length=len(data) - first, **ranged)
        if self.command == "GET":
            self.wfile.write(self.server.spoil(data)[first:] if is_large else data)
        return None


@pytest.fixture
def hub(zoo):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.seen, server.spoil = [], lambda data: data
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        zoo.env = {name: value for name, value in zoo.env.items() if not name.startswith("HF_")}
        zoo.env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(zoo.folder / "hf"),
        }
        yield server
        server.shutdown()


def test_a_download_fills_the_standard_cache_and_then_needs_no_hub(zoo, hub):
    assert_like_transformers(zoo, "hf:some/marian")
    cache = zoo.folder / "hf/hub/models--some--marian"
    assert (cache / "refs/main").read_text() == COMMIT
    weights = cache / "snapshots" / COMMIT / "model.safetensors"
    assert weights.resolve() == cache / "blobs" / hashlib.sha256(weights.read_bytes()).hexdigest()

    hub.seen.clear()
    shutil.rmtree(zoo.folder / ".cache")
    assert zoo("info", "hf:some/marian", "--json").json()["parents"] == [f"hf:some/marian@{COMMIT}"]
    assert not hub.seen


def test_a_broken_download_goes_on_and_a_damaged_one_is_not_kept(zoo, hub):
    hub.spoil = lambda data: data[:-1] + b"?"
    assert "arrived damaged" in zoo("info", "hf:some/marian", code=1).err
    hub.spoil = lambda data: data[:5000]
    assert "goes on from there" in zoo("info", "hf:some/marian", code=1).err
    hub.spoil = lambda data: data
    hub.seen.clear()
    assert_like_transformers(zoo, "hf:some/marian")
    assert [
        asked for verb, path, asked in hub.seen if (verb, path) == ("GET", "/store/model.safetensors")
    ] == ["bytes=5000-"]


def test_what_keeps_a_model_away_is_said(zoo, hub):
    assert "no such model" in zoo("info", "hf:some/nothing", code=2).err
    assert "HF_TOKEN" in zoo("info", "hf:private/marian", code=2).err
    for name in ("hf:marian", "hf:../x", "hf:a/b@../c", "hf:a/b/c"):
        assert "expected hf:OWNER/NAME" in zoo("info", name, code=2).err
    zoo.env["HF_TOKEN"] = "secret"
    zoo("info", "hf:private/marian")
    zoo.env["HF_HUB_OFFLINE"] = "1"
    assert "HF_HUB_OFFLINE is set" in zoo("predict", "asr.whisper_tiny", "-", code=2).err
    del zoo.env["HF_HUB_OFFLINE"]
    hub.shutdown()
    hub.server_close()
    assert "the hub cannot be reached" in zoo("info", "hf:other/marian", code=1).err
