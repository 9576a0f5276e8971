"""Measure names and ICT-Ref with the shipped detector: on LFW's test people, London and FaceForensics++."""

import argparse
import csv
import json
from pathlib import Path
from typing import Any

import deepfakes
import numpy as np
from common import record
from fit_references import add_earlier, open_earlier, with_0_3, with_recogniser

from ictlab import Detector
from ictlab.benchmarks.crops import item_sightings
from ictlab.benchmarks.items import Item
from ictlab.data import lfw
from ictlab.data.dlib_models import RECOGNISER, dlib_model
from ictlab.data.faceset import FaceSet
from ictlab.data.preparation import prepare_cached
from ictlab.detection.matching import COMMON
from ictlab.detection.references import ICT_0_2, ICT_0_3, from_0_3
from ictlab.faces.alignment import CROP
from ictlab.ict.scores import PAPER_WEIGHTS, Gallery
from ictlab.metrics.calibration import Calibration, Rule
from ictlab.metrics.intervals import auc_difference, auc_interval
from ictlab.models import recogniser
from ictlab.models.reader import Reader
from ictlab.shipped.references import People, named, named_head, vectors
from ictlab.shipped.trust import ENROLLED, Trial, run_trial
from ictlab.swap.blend import poisson_swap

SEED, PEOPLE, DRAWS = 0, 300, 50
GENDERS = ("female", "male")


def share(hits: np.ndarray) -> float:
    return 100 * float(np.mean(hits))


def on_trial(trial: Trial, xray: np.ndarray, calibration: Calibration) -> dict[str, Any]:
    """By who is enrolled: AUC and verdicts with and without references, and the names that were given."""
    labels, rules, alone = trial.labels, calibration.references.rules, trial.outputs["score"]
    swaps, raw = labels == 1, {"ict": alone, "xray": xray}
    fused = calibration.fuse(raw)

    def judged(ict: np.ndarray, fused: np.ndarray) -> dict[str, Any]:
        flagged = fused >= calibration.swapped_from
        aucs = {name: auc_interval(labels, s, trial.hosts) for name, s in (("ict", ict), ("fused", fused))}
        return aucs | {"caught": share(flagged[swaps]), "false_alarms": share(flagged[~swaps])}

    found = {"without": judged(alone, fused)}
    for enrolled in ENROLLED:
        moved = trial.shifted("recogniser", rules["recogniser"], enrolled)
        faces = named(trial.distances("recogniser", enrolled), rules["recogniser"])
        heads = named_head(trial.distances("outer", enrolled), faces, rules)
        found[enrolled] = judged(moved, calibration.fuse(raw | {"ict_ref": PAPER_WEIGHTS.total * moved})) | {
            "gain": auc_difference(labels, alone, moved, trial.hosts),
            "genuine_moved": share((moved != alone)[~swaps]),
            "genuine_face_named": share((faces == trial.hosts)[~swaps]),
            "genuine_head_named": share((heads == trial.hosts)[~swaps]),
            "swap_face_donor": share((faces == trial.donors)[swaps]),
            "swap_face_host": share((faces == trial.hosts)[swaps]),
            "swap_head_host": share((heads == trial.hosts)[swaps]),
            "swap_head_wrong": share(((heads >= 0) & (heads != trial.hosts))[swaps]),
        }
    known = np.stack([trial.known["inner"], trial.known["outer"]], 1)
    published = PAPER_WEIGHTS.d_ref(Gallery(known).look_up(trial.outputs["identities"]))
    by_token = trial.shifted("inner", rules["inner"])
    others = {"published": published, "without_recogniser": by_token}
    counts = {"people": len(set(trial.people)), "photos": len(known), "swaps": int(swaps.sum())}
    return found | {name: auc_interval(labels, s, trial.hosts) for name, s in others.items()} | counts


def naming(
    distances: np.ndarray, whose: np.ndarray, genders: np.ndarray, rule: Rule, size: int, near: int = 0
) -> dict[str, Any]:
    """Faces' distances (q, people) -> by gender, who is named in random sets of `size` people.

    A face whose person is not in the set, or is -1, is a stranger's. With `near`, every set has that many of
    the people who have a face here.
    """
    rng, rows = np.random.default_rng(SEED), []
    everyone = np.arange(distances.shape[1])
    for _ in range(DRAWS):
        first = rng.choice(np.unique(whose[whose >= 0]), near, replace=False)
        rest = np.setdiff1d(everyone, whose) if near else everyone
        enrolled = np.r_[first, rng.choice(rest, size - near, replace=False)]
        given = np.r_[enrolled, -1][named(distances[:, enrolled], rule)]
        rows.append([np.isin(whose, enrolled), given >= 0, given == whose])
    inside, given, right = np.swapaxes(rows, 0, 1)
    return {
        gender: {
            "strangers_named": share(given[~inside & (genders == gender)]),
            "enrolled_named": share((given & right)[inside & (genders == gender)]),
            "enrolled_misnamed": share((given & ~right)[inside & (genders == gender)]),
            "faces": int(np.sum(genders == gender)),
        }
        for gender in GENDERS
    }


def london() -> tuple[FaceSet, np.ndarray, np.ndarray]:
    """The faces, each one's gender, and which are the references: the neutral ones from the front."""
    folder = lfw.data_folder() / "london"
    faces = prepare_cached(folder, "london")
    with next(folder.glob("*.csv")).open(encoding="utf-8-sig", newline="") as file:
        genders = {row["face_id"]: row["face_gender"] for row in csv.DictReader(file)}
    enrolled = np.array(["neutral_front" in name for name in faces.names])
    return faces, np.array([genders[faces.people[k]] for k in faces.labels]), enrolled


