"""What a caller requires, as typed."""

from fractions import Fraction

from qvouch.check.guarantee import Level
from qvouch.errors import InputError


def parse_level(text: str) -> Level:
    for level in Level:
        if text == level.option:
            return level
    remedy = f"require one of {', '.join(level.option for level in Level)}"
    raise InputError("CONF002", f"there is no relation {text!r}", remedy)


def parse_budget(value: float | str | Fraction) -> Fraction:
    """An error budget as the decimal that it spells."""
    try:
        budget = value if isinstance(value, Fraction) else Fraction(repr(float(value)))
    except (ValueError, OverflowError):
        budget = Fraction(-1)
    if budget < 0:
        cause = f"the error budget {value!r} is not a finite number of at least 0"
        raise InputError("CONF002", cause, "give one such as 1e-9")
    return budget
