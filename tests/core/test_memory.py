"""--memory bounds the whole process, as the kernel counts it."""

import pytest

WIDE = {"model__n_d": 64, "model__n_a": 64, "model__n_steps": 5}


def test_a_batch_that_needs_several_times_the_budget_is_split(zoo):
    zoo.table("t.csv", 24_000)
    data = {
        "data__train": "t.csv",
        "data__target": "y",
        "trainer__max_steps": 2,
        "trainer__batch_size": 20_000,
    }
    result, peak = zoo.measured("train", "tabular.tabnet", "-o", "run", **data, **WIDE, memory="250M")
    assert peak < 250
    assert result.err.count("split into pieces") == 1
    assert "Batch statistics now come from each piece" in result.err
    _, unbounded = zoo.measured("train", "tabular.tabnet", "-o", "free", **data, **WIDE)
    assert unbounded > 3 * 250


def test_evaluation_and_prediction_split_too_and_give_the_same_results(zoo):
    zoo(
        "train",
        "toy.sound",
        "--demo",
        "-o",
        "run",
        model__width=10_000,
        trainer__max_steps=2,
        trainer__valid_examples=4,
    )
    words = ("run", "run/demo/train.txt", "--batch-size=600")
    scores, peak = zoo.measured("eval", *words, "--json", memory="250M")
    assert peak < 250
    assert "split into pieces" in scores.err
    split, whole = scores.json(), zoo("eval", *words[:2], "--json").json()
    assert split.pop("inputs") == whole.pop("inputs")
    assert split == pytest.approx(whole, rel=1e-3)

    predictions, peak = zoo.measured("predict", *words, memory="250M")
    assert peak < 250
    assert "split into pieces" in predictions.err
    lines = (zoo.folder / words[1]).read_text().split()
    assert [line.split()[0] for line in predictions.out.splitlines()] == [line[:20] for line in lines]


def test_many_classes_and_a_huge_batch_stay_inside_the_budget(zoo):
    zoo.table("t.csv", 300_000, columns=2, label=lambda x: (abs(x[:, 0]) * 1000).astype(int) % 100)
    train = ("train", "tabular.tabnet", "-o", "run", "--data.train=t.csv", "--data.target=y")
    zoo(*train, data__task="classification", trainer__max_steps=2)
    for command in (["eval"], ["predict", "-o", "/dev/null"]):
        _, peak = zoo.measured(*command, "run", "t.csv", "--batch-size=300000", memory="240M")
        assert peak < 240
    assert "the metric auc keeps" in zoo("eval", "run", "t.csv", metrics="auc", memory="240M", code=2).err


def test_an_example_that_cannot_fit_is_named_with_what_it_needs(zoo):
    zoo.write("t.txt", "123\n456\n" + "7" * 200_000 + "\n89\n")
    zoo.write("v.txt", "123\n")
    err = zoo(
        "train",
        "toy.sound",
        "-o",
        "run",
        data__train="t.txt",
        data__valid="v.txt",
        model__width=1000,
        memory="300M",
        code=2,
    ).err
    assert "line 3 does not fit in memory for training: it needs at least" in err
    assert "--memory is 300 MB" in err


def test_memory_is_flat_across_epochs_of_varying_shapes(zoo):
    train = ("train", "toy.sound", "--demo", "--model.width=1000")
    _, early = zoo.measured(*train, "-o", "short", trainer__max_epochs=2)
    _, late = zoo.measured(*train, "-o", "long", trainer__max_epochs=16)
    assert late < early * 1.1
