"""Detect face swaps with ICT, ICT-Ref and Face X-ray. Each name is imported on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Detector": "detector",
    "detect": "detector",
    "Result": "results",
    "write_report": "report",
    "enroll": "enrolment",
    "remove_person": "enrolment",
    "evaluate": "evaluation.benchmark",
    "prepare": "data.prepare",
    "load_model": "models.model",
    "RECIPES": "training.recipes",
    "train_recipe": "training.launch",
    "IctlabError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ictlab' has no attribute {name!r}")
    return getattr(import_module(f"ictlab.{_HOMES[name]}"), name)
