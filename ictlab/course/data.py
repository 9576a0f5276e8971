"""What the lessons work on: faces, two portraits, and results recorded from longer runs."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import Markdown, display
from matplotlib.cbook import get_sample_data
from skimage.data import astronaut

from ictlab.data import lfw
from ictlab.data.drawn import drawn_faces
from ictlab.data.faceset import FaceSet
from ictlab.faces.photo import read_photo

RECORDED = Path(__file__).with_name("recorded")


def on_photos() -> bool:
    """True if the lessons use LFW. `ICTLAB_FACES=drawn` keeps them on drawn faces."""
    return lfw.is_present() and os.environ.get("ICTLAB_FACES") != "drawn"


def lesson_faces(quick: bool = False) -> FaceSet:
    """LFW's test people, whom no shipped model has seen, or else drawn faces. Says which."""
    if on_photos():
        faces = lfw.faces("test")
        faces = faces.select(np.flatnonzero(faces.labels < 150)) if quick else faces
        note = (
            f"**Faces in use: photographs.** {len(faces):,} faces of {len(faces.people):,} LFW test people."
        )
    else:
        faces = drawn_faces(30 if quick else 150, 4, seed=100)
        note = (
            f"**Faces in use: drawn.** {len(faces):,} faces of {len(faces.people):,} invented people. Every "
            "cell runs, but the shipped models learned from photographs, so their figures here say little "
            "about real use. To get LFW (173 MB), run `python course.py run python data_scripts/get_lfw.py` "
            "in the course's folder, then restart the kernel."
        )
    display(Markdown(f"> {note}"))
    return faces


def portraits() -> tuple[np.ndarray, np.ndarray]:
    """Public-domain photographs of Eileen Collins (NASA) and Grace Hopper (US Navy), as RGB arrays."""
    return astronaut(), read_photo(Path(get_sample_data("grace_hopper.jpg", asfileobj=False)))


def recorded(name: str) -> dict[str, Any]:
    """A recorded result. Its `about` entry names the script, the seed and the data that rebuild it."""
    result: dict[str, Any] = json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))
    return result
