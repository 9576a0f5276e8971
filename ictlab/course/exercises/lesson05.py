"""Checks for lesson 05: the learning rate's schedule, and the teacher's pull."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ictlab.course.exercises import compare, exercise
from ictlab.training.recipes import ICT_PAPER
from ictlab.training.trainer import rate_at


@exercise
def rate(answer: Callable[[float, float], float]) -> str:
    for warmup in 0.2, 0.05:
        for progress in 0.0, 0.04, 0.3, 0.6, 1.0:
            rising = progress < warmup
            compare(
                answer(progress, warmup),
                rate_at(progress, replace(ICT_PAPER, warmup=warmup)),
                "The rise should reach 1 at `warmup`."
                if rising
                else "t should be exactly 1 at the very end.",
                ((1 + np.cos(np.pi * progress)) / 2, "t should start from 0 where the warm-up ends."),
            )
    return "Large steps explore, and the small ones at the end let the weights settle."


@exercise
def teacher_loss(answer: Callable[[Tensor, Tensor, Tensor], Tensor]) -> str:
    vectors = torch.randn(3, 6, 4, generator=torch.Generator().manual_seed(0))
    f, photo, person = F.normalize(vectors + 1, dim=-1)
    losses = 1 - F.cosine_similarity(f, photo + person)
    unscaled = (f * (photo + person)).sum(1).mean()
    rescale = "The sum of two unit vectors is not one. Rescale each row of it to length 1."
    compare(
        answer(f.clone(), photo.clone(), person.clone()),
        losses.mean(),
        "For rows of length 1, the cosine is `(f * target).sum(1)`. Return one number, the mean.",
        (1 - unscaled, rescale),
        (1 - unscaled / 2, rescale),
        (1 - losses.mean(), "That is the cosine, which we want to be high. The loss is 1 minus it."),
    )
    return "Half of the target is this photograph and half is the person, which steadies an odd photograph."
