"""Labels, as the estimators pass them on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelzoo._errors import InputError


def codes_of(labels: Any, classes: NDArray[Any], argument: str) -> NDArray[np.intp]:
    """Each label's place among the sorted `classes`."""
    if not (is_known := np.isin(labels, classes)).all():
        label = np.asarray(labels)[~is_known][:1].tolist()[0]
        raise InputError(f"{argument} has the label {label!r}, which the training data lacks.")
    return np.asarray(np.searchsorted(classes, labels))


def free_name(name: str, taken: list[str]) -> str:
    folded = {other.casefold() for other in taken}
    while name in folded:
        name += "_"
    return name
