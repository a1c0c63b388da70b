"""wav2vec2, on tiny checkpoints that transformers wrote. backbone_test.cpp compares their logits."""

import json
import re
import shutil
import signal
import urllib.request
from pathlib import Path

import numpy as np
import pytest
import soundfile
from safetensors.numpy import load_file, save_file

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "golden.json").read_text())
PRESET = "asr.wav2vec2_base"
ONE_SMALL_STEP = {"optimizer__lr": 1e-5, "optimizer__warmup_steps": 0, "trainer__max_steps": 1}


def corpus(zoo, transcripts=None):
    """The golden sounds, in the folder `set`."""
    golden = load_file(HERE / "base.safetensors")
    sounds = np.split(golden["samples"], np.cumsum(golden["lengths"])[:-1])
    for i, text in enumerate(transcripts or [line["reference"] for line in GOLDEN["base"]]):
        zoo.write(f"set/{i}.txt", text)
        soundfile.write(zoo.folder / f"set/{i}.wav", sounds[i], 16000)
    return "set"


def changed(zoo, file, **values):
    """A copy of the base model with other values in one of its files."""
    folder = Path(shutil.copytree(HERE / "base", zoo.folder / "my model"))
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | values))
    return folder


def fine_tune(zoo, parent, transcripts, output="run", **flags):
    data = {"data__train": corpus(zoo, transcripts), "data__valid": "set", "trainer__init_from": parent}
    return zoo("train", PRESET, "-o", output, **data, **flags)


def letters(zoo, run="run"):
    return "".join(json.loads((zoo.folder / run / "last/alphabet.json").read_text())["letters"])


@pytest.mark.parametrize("name", GOLDEN)
@pytest.mark.parametrize("device", ["cpu", "pretend"])
def test_text_and_loss_are_those_of_transformers(zoo, name, device):
    texts = [" ".join(re.sub(r"<.*?>|\[.*?\]", "", line["text"]).split()) for line in GOLDEN[name]]
    assert len(set(texts)) == 3
    assert zoo("predict", HERE / name, corpus(zoo), device=device).out.splitlines() == texts
    tokens = sum(len(line["reference"]) + 1 for line in GOLDEN[name])
    scores = zoo("eval", HERE / name, "set", "--json", device=device).json()
    assert scores["loss"] == pytest.approx(sum(line["loss"] for line in GOLDEN[name]) / tokens, rel=1e-4)
    zoo.write("said.txt", "".join(text + "\n" for text in texts))
    assert scores["cer"] == zoo("eval", PRESET, "set", "--json", predictions="said.txt").json()["cer"]


def test_int8_is_close_and_does_not_depend_on_the_batch(zoo):
    exact, rounded = (
        zoo("eval", HERE / "large", corpus(zoo), "--json", precision=precision).json()["loss"]
        for precision in ("fp32", "int8")
    )
    assert rounded != exact
    assert rounded == pytest.approx(exact, rel=0.02)
    words = ("predict", HERE / "large", "set", "--json", "--precision=int8")
    assert zoo(*words).out == zoo(*words, "--batch-size=1", threads=1).out


@pytest.mark.parametrize(
    ("file", "key", "value"),
    [
        ("config.json", "add_adapter", True),
        ("config.json", "adapter_attn_dim", 16),
        ("config.json", "hidden_act", "relu"),
        ("config.json", "conv_stride", [5, 0, 2, 2, 2, 2, 2]),
        ("config.json", "architectures", ["Wav2Vec2ForXVector"]),
        ("preprocessor_config.json", "sampling_rate", 8000),
        ("tokenizer_config.json", "tokenizer_class", "Wav2Vec2PhonemeCTCTokenizer"),
        ("vocab.json", "Z", 99),
    ],
)
def test_a_variant_is_refused_by_name(zoo, file, key, value):
    message = zoo("predict", changed(zoo, file, **{key: value}), corpus(zoo), code=2).err
    assert "cannot be imported" in message
    assert (value[0] if key == "architectures" else key) in message


def test_settings_of_other_networks_are_refused(zoo):
    flags = {
        "augment__speed": 0.1,
        "model__decoder_layers": 1,
        "features__bins": 16,
        "data__text": "normalised",
    }
    message = fine_tune(zoo, HERE / "base", None, code=2, **flags).err
    assert message.count("has no effect while model.network is wav2vec2") == len(flags)
    search = {"decode__method": "beam", "decode__ctc_weight": 0.5}
    assert "has only CTC" in zoo("predict", HERE / "base", "set", code=2, **search).err


@pytest.mark.parametrize(
    ("transcripts", "alphabet"),
    [
        (["A CAB", "BE", "BAD DEED"], " EABCD'"),
        (["A CAF\u00c9", "BE", "BAD"], " EABCD'F\u00c9"),
        (["A cab, \u201cdad\u2019d\u201d!", "Be", "\u00c9 \u00e9 e\u0301."], " eabcd'\u00e9"),
        (["\u0414\u0430 \u0434\u0430", "\u0434\u0430", "\u0430\u0434 b"], " b\u0430\u0434"),
    ],
)
def test_the_alphabet_follows_the_transcripts_and_its_letters_keep_their_rows(zoo, transcripts, alphabet):
    assert "fresh values" not in fine_tune(zoo, HERE / "base", transcripts, **ONE_SMALL_STEP).err
    assert letters(zoo) == alphabet
    before = load_file(HERE / "base/model.safetensors")["lm_head.weight"]
    assert zoo.tensors("run/last")["head.letters0.weight"] == pytest.approx(before, abs=2e-5)
    written = json.loads(zoo("predict", "run", "set/2.wav", "--json").out)
    stored = json.loads((zoo.folder / "run/last/alphabet.json").read_text())
    assert written["text"]
    assert not {token for part in written["segments"] for token in part["tokens"]} & set(stored["dropped"])


