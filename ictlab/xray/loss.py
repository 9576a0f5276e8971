"""Face X-ray's target and losses."""

from typing import TypeVar

import numpy as np
from torch import Tensor
from torch.nn import functional as F

Mask = TypeVar("Mask", np.ndarray, Tensor)


def xray_of(mask: Mask) -> Mask:
    """B = 4·M·(1 − M): 1 where two pictures mix equally, 0 where only one shows."""
    return 4 * mask * (1 - mask)


def map_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Mean cross-entropy of (B, h, h) logits, against a (B, H, H) target averaged down to their size."""
    return F.binary_cross_entropy_with_logits(logits, F.adaptive_avg_pool2d(target, logits.shape[-1]))


def class_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy of (B,) logits; label 1 is a blend."""
    return F.binary_cross_entropy_with_logits(logits, labels.float())
