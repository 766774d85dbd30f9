"""Turns a tree into the routine graph that passes work on, with no text in between."""

from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import CircuitBuilder, Region
from qvouch.ir.gate_table import GATES
from qvouch.ir.program import Program as Graph
from qvouch.ir.program import Root
from qvouch.ir.routine import Port, Routine
from qvouch.ir.span import Reason
from qvouch.synth.queries import walk
from qvouch.synth.specializer import angle_of, constant, specialize, tested_bit
from qvouch.synth.tree import (
    Apply,
    Block,
    Cond,
    Constant,
    For,
    Function,
    Measure,
    Node,
    Program,
    Type,
    Variable,
    While,
)

_SPAN = Reason.IMPORT.span()


def to_graph(program: Program, *, symbolic: bool = False) -> Graph:
    """The program as `qvouch.load` would give it. With `symbolic`, angle inputs stay parameters.

    A graph's own `while` assumes that its bound is never reached, and a tree's stops there. So a
    `while` becomes a repeated conditional.
    """
    return Lowering(assume_bounds=False).graph(specialize(program, symbolic=symbolic))


def _wires(qubits: int, bits: int = 0) -> list[Node]:
    return [
        *(Constant(Type.WIRE, index) for index in range(qubits)),
        *(Constant(Type.BIT, index) for index in range(bits)),
    ]


class Lowering:
    """Of one specialized program. With `assume_bounds`, a `while` stays a loop."""

    def __init__(self, *, assume_bounds: bool) -> None:
        self.assume_bounds = assume_bounds
        self.routines: dict[str, Routine] = {}
        self.blocks = 0

    def graph(self, program: Program) -> Graph:
        for function in program.functions:
            self.function(function)
        ports = [Port("q", program.qubits)]
        ports += [Port("c", program.bits, "bit")] if program.bits else []
        params = [given.variable.name for given in program.inputs]
        self.define("main", ports, program.body, _wires(program.qubits, program.bits), params)
        return Graph(self.routines.values(), [Root("main")])

    def function(self, function: Function) -> None:
        ports = [Port(f"q{wire}") for wire in range(function.qubits)]
        params = [parameter.name for parameter in function.parameters]
        self.define(function.name, ports, function.body, _wires(function.qubits), params)

    def call(self, name: str, angles: list[Angle]) -> ops.Op:
        return self.routines[name].call(*angles)

    def define(
        self, name: str, ports: list[Port], body: Block, wires: list[Node], params: list[str]
    ) -> Routine:
        region = self.region(body, wires)
        self.routines[name] = Routine.inferred(name, ports, region, self.routines, params)
        return self.routines[name]

    def region(self, body: Block, wires: list[Node]) -> Region:
        builder = CircuitBuilder()
        for statement in body.statements:
            if isinstance(statement, Apply):
                op = self.application(statement)
                operands = list[Node](statement.wires[: op.qubit_count])
            elif isinstance(statement, Measure):
                op, operands = ops.Measure(), [statement.wire, statement.bit]
            else:
                assert isinstance(statement, Cond | For | While)
                inside: set[Node] = {n for n in walk(statement) if isinstance(n, Constant)}
                if not (operands := [wire for wire in wires if wire in inside]):
                    continue
                op = self.control_flow(statement, operands)
            builder.add(op, list(map(wires.index, operands)), _SPAN)
        return builder.region()

    def application(self, node: Apply) -> ops.Op:
        if node.name in ("reset", "barrier"):
            return ops.Reset() if node.name == "reset" else ops.Barrier(len(node.wires))
        angles = [angle_of(argument) for argument in node.arguments]
        op = ops.Gate(node.name, angles) if node.name in GATES else self.call(node.name, angles)
        if node.inverse:
            op = ops.Adjoint(op.qubit_count, 0, (self.wrapped(op, 0),))
        if node.controls:
            part = self.wrapped(op, node.controls)
            op = ops.Controlled(node.controls + op.qubit_count, 0, (part,), (True,) * node.controls)
        return op

    def block_name(self) -> str:
        self.blocks += 1
        return f"#block{self.blocks}"

    def wrapped(self, op: ops.Op, first: int) -> ops.Invocation:
        """Runs one operation on a node's operands from `first` on."""
        if isinstance(op, ops.Call):
            return self.routines[op.parts[0].routine].invocation(op.params, first)
        name = self.block_name()
        params = sorted({symbol for angle in op.params for symbol in angle.symbols})
        body = Region.of([op.on(*range(op.qubit_count))], span=_SPAN)
        ports = [Port("q", op.qubit_count)]
        self.routines[name] = Routine.inferred(name, ports, body, self.routines, params)
        return self.routines[name].invocation(map(Angle.symbol, params), first)

    def control_flow(self, node: Cond | For | While, wires: list[Node]) -> ops.Op:
        qubits = sum(isinstance(w, Constant) and w.type is Type.WIRE for w in wires)
        bits = len(wires) - qubits
        ports = [port for port in (Port("q", qubits), Port("c", bits, "bit")) if port.size]

        def part(body: Block) -> ops.Invocation:
            params = sorted({n.name for n in walk(body) if isinstance(n, Variable)})
            routine = self.define(self.block_name(), ports, body, wires, params)
            return routine.invocation(map(Angle.symbol, params))

        if isinstance(node, For):
            return ops.Repeat(qubits, bits, (part(node.body),), constant(node.stop))
        if isinstance(node, While) and not self.assume_bounds:
            guarded = Block((Cond(node.condition, node.body),))
            return ops.Repeat(qubits, bits, (part(guarded),), node.limit)
        index, wanted = tested_bit(node.condition)
        test = ops.Condition([wires.index(Constant(Type.BIT, index))], int(wanted))
        if isinstance(node, While):
            return ops.While(qubits, bits, (part(node.body),), test, node.limit)
        branches = [node.then, node.otherwise] if node.otherwise.statements else [node.then]
        return ops.Conditional(qubits, bits, tuple(map(part, branches)), test)
