"""How the time grows with a document's size, in each format. The text is Multi30k's training set."""

import gzip
import json
from collections.abc import Callable
from html import escape
from pathlib import Path

import docx
import polib
from common import DATA, print_table, zoo

SENTENCES = 300
# A model's time would hide the document's own, so one that changes nothing takes larger files.
SENTENCES_UNCHANGED = 2900


def subtitles(lines: list[str]) -> str:
    def clock(seconds: int) -> str:
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},000"

    return "".join(f"{i + 1}\n{clock(i)} --> {clock(i + 1)}\n{line}\n\n" for i, line in enumerate(lines))


def catalogue(lines: list[str]) -> str:
    entries = (f'msgctxt "{i}"\nmsgid "{polib.escape(line)}"\nmsgstr ""\n' for i, line in enumerate(lines))
    return "\n".join(['msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n', *entries])


def xliff(lines: list[str]) -> str:
    units = (
        f'<trans-unit id="{i}"><source>{escape(line)}</source></trans-unit>' for i, line in enumerate(lines)
    )
    return "\n".join(
        ['<xliff version="1.2"><file source-language="en"><body>', *units, "</body></file></xliff>"]
    )


TEXT_FORMATS: dict[str, Callable[[list[str]], str]] = {
    "srt": subtitles,
    "html": lambda lines: "".join(f"<p>{escape(line)}</p>\n" for line in lines),
    "md": "\n\n".join,
    "po": catalogue,
    "json": lambda lines: json.dumps(dict(enumerate(lines)), indent=2),
    "xlf": xliff,
}


def write(path: Path, lines: list[str]) -> Path:
    if path.suffix != ".docx":
        path.write_text(TEXT_FORMATS[path.suffix[1:]](lines))
        return path
    document = docx.Document()
    last = document.add_paragraph()
    for line in lines:
        last.insert_paragraph_before(line)
    document.save(str(path))
    return path


def scaling(folder: Path, trained: Path) -> None:
    lines = gzip.decompress((DATA / "translation/multi30k/train.en.gz").read_bytes()).decode().splitlines()
    rows = []
    for ending in (*TEXT_FORMATS, "docx"):
        row = [ending]
        for count, settings in ((SENTENCES, {}), (SENTENCES_UNCHANGED, {"decode.patterns": ".+"})):
            seconds = []
            for size in (count, 10 * count):
                source = write(folder / f"sized.{ending}", lines[:size])
                output = folder / f"sized.de.{ending}"
                seconds.append(zoo("predict", trained, source, "-o", output, settings=dict(settings)).seconds)
            row += [f"{seconds[0]:.2f}", f"{seconds[1]:.2f}", f"{seconds[1] / seconds[0]:.1f}"]
        rows.append(row)
    print("Seconds for the whole command. The goal: ten times the size in at most eleven times as long")
    sizes = [f"{SENTENCES:,} sentences", "ten times", "ratio", f"{SENTENCES_UNCHANGED:,} unchanged"]
    print_table(["format", *sizes, "ten times", "ratio"], rows)
