"""What the trainer does and says: stopping, health, fine-tuning, averaging and its records."""

import numpy as np
import pytest
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

TOY = ("train", "toy.sound", "--demo", "-o", "run")
TABNET = ("train", "tabular.tabnet", "--demo", "-o", "run")


def tensors(zoo, checkpoint):
    return load_file(zoo.folder / checkpoint / "model.safetensors")


def test_the_log_opens_with_the_plan_and_the_summary_tells_the_outcome(zoo):
    result = zoo(*TABNET, trainer__max_epochs=5, trainer__batch_size=400, threads=1)
    for fact in ("Device: cpu", "1 thread,", " weights", "4,000 examples for training", "Plan: 50 steps"):
        assert fact in result.err
    assert "warning" not in result.err
    for fact in (
        "reached trainer.max_epochs",
        "beat the starting model",
        "beat the trivial baseline",
        "run/best",
        "zoo predict run",
    ):
        assert fact in result.out
    assert result.out in (zoo.folder / "run/train.log").read_text()


def test_early_stopping_keeps_the_best_validation(zoo):
    zoo.table("noise.csv", 400, label=lambda x: np.random.default_rng(1).standard_normal(len(x)))
    data = {"data__train": "noise.csv", "data__valid": "valid.csv", "data__target": "y"}
    zoo.table("valid.csv", 200, seed=2, label=lambda x: np.random.default_rng(3).standard_normal(len(x)))
    summary = zoo(
        "train", "tabular.tabnet", "-o", "run", "--json", **data, trainer__patience=4, trainer__monitor="mae"
    ).json()
    scores = [line["mae"] for line in zoo.history("run", "valid")]
    assert "stopped early" in summary["reason"]
    assert np.argmin(scores) == len(scores) - 5
    assert zoo("eval", "run", "valid.csv", "--json").json()["mae"] == pytest.approx(min(scores))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"model__fault": "nan_later"}, "the loss was not finite"),
        ({"model__fault": "detached"}, "the gradient is zero"),
        ({"optimizer__lr": 1e-14}, "the weights do not move"),
        ({"optimizer__lr": 1e-14, "trainer__max_steps": 10}, "the weights do not move"),
        ({"optimizer__skip_norm": 1e-6, "trainer__max_steps": 5}, "5 of 5 updates were discarded"),
    ],
)
def test_a_run_that_does_not_learn_stops_with_the_cause_and_a_sound_state(zoo, flags, cause):
    result = zoo(*TOY, "--json", **flags, trainer__save_every_steps=15, code=1)
    assert cause in result.json()["reason"]
    assert cause in result.err
    assert result.json()["steps"] < 80
    for checkpoint in ("run/best", "run/last"):
        assert all(np.abs(tensor).max() < 100 for tensor in tensors(zoo, checkpoint).values())


@pytest.mark.parametrize("steps", [45, 500])
def test_a_diverging_run_stops_and_keeps_its_last_good_checkpoint(zoo, steps):
    zoo.table("t.csv", 2000)
    train = ("train", "tabular.tabnet", "-o", "run", "--data.train=t.csv", "--data.target=y")
    zoo(*train, trainer__max_steps=30, optimizer__schedule="constant", optimizer__weight_decay=0)
    good = zoo.weights("run/last")
    changes = {"optimizer__lr": 100, "trainer__max_steps": steps, "trainer__save_every": "1h"}
    result = zoo("train", "--resume", "-o", "run", code=1, **changes)
    assert "the loss diverged" in result.out
    assert zoo.weights("run/last") == good


