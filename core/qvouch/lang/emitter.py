"""Collects nodes in nested blocks, and closes blocks into routines."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from attrs import Factory, define

from qvouch import limits
from qvouch.ir.angle import ZERO, Angle
from qvouch.ir.circuit import CircuitBuilder, Region
from qvouch.ir.ops import Call, Discard, Gate, Invocation, Op, Prepare, Structural
from qvouch.ir.routine import Port, Routine
from qvouch.lang.values import symbol_angle

# For the wires that are not simply borrowed: whether each holds a value before, and after.
Lives = Mapping[int, tuple[bool, bool]]
MODES: dict[tuple[bool, bool], Any] = {
    (True, True): "borrow",
    (True, False): "owned",
    (False, True): "fresh",
    (False, False): "local",
}
BORROWED = (True, True)
_NO_LIVES: Lives = {}


class Node(NamedTuple):
    op: Op
    wires: Sequence[int]
    span: int
    lives: Lives


class Part(NamedTuple):
    """A routine, and the angles and wires that it is run with."""

    routine: str
    args: tuple[Angle, ...]
    wires: tuple[int, ...]
    lives: Lives

    def on(self, positions: Mapping[int, int]) -> Invocation:
        return Invocation(self.routine, self.args, [positions[wire] for wire in self.wires])


@define
class Block:
    """`bits_before` is how many bits had been made when the block began."""

    bits_before: int
    nodes: list[Node] = Factory(list)
    phase: Angle = ZERO

    def __bool__(self) -> bool:
        return bool(self.nodes or self.phase)

    def wires(self) -> list[int]:
        return qubits_first([wire for node in self.nodes for wire in node.wires])

    def symbols(self) -> set[str]:
        found = {name for node in self.nodes for angle in node.op.params for name in angle.symbols}
        return found | self.phase.symbols

    def region(self, wires: Sequence[int]) -> Region:
        positions = {wire: position for position, wire in enumerate(wires)}
        builder = CircuitBuilder()
        for node in self.nodes:
            builder.add(node.op, [positions[wire] for wire in node.wires], node.span)
        builder.phase = self.phase
        return builder.region()


def qubits_first(wires: Iterable[int]) -> list[int]:
    """Each wire once, and otherwise in order."""
    distinct = list(dict.fromkeys(wires))
    return (
        distinct if min(distinct, default=0) >= 0 else sorted(distinct, key=lambda wire: wire < 0)
    )


def lives_through(steps: Sequence[Node] | Sequence[Part]) -> Lives:
    """The lives of the wires over steps that run one after another."""
    changing = {wire for step in steps for wire in step.lives}
    if not changing:
        return _NO_LIVES
    lives: dict[int, tuple[bool, bool]] = {}
    for step in steps:
        for wire in changing.intersection(step.wires):
            before, after = step.lives.get(wire, BORROWED)
            lives[wire] = (lives[wire][0] if wire in lives else before, after)
    return {wire: life for wire, life in lives.items() if life != BORROWED}


def unused_name(wanted: str, taken: Any) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


def ports_for(name: str, wires: Sequence[int], lives: Lives, taken: set[str]) -> list[Port]:
    """One register, or one for each run of wires that differ in type or mode."""
    ports = []
    for (is_bit, life), run in groupby(wires, lambda w: (w < 0, lives.get(w, BORROWED))):
        size = len(list(run))
        ports.append(
            Port(unused_name(name, taken), size, "bit" if is_bit else "qubit", MODES[life])
        )
        taken.add(ports[-1].name)
    return ports


@define
class _Nested:
    """Entered for each round of each loop, where a generator would cost too much."""

    emitter: Emitter
    other: Block

    def __enter__(self) -> Block:
        self.emitter.block, self.other = self.other, self.emitter.block
        return self.emitter.block

    def __exit__(self, *_: object) -> None:
        self.emitter.block = self.other


class Emitter:
    """The wires and nodes of one routine. Its blocks are added to `routines`."""

    def __init__(self, name: str, routines: dict[str, Routine]) -> None:
        self.name = name
        self.routines = routines
        self.block = Block(0)
        self.qubit_count = self.bit_count = self.node_count = 0
        self.free_qubits: list[int] = []
        self.free_bits: list[int] = []
        self._closed: dict[Any, str] = {}

    def new_qubit(self) -> int:
        self.qubit_count += 1
        limits.WIRES.check(self.qubit_count + self.bit_count)
        return self.qubit_count - 1

    def new_bit(self) -> int:
        self.bit_count += 1
        limits.WIRES.check(self.qubit_count + self.bit_count)
        return -self.bit_count

    def spare_qubit(self) -> int:
        """A wire that holds no value: the one freed last, or a new one."""
        return self.free_qubits.pop() if self.free_qubits else self.new_qubit()

    def add(self, op: Op, wires: Sequence[int], span: int, lives: Lives = _NO_LIVES) -> None:
        self.node_count += 1
        limits.NODES.check(self.node_count)
        self.block.nodes.append(Node(op, wires, span, lives))

    def prepare(self, wire: int, span: int) -> None:
        self.add(Prepare(), (wire,), span, {wire: (False, True)})

    def discard(self, wire: int, span: int) -> None:
        self.add(Discard(), (wire,), span, {wire: (True, False)})

    def rearrange(self, moves: Mapping[int, int], span: int) -> None:
        """Carries the state on each key to the wire that it maps to, with swaps."""
        pending = {source: goal for source, goal in moves.items() if source != goal}
        sources = {goal: source for source, goal in pending.items()}
        vacated = [wire for wire in pending if wire not in sources]
        for goal in sources:
            if goal not in pending:
                self.prepare(goal, span)
        for goal in list(sources):
            source = sources[goal]
            if source != goal:
                self.add(Gate("swap"), (source, goal), span)
                del pending[source]
                if goal in pending:
                    pending[source] = pending.pop(goal)
                    sources[pending[source]] = source
        for wire in vacated:
            self.discard(wire, span)

    def nested(self, block: Block | None = None) -> _Nested:
        """Sends nodes to a new block, or to the end of an earlier one."""
        return _Nested(self, Block(self.bit_count) if block is None else block)

    def inline(self, block: Block, angles: Mapping[str, Angle]) -> None:
        self.block.nodes += [n._replace(op=n.op.substitute(angles)) for n in block.nodes]
        self.block.phase += block.phase.substitute(angles)

    def close(
        self, block: Block, kind: str, span: int, index: str | None = None, idle: Sequence[int] = ()
    ) -> Part:
        """The routine for a block, whose last parameter is `index` if that is given.

        Blocks from one place that differ only in their wires share a routine. A block that is
        a single call needs none.
        """
        lives, wires = lives_through(block.nodes), block.wires()
        if len(block.nodes) == 1 and not block.phase and index is None and set(idle) <= set(wires):
            op = block.nodes[0].op
            if isinstance(op, Call):
                return Part(op.parts[0].routine, op.parts[0].args, tuple(wires), lives)
        wires = qubits_first([*wires, *idle]) if idle else wires
        symbols = sorted(block.symbols() - {index})
        params = symbols if index is None else [*symbols, index]
        positions = {wire: position for position, wire in enumerate(wires)}
        shape = tuple((n.op, n.span, *map(positions.__getitem__, n.wires)) for n in block.nodes)
        key = (span, shape, block.phase, len(wires), *params)
        if key not in self._closed:
            name = self._closed[key] = f"#{self.name}.{kind}{len(self._closed) + 1}"
            taken = set(params)
            ports = ports_for("q", [wire for wire in wires if wire >= 0], lives, taken)
            ports += ports_for("c", [wire for wire in wires if wire < 0], lives, taken)
            body = block.region(wires)
            self.routines[name] = Routine.inferred(name, ports, body, self.routines, params, span)
            limits.ROUTINES.check(len(self.routines))
        return Part(self._closed[key], tuple(map(symbol_angle, symbols)), tuple(wires), lives)

    def structure(
        self,
        kind: type[Structural],
        parts: Sequence[Part],
        span: int,
        first: Sequence[int] = (),
        **fields: Any,
    ) -> None:
        """Adds a node over the parts' wires. Its qubits, and its bits, start with `first`."""
        wires = qubits_first([*first, *(wire for part in parts for wire in part.wires)])
        positions = {wire: position for position, wire in enumerate(wires)}
        count = sum(wire >= 0 for wire in wires)
        if "condition" in fields:
            fields["condition"] = fields["condition"]([positions[wire] for wire in first])
        op = kind(count, len(wires) - count, tuple(part.on(positions) for part in parts), **fields)
        self.add(op, wires, span, {w: life for part in parts for w, life in part.lives.items()})
