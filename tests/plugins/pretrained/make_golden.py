"""Has transformers write the tiny checkpoints and the expected results beside this file.

Run it with the Python of `tools/dev bench inference`.
"""

import hashlib
import io
import json
import os
import random
import shutil
from pathlib import Path

import sentencepiece
import soundfile
import torch
import transformers
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

HERE = Path(__file__).parent
LIBRISPEECH = Path(os.environ.get("ZOO_DATA_DIR", HERE.parents[3] / "shared/data")) / "speech/librispeech"
LINES = ["the cat sat on a mat", "a dog", "zebras qu\u00e9 ran", "on and on " * 12 + "the dog ran"]
REAL_LINES = [
    "The house is wonderful.",
    "translate English to French: How old are you?",
    "We sell 3 caf\u00e9s \u2603 today.",
]
TINY = {"vocab_size": 48, "d_model": 16, "eos_token_id": 1}


def pieces(seed, words):
    draw, model = random.Random(seed), io.BytesIO()
    text = (" ".join(draw.choices(words.split(), k=9)) for _ in range(200))
    options = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "normalization_rule_name": "identity"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=text,
        model_writer=model,
        vocab_size=22,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def translations(model, tokenizer, lines, **options):
    results = []
    for line in lines:
        ids = (
            model.eval()
            .generate(**tokenizer(line, return_tensors="pt"), num_beams=1, **options)[0]
            .tolist()[1:]
        )
        ids = ids[: [*ids, model.config.eos_token_id].index(model.config.eos_token_id)]
        results.append(
            {
                "source": line,
                "tokens": ids,
                "text": " ".join(tokenizer.decode(ids, skip_special_tokens=True).split()),
            }
        )
    return results


def shaken(model):
    """Fresh weights give one token over and over, whatever they are asked."""
    for name, weight in model.named_parameters():
        if "embed_positions" not in name:
            weight.data += torch.randn_like(weight) * (0.1 if weight.dim() == 1 else 0.4)
    return model


def marian():
    folder = HERE / "marian"
    folder.mkdir(exist_ok=True)
    names = {"source.spm": "the cat sat on a mat dog and ran", "target.spm": "die katze hund und lief auf"}
    tokens = set()
    for name, words in names.items():
        (folder / name).write_bytes(pieces(0, words))
        cutter = sentencepiece.SentencePieceProcessor(str(folder / name))
        tokens |= set(cutter.id_to_piece(list(range(3, len(cutter)))))
    listed = ["</s>", "<unk>", ">>fra<<", *sorted(tokens), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(listed)}))
    tokenizer = transformers.MarianTokenizer(*(str(folder / name) for name in (*names, "vocab.json")))
    pad = len(listed) - 1
    sizes = {
        f"{side}_{key}": value
        for side in ("encoder", "decoder")
        for key, value in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 24))
    }
    ids = {
        "vocab_size": len(listed),
        "eos_token_id": 0,
        "pad_token_id": pad,
        "decoder_start_token_id": pad,
        "forced_eos_token_id": None,
    }
    config = transformers.MarianConfig(
        **TINY | ids, **sizes, activation_function="swish", scale_embedding=True, max_position_embeddings=256
    )
    while True:  # Most random models repeat one token, which would check next to nothing.
        model = shaken(transformers.MarianMTModel(config))
        model.final_logits_bias.normal_(std=0.2)
        for name, weight in model.named_parameters():
            weight.data *= 0.15 if "shared" in name else 0.5 if "out_proj" in name else 1
        options = {"max_new_tokens": 12, "min_new_tokens": 1, "suppress_tokens": [pad]}
        results = translations(model, tokenizer, [*LINES, ">>fra<< a dog"], **options)
        if (
            len({r["text"] for r in results}) == len(results)
            and len({t for r in results for t in r["tokens"]}) > 6
        ):
            break
    model.save_pretrained(folder)
    state = {name: value for name, value in model.state_dict().items() if "embed_positions" not in name}
    torch.save(state, HERE / "marian_zipped.bin")
    torch.save(state, HERE / "marian_legacy.bin", _use_new_zipfile_serialization=False)
    return results


