"""Texts and recordings in memory, against the command on files."""

import json
from pathlib import Path

import modelzoo
import numpy as np
import pandas as pd
import pytest
import soundfile

pytestmark = pytest.mark.filterwarnings("ignore::modelzoo.ZooWarning")
MODELS = Path(__file__).parents[1] / "compatibility/models"
LINES = ["the red house", "", "a dog and a cat"]


def test_lines_are_translated_and_scored(zoo):
    path, file = MODELS / "nmt.transformer_small/model", zoo.write("s.txt", "\n".join(LINES) + "\n")
    expected = zoo("predict", path, file, decode__beam_size=2).out.splitlines()
    model = modelzoo.load(path)
    assert model.predict(LINES, beam_size=2) == expected
    assert modelzoo.load(path, beam_size=2).predict(file, returns="list") == expected
    assert model.predict([]) == []
    found = model.predict(pd.Series(LINES, index=[5, 3, 9]), beam_size=2)
    assert found["text"].to_dict() == dict(zip([5, 3, 9], expected, strict=True))
    scores = zoo("eval", path, file, "--json", target=file).json()
    assert model.evaluate(LINES, LINES)["loss"] == scores["loss"]
    with pytest.raises(modelzoo.InputError, match="Give a list"):
        model.predict("the red house")
    with pytest.raises(modelzoo.InputError, match="null in row 2"):
        model.predict(["a", None])


def test_lists_of_lines_train_the_weights_that_their_files_do(zoo):
    sources = [f"the {colour} house {number}" for colour in ("red", "old") for number in range(40)]
    targets = [line.upper() for line in sources]
    model = modelzoo.train("nmt.transformer_small", sources, targets, max_steps=3, progress=False)
    files = {"source": zoo.write("s", "\n".join(sources)), "target": zoo.write("t", "\n".join(targets))}
    flags = {f"data__train__{name}": file for name, file in files.items()}
    zoo("train", "nmt.transformer_small", "-o", "run", trainer__max_steps=3, **flags)
    assert zoo.weights("run/last") == zoo.weights(model.run / "last")


def test_several_inputs_come_by_name(zoo):
    path, file = MODELS / "qe.estimator/model", zoo.write("s.txt", "\n".join(LINES) + "\n")
    expected = zoo("predict", path, file, translation=file).out.splitlines()
    found = modelzoo.load(path).predict({"source": LINES, "translation": LINES})
    assert found["hter"] == pytest.approx([json.loads(line)["hter"] for line in expected], abs=1e-4)


def test_samples_are_heard_as_their_file_is(zoo):
    case = MODELS / "asr.conformer_small"
    file = case / "inputs/tune.flac"
    expected = json.loads(zoo("predict", case / "model", file, "--json").out)
    samples, rate = soundfile.read(file)
    model = modelzoo.load(case / "model")
    assert expected["text"]
    assert model.predict((samples, rate)) == expected["text"]
    forms = [
        (soundfile.read(file, dtype="int16")[0], rate),
        (np.stack([samples] * 2), rate),
        file.read_bytes(),
    ]
    assert model.predict(forms) == [expected["text"]] * 3
    assert model.predict([str(file)]) == [expected["text"]]
    assert model.evaluate([(samples, rate)], [expected["text"]])["wer"] == 0
    with pytest.raises(modelzoo.InputError, match="need their rate"):
        model.predict(samples)


def test_a_pretrained_model_by_name(zoo):
    try:
        model = modelzoo.load("nmt.t5_small", beam_size=1)
    except (modelzoo.InputError, modelzoo.EngineError) as error:
        if "the hub cannot be reached" in str(error) or "HF_HUB_OFFLINE" in str(error):
            pytest.skip("the model hub cannot be reached")
        raise
    assert model.predict(["The house is wonderful."]) == ["Das Haus ist wunderbar."]
