"""zoo's images and records beside DeepVariant's golden files."""

from pathlib import Path
from typing import Any

from common import print_table, zoo
from golden_images import compare_all
from people import VARIANTS


def golden(folder: Path) -> None:
    files = VARIANTS / "deepvariant"
    inputs: dict[str, object] = {
        "reads": VARIANTS / "na12878/reads.bam",
        "reference": VARIANTS / "ref/hg19.chr20.fa.gz",
    }
    zoo(
        "export",
        "variant.inception_v3",
        "-o",
        folder / "ours.tfrecord.gz",
        settings=inputs | {"regions": "chr20:10000000-10010000"},
    )
    # Any model with DeepVariant's images can list an image's reads.
    zoo(
        "train",
        "variant.cnn",
        "-o",
        folder / "wide",
        settings={"data.train.examples": files / "golden.dataset_config.pbtxt", "trainer.max_steps": 1},
    )

    def explain(site: int) -> Any:
        return zoo(
            "explain", folder / "wide", "--json", settings=inputs | {"regions": f"chr20:{site}"}
        ).json()["rows"]

    results = compare_all(VARIANTS, folder / "ours.tfrecord.gz", explain)
    for result in results:
        if not result.is_equal:
            position, ref, alts = result.key
            print(
                f"chr20:{position} {ref}>{','.join(alts)}:",
                f"{result.equal_rows} of {result.rows} rows equal"
                if result.is_drawn
                else "no such candidate",
            )
            for title, reads in (
                ("realigned by DeepVariant", result.by_deepvariant),
                ("realigned by zoo", result.by_zoo),
                ("UNEXPLAINED", result.unexplained),
            ):
                print("".join(f"    {title}: {read}\n" for read in reads), end="")
    quiet = [result for result in results if not (result.by_deepvariant or result.by_zoo)]
    drawn = [result for result in results if result.is_drawn]
    calls = zoo(
        "predict",
        "variant.cnn",
        settings={"examples": files / "golden.postprocess_single_site_input@1.tfrecord.gz"},
    )
    ours, theirs = (
        [line for line in text.splitlines() if not line.startswith("#")]
        for text in (calls.out, (files / "golden.postprocess_single_site_output.vcf").read_text())
    )
    print()
    print_table(
        ["beside DeepVariant's golden files", "equal", "of"],
        [
            [name, str(equal), str(total)]
            for name, equal, total in (
                ("images", sum(result.is_equal for result in results), len(results)),
                ("images without a realigned read", sum(result.is_equal for result in quiet), len(quiet)),
                (
                    "rows of the images that both draw",
                    sum(result.equal_rows for result in drawn),
                    sum(result.rows for result in drawn),
                ),
                ("VCF records, from its probabilities", len(set(ours) & set(theirs)), len(theirs)),
            )
        ],
    )
    if any(result.unexplained for result in results) or ours != theirs:
        raise SystemExit("Something differs that realignment does not explain.")
