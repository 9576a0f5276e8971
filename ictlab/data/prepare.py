"""Turn photos into a face set on disk, in parallel, carrying on where an interrupted run stopped."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from ictlab.data import faceset
from ictlab.data.faceset import FaceSet, open_faceset, read_header
from ictlab.errors import IctlabError
from ictlab.faces.align import CROP, align
from ictlab.faces.landmarks import main_face
from ictlab.faces.photo import read_photo
from ictlab.files import PHOTO_SUFFIXES, AnyPath, atomic, cache_folder, is_visible, media_files, person_folders
from ictlab.parallel import in_processes

Photo = tuple[str, Path]  # person, file
Row = tuple[str, str, tuple[np.ndarray, np.ndarray] | str]  # person, name, (crop, landmarks) or a problem


def folder_photos(folder: Path) -> list[Photo]:
    """Every photo in a folder that has one subfolder for each person."""
    return [(p.name, path) for p in person_folders(folder) for path in media_files(p, PHOTO_SUFFIXES)]


def prepare(source: AnyPath, out: AnyPath, size: int = CROP) -> FaceSet:
    """Prepare a folder of people, or one that holds InsightFace's `train.rec` and `train.idx`."""
    from ictlab.data import recordio

    source, out = Path(source), Path(out)
    if not (source / "train.rec").exists():
        return prepare_photos(folder_photos(source), out, size)
    records = recordio.Records(source)

    def rows(start: int) -> Iterable[Row]:
        return in_processes(partial(_crop_row, size), records.read(start), len(records) - start)

    return pack(rows, len(records), out, size, _fingerprint([("", source / "train.rec")]))


def prepare_photos(photos: Sequence[Photo], out: Path, size: int = CROP) -> FaceSet:
    def rows(start: int) -> Iterable[Row]:
        items = ((person, f"{person}/{path.name}", path) for person, path in photos[start:])
        return in_processes(partial(_crop_row, size), items, len(photos) - start)

    return pack(rows, len(photos), out, size, _fingerprint(photos))


def prepare_cached(photos: Sequence[Photo], name: str) -> FaceSet:
    """Prepare into the cache, once for each choice of photos."""
    return prepare_photos(photos, cache_folder() / "faces" / f"{name}-{_fingerprint(photos)}")


def pack(rows: Callable[[int], Iterable[Row]], count: int, out: Path, size: int, origin: str) -> FaceSet:
    """Write `count` rows as a face set. `rows(k)` yields them from the k-th on; `origin` names their source."""
    header = {"version": faceset.VERSION, "size": size, "origin": origin, "complete": False}
    if (out / faceset.HEADER).exists():
        found = read_header(out)
        if (found["size"], found["origin"]) != (size, origin):
            raise IctlabError(f"{out} was prepared from other files or at another size. Name a new folder.")
        if found["complete"]:
            return open_faceset(out)
    elif out.exists() and any(is_visible(path.name) for path in out.iterdir()):
        raise IctlabError(f"{out} is not empty. Name a new folder for the face set.")
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock"):
        _write_header(out, header)
        done = _rewind(out, size)
        with (
            (out / faceset.CROPS).open("ab", buffering=0) as crops,
            (out / faceset.LANDMARKS).open("ab", buffering=0) as landmarks,
            (out / faceset.SOURCES).open("a", encoding="utf-8", newline="\n") as sources,
        ):
            for person, name, face in tqdm(rows(done), "Preparing faces", count, initial=done, delay=2):
                if not isinstance(face, str):  # pixels first: a line in `sources` vouches for them
                    crops.write(face[0].tobytes())
                    landmarks.write(face[1].astype("<f4").tobytes())
                sources.write(json.dumps([person, name, face if isinstance(face, str) else ""]) + "\n")
        _write_header(out, header | {"complete": True})
    return open_faceset(out)


def _crop_row(size: int, item: tuple[str, str, Path | bytes]) -> Row:
    person, name, source = item
    try:
        image = read_photo(source if isinstance(source, Path) else BytesIO(source))
    except IctlabError as error:
        return person, name, str(error)
    face = main_face(image)
    return person, name, align(image, face.landmarks, size) if face else "No face was found."


def _rewind(out: Path, size: int) -> int:
    """Cut the three files back to the last row that is whole in all of them. Returns the rows kept."""
    strides = {faceset.CROPS: size * size * 3, faceset.LANDMARKS: 68 * 2 * 4}
    for name in (*strides, faceset.SOURCES):
        (out / name).touch()
    stored = min((out / name).stat().st_size // stride for name, stride in strides.items())
    done = faces = length = 0
    with (out / faceset.SOURCES).open("rb") as lines:
        for line in lines:
            has_face = line.endswith(b'""]\n')
            if not line.endswith(b"\n") or faces + has_face > stored:
                break
            done, faces, length = done + 1, faces + has_face, length + len(line)
    os.truncate(out / faceset.SOURCES, length)
    for name, stride in strides.items():
        os.truncate(out / name, faces * stride)
    return done


def _write_header(out: Path, header: dict[str, object]) -> None:
    with atomic(out / faceset.HEADER) as scratch:
        scratch.write_text(json.dumps(header), encoding="utf-8")


def _fingerprint(photos: Sequence[Photo]) -> str:
    digest = hashlib.sha256()
    for person, path in photos:
        digest.update(json.dumps([person, path.name, path.exists() and path.stat().st_size]).encode())
    return digest.hexdigest()[:12]
