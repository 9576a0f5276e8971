"""Named ways to train. Change one with `dataclasses.replace`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ictlab.faces.alignment import View
from ictlab.ict.resnets import ARRANGEMENTS
from ictlab.models.spec import IMAGENET_MEAN, IMAGENET_STD, PAPER, RELEASED, TINY, Spec
from ictlab.swap.blend import Blender

DINO = "vit_small_patch14_dinov2.lvd142m"


@dataclass(frozen=True)
class Pictures:
    """How training pictures are made. The defaults are the papers'."""

    deform: float = 0.1  # 0 switches mask deformation off
    colour: bool = True
    varied: float = 0.0  # the share of swaps made by `varied_swap` in place of the papers' blend
    averaged: float = 0.0  # the share made by `averaged_swap`
    wear: bool = False  # shift, crop, relight and compress real and swapped pictures alike
    self_blends: float = 0.0  # Face X-ray: the share of blends made from one photo
    genuine: int = 0  # ICT: unswapped pictures added to each swap pair, up to 2
    same_person: bool = False  # ICT: add a blend of two photos of one person to each pair
    redrawn: float = 0.0  # Face X-ray: the share of blends made by `Eigenfaces.swap`
    retouch: bool = False  # make whole pictures crisper, flatter or smoother, real and swapped alike
    smoothed: float = 0.0  # the share of genuine faces that get a beauty filter, and stay genuine
    seamless: float = 0.0  # the share of swaps made by `seamless_swap`
    other_photos: float = 0.0  # ICT: the share of pairs whose second swap uses other photos of its people
    crushed: float = 0.0  # the share of pictures coded at a starved bit rate

    @property
    def mixed(self) -> bool:
        """Whether any swap is made by another blender than the papers'."""
        return bool(self.varied or self.averaged or self.self_blends or self.redrawn or self.seamless)


@dataclass(frozen=True)
class Losses:
    """Weights and settings of the loss terms. The defaults are the papers'."""

    arcface: float = 1.0
    scale: float = 64.0
    margin: float = 0.3
    eta: float = 4.0
    eta_growth: float = 0.5
    gate: bool = True
    teacher: float = 0.0  # pull tokens to dlib's embeddings, and start the class centres there
    together: float = 0.0  # pull together the two tokens of a genuine picture
    apart: float = 0.0  # push the two tokens of a swap at least `gap` apart
    gap: float = 1.25
    same_person: float = 0.0  # keep the tokens of a blend of one person within `slack`; rises like m
    slack: float = 0.55
    patches: float = 0.0  # teach each patch whether it was pasted in
    maps: float = 100.0  # Face X-ray's pixel loss
    soften: int = 1  # blur masks by this odd number of pixels before taking their X-ray
    contrast: float = 0.0  # the consistency loss as InfoNCE over the batch


@dataclass(frozen=True)
class Recipe:
    name: str
    spec: Spec
    pictures: Pictures = Pictures()
    losses: Losses = Losses()
    pretrained: str | None = None  # timm weights to start from
    epochs: int = 30  # the schedules of m and η count these
    steps: int | None = None  # if set, the epochs are squeezed into this many steps
    pairs: int = 512  # swap pairs (ICT) or real-and-blend pairs in one step, over all processes
    lr: float = 5e-4
    new_lr: float | None = None  # for layers that were not pretrained
    layer_decay: float = 1.0  # each pretrained ViT block learns at this fraction of the next one's rate
    weight_decay: float = 0.05
    muon: bool = False  # the matrices of a ViT's blocks learn by Muon, which needs fewer pictures than AdamW
    warmup: float = 0.05  # the share of steps over which the rate rises
    cosine: bool = True  # then let it fall to zero
    averaging: float = 0.0  # keep a moving average of the weights over about this share of the steps
    cached_steps: int = (
        0  # ICT with frozen blocks: reuse this many batches, running those blocks once on each
    )
    seed: int = 0
    after: Recipe | None = None  # an earlier stage, whose ICT gives this network its body
    # Your own ideas. docs/training.md has an example of each.
    blender: Blender | None = None  # (donor, host, rng) -> Blend, for every swap
    loss: Callable[[Any, dict[str, Any]], Any] | None = (
        None  # (outputs, batch) -> a scalar, added to the rest
    )
    network: Callable[..., Any] | None = None  # a module, or what makes one, in place of the spec's


