"""One peer as a process of its own, which prints what it found as JSON.

usage: JOB, a JSON file with the fields of `Job`
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

THREADS = len(os.sched_getaffinity(0))
Tokens = list[list[int]]
Decoder = Callable[[list[str]], Tokens]
COMPUTE_TYPES = {"fp32": "float32", "fp16": "float16", "int8": "int8"}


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
    length: int = 0  # Of every text, unless it is 0.
    device: str = "cpu"

    @property
    def compute_type(self) -> str:
        return COMPUTE_TYPES[self.precision]

    @property
    def converted(self) -> str:
        return f"{self.model}/{self.precision}"


@dataclass
class Run:
    tokens: Tokens
    seconds: float
    peak_mb: float
    way: str = ""


def run_peer(folder: Path, job: Job) -> Run:
    (folder / "job").write_text(json.dumps(asdict(job)))
    done = subprocess.run(
        [sys.executable, __file__, str(folder / "job")], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    found = json.loads(done.stdout)
    way = ("workers" if job.workers > 1 else "threads") + (", MKL" if job.uses_mkl else "")
    return Run(found["tokens"], found["seconds"], found["peak_mb"], way)


def converted(folder: Path, model: str, extra_file: str, precisions: Sequence[str] = ("int8", "fp32")) -> str:
    """A folder for each precision, since converting at load would add to the engine's peak."""
    from ctranslate2.converters import TransformersConverter

    target = folder / f"{Path(model).name}-converted"
    for precision in precisions:
        if not (target / precision).exists():
            kind = None if precision == "fp32" else COMPUTE_TYPES[precision]
            TransformersConverter(model).convert(str(target / precision), quantization=kind)
            (target / precision / Path(extra_file).name).symlink_to(extra_file)
    return str(target)


def in_batches(job: Job, decode: Decoder, size_of: Callable[[str], int]) -> Decoder:
    def decode_all(items: list[str]) -> list[list[int]]:
        order = sorted(range(len(items)), key=lambda i: -size_of(items[i]))
        batches = [[items[i] for i in order[at : at + job.batch]] for at in range(0, len(order), job.batch)]
        with ThreadPoolExecutor(job.workers) as pool:
            found = [tokens for batch in pool.map(decode, batches) for tokens in batch]
        return [tokens for _, tokens in sorted(zip(order, found, strict=True))]

    return decode_all


# Each imports only its own libraries, since memory is measured too.


def placed(network: Any, job: Job) -> Any:
    return network.to(job.device).half() if job.precision == "fp16" else network


def transformers_translator(job: Job) -> Decoder:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(job.model)
    network = placed(AutoModelForSeq2SeqLM.from_pretrained(job.model), job)

    def decode(lines: list[str]) -> list[list[int]]:
        batch = tokenizer([job.prefix + line for line in lines], padding=True, return_tensors="pt")
        lengths = {"min_new_tokens": job.length, "max_new_tokens": job.length or 256}
        rows = network.generate(**batch.to(job.device), num_beams=job.beam, **lengths).tolist()
        end = network.config.eos_token_id
        return [row[1 : [*row, end].index(end, 1)] for row in rows]

    return in_batches(job, decode, len)


def ctranslate2(job: Job) -> Decoder:
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]  # For converting only.
    from ctranslate2 import Translator
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(f"{job.converted}/spiece.model")
    translator = Translator(
        job.converted,
        job.device,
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
    import numpy as np
    from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

    extractor = WhisperFeatureExtractor.from_pretrained(job.model)
    network = placed(WhisperForConditionalGeneration.from_pretrained(job.model), job)

    def samples_of(file: str) -> Any:
        if file.endswith(".wav"):  # As random_models writes them, for a machine without soundfile.
            return np.fromfile(file, np.int16, offset=44) / np.float32(32768)
        import soundfile

        return soundfile.read(file, dtype="float32")[0]

    def decode(files: list[str]) -> list[list[int]]:
        clips = list(map(samples_of, files))
        features = extractor(
            clips, sampling_rate=16000, return_tensors="pt", device=job.device
        ).input_features
        rows = network.generate(
            features.to(job.device, network.dtype),
            language="en",
            task="transcribe",
            num_beams=job.beam,
            max_new_tokens=job.length or 224,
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
        job.device,
        compute_type=job.compute_type,
        cpu_threads=THREADS // job.workers,
        num_workers=job.workers,
    )
    prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]

    def decode(files: list[str]) -> list[list[int]]:
        features = np.stack([pad_or_trim(whisper.feature_extractor(decode_audio(file))) for file in files])
        # It writes at most half of its `max_length`.
        lengths = {"max_length": 2 * job.length} if job.length else {}
        results = whisper.model.generate(
            whisper.encode(features), [prompt] * len(files), beam_size=job.beam, **lengths
        )
        return [result.sequences_ids[0] for result in results]

    return in_batches(job, decode, os.path.getsize)


def main(job: Job) -> None:
    if job.uses_mkl:
        os.environ.update(CT2_USE_MKL="1", CT2_USE_EXPERIMENTAL_PACKED_GEMM="1")
    decode = globals()[job.peer](job)
    if job.device != "cpu":
        decode(job.items[: job.batch])  # A GPU's libraries set themselves up.
    start = time.perf_counter()
    tokens = decode(job.items)
    seconds = time.perf_counter() - start
    # Not getrusage's, which starts at the parent's peak.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps({"seconds": seconds, "tokens": tokens, "peak_mb": int(peak[1]) / 1024 if peak else 0}))


if __name__ == "__main__":
    main(Job(**json.loads(Path(sys.argv[1]).read_text())))
