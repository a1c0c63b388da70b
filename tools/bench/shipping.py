"""Puts newly trained weights into the source tree."""

import shutil
from pathlib import Path

from common import ROOT, scratch, zoo


def train_and_ship(preset: str, arguments: list[str]) -> None:
    family, name = preset.split(".")
    with scratch() as temporary:
        run = Path(temporary) / "run"
        print(zoo("train", preset, "-o", run, *arguments).out)
        # The last ones, since validation is at full depth and training is mostly for less.
        shutil.copy(run / "last/model.safetensors", ROOT / f"plugins/{family}/weights/{name}.safetensors")
    print("Run tools/dev build to put them into the plugin.")
