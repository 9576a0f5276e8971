"""Run a model on ONNX Runtime. After the first use this needs no PyTorch."""

import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import onnxruntime
from filelock import FileLock
from numpy._core._multiarray_umath import __cpu_features__

from ictlab.models.reader import Reader
from ictlab.models.spec import OWN
from ictlab.models.stored import WeightsFile
from ictlab.support.errors import IctlabError, writing
from ictlab.support.files import cache_folder
from ictlab.support.parallel import in_threads

REVISION = 2  # of the exported graph; a new number makes every cache export again


class FastModel(Reader):
    """Each face runs on one thread, so cores are kept busy by giving them different faces."""

    def __init__(self, file: WeightsFile) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        # Graphs that 0.3 saved with a run have 8-bit weights, whose quickest products overflow on older x86.
        if file.spec.network.startswith(OWN) and not __cpu_features__.get("AVX512VNNI"):
            options.add_session_config_entry("session.x64quantprecision", "1")
        self.spec = file.spec
        self.session = onnxruntime.InferenceSession(str(exported(file)), options, ["CPUExecutionProvider"])
        self.names = [output.name for output in self.session.get_outputs()]

    def run(self, inputs: np.ndarray) -> dict[str, np.ndarray]:
        def one(face: np.ndarray) -> list[np.ndarray]:
            return self.session.run(self.names, {"images": face[None]})

        results = list(in_threads(one, inputs) if len(inputs) > 1 else map(one, inputs))
        return {name: np.concatenate([result[k] for result in results]) for k, name in enumerate(self.names)}


def exported(file: WeightsFile) -> Path:
    """The model's graph, which is made again if it is missing from the cache or damaged."""
    if file.spec.network.startswith(OWN):  # we have no class to export it from
        if not is_whole(path := file.path.with_suffix(".onnx")):
            raise IctlabError(
                f"{file.path} holds a network of your own, and its graph {path.name} is "
                f"{'damaged' if path.exists() else 'missing'}. Copy both files from the run's folder."
            )
        return path
    path = cache_folder() / f"{file.fingerprint}-{REVISION}-{onnxruntime.__version__}.onnx"
    if not is_whole(path):
        with writing(path), FileLock(path.with_suffix(".lock")):
            if not is_whole(path):
                _export_apart(file.path, path)
    return path


def seal(graph: bytes) -> bytes:
    """A checksum to append to a graph, which would load with damaged weights. ONNX reads it as a comment."""
    return b"\x32\x08%08x" % zlib.crc32(graph)  # protobuf: field 6, `doc_string`, of 8 bytes


def is_whole(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content[-10:] == seal(content[:-10])


def _export_apart(weights: Path, out: Path) -> None:
    """Another process does it, which keeps PyTorch and its messages out of this one."""
    print(f"Preparing {weights.name} for this computer (only this once)...", file=sys.stderr)
    command = [sys.executable, "-P", "-X", "utf8", "-m", "ictlab.models.export", str(weights), str(out)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode < 0:
        raise IctlabError(f"Preparing {weights} was stopped from outside. Is there enough free memory?")
    if done.returncode:
        raise IctlabError(done.stderr.strip().rpartition("\n")[2])
