"""tabular.tabm's network and update in plain PyTorch, for numbers alone."""

import time
from collections.abc import Callable

import torch
from peer_training import best_of_eager_and_compiled
from torch import Tensor, nn
from torch.nn import functional


class PlainTabM(nn.Module):  # type: ignore[misc]  # The linter has no torch.
    """Its inputs are already places among their columns' bins, as zoo's are."""

    def __init__(self, columns: int, members: int, width: int, bins: int = 48, embedding: int = 8) -> None:
        super().__init__()
        self.steps = nn.Parameter(torch.randn(columns, bins + 1, embedding) / bins)
        self.scales = nn.Parameter(torch.randn(members, 1, columns * embedding))
        sizes = [columns * embedding, width, width]
        self.layers = nn.ModuleList(nn.Linear(inputs, width) for inputs in sizes)
        self.heads = nn.Parameter(torch.randn(members, width, 1) / width)

    def forward(self, places: Tensor, targets: Tensor) -> Tensor:
        columns, knots, _ = self.steps.shape
        at_knots = self.steps.cumsum(1).flatten(0, 1)
        bins = places.floor()
        left = bins.long() + torch.arange(columns, device=places.device) * knots
        ends = functional.embedding(left, at_knots), functional.embedding(left + 1, at_knots)
        hidden = torch.lerp(*ends, (places - bins)[..., None]).flatten(1) * self.scales
        for layer in self.layers:
            hidden = functional.dropout(functional.relu(layer(hidden)), 0.1)
        return ((hidden @ self.heads)[..., 0] - targets).square().mean()


def rows_per_second(device: str, columns: int, members: int, width: int, batch: int, steps: int) -> float:
    """The better of eager and compiled, in float32, with the rows on the device."""
    network = PlainTabM(columns, members, width).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), 1e-3, fused=True)
    batches = [
        (torch.rand(batch, columns, device=device) * 47, torch.randn(batch, device=device))
        for _ in range(steps)
    ]

    def seconds(loss_of: Callable[[Tensor, Tensor], Tensor]) -> float:
        start = time.perf_counter()
        for places, targets in batches:
            optimizer.zero_grad()
            loss = loss_of(places, targets)
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
            optimizer.step()
        loss.item()
        return time.perf_counter() - start

    return batch * steps / best_of_eager_and_compiled(seconds, network, mode="reduce-overhead")
