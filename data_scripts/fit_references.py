"""Fit what references are worth to the shipped ICT, on held-back people. calibrate.py calls `fit_shipped`."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from ictlab import IctlabError
from ictlab.data.dlib_models import RECOGNISER, dlib_model
from ictlab.data.faceset import FaceSet
from ictlab.detection.matching import COMMON
from ictlab.detection.references import ICT_0_2, ICT_0_3, MAP_FROM_0_3, from_0_3
from ictlab.faces.alignment import Aligned
from ictlab.metrics.calibration import Trust
from ictlab.models import recogniser, stored
from ictlab.models.fast import FastModel
from ictlab.models.reader import Reader
from ictlab.shipped.blenders import averaged_swap, varied_swap
from ictlab.shipped.references import vectors
from ictlab.shipped.trust import ENROLLED, Read, Trial, fit_trust, is_harmless, run_trial
from ictlab.swap.blend import Blend, alpha_swap

SEED = 0


def any_swap(donor: Aligned, host: Aligned, rng: np.random.Generator) -> Blend:
    """Faces that keep all of the donor, most, or a part. Poisson blends are left for the report."""
    kind = rng.integers(3)
    if kind == 2:
        return averaged_swap([donor], host, rng, lead=1, dilute=0.4)
    return (alpha_swap, varied_swap)[kind](donor, host, rng)


def with_recogniser(ict: Reader) -> Read:
    path = dlib_model(RECOGNISER)
    return lambda crops: ict.read(crops) | {"recogniser": recogniser.face_vectors(crops, path)}


def fit_shipped(ict: stored.WeightsFile, faces: FaceSet, earlier: dict[str, Reader]) -> Trust:
    """Return the `Trust`. Write the rules that hold for other models, and the map from 0.3's tokens.

    `faces` are some hundreds of held-back people with several photos each. `earlier` is from `open_earlier`.
    """
    before = earlier[ICT_0_2]
    trial, images, rows = run_trial(with_recogniser(FastModel(ict)), faces, any_swap, seed=SEED)
    trust, identities = must_help(trial), before.read(faces.crops[rows])["identities"]
    fit_map(earlier[ICT_0_3].read(faces.crops[rows])["identities"], trial, trust)
    genuine = vectors(before.read(images[::2]))  # a rule is fitted on no swap
    own = replace(trial, asked={"inner": genuine["inner"].repeat(2, 0)}, known={"inner": identities[:, 0]})
    rules = {"recogniser": trust.rules["recogniser"], "earlier": own.rule("inner", 0)}
    common = {name: {"usual": rule.usual, "limit": rule.limit} for name, rule in rules.items()}
    COMMON.write_text(json.dumps(common, indent=1) + "\n", encoding="utf-8")
    return trust


def must_help(trial: Trial) -> Trust:
    trust = fit_trust(trial)
    if not trust.rules["recogniser"].weights:
        raise IctlabError("No ICT-Ref weights both help the enrolled and do no harm. Nothing was written.")
    return trust


def fit_map(old: np.ndarray, trial: Trial, trust: Trust) -> None:
    """Ridge regression from 0.3's identities of the trial's references to today's, token by token."""
    x, y = old.swapaxes(0, 1), np.stack([trial.known["inner"], trial.known["outer"]])
    np.save(MAP_FROM_0_3, np.linalg.solve(x.mT @ x + np.eye(x.shape[2]), x.mT @ y).astype(np.float32))
    carried = with_0_3(trial, old)
    for enrolled in ENROLLED:
        moved = carried.shifted("recogniser", trust.rules["recogniser"], enrolled)
        if not is_harmless(trial.labels, trial.outputs["score"], moved):
            raise IctlabError(f"References from 0.3 do harm where the enrolled are: {enrolled}.")


def with_0_3(trial: Trial, old: np.ndarray) -> Trial:
    """The trial, had 0.3 enrolled its references and read those identities."""
    return replace(trial, known=trial.known | vectors({"identities": from_0_3(old)}))


def add_earlier(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--earlier", type=Path, nargs=2, required=True, metavar="FILE", help="the ICTs of 0.2 and 0.3"
    )


def open_earlier(paths: list[Path]) -> dict[str, Reader]:
    """By fingerprint."""
    files = {file.fingerprint: file for file in map(stored.describe, paths)}
    if files.keys() != {ICT_0_2, ICT_0_3}:
        raise IctlabError(f"{paths[0]} and {paths[1]} are not the ICTs of 0.2 and 0.3.")
    return {fingerprint: FastModel(file) for fingerprint, file in files.items()}
