"""The report and the server's page, in headless Chromium. ZOO_SCREENSHOTS names a folder for pictures."""

import calendar
import contextlib
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from safetensors.numpy import save_file
from sklearn import metrics
from sklearn.calibration import calibration_curve

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


@pytest.fixture
def page(browser, request):
    page, troubles = browser.new_page(viewport={"width": 1200, "height": 500}), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on(
        "request",
        lambda sent: sent.url.startswith(("file:", "http://127.0.0.1")) or troubles.append(sent.url),
    )
    yield page
    if folder := os.environ.get("ZOO_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name[:60]}.png"), full_page=True)
    assert not troubles
    assert page.locator("img").count() == 0


def train_on_markup(zoo, run, **flags):
    rows = (f"{i % 7},{i % 5},{MARKUP if i % 7 > 3 else 'plain'}\n" for i in range(700))
    zoo.write("t.csv", f"</td>{MARKUP},other,y\n" + "".join(rows))
    data = {"data__train": "t.csv", "data__target": "y", "trainer__max_epochs": 12, "trainer__batch_size": 64}
    return zoo("train", "tabular.tabnet", "-o", run, "--json", **data, **flags).json()


def test_runs_stand_side_by_side_and_users_text_stays_text(zoo, page):
    summary = train_on_markup(zoo, "<b>one")
    train_on_markup(zoo, "two", optimizer__lr=0.001)
    zoo("report", "--examples", "<b>one", "two")
    page.goto((zoo.folder / "report.html").as_uri())
    text = page.inner_text("body")
    assert "<b>one (tabular.tabnet). Training finished" in text
    assert "It beat the trivial baseline" in text
    assert f"accuracy\t{summary['best']['accuracy']:.3f}" in text
    assert "optimizer.lr\t0.02\t0.001 (default 0.02)" in text
    assert "model.n_d" not in text
    assert f"</td>{MARKUP}\t" in text
    curves = page.locator("figure", has_text="validation accuracy").locator("polyline")
    assert [len(set(curve.get_attribute("points").split())) for curve in curves.all()] == [12, 12]
    counts = (
        page.locator("h3:has-text('Confusion') + div").first.locator("td:not(:first-child)").all_inner_texts()
    )
    assert (int(counts[0]) + int(counts[3])) / 70 == pytest.approx(summary["best"]["accuracy"])


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("nmt.transformer_small", "source\treference\thypothesis"),
        ("asr.conformer_small", "reference\thypothesis"),
        ("variant.cnn", "0/0\t0/1\t1/1"),
        ("qe.estimator", "the words marked"),
    ],
)
def test_each_family_has_its_view(zoo, page, name, shown):
    zoo(
        "train",
        name,
        "--demo",
        "-o",
        "run",
        trainer__max_steps=60 if name.startswith("qe") else 6,
        trainer__valid_examples=24,
    )
    zoo("report", "run")
    page.goto((zoo.folder / "run/report.html").as_uri())
    assert (shown in page.inner_text("body")) == (name == "variant.cnn")  # Counts are no data.
    zoo("report", "run", "--examples")
    page.goto((zoo.folder / "run/report.html").as_uri())
    assert shown in page.inner_text("body")


READ_FIGURE = """figure => {
  const all = (inside, selector, read) => [...inside.querySelectorAll(selector)].map(read);
  const ticks = axis => all(figure, "text." + axis, text => [+text.getAttribute(axis), text.textContent]);
  const dots = group => all(group, "circle", dot => [dot.cx.baseVal.value, dot.cy.baseVal.value]);
  const lines = group => all(group, "polyline", line => [...line.points].map(point => [point.x, point.y]));
  const texts = item => [...item.children].slice(1).map(part => part.textContent);
  return {x: ticks("x"), y: ticks("y"), names: all(figure, ".name", name => name.textContent),
          legend: all(figure, ".legend > span", texts),
          series: all(figure, "svg > g", g => lines(g)[0] ?? dots(g)).filter(points => points.length)};
}"""


