"""Recordings and their listings as people have them, heard by the stored model of the demo's tunes."""

import json
import os
import random
import resource
import shutil
import signal
import socket
import struct
import subprocess
from collections import Counter
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile

MODEL = Path(__file__).parents[1] / "compatibility/models/asr.conformer_small/model"
NOTES = {"DO": 300, "RE": 700, "MI": 1500, "FA": 3200}
SECONDS = 6


def tunes(count, seed=0):
    """One note every 1.5 s, in faint noise."""
    rng = np.random.default_rng(seed)
    samples = 0.003 * rng.standard_normal(24000 * count)
    time = np.arange(2400) / 16000
    for start in range(8000, len(samples), 24000):
        note = np.sin(2 * np.pi * rng.choice(list(NOTES.values())) * time) * np.sin(np.pi * time / 0.15)
        samples[start : start + 2400] += 0.3 * note
    return samples


@pytest.fixture(scope="module")
def made(module_zoo):
    """Gives four notes in six seconds, as FFmpeg's program writes them to a file, or to a pipe."""
    folder = module_zoo.folder
    soundfile.write(folder / "source.wav", tunes(4), 16000)

    def make(ending, *options, pipe=False):
        target = ["-f", ending, "-"] if pipe else [f"made.{ending}"]
        command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-i", "source.wav", *map(str, options), *target]
        out = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
        return out if pipe else (folder / target[0]).read_bytes()

    return make


def heard(zoo, source, code=0, **flags):
    """Each recording's line by its id, the accounts by their unit, and the log."""
    result = zoo("predict", MODEL, source, "-o", "out.jsonl", "--json", code=code, threads=1, **flags)
    lines = map(json.loads, (zoo.folder / "out.jsonl").read_text().splitlines())
    return {line["id"]: line for line in lines}, accounts(result.json()), result.err


def accounts(report, role="input"):
    return {entry["unit"]: entry for entry in report["inputs"] if entry["role"] == role}


def test_a_spreadsheets_rows_without_a_recording_are_accounted_for(zoo):
    soundfile.write(zoo.folder / "a.wav", tunes(1, 0), 16000)
    for name, source in (("list.csv", "list.csv"), ("metadata.csv", ".")):
        zoo.write(name, "file_name,text\n,\na.wav,do\nfile_name,text\n")
        rows = heard(zoo, source)[1]["rows"]
        assert (rows["read"], rows["used"], len(rows["left_out"])) == (3, 1, 2)


def notes_heard(line):
    """Which of the notes at 0.5 s, 2 s... lie in a segment."""
    times = np.arange(0.55, line["duration"], 1.5)
    return [any(part["start"] - 0.3 < time < part["end"] for part in line["segments"]) for time in times]


def with_data_size(wav, size):
    at = wav.index(b"data") + 4
    return wav[:4] + struct.pack("<I", at - 4 + size) + wav[8:at] + struct.pack("<I", size) + wav[at + 4 :]


PICTURE = ("-f", "lavfi", "-i", "color=s=16x16:r=2:d=6")
OTHER = ("-ar", 44100, "-ac", 2)


