"""Turns pytorch-tabnet's arguments into settings, and refuses those that have none.

torch's classes and functions are known by their names, so torch is never imported.
"""

import math
from collections.abc import Mapping
from typing import Any

from modelzoo._errors import InputError
from modelzoo._settings import Settings

NETWORK = (
    "n_d",
    "n_a",
    "n_steps",
    "gamma",
    "n_independent",
    "n_shared",
    "momentum",
    "lambda_sparse",
    "mask_type",
)

# By torch's name: ours, and the setting and torch's default for each parameter.
_ADAM = {"lr": ("lr", 1e-3), "eps": ("eps", 1e-8), "beta1": ("beta1", 0.9), "beta2": ("beta2", 0.999)}
_OPTIMIZERS: dict[str, dict[str, tuple[str, float]]] = {
    "Adam": _ADAM | {"weight_decay": ("l2", 0)},
    "AdamW": _ADAM | {"weight_decay": ("weight_decay", 0.01)},
    "SGD": {"lr": ("lr", 1e-3), "momentum": ("momentum", 0), "weight_decay": ("l2", 0)},
    "RMSprop": {
        "lr": ("lr", 1e-2),
        "alpha": ("rho", 0.99),
        "eps": ("eps", 1e-8),
        "momentum": ("momentum", 0),
        "weight_decay": ("l2", 0),
    },
}
_LOSSES = {
    "classification": {"cross_entropy": "cross_entropy", "CrossEntropyLoss": "cross_entropy"},
    "regression": {"mse_loss": "mse", "MSELoss": "mse", "l1_loss": "mae", "L1Loss": "mae"},
}
_PLAIN_LOSS = {"reduction": "mean", "weight": None, "label_smoothing": 0, "ignore_index": -100}


def refuse(argument: str, why: str) -> InputError:
    return InputError(f"{argument}: modelzoo cannot honour this. {why}")


def _torch_name(value: Any) -> str:
    """Empty for a user's own, whatever that is called."""
    named = value if hasattr(value, "__name__") else type(value)
    return str(named.__name__) if named.__module__.partition(".")[0] == "torch" else ""


def network_settings(model: Any, width: int) -> Settings:
    if model.epsilon != 1e-15:
        raise refuse("epsilon", "It is always 1e-15.")
    if len(model.cat_idxs) != len(model.cat_dims):
        raise InputError("cat_idxs and cat_dims must be of the same length.")
    for index in (*model.cat_idxs, *(index for group in model.grouped_features for index in group)):
        if not 0 <= index < width:
            raise InputError(f"cat_idxs or grouped_features name the column {index}, and X has {width}.")
    widths = set(model.cat_emb_dim) if hasattr(model.cat_emb_dim, "__iter__") else {model.cat_emb_dim}
    if len(widths) > 1:
        raise refuse("cat_emb_dim", "Give all categories one width.")
    return {f"model.{name}": getattr(model, name) for name in NETWORK} | {
        "model.cat_emb_dim": min(widths, default=1),
        "model.grouped_features": ["+".join(f"x{i}" for i in group) for group in model.grouped_features],
        "data.categorical": [f"x{index}" for index in model.cat_idxs],
    }


def optimizer_settings(model: Any) -> Settings:
    name = "Adam" if model.optimizer_fn is None else _torch_name(model.optimizer_fn)
    if name not in _OPTIMIZERS:
        raise refuse("optimizer_fn", f"It takes torch's {', '.join(_OPTIMIZERS)}.")
    given = dict(model.optimizer_params)
    if "betas" in given and "beta1" in _OPTIMIZERS[name]:
        given["beta1"], given["beta2"] = given.pop("betas")
    settings: Settings = {"optimizer.name": name.lower(), "optimizer.clip_norm": model.clip_value or None}
    for parameter, (key, default) in _OPTIMIZERS[name].items():
        settings["optimizer." + key] = given.pop(parameter, default)
    for parameter, value in given.items():
        is_off = parameter in ("amsgrad", "nesterov", "centered", "maximize", "dampening") and not value
        if not is_off:
            raise refuse(f"optimizer_params[{parameter!r}]", "Leave it out.")
    return settings


