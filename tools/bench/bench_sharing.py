"""Packing and pulling a 2 GB model beside cp, and a hundred kills of `zoo add` and `zoo pull`."""

import contextlib
import hashlib
import json
import os
import random
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import xxhash
from common import ROOT, chosen_parts, command, print_table, processor, scratch, zoo

ROUNDS = 3
KILLS = 100


def make_model(folder: Path, megabytes: int, seed: int = 0) -> Path:
    """A small model, whose manifest also lists a large file of random bytes."""
    shutil.copytree(ROOT / "tests/compatibility/models/tabular.tabm/model", folder)
    chance, checksum = random.Random(seed), xxhash.xxh3_64()
    with (folder / "ballast").open("wb") as file:
        for _ in range(megabytes):
            piece = chance.randbytes(1 << 20)
            checksum.update(piece)
            file.write(piece)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["files"]["ballast"] = {"bytes": megabytes << 20, "xxh3": checksum.hexdigest()}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@contextlib.contextmanager
def registry_in(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    host = f"127.0.0.1:{address[1]}"
    config = folder / "registry.json"
    storage = {"filesystem": {"rootdirectory": str(folder / "registry")}}
    config.write_text(json.dumps({"version": 0.1, "storage": storage, "http": {"addr": host}}))
    quiet = subprocess.DEVNULL
    with subprocess.Popen(["docker-registry", "serve", config], stdout=quiet, stderr=quiet) as server:
        try:
            time.sleep(1)
            yield host
        finally:
            server.kill()


def seconds_of(script: str, *paths: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["sh", "-c", script, "sh", *paths], check=True)
    return time.perf_counter() - start


def speed(folder: Path) -> None:
    model, out = make_model(folder / "model", 2048), folder / "out"
    os.environ["XDG_DATA_HOME"] = str(out)
    copies = {
        "cp": 'cp --reflink=never -r "$1" "$2"',
        "cp, then sync": 'cp --reflink=never -r "$1" "$2" && sync "$2"/model/*',
    }
    times: dict[str, list[float]] = {}
    peaks: dict[str, float] = {}
    with registry_in(folder) as host:
        pushed = zoo("push", model, f"{host}/big")
        times["zoo push"], peaks["zoo push"] = [pushed.seconds], pushed.peak_mb
        commands: dict[str, tuple[object, ...]] = {
            "zoo pack": ("pack", model, "-o", out / "big.zoo"),
            "zoo pull": ("pull", f"{host}/big"),
            "zoo add": ("add", model, "big"),
        }
        for name in [*copies, *commands] * ROUNDS:
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            os.sync()
            if name in copies:
                seconds = seconds_of(copies[name], model, out)
            else:
                done = zoo(*commands[name])
                seconds, peaks[name] = done.seconds, max(done.peak_mb, peaks.get(name, 0))
            times.setdefault(name, []).append(seconds)
    best = {name: min(seconds) for name, seconds in times.items()}
    print_table(
        ["2 GB", "seconds", "peak MB", *(f"speed against {name}" for name in copies)],
        [
            [
                name,
                f"{seconds:.2f}",
                f"{peaks[name]:.0f}" if name in peaks else "",
                *(f"{best[peer] / seconds:.2f}" for peer in copies),
            ]
            for name, seconds in best.items()
        ],
    )


def sound_names(store: Path) -> dict[str, str]:
    """The digests by name, after a check of every blob that they need, by hashlib alone."""

    def read(descriptor: dict[str, str]) -> bytes:
        content = (store / "blobs" / descriptor["digest"].replace(":", "/")).read_bytes()
        if f"sha256:{hashlib.sha256(content).hexdigest()}" != descriptor["digest"]:
            raise SystemExit(f"{descriptor['digest']} is damaged")
        return content

    entries = json.loads((store / "index.json").read_text())["manifests"]
    for entry in entries:
        for layer in json.loads(read(entry))["layers"]:
            read(layer)
    return {entry["annotations"]["org.opencontainers.image.ref.name"]: entry["digest"] for entry in entries}


def kills(folder: Path) -> None:
    """Each command moves a tag, and is killed at a random moment after it has opened the store."""
    old, new = make_model(folder / "old", 1), make_model(folder / "new", 48, seed=1)
    os.environ["XDG_DATA_HOME"] = str(folder)
    store, start = folder / "zoo/models", folder / "start"
    before = zoo("add", old, "m:prod", "--json").json()["digest"]
    shutil.copytree(store, start, ignore=shutil.ignore_patterns("oci-layout"))
    chance = random.Random(0)
    outcomes = {verb: {"old": 0, "new": 0} for verb in ("add", "pull")}

    def launch(words: tuple[object, ...]) -> subprocess.Popen[bytes]:
        shutil.rmtree(store)
        shutil.copytree(start, store)
        process = subprocess.Popen(command(*words), stdout=subprocess.DEVNULL)
        while process.poll() is None and not (store / "oci-layout").exists():
            time.sleep(0.0005)
        return process

    with registry_in(folder) as host:
        after = zoo("push", new, f"{host}/m", "--json").json()["digest"]
        moved = {"m:prod": after, f"m@{before}": before}
        for verb, source in (("add", new), ("pull", f"{host}/m")):
            words = (verb, source, "m:prod", "--overwrite")
            with launch(words):
                began = time.perf_counter()
            duration = time.perf_counter() - began
            while sum(outcomes[verb].values()) < KILLS // 2:
                with launch(words) as process:
                    time.sleep(chance.uniform(0, duration))
                    process.kill()
                if process.returncode == 0:
                    continue
                if (names := sound_names(store)) not in ({"m:prod": before}, moved):
                    raise SystemExit(f"a kill of {verb} left {names}")
                outcomes[verb]["new" if names == moved else "old"] += 1
                zoo(*words)
                if sound_names(store) != moved:
                    raise SystemExit(f"{verb} did not recover from a kill")
    print_table(
        ["killed", "left the old model under the tag", "left the new one"],
        [[verb, str(counts["old"]), str(counts["new"])] for verb, counts in outcomes.items()],
    )


if __name__ == "__main__":
    print(processor(), end="\n\n")
    for part in chosen_parts(speed, kills):
        with scratch() as name:
            os.environ["ZOO_CACHE_DIR"] = f"{name}/cache"
            part(Path(name))
