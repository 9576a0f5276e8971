"""Checks for lesson 00: verdicts, base rates and what a result allows you to say."""

from collections.abc import Callable
from numbers import Real

from ictlab.course.exercises import Hint, compare, exercise


@exercise
def verdict(answer: Callable[[float, float, float], str]) -> str:
    cases = [
        (0.1, 0.3, 0.8, "no_sign", "It is below `low`."),
        (0.9, 0.3, 0.8, "swapped", "It is above `high`."),
        (0.55, 0.3, 0.8, "unsure", "It lies between the two thresholds."),
        (0.55, 0.6, 0.9, "no_sign", "Use the arguments `low` and `high`, and no fixed numbers."),
        (0.55, 0.1, 0.5, "swapped", "Use the arguments `low` and `high`, and no fixed numbers."),
        (0.8, 0.3, 0.8, "swapped", "A score of exactly `high` counts as swapped."),
        (0.3, 0.3, 0.8, "unsure", "A score of exactly `low` is not below it."),
    ]
    for score, low, high, expected, advice in cases:
        found = answer(score, low, high)
        if found is None:
            raise Hint(f"For a score of {score} your function gave None. Does every branch `return`?")
        if found in ("real", "genuine"):
            raise Hint(f'The detector never says "{found}": finding nothing is "no_sign".')
        if found != expected:
            raise Hint(f"verdict({score}, {low}, {high}) gave {found!r}, not {expected!r}. {advice}")
    return "That is the detector's own rule, for a face that is clear enough to judge."


@exercise
def true_alarms(answer: float) -> str:
    if not isinstance(answer, Real):
        raise Hint("Give one number, from 0 to 1.")
    if float(answer) > 1:
        raise Hint("Give a share from 0 to 1, and not a count or a percentage.")
    compare(
        answer,
        45 / (45 + 199),
        "Count the swaps that are flagged, and the genuine pictures that are flagged. Then compare.",
        (0.9, "That is the share of swaps that are flagged. The question runs the other way."),
        (0.98, "That is the share of genuine pictures that pass. Count the flagged pictures."),
        (45 / 199, "Divide by all the flagged pictures, the true alarms as well as the false."),
        (199 / 244, "That is the share of alarms that are false."),
        (50 / 249, "The detector flags only 90% of the 50 swaps."),
        tolerance=0.005,
    )
    return "45 swaps and 199 genuine pictures are flagged, so about four alarms in five are false."


@exercise
def reply(answer: str) -> str:
    hints = {
        "A": "The detector can miss a swap, and there are other ways for a picture to lie.",
        "B": "The score is not the chance for this picture. It knows neither the base rate nor the tool.",
        "D": "Too gloomy. A test that sometimes errs is still evidence, if you say what it tested.",
    }
    letter = str(answer).strip().upper()
    if letter != "C":
        raise Hint(hints.get(letter, 'Answer with one letter in quotes, from "A" to "D".'))
    return "It says what was found, and claims no more."
