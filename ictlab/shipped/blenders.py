"""The shipped models' blender. Every step is drawn at random, so that no one trace gives it away."""

from collections.abc import Sequence

import cv2
import numpy as np

from ictlab.faces.alignment import JAW, Aligned
from ictlab.swap import camera, masks
from ictlab.swap.blend import Blend, match_colour, mix

SHAPE_ODDS = (0.3, 0.15, 0.3, 0.13, 0.12, 0.0)  # of `masks.SHAPES`; a half face has no clear identity
SELF_SHAPE_ODDS = (0.27, 0.14, 0.3, 0.13, 0.11, 0.05)
GRID = 21


def varied_swap(
    donor: Aligned, host: Aligned, rng: np.random.Generator, dilute: float = 0.2, softened: float = 0.75
) -> Blend:
    """Bend the donor to the host's pose and match the light. Up to `dilute` of the host shows through."""
    follow = np.full((68, 1), rng.uniform(0, 1))  # how far the features take the host's places
    follow[JAW] = 1
    face = bend(donor, host.landmarks, follow)
    mask = random_mask(host, rng, SHAPE_ODDS)
    face = _match_light(face, host.image, mask, rng)
    if rng.random() < 0.5:  # a network's output keeps something of the face that went in
        share = rng.uniform(0, dilute)
        face = cv2.addWeighted(face, 1 - share, host.image, share, 0)
    if rng.random() < 0.4:
        face = camera.recolour(face, rng, 0.2)
    return paste(face, host.image, mask, rng, softened)


def self_swap(host: Aligned, rng: np.random.Generator) -> Blend:
    """A face blended with an altered copy of itself (Shiohara and Yamasaki, CVPR 2022)."""
    size, points = len(host.image), host.landmarks
    moved = points + (points - points.mean(0)) * rng.normal(0, 0.02, 2) + size * rng.normal(0, 0.006, 2)
    face = bend(host, moved + size * rng.normal(0, rng.uniform(0, 0.02), (68, 2)))
    face = camera.recolour(face, rng, rng.uniform(0, 0.55))
    return paste(face, host.image, random_mask(host, rng, SELF_SHAPE_ODDS), rng, 0.9)


def averaged_swap(
    donors: Sequence[Aligned],
    host: Aligned,
    rng: np.random.Generator,
    lead: float = 0.0,
    dilute: float = 0.65,
) -> Blend:
    """The mean of several faces, bent to the host's landmarks: no wrinkle or highlight of its own is left.

    A network that is trained on pixel errors draws just such a face. The first donor gets at least the share
    `lead` among the donors, and up to `dilute` of the host shows through.
    """
    shares = rng.dirichlet(np.full(len(donors), 4.0)) * (1 - lead)
    shares[0] += lead
    own = rng.uniform(0, dilute)
    total = host.image * np.float32(own)
    for donor, share in zip(donors, shares * (1 - own), strict=True):
        total += bend(donor, host.landmarks) * np.float32(share)
    face = camera.sharpen(camera.to_bytes(total), rng.uniform(0, 0.7), rng.uniform(1, 3))
    mask = random_mask(host, rng, SHAPE_ODDS if lead else SELF_SHAPE_ODDS)
    return paste(_match_light(face, host.image, mask, rng), host.image, mask, rng, 0.45)


def seamless_swap(donor: Aligned, host: Aligned, rng: np.random.Generator) -> Blend:
    """Only the features change. Light, colour and contrast stay the host's, and nothing is blurred."""
    follow = np.full((68, 1), rng.uniform(0.3, 1))
    follow[JAW] = 1
    mask = random_mask(host, rng, (0.15, 0.05, 0.55, 0.05, 0.2, 0))
    face = relight(bend(donor, host.landmarks, follow), host.image, mask, rng, (0.02, 0.06))
    share = rng.uniform(0, 0.45) * float(follow[-1, 0]) ** 2  # features out of place would show twice
    face, inside = cv2.addWeighted(face, 1 - share, host.image, share, 0), (mask > 0.5).view(np.uint8)
    for sigma in 4, 1.2:  # coarse detail, then fine, is made as strong as the host's
        own, wanted = (
            cv2.norm(image, cv2.GaussianBlur(image, (0, 0), sigma), cv2.NORM_L1, inside) + 1
            for image in (face, host.image)
        )
        face = camera.sharpen(face, np.clip(wanted / own * rng.uniform(0.9, 1.2), 0.5, 1.8) - 1, sigma)
    return Blend(mix(face, host.image, mask), mask)


