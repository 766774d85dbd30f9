"""Hypothesis strategies. What they draw is well-typed and terminates, also as it shrinks."""

from collections.abc import Iterable

from qvouch.errors import InputError
from qvouch.ir.gate_table import GATES
from qvouch.synth.enumerator import Enumerator, Specification
from qvouch.synth.errors import bad_specification
from qvouch.synth.generator import Generator, Palette
from qvouch.synth.scope import MAX_QUBITS
from qvouch.synth.tree import Program

try:
    from hypothesis import strategies
except ImportError:
    raise InputError(
        "SYNT004", "strategies need Hypothesis", "pip install 'qvouch[hypothesis]'"
    ) from None

__all__ = ["circuits", "from_specification", "programs"]


def programs(
    *,
    max_qubits: int = 3,
    max_statements: int = 8,
    gates: Iterable[str] = tuple(GATES),
    measurements: bool = True,
    classical: bool = True,
) -> strategies.SearchStrategy[Program]:
    """Programs with functions, loops and modifiers, and if asked measurements and variables."""
    return _drawn(
        Palette(
            max_qubits, max_statements, tuple(gates), measurements=measurements, classical=classical
        )
    )


def circuits(
    *, max_qubits: int = 3, max_gates: int = 10, gates: Iterable[str] = tuple(GATES)
) -> strategies.SearchStrategy[Program]:
    """Programs that are plain lists of gates with constant angles."""
    return _drawn(
        Palette(
            max_qubits,
            max_gates,
            tuple(gates),
            structure=False,
            measurements=False,
            classical=False,
            symbols=False,
        )
    )


def from_specification(
    specification: Specification, *, max_size: int
) -> strategies.SearchStrategy[Program]:
    """The programs of an enumerator. They shrink towards fewer and earlier parts."""
    enumerator = Enumerator(specification, max_size=max_size)
    ranges, first = [], 0
    for size in range(max_size + 1):
        if count := enumerator.count(size=size):
            ranges.append(strategies.integers(first, first + count - 1))
        first += count
    return strategies.one_of(ranges).map(enumerator.__getitem__)


def _drawn(palette: Palette) -> strategies.SearchStrategy[Program]:
    if palette.qubits > MAX_QUBITS:
        raise bad_specification(f"{palette.qubits} qubits are too many", f"use up to {MAX_QUBITS}")

    @strategies.composite
    def program(draw: strategies.DrawFn) -> Program:
        def below(count: int) -> int:
            return draw(strategies.integers(0, count - 1)) if count > 1 else 0

        return Generator(below, palette).program()

    return program()