class Figure:
    """A chart as a reader takes it in: the drawn points, measured against the labels of the axes."""

    def __init__(self, page, title, section=""):
        inside = page.locator("section", has=page.locator("h2", has_text=section))
        self.drawn = inside.locator("figure", has=page.get_by_title(title, exact=True)).evaluate(READ_FIGURE)
        self.names = self.drawn["names"]
        self.legend = {item[0]: item[1:] for item in self.drawn["legend"] if item}

    def values(self, axis, series=0, read=lambda label: float(label.replace(",", ""))):
        places, labels = zip(*self.drawn[axis], strict=True)
        line = np.polyfit(places, [read(label) for label in labels], 1)
        return np.polyval(line, np.array(self.drawn["series"][series])[:, "xy".index(axis)])

    def points(self, series=0):
        return np.stack([self.values("x", series), self.values("y", series)], axis=1)


def open_report(zoo, page, folder, *words):
    result = zoo("report", folder, *words)
    page.goto((zoo.folder / folder / "report.html").as_uri())
    return result


def titles(page):
    return page.locator("figcaption").all_text_contents()


def farthest(points, others):
    return np.linalg.norm(points[:, None] - others[None], axis=2).min(axis=1).max()


def check_class_curves(page, name, is_class, probability, series=0, section=""):
    roc = Figure(page, "ROC", section)
    expected = np.stack(metrics.roc_curve(is_class, probability, drop_intermediate=False)[:2], axis=1)
    assert farthest(roc.points(series), expected) < 2e-4
    assert farthest(expected, roc.points(series)) < 3e-3
    assert list(roc.legend)[series] == name
    area = float(roc.legend[name][0].split()[-1])
    assert area == pytest.approx(metrics.roc_auc_score(is_class, probability), abs=1e-4)

    curve = Figure(page, "Precision and recall", section)
    precision, recall, _ = metrics.precision_recall_curve(is_class, probability)
    corners = np.stack([recall[:-1], precision[:-1]], axis=1)
    steps = np.concatenate([corners, np.stack([recall[1:], precision[:-1]], axis=1)])
    assert farthest(curve.points(series), steps) < 2e-4
    assert farthest(steps, curve.points(series)) < 3e-3
    average = metrics.average_precision_score(is_class, probability)
    assert float(curve.legend[name][0].split()[-1]) == pytest.approx(average, abs=1e-4)

    share, mean = calibration_curve(is_class, probability, n_bins=10, strategy="quantile")
    drawn = Figure(page, "Calibration", section).points(series)
    assert drawn == pytest.approx(np.stack([mean, share], axis=1), abs=2e-4)


def train_on_frames(zoo, train, valid, target="y", **flags):
    train.to_csv(zoo.folder / "train.csv", index=False)
    valid.to_csv(zoo.folder / "valid.csv", index=False)
    flags = {"data__valid": "valid.csv", "trainer__max_epochs": 6, "model__width": 32} | flags
    zoo("train", "tabular.tabm", "-o", "run", data__train="train.csv", data__target=target, **flags)


def predict(zoo, frame):
    frame.to_csv(zoo.folder / "asked.csv", index=False)
    return pd.read_csv(io.StringIO(zoo("predict", "run", "asked.csv").out))


def partial_dependence(zoo, frame, column, values, output="prediction"):
    asked = pd.concat([frame.assign(**{column: value}) for value in values])
    return predict(zoo, asked)[output].to_numpy().reshape(len(values), -1).mean(axis=1)


