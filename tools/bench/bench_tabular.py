"""Tables beside CatBoost and pytorch-tabnet: accuracy, synthetic sets, a table of 9 GB, and speed."""

import contextlib
import io
import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from bench_tabnet import BATCH, REAL_TABLES, WIDE, peer_settings
from catboost import CatBoostClassifier, CatBoostRegressor
from common import DATA, chosen_parts, print_table, scratch, zoo
from pytorch_tabnet.multitask import TabNetMultiTaskClassifier
from pytorch_tabnet.pretraining import TabNetPretrainer
from pytorch_tabnet.tab_model import TabNetClassifier, TabNetRegressor

Table: TypeAlias = pd.DataFrame
SPLITS = ("train", "valid", "test")


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        yield


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    with quiet():
        work()
    return time.perf_counter() - start


def catboost_predictions(tables: dict[str, Table], target: str, metric: str) -> Any:
    x = {split: table.drop(columns=target) for split, table in tables.items()}
    texts = list(x["train"].select_dtypes(exclude="number"))
    model = (CatBoostRegressor if metric == "rmse" else CatBoostClassifier)(
        verbose=0, allow_writing_files=False, cat_features=texts
    )
    model.fit(x["train"], tables["train"][target], eval_set=(x["valid"], tables["valid"][target]))
    return model.predict(x["test"]).ravel()


def peer_predictions(tables: dict[str, Table], target: str, metric: str) -> Any:
    """pytorch-tabnet's, on inputs that are imputed and standardised for it."""
    train = tables["train"].drop(columns=target)
    numbers = train.select_dtypes("number")
    texts = {name: sorted(train[name].unique()) for name in train if name not in numbers}

    def encode(table: Table) -> Any:
        codes = [pd.Index(known).get_indexer(table[name]) + 1 for name, known in texts.items()]
        scaled = (table[list(numbers)].fillna(numbers.median()) - numbers.mean()) / numbers.std().replace(
            0, 1
        )
        return np.column_stack([*codes, scaled]).astype(np.float32)

    y = {split: table[target].to_numpy() for split, table in tables.items()}
    centre, scale = (y["train"].mean(), y["train"].std()) if metric == "rmse" else (0, 1)
    if metric == "rmse":
        y = {split: ((values - centre) / scale)[:, None] for split, values in y.items()}
    model = (TabNetRegressor if metric == "rmse" else TabNetClassifier)(
        verbose=0, cat_idxs=list(range(len(texts))), cat_dims=[len(known) + 1 for known in texts.values()]
    )
    valid = [(encode(tables["valid"]), y["valid"])]
    with quiet():
        model.fit(encode(tables["train"]), y["train"], valid, compute_importance=False)
    predictions = model.predict(encode(tables["test"]))
    return predictions.ravel() * scale + centre if metric == "rmse" else predictions


def accuracy(folder: Path) -> None:
    """Default settings for all. Each picks its best iteration on valid, and zoo scores them all on test."""
    rows = []
    for name, target, metric in REAL_TABLES:
        files = {split: DATA / f"tabular/{name}/{split}.csv.gz" for split in SPLITS}
        data: dict[str, object] = {
            "data.train": files["train"],
            "data.valid": files["valid"],
            "data.target": target,
        }
        seconds = zoo("train", "tabular.tabm", "-o", folder / name, settings=data).seconds
        results = [(zoo("eval", folder / name, files["test"], "--json").json()[metric], seconds)]
        for predict in (catboost_predictions, peer_predictions):
            start = time.perf_counter()
            predictions = predict({split: pd.read_csv(file) for split, file in files.items()}, target, metric)
            seconds = time.perf_counter() - start
            Table({"prediction": predictions}).to_csv(folder / "peer.csv", index=False)
            scores = zoo("eval", folder / name, files["test"], "--predictions", folder / "peer.csv", "--json")
            results.append((scores.json()[metric], seconds))
        rows.append(
            [name, metric, *(f"{score:.{4 if score < 1 else 0}f} in {time:.0f} s" for score, time in results)]
        )
    print_table(["table", "metric", "tabular.tabm", "CatBoost", "pytorch-tabnet"], rows)


# Each set's two logits, the paper's AUC, and its n_steps, gamma and lambda_sparse.
SYNTHETIC = {
    "Syn1": ((0, 0), 0.682, 4, 2, 0.02),
    "Syn2": ((1, 1), 0.892, 4, 2, 0.01),
    "Syn3": ((2, 2), 0.897, 4, 2, 0.01),
    "Syn4": ((0, 1), 0.776, 5, 1.5, 0.005),
    "Syn5": ((0, 2), 0.789, 5, 1.5, 0.005),
    "Syn6": ((1, 2), 0.878, 5, 1.5, 0.005),
}
TRUE_FEATURES = ({"x1", "x2"}, {"x3", "x4", "x5", "x6"}, {"x7", "x8", "x9", "x10"})


