"""The reader of tokenizer.json against the `tokenizers` library, on tokenizers that it trains here."""

import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
import sentencepiece
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as splitters

sys.path.append(str(Path(__file__).parents[2] / "tools/bench"))
from tokenizers_part import DRIVER, differences, tokenize, untidy_lines

LETTERS = {
    "LATIN": "aeinrstouABE\u00e9\u00fc\u00c5",
    "CYRILLIC": "\u0430\u0435\u0438\u0439\u043d\u0442\u0451\u0414",
    "ARABIC": "\u0627\u0644\u0645\u0646\u064a\u0622\u064e",
    "DEVANAGARI": "\u0915\u0930\u0928\u093e\u093f\u094d\u0902",
    "CJK": "\u7684\u4e00\u662f\u4e0d\u4eba\u304c\ud55c",
}
draw = random.Random(0)
WORDS = {
    script: ["".join(draw.choices(letters, k=draw.randint(1, 7))) for _ in range(80)]
    for script, letters in LETTERS.items()
}
SPECIAL = ["<s>", "</s>", "<unk>"]
ADDED = [
    AddedToken("<mask>", lstrip=True, special=True),
    AddedToken("<sep>", rstrip=True, normalized=False),
    AddedToken("<sep>2", normalized=False),
    AddedToken("ae", single_word=True, normalized=False),
    AddedToken("Caf\u00e9"),
]
LINES = untidy_lines(WORDS, [*SPECIAL, *(token.content for token in ADDED), "CAF\u00c9"], 600)
INPUTS = [[line] for line in LINES] + [LINES[i : i + 2] for i in range(30)]
TRAINING = LINES[:60]  # So that much of the rest is unknown.
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
TEMPLATE = processors.TemplateProcessing(
    single="<s> $A </s>", pair="<s> $A </s> $B:1 </s>:1", special_tokens=[("<s>", 0), ("</s>", 1)]
)


def precompiled():
    """SentencePiece's own rules, which are the one field of a normaliser's message after its name."""
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a b"]), model_writer=written, model_type="char", minloglevel=2
    )
    rest = written.getvalue().split(b"nmt_nfkc\x12")[1]
    return normalizers.Precompiled(rest[3 : 3 + sum((rest[i] & 127) << (7 * i) for i in range(3))])


def trained(model, normalizer=None, splitter=None, processor=TEMPLATE, decoder=None, extra=(), **options):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.post_processor, tokenizer.decoder = processor, decoder
    trainer = getattr(trainers, f"{type(model).__name__}Trainer", trainers.BpeTrainer)
    size = 500 + len(extra) + len(options.get("initial_alphabet", []))
    tokenizer.train_from_iterator(
        TRAINING, trainer(vocab_size=size, special_tokens=[*SPECIAL, *extra], show_progress=False, **options)
    )
    description = json.loads(tokenizer.to_str())
    del description["added_tokens"][len(SPECIAL) :]  # The extra ones are ordinary tokens.
    if extra:
        description["model"]["byte_fallback"] = True
    tokenizer = Tokenizer.from_str(json.dumps(description))
    tokenizer.add_tokens(ADDED)
    return tokenizer


def word_piece(normalizer, splitter=None):
    return trained(
        models.WordPiece(unk_token="<unk>"),
        normalizer,
        splitter or splitters.BertPreTokenizer(),
        processors.BertProcessing(("</s>", 1), ("<s>", 0)),
        decoders.WordPiece(),
    )


def byte_level(splitter, processor):
    alphabet = splitters.ByteLevel.alphabet()
    return trained(models.BPE(), None, splitter, processor, decoders.ByteLevel(), initial_alphabet=alphabet)


def unigram(normalizer, splitter, **options):
    options.setdefault("decoder", decoders.Metaspace())
    return trained(models.Unigram(), normalizer, splitter, unk_token="<unk>", **options)


def pairs(normalizer=None, splitter=None, **options):
    return trained(models.BPE(unk_token="<unk>", fuse_unk=True), normalizer, splitter, **options)


KINDS = {
    "bert": lambda: word_piece(normalizers.BertNormalizer()),
    "bert_cased": lambda: word_piece(normalizers.BertNormalizer(lowercase=False)),
    "unaccented": lambda: word_piece(
        normalizers.Sequence([normalizers.NFKD(), normalizers.StripAccents(), normalizers.Lowercase()]),
        splitters.Whitespace(),
    ),
    "roberta": lambda: byte_level(
        splitters.ByteLevel(add_prefix_space=False),
        processors.RobertaProcessing(("</s>", 1), ("<s>", 0), add_prefix_space=False),
    ),
    "prefixed": lambda: byte_level(
        splitters.ByteLevel(), processors.Sequence([processors.ByteLevel(), TEMPLATE])
    ),
    "xlm_roberta": lambda: unigram(
        precompiled(), splitters.Sequence([splitters.WhitespaceSplit(), splitters.Metaspace()])
    ),
    "unigram_bytes": lambda: unigram(
        normalizers.Sequence([normalizers.Nmt(), normalizers.NFKC(), normalizers.Strip()]),
        splitters.Metaspace(prepend_scheme="first", split=False),
        extra=BYTES,
        decoder=decoders.Sequence([decoders.Metaspace(), decoders.ByteFallback()]),
    ),
    "nllb": lambda: pairs(
        normalizers.Sequence([precompiled(), normalizers.Replace(Regex(" {2,}"), " ")]),
        splitters.Metaspace(),
        decoder=decoders.Metaspace(),
    ),
    "pairs_bytes": lambda: pairs(
        normalizers.Sequence([normalizers.Prepend("\u2581"), normalizers.Replace(" ", "\u2581")]),
        extra=BYTES,
        decoder=decoders.Sequence(
            [
                decoders.Replace("\u2581", " "),
                decoders.ByteFallback(),
                decoders.Fuse(),
                decoders.Strip(" ", left=1),
            ]
        ),
    ),
    "affixed": lambda: trained(
        models.BPE(unk_token="<unk>"),
        normalizers.NFC(),
        splitters.Sequence([splitters.CharDelimiterSplit(" "), splitters.Digits(), splitters.Punctuation()]),
        decoder=decoders.BPEDecoder(),
        continuing_subword_prefix="@@",
        end_of_word_suffix="</w>",
    ),
}


