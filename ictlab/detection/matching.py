"""Compare faces with a reference set: ICT-Ref's score, and whose face and whose head each one is."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ictlab.data.dlib_models import RECOGNISER, dlib_model
from ictlab.detection.references import ICT_0_2, Origin, References, load_references
from ictlab.ict.scores import PAPER_WEIGHTS, RELEASED_WEIGHTS, Gallery, distance
from ictlab.metrics.calibration import Calibration, Rule
from ictlab.models import recogniser
from ictlab.models.stored import WeightsFile
from ictlab.shipped.references import People, named, named_head, shifted, vectors
from ictlab.support.errors import IctlabError
from ictlab.support.files import WEIGHTS, AnyPath

COMMON = WEIGHTS / "references.json"  # written by data_scripts/fit_references.py


@dataclass(frozen=True)
class Match:
    """What the references say of one face. None stands for "we cannot tell"."""

    face: str | None = None  # whose inner face it is
    head: str | None = None  # whose hair, ears and jaw
    neighbours: dict[str, tuple[Origin, float]] = field(default_factory=dict)  # by token, however far away


class _Search(NamedTuple):
    by: str  # which of a suspect's `vectors` is compared
    people: People
    rule: Rule


def find_recogniser(download: bool = False) -> tuple[Path | None, str]:
    """The recogniser's file, or a line that says why there is none."""
    try:
        return dlib_model(RECOGNISER, download), ""
    except IctlabError as error:
        return None, f"Without dlib's recogniser few faces are named, or none. {error}"


def rules_for(ict: WeightsFile, calibration: Calibration | None) -> dict[str, Rule]:
    """Those that were fitted to this model, over those that hold for any."""
    common = {name: Rule(**rule) for name, rule in json.loads(COMMON.read_bytes()).items()}
    rules = {"recogniser": common["recogniser"]}
    if ict.fingerprint == ICT_0_2:
        rules["naming"] = common["earlier"]
    return rules | (calibration.references.rules if calibration else {})


class Matcher:
    """A reference set, ready to be searched with the identities that one ICT reads. It downloads nothing."""

    def __init__(self, refs: AnyPath | References, ict: WeightsFile, calibration: Calibration | None) -> None:
        self.references = refs if isinstance(refs, References) else load_references(refs)
        self.references.check_model(ict)
        references = self.references.migrated(ict)
        if not len(references):
            raise IctlabError("The reference set is empty. Add people with ictlab enroll.")
        self.squared, self.released = ict.spec.squared, ict.spec.squared and not calibration
        self.names, self.rules = references.people, rules_for(ict, calibration)
        numbers = {name: k for k, name in enumerate(self.names)}
        self.labels = np.array([numbers[origin.person] for origin in references.origins])
        own = np.array([self.squared or origin.model == ict.fingerprint for origin in references.origins])
        self.own = references.keep(own.tolist())
        self.gallery = Gallery(self.own.identities, self.squared) if own.any() else None
        self.recogniser, self.note = find_recogniser()
        recognised = references.recognised.any(1) & bool(self.recogniser)
        inner, outer = references.identities.swapaxes(0, 1)
        self.heads = self._people(outer, own)
        by_recogniser = self._search("recogniser", references.recognised, recognised)
        self.naming = by_recogniser + self._search("inner", inner, own & ~recognised, "naming")
        # The first of these scores. A user's model has weights only for its own tokens.
        self.scoring = [s for s in by_recogniser + self._search("inner", inner, own) if s.rule.weights]
        if self.names == [""]:  # the authors' file
            self.naming, self.note = [], ""
        elif unused := np.sum(~own & ~recognised):
            self.note = (
                f"{unused:,} of the reference faces were read by another release's ICT, and give no name and "
                "no score. Run ictlab enroll on their photos again, or name that ICT with --model."
            )
        elif self.recogniser and not recognised.all():
            self.note = (
                "Some faces were enrolled without dlib's recogniser. Enrol their photos again to name more."
            )
        elif self.recogniser and not self.scoring and not self.released:
            self.note = "This model has no ICT-Ref weights, so references give names but change no score."

    def match(self, crops: np.ndarray, identities: np.ndarray) -> tuple[np.ndarray, list[Match]]:
        """Aligned crops (N, n, n, 3) and their identities (N, 2, D) -> ICT-Ref's scores, and N matches."""
        self.references.check_width(identities)
        asked = vectors({"identities": identities})
        if self.recogniser and any(search.by == "recogniser" for search in self.naming):
            asked["recogniser"] = recogniser.face_vectors(crops, self.recogniser)
        heads = self.heads.distances(asked["outer"])
        faces, scores = np.full(len(crops), -1), distance(asked["inner"], asked["outer"], self.squared)
        for by, people, rule in reversed(self.naming):  # the first search has the last word
            faces = named(people.distances(asked[by]), rule, faces)
        for by, people, rule in self.scoring[:1]:
            scores = shifted(scores, people.distances(asked[by]), heads, rule)
        scores = PAPER_WEIGHTS.total * scores
        whose = np.array([*self.names, None], object)[[faces, named_head(heads, faces, self.rules)]]
        matches = [Match(face, head) for face, head in whose.T]
        if self.gallery:
            terms = self.gallery.look_up(identities)
            for k, match in enumerate(matches):
                match.neighbours["inner"] = self.own.origins[terms.k_in[k]], float(terms.alpha_in[k])
                match.neighbours["outer"] = self.own.origins[terms.k_out[k]], float(terms.alpha_out[k])
            scores = RELEASED_WEIGHTS.d_ref(terms) if self.released else scores
        return scores, matches

    def _people(self, vectors: np.ndarray, rows: np.ndarray) -> People:
        return People(vectors[rows], self.labels[rows], len(self.names))

    def _search(self, by: str, vectors: np.ndarray, rows: np.ndarray, name: str = "") -> list[_Search]:
        rule = self.rules.get(name or by)
        return [_Search(by, self._people(vectors, rows), rule)] if rule and rows.any() else []
