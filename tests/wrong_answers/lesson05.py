from math import cos, pi

from ictlab.course.exercises import lesson05 as check

WRONG = [
    (check.rate, lambda p, warmup: p / warmup if p < warmup else (1 + cos(pi * p)) / 2, "warm-up ends"),
    (check.rate, lambda p, warmup: p, "reach 1"),
    (check.teacher_loss, lambda f, a, b: 1 - (f * (a + b) / 2).sum(1).mean(), "Rescale"),
]
