"""Derive the fast form of a model, ONNX with int8 matrix products, from its PyTorch definition."""

import sys
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from ictlab.models.fast import seal
from ictlab.models.model import Model, Readout, load_model
from ictlab.support.errors import IctlabError
from ictlab.support.files import atomic


def export(model: Model, out: Path) -> None:
    """The graph takes one face. Its int8 scales then never depend on which faces share a batch."""
    readout = Readout(model.network).eval()
    example = torch.zeros(1, 3, model.spec.view.size, model.spec.view.size)
    with atomic(out) as scratch, TemporaryDirectory() as folder:
        exact = Path(folder, "float32.onnx")
        names = list(readout(example))
        torch.onnx.export(
            readout, (example,), exact, input_names=["images"], output_names=names, verbose=False
        )
        # Weights of 7 bits cannot overflow the quickest integer product of any processor.
        quantize_dynamic(
            exact, scratch, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
        graph = scratch.read_bytes()
        scratch.write_bytes(graph + seal(graph))


if __name__ == "__main__":
    uuid.uuid1 = uuid.uuid4  # type: ignore[assignment]  # onnx names a file with uuid1, which opens sockets
    try:
        export(load_model(sys.argv[1]), Path(sys.argv[2]))
    except IctlabError as error:
        sys.exit("\n" + " ".join(str(error).split()))  # the parent shows the last line
