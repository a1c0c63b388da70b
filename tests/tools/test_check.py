"""`zoo check` passes every registered model, and fails sabotaged ones for the right reason."""

import pytest


def test_every_registered_model_conforms(zoo):
    # These differ from another only in what `reduced` replaces.
    alike = (
        "asr.whisper_base",
        "asr.whisper_small",
        "asr.whisper_large_v3_turbo",
        "nmt.transformer_big",
        "nmt.flan_t5_base",
        "nmt.madlad_3b",
        "nmt.m2m100_418m",
        "qe.pretrained_xlmr",
    )
    families = {}
    for model in zoo("list", "--json").json():
        if model["name"] not in alike:
            families.setdefault(model["family"], []).append(model["name"])
    families["toy"] = ["toy.sound"]
    assert len(families) > 5
    # A command for each family, since one for all could reach the fixture's time limit on a busy machine.
    for names in families.values():
        assert len(zoo("check", *names, "--json").json()) == 5 * len(names)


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
