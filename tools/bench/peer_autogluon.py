"""peer_autogluon.py TABLE TARGET TASK SECONDS SCRATCH OUTPUT: fits one table, and prints the time.

It prints nothing if no model was finished.
"""

import importlib
import sys
import time

import pandas as pd
from autogluon.tabular import TabularPredictor


def main(table: str, target: str, task: str, seconds: str, folder: str, output: str) -> None:
    is_regression = task == "regression"
    train, valid, test = (
        pd.read_csv(
            f"{table}/{split}.csv.gz",
            keep_default_na=False,
            na_values=["", "NA"],
            dtype={target: float if is_regression else str},
        )
        for split in ("train", "valid", "test")
    )
    predictor = TabularPredictor(
        target,
        problem_type="regression" if is_regression else None,
        eval_metric="rmse" if is_regression else "log_loss",
        path=folder,
        verbosity=0,
    )
    for library in ("catboost", "lightgbm", "torch", "xgboost"):
        importlib.import_module(library)  # Outside its time.
    start = time.perf_counter()
    # Bagged, as in its best preset, but without the stacking that such short limits cannot pay for.
    predictor.fit(
        pd.concat([train, valid], ignore_index=True),
        time_limit=float(seconds),
        num_bag_folds=5,
        raise_on_no_models_fitted=False,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    spent = time.perf_counter() - start
    if not predictor.model_names():
        return
    if is_regression:
        predictor.predict(test).to_frame("prediction").to_csv(output, index=False)
    else:
        predictor.predict_proba(test).add_prefix("probability_").to_csv(output, index=False)
    print(spent)


if __name__ == "__main__":
    main(*sys.argv[1:])
