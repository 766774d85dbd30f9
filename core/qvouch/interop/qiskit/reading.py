"""Qiskit circuits as programs."""

import ast
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from qiskit import circuit as qk
from qiskit.circuit import library
from qiskit.circuit.classical import expr
from qiskit.synthesis import synth_permutation_basic

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.qasm import conditions, control
from qvouch.formats.qasm.blocks import Block
from qvouch.formats.qasm.operations import Change
from qvouch.formats.qasm.values import Duration, Test, Value, Wires
from qvouch.interop.importing import OUR_NAMES, Importer, radians, simple_multiple, untranslatable
from qvouch.ir import ops
from qvouch.ir.angle import FUNCTIONS, Angle
from qvouch.ir.gate_table import GATES
from qvouch.ir.program import Program
from qvouch.ir.routine import Port, Routine

GATE_CLASSES: dict[str, Any] = {
    **{n: g.base_class for n, g in library.get_standard_gate_name_mapping().items() if n in GATES},
    "rc3x": library.RC3XGate,
    "c3x": library.C3XGate,
    "c3sqrtx": library.C3SXGate,
    "c4x": library.C4XGate,
}
_NAMES = {kind: name for name, kind in GATE_CLASSES.items()}
_ARITHMETIC: dict[type, Callable[..., Angle]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_OPERATORS = {
    **{"EQUAL": "==", "NOT_EQUAL": "!=", "LESS": "<", "LESS_EQUAL": "<="},
    **{"GREATER": ">", "GREATER_EQUAL": ">=", "BIT_XOR": "^"},
    **{"BIT_AND": "&", "LOGIC_AND": "&", "BIT_OR": "|", "LOGIC_OR": "|"},
}


def from_qiskit(circuit: Any, *, loop_bound: int | None = None) -> Program:
    """A QuantumCircuit, with its registers, parameters, global phase and control flow.

    A custom gate becomes a routine. `loop_bound` is the most rounds that any while loop takes.
    """
    if not isinstance(circuit, qk.QuantumCircuit):
        raise untranslatable(f"a {type(circuit).__name__}", "give a QuantumCircuit")
    ports = _ports(circuit.qregs, circuit.qubits, "qubit", set())
    ports += _ports(circuit.cregs, circuit.clbits, "bit", {port.name for port in ports})
    importer = _Importer(loop_bound)
    symbols = {parameter: Angle.symbol(parameter.name) for parameter in circuit.parameters}
    names = [parameter.name for parameter in symbols]
    try:
        return importer.program(ports, names, lambda q, c: importer.add(circuit, q, c, symbols))
    except RecursionError:
        raise limits.NESTING.exceeded() from None


def _ports(registers: Any, wires: Any, kind: Any, taken: set[str]) -> list[Port]:
    if [wire for register in registers for wire in register] == list(wires):
        return [Port(register.name, register.size, kind) for register in registers]
    name = "q" if kind == "qubit" else "c"
    while name in taken:
        name += "_"
    return [Port(name, len(wires), kind)]


def _angle(value: Any, symbols: Mapping[Any, Angle]) -> Angle:
    if isinstance(value, qk.Parameter):
        return symbols[value]
    if not isinstance(value, qk.ParameterExpression) or not value.parameters:
        try:
            return radians(float(value))
        except TypeError:
            raise untranslatable(f"the parameter {value!s:.80}", "use real numbers") from None
    # Qiskit shows an expression's structure only as text, which is Python once names are plain.
    plain = {
        p: qk.Parameter(f"qvouch_{n}") for n, p in enumerate(sorted(value.parameters, key=str))
    }
    values = {new.name: symbols[old] for old, new in plain.items()}
    try:
        tree = ast.parse(str(value.subs(plain)), mode="eval").body
        found = _evaluated(tree, {name: Angle.symbol(name) for name in values})
    except (SyntaxError, KeyError):
        raise untranslatable(f"the expression {value!s:.80}") from None
    _compare(value, found, plain)
    return found.substitute(values)


def _evaluated(node: ast.expr, symbols: Mapping[str, Angle]) -> Angle:
    match node:
        case ast.Constant(int(number) | float(number)):
            fraction = simple_multiple(number, 1.0)
            return radians(number) if fraction is None else Angle.of(fraction)
        case ast.Name(name):
            return symbols[name]
        case ast.UnaryOp(mark, operand):
            return _ARITHMETIC[type(mark)](_evaluated(operand, symbols))
        case ast.BinOp(left, mark, right):
            return _ARITHMETIC[type(mark)](_evaluated(left, symbols), _evaluated(right, symbols))
        case ast.Call(ast.Name(name), [argument]) if OUR_NAMES.get(name, name) in FUNCTIONS:
            return Angle.apply(OUR_NAMES.get(name, name), _evaluated(argument, symbols))
    raise KeyError(node)


def _compare(value: Any, found: Angle, plain: Mapping[Any, Any]) -> None:
    """That text is no documented format, so its reading is tried at one point."""
    point = {old: 0.3 + 0.4 / (number + 1.7) for number, old in enumerate(plain)}
    try:
        ours = found.evaluate({plain[old].name: number for old, number in point.items()})
        theirs = complex(value.bind(point).numeric())
    except (InputError, ArithmeticError):
        return
    if not math.isclose(ours, theirs.real, rel_tol=1e-9, abs_tol=1e-9):
        raise untranslatable(f"the expression {value!s:.80}")


class _Importer(Importer):
    def __init__(self, loop_bound: int | None) -> None:
        super().__init__()
        self._loop_bound = loop_bound
        self._rounds = 0
        self._definitions: dict[int, tuple[Any, Routine]] = {}

    def add(
        self, circuit: Any, qubits: Sequence[int], bits: Sequence[int], symbols: Mapping[Any, Angle]
    ) -> None:
        if circuit.num_vars or circuit.num_stretches:
            raise untranslatable("a typed classical variable or a stretch", "keep values in bits")
        wires = dict(zip([*circuit.qubits, *circuit.clbits], [*qubits, *bits], strict=True))
        self.emit(_angle(circuit.global_phase, symbols), ())
        for item in circuit.data:
            op, on = item.operation, [wires[wire] for wire in (*item.qubits, *item.clbits)]
            if isinstance(op, qk.ControlFlowOp):
                self._control_flow(op, on, wires, symbols)
            elif isinstance(op, qk.Store):
                self._store(_value(op.lvalue, wires), _value(op.rvalue, wires))
            else:
                base, changes = self._operation(op, symbols)
                self.emit(base, on, changes)

    def _store(self, target: Value, value: Value) -> None:
        if not isinstance(target, Wires) or not isinstance(value, int):
            raise untranslatable("a store of anything but a constant")
        for place, bit in enumerate(target.items):
            self.emit(ops.SetBit(bool(value >> place & 1)), [bit])

    def _operation(
        self, op: Any, symbols: Mapping[Any, Angle]
    ) -> tuple[ops.Op | Angle, list[Change]]:
        kind = getattr(op, "base_class", type(op))
        closed = not isinstance(op, qk.ControlledGate) or op.ctrl_state == 2**op.num_ctrl_qubits - 1
        if kind in _NAMES and closed:
            return ops.Gate(_NAMES[kind], [_angle(value, symbols) for value in op.params]), []
        if kind in (qk.Measure, qk.Reset):
            return ops.Measure() if kind is qk.Measure else ops.Reset(), []
        if isinstance(op, qk.Barrier):
            return ops.Barrier(op.num_qubits), []
        if isinstance(op, qk.Delay):
            return ops.Delay(1, *_duration(op.duration, op.unit)), []
        if isinstance(op, library.GlobalPhaseGate):
            return _angle(op.params[0], symbols), []
        if isinstance(op, qk.AnnotatedOperation):
            base, changes = self._operation(op.base_op, symbols)
            return base, [c for m in reversed(op.modifiers) for c in _changes(m)] + changes
        if _is_plainly_controlled(op):
            base, changes = self._operation(op.base_gate, symbols)
            return base, _changes(op) + changes
        return self._call(op, symbols), []

    def _call(self, op: Any, symbols: Mapping[Any, Angle]) -> ops.Op | Angle:
        shape = (op.num_qubits, op.num_clbits)
        if not isinstance(op, qk.Instruction):
            if not hasattr(op, "to_instruction"):
                raise untranslatable(f"the operation {op.name!r}", "synthesize it first")
            op = op.to_instruction()
        is_permutation = isinstance(op, library.PermutationGate)
        definition = synth_permutation_basic(op.pattern) if is_permutation else op.definition
        if definition is None:
            angles = [_angle(value, symbols) for value in op.params]
            names = [f"a{number}" for number in range(len(angles))]
            return self.routine(op.name, shape, names, None).call(*angles)
        parameters = list(definition.parameters)
        if not symbols.keys() >= set(parameters):
            raise untranslatable(f"{op.name!r}, whose definition has parameters of its own")
        if id(definition) not in self._definitions:
            own = {parameter: Angle.symbol(parameter.name) for parameter in parameters}
            names = [parameter.name for parameter in parameters]
            routine = self.routine(
                op.name, shape, names, lambda q, c: self.add(definition, q, c, own)
            )
            self._definitions[id(definition)] = definition, routine
        if not any(shape):
            return _angle(definition.global_phase, symbols)
        return self._definitions[id(definition)][1].call(*(symbols[p] for p in parameters))

    def _control_flow(
        self, op: Any, on: Sequence[int], wires: Mapping[Any, int], symbols: Mapping[Any, Angle]
    ) -> None:
        state, split = self.state, (on[: op.num_qubits], on[op.num_qubits :])

        def block(circuit: Any, bound: Mapping[Any, Angle] | None = None) -> Block:
            return self.block(lambda: self.add(circuit, *split, {**symbols, **(bound or {})}))

        if isinstance(op, qk.IfElseOp):
            then, otherwise = [*map(block, op.blocks), None][:2]
            assert then is not None
            state.unit.block.extend(
                control.branch(state, _test(op.condition, wires), then, otherwise)
            )
        elif isinstance(op, qk.SwitchCaseOp):
            rest, subject = None, _value(op.target, wires)
            for values, case in reversed(list(op.cases_specifier())):
                test: conditions.Truth = 0
                for value in values:
                    one = (
                        1 if value is qk.CASE_DEFAULT else conditions.combine("==", subject, value)
                    )
                    test = conditions.disjunction(test, one)
                rest = control.branch(state, test, block(case), rest)
            state.unit.block.extend(rest or Block())
        elif isinstance(op, qk.ForLoopOp):
            values, index, body = op.params

            def one_round(value: Angle) -> None:
                state.unit.block.extend(block(body, {index: value}))

            name = "i" if index is None else index.name
            if not (
                isinstance(values, range)
                and values
                and control.emit_repeat(state, name, values, lambda i: one_round(Angle.symbol(i)))
            ):
                for value in values:
                    self._rounds += 1
                    limits.ROUNDS.check(self._rounds)
                    one_round(Angle.of(value))
        elif isinstance(op, qk.WhileLoopOp):
            test = _test(op.condition, wires)
            if not isinstance(test, Test):
                raise untranslatable("this condition of a while loop", "compare bits with a number")
            if self._loop_bound is None:
                raise untranslatable("a while loop without a bound", "give loop_bound=N")
            control.emit_while(state, test, block(op.blocks[0]), self._loop_bound)
        elif isinstance(op, qk.BoxOp) and not getattr(op, "annotations", ()):
            timing = None if op.duration is None else _duration(op.duration, op.unit)
            shape = (op.num_qubits, op.num_clbits)
            part = self.state.routines.part(
                "box", block(op.blocks[0]), on, shape[0], state.unit.symbols, state.span
            )
            parts = (part.within({wire: number for number, wire in enumerate(on)}),)
            self.emit(ops.Box(*shape, parts, *timing) if timing else ops.Box(*shape, parts), on)
        else:
            raise untranslatable(f"this {op.name!r}")


def _is_plainly_controlled(op: Any) -> bool:
    """Other controlled gates can differ from their base under control: cu has a fourth angle."""
    if not isinstance(op, qk.ControlledGate):
        return False
    standard = _NAMES.get(op.base_gate.base_class, "u") != "u"
    return standard and op.num_qubits == op.num_ctrl_qubits + op.base_gate.num_qubits


def _changes(modifier: Any) -> list[Change]:
    if isinstance(modifier, qk.InverseModifier):
        return [None]
    if isinstance(modifier, qk.PowerModifier):
        power = Angle.of(modifier.power).rational
        return [-power, None] if power < 0 and power.denominator == 1 else [power]
    return [tuple(bool(modifier.ctrl_state >> n & 1) for n in range(modifier.num_ctrl_qubits))]


def _duration(amount: Any, unit: Any) -> Duration:
    if unit == "expr" or isinstance(amount, qk.ParameterExpression):
        raise untranslatable("a duration that is not a number")
    exact: Fraction = Angle.of(amount).rational
    return Duration(exact / 1000, "ns") if unit == "ps" else Duration(exact, unit)


def _test(condition: Any, wires: Mapping[Any, int]) -> conditions.Truth:
    if isinstance(condition, tuple):
        return conditions.combine("==", _value(condition[0], wires), int(condition[1]))
    return conditions.truth(_value(condition, wires))


def _value(node: Any, wires: Mapping[Any, int]) -> Value:
    if isinstance(node, qk.Clbit):
        return Wires((wires[node],), False, True)
    if isinstance(node, qk.ClassicalRegister):
        return Wires([wires[bit] for bit in node], False)
    if isinstance(node, expr.Var):
        return _value(node.var, wires)
    if isinstance(node, expr.Value) and isinstance(node.value, int):
        return int(node.value)
    if isinstance(node, expr.Cast | expr.Unary):
        operand, is_bool = _value(node.operand, wires), str(node.type) == "Bool()"
        if is_bool:
            test = conditions.truth(operand)
            return conditions.negation(test) if isinstance(node, expr.Unary) else test
        width = len(operand.items) if isinstance(operand, Wires) else math.inf
        if isinstance(node, expr.Cast) and width <= getattr(node.type, "width", 0):
            return operand
    if isinstance(node, expr.Index):
        target, index = _value(node.target, wires), _value(node.index, wires)
        if isinstance(target, Wires) and isinstance(index, int) and index < len(target.items):
            return Wires((target.items[index],), False, True)
    if isinstance(node, expr.Binary) and node.op.name in _OPERATORS:
        left, right = _value(node.left, wires), _value(node.right, wires)
        if conditions.is_run_time(left) or conditions.is_run_time(right):
            return conditions.combine(_OPERATORS[node.op.name], left, right)
    raise untranslatable(f"the classical expression {node!s:.120}", "compare bits with numbers")
