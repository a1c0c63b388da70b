"""Subtitles, pages, Markdown, catalogues and string tables: only their text changes."""

import json
import re
import subprocess

import html5lib
import polib
import pytest
import webvtt
from markdown_it import MarkdownIt

DOG, CAT = "The black dog runs with the cow.", "The cat eats without the turtle."
BIRD = "The bird plays with the goat."
# The memory answers one sentence with all that could be taken for syntax.
TRAP = "Say anything."
HOSTILE = '1. <script>alert("x")</script> &amp; *a* _b_ [c](d) `e` | \\ --> it\'s #'
FILES = {
    "a.srt": f"""1
00:00:01,000 --> 00:00:02,000  X1:40 X2:600
{{\\an8}}<i>The black dog runs</i>

2
00:00:02,100 --> 00:00:03,000
<i>with the</i>
<i>cow.</i>

3
00:00:04,000 --> 00:00:06,000
- {CAT}
- {BIRD}

4
00:00:07,000 --> 00:00:08,000
1984

5
00:00:09,000 --> 00:00:10,000
{TRAP}
""",
    "a.vtt": f"""WEBVTT - {DOG}

NOTE {DOG}

first
00:01.000 --> 00:02.000 align:start
<v Jo>The black dog

00:02.000 --> 00:03.000
<v Jo>runs with the cow.

00:04.000 --> 00:05.000
<v Al>The <b>cat</b> eats without the turtle.

00:06.000 --> 00:07.000
{TRAP}
""",
    "a.html": f"""<!DOCTYPE html>
<html lang=en><head><meta charset="iso-8859-1"><title>{DOG}</title>
<script>let a = "{DOG}" < 1;</script></head>
<BODY class = 'x'><!-- {DOG} -->
<p id=one>The black dog runs
   with the cow.
<p id=two>The <a href="?a=1&amp;b=2">cat</a> eats without <code>the turtle</code>.</p>
<ul><li><a href=a>{CAT}</a> | <a href=b>{BIRD}</a><li id=lines>{CAT}<br>{BIRD}</ul>
<div translate="no"><p id=no>{DOG}<p id=yes translate="yes">{DOG}</div>
<pre>{DOG}</pre><p lang=fr>{DOG}</p>
<p id=trap><img src="a.png" alt={json.dumps(TRAP)} title='{TRAP}'> {TRAP}</p>
{BIRD}
</body></html>
""",
    "a.md": f"""---
title: {DOG}
---
# {DOG} {{#top}}

> [!NOTE]
> The black dog runs
> with the cow.

1. The *cat* eats without `the turtle`.
   - [x] [{BIRD}]

{CAT}\\
{BIRD}[^n]

| {DOG} | 2 |
|---|--:|
| {TRAP} | `a\\|b` |
| {CAT}

```
{DOG}
```

<div translate="no">

{CAT}

</div>

<p align="center">{CAT}</p>

{TRAP}

[{BIRD}]: https://example.org/a_b "Title"
[^n]: {CAT}
""",
    "a.po": f"""# A comment.
msgid ""
msgstr ""
"Project-Id-Version: a 1\\nPO-Revision-Date: 2026-01-01 00:00+0000\\nLast-Translator: Jo <jo@example.org>\\n"
"Language-Team: none\\nMIME-Version: 1.0\\nContent-Transfer-Encoding: 8bit\\n"
"Language: \\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\\n"

#: a.c:1
#, c-format
msgid ""
"\\t%s:   The black dog runs\\n"
"with the cow.\\n"
"{BIRD}\\n"
msgstr ""

msgctxt "done"
msgid "{DOG}"
msgstr   "Ya está."

#, fuzzy
#~ msgid "{BIRD}"
#~ msgstr ""

msgid "{CAT}"
msgid_plural "{BIRD}"
msgstr[0] ""
msgstr[1] ""

msgid "{TRAP}"
msgstr ""
""",
    "a.json": f"""{{ "@@locale":"en", "{DOG}" : "{DOG}", "n": [1.50, null, {{"a": "{CAT}\\n\\n{BIRD} "}}],
\t"@n": {{"description": "{DOG}"}}, "sign": "\\u00a9", "trap": "{TRAP}" }}""",
}


