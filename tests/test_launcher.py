"""course.py, run as a user runs it, with stand-ins for the installers."""

import http.server
import importlib.util
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).parents[1]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

# One script is both the installer and the Python that it installs. It fails at the step that FAIL names.
STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >> "$LOG"
echo chatter
case "$*" in *"${FAIL:-nothing}"*) exit 3;; esac
if [ "$1" = create ]; then /bin/mkdir -p "$4/bin" "$4/conda-meta"; /bin/cp "$0" "$4/bin/python"; fi
"""


@pytest.fixture
def checkout(tmp_path: Path) -> Path:
    folder = tmp_path / "the course"
    folder.mkdir()
    for name in "course.py", "environment.yml", "environment.lock.yml", "pyproject.toml":
        shutil.copy(ROOT / name, folder)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/micromamba").write_text(STAND_IN)
    (tmp_path / "bin/micromamba").chmod(0o755)
    return folder


@pytest.fixture
def course(checkout: Path, monkeypatch: pytest.MonkeyPatch) -> Any:
    """course.py as a module, on a machine without conda."""
    for name in "ICTLAB_INSTALLER", "ICTLAB_LOCKED", "MAMBA_EXE", "CONDA_EXE":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(checkout))
    spec = importlib.util.spec_from_file_location("course", checkout / "course.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def launch(checkout: Path, *arguments: str, **env: str) -> tuple[subprocess.CompletedProcess[str], list[str]]:
    """The finished command, and the calls that reached the stand-ins."""
    log = checkout.parent / "log"
    log.write_text("")
    done = subprocess.run(
        [sys.executable, "-I", str(checkout / "course.py"), *arguments],
        cwd=checkout.parent,
        env={"PATH": str(checkout.parent / "bin"), "LOG": str(log), **env},
        input="typed\n",
        capture_output=True,
        text=True,
    )
    return done, log.read_text().splitlines()


@posix_only
@pytest.mark.parametrize("tool", ["micromamba", "mamba", "conda"])
def test_run_builds_once_and_passes_everything_through(checkout: Path, tool: str) -> None:
    (checkout.parent / "bin/micromamba").rename(checkout.parent / "bin" / tool)
    done, calls = launch(checkout, "run", "/bin/sh", "-c", 'read line; echo "$line $(pwd)"; exit 7')
    assert (done.returncode, done.stdout) == (7, f"typed {checkout.parent}\n")
    assert calls[0].startswith(f"{tool} create") and "--override-channels --channel conda-forge" in calls[0]
    assert "pillow-heif" in calls[1] and calls[2].endswith("--no-deps --editable .")
    done, calls = launch(checkout, "run", "python", "--help")
    assert (done.stderr, calls) == ("", ["python --help"])
    assert launch(checkout, "run", "no-such-command")[0].returncode == 127


@posix_only
def test_what_causes_a_new_build(checkout: Path) -> None:
    def builds(**env: str) -> bool:
        return launch(checkout, "run", "python", **env)[1][0].startswith("micromamba")

    def edit(name: str, old: str, new: str) -> None:
        (checkout / name).write_text((checkout / name).read_text().replace(old, new))

    done, _ = launch(checkout, "run", "python", FAIL="--editable")
    assert done.returncode == 1 and "This step failed" in done.stderr
    assert builds() and not builds()
    edit("pyproject.toml", "[tool.ruff]", "[tool.ruff]\n# a setting")
    assert not builds()
    edit("environment.yml", "  - pip\n", "  - pip\n  - six\n")
    assert builds()
    checkout = checkout.rename(checkout.with_name("moved"))
    assert builds() and builds(ICTLAB_LOCKED="1")


@posix_only
def test_other_pythons_and_kernels_stay_out(checkout: Path) -> None:
    done, _ = launch(checkout, "run", "/usr/bin/env", PYTHONPATH="x", PYTHONHOME="x", JUPYTER_PATH="mine")
    env = dict(line.split("=", 1) for line in done.stdout.splitlines())
    assert "PYTHONPATH" not in env and "PYTHONHOME" not in env and env["PYTHONNOUSERSITE"] == "1"
    assert env["JUPYTER_PATH"] == f"{checkout}/.environment/share/jupyter:mine"


@posix_only
def test_subcommands(checkout: Path) -> None:
    done, calls = launch(checkout, "tset")
    assert (done.returncode, calls) == (2, [])
    lab = launch(checkout, "--no-browser")[1][-1]
    assert all(word in lab for word in ("jupyterlab", "00_welcome.ipynb", "--ip=127.0.0.1", "--no-browser"))
    checks = ["ruff check .", "ruff format --check .", "mypy", "pytest --full -x"]
    assert launch(checkout, "test", "--full", "-x")[1] == [f"python -m {check}" for check in checks]
    assert launch(checkout, "test", FAIL="mypy")[0].returncode == 3
    for name in "handout", "site":
        assert launch(checkout, name, "out")[1][0].endswith(f"{name} --notebooks {checkout}/notebooks out")


def test_an_old_python_is_explained(course: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    assert course.find_installer() == ("pip", sys.executable)
    monkeypatch.setattr(course, "OLDEST_PYTHON", (99, 0))
    with pytest.raises(SystemExit, match="or newer"):
        course.build()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs another index")
def test_cpu_wheels_are_preferred(course: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def installs(index: str) -> list[str]:
        steps: list[str] = []
        monkeypatch.setattr(course, "step", lambda *command: steps.append(command[-1]))
        monkeypatch.setenv("ICTLAB_TORCH_INDEX", index)
        course.build_with_pip(sys.executable)
        return steps[1:]

    (tmp_path / "torch").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        index = f"http://127.0.0.1:{server.server_port}"
        found, missing = installs(index), installs(f"{index}/missing")
        server.shutdown()
    assert found == ["torchvision", ".[test]"]
    assert missing == installs("off") == [".[test]"]


def test_the_lists_of_packages_agree(course: Any) -> None:
    def names(requirements: list[str]) -> set[str]:
        return {re.split(r"[\[<>=]", line)[0].lower().replace("_", "-") for line in requirements}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = names(sum(project["optional-dependencies"].values(), project["dependencies"])) - {"ictlab"}
    on_conda = {
        "dlib-bin": "dlib",
        "matplotlib": "matplotlib-base",
        "nbconvert": "nbconvert-core",
        "torch": "pytorch-cpu",
    }
    listed = names(sum(course.packages(ROOT / "environment.yml"), []))
    assert {on_conda.get(name, name) for name in wanted} <= listed
    assert listed <= names(sum(course.packages(ROOT / "environment.lock.yml"), []))
