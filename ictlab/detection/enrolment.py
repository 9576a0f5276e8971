"""Build and change a reference set, from one folder of photos and videos for each person."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from ictlab.data.faceset import FaceSet
from ictlab.detection.detector import Detector
from ictlab.detection.matching import find_recogniser, rules_for
from ictlab.detection.references import (
    AUTHORS,
    EARLIER,
    Origin,
    References,
    digests,
    load_references,
    unrecognised,
)
from ictlab.faces.sightings import find_sightings
from ictlab.faces.tracking import read_frames
from ictlab.models import recogniser
from ictlab.support.errors import IctlabError, writing
from ictlab.support.files import AnyPath, is_visible, labelled_files, person_folders
from ictlab.support.parallel import in_threads

FRAMES = 12  # taken from each video
CLEAR_LEAD = 0.85  # in a group, the best match's distance is at most this share of the next one's

Key = tuple[str, str, str]


@dataclass(frozen=True)
class Enrolment:
    references: References  # the whole set, as saved
    added: int  # faces
    skipped: list[tuple[Path, str]]  # file, reason
    note: str = ""  # what else the user should know


@dataclass(frozen=True)
class _Track:
    faces: References  # those that are fit to be references, if any are
    frames: int
    unfit: str


def enroll(folder: AnyPath, out: AnyPath, model: AnyPath | None = None, progress: bool = False) -> Enrolment:
    """Add the people in `folder` to the reference file `out`. A file that is already in it is passed over."""
    folder, out = Path(folder), Path(out)
    files = [(_name(person.name), path) for person, path in labelled_files(person_folders(folder))]
    skipped = [
        (p, "It is in no person's folder.") for p in folder.iterdir() if p.is_file() and is_visible(p.name)
    ]
    detector = Detector(model or "ict")
    with _locked(out):
        before = load_references(out) if out.exists() else References()
        if any(origin.model == AUTHORS for origin in before.origins):
            raise IctlabError(f"{out} is the authors' reference file. Name a new file.")
        before.check_model(detector.ict_file)
        note = find_recogniser(download=True)[1]
        references, passed_over, renewed = add_files(before, files, detector, progress)
        skipped += passed_over
        if not len(references):
            reasons = "".join(f"\n{path}: {reason}" for path, reason in skipped[:5])
            raise IctlabError(f"No face in {folder} could be enrolled.{reasons}")
        references.save(out)
    if renewed:
        note = f"Renewed {renewed:,} faces, whose files had changed or could be read better. {note}".strip()
    return Enrolment(references, max(0, len(references) - len(before)), skipped, note)


def remove_person(name: str, out: AnyPath) -> References:
    """Take every face of one person out of a reference file."""
    with _locked(Path(out)):
        references = load_references(out)
        if not name or _name(name) not in references.people:
            raise IctlabError(f"{out} has nobody called {name!r}. Its first people: {references.people[:20]}")
        references = references.keep([origin.person != _name(name) for origin in references.origins])
        references.save(out)
    return references


def references_of(faces: FaceSet, detector: Detector) -> References:
    """Every face of a face set, as a reference set for that detector."""
    model = detector.ict_file.fingerprint
    origins = [
        Origin(faces.people[k], name, "", model) for k, name in zip(faces.labels, faces.names, strict=True)
    ]
    return _read(faces.crops[:], origins, detector, find_recogniser()[0])


def add_files(
    references: References, files: list[tuple[str, Path]], detector: Detector, progress: bool = False
) -> tuple[References, list[tuple[Path, str]], int]:
    """The set with those (person, file) in it; the files that were skipped, and why; how many rows gave way.

    A file is read again if an earlier ICT read it, or if it lacks the recogniser's vectors and can get them.
    """
    model, dlib = detector.ict_file.fingerprint, find_recogniser()[0]
    known = {
        _key(origin)
        for origin, recognised in zip(references.origins, references.recognised.any(1), strict=True)
        if (recognised or not dlib) and model in (origin.model, *EARLIER)
    }
    present: dict[Key, Origin] = {}  # the files that the set will hold, under either version's key
    skipped: dict[Path, str] = {}

    def read(file: tuple[str, Path]) -> tuple[Origin, set[Key], list[_Track] | None] | None:
        person, path = file
        try:
            digest, quick = digests(path) or ("", "")
            place = hashlib.sha256(bytes(path.parent.resolve() / path.name)).hexdigest()[:16]
            origin = Origin(person, path.name, digest, model, place)
            keys = {_key(origin), _key(Origin(person, path.name, quick, model))}
            return origin, keys, None if keys & known else _tracks(path, origin, detector, dlib)
        except (IctlabError, OSError) as error:
            skipped[path] = str(error)
            return None

    outcomes = tqdm(in_threads(read, files), "Enrolling", len(files), disable=not progress, delay=1)
    seen = [(path, outcome) for (_, path), outcome in zip(files, outcomes, strict=True) if outcome]
    by = "recogniser" if dlib else "inner"
    subjects = [track.faces for _, (_, _, tracks) in seen if (track := _subject(tracks)) and not track.unfit]
    portraits = _portraits(references.plus(*subjects), by, model)
    rule = rules_for(detector.ict_file, detector.calibration).get(by)
    new: dict[Key, References] = {}
    for path, (origin, keys, tracks) in seen:
        if tracks:
            chosen = _subject(tracks) or _match(
                tracks, portraits[origin.person], by, rule.usual if rule else 1
            )
            if isinstance(chosen, str) or chosen.unfit:
                skipped[path] = chosen if isinstance(chosen, str) else chosen.unfit
                continue
            new.setdefault(_key(origin), chosen.faces)
        present |= dict.fromkeys(keys, origin)
    kept = _without_superseded(references, present, set(new))
    return kept.plus(*new.values()), sorted(skipped.items()), len(references) - len(kept)


def _key(origin: Origin) -> Key:
    """What makes two files one. Two photos can share version 1's digest, so there the name counts too."""
    return origin.person, origin.digest, "" if origin.place else origin.file