@pytest.fixture(scope="module")
def spanish(translator):
    """Each sentence as it is translated in a line by itself."""
    lines = translator("predict", "run", "-", stdin=f"{DOG}\n{CAT}\n{BIRD}\n".encode()).out.splitlines()
    assert not {DOG, CAT, BIRD} & set(lines)
    return lines


def translate_folder(zoo, name, files, **flags):
    for file, text in files.items():
        zoo.write(f"{name}/{file}", text)
    zoo("predict", "run", name, "-o", f"{name}.out/", **flags)
    return {file: (zoo.folder / f"{name}.out" / file).read_bytes().decode() for file in files}


@pytest.fixture(scope="module")
def translated(translator):
    target = HOSTILE.replace("&", "&amp;").replace("<", "&lt;")
    sides = f'<tuv xml:lang="en"><seg>{TRAP}</seg></tuv><tuv xml:lang="es"><seg>{target}</seg></tuv>'
    translator.write("a.tmx", f'<tmx version="1.4"><header srclang="en"/><body><tu>{sides}</tu></body></tmx>')
    notes = json.dumps({"a": {"message": DOG, "description": DOG}})
    files = FILES | {f"crlf{name}": text.replace("\n", "\r\n") for name, text in FILES.items()}
    files |= {"notes.json": notes, "ascii.html": "<!doctype html><p>The boy runs with the bird."}
    return translate_folder(translator, "all", files, decode__memory="a.tmx", decode__target_locale="es")


def without_notes(text):
    return re.sub(r"<!-- Review: .*? -->", "", text)


def test_a_translator_that_changes_nothing_gives_each_byte_back(translator):
    files = dict(FILES)
    for name, text in FILES.items():
        files |= {f"crlf{name}": "\ufeff" + text.replace("\n", "\r\n"), f"cut{name}": text.rstrip()}
    files |= {f"empty{ending}": "" for ending in (".srt", ".html", ".md", ".po")}
    assert translate_folder(translator, "same", files, decode__patterns=".+") == files


@pytest.mark.parametrize("name", FILES)
def test_line_ends_stay_as_they_were(translated, name):
    assert translated[f"crlf{name}"] == translated[name].replace("\n", "\r\n")


def test_a_sentence_is_translated_whole_and_shared_among_its_cues(translated, spanish):
    dog, cat, bird = spanish
    cues = [cue.splitlines() for cue in translated["a.srt"].split("\n\n")]
    assert [cue[:2] for cue in cues] == [cue.splitlines()[:2] for cue in FILES["a.srt"].split("\n\n")]
    first = re.fullmatch(r"\{\\an8\}<i>(.+)</i>", cues[0][2])[1]
    second = re.fullmatch(r"<i>(.+)\n(.+)</i>", "\n".join(cues[1][2:])).groups()
    assert " ".join([first, *second]) == dog
    assert cues[2][2:] == [f"- {cat}", f"- {bird}"]
    assert cues[3][2:] == ["1984"]
    assert " ".join(cues[4][2:]).replace("\u2060", "") == HOSTILE
    assert not re.search("</?script|-->", " ".join(cues[4][2:]))


def test_webvtt_keeps_its_notes_settings_and_voices(translated, spanish):
    assert translated["a.vtt"].startswith(FILES["a.vtt"].partition("The black dog\n")[0])
    cues = webvtt.from_string(translated["a.vtt"])
    assert [cue.voice for cue in cues] == ["Jo", "Jo", "Al", None]
    assert f"{cues[0].text} {cues[1].text}" == spanish[0]
    assert re.search("<b>.+</b>", cues[2].raw_text)
    fragment = html5lib.parseFragment(cues[3].raw_text.replace("\n", " "))
    assert (fragment.text, len(fragment)) == (HOSTILE, 0)


def test_a_page_keeps_its_elements_and_what_must_not_be_translated(translated, spanish):
    dog, cat, bird = spanish
    text = without_notes(translated["a.html"])
    before, page = (html5lib.parse(one, namespaceHTMLElements=False) for one in (FILES["a.html"], text))
    assert sorted(str(one.tag) for one in page.iter()) == sorted(str(one.tag) for one in before.iter())

    def said(path):
        return [
            " | ".join(filter(None, map(str.strip, one.itertext()))) for one in page.findall(f".//{path}")
        ]

    assert said("title") == said("p[@id='one']") == said("p[@id='yes']") == [dog]
    assert said("pre") == said("p[@id='no']") == said("p[@lang='fr']") == [DOG]
    assert said("li/a") == [cat, bird]
    assert said("li[@id='lines']") == [f"{cat} | {bird}"]
    assert said("code") == ["the turtle"]
    image = page.find(".//img")
    assert [image.get("alt"), image.get("title"), *said("p[@id='trap']")] == [HOSTILE] * 3
    assert (page.get("lang"), page.find(".//meta").get("charset")) == ("es", "utf-8")
    for kept in (f'"{DOG}" < 1;', f"<BODY class = 'x'><!-- {DOG} -->", '<a href="?a=1&amp;b=2">'):
        assert kept in text
    assert text.endswith(f"{bird}\n</body></html>\n")


