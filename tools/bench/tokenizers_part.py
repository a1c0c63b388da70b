"""zoo's reader of tokenizer.json against the `tokenizers` library, on untidy lines in many scripts.

It needs build/tests/tokenize, and a version of the library that gives offsets, so one before 1.0.
"""

import itertools
import json
import random
import subprocess
import time
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from common import ZOO, print_table
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

DRIVER = ZOO.parents[1] / "tests/tokenize"
MODELS = [
    "google-bert/bert-base-multilingual-cased",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "google-t5/t5-small",
    "openai/whisper-tiny",
]
SCRIPTS = ["LATIN", "CYRILLIC", "ARABIC", "DEVANAGARI", "CJK", "HANGUL", "GREEK"]
ODDITIES = [
    *"\t\r\n\u00a0\u2009\u3000\u200b\u200d\u2028\u0085\u00ad\ufeff\u180e\u202e\ue000\ufffd\u2581",
    *",.!?-_$(\u2026\u201c\u3002\u060c\u0964\u00bd\u00b2\u2122\ufb01\uff21\u0130\u00df\u1e9e\u03a3\u01c5\u2167\ufdfa",
    *("\U0001f600", "\U0001f44d\U0001f3fd", "\U0001f468\u200d\U0001f469\u200d\U0001f467", "\u2764\ufe0f"),
    *("\U0001f1e9\U0001f1ea", "\U00020000", "\u1112\u1161\u11ab", "\uff76\uff9e", "\u0e19\u0e49\u0e33"),
    *("e\u0301", "a\u0323\u0308", "o\u0308\u0304", "\u0301", "\u00aa\u0301", "\u0958"),
    # After a letter: the library's offsets slip when it drops a control character that starts a text.
    *("x\x00", "x\x01", "x\x1b", "x\x1f", "x\x7f", "x\x9f"),
    *("  ", "    ", "\r\n", " \n ", ".....", "1000000", "3.14", "'s", "n't", "'LL", "##", "ab" * 60),
]


def untidy_lines(words: dict[str, list[str]], added: list[str], count: int) -> list[str]:
    """Each is of one script's `words`. Two in three have oddities and `added` tokens among them."""
    draw, lines = random.Random(0), []
    for i, script in zip(range(count), itertools.cycle(words)):
        parts = []
        for word in draw.choices(words[script], k=draw.randint(0, 30)):
            if i % 3 and draw.random() < 0.25:
                parts.append(draw.choice(added if draw.random() < 0.15 else ODDITIES))
            parts += [word, "" if draw.random() < (0.9 if script == "CJK" else 0.05) else " "]
        lines.append("".join(parts[:-1] if i % 5 else parts))
    return lines


def tokenize(file: Path, inputs: list[list[str]], *flags: str) -> list[Any]:
    text = "".join(json.dumps(texts) + "\n" for texts in inputs)
    done = subprocess.run([DRIVER, file, *flags], input=text.encode(), capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def differences(file: Path, inputs: list[list[str]]) -> list[tuple[str, list[str], Any, Any]]:
    """For texts and pairs of them: what differs, the input, zoo's result and the library's."""
    library, found = Tokenizer.from_file(str(file)), []
    library.no_truncation()
    library.no_padding()
    for texts, ours in zip(inputs, tokenize(file, inputs), strict=True):
        theirs = library.encode(*texts)  # type: ignore[arg-type]
        bytes_before = [[0, *itertools.accumulate(len(c.encode()) for c in text)] for text in texts]
        expected = {
            "ids": theirs.ids,
            "types": theirs.type_ids,
            "texts": [-1 if text is None else text for text in theirs.sequence_ids],
            "spans": [
                [bytes_before[text or 0][at] for at in span]
                for text, span in zip(theirs.sequence_ids, theirs.offsets, strict=True)
            ],
            "decoded": library.decode(theirs.ids),
        }
        found += [(key, texts, ours[key], value) for key, value in expected.items() if ours[key] != value]
    return found


def real_words() -> dict[str, list[str]]:
    """Those that multilingual BERT knows, by script."""
    words: dict[str, list[str]] = {script: [] for script in SCRIPTS}
    for word in sorted(Tokenizer.from_file(hf_hub_download(MODELS[0], "tokenizer.json")).get_vocab()):
        words.get(unicodedata.name(word[0], "?").split()[0], []).append(word)
    return words


def tokenizers(_work: Path | None = None, count: int = 10_000) -> None:
    """Prints how many lines agree, and both sides' times on one thread."""
    words, rows = real_words(), []
    for name in MODELS:
        file = Path(hf_hub_download(name, "tokenizer.json"))
        start = time.perf_counter()
        library = Tokenizer.from_file(str(file))
        load_seconds = time.perf_counter() - start
        library.no_truncation()
        added = [token.content for token in library.get_added_tokens_decoder().values()]
        inputs = [[line] for line in untidy_lines(words, added, count)]
        start = time.perf_counter()
        for (line,) in inputs:
            library.encode(line)
        seconds = time.perf_counter() - start
        (ours,) = tokenize(file, inputs, "--measure")
        wrong = Counter(key for key, *_ in differences(file, inputs))
        rows.append(
            [
                name.split("/")[1],
                *(f"{count - wrong[key]:,}" for key in ("ids", "spans", "decoded")),
                f"{count / ours['seconds']:,.0f}",
                f"{count / seconds:,.0f}",
                f"{ours['load_seconds']:.2f} s, {ours['load_mb']:.0f} MB",
                f"{load_seconds:.2f} s",
            ]
        )
    header = ["same ids", "same offsets", "same text", "lines/s", "library's", "loading", "library's"]
    print_table([f"{count:,} lines", *header], rows)


if __name__ == "__main__":
    tokenizers()