def _without_superseded(references: References, present: dict[Key, Origin], read: set[Key]) -> References:
    """Drop the rows of a file that was read again, or whose place another took. Follow one that moved."""
    places = {(origin.person, origin.place) for origin in present.values()}
    origins, wanted = [], []
    for origin in references.origins:
        now = present.get(_key(origin))
        origins.append(now._replace(model=origin.model) if now else origin)
        wanted.append(_key(now) not in read if now else (origin.person, origin.place) not in places)
    return replace(references, origins=origins).keep(wanted)


def _read(crops: np.ndarray, origins: Sequence[Origin], detector: Detector, dlib: Path | None) -> References:
    identities = detector.models["ict"].read(crops)["identities"]
    if not np.isfinite(identities).all():
        raise IctlabError(f"The weights in {detector.ict_file.path} are broken: they give no number.")
    return References(
        origins, identities, recogniser.face_vectors(crops, dlib) if dlib else unrecognised(len(crops))
    )


def _tracks(path: Path, origin: Origin, detector: Detector, dlib: Path | None) -> list[_Track]:
    """The faces of each person in a file."""
    by_track, tracks = defaultdict(list), []
    for sighting in find_sightings(read_frames(path, FRAMES), detector.size):
        by_track[sighting.track].append(sighting)
    if not by_track:
        raise IctlabError("No face was found.")
    for seen in by_track.values():
        fit = [sighting for sighting in seen if not sighting.unfit]
        crops = np.stack([sighting.crop for sighting in fit or seen])
        faces = _read(crops, [origin] * len(crops), detector, dlib)
        tracks.append(_Track(faces, len(seen), "" if fit else seen[0].unfit))
    return tracks


def _subject(tracks: list[_Track] | None) -> _Track | None:
    """The only person in a file, or the one that nearly all of a video shows."""
    total = sum(track.frames for track in tracks or ())
    return next((track for track in tracks or () if track.frames >= 0.75 * total), None)


def _vectors(faces: References, by: str) -> np.ndarray:
    return faces.recognised if by == "recogniser" else faces.identities[:, 0]


def _portraits(references: References, by: str, model: str) -> dict[str, list[np.ndarray]]:
    """Each person's vectors, as far as they can be compared with a new face's."""
    portraits = defaultdict(list)
    for origin, vector in zip(references.origins, _vectors(references, by), strict=True):
        if vector.any() and (by == "recogniser" or origin.model == model):
            portraits[origin.person].append(vector)
    return portraits


def _match(tracks: list[_Track], portraits: list[np.ndarray], by: str, near: float) -> _Track | str:
    """The face in a group that matches the person's other pictures, or why there is none."""
    if not portraits:
        return "It shows several people, and no other file in the folder shows this person alone."
    faces = np.array([_vectors(track.faces, by).mean(0) for track in tracks])
    distances = np.linalg.norm(faces - np.mean(portraits, 0), axis=1)
    best, runner_up = np.argsort(distances)[:2]
    if distances[best] > min(near, CLEAR_LEAD * distances[runner_up]):
        return "It shows several people, and no one of them clearly matches the folder's other pictures."
    return tracks[best]


def _name(text: str) -> str:
    return unicodedata.normalize("NFC", text)  # macOS spells accents in file names another way


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(out.with_name(f".{out.name}.lock")).acquire()
    with held:
        yield
