"""Fixtures for the end-to-end tests, which drive the real binary."""

import csv
import hashlib
import io
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("ZOO_BUILD_DIR", ROOT / "build"))
SANITIZED = bool(os.environ.get("ZOO_SANITIZED"))


def skip_if_sanitized():
    if SANITIZED:
        pytest.skip("a sanitizer's own memory would count")


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


class Zoo:
    """Runs zoo in the test's own folder. Keyword arguments are flags, with __ for the dot."""

    root = ROOT
    build = BUILD
    sanitized = SANITIZED
    fixtures = BUILD / "tests/fixtures"

    def __init__(self, folder):
        self.folder = folder
        self.binary = BUILD / "bin/zoo"
        self.env = os.environ | {
            "CUDA_VISIBLE_DEVICES": "",
            "ZOO_CACHE_DIR": str(folder / ".cache"),
            "XDG_DATA_HOME": str(folder / ".data"),
            "ZOO_PLUGIN_PATH": f"{self.fixtures / 'toy'}:{self.fixtures / 'pretend'}",
        }
        self.launcher = []

    def words(self, *words, **flags):
        if "memory" in flags or any(str(word).startswith("--memory") for word in words):
            skip_if_sanitized()
        if flags.get("device") == "pretend":  # Most tests compare it with the CPU.
            flags.setdefault("precision", "fp32")
        return [
            *self.launcher,
            str(self.binary),
            *map(str, words),
            *(f"--{k.replace('__', '.')}={v}" for k, v in flags.items()),
        ]

    def __call__(self, *words, code=0, stdin=b"", before=None, **flags):
        done = subprocess.run(
            self.words(*words, **flags),
            cwd=self.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            preexec_fn=before,
            timeout=850 if SANITIZED else 300,
            check=False,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert result.code == code, result.out + result.err
        assert "frame #" not in result.err
        return result

    def start(self, *words, **flags):
        return subprocess.Popen(
            self.words(*words, **flags),
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def measured(self, *words, **flags):
        """The result of a successful command, and its peak resident memory in MB."""
        skip_if_sanitized()
        # By way of a small process, since a child starts with its parent's peak.
        with tempfile.NamedTemporaryFile("r") as peak:
            command = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *self.words(*words, **flags)]
            done = subprocess.run(
                command, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stderr
            return Result(0, done.stdout, done.stderr), int(peak.read()) / 1024

    def wait_for_step(self, run, step):
        deadline = time.monotonic() + 120
        path = self.folder / run / "metrics.jsonl"
        while not (path.exists() and path.read_text().count('"train"') >= step):
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def history(self, run, split):
        lines = map(json.loads, (self.folder / run / "metrics.jsonl").read_text().splitlines())
        return [line for line in lines if line["split"] == split]

    def weights(self, checkpoint):
        return hashlib.sha256((self.folder / checkpoint / "model.safetensors").read_bytes()).hexdigest()

    def tensors(self, checkpoint):
        return load_file(self.folder / checkpoint / "model.safetensors")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def write_columns(self, name, /, **columns):
        lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
        self.write(name, "\n".join([",".join(columns), *lines, ""]))

    def table(self, name, rows, columns=4, seed=0, label=lambda x: 3 * x[:, 0] - x[:, 1]):
        """Random columns x0, x1... and their label y. Returns both."""
        x = np.random.default_rng(seed).standard_normal((rows, columns)).round(3)
        y = label(x)
        header = ",".join([*(f"x{i}" for i in range(columns)), "y"])
        lines = (
            ",".join([*map(str, row), str(value)]) for row, value in zip(x.tolist(), y.tolist(), strict=True)
        )
        self.write(name, "\n".join([header, *lines, ""]))
        return x, y


@pytest.fixture
def zoo(tmp_path):
    return Zoo(tmp_path)


@pytest.fixture(scope="module")
def module_zoo(tmp_path_factory):
    return Zoo(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="module")
def trained(module_zoo):
    """A Zoo whose folder holds `run`, trained on the tabular demo. Tests must leave it unchanged."""
    module_zoo("train", "tabular.tabnet", "--demo", "-o", "run", trainer__max_epochs=8)
    return module_zoo


@pytest.fixture(scope="module")
def whisper(module_zoo):
    """A zoo that has imported whisper-tiny."""
    words = module_zoo.words("info", "hf:openai/whisper-tiny")
    if subprocess.run(words, env=module_zoo.env, capture_output=True, check=False).returncode != 0:
        pytest.skip("whisper-tiny cannot be downloaded")
    return module_zoo


@pytest.fixture
def real_data():
    folder = Path(os.environ.get("ZOO_DATA_DIR", ROOT.parent / "shared/data")).resolve()
    if not folder.is_dir():
        pytest.skip("no real data: set ZOO_DATA_DIR")
    return folder
