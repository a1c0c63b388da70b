"""`zoo check` passes every registered model, and fails sabotaged ones for the right reason."""

import pytest


def test_every_registered_model_conforms(zoo):
    names = [model["name"] for model in zoo("list", "--json").json() if model["family"] != "toy"]
    # These differ from another only in what `reduced` replaces.
    names = [
        name for name in names if name not in ("asr.whisper_base", "asr.whisper_small", "nmt.transformer_big")
    ]
    assert names
    results = zoo("check", *names, "toy.sound", "--json").json()
    assert len(results) == 5 * (len(names) + 1)


@pytest.mark.parametrize(
    ("name", "check", "detail"),
    [
        ("toy.detached", "the loss falls", "the gradient is zero"),
        ("toy.unsaved_buffer", "saving keeps predictions", "after saving and loading"),
        ("toy.unseeded", "resume is exact", "other weights"),
        ("toy.padding_leak", "batch size does not matter", "Does padding leak?"),
    ],
)
def test_a_sabotaged_model_fails(zoo, name, check, detail):
    first_failure = next(
        result for result in zoo("check", name, "--json", code=1).json() if not result["passed"]
    )
    assert first_failure["check"] == check
    assert detail in first_failure["detail"]
