"""Packs the GPU check with what it needs of this build and this machine. usage: BUILD_FOLDER"""

import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1] / "bench"
LIMIT_MB = 60
# Every Linux has the first few, and the torch wheel brings the rest.
EXPECTED_THERE = re.compile(
    r"lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|gomp|zoo_\w+|torch\w*|c10|cupti|cudart)\.so"
)
SCRIPTS = (
    *("gpu_check", "gpu_decoding", "gpu_training", "common"),
    *("peer_inference", "peer_tabm", "peer_training", "random_models"),
)
# All that models with random weights need of the real ones.
DESCRIPTIONS = {
    "t5": ("google-t5/t5-small", ["spiece.model"]),
    "whisper": (
        "openai/whisper-base",
        [
            f"{name}.json"
            for name in (
                "config",
                "generation_config",
                "preprocessor_config",
                "tokenizer",
                "tokenizer_config",
            )
        ],
    ),
}
RUN = '#!/bin/sh\nexec "${PYTHON:-python3}" -B "$(dirname "$0")/scripts/gpu_check.py" "$@"\n'


def needed_libraries(program: Path) -> list[Path]:
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    found = re.findall(r"(\S+) => (/\S+)", listing)
    return [Path(path) for name, path in found if not EXPECTED_THERE.match(name)]


def download_descriptions(folder: Path) -> None:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    for name, (model, files) in DESCRIPTIONS.items():
        (folder / name).mkdir(parents=True)
        for file in files:
            urllib.request.urlretrieve(f"{hub}/{model}/resolve/main/{file}", folder / name / file)


def main(build: Path) -> int:
    bundle = build / "gpu-check"
    shutil.rmtree(bundle, ignore_errors=True)
    for folder in ("bin", "lib"):
        shutil.copytree(build / folder, bundle / folder, ignore=shutil.ignore_patterns("mpi.so", "*.json"))
    for folder in ("lib/system", "scripts"):
        (bundle / folder).mkdir()
    for program in [build / "lib/zoo/devices_test", *(build / "lib/zoo/plugins").glob("*.so")]:
        for library in [] if program.stem in ("cuda", "mpi") else needed_libraries(program):
            shutil.copy(library, bundle / "lib/system")
    for script in SCRIPTS:
        shutil.copy(BENCH / f"{script}.py", bundle / "scripts")
    download_descriptions(bundle / "scripts/descriptions")
    (bundle / "run").write_text(RUN)
    (bundle / "run").chmod(0o755)

    archive = Path(shutil.make_archive(str(bundle), "gztar", build, bundle.name))
    megabytes = archive.stat().st_size / 1e6
    print(f"{archive}: {megabytes:.0f} MB. Unpack it on the GPU's machine, and start gpu-check/run.")
    if not (bundle / "lib/zoo/plugins/cuda.so").exists():
        print("It has no CUDA back end, since this machine lacks the Toolkit.")
    return 0 if megabytes < LIMIT_MB else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
