"""What the test against peft and make_lora_golden.py share."""

import re
import zlib

import numpy as np

SOURCES = ["the cat sat on a mat", "a dog", "a dog ran and ran", "the cat"]
TARGETS = ["die katze auf", "hund", "hund lief und lief", "die katze"]
RANK, ALPHA, STEPS = 2, 6, 10
RATE, RATE_OF_B, DECAY = 0.004, 0.02, 0.5
PARTS = {"queries": "q_proj", "keys": "k_proj", "values": "v_proj", "output": "out_proj"}


def their_name(adapter):
    """model.decoder.layers.1.encoder_attn.v_proj for decoder.layer1.cross_attention.keys_values.values"""
    side, layer, block, *_, part = adapter.split(".")
    start = f"model.{side}.layers.{re.sub('[a-z]', '', layer)}"
    if block == "feed_forward":
        return f"{start}.{'fc1' if part == 'inner' else 'fc2'}"
    return f"{start}.{'self_attn' if block == 'attention' else 'encoder_attn'}.{PARTS[part]}"


def first_values(module, factor, shape):
    """`factor` is "a" or "b"."""
    return (
        np.random.RandomState(zlib.crc32(f"{module}.{factor}".encode()))
        .uniform(-0.1, 0.1, shape)
        .astype("f4")
    )
