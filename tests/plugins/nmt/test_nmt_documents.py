"""Documents through zoo predict: folders, XML, XLIFF, DOCX and the memory. Other parsers read the results."""

import gzip
import io
import json
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree
from translate.storage import tmx, xliff

DOG, PERRO = "The dog runs with the cat.", "El perro corre con el gato."
COW, VACA = "The cow plays with the goat.", "La vaca juega con la cabra."
SAME = {"decode__patterns": ".+"}
LOCALES = {"decode__source_locale": "en", "decode__target_locale": "es"}


@pytest.fixture
def predict(zoo, translator):
    return lambda *words, **flags: zoo("predict", translator.folder / "run", *words, **flags)


def xliff_1(units, language=""):
    return f"""<?xml version='1.0' encoding='utf-8'?>
<!-- kept -->
<xliff version='1.2' xmlns='urn:oasis:names:tc:xliff:document:1.2'>
 <file original='a' datatype='plaintext' source-language='en'{language}><body>
{units}
 </body></file>
</xliff>
"""


def unit_1(source, rest="", name="a", attributes=""):
    return f"  <trans-unit id='{name}'{attributes}>\n   <source>{source}</source>{rest}\n  </trans-unit>\n"


def memory_of(*pairs, languages=("en-US", "es")):
    units = "".join(
        "<tu>"
        + "".join(
            f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>'
            for tag, text in zip(languages, pair, strict=True)
        )
        + "</tu>\n"
        for pair in pairs
    )
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx version="1.4">'
    return f'{head}<header srclang="{languages[0]}"/><body>\n{units}</body></tmx>\n'


def markup_in(element):
    inner = etree.tostring(element, encoding="unicode", with_tail=False)
    return inner[inner.index(">") + 1 : inner.rindex("<")]


def found(zoo, name, tag):
    return list(etree.parse(zoo.folder / name).iter(f"{{*}}{tag}"))


def test_xliff_1_gets_targets_to_review_and_keeps_the_rest(zoo, predict):
    kept = [
        unit_1(COW, "<target>Mi &#118;aca</target>", "done"),
        f"<group translate='no'>{unit_1(COW, name='locked')}</group>",
    ]
    new = [
        unit_1(f" {DOG}\n{COW}", "<note>n</note>"),
        unit_1(COW, f"<target state='new'>{COW}</target>", "copy"),
    ]
    zoo.write("in.xlf", xliff_1("".join(kept + new)))
    predict("in.xlf", "-o", "out.xlf", **LOCALES)

    store = xliff.xlifffile.parsefile(str(zoo.folder / "out.xlf"))
    assert [unit.target for unit in store.units] == ["Mi vaca", None, f"{PERRO} {VACA}", VACA]
    assert found(zoo, "out.xlf", "target")[1].text == f" {PERRO}\n{VACA}"
    assert [unit.isreview() for unit in store.units] == [False, False, True, True]
    assert store.targetlanguage == "es"
    written = (zoo.folder / "out.xlf").read_text()
    assert all(part in written for part in [*kept, "<?xml version='1.0' encoding='utf-8'?>\n<!-- kept -->"])
    assert predict("out.xlf").out == written


def test_xliff_2_keeps_its_codes_and_notes_doubts(zoo, predict):
    head = '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f">'
    coded = (
        'The <pc id="1">dog</pc> runs with <ph id="2"/> and <mrk id="3" translate="no">a &lt;b&gt; cat</mrk>.'
    )
    zoo.write(
        "in.xliff",
        f'{head}<unit id="1"><segment><source>{DOG}</source></segment>'
        f"<ignorable><source> </source></ignorable><segment><source>{coded}</source></segment></unit>"
        '<unit id="2"><segment><source>Dvořák runs with the cat.</source></segment></unit></file></xliff>',
    )
    assert "decode.target_locale" in predict("in.xliff", code=2).err
    predict("in.xliff", "-o", "out.xliff", **LOCALES)

    plain, with_codes, _ = found(zoo, "out.xliff", "target")
    assert plain.text == PERRO
    assert sorted(code.get("id") for code in with_codes) == ["1", "2", "3"]
    assert with_codes.findtext("{*}mrk") == "a <b> cat"
    assert {segment.get("subState") for segment in found(zoo, "out.xliff", "segment")} == {"zoo:needs-review"}
    assert found(zoo, "out.xliff", "xliff")[0].get("trgLang") == "es"
    assert "copied" in found(zoo, "out.xliff", "unit")[1][0].findtext("{*}note")


