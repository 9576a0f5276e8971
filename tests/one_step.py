"""One training step with batch norm frozen. Under torchrun, each process saves its gradients."""

import sys
from dataclasses import replace
from pathlib import Path

from safetensors.torch import save_file

from ictlab.data.drawn import drawn_faces
from ictlab.training.hardware import find_hardware
from ictlab.training.recipes import RECIPES
from ictlab.training.trainer import Trainer


def gradients(hardware):
    recipe = replace(RECIPES["ict-tiny"], pairs=6)
    trainer = Trainer(
        replace(recipe, losses=replace(recipe.losses, gate=False)), drawn_faces(6, 2, 32), hardware
    )
    trainer.network.bn.eval().train = lambda mode: None
    trainer.learn(trainer.batches[0])
    return {name: p.grad.clone() for name, p in trainer.objective.named_parameters()}


if __name__ == "__main__":
    hardware = find_hardware("cpu")
    save_file(gradients(hardware), Path(sys.argv[1], str(hardware.rank)))
