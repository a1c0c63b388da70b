"""trainer.lora, trainer.freeze and optimizer.lr_groups, on the tiny checkpoints that transformers wrote."""

import json
import shutil
from pathlib import Path

import lora_case as case
import numpy as np
import pytest
import xxhash
from safetensors.numpy import load_file, save_file

HERE = Path(__file__).parent
PEFT = json.loads((HERE / "lora_golden.json").read_text())
DATA = {
    f"data__{role}__{side}": f"{side}.txt" for role in ("train", "valid") for side in ("source", "target")
}
SHORT = {
    "trainer__max_steps": 4,
    "trainer__batch_size": 4,
    "trainer__metrics": "loss",
    "trainer__log_every": 1,
    "optimizer__lr": 0.01,
    "optimizer__warmup_steps": 0,
    "optimizer__schedule": "constant",
}
NO_DROPOUT = {f"model__{kind}dropout": 0 for kind in ("", "attention_", "feed_forward_")}


def train(zoo, run, parent, *words, **flags):
    zoo.write("source.txt", "\n".join([*case.SOURCES, ""]))
    zoo.write("target.txt", "\n".join([*case.TARGETS, ""]))
    return zoo("train", "nmt.t5_small", "-o", run, *words, trainer__init_from=parent, **DATA | SHORT | flags)


def translated(zoo, model, **flags):
    """With scores, which any change of a weight would show in."""
    return zoo("predict", model, "source.txt", "--json", decode__max_length=6, **flags).out


def manifest_of(zoo, checkpoint):
    return json.loads((zoo.folder / checkpoint / "manifest.json").read_text())


def store(zoo, checkpoint, name, content):
    """Puts a file into a checkpoint, and into its manifest."""
    manifest = manifest_of(zoo, checkpoint)
    zoo.write(f"{checkpoint}/{name}", content)
    manifest["files"][name] = {"bytes": len(content), "xxh3": xxhash.xxh3_64_hexdigest(content)}
    zoo.write(f"{checkpoint}/manifest.json", json.dumps(manifest))


def adapters_in(zoo, checkpoint):
    return {name.removesuffix(".lora_a") for name in zoo.tensors(checkpoint) if name.endswith(".lora_a")}


@pytest.fixture(scope="module")
def tuned(module_zoo):
    """A Zoo whose folder holds `run`, with adapters on the tiny Marian, and `merged`."""
    saving = {"trainer__save_every_steps": 2, "trainer__keep_last": "all", "trainer__ema": 0.5}
    train(
        module_zoo, "run", HERE / "marian", trainer__lora=case.RANK, trainer__lora_alpha=case.ALPHA, **saving
    )
    module_zoo("export", "run/last", "-o", "merged")
    return module_zoo


@pytest.mark.parametrize("device", ["cpu", "pretend"])
def test_losses_and_merged_weights_are_those_of_peft(tuned, zoo, device):
    shutil.copytree(tuned.folder / "run/last", zoo.folder / "start")
    tensors = zoo.tensors("start")
    for adapter in adapters_in(zoo, "start"):
        for factor in "ab":
            name = f"{adapter}.lora_{factor}"
            tensors[name] = case.first_values(case.their_name(adapter), factor, tensors[name].shape)
    assert sum(tensor.size for tensor in tensors.values() if tensor.ndim == 2) == PEFT["trained_weights"]
    save_file(tensors, zoo.folder / "first.safetensors")
    store(zoo, "start", "model.safetensors", (zoo.folder / "first.safetensors").read_bytes())

    flags = {
        "trainer__lora": case.RANK,
        "trainer__lora_alpha": case.ALPHA,
        "trainer__max_steps": case.STEPS,
        "optimizer__lr": case.RATE,
        "optimizer__lr_groups": f"lora_b={case.RATE_OF_B}",
        "optimizer__weight_decay": case.DECAY,
        "optimizer__beta2": 0.999,
        "optimizer__clip_norm": "none",
        "model__label_smoothing": 0,
    }
    train(zoo, "run", "start", device=device, **flags, **NO_DROPOUT)
    assert [line["loss"] for line in zoo.history("run", "train")] == pytest.approx(PEFT["losses"], abs=1e-3)
    assert zoo.history("run", "valid")[-1]["loss"] == pytest.approx(PEFT["last_loss"], abs=1e-3)
    scores = zoo("eval", "run/last", "--json", source="source.txt", target="target.txt", device=device).json()
    assert scores["loss"] == pytest.approx(PEFT["last_loss"], abs=1e-3)

    zoo("export", "run/last", "--format=huggingface", "-o", "exported")
    for name, row in PEFT["first_rows"].items():
        assert zoo.tensors("exported")[name][0] == pytest.approx(row, abs=1e-3)


