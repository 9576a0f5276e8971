"""Face X-ray's network (Li et al., CVPR 2020), and the plain classifier that it is compared with."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F


def backbone_options(name: str, image: int) -> dict[str, Any]:
    """What timm must be told for this family of backbones."""
    if name.startswith("hrnet"):
        return {"feature_location": ""}  # the four branches themselves
    return {"img_size": image} if name.startswith("vit") else {}


class XRay(nn.Module):
    """(B, 3, image, image) -> the logit of a blend (B,) and maps of logits (B, 1 or 2, h, h).

    Map 0 is the X-ray. The defaults are the published ones, where the head reads that map. With
    `region`, map 1 predicts the mask itself and the head reads it instead: its middle, less `rim` times
    its rim. `stages` are the backbone's outputs to join, `hidden` adds a layer after the join, and each cell
    there predicts `zoom`² pixels.
    """

    def __init__(
        self,
        backbone: str = "hrnet_w18",
        image: int = 256,
        stages: Sequence[int] = (1, 2, 3, 4),
        hidden: int = 0,
        zoom: int = 1,
        region: bool = False,
        pretrained: bool = False,
        rim: float = 0.0,
    ) -> None:
        super().__init__()
        self.region, self.rim = region, rim
        self.backbone = timm.create_model(
            backbone,
            pretrained,
            features_only=True,
            out_indices=tuple(stages),
            **backbone_options(backbone, image),
        )
        joined = sum(self.backbone.feature_info.channels())
        layer = [nn.BatchNorm2d(joined), nn.Conv2d(joined, hidden, 1), nn.GELU()] if hidden else []
        self.fuse = nn.Sequential(
            *layer, nn.Conv2d(hidden or joined, (1 + region) * zoom**2, 1), nn.PixelShuffle(zoom)
        )
        self.head = nn.Linear(1, 1)
        nn.init.constant_(self.head.weight, 1.0 if region else 10.0)  # more boundary means more suspect
        nn.init.constant_(self.head.bias, 0.0 if region else -0.5)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.fuse(join_scales(self.backbone(images))).float()
        evidence = (middle_of(maps[:, 1]) if self.region else maps[:, 0].sigmoid()).mean((1, 2))
        if self.rim:  # a soft picture raises the whole map, and a swap only its middle
            evidence = evidence - self.rim * rim_mean(maps[:, 1])
        return self.head(evidence[:, None])[:, 0].float(), maps


def join_scales(features: Sequence[Tensor]) -> Tensor:
    """Enlarge every (B, C, h, h) map to the finest one's size and stack the channels, as HRNet does."""
    size = features[0].shape[-2:]
    return torch.cat(
        [f if f.shape[-2:] == size else F.interpolate(f, size, mode="bilinear") for f in features], 1
    )


def middle_of(maps: Tensor) -> Tensor:
    """The central half of (B, h, h) maps: the eyes, nose and mouth."""
    edge = maps.shape[-1] // 4
    return maps[:, edge:-edge, edge:-edge]


def rim_mean(maps: Tensor) -> Tensor:
    """(B, h, h) -> (B,): the mean of about the outer sixth on each side, which is hair, ears and chin."""
    side = maps.shape[-1]
    edge = max(1, side * 5 // 32)
    return (maps.sum((1, 2)) - maps[:, edge:-edge, edge:-edge].sum((1, 2))) / (4 * edge * (side - edge))


class Classifier(nn.Module):
    """Real or blend, with no map: (B, 3, image, image) -> logits (B,). The papers' backbone is Xception."""

    def __init__(self, backbone: str = "legacy_xception", image: int = 256, pretrained: bool = False) -> None:
        super().__init__()
        options = backbone_options(backbone, image) if backbone.startswith("vit") else {}
        self.backbone = timm.create_model(backbone, pretrained, num_classes=1, **options)

    def forward(self, images: Tensor) -> Tensor:
        return self.backbone(images)[:, 0].float()
