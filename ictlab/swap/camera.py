"""What happens to any picture, real or swapped, between the lens and the web."""

import cv2
import numpy as np

RESAMPLERS = (cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4)


def to_bytes(image: np.ndarray) -> np.ndarray:
    return np.clip(image + 0.5, 0, 255).astype(np.uint8)


def jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    return _coded(image, ".jpg", cv2.IMWRITE_JPEG_QUALITY, int(quality))


def webp(image: np.ndarray, quality: int) -> np.ndarray:
    """WebP is a video codec's key frame: it smooths and deblocks as H.264 does."""
    return _coded(image, ".webp", cv2.IMWRITE_WEBP_QUALITY, quality)


def _coded(image: np.ndarray, suffix: str, *setting: int) -> np.ndarray:
    _, data = cv2.imencode(suffix, image[..., ::-1], setting)
    return cv2.cvtColor(cv2.imdecode(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def resample(image: np.ndarray, scale: float, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Shrink by `scale` and enlarge again: the size stays and the detail goes."""
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[1::-1], interpolation=method)


def sharpen(image: np.ndarray, amount: float, sigma: float = 1.0) -> np.ndarray:
    return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), sigma), -amount, 0)


def saturate(image: np.ndarray, amount: float) -> np.ndarray:
    """Scale the chroma: 0 gives grey, 1 changes nothing."""
    return cv2.transform(image, amount * np.eye(3) + (1 - amount) * np.array([[0.299, 0.587, 0.114]]))


def recolour(image: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Another white balance, contrast and saturation. `strength` 1 is a plainly different light."""
    level = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.18 * strength))
    level = (level - 0.5) * np.exp(rng.normal(0, 0.12 * strength)) + 0.5
    level = level * np.exp(rng.normal(0, 0.05 * strength, 3) + rng.normal(0, 0.08 * strength))
    return saturate(cv2.LUT(image, to_bytes(255 * level)[None]), np.exp(rng.normal(0, 0.2 * strength)))


def add_noise(image: np.ndarray, rng: np.random.Generator, sigma: float) -> np.ndarray:
    channels = 1 if rng.random() < 0.5 else 3
    return to_bytes(image + np.float32(sigma) * rng.standard_normal((*image.shape[:2], channels), np.float32))


def compress(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lossy coding at another scale, as when a face is a small or large part of the frame."""
    size, scale = image.shape[1::-1], rng.uniform(0.55, 1.3)
    scaled = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.35:
        scaled = webp(scaled, int(rng.integers(10, 80)))
    else:
        scaled = jpeg(scaled, int(rng.integers(25, 95)))
    return cv2.resize(scaled, size, interpolation=cv2.INTER_CUBIC)


def crush(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A video at a starved bit rate: skin is flat, and little but the features is left."""
    scale = rng.uniform(0.45, 1.1)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(webp(small, int(rng.integers(1, 20))), image.shape[1::-1])


def retouch(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sometimes a studio's crisp look, a flat one, or smoothed skin: none of them alone means a swap."""
    kind = rng.random()
    if kind < 0.3:
        return sharpen(image, rng.uniform(0.2, 1.2), rng.uniform(1.2, 5))
    if kind < 0.42:
        return sharpen(image, -rng.uniform(0.15, 0.5), rng.uniform(2, 5))
    if kind < 0.54:
        return sharpen(cv2.bilateralFilter(image, 7, rng.uniform(15, 50), 3), rng.uniform(0, 1), 1.2)
    return image


def wear(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random mix of poor light, softness, noise and compression. The geometry does not change."""
    if rng.random() < 0.8:
        image = recolour(image, rng, 1.0)
    if rng.random() < 0.08:
        image = saturate(image, max(0.0, rng.uniform(-0.3, 0.4)))
    if rng.random() < 0.25:
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.25, 0.8))
    kind = rng.random()
    if kind < 0.15:
        image = resample(image, rng.uniform(0.35, 0.9), RESAMPLERS[rng.integers(2)])
    elif kind < 0.27:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.5))
    elif kind < 0.37:  # the denoising of phones and video coders
        image = cv2.bilateralFilter(image, 5, rng.uniform(10, 40), 2)
    elif kind < 0.55:
        image = sharpen(image, rng.uniform(0.3, 1.5), rng.uniform(0.6, 1.2))
    if rng.random() < 0.2:
        image = add_noise(image, rng, np.exp(rng.uniform(0.3, 2.5)))
    return compress(image, rng) if rng.random() < 0.6 else image


def obscure(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sometimes lose the edges, as a tight crop does, or spots of the picture, as a caption does."""
    size = len(image)
    if rng.random() < 0.3:
        left, top, right, bottom = size * ((0, 0, 1, 1) + rng.random(4) ** 0.5 * (0.24, 0.36, -0.24, -0.12))
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.normal(0, 5), 1)
        kept = cv2.fillConvexPoly(
            np.zeros_like(image), cv2.transform(corners[None], turn).astype(np.int32), (255,) * 3
        )
        image = image & kept
    if rng.random() < 0.15:
        image, colour = image.copy(), rng.integers(0, 256) + rng.integers(-30, 30, 3)
        for _ in range(rng.integers(1, 40) if rng.random() < 0.4 else 1):
            (x, y), (width, height) = rng.integers(0, size, 2), rng.integers(2, size // 14 + 3, 2)
            image[y : y + height, x : x + width] = colour.clip(0, 255)
    return image
