"""Checks that includes follow the arrows: tools -> registry -> core, plugins -> models -> core."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]')
LAYERS = ("core", "registry", "models", "plugins", "tools", "tests")
# Of the SDK, networks may use only what has nothing to do with files, settings or the log.
SDK_FOR_MODELS = {
    "zoo/device.h",
    "zoo/graphs.h",
    "zoo/kernels.h",
    "zoo/parallel.h",
    "zoo/random.h",
    "zoo/text.h",
    "zoo/turns.h",
    "zoo/weights.h",
}
# Back ends are plugins that implement the host's private interfaces.
BACK_ENDS = ("plugins", "back_ends")
# Within these two, a folder may include only itself and those before it.
FOLDERS = {
    "core": (
        *("base", "io", "text", "records", "settings", "device", "memory", "runtime", "metrics"),
        *("checkpoint", "store", "recipe", "import", "oci", "model", "export", "predict", "train", "check"),
    ),
    "tools": ("api", "report", "serve", "c_api", "zoo"),
}
PLUGIN_TEMPLATE = Path("tools/share/zoo/new-plugin")


def objection(source: Path, header: str) -> str | None:
    """Why `source`, a path from the root, may not include `header`."""
    layer, target = source.parts[0], header.split("/")[0]
    if ".." in header:
        return "includes are written from the root"
    if header.startswith("boost/dll") and layer != "registry":
        return "only registry loads libraries"
    if layer == "models" and target == "zoo" and header not in SDK_FOR_MODELS:
        return "models take tensors and give tensors"
    if target not in LAYERS:
        return None
    if source.parts[:2] == ("core", "include"):
        return "the SDK's headers include only each other"
    if source.is_relative_to(PLUGIN_TEMPLATE):
        return None if target == "models" else "a user's plugin sees only zoo/ and models/"
    if source.parts[:2] == BACK_ENDS and target == "core":
        return None
    if target == layer and layer in FOLDERS:
        order, own, other = FOLDERS[layer], source.parts[1], header.split("/")[1]
        if own not in order or other not in order:
            return "each folder needs its place in FOLDERS"
        return None if order.index(other) <= order.index(own) else f"{other} lies above {own}"
    allowed = {
        "core": ("core/",),
        "registry": ("core/", "registry/"),
        "tools": ("core/", "registry/", "tools/"),
        "models": ("models/",),
        "plugins": ("models/", "plugins/common/", f"plugins/{source.parts[1]}/"),
    }[layer]
    return None if header.startswith(allowed) else f"{layer} may include only zoo/, {', '.join(allowed)}"


def violations(root: Path) -> Iterator[str]:
    for layer in LAYERS[:-1]:
        for source in sorted((root / layer).rglob("*")):
            if source.suffix not in (".cpp", ".h", ".cu", ".cuh"):
                continue
            for number, line in enumerate(source.read_text().splitlines(), 1):
                match = INCLUDE.match(line)
                if match and (why := objection(source.relative_to(root), match[1])):
                    yield f"{source.relative_to(root)}:{number}: {match[1]}: {why}"


if __name__ == "__main__":
    found = list(violations(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2]))
    print("\n".join(found) or "layers: every include follows the arrows")
    sys.exit(1 if found else 0)
