"""What the importers of other tools' circuits share.

They build on the OpenQASM reader, so a loop or a condition gives the same graph from any source.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction

from qvouch import limits
from qvouch.check.verifier import verify
from qvouch.errors import InputError
from qvouch.formats.qasm.blocks import BITS, Block
from qvouch.formats.qasm.operations import Change, modified
from qvouch.formats.qasm.state import State
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import CircuitBuilder, Region
from qvouch.ir.program import Program, Root
from qvouch.ir.routine import Port, Routine
from qvouch.ir.span import Reason, Span

IMPORTED = Span(reason=Reason.IMPORT).pack()
# Functions that other tools call otherwise.
OUR_NAMES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "log": "ln"}
# The fractions that a float is recognized as: those with this denominator, and binary ones.
_DENOMINATOR = 2**4 * 3**2 * 5**2 * 7
_BINARY_DIGITS = 16


def untranslatable(what: str, remedy: str = "rewrite the circuit without it") -> InputError:
    return InputError("INTR002", f"{what} cannot be translated", remedy)


def simple_multiple(value: float, unit: float) -> Fraction | None:
    """The simple fraction of `unit` that rounds to this float or to one next to it, if any."""
    ratio = value / unit
    if not 1e-30 < abs(ratio) < 1e6:
        return None
    for denominator in (_DENOMINATOR, 2 ** max(0, _BINARY_DIGITS - math.frexp(ratio)[1])):
        numerator = round(ratio * denominator)
        if abs(numerator / denominator * unit - value) <= math.ulp(value):
            return Fraction(numerator, denominator)
    return None


def radians(value: float) -> Angle:
    """The float nearest to pi/4 stands for pi/4. Any other is the decimal that spells it."""
    multiple = simple_multiple(value, math.pi)
    return Angle.of(value) if multiple is None else Angle(multiple)


class Importer:
    def __init__(self) -> None:
        self.state = State(2, None, lambda _state, _statement: None)
        self.state.span = IMPORTED
        self._routines: dict[Hashable, Routine] = {}
        self._depth = 0

    def emit(
        self, op: ops.Op | Angle, wires: Sequence[int], changes: Sequence[Change] = ()
    ) -> None:
        """An operation or a global phase, under modifiers."""
        if not changes and isinstance(op, ops.Op):
            self.state.emit(op, wires)
        else:
            self.state.unit.block.extend(modified(self.state, op, changes, wires))

    def block(self, fill: Callable[[], None]) -> Block:
        self._depth += 1
        limits.NESTING.check(self._depth)
        with self.state.capture() as block:
            fill()
        self._depth -= 1
        return block

    def _body(
        self, ports: Iterable[Port], params: Iterable[str], fill: Callable[[range, range], None]
    ) -> Region:
        with self.state.enter("routine") as unit:
            unit.symbols += params
            for port in ports:
                unit.allocate(port.name, port.size, port.type == "qubit")
            wires = range(unit.qubit_count), range(BITS, BITS + unit.bit_count)
            block, builder = self.block(lambda: fill(*wires)), CircuitBuilder()
        block.move_to(builder)
        return self.state.routines.region(builder, unit.final_wires(builder.wires), block.phase)

    def routine(
        self,
        name: str,
        shape: tuple[int, int],
        params: Sequence[str],
        fill: Callable[[range, range], None] | None,
    ) -> Routine:
        """A routine on so many qubits and bits. It is opaque if nothing fills it."""
        ports = [port for port in (Port("q", shape[0]), Port("c", shape[1], "bit")) if port.size]
        body = None if fill is None else self._body(ports, params, fill)
        key = (name, shape, tuple(params), body)
        if key not in self._routines:
            self._routines[key] = self.state.routines.add(name, ports, body, params, IMPORTED)
        if body is None and self._routines[key].name != name:
            raise untranslatable(f"a second operation named {name!r}", "give it another name")
        return self._routines[key]

    def program(
        self, ports: Sequence[Port], params: Sequence[str], fill: Callable[[range, range], None]
    ) -> Program:
        routines = self.state.routines
        main = routines.add("main", ports, self._body(ports, params, fill), params, IMPORTED)
        program = Program(routines.by_name.values(), [Root(main.name)])
        verify(program)
        return program
