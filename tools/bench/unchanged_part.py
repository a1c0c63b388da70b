"""Real documents through a translator that changes nothing, and through a real one.

They come from Debian's packages, from the tests in some source archives on PyPI, and from this repository.
A file that the independent parser refuses is left out.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import docx
import html5lib
import polib
import webvtt
from common import ROOT, print_table, zoo
from lxml import etree
from markdown_it import MarkdownIt

DEBIAN = ["debian-faq", "php-symfony-validator", "python3-django", "webext-ublock-origin-firefox"]
PYPI = ["python-docx==1.2.0", "wagtail-xliff-translation==1.0.4", "webvtt-py==0.6.0"]
GERMAN: dict[str, object] = {"decode.target_locale": "de"}


def tags_of_html(path: Path) -> object:
    """Without comments, which mark what to review."""
    return Counter(element.tag for element in html5lib.parse(path.read_bytes()).iterfind(".//{*}*"))


def tokens_of_markdown(path: Path) -> object:
    blocks = MarkdownIt().enable("table").parse(path.read_text())
    tokens = [token for block in blocks for token in block.children or []]
    inlines = Counter(token.type for token in tokens if not token.content.startswith("<!--"))
    del inlines["text"], inlines["softbreak"]
    return [block.type for block in blocks], inlines


def shape_of_docx(path: Path) -> object:
    body = docx.Document(str(path)).element.body
    return [len(body.xpath(f".//w:{name}")) for name in ("p", "tbl", "hyperlink", "drawing", "fldChar")]


def sources_of_xliff(path: Path) -> object:
    return [etree.tostring(source, with_tail=False) for source in etree.parse(path).iter("{*}source")]


# Where each format's files lie, and what an independent parser must find unchanged after a translation.
FORMATS: dict[str, tuple[str, Callable[[Path], object]]] = {
    "SRT": (
        "webvtt*/**/*.srt",
        lambda path: [(cue.start, cue.end) for cue in webvtt.from_srt(str(path)).captions],
    ),
    "VTT": (
        "webvtt*/**/*.vtt",
        lambda path: [(cue.start, cue.end) for cue in webvtt.read(str(path)).captions],
    ),
    "HTML": ("**/FAQ/[a-f]*.en.html", tags_of_html),
    "Markdown": ("docs/[a-m]*.md", tokens_of_markdown),
    "PO": ("**/locale/[de][en]/*/*.po", lambda path: [entry.msgid for entry in polib.pofile(str(path))]),
    "JSON": ("**/_locales/en*/messages.json", lambda path: list(json.loads(path.read_text()))),
    "XLIFF 1.2": ("**/validators.de*.xlf", sources_of_xliff),
    "XLIFF 2": ("wagtail*/**/*.xliff", sources_of_xliff),
    "DOCX": ("python_docx*/**/*.docx", shape_of_docx),
}


def fetch(folder: Path) -> None:
    folder.mkdir()
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary"]
    names = ",".join(pinned.split("=")[0] for pinned in PYPI)
    subprocess.run([*pip, names, *PYPI], cwd=folder, check=True)
    subprocess.run(["apt-get", "download", "-qq", *DEBIAN], cwd=folder, check=True, capture_output=True)
    for package in list(folder.iterdir()):
        if package.suffix == ".deb":
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        else:
            with tarfile.open(package) as archive:
                archive.extractall(folder)
    shutil.copytree(ROOT / "docs", folder / "docs")
    done = next(folder.rglob("validators.de.xlf")).read_text()
    (folder / "validators.de-new.xlf").write_text(re.sub(r"\s*<target.*?</target>", "", done))


def content(path: Path) -> object:
    if path.suffix != ".docx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


def without_copies(path: Path) -> object:
    """A bilingual file, but for the translations that equal their sources and the marks on those."""
    if path.suffix == ".po":
        return [
            (entry.msgctxt, entry.msgid, entry.occurrences, texts - {"", entry.msgid, entry.msgid_plural})
            for entry in polib.pofile(str(path))
            for texts in [{entry.msgstr, *entry.msgstr_plural.values()}]
        ]
    if path.suffix not in (".xlf", ".xliff"):
        return content(path)
    tree = etree.parse(path, etree.XMLParser(remove_blank_text=True))
    for target in list(tree.iter("{*}target")):
        if "".join(target.itertext()) in ("", "".join(target.getprevious().itertext())):
            target.getparent().remove(target)
    etree.strip_attributes(tree, "state", "subState")
    return etree.tostring(tree, method="c14n")


def opens(parse: Callable[[Path], object], path: Path) -> object:
    try:
        return parse(path)
    except Exception:  # Each parser has errors of its own.
        return None


def unchanged(folder: Path, trained: Path) -> None:
    real, sources, same, translated = (folder / name for name in ("real", "sources", "same", "translated"))
    fetch(real)
    sources.mkdir()
    names: dict[str, list[str]] = {}
    for kind, (pattern, parse) in FORMATS.items():
        found = sorted(path for path in real.glob(pattern) if opens(parse, path))
        names[kind] = [f"{kind}-{number}-{path.name}" for number, path in enumerate(found)]
        for path, name in zip(found, names[kind], strict=True):
            shutil.copy(path, sources / name)
    zoo("predict", trained, sources, "-o", f"{same}/", settings=GERMAN | {"decode.patterns": ".+"})
    zoo("predict", trained, sources, "-o", f"{translated}/", settings=GERMAN | {"decode.beam_size": 1})

    rows = []
    for kind, (_, parse) in FORMATS.items():
        checks = [
            (
                content(sources / name) == content(same / name),
                without_copies(sources / name) == without_copies(same / name),
                content(sources / name) != content(translated / name),
                parse(sources / name) == opens(parse, translated / name),
            )
            for name in names[kind]
        ]
        rows.append([kind, str(len(checks)), *(str(sum(column)) for column in zip(*checks, strict=True))])
    print("Real documents. An empty translation in PO or XLIFF is filled, with a copy if nothing is changed")
    header = [
        "format",
        "files",
        "the same bytes",
        "but for those copies",
        "changed by a model",
        "and as sound",
    ]
    print_table(header, rows)
