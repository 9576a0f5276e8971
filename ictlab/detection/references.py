"""A reference set: vectors of genuine pictures, whose they are, and the file that keeps them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ictlab.models import stored
from ictlab.support.errors import IctlabError
from ictlab.support.files import WEIGHTS, AnyPath, atomic, quick_digest

KEY, VERSION = "ictlab-references", 2
AUTHORS = "the authors' checkpoint"
EARLIER = ICT_0_2, ICT_0_3 = "f5e89d2adab67ca7", "58172ff22a06dfa6"  # the shipped ICT in those releases
WIDTH = 128  # of their tokens, and of the recogniser's vectors
MAP_FROM_0_3 = WEIGHTS / "from_0_3.npy"  # written by data_scripts/fit_references.py


class Origin(NamedTuple):
    person: str
    file: str  # its name, without folders
    digest: str  # one of its `digests`
    model: str  # the fingerprint of the ICT that read it
    place: str = ""  # a hash of its full path


@dataclass(frozen=True)
class References:
    """Each field has a row for each face."""

    origins: Sequence[Origin] = ()
    identities: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 0), np.float32))  # (n, 2, D)
    recognised: np.ndarray = field(default_factory=lambda: unrecognised(0))  # by dlib's recogniser, or zeros

    def __len__(self) -> int:
        return len(self.origins)

    def __repr__(self) -> str:
        return f"References({len(self):,} faces of {len(self.people):,} people)"

    @property
    def people(self) -> list[str]:
        return sorted({origin.person for origin in self.origins})

    def keep(self, wanted: Sequence[bool]) -> References:
        rows = np.flatnonzero(wanted)
        return References(
            [self.origins[k] for k in rows.tolist()], self.identities[rows], self.recognised[rows]
        )

    def plus(self, *others: References) -> References:
        parts = [part for part in (self, *others) if len(part)] or [self]
        parts[0].check_width(parts[-1].identities)
        return References(
            [origin for part in parts for origin in part.origins],
            np.concatenate([part.identities for part in parts]),
            np.concatenate([part.recognised for part in parts]),
        )

    def check_model(self, weights: stored.WeightsFile) -> None:
        """Only the shipped ICT and those of earlier releases can share a set."""
        models = {origin.model for origin in self.origins} - {AUTHORS if weights.spec.squared else None}
        if (others := models - {weights.fingerprint}) and not (
            models | {weights.fingerprint} <= {*EARLIER, stored.describe("ict").fingerprint}
        ):
            raise IctlabError(
                f"These references were made by another model ({min(others)}, not {weights.fingerprint}): "
                "identities of two models cannot be compared. Name that model with --model, or rebuild them: "
                "ictlab enroll DIR -o NEW_FILE, with the same --model as here."
            )

    def migrated(self, weights: stored.WeightsFile) -> References:
        """For the shipped ICT, a copy in which the faces that 0.3's read have its tokens, estimated."""
        old = np.array([origin.model == ICT_0_3 for origin in self.origins])
        if not old.any() or weights.fingerprint != stored.describe("ict").fingerprint:
            return self
        identities = self.identities.copy()
        identities[old] = from_0_3(identities[old])
        origins = [o._replace(model=weights.fingerprint) if o.model == ICT_0_3 else o for o in self.origins]
        return replace(self, origins=origins, identities=identities)

    def check_width(self, identities: np.ndarray) -> None:
        if (found := self.identities.shape[2]) != identities.shape[2]:
            raise IctlabError(
                f"The references hold identities of {found} numbers, but this model's have "
                f"{identities.shape[2]}. Rebuild them: ictlab enroll DIR -o NEW_FILE."
            )

    def save(self, path: AnyPath) -> None:
        origins = np.frombuffer(json.dumps(self.origins).encode(), np.uint8)
        tensors = {"origins": origins, "identities": self.identities, "recognised": self.recognised}
        with atomic(Path(path)) as scratch:
            save_file(tensors, scratch, {KEY: json.dumps({"version": VERSION})})


def from_0_3(identities: np.ndarray) -> np.ndarray:
    """(n, 2, WIDTH) by the ICT of 0.3 -> about what today's would read. Each token has its own linear map."""
    mapped = (identities.swapaxes(0, 1) @ np.load(MAP_FROM_0_3)).swapaxes(0, 1)
    return mapped / np.linalg.norm(mapped, axis=-1, keepdims=True).clip(1e-9)


def unrecognised(count: int) -> np.ndarray:
    return np.zeros((count, WIDTH), np.float32)


def digests(path: Path) -> tuple[str, ...]:
    """A file's SHA-256, and the weaker digest that version 1 kept. What is not a file has none."""
    if not path.is_file():
        return ()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest(), quick_digest(path)


def load_references(path: AnyPath) -> References:
    """A file written by `ictlab enroll`, or the authors' reference file, which names nobody."""
    path = Path(path)
    if not path.is_file():
        raise IctlabError(f"There is no reference file at {path}. Make one with ictlab enroll.")
    try:
        origins, tensors = _read(path)
        count, identities = len(origins), tensors["identities"].astype(np.float32)
        recognised = tensors.get("recognised", unrecognised(count)).astype(np.float32)
        if identities.shape[:-1] != (count, 2) or recognised.shape != (count, WIDTH):
            raise ValueError("its vectors do not match its names")
        if identities.shape[2] != WIDTH and any(origin.model in EARLIER for origin in origins):
            raise ValueError(f"its identities have {identities.shape[2]} numbers, not {WIDTH}")
        if not (np.isfinite(identities).all() and np.isfinite(recognised).all()):
            raise ValueError("its vectors are not finite")
        if not all(isinstance(text, str) for origin in origins for text in origin):
            raise ValueError("its names are not text")
    except (KeyError, ValueError, TypeError, AttributeError, SafetensorError) as error:
        raise IctlabError(f"The reference file {path} is damaged ({error}).") from error
    return References(origins, identities, recognised)


def _read(path: Path) -> tuple[list[Origin], dict[str, np.ndarray]]:
    if stored.is_torch_file(path):
        tokens = [t.detach().float().numpy() for t in stored.load_torch_file(path, "inner", "outer")]
        return [Origin("", "", "", AUTHORS)] * len(tokens[0]), {"identities": np.stack(tokens, 1)}
    try:  # version 1 names one model for all its rows
        model = [stored.read_metadata(path, KEY, 1, "reference file")["model"]]
    except IctlabError:
        stored.read_metadata(path, KEY, VERSION, "reference file")
        model = []
    tensors = load_file(path)
    return [Origin(*origin, *model) for origin in json.loads(tensors["origins"].tobytes())], tensors
