"""Reads a text of either version, statement by statement, into a program."""

import re
from pathlib import Path

from qvouch import limits
from qvouch.errors import InputError, QvouchError
from qvouch.formats import files
from qvouch.formats.qasm import classical, control, dialects, operations, syntax
from qvouch.formats.qasm.expressions import Evaluator
from qvouch.formats.qasm.lexer import Lexer, found_in_code
from qvouch.formats.qasm.parser import Parser
from qvouch.formats.qasm.plain import Scanner
from qvouch.formats.qasm.problems import bad_name, malformed, mismatch, needs_constant, unsupported
from qvouch.formats.qasm.state import State, Variable
from qvouch.formats.qasm.values import NeedsValue, Wires
from qvouch.formats.qasm.work import Budget
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import CircuitBuilder, Region
from qvouch.ir.program import Program, Root
from qvouch.ir.span import MAX_FILES, SourceFile

_INCLUDES_QELIB = r"""include\s*+["'](qelib1\.inc)["']"""
_LAST_PHYSICAL = re.compile(rb"\n// qvouch: the qubits are \$0 to \$([0-9]{1,18})\n")
# The scanner does not count tokens. `h q[0];` has this many.
_TOKENS_PER_NODE = 6
_IN_GATES = (syntax.Application, syntax.Directive, syntax.For)


def read_qasm(
    text: str,
    *,
    name: str = "<text>",
    folder: files.PathLike | None = None,
    loop_bound: int | None = None,
) -> Program:
    """Reads OpenQASM 2 or 3. Included files are found from `folder`, and refused without one.

    `name` is the file's name in messages, and `loop_bound` the most rounds of any while loop.
    """
    if loop_bound is not None and loop_bound < 1:
        raise InputError("QASM006", "the loop bound is below 1", "give --loop-bound 1 or more")
    return Reader(text, name, loop_bound).read(None if folder is None else Path(folder))


def run_statement(state: State, statement: syntax.Statement) -> None:
    if state.unit.kind == "gate" and (
        not isinstance(statement, _IN_GATES)
        or (isinstance(statement, syntax.Directive) and statement.name != "barrier")
    ):
        raise malformed("a gate holds only gates, barriers and loops", "move this out of the gate")
    match statement:
        case syntax.Application() if isinstance(state.gates.get(statement.name), syntax.Subroutine):
            if statement.modifiers or state.unit.kind == "gate":
                cause = f"'{statement.name}' is a def, which cannot be modified or used in a gate"
                raise mismatch(cause, "define it as a gate")
            classical.call(state, statement.name, statement.arguments + statement.operands, None)
        case syntax.Application():
            operations.apply_gate(state, statement)
        case syntax.Directive():
            operations.apply_directive(state, statement)
        case syntax.Assignment():
            classical.assign(state, statement)
        case syntax.Declaration():
            classical.declare(state, statement)
        case syntax.If():
            control.read_if(state, statement)
        case syntax.For():
            control.read_for(state, statement)
        case syntax.Loop():
            control.read_while(state, statement)
        case syntax.Boxed():
            control.read_box(state, statement)


def _version(lexer: Lexer) -> int | None:
    if not lexer.accept("OPENQASM"):
        return None
    major = lexer.text.partition(".")[0]
    if lexer.kind != "number":
        raise lexer.unexpected("a version number")
    if major not in ("2", "3"):
        raise lexer.located(unsupported(f"OpenQASM {lexer.text:.20}", "use version 2 or 3"))
    lexer.advance()
    lexer.expect(";")
    return int(major)


