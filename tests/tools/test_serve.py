"""zoo serve, for every family, on loopback."""

import base64
import contextlib
import csv
import gzip
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import openai
import pytest
from prometheus_client.parser import text_string_to_metric_families


class Server:
    def __init__(self, process):
        self.process = process
        line = process.stdout.readline()
        assert line, process.stderr.read()
        self.url = json.loads(line)["url"]
        self.port = int(self.url.split(":")[-1])

    def __call__(self, path, body=None, status=200, **headers):
        if isinstance(body, dict):
            body, headers = json.dumps(body), headers | {"Content-Type": "application/json"}
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            text = response.read().decode()
        assert status in (None, response.status), text
        if status is None:
            return response.status
        return json.loads(text) if response.headers["Content-Type"] == "application/json" else text

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=20)

    def figure(self, name):
        families = text_string_to_metric_families(self("/metrics"))
        return sum(sample.value for family in families for sample in family.samples if sample.name == name)


@contextlib.contextmanager
def serving(zoo, *words, **flags):
    with zoo.start("serve", *words, "--json", port=0, **flags) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
            assert process.wait(60) == 128 + signal.SIGTERM, process.stderr.read()


def predicted(zoo, *words):
    return [json.loads(line) for line in zoo("predict", *words, "--json").out.splitlines()]


@pytest.fixture(scope="module")
def translator(module_zoo):
    tiny = {
        "model__width": 32,
        "model__encoder_layers": 1,
        "model__decoder_layers": 1,
        "model__feed_forward": 64,
    }
    module_zoo(
        "train",
        "nmt.transformer_small",
        "--demo",
        "-o",
        "nmt",
        trainer__max_steps=120,
        optimizer__warmup_steps=20,
        **tiny,
    )
    return module_zoo


@pytest.fixture
def sources(translator):
    return (translator.folder / "nmt/demo/valid.en").read_text().splitlines()


def test_concurrent_clients_get_their_own_translations_beside_bad_ones(translator, sources):
    expected = predicted(translator, "nmt", "nmt/demo/valid.en")
    assert len({line["text"] for line in expected}) > 5  # Or answers could be swapped unseen.
    with serving(translator, "nmt") as server, ThreadPoolExecutor(32) as pool:
        assert server.url.startswith("http://127.0.0.1:")

        def ask(i):
            if i % 10 == 0:
                assert "Did you mean 'source'?" in server("/predict", {"sourse": "x"}, 400)["message"]
            return server("/predict", {"source": [sources[i]]})["predictions"][0]

        assert list(pool.map(ask, range(len(sources)))) == expected
        assert server.figure("zoo_items_total") == len(sources) > 2 * server.figure("zoo_rounds_total")
        assert server("/predict", {"input": sources * 7})["predictions"] == expected * 7
        assert server("/predict", "\n".join(sources[:2]))["predictions"] == expected[:2]
        assert server("/predict", {"source": []})["predictions"] == []
        assert len(server("/predict", {"source": ["two\nlines", ""]})["predictions"]) == 2


def test_nmt_wizards_routes(translator, sources):
    expected = predicted(translator, "nmt", "nmt/demo/valid.en", "--decode.n_best=2")[:3]
    with serving(translator, "nmt", decode__n_best=2) as server:
        asked = {"src": [{"text": line} for line in sources[:3]], "options": {"max_batch_size": 32}}
        assert server("/translate", asked) == {"tgt": [line["n_best"] for line in expected]}
        assert server("/status") == {"status": "ready"}
        for bad in (
            "",
            "[]",
            {"src": "x"},
            {"src": [{"txt": "x"}]},
            {"src": [], "options": {"beam": 1}},
            "[" * 200_000,
        ):
            server("/translate", bad, 400)


def test_tables_from_many_clients_are_not_swapped(trained):
    with (trained.folder / "run/demo/valid.csv").open() as file:
        rows = list(csv.DictReader(file))[:120]
    expected = [line["probabilities"] for line in predicted(trained, "run", "run/demo/valid.csv")]
    with serving(trained, "run") as server, ThreadPoolExecutor(16) as pool:

        def ask(first):
            if first % 4 == 0:
                assert (
                    "age" in server("/predict", {"table": [rows[first] | {"age": "1e999"}]}, 400)["message"]
                )
            return server("/predict", {"table": rows[first : first + 3]})["predictions"]

        found = [line["probabilities"] for part in pool.map(ask, range(0, 120, 3)) for line in part]
        assert [line["yes"] for line in found] == pytest.approx(
            [line["yes"] for line in expected[:120]], abs=1e-5
        )
        assert "new plan" in server("/predict", {"table": [rows[0] | {"plan": "new plan"}]})["warnings"][0]
        assert "age" in server("/predict", {"table": [{"plan": "a", "months": 1}]}, 400)["message"]
        server("/predict", {"table": "run/demo/valid.csv"}, 400)
    assert "each request stands alone" in trained("serve", "run", data__decimal="comma", code=2).err