def test_a_translator_that_changes_nothing_copies_each_source(zoo, predict):
    sources = [
        "  Two  blanks,\u00a0a {1} and &lt;2&gt; <g id='1'>beside</g> <x id='2'/> ",
        "<bpt id='1'>&lt;b&gt;</bpt>a<bpt id='2'/>b<ept id='1'>&lt;/b&gt;</ept>c<ept id='2'/>",
        "<![CDATA[<script>alert(1)</script>]]>",
    ]
    zoo.write("in.xlf", xliff_1("".join(unit_1(text, name=i) for i, text in enumerate(sources))))
    predict("in.xlf", "-o", "out.xlf", **SAME)
    assert list(map(markup_in, found(zoo, "out.xlf", "target"))) == list(
        map(markup_in, found(zoo, "in.xlf", "source"))
    )


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "utf-8-sig"])
def test_xml_in_other_encodings(zoo, predict, encoding):
    text = xliff_1(unit_1(DOG, "<note>café</note>")).replace("utf-8", encoding.removesuffix("-sig"))
    zoo.write("in.xlf.gz", gzip.compress(text.replace("\n", "\r\n").encode(encoding)))
    predict("in.xlf.gz", "-o", "out.xlf")
    assert [found(zoo, "out.xlf", tag)[0].text for tag in ("target", "note")] == [PERRO, "café"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('<!DOCTYPE x [<!ENTITY e SYSTEM "other.txt">]><xliff>&e;</xliff>', "in.xlf:1: the entity 'e'"),
        ('<!DOCTYPE x SYSTEM "other.txt">\n<xliff>&e;</xliff>', "in.xlf:2: the entity 'e'"),
        ("<xliff>" + "<group>" * 300, "nested over 200 deep"),
        (xliff_1(unit_1(DOG))[:-20], "cannot read this XML"),
        ("<html/>", "is not XLIFF"),
        (xliff_1(unit_1(DOG), " target-language='fr-CA'"), "is to be translated into 'fr-CA'"),
    ],
)
def test_bad_xml_is_refused(zoo, predict, text, said):
    zoo.write("other.txt", '<!ENTITY e "private">')
    zoo.write("in.xlf", text)
    assert said in predict("in.xlf", "-o", "out.xlf", code=2, **LOCALES).err
    assert not (zoo.folder / "out.xlf").exists()


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


def add_markup(paragraph, markup):
    paragraph._p.extend(list(parse_xml(f"<w:p {nsdecls('w')}>{markup}</w:p>")))


def test_docx(zoo, predict):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = COW
    split = document.add_heading("")
    for piece in (DOG[:6], DOG[6:15], DOG[15:]):
        split.add_run(piece).italic = True
    styled = document.add_paragraph("Press the ")
    styled.add_run("red").bold = True
    step = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    page = (
        f"{step('begin')}<w:r><w:instrText>PAGE</w:instrText></w:r>{step('separate')}<w:r><w:t>7</w:t></w:r>"
    )
    link = '<w:hyperlink w:anchor="b"><w:r><w:t>button</w:t></w:r></w:hyperlink>'
    blank = '<w:r><w:t xml:space="preserve"> </w:t></w:r>'
    add_markup(
        styled, f'{blank}{link}<w:r><w:t xml:space="preserve"> on page </w:t></w:r>{page}{step("end")}'
    )
    box = f"<w:r><w:pict><w:txbxContent><w:p><w:r><w:t>{DOG}</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>"
    add_markup(document.add_paragraph(COW), box)
    document.add_paragraph("Dvořák runs with the cat.")
    document.add_table(1, 1).cell(0, 0).text = COW
    document.save(zoo.folder / "in.docx")
    pair = (
        'Press the <hi x="1">red</hi> <hi x="2">button</hi> on page <ph x="3"/>',
        'En la página <ph x="3"/>, pulse el <hi x="2">botón</hi> <hi x="1">rojo</hi> &lt;w:br/&gt;',
    )
    zoo.write("memory.tmx", memory_of(pair))

    predict("in.docx", "-o", "same.docx", **SAME)
    assert parts_of(zoo.folder / "same.docx") == parts_of(zoo.folder / "in.docx")

    predict("in.docx", "-o", "out.docx", decode__memory="memory.tmx")
    result = docx.Document(zoo.folder / "out.docx")
    heading, sentence, with_box, doubtful = result.paragraphs
    assert [(run.text, run.italic) for run in heading.runs] == [(PERRO, True)]
    assert heading.style.name == "Heading 1"
    assert sentence.text == "En la página 7, pulse el botón rojo <w:br/>"
    assert [run.text for run in sentence.runs if run.bold] == ["rojo"]
    assert [link.text for link in sentence.hyperlinks] == ["botón"]
    assert sentence._p.xpath(".//w:fldChar/@w:fldCharType") == ["begin", "separate", "end"]
    assert with_box._p.xpath(".//w:t/text()") == [VACA, PERRO]
    assert result.sections[0].header.paragraphs[0].text == result.tables[0].cell(0, 0).text == VACA
    (comment,) = result.comments
    assert "copied" in comment.text
    assert doubtful._p.xpath(".//w:commentReference/@w:id") == [str(comment.comment_id)]


