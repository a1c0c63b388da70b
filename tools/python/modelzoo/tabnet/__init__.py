"""pytorch-tabnet's estimators, with its arguments. See docs/migrating.md."""

from modelzoo.tabnet._estimators import TabNetClassifier, TabNetRegressor
from modelzoo.tabnet._metrics import Metric

__all__ = ["Metric", "TabNetClassifier", "TabNetRegressor"]