def test_fine_tuning_inherits_the_architecture_and_assets_and_freezes_by_name(zoo):
    zoo(*TABNET, model__n_d=5, trainer__max_epochs=5, optimizer__lr=0.011)
    data = {
        "data__train": "run/demo/valid.csv",
        "data__valid": "run/demo/valid.csv",
        "trainer__init_from": "run",
    }
    frozen = "model.embedder,model.tabnet.encoder.initial_*"
    result = zoo(
        "train",
        "tabular.tabnet",
        "-o",
        "tuned",
        "--json",
        **data,
        trainer__freeze=frozen,
        trainer__max_epochs=5,
    )
    assert result.json()["start"] == zoo("info", "run", "--json").json()["scores"]
    info = zoo("info", "tuned", "--json").json()
    assert info["parents"] == [str(zoo.folder / "run")]
    assert info["settings"]["model.n_d"] == "5"
    assert info["settings"]["optimizer.lr"] != "0.011"

    before, after = tensors(zoo, "run/best"), tensors(zoo, "tuned/last")
    assert f"Loaded {len(before)} of {len(before)} tensors" in result.err
    for name in before:
        if name.startswith(("model.embedder", "model.tabnet.encoder.initial_")):
            assert np.array_equal(before[name], after[name]), name
    assert not np.array_equal(
        before["model.tabnet.final_mapping.weight"], after["model.tabnet.final_mapping.weight"]
    )

    again = ("train", "tabular.tabnet", "-o", "other")
    assert "matches no weight" in zoo(*again, **data, trainer__freeze="encoderr", code=2).err
    assert "when fine-tuning" in zoo(*again, **data, data__ignore="age", code=2).err
    err = zoo(*again, **data, model__n_steps=6, trainer__max_steps=2).err
    assert "not loaded, so starting from fresh values: model.tabnet.encoder.att_transformers." in err


@pytest.mark.parametrize("rule", ["last", "best"])
def test_averaging_at_the_end_takes_the_mean_of_the_right_validations(zoo, rule):
    every = {"trainer__valid_every": 5, "trainer__save_every_steps": 5, "trainer__keep_last": "all"}
    zoo(
        *TABNET,
        **every,
        trainer__max_steps=60,
        trainer__average=rule,
        trainer__average_count=3,
        optimizer__lr=0.5,
        optimizer__schedule="constant",
        trainer__monitor="logloss",
    )
    name = "model.tabnet.final_mapping.weight"
    validations = zoo.history("run", "valid")[1:]
    chosen = validations[-3:] if rule == "last" else sorted(validations, key=lambda line: line["logloss"])[:3]
    folders = [
        "run/last" if line["step"] == 60 else f"run/checkpoints/step-{line['step']}" for line in chosen
    ]
    expected = np.mean([tensors(zoo, folder)[name] for folder in folders], axis=0)
    assert np.allclose(tensors(zoo, "run/average")[name], expected, atol=1e-5)

    zoo("average", *folders, "-o", "by_hand")
    assert np.allclose(tensors(zoo, "by_hand")[name], expected, atol=1e-5)
    score = zoo("eval", "by_hand", "run/demo/valid.csv", "--json").json()["logloss"]
    best = min(score, *(line["logloss"] for line in validations))
    assert zoo("info", "run", "--json").json()["scores"]["logloss"] == pytest.approx(best, rel=1e-3)


def test_different_models_are_not_averaged(trained, zoo):
    zoo(*TABNET, model__n_d=3, trainer__max_steps=1)
    assert "has the shape" in zoo("average", "run", trained.folder / "run", "-o", "mean", code=2).err
    assert not (zoo.folder / "mean").exists()
    assert (
        "belongs to its run"
        in zoo("average", "run/best", "run/last", "-o", "run/last", "--overwrite", code=2).err
    )


def test_tensorboard_reads_the_same_figures_as_metrics_jsonl(zoo):
    zoo(*TOY, trainer__max_steps=40, trainer__log_every=7)
    zoo("train", "--resume", "-o", "run", trainer__max_steps=90)
    events = EventAccumulator(str(zoo.folder / "run")).Reload()
    for split, name in (("train", "loss"), ("train", "lr"), ("valid", "accuracy")):
        lines, scalars = zoo.history("run", split), events.Scalars(f"{split}/{name}")
        assert [scalar.step for scalar in scalars] == [line["step"] for line in lines]
        assert [scalar.value for scalar in scalars] == pytest.approx([line[name] for line in lines])
