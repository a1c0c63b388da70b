"""Finds the engine's files, and the libraries of other wheels that they load."""

import os
import shlex
import sys
from pathlib import Path

# The engine is linked to the C++ libraries of these wheels, which change with every release.
# Each has its version, and the library that must be in it.
LINKED_WHEELS = {
    "torch": ("2.11.0", "torch/lib/libtorch_cpu.so"),
    "pyarrow": ("27.0.0", "pyarrow/libarrow.so.2700"),
}

_PACKAGE = Path(__file__).resolve().parent
_BUNDLED = _PACKAGE / "prefix"


class InstallationError(RuntimeError):
    """The engine cannot start. The message has the command that mends it."""


def library() -> Path:
    """The C interface."""
    return _engine_file("lib/libzoo.so.1")


def command() -> Path:
    """The native `zoo`."""
    return _engine_file("bin/zoo")


def engine_environment() -> dict[str, str]:
    """The whole environment for a child process that loads `library()` or runs `command()`."""
    environment = dict(os.environ)
    if not _BUNDLED.is_dir():
        return environment  # A checkout's build knows where its libraries are.
    torch, arrow = _linked_library("torch").parent, _linked_library("pyarrow").parent
    folders = [torch, arrow, torch.parents[1] / "nvidia/nccl/lib"]
    # An empty entry would mean the working directory.
    inherited = filter(None, environment.get("LD_LIBRARY_PATH", "").split(":"))
    environment["LD_LIBRARY_PATH"] = ":".join([*map(str, folders), *inherited])
    return environment


def _engine_file(name: str) -> Path:
    if _BUNDLED.is_dir():
        return _BUNDLED / name
    path = Path(os.environ.get("ZOO_BUILD_DIR") or _PACKAGE.parents[2] / "build").absolute() / name
    if not path.exists():
        raise InstallationError(f"{path} does not exist. Run tools/dev build, or set ZOO_BUILD_DIR.")
    return path


def _linked_library(wheel: str) -> Path:
    from importlib import metadata  # Slow to import, and a checkout never needs it.

    wanted, file = LINKED_WHEELS[wheel]
    install = f"{shlex.quote(sys.executable)} -m pip install"
    # The loader looks beside this package first, whatever Python would import.
    installed = next(iter(metadata.distributions(name=wheel, path=[str(_PACKAGE.parent), *sys.path])), None)
    if installed is None:
        problem = "it is not installed"
    else:
        path = Path(str(installed.locate_file(file))).absolute()
        if installed.version.partition("+")[0] != wanted:
            problem = f"{installed.version} is installed"
        elif not path.exists():
            problem = f"this copy of it lacks {path}"
            install += " --force-reinstall"
        else:
            return path
    raise InstallationError(
        f"modelzoo needs {wheel} {wanted}, and {problem}. Run:\n  {install} {wheel}=={wanted}"
    )
