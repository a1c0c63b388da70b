"""A multilingual translator's languages, chosen for each call."""

import json
from pathlib import Path

import modelzoo
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::modelzoo.ZooWarning")
FOLDER = Path(__file__).parents[1] / "plugins/pretrained"


def test_each_call_names_its_languages():
    golden = json.loads((FOLDER / "translators.json").read_text())["nllb"]["lines"][0]
    model = modelzoo.load(FOLDER / "nllb", beam_size=1, max_length=12, protect="none")
    found = model.predict(
        [golden["source"]], source_language="fra_Latn", target_language="deu_Latn", returns="pandas"
    )
    assert list(found["tokens"][0]) == golden["tokens"]
    with pytest.raises(modelzoo.InputError, match="Did you mean 'deu_Latn'"):
        model.predict(["a dog"], source_language="fra_Latn", target_language="de")
    with pytest.raises(modelzoo.InputError, match="must be told both languages"):
        model.predict(["a dog"])
