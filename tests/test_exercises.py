"""Each check rejects a plausible mistake with a hint. The lessons' runs show that it accepts the solution."""

import pkgutil
from importlib import import_module

import pytest

from ictlab.course import exercises

LESSONS = [module.name for module in pkgutil.iter_modules(exercises.__path__)]


def stub(*arguments, **keywords):
    raise NotImplementedError


@pytest.mark.parametrize("lesson", LESSONS)
def test_wrong_answers_get_their_hint(lesson, capsys):
    module, wrong = (
        import_module(f"{exercises.__name__}.{lesson}"),
        import_module(f"wrong_answers.{lesson}").WRONG,
    )
    checks = {
        value for name, value in vars(module).items() if hasattr(value, "__wrapped__") and name[0] != "_"
    }
    assert {check for check in checks if check.__module__ == module.__name__} == {
        check for check, *_ in wrong
    }
    for check, answer, hint in wrong:
        check(answer)
        said = capsys.readouterr().out
        assert said.startswith(exercises.WRONG) and hint in said


def test_a_check_is_gentle_with_stubs_and_crashes(capsys):
    @exercises.exercise
    def doubling(answer):
        exercises.compare(answer(2), 4, "Double it.")
        return "Twice as much."

    for answer in stub, ..., lambda x: x / 0, lambda x: None, lambda x: [4, 4], lambda x: 2 * x:
        doubling(answer)
    expected = "Not tried", "Not tried", "ZeroDivisionError", "return", "shape", "Right"
    assert all(
        word in line for word, line in zip(expected, capsys.readouterr().out.splitlines(), strict=True)
    )
