"""Training speed on one device beside PyTorch, on generated data. Parts of the GPU check."""

import contextlib
import io
import random
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import peer_tabm
import torch
from common import history, print_table, zoo
from peer_training import OPTIMIZER, PlainTranslator, best_of_eager_and_compiled, bucketed_batches, updater
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
Sides = list[list[list[int]]]
HEADS_AND_DROPOUT = {"small": (4, 0.2), "base": (8, 0.1), "big": (16, 0.1)}
WIDE = {"n_steps": 7, "gamma": 2, "n_shared": 3, "n_independent": 4, "mask_type": "entmax"}


def zoo_speed(model: str, run: Path, settings: dict[str, object], steps: int) -> float:
    """Examples per second over the second half of the steps."""
    own = {"trainer.max_steps": steps, "trainer.log_every": steps // 2, "trainer.valid_every": steps}
    own |= {"trainer.valid_examples": 20}
    settings = settings | own | {"trainer.save_every": "1h", "trainer.metrics": "loss"}
    zoo("train", model, "-o", run, "--overwrite", settings=settings)
    return float(history(run)[-1]["examples_per_second"])


def translation_job(
    device: str, folder: Path, size: str, tokens: int, steps: int
) -> tuple[dict[str, object], Sides]:
    """Writes a corpus, and gives zoo's settings for it."""
    vocabulary = 8000 if size == "small" else 32000
    draw = random.Random(0)
    lengths = [draw.randint(5, 45) for _ in range(tokens * steps // 20)]
    words = range(vocabulary - 3)
    sides = [[draw.choices(words, k=max(n + draw.randint(-3, 3), 1)) for n in lengths] for _ in range(2)]
    for name, lines in zip(("source", "target"), sides, strict=True):
        (folder / name).write_text("".join(" ".join(f"w{word}" for word in line) + "\n" for line in lines))
        (folder / f"valid.{name}").write_text("w1 w2\n" * 20)
    (folder / "vocabulary").write_text("".join(f"w{word}\n" for word in words))

    settings = OPTIMIZER | {"device": device, "vocab.source": folder / "vocabulary"}
    for name in ("source", "target"):
        settings |= {f"data.train.{name}": folder / name, f"data.valid.{name}": folder / f"valid.{name}"}
    settings |= {"trainer.batch_tokens": tokens, "trainer.average": "none"}
    settings |= {"model.attention_dropout": 0, "model.feed_forward_dropout": 0}
    return settings | {"model.dropout": HEADS_AND_DROPOUT[size][1]}, sides


def operations(network: PlainTranslator, sources: int, targets: int) -> float:
    """Of the matrix products in training on so many tokens, but for attention's own."""

    def tokens_through(name: str) -> int:
        return sources if name.startswith("encoder") or "keys_values" in name else targets

    return sum(6.0 * w.numel() * tokens_through(name) for name, w in network.weights.items() if w.dim() == 2)


def translation(device: str, folder: Path, size: str, tokens: int, precision: str) -> list[str]:
    """The same network, batches and optimiser. PyTorch has its batches on the device, and a warm-up."""
    steps = 4 if device == "cpu" else 400 if size == "small" else 48
    settings, sides = translation_job(device, folder, size, tokens, steps)
    ours = zoo_speed(f"nmt.transformer_{size}", folder / "run", settings | {"precision": precision}, steps)

    costs = [max(len(a), len(b)) + 1 for a, b in zip(*sides, strict=True)]
    batches = bucketed_batches(costs, tokens)[steps // 2 : steps]
    padded = [
        [pad_sequence([torch.tensor([*side[i], 0]) for i in batch], True, -1).to(device) for side in sides]
        for batch in batches
    ]
    torch.backends.cuda.enable_cudnn_sdp(False)  # It compiles for each new shape, which zoo avoids too.
    network = PlainTranslator(folder / "run/last", *HEADS_AND_DROPOUT[size], device)
    update = updater(network)

    def seconds(loss_of: Callable[[Tensor, Tensor, int], Tensor]) -> float:
        start = time.perf_counter()
        for sources, targets in padded:
            with torch.autocast(sources.device.type, TYPES[precision], enabled=precision != "fp32"):
                loss = loss_of(sources, targets, 0)
            update(loss)
        loss.item()
        return time.perf_counter() - start

    examples = sum(map(len, batches))
    # Compiling takes a minute or more, so it is kept for the sizes that have a floor.
    theirs = examples / best_of_eager_and_compiled(
        seconds, network.loss, dynamic=True, disable=size == "small"
    )
    work = operations(network, *(sum(len(side[i]) + 1 for batch in batches for i in batch) for side in sides))
    name = f"nmt.transformer_{size}, {tokens:,} tokens"
    return [name, precision, *compared(ours, theirs), f"{1e-12 * work * ours / examples:,.2f}"]


def tabnet_peer(device: str, x: torch.Tensor, network: dict[str, object]) -> float | None:
    try:
        from pytorch_tabnet.tab_model import TabNetRegressor
    except ImportError:
        return None
    model = TabNetRegressor(verbose=0, device_name=device.split(":")[0], **network)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        for _ in range(2):
            start = time.perf_counter()
            model.fit(
                x[:, 1:].numpy(), x[:, :1].numpy(), max_epochs=1, warm_start=True, compute_importance=False
            )
    return len(x) / (time.perf_counter() - start)


def write_table(device: str, folder: Path, columns: int) -> tuple[Tensor, dict[str, object]]:
    """Its rows, with the target first, and zoo's settings for it."""
    x = torch.randn((2 if device == "cpu" else 16) * 1024, columns + 1)
    for name, rows in (("train.csv", x), ("valid.csv", x[:20])):
        lines = [[f"x{i}" for i in range(columns + 1)], *([f"{v:.3f}" for v in row] for row in rows.tolist())]
        (folder / name).write_text("".join(",".join(line) + "\n" for line in lines))
    files = {"data.train": folder / "train.csv", "data.valid": folder / "valid.csv"}
    return x, {
        **files,
        "data.target": "x0",
        "device": device,
        "trainer.ema": "none",
        "trainer.max_epochs": "none",
    }


def tabm(device: str, folder: Path, members: int, width: int) -> list[str]:
    _, settings = write_table(device, folder, 54)
    settings |= {"model.members": members, "model.width": width, "model.dropout": 0.1}
    steps = 20 if device == "cpu" else 1000
    ours = zoo_speed("tabular.tabm", folder / "run", settings, steps)
    theirs = peer_tabm.rows_per_second(device, 54, members, width, 256, steps // 4)
    return [f"tabular.tabm, {members} members of {width}", "fp32", *compared(ours, theirs), ""]


def tabnet(device: str, folder: Path, columns: int, network: dict[str, object]) -> list[str]:
    """Beside pytorch-tabnet, if that is installed, in its batches of 1,024."""
    x, settings = write_table(device, folder, columns)
    peers = {
        "n_d": 8,
        "n_a": 8,
        "n_steps": 3,
        "gamma": 1.3,
        "n_shared": 2,
        "n_independent": 2,
        "mask_type": "sparsemax",
    }
    settings |= {f"model.{key}": value for key, value in (peers | network).items()}
    settings |= {"trainer.batch_size": 1024, "model.virtual_batch_size": 128}
    ours = zoo_speed("tabular.tabnet", folder / "run", settings, 40 if device == "cpu" else 1000)
    return [
        f"tabular.tabnet, {columns:,} columns",
        "fp32",
        *compared(ours, tabnet_peer(device, x, network)),
        "",
    ]


def compared(ours: float, theirs: float | None) -> list[str]:
    return [
        f"{ours:,.0f}",
        *([f"{theirs:,.0f}", f"{ours / theirs:.2f}"] if theirs else ["not installed", ""]),
    ]


def half_precision(device: str) -> str:
    if device == "cpu":
        return "fp32"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"


def print_speeds(rows: list[list[str]]) -> bool:
    print_table(["training", "precision", "zoo, examples/s", "PyTorch", "ratio", "zoo, TFLOP/s"], rows)
    return True


def tables(device: str, folder: Path, _pool: ThreadPoolExecutor) -> bool:
    rows = [tabnet(device, folder, 54, {}), tabnet(device, folder, 1214, WIDE), tabm(device, folder, 8, 128)]
    return print_speeds(rows)


def transformers(device: str, folder: Path, _pool: ThreadPoolExecutor) -> bool:
    sizes = {"small": 2000} if device == "cpu" else {"small": 2000, "base": 25000, "big": 25000}
    # Each as it ends, since time may run out.
    return all(
        print_speeds([translation(device, folder, *run, half_precision(device))]) for run in sizes.items()
    )


def profile(device: str, folder: Path, _pool: ThreadPoolExecutor) -> bool:
    size, tokens = ("small", 500) if device == "cpu" else ("base", 25000)
    settings, _ = translation_job(device, folder, size, tokens, 21)
    settings |= {"trainer.max_steps": 21, "trainer.metrics": "loss"}
    done = zoo(
        "train",
        f"nmt.transformer_{size}",
        "-o",
        folder / "run",
        "--overwrite",
        "--profile",
        settings=settings,
    )
    print(done.log[done.log.index("Profile of") : done.log.index("Open ")], flush=True)
    return True
