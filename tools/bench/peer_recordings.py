"""faster-whisper with its VAD as a process of its own, which prints what it found as JSON.

usage: JOB, a JSON file with the fields of `Hearing`
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREADS = len(os.sched_getaffinity(0))


@dataclass
class Hearing:
    model: str
    file: str
    beam: int = 5
    batch: int = 16  # 0 for its plain way, a window at a time.
    workers: int = 1  # Each takes an even part of the recording and of the threads.
    uses_mkl: bool = False
    has_word_times: bool = False


def main(job: Hearing) -> None:
    if job.uses_mkl:
        os.environ.update(CT2_USE_MKL="1", CT2_USE_EXPERIMENTAL_PACKED_GEMM="1")
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]  # For converting only.
    import numpy as np
    from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio

    whisper = WhisperModel(
        job.model, "cpu", compute_type="int8", cpu_threads=THREADS // job.workers, num_workers=job.workers
    )
    options = {
        "language": "en",
        "beam_size": job.beam,
        "vad_filter": True,
        "word_timestamps": job.has_word_times,
    }

    def hear(samples: Any) -> list[Any]:
        if not job.batch:
            return list(whisper.transcribe(samples, **options)[0])
        return list(BatchedInferencePipeline(whisper).transcribe(samples, batch_size=job.batch, **options)[0])

    start = time.perf_counter()
    with ThreadPoolExecutor(job.workers) as pool:
        parts = pool.map(hear, np.array_split(decode_audio(job.file), job.workers))
        segments = [
            {
                "text": segment.text,
                "words": [{"start": word.start, "end": word.end} for word in segment.words or []],
            }
            for part in parts
            for segment in part
        ]
    print(json.dumps({"seconds": time.perf_counter() - start, "segments": segments}))


if __name__ == "__main__":
    main(Hearing(**json.loads(Path(sys.argv[1]).read_text())))
