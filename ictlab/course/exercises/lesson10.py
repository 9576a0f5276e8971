"""Checks for lesson 10: an effect with its error, and comparing errors in place of AUCs."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import sem

from ictlab.course.exercises import Hint, compare, exercise


@exercise
def effect(answer: Callable[[np.ndarray, np.ndarray], Sequence[float]]) -> str:
    base, changed = np.array([80.0, 90.0, 85.0]), np.array([78.5, 87.0, 83.5])
    found, gaps = answer(base.copy(), changed.copy()), changed - base
    if found is None or np.shape(found) != (2,):
        raise Hint("Return two numbers: the mean difference and its standard error.")
    compare(found[0], gaps.mean(), "Take the mean of the differences.", (-gaps.mean(), "Use changed - base."))
    compare(
        found[1],
        sem(gaps),
        "Subtract seed by seed first. Then measure the spread of those differences.",
        (gaps.std(ddof=1), "That is the spread of one difference. Divide by the root of their number."),
        (sem(gaps, ddof=0), "Pass `ddof=1`: with so few seeds, NumPy's default is too small."),
    )
    return "These seeds are 10 points apart, yet pairing shows a steady loss of 2, give or take 0.5."


@exercise
def error_removed(answer: Callable[[float, float], float]) -> str:
    for before, after in (85.71, 94.43), (98.0, 99.0):
        compare(
            answer(before, after),
            (after - before) / (100 - before),
            "The error is 100 minus the AUC. Return the fall in error, as a share of the error before.",
            ((after - before) / before, "That is the relative gain in AUC. Divide by the error."),
            ((100 - after) / (100 - before), "That is the share of the error that is left."),
        )
    return "From 98 to 99 is one point, and half of all the wrongly ordered pairs."
