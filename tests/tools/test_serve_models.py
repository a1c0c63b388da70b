"""zoo serve with several models, with replicas, and with a request's own settings."""

import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import openai
import openapi_spec_validator
import pytest
from test_serve import predicted, serving

MODELS = Path(__file__).parents[1] / "compatibility/models"
NMT, TABM, ASR = (
    MODELS / name / "model" for name in ("nmt.transformer_small", "tabular.tabm", "asr.conformer_small")
)
LINES = ["the red house", "a dog and a cat", "the cat"]
ROW = {
    "age": 67,
    "plan": "family",
    "region": "north",
    "monthly_spend": 21.59,
    "months": 24,
    "support_calls": 3,
}
SOUND = next(path for path in sorted((ASR.parent / "inputs").rglob("*")) if path.suffix in (".wav", ".flac"))


@pytest.fixture(scope="module")
def server(module_zoo):
    module_zoo.write("lines.txt", "\n".join(LINES))
    module_zoo.write("row.csv", ",".join(ROW) + "\n" + ",".join(map(str, ROW.values())))
    names = [f"wide={NMT}", f"greedy={NMT}", f"churn/v1={TABM}", f"ears={ASR}"]
    flags = {"decode.beam_size": 3, "greedy:decode.beam_size": 1, "greedy:precision": "int8"}
    with serving(module_zoo, *names, replicas=2, **flags) as running:
        yield running


def test_each_request_gets_its_own_model_and_settings(server, module_zoo):
    def translated(*flags):
        return predicted(module_zoo, NMT, "lines.txt", *flags)

    two = {"decode.n_best": 2}
    cases = [
        ({"model": "wide", "source": LINES}, translated("--decode.beam_size=3")),
        (
            {"model": "wide", "source": LINES, "options": two},
            translated("--decode.beam_size=3", "--decode.n_best=2"),
        ),
        ({"model": "greedy", "source": LINES}, translated("--decode.beam_size=1", "--precision=int8")),
        ({"model": "churn/v1", "table": [ROW]}, predicted(module_zoo, TABM, "row.csv")),
    ]
    assert len({str(expected) for _, expected in cases}) == 4
    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(lambda case: server("/predict", case[0])["predictions"], cases * 15)
    assert list(answers) == [expected for _, expected in cases] * 15
    assert server("/predict?model=wide", "\n".join(LINES))["predictions"] == cases[0][1]
    assert server("/predict?model=churn%2Fv1", {"table": [ROW]})["predictions"] == cases[3][1]
    wizard = server("/translate", {"model": "wide", "src": [{"text": LINES[0]}], "options": two})
    assert [one["text"] for one in wizard["tgt"][0]] == [one["text"] for one in cases[1][1][0]["n_best"]]
    assert 'zoo_items_total{model="greedy"}' in server("/metrics")


def test_the_openai_client_lists_and_picks_models(server, module_zoo):
    client = openai.OpenAI(base_url=server.url + "/v1", api_key="none", max_retries=0)
    assert [model.id for model in client.models.list()] == ["wide", "greedy", "churn/v1", "ears"]
    heard = client.audio.transcriptions.create(model="ears", file=SOUND)
    assert heard.text == predicted(module_zoo, ASR, SOUND)[0]["text"]
    with pytest.raises(openai.NotFoundError, match="It has ears"):
        client.audio.transcriptions.create(model="wide", file=SOUND)


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"source": LINES}, 400, "'model' is missing"),
        ({"model": "wid", "source": LINES}, 404, "Did you mean 'wide'"),
        ({"model": "churn/v1", "source": LINES}, 400, "not an input"),
        ({"model": "wide", "source": LINES, "options": {"decode.beam_size": 0}}, 400, "at least 1"),
        ({"model": "wide", "source": LINES, "options": {"model.width": 8}}, 400, "cannot differ"),
        ({"model": "churn/v1", "table": [ROW], "options": {"decode.beam_size": 2}}, 400, "decode.beam_size"),
    ],
)
def test_a_wrong_model_or_option_is_named(server, body, status, message):
    assert message in server("/predict", body, status)["message"]


