"""Constraints for scikit-learn's checking of an estimator's parameters."""

from numbers import Integral

from sklearn.utils._param_validation import Interval


def at_least(lowest: int) -> Interval:
    """The constraint on a parameter that counts something."""
    return Interval(Integral, lowest, None, closed="left")