def lfw_crowd(faces: FaceSet) -> tuple[People, np.ndarray, np.ndarray]:
    """1,050 people to enrol; one other photo of everyone who has one; and whose each is, or -1."""
    rng = np.random.default_rng(SEED)
    albums = sorted(
        (rng.permutation(rows) for rows in faces.rows_by_person()), key=lambda rows: len(rows) < 2
    )
    enrolled = [rows[1:6] if len(rows) > 1 else rows for rows in albums[:1050]]
    others = [k for k, rows in enumerate(albums) if len(rows) > 1 or k >= len(enrolled)]
    known, asked = (
        recogniser.face_vectors(faces.crops[np.array(rows)], dlib_model(RECOGNISER))
        for rows in (np.concatenate(enrolled), [albums[k][0] for k in others])
    )
    labels = np.arange(len(enrolled)).repeat([len(rows) for rows in enrolled])
    return People(known, labels, len(enrolled)), asked, np.where(np.less(others, len(enrolled)), others, -1)


def on_names(detector: Detector, faces: FaceSet, earlier: dict[str, Reader]) -> dict[str, Any]:
    assert detector.calibration
    rules, (crowd, asked, whose) = detector.calibration.references.rules, lfw_crowd(faces)
    studio, genders, front = london()
    read = vectors(with_recogniser(detector.models["ict"])(studio.crops[:]))
    # LFW gives no genders, so they are model-labelled: by the nearer of London's two mean faces.
    means = [read["recogniser"][genders == gender].mean(0) for gender in GENDERS]
    guessed = np.array(GENDERS)[np.linalg.norm(asked[:, None] - np.array(means), axis=2).argmin(1)]
    rule = rules["recogniser"]
    found = {f"lfw {size}": naming(crowd.distances(asked), whose, guessed, rule, size) for size in (10, 1000)}

    def in_london(by: str, known: np.ndarray) -> np.ndarray:
        return People(known, studio.labels[front], len(studio.people)).distances(read[by][~front])

    about = studio.labels[~front], genders[~front]
    own = in_london("recogniser", read["recogniser"][front])
    found |= {f"london {size}": naming(own, *about, rule, size) for size in (1, 10)}
    found["london 1000"] = naming(
        np.c_[own, crowd.distances(read["recogniser"][~front])], *about, rule, 1000, 51
    )
    found["london 10, no recogniser"] = naming(
        in_london("inner", read["inner"][front]), *about, rules["naming"], 10
    )
    mapped = from_0_3(earlier[ICT_0_3].read(studio.crops[np.flatnonzero(front)])["identities"])
    found["london 10, 0.3"] = naming(in_london("inner", mapped[:, 0]), *about, rules["naming"], 10)
    read = vectors(earlier[ICT_0_2].read(studio.crops[:]))
    rule = Rule(**json.loads(COMMON.read_bytes())["earlier"])
    found["london 10, 0.2.0"] = naming(in_london("inner", read["inner"][front]), *about, rule, 10)
    return found


def video_crops(item: Item) -> list[np.ndarray]:
    """The first track's faces in four frames, or none unless that is all of them."""
    crops = [sighting.crop for sighting in item_sightings(item, 4, CROP)[0] if sighting.track == 0]
    return crops if len(crops) == 4 else []


def ffpp_trial(detector: Detector, folder: Path) -> tuple[Trial, np.ndarray]:
    """A genuine video's first frame is the reference, and every video's last two are suspects.

    A fake is named `host_donor`, and is kept if both their genuine videos are there.
    """
    videos = [(Path(item.name).stem.split("_"), video_crops(item)) for item in deepfakes.ffpp(folder)]
    real = {ids[0]: crops[0] for ids, crops in videos if crops and len(ids) == 1}
    suspects = [(ids, crop) for ids, crops in videos if set(ids) <= real.keys() for crop in crops[2:]]
    hosts, donors = np.array([[list(real).index(ids[k]) for ids, _ in suspects] for k in (0, -1)])
    read, images = with_recogniser(detector.models["ict"]), np.stack([crop for _, crop in suspects])
    outputs, known = read(images), vectors(read(np.stack(list(real.values()))))
    labels = (hosts != donors).astype(int)
    return Trial(labels, donors, hosts, np.arange(len(real)), outputs, vectors(outputs), known), images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ffpp", type=Path, required=True, metavar="DIR", help="in its published layout")
    add_earlier(parser)
    options, detector, faces = parser.parse_args(), Detector(), lfw.faces("test")
    assert detector.calibration
    earlier = open_earlier(options.earlier)
    trial, images, rows = run_trial(
        with_recogniser(detector.models["ict"]), faces, poisson_swap, PEOPLE, seed=SEED
    )
    found: dict[str, Any] = {"models": {name: file.fingerprint for name, file in detector.files.items()}}
    for name, (part, crops) in {
        "blends": (trial, images),
        "from 0.3": (with_0_3(trial, earlier[ICT_0_3].read(faces.crops[rows])["identities"]), images),
        "ffpp": ffpp_trial(detector, options.ffpp),
    }.items():
        found[name] = on_trial(part, detector.models["xray"].score(crops), detector.calibration)
    found["names"] = on_names(detector, faces, earlier)
    record("references", SEED, "LFW's test people, the London set, a part of FaceForensics++ at c23", found)


if __name__ == "__main__":
    main()
