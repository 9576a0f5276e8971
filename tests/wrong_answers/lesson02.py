import numpy as np

from ictlab.course.exercises import lesson02 as check
from ictlab.swap.blend import match_colour


def unclipped(donor, host, mask, axis=0):
    ours, theirs = donor[mask > 0.5], host[mask > 0.5]
    return (donor - ours.mean(axis)) / ours.std(axis) * theirs.std(axis) + theirs.mean(axis)


WRONG = [
    (check.match_spread, match_colour, "spread is still the donor's"),
    (check.match_spread, lambda *given: unclipped(*given, axis=None), "each channel"),
    (check.match_spread, lambda donor, host, mask: unclipped(donor, host, mask + 1), "inside the mask"),
    (check.match_spread, unclipped, "convert them"),
    (check.match_spread, lambda *given: unclipped(*given).astype(int).astype(np.uint8), "wrapped round"),
    (check.label_batch, lambda people, d, h: (d, h, d != h), "rows of the face set"),
    (check.label_batch, lambda people, d, h: (people[h], people[d], people[d] != people[h]), "exchanged"),
    (check.label_batch, lambda people, d, h: (people[d], people[h], d != h), "Compare people"),
]
