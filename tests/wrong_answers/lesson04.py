from math import log

from ictlab.course.exercises import lesson04 as check

WRONG = [
    (check.needed_scale, lambda people, chance: log(people * chance / (1 - chance)), "people - 1"),
    (check.needed_scale, lambda people, chance: log(people * chance), "Solve for s"),
    (check.open_gates, lambda ij, ji, y_i, y_j: ij == ji.flip(1), "wrong person"),
]
