"""What a release wrote must work in every later one. Add to the files here, and never change them."""

import json
import re
import shutil
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
NUMBER = re.compile(r"-?\d+\.?\d*(?:e-?\d+)?")
VCF_SITE = re.compile(r"(?m)^\S+\t\d+\t\S+\t[ACGTN]+\t\S+\t")  # From CHROM to ALT.


@pytest.mark.parametrize("case", sorted((FOLDER / "models").iterdir()), ids=lambda case: case.name)
def test_a_released_checkpoint_predicts_what_it_did(zoo, case):
    shutil.copytree(case / "inputs", zoo.folder, dirs_exist_ok=True)
    out = zoo("predict", case / "model", *json.loads((case / "arguments.json").read_text())).out
    found, expected = (
        re.sub(r"(?m)^##.*\n", "", text) for text in (out, (case / "expected.txt").read_text())
    )
    assert NUMBER.sub("0", found) == NUMBER.sub("0", expected)
    numbers = [[float(number) for number in NUMBER.findall(text)] for text in (found, expected)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-2, abs=1e-3)
    assert VCF_SITE.findall(found) == VCF_SITE.findall(expected)
    assert bool(VCF_SITE.search(found)) == case.name.startswith("variant")


def test_a_released_pack_and_store_open_and_keep_their_digest(zoo):
    case = FOLDER / "models/tabular.tabm"
    shutil.copytree(case / "inputs", zoo.folder, dirs_exist_ok=True)
    shutil.copytree(FOLDER / "packed/store", zoo.folder / ".data/zoo/models")
    arguments = json.loads((case / "arguments.json").read_text())
    expected = zoo("predict", case / "model", *arguments).out
    for model in (FOLDER / "packed/tabm.zoo", "team/tabm:v1"):
        assert zoo("predict", model, *arguments).out == expected
        zoo("add", model, "team/tabm:v1")  # Another digest would need --overwrite.


def test_a_released_run_resumes_and_its_config_repeats(zoo):
    shutil.copytree(FOLDER / "run", zoo.folder / "run")
    data = {"data__train": FOLDER / "table.csv"}
    assert (
        zoo("train", "--resume", "-o", "run", "--json", trainer__max_steps=12, **data).json()["steps"] == 12
    )
    assert zoo("train", FOLDER / "run/config.yaml", "-o", "again", "--json", **data).json()["steps"] == 6
    assert "Training finished" in zoo("report", "run", "-o", "-").out


def test_a_released_plugins_source_still_builds_and_conforms(zoo):
    results = zoo("check", "released.small", "--json", "--plugin-dir", zoo.fixtures / "released").json()
    assert len(results) == 5
