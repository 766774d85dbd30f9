"""Exact synthesis of a run of one-qubit gates in whichever gates a set offers.

A run is a few rotations and then a Clifford. Each rotation can be made once the Clifford emitted
so far has turned its axis into one that the set rotates about, so the shortest circuit is a
shortest path through the 24 Cliffords. Its phase is tracked exactly.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from qvouch import Angle
from qvouch.gates import pi
from qvouch.ops import Gate
from qvouch_passes.lowering import cliffords
from qvouch_passes.lowering.cliffords import IDENTITY, Clifford, X, Y, Z

ZERO = Angle()
QUARTERS = {count: pi * Fraction(count, 2) for count in range(-1, 4)}
EIGHTH = pi / 4
_ROTATIONS = {"rz": Z, "p": Z, "u1": Z, "rx": X, "ry": Y}
_FIXED = ("h", "x", "z", "y", "s", "sdg", "sx", "sxdg")
_GATE_COST = 16


class Run:
    """exp(i phase) times a Clifford times rotations, none of them Clifford, which act first."""

    def __init__(self, gates: Iterable[Gate] = ()) -> None:
        self.rotations: list[tuple[int, Angle]] = []
        self.clifford = IDENTITY
        self.phase = ZERO
        for gate in gates:
            self.append(gate)

    def append(self, gate: Gate) -> None:
        self.phase += gate.definition.phase
        for kind, x, z, angle in gate.definition.primitives:
            if kind.name == "ROTATE":
                self._rotate(x | z << 1, angle)
            else:
                fixed = cliffords.HADAMARD if kind.name == "H" else cliffords.NOT
                self.clifford = self.clifford.then(fixed)

    def _rotate(self, axis: int, angle: Angle) -> None:
        if angle.is_pi_multiple and angle.pi.denominator <= 2:
            turns = cliffords.quarter_turns(axis, int(2 * angle.pi) % 8)
            self.clifford = self.clifford.then(turns)
            return
        axis, sign = cliffords.image(cliffords.inverse(self.clifford.number), axis)
        angle = angle if sign > 0 else -angle
        if self.rotations and self.rotations[-1][0] == axis:
            angle += self.rotations.pop()[1]
        if angle.is_pi_multiple and angle.pi.denominator in (1, 2, 4):
            quarters, odd = divmod(int(4 * angle.pi), 2)
            self.clifford = cliffords.quarter_turns(axis, quarters % 8).then(self.clifford)
            angle = EIGHTH if odd else ZERO
        if angle:
            self.rotations.append((axis, angle))


class Step(NamedTuple):
    """A gate. It makes `clifford`, and unless `sign` is 0 the next rotation, with that sign."""

    name: str
    clifford: Clifford
    cost: int
    quarters: int = 0
    sign: int = 0


Path: TypeAlias = tuple[int, tuple[Step, ...]]
# For each rotation, its axis and whether its angle is pi/4.
Shape: TypeAlias = tuple[tuple[int, bool], ...]


class OneQubitGates:
    """What the one-qubit gates of a set can make."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names
        self._general = next((name for name in ("u3", "u") if name in names), None)
        # A general gate is planned as the rotations about Z, Y and Z that it holds.
        costs = {"rz": 2, "ry": _GATE_COST} if self._general else {}
        costs = costs or {name: _GATE_COST for name in _ROTATIONS if name in names}
        self._rotation_costs = costs
        self.is_continuous = bool(costs)
        self._words = self._shortest_words()
        self.is_universal = self.is_continuous and len(self._words) == cliffords.COUNT
        self._plan = lru_cache(maxsize=1 << 14)(self._shortest_plan)

    def _clifford_steps(self) -> Iterator[Step]:
        fixed = [] if self._general else [name for name in _FIXED if name in self._names]
        for name in fixed:
            yield Step(name, Run([Gate(name)]).clifford, _GATE_COST)
        for name, cost in self._rotation_costs.items():
            for count in (1, -1, 2):
                # Dearer than a fixed gate, which is the one that readers expect.
                yield Step(name, cliffords.quarter_turns(_ROTATIONS[name], count), cost + 1, count)
        for name, count in (("t", 1), ("tdg", -1)):
            if name in self._names:
                yield Step(f"{name} {name}", cliffords.quarter_turns(Z, count), 3 * _GATE_COST)
        if "u2" in self._names and not self._general:
            yield Step("u2", cliffords.quarter_turns(Y, 1), _GATE_COST)

    def _shortest_words(self) -> dict[int, Path]:
        steps = list(self._clifford_steps())
        words: dict[int, Path] = {IDENTITY.number: (0, ())}
        waiting = [IDENTITY.number]
        for number in waiting:
            cost, word = words[number]
            for step in steps:
                reached = cliffords.product(step.clifford.number, number).number
                if reached not in words or cost + step.cost < words[reached][0]:
                    words[reached] = (cost + step.cost, (*word, step))
                    waiting.append(reached)
        return words

    def _rotation_steps(self, axis: int, sign: int, is_eighth: bool) -> Iterator[Step]:
        for name, own_sign in (("t", 1), ("tdg", -1)):
            if is_eighth and axis == Z and name in self._names and not self._general:
                turns = cliffords.quarter_turns(Z, (own_sign - sign) // 2)
                yield Step(name, turns, _GATE_COST - 1, sign=sign)
        # With no gate for it, a rotation is left as rz, to be approximated later.
        for name, cost in (self._rotation_costs or {"rz": 100 * _GATE_COST}).items():
            if _ROTATIONS[name] == axis:
                for count in (0, 1, -1, 2):
                    turns = cliffords.quarter_turns(axis, count)
                    yield Step(name, turns, cost + (count != 0), count, sign)

    def _moved(self, paths: dict[int, Path], goal: int) -> Path | None:
        """The cheapest of the paths, once each is continued to the Clifford `goal`."""
        best: tuple[int, tuple[Step, ...], tuple[Step, ...]] | None = None
        for start, (cost, steps) in paths.items():
            word = self._words.get(cliffords.product(goal, cliffords.inverse(start)).number)
            if word is not None and (best is None or cost + word[0] < best[0]):
                best = (cost + word[0], steps, word[1])
        return best and (best[0], best[1] + best[2])

    def _shortest_plan(self, shape: Shape, goal: int) -> tuple[Step, ...] | None:
        paths: dict[int, Path] = {IDENTITY.number: (0, ())}
        for axis, is_eighth in shape:
            longer: dict[int, Path] = {}
            for frame in self._words:
                steps = list(self._rotation_steps(*cliffords.image(frame, axis), is_eighth))
                if not steps or not (path := self._moved(paths, frame)):
                    continue
                for step in steps:
                    reached = cliffords.product(step.clifford.number, frame).number
                    if reached not in longer or path[0] + step.cost < longer[reached][0]:
                        longer[reached] = (path[0] + step.cost, (*path[1], step))
            paths = longer
        path = self._moved(paths, goal)
        return path and path[1]

    def _plan_for(self, run: Run) -> tuple[Step, ...] | None:
        shape = tuple((axis, angle is EIGHTH) for axis, angle in run.rotations)
        return self._plan(shape, run.clifford.number)

    def fewest_gates(self, run: Run) -> int:
        """A lower bound on what `synthesize` gives, which is far quicker to find."""
        return 0 if self._general else len(self._plan_for(run) or ())

    def synthesize(self, run: Run) -> tuple[list[Gate], Angle] | None:
        """Gates and the phase that makes them equal the run, or None if the set has no such gates.

        A set with no continuous rotation gets `rz` for each rotation that it cannot make.
        """
        plan = self._plan_for(run)
        if plan is None:
            return None
        angles = (angle for _, angle in run.rotations)
        made, phase, gates = IDENTITY, run.phase, []
        for step in plan:
            turned = next(angles) if step.sign else ZERO
            if step.name in _ROTATIONS:
                angle = (turned if step.sign >= 0 else -turned) + QUARTERS[step.quarters]
                within_turn = angle.modulo_turn()
                if within_turn is not angle:
                    phase += (angle - within_turn) / 2
                gates.append(Gate(step.name, [within_turn]))
            elif step.name == "u2":
                gates.append(Gate("u2", [ZERO, ZERO]))
            else:
                gates += map(Gate, step.name.split())
            made = made.then(step.clifford)
        if self._general:
            gates = list(self._packed(gates, self._general))
        for gate in gates:
            phase -= gate.definition.phase
        if eighths := (run.clifford.eighths - made.eighths) % 8:
            phase += EIGHTH * eighths
        return gates, phase

    def _packed(self, rotations: list[Gate], name: str) -> Iterator[Gate]:
        """Gathers rotations about Z and Y into general gates, which add a phase of their own."""
        theta = phi = lam = ZERO
        for gate in rotations:
            if gate.name == "ry":
                if theta:
                    yield Gate(name, [theta, phi, lam])
                    phi = lam = ZERO
                theta = gate.params[0]
            elif theta:
                phi += gate.params[0]
            else:
                lam += gate.params[0]
        if theta or lam:
            yield Gate(name, [theta, phi, lam])
