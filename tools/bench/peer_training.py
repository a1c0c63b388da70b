"""What the plain PyTorch loops share: zoo's batches, Transformer layers under zoo's names, and the loop."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from common import history, print_table, processor, zoo
from torch import Tensor, nn
from torch.nn import functional

WORD = 2**64


def shuffled(count: int, keys: Sequence[int]) -> list[int]:
    """As zoo::Random(keys).shuffle."""
    state = 0

    def draw() -> int:
        nonlocal state
        bits = state = (state + 0x9E3779B97F4A7C15) % WORD
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % WORD
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % WORD
        return bits ^ bits >> 31

    for key in keys:
        state = draw() ^ key
    items = list(range(count))
    for left in range(count, 1, -1):
        other = int((draw() >> 11) * 2**-53 * left)
        items[left - 1], items[other] = items[other], items[left - 1]
    return items


def bucketed_batches(costs: Sequence[float], size: float) -> list[list[int]]:
    """The first epoch's batches under trainer.bucketing, with seed 0."""
    order = shuffled(len(costs), (0, 0, 0))
    batches: list[list[int]] = []
    begin = end = 0
    while begin < len(order):
        total = 0.0
        while end < len(order) and total < 64 * size:
            total += costs[order[end]]
            end += 1
        batches.append([])
        for example in sorted(order[begin:end], key=costs.__getitem__):
            if batches[-1] and (len(batches[-1]) + 1) * costs[example] > size:
                batches.append([])
            batches[-1].append(example)
        begin = end
    return [batches[index] for index in shuffled(len(batches), (0, 0, 1))]


def float_weights(file: Path) -> dict[str, Tensor]:
    """Of a safetensors file, without that package, which the GPU check may not count on."""
    data = bytearray(file.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    body = torch.frombuffer(data, dtype=torch.uint8, offset=start)
    return {
        name: body[slice(*entry["data_offsets"])].view(torch.float32).reshape(entry["shape"]).clone()
        for name, entry in json.loads(data[8:start]).items()
        if entry["dtype"] == "F32"
    }


@cache
def sinusoids(count: int, width: int, device: torch.device | None = None) -> Tensor:
    angles = torch.arange(count)[:, None] / 10000 ** (torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], 1).to(device)


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """As a convolution, which is how PyTorch trains with oneDNN in place of MKL."""
    image = x.reshape(1, -1, 1, x.shape[-1]).permute(0, 3, 1, 2)
    product = functional.conv2d(image, weight[:, :, None, None], bias)
    return product.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


