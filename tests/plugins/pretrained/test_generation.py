"""What a checkpoint says of decoding, and its added tokens, on tiny ones that transformers wrote."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LINES = b"the cat sat on a mat\na dog\n"


def checkpoint(zoo, name, file="generation_config.json", **values):
    folder = Path(shutil.copytree(HERE / name, zoo.folder / name))
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | values))
    return folder


def tokens(zoo, model, text=LINES, **flags):
    out = zoo("predict", model, "-", "--json", stdin=text, decode__protect="none", **flags).out
    return [json.loads(line)["tokens"] for line in out.splitlines()]


@pytest.mark.parametrize(("name", "file"), [("marian", "generation_config.json"), ("t5", "config.json")])
def test_settings_are_taken_over_and_flags_win(zoo, name, file):
    theirs = {"num_beams": 2, "repetition_penalty": 1.7, "no_repeat_ngram_size": 2, "length_penalty": 0.5}
    folder = checkpoint(zoo, name, file, min_length=7, max_length=10, **theirs)
    ours = {f"decode__{key}": theirs[key] for key in ("repetition_penalty", "length_penalty")}
    ours |= {"decode__beam_size": 2, "decode__no_repeat_ngram": 2, "decode__min_length": 6}
    found = tokens(zoo, folder)
    assert found == tokens(zoo, HERE / name, decode__max_length=9, **ours) != tokens(zoo, HERE / name)
    assert all(6 <= len(line) <= 9 and len(set(pairwise(line))) == len(line) - 1 for line in found)
    assert all(len(line) > 11 for line in tokens(zoo, folder, decode__min_length=12, decode__max_length=15))


def test_tokens_are_banned_and_forced(zoo):
    free = tokens(zoo, HERE / "marian", decode__beam_size=1)
    assert (29, 29) in pairwise(free[1])
    folder = checkpoint(zoo, "marian", bad_words_ids=[[34], [22], [29, 29]], forced_bos_token_id=26)
    for line in tokens(zoo, folder, decode__beam_size=1):
        assert line[0] == 26
        assert 22 not in line
        assert (29, 29) not in pairwise(line)


@pytest.mark.parametrize(
    "values",
    [{"do_sample": True}, {"num_beam_groups": 2}, {"forced_eos_token_id": 5}, {"bad_words_ids": [[99]]}],
)
def test_what_the_search_cannot_follow_is_refused(zoo, values):
    assert (
        f"sets {next(iter(values))} to"
        in zoo("predict", checkpoint(zoo, "marian", **values), "-", code=2).err
    )


def test_a_task_brings_its_settings_and_takes_its_line_whole(zoo):
    task = {"prefix": "shorten: ", "min_length": 4, "max_length": 4}
    folder = checkpoint(zoo, "t5", "config.json", task_specific_params={"summarization": task})
    line = b"shorten: the cat sat. A dog ran. The mat.\n"
    assert len(tokens(zoo, folder, line)[0]) == 3
    assert len(tokens(zoo, folder, line, decode__min_length=5, decode__max_length=5)[0]) == 5


@pytest.mark.parametrize("name", ["marian", "t5"])
def test_even_a_random_model_keeps_what_it_cannot_spell(zoo, name):
    out = zoo("predict", HERE / name, "-", stdin="the Żubr sat on %s mat 🎉\n".encode()).out
    assert [out.count(span) for span in ("Żubr", "%s", "🎉")] == [1, 1, 1]
