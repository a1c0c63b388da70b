"""The formats of transcripts, as FFmpeg, praatio and NIST's own tools read them."""

import csv
import io
import json
import random
import re
import subprocess
from dataclasses import dataclass
from itertools import pairwise

import pytest
from praatio import textgrid
from wcwidth import wcswidth

STORY = (
    "When the ferry finally reached the harbour, nobody was waiting for us. Dr. Okafor looked at her watch, "
    "sighed, and started to walk. It was a long way up to the old observatory on the hill above the town. "
    "Was it worth it? Certainly."
)


def phrase(text, start, pace=0.06, **more):
    """Each letter takes `pace` seconds."""
    words, time = [], start
    for word in text.split():
        words.append((time, time := time + pace * (len(word) + 1), " " + word))
    return {"start": start, "end": time, "text": text, "words": words, **more}


def untimed(text, start, end):
    return {"start": start, "end": end, "text": text}


def talk(*phrases, **more):
    return {"end": max((one["end"] for one in phrases), default=0) + 5, "phrases": phrases, **more}


def write(zoo, ending, *parts, **settings):
    """The file, and the log."""
    words = [word for key, value in settings.items() for word in (f"subtitles.{key}", str(value))]
    done = subprocess.run(
        [zoo.fixtures / "write_transcripts", ending, *words],
        input="".join(json.dumps(part) + "\n" for part in parts).encode(),
        capture_output=True,
        check=True,
    )
    return zoo.write("out" + ending, done.stdout), done.stderr.decode()


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@dataclass
class Cue:
    start: float
    end: float
    lines: list


def cues_in(file):
    """As a player gets them, without tags."""
    probed = output_of("ffprobe", "-v", "error", "-show_entries", "packet=pts,duration", "-of", "json", file)
    shown = output_of("ffmpeg", "-v", "error", "-i", file, "-c:s", "text", "-f", "srt", "-")
    return [
        Cue(packet["pts"] / 1000, (packet["pts"] + packet["duration"]) / 1000, block.splitlines()[2:])
        for packet, block in zip(json.loads(probed)["packets"], shown.strip().split("\n\n"), strict=True)
    ]


def texts(cues):
    return [" ".join(cue.lines) for cue in cues]


@pytest.mark.parametrize("ending", [".srt", ".vtt"])
def test_cues_and_lines_end_at_punctuation(zoo, ending):
    file, log = write(zoo, ending, talk(phrase(STORY, 12)))
    cues = cues_in(file)
    assert cues[0].start == 12
    assert [cue.lines for cue in cues[:3]] == [
        ["When the ferry finally reached", "the harbour, nobody was waiting for us."],
        ["Dr. Okafor looked at her watch,", "sighed, and started to walk."],
        ["It was a long way up to the old", "observatory on the hill above the town."],
    ]
    assert " ".join(texts(cues)) == STORY
    assert log == ""


@pytest.mark.parametrize(("length", "lines", "longest"), [(42, 2, 7), (20, 1, 7), (30, 3, 3), (12, 2, 7)])
def test_every_limit_is_kept_or_counted(zoo, length, lines, longest):
    rng = random.Random(0)
    phrases, time = [], 0.0
    for _ in range(150):
        words = rng.choices([*STORY.split(), "incomprehensibilities"], k=rng.randint(1, 25))
        phrases.append(phrase(" ".join(words), time, rng.choice([0.02, 0.06, 0.06, 0.15])))
        time = phrases[-1]["end"] + rng.choice([0, 0, 0.4, 3])
    file, log = write(
        zoo, ".srt", talk(*phrases), line_length=length, lines=lines, max_duration=f"{longest}s"
    )
    cues = cues_in(file)
    assert " ".join(texts(cues)) == " ".join(one["text"] for one in phrases)
    assert all(before.end <= after.start for before, after in pairwise(cues))
    assert all(len(cue.lines) <= lines and 0 < round(cue.end - cue.start, 3) <= longest for cue in cues)
    assert all(" " not in line for cue in cues for line in cue.lines if len(line) > length)

    spoken = iter(word for one in phrases for word in one["words"])
    for cue, text in zip(cues, texts(cues), strict=True):
        own = [next(spoken) for _ in text.split()]
        assert own[0][0] - 0.251 < cue.start < own[0][0] + 0.001
        assert cue.end > min(own[-1][1], cue.start + longest) - 0.002
        assert all(after[0] - before[1] < 1 for before, after in pairwise(own))

    shown = [round(1000 * (cue.end - cue.start)) for cue in cues]
    faults = {
        "line_length": sum(max(map(len, cue.lines)) > length for cue in cues),
        "min_duration": sum(ms < 1000 for ms in shown),
        "reading_speed": sum(50 * len("".join(cue.lines)) > ms for cue, ms in zip(cues, shown, strict=True)),
    }
    counted = re.findall(r"subtitles\.(\w+) \(.*?\): ([\d,]+) cue", log)
    assert {key: int(count.replace(",", "")) for key, count in counted} == {
        k: n for k, n in faults.items() if n
    }
    assert faults["reading_speed"] > 0


