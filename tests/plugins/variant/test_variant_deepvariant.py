"""DeepVariant's files and flags."""

import gzip
import importlib.util
import math
import struct

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn import metrics
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c

SMALL = {"image__height": 75, "image__width": 75}


@pytest.fixture(scope="module")
def golden_images(module_zoo):
    spec = importlib.util.spec_from_file_location(
        "golden_images", module_zoo.root / "tools/bench/golden_images.py"
    )
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def shards(module_zoo):
    """A Zoo whose folder holds the demo's examples as shards, and a model `run` trained on them."""
    module_zoo("train", "variant.cnn", "--demo", "-o", "demo", trainer__max_steps=1)
    for split, count in (("train", 3), ("valid", 1)):
        stem = f"demo/demo/{split}"
        module_zoo(
            "export",
            "variant.inception_v3",
            f"{stem}.bam",
            "-o",
            f"{split}.tfrecord.gz@{count}",
            **SMALL,
            reference=f"{stem}.fa",
            truth=f"{stem}.vcf",
            confident=f"{stem}.bed",
        )
    module_zoo(
        "train",
        "variant.cnn",
        "-o",
        "run",
        "--data.train.examples",
        "train.tfrecord.gz@3",
        trainer__max_steps=150,
        trainer__batch_size=16,
        model__scale=0.5,
    )
    return module_zoo


DATASETS = (
    "--config.train_dataset_pbtxt=train.dataset_config.pbtxt",
    "--config.tune_dataset_pbtxt=valid.dataset_config.pbtxt",
)


