"""One peer as a process of its own, which prints what it found as JSON.

usage: PEER MODEL PRECISION BEAM BATCH INPUT
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PREFIX = "translate English to German: "
THREADS = len(os.sched_getaffinity(0))
Decoder = Callable[[list[Any]], list[list[int]]]

# Each imports only its own libraries, since start-up and memory are measured too.


def torch_model(kind: Any, model: str, precision: str) -> Any:
    import torch

    torch.set_grad_enabled(False)
    network = kind.from_pretrained(model).eval()
    return (
        network if precision == "fp32" else torch.ao.quantization.quantize_dynamic(network, {torch.nn.Linear})
    )


def transformers_t5(model: str, precision: str, beam: int) -> Decoder:
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    tokenizer, network = (
        AutoTokenizer.from_pretrained(model),
        torch_model(T5ForConditionalGeneration, model, precision),
    )

    def decode(lines: list[str]) -> list[list[int]]:
        batch = tokenizer([PREFIX + line for line in lines], padding=True, return_tensors="pt")
        rows = network.generate(**batch, num_beams=beam, max_new_tokens=256).tolist()
        return [row[1 : [*row, 1].index(1)] for row in rows]

    return decode


def ctranslate2_options(precision: str, workers: int) -> dict[str, Any]:
    kind = "float32" if precision == "fp32" else "int8"
    return {"compute_type": kind, "inter_threads": workers, "intra_threads": THREADS // workers}


def ctranslate2_t5(model: str, precision: str, beam: int, workers: int = 1) -> Decoder:
    import ctranslate2
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(f"{model}/spiece.model")
    translator = ctranslate2.Translator(model, **ctranslate2_options(precision, workers))

    def decode(lines: list[str]) -> list[list[int]]:
        sources = [[*pieces.encode(PREFIX + line, out_type=str), "</s>"] for line in lines]
        results = translator.translate_batch(
            sources, beam_size=beam, max_batch_size=-(-len(lines) // workers)
        )
        return [pieces.piece_to_id(result.hypotheses[0]) for result in results]

    return decode


def ctranslate2_t5_workers(model: str, precision: str, beam: int) -> Decoder:
    """A batch on each core, as its documentation advises for throughput."""
    return ctranslate2_t5(model, precision, beam, THREADS)


def transformers_whisper(model: str, precision: str, beam: int) -> Decoder:
    import soundfile
    from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

    extractor, network = (
        WhisperFeatureExtractor.from_pretrained(model),
        torch_model(WhisperForConditionalGeneration, model, precision),
    )

    def decode(files: list[str]) -> list[list[int]]:
        clips = [soundfile.read(file, dtype="float32")[0] for file in files]
        features = extractor(clips, sampling_rate=16000, return_tensors="pt").input_features
        rows = network.generate(
            features, language="en", task="transcribe", num_beams=beam, max_new_tokens=224
        )
        return [[token for token in row if token < network.config.eos_token_id] for row in rows.tolist()]

    return decode


def faster_whisper(model: str, precision: str, beam: int) -> Decoder:
    """Its own features and engine, called on whole batches as its batched pipeline does."""
    import numpy as np
    from faster_whisper import WhisperModel, decode_audio
    from faster_whisper.audio import pad_or_trim

    whisper = WhisperModel(
        model, "cpu", compute_type=ctranslate2_options(precision, 1)["compute_type"], cpu_threads=THREADS
    )
    prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]

    def decode(files: list[str]) -> list[list[int]]:
        features = np.stack([pad_or_trim(whisper.feature_extractor(decode_audio(file))) for file in files])
        results = whisper.model.generate(whisper.encode(features), [prompt] * len(files), beam_size=beam)
        return [result.sequences_ids[0] for result in results]

    return decode


def main(peer: str, model: str, precision: str, beam: str, batch: str, listing: str) -> None:
    decode = globals()[peer](model, precision, int(beam))
    items = Path(listing).read_text().splitlines()
    start = time.perf_counter()
    order = sorted(
        range(len(items)), key=lambda i: os.path.getsize(items[i]) if "whisper" in peer else len(items[i])
    )
    tokens: dict[int, list[int]] = {}
    for first in range(0, len(order), int(batch)):
        chosen = order[first : first + int(batch)]
        tokens.update(zip(chosen, decode([items[i] for i in chosen]), strict=True))
    print(
        json.dumps({"seconds": time.perf_counter() - start, "tokens": [tokens[i] for i in range(len(items))]})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
