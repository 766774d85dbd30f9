"""What the reader knows at one point of a program."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from attrs import define, evolve

from qvouch import limits
from qvouch.errors import QvouchError
from qvouch.formats.qasm import dialects
from qvouch.formats.qasm.blocks import BITS, SLOTS, Block, Node, Part, Routines
from qvouch.formats.qasm.lexer import found_in_code
from qvouch.formats.qasm.problems import QasmWarning, bad_name, mismatch, undeclared, unsupported
from qvouch.formats.qasm.syntax import Statement, Subroutine
from qvouch.formats.qasm.values import NeedsValue, Type, Value, Wires, integer
from qvouch.ir.angle import Angle
from qvouch.ir.ops import Op
from qvouch.ir.routine import Port, Routine
from qvouch.ir.span import SourceFile, Span


@define
class Variable:
    """It has no type if it cannot be assigned to."""

    value: Value
    type: Type | None = None
    constant: bool = False


class Scope(NamedTuple):
    """`loop` is the symbol of a loop whose body is read once for all its rounds."""

    variables: dict[str, Variable]
    run_time: bool = False
    loop: str | None = None


class Slot(NamedTuple):
    """The wire that an expression in loop indices selects."""

    choices: Sequence[int]
    position: Angle


class Unit:
    """The program, gate or subroutine that is being read."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.ports: list[Port] = []
        self.qubit_count = self.bit_count = 0
        self.scopes = [Scope({})]
        self.block = Block()
        # The parameters, then the indices of the open loops.
        self.symbols: list[str] = []
        self.first_values: dict[str, Angle] = {}
        self.written_bits: set[int] = set()
        self._denominator = 1
        self._scratch: dict[Hashable, tuple[int, Wires, object]] = {}

    def allocate(self, name: str, size: int | None, quantum: bool) -> Wires:
        port = Port(name, size, "qubit" if quantum else "bit")
        limits.WIRES.check(max(self.qubit_count + self.bit_count + port.width, len(self.ports)))
        first = self.qubit_count if quantum else BITS + self.bit_count
        self.ports.append(port)
        self.qubit_count += port.width if quantum else 0
        self.bit_count += 0 if quantum else port.width
        return Wires(range(first, first + port.width), quantum, size is None)

    def scratch(self, owner: object, name: str, size: int | None) -> Wires:
        """Bits for a local variable. They become a port, the same whenever that object asks."""
        key = (id(owner), name, size)
        if key not in self._scratch:
            self._scratch[key] = (len(self.ports), self.allocate(name, size, False), owner)
        return self._scratch[key][1]

    def note_phase_of(self, op: Op) -> None:
        """The phases of gates are summed at the end. This refuses too long a sum early."""
        for position in dialects.EULER_GATES.get(op.name, ()):
            angle = op.params[position]
            for part in (angle.pi, angle.rational, *(factor for _, factor in angle.terms)):
                self._denominator = math.lcm(self._denominator, part.denominator)
                limits.NUMBER_BITS.check(self._denominator.bit_length())

    def named_ports(self) -> list[Port]:
        """The ports, with those of local variables renamed where they clash."""
        ports, local = list(self.ports), [number for number, _, _ in self._scratch.values()]
        taken = {ports[n].name for n in set(range(len(ports))).difference(local)}
        taken.update(self.symbols)
        for number in local:
            name = ports[number].name
            while name in taken:
                name += f"_{number}"
            taken.add(name)
            ports[number] = evolve(ports[number], name=name)
        return ports

    def final_wires(self, wires: Sequence[int]) -> Sequence[int]:
        shift = BITS - self.qubit_count
        return [w if w < BITS else w - shift for w in wires] if self.bit_count else wires