def test_every_kind_of_file_is_heard_to_its_end(zoo, made):
    wav, mp3, ogg, flac, m4a = (made(ending) for ending in ("wav", "mp3", "ogg", "flac", "m4a"))
    streamed = made("wav", pipe=True)
    once = {
        "plain.wav": wav,
        "unfinished.wav": with_data_size(wav, 0),
        "understated.wav": with_data_size(wav, 40000),
        "streamed.wav": streamed,
        "tagged.wav": wav + b"LIST" + struct.pack("<I", 3000) + bytes(range(250)) * 12,
        "inverted.wav": made("wav", "-af", "pan=stereo|c0=c0|c1=-1*c0"),
        "inverted_opus.webm": made("webm", "-af", "pan=stereo|c0=c0|c1=-1*c0"),
        "lengthless.flac": made("flac", pipe=True),
        "variable.mp3": made("mp3", "-q:a", 2, *OTHER, pipe=True),
        "padded.mp3": mp3 + bytes(5000),
        "memo.m4a": m4a,
        "film.mp4": made("mp4", *PICTURE, "-c:v", "mpeg4"),
        "broadcast.ts": made("ts", *PICTURE),
        "no_ending": ogg,
        "odd.dat": m4a,
    }
    twice = {
        "mp3.mp3": mp3 + made("mp3", *OTHER),
        "untagged.mp3": 2 * made("mp3", "-id3v2_version", 0),
        "vorbis.ogg": 2 * ogg,
        "codecs.ogg": ogg + made("opus", "-ac", 2),
        "flac.flac": flac + made("flac", *OTHER),
        "wav.wav": 2 * wav,
        "streams.wav": streamed + made("wav", *OTHER, pipe=True),
        "aac.aac": made("aac") + made("aac", *OTHER),
        "m4a.m4a": 2 * m4a,
        "wma.wma": 2 * made("wma"),
    }
    for name, content in (once | twice | {"cover.png": b"\x89PNG"}).items():
        zoo.write(f"all/{name}", content)
    (zoo.folder / "all/loop").symlink_to(".")
    lines, counted, _ = heard(zoo, "all")
    for name in once | twice:
        line, count = lines[Path(name).stem], 2 if name in twice else 1
        assert line["duration"] == pytest.approx(count * SECONDS, abs=0.25), name
        assert notes_heard(line) == [True] * 4 * count, name
    assert counted["recordings"]["read"] == counted["recordings"]["used"] == len(once | twice)
    assert counted["seconds"]["used"] == pytest.approx(
        sum(line["duration"] for line in lines.values()), abs=0.1
    )
    assert counted["files"]["left_out"] == {"not a recording": 1}

    assert m4a.index(b"moov") > m4a.index(b"mdat")
    piped = json.loads(zoo("predict", MODEL, "-", "--json", stdin=m4a).out)
    assert piped["segments"] == lines["memo"]["segments"]


