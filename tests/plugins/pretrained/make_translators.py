"""Has transformers write tiny BART, M2M100, NLLB and MADLAD checkpoints, and translators.json.

Run it with the Python of `tools/dev bench inference`.
"""

import io
import json
import random
import shutil
from pathlib import Path

import sentencepiece
import tokenizers
import torch
import transformers
from safetensors.torch import load_file, save_file

HERE = Path(__file__).parent
WORDS = ["the", "cat", "sat", "on", "a", "mat", "dog", "and", "ran"]
TEXT = [" ".join(random.Random(i).choices(WORDS, k=9)) for i in range(200)]
LINES = ["the cat sat on a mat", "a dog", "on and on " * 5 + "the dog ran"]
MARKERS = ["<s>", "<pad>", "</s>", "<unk>"]
MOST_TOKENS = 12
SIZES = {"d_model": 16, "max_position_embeddings": 64} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 24))
}


def pieces(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT),
        model_writer=model,
        hard_vocab_limit=False,
        minloglevel=2,
        normalization_rule_name="identity",
        **options,
    )
    return model.getvalue()


def byte_pairs(splitter):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = splitter
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=30, special_tokens=MARKERS, show_progress=False)
    tokenizer.train_from_iterator(TEXT, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return {"vocab": model["vocab"], "merges": [tuple(pair) for pair in model["merges"]]}


def results_of(model, encode, encode_target, opening):
    """Greedy tokens with the sum of their log-probabilities, and the loss of each line as its own target."""
    lines, losses = [], []
    for line in LINES:
        source = torch.tensor([encode(line)])
        ids = model.generate(
            source,
            max_new_tokens=len(opening) + MOST_TOKENS + 1,
            min_new_tokens=len(opening) + 1,
            forced_bos_token_id=opening[0] if opening else None,
        )[0, 1:].tolist()
        has_ended = ids[-1] == model.config.eos_token_id
        scored = torch.tensor([ids if has_ended else ids[:-1]])
        scores = model(source, labels=scored).logits.log_softmax(2).gather(2, scored[..., None])
        lines.append({"source": line, "tokens": ids[:-1], "score": scores[0, len(opening) :].sum().item()})
        labels = torch.tensor([encode_target(line)])
        losses += [model(source, labels=labels).loss.item()] * labels.numel()
    return {"lines": lines, "loss": sum(losses) / len(losses)}


def written(folder, make_model, encode, encode_target, opening, suppressed):
    while True:  # Most random models repeat one token, which would check next to nothing.
        model = make_model().eval()
        for name, weight in model.named_parameters():
            weight.data += torch.randn_like(weight) * (0.1 if weight.dim() == 1 or "shared" in name else 0.4)
        model.generation_config.suppress_tokens = suppressed
        model.generation_config.forced_eos_token_id = None
        results = results_of(model, encode, encode_target, opening)
        tokens = [tuple(line["tokens"]) for line in results["lines"]]
        if len(set(tokens)) == len(tokens) and len({token for line in tokens for token in line}) > 5:
            model.save_pretrained(folder)
            return results


def bart(folder):
    tokenizer = transformers.BartTokenizer(
        **byte_pairs(tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False))
    )
    tokenizer.save_pretrained(folder)
    config = transformers.BartConfig(vocab_size=len(tokenizer), **SIZES, forced_eos_token_id=None)

    def make_model():
        model = transformers.BartForConditionalGeneration(config)
        model.final_logits_bias.normal_(std=0.2)
        model.generation_config.forced_bos_token_id = 0
        return model

    return written(folder, make_model, tokenizer.encode, tokenizer.encode, [0], [1])


def between_languages(folder, tokenizer, size, source, target):
    tokenizer.save_pretrained(folder)
    tokenizer.src_lang, tokenizer.tgt_lang = source, target
    config = transformers.M2M100Config(vocab_size=size, **SIZES)

    def encode_target(line):
        return tokenizer(text_target=line).input_ids

    return written(
        folder,
        lambda: transformers.M2M100ForConditionalGeneration(config),
        lambda line: tokenizer(line).input_ids,
        encode_target,
        encode_target("a")[:1],
        [1],
    )


def m2m100(folder):
    model = folder / "sentencepiece.bpe.model"
    model.write_bytes(pieces(model_type="bpe", vocab_size=28))
    cutter = sentencepiece.SentencePieceProcessor(str(model))
    listed = [*MARKERS, *sorted(cutter.id_to_piece(list(range(3, len(cutter)))))]
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(listed)}))
    tokenizer = transformers.M2M100Tokenizer(str(folder / "vocab.json"), str(model))
    results = between_languages(folder, tokenizer, len(listed) + 108, "fr", "de")
    for name in ("tokenizer_config.json", "added_tokens.json"):  # They only list the languages, at length.
        (folder / name).unlink(missing_ok=True)
    return results


def nllb(folder):
    tokenizer = transformers.NllbTokenizer(
        **byte_pairs(tokenizers.pre_tokenizers.Metaspace()),
        extra_special_tokens=["deu_Latn", "eng_Latn", "fra_Latn", "zho_Hans", "zho_Hant"],
    )
    return between_languages(folder, tokenizer, len(tokenizer) + 2, "fra_Latn", "deu_Latn")


def madlad(folder):
    """Its ids are SentencePiece's, and its one embedding is stored as the decoder's."""
    ids = {"unk_id": 0, "bos_id": 1, "eos_id": 2}
    model = pieces(vocab_size=285, byte_fallback=True, user_defined_symbols=["<2de>", "<2fr>"], **ids)
    (folder / "spiece.model").write_bytes(model)
    cutter = sentencepiece.SentencePieceProcessor(model_proto=model, add_eos=True)
    config = transformers.T5Config(
        vocab_size=len(cutter),
        d_model=16,
        d_kv=4,
        num_heads=3,
        d_ff=24,
        num_layers=1,
        decoder_start_token_id=0,
        pad_token_id=1,
        eos_token_id=2,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
    )

    def make_model():
        model = transformers.T5ForConditionalGeneration(config)
        model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn_like(model.lm_head.weight))
        return model

    results = written(folder, make_model, lambda line: cutter.encode(f"<2de> {line}"), cutter.encode, [], [0])
    tensors = load_file(folder / "model.safetensors")
    tensors["decoder.embed_tokens.weight"] = tensors.pop("shared.weight")
    save_file(tensors, folder / "model.safetensors")
    return results


torch.manual_seed(0)
torch.set_grad_enabled(False)
golden = []
for make in (bart, m2m100, nllb, madlad):
    shutil.rmtree(HERE / make.__name__, ignore_errors=True)
    (HERE / make.__name__).mkdir()
    golden.append(f'"{make.__name__}": {json.dumps(make(HERE / make.__name__))}')
(HERE / "translators.json").write_text("{\n" + ",\n".join(golden) + "\n}\n")
