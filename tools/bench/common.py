"""What the benchmarks share."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
ZOO = ROOT / "build/bin/zoo"
DATA = Path(os.environ.get("ZOO_DATA_DIR", ROOT.parent / "shared/data"))


@dataclass
class Finished:
    out: str
    log: str
    seconds: float

    def json(self) -> Any:
        return json.loads(self.out)


def command(*words: object, settings: dict[str, object] | None = None) -> list[str]:
    flags = [f"--{key}={value}" for key, value in (settings or {}).items()]
    return [str(word) for word in (ZOO, *words, *flags)]


def zoo(*words: object, settings: dict[str, object] | None = None) -> Finished:
    """Runs zoo to its end, and times the whole process."""
    start = time.perf_counter()
    result = subprocess.run(command(*words, settings=settings), capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"zoo {words[0]} exited with {result.returncode}:\n{result.stderr}")
    return Finished(result.stdout, result.stderr, time.perf_counter() - start)


def scratch() -> tempfile.TemporaryDirectory[str]:
    """On the build's disk: /tmp may be in memory, where saving is unrealistically quick."""
    return tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build")


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(len(row[i]) for row in (header, *rows)) for i in range(len(header))]
    for row in (header, *rows):
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print(flush=True)
