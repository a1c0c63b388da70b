"""A table means what it says, and a score counts every row."""

import csv
import datetime
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics

ROWS = 300


def write_rows(zoo, name, rows):
    with (zoo.folder / name).open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write(zoo, name="t.csv", **columns):
    write_rows(zoo, name, [columns, *zip(*columns.values(), strict=True)])


def train(zoo, steps=1, **flags):
    flags = {"data__train": "t.csv", "data__target": "y", "model__width": 16, "model__members": 2} | flags
    return zoo(
        "train", "tabular.tabm", "-o", "run", "--overwrite", "--json", trainer__max_steps=steps, **flags
    )


def schema(zoo):
    return json.loads((zoo.folder / "run/last/schema.json").read_text())


def answers(zoo, flags=None, **columns):
    write(zoo, "new.csv", **columns)
    return [
        next(reversed(row.values())) for row in zoo("predict", "run/last", "new.csv", **flags or {}).rows()
    ]


def refusal(zoo, **columns):
    write(zoo, "new.csv", **columns)
    return zoo("predict", "run/last", "new.csv", code=2).err


def account(result, name):
    (entry,) = (entry for entry in result.json()["inputs"] if entry["input"] == name)
    assert entry["read"] == entry["used"] + sum(entry["left_out"].values())
    return entry["used"], entry["left_out"]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_row_counters_go_under_any_name_and_measures_stay(zoo, random):
    counters = {
        "X": range(1, 121),
        "S.No": random.permutation(120),
        "Unnamed: 0": np.sort(random.choice(9000, 120, replace=False)),
        "laufend": random.choice(400, 120, replace=False),
        "ticket": range(5001, 5121),
    }
    measures = {
        "season": range(1901, 2021),
        "vek": random.permutation(120) + 18,
        "day": range(120),
        "salary": random.choice(90_000, 120, replace=False),
        "flag": random.integers(2, size=120),
        "visits": random.integers(120, size=120),
    }
    write(zoo, **counters, **measures, y=random.random(120))
    assert "'X' (an id or row counter)" in train(zoo).err
    assert [column["name"] for column in schema(zoo)["columns"]] == list(measures)


def test_a_counter_stays_one_when_rows_are_copied(zoo, random):
    rows = np.sort([*range(ROWS), *random.choice(ROWS, 100, replace=False)])
    counters = {"S.No": rows + 1, "X": rows, "Unnamed: 0": random.choice(10**6, ROWS, replace=False)[rows]}
    measures = {"visits": random.integers(ROWS, size=400), "quality index": random.integers(500, size=400)}
    write(zoo, **counters, **measures, y=random.random(400))
    train(zoo)
    assert [column["name"] for column in schema(zoo)["columns"]] == list(measures)


def test_columns_of_hashes_are_dropped_early_and_many_categories_or_times_stay(zoo, random):
    rows = 6000
    start = datetime.datetime(2024, 1, 1)
    write(
        zoo,
        **{f"h{i}": [random.bytes(16).hex() for _ in range(rows)] for i in range(3)},
        store=[f"s{i % 2000}" for i in range(rows)],
        when=[(start + datetime.timedelta(minutes=9 * i)).strftime("%d/%m/%Y %H:%M") for i in range(rows)],
        y=random.random(rows),
    )
    log = train(zoo).err
    assert log.count("(an id or free text)") == 3
    assert "'store' (2,000)" in log
    assert "'when' (date or time, day first)" in log


def sales(random, rows):
    return [
        [f"shop {random.integers(5)}", int(random.integers(1, 30)), round(random.uniform(5, 90), 2)]
        for _ in range(rows)
    ]


def summary(name, rows, how=np.sum):
    return [name, *how([row[1:] for row in rows], axis=0).round(2)]


def test_totals_subtotals_and_means_are_left_out_whatever_their_name(zoo, random):
    rows = sales(random, ROWS)
    write_rows(zoo, "t.csv", [["shop", "units", "y"], *rows])
    train(zoo)
    expected = zoo.weights("run/last")
    parts = [rows[:3], rows[3:100], rows[100:101], rows[101:]]
    tables = {
        1: [summary("ჯამი", rows), *rows],
        2: [*rows, summary("", rows), summary("keskiarvo", rows, np.mean)],
        3: [
            summary("Median", rows, np.median),
            *rows,
            ["Total", "", summary("", rows)[2]],
            summary("Max", rows, np.max),
        ],
        4: [
            *(row for part in [rows[:90], rows[90:92], rows[92:]] for row in [summary("North", part), *part]),
            summary("", rows),
        ],
        5: [*(row for part in parts for row in [*part, summary("Subtotal", part)]), summary("Viso", rows)],
    }
    for count, table in tables.items():
        write_rows(zoo, "t.csv", [["shop", "units", "y"], *table])
        assert account(train(zoo), "t.csv") == (ROWS, {"total": count})
        assert zoo.weights("run/last") == expected


