"""Arrow arrays through the C interface, made and read by pyarrow, against zoo predict on files."""

import contextlib
import ctypes
import datetime
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

MODELS = Path(__file__).parents[1] / "compatibility/models"


def strings(options):
    words = [str(word).encode() for pair in options.items() for word in pair]
    return (ctypes.c_char_p * (len(words) + 1))(*words, None)


class Engine:
    def __init__(self, library, session):
        self.library, self.session = library, session

    def check(self, status):
        if status:
            raise ValueError(status, self.library.zoo_last_error().decode())

    @contextlib.contextmanager
    def model(self, path, **options):
        model = ctypes.c_void_p()
        self.check(
            self.library.zoo_model_open(self.session, bytes(path), strings(options), ctypes.byref(model))
        )
        yield model
        self.library.zoo_model_close(model)

    def predict(self, model, batch, **options):
        schema, array, out_schema, out = (ctypes.create_string_buffer(80) for _ in range(4))
        batch._export_to_c(ctypes.addressof(array), ctypes.addressof(schema))
        self.check(
            self.library.zoo_predict(self.session, model, schema, array, strings(options), out_schema, out)
        )
        results = pa.RecordBatch._import_from_c(ctypes.addressof(out), ctypes.addressof(out_schema))
        results.validate(full=True)
        return results.to_pylist()

    def inputs(self, model):
        schema = ctypes.create_string_buffer(80)
        self.check(self.library.zoo_model_schemas(model, schema, None))
        return pa.Schema._import_from_c(ctypes.addressof(schema))


@pytest.fixture(scope="module")
def engine(module_zoo):
    if module_zoo.sanitized:
        pytest.skip("Python cannot load a sanitizer's build")
    library = ctypes.CDLL(module_zoo.build / "lib/libzoo.so")
    library.zoo_last_error.restype = ctypes.c_char_p
    runtime = ctypes.c_void_p()
    opened = Engine(library, ctypes.c_void_p())
    options = {"device": "cpu", "cache-dir": module_zoo.folder / "cache"}
    opened.check(library.zoo_runtime_open(strings(options), ctypes.byref(runtime)))
    opened.check(library.zoo_session_open(runtime, None, None, ctypes.byref(opened.session)))
    yield opened
    library.zoo_session_close(opened.session)
    library.zoo_runtime_close(runtime)


def assert_same(found, expected):
    """JSON has fewer digits, and leaves out some keys in place of null."""
    if isinstance(expected, dict):
        assert found.keys() >= expected.keys()
        for key, value in found.items():
            assert_same(value, expected.get(key))
    elif isinstance(expected, list):
        for one, other in zip(found, expected, strict=True):
            assert_same(one, other)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-6)
    else:
        assert found == expected


def predicted(zoo, *words, **flags):
    rows = [json.loads(line) for line in zoo("predict", *words, "--json", **flags).out.splitlines()]
    assert rows
    return rows


def test_a_table_of_any_types_predicts_as_its_file_does(engine, zoo):
    case = MODELS / "tabular.tabm"
    expected = predicted(zoo, case / "model", case / "inputs/table.csv")
    plain = pyarrow.csv.read_csv(case / "inputs/table.csv").to_batches()[0]
    kinds = {
        "age": pa.uint8(),
        "months": pa.uint64(),
        "monthly_spend": pa.float32(),
        "region": pa.string_view(),
    }
    varied = {name: plain[name].cast(kinds.get(name, plain[name].type)) for name in plain.schema.names[::-1]}
    varied |= {"plan": plain["plan"].dictionary_encode(), "unused": pa.nulls(len(plain))}
    with engine.model(case / "model") as model:
        assert engine.inputs(model).field("age").type == pa.float64()
        assert_same(engine.predict(model, plain), expected)
        assert_same(engine.predict(model, pa.record_batch(varied).slice(9, 11)), expected[9:20])
        assert engine.predict(model, plain.slice(0, 0)) == []
        with pytest.raises(ValueError, match="'tags' has Arrow's type"):
            engine.predict(model, plain.append_column("tags", pa.array([[1]] * len(plain))))


def test_truths_days_and_times_mean_what_they_do_in_a_file(engine, zoo):
    times = [datetime.datetime(1969, 12, 1) + datetime.timedelta(hours=7 * i) for i in range(400)]
    table = {"time": times, "day": [time.date() for time in times], "flag": [i % 3 == 0 for i in range(400)]}
    table["y"] = [
        time.hour + 20 * flag + time.weekday() for time, flag in zip(times, table["flag"], strict=True)
    ]
    pyarrow.csv.write_csv(pa.table(table), zoo.folder / "times.csv")
    zoo(
        "train", "tabular.tabm", "-o", "run", data__train="times.csv", data__target="y", trainer__max_epochs=3
    )
    with engine.model(zoo.folder / "run") as model:
        assert_same(engine.predict(model, pa.record_batch(table)), predicted(zoo, "run", "times.csv"))
        zoned = pa.record_batch(table | {"time": pa.array(times, pa.timestamp("s", "Europe/Oslo"))})
        pyarrow.parquet.write_table(pa.table(zoned), zoo.folder / "zoned.parquet")
        assert_same(engine.predict(model, zoned), predicted(zoo, "run", "zoned.parquet"))


def test_translations_and_their_estimates(engine, zoo):
    lines = ["the red house", "", "a dog\nand a cat"]
    file = zoo.write("lines.txt", "".join(line.replace("\n", " ") + "\n" for line in lines))
    path = MODELS / "nmt.transformer_small/model"
    options = {"decode.beam_size": 3, "decode.n_best": 2}
    with engine.model(path) as model:
        found = engine.predict(model, pa.record_batch({"source": lines}), **options)
        assert_same(found, predicted(zoo, path, file, **options))
        with pytest.raises(ValueError, match="null in row 2"):
            engine.predict(model, pa.record_batch({"source": ["a", None]}))

    path = MODELS / "qe.estimator/model"
    with engine.model(path) as model:
        found = engine.predict(model, pa.record_batch({"translation": lines, "source": lines}))
        assert_same(found, predicted(zoo, path, file, translation=file))


def test_each_row_is_a_recording(engine, zoo):
    case = MODELS / "asr.conformer_small"
    file = next(path for path in sorted((case / "inputs").rglob("*")) if path.suffix in (".wav", ".flac"))
    expected = predicted(zoo, case / "model", file)[0]
    with engine.model(case / "model") as model:
        found = engine.predict(model, pa.record_batch({"audio": [file.read_bytes()] * 70}))
        assert_same(found, [expected | {"id": f"audio-{row + 1}", "path": None} for row in range(70)])
        with pytest.raises(ValueError, match="audio-2"):
            engine.predict(model, pa.record_batch({"audio": [file.read_bytes(), b"no sound"]}))


def test_variants_in_the_regions_of_a_call(engine, zoo):
    zoo("train", "variant.cnn", "--demo", "-o", "run", trainer__max_steps=1)
    settings = zoo("info", "run", "--json").json()["settings"]
    files = {name: settings[f"data.valid.{name}"] for name in ("reads", "reference")}
    with engine.model(Path("variant.cnn"), **files) as model:
        found = engine.predict(model, pa.record_batch({"regions": ["demo:1-3000"]}))
    assert_same(found, predicted(zoo, "variant.cnn", regions="demo:1-3000", **files))
