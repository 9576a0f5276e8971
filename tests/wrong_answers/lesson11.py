from ictlab.course.exercises import lesson11 as check

WRONG = [
    (check.allowed_false_alarms, lambda b, c: b * c, "only from the genuine photos"),
    (check.allowed_false_alarms, lambda b, c: b / (1 - b), "fakes that are caught"),
    (check.allowed_false_alarms, lambda b, c: b * c / (1 - b) / 2, "not half as many"),
    (check.any_false_alarm, lambda rate, count: rate * count, "expected number"),
    (check.any_false_alarm, lambda rate, count: rate**count, "One is enough"),
    (check.any_false_alarm, lambda rate, count: (1 - rate) ** count, "the opposite"),
]
