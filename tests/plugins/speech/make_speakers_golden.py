"""Writes speakers_golden.json: Resemblyzer's own embedding of the sound in speakers_test.cpp, and the errors
that pyannote.metrics finds in random turns. It needs those two packages.
"""

import json
import random
from pathlib import Path

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from resemblyzer import VoiceEncoder

time = np.arange(2 * 16000) / 16000
buzz = sum(np.sin(k * (900 * time + 20 * np.sin(7 * time))) / k for k in range(1, 40))
sound = 0.05 * buzz * np.sin(11 * time) ** 4
_, partials, _ = VoiceEncoder("cpu").embed_utterance(sound.astype(np.float32), return_partials=True)

rng = random.Random(0)


def random_turns(speakers):
    """They overlap, but a speaker's own do not."""
    times = [sorted(rng.sample(range(0, 6000, 5), 6)) for _ in range(speakers)]
    return [[own[i] / 100, own[i + 1] / 100, f"s{k}"] for k, own in enumerate(times) for i in (0, 2, 4)]


def annotation(turns):
    all_turns = Annotation()
    for track, (begin, end, speaker) in enumerate(turns):
        all_turns[Segment(begin, end), track] = speaker
    return all_turns


cases = [[random_turns(n) for n in counts] for counts in ((2, 2), (6, 3), (3, 7), (8, 8))]
errors = {}
for collar in (0, 0.25):
    metric = DiarizationErrorRate(collar=2 * collar)
    for reference, hypothesis in cases:
        metric(annotation(reference), annotation(hypothesis), uem=Timeline([Segment(0, 60)]))
    names = {
        "missed_speech": "missed detection",
        "false_alarm": "false alarm",
        "speaker_confusion": "confusion",
    }
    errors[collar] = {"der": 100 * abs(metric)} | {
        ours: 100 * metric[theirs] / metric["total"] for ours, theirs in names.items()
    }
golden = {"embedding": partials[0].astype(float).round(6).tolist(), "cases": cases, "errors": errors}
Path(__file__).with_name("speakers_golden.json").write_text(json.dumps(golden) + "\n")
