"""Release 0.1 stored T5's and Whisper's vocabularies in forms of its own, which are converted when read."""

import io
import unicodedata

import pytest
import sentencepiece
from test_tokenizer import LINES, WORDS, tokenize
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

TIDY = [unicodedata.normalize("NFC", " ".join(line.split())) for line in LINES[::3]]


class RawText(bytes):
    """Whisper's tokens were texts that need not be UTF-8."""


def cbor(value):
    def head(kind, number):
        return bytes([32 * kind + 26]) + number.to_bytes(4, "big")

    match value:
        case int():
            return head(0, value) if value >= 0 else head(1, -1 - value)
        case str():
            return cbor(RawText(value.encode()))
        case bytes():
            return head(3 if isinstance(value, RawText) else 2, len(value)) + value
        case list():
            return head(4, len(value)) + b"".join(map(cbor, value))
    return head(5, len(value)) + b"".join(cbor(key) + cbor(item) for key, item in value.items())


def encoded(tmp_path, description, lines):
    (tmp_path / "old.vocabulary").write_bytes(b"\xd9\xd9\xf7" + cbor(description))
    return tokenize(tmp_path / "old.vocabulary", [[line] for line in lines])


@pytest.mark.parametrize("options", [{}, {"byte_fallback": True}, {"model_type": "bpe"}])
def test_t5s_cuts_as_sentencepiece_does(tmp_path, options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TIDY),
        model_writer=model,
        vocab_size=450,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **options,
    )
    cutter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    lines = [*TIDY, "a \ufb01ne \u2603\u2603 </s> <unk>"]
    old = {"pieces": model.getvalue(), "size": 500, "start": 1, "added": {"<extra_id_0>": 499}}
    *found, gap = encoded(tmp_path, old, [*lines, "to <extra_id_0> rest"])
    # Cuts of equal score, as "a" "aa" and "aa" "a", may come out either way.
    assert [sorted(line["ids"]) for line in found] == [sorted(ids) for ids in cutter.encode(lines)]
    assert [line["decoded"] for line in found[:-1]] == [
        " ".join(cutter.decode(ids).replace(" \u2047 ", "").split()) for ids in cutter.encode(TIDY)
    ]
    assert gap == {
        "ids": [*cutter.encode("to"), 499, *cutter.encode("rest")],
        "decoded": "to <extra_id_0> rest",
    }


def test_whispers_cuts_as_the_library_does(tmp_path):
    library = Tokenizer(models.BPE())
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    words = [word for script in WORDS.values() for word in script]
    library.train_from_iterator(words, trainers.BpeTrainer(vocab_size=300, initial_alphabet=alphabet))
    hidden = [byte for byte in range(256) if chr(byte) not in alphabet]
    tokens = [
        RawText(ord(c) if ord(c) < 256 else hidden[ord(c) - 256] for c in library.id_to_token(i))
        for i in range(300)
    ]
    lines = [*TIDY, "<|endoftext|>"]
    found = encoded(tmp_path, {"tokens": tokens, "size": 320, "end": 300, "unknown": -1}, lines)
    assert found == [{"ids": library.encode(line).ids, "decoded": line} for line in lines]
