"""The package of this checkout, on the build's engine."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PACKAGES = Path(__file__).resolve().parents[2] / "tools/python"
sys.path.insert(0, str(PACKAGES))


@pytest.fixture(scope="module", autouse=True)
def environment(module_zoo):
    if module_zoo.sanitized:
        pytest.skip("Python cannot load a sanitizer's build")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CUDA_VISIBLE_DEVICES", "ZOO_CACHE_DIR", "XDG_DATA_HOME"):
            patch.setenv(name, module_zoo.env[name])
        patch.setenv("PYTHONPATH", str(PACKAGES), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def customers():
    """Of each type that a frame may hold. Whether one `left` follows from several of them."""
    random, rows = np.random.default_rng(0), 3000
    hours = pd.to_timedelta(random.integers(0, 9000, rows), "h")
    frame = pd.DataFrame(
        {
            "spend": random.gamma(2, 30, rows),
            "score": random.standard_normal(rows, np.float32),
            "meter": 1e9 + random.standard_normal(rows),
            "visits": pd.array(random.integers(0, 9, rows), "Int64"),
            "shop, main": pd.Categorical(random.choice([10, 20, 30, 40], rows)),
            "plan": random.choice(["basic", "plus", "größte"], rows),
            "is_new": pd.array(random.random(rows) < 0.5, "boolean"),
            "joined": pd.Timestamp("2024-01-01", tz="Europe/Oslo") + hours,
        },
        index=[f"customer {number}" for number in random.permutation(rows)],
    )
    risk = frame["score"] + 2 * (frame["shop, main"] == 20) - frame["is_new"] - (frame["plan"] == "plus")
    frame["left"] = (risk > 0).astype(bool)
    for name in ("spend", "visits", "shop, main", "plan", "is_new", "joined"):
        frame.loc[random.random(rows) < 0.03, name] = None
    return frame