def test_bad_archives_are_refused(zoo, predict):
    def archive(name, pieces):
        buffer = io.BytesIO()
        with (
            zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out,
            out.open(name, "w") as entry,
        ):
            entry.writelines(pieces)
        return buffer.getvalue()

    for content, said in [
        (archive("word/document.xml", [bytes(1 << 20)] * 257), "unpacks to over 256 MB"),
        (archive("word/document.xml", [b"<a/>"])[:-30], "damaged or cut short"),
        (archive("xl/workbook.xml", [b"<a/>"]), "no word/document.xml"),
        (b"\xd0\xcf\x11\xe0", "has a password"),
    ]:
        zoo.write("in.docx", content)
        assert said in predict("in.docx", "-o", "out.docx", code=2).err


def test_the_memory_supplies_lines_sentences_and_units(zoo, predict):
    coded = ("Open <bpt i='1'>[</bpt>it<ept i='1'>]</ept> now", "<bpt i='1'/>Ábrelo<ept i='1'/> ya")
    pairs = [(DOG, "Antes."), (DOG, "Corre el can."), coded, ("Lost <ph>x</ph> code", "Perdido")]
    zoo.write("memory.tmx", memory_of(*pairs).encode("utf-16"))
    lines = f" {DOG}\n{COW} {DOG}\n{COW}\n".encode()
    result = predict("-", stdin=lines, decode__memory="memory.tmx")
    assert result.out.splitlines() == ["Corre el can.", f"{VACA} Corre el can.", VACA]
    assert "From the memory: 1 of 3 lines" in result.err
    assert "differ in their markup" in result.err

    zoo.write("in.xlf", xliff_1(unit_1("Open <g id='7'>it</g> now") + unit_1(COW, name="b")))
    predict("in.xlf", "-o", "out.xlf", decode__memory="memory.tmx")
    remembered, new = found(zoo, "out.xlf", "target")
    assert markup_in(remembered) == '<g id="7">Ábrelo</g> ya'
    assert [remembered.get("state"), new.get("state")] == ["translated", "needs-review-translation"]
    assert predict("-", stdin=COW.encode(), decode__memory="out.xlf").out == f"{VACA}\n"


def test_a_memory_of_several_languages_needs_a_choice(zoo, predict):
    zoo.write("memory.tmx", memory_of((DOG, "Le chien.", "El can."), languages=("EN", "fr", "es-MX")))
    ask = {"stdin": DOG.encode(), "decode__memory": "memory.tmx"}
    assert "decode.target_locale" in predict("-", code=2, **ask).err
    assert "nothing in the target's language" in predict("-", code=2, decode__target_locale="it", **ask).err
    assert predict("-", **ask, **LOCALES).out == "El can.\n"


