"""OpenAI's streams, words and speakers from zoo serve, checked with the types of its own client."""

import io
import json
import time
from pathlib import Path

import numpy as np
import openai
import pytest
import soundfile
from openai.types.audio import TranscriptionDiarized, TranscriptionStreamEvent, TranscriptionVerbose
from pydantic import TypeAdapter
from test_serve import predicted, serving

TUNES = Path(__file__).parents[1] / "compatibility/models/asr.conformer_small/model"
TUNE, RATE = soundfile.read(TUNES.parent / "inputs/tune.flac")
PATH = "/v1/audio/transcriptions"
FORM = "multipart/form-data; boundary=edge"


def flac(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, format="FLAC")
    return "tune.flac", file.getvalue()


def tunes(count):
    return np.tile(np.concatenate([TUNE, np.zeros(RATE)]), count)


def form(sound):
    part = b'--edge\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    return part % (b"stream", b"true") + part % (b"file", sound) + b"--edge--\r\n"


def events_in(text):
    *events, done, rest = text.split("\n\n")
    assert (done, rest) == ("data: [DONE]", "")
    kind = TypeAdapter(TranscriptionStreamEvent)
    return [kind.validate_json(event.removeprefix("data: "), strict=True) for event in events]


@pytest.fixture(scope="module")
def server(module_zoo):
    with serving(module_zoo, TUNES) as running:
        yield running


@pytest.fixture
def audio(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0) as client:
        yield client.audio.transcriptions


def test_deltas_add_up_to_the_text_and_the_connection_serves_again(server, audio, zoo):
    file = flac(tunes(6))
    (expected,) = predicted(zoo, TUNES, zoo.write(*file))
    for _ in range(2):
        rounds = server.figure("zoo_rounds_total")
        response = audio.with_raw_response.create(model="x", file=file, stream=True).http_response
        *deltas, done = events_in(response.read().decode())
        assert response.headers["content-type"] == "text/event-stream"
        assert "".join(event.delta for event in deltas) == done.text == expected["text"]
        assert server.figure("zoo_rounds_total") - rounds >= len(deltas) > 3
    (done,) = audio.create(model="x", file=flac(np.zeros(RATE)), stream=True)
    assert (done.type, done.text) == ("transcript.text.done", "")


def test_a_proxy_that_speaks_http_1_0_gets_no_chunks(server):
    body = form(flac(tunes(4))[1])
    with server.connect() as connection:
        head = (
            f"POST {PATH} HTTP/1.0\r\nHost: localhost\r\nContent-Type: {FORM}\r\nContent-Length: {len(body)}"
        )
        connection.sendall(head.encode() + b"\r\n\r\n" + body)
        _, text = connection.makefile("rb").read().decode().split("\r\n\r\n")
    assert len(events_in(text)) > 2


def test_the_first_delta_comes_early_and_a_client_that_leaves_stops_the_work(server, audio):
    items = server.figure("zoo_items_total")
    with audio.create(model="x", file=flac(tunes(1500)), stream=True) as events:
        assert next(events).delta
    deadline = time.monotonic() + 60
    while 'status="499"' not in server("/metrics"):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert server.figure("zoo_items_total") - items < 1500
    assert server.figure("zoo_queued_requests") == 0


def test_an_error_has_its_status_before_the_first_event_and_is_an_event_after_it(server, audio):
    with pytest.raises(openai.BadRequestError, match="cannot be read as audio"):
        audio.create(model="x", file=("a.flac", b"no sound"), stream=True)
    name, sound = flac(tunes(20))
    events = audio.create(model="x", file=(name, sound[: len(sound) // 2]), stream=True)
    assert next(events).delta
    with pytest.raises(openai.APIError, match="lacks what could not be read"):
        list(events)
    assert 'status="422"' in server("/metrics")


def test_words_are_listed_beside_the_segments(audio, zoo):
    file = flac(tunes(4))
    (expected,) = predicted(zoo, TUNES, zoo.write(*file), "--decode.word_times=true")
    answer = audio.with_raw_response.create(
        model="x", file=file, response_format="verbose_json", timestamp_granularities=["word", "segment"]
    ).text
    found = TranscriptionVerbose.model_validate_json(answer, strict=True)
    words = [word for segment in expected["segments"] for word in segment["words"]]
    assert len(words) > 3
    assert [(word.word, word.start, word.end) for word in found.words] == [
        (word["word"].strip(), word["start"], word["end"]) for word in words
    ]
    assert "words" not in json.loads(answer)["segments"][0]
    with pytest.raises(openai.BadRequestError, match="word with the response_format verbose_json"):
        audio.create(model="x", file=file, timestamp_granularities=["word"])


def test_keywords_are_hot_words(audio):
    assert audio.create(model="x", file=flac(TUNE), keywords=["FA", "RE"]).text
    with pytest.raises(openai.BadRequestError, match="東京"):
        audio.create(model="x", file=flac(TUNE), keywords=["東京"])


def test_speakers_come_as_diarized_segments_whole_or_streamed(audio):
    turn = np.concatenate([tunes(1), 0 * tunes(1)])
    asked = {
        "model": "x",
        "file": flac(np.stack([turn, np.roll(turn, len(turn) // 2)], axis=1)),
        "response_format": "diarized_json",
        "extra_body": {"speakers.by": "channel"},
    }
    whole = TranscriptionDiarized.model_validate_json(
        audio.with_raw_response.create(**asked).text, strict=True
    )
    first, second = whole.segments
    assert first.speaker != second.speaker
    assert first.start < 1 < second.start
    streamed = audio.with_raw_response.create(**asked, stream=True).http_response.read().decode()
    segments = [event.to_dict() for event in events_in(streamed) if event.type == "transcript.text.segment"]
    assert segments == [segment.to_dict() for segment in whole.segments]


def test_a_request_chooses_its_channel_but_cannot_be_live(audio):
    file = flac(np.stack([0 * TUNE, TUNE], axis=1))
    heard = [audio.create(model="x", file=file, extra_body={"audio.channel": n}).text for n in (1, 2)]
    assert heard == ["", (TUNES.parent / "expected.txt").read_text().strip()]
    with pytest.raises(openai.BadRequestError, match="only for zoo predict"):
        audio.create(model="x", file=file, extra_body={"live.rate": RATE})
