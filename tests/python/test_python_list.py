"""modelzoo.list beside zoo list."""

import modelzoo
import pytest


def test_the_list_and_its_filters_are_the_commands(trained):
    trained.env["ZOO_PLUGIN_PATH"] = ""
    trained("add", "run", "team/churn:v1")
    for filters in (
        {},
        {"state": ["stored", "recipe"], "task": ["TAB"]},
        {"language": ["en", "fr"], "licence": ["apache"]},
    ):
        flags = [f"--{name}={value}" for name, values in filters.items() for value in values]
        assert modelzoo.list(**filters) == trained("list", "--json", *flags).json() != []
    assert [model["name"] for model in modelzoo.list(state="stored")] == ["team/churn:v1"]
    with pytest.raises(modelzoo.InputError, match="expected one of"):
        modelzoo.list(state="redy")