class Reader:
    def __init__(self, text: str, name: str, loop_bound: int | None) -> None:
        self._sources: list[SourceFile] = []
        self._bytes = 0
        self._open_files: list[Path] = []
        self._seen_files: set[Path] = set()
        self._defined: set[str] = set()
        self._has_subroutines = False
        self._scanner = Scanner()
        self._budget = Budget()
        self._lexer = self._open(text, name)
        if self._lexer.kind == "end":
            raise malformed("there is no program in the text", "check the file").at(name)
        version = _version(self._lexer)
        if version is None:
            version = 2 if found_in_code(_INCLUDES_QELIB, self._sources[0].text) else 3
        self.state = State(version, loop_bound, run_statement)
        self.state.sources = self._sources

    def _open(self, text: str, name: str) -> Lexer:
        self._bytes += len(text)
        limits.FILE_BYTES.check(self._bytes)
        text = text.removeprefix("\ufeff")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._sources.append(SourceFile(name, text))
        return Lexer(text.encode(errors="replace"), name, len(self._sources) - 1)

    def read(self, folder: Path | None) -> Program:
        state, builder = self.state, CircuitBuilder()
        try:
            self._statements(Parser(self._lexer, state.version), builder, folder)
            state.span = 0
            if state.version == 3 and (last := _LAST_PHYSICAL.search(self._lexer.data, 0, 200)):
                state.physical_qubit(int(last[1]))
            root = state.root
            body = self._region(builder)
            main = state.routines.add("main", root.named_ports(), body, root.symbols, 1)
            sources = [SourceFile(Path(name).name, text) for name, text in self._sources]
            routines = state.routines.by_name.values()
            return Program(routines, [Root(main.name)], sources, f"qasm{state.version}")
        except NeedsValue as need:
            raise state.locate(needs_constant(need.symbols)) from None
        except RecursionError:
            raise state.locate(limits.NESTING.exceeded()) from None
        except QvouchError as error:
            raise state.locate(error) from None

    def _region(self, builder: CircuitBuilder) -> Region:
        unit = self.state.unit
        return self.state.routines.region(
            builder, unit.final_wires(builder.wires), unit.block.phase
        )

    def _statements(self, parser: Parser, builder: CircuitBuilder, folder: Path | None) -> None:
        """Reads to the end of a file, or of a gate's body."""
        state, lexer = self.state, parser.lexer
        in_gate = state.unit.kind == "gate"
        while True:
            state.span = lexer.span
            nodes, operands = self._scanner.read(lexer, builder)
            if nodes:
                state.count(nodes)
                self._budget.store(operands, _TOKENS_PER_NODE * nodes)
                continue
            if lexer.text == "}" if in_gate else lexer.kind == "end":
                return
            if lexer.accept(";"):
                continue
            start, first_token, statement = lexer.start, lexer.count, parser.statement()
            tokens, assignments = lexer.count - first_token, state.assignments
            if isinstance(statement, syntax.Include) and not in_gate:
                self._include(statement.path, builder, folder)
            elif isinstance(statement, syntax.GateHeader) and not in_gate:
                self._gate(statement, parser)
            elif isinstance(statement, syntax.Subroutine) and not in_gate:
                self._claim(statement.name)
                state.gates[statement.name] = statement
                self._has_subroutines = True
                self._budget.save_for(tokens)
            else:
                with self._budget.paid_by(tokens):
                    state.run([statement])
            block = state.unit.block
            self._budget.store(sum(len(node.wires) for node in block.nodes), tokens)
            if len(block.nodes) == 1:
                self._learn(statement, lexer.data[start : lexer.previous_end], builder)
            if state.assignments != assignments or isinstance(statement, syntax.Declaration):
                self._scanner.forget()
            block.move_to(builder)

    def _learn(self, statement: syntax.Statement, text: bytes, builder: CircuitBuilder) -> None:
        """Tells the scanner of a statement that has made one node."""
        state, scanner = self.state, self._scanner
        (node,) = state.unit.block.nodes
        operands: tuple[syntax.Expr, ...] = ()
        match statement:
            case syntax.Application(modifiers=(), operands=operands) if self._is_gate(statement):
                free = all("pi" not in u.scopes[0].variables for u in (state.root, state.unit))
                scanner.learn_head(statement.head, node.op, builder, pi_is_free=free)
            case syntax.Directive(name="reset" | "barrier", operands=operands):
                scanner.learn_head(statement.name.encode(), node.op, builder, pi_is_free=False)
            case syntax.Assignment(_, target, syntax.Expr("measure", _, (qubit,))):
                operands = (qubit, target)
                scanner.learn_measure(builder, assigns=state.version == 3)
            case syntax.If(body=body, otherwise=None) if isinstance(node.op, ops.Conditional):
                if all(map(self._is_gate, body)):
                    scanner.learn_branch(text, node)
            case _:
                return
        for operand in operands:
            register = operand.parts[0] if operand.kind == "index" else operand
            if register.kind == "name":
                wires = Evaluator(state).name(register.text)
                assert isinstance(wires, Wires)
                scanner.learn_register(register.text, wires)

    def _is_gate(self, statement: syntax.Statement) -> bool:
        return isinstance(statement, syntax.Application) and not isinstance(
            self.state.gates.get(statement.name), syntax.Subroutine
        )

    def _claim(self, name: str) -> None:
        """A file's own gate takes the place of a library's, but not of another of its own. Nor
        does it after a def, whose body is read only when it is called."""
        state = self.state
        final = self._has_subroutines and name in state.gates
        if final or name in self._defined or name in dialects.BUILT_IN[state.version]:
            raise bad_name(f"the gate '{name}' is already defined", "give it another name")
        self._defined.add(name)
        self._scanner.forget()

    def _gate(self, header: syntax.GateHeader, parser: Parser) -> None:
        state, lexer, body = self.state, parser.lexer, None
        self._claim(header.name)
        with state.enter("gate") as unit:
            unit.symbols += header.params
            for param in header.params:
                state.declare(param, Variable(Angle.symbol(param)))
            for qubit in header.qubits:
                state.declare(qubit, Variable(unit.allocate(qubit, None, True)))
            if not header.opaque:
                builder = CircuitBuilder()
                self._statements(parser, builder, None)
                lexer.expect("}")
                body = self._region(builder)
        self._scanner.forget()
        standard = dialects.DEFINITIONS[state.version].get(header.name, "").encode()
        if (
            body is not None
            and lexer.data[header.start : lexer.previous_end] == standard
            and not any(op.parts for op in body.table)
            and state.find("pi") is None
        ):
            state.gates[header.name] = header.name
        elif header.opaque and header.name in state.routines.by_name:
            raise bad_name(f"'{header.name}' is already in use", "give it another name")
        else:
            routine = state.routines.add(header.name, unit.ports, body, header.params, header.span)
            state.gates[header.name] = routine

    def _include(self, name: str, builder: CircuitBuilder, folder: Path | None) -> None:
        state = self.state
        if name in dialects.LIBRARIES:
            for spelled, gate in dialects.LIBRARIES[name].items():
                state.gates.setdefault(spelled, gate)
            return
        cause = f'cannot include "{name:.200}"'
        if folder is None:
            remedy = "load the program from a file, or put the definitions in the text"
            raise InputError("QASM005", f"{cause} in a text that has no folder", remedy)
        try:
            path = (folder / name).resolve()
            found = path.is_file()
        except (OSError, ValueError, RuntimeError):
            found = False
        if not found:
            remedy = "put it beside the program; only qelib1.inc and stdgates.inc are built in"
            raise InputError("QASM005", f"{cause}: there is no such file", remedy)
        if path in self._open_files or len(self._sources) == MAX_FILES:
            reason = "it includes itself" if path in self._open_files else "too many files"
            raise InputError("QASM005", f"{cause}: {reason}", "remove the include")
        self._open_files.append(path)
        limits.INCLUDE_DEPTH.check(len(self._open_files))
        lexer = self._open(files.read_text(path), str(folder / name))
        if path in self._seen_files:
            with self._budget.paid_by(0):
                limits.spend(1200 + 4 * len(lexer.data))
        self._seen_files.add(path)
        if _version(lexer) not in (None, state.version):
            raise InputError("QASM005", f"{cause}: it is in another version", "convert it first")
        self._statements(Parser(lexer, state.version), builder, (folder / name).parent)
        self._open_files.pop()
