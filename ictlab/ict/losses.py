"""ICT's two losses and their schedules. Epochs count from 0."""

import torch
from torch import Tensor
from torch.nn import functional as F


def margin_at(epoch: int, final: float = 0.3, ramp: int = 10) -> float:
    """m: 0 in the first epoch, rising linearly to `final` after `ramp` epochs."""
    return final * min(epoch / ramp, 1.0)


def eta_at(epoch: int, start: float = 4.0, growth: float = 0.5) -> float:
    """η, the weight of the consistency loss: `start`, plus `growth` after each epoch."""
    return start + growth * epoch


def class_cosines(identities: Tensor, centres: Tensor) -> Tensor:
    """Unit vectors (..., D) and class centres (C, D) -> cos θ (..., C)."""
    return identities @ F.normalize(centres, dim=-1).T


def arcface_loss(cosines: Tensor, labels: Tensor, margin: float, scale: float = 64.0) -> Tensor:
    """Cross-entropy of s·cos θ, with the true class's angle widened to θ + m. (N, C), (N,) -> scalar."""
    angle = cosines.gather(1, labels[:, None]).clamp(-1 + 1e-6, 1 - 1e-6).acos()
    widened = (angle + margin).clamp(max=torch.pi).cos()  # past π the cosine would rise again
    return F.cross_entropy(scale * cosines.scatter(1, labels[:, None], widened), labels)


def consistency_loss(
    ij: Tensor, ji: Tensor, right_ij: Tensor | None = None, right_ji: Tensor | None = None
) -> Tensor:
    """One person, seen as inner face in one swap and as outer face in its twin, should read the same.

    `ij` and `ji` are the identities (B, 2, D) of the two swaps. `right_*` (B, 2) says which tokens were
    classified correctly; a term counts only if both of its tokens were. Without them every term counts.
    """
    terms = (ij - ji.flip(1)).square().sum(-1)  # ‖f_in(ij) − f_out(ji)‖² and ‖f_out(ij) − f_in(ji)‖²
    if right_ij is not None and right_ji is not None:
        terms = terms * (right_ij & right_ji.flip(1))
    return terms.sum(1).mean()
