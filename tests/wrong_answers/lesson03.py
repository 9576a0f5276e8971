from ictlab.course.exercises import lesson03 as check

WRONG = [
    (check.share_inside, lambda w, inside: w.mean(0)[:2, 2:] @ inside.flatten(), "Divide by"),
    (check.share_inside, lambda w, inside: w.mean(0)[:2, :64] @ inside.flatten(), "start at column 2"),
    (check.block_parameters, lambda width: 12 * width**2, "weight matrices"),
    (check.block_parameters, lambda width: 12 * width**2 + 9 * width, "layer norms"),
]
