from torch.nn import functional as F

from ictlab.course.exercises import lesson08 as check

WRONG = [
    (check.brightest_mean, lambda maps, k: maps.topk(k).values.mean((1, 2)), "from every row"),
    (check.brightest_mean, lambda maps, k: maps.flatten().topk(k).values.mean(), "mixes the batch"),
    (check.lowest_loss, lambda t: -(t * t.log() + (1 - t) * (1 - t).log()).mean(), "gives nan"),
    (check.lowest_loss, lambda t: F.binary_cross_entropy_with_logits(t, t), "as logits"),
]