class PlainNetwork:
    """Pre-norm layers over padded batches, on the weights of a zoo checkpoint."""

    def __init__(self, checkpoint: Path, heads: int, dropout: float, device: str = "cpu") -> None:
        self.weights = {
            name.replace("decoder.stack", "decoder").replace("decoder.embedding", "embedding"): nn.Parameter(
                value.to(device)
            )
            for name, value in float_weights(checkpoint / "model.safetensors").items()
        }
        self.heads = heads
        self.rate = dropout
        self.product: Callable[[Tensor, Tensor, Tensor], Tensor] = functional.linear

    def drop(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self.rate)

    def linear(self, name: str, x: Tensor) -> Tensor:
        return self.product(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(
            x, x.shape[-1:], self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        )

    def attend(self, name: str, parts: Sequence[Tensor], mask: Tensor | None) -> Tensor:
        """`mask` [batch, keys] is true for real keys; without one, attention is causal."""
        heads = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        keys = None if mask is None else mask[:, None, None]
        context = functional.scaled_dot_product_attention(*heads, attn_mask=keys, is_causal=mask is None)
        return self.drop(self.linear(f"{name}.output", context.transpose(1, 2).flatten(2)))

    def self_attention(self, name: str, x: Tensor, mask: Tensor | None) -> Tensor:
        return self.attend(
            name, self.linear(f"{name}.projection", self.norm(f"{name}.norm", x)).chunk(3, 2), mask
        )

    def feed_forward(self, name: str, x: Tensor) -> Tensor:
        hidden = functional.relu(self.linear(f"{name}.inner", self.norm(f"{name}.norm", x)))
        return self.drop(self.linear(f"{name}.outer", hidden))

    def layers(self, stack: str) -> Iterator[str]:
        count = len({name.split(".")[1] for name in self.weights if name.startswith(f"{stack}.layer")})
        return (f"{stack}.layer{index}" for index in range(count))

    def embed(self, tokens: Tensor) -> Tensor:
        table = self.weights["embedding.weight"]
        width = table.shape[1]
        return self.drop(
            functional.embedding(tokens, table) * math.sqrt(width)
            + sinusoids(tokens.shape[1], width, table.device)
        )

    def decoder_loss(self, targets: Tensor, end: int, memory: Tensor, mask: Tensor) -> Tensor:
        """Summed over `targets`, which are padded with -1. On the CPU only real tokens are projected."""
        x = self.embed(functional.pad(targets[:, :-1].clamp_min(0), (1, 0), value=end))
        for layer in self.layers("decoder"):
            x = x + self.self_attention(f"{layer}.attention", x, None)
            cross = f"{layer}.cross_attention"
            queries = self.linear(f"{cross}.queries", self.norm(f"{cross}.norm", x))
            x = x + self.attend(
                cross, [queries, *self.linear(f"{cross}.keys_values", memory).chunk(2, 2)], mask
            )
            x = x + self.feed_forward(f"{layer}.feed_forward", x)
        states = self.norm("decoder.norm", x)
        if states.is_cpu:  # On a GPU, picking them would make the host wait.
            states, targets = states[targets >= 0], targets[targets >= 0]
        output = self.weights.get("decoder.output.weight", self.weights["embedding.weight"])
        logits = self.product(states, output, self.weights["decoder.output.bias"])
        return functional.cross_entropy(
            logits.flatten(0, -2), targets.flatten(), ignore_index=-1, reduction="sum", label_smoothing=0.1
        )


class PlainTranslator(PlainNetwork):
    def loss(self, sources: Tensor, targets: Tensor, end: int) -> Tensor:
        mask = sources >= 0
        x = self.embed(sources.clamp_min(0))
        for layer in self.layers("encoder"):
            x = x + self.self_attention(f"{layer}.attention", x, mask)
            x = x + self.feed_forward(f"{layer}.feed_forward", x)
        return self.decoder_loss(targets, end, self.norm("encoder.norm", x), mask) / (targets >= 0).sum()


# The peer's loop, as zoo's settings.
OPTIMIZER: dict[str, object] = {
    "optimizer.name": "adamw",
    "optimizer.lr": 0.001,
    "optimizer.beta2": 0.98,
    "optimizer.weight_decay": 0.05,
    "optimizer.clip_norm": 1,
    "optimizer.schedule": "constant",
    "optimizer.warmup_steps": 0,
    "trainer.bucketing": True,
    "trainer.log_every": 1,
    "trainer.ema": "none",
}


def train_zoo(
    model: str,
    folder: Path,
    settings: dict[str, object],
    batches: list[list[int]],
    dropout: float,
    steps: int,
) -> tuple[list[float], list[float]]:
    """As `train`, from the weights in folder/start."""
    own = {"trainer.init_from": folder / "start/last", "trainer.max_steps": steps, "model.dropout": dropout}
    zoo("train", model, "-o", folder / "run", "--overwrite", settings=settings | OPTIMIZER | own)
    lines = history(folder / "run")
    seconds = [len(batch) / line["examples_per_second"] for batch, line in zip(batches, lines, strict=False)]
    return [line["loss"] for line in lines], seconds


def print_agreement(ours: list[float], theirs: list[float]) -> None:
    difference = max(abs(a - b) / b for a, b in zip(ours, theirs, strict=True))
    print(
        f"Without dropout, {len(ours)} steps end at loss {ours[-1]:.5f} and PyTorch's at {theirs[-1]:.5f}; "
        f"no step differs by more than {difference:.1e} of its loss.\n"
    )


def updater(network: PlainNetwork) -> Callable[[Tensor], None]:
    """A function that makes one update from a loss."""
    weights = list(network.weights.values())
    groups = [
        {"params": [weight for weight in weights if weight.dim() >= 2], "weight_decay": 0.05},
        {"params": [weight for weight in weights if weight.dim() < 2], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=0.001, betas=(0.9, 0.98), fused=True)

    def update(loss: Tensor) -> None:
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1, foreach=True)
        optimizer.step()

    return update


def train(
    network: PlainNetwork, loss_of: Callable[[int], Tensor], steps: int
) -> tuple[list[float], list[float]]:
    """Each step's loss and seconds."""
    update = updater(network)
    losses, seconds = [], []
    for step in range(steps):
        start = time.perf_counter()
        loss = loss_of(step)
        update(loss)
        losses.append(loss.item())
        seconds.append(time.perf_counter() - start)
    return losses, seconds


def best_of_eager_and_compiled(
    seconds: Callable[[Callable[..., Tensor]], float], loss: Callable[..., Tensor], **compiling: Any
) -> float:
    """The least seconds of two rounds each, the first of which warms up."""
    eager = min(seconds(loss), seconds(loss))
    try:
        compiled = torch.compile(loss, **compiling)
        return min(eager, seconds(compiled), seconds(compiled))
    except RuntimeError as error:
        print(f"torch.compile failed, so PyTorch's next figure is eager: {str(error)[:300]}", flush=True)
        return eager


def pytorch_ways(
    network: PlainNetwork, loss: Callable[..., Tensor], batches: Sequence[Sequence[object]], warm_steps: int
) -> dict[str, float]:
    """Seconds for the batches after `warm_steps`: with each library, and compiled."""

    def seconds(function: Callable[..., Tensor]) -> float:
        rounds = (train(network, lambda step: function(*batches[step]), len(batches)) for _ in range(2))
        return min(sum(times[warm_steps:]) for _, times in rounds)

    network.product = onednn_linear
    found = {"PyTorch, oneDNN": seconds(loss)}
    network.product = functional.linear  # The compiler fails on those convolutions when shapes vary.
    found["PyTorch, MKL"] = seconds(loss)
    found["PyTorch, MKL, compiled"] = seconds(torch.compile(loss, dynamic=True))
    return found


def zoo_ways(run: Callable[[dict[str, object]], list[float]], warm_steps: int) -> dict[str, float]:
    """Seconds as for `pytorch_ways`, in each precision that this processor has. `run` gives every step's."""
    precisions = ["fp32", "bf16"] if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else ["fp32"]
    return {
        f"zoo, {precision}": min(sum(run({"precision": precision})[warm_steps:]) for _ in range(2))
        for precision in precisions
    }


def print_speeds(unit: str, speeds: dict[str, float]) -> None:
    best = max(speed for name, speed in speeds.items() if name.startswith("PyTorch"))
    print_table(
        [f"training on {processor()}", unit, "times PyTorch's best"],
        [[name, f"{speed:,.0f}", f"{speed / best:.2f}"] for name, speed in speeds.items()],
    )
