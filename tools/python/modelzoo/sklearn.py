"""Estimators for scikit-learn, on any model for tables."""

from __future__ import annotations

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from modelzoo import _catalogue, _rows, _settings
from modelzoo._errors import InputError, warn
from modelzoo._labels import codes_of, free_name
from modelzoo._model import Model
from modelzoo._rows import Rows
from modelzoo._settings import Settings
from modelzoo._training import train

__all__ = ["Classifier", "Regressor"]

# `fit` itself says these.
_OWN_SETTINGS = ("data.target", "data.task", "data.row_weight", "data.id", "data.train", "data.valid")


class _Estimator(BaseEstimator):  # type: ignore[misc]
    model_: Model

    def __init__(self, name: str = "tabular.tabm", **settings: Any) -> None:
        self.name = name
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"name": self.name, **self._settings}

    def set_params(self, **params: Any) -> Self:
        """Any setting may be named. `fit` checks them."""
        self.name = params.pop("name", self.name)
        self._settings = self._settings | params
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _features(self, X: Any, reset: bool) -> Rows:
        """A frame keeps its columns' types. Anything else is numbers."""
        if _rows.has_names(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite="allow-nan")
        rows = dataclasses.replace(_rows.read(X), keeps_numbers=True)
        if reset:
            self._columns = rows.names
        elif _rows.has_names(X) and rows.names != self._columns:
            # scikit-learn checks only the names of frames, and only if they are texts.
            if sorted(rows.names) == sorted(self._columns):
                rows = rows.only([rows.names.index(name) for name in self._columns])
            elif not hasattr(X, "shape"):
                raise InputError(f"X has the columns {rows.names}, and fit had {self._columns}.")
        return rows.named(self._columns)

    def _fit(
        self, rows: Rows, labels: Any, sample_weight: Any, valid: tuple[Rows, Any] | None, settings: Settings
    ) -> Self:
        if rows.count < 3:
            raise InputError(f"{rows.count} sample(s) cannot be divided into training and validation.")
        if sample_weight is not None:
            weights = check_array(
                sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
            )
            if weights.shape != (rows.count,):
                raise InputError(f"sample_weight has the shape {weights.shape}, not ({rows.count},).")
            if not weights.any():
                raise InputError("sample_weight: every weight is zero.")
            settings["data.row_weight"] = [free_name("sample_weight", rows.names)]
            rows = rows.beside(_rows.of_columns(settings["data.row_weight"], [weights]), "sample_weight")
        columns = labels.reshape(len(labels), -1).T
        names = [free_name("y" if len(columns) == 1 else f"y{i}", rows.names) for i in range(len(columns))]
        target = dict(zip(names, columns, strict=True))
        progress = settings.pop("progress", False)
        self.model_ = train(self.name, rows, target, valid=valid, progress=progress, **settings)
        used = {field["name"] for field in self.model_.info["schemas"]["inputs"]}
        unused = [name for name in self._columns if name not in used]
        if unused and "data.ignore" not in settings and "data.group" not in settings:
            warn(
                f"left out as constant, ids or free text: {', '.join(unused)}. "
                "To keep one, name it in categorical."
            )
        return self

    def _whole_settings(self, task: str) -> Settings:
        given = _settings.gather(self._settings)
        arguments = {
            key: given.pop(key) for key in ("metrics", "output", "overwrite", "progress") if key in given
        }
        settings = _settings.expand(given, lambda: _catalogue.setting_keys(_catalogue.info(self.name)))
        for key in _OWN_SETTINGS:
            if key in settings:
                raise InputError(f"{key}: follows from the arguments of fit. Remove it.")
        return settings | arguments | {"data.task": task}

    def _validation(self, eval_set: Any) -> tuple[Rows, Any] | None:
        if eval_set is None:
            return None
        pairs = [eval_set] if isinstance(eval_set, tuple) else eval_set
        if len(pairs) != 1 or len(pairs[0]) != 2:
            raise InputError("eval_set: expected one (X, y), alone or in a list.")
        _rows.check_order(pairs[0][0], pairs[0][1], "the y of eval_set")
        return self._features(pairs[0][0], reset=False), np.asarray(pairs[0][1])

    def _require(self, X: Any, y: Any) -> None:
        _rows.check_order(X, y, "y")
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """`Classifier("tabular.tabm", max_epochs=20, optimizer__lr=0.01)`. `model_` is the trained model."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None) -> Self:
        """`eval_set` picks the best epoch. Without it, part of the data is held out for that."""
        self._require(X, y)
        rows = self._features(X, reset=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to learn.")
        settings = self._whole_settings("classification")
        self._name_classes_by_code(settings)
        if valid := self._validation(eval_set):
            valid = valid[0], codes_of(column_or_1d(valid[1]), self.classes_, "eval_set")
        self._fit(rows, codes, sample_weight, valid, settings)
        if self.model_.classes != list(range(len(self.classes_))):
            del self.model_
            raise InputError("trainer.init_from: that model has classes that y lacks. Use modelzoo.train.")
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.model_.predict_proba(self._features(X, reset=False), progress=False)

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        codes = self.model_.predict(self._features(X, reset=False), returns="numpy", progress=False)
        return np.asarray(self.classes_[codes])

    def _name_classes_by_code(self, settings: Settings) -> None:
        """The engine sees only the labels' places in `classes_`."""
        codes = {_settings.spell(label): code for code, label in enumerate(self.classes_.tolist())}
        codes |= {_settings.spell(int(c)): i for i, c in enumerate(self.classes_) if isinstance(c, float)}

        def code_of(key: str, label: str) -> int:
            if label not in codes:
                raise InputError(f"{key}: {label!r} names no class.")
            return codes[label]

        if settings.get("data.positive") not in (None, "auto"):
            settings["data.positive"] = code_of("data.positive", _settings.spell(settings["data.positive"]))
        elif len(self.classes_) == 2:
            settings["data.positive"] = 1  # As in scikit-learn's metrics.
        if items := _settings.items_of(settings.get("data.class_weights")):
            parts = [item.rpartition("=") for item in items if item != "none"]
            settings["data.class_weights"] = [
                f"{code_of('data.class_weights', label)}={weight}" if sign else weight
                for label, sign, weight in parts
            ]


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """As `Classifier`, for one number or several."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None) -> Self:
        """`eval_set` picks the best epoch. Without it, part of the data is held out for that."""
        self._require(X, y)
        rows = self._features(X, reset=True)
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        check_consistent_length(X, y)
        self._target_shape = y.shape[1:]
        settings = self._whole_settings("regression")
        if settings.get("predict.interval") not in (None, "none"):
            raise InputError("predict.interval: has no effect on predict. Give it to model_.predict.")
        return self._fit(rows, y, sample_weight, self._validation(eval_set), settings)

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        values = self.model_.predict(self._features(X, reset=False), returns="numpy", progress=False)
        return np.asarray(values).reshape(len(values), *self._target_shape)
