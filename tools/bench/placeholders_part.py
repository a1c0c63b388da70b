"""Whether the placeholders of Debian's own messages survive, as gettext judges, and at what cost in chrF.

The German catalogues are those installed in /usr/share/locale, and their translations are the references.
"""

import random
import re
import subprocess
from pathlib import Path

import polib
import sacrebleu
from common import print_table, zoo

CATALOGUES = ["apt", "bash", "coreutils", "diffutils", "dpkg", "findutils", "grep", "sed", "tar"]
STRINGS = 2000
LONGEST = 120
PLACEHOLDER = re.compile(r"%(?:\d+\$)?[-+#0']*[\d*]*(?:\.[\d*]+)?[hlLjqzZt]*[A-Za-z%]|\$\{\w+\}|\n")


def messages(catalogues: list[str], count: int) -> dict[str, str]:
    found = {}
    for name in catalogues:
        file = Path(f"/usr/share/locale/de/LC_MESSAGES/{name}.mo")
        if not file.exists():
            raise SystemExit(f"{file} is missing. Install {name} with its translations.")
        for entry in polib.mofile(str(file)):
            if entry.msgid.strip() and entry.msgstr and len(entry.msgid) <= LONGEST:
                found[entry.msgid] = entry.msgstr
    return dict(random.Random(0).sample(sorted(found.items()), count))


def save(translations: dict[str, str], formats: set[str], file: Path) -> None:
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": "de"}
    for source, text in translations.items():
        catalogue.append(polib.POEntry(msgid=source, msgstr=text, flags=["c-format"] * (source in formats)))
    catalogue.save(str(file))


def rejected(file: Path) -> set[str]:
    """The sources whose entries `msgfmt --check` finds fault with."""
    done = subprocess.run(
        ["msgfmt", "--check", "--use-fuzzy", "-o", "/dev/null", file],
        capture_output=True,
        text=True,
        check=False,
    )
    lines = [int(line) for line in re.findall(r"\.po:(\d+): (?!warning)", done.stderr)]
    assert bool(lines) == (done.returncode != 0), done.stderr
    entries = polib.pofile(str(file))
    return {
        max((entry for entry in entries if entry.linenum <= line), key=lambda entry: entry.linenum).msgid
        for line in lines
    }


def measure(folder: Path, references: dict[str, str], models: dict[str, list[object]]) -> list[list[str]]:
    # A compiled catalogue has no flags. A message is C's format if the people's translation passes as one.
    formats = {source for source in references if "%" in source}
    save(references, formats, folder / "references.po")
    formats -= rejected(folder / "references.po")
    empty, filled = folder / "empty.po", folder / "filled.po"
    save(dict.fromkeys(references, ""), formats, empty)
    wanted = [sorted(PLACEHOLDER.findall(source)) for source in references]
    rows = []
    for name, model in models.items():
        for protection in ("none", "all"):
            run = zoo("predict", *model, empty, "-o", filled, f"--decode.protect={protection}")
            texts = [entry.msgstr or entry.msgid for entry in polib.pofile(str(filled))]
            kept = sum(
                sorted(PLACEHOLDER.findall(text)) == own
                for text, own in zip(texts, wanted, strict=True)
                if own
            )
            faults = rejected(filled)
            chrf = sacrebleu.corpus_chrf(texts, [list(references.values())]).score
            figures = [
                f"{kept:,} of {sum(map(bool, wanted)):,}",
                f"{len(faults):,}",
                f"{chrf:.2f}",
                f"{run.seconds:.1f}",
            ]
            rows.append([name, protection, *figures])
    return rows


def placeholders(folder: Path, trained: Path) -> None:
    models: dict[str, list[object]] = {
        "trained here": [trained],
        "t5-small, int8": ["nmt.t5_small", "--precision=int8"],
    }
    rows = measure(folder, messages(CATALOGUES, STRINGS), models)
    print_table(
        ["model", "decode.protect", "strings with all kept", "msgfmt rejects", "chrF", "seconds"], rows
    )
