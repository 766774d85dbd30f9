"""Programs as pytket circuits."""

import math
import operator
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy  # type: ignore[import-untyped]
from pytket import circuit as tk
from pytket.pauli import Pauli

from qvouch import limits
from qvouch.check.footprint import Footprints
from qvouch.interop import exporting
from qvouch.interop.importing import untranslatable
from qvouch.interop.pytket.reading import GATE_NAMES
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.gate_table import Basic
from qvouch.ir.program import Program
from qvouch.ir.routine import Routine

_TYPES = {name: getattr(tk.OpType, kind) for kind, name in GATE_NAMES.items()}
_TYPES |= {"p": tk.OpType.U1, "u": tk.OpType.U3, "cp": tk.OpType.CU1}
_FUNCTIONS = {"mul": operator.mul, "div": operator.truediv, "pow": operator.pow, "ln": sympy.log}
# A comparison other than == becomes one condition for each value that satisfies it.
_MOST_CASE_BITS = 8


def to_pytket(program: Program, *, like: Any = None) -> Any:
    """A pytket Circuit. Loops are unrolled, and angles are rounded to floats.

    With `like`, the circuit that the program came from, the result has that circuit's own qubits,
    bits and name. Qubits that were added since go in a new register.
    """
    main, circuit = exporting.only_root(program), tk.Circuit()
    if like is not None:
        if main.qubit_count < like.n_qubits or main.bit_count != like.n_bits:
            raise untranslatable("a program on other wires than `like`", "leave that argument out")
        added = range(main.qubit_count - like.n_qubits)
        qubits = [*like.qubits, *(tk.Qubit("qvouch_ancilla", number) for number in added)]
        wires = [*qubits, *like.bits]
        if like.name is not None:
            circuit.name = like.name
    else:
        wires = [
            tk.Qubit("q", int(port.name[1:]))
            if port.name[1:].isdigit() and port.name.startswith("$")
            else (tk.Qubit if port.type == "qubit" else tk.Bit)(port.name, number)
            for port in main.wire_ports
            for number in range(port.width)
        ]
    for wire in wires:
        (circuit.add_qubit if isinstance(wire, tk.Qubit) else circuit.add_bit)(wire)
    values = {name: sympy.Symbol(name) for name in main.params}
    _Exporter(program).add(circuit, main, wires, values, {})
    return circuit


def _apply(function: str, *arguments: Any) -> Any:
    if function == "trunc":
        return sympy.sign(arguments[0]) * sympy.floor(abs(arguments[0]))
    return (_FUNCTIONS.get(function) or getattr(sympy, function.replace("arc", "a")))(*arguments)


def _radians(angle: Angle, values: Mapping[str, Any]) -> Any:
    def constant(pi: Fraction, rest: Fraction) -> Any:
        return sympy.Rational(pi) * sympy.pi + sympy.Rational(rest)

    return exporting.expression(angle, values, constant, _apply)


def _half_turns(angle: Angle, values: Mapping[str, Any]) -> Any:
    if not angle.terms:
        return float(angle.pi) + float(angle.rational) / math.pi
    value = sympy.expand_mul(_radians(angle, values) / sympy.pi)
    return value if value.free_symbols else float(value)


