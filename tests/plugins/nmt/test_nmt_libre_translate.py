"""LibreTranslate's routes, through two of its clients, on loopback."""

import json
import shutil
import sys
import urllib.error
import urllib.request
from pathlib import Path

import html5lib
import jsonschema
import pytest
from libretranslate_aio import BadRequestError, LibreTranslate
from libretranslatepy import LibreTranslateAPI

TESTS = Path(__file__).parents[2]
sys.path.append(str(TESTS / "tools"))
from test_serve import predicted, serving  # noqa: E402

NMT = TESTS / "compatibility/models/nmt.transformer_small/model"
PRETRAINED = TESTS / "plugins/pretrained"
LINES = ["The black dog runs with the cow.", "The cat sleeps with the tall girl.", "The goat & the bird + 1."]
PAIR = {"source": "en", "target": "es"}
LOCALES = {"decode.source_locale": "en", "decode.target_locale": "es"}
SHORT = {"decode.beam_size": 1, "decode.max_length": 8, "decode.protect": "none"}


@pytest.fixture(scope="module", autouse=True)
def no_proxy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="module")
def server(module_zoo):
    with serving(module_zoo, NMT, **LOCALES) as running:
        yield running


@pytest.fixture(scope="module")
def expected(module_zoo):
    lines = predicted(module_zoo, NMT, module_zoo.write("lines.txt", "\n".join(LINES)))
    assert len({line["text"] for line in lines} - set(LINES)) == len(LINES)
    return [line["text"] for line in lines]


def download(url):
    with urllib.request.urlopen(url) as response:
        assert response.headers["Content-Disposition"] == "attachment"
        assert response.headers["Content-Type"] == "application/octet-stream"
        return response.read()


def test_a_client_lists_languages_and_translates(server, expected):
    client = LibreTranslateAPI(server.url)
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["es"]},
        {"code": "es", "name": "Spanish", "targets": []},
    ]
    assert [client.translate(line, "en-GB", "es") for line in LINES] == expected
    layout = "\n  {} \r\n\r\n\t{}\n{}"
    assert client.translate(layout.format(*LINES), "auto", "es") == layout.format(*expected)
    assert client.translate("", "en", "es") == ""


def test_lists_alternatives_and_an_assumed_language(server, expected, module_zoo):
    asked = PAIR | {"q": LINES, "api_key": "", "format": None}
    answer = server("/translate", asked)
    assert answer == {"translatedText": expected}
    operation = server("/openapi.json")["paths"]["/translate"]["post"]
    jsonschema.validate(answer, operation["responses"]["200"]["content"]["application/json"]["schema"])
    assert server("/translate", PAIR | {"q": []}) == {"translatedText": []}

    first = predicted(module_zoo, NMT, "lines.txt", "--decode.beam_size=6", "--decode.n_best=6")[0]
    best, *others = dict.fromkeys(candidate["text"] for candidate in first["n_best"])
    with LibreTranslate(server.url) as client:
        found = client.translate(LINES[0], "auto", "es", alternatives=5)
    assert others
    assert (found.translated_text, found.alternatives) == (best, others)
    assert (found.detected_language.language, found.detected_language.confidence) == ("en", 0)


def test_html_alone_and_in_a_list(server, expected):
    texts = [f'<p class="a">{LINES[0]}</p><pre translate="no">The dog.</pre>', "", f"<p>{LINES[1]}", "&lt;"]
    wanted = [texts[0].replace(LINES[0], expected[0]), "", f"<p>{expected[1]}", "&lt;"]
    assert server("/translate", PAIR | {"q": texts, "format": "html"})["translatedText"] == wanted
    alone = server("/translate", PAIR | {"q": texts[0], "format": "html"})["translatedText"]
    assert alone == wanted[0]
    assert html5lib.parse(alone, namespaceHTMLElements=False).find(".//p").text == expected[0]
    for hiding in ("<script>", "<!-- ", '<div translate="no">'):
        asked = PAIR | {"q": [hiding, LINES[0]], "format": "html"}
        assert "text 1 leaves" in server("/translate", asked, 400)["error"]


