"""Fresh training pictures for every step.

A pair depends only on the seed, the step and its place in the batch. So a run resumes exactly, and any
number of workers or processes make the same pictures.
"""

from typing import Any

import cloudpickle
import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ictlab.data.faceset import FaceSet
from ictlab.shipped.blenders import averaged_swap, seamless_swap, self_swap, smooth_skin, varied_swap
from ictlab.shipped.eigenfaces import Eigenfaces
from ictlab.support.errors import IctlabError
from ictlab.swap import camera
from ictlab.swap.blend import Blend, alpha_swap, checked
from ictlab.swap.partners import find_partners, pose_distance
from ictlab.training.recipes import Recipe

Batch = dict[str, Tensor]


class Batches(Dataset[Batch]):
    """`batches[step]` holds `images` (pairs, K, 3, size, size) and what the losses need.

    ICT: the K pictures are I_ij, I_ji, then any of one person; `rows` (pairs, K, 2) are the inner and outer
    faces. Face X-ray and the classifier: a real picture, then its blend; `masks` is (pairs, 2, size, size).
    """

    def __init__(
        self, recipe: Recipe, faces: FaceSet, teacher: np.ndarray | None = None, rank: int = 0, world: int = 1
    ) -> None:
        if recipe.pairs % world:
            raise IctlabError(f"{recipe.pairs} pairs cannot be shared equally among {world} processes.")
        self.recipe, self.pictures, self.faces, self.teacher = recipe, recipe.pictures, faces, teacher
        self.places = range(rank, recipe.pairs, world)
        self.partners, self.by_person = find_partners(faces), faces.rows_by_person()
        self.eigenfaces = Eigenfaces(faces) if self.pictures.redrawn else None
        photos = np.bincount(faces.labels)[faces.labels]
        if self.pictures.same_person and photos.max() < 2:
            raise IctlabError(f"The recipe {recipe.name} needs some people with two photos or more.")
        # In a small set a few much-photographed people would fill every batch.
        odds = photos**-0.5 if self.pictures.wear else np.ones(len(faces))
        self.odds, self.repeat_odds = odds.cumsum(), (odds * (photos > 1)).cumsum()

    def __getstate__(self) -> dict[str, object]:
        # A worker that starts afresh cannot import a notebook's functions, so they travel by value.
        return vars(self) | {"recipe": cloudpickle.dumps(self.recipe)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, recipe=cloudpickle.loads(state["recipe"]))

    def __getitem__(self, step: int) -> Batch:
        make = self._identity_pair if self.recipe.spec.method == "ict" else self._real_and_blend
        pairs = [make(np.random.default_rng([self.recipe.seed, step, place])) for place in self.places]
        batch = {name: np.array([pair[name] for pair in pairs]) for name in pairs[0]}
        images = batch["images"]
        batch["images"] = self.recipe.spec.normalise(images.reshape(-1, *images.shape[2:]))
        tensors = {name: torch.from_numpy(value) for name, value in batch.items()}
        return tensors | {"images": tensors["images"].unflatten(0, images.shape[:2])}

    def _identity_pair(self, rng: np.random.Generator) -> dict[str, list]:
        i = _draw(self.odds, rng)
        j = self._partner(i, rng)
        rows = [(i, j), (j, i), *[(j, j), (i, i)][: self.pictures.genuine]]
        if _chance(self.pictures.other_photos, rng):  # or a face could find its head by their light and grain
            host = int(rng.choice(self._others(i)))
            rows[1] = self._best_fit(host, self._others(j)), host
        if self.pictures.same_person:
            host = j if len(self.by_person[self.faces.labels[j]]) > 1 else _draw(self.repeat_odds, rng)
            rows.append((self._best_fit(host, rng.choice(self._others(host), 6)), host))
        seed = int(rng.integers(2**62))  # pictures of one head get the same wear, so only the face differs
        blends = [self._finish(self._blend(donor, host, rng), seed + host) for donor, host in rows]
        pair: dict[str, list] = {"images": [blend.image for blend in blends], "rows": rows}
        if self.recipe.losses.patches:
            pair["masks"] = [self.recipe.spec.view(blend.mask) for blend in blends]
        return pair

    def _real_and_blend(self, rng: np.random.Generator) -> dict[str, list]:
        host = _draw(self.odds, rng)
        fake = self._blend(rng.choice(self.partners[host]), host, rng)
        seed = int(rng.integers(2**62))
        both = [self._finish(blend, seed) for blend in (self._blend(host, host, rng), fake)]
        return {"images": [b.image for b in both], "masks": [self.recipe.spec.view(b.mask) for b in both]}

    def _partner(self, row: int, rng: np.random.Generator) -> int:
        choices = rng.choice(self.partners[row], 3)
        if self.pictures.same_person and rng.random() < 0.5:
            # One person's photos fit badly in pose. So must some swaps, or a bad fit means "one person".
            others = np.array([_draw(self.odds, rng) for _ in range(rng.integers(2, 8))])
            others = others[self.faces.labels[others] != self.faces.labels[row]]
            return self._best_fit(row, others) if len(others) else int(choices[0])
        if self.teacher is not None:  # forgers choose look-alikes
            return int(choices[np.argmax(self.teacher[choices] @ self.teacher[row])])
        return int(choices[0])

    def _others(self, row: int) -> np.ndarray:
        """That person's other photos, or this one if it is their only one."""
        own = self.by_person[self.faces.labels[row]]
        return own[own != row] if len(own) > 1 else own

    def _best_fit(self, row: int, others: np.ndarray) -> int:
        return int(others[pose_distance(self.faces, row, others).argmin()])

    def _blend(self, donor: int, host: int, rng: np.random.Generator) -> Blend:
        shares, pair = self.pictures, (self.faces[donor], self.faces[host])
        if donor == host:
            image = smooth_skin(pair[1], rng) if _chance(shares.smoothed, rng) else pair[1].image
            return Blend(image, np.zeros(image.shape[:2], np.float32))
        if self.recipe.blender:
            return checked(self.recipe.blender(*pair, rng), self.faces.size)
        # ICT must be able to read the donor, so less of anyone else may show in its swaps.
        for_ict = self.recipe.spec.method == "ict"
        two_people = self.faces.labels[donor] != self.faces.labels[host]
        odds = [shares.averaged, shares.varied, shares.self_blends, shares.redrawn, shares.seamless]
        kind = np.searchsorted(np.cumsum(odds), rng.random())
        if kind == 0 and two_people:
            others = rng.choice(self.partners[host], rng.integers(2, 5))
            donors = [pair[0], *(self.faces[row] for row in others)]
            return averaged_swap(donors, pair[1], rng, *((0.35, 0.2) if for_ict else ()))
        if kind <= 1:
            return varied_swap(*pair, rng, dilute=0.2 if for_ict else 0.5, softened=0.55 * two_people)
        if kind == 2:
            return self_swap(pair[1], rng)
        if kind == 3 and self.eigenfaces:
            return self.eigenfaces.swap(*pair, rng)
        if kind == 4:
            return seamless_swap(*pair, rng)
        return alpha_swap(*pair, rng, deform=shares.deform, colour=shares.colour)

    def _finish(self, blend: Blend, seed: int) -> Blend:
        """Mirror and wear the picture, and cut out the network's view of it."""
        rng, (image, mask), size = np.random.default_rng(seed), blend, self.faces.size
        if rng.random() < 0.5:
            image, mask = cv2.flip(image, 1), cv2.flip(mask, 1)
        if self.pictures.retouch:
            image = camera.retouch(image, rng)
        if self.pictures.wear:
            nudge = cv2.getRotationMatrix2D(
                (size / 2, size * 0.6), rng.normal(0, 2.5), np.exp(rng.normal(0, 0.045))
            )
            nudge[:, 2] += rng.normal(0, 0.012 * size, 2)
            image = cv2.warpAffine(
                image, nudge, (size, size), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
            )
            mask = cv2.warpAffine(mask, nudge, (size, size))
            image = camera.obscure(camera.wear(image, rng), rng)
        if _chance(self.pictures.crushed, rng):
            image = camera.crush(image, rng)
        return Blend(self.recipe.spec.view(image), mask)


def _chance(share: float, rng: np.random.Generator) -> bool:
    """A share of 0 draws no number, so a setting that is off changes no other picture."""
    return share > 0 and rng.random() < share


def _draw(cumulative_odds: np.ndarray, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative_odds, rng.random() * cumulative_odds[-1], side="right"))