def check_layout(page, name):
    """Light and dark, wide and narrow: nothing sticks out of the page, and no label out of its chart."""
    outside = """() => [...document.querySelectorAll("svg text, svg circle, svg polyline")].filter(part => {
        const own = part.getBoundingClientRect(), frame = part.ownerSVGElement.getBoundingClientRect();
        return own.left < frame.left - 1 || own.right > frame.right + 1
            || own.top < frame.top - 2 || own.bottom > frame.bottom + 1;
    }).map(part => part.outerHTML)"""
    for scheme, width in (("dark", 340), ("light", 1200)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 500})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(outside) == []
        if folder := os.environ.get("ZOO_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)


def test_each_targets_curves_are_scikit_learns_under_any_names(zoo, page):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2400, 2)).round(3)
    kinds = np.array(["'\"&amp;</svg>", MARKUP, "W" * 300])
    column, groups = (
        f"</figcaption>{MARKUP}" + "长" * 100,
        np.array(["</div>" + MARKUP, "\u202eplain", "M" * 90]),
    )
    group = rng.integers(3, size=2400)
    frame = pd.DataFrame({column: x[:, 0], "other": x[:, 1], "group": groups[group]})
    frame["left"] = np.where(
        x[:, 0] + rng.standard_normal(2400) > 1, "gone", "stayed"
    )  # The first is positive.
    frame["kind"] = kinds[np.digitize(x[:, 1] + group / 2 + rng.standard_normal(2400), [0, 1])]
    valid = frame[1500:]
    train_on_frames(zoo, frame[:1500], valid, "left,kind")
    open_report(zoo, page, "run")
    predicted = predict(zoo, valid)
    left, kind = predicted.filter(like="probability_left"), predicted.filter(like="probability_kind")
    check_class_curves(
        page, "gone", valid.left == "gone", left.filter(like="gone").iloc[:, 0], section="for left"
    )
    for i, name in enumerate(kinds):
        check_class_curves(page, name, valid.kind == name, kind.iloc[:, i], i, "for kind")
    counts = (
        page.locator("section", has_text="run for kind").locator("td:not(:first-child)").all_inner_texts()
    )
    assert (
        list(map(int, counts))
        == metrics.confusion_matrix(valid.kind, predicted.prediction_kind).ravel().tolist()
    )
    assert (
        next(title for title in titles(page) if title.endswith(" on left")) == f"Effect of {column} on left"
    )
    assert sorted(Figure(page, "Effect of group on kind").names) == sorted(groups)
    check_layout(page, "classes")
    assert page.locator(".wide").evaluate_all(
        "boxes => boxes.every(box => box.scrollWidth <= box.clientWidth)"
    )


@pytest.mark.parametrize("bins", [48, "none"])
def test_effects_are_what_predict_gives_in_the_columns_own_units(zoo, page, bins):
    rng, rows = np.random.default_rng(1), 2250
    weight, share, rooms = (
        rng.uniform(40, 120, rows).round(1),
        rng.integers(0, 100, rows),
        rng.integers(1, 6, rows),
    )
    town = rng.choice(["Oslo", "Lima", "Pune", "Lone Farm"], rows, p=[0.5, 0.3, 0.19, 0.01])
    bonus = np.where(rng.random(rows) < 0.7, 0, rng.uniform(100, 5000, rows).round())
    frame = pd.DataFrame(rng.standard_normal((rows, 20)).round(2)).add_prefix("noise")
    frame = frame.assign(share=[f"{s}%" for s in share], rooms=rooms, town=town, bonus=bonus)
    frame["weight"] = [f"{w} kg" if rng.random() > 0.05 else "" for w in weight]
    frame["y"] = 2 * weight + share + 20 * rooms + 60 * (town == "Lima") + bonus / 50 + rng.normal(0, 5, rows)
    valid = frame[2000:].copy()
    valid["town"] = ["Lone Farm", *valid.town[1:].replace("Lone Farm", "Oslo")]
    train_on_frames(zoo, frame[:2000], valid, model__bins=bins, trainer__max_epochs=15)
    open_report(zoo, page, "run")

    effects = [title.removeprefix("Effect of ") for title in titles(page) if title.startswith("Effect")]
    assert len(effects) == 8
    assert set(effects[:5]) == {"weight", "share", "rooms", "town", "bonus"}
    assert {"weight (kg)", "share (%)"} <= set(page.locator(".axis").all_text_contents())
    for column, unit, low, high in (
        ("weight", " kg", 45, 115),
        ("share", "%", 5, 95),
        ("rooms", "", 1, 5),
        ("bonus", "", 0, 4000),
    ):
        x, y = Figure(page, f"Effect of {column}").points().T
        assert x[0] <= low + 0.5 and high - 0.5 <= x[-1] < 1.3 * high
        assert y == pytest.approx(
            partial_dependence(zoo, valid, column, [f"{v:.0f}{unit}" for v in x.round() + 0]), abs=0.05
        )
    towns = Figure(page, "Effect of town")
    assert towns.names == ["Oslo", "Lima", "Pune"]
    assert towns.values("x") == pytest.approx(partial_dependence(zoo, valid, "town", towns.names), abs=0.05)
    assert "Lone Farm" not in page.content()

    prediction = predict(zoo, valid).prediction.to_numpy()
    residual = pd.Series(valid.y.to_numpy() - prediction)
    by_bin = residual.groupby(pd.qcut(prediction, 12))
    residuals = Figure(page, "Residuals")
    assert len(residuals.drawn["series"]) == 3  # No single row is shown.
    assert residuals.values("x") == pytest.approx(
        pd.Series(prediction).groupby(pd.qcut(prediction, 12)).mean(), abs=0.05
    )
    for series, expected in enumerate((by_bin.mean(), by_bin.quantile(0.9), by_bin.quantile(0.1))):
        assert residuals.values("y", series) == pytest.approx(expected, abs=0.02)
    edges, heights = Figure(page, "Spread of the residuals").points()[1:].T
    assert heights[:-1:2] == pytest.approx(np.histogram(residual, edges[::2].round(1))[0] / 250, abs=1e-4)
    open_report(zoo, page, "run", "--examples")
    assert farthest(np.stack([prediction, residual], axis=1), Figure(page, "Residuals").points(3)) < 0.05
    check_layout(page, f"regression-{bins}")


