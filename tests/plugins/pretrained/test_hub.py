"""hf: names, on a hub and a separate store of files at loopback, and beside huggingface_hub itself."""

import contextlib
import hashlib
import json
import shutil
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest

MARIAN = Path(__file__).parent / "marian"
COMMIT = "c0ffee" * 6 + "0123"
MODEL = "hf:some/marian"
CACHE = "hf/hub/models--some--marian"
OPTIONAL = "generation_config.json"


class Seen(NamedTuple):
    verb: str
    path: str
    range: str | None
    token: str | None
    time: float


def git_hash(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class Hub(BaseHTTPRequestHandler):
    """As the real one, it serves small files itself, and redirects to the store for weights.

    `mishaps` maps a verb and a path's end to the answers to give first; a status of 0 drops the connection.
    """

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        if status == 0:
            return
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, path, token = self.server, self.path.split("?")[0], self.headers["Authorization"]
        hub.seen.append(Seen(self.command, path, self.headers["Range"], token, time.monotonic()))
        for (verb, ending), answers in hub.mishaps.items():
            if verb == self.command and path.endswith(ending) and answers:
                status, headers = answers.pop(0)
                return self.answer(status, b"an error page", **headers)
        if path.startswith("/api/"):
            files = [
                {"type": "file", "path": name, "size": len(data), "oid": git_hash(data)}
                for name, data in hub.files.items()
            ]
            facts = {
                "id": "some/marian",
                "sha": COMMIT,
                "siblings": [{"rfilename": name} for name in hub.files],
            }
            return self.answer(200, json.dumps(files if "/tree/" in path else facts).encode())
        if "/nothing/" in path or (path.startswith("/private/") and token != "Bearer secret"):
            return self.answer(401, X_Error_Code="RepoNotFound")
        if path.startswith("/renamed/"):
            return self.answer(307, Location=path.replace("/renamed/", "/some/"))
        return self.send_file(path.split("/")[-1])

    def send_file(self, name):
        hub = self.server
        if name not in hub.files:
            return self.answer(404, X_Error_Code="EntryNotFound", X_Repo_Commit=COMMIT)
        data = hub.files[name]
        if not name.endswith(".safetensors"):
            return self.answer(200, data, X_Repo_Commit=COMMIT, ETag=f'"{git_hash(data)}"')
        if "/resolve/" in self.path:
            facts = {"X_Linked_Etag": f'"{hashlib.sha256(data).hexdigest()}"', "X_Linked_Size": len(data)}
            return self.answer(302, Location=f"{hub.store.url}/store/{name}", X_Repo_Commit=COMMIT, **facts)
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        ranged = {"Content_Range": f"bytes {first}-{len(data) - 1}/{len(data)}"} if first else {}
        return self.answer(
            206 if first else 200, hub.spoil(data)[first:], Content_Length=len(data) - first, **ranged
        )


@contextlib.contextmanager
def running(files):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.seen, server.mishaps, server.spoil = files, [], {}, lambda data: data
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hub(zoo):
    files = {file.name: file.read_bytes() for file in MARIAN.iterdir()}
    with running(files) as server, running(files) as server.store:
        zoo.env = {name: value for name, value in zoo.env.items() if not name.startswith(("HF_", "HUGGING"))}
        zoo.env |= {
            "HF_ENDPOINT": server.url,
            "HF_HOME": str(zoo.folder / "hf"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        yield server


def translation(zoo, model=MODEL):
    return zoo("predict", model, "-", "--json", stdin=b"the cat\n", decode__max_length=12).out


def in_python(zoo, code):
    words = [sys.executable, "-c", f"import huggingface_hub as hub, huggingface_hub.constants; {code}"]
    return subprocess.check_output(
        words, env=zoo.env | {"HF_HUB_DISABLE_XET": "1"}, cwd=zoo.folder, text=True
    ).strip()


def forget_imports(zoo):
    shutil.rmtree(zoo.folder / ".cache")


def beam_size(zoo):
    return int(zoo("info", MODEL, "--json").json()["settings"]["decode.beam_size"])


def test_a_download_fills_the_standard_cache_and_then_needs_no_hub(zoo, hub):
    del hub.files[OPTIONAL]
    zoo("info", MODEL)
    cache = zoo.folder / CACHE
    weights = Path(in_python(zoo, "print(hub.try_to_load_from_cache('some/marian', 'model.safetensors'))"))
    assert weights.resolve() == cache / "blobs" / hashlib.sha256(hub.files[weights.name]).hexdigest()
    assert (cache / ".no_exist" / COMMIT / OPTIONAL).exists()

    hub.seen.clear()
    forget_imports(zoo)
    assert zoo("info", MODEL, "--json").json()["parents"] == [f"{MODEL}@{COMMIT}"]
    assert "would replace" in zoo("predict", MODEL, "-", "-o", weights.resolve(), code=2).err
    assert not hub.seen


def test_a_broken_download_goes_on_and_a_damaged_one_is_not_kept(zoo, hub):
    hub.store.spoil = lambda data: data[:-1] + b"?"
    assert "arrived damaged" in zoo("info", MODEL, code=1).err
    hub.store.spoil = lambda data: data[:5000]
    assert "goes on from there" in zoo("info", MODEL, code=1).err
    hub.store.spoil = lambda data: data
    hub.store.seen.clear()
    assert translation(zoo) == translation(zoo, MARIAN)
    assert [seen.range for seen in hub.store.seen] == ["bytes=5000-"]


def test_only_the_hubs_own_word_on_a_missing_file_lasts(zoo, hub):
    hub.files[OPTIONAL] = json.dumps(json.loads(hub.files[OPTIONAL]) | {"num_beams": 7}).encode()
    marks = zoo.folder / CACHE / ".no_exist" / COMMIT
    # A proxy that has lost the hub finds nothing.
    no_list = {("GET", f"/revision/{COMMIT}"): [(404, {})] * 2}
    hub.mishaps = {("HEAD", OPTIONAL): [(404, {})] * 2, ("HEAD", "/config.json"): [(404, {})]} | no_list
    zoo.write(f"{CACHE}/refs/main", COMMIT)
    zoo.write(f"{CACHE}/snapshots/{COMMIT}/config.json", hub.files["config.json"])
    zoo("info", MODEL, code=2)
    # A mirror finds the other files.
    assert beam_size(zoo) != 7
    assert not (marks / OPTIONAL).exists()
    assert beam_size(zoo) == 7

    # Earlier versions left this mark after any 404.
    forget_imports(zoo)
    (zoo.folder / CACHE / "snapshots" / COMMIT / OPTIONAL).unlink()
    zoo.write(marks / OPTIONAL, "")
    assert beam_size(zoo) == 7
    assert not (marks / OPTIONAL).exists()


def test_a_mirrors_404_is_checked_against_the_list_of_files(zoo, hub):
    hub.mishaps = {("HEAD", name): [(404, {})] for name in (OPTIONAL, "tokenizer_config.json")}
    assert f"the hub lists some/marian/{OPTIONAL}" in zoo("info", MODEL, code=1).err
    zoo("info", MODEL)
    hub.seen.clear()
    zoo("info", MODEL)
    assert not hub.seen
    assert not (zoo.folder / CACHE / ".no_exist" / COMMIT / "tokenizer_config.json").exists()


def test_a_busy_hub_is_asked_again_when_it_says(zoo, hub):
    at_once = {"Retry_After": 0}
    hub.mishaps = {
        ("HEAD", "main/config.json"): [(503, {}), (0, {}), (429, {"Retry_After": 1})],
        ("HEAD", "vocab.json"): [
            (429, {"RateLimit": '"resolvers";r=0;t=0'}),
            (500, {"Retry_After": formatdate(0, usegmt=True)}),
        ],
        ("GET", "source.spm"): [(status, at_once) for status in (408, 429, 502, 504)],
    }
    hub.store.mishaps = {("GET", ""): [(503, at_once)]}
    assert translation(zoo) == translation(zoo, MARIAN)
    times = [seen.time for seen in hub.seen[:4]]
    assert times[1] - times[0] >= 1
    assert times[3] - times[2] >= 1

    for answers, attempts in (([(503, at_once)] * 9, 6), ([(429, {"Retry_After": 86400})] * 9, 1)):
        hub.seen.clear()
        hub.mishaps = {("HEAD", ""): answers}
        assert "busy or down" in zoo("info", "hf:other/marian", code=1).err
        assert len(hub.seen) == attempts


def test_the_token_and_head_requests_stay_with_the_hub(zoo, hub):
    zoo.env["HF_TOKEN"] = " secret\n"
    zoo("info", "hf:renamed/marian")
    assert {seen.token for seen in hub.seen} == {"Bearer secret"}
    for location in (hub.store.url, hub.store.url.removeprefix("http:")):
        hub.mishaps = {("HEAD", ""): [(302, {"Location": f"{location}/config.json"})]}
        assert "does not answer as a model hub" in zoo("info", MODEL, code=1).err
    assert [(seen.verb, seen.token) for seen in hub.store.seen] == [("GET", None)]


@pytest.mark.parametrize("keeps_listing", [True, False])
def test_a_snapshot_that_python_fetched_serves_offline(zoo, hub, keeps_listing):
    del hub.files[OPTIONAL]
    snapshot = Path(in_python(zoo, "print(hub.snapshot_download('some/marian'))"))
    if not keeps_listing:  # As before huggingface_hub kept one.
        shutil.rmtree(zoo.folder / CACHE / "trees")
    expected = translation(zoo, snapshot)
    hub.mishaps = {("HEAD", ""): [(503, {"Retry_After": 0})] * 99}
    assert translation(zoo) == expected
    forget_imports(zoo)
    hub.seen.clear()
    zoo.env["HF_HUB_OFFLINE"] = "Yes"
    assert translation(zoo) == expected
    forget_imports(zoo)
    (snapshot / "vocab.json").unlink()
    err = zoo("info", MODEL, code=2).err
    assert "vocab.json" in err
    assert "HF_HUB_OFFLINE" in err
    assert not hub.seen


def test_an_unfinished_download_is_not_taken_for_the_whole_model(zoo, hub):
    hub.mishaps = {("HEAD", "tokenizer_config.json"): [(503, {"Retry_After": 0})] * 6}
    assert "tokenizer_config.json is not in the cache" in zoo("info", MODEL, code=1).err
    zoo.env["HF_HUB_OFFLINE"] = "1"
    assert "tokenizer_config.json is not in the cache" in zoo("info", MODEL, code=2).err


@pytest.mark.parametrize(
    "variables",
    [
        {"HF_HOME": "~/a/$PART/${PART}b/$UNSET_NAME"},
        {"HF_HUB_CACHE": "$HOME/c", "HF_TOKEN_PATH": "~/key"},
        {"XDG_CACHE_HOME": "~/d", "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "false"},
    ],
)
def test_the_cache_and_the_token_are_where_python_has_them(zoo, hub, variables):
    del zoo.env["HF_HOME"]
    zoo.env |= {"HOME": str(zoo.folder / "home"), "PART": "p"} | variables
    cache, token = in_python(zoo, "print(hub.constants.HF_HUB_CACHE, hub.constants.HF_TOKEN_PATH)").split()
    zoo.write(token, "secret\n")
    zoo("info", "hf:private/marian")
    assert (Path(cache) / "models--private--marian/refs/main").read_text() == COMMIT
    assert {seen.token for seen in hub.seen} == {"Bearer secret"}


def test_what_keeps_a_model_away_is_said(zoo, hub):
    assert "no such model" in zoo("info", "hf:some/nothing", code=2).err
    for name in ("hf:marian", "hf:../x", "hf:a/b@../c", "hf:a/b/c"):
        assert "expected hf:OWNER/NAME" in zoo("info", name, code=2).err
    for status, code, words in ((403, "GatedRepo", "gated"), (404, "RevisionNotFound", "no such branch")):
        hub.mishaps = {("HEAD", ""): [(status, {"X_Error_Code": code})]}
        assert words in zoo("info", MODEL, code=2).err
    zoo.env |= {"HF_TOKEN": "secret", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "ON"}
    assert "HF_HUB_DISABLE_IMPLICIT_TOKEN" in zoo("info", "hf:private/marian", code=2).err
    assert hub.seen[-1].token is None
    zoo.env["HF_HUB_OFFLINE"] = "1"
    assert "HF_HUB_OFFLINE is set" in zoo("predict", "asr.whisper_tiny", "-", code=2).err
    del zoo.env["HF_HUB_OFFLINE"]
    hub.mishaps = {("HEAD", ""): [(0, {})] * 9}
    assert "the hub cannot be reached" in zoo("info", "hf:other/marian", code=1).err
