"""Each lesson as a learner runs it: its time, its memory, and how long its widgets take to redraw."""

import argparse
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from timing import show, side_by_side

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
LAST_CELL = """
import gc as _gc, resource as _resource, statistics as _statistics, time as _time
from ictlab.course.widgets import Explorer as _Explorer
_redraws = []
for _explorer in [o for o in _gc.get_objects() if type(o) is _Explorer]:
    _control, _times = next(iter(_explorer.controls.values())), []
    _name = "index" if hasattr(_control, "options") else "value"
    for _value in 4 * ((0, 1) if _name == "index" else (_control.min, _control.max)):
        _start = _time.perf_counter()
        setattr(_control, _name, _value)
        _times.append(_time.perf_counter() - _start)
    _redraws.append(round(1000 * _statistics.median(_times[1:])))
print(f"{_resource.getrusage(_resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB; redraws in ms: {_redraws}")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", type=Path, default=sorted(NOTEBOOKS.glob("*.ipynb")))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the executed notebooks there")
    options = parser.parse_args()
    for path in options.lessons:
        notebook = nbformat.read(path, 4)
        notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
        (seconds,) = side_by_side(NotebookClient(notebook).execute, rounds=1)
        show(path.stem, f"{seconds:.0f} s; {notebook.cells.pop().outputs[-1].text.strip()}")
        if options.keep:
            nbformat.write(notebook, options.keep / path.name)


if __name__ == "__main__":
    main()
