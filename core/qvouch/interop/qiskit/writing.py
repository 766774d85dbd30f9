"""Programs as Qiskit circuits."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import Any

from qiskit import circuit as qk
from qiskit.circuit import library
from qiskit.circuit.classical import expr
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Operator

from qvouch import limits
from qvouch.interop import exporting
from qvouch.interop.importing import untranslatable
from qvouch.interop.qiskit.reading import GATE_CLASSES
from qvouch.ir import ops
from qvouch.ir.angle import FUNCTIONS, Angle
from qvouch.ir.program import Program
from qvouch.ir.routine import Routine

_COMPARISONS = {
    "==": expr.equal,
    "!=": expr.not_equal,
    "<": expr.less,
    "<=": expr.less_equal,
    ">": expr.greater,
    ">=": expr.greater_equal,
}
_MOST_MATRIX_QUBITS = 8


def to_qiskit(program: Program, *, like: Any = None) -> Any:
    """A QuantumCircuit. Angles are rounded to floats.

    With `like`, the circuit that the program came from, the result has that circuit's own qubits,
    bits, parameters, name and metadata. Qubits that were added since go in a new register.
    """
    main = exporting.only_root(program)
    circuit = _empty(main) if like is None else _empty_like(main, like)
    known = {} if like is None else {parameter.name: parameter for parameter in like.parameters}
    values = {name: known[name] if name in known else qk.Parameter(name) for name in main.params}
    loops = like is None or like.has_control_flow_op()
    _Exporter(program, loops).add(circuit, main, [*circuit.qubits, *circuit.clbits], values)
    return circuit


def _empty(main: Routine) -> Any:
    if any(port.name.startswith("$") for port in main.ports):
        registers = [qk.QuantumRegister(main.qubit_count, "q")]
    else:
        registers = [qk.QuantumRegister(p.width, p.name) for p in main.ports if p.type == "qubit"]
    bits = (qk.ClassicalRegister(p.width, p.name) for p in main.ports if p.type == "bit")
    return qk.QuantumCircuit(*registers, *bits)


def _empty_like(main: Routine, like: Any) -> Any:
    circuit = like.copy_empty_like()
    circuit.global_phase = 0
    if main.qubit_count < like.num_qubits or main.bit_count != like.num_clbits:
        raise untranslatable("a program on other wires than `like`", "leave that argument out")
    if main.qubit_count > like.num_qubits:
        circuit.add_register(qk.AncillaRegister(main.qubit_count - like.num_qubits))
    return circuit


def _apply(function: str, *arguments: Any) -> Any:
    if function in ("mul", "div") or not any(hasattr(a, "parameters") for a in arguments):
        return FUNCTIONS[function][1](*arguments)
    if function in ("pow", "sqrt"):
        return operator.pow(*(*arguments, 0.5)[:2])
    if function in ("floor", "trunc"):
        raise untranslatable(f"the function {function} of a parameter", "bind or unroll it first")
    return getattr(arguments[0], "log" if function == "ln" else function)()


def _number(angle: Angle, values: Mapping[str, Any]) -> Any:
    return exporting.expression(angle, values, lambda pi, rest: pi * math.pi + float(rest), _apply)


@cache
def _reserved_names() -> frozenset[str]:
    """Qiskit's transpiler knows these operations by name, and never looks at their definitions."""
    from qiskit.circuit.equivalence_library import SessionEquivalenceLibrary
    from qiskit.transpiler.passes.synthesis.plugin import HighLevelSynthesisPluginManager

    known = [*GATE_CLASSES, *library.get_standard_gate_name_mapping(), *qk.CONTROL_FLOW_OP_NAMES]
    known += [key.name for key in SessionEquivalenceLibrary.keys()]  # noqa: SIM118
    known += HighLevelSynthesisPluginManager().plugins_by_op
    return frozenset([*known, "barrier", "store", "unitary", "initialize", "snapshot"])


