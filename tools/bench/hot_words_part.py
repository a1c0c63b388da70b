"""What a list of hot words does to the errors on those words, and on all others.

The list has each word of the references that is too rare for BERT's vocabulary, and some such words from
Tatoeba's sentences that nobody says. Every clip gets the whole list.
"""

import gzip
import random
import re
from pathlib import Path

import jiwer
from common import DATA, print_table, zoo
from huggingface_hub import hf_hub_download
from recordings import clips, normalise

DISTRACTORS = 100
SEARCHES: list[tuple[str, dict[str, object]]] = [
    ("asr.whisper_tiny", {}),
    ("asr.whisper_tiny", {"decode.beam_size": 1}),
    ("asr.whisper_base", {}),
    ("asr.wav2vec2_base", {}),
]


def rare_words(text: str) -> set[str]:
    common = Path(hf_hub_download("google-bert/bert-base-uncased", "vocab.txt")).read_text().split()
    return set(re.findall(r"(?<![\w'])[a-z]+(?!\w)", text.lower())) - set(common)


def error_rates(references: list[str], hypotheses: list[str], listed: set[str]) -> tuple[float, float]:
    """In percent, on the listed words and on the others. An insertion counts by its own word."""
    aligned = jiwer.process_words(list(map(normalise, references)), list(map(normalise, hypotheses)))
    wrong = []
    for said, heard, chunks in zip(aligned.references, aligned.hypotheses, aligned.alignments, strict=True):
        for chunk in chunks:
            if chunk.type == "insert":
                wrong += heard[chunk.hyp_start_idx : chunk.hyp_end_idx]
            elif chunk.type != "equal":
                wrong += said[chunk.ref_start_idx : chunk.ref_end_idx]
    spoken = [word for words in aligned.references for word in words]
    wrong_listed, spoken_listed = (sum(word in listed for word in words) for words in (wrong, spoken))
    return 100 * wrong_listed / spoken_listed, 100 * (len(wrong) - wrong_listed) / (
        len(spoken) - spoken_listed
    )


def hot_words(folder: Path) -> None:
    chosen = clips("librispeech/test-other")
    references = [clip.text for clip in chosen]
    said = rare_words(" ".join(references))
    others = gzip.decompress((DATA / "translation/tatoeba-en-zh/train.en.gz").read_bytes()).decode()
    listed = [*sorted(said), *random.Random(0).sample(sorted(rare_words(others) - said), DISTRACTORS)]
    file = folder / "hot_words.txt"
    file.write_text("\n".join(listed))

    rows = []
    for model, search in SEARCHES:
        rates = []
        for more in ({}, {"decode.hot_words": file}):
            settings = {"precision": "int8", **search, **more}
            heard = zoo("predict", model, *(clip.path for clip in chosen), settings=settings).out.split("\n")[
                :-1
            ]
            rates.append(error_rates(references, heard, set(map(normalise, listed))))
        changes = [f"{before:.1f} to {after:.1f}" for before, after in zip(*rates, strict=True)]
        rows.append([model + (", greedy" if search else ""), *changes])
    print(f"{len(said)} rare words of test-other and {DISTRACTORS} others as hot words, in int8")
    print("The floor: half the errors on them, and at most 0.3 more elsewhere")
    print_table(["model", "WER on the listed words", "WER elsewhere"], rows)
