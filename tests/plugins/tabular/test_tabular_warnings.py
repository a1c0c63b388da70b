"""Columns that give the target away or have drifted, and rows that training and validation share."""

import re

import numpy as np
import pandas as pd
import pytest


def save(zoo, name, frame):
    frame.to_csv(zoo.folder / name, index=False)
    return name


def train(zoo, frame, run="run", **flags):
    flags = {"data__train": save(zoo, "t.csv", frame), "data__target": "y", "trainer__max_steps": 1} | flags
    return zoo("train", "tabular.tabnet", "-o", run, "--overwrite", **flags).err


def leaks(err):
    return set(re.findall(r"warning: the column '(\w+)' (?:alone predicts|is \w+ (?:almost )?exactly)", err))


def drifts(err):
    return dict(re.findall(r"(?m)^  '(\w+)' (is .*) in training$", err))


def test_copies_of_a_number_are_named_and_strong_or_unique_columns_are_not(zoo):
    random, rows = np.random.default_rng(0), 1500
    y = random.lognormal(5, 1, rows).round(2)
    frame = pd.DataFrame(
        {
            "euros": [f"€{value:.2f}" for value in 0.9 * y],
            "inverse": 1 / y,
            "partly": np.where(random.random(rows) < 0.3, np.nan, np.log(y)),
            "strong": np.log(y) + 0.2 * random.standard_normal(rows),
            "noise": random.standard_normal(rows),
            "name": [f"n{number}" for number in range(rows)],
            "y": y,
        }
    )
    # With copies of each row, any column could look its target up.
    err = train(zoo, pd.concat([frame] * 6), data__categorical="name")
    assert leaks(err) == {"euros", "inverse", "partly"}
    assert "leave it out with --data.ignore 'euros'." in err
    assert not leaks(train(zoo, frame, data__ignore="euros,inverse,partly"))


def test_codes_and_gaps_that_tell_the_class_are_named(zoo):
    random, rows = np.random.default_rng(0), 900
    label = random.integers(0, 3, rows)
    days = np.datetime64("2024-01-01") + random.integers(0, 300, rows)
    frame = pd.DataFrame(
        {
            "code": np.array([17, 4, 9])[label],
            "word": np.array(["x", "Y", "z"])[np.where(random.random(rows) < 0.01, 0, label)],
            "score": label + random.random(rows),
            "closed": np.where(label == 1, "", days.astype(str)),
            "reason": np.where(label == 2, random.choice(["cost", "moved"], rows), ""),
            "strong": label + 0.3 * random.standard_normal(rows),
            "town": [f"t{number}" for number in random.integers(0, 400, rows)],
            "y": np.array(["open", "new", "lost"])[label],
        }
    )
    err = train(zoo, frame)
    assert leaks(err) == {"code", "word", "score", "closed", "reason"}
    assert "'closed' is missing exactly where 'y' is 'new'" in err
    assert "'reason' is filled exactly where 'y' is 'lost'" in err


def test_what_only_tells_groups_or_days_apart_is_no_leak(zoo):
    random = np.random.default_rng(0)
    patients = pd.DataFrame(
        {"patient": range(100), "height": random.random(100), "y": random.random(100) < 0.5}
    )
    visits = pd.concat([patients] * 10).assign(pulse=random.random(1000))
    assert not leaks(train(zoo, visits, data__group="patient"))
    days = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=2000), "y": np.sin(np.arange(2000) / 100)}
    )
    assert not leaks(train(zoo, days))
    assert leaks(train(zoo, days.assign(y=days["day"].dt.year), data__task="regression")) == {"day"}


def customers(rows, seed, start="2023-01-01"):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "rate": random.choice([0.1, 0.7, 1.3], rows),
            "meter": (1e6 + random.standard_normal(rows)).round(3),
            "income": np.where(random.random(rows) < 0.05, np.nan, random.lognormal(10, 1, rows).round()),
            "plan": random.choice(["basic", "plus", "pro"], rows, p=[0.6, 0.3, 0.1]),
            "town": [f"t{number}" for number in random.zipf(1.3, rows) % 900],
            "joined": np.datetime64(start) + random.integers(0, 200, rows),
            "y": random.standard_normal(rows),
        }
    )


@pytest.fixture(scope="module")
def known(module_zoo):
    train(module_zoo, customers(3000, 0))
    return module_zoo


def changed(rows):
    new = customers(rows, 1)
    return new.assign(age=new["age"] + 20, income=new["income"].mask(new.index % 2 == 0), plan="pro")


def test_drifted_columns_are_named_once_with_their_change(known):
    new = changed(4000)
    err = known("predict", "run", save(known, "new.csv", new)).err
    assert err.count("new.csv: 3 columns have drifted") == 1
    found = drifts(err)
    assert list(found) == ["plan", "income", "age"]
    assert re.fullmatch(r"is 'pro' in 100% of the rows, against (9|10|11)%", found["plan"])
    assert re.fullmatch(r"is missing in 5\d% of the rows, against [456]%", found["income"])
    side, cut, now, before = re.match(r"is (\w+) (\d+) in (\d+)% .* about (\d+)%", found["age"]).groups()
    for share, ages in ((now, new["age"]), (before, customers(3000, 0)["age"])):
        expected = (ages > int(cut) if side == "above" else ages < int(cut)).mean()
        assert int(share) / 100 == pytest.approx(expected, abs=0.05)


def test_few_rows_sorted_rows_shards_and_later_dates_are_no_drift(known):
    later = customers(30_000, 2, start="2026-08-01").sort_values(["plan", "age"])
    for frame, flags in ((changed(20), {}), (customers(60, 3), {}), (later, {}), (later, {"shard": "0/3"})):
        assert "drifted" not in known("predict", "run", save(known, "new.csv", frame), **flags).err
    assert "drifted" not in known("predict", "run", "new.csv", shard="1/2").err


def test_a_fine_tuned_model_expects_its_own_rows(known):
    train(known, changed(1000), "tuned", trainer__init_from="run")
    assert not drifts(known("predict", "tuned", save(known, "new.csv", changed(500))).err)
    found = drifts(known("predict", "tuned", save(known, "old.csv", customers(500, 4))).err)
    assert set(found) == {"plan", "income", "age"}


def test_rows_on_both_sides_are_counted_and_the_first_is_shown(zoo):
    rows, others = customers(1000, 0), customers(150, 1)
    valid = pd.concat([others[:7], rows[300:350].assign(y=0), others[7:]])
    err = train(zoo, rows, data__valid=save(zoo, "v.csv", valid))
    assert "50 of 200 validation examples (25%) have the inputs of a training example" in err
    assert "The first is v.csv:9, like t.csv:302." in err
    assert "overlap" not in train(zoo, rows, data__valid=save(zoo, "v.csv", others))
    few_kinds = ["rate", "plan", "y"]
    assert "overlap" not in train(zoo, rows[few_kinds], data__valid=save(zoo, "v.csv", others[few_kinds]))