def synthetic_table(logits: tuple[int, int], seed: int) -> Table:
    random = np.random.default_rng(seed)
    x = random.standard_normal((11, 10_000))
    choices = [
        x[0] * x[1],
        (x[2:6] ** 2).sum(0) - 4,
        -10 * np.sin(0.2 * x[6]) + abs(x[7]) + x[8] + np.exp(-x[9]) - 2.4,
    ]
    logit = np.where(x[10] < 0, choices[logits[0]], choices[logits[1]])
    y = random.random(10_000) < 1 / (1 + np.exp(logit))
    return Table(x.T, columns=[f"x{i}" for i in range(1, 12)]).assign(y=y.astype(int))


def synthetic(folder: Path) -> None:
    """The TabNet paper's six sets, with its networks. Weight decay and averaging replace its longer run."""
    rows = []
    for name, (logits, published, steps, gamma, sparsity) in SYNTHETIC.items():
        for seed, split in enumerate(SPLITS):
            synthetic_table(logits, seed).to_csv(folder / f"{split}.csv", index=False)
        settings: dict[str, object] = {
            "data.train": folder / "train.csv",
            "data.valid": folder / "valid.csv",
            "data.target": "y",
            "model.n_steps": steps,
            "model.gamma": gamma,
            "model.lambda_sparse": sparsity,
            "model.mask_type": "sparsemax",
            "model.virtual_batch_size": 100,
            "model.momentum": 0.3,
            "trainer.batch_size": 3000,
            "trainer.max_steps": 1000,
            "trainer.valid_every": 40,
            "trainer.monitor": "auc",
            "trainer.ema": 0.98,
            "optimizer.weight_decay": 1,
        }
        zoo("train", "tabular.tabnet", "-o", folder / name, settings=settings)
        auc = zoo("eval", folder / name, folder / "test.csv", "--json").json()["auc"]
        shares = pd.read_csv(io.StringIO(zoo("explain", folder / name, folder / "test.csv").out), index_col=0)
        true = (
            TRUE_FEATURES[logits[0]] | TRUE_FEATURES[logits[1]] | ({"x11"} if len(set(logits)) > 1 else set())
        )
        found = len(true & set(shares.index[: len(true)]))
        on_true = shares.loc[list(true), "importance"].sum()
        rows.append([name, f"{auc:.3f}", f"{published:.3f}", f"{found} of {len(true)}", f"{on_true:.1%}"])
    print_table(["set", "test AUC", "paper", "true features ranked first", "masks' weight on them"], rows)


def write_large_table(path: Path, rows: int, seed: int) -> None:
    """1,214 normal columns, sorted by a target that five of them tell of. At best, Pearson is 0.56."""
    random = np.random.default_rng(seed)
    y = np.sort(random.standard_normal(rows, dtype=np.float32))
    names = [*(f"x{i}" for i in range(1214)), "y"]
    schema = pa.schema((name, pa.float32()) for name in names)
    with pq.ParquetWriter(path, schema, use_dictionary=False, compression="none") as writer:
        for first in range(0, rows, 100_000):
            target = y[first : first + 100_000]
            x = random.standard_normal((1214, len(target)), dtype=np.float32)
            x[7::250] += 0.3 * target
            writer.write_table(pa.table([*x, target], names=names))


