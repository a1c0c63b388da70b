"""What the benchmarks share."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
ZOO = Path(os.environ.get("ZOO_BUILD_DIR", ROOT / "build")) / "bin/zoo"
DATA = Path(os.environ.get("ZOO_DATA_DIR", ROOT.parent / "shared/data"))
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
FAILED_TRIAL = "failed its trial"  # A slower kernel has then taken over.
Part = TypeVar("Part", bound=Callable[..., None])


@dataclass
class Finished:
    out: str
    log: str
    seconds: float
    peak_mb: float

    def json(self) -> Any:
        return json.loads(self.out)


def command(*words: object, settings: dict[str, object] | None = None, binary: Path = ZOO) -> list[str]:
    flags = [f"--{key}={value}" for key, value in (settings or {}).items()]
    return [str(word) for word in (binary, *words, *flags)]


def zoo(*words: object, settings: dict[str, object] | None = None, binary: Path = ZOO) -> Finished:
    """Runs zoo to its end, on the CPU unless `settings` name a device, and times the whole process."""
    start = time.perf_counter()
    # By way of a small process, since a child starts with its parent's peak.
    timer = ["/usr/bin/time", "--format=%M"] if Path("/usr/bin/time").exists() else []
    measured = [*timer, *command(*words, settings=settings, binary=binary)]
    environment = os.environ | ({} if "device" in (settings or {}) else NO_GPU)
    result = subprocess.run(measured, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0 or FAILED_TRIAL in result.stderr:
        raise SystemExit(f"zoo {words[0]} exited with {result.returncode}:\n{result.stderr}")
    peak_mb = int(result.stderr.split()[-1]) / 1024 if timer else math.nan
    return Finished(result.stdout, result.stderr, time.perf_counter() - start, peak_mb)


def shell(command: str, folder: Path | None = None) -> str:
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"{command}\n{done.stderr}")
    return done.stdout


def processor() -> str:
    """Its name and the vector units that matter here, and the cores in use."""
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    flags = (facts.get("flags") or facts.get("Features", "")).split()
    units = [unit for unit in ("avx2", "avx512f", "avx512_vnni", "amx_int8", "asimddp") if unit in flags]
    return (
        f"{facts.get('model name', 'a processor')} ({', '.join(units)}), {len(os.sched_getaffinity(0))} cores"
    )


def history(run: Path) -> list[Any]:
    """The training lines of a run's metrics.jsonl."""
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if line["split"] == "train"]


def chosen_parts(*parts: Part) -> list[Part]:
    """Those that the command line names, or all."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(by_name):
        raise SystemExit(f"no such part: {', '.join(unknown)}. The parts are {', '.join(by_name)}.")
    return [by_name[name] for name in sys.argv[1:] or by_name]


def scratch() -> tempfile.TemporaryDirectory[str]:
    """On the build's disk: /tmp may be in memory, where saving is unrealistically quick."""
    return tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build")


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(len(row[i]) for row in (header, *rows)) for i in range(len(header))]
    for row in (header, *rows):
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print(flush=True)
