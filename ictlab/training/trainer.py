"""Everything that changes while a network trains, and one step of changing it."""

import math
from typing import Any, cast

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ictlab.data.faceset import FaceSet
from ictlab.models.model import Model, body_of, build_model
from ictlab.shipped.adapted import AdaptedICT
from ictlab.support.errors import IctlabError
from ictlab.training.batches import Batch, Batches
from ictlab.training.hardware import Hardware
from ictlab.training.objectives import BlendObjective, IdentityObjective
from ictlab.training.optimisers import optimisers_for, rate_at
from ictlab.training.recipes import Recipe
from ictlab.training.teacher import teacher_embeddings


class Trainer:
    def __init__(self, recipe: Recipe, faces: FaceSet, hardware: Hardware, fresh: bool = True) -> None:
        """`fresh=False` skips the pretrained weights, for a run that is about to load its own."""
        torch.manual_seed(recipe.seed)
        self.recipe, self.hardware, self.step = recipe, hardware, 0
        self.steps = recipe.steps or recipe.epochs * math.ceil(len(faces) / recipe.pairs)
        teacher = teacher_embeddings(faces) if recipe.losses.teacher else None
        self.batches = Batches(recipe, faces, teacher, hardware.rank, hardware.world)
        model = build_model(recipe.spec, recipe.pretrained if fresh else None, recipe.network)
        self.spec, network = model.spec, model.network
        if recipe.cached_steps and not (isinstance(network, AdaptedICT) and network.frozen):
            raise IctlabError("Only an ICT with frozen blocks has a trunk to cache.")
        shapes = output_shapes(model)
        self.objective: nn.Module
        if self.spec.method == "ict":
            self.objective = IdentityObjective(network, shapes["identities"][-1], recipe, faces, teacher)
        else:
            self.objective = BlendObjective(network, recipe)
        self.network, self.shared = network, hardware.place(self.objective)
        self.optimisers = optimisers_for(self.objective, recipe)
        self.scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.half == torch.float16)
        self.parts: dict[str, Any] = {"objective": self.objective, "scaler": self.scaler, **self.optimisers}
        self.average, self.cache = None, dict[int, Batch]()
        if recipe.averaging:
            blend = get_ema_multi_avg_fn(1 - 1 / max(1, recipe.averaging * self.steps))
            self.average = self.parts["average"] = AveragedModel(
                network, multi_avg_fn=blend, use_buffers=True
            )

    @property
    def model(self) -> Model:
        """The network to validate and keep."""
        return Model(self.spec, self.average.module if self.average else self.network)

    def learn(self, batch: Batch) -> dict[str, float]:
        """One step of gradient descent. Returns the loss and its parts."""
        batch = {name: value.to(self.hardware.device, non_blocking=True) for name, value in batch.items()}
        for group in (group for optimiser in self.optimisers.values() for group in optimiser.param_groups):
            group["lr"] = group["peak"] * rate_at(self.step / self.steps + 0.5 / self.steps, self.recipe)
        torch.manual_seed(
            self.recipe.seed + self.step * self.hardware.world + self.hardware.rank
        )  # for dropout
        self.objective.train()
        with self.hardware.autocast():
            terms = self.shared(batch, self.step * self.recipe.epochs // self.steps)
        values = self.hardware.mean(torch.stack(list(terms.values())).detach()).tolist()
        report = dict(zip(terms, values, strict=True))
        if broken := [name for name, value in report.items() if not math.isfinite(value)]:
            raise IctlabError(
                f"Training diverged at step {self.step + 1}: {', '.join(broken)} is not finite. The usual "
                f"cause is too high a learning rate (here {self.recipe.lr:g}). Checkpoints are untouched."
            )
        self.objective.zero_grad()
        self.scaler.scale(terms["loss"]).backward()
        for optimiser in self.optimisers.values():
            self.scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(self.objective.parameters(), 5.0)
        for optimiser in self.optimisers.values():
            self.scaler.step(optimiser)
        self.scaler.update()
        self.step += 1
        if self.average:
            self.average.update_parameters(self.network)
        return report

    def cached_batch(self, step: int) -> Batch:
        """One of `cached_steps` batches, with the frozen trunk's output in place of its pictures."""
        slot = step % self.recipe.cached_steps
        if slot not in self.cache:
            batch = self.batches[slot]
            with torch.no_grad(), self.hardware.autocast():
                trunk = cast(AdaptedICT, self.network).trunk(
                    batch["images"].flatten(0, 1).to(self.hardware.device)
                )
            del batch["images"]
            self.cache[slot] = batch | {"trunk": trunk.half().cpu()}
        return self.cache[slot]

    def state_dict(self) -> dict[str, Any]:
        return {"step": self.step} | {name: part.state_dict() for name, part in self.parts.items()}

    def start_from(self, first: Model) -> None:
        """Give the network the body of a first stage's ICT, or as many of its blocks as fit."""
        body, weights = body_of(self.network), first.network.state_dict()
        shapes = {name: value.shape for name, value in body.state_dict().items()} if body else {}
        if not body or any(name not in weights or weights[name].shape != shapes[name] for name in shapes):
            raise IctlabError("The first stage trained another network than this recipe's body.")
        body.load_state_dict(weights, strict=False)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        for name, part in self.parts.items():
            part.load_state_dict(state[name])


def output_shapes(model: Model) -> dict[str, tuple[int, ...]]:
    """Try the network on two blank pictures, to refuse one that does not fit before any work is done."""
    size, method = model.spec.view.size, model.spec.method
    wanted = {"ict": "identities (B, 2, D)", "xray": "a logit (B,) and a map (B, h, h)"}.get(
        method, "a logit (B,)"
    )
    problem = f"The network must turn pictures (B, 3, {size}, {size}) into {wanted}"
    try:
        shapes = {
            name: out.shape for name, out in model.run(np.zeros((2, 3, size, size), np.float32)).items()
        }
    except Exception as error:  # it may be anyone's code
        raise IctlabError(f"{problem}, but it raised {error!r}.") from error
    starts: dict[str, dict[str, tuple[int, ...]]] = {
        "ict": {"identities": (2, 2)},
        "xray": {"logit": (2,), "xray": (2,)},
    }
    needed = starts.get(method, {"logit": (2,)})
    if any(shapes.get(name, ())[: len(start)] != start for name, start in needed.items()):
        raise IctlabError(f"{problem}, but for B = 2 it gave {list(shapes.values())}.")
    return shapes