def test_a_dates_effects_are_drawn_over_dates(zoo, page):
    rng = np.random.default_rng(2)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 1095, 2500), unit="D")
    frame = pd.DataFrame({"day": days.strftime("%d.%m.%Y"), "other": rng.standard_normal(2500)})
    frame["y"] = 30 * (days.day_name() == "Sunday") + 50 * (days >= "2022-07-01") + 20 * (days.month == 12)
    train_on_frames(zoo, frame[:2000], frame[2000:], data__task="regression", trainer__max_epochs=30)
    open_report(zoo, page, "run")
    weekdays = Figure(page, "Effect of day (weekday)")
    assert weekdays.names == list(calendar.day_name)
    assert weekdays.values("x")[6] - weekdays.values("x")[:6] == pytest.approx(30, abs=6)
    trend = Figure(page, "Effect of day (trend)")
    x = trend.values("x", read=lambda label: (pd.Timestamp(label) - pd.Timestamp("2022-07-01")).days)
    assert trend.values("y")[x > 50].min() - trend.values("y")[x < -50].max() > 25
    year = Figure(page, "Effect of day (day of year)")
    x = year.values("x", read=lambda label: pd.Timestamp(f"{label} 2021").day_of_year)
    assert x[year.values("y").argmax()] > 335
    check_layout(page, "dates")


def test_the_columns_that_matter_are_found_in_a_wide_table(zoo, page):
    zoo.table("t.csv", 3000, columns=300, label=lambda x: x[:, 7] + 2 * x[:, 150] - 3 * x[:, 299])
    flags = {"model__bins": "none", "model__width": 16, "model__members": 2, "trainer__max_epochs": 10}
    zoo("train", "tabular.tabm", "-o", "run", data__train="t.csv", data__target="y", **flags)
    open_report(zoo, page, "run")
    assert [title for title in titles(page) if "Effect" in title][:3] == [
        f"Effect of x{i}" for i in (299, 150, 7)
    ]


