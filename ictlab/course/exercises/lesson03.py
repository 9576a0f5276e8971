"""Checks for lesson 03: reading attention weights, and the size of a block."""

from collections.abc import Callable

import torch
from timm.models.vision_transformer import Block
from torch import Tensor

from ictlab.course.exercises import compare, exercise


@exercise
def share_inside(answer: Callable[[Tensor, Tensor], Tensor]) -> str:
    weights = (2 * torch.randn(3, 66, 66, generator=torch.Generator().manual_seed(0))).softmax(-1)
    inside = torch.zeros(8, 8)
    inside[3:7, 2:6] = 1
    rows, columns = weights.mean(0)[:2, 2:], weights.mean(0)[2:, :2].T
    compare(
        answer(weights.clone(), inside.clone()),
        rows @ inside.flatten() / rows.sum(1),
        "Take rows 0 and 1, and leave out columns 0 and 1: the patches start at column 2.",
        (rows @ inside.flatten(), "Some attention goes to the two tokens. Divide by what goes to patches."),
        (columns @ inside.flatten() / columns.sum(1), "That is who looks at the tokens. Use their rows."),
    )
    return "This inner face is a quarter of the patches, so a token with no preference would score 0.25."


@exercise
def block_parameters(answer: Callable[[int], int]) -> str:
    for width in 64, 384:
        with torch.device("meta"):
            count = sum(p.numel() for p in Block(width, 4, qkv_bias=True).parameters())
        compare(
            answer(width),
            count,
            "A linear layer has inputs × outputs weights, and one bias for each output.",
            (count - 4 * width, "Add the two layer norms: a scale and a shift for every number."),
            (count - 9 * width, "Add the biases of the four linear layers."),
            (12 * width**2, "Those are the weight matrices. Add the biases and the layer norms."),
            tolerance=0,
        )
    return f"At width 384 that is {count:,}, so twelve blocks hold nearly all of ICT's parameters."