def test_the_total_of_a_few_rows_is_found_too(zoo):
    write(zoo, x=[3, 90, 4, 8, 1, 7, 113], y=[1.5, 2, 70, 4, 5, 6, 88.5], shop=[*"abcdefΣ"])
    assert account(train(zoo), "t.csv") == (6, {"total": 1})


def test_a_line_of_units_does_not_make_numbers_categories(zoo, random):
    write(zoo, rooms=["count", *random.integers(5, size=ROWS)], y=["", *random.random(ROWS)])
    assert "Numeric columns (1): 'rooms'" in train(zoo).err


def test_rows_that_only_sound_like_totals_stay(zoo, random):
    rows = [[random.choice(["Total", "Average", "Shell"]), *row[1:]] for row in sales(random, ROWS)]
    write_rows(zoo, "t.csv", [["brand", "units", "y"], ["Average", 3, 7.5], *rows, ["Total", 9, 20.25]])
    assert account(train(zoo), "t.csv") == (ROWS + 2, {})


def test_labels_are_classes_however_they_are_spelt(zoo, random):
    def column(*labels, rare):
        return [rare, *np.resize(labels, ROWS - 1)]

    write(
        zoo,
        x=random.random(ROWS),
        y1=column("Mild", "Severe", rare="None"),
        y2=column("EU", "APAC", rare="NA"),
        y3=column("Very high", "very  HIGH", "Very high", "low", rare="LOW"),
        y4=column("True", "False", "True", "False", "yes", "0", rare="1.0"),
        y5=column("2", "2", "2.0", "10", rare="1e+01"),
        y6=column("+", "-", rare="+"),
        y7=column("AA", "Aa", rare="aa"),
    )
    assert account(train(zoo, data__target="y*"), "t.csv") == (ROWS, {})
    assert [target["classes"] for target in schema(zoo)["targets"]] == [
        ["Mild", "None", "Severe"],
        ["APAC", "EU", "NA"],
        ["Very high", "low"],
        ["False", "True"],
        ["2", "10"],
        ["+", "-"],
        ["AA", "Aa", "aa"],
    ]
    result = train(zoo, data__target="y1,y3", data__missing="None", data__spelling="exact")
    assert account(result, "t.csv") == (ROWS - 1, {"missing label": 1})
    assert len(schema(zoo)["targets"][1]["classes"]) == 4


def test_cells_mean_in_predict_what_they_meant_in_training(zoo, random):
    flag = random.integers(2, size=ROWS)
    write(
        zoo,
        word=flag.astype(bool),
        bit=random.permutation(flag),
        zip=random.choice(["02134", "10001", "00501"], ROWS),
        mass=[f"{x:.1f} kg" for x in random.uniform(1, 99, ROWS)],
        height_cm=random.uniform(150, 200, ROWS).round(1),
        y=random.random(ROWS),
    )
    train(zoo, steps=20)
    assert schema(zoo)["columns"][2]["categories"] == ["00501", "02134", "10001"]
    row = {"word": "True", "bit": 1, "zip": "02134", "mass": "12.5 kg", "height_cm": 170}
    same = [
        {"word": "1"},
        {"word": "yes"},
        {"word": "1.0"},
        {"bit": "TRUE"},
        {"zip": 2134},
        {"mass": "12.5KG"},
        {"mass": 12.5},
        {"height_cm": "170 cm"},
    ]
    other = [
        {"word": "0"},
        {"bit": "no"},
        {"zip": 501},
        {"mass": "80 kg"},
        {"height_cm": "190 cm"},
        {"mass": "n/a"},
    ]
    table = [row | change for change in [{}, *same, *other]]
    first, *rest = map(float, answers(zoo, **{name: [one[name] for one in table] for name in row}))
    assert [abs(answer - first) < 1e-6 for answer in rest] == [True] * len(same) + [False] * len(other)
    for name, cell in {"mass": "12 lb", "height_cm": "tall", "bit": "maybe"}.items():
        assert f"new.csv:2: column '{name}': '{cell}'" in refusal(
            zoo, **{k: [v] for k, v in (row | {name: cell}).items()}
        )


