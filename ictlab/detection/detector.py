"""Photos and videos in, verdicts out."""

import json
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ictlab.detection import closer
from ictlab.detection.matching import Match, Matcher
from ictlab.detection.references import References
from ictlab.detection.results import FaceResult, Result
from ictlab.detection.verdicts import judge, summarise
from ictlab.faces.alignment import resize
from ictlab.faces.photo import to_rgb
from ictlab.faces.sightings import Sighting, find_sightings
from ictlab.faces.tracking import read_frames
from ictlab.faces.video import Frame
from ictlab.ict.scores import PAPER_WEIGHTS, RELEASED_WEIGHTS
from ictlab.metrics.calibration import Calibration, sigmoid
from ictlab.models import stored
from ictlab.models.fast import FastModel
from ictlab.models.reader import Reader
from ictlab.support.errors import IctlabError
from ictlab.support.files import WEIGHTS, AnyPath, media_files
from ictlab.support.parallel import in_threads

Source = AnyPath | np.ndarray | Image.Image
PREVIEW = 800  # pixels: the longer side of the whole frame that explains a track


class Detector:
    """The shipped ICT and Face X-ray together, or the `model` that you name: one network, or a folder that
    holds a pair as ictlab/weights does.

    `refs` turns on ICT-Ref. `exact` runs PyTorch in float32 in place of ONNX Runtime in int8.
    """

    def __init__(
        self, model: AnyPath | None = None, refs: AnyPath | References | None = None, exact: bool = False
    ) -> None:
        files, self.calibration = _describe(model)
        self.files = {file.spec.method: file for file in files}
        self.size = files[0].spec.view.crop
        self.use_references(refs)
        self.models: dict[str, Reader]
        if exact:
            from ictlab.models.model import load_model

            self.models = {method: load_model(file.path) for method, file in self.files.items()}
        else:
            self.models = dict(zip(self.files, in_threads(FastModel, files), strict=True))

    @property
    def ict_file(self) -> stored.WeightsFile:
        if "ict" not in self.files:
            raise IctlabError("References need a model that reads identities, and this one is not an ICT.")
        return self.files["ict"]

    def use_references(self, refs: AnyPath | References | None) -> None:
        """Turn ICT-Ref on, or off with None."""
        self.matcher = None if refs is None else Matcher(refs, self.ict_file, self.calibration)
        self.references = self.matcher.references if self.matcher else None

    def detect(self, source: Source, explain: bool = False) -> Result:
        """One photo or video file, array or PIL image. A bad input gives the status `error`.

        With `explain`, each face's `evidence` holds its `crop`, `xray`, `attention`, `neighbours` and
        `match`. That of a track's `shown` face also holds the whole `frame`, reduced, as a JPEG's bytes.
        """
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        try:
            with closing(_frames(source)) as frames:
                return self._examine(path, frames, explain)
        except Exception as error:  # no one file may end a batch, whatever a library makes of it
            return Result(path, "error", _cause(error))

    def detect_all(self, sources: Iterable[Source], explain: bool = False) -> Iterator[Result]:
        """Many inputs, on every core and in order. A folder stands for the photos and videos in it."""
        return in_threads(lambda source: self.detect(source, explain), expand(sources))

    def judge(self, path: str | None, sightings: Iterable[Sighting], explain: bool = False) -> Result:
        """The result for faces that were already found."""
        return summarise(path, self._judge_faces(sightings, explain), self.calibration)

    def score_crops(self, crops: np.ndarray) -> dict[str, np.ndarray]:
        """Aligned crops (N, n, n, 3) uint8 -> each method's (N,) scores, as `faces[k].scores` has them."""
        return self._read(crops)[0]

    def _examine(self, path: str | None, frames: Iterable[Frame], explain: bool) -> Result:
        previews: dict[int | None, bytes] = {}
        size, video = None, None

        def noted(frames: Iterable[Frame]) -> Iterator[Frame]:
            nonlocal size, video
            for frame in frames:
                size, video = frame.size, frame.video
                if explain:
                    previews[frame.index] = _preview(frame.image)
                yield frame

        result = self.judge(path, find_sightings(noted(frames), self.size), explain)
        if video and (suspects := closer.suspects(result)):
            with closing(video.frames_at(closer.times_around(suspects))) as nearby:
                sightings = closer.extra_sightings(find_sightings(noted(nearby), self.size), suspects, result)
            extra = [replace(face, closer=True) for face in self._judge_faces(sightings, explain)]
            result = summarise(path, sorted(result.faces + extra, key=attrgetter("frame")), self.calibration)
        for shown in (result.faces[track.shown] for track in result.tracks if explain):
            shown.evidence["frame"] = previews[shown.frame]
        return replace(result, size=size, duration=video.duration if video else None)

    def _judge_faces(self, sightings: Iterable[Sighting], explain: bool) -> list[FaceResult]:
        return list(in_threads(lambda sighting: self._judge_face(sighting, explain), sightings))

    def _read(self, crops: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        if crops.shape[1] != self.size:
            crops = np.stack([resize(crop, self.size) for crop in crops])
        raw, extras = {}, dict[str, Any]()
        for method, model in self.models.items():
            extras |= model.read(crops)
            raw[method] = extras.pop("score")
            if not np.isfinite(raw[method]).all():
                raise IctlabError(
                    f"The weights in {self.files[method].path} are broken: they give no number."
                )
        if self.matcher:
            raw["ict_ref"], extras["matches"] = self.matcher.match(crops, extras["identities"])
        scores = {name: value if name.startswith("ict") else sigmoid(value) for name, value in raw.items()}
        return scores | ({"fused": self.calibration.fuse(raw)} if self.calibration else {}), extras

    def _judge_face(self, sighting: Sighting, explain: bool) -> FaceResult:
        table, extras = self._read(sighting.crop[None])
        scores = {name: float(values[0]) for name, values in table.items()}
        score, match = scores.get("fused"), extras.get("matches", [Match()])[0]
        if score is None:  # no calibration: divide by the largest value that the method can give
            method, score = list(scores.items())[-1]
            if method.startswith("ict"):
                furthest, weights = (
                    (4, RELEASED_WEIGHTS) if self.ict_file.spec.squared else (2, PAPER_WEIGHTS)
                )
                score /= furthest * (weights.total if method == "ict_ref" else 1)
        evidence: dict[str, Any] = {name: extras[name][0] for name in ("xray", "attention") if name in extras}
        evidence |= {"crop": sighting.crop, "neighbours": match.neighbours, "match": match}
        verdict, reason = judge(score, sighting.unfit, self.calibration)
        where = sighting.box, sighting.frame, sighting.seconds, sighting.track
        return FaceResult(
            *where,
            scores,
            score,
            verdict,
            reason,
            not sighting.unfit,
            match.face,
            evidence if explain else {},
            match.head,
        )


def _describe(model: AnyPath | None) -> tuple[list[stored.WeightsFile], Calibration | None]:
    """The networks that `model` stands for, and their calibration."""
    alone = str(model) if model in stored.SHIPPED else None
    folder = WEIGHTS if model is None or alone else Path(model)
    if not (path := folder / stored.SHIPPED_CALIBRATION.name).is_file():
        file = stored.describe(folder)
        return [file], file.calibration
    files = [
        stored.describe(folder / f"{name}.safetensors") for name in ([alone] if alone else stored.SHIPPED)
    ]
    try:
        return files, Calibration.from_dict(json.loads(path.read_bytes())[alone or "fused"])
    except (KeyError, TypeError, ValueError) as error:
        raise IctlabError(f"{path} is not an ictlab calibration, or is damaged ({error!r}).") from error


def _frames(source: Source) -> Generator[Frame]:
    if isinstance(source, np.ndarray | Image.Image):
        yield Frame(to_rgb(source))
    else:
        yield from read_frames(Path(source))


def _preview(image: np.ndarray) -> bytes:
    step = max(1, max(image.shape) // (2 * PREVIEW))
    picture, jpeg = Image.fromarray(image[::step, ::step]), BytesIO()
    picture.thumbnail((PREVIEW, PREVIEW), Image.Resampling.BILINEAR)
    picture.save(jpeg, "JPEG")
    return jpeg.getvalue()


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this file."
    if isinstance(error, IctlabError | OSError):
        return str(error)
    return " ".join(f"This input could not be examined ({type(error).__name__}: {error}).".split())


def expand(sources: Iterable[Source]) -> Iterator[Source]:
    """Replace each folder by its photos and videos. One that holds none stays, and gives an error."""
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if isinstance(source, str | os.PathLike) and source and os.path.isdir(source):  # noqa: PTH112
            yield from media_files(Path(source), strict=False) or [Path(source)]
        else:
            yield source


def detect(
    *sources: Source, model: AnyPath | None = None, refs: AnyPath | References | None = None
) -> list[Result]:
    """What `ictlab detect` does. To load the models once for many calls, keep a `Detector`."""
    return list(Detector(model, refs).detect_all(sources))
