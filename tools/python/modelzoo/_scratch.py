"""Private temporary folders. They go when nothing refers to them, and at the latest with the interpreter."""

import atexit
import functools
import os
import shutil
import tempfile
import weakref
from pathlib import Path


def root() -> str:
    """The engine removes it if this process is killed."""
    folder = _root_of(os.getpid())
    os.makedirs(folder, mode=0o700, exist_ok=True)  # Systems clear old temporary files away.
    return folder


@functools.cache
def _root_of(process: int) -> str:
    folder = os.path.abspath(tempfile.mkdtemp(prefix="modelzoo-"))
    atexit.register(_remove, folder, process)
    return folder


def _remove(folder: str | Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child only borrows it.
        shutil.rmtree(folder, ignore_errors=True)


class Folder:
    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(dir=root()))
        self._removal = weakref.finalize(self, _remove, self.path, os.getpid())

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self._removal()

    def keep_until_exit(self) -> None:
        self._removal.detach()