def test_a_second_fine_tune_keeps_the_letters_of_the_first(zoo):
    fine_tune(zoo, HERE / "large", ["a fab", "be", "bad"], "first", trainer__max_steps=2, optimizer__lr=0.1)
    fine_tune(zoo, "first/last", ["a gab", "be", "bad"], **ONE_SMALL_STEP)
    assert letters(zoo) == "abcde\u00e9 fg"
    learnt = zoo.tensors("first/last")["head.letters1.weight"]
    assert np.abs(learnt).max() > 5e-4
    assert zoo.tensors("run/last")["head.letters1.weight"] == pytest.approx(learnt, abs=2e-5)


@pytest.mark.parametrize("prefix", ["wav2vec2.", ""])
def test_a_model_without_a_head_must_be_fine_tuned(zoo, prefix):
    folder = changed(
        zoo, "config.json", architectures=["Wav2Vec2ForPreTraining" if prefix else "Wav2Vec2Model"]
    )
    tensors = load_file(folder / "model.safetensors")
    encoder = {
        name.replace("wav2vec2.", prefix): one for name, one in tensors.items() if "lm_head" not in name
    }
    save_file(encoder | {"quantizer.codevectors": np.ones(3, np.float32)}, folder / "model.safetensors")
    (folder / "vocab.json").unlink()
    for command in ("predict", "eval"):
        assert "Fine-tune it first" in zoo(command, folder, corpus(zoo), code=2).err

    plain = {"optimizer__lr": 0.01, "optimizer__warmup_steps": 1, "trainer__max_steps": 20}
    fine_tune(zoo, folder, None, **plain)
    assert letters(zoo) == " abcde"
    first, *_, last = (line["loss"] for line in zoo.history("run", "valid"))
    assert last < 0.6 * first
    weights = zoo.tensors("run/last")
    fixed = tensors["wav2vec2.feature_extractor.conv_layers.1.conv.weight"].transpose(0, 2, 1).reshape(8, -1)
    assert np.array_equal(weights["encoder.wav2vec2.features.convolution1.weight"], fixed)
    assert weights["encoder.wav2vec2.masked_frame"].any(), "no frame was masked"


def test_a_device_learns_as_the_cpu_does(zoo):
    flags = {"model__dropout": 0, "augment__time_masks": 2, "trainer__max_steps": 4, "trainer__log_every": 1}
    flags |= {"optimizer__lr": 0.003, "optimizer__warmup_steps": 1}
    losses = []
    for run, (device, precision) in enumerate([("cpu", "fp32"), ("pretend", "fp32"), ("pretend", "bf16")]):
        transcripts = ["\u0434\u0430", "\u0430\u0434", "\u0434\u0430 b"]
        fine_tune(zoo, HERE / "base", transcripts, f"run{run}", device=device, precision=precision, **flags)
        losses.append([line["loss"] for line in zoo.history(f"run{run}", "train")])
    assert losses[1] == pytest.approx(losses[0], rel=2e-3)
    assert losses[2] != losses[0]
    assert losses[2] == pytest.approx(losses[0], rel=5e-2)
    assert zoo("predict", "run2", "set", device="pretend", precision="bf16").out.count("\n") == 3


def test_the_server_answers_as_the_command_does(zoo):
    expected = zoo("predict", HERE / "base", corpus(zoo) + "/0.wav").out.strip()
    with zoo.start("serve", HERE / "base", "--json", port=0) as server:
        try:
            address = json.loads(server.stdout.readline())["url"]
            sound = (zoo.folder / "set/0.wav").read_bytes()
            request = urllib.request.Request(f"{address}/predict", sound, {"Content-Type": "audio/wav"})
            with urllib.request.urlopen(request) as answer:
                assert json.loads(answer.read())["predictions"][0]["text"] == expected
        finally:
            server.send_signal(signal.SIGTERM)


@pytest.fixture
def published(zoo):
    """A Zoo that has the real model, which is downloaded."""
    with zoo.start("predict", PRESET, corpus(zoo) + "/1.wav", precision="int8") as process:
        _, log = process.communicate()
    if "the hub cannot be reached" in log or "HF_HUB_OFFLINE" in log:
        pytest.skip("the model hub cannot be reached")
    assert process.returncode == 0, log
    return zoo


def test_the_real_model_times_the_phrases_of_a_recording_that_it_splits(real_data, published):
    clip = real_data / "speech/librispeech/test-clean/1089/134691/1089-134691-0000.flac"
    speech = soundfile.read(clip)[0]
    soundfile.write(published.folder / "twice.wav", np.concatenate([speech, np.zeros(16000), speech]), 16000)
    second = len(speech) / 16000 + 1
    for flags in ({"decode__method": "beam"}, {"decode__max_duration": "3s"}):
        published("predict", PRESET, "twice.wav", "-o", "twice.srt", precision="int8", **flags)
        cues = re.findall(r"00:00:(\S+) --> 00:00:(\S+)\n(.*)", (published.folder / "twice.srt").read_text())
        assert [text for *_, text in cues] == 2 * ["HE COULD WAIT NO LONGER"]
        times = np.array([[float(time.replace(",", ".")) for time in cue[:2]] for cue in cues])
        assert 0 < times[0, 0] < times[0, 1] < second - 1
        assert times[1] == pytest.approx(times[0] + second, abs=0.1)
