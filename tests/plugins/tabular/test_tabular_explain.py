"""Shapley values, against exact ones that are worked out from zoo predict."""

import io
import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest

SHAPLEY = {"explain__method": "shapley"}
QUICK = {"model__width": 16, "model__members": 2, "trainer__max_epochs": 6, "optimizer__lr": 0.03}


def train(zoo, frame, run="run", target="y", **flags):
    frame.to_csv(zoo.folder / "t.csv", index=False)
    zoo("train", "tabular.tabm", "-o", run, data__train="t.csv", data__target=target, **QUICK | flags)


def predict(zoo, model, frame, *words):
    frame.to_csv(zoo.folder / "rows.csv", index=False)
    return pd.read_csv(io.StringIO(zoo("predict", model, "rows.csv", *words).out))


def explain(zoo, model, frame, *words, **flags):
    frame.to_csv(zoo.folder / "rows.csv", index=False)
    result = zoo("explain", model, "rows.csv", "-o", "values.csv", *words, **flags)
    return pd.read_csv(zoo.folder / "values.csv"), result


def exact_values(worth, names):
    """`worth` takes a truth for each column: whether it is known."""
    count, values = len(names), dict.fromkeys(names, 0.0)
    for known in itertools.product([False, True], repeat=count):
        for i in np.flatnonzero(np.logical_not(known)):
            gain = worth((*known[:i], True, *known[i + 1 :])) - worth(known)
            values[names[i]] += gain / (count * math.comb(count - 1, sum(known)))
    return values


