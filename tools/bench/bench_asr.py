"""Speech recognition: speed beside PyTorch, WER on AN4, and Lingvo's model at full size.

usage: tools/dev bench asr [speed] [an4] [an4_at_once] [las] [full_size]
"""

import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jiwer
import numpy as np
import torch
from common import DATA, Finished, chosen_parts, print_table, scratch, zoo
from peer_training import (
    PlainNetwork,
    bucketed_batches,
    print_agreement,
    print_speeds,
    pytorch_ways,
    sinusoids,
    train,
    train_zoo,
    zoo_ways,
)
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

MODEL = "asr.conformer_small"
LAS = "asr.librispeech.Librispeech960Grapheme"
AN4 = DATA / "speech/an4"
TEST_SECONDS = 357
STEPS = 100
WARM_STEPS = 20
END = 1


def cached_utterances(path: Path) -> list[tuple[Tensor, Tensor]]:
    """The features and tokens in one of zoo's caches, so that both train on the same."""
    data, utterances = path.read_bytes(), []
    _, record_bytes, records, _ = np.frombuffer(data[-32:], np.uint64).tolist()
    for at in np.frombuffer(data, np.uint64, 3 * records, record_bytes)[::3].tolist():
        frames, bins, count = np.frombuffer(data, np.int64, 3, at).tolist()
        features = np.frombuffer(data, np.float16, frames * bins, at + 40).reshape(frames, bins)
        tokens = np.frombuffer(data, np.int64, count, at + 40 + features.nbytes)
        utterances.append((torch.tensor(features).float(), torch.tensor([*tokens, END])))
    return utterances


class PlainConformer(PlainNetwork):
    def subsample(self, features: Tensor) -> Tensor:
        first, second = (f"encoder.subsampler.{name}" for name in ("first", "second"))
        kernel = self.weights[f"{first}.weight"].view(32, 1, 3, 3).mT
        x = functional.conv2d(features[:, None], kernel, self.weights[f"{first}.bias"], 2).relu()
        kernel = self.weights[f"{second}.weight"].view(32, 3, 3, 32).permute(0, 3, 1, 2)
        return (
            functional.conv2d(x, kernel, self.weights[f"{second}.bias"], 2)
            .relu()
            .permute(0, 2, 3, 1)
            .flatten(2)
        )

    def convolve(self, name: str, x: Tensor, mask: Tensor) -> Tensor:
        gated = functional.glu(self.linear(f"{name}.gated", self.norm(f"{name}.norm", x))) * mask[..., None]
        taps = self.weights[f"{name}.taps"].T[:, None]
        mixed = functional.conv1d(gated.mT, taps, padding="same", groups=len(taps)).mT
        return self.drop(
            self.linear(f"{name}.output", functional.silu(self.norm(f"{name}.inner_norm", mixed)))
        )

    def loss(self, features: Tensor, frames: Tensor, targets: Tensor) -> Tensor:
        x = self.norm("encoder.input_norm", self.linear("encoder.input", self.subsample(features)))
        x = self.drop(x + sinusoids(x.shape[1], x.shape[2]))
        mask = torch.arange(x.shape[1]) < frames[:, None]
        for layer in self.layers("encoder"):
            x = x + self.self_attention(f"{layer}.attention", x, mask)
            x = x + self.convolve(f"{layer}.convolution", x, mask)
            x = x + self.feed_forward(f"{layer}.feed_forward", x)
        memory, lengths = self.norm("encoder.norm", x), (targets >= 0).sum(1)
        scores = self.linear("ctc", memory).log_softmax(2).transpose(0, 1)
        ctc = functional.ctc_loss(
            scores, targets.clamp_min(0), frames, lengths - 1, END, "sum", zero_infinity=True
        )
        return (ctc + self.decoder_loss(targets, END, memory, mask)) / (2 * lengths.sum())


