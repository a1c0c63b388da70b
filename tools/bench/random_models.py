"""Models of real shapes with random weights, and inputs for them, for where the real ones cannot be had."""

import json
import random
import shutil
import wave
from pathlib import Path
from typing import Any

import torch
import transformers
from sentencepiece import SentencePieceProcessor

MARIAN_TOKENS = 16  # About what Multi30k's German takes.
CLIP_SECONDS = 3


def write_marian(target: Path, cutter: Path) -> Path:
    """In the shape of OPUS-MT's English to German, with another SentencePiece model to cut the text."""
    size = 58101
    target.mkdir()
    pieces = SentencePieceProcessor(str(cutter))
    words = [word for word in pieces.id_to_piece(list(range(len(pieces)))) if word != "<pad>"]
    words += [f"▁word{number}" for number in range(len(words), size - 1)] + ["<pad>"]
    (target / "vocab.json").write_text(json.dumps({word: number for number, word in enumerate(words)}))
    for name in ("source.spm", "target.spm"):
        (target / name).symlink_to(cutter)
    (target / "tokenizer_config.json").write_text('{"tokenizer_class": "MarianTokenizer"}')
    stacks = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
    shape: dict[str, Any] = {
        f"{stack}_{key}": n for stack in ("encoder", "decoder") for key, n in stacks.items()
    }
    shape |= {"vocab_size": size, "d_model": 512, "activation_function": "swish", "scale_embedding": True}
    shape |= {"pad_token_id": size - 1, "decoder_start_token_id": size - 1, "forced_eos_token_id": None}
    torch.manual_seed(0)
    network: Any = transformers.MarianMTModel
    network(transformers.MarianConfig(max_position_embeddings=512, **shape)).save_pretrained(target)
    return target


def write_whisper(target: Path, descriptions: Path) -> Path:
    """From a real one's JSON files. It cannot end a text, so its clip decides how long that is."""
    torch.manual_seed(0)
    network: Any = transformers.WhisperForConditionalGeneration
    network(transformers.WhisperConfig.from_pretrained(descriptions)).save_pretrained(target)
    shutil.copytree(descriptions, target, dirs_exist_ok=True)
    for name in ("config.json", "generation_config.json"):
        config = json.loads((target / name).read_text())
        config["suppress_tokens"] = [*config["suppress_tokens"], config["eos_token_id"]]
        (target / name).write_text(json.dumps(config))
    return target


def sentences(count: int, cutter: Path) -> list[str]:
    """Of 8 to 24 words, each of which is one piece."""
    pieces = SentencePieceProcessor(str(cutter)).id_to_piece(list(range(3000)))
    words = [piece[1:] for piece in pieces if piece[0] == "▁" and piece[1:].isalpha() and piece.islower()]
    draw = random.Random(0)
    return [" ".join(draw.choices(words, k=draw.randint(8, 24))) for _ in range(count)]


def clips(count: int, folder: Path) -> list[str]:
    """WAV files of bursts of noise, since zoo takes a steady one for silence."""
    loudness = 3000 * (torch.arange(16000 * CLIP_SECONDS) / 1000).sin().clamp_min(0.01)
    files = [folder / f"clip{number}.wav" for number in range(count)]
    for file in files:
        with wave.open(str(file), "wb") as sound:
            sound.setparams((1, 2, 16000, 0, "NONE", ""))
            sound.writeframes((torch.randn_like(loudness) * loudness).short().numpy().tobytes())
    return list(map(str, files))