def test_a_short_cue_stays_to_be_read_but_not_past_the_end(zoo):
    said = talk(
        phrase("Yes.", 1), phrase("Unquestionably extraordinary, my dear.", 5, 0.02), phrase("No.", 9)
    )
    file, log = write(zoo, ".srt", said | {"end": 9.5})
    assert [(cue.start, cue.end) for cue in cues_in(file)] == [(1, 2), (5, 6.9), (8.75, 9.5)]
    assert "min_duration (1 s): 1 cue, 'talk' at 00:00:08.750" in log


def test_a_phrase_without_words_is_spread_by_length(zoo):
    cues = cues_in(write(zoo, ".vtt", talk(untimed(STORY, 10, 10 + len(STORY) / 10)))[0])
    assert " ".join(texts(cues)) == STORY
    assert [cue.start for cue in cues] == pytest.approx([10 + STORY.index(text) / 10 for text in texts(cues)])


@pytest.mark.parametrize(
    "text",
    [
        "今日は天気がいいので、「公園」まで歩いて行きました。ちょっと疲れたけれど、iPhoneで写真をたくさん撮りました。",
        "오늘은 날씨가 좋아서 공원까지 걸어갔습니다. 조금 피곤했지만 사진을 많이 찍었습니다.",
        "วันนี้อากาศดีมากเราจึงเดินไปที่สวนสาธารณะและถ่ายรูปกันเยอะมาก",
        "Il a dit : « Pourquoi donc ? » Et puis, déjà fâché, il est parti ! Voilà ; c'est tout.",
    ],
)
def test_lines_are_measured_in_columns_and_keep_their_punctuation(zoo, text):
    for length in (13, 16):
        file, _ = write(zoo, ".vtt", talk(untimed(text, 0, 12)), line_length=length)
        lines = [line for cue in cues_in(file) for line in cue.lines]
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert length - 5 <= max(map(wcswidth, lines)) <= length
        assert not [line for line in lines if line[0] in "、。」ょっ?!:;»" or line[-1] in "「«เ"]
        assert not [line for line in lines if wcswidth(line[0]) == 0]
        assert ("iPhone" in text) == any("iPhone" in line for line in lines)


def test_speakers_never_share_a_cue_or_the_screen(zoo):
    call = talk(
        phrase("So I told him that we would come on Monday.", 0, speaker="Annabel"),
        phrase("Right.", 1, speaker="Bo"),
        phrase("And", 4, speaker="Annabel"),
        phrase("then?", 4.3, speaker="Bo"),
    )
    file, log = write(zoo, ".srt", call)
    cues = cues_in(file)
    assert [text.split(":")[0] for text in texts(cues)] == ["Annabel", "Bo"] * 2
    assert len(cues[0].lines) == 2
    assert [(cue.start, cue.end) for cue in cues[:2]] == [(0, 2), (2, 3)]
    assert "several speak at once: 1 cue" in log

    file, _ = write(zoo, ".vtt", call)
    assert re.findall(r"(?m)^<v ([^>]*)>", file.read_text()) == ["Annabel", "Bo"] * 2
    assert texts(cues_in(file))[1:] == ["Right.", "And", "then?"]


@pytest.mark.parametrize("ending", [".srt", ".vtt"])
def test_markup_stays_text(zoo, ending):
    said = ["<i>a</i> & b", "00:00:01,000 --> 00:00:02,000", "<font color=red>R&D", "one\n\ntwo"]
    if ending == ".srt":
        said.append(r"{\an8}up")
    file, _ = write(zoo, ending, talk(*(untimed(text, 4 * i, 4 * i + 2) for i, text in enumerate(said))))
    shown = [text.replace("\u2060", "") for text in texts(cues_in(file))]
    assert shown == [" ".join(text.split()) for text in said]