def test_the_checkpoint_and_the_trainers_state_hold_only_adapters(tuned):
    manifest = manifest_of(tuned, "run/last")
    # Such checkpoints find an imported parent by this hash, so the importer must keep to it.
    assert manifest["differs_from"]["xxh3"] == "5e1ae1e5c792a308"
    assert manifest["differs_from"]["model"] == str((HERE / "marian").resolve())
    assert (manifest["format"], manifest_of(tuned, "merged")["format"]) == (3, 2)
    assert manifest_of(tuned, "merged")["data_xxh3"] == manifest["data_xxh3"] != {}
    assert all(".lora_" in name for name in tuned.tensors("run/last"))
    state = load_file(tuned.folder / "run/last/trainer.safetensors")
    assert {name for name in state if ".lora_" not in name} == {"adam_steps", "loss_scale"}
    assert not (tuned.folder / "run/parent.safetensors").exists()


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_it_predicts_as_the_merged_model_does(tuned, precision):
    found = translated(tuned, "run/last", precision=precision)
    assert found == translated(tuned, "merged", precision=precision)
    assert found != translated(tuned, HERE / "marian", precision=precision)


def test_a_run_resumes_bit_identical(tuned):
    shutil.copytree(tuned.folder / "run", tuned.folder / "again")
    resume = ("train", "--resume-from=again/checkpoints/step-2", "-o", "again")
    assert "cannot change" in tuned(*resume, trainer__lora_alpha=1, code=2).err
    assert "Resuming at step 2" in tuned(*resume).err
    assert tuned.weights("again/last") == tuned.weights("run/last")


def test_averages_are_of_merged_weights_and_within_a_run_of_adapters(tuned):
    tuned("average", "run/checkpoints/step-2", "run/last", "-o", "mean")
    tuned("export", "run/checkpoints/step-2", "-o", "earlier")
    earlier, later = tuned.tensors("earlier"), tuned.tensors("merged")
    for name, tensor in tuned.tensors("mean").items():
        assert tensor == pytest.approx((earlier[name] + later[name]) / 2, abs=1e-6)

    averaging = {"trainer__average": "last", "trainer__average_count": 2, "trainer__valid_every": 2}
    train(tuned, "averaged", HERE / "marian", trainer__lora=2, **averaging)
    earlier, later = (tuned.tensors(f"averaged/to_average/step-{step}") for step in (2, 4))
    for name, tensor in tuned.tensors("averaged/average").items():
        assert tensor == pytest.approx((earlier[name] + later[name]) / 2, abs=1e-6)


def test_a_full_fine_tune_starts_from_the_merged_weights(tuned):
    train(tuned, "full", "run/last", trainer__freeze="encoder")
    merged, full = tuned.tensors("merged"), tuned.tensors("full/last")
    assert merged.keys() == full.keys()
    assert all(np.array_equal(merged[name], full[name]) for name in full if name.startswith("encoder."))
    assert not np.array_equal(merged["embedding.weight"], full["embedding.weight"])


def test_weights_that_stay_frozen_cannot_be_unfrozen(zoo):
    err = train(zoo, "run", HERE / "t5", trainer__lora=1, trainer__unfreeze="bias", code=2).err
    assert "trainer.unfreeze: 'bias' has no effect" in err


def test_layers_are_chosen_by_name_and_others_are_trained_whole_or_frozen(zoo):
    flags = {
        "trainer__lora_layers": "queries,values,gate,decoder.output",
        "trainer__unfreeze": "encoder.norm",
    }
    train(zoo, "run", HERE / "t5", trainer__lora=1, trainer__freeze="encoder.layer*", **flags)
    assert adapters_in(zoo, "run/last") == {
        "decoder.layer0.attention.projection.queries",
        "decoder.layer0.attention.projection.values",
        "decoder.layer0.cross_attention.queries",
        "decoder.layer0.cross_attention.keys_values.values",
        "decoder.layer0.feed_forward.inner.gate",
        "decoder.output",
    }
    zoo("export", "run/last", "--format=huggingface", "-o", "out")
    before, after = load_file(HERE / "t5/model.safetensors"), zoo.tensors("out")
    block = "decoder.block.0.layer"
    assert {name for name in before if not np.array_equal(before[name], after[name])} == {
        *(f"{block}.0.SelfAttention.{part}.weight" for part in "qv"),
        *(f"{block}.1.EncDecAttention.{part}.weight" for part in "qv"),
        f"{block}.2.DenseReluDense.wi_0.weight",
        "lm_head.weight",
        "encoder.final_layer_norm.weight",
    }