def test_only_changed_strings_are_translated_again(zoo, predict):
    zoo.write(
        "v1.xlf", xliff_1(unit_1(DOG) + unit_1("The <g id='1'>cow</g> runs with <x id='2'/>.", name="b"))
    )
    assert "must name its languages" in predict("v1.xlf", "-o", "v1.tmx", code=2).err
    predict("v1.xlf", "-o", "v1.tmx", **LOCALES)
    first = tmx.tmxfile.parsefile(str(zoo.folder / "v1.tmx")).units[0]
    assert (first.source, first.target) == (DOG, PERRO)

    zoo.write("v2.xlf", (zoo.folder / "v1.xlf").read_text().replace(DOG, COW))
    assert "From the memory: 1 of 2 texts" in predict("v2.xlf", "-o", "out.xlf", decode__memory="v1.tmx").err
    assert (zoo.folder / "out.xlf").read_text().count('state="needs-review-translation"') == 2


def test_json_is_a_document_or_a_list_of_results(zoo, predict):
    zoo.write("en.json", json.dumps({"dog": DOG}).encode("utf-16"))
    predict("en.json", "-o", "es.json")
    assert (zoo.folder / "es.json").read_bytes() == json.dumps({"dog": PERRO}).encode("utf-8-sig")
    assert predict("en.json", "--json").json()["text"] == PERRO
    assert predict("-", stdin=json.dumps([DOG]).encode(), decode__document="json").json() == [PERRO]
    predict("-", "-o", "rows.json", stdin=DOG.encode())
    assert json.loads((zoo.folder / "rows.json").read_text())[0]["text"] == PERRO


def test_a_folder_is_translated_again_when_its_memory_changes(zoo, predict):
    zoo.write("site/a.md", f"{DOG}\n")
    for text in ("Antes.", "Ahora."):
        zoo.write("memory.tmx", memory_of((DOG, text)))
        predict("site", "-o", "es/", decode__memory="memory.tmx")
        assert (zoo.folder / "es/a.md").read_text() == f"{text}\n"


def test_a_folder_is_mirrored_and_resumed(zoo, predict):
    zoo.write("site/a.md", f"# {DOG}\n")
    zoo.write("site/a.json", json.dumps({"cow": COW}))
    zoo.write("site/deep/none.json", "{}")
    zoo.write("site/deep/bad.xlf", "<xliff>")
    zoo.write("site/logo.png", b"\x89")
    result = predict("site", "-o", "site/es/", code=2)
    assert "bad.xlf:1" in result.err
    assert "logo.png" in result.err
    out = zoo.folder / "site/es"
    written = {str(path.relative_to(out)): path.read_text() for path in out.rglob("[!.]*.*")}
    assert written == {"a.md": f"# {PERRO}\n", "a.json": json.dumps({"cow": VACA}), "deep/none.json": "{}"}

    zoo.write("site/deep/bad.xlf", xliff_1(unit_1(DOG)))
    zoo.write("site/a.md", f"# {COW}\n")
    assert "finished before: 2 documents" in predict("site", "-o", "site/es/").err
    assert (out / "a.md").read_text() == f"# {VACA}\n"
    assert PERRO in (out / "deep/bad.xlf").read_text()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("a.md", "-o", "a.srt"), "a document keeps its format"),
        (("a.md", "a.md", "-o", "b.md"), "Name a folder"),
        (("a.md", "a.txt", "-o", "out/"), "a.txt has no document's ending"),
        (("a.txt", "-o", "b.srt"), "--decode.document srt"),
        (("a.md", "--decode.n_best", "2"), "has no effect on a document"),
        (("a.md", "--decode.target_locale", "Spanish"), "expected a tag"),
        (("latin.md",), "latin.md:2: this line is not text"),
    ],
)
def test_mistakes(zoo, predict, words, said):
    zoo.write("a.md", DOG)
    zoo.write("a.txt", DOG)
    zoo.write("latin.md", "A\ncafé".encode("latin-1"))
    assert said in predict(*words, code=2).err


def test_evaluation_refuses_a_memory(zoo, translator):
    zoo.write("a.txt", DOG)
    zoo.write("memory.tmx", memory_of((DOG, PERRO)))
    result = zoo(
        "eval", translator.folder / "run", "a.txt", target="a.txt", decode__memory="memory.tmx", code=2
    )
    assert "has no effect here" in result.err
