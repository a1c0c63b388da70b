"""--json and the ending of -o hold for every family, also for one whose writer knows only plain lines."""

import csv
import gzip
import json
from pathlib import Path

import pytest

MODELS = Path(__file__).parents[1] / "compatibility/models"


@pytest.fixture(scope="module")
def template(module_zoo):
    """A model of the released template, and what it predicts."""
    zoo = module_zoo
    zoo.env["ZOO_PLUGIN_PATH"] = str(zoo.fixtures / "released")
    zoo("train", "released.small", "--demo", "-o", "run", trainer__max_steps=5)
    zoo.write("in.txt", "aaab\nbbbc\nccca\n")
    return zoo, zoo("predict", "run", "in.txt").out.split()


def test_plain_lines_become_json(template):
    zoo, plain = template
    expected = [{"prediction": float(value)} for value in plain]
    assert [
        json.loads(line) for line in zoo("predict", "run", "in.txt", "--json").out.splitlines()
    ] == expected
    zoo("predict", "run", "in.txt", "-o", "out.JSONL.gz")
    with gzip.open(zoo.folder / "out.JSONL.gz") as lines:
        assert [json.loads(line) for line in lines] == expected
    zoo("predict", "run", "in.txt", "-o", "out.json")
    assert json.loads((zoo.folder / "out.json").read_text()) == expected


def test_plain_lines_become_a_table_and_other_formats_are_refused(template):
    zoo, plain = template
    assert zoo("predict", "run", "in.txt", "-o", "out.csv", "--json").json()["inputs"][0]["used"] == 3
    header, *values = (zoo.folder / "out.csv").read_text().split()
    assert (header, list(map(float, values))) == ("prediction", list(map(float, plain)))
    assert "cannot write .parquet" in zoo("predict", "run", "in.txt", "-o", "out.parquet", code=2).err
    assert not (zoo.folder / "out.parquet").exists()


def test_a_familys_json_becomes_a_table_that_no_spreadsheet_runs(zoo):
    lines = ["=+", "", "we buy five books ."]
    zoo.write("in.txt", "\n".join(lines) + "\n")
    predict = ("predict", MODELS / "nmt.transformer_small/model", "in.txt")
    zoo(*predict, "-o", "out.csv")
    with (zoo.folder / "out.csv").open(newline="") as table:
        texts = [row["text"] for row in csv.DictReader(table)]
    assert texts == ["'=+", "", zoo(*predict).out.splitlines()[2]]
