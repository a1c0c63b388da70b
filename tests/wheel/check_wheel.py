"""The wheel that ZOO_WHEEL names, as users meet it. It is slow, so only `tools/dev wheel --check` runs it."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WHEEL = Path(os.environ["ZOO_WHEEL"])
BUILT_WITH = Path(sys.prefix).parent
FIRST_USE = """
import modelzoo, numpy as np, pandas as pd

frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["a", "b"])
frame["side"] = np.where(frame.a > frame.b, "left", "right")
model = modelzoo.train("tabular.tabm", frame[:1500], target="side", output="trained")
accuracy = (model.predict(frame[1500:])["prediction"] == frame.side[1500:]).mean()
assert accuracy > 0.95, accuracy
print(*modelzoo.load("nmt.t5_small").predict(["The house is wonderful."]))
"""
TRANSLATION = "Das Haus ist wunderbar.\n"


class User:
    """Has a new virtual environment, and nothing of the checkout."""

    def __init__(self, home, package):
        self.home = home
        self.env = {
            name: value for name, value in os.environ.items() if not re.match("ZOO_|PYTHON|LD_|XDG_", name)
        } | {
            "PATH": f"{home}/env/bin:{os.environ['PATH']}",
            "HF_HOME": str(home / "hub"),
            "XDG_DATA_HOME": str(home / "data"),
            "ZOO_CACHE_DIR": str(home / "cache"),
            "ZOO_DEV_CACHE": str(BUILT_WITH.parent),
        }
        self("/usr/bin/python3", "-m", "venv", "env")
        self("pip", "install", "--no-compile", package, "pandas")
        (self.site,) = home.glob("env/lib/*/site-packages")
        self.prefix = self.site / "modelzoo/prefix"

    def __call__(self, *words, code=0):
        done = subprocess.run(words, cwd=self.home, env=self.env, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stderr if code else done.stdout


@pytest.fixture(scope="module")
def new_user(tmp_path_factory):
    homes = tmp_path_factory.mktemp("homes")

    def make(name, package):
        (homes / name).mkdir()
        return User(homes / name, package)

    yield make
    shutil.rmtree(homes)


@pytest.fixture(scope="module")
def user(new_user):
    return new_user("wheel", WHEEL)


def test_it_is_small_and_has_every_part():
    assert WHEEL.stat().st_size < 75e6
    names = set(zipfile.ZipFile(WHEEL).namelist())
    plugins = {Path(name).stem for name in names if "/lib/zoo/plugins/" in name and name.endswith(".so")}
    assert plugins == {"asr", "cuda", "encoders", "nmt", "qe", "tabular", "variant"}
    assert any(name.endswith("licenses/ffmpeg/COPYING.LGPLv2.1") for name in names)
    for package in ("cmark-gfm", "expat", "icu", "libgumbo", "libwfa2"):
        assert any(f"/licenses/{package}/" in name for name in names)


def test_auditwheel_finds_nothing_newer_than_its_tag(user):
    # LightGBM runs on torch's libgomp, and not on this machine's.
    libraries = f"AUDITWHEEL_LD_LIBRARY_PATH={user.site}/torch/lib"
    report = user("env", libraries, sys.executable, "-m", "auditwheel", "show", WHEEL)
    assert 'constrains the platform tag to "manylinux_2_28_x86_64"' in " ".join(report.split())


def test_it_trains_on_a_frame_and_runs_a_pretrained_model(user):
    assert user("python", "-c", FIRST_USE) == TRANSLATION


def test_every_binary_loads_and_the_engine_runs_on_the_oldest_system(user):
    glibc = BUILT_WITH / "toolchain/x86_64-conda-linux-gnu/sysroot/lib64"
    for name in ("libgcc_s.so.1", "libz.so.1"):  # Every manylinux system has these too.
        shutil.copy(BUILT_WITH / "toolchain/lib" / name, user.home)
    folders = f"{glibc}:{BUILT_WITH}/gcc-7/lib:{user.home}"
    loader = [glibc / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", folders]
    trace = 'LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 LD_BIND_NOW=1 "$@" 2>&1'
    for binary in [user.prefix / "bin/zoo", *user.prefix.rglob("*.so")]:
        links = user("sh", "-c", trace, "-", *loader, binary)
        assert not re.search("not found|undefined symbol|=> /(usr/)?lib", links), links
    engine = [*loader, user.prefix / "lib/zoo/zoo-engine"]
    user(*engine, "train", "tabular.tabnet", "--demo", "-o", "old", "--trainer.max_epochs=1")
    user(*engine, "predict", "old", "old/demo/valid.csv", "-o", "old.parquet")
    assert (user.home / "old.parquet").read_bytes().startswith(b"PAR1")


@pytest.mark.parametrize("name", ["asr.conformer_small", "nmt.transformer_small", "variant.cnn"])
def test_the_bundled_libraries_serve_a_training(user, name):
    user("zoo", "train", name, "--demo", "-o", name, "--trainer.max_steps=2")
    assert list((user.home / name / "last").glob("*.safetensors"))


@pytest.mark.parametrize("ending", ["m4a", "mp3", "ogg", "webm"])
def test_the_bundled_ffmpeg_decodes(user, ending):
    model = ROOT / "tests/compatibility/models/asr.conformer_small"
    user("ffmpeg", "-nostdin", "-i", model / "inputs/tune.flac", f"tune.{ending}")
    heard = user("zoo", "predict", model / "model", model / "inputs/tune.flac")
    assert heard.strip()
    assert user("zoo", "predict", model / "model", f"tune.{ending}") == heard


def test_a_new_plugin_builds_as_its_instructions_say(user):
    instructions = user("zoo", "new-plugin", "my-words").split("\n\n")[1]
    assert "Training finished" in user("bash", "-ec", instructions)


def test_a_wrong_torch_gets_the_command_that_mends_it(user):
    (metadata,) = user.site.glob("torch-*.dist-info/METADATA")
    right = metadata.read_text()
    metadata.write_text(right.replace("\nVersion: ", "\nVersion: 1", 1))
    try:
        for words in (["zoo", "list"], ["python", "-c", "import modelzoo; modelzoo.list()"]):
            assert "-m pip install torch==" in user(*words, code=1)
    finally:
        metadata.write_text(right)


@pytest.mark.skipif(os.geteuid() != 0, reason="making a Debian root needs root")
def test_it_works_in_a_bare_debian_root(user):
    root = user.home.parent / "bare"
    user("zoo", "info", "hf:google-t5/t5-small")  # The root has no network.
    user("debootstrap", "--variant=minbase", "--include=python3", "bookworm", root)
    assert not [*root.glob("usr/bin/*cc"), *root.glob("usr/bin/ld")]
    user("cp", "--archive", "--link", "env", "hub", root)
    enter = 'mount -t proc proc "$0/proc" && exec chroot "$0" /usr/bin/env -i HOME=/root HF_HOME=/hub "$@"'
    assert (
        user("unshare", "--mount", "--net", "sh", "-c", enter, root, "/env/bin/python", "-c", FIRST_USE)
        == TRANSLATION
    )


def test_an_install_from_git_does_the_same(new_user):
    assert new_user("git", f"git+file://{ROOT}")("python", "-c", FIRST_USE) == TRANSLATION
