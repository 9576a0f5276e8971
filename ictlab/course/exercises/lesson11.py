"""Checks for lesson 11: limits."""

from collections.abc import Callable
from typing import Any

from ictlab.course.exercises import compare, exercise


@exercise
def allowed_false_alarms(answer: Callable[[float, float], Any]) -> str:
    for base_rate, caught in ((0.2, 0.6), (0.001, 0.9)):
        true_alarms = base_rate * caught
        rate = true_alarms / (1 - base_rate)
        compare(
            answer(base_rate, caught),
            rate,
            "Half of the alarms are right when true and false ones are equally many. Solve that for f.",
            (true_alarms, "False alarms come only from the genuine photos, which are 1 − b of all."),
            (base_rate / (1 - base_rate), "Only the fakes that are caught raise true alarms: use `caught`."),
            (rate / 2, "Half of all alarms means as many false ones as true ones, not half as many."),
            (100 * rate, "That is a percentage. Give a fraction."),
            tolerance=1e-7,
        )
    return "With 1 fake in 1,000 and 90% caught, only about 1 genuine photo in 1,100 may be flagged."


@exercise
def any_false_alarm(answer: Callable[[float, int], Any]) -> str:
    for rate, count in ((0.2, 3), (0.05, 30), (0.3, 1)):
        compare(
            answer(rate, count),
            1 - (1 - rate) ** count,
            "First find the probability that no face is flagged.",
            (rate * count, "That is the expected number of flagged faces, which can be more than 1."),
            (rate**count, "That is the probability that every face is flagged. One is enough."),
            ((1 - rate) ** count, "That is the probability that the photo passes. You want the opposite."),
        )
    return "At 5% a face, a class photo of 30 is flagged 79% of the time, if the errors are independent."
