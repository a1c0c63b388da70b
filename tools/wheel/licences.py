"""Adds the licences of what an unpacked wheel bundles: licences.py WHEEL TOOLCHAIN LIBRARIES"""

import json
import re
import shutil
import sys
from pathlib import Path

COMPILED_IN = {"expat", "fast_float", "libboost-headers", "nlohmann_json"}


def main(wheel: Path, toolchain: Path, libraries: Path) -> None:
    (metadata,) = wheel.glob("*.dist-info")
    folder = metadata / "licenses"
    shutil.copytree(libraries / "licences", folder, dirs_exist_ok=True)

    # auditwheel has put a hash in each name.
    bundled = {re.sub(r"-[0-9a-f]{8}(?=\.)", "", file.name) for file in wheel.glob("*.libs/*")}
    unclaimed = bundled - {file.name for file in (libraries / "lib").iterdir()}
    for record in (toolchain / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        claimed = unclaimed & {file.removeprefix("lib/") for file in package["files"]}
        if claimed or package["name"] in COMPILED_IN:
            unclaimed -= claimed
            own = folder / package["name"]
            shutil.copytree(Path(package["extracted_package_dir"], "info/licenses"), own)
            (own / "VERSION").write_text(f"{package['version']} of conda-forge, {package['license']}\n")
    if unclaimed:
        raise SystemExit(f"These did not come from the toolchain: {', '.join(sorted(unclaimed))}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
