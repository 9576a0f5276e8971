"""Where a run computes: the device, the precision, and its place among `torchrun`'s processes."""

import os
from dataclasses import dataclass

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    half: torch.dtype | None = None  # the type for mixed precision; None computes in float32
    workers: int = 0  # processes that make batches
    rank: int = 0
    world: int = 1

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.half, enabled=self.half is not None)

    def place(self, module: nn.Module) -> nn.Module:
        """Move the module to the device. The result also shares gradients among the processes."""
        module.to(self.device)
        if self.device.type == "cpu" and self.half:  # fused attention has a slow backward pass there
            for layer in module.modules():
                if hasattr(layer, "fused_attn"):
                    vars(layer)["fused_attn"] = False
        if self.world == 1:
            return module
        if self.device.type == "cuda":
            module = nn.SyncBatchNorm.convert_sync_batchnorm(module)
        # timm's feature extractors keep layers that no output uses.
        return DistributedDataParallel(module, broadcast_buffers=False, find_unused_parameters=True)

    def mean(self, values: Tensor) -> Tensor:
        """The mean over all processes."""
        if self.world > 1:
            distributed.all_reduce(values)
        return values / self.world


def find_hardware(device: str | None = None, bfloat16: bool = False, workers: int | None = None) -> Hardware:
    """CUDA with mixed precision if present, else Apple's MPS, else the CPU.

    `bfloat16` turns mixed precision on for a CPU. That is quicker only if it has AVX-512 BF16 or AMX.
    """
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    place, half = torch.device(device or found), torch.bfloat16 if bfloat16 else None
    if place.type == "cuda":
        place = torch.device("cuda", int(os.environ.get("LOCAL_RANK", place.index or 0)))
        torch.cuda.set_device(place)
        half = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if workers is None:
        local = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        workers = min(16, (os.cpu_count() or 1) // local - 1) if place.type == "cuda" else 0
    rank, world = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if world > 1 and not distributed.is_initialized():
        distributed.init_process_group("nccl" if place.type == "cuda" else "gloo")
    return Hardware(place, half, max(workers, 0), rank, world)
