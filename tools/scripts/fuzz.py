"""Runs each libFuzzer target on seeds made here. usage: fuzz.py BUILD_DIR SECONDS [TARGET...]"""

import io
import json
import os
import struct
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tensorboard.summary.writer.record_writer import RecordWriter

ROOT = Path(__file__).resolve().parents[2]


def workbook_seed() -> bytes:
    """Not compressed, so that mutations reach its XML."""
    relation = '<Relationship Id="{0}" Type="/{0}" Target="{1}"/>'.format
    parts = {
        "_rels/.rels": relation("officeDocument", "b.xml"),
        "_rels/b.xml.rels": "".join(
            relation(kind, kind) for kind in ("worksheet", "styles", "sharedStrings")
        ),
        "b.xml": '<workbookPr date1904="0"/><sheet name="a" r:id="worksheet"/>',
        "styles": '<numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/></numFmts>'
        '<cellXfs><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="9"/></cellXfs>',
        "sharedStrings": "<si><r><t>a_x000D_b</t></r><rPh><t>c</t></rPh></si>",
        "worksheet": '<sheetData><row><c t="s"><v>0</v></c><c r="C1" t="b"><v>1</v></c></row><row r="4">'
        '<c><v>45000.5</v></c><c s="1"><f>A4</f><v>1.5</v></c><c s="2"><v>0.4</v></c></row></sheetData>',
    }
    seed = io.BytesIO()
    with zipfile.ZipFile(seed, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, f"<x>{xml}</x>")
    return seed.getvalue()


def write_seeds(build: Path) -> dict[str, Path]:
    header = json.dumps({"w": {"dtype": "F32", "shape": [2, 1], "data_offsets": [0, 8]}}).encode()
    model = ROOT / "tests/plugins/tabular/saved/classifier.zip"
    table = 'Title\n\na;b;"c;d"\r\n1,5;-2.000,25;"x\n""y"""\n(3);5%;é\n'
    seeds = {
        "table": [table.encode(), table.encode("utf-16"), b"x,y\n1.5,-0.001\n12345678.9,1e5\n"],
        "settings": [
            b"name: a\ntrainer: {max_time: 1h5m, metrics: [a, b]}\noptimizer:\n  lr: &x 1e-3\n  l2: *x\n"
        ],
        "safetensors": [struct.pack("<Q", len(header)) + header + bytes(8)],
        "tfrecord": [],
        "manifest": [
            b'{"audio_filepath": "a.wav", "text": "a", "offset": 1, "duration": 2}\n',
            b"path\tsentence\na\tb\n",
        ],
        "request": [
            b'multipart/form-data; boundary="a b"\n--a b\r\nContent-Disposition: form-data; name="audio"; '
            b'filename="x;\\""\r\nContent-Transfer-Encoding: binary\r\n\r\nRIFF\r\n--a b \r\n'
            b"content-disposition: form-data; name=t[]\r\n\r\nword\r\n--a b--\r\n",
            b'application/json\n{"table": [{"a;": 1.234, "b": "2,5"}, {"a;": null, "b": true}], '
            b'"source": ["a\\nb"], "audio": "UklGRg==", "options": {"x": 1e5}}',
        ],
        "stamp": [(build / "tests/fixtures/bad/other_sdk.so").read_bytes()],
        "weights": [
            zipfile.ZipFile(model).read("network.pt"),
            (ROOT / "tests/plugins/pretrained/marian_legacy.bin").read_bytes(),
        ],
        "zip": [model.read_bytes()],
        "json_rows": [b'{"a": NaN, "b": {"c": "1,5\\""}}\n{"d": [{}], "a": -1.5e3}\n', b'[{"a": true}, {}]'],
        "workbook": [workbook_seed()],
        "preset": [
            b"preset: tabular.a\nbase: tabular.tabnet\nlanguages: [en]\nsearch.optimizer.lr.log: [1, 2]\n"
        ],
        "pack": [(ROOT / "tests/compatibility/packed/tabm.zoo").read_bytes()],
    }
    folders = {name: build / "corpora" / name for name in seeds}
    for name, contents in seeds.items():
        folders[name].mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(contents):
            (folders[name] / f"seed{index}").write_bytes(content)
    with (folders["tfrecord"] / "seed").open("wb") as file:
        RecordWriter(file).write(b"a record")
    return folders


def fuzz(build: Path, seconds: str, name: str, corpus: Path) -> bool:
    limits = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={corpus}-"]
    environment = os.environ | {"ZOO_FUZZ_TARGET": name, "OMP_NUM_THREADS": "1"}
    result = subprocess.run(
        [build / "bin/fuzzer", corpus, *limits], env=environment, capture_output=True, check=False
    )
    lines = [line for line in result.stderr.decode(errors="replace").splitlines() if not line.startswith("#")]
    print(
        f"{name}:",
        "\n".join(line[:240] for line in lines[-1 if result.returncode == 0 else -60 :]),
        flush=True,
    )
    return result.returncode == 0


if __name__ == "__main__":
    build_dir = Path(sys.argv[1])
    corpora = write_seeds(build_dir)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(
            pool.map(lambda name: fuzz(build_dir, sys.argv[2], name, corpora[name]), sys.argv[3:] or corpora)
        )
    sys.exit(0 if all(passed) else 1)