def test_a_run_with_folds_is_judged_out_of_fold(zoo, page):
    zoo.table("t.csv", 400, label=lambda x: x[:, 0] > 0.5)
    flags = {"data__train": "t.csv", "data__target": "y", "trainer__max_epochs": 3, "trainer__folds": 2}
    zoo("train", "tabular.trees", "-o", "run", **flags)
    run = zoo.folder / "run"
    open_report(zoo, page, "run")
    assert "On 400 out-of-fold predictions" in page.inner_text("body")

    (run / "out_of_fold.safetensors").unlink()
    summary = json.loads((run / "summary.json").read_text())
    trained = {
        "scores": {"logloss": 0.25, "auc": None},
        "fold_scores": [0.2, 0.3],
        "seconds": 75,
        "weight": 1.0,
    }
    left_out = {"scores": {}, "fold_scores": [], "seconds": 0, "weight": 0, "note": f"no time for {MARKUP}"}
    summary |= {
        "folds": 2,
        "leaderboard": [{"name": "trees", "note": ""} | trained, {"name": "tabm"} | left_out],
    }
    zoo.write("run/summary.json", json.dumps(summary))
    assert "out_of_fold.safetensors" in open_report(zoo, page, "run").err
    assert titles(page) == []

    rng = np.random.default_rng(3)
    chance = rng.beta(1, 3, 60_000).round(2)  # With ties.
    label = (rng.random(60_000) < chance).astype(float)
    probabilities = np.stack([1 - chance, chance], axis=1)
    save_file({"label": label, "probabilities": probabilities}, run / "out_of_fold.safetensors")
    open_report(zoo, page, "run")
    assert "On 50,000 of 60,000 out-of-fold predictions" in page.inner_text("body")
    area = float(Figure(page, "ROC").legend["True"][0].split()[-1])
    assert area == pytest.approx(metrics.roc_auc_score(label, chance), abs=0.005)

    probabilities[400] = np.nan
    decision = np.stack([np.full(401, 0.305), chance[:401]], axis=1).astype(np.float32)
    outputs = {"label": label[:401].astype(int), "probabilities": probabilities[:401], "decision": decision}
    save_file(outputs, run / "out_of_fold.safetensors")
    assert "warning" not in open_report(zoo, page, "run").err
    check_class_curves(page, "True", label[:400], chance[:400])
    text = page.inner_text("body")
    assert "not finite: 1." in text
    assert "Confusion matrix of 400 out-of-fold predictions" in text
    counts = metrics.confusion_matrix(label[:400], chance[:400] > 0.305)
    assert "False\t{}\t{}\nTrue\t{}\t{}".format(*counts.ravel()) in text
    assert "member\tweight\tlogloss\tauc\tlogloss by fold\ttime\tnote" in text
    assert "trees\t100%\t0.2500\t\u2013\t0.2000 0.3000\t1 min 15 s" in text
    assert f"no time for {MARKUP}" in text
    assert "Effect of x0" in titles(page)
    check_layout(page, "folds")

    (zoo.folder / "t.csv").rename(zoo.folder / "moved.csv")
    assert "left out" in open_report(zoo, page, "run").err
    assert titles(page) == ["ROC", "Precision and recall", "Calibration"]
    (zoo.folder / "moved.csv").rename(zoo.folder / "t.csv")
    save_file({"label": label[:9], "probabilities": probabilities[:8]}, run / "out_of_fold.safetensors")
    assert "differ in their rows" in zoo("report", "run", "--examples", code=2).err

    flags = {"data__train": "t.csv", "data__valid": "t.csv", "data__target": "y", "trainer__max_epochs": 1}
    zoo("train", "tabular.tabm", "-o", "validated", trainer__folds=2, **flags)
    assert "Confusion matrix of 400 validation examples" in zoo("report", "validated", "-o", "-").out


