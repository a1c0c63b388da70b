"""zoo push and zoo pull, against Debian's docker-registry and stand-ins before it that misbehave."""

import base64
import contextlib
import hashlib
import http.client
import json
import shutil
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

LOGIN = "ada:pa:ss wörd"
HTPASSWD = "ada:$2y$04$ISa66zTfqHd9b6Lo48B3OuTaEZ4WXpMIJjFjT9b4DV1.jA6cXbEj.\n"
AUTH = base64.b64encode(LOGIN.encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        with contextlib.suppress(ConnectionError):
            self.server.respond(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = handle_any

    def parse_request(self):
        if self.raw_requestline.startswith(b"\x16"):  # The greeting of TLS.
            self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
            return False
        return super().parse_request()

    def log_message(self, *_):
        pass

    def reply(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def forward(self, host, **changed):
        """The registry's status, headers and body."""
        headers = {name: value for name, value in (dict(self.headers) | changed).items() if value is not None}
        with contextlib.closing(http.client.HTTPConnection(host)) as connection:
            connection.request(self.command, self.path, self.body, headers)
            answer = connection.getresponse()
            return answer.status, dict(answer.headers), answer.read()


@pytest.fixture
def stand_in():
    """Starts a server on loopback that answers with a function, and keeps the requests in `seen`."""
    with contextlib.ExitStack() as stack:

        def start(respond, tls=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.respond, server.seen, server.host = respond, [], f"127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def log_in(zoo, **config):
    zoo.write("docker/config.json", json.dumps(config))


def digest_of(path):
    return "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest()


def make_certificate(zoo):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -days 2"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", *request.split(), *names], cwd=zoo.folder, check=True, capture_output=True)
    return str(zoo.folder / "cert.pem"), str(zoo.folder / "key.pem")


def test_a_model_of_each_family_travels_and_predicts_the_same_bytes(zoo, each_family, registry, store):
    expected = each_family.predict(each_family.model).out
    digest = zoo("add", each_family.model, "team/m:v1", "--json").json()["digest"]
    assert zoo("push", "team/m:v1", f"{registry}/team/m:v1", "--json").json()["digest"] == digest
    shutil.rmtree(store)
    shutil.rmtree(each_family.model)
    assert zoo("pull", f"{registry}/team/m:v1", "--json").json()["digest"] == digest
    zoo("pack", f"{registry}/team/m:v1", "-o", "m.zoo")
    assert each_family.predict(f"{registry}/team/m@{digest}").out == expected
    assert each_family.predict("m.zoo").out == expected


def test_a_fine_tuned_model_sends_only_the_files_that_differ(zoo, registry):
    train = ("train", "nmt.transformer_small", "--demo", "--trainer.max_steps=1")
    zoo(*train, "-o", "base")
    zoo(*train, "-o", "tuned", trainer__init_from="base")
    differing = sorted(
        path.name
        for path in (zoo.folder / "tuned/best").iterdir()
        if digest_of(path) != digest_of(zoo.folder / "base/best" / path.name)
    )
    assert not zoo("push", "base", f"{registry}/mt:base", "--json").json()["skipped"]
    pushed = zoo("push", "tuned", f"{registry}/other/mt:tuned", "--json").json()
    assert pushed["transferred"] == differing
    assert pushed["skipped"]
    zoo("pull", f"{registry}/mt:base")
    assert zoo("pull", f"{registry}/other/mt:tuned", "--json").json()["transferred"] == differing


def test_tags_move_only_when_asked_on_either_side(zoo, table, registry):
    name, other = f"{registry}/churn:prod", table.heavy("other", 1)
    first = zoo("push", table.model, name, "--json").json()["digest"]
    assert zoo("push", table.model, name, "--json").json()["bytes"] == 0
    zoo("pull", name, "churn:prod")
    assert "--overwrite" in zoo("push", other, name, code=2).err
    second = zoo("push", other, name, "--overwrite", "--json").json()["digest"]
    assert "--overwrite" in zoo("pull", name, "churn:prod", code=2).err
    assert zoo("pull", name, "churn:prod", "--overwrite", "--json").json()["digest"] == second
    assert zoo("pull", f"{registry}/churn@{first}", "--json").json()["digest"] == first
    table.predict(f"{registry}/churn@{first}")
    assert "has no" in zoo("pull", f"{registry}/churn:v9", code=2).err
    assert "names no registry" in zoo("pull", "team/churn:v1", code=2).err


def test_a_password_comes_from_dockers_file_or_its_helper(zoo, table, start_registry):
    host = start_registry(auth={"htpasswd": {"realm": "test", "path": str(zoo.write("htpasswd", HTPASSWD))}})
    name = f"{host}/churn:v1"
    assert f"docker login {host}" in zoo("push", table.model, name, code=2).err
    log_in(zoo, auths={host: {"username": "ada", "password": "mistaken"}})
    refusal = zoo("push", table.model, name, code=2).err
    assert "credentials are wrong" in refusal
    assert "mistaken" not in refusal
    log_in(zoo, auths={"example.com": {"auth": "eDp5"}, f"https://{host}/v2/": {"auth": AUTH}})
    zoo("push", table.model, name)

    log_in(zoo, auths={host: {}}, credsStore="safe")
    assert "docker-credential-safe" in zoo("pull", name, code=2).err
    answer = json.dumps({"Username": "ada", "Secret": LOGIN[4:]})
    script = f"#!/bin/sh\n[ \"$1 $(cat)\" = 'get {host}' ] && printf %s '{answer}'\n"
    zoo.write("bin/docker-credential-safe", script).chmod(0o755)
    zoo.env["PATH"] += f":{zoo.folder}/bin"
    zoo("pull", name)
    assert table.predict(name).out == table.predict(table.model).out


def test_tokens_are_fetched_over_tls_as_the_registry_asks(zoo, table, start_registry, stand_in):
    certificate, key = make_certificate(zoo)
    chain = ["".join((zoo.folder / "cert.pem").read_text().splitlines()[1:-1])]

    def encode(part):
        return base64.urlsafe_b64encode(
            part if isinstance(part, bytes) else json.dumps(part).encode()
        ).rstrip(b"=")

    def grant(request):
        asked = parse_qs(request.body.decode() or urlsplit(request.path).query)
        is_known = request.headers.get("Authorization") == f"Basic {AUTH}" or asked.get("refresh_token") == [
            "r&t"
        ]
        scopes = [scope.split(":") for scope in " ".join(asked["scope"]).split()]
        claims = {"iss": "test", "aud": asked["service"][0], "exp": int(time.time()) + 300}
        claims["access"] = [
            {"type": kind, "name": name, "actions": actions.split(",") if is_known else ["pull"]}
            for kind, name, actions in scopes
        ]
        signed = encode({"alg": "RS256", "typ": "JWT", "x5c": chain}) + b"." + encode(claims)
        signature = subprocess.check_output(["openssl", "dgst", "-sha256", "-sign", key], input=signed)
        token = (signed + b"." + encode(signature)).decode()
        request.reply(200, body=json.dumps({"access_token" if request.body else "token": token}).encode())

    def start(realm):
        token = {"realm": realm, "service": "a registry", "issuer": "test", "rootcertbundle": certificate}
        return start_registry(http={"tls": {"certificate": certificate, "key": key}}, auth={"token": token})

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    granting, plain = stand_in(grant, tls), stand_in(grant)
    host, careless = start(f"https://{granting.host}/token"), start(f"http://{plain.host}/token")

    assert "SSL_CERT_FILE" in zoo("pull", f"{host}/churn", code=1).err
    zoo.env["SSL_CERT_FILE"] = certificate
    assert "No credentials" in zoo("push", table.model, f"{host}/churn", code=2).err
    log_in(zoo, auths={host: {"auth": AUTH}, careless: {"auth": AUTH}})
    zoo("push", table.model, f"{host}/churn")
    assert "not an https address" in zoo("pull", f"{careless}/churn", code=2).err
    assert not plain.seen
    log_in(zoo, auths={host: {"identitytoken": "r&t"}})
    assert zoo("push", table.model, f"{host}/copy", "--json").json()["bytes"] == 0
    log_in(zoo)
    zoo("pull", f"{host}/copy")


def test_credentials_do_not_follow_a_redirect_or_an_upload_to_another_host(zoo, table, registry, stand_in):
    def store_files(request):
        if challenges:
            return request.reply(401, {"WWW-Authenticate": f'Bearer realm="http://{elsewhere.host}/token"'})
        return request.reply(*request.forward(registry))

    def guard(request):
        if request.headers.get("Authorization") != f"Basic {AUTH}":
            return request.reply(401, {"WWW-Authenticate": 'Basic realm="test"'})
        if request.command == "GET" and "/blobs/" in request.path:
            return request.reply(307, {"Location": f"http://{elsewhere.host}{request.path}"})
        status, headers, body = request.forward(registry)
        if request.command == "POST":
            headers["Location"] = f"http://{elsewhere.host}{headers['Location']}"
        return request.reply(status, headers, body)

    challenges, elsewhere, front = False, stand_in(store_files), stand_in(guard)
    log_in(zoo, auths={front.host: {"auth": AUTH}})
    zoo("push", table.model, f"{front.host}/churn")
    challenges = True
    zoo("pull", f"{front.host}/churn", code=2)
    challenges = False
    zoo("pull", f"{front.host}/churn")
    assert {request.command for request in elsewhere.seen} == {"GET", "PATCH", "PUT"}
    assert not any(
        "Authorization" in request.headers or "token" in request.path for request in elsewhere.seen
    )


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_pull_goes_on_after_broken_answers_and_in_the_next_command(
    zoo, table, registry, stand_in, knows_ranges
):
    model = table.heavy("heavy", 3)
    zoo("push", model, f"{registry}/churn")
    faults = ["busy", "cut", "cut", "gone"]

    def falter(request):
        status, headers, body = request.forward(registry, **({} if knows_ranges else {"Range": None}))
        fault = faults.pop(0) if faults and digest_of(model / "ballast") in request.path else None
        if fault in ("busy", "gone"):
            return request.reply(503 if fault == "busy" else 400, {"Retry-After": "0"})
        return request.reply(status, headers, body[: 1 << 20] if fault else body)

    front = stand_in(falter)
    assert "ballast" in zoo("pull", f"{front.host}/churn", "churn:v1", code=1).err
    zoo("info", "churn:v1", code=2)
    moved = zoo("pull", f"{front.host}/churn", "churn:v1", "--json").json()["bytes"] >> 20
    assert moved == (1 if knows_ranges else 3)
    zoo("info", "churn:v1")


def test_a_push_goes_on_from_what_the_registry_has_kept(zoo, table, registry, stand_in):
    faults = ["cut", "drop", "lose the answer"]
    kept = {}

    def falter(request):
        if request.command == "GET" and "/uploads/" in request.path:
            return request.reply(204, kept) if kept else request.reply(404)
        fault = faults[0] if faults else None
        if request.command == "PATCH" and len(request.body) > 1 << 20 and fault in ("cut", "drop"):
            kept.clear()
            if faults.pop(0) == "cut":
                request.body = request.body[: 1 << 20]
                headers = request.forward(registry, **{"Content-Length": None, "Content-Range": None})[1]
                kept.update(Location=headers["Location"], Range=headers["Range"])
            return None
        answer = request.forward(registry)
        if request.command == "PUT" and fault == "lose the answer":
            return faults.clear()
        return request.reply(*answer)

    front = stand_in(falter)
    zoo("push", table.heavy("heavy", 3), f"{front.host}/churn")
    starts = [request.headers["Content-Range"] for request in front.seen if request.command == "PATCH"][:3]
    assert starts == [f"{first}-{(3 << 20) - 1}" for first in (0, 1 << 20, 0)]
    zoo("pull", f"{registry}/churn", "churn")
    zoo("info", "churn")


@pytest.mark.parametrize(
    ("part", "old", "new", "code", "said"),
    [
        ("/blobs/", b"F32", b"F16", 1, "arrived damaged"),
        ("/blobs/", b"F32", b"F32" * 9, 1, "more of"),
        ("/manifests/", b"settings.yaml", b"../plugins/a.so", 2, "leads out"),
        ("/manifests/", b"sha256:", b"sha256:../", 2, "no SHA-256"),
        ("/manifests/", b"settings.yaml", b"other.yaml", 2, "is missing"),
        ("/manifests/", b"vnd.modelzoo.model", b"vnd.other.model", 2, "another tool's"),
        ("/manifests/", b'"schemaVersion":2', b'"a":' + b"[" * 99_999 + b"]" * 99_999, 2, "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_registry_gets_wrong_gets_no_name(
    zoo, table, registry, stand_in, store, part, old, new, code, said
):
    digest = zoo("push", table.model, f"{registry}/churn", "--json").json()["digest"]

    def tamper(request):
        status, _, body = request.forward(registry)
        request.reply(status, body=body.replace(old, new) if part in request.path else body)

    front = stand_in(tamper)
    assert said in zoo("pull", f"{front.host}/churn", code=code).err
    if part == "/manifests/":
        assert "does not have its digest" in zoo("pull", f"{front.host}/churn@{digest}", code=1).err
    assert not (store / "index.json").exists()


def test_kills_leave_each_name_whole_or_absent(zoo, table, registry, store):
    model = table.heavy("heavy", 40)
    zoo("push", model, f"{registry}/churn")
    for number in range(10):
        shutil.rmtree(store, ignore_errors=True)
        source = ("add", model) if number % 2 else ("pull", f"{registry}/churn")
        process = zoo.start(*source, "churn:v1")
        while process.poll() is None and not (store / "oci-layout").exists():
            time.sleep(0.001)
        time.sleep(0.01 * number)
        process.kill()
        process.communicate()
        zoo("info", "churn:v1", code=0 if (store / "index.json").exists() else 2)
        zoo(*source, "churn:v1")
        for blob in (store / "blobs/sha256").glob("[0-9a-f]*"):
            assert digest_of(blob) == f"sha256:{blob.name}"
