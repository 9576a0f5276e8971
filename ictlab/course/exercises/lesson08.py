"""Checks for lesson 08: Face X-ray."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from ictlab.course.exercises import Hint, compare, exercise


@exercise
def brightest_mean(answer: Callable[[Tensor, int], Tensor]) -> str:
    maps = torch.rand(3, 6, 6, generator=torch.Generator().manual_seed(0))
    ranked = maps.flatten(1).sort(descending=True).values
    for k in (4, 1):
        compare(
            answer(maps.clone(), k),
            ranked[:, :k].mean(1),
            "Flatten each map to one row, take its k largest values, and average them.",
            (maps.topk(k).values.mean((1, 2)), "That takes k pixels from every row. Flatten each map first."),
            (maps.flatten().topk(k).values.mean(), "That mixes the batch's maps. Keep the first dimension."),
            (ranked[:, :k].mean(), "That averages over the batch too. Give one number for each map."),
            (ranked[:, :k].sum(1), "That is the sum of the brightest pixels. Take their mean."),
            (ranked.mean(1), "That is the mean of all the pixels. Keep only the k brightest."),
        )
    return "This head notices a short piece of seam. It is also more easily fooled by one bright speck."


@exercise
def lowest_loss(answer: Callable[[Tensor], Tensor]) -> str:
    targets = torch.tensor([[0.0, 0.0, 0.1, 0.5], [1.0, 0.75, 0.2, 0.0]])
    found, floor = answer(targets.clone()), F.binary_cross_entropy(targets, targets)
    if found is not None and not torch.as_tensor(found).isfinite().all():
        raise Hint("0 · log(0) gives nan in a computer. Try torch.xlogy, or keep p just inside 0 and 1.")
    compare(
        found,
        floor,
        "Put p = t into -t·log(p) - (1 - t)·log(1 - p), and take the mean over the pixels.",
        (
            F.binary_cross_entropy_with_logits(targets, targets),
            "The targets are probabilities, and you passed them as logits.",
        ),
        (-floor, "The sign is wrong: a cross-entropy is never negative."),
        (floor * targets.numel(), "That is the sum over the pixels. Take the mean."),
        (-torch.xlogy(targets, targets).mean(), "The second term, with 1 - t, is missing."),
        tolerance=1e-3,
    )
    return "This is the targets' entropy. Wider feathering raises it, so compare losses on like masks only."