class State:
    def __init__(
        self, version: int, loop_bound: int | None, run: Callable[[State, Statement], None]
    ) -> None:
        self.version = version
        self.loop_bound = loop_bound
        self._run = run
        self.real_division = version == 2
        self.sources: list[SourceFile] = []
        self.routines = Routines(version)
        self.gates: dict[str, str | Routine | Subroutine] = dict(dialects.BUILT_IN[version])
        self.root = self.unit = Unit("program")
        self.physical = False
        self.span = 0
        # Loops that have failed to become one node, by their identity.
        self.unrolled: dict[int, Statement] = {}
        self.assignments = 0
        # Subroutines: their instances, those being read, and the bits that each never reads.
        self.instances: dict[Hashable, object] = {}
        self.calling: set[str] = set()
        self.overwrites: dict[str, frozenset[int]] = {}
        self._slots: dict[Slot, int] = {}
        self._slot_list: list[Slot] = []
        self._warned: set[str] = set()
        self._nodes = self._depth = self._searched = 0

    def locate(self, error: QvouchError) -> QvouchError:
        span = Span.unpack(self.span)
        return error.at(self.sources[span.file].name, span.line or None)

    def warn(self, message: str) -> None:
        """Warns of each thing once, at its first place."""
        if message not in self._warned and len(self._warned) < 20:
            self._warned.add(message)
            span = Span.unpack(self.span)
            place = f"{self.sources[span.file].name}:{span.line}"
            warnings.warn(f"{place}: {message}", QasmWarning, stacklevel=2)

    def count(self, nodes: int) -> None:
        self._nodes += nodes
        limits.NODES.check(self._nodes)

    def run(self, statements: Iterable[Statement]) -> None:
        outer = self.span
        self._depth += 1
        limits.NESTING.check(self._depth)
        try:
            for statement in statements:
                self.span = statement.span
                limits.spend(25 + len(self.unit.scopes))
                self._run(self, statement)
        finally:
            self._depth -= 1
        self.span = outer

    def emit(self, op: Op, wires: Sequence[int]) -> None:
        if wires:
            node = Node(op, wires, self.span)
            self.count(node.times)
            limits.spend((node.times + len(wires)) // 4)
            self.unit.block.nodes.append(node)

    @contextmanager
    def capture(self, *, run_time: bool = False, index: str | None = None) -> Iterator[Block]:
        """Opens a scope, and collects what is emitted in it."""
        unit = self.unit
        limits.spend(10)
        outer, unit.block = unit.block, Block()
        unit.scopes.append(Scope({}, run_time, index))
        try:
            yield unit.block
        finally:
            unit.scopes.pop()
            unit.block = outer

    @contextmanager
    def enter(self, kind: str) -> Iterator[Unit]:
        outer, self.unit = self.unit, Unit(kind)
        try:
            yield self.unit
        finally:
            self.unit = outer

    def declare(self, name: str, variable: Variable) -> None:
        variables = self.unit.scopes[-1].variables
        if name in variables:
            raise bad_name(f"'{name}' is already declared", "give one of them another name")
        variables[name] = variable

    def find(self, name: str) -> Variable | None:
        for scope in reversed(self.unit.scopes):
            if name in scope.variables:
                return scope.variables[name]
        outer = self.root.scopes[0].variables.get(name)
        if outer is not None and not outer.constant:
            cause = f"'{name}' is not visible inside a {self.unit.kind}"
            raise bad_name(cause, "pass it as an argument")
        return outer

    def missing(self, name: str) -> QvouchError:
        known = [known for scope in self.unit.scopes for known in scope.variables]
        return undeclared("the name", name, known)

    def require_assignable(self, name: str) -> None:
        """A variable can be followed only through statements that are run as they are read."""
        for scope in reversed(self.unit.scopes):
            if name in scope.variables:
                return
            if scope.loop is not None:
                raise NeedsValue(frozenset([scope.loop]))
            if scope.run_time:
                what = f"assigning to '{name}' under a run-time condition"
                raise unsupported(what, "keep run-time values in bits")

    def all_qubits(self) -> range:
        """What a barrier or delay without operands covers. Physical qubits need no declaration,
        so those that are named later count too."""
        if self.unit is not self.root:
            what = f"a barrier or delay on all qubits inside a {self.unit.kind}"
            raise unsupported(what, "name its qubits")
        while self._searched < len(self.sources) and (self.physical or not self.root.qubit_count):
            text = self.sources[self._searched].text
            self._searched += 1
            if numbers := found_in_code(r"(?<!\w)\$([0-9]{1,18})", text):
                self.physical_qubit(max(map(int, numbers)))
        return range(self.root.qubit_count)

    def physical_qubit(self, number: int) -> Wires:
        root = self.root
        if self.unit is not root:
            raise unsupported(
                f"a physical qubit inside a {self.unit.kind}", "pass it as an argument"
            )
        if root.qubit_count and not self.physical:
            raise unsupported("mixing physical and declared qubits", "use one kind")
        self.physical = True
        limits.WIRES.check(number + 1)
        limits.spend(20 * max(0, number - root.qubit_count))
        for missing in range(root.qubit_count, number + 1):
            root.allocate(f"${missing}", None, True)
        return Wires(range(number, number + 1), True, True)

    def select(self, choices: Sequence[int], position: int | Angle) -> int:
        """A wire by its position, which may count from the end or depend on loop indices."""
        if isinstance(position, Angle):
            if not position.symbols.issubset(self.unit.first_values):
                raise NeedsValue(position.symbols)
            if position.symbols:
                limits.spend(5 if isinstance(choices, range) else 5 + len(choices) // 8)
                slot = Slot(choices, position)
                if slot not in self._slots:
                    self._slots[slot] = SLOTS + len(self._slot_list)
                    self._slot_list.append(slot)
                return self._slots[slot]
            position = integer(position)
        if not -len(choices) <= position < len(choices):
            cause = f"the index {position!s:.40} is outside a register of size {len(choices)}"
            raise mismatch(cause, "indices count from 0")
        return choices[position]

    def slot(self, wire: int) -> Slot | None:
        return self._slot_list[wire - SLOTS] if wire >= SLOTS else None

    def resolve(self, wire: int, values: dict[str, Angle]) -> int:
        """The wire once some loop indices have values."""
        slot = self.slot(wire)
        if slot is None:
            return wire
        position = slot.position.substitute(values)
        if not position.symbols:
            return self.resolve(self.select(slot.choices, position), values)
        if isinstance(slot.choices, range):
            return self.select(slot.choices, position)
        limits.spend(len(slot.choices))
        return self.select(tuple(self.resolve(w, values) for w in slot.choices), position)

    def in_order(self, wires: Iterable[int]) -> tuple[list[int], int]:
        """Wires sorted as in the first round of the open loops, and how many are qubits."""
        values = self.unit.first_values
        firsts = {wire: self.resolve(wire, values) if wire >= SLOTS else wire for wire in wires}
        limits.spend(10 + len(firsts) * 2 // 3)
        return sorted(firsts, key=firsts.__getitem__), sum(w < BITS for w in firsts.values())

    def part(self, kind: str, block: Block, index: str | None = None) -> Part:
        wires, qubit_count = self.in_order(block.wires())
        symbols = self.unit.symbols
        return self.routines.part(kind, block, wires, qubit_count, symbols, self.span, index)