def test_per_cent_and_currency_are_a_columns_unit(zoo, random):
    a, b, c, d = random.integers(1, 100, size=(4, ROWS))
    y = [f"{n}%" if i % 10 or n < 2 else n for i, n in enumerate(a)]
    write(zoo, rate=[f"{n}%" for n in a], points=b, share=c / 100, price=[f"${n}" for n in d], y=y)
    train(zoo, steps=20)
    assert schema(zoo)["targets"][0]["centre"] == pytest.approx(a.mean() / 100)
    row = {"rate": "40%", "points": 90, "share": 0.25, "price": "$12"}
    same = {"rate": [40, 0.4], "points": ["90%"], "share": ["25 %"], "price": [12, "US$12", "12 USD"]}
    table = [row, *(row | {name: cell} for name, cells in same.items() for cell in cells)]
    found = [float(one) for one in answers(zoo, **{name: [one[name] for one in table] for name in row})]
    assert found == pytest.approx([found[0]] * len(table), abs=1e-6)
    for name, cell in [("rate", 1), ("rate", "$4"), ("share", "1%"), ("price", "¥12"), ("price", "12%")]:
        cells = {key: [value] for key, value in (row | {name: cell}).items()}
        assert f"new.csv:2: column '{name}': '{cell}'" in refusal(zoo, **cells)
    write(zoo, price=[*(f"${n}" for n in d), "$-", "EUR 5"], y=random.random(ROWS + 2))
    assert f"t.csv:{ROWS + 3}: column 'price': 'EUR 5' is not in '$'" in train(zoo, code=2).err


def test_fine_tuning_joins_classes_that_differ_only_in_spelling(zoo, random):
    write(zoo, x=random.random(ROWS), y=np.resize(["1.5", "1.50", "2.5", "x"], ROWS))
    train(zoo)  # Beside a word, each spelling has a class, as always in 0.1.0.
    (zoo.folder / "run").rename(zoo.folder / "parent")
    write(zoo, x=random.random(ROWS), y=np.resize(["1.5", "1.50", "1.5", "2.5"], ROWS))
    result = train(zoo, trainer__init_from="parent")
    assert schema(zoo)["targets"][0]["classes"] == ["1.5", "2.5"]
    assert result.json()["baseline"]["logloss"] < 0.7


def test_stray_quotes_swallow_no_rows_and_text_may_span_lines(zoo, random):
    lines = [f"rod,{x},{y}" for x, y in random.random((40, 2))]
    for last in (11, 30):
        stray = [*lines[:10], '"Big pipe,0.5,1', *lines[11:last], 'pipe 5",0.25,2', *lines[last:]]
        zoo.write("t.csv", "\n".join(["d,x,y", *stray]))
        assert f"t.csv:12: a quote opens here and closes only on line {last + 2}" in train(zoo, code=2).err
    notes = ["Dear Ann, Bob, Cy\nthanks", "1 High St, Leeds, UK\nFlat 2, Hull, UK\nx", "a\n\nb"]
    write(zoo, d=np.resize(notes, 30), x=random.random(30), y=random.random(30))
    assert account(train(zoo), "t.csv") == (30, {})


def test_a_second_header_is_no_class_and_versions_are_no_decimals(zoo, random):
    w, h = random.integers(5, size=(2, ROWS))
    y = np.resize(["3.1", "3.10", "3.x"], ROWS)
    write(zoo, w=["Weight?", *w], h=["How tall?", *h], y=["Which one?", *y])
    assert "'Weight?' at t.csv:2 stands above numbers" in train(zoo, code=2).err
    write(zoo, w=w, h=h, y=y)
    train(zoo)
    assert schema(zoo)["targets"][0]["classes"] == ["3.1", "3.10", "3.x"]


@pytest.mark.parametrize(("unit", "odd"), [("", "ask Bob"), ("", "<5"), (" kg", "500 g")])
def test_text_among_numbers_stops_training_unless_it_is_named_missing(zoo, random, unit, odd):
    write(
        zoo,
        x=[*(f"{x:.2f}{unit}" for x in random.uniform(5, 99, ROWS)), odd, -999],
        y=random.random(ROWS + 2),
    )
    assert f"t.csv:{ROWS + 2}: column 'x': '{odd}'" in train(zoo, code=2).err
    train(zoo, data__missing=f"{odd},-999")
    assert len(set(answers(zoo, x=["NA", odd, "-999.0"]))) == 1


