import pytest

TINY = {
    "model__width": 32,
    "model__heads": 2,
    "model__feed_forward": 64,
    "model__encoder_layers": 1,
    "model__decoder_layers": 1,
}


@pytest.fixture
def tiny():
    """Flags for a network that trains in no time."""
    return dict(TINY)


@pytest.fixture(scope="module")
def translator(module_zoo):
    """A Zoo whose folder holds `run`, which has learnt the demo. Tests must leave it unchanged."""
    flags = TINY | {"model__width": 48, "model__dropout": 0, "trainer__max_steps": 600, "threads": 1}
    module_zoo("train", "nmt.transformer_small", "--demo", "-o", "run", **flags)
    return module_zoo
