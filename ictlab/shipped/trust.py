"""Measure, on people that a model never saw, how far its references can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ictlab.data.faceset import FaceSet
from ictlab.metrics.calibration import Rule, Trust, calibrate
from ictlab.metrics.intervals import auc
from ictlab.shipped.references import RIVALS, People, evidence, nearest_few, ratio, shifted, vectors, weigh
from ictlab.swap import camera
from ictlab.swap.blend import Blender, alpha_swap
from ictlab.swap.samples import with_references

Read = Callable[[np.ndarray], dict[str, np.ndarray]]  # crops -> an ICT's `identities` and `score`
FEWEST = 50  # people with two photos or more; with fewer, no rare mistake can be measured
STRANGERS = 0.005  # the share of them that may be named
MOST = 3.0  # log-odds, either way
ENROLLED = ("both", "donor", "host", "neither")


@dataclass(frozen=True)
class Trial:
    """Genuine and swapped suspects, and other photos of the same people."""

    labels: np.ndarray  # (q,) 1 for a swap
    donors: np.ndarray  # (q,) people, counted from 0
    hosts: np.ndarray
    people: np.ndarray  # (n,) of the other photos
    outputs: dict[str, np.ndarray]  # what was read from the suspects
    asked: dict[str, np.ndarray]  # their `vectors`,
    known: dict[str, np.ndarray]  # and those of the other photos

    def distances(self, by: str, enrolled: str = "both", size: int | None = None) -> np.ndarray:
        """(q, people), when one of `ENROLLED` is, with about `size` other people or with all."""
        distances, rows = self._enrolled(by).distances(self.asked[by]), np.arange(len(self.labels))
        kept = np.random.default_rng(0).random(distances.shape) < (size / distances.shape[1] if size else 1)
        kept[rows, self.donors] = enrolled in ("both", "donor")
        kept[rows, self.hosts] = enrolled in ("both", "host")  # a genuine suspect counts as a host
        return np.where(kept, distances, np.inf)

    def shifted(self, by: str, rule: Rule, enrolled: str = "both", size: int | None = None) -> np.ndarray:
        """ICT-Ref's scores, on the scale of ICT's."""
        return shifted(
            self.outputs["score"], self.distances(by, enrolled, size), self.distances("outer"), rule
        )

    def rule(self, by: str, rate: float = STRANGERS) -> Rule:
        """`fit_rule`, with the other photos as further strangers."""
        genuine = self.labels == 0
        queries = np.r_[self.asked[by][genuine], self.known[by]]
        distances = self._enrolled(by).distances(queries)
        own = np.arange(distances.shape[1]) == np.r_[self.hosts[genuine], self.people][:, None]
        return fit_rule(distances[own][: genuine.sum()], distances[~own].reshape(len(own), -1), rate)

    def _enrolled(self, by: str) -> People:
        return People(self.known[by], self.people, self.people.max() + 1)


def run_trial(
    read: Read, faces: FaceSet, blender: Blender, count: int | None = None, worn: bool = True, seed: int = 0
) -> tuple[Trial, np.ndarray, np.ndarray]:
    """The trial, the suspects' pictures, and the rows of the other photos."""
    samples, rows = with_references(faces, blender, count, seed=seed)
    rng = np.random.default_rng(seed)
    images = np.stack([camera.wear(image, rng) if worn else image for image in samples.images])
    names, people = np.unique(faces.labels[rows], return_inverse=True)
    donors, hosts = np.searchsorted(names, faces.labels[[samples.donors, samples.hosts]])
    outputs, known = read(images), vectors(read(faces.crops[rows]))
    return Trial(samples.labels, donors, hosts, people, outputs, vectors(outputs), known), images, rows


def fit_references(
    read: Read, faces: FaceSet, blender: Blender = alpha_swap, count: int | None = 300, worn: bool = True
) -> Trust:
    """For `Calibration.references`, from a model's `read`. With too few people, it trusts nothing."""
    if np.sum(np.bincount(faces.labels) > 1) < FEWEST:
        return Trust()
    return fit_trust(run_trial(read, faces, blender, count, worn)[0])


