"""Whisper's word times beside those of faster-whisper, which follows OpenAI's method."""

import json
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from common import print_table, zoo
from ctranslate2.converters import TransformersConverter
from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download
from peer_recordings import THREADS
from recordings import RATE, clips, compose

MODEL = "openai/whisper-tiny"
Word = tuple[str, float, float]


def letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower()))


def our_words(files: list[Path], settings: dict[str, object]) -> list[Word]:
    done = zoo("predict", f"hf:{MODEL}", *files, "--json", settings={"decode.word_times": "true"} | settings)
    segments = [segment for line in done.out.splitlines() for segment in json.loads(line)["segments"]]
    return [(letters(word["word"]), word["start"], word["end"]) for one in segments for word in one["words"]]


def peers_words(peer: Any, files: list[Path], is_long: bool) -> list[Word]:
    words: list[Word] = []
    for file in files:
        samples = soundfile.read(file, dtype="float32")[0]
        segments, _ = peer.transcribe(
            samples, language="en", word_timestamps=True, vad_filter=is_long, without_timestamps=not is_long
        )
        # After a clip's one segment it would listen again from the last word on, and invent more.
        for word in (word for segment in islice(segments, None if is_long else 1) for word in segment.words):
            # It parts words at hyphens too.
            before, start, _ = words.pop() if words and word.word[0] != " " else ("", word.start, 0)
            words.append((before + letters(word.word), start, word.end))
    return words


def agreement(ours: list[Word], theirs: list[Word]) -> list[str]:
    """Over the words that both wrote."""
    matcher = SequenceMatcher(None, [word[0] for word in ours], [word[0] for word in theirs], autojunk=False)
    pairs = [
        (ours[a + i], theirs[b + i]) for a, b, size in matcher.get_matching_blocks() for i in range(size)
    ]
    errors = np.abs([np.subtract(one[1:], other[1:]) for one, other in pairs]).round(3)
    return [f"{len(pairs)} of {len(ours)}", *(f"{np.mean(errors <= limit):.1%}" for limit in (0.02, 0.1))]


def word_times(folder: Path) -> None:
    converted = folder / "word_times_peer"
    TransformersConverter(MODEL).convert(str(converted))
    (converted / "tokenizer.json").symlink_to(hf_hub_download(MODEL, "tokenizer.json"))
    peer = WhisperModel(str(converted), "cpu", cpu_threads=THREADS)
    chosen = clips("librispeech/test-other")
    files = [clip.path for clip in chosen]
    theirs = peers_words(peer, files, is_long=False)
    rows = [
        [f"test-other's clips, {precision}", *agreement(our_words(files, {"precision": precision}), theirs)]
        for precision in ("fp32", "int8")
    ]
    long = folder / "word_times.wav"
    soundfile.write(long, compose(chosen, seed=0).samples, RATE)
    theirs = peers_words(peer, [long], is_long=True)
    rows.append(["one recording of them, int8", *agreement(our_words([long], {"precision": "int8"}), theirs)])
    print(f"Word boundaries of {MODEL} beside faster-whisper's; the floor is 90% within 100 ms")
    print_table(["audio", "words in common", "within 20 ms", "within 100 ms"], rows)
