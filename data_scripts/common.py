"""What the scripts share: writing a recorded result."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ictlab.support.files import atomic

RECORDED = Path(__file__).parents[1] / "ictlab" / "course" / "recorded"


def record(name: str, seed: int | list[int], data: str, content: dict[str, Any]) -> None:
    """Write ictlab/course/recorded/NAME.json, with what rebuilds it. Numbers keep five digits."""
    about = {"script": f"data_scripts/{Path(sys.argv[0]).name}", "seed": seed, "data": data}
    rounded = json.loads(
        json.dumps({"about": about} | content), parse_float=lambda x: float(f"{float(x):.5g}")
    )
    entries = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in rounded.items())
    with atomic(RECORDED / f"{name}.json") as scratch:
        scratch.write_text(f"{{\n{entries}\n}}\n", encoding="utf-8")


def table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    """Markdown. A cell that is a list is a figure with its interval."""
    header = list(header)
    lines = [
        ["{:.1f} ({:.1f} to {:.1f})".format(*c) if isinstance(c, list) else c for c in row] for row in rows
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, ["---"] * len(header), *lines])
