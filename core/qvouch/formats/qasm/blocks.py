"""Collects nodes, and turns the bodies of loops, branches and modifiers into routines.

The normal form, which the writer inverts:

- A block's routine has the wires that it uses, in their order outside, and the symbols that it
  uses, in their order outside. A block that is one call is the routine called.
- The operands of a loop, branch or box are the wires that it uses, in ascending order.
- A call or modifier has its controls, then one operand for each port.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from qvouch import limits
from qvouch.formats.qasm.dialects import EULER_GATES
from qvouch.ir.angle import ZERO, Angle, Atom
from qvouch.ir.circuit import CircuitBuilder, Region
from qvouch.ir.ops import Call, Invocation, Op
from qvouch.ir.routine import Port, Routine

# While a routine is being read its qubits count from 0, its bits from BITS, and the wires that a
# loop's index selects from SLOTS.
BITS = 1 << 29
SLOTS = 1 << 30


class Node(NamedTuple):
    """A broadcast has the wires of all its applications, one after another."""

    op: Op
    wires: Sequence[int]
    span: int

    @property
    def times(self) -> int:
        return len(self.wires) // (self.op.qubit_count + self.op.bit_count)

    def each(self) -> Iterable[Node]:
        arity = self.op.qubit_count + self.op.bit_count
        for start in range(0, len(self.wires), arity):
            yield Node(self.op, self.wires[start : start + arity], self.span)


class Block:
    def __init__(self, nodes: Iterable[Node] = (), phase: Angle = ZERO) -> None:
        self.nodes = list(nodes)
        self.phase = phase

    def extend(self, other: Block) -> None:
        limits.spend(len(other.nodes) // 32 + (16 * len(self.phase.terms) if other.phase else 0))
        self.nodes += other.nodes
        self.phase += other.phase

    def wires(self) -> set[int]:
        limits.spend(sum(1 + len(node.wires) // 8 for node in self.nodes))
        return set(chain.from_iterable(node.wires for node in self.nodes))

    def move_to(self, builder: CircuitBuilder) -> None:
        for node in self.nodes:
            times = node.times
            builder.codes.extend(array("i", [builder.code(node.op)]) * times)
            builder.wires.extend(node.wires)
            builder.spans.extend(array("q", [node.span]) * times)
        self.nodes.clear()


class Part(NamedTuple):
    """A routine, its angles, and the wires that it runs on."""

    routine: str
    args: tuple[Angle, ...]
    wires: tuple[int, ...]

    def within(self, positions: dict[int, int]) -> Invocation:
        return Invocation(self.routine, self.args, map(positions.__getitem__, self.wires))


class Routines:
    """The routines read so far."""

    def __init__(self, version: int) -> None:
        self.version = version
        self.by_name: dict[str, Routine] = {}
        # Those that run U, u2 or u3, at any depth.
        self.with_euler_gates: set[str] = set()
        self._blocks: dict[tuple[Any, ...], str] = {}
        self._uses: Counter[str] = Counter()
        self._heights: dict[str, int] = {}

    def add(
        self,
        name: str,
        ports: Iterable[Port],
        body: Region | None,
        params: Iterable[str],
        span: int,
    ) -> Routine:
        stem = name
        while name in self.by_name:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        limits.ROUTINES.check(len(self.by_name) + 1)
        routine = self.by_name[name] = Routine.inferred(
            name, ports, body, self.by_name, params, span
        )
        limits.spend(100)
        heights = self._heights
        heights[name] = 1 + max(map(heights.__getitem__, routine.references), default=0)
        limits.NESTING.check(heights[name])
        ops = () if body is None else body.table
        if any(op.name in EULER_GATES for op in ops) or self.with_euler_gates.intersection(
            routine.references
        ):
            self.with_euler_gates.add(name)
        return routine

    def region(self, builder: CircuitBuilder, wires: Iterable[int], phase: Angle) -> Region:
        """What a builder holds, on other wires, with the phases that the version gives gates."""
        region = Region(builder.table, builder.codes, wires, builder.spans, phase)
        if self.version == 2 or not any(op.name in EULER_GATES for op in region.table):
            return region
        return region.with_phase(phase + spelled_phase(region))

    def part(
        self,
        kind: str,
        block: Block,
        wires: Sequence[int],
        qubit_count: int,
        symbols: Sequence[str],
        span: int,
        index: str | None = None,
    ) -> Part:
        """A block on these wires. If it uses the symbol `index`, that is its last argument."""
        if len(block.nodes) == 1 and not block.phase.modulo_turn() and block.nodes[0].times == 1:
            op, operands, _ = block.nodes[0]
            if isinstance(op, Call) and not any(index in a.symbols for a in op.params):
                return Part(op.parts[0].routine, op.params, tuple(operands))
        limits.spend(100 + len(symbols) // 16 + sum(3 + len(n.wires) // 2 for n in block.nodes))
        builder = CircuitBuilder()
        Block(block.nodes).move_to(builder)
        positions = {wire: position for position, wire in enumerate(wires)}
        body = self.region(builder, map(positions.__getitem__, builder.wires), block.phase)
        used = body.symbols
        params = tuple(symbol for symbol in symbols if symbol in used)
        key = (kind, body.table, body.codes.tobytes(), body, params, qubit_count, len(wires))
        if key not in self._blocks:
            ports = [Port("q", qubit_count), Port("c", len(wires) - qubit_count, "bit")]
            routine = self.add(f"#{kind}", (p for p in ports if p.size), body, params, span)
            self._blocks[key] = routine.name
        return Part(self._blocks[key], tuple(map(Angle.symbol, params)), tuple(wires))


def spelled_phase(body: Region) -> Angle:
    """The phase that a body gains when its gates are read as version 3 defines them."""
    shares: Counter[Angle] = Counter()
    for op, count in body.counts.items():
        for position, sign in EULER_GATES.get(op.name, {}).items():
            shares[op.params[position]] += sign * count
    pi = rational = Fraction(0)
    factors: dict[Atom, Fraction] = {}
    for angle, share in shares.items():
        pi, rational = _plus(pi, angle.pi, share), _plus(rational, angle.rational, share)
        for atom, factor in angle.terms:
            factors[atom] = _plus(factors.get(atom, Fraction(0)), factor, share)
    return Angle(pi, rational, factors.items()) / 2


def _plus(total: Fraction, amount: Fraction, times: int) -> Fraction:
    """Each new denominator makes the sum longer, and the next addition slower."""
    if amount:
        total += amount * times
        limits.NUMBER_BITS.check(total.denominator.bit_length())
    return total
