"""Checks for lesson 02: colour correction, and the labels of a swap."""

from collections.abc import Callable, Sequence

import numpy as np

from ictlab.course.exercises import Hint, compare, exercise


@exercise
def match_spread(answer: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> str:
    rng = np.random.default_rng(0)
    mask = np.zeros((24, 24), np.float32)
    mask[4:20, 6:18] = 1
    inside = mask > 0.5
    donor, host = rng.integers(0, 256, (2, 24, 24, 3), np.uint8)
    donor[inside] = rng.integers((60, 80, 40), (120, 120, 140), (inside.sum(), 3))
    host[inside] = rng.integers((120, 60, 90), (240, 160, 130), (inside.sum(), 3))

    def matched(ours: np.ndarray, theirs: np.ndarray, axis: int | None = 0) -> np.ndarray:
        return (donor - ours.mean(axis)) / ours.std(axis) * theirs.std(axis) + theirs.mean(axis)

    found = answer(donor.copy(), host.copy(), mask)
    if found is None:
        raise Hint("Your function gave None. Does it end with `return`?")
    if np.shape(found) != donor.shape:
        raise Hint(f"The shape is {np.shape(found)}. Return the whole picture, of shape {donor.shape}.")

    def near(expected: np.ndarray, where: np.ndarray = inside) -> bool:
        return bool(np.abs(found - expected)[where].max() <= 1.5)

    ours, theirs = donor[inside], host[inside]
    expected = matched(ours, theirs)
    slips = [
        (donor - ours.mean(0) + theirs.mean(0), "The means match, but the spread is still the donor's."),
        (matched(ours, theirs, None), "Treat each channel by itself: use `axis=0` on the masked pixels."),
        (matched(donor.reshape(-1, 3), host.reshape(-1, 3)), "Measure only the pixels inside the mask."),
    ]
    if not near(expected):
        general = "Take off the donor's mean, rescale by the ratio of the spreads, then add the host's mean."
        raise Hint(next((advice for slip, advice in slips if near(slip.clip(0, 255))), general))
    if found.dtype != np.uint8:
        raise Hint("The values are right. Now clip them and convert them with `.astype(np.uint8)`.")
    if near(donor.astype(float), ~inside):
        raise Hint("Change the pixels outside the mask too: a feathered edge lets some of them show.")
    if not near(expected.clip(0, 255), ~inside):
        raise Hint("Some values have wrapped round. Clip to 0 and 255 before you convert to bytes.")
    return "This is a common refinement. `alpha_swap` keeps to the plain shift, as the papers do."


@exercise
def label_batch(answer: Callable[[np.ndarray, np.ndarray, np.ndarray], Sequence[np.ndarray]]) -> str:
    people = np.array([7, 7, 3, 9, 3, 5])
    donors, hosts = np.array([0, 2, 3, 1, 5, 4]), np.array([2, 0, 3, 0, 1, 2])
    found = answer(people.copy(), donors.copy(), hosts.copy())
    if found is None or len(found) != 3:
        raise Hint("Return three arrays: the inner people, the outer people, and where there are two.")
    inner, outer = people[donors], people[hosts]
    rows = "Those are rows of the face set. Look up who is in each row, in `people`."
    compare(
        found[0],
        inner,
        "The first array holds the person who gives the inner face of each picture.",
        (donors, rows),
        (outer, "Inner and outer are exchanged. The donor gives the inner face."),
    )
    compare(found[1], outer, "The second array holds the person who gives the head.", (hosts, rows))
    compare(
        found[2],
        inner != outer,
        "The third array is True where the inner and the outer person differ.",
        (donors != hosts, "Two rows can be photographs of one person. Compare people, not rows."),
        (inner == outer, "That is True for one person. It should be True for two."),
    )
    return "Two of those pictures blend one person's two photographs: they have a seam, but one identity."
