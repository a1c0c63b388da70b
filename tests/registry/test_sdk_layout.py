"""A plugin's binary depends on the layout of the SDK's classes, so each major version has exactly one.

If a stored class has changed, raise `sdk_major` in stamp.h. Then, or for a new class, run this with
ZOO_NEW_LAYOUT=1, which adds to the version's file and changes nothing in it.
"""

import json
import os
import re
import shlex
import subprocess
import textwrap
from pathlib import Path

# A line of clang's dump: its depth, its kind, and what follows its place in the source.
NODE = re.compile(r"([|` -]*)(\w+) 0x\w+ (?:(?:parent|prev) 0x\w+ )*<.*?> (?:\S*:\d+|<invalid sloc>) ?(.*)")
BASE = re.compile(r"([|` -]*)((?:virtual )?(?:public|protected|private) '.*?')")
NOISE = re.compile(
    r"\b(referenced|used|implicit|implicit-inline|inline|constexpr) ?|:'[^']*'|0x\w+| noexcept(-unevaluated)?"
)
PARTS = ("FieldDecl", "EnumDecl", "EnumConstantDecl", "TypeAliasDecl")


def lines_of(namespace):
    """Classes with their bases, fields and virtual functions, enums and aliases, in order."""
    for line in namespace.splitlines():
        if base := BASE.match(line):
            yield " " * len(base[1]) + base[2]
        elif node := NODE.match(line):
            depth, kind, rest = node.groups()
            is_class = kind == "CXXRecordDecl" and "implicit" not in rest and "definition" in rest
            is_virtual = kind in ("CXXMethodDecl", "CXXDestructorDecl") and " virtual" in rest
            if is_class or is_virtual or kind in PARTS:
                yield " " * len(depth) + NOISE.sub("", rest).strip()


def types_in(text):
    return re.findall(r"(?m)^\S.*\n(?: .*\n)*", text)


def layout_of(dump):
    # Clang's filter also matches nameless classes of libtorch's, by their path.
    namespaces = re.findall(r"(?ms)^Dumping zoo:.*?(?=^Dumping |\Z)", dump)
    return types_in("".join(textwrap.dedent("".join(f"{x}\n" for x in lines_of(one))) for one in namespaces))


def dump_of(zoo, source):
    commands = json.loads((zoo.build / "compile_commands.json").read_text())
    words = shlex.split(next(one["command"] for one in commands if one["file"].endswith("recipe/task.cpp")))
    includes = [f"-I{word.removeprefix('-I')}" for word in words if word.endswith("include")]
    options = ["-std=c++20", "-fsyntax-only", "-fno-color-diagnostics", "-Xclang", "-ast-dump", "-Xclang"]
    command = ["clang++-19", *includes, *options, "-ast-dump-filter=zoo", zoo.write("sdk.cpp", source)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_layout_is_that_of_the_stamps_major_version(zoo):
    headers = sorted((zoo.root / "core/include/zoo").glob("*.h"))
    found = layout_of(dump_of(zoo, "".join(f'#include "{header}"\n' for header in headers)))
    assert any("predictor_for" in one for one in found)
    major = re.search(r"sdk_major = (\d+)", (zoo.root / "core/include/zoo/stamp.h").read_text())[1]
    file = Path(__file__).with_name(f"sdk_{major}.layout")
    stored = types_in(file.read_text()) if file.exists() else []
    assert [one for one in stored if one not in found] == [], "the layout has changed, so raise sdk_major"
    if os.environ.get("ZOO_NEW_LAYOUT"):
        stored += [one for one in found if one not in stored]
        file.write_text("".join(stored))
    assert [one for one in found if one not in stored] == []


def test_only_what_moves_memory_changes_a_layout(zoo):
    def layout(members):
        return layout_of(dump_of(zoo, f"namespace zoo {{ struct Task {{ {members} }}; }}"))

    before = layout("virtual void a(); virtual void b(); int x; long y;")
    assert (
        layout("virtual void a(); /// Now with a comment.\n virtual void b(); void plain(); int x; long y;")
        == before
    )
    for changed in (
        "virtual void b(); virtual void a(); int x; long y;",
        "virtual void a(int); virtual void b(); int x; long y;",
        "virtual void a(); virtual void b(); virtual void c(); int x; long y;",
        "virtual void a(); virtual void b(); long x; long y;",
        "virtual void a(); virtual void b(); int x; long y; bool z;",
    ):
        assert layout(changed) != before
