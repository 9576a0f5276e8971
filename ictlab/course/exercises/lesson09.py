"""Checks for lesson 09: robustness."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from ictlab.course.exercises import Hint, compare, exercise


@exercise
def pixelate(answer: Callable[[np.ndarray, int], Any]) -> str:
    for side, factor in ((256, 4), (100, 3)):
        image = np.random.default_rng(side).integers(0, 256, (side, side, 3), np.uint8)
        small = cv2.resize(image, (side // factor,) * 2)
        compare(
            answer(image.copy(), factor),
            cv2.resize(small, (side, side)),
            "Shrink to side // factor, then enlarge to the picture's own side, whatever that is.",
            (small, "That is the small picture. Enlarge it again."),
            (image, "Nothing was lost. Shrink first and enlarge second, and return the result."),
            (
                cv2.resize(small, (side, side), interpolation=cv2.INTER_NEAREST),
                "Those are hard squares. The benchmark keeps the default interpolation, which is bilinear.",
            ),
        )
    return "The size is back, but the detail is not: a factor of 4 keeps one number in 16."


@exercise
def error_rates(answer: Callable[[np.ndarray, np.ndarray, float], Any]) -> str:
    labels = np.array([0, 1, 0, 0, 1, 1, 0, 1, 0])
    scores = np.array([0.1, 0.9, 0.7, 0.3, 0.2, 0.5, 0.6, 0.8, 0.4])
    found = answer(labels.copy(), scores.copy(), 0.5)
    if found is not None and np.shape(found) != (2,):
        raise Hint("Return two numbers: the false alarms, then the misses.")
    compare(
        found,
        (40, 25),
        "Take the genuine faces and the swaps separately, and find the share of each that is judged wrongly.",
        ((0.4, 0.25), "Those are fractions. Give percentages."),
        ((25, 40), "The order is false alarms first, then misses."),
        ((40, 75), "The second number counts the swaps that were caught. Count those that were missed."),
        ((40, 50), "A score exactly at the threshold is flagged: use >=."),
        ((200 / 9, 100 / 9), "Divide each count by the size of its own class, not by all the pictures."),
    )
    compare(answer(labels, scores, 0.85), (0, 75), "Use the threshold that you are given.")
    return "Unlike AUC, both rates change when all the scores drift together."
