from ictlab.course.exercises import lesson10 as check

WRONG = [
    (check.effect, lambda a, b: ((b - a).mean(), (b - a).std() / 3**0.5), "ddof=1"),
    (check.effect, lambda a, b: (b.mean() - a.mean(), b.std(ddof=1) / 3**0.5), "seed by seed"),
    (check.error_removed, lambda before, after: (after - before) / before, "Divide by the error"),
]