def test_dates_become_their_parts_in_any_spelling(zoo, random):
    days = [datetime.date(2023, 1, 1) + datetime.timedelta(int(n)) for n in random.integers(700, size=ROWS)]
    write(zoo, when=[day.strftime("%d/%m/%Y %H:%M") for day in days], y=[day.weekday() / 2 for day in days])
    assert train(zoo, steps=150).json()["best"]["r2"] > 0.9
    spellings = [
        "05/03/2024",
        "2024-03-05",
        "5.3.24",
        "March 5th, 2024",
        "Tue, 05 Mar 2024 12:00 AM",
        "5. März 2024",
        "2024-03-04T19:00:00-05:00",
        "2024年3月5日",
    ]
    found = [float(answer) for answer in answers(zoo, when=spellings)]
    assert found == pytest.approx([found[0]] * len(found), abs=1e-5)
    assert float(answers(zoo, {"data__dates": "month_first"}, when=["03/05/2024"])[0]) == pytest.approx(
        found[0], abs=1e-5
    )
    assert "'03/25/2024' has its day and month in another order" in refusal(zoo, when=["03/25/2024"])
    write(zoo, when=[f"{1 + i % 12}/{1 + i % 7}/2024" for i in range(ROWS)], y=random.random(ROWS))
    assert "--data.dates day_first" in train(zoo, code=2).err


def test_a_model_that_knows_each_day_still_answers_future_ones(zoo):
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(n) for n in range(77)]
    write(zoo, when=days[:70] * 10, y=[day.weekday() + 0.5 for day in days[:70]] * 10)
    train(zoo, steps=200, data__valid="t.csv")
    assert schema(zoo)["columns"][-1]["part"] == "day"
    assert [float(answer) for answer in answers(zoo, when=days[70:])] == pytest.approx(
        np.arange(7) + 0.5, abs=0.7
    )


def test_no_cell_is_a_formula_and_eval_reads_them_back(zoo, random):
    columns = {"@id": [f"{'=+-@'[i % 4]}A{i}" for i in range(ROWS)], "=x": random.random(ROWS)}
    write(zoo, **columns, y=random.choice(["=1+1", "-a", "-1"], ROWS))
    train(zoo, data__id="@id")
    zoo("predict", "run", "t.csv", "-o", "p.csv")
    report = zoo("explain", "run", "t.csv", "-o", "masks.tsv").out
    text = (zoo.folder / "p.csv").read_text() + (zoo.folder / "masks.tsv").read_text() + report
    assert {cell for cell in text.replace(",", " ").split() if cell[0] in "=+-@"} <= {"-1"}
    own, given = (
        zoo("eval", "run", "t.csv", "--json", **more).json() for more in ({}, {"predictions": "p.csv"})
    )
    assert given["logloss"] == pytest.approx(own["logloss"], abs=1e-5)


@pytest.mark.parametrize("classes", [["bad", "good"], ["a", "b", "c"]])
def test_labels_that_the_model_never_saw_are_errors(zoo, random, classes):
    x = random.random(ROWS)
    write(zoo, x=x, y=np.array(classes)[(np.sqrt(x) * len(classes)).astype(int)])
    train(zoo, steps=30)
    everything = [*classes, "new", "other"]
    y = random.choice(everything, ROWS)
    write(zoo, "new.csv", x=x, y=y)
    result = zoo("predict", "run", "new.csv")
    zoo.write("p.csv", result.out)
    predicted = [row["prediction"] for row in result.rows()]
    p = np.array(
        [[float(row.get(f"probability_{label}", 0)) for label in everything] for row in result.rows()]
    )
    p /= p.sum(1, keepdims=True)
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "f1": metrics.f1_score(y, predicted, average="macro"),
        "auc": metrics.roc_auc_score(y, p, multi_class="ovr"),
        "logloss": metrics.log_loss(y, p),
    }
    for words, positive in (
        (["run", "new.csv"], 0),
        (["new.csv", "--predictions=p.csv", "--data.target=y"], 1),
    ):
        if len(classes) == 2:  # These stay about the positive class.
            known, right = np.isin(y, classes), y == predicted
            found = 2 * np.sum(right & (y == classes[positive]))
            expected["f1"] = found / (found + np.sum(~right))
            expected["auc"] = known.mean() * metrics.roc_auc_score(y[known] == "good", p[known, 1])
        scores = zoo("eval", *words, "--json", metrics=",".join(expected)).json()
        assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=2e-4)


