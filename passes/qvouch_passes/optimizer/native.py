"""The crossing into C: arrays, exact angles, and errors in both directions."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from qvouch import Angle, Circuit
from qvouch.ops import Op
from qvouch_passes._optimizer import ffi, lib

TURN = 1 << 64
# The 64-bit fraction of a turn, and the signed number of what is left over.
NativeAngle: TypeAlias = tuple[int, int]


class Proposal(NamedTuple):
    """New gates, with the index of the old gate that each came from."""

    circuit: Circuit
    sources: array[int]

    def then(self, later: Proposal) -> Proposal:
        """Composes this with a proposal for its own gates."""
        sources = later.sources[:]
        checked(lib.qo_look_up(ints(sources), len(sources), ints(self.sources), len(self.sources)))
        return Proposal(later.circuit, sources)


def checked(status: int) -> int:
    if status == lib.QO_NO_MEMORY:
        raise MemoryError
    if status < 0:
        raise ValueError("the optimizer was given malformed arrays")
    return status


def ints(buffer: array[int] | bytes) -> Any:
    """Never a memoryview: CPython can crash if it collects one that is still exported."""
    return ffi.from_buffer("int32_t[]", buffer)


class Nodes:
    """A circuit of gates as C reads it. This object keeps the arrays alive."""

    def __init__(self, circuit: Circuit) -> None:
        arities = ffi.new("int32_t[]", [op.qubit_count for op in circuit.table])
        self._fields = (
            *(len(circuit.table), arities),
            *(len(circuit.codes), ints(circuit.codes.tobytes())),
            *(len(circuit.wires), ints(circuit.wires.tobytes())),
            circuit.width,
        )
        self.pointer = ffi.new("qo_nodes *", self._fields)


class Output:
    """Room for gates that C writes."""

    def __init__(self, nodes: int, operands: int) -> None:
        self._arrays = [array("i", [0]) * size for size in (nodes, operands, nodes)]
        self.pointer = ffi.new("qo_output *", (nodes, operands, *map(ints, self._arrays)))

    def proposal(self, table: Iterable[Op]) -> Proposal:
        codes, wires, sources = self._arrays
        nodes, operands = self.pointer.node_count, self.pointer.operand_count
        return Proposal(Circuit(table, codes[:nodes], wires[:operands]), sources[:nodes])


@lru_cache(maxsize=1 << 10)
def _dyadic_part(multiple_of_pi: Fraction) -> tuple[int, Fraction]:
    """By partial fractions, so that angles which differ by a dyadic amount leave the same rest."""
    numerator, denominator = multiple_of_pi.as_integer_ratio()
    power = denominator & -denominator
    odd = denominator // power
    if 2 * power > TURN:
        return 0, multiple_of_pi
    left = Fraction((numerator * pow(power, -1, odd) + odd // 2) % odd - odd // 2, odd)
    return int((multiple_of_pi - left) * (TURN // 2)) % TURN, left


@lru_cache(maxsize=1 << 10)
def _dyadic_angle(turn: int) -> Angle:
    return Angle(Fraction(turn, TURN // 2)).modulo_turn()


class Angles:
    """Splits exact angles into a dyadic part, which C adds itself, and a numbered rest."""

    def __init__(self) -> None:
        self._rests = {0: _dyadic_angle(0)}
        self._known: dict[Angle, NativeAngle] = {self._rests[0]: (0, 0)}

    def split(self, angle: Angle) -> NativeAngle:
        if (known := self._known.get(angle)) is not None:
            return known
        turn, left = _dyadic_part(angle.pi)
        rest = angle if left == angle.pi else Angle(left, angle.rational, angle.terms)
        if rest not in self._known:
            number = len(self._rests) // 2 + 1
            for signed, value in ((number, rest), (-number, -rest)):
                self._rests[signed], self._known[value] = value, (0, signed)
        self._known[angle] = turn, self._known[rest][1]
        return self._known[angle]

    def join(self, native: Any) -> Angle:
        return (self._rests[native.rest] + _dyadic_angle(native.turn)).modulo_turn()

    def add(self, pair: Any, total: Any) -> int:
        total[0] = self.split(self.join(pair[0]) + self.join(pair[1]))
        return 0


class Callback:
    """A function for C to call. An exception stops the C routine, and `finish` raises it."""

    def __init__(self, function: Callable[..., int]) -> None:
        self._function = function
        self._error: BaseException | None = None
        self.handle = ffi.new_handle(self)

    def __call__(self, *arguments: Any) -> int:
        try:
            return self._function(*arguments)
        except BaseException as error:
            self._error = error
            return int(lib.QO_INTERRUPTED)

    def finish(self, status: int) -> int:
        if status == lib.QO_INTERRUPTED:
            # Ctrl-C can also land before the `try` above is entered.
            raise self._error or KeyboardInterrupt
        return checked(status)


def _dispatch(handle: Any, *arguments: Any) -> Any:
    return ffi.from_handle(handle)(*arguments)


for _name in ("qo_add_angles", "qo_retune_gate", "qo_merge_gates"):
    ffi.def_extern(_name, error=lib.QO_INTERRUPTED, onerror=lambda *_: None)(_dispatch)
