"""Prints docs/settings.md, from the declarations in a zoo. usage: settings_reference.py ZOO"""

import json
import re
import subprocess
import sys
from typing import Any

# Each family's defaults are shown as this model has them.
MODELS = ["tabular.tabm", "nmt.transformer_small", "asr.conformer_small", "variant.cnn", "qe.estimator"]
FAMILIES = {name.split(".")[0] for name in MODELS}
SHARED = ("seed", "data.holdout", "data.weights", "trainer.", "optimizer.")
INTRODUCTION = """# Settings

Generated from the declarations. `zoo info NAME` gives the same for any model, and `zoo COMMAND --help` the
run-time flags. [Training](training.md#settings) says how to write them.

## The trainer

Some of these exist only for the families that can use them.
"""


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|").replace("*", "\\*") for cell in cells) + " |"


def meaning(setting: dict[str, str]) -> str:
    text = re.sub(r"Only with data\.valid\.\w+ none", "Only without data.valid", setting["help"])
    return text if "One of " in text else f"{text} Takes {setting['takes']}."


def main(zoo: str) -> None:
    def ask(*words: str) -> Any:
        return json.loads(subprocess.check_output([zoo, *words, "--json"]))

    names = [model["name"] for model in ask("list") if model["plugin"] in FAMILIES and not model["digest"]]
    models = {name: ask("info", name) for name in dict.fromkeys([*MODELS, *names])}
    print(INTRODUCTION)
    print(row("setting", "default", "meaning"), row(*["---"] * 3), sep="\n")
    shared: dict[str, list[dict[str, str]]] = {}
    for setting in (setting for model in models.values() for setting in model["settings"]):
        if setting["key"].startswith(SHARED):
            shared.setdefault(setting["key"], []).append(setting)
    for key, all_of_it in sorted(shared.items()):
        defaults = {setting["default"] for setting in all_of_it}
        print(row(f"`{key}`", defaults.pop() if len(defaults) == 1 else "by model", meaning(all_of_it[0])))

    for name in MODELS:
        model = models[name]
        print(
            f"\n## {model['family']}\n",
            row("setting", f"in `{name}`", "meaning"),
            row(*["---"] * 3),
            sep="\n",
        )
        for setting in model["settings"]:
            if not setting["key"].startswith((*SHARED, "data.valid.")):
                print(row(f"`{setting['key']}`", setting["default"], meaning(setting)))


if __name__ == "__main__":
    main(sys.argv[1])