def test_f1_is_about_the_rare_class_and_log_loss_picks_the_best(zoo, random):
    write(zoo, x=random.random(1000), y=random.permutation(["bad"] * 30 + ["good"] * 970))
    result = train(zoo, steps=60)
    assert "is 'bad' (data.positive)" in result.err
    assert (result.json()["monitor"], result.json()["best"]["f1"]) == ("logloss", 0)
    assert result.json()["baseline"]["accuracy"] == pytest.approx(0.97)  # The holdout is stratified.
    assert zoo("eval", "run", "t.csv", "--json", data__positive="good").json()["f1"] == pytest.approx(
        194 / 197
    )
    assert zoo("predict", "run", "t.csv").out.startswith("prediction,probability_bad,probability_good\n")


def test_copies_stay_on_one_side_of_the_holdout_despite_their_ids(zoo, random):
    a, b = np.tile(random.random((2, 150)), 8)
    write(zoo, id=range(1200), a=a, b=b, y=np.tile(random.choice(["p", "q"], 150), 8))
    train(zoo, steps=300, model__width=64)
    assert zoo("eval", "run/last", "t.csv", "--json").json()["accuracy"] > 0.9
    assert zoo.history("run", "valid")[-1]["accuracy"] < 0.8


def test_the_groups_held_out_are_those_that_stored_runs_began_with(zoo):
    steps = np.arange(400)
    write(zoo, g=[f"p{i % 20}" for i in steps], x=steps / 7, y=(steps % 20) ** 2 + 0.5)
    assert train(zoo, data__group="g").json()["baseline"]["rmse"] == pytest.approx(166.14226)  # As in 0.1.0.


def test_a_group_that_the_model_cannot_tell_apart_scores_nothing(zoo):
    write(zoo, era=["a", "A", "a", "b", "b", "b"], y=[1.5, 2.5, 3.5] * 2)
    write(zoo, "p.csv", prediction=[1, 2, 3, 5, 5, 5])
    scores = zoo("eval", "t.csv", "--json", predictions="p.csv", data__target="y", data__group="era").json()
    assert scores["group_pearson"] == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(3))
def test_every_row_of_an_untidy_table_is_accounted_for(zoo, seed):
    random = np.random.default_rng(seed)
    header, good = ["shop", "units", "y"], sales(random, random.integers(50, 6000))
    unlabelled, blank, headers = (int(n) for n in random.integers(1, 9, size=3))
    rows = [*good, *([["shop 1", "", random.choice(["", "NA", "?"])]] * unlabelled)]
    lines = [*rows, *([["", "", ""]] * blank), *([header] * headers), *([[]] * 5)]
    lines = [*(lines[i] for i in random.permutation(len(lines))), summary("Total", good)]
    write_rows(zoo, "t.csv", [["Sales by shop"], header, *lines])
    passed_over = {"above the header": 1, "blank": blank, "repeated header": headers}
    left_out = {"missing label": unlabelled, "total": 1}

    assert account(train(zoo), "t.csv") == (len(good), passed_over | left_out)
    assert account(zoo("eval", "run", "t.csv", "--json"), "t.csv") == (len(good), passed_over | left_out)
    assert account(zoo("predict", "run", "t.csv", "--json", "-o", "p.jsonl"), "t.csv") == (
        len(rows) + 1,
        passed_over,
    )
    predicted = zoo("predict", "run", "t.csv")
    assert len(predicted.rows()) == len(rows) + 1
    zoo.write("p.csv", predicted.out)
    result = zoo("eval", "run", "t.csv", "--json", predictions="p.csv")
    assert account(result, "p.csv") == (len(good), {"input row left out": unlabelled + 1})

    cells = zip(*rows, summary("Total", good), strict=True)
    table = [
        pa.array([cell if i == 0 or not isinstance(cell, str) else None for cell in column])
        for i, column in enumerate(cells)
    ]
    pq.write_table(pa.table(table, names=header), zoo.folder / "t.parquet", row_group_size=1000)
    assert account(zoo("eval", "run", "t.parquet", "--json"), "t.parquet") == (len(good), left_out)
