"""Writes these tests' tiny encoders, and what transformers, sentence-transformers and COMET make of them.

Run it with `pip install unbabel-comet`, which needs transformers 4, and then once more with the argument
`similarity` and `pip install sentence-transformers`.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import torch
import transformers
import yaml
from safetensors.torch import save_file
from tokenizers import Tokenizer, implementations, normalizers, processors

HERE = Path(__file__).parent
PAIRS = [
    ("We buy two red chairs today.", "Wir kaufen heute zwei rote Stühle."),
    ("Children often paint small boats!", "孩子们经常画小船。"),
    ("They need ten books, not five.", "Sie brauchen Lampen"),
    ("Hello", "Привет, мир"),
]
TEXT = [text for pair in PAIRS for text in pair] + ["abcdefghijklmnopqrstuvwxyzäöüß ABKLS 0123456789"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
MARKERS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


def learn_tokenizer(kind):
    if kind == "bert":
        tokenizer = implementations.BertWordPieceTokenizer()
        tokenizer.train_from_iterator(TEXT, vocab_size=140, min_frequency=1)
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
        return tokenizer
    if kind == "roberta":
        tokenizer = implementations.ByteLevelBPETokenizer()
        tokenizer.train_from_iterator(TEXT, vocab_size=290, min_frequency=1, special_tokens=MARKERS)
    else:
        tokenizer = implementations.SentencePieceUnigramTokenizer()
        tokenizer.train_from_iterator(TEXT * 2, vocab_size=130, special_tokens=MARKERS, unk_token="<unk>")
        tokenizer.normalizer = normalizers.NFKC()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return tokenizer


def randomise(module):
    """Biases and norms too, which start as 0 and 1."""
    with torch.no_grad():
        for name, weight in module.named_parameters():
            weight.normal_(1 if name.endswith(("Norm.weight", "gamma")) else 0, 0.3)


def write_encoder(kind, model_class, states):
    folder, tokenizer = HERE / kind, learn_tokenizer(kind)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=tokenizer.get_vocab_size(), max_position_embeddings=100, **SIZES
    )
    config.type_vocab_size = 2 if kind == "bert" else 1
    model = model_class.from_config(config).eval()
    randomise(model)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    for index, (source, translation) in enumerate(PAIRS):
        encoding = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(source, translation)
        inputs = {"input_ids": encoding.ids} | (
            {"token_type_ids": encoding.type_ids} if kind == "bert" else {}
        )
        output = model.base_model(**{name: torch.tensor([ids]) for name, ids in inputs.items()})
        states[f"{kind}/{index}"] = output.last_hidden_state[0].detach()


def write_comet(name, model_class, **settings):
    import pytorch_lightning

    folder = HERE / name
    model = model_class(pretrained_model=str(HERE / "xlm-roberta"), hidden_sizes=[12, 6], **settings)
    randomise(model)
    samples = [{"src": source, "mt": translation} for source, translation in PAIRS]
    scores = model.predict(samples, gpus=0, num_workers=0, progress_bar=False).scores
    hparams = dict(model.hparams) | {"pretrained_model": "tiny/xlm-roberta"}
    for stored in (model.hparams, model._hparams_initial):
        stored["pretrained_model"] = hparams["pretrained_model"]
    with tempfile.TemporaryDirectory() as scratch:
        trainer = pytorch_lightning.Trainer(default_root_dir=scratch, logger=False)
        trainer.strategy.connect(model)
        trainer.save_checkpoint(folder / "checkpoints/model.ckpt")
    (folder / "hparams.yaml").write_text(yaml.dump(hparams))
    return scores


def write_models():
    from comet.models import ReferencelessRegression, UnifiedMetric

    torch.manual_seed(0)
    states = {}
    write_encoder("bert", transformers.AutoModel, states)
    write_encoder("roberta", transformers.AutoModelForMaskedLM, states)
    write_encoder("xlm-roberta", transformers.AutoModelForMaskedLM, states)
    save_file(states, HERE / "states.safetensors")
    return {
        "pairs": PAIRS,
        "comet_referenceless": write_comet(
            "comet_referenceless", ReferencelessRegression, final_activation="Sigmoid"
        ),
        "comet_unified": write_comet(
            "comet_unified", UnifiedMetric, input_segments=["mt", "src"], word_layer=2, layer_norm=False
        ),
    }


def write_similarity():
    from sentence_transformers import SentenceTransformer, models

    golden = json.loads((HERE / "golden.json").read_text())
    for mode in ("cls", "mean"):
        encoder = models.Transformer(str(HERE / "bert"))
        model = SentenceTransformer(modules=[encoder, models.Pooling(SIZES["hidden_size"], mode)])
        sources, translations = (model.encode(list(side)) for side in zip(*PAIRS, strict=True))
        golden[mode] = model.similarity_pairwise(sources, translations).tolist()
    with tempfile.TemporaryDirectory() as scratch:
        model.save(scratch)
        shutil.copy(f"{scratch}/modules.json", HERE / "bert")
        shutil.copytree(f"{scratch}/1_Pooling", HERE / "bert/1_Pooling", dirs_exist_ok=True)
    return golden


if __name__ == "__main__":
    results = write_similarity() if sys.argv[1:] == ["similarity"] else write_models()
    (HERE / "golden.json").write_text(json.dumps(results, ensure_ascii=False) + "\n")
