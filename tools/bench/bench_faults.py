"""Kills training runs at random moments and resumes them, and trains a batch far too big for --memory."""

import argparse
import hashlib
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from common import ROOT, command, print_table, scratch, zoo

# The second model is the tests' own: it has the dropout, augmentation and token batches that tables lack.
MODELS: dict[str, dict[str, object]] = {
    "tabular.tabnet": {"trainer.max_steps": 300, "trainer.batch_size": 256},
    "toy.sound": {"trainer.max_steps": 500, "plugin-dir": ROOT / "build/tests/fixtures/toy"},
}
SAVING: dict[str, object] = {"trainer.save_every_steps": 23, "trainer.ema": 0.9}


def weights(run: Path) -> list[str]:
    files = ("last/model.safetensors", "last/trainer.safetensors", "best/model.safetensors")
    return [hashlib.sha256((run / file).read_bytes()).hexdigest() for file in files]


def is_writing(run: Path) -> bool:
    return (run / ".last.partial").exists() or (run / ".best.partial").exists()


def start(words: list[str], run: Path) -> subprocess.Popen[bytes]:
    """Returns once the run's folder is a run."""
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None and not (run / "config.yaml").exists():
        time.sleep(0.0005)
    return process


def kill_once(words: list[str], run: Path, delay: float, aims_at_write: bool) -> bool:
    """False if the run finished first."""
    process = start(words, run)
    time.sleep(delay)
    while aims_at_write and process.poll() is None and not is_writing(run):
        time.sleep(0.0001)
    if aims_at_write:
        time.sleep(random.uniform(0, 0.002))
    process.kill()
    return process.wait() == -9


def kill_and_resume(name: str, kills: int, folder: Path) -> tuple[int, int]:
    """How many kills fell inside a checkpoint write, and how many runs ended with the right weights."""
    settings = MODELS[name] | SAVING
    flags = {key: value for key, value in settings.items() if key == "plugin-dir"}
    unbroken = start(
        command("train", name, "--demo", "-o", folder / "unbroken", settings=settings), folder / "unbroken"
    )
    begun = time.perf_counter()
    if unbroken.wait() != 0:
        raise SystemExit(f"{name} does not train")
    seconds = time.perf_counter() - begun
    expected = weights(folder / "unbroken")

    done = attempts = in_write = same = 0
    while done < kills:
        attempts += 1
        run = folder / f"killed-{attempts}"
        words = command("train", name, "--demo", "-o", run, settings=settings)
        if not kill_once(words, run, random.uniform(0, seconds), aims_at_write=done % 3 == 0):
            continue
        done += 1
        in_write += is_writing(run)
        zoo("train", "--resume", "-o", run, settings=flags)
        same += weights(run) == expected
    return in_write, same


def peak_megabytes(words: list[str]) -> float:
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(words)}")
    return usage.ru_maxrss / 1024


def squeeze(folder: Path) -> bool:
    rows, budget = 65_536, 400
    with (folder / "table.csv").open("w") as table:
        table.write(",".join(f"x{i}" for i in range(20)) + ",y\n")
        table.writelines(",".join(f"{random.random():.4f}" for _ in range(21)) + "\n" for _ in range(rows))
    settings: dict[str, object] = {
        "data.train": folder / "table.csv",
        "data.valid": folder / "table.csv",
        "data.target": "y",
        "model.n_d": 96,
        "model.n_a": 96,
        "model.n_steps": 5,
        "trainer.batch_size": rows,
        "trainer.max_steps": 2,
    }
    train = command("train", "tabular.tabnet", "-o", folder / "run", "--overwrite", settings=settings)
    free, bounded = peak_megabytes(train), peak_megabytes([*train, f"--memory={budget}M"])
    print_table(
        ["batch", "peak without --memory", "--memory", "need / budget", "peak with it"],
        [[f"{rows:,}", f"{free:,.0f} MB", f"{budget} MB", f"{free / budget:.1f}", f"{bounded:,.0f} MB"]],
    )
    return bounded < budget


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills = parser.parse_args().kills // len(MODELS)
    results = {}
    for name in MODELS:
        with scratch() as folder:
            results[name] = kill_and_resume(name, kills, Path(folder))
    print_table(
        ["model", "kills", "inside a checkpoint write", "resumed to the same weights"],
        [[name, str(kills), str(in_write), str(same)] for name, (in_write, same) in results.items()],
    )
    with scratch() as folder:
        stayed_inside = squeeze(Path(folder))
    return 0 if stayed_inside and all(same == kills for _, same in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
