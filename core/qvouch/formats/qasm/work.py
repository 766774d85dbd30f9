"""Bounds the reader's work. It is counted with `limits.spend`, in about microseconds."""

from collections.abc import Iterator
from contextlib import contextmanager

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.qasm.values import Duration, Index, Turn, Value
from qvouch.ir.angle import Angle

# What a step of READER_WORK allows, and what a token pays for.
_UNITS_PER_STEP, _UNITS_PER_TOKEN = 4, 20
_OPERANDS_PER_STEP, _OPERANDS_PER_TOKEN = 20, 12
# A branch, a modifier or a call takes about this much, however short it is.
_UNITS_PER_STATEMENT = 600


class Budget:
    """A statement may do work in proportion to its length. The rest draws on READER_WORK."""

    def __init__(self) -> None:
        self._allowance = limits.Allowance(0)
        self._allowance.left = _UNITS_PER_STEP * limits.READER_WORK.value
        self._operands = 0

    def save_for(self, tokens: int) -> None:
        """For text that is run later."""
        self._allowance.left += _UNITS_PER_TOKEN * tokens + (_UNITS_PER_STATEMENT if tokens else 0)

    @contextmanager
    def paid_by(self, tokens: int) -> Iterator[None]:
        allowance, before = self._allowance, self._allowance.left
        self.save_for(tokens)
        try:
            with limits.spending(allowance):
                yield
        except InputError:
            if allowance.left < 0:
                raise limits.READER_WORK.exceeded() from None
            raise
        allowance.left = min(allowance.left, before)

    def store(self, operands: int, tokens: int) -> None:
        """Bounds memory too: many short statements may each name a large register."""
        self._operands += operands - _OPERANDS_PER_TOKEN * tokens
        limits.READER_WORK.check(self._operands // _OPERANDS_PER_STEP)


def spend_on(value: Value) -> None:
    """Counts a step of evaluation. What is then done with a number takes longer if it is large."""
    if isinstance(value, int):
        limits.spend(2 + (value.bit_length() >> 5))
    elif isinstance(value, Angle):
        numbers = (*value.pi.as_integer_ratio(), *value.rational.as_integer_ratio())
        limits.spend(15 + (sum(map(int.bit_length, numbers)) >> 5))
        for atom, _ in value.terms:
            limits.spend(8)
            for argument in () if isinstance(atom, str) else atom.arguments:
                spend_on(argument)
    elif isinstance(value, Index | Turn):
        spend_on(value.value)
    elif isinstance(value, Duration):
        limits.spend(20)
    else:
        limits.spend(4)
