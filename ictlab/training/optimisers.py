"""Which weights learn how fast, and by which rule."""

import math
import re
from typing import Any

from torch import nn, optim

from ictlab.training.recipes import Recipe


def optimisers_for(objective: nn.Module, recipe: Recipe) -> dict[str, optim.Optimizer]:
    """AdamW, and Muon if the recipe gives it anything, by their names in a checkpoint."""
    adam, muon = parameter_groups(objective, recipe)
    found: dict[str, optim.Optimizer] = {"optimiser": optim.AdamW(adam, fused=True)}
    if muon:  # its steps are made as large as AdamW's, so that one rate serves both
        found["muon"] = optim.Muon(muon, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    return found


def parameter_groups(objective: nn.Module, recipe: Recipe) -> list[list[dict[str, Any]]]:
    """AdamW's groups and Muon's. New layers learn fastest, and pretrained blocks the slower the lower."""
    trained = {name: p for name, p in objective.named_parameters() if p.requires_grad}
    blocks = {name: int(found[1]) for name in trained if (found := re.search(r"\.blocks\.(\d+)\.", name))}
    top = max(blocks.values(), default=-1)
    both: list[dict[tuple[float, float], list[nn.Parameter]]] = [{}, {}]
    for name, parameter in trained.items():
        if name in blocks or re.search(r"backbone|networks|_embed|_token", name):
            peak = recipe.lr * recipe.layer_decay ** (top - blocks.get(name, -1))
        else:
            peak = recipe.new_lr or recipe.lr
        decay = recipe.weight_decay if name.endswith("weight") and parameter.ndim > 1 else 0.0
        by_muon = recipe.muon and name in blocks and parameter.ndim == 2
        both[by_muon].setdefault((peak, decay), []).append(parameter)
    return [
        [{"params": group, "peak": peak, "weight_decay": decay} for (peak, decay), group in groups.items()]
        for groups in both
    ]


def rate_at(progress: float, recipe: Recipe) -> float:
    """The learning rate as a fraction of its peak, with `progress` running from 0 to 1."""
    if progress < recipe.warmup:
        return progress / recipe.warmup
    return (
        (1 + math.cos(math.pi * (progress - recipe.warmup) / (1 - recipe.warmup))) / 2
        if recipe.cosine
        else 1.0
    )
