"""The three convolutional arrangements that ICT's ablation compares with the transformer."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

ARRANGEMENTS = ("two-heads", "split", "two-networks")


def inner_region(size: int) -> Tensor:
    """(size, size), 1 inside the ellipse that the inner face of an aligned crop fills."""
    axis = (torch.arange(size) + 0.5) / size
    return ((((axis - 0.5) / 0.22) ** 2 + ((axis[:, None] - 0.61) / 0.27) ** 2) < 1).float()


class ResNetICT(nn.Module):
    """(B, 3, image, image) -> unit vectors (B, 2, embedding), inner first, as `ICT` gives.

    - two-heads: one network sees the whole picture, and each identity has its own linear head.
    - split: one network and one head see the inner region and the outer region in turn.
    - two-networks: each region has its own network and head.
    """

    region: Tensor

    def __init__(
        self,
        arrangement: str,
        backbone: str = "resnet50",
        image: int = 112,
        embedding: int = 384,
        pretrained: bool = False,
    ) -> None:
        super().__init__()
        networks, heads = dict(zip(ARRANGEMENTS, [(1, 2), (1, 1), (2, 2)], strict=True))[arrangement]
        self.arrangement, self.dimensions = arrangement, embedding
        backbones = [timm.create_model(backbone, pretrained, num_classes=0) for _ in range(networks)]
        self.networks = nn.ModuleList(backbones)
        self.heads = nn.ModuleList(nn.Linear(backbones[0].num_features, embedding) for _ in range(heads))
        self.bn = nn.BatchNorm1d(embedding)
        self.register_buffer("region", inner_region(image), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        regions = [images * self.region, images * (1 - self.region)]
        if self.arrangement == "two-heads":
            inner = outer = self.networks[0](images)
        elif self.arrangement == "split":  # one batch, so that batch norm sees both regions
            inner, outer = self.networks[0](torch.cat(regions)).unflatten(0, (2, -1))
        else:
            inner, outer = self.networks[0](regions[0]), self.networks[1](regions[1])
        x = torch.stack([self.heads[0](inner), self.heads[-1](outer)], 1).float()
        return F.normalize(self.bn(x.flatten(0, 1)).unflatten(0, (-1, 2)), dim=-1)