def test_the_openai_client_transcribes_and_no_upload_leads_to_a_file(zoo):
    tiny = {
        "model__encoder_layers": 1,
        "model__width": 32,
        "trainer__valid_examples": 4,
        "optimizer__warmup_steps": 20,
    }
    zoo("train", "asr.conformer_small", "--demo", "-o", "asr", trainer__max_steps=100, **tiny)
    clip = sorted((zoo.folder / "asr/demo").rglob("*.wav"))[0]
    (expected,) = predicted(zoo, "asr/last", clip)
    assert expected["text"]
    with serving(zoo, "asr/last", token="secret") as server:
        create = openai.OpenAI(
            base_url=f"{server.url}/v1", api_key="secret", max_retries=0
        ).audio.transcriptions.create
        assert create(model="whisper-1", file=clip, temperature=0).text == expected["text"]
        assert create(model="x", file=clip, response_format="text").strip() == expected["text"]
        assert " --> " in create(model="x", file=clip, response_format="srt")
        verbose = create(
            model="x", file=clip, response_format="verbose_json", timestamp_granularities=["segment"]
        )
        assert verbose.segments[-1].end == verbose.duration == expected["duration"]
        with pytest.raises(openai.BadRequestError, match="no option 'language'"):
            create(model="x", file=clip, language="de")
        with pytest.raises(openai.BadRequestError, match="cannot be read as WAV"):
            create(model="x", file=("list.jsonl", json.dumps({"audio_filepath": str(clip)}).encode()))
        with pytest.raises(openai.AuthenticationError):
            openai.OpenAI(base_url=f"{server.url}/v1", api_key="secreT").audio.transcriptions.create(
                model="x", file=clip
            )

        key = {"Authorization": "Bearer secret"}
        encoded = base64.b64encode(clip.read_bytes()).decode()
        assert server("/predict", {"audio": encoded}, **key)["predictions"][0]["text"] == expected["text"]
        assert "cannot name a file" in server("/predict", {"audio": str(clip)}, 400, **key)["message"]
        server("/metrics", status=401)
        assert server("/health")["needs_token"]


def test_variants_are_called_in_the_regions_that_a_request_gives(zoo):
    zoo("train", "variant.cnn", "--demo", "-o", "run", trainer__max_steps=1)
    settings = zoo("info", "run", "--json").json()["settings"]
    files = [f"--{name}={settings[f'data.valid.{name}']}" for name in ("reads", "reference")]
    records = [
        line for line in zoo("predict", "variant.cnn", *files).out.splitlines() if not line.startswith("#")
    ]
    contig, position = records[3].split()[:2]
    region = f"{contig}:1-{position}"
    assert "reference" in zoo("serve", "variant.cnn", files[0], code=2).err
    assert "Use zoo predict" in zoo("serve", "variant.cnn", examples="x.tfrecord", code=2).err
    with serving(zoo, "variant.cnn", *files) as server:
        for _ in range(2):
            assert (
                server("/predict", {"regions": region})["output"]
                == zoo("predict", "variant.cnn", *files, regions=region).out
            )
        server("/predict", {"regions": str(zoo.write("all.bed", f"{contig}\t0\t900\n"))}, 400)
        server("/predict", {"reads": settings["data.train.reads"]}, 400)


def test_no_small_request_makes_endless_work(translator):
    with serving(translator, "nmt") as server:
        assert "compressed" in server("/predict", gzip.compress(b"a\n"), 400)["message"]
        assert "several lines" in server("/predict", "a b. " * 8000, 400)["message"]
        assert "query" in server("/predict?beam=2", "a", 400)["message"]
        for path in ("/predict", "/translate"):
            assert "million values" in server(path, '{"a":' + "[" * 2_000_000, 400)["message"]

        lines = 1_000_000
        with server.connect() as leaving:
            leaving.sendall(
                b"POST /predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (4 * lines) + b"a b\n" * lines
            )
            while server.figure("zoo_items_total") == 0:
                time.sleep(0.01)
        while server.figure("zoo_queued_requests") > 0:
            time.sleep(0.01)
        assert server.figure("zoo_items_total") < lines / 2


def test_limits_on_bodies_and_on_slow_clients(translator):
    with serving(translator, "nmt", "--max-body=1K", timeout="1s") as server:
        assert "--max-body" in server("/predict", "x" * 3_000_000, 413)["message"]
        server("/predict", iter([b"x" * 600] * 3), 413)
        server("/nothing", status=404)
        server("/predict", status=405)
        server("/predict", "--x\r\nbroken", 400, **{"Content-Type": "multipart/form-data; boundary=x"})
        with server.connect() as garbage, server.connect() as slow:
            garbage.sendall(b"hello there\r\n\r\n")
            assert garbage.recv(100).startswith(b"HTTP/1.1 400")
            slow.sendall(b"POST /predict HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n")
            assert slow.recv(100).startswith(b"HTTP/1.1 100")
            assert "textContent" in server("/")
            assert slow.recv(100) == b""
        assert "cannot listen" in translator("serve", "nmt", port=server.port, code=2).err


def test_a_full_queue_answers_503_and_sigterm_lets_requests_finish(translator, sources):
    with (
        serving(translator, "nmt", queue=2, threads=1) as server,
        ThreadPoolExecutor(2) as pool,
        server.connect() as idle,
    ):
        long = [pool.submit(server, "/predict", {"source": sources * 30}) for _ in range(2)]
        while server.figure("zoo_queued_requests") < 2:
            assert not any(request.done() for request in long)
            time.sleep(0.002)
        server("/predict", {"source": "x"}, 503)
        server.process.terminate()
        assert [len(request.result()["predictions"]) for request in long] == [30 * len(sources)] * 2
        assert idle.recv(1) == b""
        server.process.wait(20)


def test_int8_is_refused_where_it_has_no_effect(trained):
    assert "has no int8" in trained("serve", "run", precision="int8", code=2).err
    assert (
        "cannot train"
        in trained("train", "nmt.transformer_small", "--demo", "-o", "x", precision="int8", code=2).err
    )
