"""Trains the weights that variant.cnn ships with, and puts them into the source tree.

usage: tools/dev weights variants
"""

from chromosome import MB, PIECES, piece_samples
from common import shell
from genomes import BWA, FOLDER, art_sample, dwgsim_sample, rough_sample
from long_reads import long_read_sample
from people import VARIANTS
from shipping import train_and_ship

NA12878: dict[str, object] = {
    "reads": VARIANTS / "na12878/reads.bam",
    "reference": VARIANTS / "ref/hg19.chr20.fa.gz",
    "truth": VARIANTS / "na12878/truth.vcf.gz",
    "confident": VARIANTS / "na12878/confident_approx.bed",
}
HIFI: dict[str, object] = {
    "reads": VARIANTS / "longreads/hg002_hifi.bam",
    "reference": VARIANTS / "ref/grch38.chr20_10M.fa.gz",
    "truth": VARIANTS / "longreads/truth_0-10M.vcf.gz",
    "confident": VARIANTS / "longreads/confident_hifi.bed",
}


def thinned(seed: int) -> dict[str, object]:
    """The real reads are few, and each draw from them turns other errors into candidates."""
    path = FOLDER / f"na12878-{seed}.bam"
    shell(f"samtools view -b -s {seed}.6 -o '{path}' '{NA12878['reads']}' && samtools index '{path}'")
    return NA12878 | {"reads": path, "regions": "chr20:10000000-10050000"}


def arguments() -> list[str]:
    # 5.050 to 5.075 Mb and all from 9.05 Mb on are test sets.
    pieces = [piece for piece in PIECES if piece.use == "train"]
    train = [
        *(
            (inputs | {"regions": piece.region}, 0.065 if piece.aligner == BWA else 0.035)
            for piece, inputs in zip(pieces, piece_samples(pieces), strict=True)
        ),
        (
            long_read_sample("hifi", 35 * MB, 37 * MB, 40, is_crowded=True)
            | {"regions": "20:35000001-37000000"},
            0.07,
        ),
        (art_sample() | {"regions": "chr20:1-5040000 chr20:5085000-8000000"}, 0.19),
        (rough_sample(), 0.4),
        (dwgsim_sample(), 0.08),
        (NA12878 | {"regions": "chr20:10000000-10050000"}, 0.02),
        *((thinned(seed), 0.01) for seed in range(1, 9)),
        (HIFI | {"regions": "chr20:9000000-9050000"}, 0.025),
    ]
    valid = [
        art_sample() | {"regions": "chr20:8000001-9000000"},
        NA12878 | {"regions": "chr20:10050001-10100000"},
    ]
    return [
        *(f"--data.train.{name}={value}" for corpus, _ in train for name, value in corpus.items()),
        *(f"--data.valid.{name}={value}" for corpus in valid for name, value in corpus.items()),
        f"--data.weights={','.join(str(weight) for _, weight in train)}",
        "--data.depth_shares=1,0.7,0.5,0.4,0.33,0.27,0.2",
        "--trainer.monitor=loss",
        "--trainer.batch_size=256",
        "--trainer.max_epochs=100",
        "--trainer.max_steps=32000",
        "--trainer.valid_every=2000",
        "--optimizer.warmup_steps=200",
    ]


if __name__ == "__main__":
    train_and_ship("variant.cnn", arguments())
