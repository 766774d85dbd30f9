"""Reads the two sides of a rewrite rule."""

from qvouch import limits
from qvouch.errors import QvouchError
from qvouch.formats.qasm import dialects, operations
from qvouch.formats.qasm.expressions import Evaluator
from qvouch.formats.qasm.lexer import Lexer
from qvouch.formats.qasm.parser import Parser
from qvouch.formats.qasm.problems import mismatch, unsupported
from qvouch.formats.qasm.state import State
from qvouch.formats.qasm.syntax import Application, Expr, Statement
from qvouch.formats.qasm.values import NeedsValue, Value, real
from qvouch.formats.suggest import plural
from qvouch.ir.angle import PI, Angle
from qvouch.ir.circuit import Circuit, CircuitBuilder
from qvouch.ir.gate_table import GATES


class _FreeNames(Evaluator):
    def name(self, name: str) -> Value:
        return PI if name in ("pi", "\u03c0") else Angle.symbol(name)


def read_patterns(before: str, after: str) -> tuple[Circuit, Circuit]:
    """Two lists of standard gates and `gphase`, such as "rz(a) q; cx c, q; gphase(a/2);".

    Wires are numbered by first use, through both texts. Free names in angles are symbols, `/` is
    real division, and the gates have the matrices of the gate table.
    """
    wires: dict[Expr, int] = {}
    return _read(before, "before", wires), _read(after, "after", wires)


def _read(text: str, side: str, wires: dict[Expr, int]) -> Circuit:
    state = State(3, None, lambda _state, _statement: None)
    state.real_division = True
    state.gates = {**dialects.LIBRARIES["stdgates.inc"], **{name: name for name in GATES}}
    builder = CircuitBuilder()
    lexer = Lexer(f"{text}\n;".encode(errors="replace"), side)
    parser = Parser(lexer, 3)
    while lexer.kind != "end":
        line = lexer.line
        try:
            if not lexer.accept(";"):
                _add(state, parser.statement(), builder, wires)
        except NeedsValue:
            raise unsupported("a symbol in this place").at(side, line) from None
        except RecursionError:
            raise limits.NESTING.exceeded().at(side, line) from None
        except QvouchError as error:
            raise error.at(side, line) from None
    return builder.circuit()


def _add(
    state: State, statement: Statement, builder: CircuitBuilder, wires: dict[Expr, int]
) -> None:
    if not isinstance(statement, Application) or statement.modifiers:
        raise unsupported("anything but standard gates and gphase in a rule")
    angles = [real(_FreeNames(state).value(argument)) for argument in statement.arguments]
    gate = operations.base_gate(state, statement.name, angles)
    operands = [wires.setdefault(operand, len(wires)) for operand in statement.operands]
    wanted = 0 if isinstance(gate, Angle) else gate.qubit_count
    if not wanted == len(operands) == len(set(operands)):
        raise mismatch(f"'{statement.name}' acts on {plural(wanted, 'distinct qubit')}")
    if isinstance(gate, Angle):
        builder.phase += gate
    else:
        builder.add(gate, operands)