def scale(folder: Path) -> None:
    """One epoch of the wide TabNet, at a tenth of the rows and at all of them."""
    rows = []
    for part in (10, 1):
        with scratch() as own:
            train, valid = Path(own, "train.parquet"), Path(own, "valid.parquet")
            write_large_table(train, 1_914_562 // part, 0)
            write_large_table(valid, 476_390 // part, 1)
            settings = peer_settings(WIDE) | {"data.train": train, "data.valid": valid, "data.target": "y"}
            settings |= {"trainer.metrics": "pearson", "trainer.max_epochs": 1, "cache-dir": own}
            run = zoo(
                "train", "tabular.tabnet", "-o", folder / "run", "--overwrite", "--json", settings=settings
            )
            others = [
                zoo(name, folder / "run", valid, "-o", Path(own, "out.parquet"), "--cache-dir", own)
                for name in ("predict", "explain")
            ]
            summary = run.json()
            rows.append(
                [
                    f"{1_914_562 // part:,}",
                    *(f"{one.peak_mb:.0f}" for one in (run, *others)),
                    f"{summary['best']['pearson']:.3f}",
                    f"{run.seconds:.0f}",
                    f"{summary['examples_per_second']:,.0f}",
                ]
            )
    print_table(["rows", "train MB", "predict MB", "explain MB", "Pearson", "seconds", "loop, rows/s"], rows)


def scale_auto(folder: Path) -> None:
    """tabular.auto on the same table, in 600 MB and five minutes, reading it included."""
    with scratch() as own:
        train = Path(own, "train.parquet")
        write_large_table(train, 1_914_562, 0)
        settings: dict[str, object] = {"data.train": train, "data.target": "y", "cache-dir": own}
        settings |= {"memory": "600M", "trainer.max_time": "5m"}
        run = zoo("train", "tabular.auto", "-o", folder / "run", "--overwrite", settings=settings)
    print(run.out, f"{run.seconds:.0f} s, with a peak of {run.peak_mb:.0f} MB", sep="\n")


def peer_speed(work: Callable[[], object], rows: int) -> float:
    """Rows per second, with its better thread count."""
    speeds = []
    for threads in (1, *[len(os.sched_getaffinity(0))] * 2, 1):
        torch.set_num_threads(threads)
        speeds.append(rows / seconds_of(work))
    return max(speeds)


def speeds_at(folder: Path, columns: int, size: int, network: dict[str, Any]) -> Iterator[list[str]]:
    x = np.random.default_rng(0).standard_normal((size, columns), dtype=np.float32)
    y = (x[:, :2] > 0).astype(int)
    table = Table(x).add_prefix("x").assign(y0=y[:, 0], y1=y[:, 1])
    table.to_parquet(folder / "train.parquet")
    table[:BATCH].to_parquet(folder / "valid.parquet")
    copies = 12
    pd.concat([table.drop(columns="y1")] * copies).to_parquet(folder / "new.parquet", row_group_size=size)
    few, labels = x[: size // 8], y[: size // 8]

    def row(job: str, ours: float, work: Callable[[], object]) -> list[str]:
        theirs = peer_speed(work, len(few))
        return [str(columns), job, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"]

    def training(job: str, model: Any, peer_arguments: dict[str, Any], own: dict[str, object]) -> list[str]:
        settings = peer_settings(network) | {
            "data.train": folder / "train.parquet",
            "data.valid": folder / "valid.parquet",
        }
        settings |= {"trainer.max_epochs": copies, "data.target": "y0,y1"} | own
        if "model.pretraining_ratio" in own:
            del settings["model.lambda_sparse"]
        run = zoo("train", "tabular.tabnet", "-o", folder / "run", "--overwrite", settings=settings)
        return row(job, size * copies / run.seconds, lambda: model.fit(few, max_epochs=1, **peer_arguments))

    options = {"verbose": 0, **network}
    yield training("pretrain", TabNetPretrainer(**options), {}, {"model.pretraining_ratio": 0.5})
    several = {"y_train": labels, "compute_importance": False}
    yield training("two targets", TabNetMultiTaskClassifier(**options), several, {})
    peer = TabNetClassifier(**options)
    weighted = several | {"y_train": labels[:, 0], "weights": 1}
    yield training(
        "class weights",
        peer,
        weighted,
        {"data.target": "y0", "data.ignore": "y1", "data.class_weights": "balanced"},
    )

    with quiet():
        saved = peer.save_model(str(folder / "peer"))
    for job, command, work in (
        ("predict", "predict", peer.predict_proba),
        ("explain", "explain", peer.explain),
    ):
        seconds = min(
            zoo(command, saved, folder / "new.parquet", "-o", folder / "out.csv").seconds for _ in range(2)
        )
        yield row(f"{job}, its zip", size * copies / seconds, torch.no_grad()(lambda work=work: work(few)))


def speed(folder: Path) -> None:
    """zoo's whole commands on Parquet files, against the peer's calls on arrays in memory."""
    rows = [*speeds_at(folder, 54, 128 * BATCH, {}), *speeds_at(folder, 1214, 8 * BATCH, WIDE)]
    print_table(["columns", "work", "zoo, rows/s", "pytorch-tabnet", "ratio"], rows)


if __name__ == "__main__":
    for chosen in chosen_parts(accuracy, synthetic, scale, scale_auto, speed):
        print(chosen.__doc__, flush=True)
        with scratch() as scratch_folder:
            os.environ["ZOO_CACHE_DIR"] = scratch_folder
            chosen(Path(scratch_folder))
