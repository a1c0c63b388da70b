"""One peer as a process of its own, which prints what it found as JSON.

usage: JOB, a JSON file with the fields of `Job`
"""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREADS = len(os.sched_getaffinity(0))
Decoder = Callable[[list[str]], list[list[int]]]


@dataclass
class Job:
    peer: str
    model: str
    items: list[str]
    precision: str = "int8"
    beam: int = 1
    batch: int = 32
    workers: int = 1  # Batches at a time, which share the threads.
    uses_mkl: bool = (
        False  # With packed weights. By itself, CTranslate2 takes MKL only on Intel, and unpacked.
    )
    prefix: str = ""
    length: int = 0  # Of every translation, unless it is 0.

    @property
    def compute_type(self) -> str:
        return "float32" if self.precision == "fp32" else "int8"

    @property
    def converted(self) -> str:
        return f"{self.model}/{self.precision}"


def in_batches(job: Job, decode: Decoder, size_of: Callable[[str], int]) -> Decoder:
    def decode_all(items: list[str]) -> list[list[int]]:
        order = sorted(range(len(items)), key=lambda i: -size_of(items[i]))
        batches = [[items[i] for i in order[at : at + job.batch]] for at in range(0, len(order), job.batch)]
        with ThreadPoolExecutor(job.workers) as pool:
            found = [tokens for batch in pool.map(decode, batches) for tokens in batch]
        return [tokens for _, tokens in sorted(zip(order, found, strict=True))]

    return decode_all


# Each imports only its own libraries, since memory is measured too.


def transformers_t5(job: Job) -> Decoder:
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    tokenizer = AutoTokenizer.from_pretrained(job.model)
    network: Any = T5ForConditionalGeneration.from_pretrained(job.model)

    def decode(lines: list[str]) -> list[list[int]]:
        batch = tokenizer([job.prefix + line for line in lines], padding=True, return_tensors="pt")
        rows = network.generate(**batch, num_beams=job.beam, max_new_tokens=256).tolist()
        return [row[1 : [*row, 1].index(1)] for row in rows]

    return in_batches(job, decode, len)


def ctranslate2(job: Job) -> Decoder:
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]  # For converting only.
    from ctranslate2 import Translator
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(f"{job.converted}/spiece.model")
    translator = Translator(
        job.converted,
        compute_type=job.compute_type,
        inter_threads=job.workers,
        intra_threads=THREADS // job.workers,
    )

    def decode(lines: list[str]) -> list[list[int]]:
        results = translator.translate_batch(
            [[*pieces.encode(job.prefix + line, out_type=str), "</s>"] for line in lines],
            beam_size=job.beam,
            max_batch_size=job.batch,
            min_decoding_length=job.length or 1,
            max_decoding_length=job.length or 256,
        )
        return [pieces.piece_to_id(result.hypotheses[0]) for result in results]

    return decode


def transformers_whisper(job: Job) -> Decoder:
    import soundfile
    from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

    extractor = WhisperFeatureExtractor.from_pretrained(job.model)
    network: Any = WhisperForConditionalGeneration.from_pretrained(job.model)

    def decode(files: list[str]) -> list[list[int]]:
        clips = [soundfile.read(file, dtype="float32")[0] for file in files]
        features = extractor(clips, sampling_rate=16000, return_tensors="pt").input_features
        rows = network.generate(
            features, language="en", task="transcribe", num_beams=job.beam, max_new_tokens=224
        )
        return [[token for token in row if token < network.config.eos_token_id] for row in rows.tolist()]

    return in_batches(job, decode, os.path.getsize)


def faster_whisper(job: Job) -> Decoder:
    """Its own features and engine, called on whole batches as its batched pipeline does."""
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]
    import numpy as np
    from faster_whisper import WhisperModel, decode_audio
    from faster_whisper.audio import pad_or_trim

    whisper = WhisperModel(
        job.converted,
        "cpu",
        compute_type=job.compute_type,
        cpu_threads=THREADS // job.workers,
        num_workers=job.workers,
    )
    prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]

    def decode(files: list[str]) -> list[list[int]]:
        features = np.stack([pad_or_trim(whisper.feature_extractor(decode_audio(file))) for file in files])
        results = whisper.model.generate(whisper.encode(features), [prompt] * len(files), beam_size=job.beam)
        return [result.sequences_ids[0] for result in results]

    return in_batches(job, decode, os.path.getsize)


def main(job: Job) -> None:
    if job.uses_mkl:
        os.environ.update(CT2_USE_MKL="1", CT2_USE_EXPERIMENTAL_PACKED_GEMM="1")
    decode = globals()[job.peer](job)
    start = time.perf_counter()
    tokens = decode(job.items)
    print(json.dumps({"seconds": time.perf_counter() - start, "tokens": tokens}))


if __name__ == "__main__":
    main(Job(**json.loads(Path(sys.argv[1]).read_text())))
