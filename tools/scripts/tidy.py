"""Runs clang-tidy on a compile database, skipping what has passed before with the same text and flags."""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@cache
def direct_includes(source: Path) -> list[Path]:
    names = INCLUDE.findall(source.read_text())
    candidates = (base / name for name in names for base in (ROOT, ROOT / "core/include"))
    return [path for path in candidates if path.is_file()]


def own_files(source: Path) -> list[Path]:
    """The source and every header of the project that it reaches."""
    found = [source]
    for path in found:
        found.extend(header for header in dict.fromkeys(direct_includes(path)) if header not in found)
    return found


def fingerprint(entry: dict[str, str], tool_version: str) -> str:
    texts = [tool_version, entry["command"], (ROOT / ".clang-tidy").read_text()]
    texts += [path.read_text() for path in own_files(Path(entry["file"]))]
    # Without the checkout's own path, so that another clone finds the same results.
    return hashlib.sha256("\0".join(texts).replace(str(ROOT), "").encode()).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--clang-tidy", required=True)
    parser.add_argument("--cache", type=Path, required=True)
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.run(
        [args.clang_tidy, "--version"], capture_output=True, text=True, check=True
    ).stdout

    # A file with several commands is checked with all of them in one call.
    marks: dict[str, list[Path]] = {}
    for entry in json.loads((args.build / "compile_commands.json").read_text()):
        marks.setdefault(entry["file"], []).append(args.cache / fingerprint(entry, version.split("\n")[1]))
    stale = [file for file, paths in marks.items() if not all(path.exists() for path in paths)]

    def passes(file: str) -> bool:
        command = [
            args.clang_tidy,
            "--quiet",
            f"--config-file={ROOT / '.clang-tidy'}",
            "-p",
            args.build,
            file,
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
            return False
        for mark in marks[file]:
            mark.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, stale)).count(False)
    print(f"clang-tidy: {len(stale)} of {len(marks)} groups checked, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
