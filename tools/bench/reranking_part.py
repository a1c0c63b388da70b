"""What choosing among the candidates gains on Multi30k's test set. The settings were chosen on `val`."""

import gzip
from pathlib import Path

import sacrebleu
from common import DATA, print_table, zoo

TEST = DATA / "translation/multi30k/test_2016_flickr"
SEARCHES: dict[str, dict[str, object]] = {
    "beam of 4": {},
    "beam of 16": {"decode.beam_size": 16},
    "minimum Bayes risk": {"decode.rerank": "mbr"},
    "qe.similarity, in int8": {"decode.rerank": "qe", "decode.qe": "qe.similarity", "precision": "int8"},
}


def reranking(folder: Path, trained: Path) -> None:
    references = [gzip.decompress(TEST.with_suffix(".de.gz").read_bytes()).decode().splitlines()]
    output = folder / "reranked.de"
    rows = []
    first = None
    for name, settings in SEARCHES.items():
        done = zoo("predict", trained, TEST.with_suffix(".en.gz"), "-o", output, settings=settings)
        written = output.read_text().splitlines()
        chrf = sacrebleu.corpus_chrf(written, references).score
        bleu = sacrebleu.corpus_bleu(written, references).score
        first = first or chrf
        rows.append([name, f"{chrf:.2f}", f"{chrf - first:+.2f}", f"{bleu:.2f}", f"{done.seconds:.1f}"])
    print("Reranking on Multi30k. The goal: 0.5 chrF over the beam")
    print_table(["choice", "chrF", "gain", "BLEU", "seconds"], rows)
