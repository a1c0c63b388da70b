"""Training speed on one device beside PyTorch, on generated data. A part of the GPU check."""

import contextlib
import io
import random
import subprocess
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from common import command, history, print_table
from peer_training import OPTIMIZER, PlainTranslator, bucketed_batches, updater
from torch.nn.utils.rnn import pad_sequence

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
WIDE = {"n_steps": 7, "gamma": 2, "n_shared": 3, "n_independent": 4, "mask_type": "entmax"}


def zoo_speed(model: str, run: Path, settings: dict[str, object], steps: int) -> float:
    """Examples per second over the second half of the steps."""
    own = {"trainer.max_steps": steps, "trainer.log_every": steps // 2, "trainer.valid_every": steps}
    own |= {"trainer.valid_examples": 20}
    settings = settings | own | {"trainer.save_every": "1h", "trainer.metrics": "loss"}
    words = command("train", model, "-o", run, "--overwrite", settings=settings)
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return float(history(run)[-1]["examples_per_second"])


def translation(device: str, folder: Path, size: str, tokens: int, precision: str) -> list[str]:
    """The same network, batches and optimiser. PyTorch has its batches on the device, and a warm-up."""
    heads, dropout, vocabulary = (4, 0.2, 8000) if size == "small" else (8, 0.1, 32000)
    steps = 4 if device == "cpu" else 80
    draw = random.Random(0)
    lengths = [draw.randint(5, 45) for _ in range(tokens * steps // 20)]
    words = range(vocabulary - 3)
    sides = [[draw.choices(words, k=max(n + draw.randint(-3, 3), 1)) for n in lengths] for _ in range(2)]
    for name, lines in zip(("source", "target"), sides, strict=True):
        (folder / name).write_text("".join(" ".join(f"w{word}" for word in line) + "\n" for line in lines))
        (folder / f"valid.{name}").write_text("w1 w2\n" * 20)
    (folder / "vocabulary").write_text("".join(f"w{word}\n" for word in words))

    settings = OPTIMIZER | {"device": device, "precision": precision, "vocab.source": folder / "vocabulary"}
    for name in ("source", "target"):
        settings |= {f"data.train.{name}": folder / name, f"data.valid.{name}": folder / f"valid.{name}"}
    settings |= {"trainer.batch_tokens": tokens, "trainer.accumulate": 1, "trainer.average": "none"}
    settings |= {"model.attention_dropout": 0, "model.feed_forward_dropout": 0}
    ours = zoo_speed(f"nmt.transformer_{size}", folder / "run", settings, steps)

    costs = [max(len(a), len(b)) + 1 for a, b in zip(*sides, strict=True)]
    batches = bucketed_batches(costs, tokens)[steps // 2 : steps]
    padded = [
        [pad_sequence([torch.tensor([*side[i], 0]) for i in batch], True, -1).to(device) for side in sides]
        for batch in batches
    ]
    torch.backends.cuda.enable_cudnn_sdp(False)  # It compiles for each new shape, which zoo avoids too.
    network = PlainTranslator(folder / "run/last", heads, dropout, device)
    update = updater(network)
    for _ in range(2):
        start = time.perf_counter()
        for sources, targets in padded:
            with torch.autocast(sources.device.type, TYPES[precision], enabled=precision != "fp32"):
                loss = network.loss(sources, targets, 0)
            update(loss)
        loss.item()
    theirs = sum(map(len, batches)) / (time.perf_counter() - start)
    return [f"nmt.transformer_{size}, {tokens:,} tokens", precision, *compared(ours, theirs)]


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


def tabnet(device: str, folder: Path, columns: int, network: dict[str, object]) -> list[str]:
    """Beside pytorch-tabnet, if that is installed, in its batches of 1,024."""
    x = torch.randn((2 if device == "cpu" else 16) * 1024, columns + 1)
    for name, rows in (("train.csv", x), ("valid.csv", x[:20])):
        lines = [[f"x{i}" for i in range(columns + 1)], *([f"{v:.3f}" for v in row] for row in rows.tolist())]
        (folder / name).write_text("".join(",".join(line) + "\n" for line in lines))
    peers = {
        "n_d": 8,
        "n_a": 8,
        "n_steps": 3,
        "gamma": 1.3,
        "n_shared": 2,
        "n_independent": 2,
        "mask_type": "sparsemax",
    }
    settings = {f"model.{key}": value for key, value in (peers | network).items()}
    settings |= {"data.train": folder / "train.csv", "data.valid": folder / "valid.csv", "data.target": "x0"}
    settings |= {
        "device": device,
        "trainer.batch_size": 1024,
        "trainer.ema": "none",
        "model.virtual_batch_size": 128,
    }
    ours = zoo_speed("tabular.tabnet", folder / "run", settings, 40 if device == "cpu" else 1000)
    return [f"tabular.tabnet, {columns:,} columns", "fp32", *compared(ours, tabnet_peer(device, x, network))]


def compared(ours: float, theirs: float | None) -> list[str]:
    return [
        f"{ours:,.0f}",
        *([f"{theirs:,.0f}", f"{ours / theirs:.2f}"] if theirs else ["not installed", ""]),
    ]


def speed(device: str, folder: Path, _pool: ThreadPoolExecutor) -> bool:
    runs = [("small", 2000, "fp32")]
    if device != "cpu":
        short = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
        runs += [("small", 2000, short), ("base", 12500, "fp32"), ("base", 12500, short)]
    rows = [translation(device, folder, *run) for run in runs]
    rows += [tabnet(device, folder, 54, {}), tabnet(device, folder, 1214, WIDE)]
    print_table(["training", "precision", "zoo, examples/s", "PyTorch", "ratio"], rows)
    return True
