"""Checks for lesson 06: detecting, and measuring a detector."""

from collections.abc import Callable

import numpy as np

from ictlab.course.exercises import compare, exercise


@exercise
def caught_within(answer: Callable[[np.ndarray, np.ndarray, float], float]) -> str:
    # From the highest score down: 3 swaps, a genuine face, 2 swaps, a genuine face, 2 swaps, and so on.
    labels = np.array([1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0])
    scores = np.linspace(1.8, 0.1, len(labels))
    order = np.random.default_rng(0).permutation(len(labels))
    labels, scores = labels[order], scores[order]
    hint = "Keep the points of the ROC curve whose false-alarm rate is within the limit. Which is highest?"
    compare(
        answer(labels.copy(), scores.copy(), 0.15),
        5 / 8,
        hint,
        (500 / 8, "Give the rate from 0 to 1, not in percent."),
        (0.1, "That is the false-alarm rate. Return the catch rate at that point."),
        (7 / 8, "That threshold raises more false alarms than the limit allows."),
        (3 / 8, "Several thresholds share one false-alarm rate. Take the one that catches most."),
    )
    compare(
        answer(labels.copy(), scores.copy(), 0.2),
        7 / 8,
        hint,
        (5 / 8, "A false-alarm rate equal to the limit is allowed: use <=, not <."),
    )
    compare(answer(labels.copy(), scores.copy(), 0.0), 3 / 8, "Some swaps can be caught with no false alarm.")
    return "Two detectors with one AUC can differ widely in this corner, so report both figures."


@exercise
def flags_that_are_right(answer: Callable[[float, float, float], float]) -> str:
    for caught, alarms, base in ((0.8, 0.1, 0.25), (0.9, 0.02, 0.001)):
        right, wrong = base * caught, (1 - base) * alarms
        compare(
            answer(caught, alarms, base),
            right / (right + wrong),
            "Imagine 100,000 pictures. Count the flagged swaps and the flagged genuine pictures.",
            (caught / (caught + alarms), "That holds only if half are swaps. Use the base rate."),
            (right / (right + alarms), "False alarms come only from genuine pictures: 1 - base_rate of all."),
            (right, "That is the flagged swaps' share of all pictures. Divide by the share that is flagged."),
            (right / wrong, "Those are the odds. Divide by all the flags, right and wrong."),
            (100 * right / (right + wrong), "Give the share from 0 to 1, not in percent."),
        )
    return f"In that archive {right / (right + wrong):.1%} of the flags are swaps. The rest are false alarms."
