"""The hooks that pip calls to build a wheel."""

import subprocess
import sys
import tempfile
from pathlib import Path
from shutil import move

from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    if config_settings:
        raise SystemExit("This build takes no --config-settings.")
    with tempfile.TemporaryDirectory() as folder:
        status = subprocess.call(["bash", Path(__file__).with_name("build.sh"), sys.executable, folder])
        if status != 0:
            raise SystemExit(status)
        (wheel,) = Path(folder).iterdir()
        move(wheel, Path(wheel_directory, wheel.name))
    return wheel.name
