"""--device and its errors, without a GPU: on the pretend device, and with a fake driver."""

import re
import shutil
from pathlib import Path

import pytest

NO_DROPOUT = {"model__dropout": 0}
MODELS = {
    "tabular.tabnet": {"optimizer__name": "sgd"},
    "nmt.transformer_small": NO_DROPOUT | {"model__positions": "relative", "decode__max_length": 5},
    "asr.conformer_small": NO_DROPOUT | {"model__encoder_layers": 1, "trainer__metrics": "loss"},
    "variant.cnn": NO_DROPOUT,
}


def demo_inputs(zoo, run):
    """The flags that give the run's validation data, without its labels, to zoo predict."""
    settings = zoo("info", run, "--json").json()["settings"]
    labels = ("target", "truth", "confident", "post_edit", "hter", "tags")
    given = {key.split(".")[-1]: value for key, value in settings.items() if key.startswith("data.valid.")}
    return [f"--input.{name}={path}" for name, path in given.items() if name not in labels and path != "none"]


def fields(text):
    """Its words and cells, with numbers as numbers."""
    number = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")
    return [float(word) if number.fullmatch(word) else word for word in re.findall(r"[^\s,]+", text)]


@pytest.mark.parametrize("name", MODELS)
def test_a_device_learns_and_predicts_as_the_cpu_does(zoo, name):
    settings = MODELS[name] | {"trainer__max_steps": 4, "trainer__log_every": 1, "trainer__valid_examples": 8}
    for device in ("cpu", "pretend"):
        zoo("train", name, "--demo", "-o", device, device=device, **settings)
    for split in ("train", "valid"):
        losses = [[line["loss"] for line in zoo.history(run, split)] for run in ("cpu", "pretend")]
        assert losses[1] == pytest.approx(losses[0], rel=2e-3)

    inputs = demo_inputs(zoo, "pretend")
    words = [fields(zoo("predict", "pretend/last", *inputs, device=d).out) for d in ("cpu", "pretend")]
    assert len(words[0]) > 0
    same = [
        a == (b if isinstance(b, str) else pytest.approx(b, rel=1e-3, abs=1e-4))
        for a, b in zip(*words, strict=True)
    ]
    assert sum(same) > 0.99 * len(same)


@pytest.mark.parametrize("name", [*MODELS, "tabular.tabm", "qe.estimator"])
def test_half_precision_on_a_device_rounds_and_learns_the_same(zoo, name):
    settings = MODELS.get(name, {}) | {"device": "pretend", "trainer__max_steps": 2, "trainer__log_every": 1}
    losses = {}
    for precision in ("fp32", "bf16"):
        zoo(
            "train",
            name,
            "--demo",
            "-o",
            precision,
            precision=precision,
            trainer__valid_examples=8,
            **settings,
        )
        losses[precision] = [line["loss"] for line in zoo.history(precision, "train")]
    assert losses["bf16"] != losses["fp32"]
    assert losses["bf16"] == pytest.approx(losses["fp32"], rel=2e-2)
    assert zoo("predict", "bf16/last", *demo_inputs(zoo, "bf16"), device="pretend", precision="bf16").out


HAS_BF16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()


@pytest.mark.skipif(not HAS_BF16, reason="this processor has no bf16")
@pytest.mark.parametrize("name", ["nmt.transformer_small", "tabular.tabm"])
def test_bf16_on_the_cpu_rounds_products_and_learns_the_same(zoo, name):
    settings = {"trainer__max_steps": 4, "trainer__log_every": 1, "trainer__valid_examples": 8}
    for precision in ("fp32", "bf16"):
        result = zoo("train", name, "--demo", "-o", precision, precision=precision, **settings)
        assert "trial" not in result.err
    for split in ("train", "valid"):
        exact, rounded = ([line["loss"] for line in zoo.history(run, split)] for run in ("fp32", "bf16"))
        assert rounded != exact
        assert rounded == pytest.approx(exact, rel=1e-2)


def test_bf16_is_refused_where_it_would_do_nothing(zoo):
    refusal = zoo("train", "variant.cnn", "--demo", "-o", "run", precision="bf16", device="cpu", code=2).err
    assert ("has bf16 only on a GPU" if HAS_BF16 else "a CPU with AVX-512 BF16 or AMX") in refusal


def test_a_model_passes_its_checks_on_a_device(zoo):
    zoo("check", "toy.sound", device="pretend")


def test_a_run_moves_between_devices(zoo):
    flags = {"trainer__ema": 0.9, "optimizer__schedule": "constant", **NO_DROPOUT}
    zoo("train", "toy.sound", "--demo", "-o", "whole", trainer__max_steps=30, **flags)
    zoo("train", "toy.sound", "--demo", "-o", "moved", trainer__max_steps=10, **flags)
    assert (
        "differs from before"
        in zoo("train", "--resume", "-o", "moved", trainer__max_steps=20, device="pretend").err
    )
    zoo("train", "--resume", "-o", "moved", trainer__max_steps=30)
    for name, tensor in zoo.tensors("whole/last").items():
        assert zoo.tensors("moved/last")[name] == pytest.approx(tensor, abs=1e-4)