def fit_trust(trial: Trial) -> Trust:
    rules = {by: trial.rule(by) for by in trial.known}
    # A head must also be that of the person already named, which few of the strangers that pass will be.
    rules["agreeing"] = trial.rule("outer", 10 * STRANGERS)
    # Tokens take in the light and the setting too, so a name by them needs a match that no stranger neared.
    closest = trial.rule("inner", 0)
    rules["naming"] = replace(closest, limit=0.9 * closest.limit)
    worth = calibrate({"ict": trial.outputs["score"]}, trial.labels).weights["ict"]
    for by in trial.known.keys() - {"outer"}:
        rules[by] = fit_weights(trial, by, rules[by], worth)
    return Trust(rules, worth)


def fit_rule(own: np.ndarray, others: np.ndarray, rate: float = STRANGERS) -> Rule:
    """The rule that names the most faces rightly, and at most `rate` of strangers in a set of any size.

    `others` holds each face's distances to everyone else, and `own` the first faces' to their own person.
    """
    others, width, rules = np.random.default_rng(0).permuted(others, axis=1), others.shape[1], {}
    sizes = {min(size, width) for size in (10, 30, 100, width)}
    strangers = [nearest_few(others[:, : width - width % size].reshape(-1, size)) for size in sizes]
    enrolled = [nearest_few(np.c_[own, others[: len(own), :size]]) for size in sizes]
    # In the largest set most rivals must be nearer than `usual`, or the rule would not hold in larger ones.
    for usual in np.quantile(others, np.minimum(np.array([1.5, 2, 3, 5]) * RIVALS / width, 1)).tolist():
        limit = min(float(np.quantile(ratio(few, usual), rate, method="lower")) for few in strangers)
        named = sum(np.mean((ratio(few, usual) < limit) & (few[:, 0] == own)) for few in enrolled)
        rules[named] = Rule(usual, limit)
    return rules[max(rules)]


def fit_weights(trial: Trial, by: str, rule: Rule, worth: float) -> Rule:
    """The weights that gain most with both people enrolled, among those that do no harm. There may be none.

    Logistic regression, on top of ICT's own log-odds, gives their direction. It vouches too readily for a
    swap that wears an enrolled face, so the search also tries steeper weights and a higher intercept.
    """
    from scipy.optimize import minimize

    score, labels, heads = trial.outputs["score"], trial.labels, trial.distances("outer")
    cases = [trial.distances(by, enrolled, size) for enrolled in ENROLLED for size in (10, None)]
    terms, odds = np.stack([evidence(case, heads, rule) for case in cases]), worth * (score - score.mean())

    def loss(weights: np.ndarray) -> float:
        return (
            np.logaddexp(0, (1 - 2 * labels) * (odds + terms @ weights)).mean(1).sum()
            + 1e-4 * weights @ weights
        )

    # A clearer match is never more suspect, nor a stranger's head less.
    found = minimize(loss, np.zeros(3), bounds=[(None, None), (None, 0), (0, None)]).x
    best, least = rule, 0.9 * (100 - auc(labels, score))  # a smaller gain could be chance
    for scale, lift in product((0.5, 1, 1.5, 2), np.arange(0, 3, 0.25)):
        weights = tuple((scale * (found + [lift, 0, 0]) / worth).tolist())
        fitted = replace(rule, weights=weights, most=MOST / worth)
        moved = weigh(score, terms, fitted)
        error = 100 - (auc(labels, moved[0]) + auc(labels, moved[1])) / 2  # both enrolled, among few and all
        if error < least and all(is_harmless(labels, score, case) for case in moved):
            best, least = fitted, error
    return best


def is_harmless(labels: np.ndarray, before: np.ndarray, after: np.ndarray) -> bool:
    """It loses under a point of AUC, lets off at most 3 more swaps in 100, and flags 1 more genuine face."""
    threshold = np.quantile(before[labels == 0], 0.98)
    flagged = 1.0 * (after > threshold) - (before > threshold)
    fair = flagged[labels == 1].mean() >= -0.03 and flagged[labels == 0].mean() <= 0.01
    return fair and auc(labels, after) > auc(labels, before) - 1