def test_a_page_that_names_no_encoding_stays_ascii(translated):
    assert translated["ascii.html"].isascii()
    assert "niño" in "".join(html5lib.parse(translated["ascii.html"]).itertext())


def test_markdown_keeps_its_blocks_links_and_code(translated, spanish):
    dog, cat, bird = spanish
    text = without_notes(translated["a.md"])
    parser = MarkdownIt().enable("table")
    before, blocks = parser.parse(FILES["a.md"]), parser.parse(text)
    assert [block.type for block in blocks] == [block.type for block in before]
    for kept in (
        f"---\ntitle: {DOG}\n---\n# {dog} {{#top}}\n\n> [!NOTE]\n> {dog}\n",
        f"   - [x] [{bird}][{BIRD}]\n\n{cat}\\\n{bird}[^n]\n\n| {dog} | 2 |\n",
        f'| `a\\|b` |\n| {cat}\n\n```\n{DOG}\n```\n\n<div translate="no">\n\n{CAT}\n\n</div>\n',
        f'<p align="center">{cat}</p>',
        f'[{BIRD}]: https://example.org/a_b "Title"\n[^n]: {cat}\n',
    ):
        assert kept in text
    page = html5lib.parse(parser.render(text), namespaceHTMLElements=False)
    assert page.find(".//li/code").text == "the turtle"
    assert page.find(".//li/em").text
    assert page.find(".//li/a").get("href") == "https://example.org/a_b"
    assert [one.tag for one in page.iter() if one.text == HOSTILE] == ["td", "p"]


def test_a_catalogue_is_filled_in_for_review_and_passes_msgfmt(translator, translated, spanish):
    dog, cat, bird = spanish
    wrapped, done, obsolete, plural, trap = polib.pofile(translated["a.po"])
    first, second, third, end = wrapped.msgstr.split("\n")
    assert [f"{first} {second}", third, end] == [f"\t%s:   {dog}", bird, ""]
    assert (wrapped.flags, wrapped.occurrences) == (["fuzzy", "c-format"], [("a.c", "1")])
    assert (done.msgstr, done.flags, obsolete.msgstr) == ("Ya está.", [], "")
    assert (plural.msgstr_plural, plural.flags) == ({0: bird, 1: cat, 2: bird}, ["fuzzy"])
    assert (trap.msgstr, trap.flags) == (HOSTILE, [])
    assert '"Language: es\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"' in translated["a.po"]
    subprocess.run(
        ["msgfmt", "--check", "--use-fuzzy", "-o", "a.mo", "all.out/a.po"], cwd=translator.folder, check=True
    )


def test_a_string_table_keeps_its_keys_notes_and_layout(translated, spanish):
    dog, cat, bird = spanish
    expected = FILES["a.json"].replace('"en"', '"es"').replace(f': "{DOG}",', f': "{dog}",')
    expected = expected.replace(CAT, cat).replace(BIRD, bird).replace(f'"{TRAP}"', json.dumps(HOSTILE))
    assert translated["a.json"] == expected
    assert json.loads(translated["notes.json"]) == {"a": {"message": dog, "description": DOG}}