def test_damage_costs_only_itself_and_is_told(zoo, made):
    def holed(content, filler):
        begin, end = len(content) * 30 // 100, len(content) * 45 // 100
        return content[:begin] + filler(end - begin) + content[end:]

    kinds = {ending: made(ending) for ending in ("flac", "mp3", "aac", "wav", "mka")}
    kinds["ogg"] = made("ogg", "-c:a", "libopus", "-page_duration", 200000)
    kinds["m4a"] = made("m4a", "-movflags", "faststart")
    for ending, content in kinds.items():
        if ending != "aac":  # Which does not say how long it is.
            zoo.write(f"bad/cut_{ending}.{ending}", content[: len(content) * 7 // 10])
        if ending in ("flac", "mp3", "aac", "ogg", "m4a"):
            zoo.write(f"bad/zeros_{ending}.{ending}", holed(content, bytes))
            zoo.write(f"bad/junk_{ending}.{ending}", holed(content, random.Random(0).randbytes))
    zoo.write("bad/sound.wav", kinds["wav"])
    zoo.write("bad/text.wav", "not audio")
    lines, counted, err = heard(zoo, "bad", code=2)
    assert "error" not in lines.pop("sound")
    assert "text.wav cannot be read" in lines.pop("text")["error"]
    for name, line in lines.items():
        assert line["error"] in err, name
        assert notes_heard(line)[0], name
        if not name.startswith("cut"):
            assert line["segments"][-1]["end"] > 4.5, name
    assert counted["recordings"]["left_out"] == {"unreadable": 1}
    assert counted["seconds"]["read"] == pytest.approx(SECONDS * (len(lines) + 1), rel=0.04)
    assert 0.7 < counted["seconds"]["left_out"]["damaged"] / len(lines) < 2

    alone = zoo("predict", MODEL, "bad/cut_flac.flac", code=2)
    assert alone.out == lines["cut_flac"]["text"] + "\n"


def test_a_recording_leads_to_nothing_else_and_is_never_replaced(zoo, made):
    sound = zoo.write("folder/sound.wav", made("wav"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for content in (
            "ffconcat version 1.0\nfile folder/sound.wav\n",
            f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{sound}\n#EXTINF:6,\n"
            f"http://127.0.0.1:{server.getsockname()[1]}/a.wav\n#EXT-X-ENDLIST\n",
        ):
            zoo.write("list.mp3", content)
            assert "cannot be read as audio or video" in zoo("predict", MODEL, "list.mp3", code=2).err
        with pytest.raises(BlockingIOError):
            server.accept()
    before = sound.read_bytes()
    zoo("predict", MODEL, "folder", "-o", sound, code=2)
    assert sound.read_bytes() == before


def test_ffmpeg_is_loaded_only_when_it_is_needed(zoo, made):
    zoo.env["LD_DEBUG"] = "files"
    for ending in ("wav", "flac", "mp3"):
        log = zoo("predict", MODEL, zoo.write(f"a.{ending}", made(ending))).err
        assert ("libavcodec" in log) == (ending == "mp3")


def test_every_kind_of_listing_scores_alike(zoo):
    samples = tunes(20)
    soundfile.write(zoo.folder / "all.wav", samples, 16000)
    rows = [
        (f"{i}.wav", 1.5 * i + 0.25, 1.5 * i + 1, text)
        for i, text in ((19, "DO, RE"), (2, 'MI "FA"'), (11, "RE"))
    ]
    for name, start, end, text in rows:
        for folder in ("beside", "csv", "jsonl"):
            (zoo.folder / folder).mkdir(exist_ok=True)
            soundfile.write(zoo.folder / folder / name, samples[int(16000 * start) : int(16000 * end)], 16000)
        zoo.write(f"beside/{name[:-4]}.txt", text.replace(" ", "\r\n"))

    def table(header, line):
        quoted = ((name, start, end, '"' + text.replace('"', '""') + '"') for name, start, end, text in rows)
        return "\n".join([header, *(line(*row) for row in quoted), ""])

    zoo.write(
        "csv/metadata.csv", table("file_name,transcription", lambda name, _, __, text: f"{name},{text}")
    )
    zoo.write(
        "jsonl/metadata.jsonl",
        "".join(json.dumps({"file_name": row[0], "text": row[3]}) + "\n" for row in rows),
    )
    zoo.write(
        "a.tsv", table("path\tstart\tend\tsentence", lambda _, a, b, text: f"all.wav\t{a}\t{b}\t{text}")
    )
    zoo.write(
        "b.csv",
        table("File;Start time;End (ms);Text", lambda _, a, b, text: f"all.wav;0:{a:05.2f};{1000 * b};{text}")
        .replace(".25", ",25")
        .replace(".75", ",75"),
    )
    zoo.write("raw.tsv", "path\tsentence\n" + "".join(f"beside/{row[0]}\t{row[3]}\n" for row in rows))
    first, *others = (
        zoo("eval", MODEL, corpus, "--json").json()
        for corpus in ("beside", "csv", "jsonl", "a.tsv", "b.csv", "raw.tsv")
    )
    for scores in others:
        assert (scores["examples"], scores["wer"], scores["loss"]) == (
            3,
            first["wer"],
            pytest.approx(first["loss"], rel=1e-4),
        )

    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", "all.wav", "-b:a", "128k", "all.mp3"], cwd=zoo.folder, check=True
    )
    zoo.write("mp3.tsv", (zoo.folder / "a.tsv").read_text().replace(".wav", ".mp3"))
    assert zoo("predict", MODEL, "mp3.tsv").out == zoo("predict", MODEL, "a.tsv").out
    zoo.write("late.csv", "path,start,end,text\nall.wav,soon,2,DO\n")
    assert "late.csv:2: 'start': expected seconds" in zoo("eval", MODEL, "late.csv", code=2).err


def test_eval_scores_what_predict_writes(zoo):
    texts = {"long": "do re " * 30, "middle": "mi fa do", "broken": "do re mi", "short": "fa"}
    for name, count in (("long", 50), ("middle", 4), ("short", 1)):
        zoo.write(f"set/{name}.txt", texts[name])
        soundfile.write(zoo.folder / f"set/{name}.flac", tunes(count), 16000)
    zoo.write("set/broken.flac", "")
    zoo.write("set/broken.txt", texts["broken"])
    lines, *_ = heard(zoo, "set", code=2)
    scores = zoo("eval", MODEL, "set", "--json").json()
    expected = jiwer.wer(list(texts.values()), [lines[name]["text"].lower() for name in texts])
    assert (scores["examples"], scores["wer"]) == (4, pytest.approx(100 * expected))
    alone = zoo("eval", MODEL, "set/long.flac", "--json").json()
    assert alone["wer"] == pytest.approx(100 * jiwer.wer(texts["long"], lines["long"]["text"].lower()))
    assert "loss" not in alone


TINY = {
    "model__encoder_layers": 1,
    "model__width": 16,
    "trainer__max_steps": 1,
    "trainer__metrics": "token_accuracy",
}


@pytest.mark.parametrize("seed", [0, 1])
def test_every_recording_and_second_is_accounted_for(zoo, seed):
    rng = random.Random(seed)
    kinds = ["sound"] * 8 + 2 * ["missing", "junk", "cut", "silent", "long", "untold", "blank"]
    kinds += rng.choices(kinds, k=10)
    rng.shuffle(kinds)
    counts, seconds, lost, lines = Counter(kinds), Counter(), 0, []
    for i, kind in enumerate(kinds):
        file = zoo.folder / f"{i}.{'wav' if kind == 'cut' else rng.choice(['wav', 'flac', 'aiff'])}"
        samples = tunes(3 if kind == "long" else 1, i)[: -rng.randrange(1, 4000)] * (kind != "silent")
        if kind == "junk":
            file.write_bytes(rng.randbytes(50))
        elif kind != "missing":
            soundfile.write(file, samples, 16000)
            seconds[kind] += len(samples) / 16000
        if kind == "cut":
            os.truncate(file, file.stat().st_size - 16000)
            lost += 0.5
        text = {"untold": None, "blank": " "}.get(kind, rng.choice(list(NOTES)))
        lines.append(json.dumps({"audio_filepath": file.name, "text": text}) + "\n" * rng.randint(1, 2))
    zoo.write("list.jsonl", "".join(lines))

    def check(counted, reasons, damaged):
        unreadable = {"unreadable": counts["missing"] + counts["junk"]}
        assert counted["recordings"]["left_out"] == unreadable | {
            why: counts[kind] for why, kind in reasons.items()
        }
        assert counted["seconds"]["left_out"] == pytest.approx(
            damaged | {why: seconds[kind] for why, kind in reasons.items()}, abs=0.01
        )
        for unit, read in (("recordings", len(kinds)), ("seconds", seconds.total())):
            entry = counted[unit]
            assert (entry["read"], entry["used"] + sum(entry["left_out"].values())) == pytest.approx(
                (read, read), abs=0.01
            )

    check(heard(zoo, "list.jsonl", code=2)[1], {}, {"damaged": lost})
    untold = {"without a transcript": "untold"}
    check(accounts(zoo("eval", MODEL, "list.jsonl", "--json").json()), untold, {"damaged": lost})
    trained = zoo(
        "train",
        "asr.conformer_small",
        "-o",
        "run",
        "--json",
        data__train="list.jsonl",
        data__max_duration="2s",
        **TINY,
    )
    reasons = {
        "damaged": "cut",
        "without any sound": "silent",
        "over data.max_duration": "long",
        "with an empty transcript": "blank",
    }
    check(accounts(trained.json(), "train"), untold | reasons, {})


def test_copies_of_a_recording_are_held_out_together(zoo):
    for i in range(12):
        zoo.write(f"set/{i}.txt", "DO")
        soundfile.write(zoo.folder / f"set/{i}.wav", tunes(1, i), 16000)
        for ending in ("txt", "wav"):
            for copy in "ab":
                shutil.copy(zoo.folder / f"set/{i}.{ending}", zoo.folder / f"set/{copy}{i}.{ending}")
    err = zoo("train", "asr.conformer_small", "-o", "run", data__train="set", data__holdout=0.25, **TINY).err
    assert "27 examples for training, 9 for validation" in err


def test_segments_end_at_the_next_start_and_unknown_times_are_refused(zoo):
    (zoo.folder / "tapes").mkdir()
    soundfile.write(zoo.folder / "tapes/all.wav", tunes(4), 16000)
    rows = "tapes\\all.wav,0,1.5,DO\ntapes\\all.wav,1.5,6,RE MI\n"
    for header in ("file,tmin,tmax,text", "file,start,take,text"):
        zoo.write("list.csv", f"{header}\n{rows}")
        assert accounts(zoo("eval", MODEL, "list.csv", "--json").json())["seconds"]["read"] == SECONDS
    zoo.write("list.csv", f"file,In,Out,text\n{rows}")
    assert "does not say where each is" in zoo("eval", MODEL, "list.csv", code=2).err


def ffmpeg(zoo, *words):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, words)]
    return subprocess.run(command, cwd=zoo.folder, check=True, capture_output=True).stdout


def test_a_track_and_a_channel_are_chosen_in_every_command(zoo):
    sounds = {"first": tunes(2, 1), "left": tunes(3, 2), "right": tunes(3, 3)}
    for name, samples in sounds.items():
        soundfile.write(zoo.folder / f"{name}.wav", samples, 16000)
    soundfile.write(zoo.folder / "both.wav", np.stack([sounds["left"], sounds["right"]], axis=1), 16000)
    tags = ("-metadata:s:a:0", "language=eng", "-metadata:s:a:1", "language=ger")
    ffmpeg(zoo, "-i", "first.wav", "-i", "both.wav", "-map", 0, "-map", 1, *tags, "-c:a", "flac", "film.mka")
    zoo.write("said.txt", "DO RE MI")

    def scores(file, **flags):
        found = zoo("eval", MODEL, file, "--json", transcript="said.txt", **flags).json()
        return found["loss"], found["wer"]

    right = scores("right.wav")
    assert right != scores("left.wav")
    assert scores("both.wav", audio__channel=2) == right
    assert scores("film.mka", audio__track="GER", audio__channel=2) == right
    chosen = heard(zoo, "film.mka", audio__track=2, audio__channel=2)[0]["film"]
    assert chosen["segments"] == heard(zoo, "right.wav")[0]["right"]["segments"]

    listed = "2 sound tracks: 1 ('eng', flac, 1 channel), 2 ('ger', flac, 2 channels)"
    assert f"{listed}. Track 1 is heard" in zoo("predict", MODEL, "film.mka").err
    for track in (3, "fra"):
        assert listed in zoo("predict", MODEL, "film.mka", audio__track=track, code=2).err
    assert "no channel 3" in zoo("predict", MODEL, "both.wav", audio__channel=3, code=2).err

    data = {"data__train": "film.mka", "data__valid": "film.mka"}
    zoo.write("film.txt", "DO RE MI")
    trained = zoo("train", "asr.conformer_small", "-o", "run", "--json", audio__track=2, **data, **TINY)
    assert accounts(trained.json(), "train")["seconds"]["used"] == pytest.approx(4.5)
    assert "Track 1 is heard" in zoo("predict", "run", "film.mka").err


def test_a_long_pipe_gives_what_its_file_does(zoo):
    soundfile.write(zoo.folder / "source.wav", tunes(8), 16000)
    wide = ("-ar", 48000, "-ac", 2)
    deep = ("-ar", 96000, "-ac", 2, "-sample_fmt", "s32", "-compression_level", 0, "-ch_mode", "indep")

    def make(ending, *options):
        ffmpeg(zoo, "-i", "source.wav", *options, f"made.{ending}")
        return (zoo.folder / f"made.{ending}").read_bytes()

    wav, ogg = make("wav", *wide), make("oga", *deep, "-c:a", "flac")
    files = {
        "tagged.wav": wav + b"LIST" + struct.pack("<I", 60000) + bytes(range(250)) * 240,
        "unfinished.wav": with_data_size(wav, 0),
        "joined.wav": 2 * wav,
        "cut.wav": wav[: len(wav) * 7 // 10],
        "joined_ogg.ogg": 2 * ogg,
        "cut_ogg.ogg": ogg[: len(ogg) * 9 // 10],
        "flac.flac": make("flac", *deep),
        "mp3.mp3": 3 * make("mp3", *wide, "-b:a", "320k", "-id3v2_version", 0, "-write_xing", 0),
        "matroska.mka": make("mka", *wide, "-c:a", "pcm_s16le"),
        "transport.ts": make("ts", *wide, "-muxrate", "1M"),
        "index_first.mov": 2 * make("mov", *wide, "-c:a", "pcm_s16le", "-movflags", "faststart"),
        "index_last.mov": make("mov", *wide, "-c:a", "pcm_s16le"),
    }
    for name, content in files.items():
        assert len(content) > 2**20, name
        zoo.write(f"all/{name}", content)
    lines = heard(zoo, "all", code=2, decode__method="ctc_greedy")[0]
    for name, content in files.items():
        code = 2 if name.startswith("cut") else 0
        piped = zoo(
            "predict", MODEL, "-", "--json", stdin=content, code=code, threads=1, decode__method="ctc_greedy"
        ).json()
        line = lines[Path(name).stem]
        assert piped["duration"] == pytest.approx(line["duration"], abs=0.05), name
        assert piped["text"] == line["text"], name


def test_a_pipe_is_copied_only_if_its_format_needs_that(zoo):
    def forbid_large_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    soundfile.write(zoo.folder / "source.wav", tunes(4), 16000)
    huge = ("-i", "source.wav", "-ar", 192000, "-ac", 8, "-c:a", "pcm_f64le")
    content = ffmpeg(zoo, *huge, "-f", "matroska", "-")
    assert len(content) > 2**26
    line = zoo("predict", MODEL, "-", "--json", stdin=content, before=forbid_large_files).json()
    assert line["duration"] == pytest.approx(SECONDS, abs=0.01)
    content = ffmpeg(zoo, *huge, "-f", "caf", "-")
    assert "too large" in zoo("predict", MODEL, "-", stdin=content, before=forbid_large_files, code=1).err


SEGMENTS = [(0.25, 1, "DO"), (1.75, 4, 'RE "MI"'), (4.75, 5.5, "FA"), (6.25, 7, "FA")]


def text_grid(tiers, is_short=False):
    def entry(label, value):
        value = '"' + value.replace('"', '""') + '"' if isinstance(value, str) else value
        return f"{value}\n" if is_short else f"    {label} = {value} \n"

    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n' + entry("xmin", 0) + entry("xmax", 9)
    text += ("<exists>\n" if is_short else "tiers? <exists>\n") + entry("size", len(tiers))
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        text += "" if is_short else f"item [{number}]:\n"
        text += entry("class", "IntervalTier") + entry("name", name) + entry("xmin", 0) + entry("xmax", 9)
        text += entry("intervals: size", len(intervals))
        for begin, end, words in intervals:
            text += entry("xmin", begin) + entry("xmax", end) + entry("text", words)
    return text


WORDS = [(0.25, 1, "DO"), (1, 1.75, "sil"), (1.75, 3, "RE"), (3, 4, '"MI"'), *SEGMENTS[2:]]
TIMED = {
    "markup/a.srt": "1\r\n00:00:00,250 --> 00:00:01,000\r\n{\\an8}<i>DO</i> [cough]\r\n\r\n"
    "2\r\n00:00:01,750 --> 00:00:03,500\r\n- RE\r\n\r\n"
    "3\r\n00:00:02,000 --> 00:00:04,000\r\n&quot;MI&#34;\r\n\r\n"
    "4\r\n00:00:04,000 --> 00:00:04,700\r\n♪ ♪\r\n\r\n5\r\n00:00:04,750 --> 00:00:05,500 X1:5\r\nFA\r\n"
    "6\r\n00:00:06,250 --> 00:00:07,000\r\n(SIGHS) FA",
    "notes/a.en.vtt": "WEBVTT - tunes\n\nNOTE 1 2\n\nfirst\n00:00.250 --> 00:01.000 line:0\n<v Ann>DO\n\n"
    'NOTE RE RE\n\n00:01.750 --> 00:04.000\n<c.red>RE</c><00:03.000>\n"MI"\n\n'
    "00:04.750 --> 00:05.500\nFA\n\n00:06.250 --> 00:07.000\nFA\n",
    "long/a.TextGrid": text_grid({"Ann": SEGMENTS[::2], "Bo": [(0, 1.75, ""), *SEGMENTS[1::2]]}).encode(
        "utf-16"
    ),
    "short/a.textgrid": text_grid({"words": WORDS, "phones": [(0.25, 0.5, "D")]}, is_short=True),
    "stm/a.stm": ";; tunes\nb 1 Ann 0 9 MI\na 1 Ann 0.25 1 <o,f0,female> DO(2)\n"
    "a 1 gap 1 1.75 ignore_time_segment_in_scoring\n"
    'a 1 Ann 1.75 4 { RE / DO } "MI"\na 1 Bo 6.25 7 FA\na 1 Bo 4.75 5.5 <sil> FA\n',
    "ctm/a.ctm": "".join(f"a A {a} {b - a} {word} 0.9\n" for a, b, word in WORDS if word != "sil"),
}


def scores_of(zoo, corpus, **flags):
    found = zoo("eval", MODEL, corpus, "--json", threads=1, **flags).json()
    return found["examples"], found["wer"], found["loss"], accounts(found)["seconds"]["read"]


def listed_scores(zoo, file, segments):
    rows = "".join(f"{file}\t{begin}\t{end}\t{text}\n" for begin, end, text in segments)
    return pytest.approx(scores_of(zoo, zoo.write("list.tsv", "path\tstart\tend\ttext\n" + rows)), rel=1e-4)


def test_every_kind_of_timed_transcript_gives_the_same_segments(zoo):
    soundfile.write(zoo.folder / "a.wav", tunes(6), 16000)
    expected = listed_scores(zoo, "a.wav", SEGMENTS)
    for name, content in TIMED.items():
        shutil.copy(zoo.folder / "a.wav", zoo.write(name, content).parent)
        assert scores_of(zoo, Path(name).parent) == expected, name
    assert scores_of(zoo, "a.wav", transcript="markup/a.srt") == expected

    # One decoder goes through all the segments of such a file.
    ffmpeg(zoo, "-i", "a.wav", "-c:a", "alac", "markup/a.m4a")
    (zoo.folder / "markup/a.wav").unlink()
    assert scores_of(zoo, "markup") == expected
    trained = zoo("train", "asr.conformer_small", "-o", "run", "--json", data__train="markup", **TINY)
    assert accounts(trained.json(), "train")["seconds"]["used"] == pytest.approx(4.5)


def test_captions_count_each_word_once_and_no_speakers_name(zoo):
    soundfile.write(zoo.folder / "a.wav", tunes(6), 16000)
    said = [(0, 3, "DO RE"), (3, 4.5, "MI"), (4.5, 6, "MI"), (6, 9, "FA DO")]
    expected = listed_scores(zoo, "a.wav", said)

    def cue(begin, end, *lines):
        return f"00:00:{begin:06.3f} --> 00:00:{end:06.3f}\n" + "\n".join(lines) + "\n\n"

    above = [" ", *(text for *_, text in said)]
    repeating = "".join(
        cue(begin, end, before, text) + cue(end - 0.01, end, text, " ")
        for (begin, end, text), before in zip(said, above, strict=False)
    )
    lingering = "".join(cue(begin, min(end + 1.5, 9), text) for begin, end, text in said)
    named = "".join(cue(begin, end, f"Ann van Dyke: {text}") for begin, end, text in said)
    for cues in (repeating, lingering, named):
        zoo.write("a.vtt", "WEBVTT\nKind: captions\n\n" + cues)
        assert scores_of(zoo, "a.wav") == expected


def test_the_lines_of_a_call_are_heard_on_their_own_channels(zoo):
    soundfile.write(zoo.folder / "a.wav", np.stack([tunes(2, 1), tunes(2, 2)], axis=1), 16000)
    zoo.write("a.stm", "a B Bo 0 3 MI FA\na A Ann 0 3 DO RE\n")
    for name, seed, text in (("left", 1, "DO RE"), ("right", 2, "MI FA")):
        soundfile.write(zoo.write(f"apart/{name}.txt", text).with_suffix(".wav"), tunes(2, seed), 16000)
    assert scores_of(zoo, "a.wav") == pytest.approx(scores_of(zoo, "apart"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\nDO\n\n2\n00:00:03,000 00:00:04,000\nRE\n",
            "a.srt:6: expected",
        ),
        ("a.srt", "DO RE\n", "has no line of times"),
        ("a.vtt", "", "has no transcripts"),
        ("a.TextGrid", text_grid({"Ann": SEGMENTS})[:-40], "is cut short"),
        ("a.TextGrid", text_grid({"Zulu": SEGMENTS, "English": SEGMENTS}), "cover the same times"),
        ("a.stm", "b 1 Ann 0 1 DO\nc 1 Ann 0 1 DO\n", "none is 'a'"),
        ("a.ctm", "a 1 0 0.5 DO\na 1 soon 0.5 RE\n", "a.ctm:2: expected"),
    ],
    ids=range(7),
)
def test_a_broken_timed_transcript_is_refused(zoo, name, content, message):
    soundfile.write(zoo.write(name, content).with_suffix(".wav"), tunes(1), 16000)
    assert message in zoo("eval", MODEL, "a.wav", code=2).err
