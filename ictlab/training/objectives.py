"""A network with its losses: a batch goes in, and `loss` and its named parts come out."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ictlab.data.faceset import FaceSet
from ictlab.ict.losses import arcface_loss, class_cosines, consistency_loss, eta_at, margin_at
from ictlab.ict.model import ICT
from ictlab.ict.resnets import ResNetICT
from ictlab.training.batches import Batch
from ictlab.training.recipes import Losses
from ictlab.xray.loss import class_loss, map_loss, xray_of
from ictlab.xray.model import XRay


class IdentityObjective(nn.Module):
    """L = L_ident + η·L_consist, and the small-data terms where their weights are not zero."""

    labels: Tensor
    targets: Tensor

    def __init__(self, network: ICT | ResNetICT, losses: Losses, faces: FaceSet, teacher: np.ndarray | None) -> None:
        super().__init__()
        self.network, self.losses = network, losses
        self.register_buffer("labels", torch.tensor(faces.labels), persistent=False)
        centres = torch.randn(len(faces.people), network.dimensions)
        if teacher is not None:
            photos = torch.from_numpy(teacher)
            centres = F.normalize(torch.zeros_like(centres).index_add_(0, self.labels, photos))
            self.register_buffer("targets", F.normalize(photos + centres[self.labels]), persistent=False)
        self.centres = nn.Parameter(F.normalize(centres))  # the head that both tokens share

    def forward(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        if "trunk" in batch and isinstance(self.network, ICT):
            identities = self.network.upper(batch["trunk"].float())[0]
        else:
            identities = self.network(batch["images"].flatten(0, 1))
        with torch.autocast(identities.device.type, enabled=False):  # s·cos θ needs float32
            return self.terms(identities.float().unflatten(0, batch["rows"].shape[:2]), batch["rows"], epoch)

    def terms(self, f: Tensor, rows: Tensor, epoch: int) -> dict[str, Tensor]:
        """`f` (pairs, K, 2, D) are the identities read from the faces `rows` (pairs, K, 2)."""
        w, labels = self.losses, self.labels[rows]
        cosines = class_cosines(f, self.centres)
        right = cosines.argmax(-1) == labels
        gates = (right[:, 0], right[:, 1]) if w.gate else ()
        terms = {
            "identity": arcface_loss(cosines.flatten(0, 2), labels.flatten(), margin_at(epoch, w.margin), w.scale),
            "consistency": consistency_loss(f[:, 0], f[:, 1], *gates),
        }
        weights = {"identity": w.arcface, "consistency": eta_at(epoch, w.eta, w.eta_growth)}
        d_in_out = (f[:, :, 0] - f[:, :, 1]).norm(dim=-1)  # (pairs, K); the first two are swaps
        if w.teacher:
            terms["teacher"], weights["teacher"] = 1 - (f * self.targets[rows]).sum(-1).mean(), w.teacher
        if w.together and f.shape[1] > 2:
            terms["together"], weights["together"] = d_in_out[:, 2:].square().mean(), w.together
        if w.apart:
            terms["apart"], weights["apart"] = (w.gap - d_in_out[:, :2]).relu().square().mean(), w.apart
        inner_accuracy, outer_accuracy = right.float().mean((0, 1))
        loss = torch.stack([weights[name] * value for name, value in terms.items()]).sum()
        return terms | {"loss": loss, "inner_accuracy": inner_accuracy, "outer_accuracy": outer_accuracy}


class BlendObjective(nn.Module):
    """Face X-ray's L = 100·L_pixels + L_class. For the plain classifier, only L_class."""

    def __init__(self, network: nn.Module, losses: Losses) -> None:
        super().__init__()
        self.network, self.losses = network, losses

    def forward(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        masks = batch["masks"].flatten(0, 1)
        labels = torch.arange(len(masks), device=masks.device) % 2  # real, blend, real, blend...
        outputs = self.network(batch["images"].flatten(0, 1))
        logits, maps = outputs if isinstance(self.network, XRay) else (outputs, masks[:, :0])
        targets = {"xray": xray_of(masks), "region": masks}
        terms = {name: map_loss(m, targets[name]) for name, m in zip(targets, maps.unbind(1), strict=False)}
        classes = class_loss(logits, labels)
        loss = classes + self.losses.maps * sum(terms.values())
        return terms | {"class": classes, "loss": loss, "accuracy": ((logits > 0) == labels).float().mean()}
