"""Saved models against a plain NumPy Transformer that knows nothing of packing, fusing or caching."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, expit, log_softmax, softmax
from sentencepiece import SentencePieceProcessor

ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * (1 + erf(x / 2**0.5)) / 2,
    "swish": lambda x: x * expit(x),
}


class Reference:
    def __init__(self, folder, norm, activation):
        self.w = {
            name: value.astype(float) for name, value in load_file(folder / "model.safetensors").items()
        }
        self.pieces = SentencePieceProcessor(str(folder / "source.vocabulary"))
        self.is_pre = norm == "pre"
        self.activation = ACTIVATIONS[activation]

    def linear(self, name, x):
        return x @ self.w[f"{name}.weight"].T + self.w[f"{name}.bias"]

    def norm(self, name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def attend(self, name, q, k, v, *, causal=False):
        q, k, v = (x.reshape(len(x), 2, -1) for x in (q, k, v))
        distance = np.arange(len(k)) - np.arange(len(q))[:, None]
        k, v = k[None].repeat(len(q), 0), v[None].repeat(len(q), 0)
        if f"{name}.distance_keys" in self.w:
            k += self.w[f"{name}.distance_keys"][distance.clip(-3, 3) + 3][:, :, None]
            v += self.w[f"{name}.distance_values"][distance.clip(-3, 3) + 3][:, :, None]
        scores = np.einsum("qhd,qkhd->hqk", q, k) / np.sqrt(q.shape[2]) - 1e9 * (causal & (distance > 0))
        return self.linear(
            f"{name}.output", np.einsum("hqk,qkhd->qhd", softmax(scores, 2), v).reshape(len(q), -1)
        )

    def block(self, name, x, memory):
        h = self.norm(f"{name}.norm", x) if self.is_pre else x
        if name.endswith("feed_forward"):
            h = self.linear(f"{name}.outer", self.activation(self.linear(f"{name}.inner", h)))
        elif name.endswith("cross_attention"):
            keys, values = np.split(self.linear(f"{name}.keys_values", memory), 2, 1)
            h = self.attend(name, self.linear(f"{name}.queries", h), keys, values)
        else:
            h = self.attend(
                name, *np.split(self.linear(f"{name}.projection", h), 3, 1), causal=memory is not None
            )
        return x + h if self.is_pre else self.norm(f"{name}.norm", x + h)

    def table(self, side):
        return self.w.get(f"{side}_embedding.weight", self.w.get("embedding.weight"))

    def stack(self, name, side, tokens, memory=None):
        x = self.table(side)[tokens] * np.sqrt(32)
        if "encoder.layer0.attention.distance_keys" not in self.w:
            angles = np.arange(len(x))[:, None] / 10000 ** (np.arange(16) / 16)
            x += np.hstack([np.sin(angles), np.cos(angles)])
        for layer in range(2):
            for block in ("attention", "cross_attention", "feed_forward"):
                if block != "cross_attention" or memory is not None:
                    x = self.block(f"{name}.layer{layer}.{block}", x, memory)
        return self.norm(f"{name}.norm", x) if self.is_pre else x

    def log_probabilities(self, source, target):
        """Of each of the target's tokens, and of its end."""
        end = self.pieces.eos_id()
        tokens = [end, *self.pieces.encode(target), end]
        memory = self.stack("encoder", "source", [*self.pieces.encode(source), end])
        states = self.stack("decoder", "target", tokens[:-1], memory)
        logits = (
            states @ self.w.get("decoder.output.weight", self.table("target")).T
            + self.w["decoder.output.bias"]
        )
        return log_softmax(logits, 1)[np.arange(len(states)), tokens[1:]]


@pytest.mark.parametrize(
    ("norm", "positions", "activation", "tie"),
    [
        ("pre", "sinusoidal", "relu", "all"),
        ("post", "relative", "gelu", "none"),
        ("pre", "relative", "swish", "output"),
    ],
)
def test_perplexity_and_search_scores_match(zoo, tiny, norm, positions, activation, tie):
    flags = tiny | {"model__encoder_layers": 2, "model__decoder_layers": 2, "trainer__max_steps": 120}
    flags |= {"model__max_distance": 3} if positions == "relative" else {}
    zoo(
        "train",
        "nmt.transformer_small",
        "--demo",
        "-o",
        "run",
        **flags,
        model__norm=norm,
        model__positions=positions,
        model__activation=activation,
        model__tie=tie,
    )
    reference = Reference(zoo.folder / "run/best", norm, activation)
    sources, targets = (
        (zoo.folder / f"run/demo/valid.{side}").read_text().splitlines() for side in ("en", "es")
    )

    scores = zoo("eval", "run", "run/demo/valid.en", "--json", target="run/demo/valid.es").json()
    expected = np.concatenate(
        [reference.log_probabilities(*pair) for pair in zip(sources, targets, strict=True)]
    )
    assert scores["perplexity"] == pytest.approx(np.exp(-expected.mean()), rel=1e-4)

    lines = zoo("predict", "run", "run/demo/valid.en", "--json", decode__n_best=2).out.splitlines()
    errors = [
        abs(candidate["score"] - reference.log_probabilities(source, candidate["text"]).mean())
        for source, line in zip(sources, lines, strict=True)
        for candidate in json.loads(line)["n_best"]
    ]
    # Now and then the search spells a word in other pieces than the tokenizer does.
    assert len(errors) == 200
    assert np.quantile(errors, 0.9) < 1e-4
