"""The Python package: its import, frames beside the command on Parquet, and a script for pytorch-tabnet."""

import contextlib
import io
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytorch_tabnet.tab_model
import torch
from common import NO_GPU, ROOT, chosen_parts, print_table, scratch, zoo

PACKAGES = ROOT / "tools/python"
sys.path.insert(0, str(PACKAGES))
os.environ.update(NO_GPU)

import modelzoo.tabnet  # noqa: E402

ROUNDS = 3
COLUMNS = 54


def seconds_of(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def numbers(rows: int, seed: int = 0) -> tuple[Any, Any]:
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, COLUMNS), dtype=np.float32)
    return x, x[:, 0] * x[:, 1] + x[:, 2] + random.standard_normal(rows, dtype=np.float32) / 2


def frames(rows: int) -> dict[str, Any]:
    x, y = numbers(rows)
    random = np.random.default_rng(1)
    words = np.array([f"kind {number}" for number in range(12)])
    mixed = pd.DataFrame(x[:, :6].astype(np.float64)).add_prefix("x")
    for index in range(4):
        mixed[f"count{index}"] = random.integers(0, 50, rows)
        mixed[f"word{index}"] = pd.Series(
            random.choice(words, rows), dtype="category" if index % 2 else "str"
        )
    return {
        f"{COLUMNS} floats, regression": pd.DataFrame(x).add_prefix("x").assign(y=y),
        "14 mixed, two classes": mixed.assign(y=np.where(y > 0, "up", "down")),
    }


def start(_: Path) -> None:
    script = (
        "import time; t = time.perf_counter; a = t(); import modelzoo; b = t(); modelzoo.list(); "
        "print(b - a, t() - b)"
    )
    environment = os.environ | {"PYTHONPATH": str(PACKAGES)}
    runs = [
        subprocess.check_output([sys.executable, "-c", script], env=environment).split() for _ in range(7)
    ]
    medians = [f"{statistics.median(map(float, column)):.3f}" for column in zip(*runs, strict=True)]
    print("Seconds, median of 7")
    print_table(["import modelzoo", "first call, which starts the engine"], [medians])


def predict(folder: Path) -> None:
    lines = []
    for title, labelled in frames(1_000_000).items():
        frame = labelled.drop(columns="y")
        frame.to_parquet(folder / "new.parquet", compression=None)
        for name, rounds in (("tabular.tabnet", ROUNDS), ("tabular.tabm", 1)):
            model = modelzoo.train(name, labelled[:20_000], "y", max_epochs=2, progress=False)
            ours, command = [], []
            for _ in range(rounds):
                ours.append(seconds_of(model.predict, frame, progress=False))
                command.append(
                    zoo("predict", model.run, folder / "new.parquet", "-o", folder / "out.parquet").seconds
                )
            figures = [min(ours), min(command), min(command) / min(ours)]
            lines.append([title, name, *(f"{figure:.2f}" for figure in figures)])
    print(f"A million rows, best of {ROUNDS} for TabNet")
    print_table(["frame", "model", "frame, s", "command, s", "ratio"], lines)


def one_row(_: Path) -> None:
    lines = []
    for title, labelled in frames(20_000).items():
        singles = [labelled.iloc[[row], :-1] for row in range(500)]
        for name in ("tabular.tabnet", "tabular.tabm"):
            model = modelzoo.train(name, labelled, "y", max_epochs=1, progress=False)
            rounds = [[1000 * seconds_of(model.predict, row) for row in singles] for _ in range(ROUNDS)]
            medians = np.median(rounds, axis=1)
            figures = [medians.min(), medians.max(), np.percentile(rounds, 99)]
            lines.append([title, name, *(f"{figure:.2f}" for figure in figures)])
    print(f"Milliseconds for a frame of one row: the medians of {ROUNDS} rounds of 500")
    print_table(["frame", "model", "best round", "worst round", "99th percentile"], lines)


def script(library: Any) -> tuple[float, float, float]:
    """A user's, for either library. Gives the seconds of fit and of predict, and the error."""
    (x, y), (x_valid, y_valid), (x_new, y_new) = numbers(65_536), numbers(8192, 1), numbers(500_000, 2)
    model = library.TabNetRegressor(
        optimizer_fn=torch.optim.Adam,
        optimizer_params={"lr": 2e-2},
        scheduler_fn=torch.optim.lr_scheduler.StepLR,
        scheduler_params={"step_size": 10, "gamma": 0.9},
        verbose=0,
    )
    fit = seconds_of(
        model.fit,
        x,
        y[:, None],
        eval_set=[(x_valid, y_valid[:, None])],
        loss_fn=torch.nn.functional.mse_loss,
        max_epochs=20,
        patience=20,
    )
    with torch.no_grad():
        seconds = min(seconds_of(model.predict, x_new) for _ in range(2))
        return (
            fit,
            seconds,
            float(np.sqrt(np.mean((model.predict(x_new[:20_000])[:, 0] - y_new[:20_000]) ** 2))),
        )


def tabnet(_: Path) -> None:
    ours = [script(modelzoo.tabnet) for _ in range(ROUNDS)]
    theirs = []
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        torch.set_num_threads(threads)
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            theirs.append(script(pytorch_tabnet.tab_model))
    lines = [
        [title, f"{own:.3f}", f"{peer:.3f}", f"{peer / own:.1f}"]
        for title, own, peer in zip(
            ["fit, s", "predict, s", "RMSE"], np.min(ours, 0), np.min(theirs, 0), strict=True
        )
    ]
    print(f"One script: our best of {ROUNDS}, and the peer's better thread count")
    print_table(["", "modelzoo.tabnet", "pytorch-tabnet", "ratio"], lines)


if __name__ == "__main__":
    for part in chosen_parts(start, predict, one_row, tabnet):
        with scratch() as temporary:
            part(Path(temporary))
