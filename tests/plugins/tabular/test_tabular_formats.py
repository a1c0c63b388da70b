"""Workbooks, JSON and Arrow as their own libraries write them, against the same table in CSV."""

import csv
import datetime as dt
import gzip
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

TRAIN = ("train", "tabular.tabm", "--data.target=y", "--trainer.max_steps=4", "--model.width=16", "--json")
SHEET = "xl/worksheets/sheet1.xml"


def accounts(result):
    found = [(entry["used"], entry["left_out"], entry["read"]) for entry in result.json()["inputs"]]
    assert all(read == used + sum(left_out.values()) for used, left_out, read in found)
    return found


def write_csv(zoo, name, rows):
    with (zoo.folder / name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def write_sheets(zoo, name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(zoo.folder / name)


def rewrite(zoo, name, edit, part=SHEET):
    with zipfile.ZipFile(zoo.folder / name) as old:
        parts = {one: old.read(one) for one in old.namelist()}
    parts[part] = edit(parts[part].decode()).encode()
    with zipfile.ZipFile(zoo.folder / "edited.xlsx", "w", zipfile.ZIP_DEFLATED) as new:
        for one, content in parts.items():
            new.writestr(one, content)
    return "edited.xlsx"


def cells(zoo, name, **flags):
    """The column `cell` as zoo reads it."""
    lines = zoo("predict", "small", name, "--json", data__id="cell", **flags).out.splitlines()
    return [json.loads(line)["cell"] for line in lines]


@pytest.fixture(scope="module")
def frame():
    random, rows = np.random.default_rng(0), 1200
    frame = pd.DataFrame(
        {
            "x": random.standard_normal(rows).round(3),
            "count": random.integers(50, size=rows),
            "kind": random.choice(["a", 'b, "c"', "é\n<&>"], rows),
            "code": random.choice(["007", "012", "120"], rows),
            "flag": random.random(rows) < 0.5,
            "when": pd.Timestamp("2023-11-05") + pd.to_timedelta(random.integers(10**7, size=rows), "s"),
        }
    )
    frame["y"] = np.where(frame["x"] > 0, "up", "down")
    frame.loc[random.random(rows) < 0.1, "x"] = None
    return frame


@pytest.fixture(scope="module")
def zoo(module_zoo, frame):
    """With `run`, trained on the frame as t.csv, and `small`, which takes only x."""
    frame.to_csv(module_zoo.folder / "t.csv", index=False)
    module_zoo(*TRAIN, "-o", "run", data__train="t.csv")
    module_zoo.table("small.csv", 50, columns=1, label=lambda x: x[:, 0])
    module_zoo.write("small.csv", (module_zoo.folder / "small.csv").read_text().replace("x0", "x"))
    module_zoo(*TRAIN, "-o", "small", data__train="small.csv")
    module_zoo.expected = module_zoo("predict", "run", "t.csv").out
    return module_zoo


def write_stream(frame, path):
    table = pa.Table.from_pandas(frame.astype({"kind": "category"}))
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_batch(table.to_batches()[0][:0])
        stream.write_table(table, max_chunksize=500)


WRITERS = {
    "openpyxl.xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "xlsxwriter.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1, engine="xlsxwriter"),
    "t.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso"),
    "indented": lambda frame, path: frame.to_json(path, orient="records", indent=2, date_format="iso"),
    "t.feather": lambda frame, path: frame.to_feather(path),
    "polars.arrow": lambda frame, path: pl.from_pandas(frame).write_ipc(path, compression="zstd"),
    "t.arrows": write_stream,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_what_csv_gives(zoo, frame, name):
    WRITERS[name](frame, zoo.folder / name)
    found = zoo("predict", "run", name)
    assert "warning" not in found.err
    pd.testing.assert_frame_equal(
        *(pd.read_csv(io.StringIO(out)) for out in (found.out, zoo.expected)), atol=1e-5
    )
    if name in ("xlsxwriter.xlsx", "t.jsonl.gz", "t.feather"):
        zoo(*TRAIN, "-o", f"run_{name}", data__train=name)
        assert zoo.weights(f"run_{name}/last") == zoo.weights("run/last")


@pytest.mark.parametrize("name", ["openpyxl.xlsx", "t.json", "t.arrows"])
def test_explaining_and_pipes(zoo, frame, name):
    WRITERS[name](frame[:100], zoo.folder / name)
    frame[:100].to_csv(zoo.folder / "some.csv", index=False)
    shares = (pd.read_csv(io.StringIO(zoo("explain", "run", one).out)) for one in (name, "some.csv"))
    pd.testing.assert_frame_equal(*shares, atol=1e-5)
    content = (zoo.folder / name).read_bytes()
    assert zoo("eval", "run", "-", "--json", stdin=content).json()["examples"] == 100
    assert "only as a file on disk" in zoo("predict", "run", "-", stdin=content, code=2).err


def test_an_untidy_sheet_is_accounted_for_as_its_csv_is(zoo):
    random = np.random.default_rng(0)
    header = ["shop", "units", "share", "y"]
    rows = [
        [f"s{i % 5}", int(a), int(b) / 100, int(c)]
        for i, (a, b, c) in enumerate(random.integers(1, 99, (80, 3)))
    ]
    rows[7][1], rows[9][3] = "#N/A", None
    total = ["Total", *(sum(row[i] for row in rows if not isinstance(row[i], str | None)) for i in (1, 2, 3))]
    lines = [["Sales by shop"], [], header, *rows[:30], [], [" "], header, *rows[30:], total]
    lines[5] = [*lines[5], None, "checked"]
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    for cell in book.active["C"]:
        cell.number_format = "0%"
    book.active["A200"].number_format = "0.00"
    book.save(zoo.folder / "untidy.xlsx")
    shown = ([f"{100 * cell:.0f}%" if isinstance(cell, float) else cell for cell in line] for line in lines)
    write_csv(zoo, "untidy.csv", (line + [None] * (6 - len(line)) for line in shown))

    names = ("untidy.xlsx", "untidy.csv")
    found, expected = (accounts(zoo(*TRAIN, "-o", f"run_{name}", data__train=name)) for name in names)
    assert found == expected
    assert found[0][1] == {
        "above the header": 1,
        "blank": 2,
        "repeated header": 1,
        "missing label": 1,
        "total": 1,
    }
    assert zoo.weights("run_untidy.xlsx/last") == zoo.weights("run_untidy.csv/last")


FORMATTED = [
    (dt.datetime(2024, 2, 29), "dd/mm/yyyy", "2024-02-29"),
    (dt.datetime(1904, 1, 5), "mm-dd-yy", "1904-01-05"),
    (dt.datetime(2024, 3, 1, 8, 30, 59), '[$-407]d"." mmmm yyyy;@', "2024-03-01 08:30:59"),
    (dt.datetime(2024, 3, 1, 8, 30, 0, 250_000), "yyyy-mm-dd hh:mm:ss.000", "2024-03-01 08:30:00.250"),
    (dt.time(17, 45), "h:mm AM/PM", "17:45:00"),
    (dt.timedelta(hours=36, seconds=1), "[h]:mm:ss", "129601"),
    (0.07, "0%", "7%"),
    (0.123456, "0.0%", "12.3456%"),
    (123, "00000", "00123"),
    (1234.567, '#,##0.00 "days";[Red]-0', "1234.567"),
    (12, "0.00 USD", "12"),
    (1.1, "General", "1.1"),
    (True, "General", "TRUE"),
    ("#DIV/0!", "General", "#DIV/0!"),
    ("0042", "@", "0042"),
]


@pytest.mark.parametrize("system", ["1900", "1904", "iso"])
def test_a_cells_format_gives_its_meaning(zoo, system):
    book = openpyxl.Workbook(iso_dates=system == "iso")
    cases = FORMATTED
    if system == "1904":
        book.epoch = CALENDAR_MAC_1904
    elif system == "1900":
        cases = [
            *cases,
            *((dt.date.fromisoformat(day), "d-mmm-yy", day) for day in ("1900-02-28", "1850-06-01")),
        ]
    else:
        cases = [(dt.date(2024, 2, 29), "d-mmm-yy", "2024-02-29")]
    book.active.append(["x", "cell"])
    for row, (value, code, _) in enumerate(cases, 2):
        book.active.append([1, value])
        book.active.cell(row, 2).number_format = code
    book.save(zoo.folder / "formats.xlsx")
    assert cells(zoo, "formats.xlsx") == [text for *_, text in cases]


@pytest.mark.parametrize("inline", [False, True])
def test_texts_and_the_saved_values_of_formulas(zoo, inline):
    with xlsxwriter.Workbook(zoo.folder / "texts.xlsx", {"constant_memory": inline}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "cell"])
        texts = ["a\r\nb", "_x0041_", '"quoted" \x01']
        for row, text in enumerate(texts, 1):
            sheet.write_row(row, 0, [1, text])
        sheet.write(4, 0, 1)
        sheet.write_rich_string(4, 1, "half ", book.add_format({"bold": True}), "bold")
        for row, value in enumerate([2.5, 0, "text", True, "#N/A"], 5):
            sheet.write(row, 0, 1)
            sheet.write_formula(row, 1, "=A2", None, value)
    expected = ["a\nb", *texts[1:], "half bold", "2.5", "0", "text", "TRUE", "#N/A"]
    assert cells(zoo, "texts.xlsx") == expected

    def as_others_write(xml):
        xml = re.sub(r' r="\w+"', "", xml).replace("</is>", "<rPh><t>guide</t></rPh></is>")
        return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")

    assert cells(zoo, rewrite(zoo, "texts.xlsx", as_others_write)) == expected


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_that_were_never_computed_are_refused(zoo, engine):
    pd.DataFrame({"y": [1, 2], "x": ["=A2*2", "=A3*2"]}).to_excel(
        zoo.folder / "f.xlsx", index=False, engine=engine
    )
    assert re.search("B2.* never computed", zoo("predict", "small", "f.xlsx", code=2).err)