class _Exporter:
    def __init__(self, program: Program, loops: bool) -> None:
        self._loops = loops
        self._routines = program.routines
        self._operations: dict[tuple[Any, ...], Any] = {}
        self._count = self._indices = 0
        self._in_gate = False

    def add(
        self, circuit: Any, routine: Routine, wires: Sequence[Any], values: Mapping[str, Any]
    ) -> None:
        body = routine.body
        assert body is not None
        self._count += len(body) + 1
        limits.EXPANSION.check(self._count)
        circuit.global_phase += _number(body.phase, values)
        made: dict[ops.Op, Any] = {}
        for op, numbers in body:
            on = [wires[number] for number in numbers]
            if isinstance(op, ops.Gate) and op.name != "u0":
                if op not in made:
                    made[op] = GATE_CLASSES[op.name](*(_number(a, values) for a in op.params))
                circuit.append(made[op], on)
            elif isinstance(op, ops.Structural):
                self._structure(circuit, op, on, values)
            else:
                _add_plain(circuit, op, on)

    def _bound(self, part: ops.Invocation, values: Mapping[str, Any]) -> dict[str, Any]:
        params = self._routines[part.routine].params
        return {name: _number(a, values) for name, a in zip(params, part.args, strict=False)}

    def _operation(self, part: ops.Invocation, values: Mapping[str, Any]) -> Any:
        """A routine as one gate or instruction."""
        routine, bound = self._routines[part.routine], self._bound(part, values)
        key = (part.routine, *bound.values())
        if key not in self._operations:
            definition, params = None, list(bound.values())
            if routine.body is not None:
                definition = qk.QuantumCircuit(routine.qubit_count, routine.bit_count)
                in_gate, self._in_gate = self._in_gate, True
                self.add(definition, routine, [*definition.qubits, *definition.clbits], bound)
                self._in_gate = in_gate
                params = list(definition.parameters)
            name = routine.name.replace("#", "block_", 1)
            name += "_" * (routine.body is not None and name in _reserved_names())
            if routine.bit_count or (routine.effects and routine.body is not None):
                made = qk.Instruction(name, routine.qubit_count, routine.bit_count, params)
            else:
                made = qk.Gate(name, routine.qubit_count, params)
            made.definition = definition
            self._operations[key] = made
            if definition is not None and len(definition) == 1 and routine.name.startswith("#"):
                (only,) = definition.data
                # Qiskit drops the fourth angle of a bare cu when it adds controls.
                is_whole = list(only.qubits) == definition.qubits and only.name != "cu"
                if is_whole and definition.global_phase == 0:
                    self._operations[key] = only.operation
        return self._operations[key]

    def _run(
        self, circuit: Any, part: ops.Invocation, on: Sequence[Any], values: Mapping[str, Any]
    ) -> None:
        routine, wires = self._routines[part.routine], [on[port] for port in part.ports]
        in_place = routine.name.startswith("#") or "classical" in routine.effects or not wires
        if routine.body is not None and in_place:
            self.add(circuit, routine, wires, self._bound(part, values))
        else:
            _append(circuit, self._operation(part, values), wires)

    def _structure(
        self, circuit: Any, op: ops.Structural, on: list[Any], values: Mapping[str, Any]
    ) -> None:
        first = op.parts[0]
        if isinstance(op, ops.Adjoint | ops.Controlled | ops.Power):
            controls = on[: len(op.states)] if isinstance(op, ops.Controlled) else []
            gate = _modified(self._operation(first, values), op, self._in_gate)
            _append(circuit, gate, [*controls, *(on[port] for port in first.ports)])
        elif isinstance(op, ops.Repeat) and self._is_for_loop(op):
            self._indices += 1
            index = qk.Parameter(f"index_{self._indices}") if op.indexed else None
            steps = range(op.start, op.start + op.count * op.step, op.step)
            body = self._block(circuit, op, first, on, values, index)
            used = index if index in body.parameters else None
            _append(circuit, qk.ForLoopOp(steps, used, body), on)
        elif isinstance(op, (*exporting.SEQUENTIAL, ops.Repeat)):
            for part, inverted in exporting.steps(op):
                if inverted:
                    inverse = _modified(self._operation(part, values), None, self._in_gate)
                    _append(circuit, inverse, [on[port] for port in part.ports])
                else:
                    self._run(circuit, part, on, values)
        elif isinstance(op, ops.Conditional | ops.While | ops.Box):
            blocks = [self._block(circuit, op, part, on, values) for part in op.parts]
            if isinstance(op, ops.Box):
                timing = () if op.duration is None else (_time(op.duration), op.unit)
                _append(circuit, qk.BoxOp(*blocks, *timing), on)
            else:
                kind = qk.WhileLoopOp if isinstance(op, ops.While) else qk.IfElseOp
                _append(circuit, kind(_condition(circuit, op.condition, on), *blocks), on)
        else:
            raise exporting.refusal(op)

    def _is_for_loop(self, op: ops.Repeat) -> bool:
        """Qiskit's index is only ever a real angle, and a gate's definition holds no loop."""
        body = self._routines[op.parts[0].routine].body
        angles = () if body is None else (body.phase, *(a for o in body.table for a in o.params))
        whole = op.indexed and any("trunc(" in str(angle) for angle in angles if angle.terms)
        return self._loops and not (self._in_gate or op.rounds or whole or op.step == 0)

    def _block(
        self,
        circuit: Any,
        op: ops.Structural,
        part: ops.Invocation,
        on: list[Any],
        values: Mapping[str, Any],
        index: Any = None,
    ) -> Any:
        bits = set(on[op.qubit_count :])
        block = qk.QuantumCircuit(on, *(r for r in circuit.cregs if bits.issuperset(r)))
        if index is not None:
            part = ops.Invocation(part.routine, (*part.args, Angle.symbol("#")), part.ports)
        self._run(block, part, on, {**values, "#": index})
        return block