class _Exporter:
    """A `guard` gives the value that each of some bits must have for an operation to run."""

    def __init__(self, program: Program) -> None:
        self._routines = program.routines
        self._boxes: dict[tuple[Any, ...], Any] = {}
        self._footprints = Footprints(program.routines)
        self._count = 0

    def add(
        self,
        circuit: Any,
        routine: Routine,
        wires: Sequence[Any],
        values: Mapping[str, Any],
        guard: Mapping[Any, int],
    ) -> None:
        body = routine.body
        if body is None:
            raise untranslatable(f"the opaque gate {routine.name}", "give it a definition")
        self._count += len(body) + 1
        limits.EXPANSION.check(self._count)
        if body.phase and guard:
            phase = tk.Op.create(tk.OpType.Phase, _half_turns(body.phase, values))
            _append(circuit, phase, [], guard)
        elif body.phase:
            circuit.add_phase(_half_turns(body.phase, values))
        for op, numbers in body:
            on = [wires[number] for number in numbers]
            if isinstance(op, ops.Structural):
                self._structure(circuit, op, on, values, guard)
            elif isinstance(op, ops.Gate):
                _append(circuit, _gate(op, values), on, guard)
            elif isinstance(op, ops.Barrier) and not guard:
                circuit.add_barrier(on)
            elif isinstance(op, ops.Barrier):
                circuit.add_conditional_barrier(on, list(guard), _value(guard), "")
            elif isinstance(op, ops.Measure | ops.Reset | ops.Prepare):
                kind = tk.OpType.Measure if isinstance(op, ops.Measure) else tk.OpType.Reset
                _append(circuit, tk.Op.create(kind), on, guard)
            elif isinstance(op, ops.SetBit):
                _append(circuit, tk.SetBitsOp([op.value]), on, guard)
            elif not isinstance(op, ops.Discard):
                raise exporting.refusal(op)

    def _bound(self, part: ops.Invocation, values: Mapping[str, Any]) -> dict[str, Any]:
        params = self._routines[part.routine].params
        return {name: _radians(a, values) for name, a in zip(params, part.args, strict=True)}

    def _box(self, part: ops.Invocation, values: Mapping[str, Any]) -> Any:
        routine, bound = self._routines[part.routine], self._bound(part, values)
        key = (part.routine, *bound.values())
        if key not in self._boxes:
            name = routine.name.replace("#", "block_", 1)
            inner = tk.Circuit(routine.qubit_count, routine.bit_count, name)
            self.add(inner, routine, [*inner.qubits, *inner.bits], bound, {})
            self._boxes[key] = tk.CircBox(inner)
        return self._boxes[key]

    def _structure(
        self,
        circuit: Any,
        op: ops.Structural,
        on: list[Any],
        values: Mapping[str, Any],
        guard: Mapping[Any, int],
    ) -> None:
        def run(part: ops.Invocation, inverted: bool, guard: Mapping[Any, int]) -> None:
            routine, wires = self._routines[part.routine], [on[port] for port in part.ports]
            if wires and (inverted or not (routine.name.startswith("#") or routine.bit_count)):
                box = self._box(part, values)
                _append(circuit, box.dagger if inverted else box, wires, guard)
            elif not inverted:
                self.add(circuit, routine, wires, self._bound(part, values), guard)
            else:
                raise exporting.refusal(op)

        first = op.parts[0]
        if isinstance(op, (*exporting.SEQUENTIAL, ops.Repeat)):
            for part, inverted in exporting.steps(op):
                run(part, inverted, guard)
        elif isinstance(op, ops.Adjoint):
            run(first, True, guard)
        elif isinstance(op, ops.Controlled):
            box = tk.QControlBox(self._box(first, values), len(op.states), list(op.states))
            _append(circuit, box, [*on[: len(op.states)], *(on[p] for p in first.ports)], guard)
        elif isinstance(op, ops.Conditional):
            cases = _cases(op, on, guard)
            for part, case in cases:
                body = self._routines[part.routine].body or ()
                if len(cases) > 1 or len(body) > 1 or any(node.op.parts for node in body):
                    self._require_unwritten(part, on, case)
                run(part, False, case)
        else:
            raise exporting.refusal(op)

    def _require_unwritten(
        self, part: ops.Invocation, on: Sequence[Any], guard: Mapping[Any, int]
    ) -> None:
        written = self._footprints.part(part).moved
        if any(on[port] in guard for port in written):
            raise untranslatable("a branch that overwrites a bit of its own condition")


def _cases(
    op: ops.Conditional, on: Sequence[Any], guard: Mapping[Any, int]
) -> list[tuple[ops.Invocation, dict[Any, int]]]:
    bits, wanted = [on[bit] for bit in op.condition.bits], op.condition.value
    holds = ops.COMPARATORS[op.condition.comparator]
    if len(op.parts) == 1 and op.condition.comparator == "==":
        numbers: Sequence[int] = [wanted] if 0 <= wanted < 2 ** len(bits) else []
    elif len(bits) <= _MOST_CASE_BITS:
        numbers = range(2 ** len(bits))
    else:
        raise untranslatable(f"this comparison of {len(bits)} bits", "test them for equality")
    cases = []
    for number in numbers:
        case = {bit: number >> place & 1 for place, bit in enumerate(bits)}
        parts = op.parts[:1] if holds(Fraction(number), Fraction(wanted)) else op.parts[1:]
        if all(guard.get(bit, value) == value for bit, value in case.items()):
            cases += [(part, {**guard, **case}) for part in parts]
    return cases


def _value(guard: Mapping[Any, int]) -> int:
    return sum(value << place for place, value in enumerate(guard.values()))


def _append(circuit: Any, op: Any, wires: Sequence[Any], guard: Mapping[Any, int]) -> None:
    condition = {"condition_bits": list(guard), "condition_value": _value(guard)} if guard else {}
    circuit.add_gate(op, wires, **condition)


def _gate(gate: ops.Gate, values: Mapping[str, Any]) -> Any:
    if gate.name in _TYPES:
        return tk.Op.create(_TYPES[gate.name], [_half_turns(a, values) for a in gate.params])
    if gate.name in ("c3x", "c4x"):
        wires = list(range(gate.qubit_count))
        return tk.Circuit(len(wires)).add_gate(tk.OpType.CnX, wires).get_commands()[0].op
    inner = tk.Circuit(gate.qubit_count, gate.name)
    inner.add_phase(_half_turns(gate.definition.phase, values))
    for kind, x, z, angle in gate.definition.primitives:
        if kind == Basic.ROTATE:
            letters = ("IXZY"[(x >> q & 1) + 2 * (z >> q & 1)] for q in range(gate.qubit_count))
            box = tk.PauliExpBox([getattr(Pauli, p) for p in letters], _half_turns(angle, values))
            inner.add_gate(box, list(range(gate.qubit_count)))
        else:
            operands = [mask.bit_length() - 1 for mask in (z, x) if mask]
            inner.add_gate(getattr(tk.OpType, kind.name), operands)
    return tk.CircBox(inner)
