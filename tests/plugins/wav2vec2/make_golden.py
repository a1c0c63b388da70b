"""Has transformers write a tiny wav2vec2 of each kind beside this file, with what it makes of three sounds.

Run it with the Python of `tools/dev bench inference`.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.torch import load_file, save_file

HERE = Path(__file__).parent
TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "conv_dim": [6, 8, 8, 8, 8, 8, 12],
    "num_conv_pos_embedding_groups": 2,
}
REFERENCES = ["a cab", "be", "bad deed"]


def sound(samples, seed):
    """A tone that wanders and swells, in noise and off centre, as 16-bit values."""
    draw, time = np.random.default_rng(seed), np.arange(samples) / 16000
    tone = np.sin(2 * np.pi * 900 * time + 40 * np.sin(2 * np.pi * 7 * time)) * np.sin(2 * np.pi * 3 * time)
    return np.round(32767 * (0.4 * tone + 0.02 * draw.standard_normal(samples) + 0.05)).astype(np.int16)


SOUNDS = [sound(9001, 0), sound(4321, 1), sound(17777, 2)]


def observe(model, processor):
    """Each sound alone. The gradients are those of the sum of the states' sines."""
    positions = model.wav2vec2.encoder.pos_conv_embed.conv
    torch.nn.utils.parametrize.remove_parametrizations(positions, "weight")
    passes, said = [], []
    for samples, reference in zip(SOUNDS, REFERENCES, strict=True):
        values = processor.feature_extractor(samples / 32768, sampling_rate=16000, return_tensors="pt")
        heard = model.wav2vec2(values.input_values, output_hidden_states=True)
        heard.last_hidden_state.sin().sum().backward()
        is_upper = "A" in processor.tokenizer.get_vocab()
        labels = processor.tokenizer(reference.upper() if is_upper else reference).input_ids
        result = model(values.input_values, labels=torch.tensor([labels]))
        passes.append({"logits": result.logits[0], "first_output": heard.hidden_states[1][0]})
        text = processor.tokenizer.decode(result.logits[0].argmax(1))
        said.append({"reference": reference, "text": text, "loss": result.loss.item()})
    tensors = {name: torch.cat([one[name] for one in passes]).detach() for name in passes[0]}
    return said, tensors | {
        "samples": torch.tensor(np.concatenate(SOUNDS)),
        "lengths": torch.tensor([len(samples) for samples in SOUNDS]),
        "position_gradient": positions.weight.grad,
        "projection_gradient": model.wav2vec2.feature_projection.projection.weight.grad,
    }


def write(name, letters, tokens, standardises, **settings):
    folder = HERE / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps({letter: i for i, letter in enumerate(letters)}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", **tokens)
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=standardises)
    processor = transformers.Wav2Vec2Processor(extractor, tokenizer)
    config = transformers.Wav2Vec2Config(
        vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, **TINY, **settings
    )
    torch.manual_seed(0)
    model = transformers.Wav2Vec2ForCTC(config).eval()
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    # Or one letter would win nearly every frame.
    values = extractor(SOUNDS[2] / 32768, sampling_rate=16000, return_tensors="pt").input_values
    model.lm_head.bias.data -= model(values).logits[0].mean(0).detach()
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    said, tensors = observe(model, processor)
    save_file(tensors, HERE / f"{name}.safetensors")
    return said


def as_first_published(folder):
    """With the older names and files, and without the masked frame, as facebook/wav2vec2-base-960h."""
    tensors = load_file(folder / "model.safetensors")
    del tensors["wav2vec2.masked_spec_embed"]
    for new, old in (("original0", "weight_g"), ("original1", "weight_v")):
        tensors = {name.replace(f"parametrizations.weight.{new}", old): one for name, one in tensors.items()}
    save_file(tensors, folder / "model.safetensors")
    processor = folder / "processor_config.json"
    extractor = json.loads(processor.read_text())["feature_extractor"]
    (folder / "preprocessor_config.json").write_text(json.dumps(extractor))
    processor.unlink()


results = {
    "base": write(
        "base", ["<pad>", "<s>", "</s>", "<unk>", *"|EABCD'"], {}, True, num_conv_pos_embeddings=16
    ),
    "large": write(
        "large",
        [*"abcde\u00e9|", "[UNK]", "[PAD]"],
        {"unk_token": "[UNK]", "pad_token": "[PAD]"},
        False,
        num_conv_pos_embeddings=7,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
        conv_bias=True,
    ),
}
as_first_published(HERE / "base")
(HERE / "golden.json").write_text(json.dumps(results) + "\n")