def test_the_description_is_valid_and_holds_for_real_requests(server):
    api = server("/openapi.json")
    openapi_spec_validator.validate(api)
    requests = [
        ("/predict", {"model": "wide", "source": LINES, "options": {"decode.n_best": 2}}),
        ("/predict", {"model": "churn/v1", "table": [ROW]}),
        ("/predict", {"model": "ears", "audio": base64.b64encode(SOUND.read_bytes()).decode()}),
        ("/translate", {"model": "wide", "src": [{"text": LINES[0]}]}),
    ]
    for path, body in requests:
        operation = api["paths"][path]["post"]
        request, answer = (
            part["content"]["application/json"]["schema"]
            for part in (operation["requestBody"], operation["responses"]["200"])
        )
        jsonschema.validate(body, request)
        jsonschema.validate(server(path, body), answer)
        for schema, wrong in ((request, {"model": "wide"}), (answer, {"predictions": [{}], "warnings": []})):
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate(wrong, schema)


def test_a_bare_list_is_described_and_names_its_model_in_the_address(server):
    request = server("/openapi.json")["paths"]["/predict"]["post"]["requestBody"]
    jsonschema.validate([ROW], request["content"]["application/json"]["schema"])
    body = json.dumps([ROW])
    assert server("/predict?model=churn%2Fv1", body) == server(
        "/predict", {"model": "churn/v1", "table": [ROW]}
    )
    assert "'model' is missing" in server("/predict", body, 400)["message"]


def test_costly_settings_hold_up_nobody_and_end_when_their_client_leaves(zoo):
    options = {"decode.beam_size": 200, "decode.min_length": 900, "decode.max_length": 900}
    body = json.dumps({"source": LINES * 5, "options": options})
    with serving(zoo, NMT) as server:
        with server.connect() as slow:
            slow.sendall(f"POST /predict HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            while server.figure("zoo_queued_requests") == 0:
                time.sleep(0.01)
            assert len(server("/predict", {"source": LINES * 5})["predictions"]) == 15
            assert server.figure("zoo_queued_requests") == 1
        while server.figure("zoo_queued_requests") > 0:
            time.sleep(0.01)
        assert server.figure("zoo_items_total") == 15


def test_a_request_says_how_its_own_table_is_written(server):
    def answer(spend, **options):
        body = {"model": "churn/v1", "table": [ROW | {"monthly_spend": spend}], "options": options}
        return server("/predict", body)["predictions"]

    comma = {"data.decimal": "comma"}
    assert answer("1.234", **comma) == answer(1234) != answer(1.234) == answer(1.234, **comma)
    refused = {"model": "churn/v1", "table": [ROW], "options": {"data.separator": "tab"}}
    assert "came as rows" in server("/predict", refused, 400)["message"]
    refused |= {"table": [ROW | {"prediction": 1}], "options": {"data.id": "prediction"}}
    assert "two columns" in server("/predict", refused, 400)["message"]


def test_a_setting_cannot_contradict_a_route_or_an_option(server):
    client = openai.OpenAI(base_url=server.url + "/v1", api_key="none", max_retries=0)
    for extra, message in (
        ({"decode.task": "translate"}, "the route says"),
        ({"decode.prompt": "b"}, "Keep one"),
    ):
        with pytest.raises(openai.BadRequestError, match=message):
            client.audio.transcriptions.create(model="ears", file=SOUND, prompt="a", extra_body=extra)


def test_mistakes_in_the_models_stop_the_start(zoo):
    assert "NAME=MODEL" in zoo("serve", NMT, TABM, code=2).err
    assert "nowhere" in zoo("serve", NMT, "nowhere", code=2).err
    assert "call.gvcf" in zoo("serve", f"a={NMT}", f"b={TABM}", call__gvcf="true", code=2).err
    assert "no model is called 'c'" in zoo("serve", f"a={NMT}", "--c:precision=int8", code=2).err
    assert "all models share" in zoo("serve", f"a={NMT}", f"b={TABM}", "--a:memory=1G", code=2).err


def test_health_gives_the_page_each_models_inputs(server):
    models = server("/health")["models"]
    assert [(one["model"], one["inputs"][0]["name"]) for one in models][2:] == [
        ("churn/v1", "table"),
        ("ears", "audio"),
    ]


def test_info_shows_both_schemas(zoo):
    schemas = zoo("info", TABM, "--json").json()["schemas"]
    assert {"name": "age", "type": "real"} in schemas["inputs"][0]["fields"]
    row = predicted(zoo, TABM, TABM.parent / "inputs/table.csv")[0]
    assert [field["name"] for field in schemas["results"]] == list(row)
    assert "list of {text: text, score: real}" in zoo("info", "nmt.t5_small").out