def test_a_run_outlives_its_parent_and_a_lone_checkpoint_says_what_it_lacks(zoo):
    train(zoo, "base", HERE / "marian")
    train(zoo, "run", "base", trainer__lora=2)
    expected = translated(zoo, "run/last")
    weights = (zoo.folder / "base/best/model.safetensors").read_bytes()
    assert (zoo.folder / "run/parent.safetensors").samefile(zoo.folder / "base/best/model.safetensors")
    shutil.copytree(zoo.folder / "run/last", zoo.folder / "alone")
    assert translated(zoo, "alone") == expected

    shutil.move(zoo.folder / "base", zoo.folder / "moved")
    assert "cannot be opened" in zoo("predict", "alone", "source.txt", code=2).err
    train(zoo, "base", HERE / "marian", seed=1)
    assert "has other weights now" in zoo("predict", "alone", "source.txt", code=2).err
    assert translated(zoo, "run/last") == expected

    manifest = manifest_of(zoo, "alone")
    manifest["differs_from"]["model"] = str(zoo.folder / "moved")
    zoo.write("alone/manifest.json", json.dumps(manifest))
    assert translated(zoo, "alone") == expected
    shutil.rmtree(zoo.folder / "moved")
    store(zoo, "alone", "parent.safetensors", weights)
    assert translated(zoo, "alone") == expected

    train(zoo, "run", HERE / "marian", "--overwrite")
    assert not (zoo.folder / "run/parent.safetensors").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"trainer__lora": 2, "trainer__lora_layers": "querys"}, "Did you mean 'queries'?"),
        ({"trainer__lora": 2, "trainer__freeze": "encoder,decoder"}, "none is left to adapt"),
        ({"trainer__lora": 2, "trainer__folds": 2}, "cannot be used with trainer.folds"),
        ({"trainer__lora": 3}, "has other adapters"),
        ({"trainer__lora": 2}, "has other adapters"),
        ({"trainer__lora_alpha": 2}, "has no effect while trainer.lora is none"),
        ({"trainer__freeze": "encodr"}, "Did you mean 'encoder'?"),
        ({"optimizer__lr_groups": "encoder"}, "such as encoder=1e-5"),
        ({"optimizer__lr_groups": "encoder=0.1", "trainer__freeze": "encoder"}, "all frozen"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tuned, flags, message):
    assert message in train(tuned, "refused", "run/last", code=2, **flags).err
    assert not (tuned.folder / "refused").exists()


def test_a_model_without_a_parent_or_without_our_layers_is_refused(zoo):
    toy = ("train", "toy.sound", "--demo", "-o")
    assert "set trainer.init_from" in zoo(*toy, "run", trainer__lora=2, code=2).err
    zoo(*toy, "base", trainer__max_steps=2)
    assert "not built on" in zoo(*toy, "run", trainer__lora=2, trainer__init_from="base", code=2).err


def test_a_presets_rate_is_raised_for_adapters_and_a_users_is_not(zoo):
    assert "raised for" not in train(zoo, "run", HERE / "t5", "--dry-run", trainer__lora=2).out
    usual = ("train", "nmt.t5_small", "--dry-run", f"--trainer.init_from={HERE / 't5'}")
    assert "raised for trainer.lora" in zoo(*usual, trainer__lora=2, **DATA).out
    assert "raised for" not in zoo(*usual, **DATA).out


@pytest.mark.parametrize("rule", ["sgd", "adam"])
def test_a_groups_rate_scales_its_first_step_and_no_other(zoo, rule):
    one = {"trainer__max_steps": 1, "optimizer__name": rule}
    zoo("export", HERE / "marian", "-o", "start")
    train(zoo, "plain", "start", **one)
    train(zoo, "groups", "start", optimizer__lr_groups="encoder.layer0=0.03,encoder=0.005", **one)
    start, plain, groups = (zoo.tensors(name) for name in ("start", "plain/last", "groups/last"))
    for name in start:
        factor = 3 if name.startswith("encoder.layer0") else 0.5 if name.startswith("encoder") else 1
        assert groups[name] - start[name] == pytest.approx(factor * (plain[name] - start[name]), abs=2e-6)


def test_two_ranks_train_the_adapters_of_one(zoo):
    flags = {"trainer__lora": 2, "optimizer__name": "sgd", **NO_DROPOUT}
    train(zoo, "one", HERE / "marian", **flags)
    zoo.launcher = [
        *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"),
        *("--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
    ]
    assert train(zoo, "two", HERE / "marian", "--json", **flags).json()["ranks"] == 2
    for name, tensor in zoo.tensors("one/last").items():
        assert zoo.tensors("two/last")[name] == pytest.approx(tensor, abs=1e-6)
        assert tensor.any() or name.endswith("first_row")


def test_adapters_take_their_parent_along_which_the_store_keeps_once(zoo):
    train(zoo, "base", HERE / "t5")
    train(zoo, "adapted", "base", trainer__lora=2)
    expected = translated(zoo, "adapted/last")
    zoo("add", "base", "base:v1")
    zoo("add", "adapted/last", "adapted:v1")
    zoo("pack", "adapted/last", "-o", "adapted.zoo")
    size = (zoo.folder / "base/best/model.safetensors").stat().st_size
    assert [blob.stat().st_size for blob in zoo.folder.glob(".data/zoo/models/blobs/*/*")].count(size) == 1
    for run in ("base", "adapted"):
        shutil.rmtree(zoo.folder / run)
    zoo("remove", "base:v1")
    assert translated(zoo, "adapted:v1") == translated(zoo, "adapted.zoo") == expected
