"""Rebuild one file of ictlab/weights/ from LFW's training people and CelebA. Run it again to resume.

It needs all of LFW (get_lfw.py), and downloads dlib's two published models and DINOv2.
Afterwards run calibrate.py, and then the record_*.py scripts.
"""

import argparse
from pathlib import Path

import celeba
from common import record

from ictlab.data import lfw
from ictlab.data.preparation import prepare_cached
from ictlab.faces.landmarks import PREDICTOR
from ictlab.support.files import WEIGHTS, atomic
from ictlab.training import RECIPES, Recipe, Run, Validation, train
from ictlab.training.folder import record_of
from ictlab.training.hardware import find_hardware
from ictlab.training.landmarks import train_predictor


def rebuild(recipe: Recipe, folder: Path, runs: Path, bfloat16: bool) -> list[Run]:
    """The run of each stage. The first, which both models share, learns from LFW alone."""
    faces = prepare_cached(lfw.photos("train") + celeba.photos(folder), "lfw-and-celeba")
    validation, hardware = Validation(lfw.faces("held-back"), 60), find_hardware(bfloat16=bfloat16)

    def up_to(stage: Recipe) -> list[Run]:
        out = runs / stage.name
        if not stage.after:
            return [train(stage, lfw.faces("train"), validation, out, hardware)]
        before = up_to(stage.after)
        return [*before, train(stage, faces, validation, out, hardware, checks=4, first=before[-1].model)]

    return up_to(recipe)


def ship(recipe: Recipe, stages: list[Run]) -> None:
    """Write the weights, and record the curves of every stage but the first."""
    name, data = recipe.spec.method, "LFW's training people and CelebA, less those held back"
    stages[-1].model.save(WEIGHTS / f"{name}.safetensors")
    content = {"recipe": record_of(recipe), "stages": [run.history for run in stages[1:]]}
    record(f"{name}_training", recipe.seed, data, content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("ict-shipped", "xray-shipped", "landmarks"))
    parser.add_argument("--celeba", type=Path, default=lfw.data_folder() / "celeba", metavar="DIR")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where checkpoints go (default runs)")
    parser.add_argument("--bfloat16", action="store_true", help="mixed precision on a CPU that has it")
    options = parser.parse_args()
    if options.part == "landmarks":
        with atomic(PREDICTOR) as scratch:
            train_predictor([path for _, path in lfw.photos("train")], scratch)
    else:
        recipe = RECIPES[options.part]
        ship(recipe, rebuild(recipe, options.celeba, options.runs.resolve(), options.bfloat16))


if __name__ == "__main__":
    main()
