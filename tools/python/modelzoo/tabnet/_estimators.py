"""TabNetClassifier and TabNetRegressor."""

from __future__ import annotations

import dataclasses
import json
import os
import sys
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from modelzoo import _model, _rows, _scratch
from modelzoo._errors import InputError
from modelzoo._labels import codes_of
from modelzoo._model import Model, StrPath
from modelzoo._rows import Rows
from modelzoo._settings import Settings
from modelzoo._training import train
from modelzoo.tabnet import _arguments, _metrics
from modelzoo.tabnet._arguments import refuse

_ROWS_FOR_IDLE_VALIDATION = 256
_PARAMETERS = "model_params.json"
_CHECKPOINT = "checkpoint/"


class _StepMasks(Mapping[int, NDArray[Any]]):
    def __getitem__(self, step: int) -> NDArray[Any]:
        raise refuse("explain", "It gives the masks of all steps together, and not each step's.")

    def __iter__(self) -> Iterator[int]:
        return iter(self[0])

    def __len__(self) -> int:
        return len(self[0])


class History(dict[str, list[float]]):
    """Each epoch's `loss`, `lr` and scores."""

    @property
    def history(self) -> dict[str, list[float]]:
        return self


@dataclasses.dataclass(repr=False, eq=False)
class _TabNet(BaseEstimator):  # type: ignore[misc]
    n_d: int = 8
    n_a: int = 8
    n_steps: int = 3
    gamma: float = 1.3
    cat_idxs: list[int] = dataclasses.field(default_factory=list)
    cat_dims: list[int] = dataclasses.field(default_factory=list)
    cat_emb_dim: int | list[int] = 1
    n_independent: int = 2
    n_shared: int = 2
    epsilon: float = 1e-15
    momentum: float = 0.02
    lambda_sparse: float = 1e-3
    seed: int = 0
    clip_value: float | None = 1
    verbose: int = 1
    optimizer_fn: Any = None  # Adam.
    optimizer_params: dict[str, Any] = dataclasses.field(default_factory=lambda: {"lr": 2e-2})
    scheduler_fn: Any = None
    scheduler_params: dict[str, Any] = dataclasses.field(default_factory=dict)
    mask_type: str = "sparsemax"
    input_dim: int | None = None
    output_dim: int | None = None
    device_name: str = "auto"
    n_shared_decoder: int = 1
    n_indep_decoder: int = 1
    grouped_features: list[list[int]] = dataclasses.field(default_factory=list)

    _task: ClassVar[str]

    def fit(
        self,
        X_train: Any,
        y_train: Any,
        eval_set: list[tuple[Any, Any]] | None = None,
        eval_name: list[str] | None = None,
        eval_metric: list[Any] | None = None,
        loss_fn: Any = None,
        weights: Any = 0,
        max_epochs: int = 100,
        patience: int = 10,
        batch_size: int = 1024,
        virtual_batch_size: int = 128,
        num_workers: int = 0,
        drop_last: bool = True,
        callbacks: list[Any] | None = None,
        pin_memory: bool = True,
        from_unsupervised: Any = None,
        warm_start: bool = False,
        augmentations: Any = None,
        compute_importance: bool = True,
    ) -> Any:
        """`num_workers` and `pin_memory` tune a loader that is not needed here. No row is ever dropped."""
        if callbacks:
            raise refuse("callbacks", "Training runs in another process. `history` has each epoch's figures.")
        if augmentations is not None:
            raise refuse("augmentations", "Augment the arrays beforehand.")
        if from_unsupervised is not None:
            raise refuse("from_unsupervised", "Use modelzoo.train, with init_from a saved pretrainer.")
        if (self.n_shared_decoder, self.n_indep_decoder) != (1, 1):
            raise refuse("n_shared_decoder, n_indep_decoder", "Only pretraining has a decoder.")
        if any(not isinstance(pair, list | tuple) or len(pair) != 2 for pair in eval_set or ()):
            raise InputError("eval_set: expected a list of (X, y).")
        if isinstance(eval_metric, str):
            raise InputError(f"eval_metric: expected a list, such as [{eval_metric!r}].")
        _rows.check_order(X_train, y_train, "y_train")
        parent = getattr(self, "model_", None) if warm_start else None
        if parent is None:
            self._columns = list(getattr(X_train, "columns", ()))
        rows = self._features(X_train, None if parent is None else self.input_dim)
        self.input_dim = len(rows.names)
        labels = self._learn_labels(np.asarray(y_train), keeps_classes=parent is not None)
        names = eval_name or [f"val_{index}" for index in range(len(eval_set or ()))]
        if len(set(names)) != len(eval_set or ()):
            raise InputError("eval_name: give a different name for each pair in eval_set.")
        if eval_metric and not eval_set:
            raise InputError("eval_metric: has no effect without eval_set.")
        sets = {
            name: (self._features(X, self.input_dim), self._labels(np.asarray(y), "eval_set"))
            for name, (X, y) in zip(names, eval_set or (), strict=True)
        }

        # A last batch that is shorter than a virtual one joins the one before it.
        steps = max(rows.count // batch_size + (rows.count % batch_size >= virtual_batch_size), 1)
        settings = _arguments.network_settings(self, self.input_dim) | _arguments.optimizer_settings(self)
        settings |= _arguments.schedule_settings(self, settings["optimizer.lr"], max_epochs, steps)
        settings |= _arguments.loss_settings(loss_fn, self._task) | {
            "data.task": self._task,
            "model.virtual_batch_size": virtual_batch_size,
            "trainer.batch_size": batch_size,
            "trainer.max_epochs": max_epochs,
            "trainer.patience": patience if sets and patience > 0 else None,
            "trainer.log_every": 10**12,  # Then once an epoch.
            "seed": self.seed,
            "device": self.device_name,
        }
        if parent is not None:
            del settings["data.categorical"]
            settings["trainer.init_from"] = parent.info["folder"]
        self._train(rows, labels, weights, sets, eval_metric, settings)
        if compute_importance:
            found = self.model_.explain(rows, masks=False).importances
            self.feature_importances_ = np.array([found.get(name, 0.0) for name in rows.names])
        return self

    def _train(
        self,
        rows: Rows,
        labels: NDArray[Any],
        weights: Any,
        sets: dict[str, tuple[Rows, NDArray[Any]]],
        eval_metric: list[Any] | None,
        settings: Settings,
    ) -> None:
        has_classes = self._task == "classification"
        metrics = [_metrics.find(asked, has_classes) for asked in eval_metric or [self._default_metric()]]
        board = _metrics.Board(
            f"{next(reversed(sets), '')}_{metrics[-1]._name}",
            metrics[-1],
            metrics[-1]._maximize,
            ("label", "probabilities") if has_classes else ("target", "prediction"),
            metrics,
            {name: y for name, (_, y) in sets.items()},
        )
        # The engine always validates. Without eval_set, nothing depends on that and no row is held out.
        few = min(rows.count, _ROWS_FOR_IDLE_VALIDATION)
        pairs = list(sets.values()) or [(dataclasses.replace(rows, count=few), labels[:few])]
        for name, (X, y) in zip(sets, pairs, strict=False):
            if X.count != len(y):
                raise InputError(f"eval_set: {name} has {X.count:,} rows, and {len(y):,} labels.")
        valid = _rows.stack([X for X, _ in pairs]), np.concatenate([y for _, y in pairs])
        if isinstance(weights, int | Mapping):
            classes = self.classes_.tolist() if has_classes else None
            settings["data.class_weights"] = _arguments.class_weights(weights, classes)
        else:
            rows = rows.beside(_rows.of_columns(["weight"], [np.asarray(weights, np.float64)]), "weights")
            settings["data.row_weight"] = "weight"
        if has_classes and len(self.classes_) == 2:
            settings["data.positive"] = 1

        best = train(
            "tabular.tabnet",
            rows,
            labels,
            settings,
            valid=valid,
            metrics=[board] if sets else ["loss"],
            progress=self.verbose > 0,
        )
        self._keep_history(best, board)
        self.model_: Model = best if settings["trainer.patience"] else best.last()

    def _keep_history(self, model: Model, board: _metrics.Board) -> None:
        assert model.run is not None and model.summary is not None
        lines = map(json.loads, (model.run / "metrics.jsonl").read_text().splitlines())
        epochs = [line for line in lines if line["split"] == "train"]
        self.history = History({key: [line[key] for line in epochs] for key in ("loss", "lr")})
        if not board.sets:
            return
        scorings = board.scorings[-len(epochs) :]
        self.history.update({key: [scores[key] for scores in scorings] for key in scorings[0]})
        steps = [0, *(line["step"] for line in epochs)]
        self.best_epoch = steps.index(model.summary["best_step"]) - 1  # -1 is the untrained network.
        self.best_cost = model.summary["best"][board.name]
        if self.verbose > 0:
            print(f"best_epoch = {self.best_epoch}, best_{board.name} = {self.best_cost}", file=sys.stderr)

    def explain(self, X: Any, normalize: bool = False) -> tuple[NDArray[Any], Mapping[int, NDArray[Any]]]:
        rows, scale = self._rows_to_predict(X), {"explain.masks": "shares" if normalize else "raw"}
        return self.model_.explain(rows, scale, returns="numpy").masks, _StepMasks()

    def save_model(self, path: StrPath) -> str:
        """Writes PATH.zip, for `load_model`. pytorch-tabnet cannot read it."""
        check_is_fitted(self, "model_")
        parameters = {name: value for name, value in self.get_params().items() if not name.endswith("_fn")}
        saved = {"init_params": parameters, "classes": getattr(self, "classes_", None)}
        file = Path(f"{os.fspath(path)}.zip")
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_name(f".{file.name}.{os.getpid()}")
        try:
            with _scratch.Folder() as folder, zipfile.ZipFile(partial, "w") as archive:
                archive.writestr(_PARAMETERS, json.dumps(saved, default=lambda array: array.tolist()))
                for member in self.model_.save(folder).iterdir():
                    archive.write(member, _CHECKPOINT + member.name)
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
        return str(file)

    def load_model(self, filepath: StrPath) -> None:
        """Reads a file from `save_model`, ours or pytorch-tabnet's. No pickled code runs."""
        try:
            with zipfile.ZipFile(filepath) as archive:
                saved = json.loads(archive.read(_PARAMETERS))
                files = {
                    name: archive.read(name) for name in archive.namelist() if name.startswith(_CHECKPOINT)
                }
            parameters = saved["init_params"] | {"device_name": self.device_name}
            mapper = None if files else saved["class_attrs"]["preds_mapper"]
            classes = saved["classes"] if files else mapper and list(mapper.values())
        except (zipfile.BadZipFile, KeyError, ValueError) as error:
            raise InputError(f"{filepath} is not a file from save_model: {error}") from None
        if (classes is not None) != (self._task == "classification"):
            raise InputError(f"{filepath} does not hold a {type(self).__name__}.")
        device = {"device": self.device_name}
        self.model_ = _model.of_files(files, device, []) if files else _model.load(Path(filepath), device)
        self.set_params(**parameters)
        self._columns = []
        if classes is not None:
            self.classes_ = np.array(classes)

    def _features(self, X: Any, width: int | None) -> Rows:
        columns, known = list(getattr(X, "columns", ())), getattr(self, "_columns", [])
        if columns != known and set(columns) == set(known):
            raise InputError("X has the columns of X_train in another order. They go by position.")
        if not (isinstance(X, np.ndarray) and X.ndim == 2 and _rows.is_numbers(X.dtype)):
            X = check_array(X, accept_sparse="csr", ensure_all_finite="allow-nan")
        if width is not None and X.shape[1] != width:
            raise InputError(f"X has {X.shape[1]:,} columns, and the model takes {width:,}.")
        return _rows.read(X)

    def _rows_to_predict(self, X: Any) -> Rows:
        check_is_fitted(self, "model_")
        return self._features(X, self.input_dim)

    def _learn_labels(self, y: NDArray[Any], keeps_classes: bool) -> NDArray[Any]:
        raise NotImplementedError

    def _labels(self, y: NDArray[Any], argument: str) -> NDArray[Any]:
        raise NotImplementedError

    def _default_metric(self) -> str:
        raise NotImplementedError


class TabNetClassifier(ClassifierMixin, _TabNet):  # type: ignore[misc]
    """As pytorch-tabnet's. `model_` is the trained `modelzoo.Model`."""

    _task = "classification"

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        rows = self._rows_to_predict(X)
        return self.model_.predict_proba(rows, progress=False)

    def predict(self, X: Any) -> NDArray[Any]:
        codes = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[codes])

    def _learn_labels(self, y: NDArray[Any], keeps_classes: bool) -> NDArray[Any]:
        if not keeps_classes:
            self.classes_ = np.unique(y)
        self.output_dim = len(self.classes_)
        return self._labels(y, "y_train")

    def _labels(self, y: NDArray[Any], argument: str) -> NDArray[Any]:
        if y.ndim != 1 or (y.dtype.kind == "f" and np.isnan(y).any()):
            raise InputError(f"{argument}: expected one label for each row, and no NaN.")
        return codes_of(y, self.classes_, argument)

    def _default_metric(self) -> str:
        return "auc" if self.output_dim == 2 else "accuracy"


class TabNetRegressor(RegressorMixin, _TabNet):  # type: ignore[misc]
    """As pytorch-tabnet's. `model_` is the trained `modelzoo.Model`."""

    _task = "regression"

    def predict(self, X: Any) -> NDArray[np.float64]:
        rows = self._rows_to_predict(X)
        values = self.model_.predict(rows, returns="numpy", progress=False)
        return np.asarray(values).reshape(rows.count, self.output_dim or 1)

    def _learn_labels(self, y: NDArray[Any], keeps_classes: bool) -> NDArray[Any]:
        self.output_dim = y.shape[1] if y.ndim == 2 else 1
        return self._labels(y, "y_train")

    def _labels(self, y: NDArray[Any], argument: str) -> NDArray[Any]:
        if y.shape[1:] != (self.output_dim,):
            raise InputError(
                f"{argument}: targets have the shape (rows, {self.output_dim}); found {y.shape}. "
                "For one target, use reshape(-1, 1)."
            )
        return np.asarray(check_array(y, dtype=[np.float64, np.float32], input_name=argument))

    def _default_metric(self) -> str:
        return "mse"
