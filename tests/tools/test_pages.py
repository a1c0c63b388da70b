"""The report and the server's page, in headless Chromium. ZOO_SCREENSHOTS names a folder for pictures."""

import contextlib
import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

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