def test_doubts_are_noted_in_each_format_s_own_way(translator):
    line = "The dog runs with Dvořák."  # The vocabulary cannot spell the name, so it is copied and flagged.
    files = {
        "a.vtt": f"WEBVTT\n\nname\n00:01.000 --> 00:02.000\n{line}\n",
        "a.html": f"<title>{line}</title><p>{line}</p>",
        "a.md": f"# {line} {{#top}}\n",
        "a.po": f'msgid ""\nmsgstr "Language: es"\n\n#: a.c:1\nmsgid "{line}"\nmsgstr ""\n',
    }
    noted = translate_folder(translator, "doubts", files)
    assert re.match(r"WEBVTT\n\nNOTE Review: .*copied.*\n\nname\n00:01", noted["a.vtt"])
    assert re.fullmatch(r"<title>[^<]+</title><p>[^<]+<!-- Review: .*copied.* --></p>", noted["a.html"])
    assert re.fullmatch(r"# [^<]+<!-- Review: .*copied.* -->\{#top\}\n", noted["a.md"])
    assert "copied" in polib.pofile(noted["a.po"])[0].tcomment


def test_a_broken_file_is_refused_with_its_place(translator):
    broken = {
        "times.srt": ("1\n00:00:01,000 -> 00:00:02,000\nA dog.\n", ":2: expected a start and an end"),
        "prose.vtt": ("A dog.\n", " has no line of times"),
        "quote.po": ('msgid "a"\nmsgstr "b\n', ":2: expected text in double quotes"),
        "cut.po": ('msgid "a"\nmsgid_plural "b"\n', ":2: expected msgstr[0]"),
        "comma.json": ('{"a": "b",\n}', " is not JSON: parse error at line 2"),
        "deep.html": ("<div>" * 600 + "A dog.", ":1: HTML is nested over 512 deep"),
        "deeper.html": ("<div>" * 200_000, ":1: HTML is nested over 512 deep"),
        "deep.md": ("*a " * 200 + "b" + " c*" * 200, ":1: markup is nested over 100 deep"),
    }
    for name, (text, _) in broken.items():
        translator.write(f"broken/{name}", text)
    log = translator("predict", "run", "broken", "-o", "broken.out/", code=2).err
    for name, (_, message) in broken.items():
        assert name + message in log
        assert not (translator.folder / "broken.out" / name).exists()


def test_a_recording_becomes_translated_subtitles_in_one_pipe(translator, whisper, real_data):
    recording = min((real_data / "speech/librispeech/test-clean").rglob("*.flac"))
    listening = ("predict", "asr.whisper_tiny", recording, "--format", "srt", "--decode.beam_size=1")
    with whisper.start(*listening) as first:
        words = translator.words("predict", "run", "-", "-o", "talk.es.srt", decode__document="srt")
        subprocess.run(words, stdin=first.stdout, cwd=translator.folder, env=translator.env, check=True)
    assert first.returncode == 0
    whisper("predict", "asr.whisper_tiny", recording, "-o", "talk.srt", decode__beam_size=1)
    heard, shown = (webvtt.from_srt(str(translator.folder / name)) for name in ("talk.srt", "talk.es.srt"))
    assert [(cue.start, cue.end) for cue in shown] == [(cue.start, cue.end) for cue in heard] != []
    assert all(one.text and one.text != other.text for one, other in zip(shown, heard, strict=True))
    assert "cannot write '.str'" in whisper(*listening[:3], "--format", "str", code=2).err


def test_a_catalogue_of_another_language_is_refused_and_an_english_one_is_a_template(translator):
    for language, code, expected in (("fr", 2, "is for 'fr'"), ("en_GB", 0, "Language: es\\n")):
        header = f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n'
        translator.write("own.po", header + '\nmsgid "The dog runs."\nmsgstr ""\n')
        result = translator("predict", "run", "own.po", decode__target_locale="es", code=code)
        assert expected in result.out + result.err


def test_the_links_of_a_menu_are_texts_of_their_own(translator):
    translator.write("menu.html", "<nav><a href=/>The dog</a> <a href=/cow/>The cow</a></nav>")
    assert len(translator("predict", "run", "menu.html", "--json").out.splitlines()) == 2


def test_half_translated_units_are_counted(translator):
    marks = '<mrk mtype="seg" mid="1">El perro.</mrk> <mrk mtype="seg" mid="2"/>'
    unit = f'<trans-unit id="1"><source>The dog. The cow.</source><target>{marks}</target></trans-unit>'
    translator.write("half.xlf", f'<xliff version="1.2"><file><body>{unit}</body></file></xliff>')
    translator.write("half.po", 'msgid "dog"\nmsgid_plural "dogs"\nmsgstr[0] "perro"\nmsgstr[1] ""\n')
    for name in ("half.xlf", "half.po"):
        assert "with only some of its" in translator("predict", "run", name).err
