"""An installed tree that has been moved, and a plugin built against it as its instructions say."""

import subprocess

import pytest


def shell(zoo, script):
    done = subprocess.run(
        ["bash", "-ec", script], cwd=zoo.folder, env=zoo.env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(module_zoo):
    zoo = module_zoo
    if zoo.sanitized:
        pytest.skip("a sanitizer's build is not for installing")
    shell(zoo, f"cmake --install '{zoo.build}' --prefix first --component program && mv first 'moved é'")
    zoo.binary = zoo.folder / "moved é/bin/zoo"
    zoo.env |= {"PATH": f"{zoo.binary.parent}:{zoo.env['PATH']}", "ZOO_PLUGIN_PATH": ""}
    yield zoo
    shell(zoo, "rm -r 'moved é'")


def test_it_runs_on_its_own_libraries(installed):
    libraries = shell(installed, "ldd 'moved é/lib/zoo/zoo-engine' 'moved é/lib/zoo/libzoo_parquet.so'")
    own = [
        line
        for line in libraries.splitlines()
        if any(name in line for name in ("libzoo_core", "libtorch", "libcu", "libarrow"))
    ]
    assert all("moved é" in line for line in own if "libcurl" not in line)
    installed("train", "tabular.tabm", "--demo", "-o", "demo", trainer__max_epochs=1)
    installed("predict", "demo", "demo/demo/valid.csv", "-o", "out.parquet")
    assert (installed.folder / "out.parquet").read_bytes().startswith(b"PAR1")


def test_a_new_plugin_builds_and_passes_the_checks(installed):
    instructions = installed("new-plugin", "my-words").out
    assert sum(len(file.read_text().splitlines()) for file in (installed.folder / "my-words").iterdir()) < 150
    out = shell(installed, instructions.split("\n\n")[1])
    assert "Training finished" in out
    assert "my_words.small" in installed("list").out
    assert float(installed("predict", "my-words/run", "-", stdin=b"aaaaabcccddd\n").out) == pytest.approx(
        4, abs=0.5
    )
    assert "already a family" in installed("new-plugin", "tabular", code=2).err


def test_the_c_example_builds_both_ways_trains_and_predicts(installed):
    example = installed.root / "docs/examples/embed"
    installed.write("line.csv", "x,y\n" + "".join(f"{i / 500},{3 * i / 500 + 1}\n" for i in range(-999, 999)))
    out = shell(
        installed,
        f"""ln -s 'moved é' prefix
        flags=$(PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig pkg-config --cflags --libs zoo)
        cc -std=c99 -pedantic -Wall -Werror '{example}/embed.c' $flags -o embed
        cmake -S '{example}' -B embed-build -DCMAKE_PREFIX_PATH="$PWD/moved é" >&2
        cmake --build embed-build >&2
        ./embed line.csv line 2>progress""",
    )
    assert [float(line.split()[-1]) for line in out.splitlines()] == pytest.approx([-2, 1, 4], abs=0.2)
    assert "100%" in (installed.folder / "progress").read_text()
    assert "absent.csv" in shell(installed, "embed-build/embed absent.csv other 2>&1 || test $? = 2")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tr", ["train"]),
        ("train qe.", ["qe.estimator", "qe.expert", "qe.pretrained", "qe.pretrained_xlmr", "qe.similarity"]),
        ("train tabular.tabm --model.mem", ["--model.members"]),
        ("train tabular.tabnet --model.mask_type ''", ["entmax", "sparsemax"]),
        ("predict asr.whisper_tiny --decode.beam", ["--decode.beam_size"]),
        ("predict asr.whisper_tiny --optimizer", []),
    ],
)
def test_bash_completes_commands_models_and_settings(installed, typed, offered):
    script = f"""source 'moved é/share/bash-completion/completions/zoo'
        COMP_WORDS=(zoo {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _zoo; echo "${{COMPREPLY[@]}}"
    """
    assert shell(installed, script).split() == offered
