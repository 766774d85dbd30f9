"""A reference simulator for small programs. It shares no code with the rules that rewrite them.

Qubit 0 is the lowest bit of a row's number, as in Qiskit. A while loop stops at its bound.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from qvouch import limits
from qvouch.analysis.expansion import Expansion, GlobalPhase, Step, is_dynamic
from qvouch.errors import InputError
from qvouch.ir import ops
from qvouch.ir.angle import AngleLike
from qvouch.ir.matrix import Matrix, gate_matrix, unit
from qvouch.ir.program import Program

Values: TypeAlias = Mapping[str, AngleLike] | None
# An outcome with a smaller norm than this is taken for rounding error.
NEGLIGIBLE = 1e-10
# A longer repeat of a unitary on so few qubits is worked out by squaring its matrix.
LONG_REPEAT, MATRIX_QUBITS = 16, 8
_HALVES = {False: slice(0, 1), True: slice(1, 2), None: slice(0, 2)}


class Outcome(NamedTuple):
    """The final bits, highest first, and for each qubit the results of its measurements and
    resets in order. Qubits that had none are left out."""

    bits: str
    results: tuple[tuple[int, tuple[int, ...]], ...] = ()


class _Branch:
    """A tensor with an axis for each of `wires`, and a last one for the input state.

    Every other wire, qubit or bit, has a definite value: 1 if it is among `ones`.
    """

    def __init__(self, tensor: Matrix, wires: Iterable[int], ones: Iterable[int] = ()) -> None:
        self.tensor, self.wires, self.ones = tensor, list(wires), set(ones)
        self.results: dict[int, tuple[int, ...]] = {}

    @staticmethod
    def identity(qubits: int, ones: Iterable[int] = ()) -> _Branch:
        limits.SIMULATED_AMPLITUDES.check(4 ** min(qubits, 64))
        tensor = np.eye(1 << qubits, dtype=np.complex128).reshape([2] * qubits + [-1])
        return _Branch(tensor, reversed(range(qubits)), ones)

    def axes(self, wires: Sequence[int]) -> list[int]:
        for wire in wires:
            if wire not in self.wires:
                limits.SIMULATED_AMPLITUDES.check(2 * self.tensor.size)
                halves = [self.tensor, np.zeros_like(self.tensor)]
                self.tensor = np.stack(halves[::-1] if wire in self.ones else halves)
                self.wires.insert(0, wire)
                self.ones.discard(wire)
        return [self.wires.index(wire) for wire in wires]

    def apply(self, matrix: Matrix, wires: Sequence[int], controls: Mapping[int, bool]) -> None:
        if any((w in self.ones) != on for w, on in controls.items() if w not in self.wires):
            return
        axes = self.axes(wires[::-1])
        where = [_HALVES[controls.get(wire)] for wire in self.wires]
        view = np.moveaxis(self.tensor[tuple(where)], axes, range(len(axes)))
        view[...] = (matrix @ view.reshape(len(matrix), -1)).reshape(view.shape)

    def collapsed(self, wire: int) -> dict[int, _Branch]:
        """What is left for each value of a qubit that can occur."""
        if wire not in self.wires:
            return {int(wire in self.ones): self}
        found = {}
        for value in (0, 1):
            tensor = self.tensor[(slice(None),) * self.wires.index(wire) + (value,)].copy()
            if np.linalg.norm(tensor) > NEGLIGIBLE:
                others = (other for other in self.wires if other != wire)
                found[value] = _Branch(tensor, others, {*self.ones, *[wire] * value})
                found[value].results = dict(self.results)
        return found

    def set(self, wire: int, value: int) -> None:
        (self.ones.add if value else self.ones.discard)(wire)

    def holds(self, condition: ops.Condition, wires: Sequence[int]) -> bool:
        number = sum((wires[bit] in self.ones) << i for i, bit in enumerate(condition.bits))
        return bool(ops.COMPARATORS[condition.comparator](number, condition.value))

    def matrix(self, qubits: int) -> Matrix:
        axes = self.axes(range(qubits)[::-1])
        return np.moveaxis(self.tensor, axes, range(qubits)).reshape(1 << qubits, -1)


class _Simulator:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.expansion = Expansion(program, self._is_kept)
        self.work = 0

    def _is_kept(self, op: ops.Op) -> bool:
        if is_dynamic(op) or isinstance(op, ops.AncillaScope):
            return True
        routine = self.program.routines[op.parts[0].routine]
        if routine.effects or routine.qubit_count > MATRIX_QUBITS:
            return False
        if isinstance(op, ops.Repeat):
            return op.count > LONG_REPEAT and not op.indexed and not op.rounds
        return isinstance(op, ops.Power)

    def run(self, steps: Iterable[Step], branches: list[_Branch]) -> list[_Branch]:
        for step in steps if branches else ():
            self.work += len(branches)
            try:
                limits.EXPANSION.check(self.work)
                branches = self._step(step, branches)
                limits.SIMULATED_OUTCOMES.check(len(branches))
                limits.SIMULATED_AMPLITUDES.check(sum(branch.tensor.size for branch in branches))
            except InputError as error:
                raise self.program.locate(error, step.span) from None
        return branches

    def _step(self, step: Step, branches: list[_Branch]) -> list[_Branch]:
        op, wires = step.op, step.wires
        if isinstance(op, ops.Measure | ops.Reset | ops.Prepare):
            found = [item for branch in branches for item in branch.collapsed(wires[0]).items()]
            for value, branch in found:
                branch.results[wires[0]] = (*branch.results.get(wires[0], ()), value)
                branch.set(wires[-1], value if isinstance(op, ops.Measure) else 0)
            return [branch for _, branch in found]
        if isinstance(op, ops.Conditional | ops.While):
            return self._branching(step, op, branches)
        if isinstance(op, ops.AncillaScope):
            return self._scope(step, op, branches)
        if isinstance(op, ops.SetBit):
            for branch in branches:
                branch.set(wires[0], op.value)
        elif op.effect is None:
            matrix, qubits = self._matrix(step)
            for branch in branches:
                branch.apply(matrix, qubits, dict(step.controls))
        return branches

    def _branching(
        self, step: Step, op: ops.Conditional | ops.While, branches: list[_Branch]
    ) -> list[_Branch]:
        finished: list[_Branch] = []
        for _ in range(op.runs()[0]):
            finished += [b for b in branches if not b.holds(op.condition, step.wires)]
            taken = [b for b in branches if b.holds(op.condition, step.wires)]
            if not (branches := self.run(self.expansion.part(step, op.parts[0]), taken)):
                break
        for otherwise in op.parts[1:]:
            finished = self.run(self.expansion.part(step, otherwise), finished)
        return finished + branches

    def _scope(self, step: Step, op: ops.AncillaScope, branches: list[_Branch]) -> list[_Branch]:
        (part,) = op.parts
        branches = self.run(self.expansion.part(step, part), branches)
        for wire in range(step.spare, step.spare + part.ports.count(ops.ANCILLA)):
            released = [branch.collapsed(wire) for branch in branches]
            if any(1 in values for values in released):
                cause = "an ancilla is not back at zero when its scope ends"
                raise InputError("SIM002", cause, "undo what was computed in it")
            branches = [values[0] for values in released if values]
        return branches

    def _matrix(self, step: Step) -> tuple[Matrix, Sequence[int]]:
        op = step.op
        if isinstance(op, ops.Gate):
            return gate_matrix(op), step.wires
        if isinstance(op, GlobalPhase):
            return np.array([[unit(op.angle)]]), ()
        routine = self.program.routines[op.parts[0].routine]
        if not isinstance(op, ops.Repeat | ops.Power):
            cause = f"{routine.name} has no body, so it cannot be simulated"
            raise InputError("SIM001", cause, "give it a definition")
        call, qubits = routine.call(*op.parts[0].args), routine.qubit_count
        width = qubits + routine.bit_count
        steps = self.expansion.part(Step(call, tuple(range(width)), spare=width), call.parts[0])
        (branch,) = self.run(steps, [_Branch.identity(qubits)])
        exponent = op.count if isinstance(op, ops.Repeat) else op.exponent
        matrix = _power(branch.matrix(qubits), -exponent if step.inverse else exponent)
        return matrix, [step.wires[port] for port in op.parts[0].ports[:qubits]]


def _power(matrix: Matrix, exponent: Any) -> Matrix:
    if exponent.denominator == 1:
        base = matrix if exponent >= 0 else matrix.conj().T
        return np.linalg.matrix_power(base, abs(int(exponent)))
    values, vectors = np.linalg.eig(matrix)
    phases = np.angle(values)
    phases[phases < -np.pi + 1e-12] = np.pi
    result: Matrix = vectors * np.exp(1j * float(exponent) * phases) @ np.linalg.inv(vectors)
    return result


def _simulated(program: Program, values: Values, start: _Branch) -> dict[Outcome, _Branch]:
    simulator, main = _Simulator(program), program.main
    bits = range(main.qubit_count, main.qubit_count + main.bit_count)
    found = {}
    for branch in simulator.run(simulator.expansion.root(values), [start]):
        text = "".join(str(int(bit in branch.ones)) for bit in reversed(bits))
        found[Outcome(text, tuple(sorted(branch.results.items())))] = branch
    return found


def linear_maps(program: Program, values: Values = None, bits: int = 0) -> dict[Outcome, Matrix]:
    """The matrix on the root's qubits for each outcome that can occur. Its bits start as `bits`."""
    qubits = program.main.qubit_count
    ones = [qubits + bit for bit in range(program.main.bit_count) if bits >> bit & 1]
    branches = _simulated(program, values, _Branch.identity(qubits, ones))
    limits.SIMULATED_AMPLITUDES.check(len(branches) * 4**qubits)
    return {outcome: branch.matrix(qubits) for outcome, branch in branches.items()}


def unitary(program: Program, values: Values = None) -> Matrix:
    """The matrix of a program that measures and resets nothing, global phase included."""
    (outcome, matrix), *_ = linear_maps(program, values).items()
    if outcome.results:
        cause = "the program measures or resets, so it is not unitary"
        raise InputError("SIM001", cause, "use linear_maps or distribution")
    return matrix


def distribution(program: Program, values: Values = None) -> dict[str, float]:
    """From all zeros, the probability of each final value of the bits, written highest first."""
    chances: defaultdict[str, float] = defaultdict(float)
    start = _Branch(np.ones(1, dtype=np.complex128), ())
    for outcome, branch in _simulated(program, values, start).items():
        chances[outcome.bits] += float(np.linalg.norm(branch.tensor)) ** 2
    return dict(sorted(chances.items()))