def schedule_settings(model: Any, rate: float, epochs: int, steps_per_epoch: int) -> Settings:
    given = dict(model.scheduler_params)
    if model.scheduler_fn is None:
        if given:
            raise InputError("scheduler_params: has no effect without scheduler_fn.")
        return {"optimizer.schedule": "constant"}
    is_batch_level = given.pop("is_batch_level", False)
    given.pop("verbose", None)
    name = _torch_name(model.scheduler_fn)
    try:
        if name in ("StepLR", "ExponentialLR"):
            period = given.pop("step_size") if name == "StepLR" else 1
            settings = {
                "schedule": "step",
                "decay_steps": period * (1 if is_batch_level else steps_per_epoch),
                "decay_start": 0,
                "decay_rate": given.pop("gamma", 0.1) if name == "StepLR" else given.pop("gamma"),
                "final_ratio": 0,
            }
        elif name == "CosineAnnealingLR":
            _require_whole_run("T_max", given.pop("T_max"), is_batch_level, epochs, steps_per_epoch)
            settings = {"schedule": "cosine", "final_ratio": given.pop("eta_min", 0) / rate}
        elif name == "OneCycleLR":
            length = given.pop("total_steps", None) or given.pop("epochs") * given.pop("steps_per_epoch")
            _require_whole_run("total_steps", length, is_batch_level, epochs, steps_per_epoch)
            settings = _one_cycle(given)
        else:
            raise refuse(
                "scheduler_fn", "It takes torch's StepLR, ExponentialLR, CosineAnnealingLR, OneCycleLR."
            )
    except KeyError as missing:
        raise InputError(f"scheduler_params: {name} needs {missing}.") from None
    for parameter in given:
        raise refuse(f"scheduler_params[{parameter!r}]", "Leave it out.")
    return {"optimizer." + key: value for key, value in settings.items()}


def _one_cycle(given: dict[str, Any]) -> Settings:
    if given.pop("cycle_momentum", True):
        raise refuse("scheduler_params['cycle_momentum']", "Only the rate cycles: set it to False.")
    for parameter, only in (("div_factor", 25), ("anneal_strategy", "cos"), ("three_phase", False)):
        if given.pop(parameter, only) != only:
            raise refuse(f"scheduler_params[{parameter!r}]", f"It is always {only}.")
    return {
        "schedule": "one_cycle",
        "lr": given.pop("max_lr"),
        "peak_at": given.pop("pct_start", 0.3),
        "final_ratio": 1 / (25 * given.pop("final_div_factor", 1e4)),
    }


def _require_whole_run(parameter: str, length: int, is_batch_level: bool, epochs: int, steps: int) -> None:
    # Scripts count an epoch's last, short batch or not.
    if not (math.isclose(length / epochs, steps, abs_tol=1) if is_batch_level else length == epochs):
        whole = epochs * steps if is_batch_level else epochs
        raise refuse(
            f"scheduler_params[{parameter!r}]", f"A schedule spans the run, so that would be {whole}."
        )


def loss_settings(loss_fn: Any, task: str) -> Settings:
    if loss_fn is None:
        return {}
    loss = _LOSSES[task].get(_torch_name(loss_fn))
    for attribute, plain in _PLAIN_LOSS.items():
        value = getattr(loss_fn, attribute, plain)
        if value is not plain and (plain is None or value != plain):
            loss = None
    if loss is None:
        names = ", ".join(_LOSSES[task])
        raise refuse("loss_fn", f"It takes torch's {names}, without options. Another loss is a small plugin.")
    return {"trainer.loss": loss}


def class_weights(weights: Any, classes: list[Any] | None) -> list[str]:
    """For `weights` that are not one for each row."""
    if not isinstance(weights, Mapping) and weights == 0:
        return []
    if classes is None or not (isinstance(weights, Mapping) or weights == 1):
        raise InputError("weights: expected 0 or one for each row, or for classes 1 or a dict.")
    if not isinstance(weights, Mapping):
        return ["balanced"]
    if set(weights) != set(classes):
        raise InputError(f"weights: give one for each of the classes {classes}.")
    return [f"{code}={weights[label]}" for code, label in enumerate(classes)]