def t5():
    """Gated, untied, with heads that do not share the width, and with only a tokenizer.json."""
    folder = HERE / "t5"
    shutil.rmtree(folder, ignore_errors=True)
    cutter = sentencepiece.SentencePieceProcessor(model_proto=pieces(1, "the cat sat on a mat dog and ran"))
    tokenizer = transformers.T5Tokenizer(
        vocab=[(cutter.id_to_piece(i), cutter.get_score(i)) for i in range(len(cutter))], extra_ids=2
    )
    sizes = {
        "d_kv": 4,
        "num_heads": 3,
        "d_ff": 24,
        "num_layers": 2,
        "num_decoder_layers": 1,
        "decoder_start_token_id": 0,
    }
    options = {
        "feed_forward_proj": "gated-gelu",
        "tie_word_embeddings": False,
        "relative_attention_num_buckets": 8,
        "relative_attention_max_distance": 20,
    }
    model = shaken(
        transformers.T5ForConditionalGeneration(
            transformers.T5Config(**TINY | {"vocab_size": len(tokenizer)}, **sizes, **options)
        )
    )
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return translations(model, tokenizer, LINES, max_new_tokens=12, suppress_tokens=[0])


def t5_small():
    name = "google-t5/t5-small"
    lines = [
        line if line.startswith("translate") else f"translate English to German: {line}"
        for line in REAL_LINES
    ]
    model = transformers.T5ForConditionalGeneration.from_pretrained(name)
    results = translations(model, transformers.AutoTokenizer.from_pretrained(name), lines, max_new_tokens=40)
    return [result | {"source": line} for result, line in zip(results, REAL_LINES, strict=True)]


def whisper_tiny():
    """Hashes of the tokens, with and without timestamps, since the texts are LibriSpeech's."""
    name = "openai/whisper-tiny"
    clips = [soundfile.read(file)[0] for file in sorted((LIBRISPEECH / "test-clean").rglob("*.flac"))]
    features = transformers.WhisperFeatureExtractor.from_pretrained(name)(
        clips, sampling_rate=16000, return_tensors="pt"
    )
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name)
    results = {}
    for timed in (False, True):
        rows = model.generate(features.input_features, return_timestamps=timed).tolist()
        texts = [[token for token in row if token < 50257] for row in rows]
        results[str(timed).lower()] = [hashlib.sha256(str(text).encode()).hexdigest()[:12] for text in texts]
    return results | {"ends": [round((max(row) - 50364) * 0.02, 2) for row in rows]}


def english():
    listed = (
        "one two three six nine ten twelve fifteen twenty forty ninety hundred thousand million oh zero "
        "first second fifth twentieth sixties hundreds millionth and and point double triple minus plus "
        "dollars pound cents per cent percent 5 12 3.5 1,000 $7 0.50 2nd 1 a half the cat Mr. won't it's "
        "he'd been um (aside) [noise] colour caf\u00e9 Stra\u00dfe U.S. 20% ma'am they've well-known"
    )
    words = listed.split()
    draw, normalise = random.Random(0), EnglishTextNormalizer({"colour": "color"})
    texts = [" ".join(draw.choices(words[: 44 if i % 2 else None], k=draw.randint(1, 8))) for i in range(500)]
    texts += [
        "two and a half million",
        "nineteen eighty four",
        "five dollars and seven cents",
        "one hundred and one",
    ]
    (HERE / "english.tsv").write_text("".join(f"{text}\t{normalise(text).strip()}\n" for text in texts))


torch.manual_seed(0)
torch.set_grad_enabled(False)
english()
results = {make.__name__: make() for make in (marian, t5, t5_small, whisper_tiny)}
(HERE / "golden.json").write_text(
    "{\n" + ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in results.items()) + "\n}\n"
)
