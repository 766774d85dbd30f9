"""Every limit on input and work. `QVOUCH_LIMIT_<NAME>` in the environment replaces a default."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from qvouch.errors import InputError


class Limit(NamedTuple):
    name: str
    default: int
    counts: str
    code: str = "WRGR007"

    @property
    def variable(self) -> str:
        return f"QVOUCH_LIMIT_{self.name}"

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable)
        if text is None:
            return self.default
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise InputError(
                "CONF001",
                f"{self.variable} is {text!r}, which is not a whole number below 10^18",
                f"set it in plain digits, or unset it for the default of {self.default}",
            )
        return int(text)

    def check(self, amount: int) -> None:
        # Reading the environment is slow, and some callers check once for each gate.
        if amount > _values.get(self.name, -1):
            _values[self.name] = self.value
            if amount > _values[self.name]:
                raise self.exceeded()

    def exceeded(self) -> InputError:
        return InputError(
            self.code,
            f"more than {self.value:,} {self.counts}",
            f"if that is intended, raise the limit with the environment variable {self.variable}",
        )


_values: dict[str, int] = {}


def reload() -> None:
    """Forgets the values read so far, after the environment has changed."""
    _values.clear()


class Allowance:
    """The work left for checking one file. Limits on single proofs and graphs multiply; this one
    bounds their sum. A unit stands for about a microsecond, but is counted and never timed."""

    def __init__(self, file_bytes: int) -> None:
        self.left = FILE_WORK.value + WORK_PER_BYTE.value * file_bytes


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def spending(allowance: Allowance | None) -> Iterator[None]:
    """Within this, `spend` draws on the allowance. With None, work is not counted."""
    token = _allowance.set(allowance)
    try:
        yield
    except RecursionError:
        cause = "routines and expressions are nested too deeply, taken together"
        raise InputError("WRGR007", cause, "inline some levels of routines") from None
    finally:
        _allowance.reset(token)


def spend(work: int) -> None:
    """Counts work, if it is done for a file. Where possible, call it before allocating."""
    allowance = _allowance.get()
    if allowance is not None:
        allowance.left -= work
        if allowance.left < 0:
            raise FILE_WORK.exceeded()


FILE_BYTES = Limit("FILE_BYTES", 1 << 29, "bytes in a file")
INCLUDE_DEPTH = Limit("INCLUDE_DEPTH", 32, "levels of included files")
WIRES = Limit("WIRES", 1_000_000, "qubits and bits in a routine")
NODES = Limit("NODES", 20_000_000, "nodes in a program")
ROUTINES = Limit("ROUTINES", 100_000, "routines in a program")
NESTING = Limit("NESTING", 128, "levels of nested routines or blocks")
NUMBER_BITS = Limit("NUMBER_BITS", 8192, "bits in a number")
EXPRESSION_SIZE = Limit("EXPRESSION_SIZE", 10_000, "terms in an expression")
EXPRESSION_DEPTH = Limit("EXPRESSION_DEPTH", 64, "levels in an expression")
EXPANSION = Limit("EXPANSION", 20_000_000, "operations in an expansion")
RECEIPTS = Limit("RECEIPTS", 10_000, "receipts in a chain", "WTRN008")
UNPACKED_BYTES = Limit("UNPACKED_BYTES", 1 << 30, "unpacked bytes in a graph or bundle", "WTRN008")
JSON_BYTES = Limit("JSON_BYTES", 1 << 27, "bytes of JSON in a graph or bundle", "WTRN008")
FILE_WORK = Limit("FILE_WORK", 4_000_000, "units of work for a graph or bundle", "WTRN008")
WORK_PER_BYTE = Limit("WORK_PER_BYTE", 40, "further units of work for each byte of it", "WTRN008")
EDITED_NODES = Limit("EDITED_NODES", 30_000_000, "nodes made while editing a routine")
SOLVER_WORK = Limit("SOLVER_WORK", 20_000_000, "units of solver work for a rule", "WTRN008")
FRAME_WORK = Limit("FRAME_WORK", 4_000_000_000, "word operations in a frame proof", "WTRN008")
POLYNOMIAL_WORK = Limit(
    "POLYNOMIAL_WORK", 20_000_000, "term operations in a phase-polynomial proof", "WTRN008"
)
NUMERIC_QUBITS = Limit("NUMERIC_QUBITS", 6, "qubits in a numeric step", "WTRN008")
READER_WORK = Limit("READER_WORK", 400_000, "steps of unrolling while reading OpenQASM")
TARGET_QUBITS = Limit("TARGET_QUBITS", 8192, "qubits in a target's coupling map")
ROUNDS = Limit("ROUNDS", 500_000, "loop rounds compiled one by one in a Python program")
MEASURED_BITS = Limit("MEASURED_BITS", 14, "measured bits behind one value in a Python program")
CERTIFY_WORK = Limit("CERTIFY_WORK", 3_000_000, "units of search work in certify")
SIMULATED_AMPLITUDES = Limit("SIMULATED_AMPLITUDES", 1 << 24, "amplitudes in a simulation")
SIMULATED_OUTCOMES = Limit("SIMULATED_OUTCOMES", 1 << 17, "outcomes in a simulation")
DESIGN_ITEMS = Limit("DESIGN_ITEMS", 2_000_000, "values in a QREF design")
