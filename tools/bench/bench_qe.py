"""Quality estimation on WMT18 and MLQE-PE. Each run validates on a part of train, and dev is scored once."""

import gzip
import json
import os
import statistics
from pathlib import Path

from common import DATA, chosen_parts, print_table, scratch, zoo

ENDINGS = {"source": "src", "translation": "mt", "hter": "hter", "tags": "tags", "post_edit": "pe"}
FIGURES = ["pearson", "spearman", "mae", "word_f1_mult", "word_mcc", "gap_f1_mult"]
HEADER = ["", *FIGURES, "minutes", "peak MB"]
WMT18 = DATA / "quality/wmt18-en-de-smt"


def train_and_score(corpus: Path, run: Path, own: dict[str, object], name: str = "qe.estimator") -> list[str]:
    settings = {f"data.train.{key}": corpus / f"train.{end}.gz" for key, end in ENDINGS.items()} | own
    training = zoo("train", name, "-o", run, settings=settings)
    dev: dict[str, object] = {key: corpus / f"dev.{end}.gz" for key, end in ENDINGS.items()}
    scores = zoo("eval", run, "--json", settings=dev).json()
    costs = [f"{training.seconds / 60:.1f}", f"{training.peak_mb:.0f}"]
    return [run.name, *(f"{scores[key]:.3f}" for key in FIGURES), *costs]


def spoilt_scores(run: Path) -> list[str]:
    def read(ending: str) -> list[bytes]:
        return gzip.decompress((WMT18 / f"dev.{ending}.gz").read_bytes()).splitlines()

    means = []
    for lines in (read("pe"), read("mt"), read("src"), read("mt")[1:] + read("mt")[:1]):
        (run / "lines").write_bytes(b"\n".join(lines))
        out = zoo("predict", run, WMT18 / "dev.src.gz", "--translation", run / "lines").out
        means.append(f"{statistics.mean(json.loads(line)['hter'] for line in out.splitlines()):.2f}")
    return means


def wmt18(folder: Path) -> None:
    """WMT18 en-de SMT: one command for both stages. The bag-of-words floors are 0.410 and 0.283."""
    limits: dict[str, object] = {"trainer.max_time": "20m", "trainer.max_epochs": 5}
    print_table(HEADER, [train_and_score(WMT18, folder / "with the expert", limits)])
    print("Mean predicted HTER")
    kinds = ["post-edit", "machine's", "copied source", "unrelated"]
    print_table(kinds, [spoilt_scores(folder / "with the expert")])
    print_table(HEADER, [train_and_score(WMT18, folder / "without", limits | {"model.expert": "none"})])


def mlqe(folder: Path) -> None:
    """MLQE-PE, with the defaults. The floors are 0.249 and 0.247 for en-de, and 0.230 and 0.353 for en-zh."""
    print_table(
        HEADER,
        [train_and_score(DATA / f"quality/mlqe-pe-{pair}", folder / pair, {}) for pair in ("en-de", "en-zh")],
    )


def similarity(folder: Path) -> None:
    """qe.similarity, untrained: its correlation with HTER, and the share of pairs that its filter keeps."""
    rows = []
    for corpus in sorted(path for path in (DATA / "quality").iterdir() if path.is_dir()):
        source, dev = (
            corpus / "dev.src.gz",
            {"translation": corpus / "dev.mt.gz", "hter": corpus / "dev.hter.gz"},
        )
        scores = zoo("eval", "qe.similarity", source, "--json", settings=dict(dev)).json()
        good = gzip.decompress((corpus / "dev.pe.gz").read_bytes()).splitlines()
        halves = [b" ".join(line.split()[: len(line.split()) // 2]) for line in good]
        shares = []
        for lines in (good, good[1:] + good[:1], gzip.decompress(source.read_bytes()).splitlines(), halves):
            (folder / "lines").write_bytes(b"\n".join(lines) + b"\n")
            out = zoo("predict", "qe.similarity", source, "--translation", folder / "lines").out
            shares.append(f"{statistics.mean(json.loads(line)['keep'] for line in out.splitlines()):.1%}")
        rows.append([corpus.name, f"{scores['pearson']:.3f}", f"{scores['spearman']:.3f}", *shares])
    print_table(["", "pearson", "spearman", "post-edits", "unrelated", "copied", "halved"], rows)


def fine_tune(corpus: Path, folder: Path, time: str = "10m", more: dict[str, object] | None = None) -> None:
    limits: dict[str, object] = {"trainer.max_time": time, **(more or {})}
    print_table(HEADER, [train_and_score(corpus, folder / corpus.name, limits, "qe.pretrained")])


def pretrained_wmt18(folder: Path) -> None:
    """qe.pretrained on WMT18, within an hour. The floors are 0.65 and 0.51."""
    fine_tune(WMT18, folder, "30m")


def pretrained_expert(folder: Path) -> None:
    """The same with an expert beside the encoder, whose lower half is frozen."""
    more: dict[str, object] = {
        "model.expert": "frozen",
        "expert.time_share": 0.2,
        "trainer.freeze": "encoder.embeddings,encoder.layer[0-5]",
        "optimizer.lr": 0.00015,
    }
    fine_tune(WMT18, folder, "40m", more)


def pretrained_de(folder: Path) -> None:
    """qe.pretrained on MLQE-PE en-de. The floor is 0.369."""
    fine_tune(DATA / "quality/mlqe-pe-en-de", folder)


def pretrained_zh(folder: Path) -> None:
    """qe.pretrained on MLQE-PE en-zh. The floor is 0.285."""
    fine_tune(DATA / "quality/mlqe-pe-en-zh", folder)


if __name__ == "__main__":
    for part in chosen_parts(
        wmt18, mlqe, similarity, pretrained_de, pretrained_zh, pretrained_wmt18, pretrained_expert
    ):
        print(part.__doc__, flush=True)
        with scratch() as scratch_folder:
            os.environ["ZOO_CACHE_DIR"] = scratch_folder
            part(Path(scratch_folder))
