"""Fit the shipped models' fusion, thresholds and trust in references: ictlab/weights/calibration.json.

It uses held-back people of LFW and CelebA and the choosing sets, and records the AUCs on those sets.
"""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

import celeba
import deepfakes
import numpy as np
from common import record
from fit_references import add_earlier, fit_shipped, open_earlier
from trials import smoothed

from ictlab import IctlabError
from ictlab.benchmarks.crops import item_sightings
from ictlab.benchmarks.items import Item
from ictlab.data import FaceSet, lfw
from ictlab.data.preparation import prepare_cached
from ictlab.faces import CROP, resize
from ictlab.metrics import Calibration, auc, auc_interval, calibrate
from ictlab.metrics.calibration import Trust, tail_of
from ictlab.models import stored
from ictlab.models.fast import FastModel
from ictlab.swap import wear

SEED = 0
# The shares of genuine faces called `swapped` and `no_sign`. Measured on some 3,000 photos, 1.5% leaves the
# true share under 2% despite the luck of the sample.
FALSE_ALARMS, CLEARED = 0.015, 0.85
# A row for each face: `ict`, `xray`, and for a set `label`, `group` and `frame`.
type Table = dict[str, np.ndarray]


def raw_scores(models: dict[str, FastModel], crops: list[np.ndarray]) -> Table:
    return {name: model.score(np.stack(crops)) for name, model in models.items()}


def score_set(models: dict[str, FastModel], items: list[Item], frames: int) -> Table:
    """Every face of those frames, but for those that cannot be judged where another can, as in `evaluate`."""
    rows = []
    for item in items:
        seen = item_sightings(item, frames, CROP)[0]
        has_fit = {s.frame for s in seen if not s.unfit}
        rows += [
            (s.crop, item.label, item.group, f"{item.name} {s.frame}")
            for s in seen
            if not (s.unfit and s.frame in has_fit)
        ]
    crops, *about = zip(*rows, strict=True)
    return raw_scores(models, list(crops)) | dict(
        zip(("label", "group", "frame"), map(np.array, about), strict=True)
    )


def by_frame(table: Table, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, the most suspect face's score, and groups."""
    order = np.argsort(-scores)
    rows = order[np.unique(table["frame"][order], return_index=True)[1]]
    return table["label"][rows], scores[rows], table["group"][rows]


def choose_balance(sets: dict[str, Table]) -> float:
    """What a unit of ICT's distance counts for beside Face X-ray's logit.

    It gives the best mean AUC, among those that leave no set half a point below its better part.
    """

    def aucs(ict: float, xray: float) -> np.ndarray:
        return np.array([auc(*by_frame(t, ict * t["ict"] + xray * t["xray"])[:2]) for t in sets.values()])

    floor = np.maximum(aucs(1, 0), aucs(0, 1)) - 0.5
    fused = {weight: aucs(weight, 1) for weight in np.arange(0, 20, 0.25).tolist()}
    if not (passing := [weight for weight in fused if (fused[weight] > floor).all()]):
        raise IctlabError("No fusion stays within half a point of its better part. Nothing was written.")
    return max(passing, key=lambda weight: fused[weight].mean())


def genuine_photos(models: dict[str, FastModel], faces: FaceSet) -> dict[str, Table]:
    rng = np.random.default_rng(SEED)
    chosen = [faces[row] for row in range(len(faces))]
    kinds = {
        "photos": [face.image for face in chosen],
        "worn photos": [wear(face.image, rng) for face in chosen],
        "smoothed photos": [  # at half as large again, the size of a face in a small portrait
            resize(smoothed(resize(image, 252), 1.5 * points, int(rng.choice([25, 40]))), CROP)
            for image, points in chosen
        ],
    }
    return {name: raw_scores(models, crops) for name, crops in kinds.items()}


def fit(balance: dict[str, float], sets: dict[str, Table], photos: dict[str, Table]) -> Calibration:
    """Log-odds from the choosing sets together; thresholds that suit their genuine faces and the photos."""
    pooled = {
        key: np.concatenate([table[key] for table in sets.values()]) for key in ("ict", "xray", "label")
    }
    joint = calibrate(
        {"joint": np.sum([w * pooled[name] for name, w in balance.items()], 0)}, pooled["label"]
    )
    found = replace(joint, weights={name: w * joint.weights["joint"] for name, w in balance.items()})
    genuine = [found.fuse(pooled)[pooled["label"] == 0], *map(found.fuse, photos.values())]
    low, high = np.max([np.quantile(scores, [CLEARED, 1 - FALSE_ALARMS]) for scores in genuine], 0).tolist()
    return replace(
        found,
        no_sign_below=min(low, 0.5),
        swapped_from=max(high, 0.5),
        tail=max(map(tail_of, genuine)),
        ceiling=float(max(map(np.max, genuine))),
    )


def write(sets: dict[str, Table], photos: dict[str, Table], trust: Trust) -> None:
    balances = {
        "fused": {"ict": choose_balance(sets), "xray": 1.0},
        "ict": {"ict": 1.0},
        "xray": {"xray": 1.0},
    }
    fitted = {
        name: replace(fit(balance, sets, photos), references=trust) for name, balance in balances.items()
    }
    text = json.dumps({name: asdict(calibration) for name, calibration in fitted.items()}, indent=1)
    stored.SHIPPED_CALIBRATION.write_text(text + "\n", encoding="utf-8")
    figures = {
        title: {
            name: auc_interval(*by_frame(table, fitted[name].fuse(table)))
            for name in ("ict", "xray", "fused")
        }
        for title, table in sets.items()
    }
    models = {name: stored.describe(name).fingerprint for name in stored.SHIPPED}
    record(
        "choosing",
        SEED,
        "The choosing parts of UADFV, FaceForensics++ and DFDC",
        {"models": models} | figures,
    )


def choosing_sets(options: argparse.Namespace) -> dict[str, tuple[list[Item], int]]:
    """Each set's items, and the number of frames to take from each."""
    c23 = deepfakes.ffpp(options.ffpp)
    return {
        "uadfv": (deepfakes.uadfv(options.uadfv, "choosing"), 6),
        "c23": (c23, 4),
        "c40": ([deepfakes.recoded(item) for item in c23], 3),
        "dfdc": (deepfakes.dfdc(options.dfdc), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    deepfakes.add_options(parser)
    parser.add_argument("--dfdc", type=Path, required=True, metavar="DIR", help="a face crop for each video")
    parser.add_argument("--celeba", type=Path, required=True, metavar="DIR")
    add_earlier(parser)
    options = parser.parse_args()
    earlier = open_earlier(options.earlier)
    models = {name: FastModel(stored.describe(name)) for name in stored.SHIPPED}
    faces = prepare_cached(
        lfw.photos("held-back") + celeba.photos(options.celeba, held_back=True), "held-back"
    )
    sets = {name: score_set(models, *part) for name, part in choosing_sets(options).items()}
    write(sets, genuine_photos(models, faces), fit_shipped(stored.describe("ict"), faces, earlier))


if __name__ == "__main__":
    main()
