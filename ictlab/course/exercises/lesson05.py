"""Checks for lesson 05: the training step, and the learning rate's schedule."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ictlab import ict
from ictlab.course.comparing import Hint, call, close, compare, tensor
from ictlab.course.exercises import exercise_for
from ictlab.training.optimisers import rate_at
from ictlab.training.recipes import ICT_PAPER

Step = Callable[..., tuple[float, float, Tensor]]


def _training_step(
    network: nn.Module,
    centres: Tensor,
    optimiser: torch.optim.Optimizer,
    images: Tensor,
    people: Tensor,
    margin: float,
    eta: float,
    arcface_loss: Callable[..., Tensor],
    consistency_loss: Callable[..., Tensor],
) -> tuple[float, float, Tensor]:
    f = network.train()(images.flatten(0, 1)).unflatten(0, (-1, 2))
    cosines = ict.class_cosines(f, centres)
    right = cosines.argmax(-1) == people
    identity = arcface_loss(cosines.flatten(0, 2), people.flatten(), margin, 64)
    consistency = consistency_loss(*f.unbind(1), *right.unbind(1))
    optimiser.zero_grad()
    (identity + eta * consistency).backward()
    nn.utils.clip_grad_norm_([*network.parameters(), centres], 5.0)
    optimiser.step()
    return identity.item(), consistency.item(), right


class _Reader(nn.Linear):
    """A network small enough to check: (B, 3, 2, 2) -> unit vectors (B, 2, 6)."""

    def forward(self, images: Tensor) -> Tensor:
        if images.ndim != 4:
            raise ValueError("The network takes one list of pictures, (B, 3, n, n). Flatten the pairs first.")
        return F.normalize(super().forward(images.flatten(1)).unflatten(1, (2, 6)), dim=-1)


@exercise_for(_training_step)
def training_step(answer: Step, rng: np.random.Generator) -> str:
    # Pictures that are their people's centres plus noise, read by a near copy: some gates open, some shut.
    start, pair = rng.normal(size=(5, 6)), np.stack([rng.permutation(5)[:2] for _ in range(9)])
    people = np.stack([pair, pair[:, ::-1]], 1)
    images = (start[people] + rng.normal(0, 0.8, (9, 2, 2, 6))).reshape(9, 2, 3, 2, 2)
    reader = _Reader(12, 12, bias=False)
    reader.weight = nn.Parameter(tensor(np.eye(12) + rng.normal(0, 0.05, (12, 12))))
    given = {"images": tensor(images, gradient=False), "people": torch.tensor(people)}
    given |= {"margin": round(rng.uniform(0.1, 0.3), 2), "eta": float(rng.integers(6, 12))}

    def outcome(step: Step, stale: float = 1, **changes: Any) -> tuple[Any, ...]:
        """What a step returns, then the gradients that it leaves, then how far it moves the weights."""
        network, centres = deepcopy(reader), nn.Parameter(tensor(start))
        weights = [network.weight, centres]
        optimiser, before = torch.optim.SGD(weights, lr=1), nn.utils.parameters_to_vector(weights)
        for weight in weights:  # as an earlier step would have left them
            weight.grad = torch.full_like(weight, stale)
        losses = {"arcface_loss": ict.arcface_loss, "consistency_loss": ict.consistency_loss}
        returned = call(
            lambda *_: step(network, centres, optimiser, *(given | losses | changes).values()), given
        )
        slopes = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
        return (
            returned,
            nn.utils.parameters_to_vector(slopes),
            nn.utils.parameters_to_vector(weights) - before,
        )

    def slip(part: int, **changes: Any) -> Any:
        return outcome(_training_step, **changes)[0][part]

    def with_scale(scale: float) -> Callable[..., Tensor]:
        return lambda cosines, labels, margin, _: ict.arcface_loss(cosines, labels, margin, scale)

    def unnormalised(cosines: Tensor, *rest: Any) -> Tensor:
        return ict.arcface_loss(cosines * tensor(start).norm(dim=1), *rest)

    (returned, _, moved), (expected, slopes, _) = outcome(answer), outcome(_training_step)
    if not isinstance(returned, tuple) or len(returned) != 3:
        raise Hint("Return the identity loss, the consistency loss and `right`, as the last line did.")
    compare(
        returned[0],
        expected[0],
        "The identity loss differs. Give `arcface_loss` a row of cosines and a person for every token.",
        (slip(0, arcface_loss=unnormalised), "Those are not cosines yet: rescale each centre to length 1."),
        (slip(0, margin=0), "Pass `margin` on to `arcface_loss`."),
        *((slip(0, arcface_loss=with_scale(scale)), "The paper's scale is 64.") for scale in (1, 16)),
        given=given,
    )
    compare(
        returned[2],
        expected[2],
        "`right` says whether the largest cosine is the right person's.",
        given=given,
    )
    compare(
        returned[1],
        expected[1],
        "The consistency loss differs. Swap ij is `f[:, 0]`, and ji is `f[:, 1]`. Split `right` likewise.",
        (
            given["eta"] * expected[1],
            "Report the loss itself. Multiply by `eta` only in the sum.",
        ),
        given=given,
    )
    if close(moved, 0 * moved):
        raise Hint("The weights did not move. Call `backward()` on the loss, and then `optimiser.step()`.")
    if not close(moved, outcome(answer, stale=-1)[2]):
        raise Hint("The last step's gradients were used. Call `optimiser.zero_grad()` before `backward()`.")
    compare(
        -moved,
        slopes,
        "The losses are right, but not the gradient that moved the weights. Avoid `.detach()` and `.item()`.",
        (outcome(_training_step, eta=0)[1], "Only the identity loss was learned from. Add the other."),
        (outcome(_training_step, eta=1)[1], "Multiply the consistency loss by `eta`."),
        given=given,
        tolerance=1e-3,
    )
    return "Both losses agree with the package's, and so does the move of every weight and centre."


def _rate(progress: float, warmup: float) -> float:
    return rate_at(progress, replace(ICT_PAPER, warmup=warmup))


@exercise_for(_rate)
def rate(answer: Callable[[float, float], float], rng: np.random.Generator) -> str:
    warmup = round(rng.uniform(0.1, 0.3), 2)

    def curve(function: Callable[..., float], points: np.ndarray) -> list[float]:
        return [call(function, {"progress": point, "warmup": warmup}) for point in points.tolist()]

    def wave(t: np.ndarray) -> np.ndarray:
        return (1 + np.cos(np.pi * t)) / 2

    # Each part is judged at several points: at a single one, two mistakes can give the same number.
    early = (warmup * np.array([0, 0.25, 0.5, 0.9])).round(3)
    late = (warmup + (1 - warmup) * np.array([0, 0.2, 0.7, 1])).round(3)
    t = (late - warmup) / (1 - warmup)
    unwarmed = "There is no warm-up. While `progress < warmup`, the rate should rise from 0."
    compare(
        curve(answer, early),
        curve(_rate, early),
        "During the warm-up the rate rises in a straight line, from 0 at the start to 1 at `warmup`.",
        (early, "That reaches only `warmup` by the end of the warm-up. Divide, so that it reaches 1."),
        *(
            (values, unwarmed)
            for values in (wave(early), wave((early - warmup) / (1 - warmup)), early * 0 + 1)
        ),
        given={"progress": early, "warmup": warmup},
    )
    compare(
        curve(answer, late),
        curve(_rate, late),
        "The warm-up is right. After it, t runs from 0 to 1 and the rate is (1 + cos πt) / 2.",
        (wave(late), "t should start from 0 where the warm-up ends."),
        (wave(late - warmup), "t should reach 1 at the very end. Divide by the length that is left."),
        (2 * wave(t), "The wave runs from 2 to 0. Halve it."),
        ((1 + np.cos(t)) / 2, "π is missing: half a wave is cos πt."),
        (1 - t, "That falls in a straight line. Use the cosine."),
        given={"progress": late, "warmup": warmup},
    )
    return "Large steps explore, and the small ones at the end let the weights settle."
