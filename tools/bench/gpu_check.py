"""Checks zoo on a GPU: its kernels and every kind of network, and then its speed beside its peers.

It needs NVIDIA's driver, and a Python that has the torch wheel that zoo was built against, transformers
and sentencepiece. CTranslate2, faster-whisper and pytorch-tabnet are peers if they are installed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUNDLE = Path(__file__).resolve().parents[1]
os.environ["ZOO_BUILD_DIR"] = str(BUNDLE)

import torch  # noqa: E402
from common import FAILED_TRIAL, command, history  # noqa: E402
from gpu_decoding import cores, decoding  # noqa: E402
from gpu_training import profile, tables, transformers  # noqa: E402

# One for each kind of network.
MODELS = [
    "tabular.tabnet",
    "tabular.tabm",
    "tabular.realmlp",
    "tabular.auto",
    "qe.estimator",
    "qe.pretrained",
    "nmt.transformer_small",
    "nmt.t5_small",
    "asr.whisper_tiny",
    "asr.wav2vec2_base",
    "asr.conformer_small",
    "asr.librispeech.Librispeech960Grapheme",
    "variant.cnn",
    "variant.inception_v3",
]
FAMILIES = ["tabular.tabnet", "nmt.transformer_small", "asr.conformer_small", "variant.cnn"]


def find_libraries() -> None:
    """For the programs started from here on."""
    site = Path(torch.__file__).parents[1]
    folders = [BUNDLE / "lib", site / "torch/lib", *site.glob("nvidia/*/lib"), BUNDLE / "lib/system"]
    os.environ["LD_LIBRARY_PATH"] = ":".join(
        [*map(str, folders), *os.environ.get("LD_LIBRARY_PATH", "").split()]
    )


def passes(words: list[str], shows: bool = True) -> bool:
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    is_sound = done.returncode == 0 and FAILED_TRIAL not in done.stdout
    if not is_sound:
        print(f"FAILED with {done.returncode}: {' '.join(words)}\n{done.stdout[-6000:]}", flush=True)
    elif shows:
        print(done.stdout, end="", flush=True)
    return is_sound


def precisions(device: str) -> list[str]:
    if device == "cpu":
        return ["fp32"]
    return ["fp32", "fp16", *["bf16"] * torch.cuda.is_bf16_supported(including_emulation=False)]


def kernels(device: str, _folder: Path, pool: ThreadPoolExecutor) -> bool:
    """Parity with plain libtorch, and no waiting within a step."""
    test = str(BUNDLE / "lib/zoo/devices_test")
    return all(list(pool.map(passes, ([test, device, p, "--gtest_brief=1"] for p in precisions(device)))))


def models(device: str, _folder: Path, pool: ThreadPoolExecutor) -> bool:
    return all(
        list(pool.map(passes, (command("check", name, "--device", device, "--threads=2") for name in MODELS)))
    )


def agreement(device: str, folder: Path, pool: ThreadPoolExecutor) -> bool:
    """In each precision, training follows the CPU's losses, and the CPU can go on from its checkpoint."""

    def losses(name: str, where: str, precision: str) -> list[float] | None:
        run = folder / f"{name}-{where}-{precision}"
        settings: dict[str, object] = {"device": where, "precision": precision, "threads": 2}
        settings |= {"trainer.max_steps": 10, "trainer.log_every": 1, "trainer.valid_examples": 20}
        settings |= {"optimizer.name": "sgd", "optimizer.schedule": "constant", "optimizer.warmup_steps": 0}
        settings |= {"optimizer.lr": 0.01} | ({} if name.startswith("tabular") else {"model.dropout": 0})
        trained = passes(command("train", name, "--demo", "-o", run, "--overwrite", settings=settings), False)
        if not trained or not passes(
            command("train", "--resume", "-o", run, "--trainer.max_steps=12", "--device=cpu", "--threads=2"),
            False,
        ):
            return None
        return [line["loss"] for line in history(run)]

    def agrees(name: str) -> bool:
        expected = losses(name, "cpu", "fp32")
        verdicts = []
        for precision in precisions(device):
            found = losses(name, device, precision)
            if not found or not expected:
                return False
            gap = max(abs(a - b) / b for a, b in zip(found, expected, strict=True))
            verdicts.append(gap < (5e-3 if precision == "fp32" else 0.1))
            print(f"{'ok  ' if verdicts[-1] else 'FAIL'}  {name} in {precision}: {gap:.1e} off the CPU's")
        return all(verdicts)

    return all(list(pool.map(agrees, FAMILIES)))


def main() -> int:
    start = time.monotonic()
    parts = {
        part.__name__: part
        for part in (kernels, models, agreement, profile, decoding, tables, cores, transformers)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--minutes", type=float, default=6, help="no part begins after so many")
    args = parser.parse_args()
    find_libraries()
    workers = max(len(os.sched_getaffinity(0)) // 2, 1)
    failed, left = [], list(args.parts)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(workers) as pool:
        os.environ["ZOO_CACHE_DIR"] = folder
        if not passes(command("doctor", "--device", args.device)):
            return 1
        while left and time.monotonic() - start < 60 * args.minutes:
            name = left.pop(0)
            print(f"== {name}, at {time.monotonic() - start:.0f} s", flush=True)
            try:
                is_sound = parts[name](args.device, Path(folder), pool)
            except (Exception, SystemExit) as error:  # A GPU's minutes are dear, so the other parts go on.
                print(f"FAILED: {error!r}"[-6000:], flush=True)
                is_sound = False
            failed += [] if is_sound else [name]
    if left:
        print(f"Time ran out. The rest is: --parts {' '.join(left)}")
    if failed:
        print(f"The check FAILED: {', '.join(failed)}")
    elif not left:
        print(f"The check passed on {args.device}.")
    return 1 if failed or left else 0


if __name__ == "__main__":
    sys.exit(main())
