"""Exact counts of what a program runs, without flattening it."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from attrs import evolve, frozen

from qvouch import limits
from qvouch._kernels import lib
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Circuit, checked, frozen_array, ints
from qvouch.ir.gate_table import CONTROLLED_NAMES, base_and_controls
from qvouch.ir.program import Program
from qvouch.ir.routine import Routine

# Angles passed to a routine decide which of its rotations are T gates. This many distinct calls
# are followed; it is part of the bundle format, since receipts state these counts.
FOLLOWED_CALLS = 4096
# The fields of Resources that receipts state and that roots may cap.
COUNTS = ("qubits", "gates", "two_qubit", "t_count", "toffoli", "measurements", "depth")
_PHASE_ROTATIONS = ("rz", "p", "u1")


@frozen
class Resources:
    """`gates` leaves out measurements and fences. A T gate is `t`, `tdg`, or `rz`, `p` or `u1` by
    an odd multiple of pi/4. A Toffoli is an X, Z or swap on three or more qubits, controls
    included. A conditional counts as its dearer branch, and a loop at its bound.
    """

    qubits: int
    gates: int
    two_qubit: int
    t_count: int
    toffoli: int
    measurements: int
    depth: int
    depth_is_bound: bool
    by_kind: Mapping[str, int]


class Item(NamedTuple):
    """A kind of node as it runs: a gate is split into its base and all of its controls."""

    name: str
    targets: int = 0  # 0 for what is not a gate
    controls: int = 0
    is_t: bool = False

    @property
    def label(self) -> str:
        if not self.controls:
            return self.name
        form = (self.name, self.controls)
        return CONTROLLED_NAMES.get(form, f"ctrl({self.controls}) @ {self.name}")


class Tally(NamedTuple):
    items: Counter[Item]
    depth: int
    ancillas: int = 0
    depth_is_bound: bool = False
    has_phase: bool = False

    def resources(self, qubits: int) -> Resources:
        by_kind: Counter[str] = Counter()
        gates = two_qubit = t_count = toffoli = 0
        for item, count in self.items.items():
            width = item.targets + item.controls
            by_kind[item.label] += count
            gates += count * (width > 0)
            two_qubit += count * (width == 2)
            t_count += count * (item.is_t and width == 1)
            toffoli += count * (item.name in ("x", "z", "swap", "rccx", "rc3x") and width > 2)
        counts = (qubits + self.ancillas, gates, two_qubit, t_count, toffoli, by_kind["measure"])
        return Resources(*counts, self.depth, self.depth_is_bound, dict(sorted((+by_kind).items())))


def item_of(op: ops.Op) -> Item:
    if not isinstance(op, ops.Gate):
        return Item(op.name)
    name, controls = base_and_controls(op.name)
    is_t = name in ("t", "tdg") or (
        name in _PHASE_ROTATIONS
        and op.params[0].is_pi_multiple
        and op.params[0].pi.denominator == 4
    )
    return Item(name, op.qubit_count - controls, controls, is_t)


class Run(NamedTuple):
    routine: str
    args: tuple[Angle, ...]
    times: int


def times_run(op: ops.Structural) -> tuple[int, ...]:
    """How often each part counts. A power counts as its exponent's size, rounded up."""
    return (math.ceil(abs(op.exponent)),) if isinstance(op, ops.Power) else op.runs()