def records(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def test_examples_give_the_calls_and_scores_that_their_reads_give(shards, golden_images):
    reads = {
        "reads": "demo/demo/valid.bam",
        "reference": "demo/demo/valid.fa",
        "candidates__lone_read_depth": "none",
    }
    from_examples = shards("predict", "run", examples="valid.tfrecord.gz-*", reference=reads["reference"]).out
    assert from_examples == shards("predict", "run", **reads).out

    path = shards.folder / "valid.tfrecord.gz-00000-of-00001"
    data = gzip.decompress(path.read_bytes())
    assert struct.unpack_from("<I", data, 8) == (masked_crc32c(data[:8]),)
    labels = [example["label"][0] for example in golden_images.read_examples(path).values()]
    calls = [np.argmin([int(pl) for pl in line.split(":")[-1].split(",")]) for line in records(from_examples)]
    names = "f1_weighted,f1_macro,categorical_accuracy,precision_het,recall_homalt"
    scores = shards("eval", "run", "valid.dataset_config.pbtxt", "--json", metrics=names).json()
    assert [scores[name] for name in names.split(",")] == pytest.approx(
        [
            metrics.f1_score(labels, calls, average="weighted"),
            metrics.f1_score(labels, calls, average="macro", labels=[0, 1, 2], zero_division=0),
            metrics.accuracy_score(labels, calls),
            metrics.precision_score(labels, calls, average=None)[1],
            metrics.recall_score(labels, calls, average=None)[2],
        ]
    )
    assert scores["f1_weighted"] > 0.85


def test_other_images_and_damaged_or_missing_shards_are_refused(shards):
    err = shards("eval", "variant.cnn", examples="valid.dataset_config.pbtxt", code=2).err
    assert "75 x 75 with the channels 1, 2, 3, 4, 5, 6, 19, and the model's are 68 x 33 with" in err
    assert (
        "matches 2 of 3 shards"
        in shards("eval", "run", examples="train.tfrecord.gz-0000[01]-of-*3", code=2).err
    )
    data = gzip.decompress((shards.folder / "valid.tfrecord.gz-00000-of-00001").read_bytes())
    shards.write("cut.tfrecord", data[:50_000])
    assert "cut.tfrecord, record 2: damaged or cut short" in shards("eval", "run", "cut.tfrecord", code=2).err


def test_a_class_without_weight_is_never_called(shards):
    flags = {
        "trainer__max_steps": 60,
        "trainer__batch_size": 16,
        "model__scale": 0.3,
        "trainer__metrics": "loss,recall_homalt,recall_het",
    }
    best = shards(
        "train", "variant.cnn", *DATASETS, "-o", "weighted", "--json", config__class_weights="1,1,0", **flags
    ).json()["best"]
    assert best["recall_homalt"] == 0
    assert best["recall_het"] > 0.8


def test_a_run_on_examples_is_repeated_from_its_config(shards):
    assert "data.depth_shares: has no effect" in shards("train", "run/config.yaml", "-o", "again").err
    assert shards.weights("again/last") == shards.weights("run/last")
    refused = shards("train", "run/config.yaml", "-o", "other", data__depth_shares=0.5, code=2)
    assert "--data.depth_shares: has no effect" in refused.err


def test_the_fine_tune_that_ran_out_of_memory_and_saved_nothing(shards):
    """Its batch size was not picked up, zeros meant other things, and it never beat its starting model."""
    command = (
        "train",
        *DATASETS,
        "--config.init_checkpoint=run",
        "--config.num_validation_examples=0",
        "--config.best_checkpoint_metric=tune/f1_weighted",
    )
    err = shards(
        *command,
        "--experiment_dir=tuned",
        "--config=dv_config.py:base",
        "--strategy=mirrored",
        "--debug",
        "--config.num_epochs=0",
        code=2,
    ).err
    assert "4 problems" in err
    assert "'dv_config.py:base' cannot be read" in err
    assert "use: zoo train variant.inception_v3 --config.train_dataset_pbtxt" in err
    assert "--strategy: there are no TensorFlow strategies" in err
    assert "--debug: to check the settings, use: zoo train ... --dry-run" in err
    assert "0 epochs would train nothing" in err
    assert (
        "cannot read TensorFlow checkpoints"
        in shards("train", *DATASETS, "-o", "x", "--config.init_checkpoint=models/wgs/model.ckpt", code=2).err
    )

    decay = (
        "--config.batch_size=100",
        "--config.learning_rate_num_epochs_per_decay=2",
        "--config.use_ema=false",
    )
    plan = shards(*command, *decay, "--dry-run", "--json").json()["settings"]
    examples = int((shards.folder / "train.dataset_config.pbtxt").read_text().split()[-1])
    assert plan["trainer.valid_examples"]["value"] == "all"
    assert int(plan["optimizer.decay_steps"]["value"]) == 2 * math.ceil(examples / 100)

    result, peak = shards.measured(
        *command,
        "--experiment_dir=tuned",
        "--config.batch_size=16384",
        "--config.num_epochs=2",
        "--config.learning_rate=30",
        "--config.use_ema=false",
        trainer__epoch_size=16384,
        memory="300M",
    )
    assert "is split into pieces" in result.err
    assert peak < 300
    assert "no evaluation beat the starting model" in result.out
    assert shards.weights("tuned/best") == shards.weights("run/best") != shards.weights("tuned/last")


def test_inception_has_the_weights_of_keras(shards):
    """Keras's has 21,768,352 to train on three channels, and no head."""
    result = shards(
        "train",
        *DATASETS,
        "--experiment_dir=full",
        "--config.batch_size=4",
        "--config.num_validation_examples=2",
        "--config.use_ema=false",
        trainer__max_steps=1,
    )
    assert f"variant.inception_v3, {21_768_352 + 4 * 9 * 32 + 3 * 2049:,} weights" in result.err
    assert "4 examples in the first" in result.err
    assert (
        sum(name.endswith("running_var") for name in load_file(shards.folder / "full/last/model.safetensors"))
        == 94
    )


def test_the_shipped_model_can_be_fine_tuned(shards):
    shards(
        "train",
        "variant.cnn",
        "--demo",
        "-o",
        "adapted",
        trainer__init_from="variant.cnn",
        trainer__max_steps=2,
    )
    assert shards("info", "adapted/last", "--json").json()["parents"] == ["variant.cnn"]
    assert shards.history("adapted", "valid")[0]["f1_weighted"] > 0.9
    shards("train", "--resume", "-o", "adapted", trainer__max_steps=3)


def as_haploid(record):
    """DeepVariant writes a haploid call as a homozygous one."""
    site, _, sample = record.rpartition("\t")
    genotype, *middle, likelihoods = sample.split(":")
    homozygous = [value for index, value in enumerate(likelihoods.split(",")) if index in (0, 2, 5, 9)]
    return f"{site}\t{':'.join([genotype[0], *middle, ','.join(homozygous)])}"


@pytest.mark.parametrize(("haploid", "name"), [("none", "golden"), ("chr20", "golden.haploid_chr20")])
def test_the_golden_probabilities_give_the_golden_vcf(zoo, real_data, haploid, name):
    files = real_data / "variants/deepvariant"
    calls = zoo(
        "predict",
        "variant.cnn",
        examples=files / "golden.postprocess_single_site_input@1.tfrecord.gz",
        call__haploid_contigs=haploid,
    )
    golden = records((files / f"{name}.postprocess_single_site_output.vcf").read_text())
    assert records(calls.out) == (golden if haploid == "none" else [as_haploid(line) for line in golden])


def test_labels_and_images_are_the_golden_ones_but_for_realigned_reads(zoo, real_data, golden_images):
    variants = real_data / "variants"
    inputs = {"reads": variants / "na12878/reads.bam", "reference": variants / "ref/hg19.chr20.fa.gz"}
    export = ("export", "variant.inception_v3", "--regions=chr20:10000000-10010000", "-o")
    zoo(
        *export,
        "labelled.tfrecord.gz",
        **inputs,
        truth=variants / "na12878/truth.vcf.gz",
        confident=variants / "na12878/confident_giab.bed",
    )
    ours, theirs = (
        {
            key: [example[name] for name in ("label", "locus", "variant_type", "image/shape")]
            for key, example in golden_images.read_examples(path).items()
        }
        for path in (
            zoo.folder / "labelled.tfrecord.gz",
            variants / "deepvariant/golden.training_examples.tfrecord.gz",
        )
    )
    assert ours == theirs

    zoo(*export, "all.tfrecord.gz", **inputs)
    zoo(
        "train",
        "variant.cnn",
        "-o",
        "wide",
        data__train__examples=variants / "deepvariant/golden.dataset_config.pbtxt",
        trainer__max_steps=1,
    )
    results = golden_images.compare_all(
        variants,
        zoo.folder / "all.tfrecord.gz",
        every=5,
        explain=lambda site: zoo("explain", "wide", "--json", regions=f"chr20:{site}", **inputs).json()[
            "rows"
        ],
    )
    assert [result.unexplained for result in results] == [[]] * len(results)
    assert sum(result.is_equal for result in results) >= 2
