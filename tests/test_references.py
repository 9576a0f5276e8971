"""Our ICT-Ref and its fit, on made-up vectors; the recogniser; and the recorded figures."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import dlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ictlab import IctlabError
from ictlab.detection.matching import find_recogniser
from ictlab.metrics.calibration import Calibration, Rule, Trust, tail_of
from ictlab.metrics.intervals import auc
from ictlab.models.recogniser import CHIP, recognise
from ictlab.shipped import People, fit_references, named, shifted
from ictlab.shipped.references import SPREAD
from ictlab.shipped.trust import Trial, fit_trust

ROOT = Path(__file__).parents[1]
RULE = Rule(0.6, 0.8, (-1.0, -1.0, 1.0), 0.4)


def made_up(seed, noise=0.5, count=200):
    """People are random vectors. Every other suspect has the face of the next person."""
    rng = np.random.default_rng(seed)
    faces, heads = rng.normal(size=(2, count, 24))
    hosts, labels = np.arange(count).repeat(2), np.arange(2 * count) % 2
    donors, people = (hosts + labels) % count, np.arange(count).repeat(3)

    def read(inner, outer):
        exact = {"recogniser": faces[inner], "inner": faces[inner], "outer": heads[outer]}
        return {by: (v + rng.normal(0, noise, v.shape)) / 7 for by, v in exact.items()}

    score = 1 + 0.1 * (1.5 * labels + rng.normal(size=len(labels)))
    return Trial(labels, donors, hosts, people, {"score": score}, read(donors, hosts), read(people, people))


@pytest.fixture(scope="module")
def trust():
    return fit_trust(made_up(0))


@given(st.integers(0, 99), st.integers(1, 6))
def test_distances_are_to_each_persons_mean(seed, count):
    rng = np.random.default_rng(seed)
    vectors, labels, queries = rng.normal(size=(9, 4)), rng.integers(count, size=9), rng.normal(size=(3, 4))
    for person, found in enumerate(People(vectors, labels, count + 1).distances(queries).T):
        own = vectors[labels == person]
        squared = np.square(queries - own.mean(0)).sum(1) + SPREAD * own.var(0).sum() if len(own) else np.inf
        assert found == pytest.approx(np.sqrt(squared), abs=1e-3)


def test_a_name_needs_nearness_and_a_lead():
    distances = [
        [0.4, 0.9, 0.9, 0.9],
        [0.5, 0.9, 0.9, 0.9],
        [0.4, 0.42, 0.45, 0.45],
        [0, 0, 0, 0],
        [np.inf] * 4,
    ]
    assert named(np.array(distances), RULE).tolist() == [0, -1, -1, -1, -1]
    assert named(np.array([[0.4], [0.5]]), RULE).tolist() == [0, -1]


def test_the_head_decides_which_way_a_score_moves():
    faces, heads = np.array([[0.2], [0.2], [0.2], [0.7]]), np.array([[0.5], [1.5], [np.inf], [1.5]])
    assert shifted(np.ones(4), faces, heads, RULE) == pytest.approx([0.6, 1.2, 1, 1])


def test_a_fit_carries_over_to_other_people(trust):
    trial, rule = made_up(1, count=1000), trust.rules["inner"]
    labels, alone = trial.labels, trial.outputs["score"]
    assert 100 - auc(labels, trial.shifted("inner", rule)) < (100 - auc(labels, alone)) / 2
    for size in (10, None):
        assert np.mean(trial.shifted("inner", rule, "neither", size) != alone) < 0.01
        assert np.mean(named(trial.distances("inner", "both", size), rule) == trial.donors) > 0.8


def test_useless_references_get_no_weights_and_stop_the_script(monkeypatch, faces):
    monkeypatch.syspath_prepend(ROOT / "data_scripts")
    from fit_references import must_help

    with pytest.raises(IctlabError, match="No ICT-Ref weights"):
        must_help(made_up(0, noise=100))
    assert fit_references(None, faces) == Trust()  # too few people to measure anything


def test_calibrations_old_and_new_load(trust):
    plain = Calibration({"ict": 2.0}, -1.0, 0.2, 0.8)
    fitted = replace(plain, references=trust)
    assert Calibration.from_dict(json.loads(json.dumps(asdict(fitted)))) == fitted
    paper = {"theta": 0.5, "tau": 0.5, "peak": 1.0, "total": 2.5, "usual": 0.0}
    old = {"weights": {"ict": 2.0}, "bias": -1.0, "no_sign_below": 0.2, "swapped_from": 0.8}
    assert Calibration.from_dict(old | {"references": paper, "strangers": [1.0]}) == plain
    scores = {"ict": np.ones(3)}
    lower, same, higher = fitted.fuse(scores | {"ict_ref": np.array([2, 2.5, 3])})
    assert lower < same == fitted.fuse(scores)[0] < higher


def test_the_tail_of_exponential_log_odds_is_their_scale():
    odds = np.random.default_rng(0).exponential(1.5, 20_000) - 6
    assert tail_of(1 / (1 + np.exp(-odds))) == pytest.approx(1.5, rel=0.1)


def test_our_recogniser_is_dlibs(faces):
    path = find_recogniser()[0] or pytest.skip("ICTLAB_DLIB_MODELS does not hold dlib's recogniser")
    theirs = dlib.face_recognition_model_v1(str(path)).compute_face_descriptor(CHIP(faces.crops[0]).copy())
    assert recognise(faces.crops[:2], path)[0] == pytest.approx(np.array(theirs), abs=1e-4)


def test_the_recorded_figures_are_the_shipped_models_and_meet_the_targets(detector):
    found = json.loads((ROOT / "ictlab" / "course" / "recorded" / "references.json").read_bytes())
    assert found["models"] == {name: file.fingerprint for name, file in detector.files.items()}
    assert max(by["strangers_named"] for row in found["names"].values() for by in row.values()) <= 1