def smooth_skin(face: Aligned, rng: np.random.Generator) -> np.ndarray:
    """A beauty filter. The face is smoother than its surroundings, as in many swaps, but it is no swap."""
    smooth = cv2.bilateralFilter(
        face.image, int(rng.choice([5, 7, 9])), rng.uniform(15, 50), rng.uniform(3, 9)
    )
    return mix(smooth, face.image, random_mask(face, rng, (0.45, 0.45, 0, 0, 0.1, 0)))


def bend(face: Aligned, target: np.ndarray, follow: np.ndarray | float = 1.0) -> np.ndarray:
    """An affine fit onto `target`, then a smooth warp that closes `follow` of each landmark's gap."""
    size = len(face.image)
    design = np.c_[target, np.ones(68)]
    back = np.linalg.lstsq(design, face.landmarks, rcond=None)[0]  # target -> face
    gaps = (face.landmarks - design @ back) * follow
    axis = (np.arange(GRID) + 0.5) * size / GRID - 0.5
    grid = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
    along = np.exp(-np.square((axis[:, None, None] - target) / (0.07 * size)))  # (GRID, 68, 2)
    weights = (along[:, None, :, 1] * along[None, :, :, 0]).reshape(-1, 68)
    sources = grid @ back[:2] + back[2] + weights @ gaps / (weights.sum(1, keepdims=True) + 0.02)
    sources = cv2.resize(sources.reshape(GRID, GRID, 2).astype(np.float32), (size, size))
    return cv2.remap(face.image, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def relight(
    face: np.ndarray,
    host: np.ndarray,
    mask: np.ndarray,
    rng: np.random.Generator,
    blur: tuple[float, float] = (0.03, 0.12),
) -> np.ndarray:
    """Give the face the host's shading: multiply by the ratio of their blurred colours."""
    sigma = GRID * rng.uniform(*blur)
    weight = cv2.resize(mask, (GRID, GRID), interpolation=cv2.INTER_AREA)[..., None] + 0.02

    def shading(image: np.ndarray) -> np.ndarray:
        small = cv2.resize(image, (GRID, GRID), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur((small + np.float32(8)) * weight, (0, 0), sigma)

    gain = cv2.resize((shading(host) / shading(face)).clip(0.3, 3), face.shape[1::-1])
    return cv2.multiply(face, gain, dtype=cv2.CV_8U)


def retexture(face: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The look of a face that a network drew: low resolution, waxy skin, flat shading, edges sharpened."""
    kind = rng.random()
    if kind < 0.55:
        face = cv2.bilateralFilter(face, 5 if kind < 0.35 else 7, rng.uniform(12, 60), 3)
    if kind > 0.3:
        face = camera.resample(face, rng.uniform(0.28, 0.8), camera.RESAMPLERS[rng.integers(3)])
    if rng.random() < 0.3:
        face = camera.sharpen(face, rng.uniform(0.2, 1.2), rng.uniform(0.7, 1.6))
    if rng.random() < 0.25:
        face = camera.sharpen(face, -rng.uniform(0.05, 0.3), 3)
    if rng.random() < 0.35:  # little detail in the colours: eyes, lips and teeth take the skin's hue
        planes = cv2.cvtColor(face, cv2.COLOR_RGB2YCrCb)
        planes[..., 1:] = camera.resample(planes, rng.uniform(0.08, 0.3))[..., 1:]
        face = cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB)
    return face


def _match_light(
    face: np.ndarray, host: np.ndarray, mask: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    return relight(face, host, mask, rng) if rng.random() < 0.5 else match_colour(face, host, mask)


def random_mask(host: Aligned, rng: np.random.Generator, odds: tuple[float, ...]) -> np.ndarray:
    shape = masks.SHAPES[rng.choice(len(odds), p=odds)]
    outline = masks.outline_of(shape, host.landmarks, rng)
    outline = masks.deform(outline, rng, rng.uniform(0, 0.03 if shape in ("rectangle", "features") else 0.14))
    return masks.fill(outline, len(host.image), rng.uniform(0.003, 0.04))


def paste(
    face: np.ndarray, host: np.ndarray, mask: np.ndarray, rng: np.random.Generator, odds: float
) -> Blend:
    """With those odds the two parts differ in texture. Mostly the face is the softer one, but not always."""
    if rng.random() < odds:
        if rng.random() < 0.93:
            face = retexture(face, rng)
        else:
            host = camera.resample(host, rng.uniform(0.45, 0.9), cv2.INTER_CUBIC)
    return Blend(mix(face, host, mask), mask)
