"""What the benchmarks share: clocks, a table, and choosing parts from the command line."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory


def side_by_side(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each job's median seconds. The jobs take turns, so that a busy moment falls on all of them."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, own in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            own.append(time.perf_counter() - start)
    return [median(own) for own in times]


def in_new_process(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of `python ARGUMENTS`. Linux only."""
    launcher = (  # a child's peak starts from its parent's size, so a small parent stands in between
        "import resource, subprocess as s, sys, time; start = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, *map(str, arguments)]
    seconds, megabytes = subprocess.check_output(command, env=os.environ | {"TQDM_DISABLE": "1"}).split()
    return float(seconds), float(megabytes)


def show(work: str, figures: str) -> None:
    print(f"{work:<46}{figures}", flush=True)


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    """Run the parts that the command line names, or all. Each gets an empty folder."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", action="append", choices=by_name, help="run just this part")
    for name in parser.parse_args().only or by_name:
        with TemporaryDirectory() as folder:
            by_name[name](Path(folder))