def speed(folder: Path) -> None:
    """Without augmentation on either side."""
    common: dict[str, object] = {
        "data.train": AN4 / "train",
        "data.valid": AN4 / "train/fash",
        "cache-dir": folder,
        "trainer.metrics": "token_accuracy",
        "augment.speed": 0,
        "augment.frequency_masks": 0,
        "augment.time_masks": 0,
        "trainer.batch_seconds": 24,
    }
    zoo("train", MODEL, "-o", folder / "start", settings=common | {"trainer.max_steps": 1})
    utterances = cached_utterances(max((folder / "records").iterdir(), key=lambda path: path.stat().st_size))
    costs = [float(np.float32(len(features) / 100)) for features, _ in utterances]
    batches = bucketed_batches(costs, 24)[:STEPS]
    padded = []
    for batch in batches:
        whole = [torch.cat([x, x[-1:].expand(-len(x) % 4, -1)]) for x, _ in (utterances[i] for i in batch)]
        targets = pad_sequence([utterances[i][1] for i in batch], batch_first=True, padding_value=-1)
        padded.append(
            (pad_sequence(whole, batch_first=True), torch.tensor([len(x) // 4 - 1 for x in whole]), targets)
        )
    audio = sum(costs[i] for batch in batches[WARM_STEPS:] for i in batch)

    exact = PlainConformer(folder / "start/last", 4, 0)
    print_agreement(
        train_zoo(MODEL, folder, common, batches, 0, 20)[0],
        train(exact, lambda step: exact.loss(*padded[step]), 20)[0],
    )

    network = PlainConformer(folder / "start/last", 4, 0.1)
    seconds = zoo_ways(lambda own: train_zoo(MODEL, folder, common | own, batches, 0.1, STEPS)[1], WARM_STEPS)
    seconds |= pytorch_ways(network, network.loss, padded, WARM_STEPS)
    print_speeds("audio seconds/s", {name: audio / time for name, time in seconds.items()})


def train_on_an4(run: Path, model: str, settings: dict[str, object]) -> Finished:
    return zoo("train", model, "-o", run, "--json", settings={"data.train": AN4 / "train"} | settings)


def scored(run: Path, trained: Finished) -> list[float]:
    """Seconds, epochs, the held-out speakers' WER, the test set's by zoo and by jiwer, and speed."""
    predicted = zoo("predict", run, AN4 / "test")
    references = [
        line.split(" ", 1)[1]
        for path in sorted(AN4.glob("test/*/*/*.trans.txt"))
        for line in sorted(path.read_text().splitlines())
    ]
    by_jiwer = 100 * jiwer.wer(references, predicted.out.upper().split("\n")[:-1])
    wer = zoo("eval", run, AN4 / "test", "--json").json()["wer"]
    return [
        trained.seconds,
        trained.json()["epochs"],
        trained.json()["best"]["wer"],
        wer,
        by_jiwer,
        TEST_SECONDS / predicted.seconds,
    ]


def print_scores(rows: dict[str, list[float]]) -> None:
    header = ["AN4", "seconds", "epochs", "held-out WER", "test WER", "by jiwer", "times real time"]
    print_table(header, [[name, *(f"{value:.2f}" for value in row)] for name, row in rows.items()])


def three_seeds(folder: Path, at_once: int, settings: dict[str, object]) -> None:
    def one(seed: int) -> Finished:
        return train_on_an4(folder / str(seed), MODEL, settings | {"trainer.max_time": "15m", "seed": seed})

    with ThreadPoolExecutor(at_once) as pool:
        runs = list(pool.map(one, range(3)))
    rows = {f"seed {seed}": scored(folder / str(seed), run) for seed, run in enumerate(runs)}
    print_scores(rows | {"mean": [statistics.mean(column) for column in zip(*rows.values(), strict=True)]})


def an4(folder: Path) -> None:
    three_seeds(folder / "an4", 1, {})


def an4_at_once(folder: Path) -> None:
    """A harder test in a third of the time: the seeds share the cores."""
    three_seeds(folder / "an4_at_once", 3, {"threads": 1})


def las(folder: Path) -> None:
    settings: dict[str, object] = {
        "model.width": 96,
        "model.encoder_layers": 2,
        "model.embedding": 32,
        "model.attention": 64,
        "model.ctc_weight": 0.5,
        "model.dropout": 0.1,
        "features.kind": "centred",
        "features.bins": 40,
        "augment.speed": 0.1,
        "data.holdout": 0.05,
        "trainer.batch_size": 8,
        "trainer.max_epochs": 30,
        "trainer.valid_every": 1000,
        "optimizer.lr": 0.002,
        "optimizer.schedule": "linear",
        "optimizer.hold": 0.4,
        "optimizer.weight_noise": "none",
    }
    print_scores({"reduced LAS": scored(folder / "las", train_on_an4(folder / "las", LAS, settings))})


def full_size(folder: Path) -> None:
    speech = DATA / "speech/librispeech"
    settings: dict[str, object] = {
        "data.train": speech / "test-other",
        "data.valid": speech / "test-clean/61",
        "memory": "8G",
        "trainer.max_steps": 2,
        "trainer.metrics": "token_accuracy",
        "trainer.keep_last": 1,
    }
    run = zoo("train", LAS, "-o", folder / "full", "--json", settings=settings)
    print(*re.findall(r"^(?:Model|Plan|A batch|\d+%, .* left).*", run.log, re.MULTILINE), sep="\n")
    steps, discarded = run.json()["steps"], run.json()["discarded_steps"]
    print(f"{steps} steps, {discarded} discarded, in {run.seconds:.0f} s; peak {run.peak_mb:,.0f} MB\n")
    if discarded:
        raise SystemExit("The full-size model discards its updates.")


if __name__ == "__main__":
    with scratch() as temporary:
        for part in chosen_parts(speed, an4, an4_at_once, las, full_size):
            part(Path(temporary))
