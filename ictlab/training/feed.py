"""The order in which batches reach the trainer."""

from collections.abc import Iterator

from torch.utils.data import DataLoader

from ictlab.training.batches import Batch
from ictlab.training.trainer import Trainer

LAG = 20  # fresh batches between two uses of one batch


def remaining_batches(trainer: Trainer) -> Iterator[Batch]:
    """The batch of each step that is left. It depends on the step alone, so a run resumes exactly."""
    steps, reuse = range(trainer.step, trainer.steps), trainer.recipe.reuse
    if trainer.recipe.cached_steps:
        yield from map(trainer.cached_batch, steps)
        return
    oldest = LAG * (reuse - 1)
    numbers = range(max(0, steps.start // reuse - oldest), (steps.stop - 1) // reuse + 1 if steps else 0)
    on_gpu = trainer.hardware.device.type == "cuda"
    loader = DataLoader(
        trainer.batches, None, sampler=numbers, num_workers=trainer.hardware.workers, pin_memory=on_gpu
    )
    fresh, kept = zip(numbers, loader, strict=True), dict[int, Batch]()
    for step in steps:
        newest, use = divmod(step, reuse)
        while newest not in kept:
            number, kept[number] = next(fresh)
            kept.pop(number - oldest - 1, None)
        batch = kept[(newest - LAG * use) % (newest + 1)]  # the first steps have nothing so old, and wrap
        yield mirrored(batch, trainer) if use % 2 else batch


def mirrored(batch: Batch, trainer: Trainer) -> Batch:
    """The pictures and masks flipped left to right, on the trainer's device."""
    device = trainer.hardware.device
    pictures = {name: batch[name] for name in ("images", "masks") if name in batch}
    return batch | {name: value.to(device, non_blocking=True).flip(-1) for name, value in pictures.items()}
