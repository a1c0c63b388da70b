"""Several threads give what one does. `tools/dev races` runs this under TSan."""

import base64
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

import pytest
from test_serve import serving

THREADS = 4
MODELS = ["tabular.tabnet", "nmt.transformer_small", "asr.conformer_small", "variant.cnn", "qe.estimator"]


@pytest.mark.parametrize("name", MODELS)
def test_training_and_predicting(zoo, name):
    settings = {"trainer__max_steps": 2, "trainer__log_every": 1, "trainer__valid_examples": 4}
    settings |= {"model__expert": "none"} if name.startswith("qe") else {}
    for run, threads in (("many", THREADS), ("one", 1)):
        zoo("train", name, "--demo", "-o", run, threads=threads, **settings)
    losses = [[line["loss"] for line in zoo.history(run, "train")] for run in ("many", "one")]
    assert losses[0] == pytest.approx(losses[1], rel=1e-2)

    case = zoo.root / "tests/compatibility/models" / name
    shutil.copytree(case / "inputs", zoo.folder, dirs_exist_ok=True)
    words = ("predict", "many/last", *json.loads((case / "arguments.json").read_text()))
    assert (
        zoo(*words, threads=THREADS, **{"batch-size": 2}).out
        == zoo(*words, threads=1, **{"batch-size": 2}).out
        != ""
    )


def test_explaining_keeps_the_rows_in_order(trained):
    for name, threads in (("many.csv", THREADS), ("one.csv", 1)):
        trained("explain", "run", "run/demo/valid.csv", "--batch-size=16", "-o", name, threads=threads)
    masks = [(trained.folder / name).read_text() for name in ("many.csv", "one.csv")]
    assert masks[0] == masks[1]
    assert masks[0].count("\n") == 1001


def test_the_loader_and_the_server_under_load(zoo):
    zoo.table("t.csv", 3000)
    zoo(
        "train",
        "tabular.tabm",
        "-o",
        "run",
        data__train="t.csv",
        data__target="y",
        trainer__max_epochs=2,
        threads=THREADS,
    )
    expected = zoo("predict", "run", "t.csv", "--json", threads=1).out.splitlines()
    header, *rows = (zoo.folder / "t.csv").read_text().splitlines()

    with zoo.start("serve", "run", "--json", port=0, threads=THREADS) as server:
        url = json.loads(server.stdout.readline())["url"]

        def ask(row):
            body = json.dumps({"table": f"{header}\n{rows[row]}\n"}).encode()
            with (
                urlopen(Request(f"{url}/predict", body, {"Content-Type": "application/json"})) as answer,
                urlopen(f"{url}/metrics"),
            ):
                return json.load(answer)["predictions"][0]["prediction"]

        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(ask, range(200)))
        server.terminate()
        assert "Sanitizer" not in server.communicate()[1]
    assert (
        max(abs(value - json.loads(line)["prediction"]) for value, line in zip(found, expected, strict=False))
        < 1e-4
    )


def test_replicas_of_every_family_share_their_weights(zoo):
    cases = {name: zoo.root / "tests/compatibility/models" / name for name in MODELS}
    files = {file.name: file for case in cases.values() for file in (case / "inputs").iterdir()}
    pairs = {name: files[f"{name}.txt"].read_text() for name in ("source", "translation")}
    bodies = [
        {"model": "tabular.tabnet", "table": files["table.csv"].read_text()},
        {"model": "nmt.transformer_small", "source": "the red house"},
        {"model": "asr.conformer_small", "audio": base64.b64encode(files["tune.flac"].read_bytes()).decode()},
        {"model": "qe.estimator", **pairs},
        {"model": "variant.cnn", "regions": "demo"},
    ]
    fixed = {"reads": next(file for file in files.values() if file.suffix in (".bam", ".cram"))}
    fixed["reference"] = next(file for file in files.values() if file.suffix in (".fa", ".fasta"))
    names = [f"{name}={case / 'model'}" for name, case in cases.items()]
    with serving(zoo, *names, replicas=2, threads=THREADS, **fixed) as server:
        alone = [server("/predict", body) for body in bodies]
        assert all(answer.get("predictions") or "PASS" in answer["output"] for answer in alone)
        with ThreadPoolExecutor(20) as pool:
            assert list(pool.map(lambda body: server("/predict", body), bodies * 8)) == alone * 8