def test_device_memory_splits_a_batch_or_names_the_bound(zoo):
    flags = {"device": "pretend", "model__width": 512, "trainer__batch_size": 256, "trainer__max_steps": 2}
    result = zoo("train", "toy.sound", "--demo", "-o", "run", "--device-memory=8M", "--json", **flags)
    assert "does not fit in 8 MB of the device's memory for training" in result.err
    assert 0 < result.json()["peak_device_memory_bytes"] <= 8 << 20
    assert (
        "--device-memory"
        in zoo("train", "toy.sound", "--demo", "-o", "b", "--device-memory=300K", code=2, **flags).err
    )
    assert (
        "has only"
        in zoo("train", "toy.sound", "--demo", "-o", "c", "--device-memory=9G", code=2, **flags).err
    )


def test_a_failing_run_is_noticed_though_results_come_late(zoo):
    result = zoo(
        "train", "toy.sound", "--demo", "-o", "run", model__fault="nan_later", device="pretend", code=1
    )
    assert "25 of 65 updates were discarded" in result.err


def test_the_loss_scale_cancels_out_and_falls_on_overflow(zoo):
    flags = {"device": "pretend", "trainer__max_steps": 30, "trainer__log_every": 1}
    for precision in ("fp32", "fp16"):
        zoo("train", "toy.sound", "--demo", "-o", precision, precision=precision, **flags)
    norms = [[line["gradient_norm"] for line in zoo.history(run, "train")] for run in ("fp32", "fp16")]
    assert norms[1] != norms[0]
    assert norms[1] == pytest.approx(norms[0], rel=1e-2)

    result = zoo(
        "train", "toy.sound", "--demo", "-o", "steep", precision="fp16", model__fault="steep", **flags
    )
    assert "updates passed over to lower the loss scale" in result.out
    assert "discarded" not in result.out + result.err


@pytest.mark.parametrize("flag", ["--precision=fp16", "--device-memory=1G"])
def test_gpu_flags_are_refused_on_the_cpu(zoo, flag):
    assert "CPU" in zoo("doctor", flag, code=2).err


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", "cuda:x", "cpu:0", "mpi"])
def test_a_bad_device_name_is_refused(zoo, device):
    assert "expected auto, cpu, cuda or cuda:N" in zoo("doctor", device=device, code=2).err


def with_driver(zoo, facts):
    zoo.env |= {"LD_LIBRARY_PATH": str(zoo.fixtures / "driver"), "FAKE_GPU": facts}


def test_no_gpu_gives_its_reason_and_auto_takes_the_cpu(zoo):
    assert "NVIDIA driver" in zoo("doctor", device="cuda", code=2).err
    with_driver(zoo, "13000 0")
    assert "finds no device (CUDA_VISIBLE_DEVICES is '')" in zoo("doctor", device="cuda", code=2).err
    result = zoo("train", "toy.sound", "--demo", "-o", "run", trainer__max_steps=1)
    assert "Device: cpu" in result.err
    assert "GPU" not in result.err


@pytest.mark.parametrize(
    ("facts", "device", "reason"),
    [
        ("13000 1 6 1", "cuda", "compute capability 6.1, 0 KB) is too old for this build's CUDA 13"),
        ("13000 1 7 0", "cuda", "CUDA 12.6 Toolkit against libtorch's CUDA 12.6 build"),
        ("13000 1 3 7", "cuda", "No build of libtorch supports it"),
        ("12040 1 8 0", "cuda", "the driver runs CUDA 12, and this build needs 13"),
        ("13000 2 8 0", "cuda:2", "only 2 GPUs"),
    ],
)
def test_an_unusable_gpu_gives_its_reason(zoo, facts, device, reason):
    built = [plugin["version"] for plugin in zoo("plugins", "--json").json() if plugin["name"] == "cuda"]
    if not any(version.startswith("13") for version in built):
        pytest.skip("not built with CUDA 13")
    with_driver(zoo, facts)
    assert reason in zoo("doctor", device=device, code=2).err


def test_a_build_without_cuda_says_so(zoo):
    shutil.copytree(zoo.build / "lib", zoo.folder / "lib", ignore=shutil.ignore_patterns("cuda.so"))
    zoo.binary = zoo.folder / "lib/zoo/zoo-engine"
    with_driver(zoo, "13000 1 8 0")
    assert "built without its CUDA back end" in zoo("doctor", device="cuda", code=2).err
    assert "computing on the CPU, though the machine has a GPU" in zoo("doctor").err


def test_the_cuda_back_end_is_built_wherever_the_toolkit_is(zoo):
    if not shutil.which("nvcc") or zoo.sanitized:
        pytest.skip("no CUDA Toolkit, or a build that leaves it out")
    assert {p["name"]: p["status"] for p in zoo("plugins", "--json").json()}["cuda"] == "standby"


@pytest.mark.parametrize("name", MODELS)
def test_shards_together_give_the_whole(zoo, name):
    zoo("train", name, "--demo", "-o", "run", trainer__max_steps=1, trainer__valid_examples=2, **MODELS[name])
    words = ["predict", "run/last", *demo_inputs(zoo, "run"), *["--json"] * (not name.startswith("variant"))]

    def lines(shard):
        text = re.sub(r"0\.\d{3,}", "P", zoo(*words, shard=shard).out)  # Rounding may differ.
        return [line for line in text.splitlines() if not line.startswith("#")]

    parts = [lines(f"{index}/3") for index in range(3)]
    assert [line for part in parts for line in part] == lines("0/1")
    assert sum(map(bool, parts)) > 1
    assert "from 0 to N - 1" in zoo(*words, shard="3/3", code=2).err
