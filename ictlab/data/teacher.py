"""dlib's face recogniser as a teacher: one 128-number identity for each face of a set."""

from functools import cache, partial
from pathlib import Path

import dlib
import numpy as np
from tqdm import tqdm

from ictlab.data.dlib_models import RECOGNISER, dlib_model
from ictlab.data.faceset import FaceSet
from ictlab.faces.landmarks import shape_of
from ictlab.files import atomic
from ictlab.parallel import in_processes


def teacher_embeddings(faces: FaceSet) -> np.ndarray:
    """(n, 128) unit vectors, centred on the set's mean. A prepared set keeps them in its folder."""
    saved = faces.folder / "teacher.npy" if faces.folder else None
    if saved and saved.exists():
        return np.load(saved)
    items = (faces[row] for row in range(len(faces)))
    found = in_processes(partial(_embed, dlib_model(RECOGNISER)), items, len(faces))
    vectors = np.stack(list(tqdm(found, "Asking the teacher", len(faces), delay=2)))
    vectors -= vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    if saved:
        with atomic(saved) as scratch, scratch.open("wb") as file:
            np.save(file, vectors)
    return vectors


def _embed(model: Path, face: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    crop, landmarks = face
    shape = shape_of((0, 0, len(crop), len(crop)), landmarks)
    return np.array(_recogniser(model).compute_face_descriptor(crop, shape), np.float32)


@cache
def _recogniser(model: Path) -> dlib.face_recognition_model_v1:
    return dlib.face_recognition_model_v1(str(model))
