"""The files of a model that is no folder: a pack, or one in the store."""

import contextlib
import os
import shutil
import subprocess
import tarfile

from modelzoo import _native, _scratch
from modelzoo._errors import InputError


def unpack(model: str) -> _scratch.Folder:
    """By way of `zoo pack`, which checks every file."""
    folder = _scratch.Folder()
    words = [str(_native.command()), "pack", "-o", "-", "--", model]
    environment = _native.engine_environment()
    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as zoo:
        # If the archive breaks off, the command says why.
        with contextlib.suppress(tarfile.ReadError), tarfile.open(fileobj=zoo.stdout, mode="r|") as archive:
            for entry in archive:
                if source := archive.extractfile(entry):
                    with open(folder.path / os.path.basename(entry.name), "wb") as target:
                        shutil.copyfileobj(source, target)
        message = zoo.communicate()[1].decode(errors="replace")
    if zoo.returncode != 0:
        raise InputError(message.strip().removeprefix("error: "))
    return folder