def test_files_come_back_as_zoo_predict_writes_them(server, expected, module_zoo):
    subtitles = module_zoo.write("Día 1?.SRT", f"1\r\n00:00:01,000 --> 00:00:04,000\r\n{LINES[0]}\r\n")
    text = module_zoo.write("notes.txt", "\ufeff" + "\r\n".join(LINES))
    module_zoo("predict", NMT, subtitles, "-o", "out.srt", **LOCALES)
    with LibreTranslate(server.url) as client:
        urls = [client.translate_file(file, "en", "es").translated_file_url for file in (subtitles, text)]
        for name, content, message in (
            ("a.pdf", b"%PDF", "none of these endings"),
            ("a.txt", "Día".encode("latin1"), "UTF-8"),
            ("a.docx", b"no zip", "zip|DOCX|archive"),
        ):
            with pytest.raises(BadRequestError, match=message):
                client.translate_file(module_zoo.write(name, content), "en", "es")
    assert urls[0].endswith("/D%C3%ADa%201%3F.SRT")
    assert download(urls[0]) == (module_zoo.folder / "out.srt").read_bytes() != subtitles.read_bytes()
    assert download(urls[1]).decode() == "\ufeff" + "\r\n".join(expected)
    server("/download_file/" + "0" * 32 + "/notes.txt", status=404)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": "fr"}, "'fr' is not supported. These are: es."),
        ({"source": "de"}, "Into es, give one of these: en."),
        ({"source": None}, "'source' is missing"),
        ({"q": None}, "'q' is missing"),
        ({"q": [1]}, "list of strings"),
        ({"format": "pdf"}, "text or html"),
        ({"alternatives": -1}, "whole number"),
        ({"fromat": "html"}, "Did you mean 'format'?"),
        ({"options": {"decode.beam_size": 0}}, "at least 1"),
    ],
)
def test_a_mistake_is_named_in_a_plain_string(server, change, message):
    assert message in server("/translate", PAIR | {"q": "The cat."} | change, 400)["error"]


def test_the_token_may_be_the_api_key(zoo, expected):
    with serving(zoo, NMT, token="s3cret+/", **LOCALES) as server:
        client = LibreTranslateAPI(server.url, "s3cret+/")
        assert client.translate(LINES[0], "en", "es") == expected[0]
        assert len(LibreTranslateAPI(server.url).languages()) == 2
        for key in (None, "", "s3cret"):
            with pytest.raises(urllib.error.HTTPError, match="401"):
                LibreTranslateAPI(server.url, key).translate(LINES[0], "en", "es")
        with LibreTranslate(server.url, api_key="s3cret+/") as other:
            url = other.translate_file(zoo.write("a.txt", LINES[0]), "en", "es").translated_file_url
        assert download(url).decode() == expected[0]
        server("/translate", {"src": [{"text": "a"}]}, 401)
        server("/translate", "{broken", 401)
        server("/predict", {"source": "a", "api_key": "s3cret+/"}, 401)
        server("/translate", PAIR | {"q": " " * 5_000_000, "api_key": "s3cret+/"}, 401)
        assert "\nzoo_items_total 2\n" in server("/metrics", Authorization="Bearer s3cret+/")


def test_the_languages_choose_the_model_and_its_settings(zoo, expected):
    t5 = Path(shutil.copytree(PRETRAINED / "t5", zoo.folder / "t5"))
    prefixes = {"de": "translate English to German: ", "fr": "translate English to French: "}
    config = json.loads((t5 / "config.json").read_text())
    config["task_specific_params"] = {f"translation_en_to_{k}": {"prefix": v} for k, v in prefixes.items()}
    (t5 / "config.json").write_text(json.dumps(config))
    text = zoo.write("a.txt", "the cat sat")

    def alone(model, *flags):
        return predicted(zoo, model, text, *flags, *(f"--{k}={v}" for k, v in SHORT.items()))[0]["text"]

    flags = {f"{name}:{key}": value for name in ("t5", "nllb") for key, value in SHORT.items()}
    flags |= {f"own:{key}": value for key, value in LOCALES.items()}
    with serving(zoo, f"unknown={NMT}", f"own={NMT}", t5, PRETRAINED / "nllb", **flags) as server:
        client = LibreTranslateAPI(server.url)
        languages = {language["code"]: language for language in client.languages()}
        assert {"de", "es", "fr", "zh", "zh-Hant"} <= set(languages["en"]["targets"])
        assert client.translate(LINES[0], "en", "es") == expected[0]
        assert client.translate("the cat sat", "en", "fr") == alone(t5, f"--decode.prefix={prefixes['fr']}")
        assert client.translate("the cat sat", "fr", "zh-TW") == alone(
            PRETRAINED / "nllb", "--decode.source_language=fra_Latn", "--decode.target_language=zho_Hant"
        )
        for change, message in (
            ({"target": "tlh"}, "'tlh' is not supported"),
            ({"source": "auto", "target": "zh"}, "no language is detected"),
            ({"model": "unknown"}, "--decode.source_locale en"),
        ):
            assert message in server("/translate", PAIR | {"q": "a"} | change, 400)["error"]
