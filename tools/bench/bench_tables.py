"""tabular.auto on a suite of everyday tables, beside default CatBoost and AutoGluon.

The parts `ample` and `equal` allow ten times CatBoost's time, and that time itself, and give zoo the rows of
train and valid as one set. Two more run only when they are named: `train_alone`, which keeps valid from zoo,
and `autogluon`, which installs gigabytes. ZOO_TABLES may list the tables to use.
"""

import csv
import functools
import os
import subprocess
import sys
import time
import venv
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from common import DATA, NO_GPU, chosen_parts, print_table, processor, scratch, zoo

SUITE = DATA / "tabular/suite"
AUTOGLUON = "autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3"
LEVEL = 0.9


@dataclass(frozen=True)
class Table:
    name: str
    target: str
    task: str
    date: str
    text: str

    def file(self, split: str) -> Path:
        return SUITE / self.name / f"{split}.csv.gz"

    def read(self, split: str) -> Any:
        return pd.read_csv(
            self.file(split),
            keep_default_na=False,
            na_values=["", "NA"],
            dtype={self.target: float if self.task == "regression" else str},
        )


@dataclass
class Result:
    error: float
    seconds: float


def tables() -> list[Table]:
    wanted = os.environ.get("ZOO_TABLES", "").replace(",", " ").split()
    with (SUITE / "index.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    return [
        Table(row["name"], row["target"], row["task"], row["date"], row["text"])
        for row in rows
        if not wanted or row["name"] in wanted
    ]


def error_of(table: Table, predicted: Any) -> float:
    """RMSE or log loss on the test rows, of a frame with the columns that zoo writes."""
    truth = table.read("test")[table.target]
    if table.task == "regression":
        return float(np.sqrt(np.mean((predicted["prediction"].to_numpy() - truth.to_numpy()) ** 2)))
    chances = [predicted[f"probability_{label}"].iloc[row] for row, label in enumerate(truth)]
    return float(-np.mean(np.log(np.clip(chances, 1e-15, 1))))


def catboost_inputs(table: Table, split: str) -> tuple[Any, Any]:
    frame = table.read(split)
    labels = frame.pop(table.target)
    for name in filter(None, table.date.split(",")):
        dates = pd.to_datetime(frame[name])
        frame[name] = (dates - pd.Timestamp(0)).dt.days
        for part in ("year", "month", "day", "day_of_week", "day_of_year"):
            frame[f"{name}_{part}"] = getattr(dates.dt, part)
    words = list(frame.select_dtypes(exclude="number"))
    frame[words] = frame[words].fillna("").astype(object)
    return frame, labels


@functools.cache
def catboost(table: Table) -> Result:
    """It learns from train, and picks its best iteration on valid. Only that is timed."""
    train, valid, test = (catboost_inputs(table, split) for split in ("train", "valid", "test"))
    texts = list(filter(None, table.text.split(",")))
    model = (CatBoostRegressor if table.task == "regression" else CatBoostClassifier)(
        verbose=0,
        allow_writing_files=False,
        text_features=texts or None,
        cat_features=[name for name in train[0].select_dtypes(exclude="number") if name not in texts],
    )
    start = time.perf_counter()
    model.fit(*train, eval_set=valid)
    seconds = time.perf_counter() - start
    if table.task == "regression":
        return Result(error_of(table, pd.DataFrame({"prediction": model.predict(test[0])})), seconds)
    columns = [f"probability_{label}" for label in model.classes_]
    return Result(error_of(table, pd.DataFrame(model.predict_proba(test[0]), columns=columns)), seconds)


def auto(table: Table, limit: float, folder: Path, splits: tuple[str, ...]) -> tuple[Result, str]:
    """The whole command is timed. Also gives the intervals' coverage."""
    run, output = folder / table.name, folder / "predictions.csv"
    settings: dict[str, object] = {
        "data.target": table.target,
        "data.task": table.task,
        "trainer.max_time": f"{limit:.2f}s",
        "cache-dir": folder / f"cache-{limit}-{len(splits)}",
    }
    files = [f"--data.train={table.file(split)}" for split in splits]
    seconds = zoo("train", "tabular.auto", *files, "-o", run, "--overwrite", settings=settings).seconds
    interval: dict[str, object] = {"predict.interval": LEVEL} if table.task == "regression" else {}
    zoo("predict", run, table.file("test"), "-o", output, settings=interval)
    predicted = pd.read_csv(output)
    coverage = ""
    if interval:
        truth = table.read("test")[table.target]
        coverage = f"{truth.between(predicted['lower'], predicted['upper']).mean():.1%} of {len(truth):,}"
    return Result(error_of(table, predicted), seconds), coverage


def compare(name: str, results: dict[Table, tuple[Result, str]], remark: str = "") -> None:
    ratios = {table: own.error / catboost(table).error for table, (own, _) in results.items()}
    rows = [
        [
            table.name,
            f"{catboost(table).error:.5g}",
            f"{catboost(table).seconds:.1f}",
            f"{own.error:.5g}",
            f"{own.seconds:.1f}",
            f"{ratios[table]:.3f}",
            f"{own.seconds / catboost(table).seconds:.2f}",
            note,
        ]
        for table, (own, note) in results.items()
    ]
    print_table(["table", "CatBoost", "s", name, "s", "error ratio", "time ratio", remark], rows)
    wins = sum(ratio < 1 for ratio in ratios.values())
    mean = geometric_mean(ratios.values())
    print(f"{name} has the lower error on {wins} of {len(ratios)}; geometric mean {mean:.3f}\n", flush=True)


def race(times: float, folder: Path, splits: tuple[str, ...] = ("train", "valid")) -> None:
    results = {table: auto(table, times * catboost(table).seconds, folder, splits) for table in tables()}
    compare("tabular.auto", results, f"{LEVEL:.0%} intervals cover")


def ample(folder: Path) -> None:
    race(10, folder)


def equal(folder: Path) -> None:
    race(1, folder)


def train_alone(folder: Path) -> None:
    race(10, folder, ("train",))


def autogluon(folder: Path) -> None:
    """In an environment of its own, since it wants other versions of NumPy and pandas."""
    environment = Path(os.environ["ZOO_DEV_CACHE"]) / "autogluon"
    if not environment.exists():
        venv.create(environment, with_pip=True)
    subprocess.run([environment / "bin/pip", "install", "--quiet", AUTOGLUON, "torch==2.11.0"], check=True)
    results = {}
    for table in tables():
        limit, output = 10 * catboost(table).seconds, folder / "predictions.csv"
        words = [
            SUITE / table.name,
            table.target,
            table.task,
            limit,
            folder / f"autogluon-{table.name}",
            output,
        ]
        peer = [environment / "bin/python", Path(__file__).with_name("peer_autogluon.py"), *words]
        printed = subprocess.check_output(list(map(str, peer)), env=os.environ | NO_GPU, text=True)
        if not printed.strip():
            print(f"AutoGluon finished no model of {table.name} in {limit:.0f} s", flush=True)
            continue
        result = Result(error_of(table, pd.read_csv(output)), float(printed.split()[-1]))
        print(table.name, result, flush=True)
        results[table] = result, ""
    compare("AutoGluon", results)


def main() -> None:
    print(processor(), flush=True)
    with scratch() as folder:
        for part in chosen_parts(equal, ample, train_alone, autogluon) if sys.argv[1:] else (equal, ample):
            part(Path(folder))


if __name__ == "__main__":
    main()