class Meter:
    """Tallies routines, circuits and operations, remembering each routine."""

    def __init__(self, routines: Mapping[str, Routine]) -> None:
        self.routines = routines
        self._known: dict[tuple[str, tuple[Angle, ...]], Tally] = {}
        self._runs: dict[ops.Op, list[Run]] = {}
        self._dependences: dict[str, int] = {}
        self._calls_left = FOLLOWED_CALLS

    def routine(self, name: str, args: tuple[Angle, ...] = ()) -> Tally:
        if (name, args) not in self._known:
            routine = self.routines[name]
            if routine.body is None:
                tally = Tally(Counter({Item(f"opaque {name}", routine.qubit_count): 1}), 1)
            else:
                tally = self.circuit(routine.body, dict(zip(routine.params, args, strict=False)))
            self._known[name, args] = tally
        return self._known[name, args]

    def circuit(self, circuit: Circuit, values: Mapping[str, Angle] | None = None) -> Tally:
        limits.spend(20 + 5 * len(circuit.table) + (len(circuit.wires) >> 7))
        items: Counter[Item] = Counter()
        depths = dict.fromkeys(circuit.table, 0)
        ancillas, is_bound, has_phase = 0, False, bool(circuit.phase)
        for op, count in circuit.counts.items():
            bound = op.substitute(values) if values else op
            if not op.parts:
                items[item_of(bound)] += count
                depths[op] = op.effect not in ("fence", "boundary", "discard")
                continue
            tally = self.op(bound)
            items.update({item: count * each for item, each in tally.items.items()})
            depths[op], ancillas = tally.depth, max(ancillas, tally.ancillas)
            is_bound, has_phase = True, has_phase or tally.has_phase
        return Tally(items, longest_path(circuit, depths), ancillas, is_bound, has_phase)

    def _dependence(self, op: ops.Op) -> int:
        """0 if the angles of a node go to no gate that can be a T, 1 if plain numbers for their
        symbols cannot make it one, and otherwise 2."""
        for part in op.parts:
            if part.routine not in self._dependences:
                table = self.routines[part.routine].ops
                symbolic = (inner for inner in table if any(a.symbols for a in inner.params))
                self._dependences[part.routine] = max(map(self._dependence, symbolic), default=0)
        below = (self._dependences[part.routine] for part in op.parts)
        found = max(below, default=int(op.name in _PHASE_ROTATIONS))
        has_pi = any(a.pi or any(type(atom) is not str for atom, _ in a.terms) for a in op.params)
        return 2 if found and has_pi else found

    def _follow(self, part: ops.Invocation, runs: int) -> Run:
        is_new = bool(part.args) and (part.routine, part.args) not in self._known
        args = () if is_new and self._calls_left <= 0 else part.args
        self._calls_left -= is_new
        self.routine(part.routine, args)
        return Run(part.routine, args, runs)

    def runs(self, op: ops.Structural) -> list[Run]:
        """What a node runs. Angles are left out if they make no T gate, or past FOLLOWED_CALLS."""
        if op not in self._runs:
            parts = list(zip(op.parts, times_run(op), strict=True))
            if self._dependence(op) < 2:
                parts = [(evolve(part, args=()), runs) for part, runs in parts]
            elif isinstance(op, ops.Repeat) and op.indexed and op.count <= self._calls_left:
                parts = [(op.round(number), 1) for number in range(op.count)]
            self._runs[op] = [self._follow(part, runs) for part, runs in parts if runs]
        return self._runs[op]

    def op(self, op: ops.Op) -> Tally:
        if not isinstance(op, ops.Structural):
            return self.circuit(Circuit([op], [0], range(op.qubit_count + op.bit_count)))
        items: Counter[Item] = Counter()
        depths, ancillas, has_phase = [0], [0], False
        for name, args, runs in self.runs(op):
            tally = self.routine(name, args)
            limits.spend(10 + len(items) + len(tally.items) * (2 + (tally.depth.bit_length() >> 9)))
            scaled = Counter({item: runs * count for item, count in tally.items.items()})
            items = items | scaled if isinstance(op, ops.Conditional) else items + scaled
            depths.append(runs * tally.depth)
            ancillas.append(tally.ancillas)
            has_phase |= tally.has_phase
        depth = (max if isinstance(op, ops.Conditional | ops.DisjointGroup) else sum)(depths)
        peak = (sum if isinstance(op, ops.DisjointGroup) else max)(ancillas)
        if isinstance(op, ops.Controlled):
            items = under_control(items, len(op.states), has_phase)
            # Gates that share a control cannot run side by side.
            depth, has_phase = items.total(), False
        return Tally(items, depth, peak + op.parts[0].ports.count(ops.ANCILLA), True, has_phase)


def under_control(items: Counter[Item], controls: int, has_phase: bool) -> Counter[Item]:
    result = Counter({Item("p", 1, controls - 1): 1} if has_phase else {})
    for item, count in items.items():
        result[item._replace(controls=item.controls + controls) if item.targets else item] += count
    return result


def longest_path(circuit: Circuit, depths: Mapping[ops.Op, int]) -> int:
    if max(depths.values(), default=0) < 1 << 31:
        weights = frozen_array([depths[op] for op in circuit.table])
        return checked(lib.qv_longest_path(circuit._native, ints(weights)))
    reached = [0] * circuit.width
    for op, wires in circuit:
        length = max(reached[wire] for wire in wires) + depths[op]
        for wire in wires:
            reached[wire] = length
    return max(reached)


def resources(program: Program) -> Resources:
    """What one run of the program's first root uses."""
    known: Resources | None = vars(program).get("_resources")
    if known is None:
        tally = Meter(program.routines).routine(program.main.name)
        known = vars(program)["_resources"] = tally.resources(program.main.qubit_count)
    return known
