"""The variables of a routine that is being compiled, and the rules for moving its qubits."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from qvouch.errors import InputError
from qvouch.ir.angle import Angle
from qvouch.ir.span import Span
from qvouch.lang import classical
from qvouch.lang.annotations import Type
from qvouch.lang.definition import Definition
from qvouch.lang.emitter import Emitter
from qvouch.lang.source import Note, Syntax, spelled
from qvouch.lang.values import (
    LINEAR,
    Cell,
    Group,
    Index,
    Loop,
    Measured,
    Moved,
    Path,
    Place,
    Places,
    Qubit,
    Table,
    Unset,
    Watched,
    as_angle,
    described,
    exact,
    gathered,
    imported,
    leaves,
    mapped,
    path_name,
    qubit_on,
    wires_of,
)

if TYPE_CHECKING:
    from qvouch.lang.compiler import Compiler

# How a statement ended, unless it was by reaching its end.
Jump: TypeAlias = Literal["break", "continue", "return"] | None
# The variable that holds the result, from the `return` statement on.
RESULT = "return"
EXPRESSIONS: dict[type, Callable[[Frame, Any], Any]] = {}
STATEMENTS: dict[type, Callable[[Frame, Any], Jump]] = {}
_Handler = TypeVar("_Handler", bound=Callable[..., Any])


def handles(table: dict[Any, Any], *keys: Any) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        table.update(dict.fromkeys(keys, handler))
        return handler

    return register


@lru_cache(maxsize=256)
def _packed_span(line: int, column: int, file: int) -> int:
    return Span(line, column, file).pack()


class Frame:
    """One specialization of one function."""

    def __init__(self, compiler: Compiler, definition: Definition, name: str) -> None:
        self.compiler = compiler
        self.definition = definition
        self.source = definition.source
        self.error = self.source.error
        self.emitter = Emitter(name, compiler.routines)
        self.variables: dict[str, Any] = {}
        self.result_type: Type | None = None
        self.params: list[str] = []
        self.loops: list[Loop] = []
        # The arguments as they came in, and those among them that are borrowed qubits.
        self.given: list[Any] = []
        self.lent_in: list[Any] = []
        # By wire: where a qubit was borrowed or made, the name that it must stay with, and the
        # place that it was last taken from.
        self.borrowed: dict[int, Note] = {}
        self.made: dict[int, Syntax] = {}
        self.homes: dict[int, Path] = {}
        self.taken_from: dict[int, Place] = {}
        self.cells: set[int] = set()
        # While set, a cell is read without a copy: the value is used before any write.
        self.testing = False
        self.statement = 0
        # The expression whose value is being thrown away.
        self.unassigned: ast.expr | None = None
        self._file = compiler.file_number(self.source)
        code = definition.function.__code__
        self._locals = {*code.co_varnames, *code.co_cellvars}
        self._scopes = (definition.function.__globals__, vars(builtins))
        self._closure = dict(
            zip(code.co_freevars, definition.function.__closure__ or (), strict=True)
        )

    @property
    def explicit(self) -> bool:
        return self.result_type is not None and self.result_type.mentions("qubit")

    def span(self, node: Syntax) -> int:
        column = self.source.column(node.lineno, node.col_offset)
        return _packed_span(node.lineno, column + 1, self._file)

    def evaluate(self, node: ast.expr) -> Any:
        """An expression's value. Its qubits are moved out of their variables."""
        try:
            return EXPRESSIONS[type(node)](self, node)
        except InputError as error:
            raise self.placed(error, node) from None

    def execute(self, statements: Sequence[ast.stmt]) -> Jump:
        for node in statements:
            self.statement += 1
            try:
                if jump := STATEMENTS[type(node)](self, node):
                    return jump
            except InputError as error:
                raise self.placed(error, node) from None
        return None

    def placed(self, error: InputError, node: Syntax) -> InputError:
        return error if error.line else self.error(error.code, error.cause, error.remedy, node)

    def mismatch(self, node: Syntax, wanted: str, value: Any, remedy: str = "") -> InputError:
        cause = f"expected {wanted}, found {described(value)}"
        return self.error("LANG003", cause, remedy or f"give {wanted} here", node)

    def look_up(self, node: ast.Name) -> Any:
        """A variable's value, or its place if it is for qubits. Nothing moves."""
        name = node.id
        if name in self.variables:
            value = self.variables[name]
            if isinstance(value, LINEAR):
                return Place(self.variables, name, (name,))
            while type(value) is Watched:
                value.read, value = True, value.value
            if type(value) is Unset:
                cause, remedy = f"`{name}` may have no value here", "give it a value on every path"
                raise self.error("LANG009", cause, remedy, node, "used here", [value.note])
            return value
        if name in self._closure:
            return imported(self.run_python(node, lambda: self._closure[name].cell_contents))
        for scope in self._scopes if name not in self._locals else ():
            if name in scope:
                return imported(scope[name])
        remedy = "assign it first" if name in self._locals else "define it, or import it"
        raise self.error("LANG010", f"`{name}` is not defined", remedy, node)

    def run_python(self, node: Syntax, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except (InputError, RecursionError):
            raise
        except Exception as error:
            cause = f"`{spelled(node)}` failed: {type(error).__name__}: {error}"
            remedy = "correct the expression, which is worked out at compile time"
            raise self.error("LANG010", cause, remedy, node) from None

    def take(self, seen: Any, node: Syntax) -> Any:
        """The value at a place. Qubits leave it, and cells are read."""
        if type(seen) is Place:
            value = seen.container[seen.key]
            if type(value) is Qubit:
                seen.container[seen.key] = Moved(node, self.statement)
                self.taken_from[value.wire] = seen
                return value
            if type(value) is Moved:
                raise self._use_after_move(seen.path, value, node)
            if type(value) is Group:
                return Group(self.take(item, node) for item in self.elements(seen))
            return value
        if type(seen) is Places:
            return gathered([self.take(item, node) for item in seen])
        if self.cells and any(type(leaf) is Cell for leaf in leaves(seen)):
            return mapped(seen, lambda leaf: self._read(leaf, node))
        return seen

    def _read(self, cell: Any, node: Syntax) -> Any:
        if type(cell) is not Cell:
            return cell
        value = Table((cell.wire,))
        if self.testing:
            return value
        return Table((classical.stored(self.emitter, value, self.span(node)),))

    def element(self, place: Place, index: int) -> Any:
        group = place.value
        linear = isinstance(group[index], LINEAR)
        return Place(group, index, (*place.path, index)) if linear else group[index]

    def elements(self, place: Place) -> Places:
        return Places(self.element(place, index) for index in range(len(place.value)))

    def _use_after_move(self, path: Path, moved: Moved, node: Syntax) -> InputError:
        name = path_name(path)
        cause, label, note = (
            f"use of moved qubit `{name}`",
            "used here after the move",
            "moved here",
        )
        remedy = (
            f"assign the result back, as in `{name} = h({name})`, use the name that it moved to, "
            "or keep it with `measure_in_place`"
        )
        if moved.control:
            cause, label, note = (
                f"`{name}` is used in the block that it controls",
                "used here",
                "the control",
            )
            remedy = "move this out of the block, or use another control"
        elif moved.statement == self.statement:
            cause, label, note = f"`{name}` is used twice at once", "used again here", "first use"
            remedy = "a qubit cannot be copied: give each operand a different one"
        elif (moved.node.lineno, moved.node.col_offset) >= (node.lineno, node.col_offset):
            note = "moved here, in the loop's previous round"
            remedy = (
                f"give `{name}` a qubit again before the round ends, or move this after the loop"
            )
        if moved.node is node:
            return self.error("LANG004", cause, remedy, node, note)
        return self.error("LANG004", cause, remedy, node, label, [(moved.node, note)])

    def give_back(self, value: Any, node: Syntax) -> None:
        """Returns borrowed qubits to the places that they were taken from."""
        for wire in wires_of(value):
            place = self.taken_from.get(wire)
            if place is None or type(place.container[place.key]) is not Moved:
                remedy = "assign it to a variable, and later return, measure or discard it"
                cause = "a qubit that has no name is dropped"
                raise self.error("LANG005", cause, remedy, node, "nothing holds it after this")
            place.container[place.key] = qubit_on(wire)

    def put(self, place: Place, value: Any, node: Syntax) -> None:
        """Stores a value where no qubit is."""
        old = place.container.get(place.key) if place.container is self.variables else place.value
        if isinstance(old, LINEAR) and wires_of(old):
            cause = f"assigning to `{path_name(place.path)}` drops the qubit that it holds"
            remedy = "measure or discard that qubit first, or use another name"
            raise self.error("LANG005", cause, remedy, node, "overwritten", self.origin(old))
        if self.homes and isinstance(value, LINEAR):
            self._check_homes(value, place.path, node)
        place.container[place.key] = value

    def pin(self, value: Any, path: Path) -> None:
        """Makes qubits stay with the name that they have now."""
        if type(value) is Qubit:
            self.homes[value.wire] = path
        elif type(value) is Group:
            for index, item in enumerate(value):
                self.pin(item, (*path, index))

    def _check_homes(self, value: Any, path: Path, node: Syntax) -> None:
        if type(value) is Group:
            for index, item in enumerate(value):
                self._check_homes(item, (*path, index), node)
        elif type(value) is Qubit and self.homes.get(value.wire, path) != path:
            name = path_name(self.homes[value.wire])
            cause = f"borrowed qubit `{name}` cannot move to `{path_name(path)}`"
            remedy = (
                f"keep calling it `{name}`; to exchange states use `swap`, and to rename qubits "
                "declare a return type that lists them"
            )
            label = f"`{name}` would move here"
            raise self.error("LANG006", cause, remedy, node, label, [self.borrowed[value.wire]])

    def origin(self, value: Any) -> list[Note]:
        wire = wires_of(value)[0]
        return [self.borrowed.get(wire) or (self.made[wire], "the qubit comes from here")]

    def require_owned(self, value: Any, node: Syntax, user: str) -> None:
        for wire in wires_of(value):
            if wire in self.borrowed:
                place = self.taken_from.get(wire)
                name = f" `{path_name(place.path)}`" if place else ""
                cause = f"`{user}` consumes the borrowed qubit{name}"
                remedy = "take it as `qubit @ owned`"
                if not isinstance(self.borrowed[wire][0], ast.arg):
                    remedy = "use `qubit()` for a qubit that need not return to zero"
                if user == "measure":
                    remedy = f"use `measure_in_place`, or {remedy}"
                raise self.error("LANG006", cause, remedy, node, "consumed", [self.borrowed[wire]])

    def allocate(self, node: Syntax) -> Qubit:
        wire = self.emitter.spare_qubit()
        self.emitter.prepare(wire, self.span(node))
        self.made[wire] = node
        return Qubit(wire)

    def release(self, wires: Iterable[int]) -> None:
        for wire in wires:
            self.taken_from.pop(wire, None)
            self.emitter.free_qubits.append(wire)

    def concrete(self, value: Any) -> Any:
        """The value with loop indices as they are in this round."""
        if type(value) is Index:
            for loop in value.loops:
                loop.inspected = True
            return value.value
        if type(value) is Angle and value.symbols:
            needed = [loop for loop in self.loops if loop.symbol in value.symbols]
            for loop in needed:
                loop.inspected = True
            return exact(value.substitute({loop.symbol: Angle.of(loop.value) for loop in needed}))
        if type(value) is Table and self.loops:
            return Table(value.bits, self.concrete(value.values))
        return (
            mapped(value, self.concrete)
            if self.loops and isinstance(value, list | tuple)
            else value
        )

    def classical(self, value: Any, node: Syntax) -> Any:
        if isinstance(value, LINEAR):
            remedy = "measure the qubit, and use the outcome"
            raise self.mismatch(node, "a classical value", value, remedy)
        return value

    def constant(self, value: Any, node: Syntax) -> Any:
        """A value that must be known at compile time."""
        value = self.concrete(self.classical(value, node))
        for leaf in leaves(value):
            if isinstance(leaf, Measured) or (type(leaf) is Angle and leaf.symbols):
                origin = "a measurement" if isinstance(leaf, Measured) else "an angle parameter"
                cause = f"this must be known at compile time, but depends on {origin}"
                remedy = "use an `int` parameter, or branch on measured bits with `if`"
                raise self.error("LANG010", cause, remedy, node)
        return value

    def integer(self, value: Any, node: Syntax) -> int:
        value = self.concrete(value) if type(value) is Index else value
        value = value if type(value) is int else self.constant(value, node)
        if not isinstance(value, int):
            raise self.mismatch(node, "an integer", value)
        return int(value)

    def angle(self, value: Any, node: Syntax) -> Angle:
        if type(value) is Angle:
            return value
        if type(value) is Index:
            return value.formula()
        if isinstance(value, Measured):
            self.constant(value, node)
        if not Type("angle").accepts(value):
            raise self.mismatch(node, "an angle", value, "angles come first, as in `rz(pi / 4, q)`")
        return as_angle(value)
