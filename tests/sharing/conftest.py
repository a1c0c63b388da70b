"""Small models of every family, and registries on loopback."""

import contextlib
import json
import random
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
import xxhash

MODELS = Path(__file__).parents[1] / "compatibility/models"
FAMILIES = ["asr.conformer_small", "nmt.transformer_small", "qe.estimator", "tabular.auto", "variant.cnn"]


class Case:
    """A stored model and its inputs, copied into the test's folder."""

    def __init__(self, zoo, name):
        self.zoo = zoo
        self.model = shutil.copytree(MODELS / name / "model", zoo.folder / "models" / name)
        shutil.copytree(MODELS / name / "inputs", zoo.folder, dirs_exist_ok=True)
        self.arguments = json.loads((MODELS / name / "arguments.json").read_text())

    def predict(self, model, **flags):
        return self.zoo("predict", model, *self.arguments, **flags)

    def variant(self, name, file, content):
        """A sound checkpoint in which one file differs."""
        folder = shutil.copytree(self.model, self.zoo.folder / name)
        (folder / file).write_bytes(content)
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["files"][file] = {"bytes": len(content), "xxh3": xxhash.xxh3_64_hexdigest(content)}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return folder

    def heavy(self, name, megabytes, seed=0):
        """It carries ballast, and predicts as before."""
        return self.variant(name, "ballast", random.Random(seed).randbytes(megabytes << 20))


@pytest.fixture
def table(zoo):
    return Case(zoo, "tabular.tabm")


@pytest.fixture(params=FAMILIES)
def each_family(zoo, request):
    return Case(zoo, request.param)


@pytest.fixture
def store(zoo):
    return zoo.folder / ".data/zoo/models"


@pytest.fixture
def start_registry(zoo):
    """Starts Debian's docker-registry with more of its settings, and returns its host."""
    zoo.env["DOCKER_CONFIG"] = str(zoo.folder / "docker")
    with contextlib.ExitStack() as stack:

        def start(http=None, **sections):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            config = {
                "version": 0.1,
                "storage": {"filesystem": {"rootdirectory": str(zoo.folder / "registry")}},
                "http": {"addr": f"127.0.0.1:{port}", "relativeurls": True, **(http or {})},
                **sections,
            }
            path = zoo.write(f"registry-{port}.json", json.dumps(config))
            log = stack.enter_context(path.with_suffix(".log").open("w"))
            server = stack.enter_context(
                subprocess.Popen(["docker-registry", "serve", path], stdout=log, stderr=log)
            )
            stack.callback(server.kill)
            while True:
                with (
                    contextlib.suppress(ConnectionRefusedError),
                    socket.create_connection(("127.0.0.1", port)),
                ):
                    return f"127.0.0.1:{port}"
                assert server.poll() is None, path.with_suffix(".log").read_text()
                time.sleep(0.01)

        yield start


@pytest.fixture
def registry(start_registry):
    return start_registry()
