"""zoo serve, for every family, on loopback."""

import base64
import contextlib
import csv
import gzip
import io
import json
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import numpy as np
import openai
import pytest
import soundfile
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

    def exchange(self, method, path, body=None, **headers):
        """The whole response, with its body as `text`. Header names have _ for -."""
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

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
        with pytest.raises(openai.BadRequestError, match="cannot be read as audio"):
            create(model="x", file=("list.jsonl", json.dumps({"audio_filepath": str(clip)}).encode()))
        with pytest.raises(openai.AuthenticationError) as refusal:
            openai.OpenAI(base_url=f"{server.url}/v1", api_key="secreT").audio.transcriptions.create(
                model="x", file=clip
            )
        assert refusal.value.code == "invalid_api_key"

        key = {"Authorization": "Bearer secret"}
        encoded = base64.b64encode(clip.read_bytes()).decode()
        assert server("/predict", {"audio": encoded}, **key)["predictions"][0]["text"] == expected["text"]
        assert "cannot name a file" in server("/predict", {"audio": str(clip)}, 400, **key)["message"]
        flac = io.BytesIO()
        samples, rate = soundfile.read(clip)
        soundfile.write(flac, np.tile(samples, 8), rate, format="FLAC")
        cut = flac.getvalue()[: len(flac.getvalue()) // 2]
        partial = server("/predict", cut, 422, **key)
        assert partial["error"]["message"]
        assert partial["predictions"][0]["text"]
        with pytest.raises(openai.UnprocessableEntityError):
            create(model="x", file=("cut.flac", cut), response_format="text")
        server("/metrics", status=401)
        assert server("/health") == {"status": "ready", "needs_token": True}
        assert server("/health", **key)["inputs"][0]["name"] == "audio"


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


def test_foreign_hosts_and_pages_are_refused_on_every_route(translator):
    with serving(translator, "nmt") as server:
        own = f"localhost:{server.port}"
        foreign = [
            *(
                {"Host": host}
                for host in (
                    "rebound.example",
                    "localhost.example:80",
                    "127.0.0.1.example",
                    "0.0.0.0",
                    "localhost:1@a",
                )
            ),
            *({"Origin": origin} for origin in ("https://site.example", "null", "", "http://127.0.0.1:1")),
            {"Host": "rebound.example", "Origin": "http://rebound.example"},
            {"Sec_Fetch_Site": "cross-site"},
            {"Sec_Fetch_Site": "same-site"},
        ]
        for route in (
            "POST /predict",
            "POST /translate",
            "OPTIONS /predict",
            "GET /",
            "GET /health",
            "GET /metrics",
        ):
            for headers in foreign:
                response = server.exchange(*route.split(), "a", **headers)
                assert response.status == 403, (route, headers)
                assert "Access-Control-Allow-Origin" not in response.headers
        assert server.figure("zoo_items_total") == 0
        for headers in (
            {"Host": own, "Origin": f"http://{own}", "Sec_Fetch_Site": "same-origin"},
            {"Host": "[::1]:9", "Sec_Fetch_Site": "none"},
            {"Host": "LOCALHOST"},
        ):
            assert server.exchange("POST", "/predict", "a", **headers).status == 200


def test_listed_hosts_and_pages_are_let_in(translator):
    page, key = "https://app.example", "Bearer secret"
    allowed = [
        "--allow-host=Zoo.example",
        "--allow-origin=http://localhost:5173",
        f"--allow-origin={page}:443/",
    ]
    with serving(translator, "nmt", *allowed, token="secret") as server:
        preflight = server.exchange(
            "OPTIONS", "/predict", Origin=page, Access_Control_Request_Headers="authorization,x-more"
        )
        assert preflight.status == 204
        assert preflight.headers["Access-Control-Allow-Headers"] == "authorization,x-more"
        for token, status in ((key, 200), ("Bearer_secret", 401)):
            headers = {"Host": "zoo.example:8443", "Origin": page, "Sec_Fetch_Site": "cross-site"}
            response = server.exchange("POST", "/predict", "a", Authorization=token, **headers)
            assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (status, page)
        for headers in ({"Origin": page + ".other.example"}, {"Host": "other.example"}):
            assert server.exchange("POST", "/predict", "a", Authorization=key, **headers).status == 403
        assert "nmt" not in server("/") + str(server("/health"))


def test_a_start_that_would_be_unsafe_or_misleading_is_refused(zoo):
    """With no such model, so that nothing listens even if the refusal is lost."""
    zoo.env.pop("ZOO_TOKEN", None)
    for host in ("0.0.0.0", "::", "192.0.2.1"):
        assert "ZOO_TOKEN" in zoo("serve", "nothing", host=host, code=2).err
    assert "--token" in zoo("serve", "nothing", token="", code=2).err
    for origin in ("*", "null", "app.example", "https://app.example/path"):
        assert "--allow-origin: expected" in zoo("serve", "nothing", f"--allow-origin={origin}", code=2).err
    assert "byte-order mark" in zoo("serve", "variant.cnn", encoding="latin1", code=2).err


def test_a_round_gives_way_to_short_requests_and_ends_when_its_client_leaves(translator, sources):
    """The long request is one batch, so nothing of it is counted until all is."""
    slow = ["--batch-size=2000", "--decode.min_length=200", "--decode.beam_size=8"]
    expected = predicted(translator, "nmt", translator.write("one.txt", sources[0]), *slow)
    body = "\n".join((sources * 2000)[:2000]).encode()
    with serving(translator, "nmt", *slow, threads=1) as server:
        with server.connect() as long:
            long.sendall(b"POST /predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            while server.figure("zoo_queued_requests") == 0:
                time.sleep(0.01)
            for _ in range(3):
                assert server("/predict", sources[0])["predictions"] == expected
        while server.figure("zoo_queued_requests") > 0:
            time.sleep(0.01)
        assert server.figure("zoo_items_total") == 3
        assert server("/predict", sources[0])["predictions"] == expected


def test_a_round_that_has_paused_gives_the_same_answers(translator, sources):
    expected = predicted(translator, "nmt", "nmt/demo/valid.en")
    with serving(translator, "nmt") as server, ThreadPoolExecutor(2) as pool:
        longer = [pool.submit(server, "/predict", {"source": part}) for part in (sources * 8, sources[:40])]
        while not longer[0].done():
            assert server("/predict", sources[1])["predictions"] == expected[1:2]
        assert [request.result()["predictions"] for request in longer] == [expected * 8, expected[:40]]


def form(*parts, boundary="x"):
    body = "".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {head}\r\n\r\n{text}\r\n" for head, text in parts
    )
    return f"{body}--{boundary}--\r\n"


def test_forms_as_clients_write_them(translator, sources):
    text = f"{sources[0]}\r\n--x-not-the-boundary\r\n--x--nor this\r\n{sources[1]}"
    file = translator.write('name="odd"; name=x.txt', text)
    expected = predicted(translator, "nmt", file)
    with serving(translator, "nmt") as server:

        def post(body, status=200, parameters="boundary=x"):
            return server("/predict", body, status, **{"Content-Type": f"Multipart/Form-Data; {parameters}"})

        plain = form(("name=source", text))
        for body, parameters in (
            (form(('filename="a; name=b"; name="source"', text)), "charset=utf-8; BOUNDARY=x"),
            (form(("name=input", text), boundary="a; b=:'"), 'boundary="a; b=:\'"'),
            ("A preamble\r\n" + plain.replace("--x\r\n", "--x \t\r\n") + "An epilogue", "boundary=x"),
            (iter([plain[:7].encode(), plain[7:].encode()]), "boundary=x"),
        ):
            assert post(body, parameters=parameters)["predictions"] == expected
        for body, message in (
            (plain[:-7], "ends before"),
            (form(("name=source", "a"), ("name=source", "b")), "twice"),
            (form(("name=source", "a"), ("name=input", "b")), "twice"),
            (form(("filename=source", "a")), "no name"),
            (form(("name=source\r\nContent-Transfer-Encoding: base64", "YQ==")), "base64"),
            (form(("name=source", "a"), ("name=t[]", "b"), ("name=t[]", "c")), "option"),
            (form(*[("name=t[]", "b")] * 65), "64 parts"),
        ):
            assert message in post(body, 400)["message"]

        headers = ["-H", "Expect: 100-continue", "-H", "Transfer-Encoding: chunked", "--noproxy", "*"]
        curl = ["curl", "-sSf", *headers, "-F", "source=@-", f"{server.url}/predict"]
        assert json.loads(subprocess.check_output(curl, input=text.encode()))["predictions"] == expected


def test_no_body_is_misread(translator, sources):
    with serving(translator, "nmt") as server:
        expected = server("/predict", sources[0])["predictions"]
        assert server("/predict", f' \n{{"source": "{sources[0]}"}}')["predictions"] == expected
        assert server("/predict", sources[0].encode("utf-16"))["predictions"] == expected
        lines = ["a\rb", "", "c\r\nd\n", " ", "e\u2028f", ""]
        assert len(server("/predict", {"source": lines})["predictions"]) == len(lines)
        for body in (
            '["a", "b"]',
            '{"source": "a", "source": "b"}',
            {"source": ["\ud83d"]},
            {"source": ["a\0"]},
            b"K\xe4se",
        ):
            error = server("/predict", body, 400)["error"]
            assert (sorted(error), error["type"]) == (
                ["code", "message", "param", "type"],
                "invalid_request_error",
            )
        server("/predict", "source=a+b", 400, **{"Content-Type": "application/x-www-form-urlencoded"})
        server("/predict", "a", 415, **{"Content-Encoding": "br"})
        assert server.exchange("GET", "/predict").headers["Allow"] == "POST"


def test_json_rows_mean_what_they_say(zoo):
    lines = (f"r{i},{i % 50 / 10},{['yes', 'a,b', 'no'][i % 3]},{i % 50 / 5}" for i in range(300))
    zoo.write("t.csv", "key,x,kind; a | b,y\n" + "\n".join(lines).replace("a,b", '"a,b"'))
    zoo(
        "train",
        "tabular.tabm",
        "-o",
        "run",
        data__train="t.csv",
        data__target="y",
        data__id="key",
        trainer__max_epochs=3,
    )
    kind = "kind; a | b"
    keys = [2**53 + 1, 2**64 - 1, 10**30 + 1, -(2**63) - 1, True, 'a "b",\nc', "1,234"]
    with serving(zoo, "run") as server:

        def ask(*rows):
            table = [dict(zip(("key", "x", kind), row, strict=True)) for row in rows]
            return server("/predict", {"table": table})["predictions"]

        found = ask(*((key, 1, "a,b") for key in keys))
        assert [line["key"] for line in found] == [
            key if isinstance(key, str) else json.dumps(key) for key in keys
        ]
        (alone,) = ask(("a", 1.234, "no"))
        beside, comma, point, *_ = ask(
            ("a", 1.234, "no"), ("b", "2,5", "no"), ("c", 2.5, "no"), *[("d", "3,5", "no")] * 3
        )
        assert beside["prediction"] == pytest.approx(alone["prediction"], abs=1e-5)
        assert comma["prediction"] == pytest.approx(point["prediction"], abs=1e-5)
        assert len(ask((None, None, None), ("key", 1, kind), ("", "", ""))) == 3
        rows = [{"key": "a", "x": 1, kind: "no"}, {"key": "a", kind: "no"}]
        assert "row 1 has 'x' and row 2 has not" in server("/predict", {"table": rows}, 400)["message"]


def test_a_bare_list_of_rows_is_a_table(zoo):
    rows = [
        {"x": i % 9, "home": {"town": "abc"[i % 3], "zone": {"n": i % 4}}, "y": i % 5 / 2} for i in range(60)
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    zoo.write("t.jsonl", lines)
    zoo("train", "tabular.tabm", "-o", "run", data__train="t.jsonl", data__target="y", trainer__max_steps=3)
    expected = predicted(zoo, "run", "t.jsonl")
    with serving(zoo, "run") as server:
        for headers in ({}, {"Content-Type": "application/json"}):
            assert server("/predict", json.dumps(rows), **headers)["predictions"] == expected
        assert server("/predict?model=run", json.dumps(rows))["predictions"] == expected
        assert server("/predict", {"table": lines})["predictions"] == expected
        assert "row 1 to be an object" in server("/predict", "[[1, 2]]", 400)["message"]
        assert "row 2 has not" in server("/predict", json.dumps([rows[0], {"x": 1}]), 400)["message"]
        twice = json.dumps([rows[0] | {"home.town": "a"}])
        assert "'home.town' twice" in server("/predict", twice, 400)["message"]
        assert "only as a file on disk" in server("/predict", b"PK\3\4....", 400)["message"]


def test_a_plugin_that_writes_plain_lines_answers_json(zoo):
    zoo("train", "toy.sound", "--demo", "-o", "run", trainer__max_steps=1)
    file = min((zoo.folder / "run/demo").iterdir())
    expected = predicted(zoo, "run", file)
    assert expected
    with serving(zoo, "run") as server:
        assert server("/predict", file.read_bytes())["predictions"] == expected
