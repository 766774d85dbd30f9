"""A device, as far as a program must fit it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from attrs import evolve, field, frozen

from qvouch import limits
from qvouch.errors import InputError
from qvouch.ir import identity
from qvouch.ir.gate_table import GATES

# Times are kept in whole picoseconds, of which a nanosecond has this many.
TICKS = 1000


def _names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(names)


def _pairs(pairs: Iterable[Iterable[int]] | None) -> frozenset[tuple[int, int]] | None:
    return None if pairs is None else frozenset((first, second) for first, second in pairs)


def _time(nanoseconds: float | Fraction | None) -> Fraction | None:
    return None if nanoseconds is None else Fraction(round(nanoseconds * TICKS), TICKS)


def _times(durations: Mapping[str, float | Fraction]) -> Mapping[str, Any]:
    return {name: _time(durations[name]) for name in sorted(durations)}


@frozen(slots=False)
class Target:
    """`qubits` is None where any number will do, and `couplings` where any pair will.

    A gate may act on (a, b) if that pair is a coupling, so an undirected link is two pairs.
    `durations` gives nanoseconds for each gate, `measure` and `reset`; `dt` is that unit's length.
    """

    name: str = field(eq=False)
    gates: frozenset[str] = field(converter=_names)
    qubits: int | None = None
    couplings: frozenset[tuple[int, int]] | None = field(default=None, converter=_pairs, repr=False)
    durations: Mapping[str, Fraction] = field(
        factory=dict, converter=_times, kw_only=True, hash=False
    )
    dt: Fraction | None = field(default=None, converter=_time, kw_only=True)
    mid_circuit_measurement: bool = field(default=False, kw_only=True)
    reset: bool = field(default=False, kw_only=True)
    conditionals: bool = field(default=False, kw_only=True)
    loops: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if unknown := self.gates.difference(GATES):
            cause = f"{min(unknown)!r} is not a standard gate"
            raise InputError("TRGT001", cause, "see qvouch.gates for their names")
        if self.couplings is not None:
            self._check_couplings(self.couplings, self.qubits or 0)

    def _check_couplings(self, couplings: frozenset[tuple[int, int]], qubits: int) -> None:
        limits.TARGET_QUBITS.check(qubits)
        neighbours = defaultdict(list)
        for a, b in sorted(couplings):
            if a == b or not (0 <= a < qubits and 0 <= b < qubits):
                cause = f"the coupling [{a}, {b}] does not join two of the {qubits} qubits"
                raise InputError("TRGT002", cause, "number the qubits from 0, and give their count")
            neighbours[a].append(b)
            neighbours[b].append(a)
        reached, waiting = {0}, [0]
        for qubit in waiting:
            waiting += (fresh := set(neighbours[qubit]) - reached)
            reached |= fresh
        if len(reached) < qubits:
            apart = min(set(range(qubits)) - reached)
            cause = f"the coupling map is disconnected: no path joins qubits 0 and {apart}"
            raise InputError("TRGT003", cause, "add couplings, or describe one connected part")

    @cached_property
    def id(self) -> str:
        """A hash of everything but the name."""
        return identity.digest("target", evolve(self, name=""))
