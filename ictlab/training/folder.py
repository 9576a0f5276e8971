"""A run's folder: whose it is, its checkpoint, its weights and its curves."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ictlab.data.faceset import FaceSet
from ictlab.models.model import Model, OwnNetwork, load_model
from ictlab.models.spec import Spec
from ictlab.models.stored import load_torch_file
from ictlab.support.errors import IctlabError
from ictlab.support.files import atomic, check_version, is_visible
from ictlab.training.own import describe
from ictlab.training.recipes import ICT_SHIPPED, XRAY_SHIPPED, Losses, Pictures, Recipe

VERSION, CHECKPOINT = 1, "checkpoint.pt"
OWN_CODE = ("blender", "loss", "network")
Row = dict[str, float]


def record_of(recipe: Recipe) -> dict[str, Any]:
    """The recipe as `run.json` holds it."""
    own = {name: describe(getattr(recipe, name)) for name in OWN_CODE}
    plain = asdict(replace(recipe, after=None, blender=None, loss=None, network=None))
    return dict(json.loads(json.dumps(plain | own | {"after": recipe.after and record_of(recipe.after)})))


def read_record(folder: Path) -> dict[str, Any] | None:
    """A folder's `run.json`. A setting that is newer than the run had its default there."""
    if not (folder / "run.json").exists():
        return None
    try:
        found = json.loads((folder / "run.json").read_bytes())
        check_version(found["version"], VERSION, folder)
        return _with_defaults(found)
    except (ValueError, KeyError, TypeError) as error:
        raise IctlabError(f"{folder / 'run.json'} is damaged, so this run cannot be resumed.") from error


def _with_defaults(found: dict[str, Any]) -> dict[str, Any]:
    defaults = record_of(Recipe(found["name"], Spec.from_dict(found["spec"])))
    parts = {part: defaults[part] | found[part] for part in ("pictures", "losses")}
    return defaults | found | parts | {"after": found.get("after") and _with_defaults(found["after"])}


def as_begun(recipe: Recipe, folder: Path) -> Recipe:
    """The shipped recipes change with the weights. A run of one carries on with the settings that it had."""
    found = read_record(folder)
    if found and found["name"] == recipe.name and recipe in (ICT_SHIPPED, XRAY_SHIPPED):
        return _recipe_of(found)
    return recipe


def _recipe_of(record: dict[str, Any]) -> Recipe:
    """`record_of` in reverse, without the user's own code."""
    return replace(
        Recipe(**{field.name: record[field.name] for field in fields(Recipe) if field.name not in OWN_CODE}),
        spec=Spec.from_dict(record["spec"]),
        pictures=Pictures(**record["pictures"]),
        losses=Losses(**record["losses"]),
        after=record["after"] and _recipe_of(record["after"]),
    )


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe, faces: FaceSet) -> None:
        """Refuses a folder that holds anything but this same run."""
        self.path, self.checkpoint = path, path / CHECKPOINT
        self.about = {"version": VERSION, "data": faces.fingerprint()} | record_of(recipe)
        if found := read_record(path):
            if changed := [key for key in found if found[key] != self.about.get(key)]:
                raise IctlabError(
                    f"{path} holds another run (it differs in {', '.join(changed)}). Name a new folder."
                )
        elif path.exists() and any(is_visible(entry.name) for entry in path.iterdir()):
            raise IctlabError(f"{path} is not empty and holds no run. Name a new folder.")

    def claim(self) -> None:
        self._write_json("run.json", self.about)

    @contextmanager
    def writing(self, first_step: int) -> Iterator[None]:
        """Hold the folder. Curves that a broken run wrote after its last checkpoint are dropped."""
        from torch.utils.tensorboard import SummaryWriter

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise IctlabError(f"Another process is training in {self.path}.") from error
        with lock:
            for leftover in self.path.glob(".*.partial"):
                leftover.unlink()
            self.claim()
            with SummaryWriter(str(self.path / "curves"), purge_step=first_step + 1) as self.curves:
                yield

    def load(self) -> tuple[dict[str, Any], list[Row]] | None:
        """The trainer's state and the history at the last checkpoint."""
        if not self.checkpoint.exists():
            return None
        trainer, history = load_torch_file(self.checkpoint, "trainer", "history")
        return trainer, history

    def log(self, row: Row) -> None:
        for name, value in row.items():
            if name != "step":
                self.curves.add_scalar(name, value, row["step"])

    def save(self, trainer: dict[str, Any], history: list[Row], weights: dict[str, Model]) -> None:
        """The checkpoint goes last: a run killed before it repeats these steps and writes the same files."""
        try:
            for name, model in weights.items():
                (self.path / f"{name}.onnx").unlink(missing_ok=True)  # it would be of older weights
                model.save(self.path / f"{name}.safetensors")
            self._write_json("history.json", history)
            with atomic(self.checkpoint) as scratch:
                torch.save({"trainer": trainer, "history": history}, scratch)
        except (OSError, RuntimeError, SafetensorError) as error:
            raise IctlabError(
                f"Cannot write to {self.path}: is the disk full? The last checkpoint is whole. ({error})"
            ) from error

    def export(self, own: OwnNetwork) -> None:
        """Write the graph of a user's own network beside its weights: the commands have no class for it."""
        from ictlab.models.export import export

        for weights in self.path.glob("*.safetensors"):
            if not weights.with_suffix(".onnx").exists():
                export(load_model(weights, own), weights.with_suffix(".onnx"))

    def _write_json(self, name: str, content: object) -> None:
        with atomic(self.path / name) as scratch:
            scratch.write_text(json.dumps(content), encoding="utf-8")
