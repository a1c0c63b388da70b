"""The diarization error rate, on conversations that are put together from clips of several speakers."""

from pathlib import Path

import numpy as np
import soundfile
from common import print_table, zoo
from recordings import RATE, SCALE, Clip, Samples, at_level, clips

SETTINGS: dict[str, object] = {"precision": "int8", "decode.beam_size": 1, "decode.language": "en"}
FRAME = RATE // 100


def spoken_part(clip: Clip) -> Samples:
    """From the first to the last tenth of a second that is within 25 dB of the loudest."""
    frames = clip.samples[: len(clip.samples) // FRAME * FRAME].reshape(-1, FRAME)
    power = np.convolve(frames.var(axis=1), np.ones(10), "same")
    loud = np.flatnonzero(power > power.max() * 10**-2.5)
    return clip.samples[loud[0] * FRAME : (loud[-1] + 1) * FRAME]


def converse(file: Path, said: list[Clip], rng: np.random.Generator) -> str:
    """Writes the clips in random order, up to 10 dB and a second apart, over faint noise. Returns RTTM."""
    levels = {name: rng.uniform(-33, -23) for name in sorted({clip.speaker for clip in said})}
    parts, lines, now = [], [], 0
    for index in rng.permutation(len(said)):
        clip = said[index]
        pause = np.zeros(int(rng.uniform(0, RATE)), np.float32)
        speech = at_level(spoken_part(clip), levels[clip.speaker])
        times = f"{(now + len(pause)) / RATE:.3f} {len(speech) / RATE:.3f}"
        lines.append(f"SPEAKER {file.stem} 1 {times} <NA> <NA> {clip.speaker} <NA> <NA>\n")
        parts += [pause, speech]
        now += len(pause) + len(speech)
    soundfile.write(file, np.concatenate(parts) + at_level(rng.standard_normal(now), -65), RATE)
    return "".join(lines)


def score_conversations(folder: Path, set_name: str, sizes: list[int]) -> list[list[str]]:
    """A conversation for each size, of that many of the set's speakers with all their clips."""
    rng = np.random.default_rng(0)
    said = clips(set_name)
    names = sorted({clip.speaker for clip in said})
    talks = folder / set_name.replace("/", "-")
    talks.mkdir()
    reference, found = talks.with_suffix(".true.rttm"), talks.with_suffix(".rttm")
    with reference.open("w") as out:
        for number, size in enumerate(sizes):
            chosen = rng.choice(names, size, replace=False)
            out.write(converse(talks / f"{number}.wav", [c for c in said if c.speaker in chosen], rng))
    zoo("predict", "asr.whisper_tiny", talks, "-o", found, settings=SETTINGS)

    turns = [line.split() for line in found.read_text().splitlines()]
    counts = [len({turn[7] for turn in turns if turn[1] == str(number)}) for number in range(len(sizes))]
    rows = []
    for collar in (0.25, 0):
        given: dict[str, object] = {"turns": reference, "predictions": found, "speakers.collar": collar}
        scores = zoo("eval", "asr.whisper_tiny", talks, "--json", settings=given).json()
        figures = [
            f"{scores[name]:.1f}" for name in ("der", "missed_speech", "false_alarm", "speaker_confusion")
        ]
        rows.append(
            [set_name, " ".join(map(str, sizes)), " ".join(map(str, counts)), f"{collar} s", *figures]
        )
    return rows


def speakers(folder: Path) -> None:
    sizes = [2, 3, 4, 2, 6, 3, 2, 1][: max(2, round(8 * SCALE))]
    print("Who spoke, by voice, with the number of speakers not given. The collar is on each side.")
    print_table(
        ["clips", "speakers", "found", "collar", "DER, %", "missed", "false alarm", "confusion"],
        [
            row
            for name in ("librispeech/test-other", "an4/test")
            for row in score_conversations(folder, name, sizes)
        ],
    )