def test_numbers_keep_their_point_among_texts_with_decimal_commas(zoo):
    values = [1.234, "2,5", "1.234"]
    write_sheets(zoo, "commas.xlsx", one=[["x"], *([value] for value in values)])
    zoo.write("commas.json", json.dumps([{"x": value} for value in values]))
    zoo.write("points.csv", "x\n1.234\n2.5\n1234\n")
    assert (
        len({zoo("predict", "small", name).out for name in ("commas.xlsx", "commas.json", "points.csv")}) == 1
    )


def test_a_sheet_is_chosen_by_name_or_by_being_the_only_one(zoo):
    def rows(count):
        return [["x", "y", "cell"], *([i, i * i, count] for i in range(count))]

    write_sheets(zoo, "one.xlsx", empty=[], hidden=rows(1), data=rows(2))
    assert cells(zoo, "one.xlsx") == ["2"] * 2
    assert cells(zoo, "one.xlsx", data__sheet="hidden") == ["1"]
    write_sheets(zoo, "two.xlsx", **{"Sales, old": rows(3), "empty": [], "2024": rows(40)})
    assert "2 sheets: 'Sales, old', '2024'. Name one" in zoo("predict", "small", "two.xlsx", code=2).err
    for sheet, count in (("sales, OLD", 3), ("2024", 40)):
        assert zoo("eval", "small", "two.xlsx", "--json", data__sheet=sheet).json()["examples"] == count
    for name, sheet, message in (
        ("two.xlsx", "2023", "It has 'Sales, old', 'empty', '2024'"),
        ("two.xlsx", "empty", "is empty"),
        ("small.csv", "2024", "data.sheet has no effect"),
    ):
        assert message in zoo("predict", "small", name, data__sheet=sheet, code=2).err
    zoo(
        *TRAIN,
        "-o",
        "mixed",
        data__train="two.xlsx",
        data__sheet="2024",
        data__valid="small.csv",
        data__numeric="x",
    )
    assert len(zoo("predict", "mixed", "one.xlsx").rows()) == 2