def test_a_search_shows_its_trials_and_its_best_run(zoo, page):
    zoo.table("t.csv", 600)
    flags = {"data__train": "t.csv", "data__target": "y", "trainer__max_epochs": 9, "trials": 9}
    space = {"search__optimizer__lr__log": "0.0001,0.1", "search__model__mask_type": "entmax,sparsemax"}
    search = zoo("tune", "tabular.tabnet", "-o", "search", "--json", **flags, **space).json()
    open_report(zoo, page, "search")
    ranked = page.locator("section", has_text="Trials of search").locator("td:first-child").all_inner_texts()
    assert ranked == list(pd.read_csv(zoo.folder / "search/trials.csv").trial)
    rates, masks = Figure(page, "rmse by optimizer.lr"), Figure(page, "rmse by model.mask_type")
    assert masks.names == ["entmax", "sparsemax"]
    for round_ in range(3):
        trials = [trial for trial in search["trials"] if len(trial["scores"]) > round_]
        scores = [trial["scores"][round_]["rmse"] for trial in trials]
        drawn_rates = np.exp(rates.values("x", round_, read=lambda label: np.log(float(label))))
        assert drawn_rates == pytest.approx(
            [float(trial["values"]["optimizer.lr"]) for trial in trials], rel=1e-3
        )
        assert rates.values("y", round_) == pytest.approx(scores, abs=1e-3)
        assert masks.values("x", round_) == pytest.approx(scores, abs=1e-3)
        rows = [masks.names[int(y // 20)] for _, y in masks.drawn["series"][round_]]
        assert rows == [trial["values"]["model.mask_type"] for trial in trials]
    assert f"search/{search['best']['name']} (tabular.tabnet). Training finished" in page.inner_text("body")
    assert {"validation rmse", "Residuals", "Effect of x0"} <= set(titles(page))
    check_layout(page, "search")

    state = json.loads((zoo.folder / "search/search.json").read_text())
    for trial in state["trials"]:
        trial |= {"scores": [], "status": "waiting"}
    state["trials"][0]["failure"] = MARKUP
    zoo.write("begun/search.json", json.dumps(state))
    open_report(zoo, page, "begun")
    assert "It has not ended: it is still running, or was stopped. No trial has a score." in page.inner_text(
        "body"
    )
    assert MARKUP in page.inner_text("body")
    zoo.write("begun/search.json", "{")
    assert "search.json is damaged" in zoo("report", "begun", code=2).err


def test_a_runs_data_is_read_again_as_it_was_in_training(zoo):
    zoo.write("t.csv", "x;y\n" + "".join(f"{1 + i % 9},{100 + i};{'ab'[i % 9 > 4]}\n" for i in range(200)))
    zoo(
        "train",
        "tabular.tabm",
        "-o",
        "run",
        data__train="t.csv",
        data__target="y",
        data__decimal="comma",
        trainer__max_steps=2,
    )
    assert zoo("info", "run", "--json").json()["settings"]["data.decimal"] == "comma"
    assert "left out" not in zoo("report", "run").err


def test_a_killed_run_whose_data_is_gone_still_gets_a_page(zoo, page):
    train_on_markup(zoo, "run")
    (zoo.folder / "t.csv").unlink()
    (zoo.folder / "run/summary.json").unlink()
    assert "the examples are left out" in zoo("report", "run").err
    page.goto((zoo.folder / "run/report.html").as_uri())
    assert "still training, or was killed" in page.inner_text("body")
    assert "holds no run" in zoo("report", ".", code=2).err


def test_the_servers_page_predicts_and_shows_mistakes(zoo, page):
    train_on_markup(zoo, "run")
    with zoo.start("serve", "run", "--json", port=0) as server:
        try:
            page.goto(json.loads(server.stdout.readline())["url"])
            expect(page.locator("#columns li")).to_have_text([f"</td>{MARKUP} (number)", "other (number)"])
            expect(page.locator("textarea")).to_have_value(f"</td>{MARKUP},other\n")
            page.fill("textarea", f"{MARKUP},b\n1,2")
            expect(page.locator("#token")).to_be_hidden()
            page.click("button")
            expect(page.locator("#notes")).to_contain_text("lacks 2 columns")
            page.fill("textarea", f"</td>{MARKUP},other\n6,1\n0,1")
            page.click("button")
            expect(page.locator("#answer")).to_contain_text(f'"prediction":"{MARKUP}"')
        finally:
            server.terminate()


def test_a_browser_needs_the_token_and_an_allowed_origin(zoo, page):
    train_on_markup(zoo, "run")
    ask = """url => fetch(url + "/health", {headers: {Authorization: "Bearer secret"}})
        .then(response => response.json()).then(health => health.model, error => "refused")"""
    with contextlib.ExitStack() as stack:

        def start(*words):
            server = stack.enter_context(zoo.start("serve", "run", "--json", *words, port=0, token="secret"))
            stack.callback(server.terminate)
            return json.loads(server.stdout.readline())["url"]

        first = start()
        second = start(f"--allow-origin={first}")
        page.goto(first)
        expect(page.locator("#token")).to_be_visible()
        expect(page.locator("#model")).to_have_text("zoo")
        page.fill("#token", "secret")
        page.fill("textarea", f"</td>{MARKUP},other\n6,1")
        page.click("button")
        expect(page.locator("#answer")).to_contain_text("prediction")
        assert page.evaluate(ask, second) == "tabular.tabnet"
        page.goto(second)
        assert page.evaluate(ask, first) == "refused"