def saved(tmp_path, description):
    file = tmp_path / "tokenizer.json"
    file.write_text(description if isinstance(description, str) else json.dumps(description))
    return file


@pytest.mark.parametrize("kind", KINDS)
def test_ids_offsets_and_texts_are_those_of_the_library(tmp_path, kind):
    assert differences(saved(tmp_path, KINDS[kind]().to_str()), INPUTS)[:3] == []


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize(
    "behavior", ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
)
def test_each_way_to_split(tmp_path, behavior, invert):
    tokenizer = word_piece(None, splitters.Split(Regex(r"[\sae]|\p{Han}+"), behavior, invert))
    assert differences(saved(tmp_path, tokenizer.to_str()), INPUTS[:100])[:3] == []


def test_spans_stay_right_after_a_dropped_first_character(tmp_path):
    file = saved(tmp_path, KINDS["xlm_roberta"]().to_str())
    plain, shifted = tokenize(file, [["tone rest"], ["\x01tone rest"]])
    assert shifted["ids"] == plain["ids"]
    assert shifted["spans"][1:-1] == [[begin + 1, end + 1] for begin, end in plain["spans"][1:-1]]


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm_roberta", "nllb"])
def test_a_huge_word_is_cut_as_the_library_does(tmp_path, kind):
    tokenizer = KINDS[kind]()
    words = [
        "".join(random.Random(0).choices("einrst", k=200_000)),
        "a" + "\u0323\u0301" * 20_000,
        " " * 99_999,
    ]
    found = tokenize(saved(tmp_path, tokenizer.to_str()), [[word] for word in words])
    assert [line["ids"] == tokenizer.encode(word).ids for line, word in zip(found, words, strict=True)] == [
        True
    ] * 3


SMALL = {"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}}


def test_the_second_format(tmp_path):
    """As version 1.0 of the library writes it."""
    description = {
        "version": "2.0",
        "role_to_token": None,
        "added_tokens": [{"content": "</s>", "control": False, "id": 4, "special": True}],
        "piece_normalizer": {"type": "PrefixSpace"},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": {"pattern": " ?\\w+", "syntax": "fancy_regex"}},
        },
        "post_processor": {"type": "TemplateProcessing", "single": [{"seq": "A"}, {"ids": [4]}]},
        "decoder": {"type": "ByteLevel"},
        "model": SMALL["model"] | {"byte_level": True, "vocab": {"a": 0, "b": 1, "ab": 2, "\u0120": 3}},
    }
    (found,) = tokenize(saved(tmp_path, description), [["ab ba"]])
    assert (found["ids"], found["decoded"]) == ([3, 2, 3, 1, 0, 4], " ab ba")


def replacing(expression):
    return {"normalizer": {"type": "Replace", "pattern": {"Regex": expression}, "content": "a"}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": "3.0"}, "version is '3.0', which zoo does not implement"),
        ({"pre_tokenizer": {"type": "UnicodeScripts"}}, "pre_tokenizer is 'UnicodeScripts'"),
        ({"normalizer": {"type": "Sequence", "normalizers": [{"type": "New"}]}}, "normalizers[0] is 'New'"),
        ({"normalizer": {"type": "NFC", "strict": True}}, "normalizer.strict is 'true'"),
        ({"decoder": {"type": "CTC"}}, "decoder is 'CTC'"),
        ({"sampler": {"alpha": 0.1}}, "sampler.alpha"),
        ({"model": SMALL["model"] | {"dropout": 0.1}}, "model.dropout"),
        ({"model": SMALL["model"] | {"type": "WordLevel"}}, "model is 'WordLevel'"),
        ({"model": SMALL["model"] | {"merges": ["b a"]}}, "need 'ba'"),
        ({"model": SMALL["model"] | {"merges": [["a"]]}}, "not a pair"),
        ({"model": SMALL["model"] | {"vocab": {"a": 0, "b": 0}}}, "to two tokens"),
        ({"model": SMALL["model"] | {"vocab": {"a": 2**40}}}, "the limit"),
        ({"model": {"type": "Unigram", "vocab": [["a"]]}}, "without its id or score"),
        ({"model": {"type": "Unigram", "vocab": [["a", -1]], "unk_id": 1}}, "outside the vocabulary"),
        ({"model": {"type": "Unigram", "vocab": [["a", -1]]}}, "can neither spell 'b'"),
        ({"post_processor": {"type": "BertProcessing", "cls": ["x", 9], "sep": ["a", 0]}}, "outside"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/////wAA"}}, "damaged"),
        (replacing("("), "Regex is '('"),
        (replacing("^"), "Regex is '^'"),
        (json.dumps(SMALL)[:-9], "is not JSON from byte"),
        ("[" * 100, "nested over 32"),
        ("{}", "has no tokens"),
    ],
)
def test_what_is_not_implemented_or_damaged_is_named(tmp_path, change, message):
    file = saved(tmp_path, change if isinstance(change, str) else SMALL | change)
    done = subprocess.run([DRIVER, file], input='["ab"]\n', capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
