"""Translation for people who ship text: placeholders, glossaries, documents and reranking.

usage: tools/dev bench documents [placeholders] [glossary] [unchanged] [scaling] [reranking]

It first trains a translator on Multi30k for 20 minutes, unless ZOO_BENCH_TRANSLATOR names such a run.
"""

import os
from pathlib import Path

from common import DATA, chosen_parts, processor, scratch, zoo
from glossary_part import glossary
from placeholders_part import placeholders
from reranking_part import reranking
from scaling_part import scaling
from unchanged_part import unchanged

MULTI30K = DATA / "translation/multi30k"


def translator(folder: Path) -> Path:
    if given := os.environ.get("ZOO_BENCH_TRANSLATOR"):
        return Path(given).resolve()
    settings: dict[str, object] = {"trainer.max_time": "20m"}
    for use, stem in (("train", "train"), ("valid", "val")):
        settings[f"data.{use}.source"] = MULTI30K / f"{stem}.en.gz"
        settings[f"data.{use}.target"] = MULTI30K / f"{stem}.de.gz"
    zoo("train", "nmt.transformer_small", "-o", folder / "multi30k", settings=settings)
    return folder / "multi30k"


if __name__ == "__main__":
    parts = chosen_parts(placeholders, glossary, unchanged, scaling, reranking)
    print(processor(), end="\n\n", flush=True)
    with scratch() as scratch_folder:
        trained = translator(Path(scratch_folder))
        for part in parts:
            own = Path(scratch_folder, part.__name__)
            own.mkdir()
            part(own, trained)