def test_what_is_no_sound_workbook_is_refused_by_its_cause(zoo):
    def refusal(name):
        return zoo("predict", "small", name, code=2).err

    write_sheets(zoo, "sound.xlsx", one=[["x", "cell"], [1, "a"], [2, "b"]])
    content = (zoo.folder / "sound.xlsx").read_bytes()
    assert "cut.xlsx cannot be read as a workbook" in refusal(zoo.write("cut.xlsx", content[:-50]).name)
    assert "(.xls)" in refusal(zoo.write("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99)))
    for member, message in (("content.xml", "(.ods)"), ("t.csv", "Unpack it")):
        with zipfile.ZipFile(zoo.folder / "other.zip", "w") as archive:
            archive.writestr(member, "x\n1\n")
        assert message in refusal("other.zip")
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{zoo.write("entity.txt", "1").as_uri()}">]><worksheet'
    for old, new, message in (
        ("<worksheet", entity, "declares a document type"),
        ("</worksheet>", "", "XML is damaged"),
        ("</sheetData>", " " * (90 << 20) + "</sheetData>", f"'{SHEET}' is over"),
        ("<sheetData>", "<a>" * 200, "nested too deeply"),
        ('<row r="3"', '<row r="2"', "row 2 is out of order"),
        ('r="B3"', 'r="ZZZZ3"', "beyond the last column"),
        ('r="B3"', 'r="C3"', "edited.xlsx:3: 'b' stands right behind"),
        ('t="n"', 't="s"', "a text that it lacks"),
    ):
        name = rewrite(
            zoo, "sound.xlsx", lambda xml, old=old, new=new: xml.replace(old, new).replace(">2<", ">99<")
        )
        assert message in refusal(name)


def test_json_rows_may_lack_keys_bring_them_late_and_nest(zoo):
    random = np.random.default_rng(0)
    rows = [
        {"y": int(y), "user": {"age": int(a), "home": {"town": "ab{"[y % 3]}}}
        for y, a in random.integers(60, size=(1500, 2))
    ]
    for row in rows[1200::2]:
        row["late"] = row["y"] / 4
    rows[3]["user"]["age"] = float("nan")
    del rows[4]["user"]["home"], rows[5]["y"]
    flat = pd.json_normalize(rows)[["y", "user.age", "user.home.town", "late"]]
    flat.to_csv(zoo.folder / "nested.csv", index=False)
    rows[6]["tags"] = [{"y": 1}, ["NaN }"]]
    zoo.write("nested.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)))
    found, expected = (
        zoo(*TRAIN, "-o", f"run_{name}", data__train=name) for name in ("nested.jsonl", "nested.csv")
    )
    assert "'tags', which holds lists" in found.err
    assert accounts(found) == accounts(expected)
    assert zoo.weights("run_nested.jsonl/last") == zoo.weights("run_nested.csv/last")
    zoo.write("ids.jsonl", f'{{"x": 1, "cell": {10**30 + 1}}}\n{{}}\n{{"cell": "NaN \\" \\\\"}}')
    assert cells(zoo, "ids.jsonl") == [str(10**30 + 1), "", 'NaN " \\']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": 1}\n{"x": 2,}\n', "bad:2: this is not JSON"),
        ("{'x': 1}\n", "bad:1: this is not JSON"),
        ('{"x": 1}\n{"x": "2\n{"x": 3}\n', "bad:2: the JSON object that starts here is cut short"),
        ('[{"x": 1}, {"x": 2}', "list is not closed"),
        ('{"x": 1}\nnull\n', "bad:2: expected a JSON object"),
        ('{"x": 1, "x": 2}', "'x' twice"),
        ('{"x": 1}\n\n{"x": "many"}', "bad:3: column 'x'"),
        ('{"x": -Infinity}', "bad:1: column 'x'"),
        ('{"X ray": 1}', "lacks 1 column"),
        ("[]", "is empty"),
        ('{"x": ' * 2000 + "1" + "}" * 2000, "is longer than"),
        ("".join(f'{{"k{i}": 1}}' for i in range(9000)), "hardly any"),
        *(
            (pd.DataFrame({"x": [1, 2]}).to_json(orient=one), 'orient="records"')
            for one in ("columns", "split", "values")
        ),
    ],
    ids=lambda value: re.sub(r"\W", "", value)[:20],
)
def test_json_that_is_no_table_is_refused(zoo, text, message):
    zoo.write("bad", text)
    assert message in zoo("predict", "small", "bad", code=2).err


def test_json_is_known_by_its_name_too_and_a_missing_date_is_one_column(zoo, frame):
    zoo.write("noted.jsonl", '# exported today\n{"x": 1}\n')
    assert "noted.jsonl:1: expected a JSON object" in zoo("predict", "small", "noted.jsonl", code=2).err
    frame.drop(columns="when").to_json(zoo.folder / "undated.json", orient="records")
    assert "lacks 1 column that the model needs ('when')" in zoo("predict", "run", "undated.json", code=2).err


def test_predictions_in_json_are_scored_like_those_in_csv(zoo):
    scores = []
    for name in ("p.csv", "p.jsonl"):
        zoo("predict", "run", "t.csv", "-o", name)
        scores.append(zoo("eval", "run", "t.csv", "--json", predictions=name).json()["logloss"])
    assert scores[0] == pytest.approx(scores[1])


def test_damaged_arrow_is_refused(zoo, frame):
    frame.to_feather(zoo.folder / "sound.feather")
    write_stream(frame, zoo.folder / "sound.arrows")
    file, stream = ((zoo.folder / name).read_bytes() for name in ("sound.feather", "sound.arrows"))
    for content, message in (
        (file[:-20], "cannot be read as Arrow"),
        (stream[:-200], "cannot be read as Arrow"),
        (stream * 2, "goes on behind the end"),
        (gzip.compress(stream), "only as a file on disk"),
    ):
        assert message in zoo("predict", "run", zoo.write("bad.arrow", content), code=2).err
    assert "may be cut short" in zoo("predict", "run", zoo.write("open.arrows", stream[:-8])).err


def test_repeated_names_become_what_pandas_calls_them(zoo):
    header = ["a", "a", "a.1", "b", "a", "y"]
    values = np.random.default_rng(0).standard_normal((60, 6)).round(2)
    write_csv(zoo, "twice.csv", [header, *values.tolist()])
    write_sheets(zoo, "twice.xlsx", one=[header, *values.tolist()])
    pq.write_table(pa.table(list(values.T), names=header), zoo.folder / "twice.parquet")
    renamed = pd.read_csv(zoo.folder / "twice.csv")
    renamed.iloc[:, ::-1].to_csv(zoo.folder / "renamed.csv", index=False)
    assert "are called 'a.2', 'a.3'" in zoo(*TRAIN, "-o", "twice", data__train="twice.csv").err
    results = [
        zoo("predict", "twice", name).rows() for name in ("renamed.csv", "twice.xlsx", "twice.parquet")
    ]
    expected, *others = ([float(row["prediction"]) for row in rows] for rows in results)
    assert others == [pytest.approx(expected, abs=1e-5)] * 2


def test_no_format_needs_more_memory_for_more_rows(zoo):
    def write_workbook(path, texts):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["x", *[1] * len(texts)])
            sheet.write_column(0, 1, ["note", *texts])

    def write_arrow(path, texts, **options):
        table = pa.table({"x": [1] * len(texts), "note": texts})
        with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as file:
            file.write_table(table)

    def write_json(path, texts):
        path.write_text(json.dumps([{"x": 1, "note": text} for text in texts]))

    texts = [f"{i}" + "." * 1000 for i in range(50_000)]
    path = zoo.folder / "long"
    for write in (write_workbook, write_arrow, write_json):
        peaks = []
        for count in (20_000, 50_000):
            write(path, texts[:count])
            result, peak = zoo.measured("predict", "small", path, "-o", "out.csv", "--json", memory="200M")
            assert accounts(result)[0][0] == count
            peaks.append(peak)
        assert peaks[1] < min(peaks[0] + 15, 200), write.__name__
    write_arrow(path, texts * 4, compression="zstd")
    assert "does not fit in --memory" in zoo("predict", "small", path, memory="200M", code=2).err
