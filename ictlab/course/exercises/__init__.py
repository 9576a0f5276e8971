"""The exercises' checks, one module for each lesson. A check prints one of three answers and never raises."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

NOT_TRIED, WRONG, RIGHT = "○ Not tried yet.", "✗ Not yet.", "✓ Right."


class Hint(Exception):
    """Raised in a check: the answer is wrong, and this is what to look at."""


def exercise(test: Callable[[Any], str]) -> Callable[[Any], None]:
    """Make a check from `test(answer)`, which raises a `Hint` or returns what the right answer shows.

    An untouched stub is `...`, or a function that raises `NotImplementedError`.
    """

    @wraps(test)
    def check(answer: Any) -> None:
        try:
            if answer is ...:
                raise NotImplementedError
            print(RIGHT, test(answer))
        except NotImplementedError:
            print(NOT_TRIED, "Fill in the gap and run this cell again.")
        except Hint as hint:
            print(WRONG, hint)
        except Exception as error:
            print(WRONG, f"Trying your answer raised {type(error).__name__}: {error}")

    return check


def close(found: Any, expected: Any, tolerance: float = 1e-4) -> bool:
    """Whether two numbers, arrays or tensors have the same shape and nearly the same values."""
    found, expected = _array(found), _array(expected)
    return found.shape == expected.shape and np.allclose(found, expected, tolerance, tolerance)


def compare(found: Any, expected: Any, hint: str, *slips: tuple[Any, str], tolerance: float = 1e-4) -> None:
    """Raise a `Hint` unless `found` is as expected. A slip is (what a usual mistake gives, its hint)."""
    if found is None:
        raise Hint("Your function gave None. Does it end with `return`?")
    if close(found, expected, tolerance):
        return
    for result, advice in slips:
        if close(found, result, tolerance):
            raise Hint(advice)
    if _array(found).shape != _array(expected).shape:
        raise Hint(f"The shape is {_array(found).shape}, and should be {_array(expected).shape}. {hint}")
    raise Hint(hint)


def _array(value: Any) -> np.ndarray:
    return np.asarray(value.detach() if hasattr(value, "detach") else value, np.float64)
