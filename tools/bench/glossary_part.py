"""What a glossary does to its terms, to BLEU and to speed.

It is drawn from the references of Multi30k's test set. A term is a word, outside the hundred commonest, that
those references always render by the same one, as far as co-occurrence can tell.
"""

import gzip
import re
from collections import Counter, defaultdict
from pathlib import Path

import sacrebleu
from common import DATA, print_table, zoo

COMMONEST = 100
LEAST_DICE = 0.2


def captions(split: str, language: str) -> list[str]:
    packed = (DATA / f"translation/multi30k/{split}.{language}.gz").read_bytes()
    return gzip.decompress(packed).decode().splitlines()


def words_of(line: str) -> list[str]:
    return re.findall(r"\w+", line)


def lines_by_word(lines: list[str]) -> dict[str, set[int]]:
    found = defaultdict(set)
    for number, line in enumerate(lines):
        for word in words_of(line):
            found[word].add(number)
    for word in sorted(found, key=lambda word: -len(found[word]))[:COMMONEST]:
        del found[word]
    return dict(found)


def draw_glossary(split: str) -> dict[str, str]:
    sources, references = [line.lower() for line in captions(split, "en")], captions(split, "de")
    english = lines_by_word(sources + [line.lower() for line in captions("train", "en")])
    german = lines_by_word(references + captions("train", "de"))
    renderings = defaultdict(set)
    for source, reference in zip(sources, references, strict=True):
        dice = {
            (a, b): 2 * len(english[a] & german[b]) / (len(english[a]) + len(german[b]))
            for a in words_of(source)
            for b in words_of(reference)
            if a in english and b in german
        }
        links: dict[str, str] = {}
        for a, b in sorted(dice, key=lambda pair: -dice[pair]):
            if dice[a, b] >= LEAST_DICE and a not in links and b not in links.values():
                links[a] = b
        for word in words_of(source):
            renderings[word].add(links.get(word, ""))
    return {word: min(found) for word, found in renderings.items() if len(found) == 1 and min(found)}


def count_terms(terms: dict[str, str], sources: list[str], translations: list[str]) -> tuple[int, int]:
    """Those that appear, and all. A translation's first word may have gained a capital."""
    found = total = 0
    for source, translation in zip(sources, translations, strict=True):
        wanted = Counter(terms[word] for word in words_of(source.lower()) if word in terms)
        words = words_of(translation)
        found += (
            wanted & Counter(words + [word.lower() for word in words[:1] if word not in wanted])
        ).total()
        total += wanted.total()
    return found, total


def glossary(folder: Path, trained: Path) -> None:
    split = "test_2016_flickr"
    sources, references, terms = captions(split, "en"), captions(split, "de"), draw_glossary(split)
    text, file = folder / "captions.en", folder / "terms.tsv"
    text.write_text("".join(f"{line}\n" for line in sources))
    file.write_text("".join(f"{source}\t{target}\n" for source, target in terms.items()))
    affected = sum(any(word in terms for word in words_of(line.lower())) for line in sources)
    print(f"{len(terms):,} terms, in {affected:,} of {len(sources):,} sentences")

    rows = []
    models: list[tuple[str, list[object], int]] = [
        ("trained here", [trained], 3),
        ("t5-small, int8", ["nmt.t5_small", "--precision=int8"], 1),
    ]
    for name, model, runs in models:
        zoo("predict", *model, "/dev/null")  # So that no timed run imports it.
        seconds = []
        for flags in ([], [f"--decode.glossary={file}"]):
            run = min(
                (zoo("predict", *model, text, *flags) for _ in range(runs)), key=lambda run: run.seconds
            )
            translations = run.out.splitlines()
            found, total = count_terms(terms, sources, translations)
            bleu = sacrebleu.corpus_bleu(translations, [references]).score
            seconds.append(run.seconds)
            figures = [f"{found:,} of {total:,}", f"{found / total:.1%}", f"{bleu:.2f}", f"{run.seconds:.1f}"]
            rows.append([name, "yes" if flags else "no", *figures, f"{seconds[0] / run.seconds:.2f}"])
    print_table(["model", "glossary", "terms", "share", "BLEU", "seconds", "speed"], rows)