MEETING = (
    talk(phrase('She said "go"', 1, speaker="A"), id="a b", path="in/a b.mp3", language="en")
    | {"end": 30, "is_last": False, "turns": [(1, 2, "A")]},
    talk(phrase("=1+2 bitte", 0.5, speaker="B"), id="a b", path="in/a b.mp3", language="de")
    | {"begin": 30, "end": 40, "turns": [(0.5, 1.25, "B")]},
)


def test_a_record_has_words_speakers_turns_and_a_path(zoo):
    record = json.loads(write(zoo, ".jsonl", *MEETING)[0].read_text())
    first, second = record["segments"]
    assert (record["path"], record["language"], record["duration"]) == ("in/a b.mp3", "en", 40)
    assert ("language" in first, second["language"], second["speaker"]) == (False, "de", "B")
    assert second["words"][1] == {"word": "bitte", "start": 30.8, "end": 31.16, "probability": 0.5}
    assert record["turns"][1] == {"start": 30.5, "end": 31.25, "speaker": "B"}
    plain = json.loads(write(zoo, ".jsonl", talk(untimed("Hi", 0, 1)))[0].read_text())
    assert list(plain) == ["id", "text", "segments", "duration"]
    assert list(plain["segments"][0]) == ["start", "end", "text", "tokens"]


def test_tsv_has_a_row_for_each_phrase_and_for_a_silent_recording(zoo):
    file, _ = write(zoo, ".tsv", *MEETING, talk(id="quiet"))
    rows = csv.DictReader(io.StringIO(file.read_text()), delimiter="\t")
    assert [[row[key] for key in ("start", "end", "text", "speaker", "id")] for row in rows] == [
        ["1.0", "1.84", 'She said "go"', "A", "a b"],
        ["30.5", "31.16", "'=1+2 bitte", "B", "a b"],
        ["", "", "", "", "quiet"],
    ]


def test_a_text_grid_has_tiers_for_each_speaker(zoo):
    def tiers(*parts):
        file, log = write(zoo, ".TextGrid", *parts)
        grid = textgrid.openTextgrid(str(file), includeEmptyIntervals=True, reportingMode="error")
        for tier in grid.tiers:
            assert (tier.entries[0].start, tier.entries[-1].end) == (0, parts[-1]["end"])
            assert all(before.end == after.start for before, after in pairwise(tier.entries))
        return {tier.name: [tuple(one) for one in tier.entries if one.label] for tier in grid.tiers}, log

    found, log = tiers(*MEETING)
    assert list(found) == ["A - phrases", "A - words", "B - phrases", "B - words"]
    assert found["A - words"] == [(1, 1.24, "She"), (1.24, 1.54, "said"), (1.54, 1.84, '"go"')]
    assert log == ""
    found, log = tiers(talk(untimed("ab cd", 1, 2), untimed("é", 2, 2)))
    assert found["words"] == [(1, 1.4, "ab"), (1.6, 2, "cd"), (2, 2.001, "é")]
    assert "estimated from their lengths: 2 phrases" in log
    assert tiers(talk())[0] == {"phrases": [], "words": []}


def test_sclite_scores_a_ctm(zoo):
    left = talk(phrase("good morning", 1), phrase("fine thanks", 5), id="a call", is_last=False)
    right = talk(phrase("how are yew", 3), id="a call", channel=1)
    file, _ = write(zoo, ".ctm", left, right)
    assert file.read_text().startswith("a_call 1 1.000 0.300 good 0.5\n")
    said = "a_call 1 a 1 2 good morning\na_call 1 a 5 6 fine thanks\na_call 2 b 3 4 how are you\n"
    truth = zoo.write("truth.stm", said)
    report = output_of("sctk", "sclite", "-r", truth, "stm", "-h", file, "ctm", "-o", "rsum", "stdout")
    # Sentences, words, correct, substituted, deleted and inserted.
    assert re.findall(r"\d+", re.search(r"\| Sum .*", report)[0])[:6] == ["3", "7", "6", "1", "0", "0"]

    _, log = write(zoo, ".ctm", talk(path="a/talk.wav"), talk(path="b/talk.wav"))
    assert "one id for several recordings" in log


def test_md_eval_scores_an_rttm(zoo):
    file, _ = write(zoo, ".rttm", *MEETING)
    turns = (("1 1", "ann"), ("30.5 1", "bo"))
    truth = zoo.write(
        "truth.rttm", "".join(f"SPEAKER a_b 1 {t} <NA> <NA> {who} <NA> <NA>\n" for t, who in turns)
    )
    report = output_of("sctk", "md-eval", "-r", truth, "-s", file)
    assert "DIARIZATION ERROR = 12.50 percent" in report  # A quarter of a second in two.