@pytest.fixture(scope="module")
def orders(module_zoo):
    """An untidy table, and the model `run` of it. The price depends on all but `noise`."""
    random, rows = np.random.default_rng(0), 2000
    days = random.integers(0, 700, rows)
    frame = pd.DataFrame(
        {
            "id": np.arange(rows),
            "weight": random.gamma(2, 3, rows).round(2),
            "discount": [f"{n}%" for n in random.integers(0, 60, rows)],
            "shop": random.choice([f"shop {n}" for n in range(30)], rows),
            "day": (pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y"),
            "noise": random.standard_normal(rows).round(3),
        }
    )
    frame["y"] = 1000 + 10 * frame["weight"] + days / 10 - frame["discount"].str[:-1].astype(int)
    frame.loc[::10, "noise"] = None
    train(module_zoo, frame, data__id="id", trainer__max_epochs=20, trainer__batch_size=64, model__dropout=0)
    return frame


def test_values_add_up_by_source_column_and_follow_the_truth(module_zoo, orders):
    rows, names = orders[:60], ["weight", "discount", "shop", "day", "noise"]
    found, result = explain(module_zoo, "run", rows, "-o", "values.png", **SHAPLEY)
    assert list(found) == ["id", "base", *names, "prediction"]
    predicted = predict(module_zoo, "run", rows)["prediction"]
    np.testing.assert_allclose(found["prediction"], predicted, atol=2e-3)
    np.testing.assert_allclose(found[["base", *names]].sum(axis=1), predicted, atol=2e-3)

    days = pd.to_datetime(orders["day"], dayfirst=True)
    effects = {
        "weight": 10 * orders["weight"],
        "discount": -orders["discount"].str[:-1].astype(int),
        "day": (days - days.min()).dt.days / 10,
        "noise": 0 * orders["weight"],
    }
    for name, effect in effects.items():
        assert (found[name] - (effect - effect.mean())[:60]).abs().mean() < 4, name
    assert found["base"][0] == pytest.approx(orders["y"].mean(), abs=5)
    summary = {row["column"]: float(row["importance"]) for row in result.rows()}
    assert summary == pytest.approx(found[names].abs().mean().to_dict(), rel=1e-5)
    assert next(iter(summary)) == "weight"
    assert (module_zoo.folder / "values.png").read_bytes().startswith(b"\x89PNG")


def test_a_row_is_explained_alike_in_any_company(module_zoo, orders):
    among = explain(module_zoo, "run", orders[:30], threads=2, **SHAPLEY)[0]
    alone = explain(module_zoo, "run", orders[[*orders][::-1]][17:18], threads=1, **SHAPLEY)[0]
    assert alone.iloc[0].tolist() == among.iloc[17].tolist()


def test_an_ensemble_has_the_mean_of_its_members_values(module_zoo, orders):
    train(module_zoo, orders, "other", data__id="id", model__bins="none", trainer__max_epochs=2)
    one, other = (explain(module_zoo, run, orders[:5], **SHAPLEY)[0] for run in ("run", "other"))
    both = explain(module_zoo, "run", orders[:5], "--ensemble", "other")[0]
    pd.testing.assert_frame_equal(both, (one + other) / 2, check_dtype=False, atol=2e-3)
    err = module_zoo("explain", "run", "rows.csv", ensemble="other", explain__method="masks", code=2).err
    assert "only a single network has masks" in err


def test_settings_without_an_effect_are_refused(module_zoo, orders):
    orders[:2].to_csv(module_zoo.folder / "two.csv", index=False)
    for command, flags, message in (
        ("predict", SHAPLEY, "Give it to zoo explain"),
        ("explain", {"explain__permutations": 10}, "Add --explain.method shapley"),
        ("explain", SHAPLEY | {"explain__masks": "raw"}, "no effect on Shapley values"),
        ("explain", SHAPLEY | {"explain__target_name": "z"}, "expected one of y"),
    ):
        assert message in module_zoo(command, "run", "two.csv", code=2, **flags).err


def test_values_approach_the_exact_ones_over_the_training_distribution(zoo):
    random, rows = np.random.default_rng(0), 1500
    frame = pd.DataFrame(
        {
            "base": random.choice([0.5, 1.5, np.nan], rows, p=[0.5, 0.3, 0.2]),
            "kind": random.choice(["a", "b", "c"], rows, p=[0.6, 0.3, 0.1]),
            "flag": random.choice([0, 1], rows, p=[0.7, 0.3]),
        }
    )
    names = list(frame)
    steps = frame["base"].isna() * 1 + (frame["kind"] == "b") * (1 + frame["flag"] * (frame["base"] > 1))
    labels = np.array(["low", "mid", "high"])[steps % 3]
    train(zoo, frame.assign(first=frame["flag"].map({0: "n", 1: "y"}), y=labels), target="first,y")

    shares = [frame[name].value_counts(normalize=True, dropna=False) for name in names]
    grid = pd.DataFrame(itertools.product(*(share.index for share in shares)), columns=names)
    predicted = predict(zoo, "run", grid)
    found, result = explain(zoo, "run", grid, explain__permutations=4000, explain__target_name="y", **SHAPLEY)
    assert "the explanation's is 'base_'" in result.err
    assert found["explained_class"].tolist() == predicted["prediction_y"].tolist()
    assert found["explained_class"].nunique() > 1
    for row, place in enumerate(np.ndindex(*map(len, shares))):
        chances = predicted["probability_y_" + found["explained_class"][row]].to_numpy().reshape(3, 3, 2)

        def worth(known, place=place, chances=chances):
            weights = [
                np.eye(len(share))[own] if is_known else share.to_numpy()
                for share, own, is_known in zip(shares, place, known, strict=True)
            ]
            return np.einsum("ijk,i,j,k", chances, *weights)

        expected = exact_values(worth, names) | {"base_": worth((False,) * 3), "prediction": chances[place]}
        assert found.loc[row, list(expected)].to_dict() == pytest.approx(expected, abs=0.02)


def test_a_model_of_the_first_release_is_explained_against_its_typical_row(zoo):
    case = zoo.root / "tests/compatibility/models/tabular.tabm"
    columns = json.loads((case / "model/schema.json").read_text())["columns"]
    typical = {column["name"]: "" if column["categories"] else column["centre"] for column in columns}
    names, rows = list(typical), pd.read_csv(case / "inputs/table.csv")[:1]
    coalitions = list(itertools.product([False, True], repeat=len(names)))
    mixed = [
        {
            name: rows[name][0] if is_known else typical[name]
            for name, is_known in zip(names, known, strict=True)
        }
        for known in coalitions
    ]
    chances = predict(zoo, case / "model", pd.DataFrame(mixed))["probability_yes"]
    worth = dict(zip(coalitions, chances, strict=True))
    found, result = explain(zoo, case / "model", rows, explain__permutations=4000, **SHAPLEY)
    assert "one typical row" in result.err
    assert found["explained_class"][0] == "yes"
    assert found["base"][0] == pytest.approx(chances[0], abs=1e-5)
    assert found.loc[0, names].to_dict() == pytest.approx(exact_values(worth.get, names), abs=0.005)
