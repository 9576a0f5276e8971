from ictlab.course.exercises import lesson00 as check

WRONG = [
    (check.verdict, lambda score, low, high: "real" if score < low else "swapped", "never says"),
    (check.verdict, lambda score, low, high: "no_sign" if score < low else "swapped", "between the two"),
    (
        check.verdict,
        lambda score, low, high: "no_sign" if score < low else "swapped" if score > high else "unsure",
        "exactly `high`",
    ),
    (check.true_alarms, 0.9, "the other way"),
    (check.true_alarms, 45 / 199, "all the flagged pictures"),
    (check.true_alarms, 18.4, "from 0 to 1"),
    (check.reply, "A", "can miss a swap"),
    (check.reply, "b", "not the chance"),
]
