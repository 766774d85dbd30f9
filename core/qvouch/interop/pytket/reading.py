"""pytket circuits as programs. pytket counts angles in half-turns."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import groupby
from operator import mul
from typing import Any

import sympy  # type: ignore[import-untyped]
from pytket.circuit import Circuit, OpType
from pytket.passes import AutoRebase

from qvouch import limits
from qvouch.formats.qasm import control
from qvouch.formats.qasm.values import Test
from qvouch.interop.importing import OUR_NAMES, Importer, simple_multiple, untranslatable
from qvouch.ir import ops
from qvouch.ir.angle import PI, Angle
from qvouch.ir.program import Program
from qvouch.ir.routine import Port

_SAME_NAMES = "X Y Z H S Sdg T Tdg SX SXdg Rx Ry Rz U1 U2 U3 CX CY CZ CH CSX SWAP ECR CRx CRy CRz"
GATE_NAMES = {
    **{name: name.lower() for name in [*_SAME_NAMES.split(), "CU1", "CU3", "CCX", "CSWAP"]},
    **{"noop": "id", "XXPhase": "rxx", "ZZPhase": "rzz"},
}
_CONTROLLED = {f"Cn{name}": name.lower() for name in ("X", "Y", "Z", "Rx", "Ry", "Rz")}


def from_pytket(circuit: Any) -> Program:
    """A pytket Circuit, with its registers, symbols, phase and conditions.

    An implicit permutation becomes swaps at the end, and a box a routine.
    """
    if not isinstance(circuit, Circuit):
        raise untranslatable(f"a {type(circuit).__name__}", "give a pytket Circuit")
    ports = _ports(circuit.qubits, "qubit", set())
    ports += _ports(circuit.bits, "bit", {port.name for port in ports})
    importer = _Importer()
    try:
        return importer.program(ports, _symbols(circuit), lambda *on: importer.add(circuit, *on))
    except RecursionError:
        raise limits.NESTING.exceeded() from None


def _symbols(circuit: Any) -> list[str]:
    return sorted(symbol.name for symbol in circuit.free_symbols())


def _ports(units: Sequence[Any], kind: Any, taken: set[str]) -> list[Port]:
    registers = {name: list(run) for name, run in groupby(units, key=lambda unit: unit.reg_name)}
    if all(unit.index == [n] for run in registers.values() for n, unit in enumerate(run)):
        return [Port(name, len(run), kind) for name, run in registers.items()]
    name = "q" if kind == "qubit" else "c"
    while name in taken:
        name += "_"
    return [Port(name, len(units), kind)]


def _number(value: Any) -> Angle:
    """A float or a sympy expression."""
    if isinstance(value, float | int) or value.is_Float:
        fraction = simple_multiple(float(value), 1.0)
        return Angle.of(float(value) if fraction is None else fraction)
    if value.is_Rational:
        return Angle.of(Fraction(int(value.p), int(value.q)))
    if value.is_Symbol:
        return Angle.symbol(value.name)
    if value.is_NumberSymbol:
        return PI if str(value) == "pi" else Angle.of(float(value))
    arguments = [_number(argument) for argument in value.args]
    if value.is_Add or value.is_Mul:
        return sum(arguments, Angle()) if value.is_Add else reduce(mul, arguments)
    name = "pow" if value.is_Pow else type(value).__name__
    return Angle.apply(OUR_NAMES.get(name, name), *arguments)


def _angle(half_turns: Any) -> Angle:
    """Pi goes into each term, so that terms in one symbol can still be added up."""
    if isinstance(half_turns, float | int):
        return PI * _number(half_turns)
    total = Angle()
    for term in sympy.Add.make_args(sympy.expand_mul(half_turns * sympy.pi)):
        factor, rest = term.as_coeff_Mul()
        total += _number(factor) * _number(rest)
    return total


class _Importer(Importer):
    def add(self, circuit: Any, qubits: Sequence[int], bits: Sequence[int]) -> None:
        if circuit.has_implicit_wireswaps:
            circuit = circuit.copy()
            circuit.replace_implicit_wire_swaps()
        wires = dict(zip([*circuit.qubits, *circuit.bits], [*qubits, *bits], strict=True))
        self.emit(_angle(circuit.phase), ())
        for command in circuit.get_commands():
            if not wires.keys() >= set(command.args):
                raise untranslatable(f"the operation {command.op.type.name}")
            self._operation(command.op, [wires[unit] for unit in command.args])

    def _operation(self, op: Any, on: list[int]) -> None:
        kind = op.type.name
        if kind in GATE_NAMES:
            self.emit(ops.Gate(GATE_NAMES[kind], map(_angle, op.params)), on)
        elif kind in _CONTROLLED:
            gate = ops.Gate(_CONTROLLED[kind], map(_angle, op.params))
            self.emit(gate, on, [(True,) * (len(on) - 1)] if len(on) > 1 else [])
        elif kind == "TK1":
            for name, half_turns in zip(("rz", "rx", "rz"), reversed(op.params), strict=True):
                if angle := _angle(half_turns):
                    self.emit(ops.Gate(name, [angle]), on)
        elif kind == "Phase":
            self.emit(_angle(op.params[0]), ())
        elif kind in ("Measure", "Reset"):
            self.emit(ops.Measure() if kind == "Measure" else ops.Reset(), on)
        elif kind == "Barrier":
            qubits, count = self.state.in_order(on)
            if count < len(on):
                raise untranslatable("a barrier across bits")
            self.emit(ops.Barrier(len(qubits)), on)
        elif kind == "SetBits":
            for bit, value in zip(on, op.values, strict=True):
                self.emit(ops.SetBit(bool(value)), [bit])
        elif kind == "Conditional":
            test = Test(tuple(on[: op.width]), op.value)
            block = self.block(lambda: self._operation(op.op, on[op.width :]))
            self.state.unit.block.extend(control.branch(self.state, test, block, None))
        elif kind == "QControlBox":
            states, inner = tuple(op.get_control_state_bits()), op.get_op()
            shape, symbols = (len(on) - len(states), 0), sorted(map(str, inner.free_symbols()))
            routine = self.routine(
                "#ctrl", shape, symbols, lambda q, _: self._operation(inner, [*q])
            )
            self.emit(routine.call(*map(Angle.symbol, symbols)), on, [states] if states else [])
        elif hasattr(op, "get_circuit"):
            circuit = op.get_circuit()
            self._circuit(getattr(op, "name", None) or circuit.name or "box", circuit, on)
        elif op.is_gate() and self.state.in_order(on)[1] == len(on):
            circuit = Circuit(len(on)).add_gate(op, list(range(len(on))))
            try:
                AutoRebase({OpType.CX, OpType.TK1}).apply(circuit)
            except RuntimeError:
                raise untranslatable(f"the operation {kind}") from None
            if any(command.op.type == op.type for command in circuit):
                raise untranslatable(f"the operation {kind}")
            self._circuit(kind.lower(), circuit, on)
        else:
            raise untranslatable(f"the operation {kind}")

    def _circuit(self, name: str, circuit: Any, on: list[int]) -> None:
        shape, symbols = (circuit.n_qubits, circuit.n_bits), _symbols(circuit)
        if sum(shape) != len(on):
            raise untranslatable(f"the box {name!r}, whose circuit has wires of its own")
        routine = self.routine(
            name.partition("(")[0], shape, symbols, lambda *wires: self.add(circuit, *wires)
        )
        if on:
            self.emit(routine.call(*map(Angle.symbol, symbols)), on)
        else:
            self.emit(_angle(circuit.phase), ())
