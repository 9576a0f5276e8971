"""Checks for lesson 04: ArcFace's scale, and the gates of the consistency loss."""

from collections.abc import Callable
from itertools import product

import numpy as np
import torch
from torch import Tensor

from ictlab.course.exercises import compare, exercise


@exercise
def needed_scale(answer: Callable[[int, float], float]) -> str:
    for people, chance in (3, 0.6), (85_000, 0.99):
        odds = chance / (1 - chance)
        scale = np.log((people - 1) * odds)
        compare(
            answer(people, chance),
            scale,
            "The right person contributes e^s to the softmax, and each other person e^0 = 1. Solve for s.",
            (np.log(people * odds), "One of the centres is the right one, so `people - 1` are wrong."),
            (scale / 2, "The other centres are at right angles: their cosine is 0, not -1."),
        )
    return (
        f"85,000 people and a chance of 99% need {scale:.0f}. Real tokens miss their centres, and need more."
    )


@exercise
def open_gates(answer: Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]) -> str:
    named = torch.tensor(list(product(range(3), repeat=4)))  # every way to name four tokens
    ij, ji, truth = named[:, :2], named[:, 2:], torch.tensor([0, 1])
    right_ij, right_ji = ij == truth, ji.flip(1) == truth
    gates = right_ij & right_ji
    compare(
        answer(ij.clone(), ji.clone(), *truth.repeat(len(named), 1).T),
        gates,
        "Person i is the inner face of swap ij and the outer face of swap ji. Both must be named y_i.",
        (ij == ji.flip(1), "The two tokens may agree on the wrong person. Compare each with the truth."),
        (right_ij | right_ji, "One right token is not enough. Both must be right."),
        (right_ij & (ji == truth), "In swap ji the people change places: person i is its outer face."),
    )
    return "If each token is right one time in ten, by itself, a gate opens only one time in a hundred."