def _append(circuit: Any, operation: Any, wires: Sequence[Any]) -> None:
    circuit.append(operation, wires[: operation.num_qubits], wires[operation.num_qubits :])


def _modified(gate: Any, op: ops.Structural | None, in_gate: bool) -> Any:
    """Under the modifier that a node stands for. None stands for the inverse."""
    if isinstance(op, ops.Controlled | ops.Power) and not isinstance(gate, qk.Gate):
        raise untranslatable(f"a barrier or a delay below a {op.name} node", "lower it first")
    try:
        if isinstance(op, ops.Controlled):
            state = sum(closed << number for number, closed in enumerate(op.states))
            return gate.control(len(op.states), ctrl_state=state, annotated=False)
        return (
            _power(gate, float(op.exponent), in_gate)
            if isinstance(op, ops.Power)
            else gate.inverse()
        )
    except QiskitError as error:
        what = f"a modified form of {gate.name} (Qiskit says {error.message:.120})"
        raise untranslatable(what, "give every gate in it a definition") from None


def _power(gate: Any, exponent: float, in_gate: bool) -> Any:
    """The transpiler multiplies annotated exponents, and takes a negative one as a power of the
    inverse. Neither keeps the principal branch, so where they could apply, this gives a matrix."""
    if exponent > 0 and not in_gate:
        return qk.AnnotatedOperation(gate, qk.PowerModifier(exponent))
    if gate.is_parameterized() or gate.num_qubits > _MOST_MATRIX_QUBITS:
        raise untranslatable(f"this power of {gate.name}", "bind its parameters, or lower it first")
    return library.UnitaryGate(Operator(gate).power(exponent))


def _time(amount: Any) -> float:
    return int(amount) if amount.denominator == 1 else float(amount)


def _add_plain(circuit: Any, op: ops.Op, on: list[Any]) -> None:
    if isinstance(op, ops.Measure):
        circuit.measure(*on)
    elif isinstance(op, ops.Reset | ops.Prepare):
        circuit.reset(*on)
    elif isinstance(op, ops.Barrier):
        circuit.append(qk.Barrier(len(on)), on)
    elif isinstance(op, ops.Delay):
        # A delay on several qubits starts on all of them at once.
        if len(on) > 1:
            circuit.barrier(on)
        circuit.delay(_time(op.duration), on, op.unit)
    elif isinstance(op, ops.SetBit):
        circuit.store(on[0], op.value)
    elif op.name == "u0":
        circuit.id(*on)
    elif not isinstance(op, ops.Discard):
        raise exporting.refusal(op)


def _condition(circuit: Any, condition: ops.Condition, on: Sequence[Any]) -> Any:
    bits = [on[bit] for bit in condition.bits]
    value, comparator = condition.value, condition.comparator
    fits = 0 <= value < 2 ** len(bits)
    whole = next((register for register in circuit.cregs if list(register) == bits), None)
    if len(bits) == 1 and fits and comparator in ("==", "!=") and whole is None:
        return bits[0], bool(value) == (comparator == "==")
    if whole is not None and fits:
        return (whole, value) if comparator == "==" else _COMPARISONS[comparator](whole, value)
    if not fits:
        return expr.lift(comparator in (("!=", "<", "<=") if value > 0 else ("!=", ">", ">=")))
    matches = [expr.lift(b) if value >> n & 1 else expr.logic_not(b) for n, b in enumerate(bits)]
    if comparator in ("==", "!="):
        return _negated(_all(matches), comparator == "!=")
    # Two numbers are ordered by the highest bit in which they differ.
    lower = comparator in ("<", ">=")
    cases = [
        _all([expr.logic_not(matches[n]), *matches[n + 1 :]])
        for n in range(len(bits))
        if bool(value >> n & 1) == lower
    ]
    return _negated(reduce(expr.logic_or, cases, expr.lift(False)), comparator.endswith("="))


def _all(tests: Iterable[Any]) -> Any:
    return reduce(expr.logic_and, tests)


def _negated(test: Any, negate: bool) -> Any:
    return expr.logic_not(test) if negate else test
