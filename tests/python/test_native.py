"""How the package finds the engine, in a checkout and in a made-up installation."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PINS = dict(
    pin.split("==")
    for pin in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    if "==" in pin
)
LIBRARIES = {
    "torch": "torch/lib/libtorch_cpu.so",
    "pyarrow": f"pyarrow/libarrow.so.{PINS['pyarrow'].split('.')[0]}00",
}


def add_wheel(site, name, version=None):
    version = version or PINS[name]
    (site / f"{name}-{version}.dist-info").mkdir(parents=True)
    (site / f"{name}-{version}.dist-info/METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (site / LIBRARIES[name]).parent.mkdir(parents=True)
    (site / LIBRARIES[name]).touch()
    (site / name / "__init__.py").write_text("raise SystemExit('imported')")


@pytest.fixture
def site(tmp_path):
    """Has pyarrow, and a modelzoo whose engine is a shell."""
    package = tmp_path / "site/modelzoo"
    (package / "prefix/bin").mkdir(parents=True)
    (package / "prefix/bin/zoo").symlink_to("/bin/sh")
    for name in ("_native.py", "_command.py"):
        shutil.copy(ROOT / "tools/python/modelzoo" / name, package)
    add_wheel(package.parent, "pyarrow")
    return package.parent


def zoo(path, *words, **environment):
    return subprocess.run(
        [sys.executable, "-BSP", "-c", "from modelzoo._command import main; main()", *words],
        env=os.environ | {"PYTHONPATH": ":".join(map(str, path)), **environment},
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_wheel_and_the_checkout_use_the_same_versions():
    setup = dict(re.findall(r"^(\w+)_version=(.*)", (ROOT / "tools/scripts/setup.sh").read_text(), re.M))
    assert {"torch": setup["torch"], "pyarrow": setup["arrow"]} == PINS


@pytest.mark.parametrize("variant", ["", "+cpu"])
def test_the_engine_finds_a_torch_in_another_folder(site, tmp_path, variant):
    add_wheel(tmp_path / "other", "torch", PINS["torch"] + variant)
    done = zoo([site, tmp_path / "other"], "-c", "echo $LD_LIBRARY_PATH; exit 7", LD_LIBRARY_PATH=":/mine")
    folders = ["other/torch/lib", "site/pyarrow", "other/nvidia/nccl/lib", "/mine"]
    assert done.stdout.strip().split(":") == [str(tmp_path / folder) for folder in folders], done.stderr
    assert done.returncode == 7


def test_a_closed_pipe_ends_the_command(site):
    add_wheel(site, "torch")
    assert zoo([site], "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


@pytest.mark.parametrize(
    ("version", "problem"), [("2.9.1", "2.9.1 is installed"), (None, "it is not installed")]
)
def test_a_wrong_torch_gets_the_command_that_mends_it(site, version, problem):
    if version:
        add_wheel(site, "torch", version)
    done = zoo([site], "-c", "echo started")
    assert (done.returncode, done.stdout) == (1, "")
    assert problem in done.stderr
    assert done.stderr.endswith(f"{sys.executable} -m pip install torch=={PINS['torch']}\n")


def test_the_torch_that_would_be_loaded_is_the_one_checked(site, tmp_path):
    add_wheel(site, "torch", "2.9.1")
    add_wheel(tmp_path / "first", "torch")
    assert "2.9.1 is installed" in zoo([tmp_path / "first", site]).stderr


def test_a_pyarrow_without_its_libraries_is_refused(site):
    add_wheel(site, "torch")
    (site / LIBRARIES["pyarrow"]).unlink()
    assert f"--force-reinstall pyarrow=={PINS['pyarrow']}" in zoo([site]).stderr


def test_a_checkout_runs_its_build(site, tmp_path):
    (site / "modelzoo/prefix").rename(tmp_path / "build")
    assert zoo([site], "-c", "echo $0", ZOO_BUILD_DIR=str(tmp_path / "build")).stdout == (
        f"{tmp_path}/build/bin/zoo\n"
    )
    assert "tools/dev build" in zoo([site], ZOO_BUILD_DIR=str(tmp_path / "absent")).stderr