def _imagenet(network: str, view: View, **architecture: object) -> Spec:
    return Spec(network, architecture, view, IMAGENET_MEAN, IMAGENET_STD)


FACE = View(112, side=0.78, top=0.17)  # forehead to chin
HEAD = View(112, side=0.875, top=0.07)

ICT_PAPER = Recipe("ict", PAPER)
BODY: dict[str, Any] = {"patch": 14, "heads": 6, "embedding": 128, "layer_scale": 1e-5, "fork": 4}
# Asked for identity, this network learns to read seams. Both shipped models start from it.
ICT_SMALL_DATA = Recipe(
    "ict-small-data",
    _imagenet("ict", HEAD, **BODY),
    Pictures(varied=0.35, averaged=0.4, wear=True, genuine=2, same_person=True),
    Losses(
        arcface=0.3, scale=16, eta=0.5, eta_growth=0, gate=False,
        teacher=6, together=4, apart=8, same_person=4, patches=20,
    ),
    pretrained=DINO,
    steps=3000,
    pairs=7,
    lr=1.1e-4,
    new_lr=1.5e-3,
    layer_decay=0.82,
    warmup=0.02,
    averaging=0.03,
)  # fmt: skip
# Quick to learn, but it matches a face to its head partly by the light and grain of their one photo.
ICT_SPLIT = Recipe(
    "ict-split",
    _imagenet("split-ict", replace(HEAD, top=0.04), **BODY, depth=8, frozen=2),
    Pictures(varied=0.45, seamless=0.12, wear=True, crushed=0.05),
    Losses(arcface=0, eta=0, eta_growth=0, teacher=5, contrast=1),
    after=ICT_SMALL_DATA,
    steps=850,
    pairs=32,
    lr=5e-4,
    new_lr=1.5e-3,
    layer_decay=0.85,
    muon=True,
    warmup=0.03,
    averaging=0.05,
    seed=1,
)
ICT_SHIPPED = replace(
    ICT_SPLIT,
    name="ict-shipped",
    pictures=replace(ICT_SPLIT.pictures, other_photos=0.7),
    after=ICT_SPLIT,
    steps=200,
    lr=2e-4,
    new_lr=5e-4,
    seed=2,
)
XRAY_PAPER = Recipe(
    "xray",
    _imagenet("xray", View(256, crop=256), backbone="hrnet_w18"),
    pretrained="hrnet_w18.ms_aug_in1k",
    pairs=16,
    lr=2e-4,
    weight_decay=0,
    cosine=False,
)
XRAY_SHIPPED = Recipe(
    "xray-shipped",
    _imagenet("deep-xray", HEAD, **BODY, stages=[6, 11], hidden=192, zoom=4),
    Pictures(
        averaged=0.2, varied=0.33, self_blends=0.2, redrawn=0.22, wear=True, retouch=True, smoothed=0.15
    ),
    Losses(maps=6, soften=11),
    after=ICT_SMALL_DATA,
    steps=1100,
    pairs=12,
    lr=8e-5,
    new_lr=1e-3,
    layer_decay=0.9,
    warmup=0.03,
    averaging=0.08,
    seed=1,
)

RECIPES = {
    recipe.name: recipe
    for recipe in (
        ICT_PAPER,
        replace(ICT_PAPER, name="ict-released", spec=RELEASED),
        replace(ICT_PAPER, name="ict-tiny", spec=TINY, epochs=12, steps=1500, pairs=32, lr=3e-3),
        ICT_SMALL_DATA,
        ICT_SHIPPED,
        XRAY_PAPER,
        XRAY_SHIPPED,
        replace(
            XRAY_PAPER,
            name="xray-tiny",
            spec=_imagenet("xray", replace(FACE, size=64), backbone="resnet10t", stages=[0, 1, 2], hidden=32),
            pretrained=None,
            steps=300,
            lr=3e-3,
            cosine=True,
        ),
        replace(
            XRAY_PAPER,
            name="classifier",
            spec=Spec("classifier", {"backbone": "legacy_xception"}, View(256, crop=256)),
            pretrained="legacy_xception.tf_in1k",
        ),
        *(
            replace(ICT_PAPER, name=f"resnet-{kind}", spec=Spec("resnet-ict", {"arrangement": kind}))
            for kind in ARRANGEMENTS
        ),
    )
}
