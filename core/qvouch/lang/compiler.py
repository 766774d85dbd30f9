"""Compiles an entry point, and each specialization that it reaches, into a program."""

from __future__ import annotations

import ast
import gc
import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from attrs import evolve

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.files import name_of
from qvouch.ir.angle import Angle
from qvouch.ir.program import Program, Root
from qvouch.ir.routine import Port, Routine
from qvouch.ir.span import MAX_FILES, SourceFile, Span
from qvouch.lang import built_in, for_loops, scopes, while_loops  # noqa: F401 (they add handlers)
from qvouch.lang.branches import with_continuations
from qvouch.lang.declared import with_declared_forms
from qvouch.lang.definition import Definition
from qvouch.lang.emitter import Lives, lives_through, ports_for, qubits_first, unused_name
from qvouch.lang.frame import RESULT, Frame
from qvouch.lang.results import publish
from qvouch.lang.signatures import Parameter, entry_parameters, generic_text, key_of, result_type
from qvouch.lang.source import Source, Syntax
from qvouch.lang.values import SEQUENCES, Cell, Unset, bits_of, leaves, mapped, wires_of

# Python's frames for one level of routines, with room for the blocks and expressions in it.
_FRAMES_PER_LEVEL = 60
_NOTED_CALLS = 3


class Instance(NamedTuple):
    """A compiled specialization. `result` and `lives` speak of `wires`, which are in port order."""

    routine: Routine
    wires: list[int]
    lives: Lives
    style: Literal["implicit", "classical", "explicit"]
    result: Any


class Compiler:
    def __init__(self, loop_bound: int | None = None) -> None:
        self.loop_bound = loop_bound
        self.routines: dict[str, Routine] = {}
        self.sources: dict[Source, int] = {}
        self._instances: dict[Hashable, tuple[Instance, Sequence[Parameter]]] = {}
        self._running: dict[Hashable, str] = {}
        self._versions: dict[str, int] = {}
        self._rounds = 0

    def file_number(self, source: Source) -> int:
        if source not in self.sources and len(self.sources) == MAX_FILES:
            raise InputError("WRGR007", f"more than {MAX_FILES} files or cells", "merge some")
        return self.sources.setdefault(source, len(self.sources))

    def count_rounds(self, count: int) -> None:
        self._rounds += count
        limits.ROUNDS.check(self._rounds)

    def new_name(self, wanted: str) -> str:
        name = wanted
        while name in self._versions:
            self._versions[wanted] += 1
            name = f"{wanted}_{self._versions[wanted]}"
        self._versions[name] = 1
        return name

    def instance(
        self,
        definition: Definition,
        parameters: Sequence[Parameter],
        caller: tuple[Source, Syntax] | None = None,
    ) -> Instance:
        """A specialization, compiled on first use. One without a caller is the entry point."""
        key = (definition.function, definition.options, *(key_of(p.value) for p in parameters))
        if key in self._instances:
            return self._instances[key][0]
        if key in self._running:
            names = list(self._running.values())[list(self._running).index(key) :]
            cause = f"recursion: {' -> '.join([*names, definition.name])}"
            remedy = "use a loop, or make a compile-time argument smaller at each call"
            raise InputError("WRGR004", cause, remedy)
        self._running[key] = definition.name
        limits.NESTING.check(len(self._running))
        try:
            instance = self._compile(definition, parameters, entry=caller is None)
        except InputError as error:
            if caller and error.line and error.detail.count("  = in `") < _NOTED_CALLS:
                place = f"{caller[0].name}:{caller[1].lineno}"
                error.detail += f"\n  = in `{definition.name}`, called at {place}"
            raise
        del self._running[key]
        # The parameters are kept so that no address in a key is used again.
        self._instances[key] = (instance, parameters)
        return instance

    def _compile(
        self, definition: Definition, parameters: Sequence[Parameter], entry: bool
    ) -> Instance:
        syntax, options = definition.syntax, definition.options
        frame = Frame(self, definition, self.new_name(definition.name))
        _enter(frame, parameters)
        # Column 0 tells the end of the function from a `return` that its author wrote.
        end = ast.Return(None, lineno=syntax.end_lineno or syntax.lineno, col_offset=0)
        frame.execute(with_continuations([*(() if options.opaque else syntax.body), end]))
        result = frame.variables[RESULT]
        if any(type(leaf) is Unset for leaf in leaves(result)):
            cause = "the branches return values of different lengths"
            raise frame.error("LANG009", cause, "make them alike", syntax.returns or syntax)
        groups = [(p.syntax.arg, p.value) for p in parameters]
        groups += publish(frame, result, parameters) if entry else []
        ports, wires, lives = _ports(frame, groups, result)
        body = None if options.opaque else frame.emitter.block.region(wires)
        name, span = frame.emitter.name, frame.span(syntax)
        routine = Routine.inferred(name, ports, body, self.routines, frame.params, span)
        texts = (
            (p.syntax.arg, generic_text(p)) for p in parameters if not p.type.mentions("qubit")
        )
        generics = tuple((parameter, text) for parameter, text in texts if text is not None)
        routine = evolve(routine, generics=generics, kind=options.kind or routine.kind)
        self.routines[name] = routine
        if options.adjoint or options.controlled:
            routine = self.routines[name] = with_declared_forms(frame, routine, parameters, result)
        limits.ROUTINES.check(len(self.routines))
        if frame.result_type is None:
            return Instance(routine, wires, lives, "implicit", None)
        return Instance(
            routine, wires, lives, "explicit" if frame.explicit else "classical", result
        )

    def program(self, root: Routine) -> Program:
        """The verified program of a compiled routine."""
        from qvouch.check.verifier import verify

        files = [SourceFile(name_of(source.name), source.text) for source in self.sources]
        program = Program(self.routines.values(), [Root(root.name)], files, "python")
        with suppress(InputError):
            verify(program)
            return program
        # Two files may have the same name, so the fault is found again with numbers for names.
        numbered = [SourceFile(str(number), file.text) for number, file in enumerate(files)]
        try:
            verify(Program(self.routines.values(), [Root(root.name)], numbered))
        except InputError as error:
            line, column, file, _ = Span.unpack(root.span)
            if error.line and error.file:
                line, column, file = error.line, error.column or 0, int(error.file)
            raise list(self.sources)[file].locate(error, line, column) from None
        raise AssertionError("the verifier refused a program only under its own file names")


def _enter(frame: Frame, parameters: Sequence[Parameter]) -> None:
    definition, emitter = frame.definition, frame.emitter
    frame.result_type = result_type(definition, {p.syntax.arg: p.value for p in parameters})
    for syntax, declared, given in parameters:
        value = frame.variables[syntax.arg] = mapped(given, lambda leaf: leaf)
        frame.given.append(value if not declared.mentions("qubit") else given)
        frame.cells.update(leaf.wire for leaf in leaves(value) if type(leaf) is Cell)
        symbols = (s for leaf in leaves(value) if type(leaf) is Angle for s in sorted(leaf.symbols))
        frame.params = list(dict.fromkeys([*frame.params, *symbols]))
        if declared.owned and frame.result_type is None:
            cause = f"`{definition.name}` owns `{syntax.arg}`, so it needs a return type"
            remedy = "add one: `-> None` if it returns nothing, or `-> qubit`, `-> bool`..."
            raise frame.error("LANG007", cause, remedy, syntax, "owned")
        if declared.owned:
            frame.made.update(dict.fromkeys(wires_of(value), syntax))
        elif declared.mentions("qubit"):
            frame.lent_in.append(given)
            frame.borrowed.update(dict.fromkeys(wires_of(value), (syntax, "borrowed here")))
            if not frame.explicit:
                frame.pin(value, (syntax.arg,))
    emitter.qubit_count, emitter.bit_count = len(wires_of(frame.given)), len(bits_of(frame.given))


def _ports(
    frame: Frame, groups: Sequence[tuple[str, Any]], result: Any
) -> tuple[list[Port], list[int], Lives]:
    """Ports for the named values, then for returned and work wires. Gives their wires in order."""
    block = frame.emitter.block
    lives, used = lives_through(block.nodes), block.wires()
    returned = [("out", wires_of(result)), ("result", bits_of(result))]
    work = [
        ("q", sorted(w for w in used if w >= 0)),
        ("scratch", sorted((w for w in used if w < 0), reverse=True)),
    ]
    named = [(name, wires_of(value) + bits_of(value)) for name, value in groups]
    single = {name for name, value in groups if not isinstance(value, SEQUENCES)}
    ports: list[Port] = []
    wires: dict[int, None] = {}
    taken = set(frame.params) - {name for name, _ in groups}
    for name, members in [*named, *returned, *work]:
        new = [wire for wire in members if wire not in wires]
        made = ports_for(unused_name(name, taken), new, lives, taken)
        alone = name in single and len(new) == 1
        ports += [evolve(port, size=None) for port in made] if alone else made
        wires.update(dict.fromkeys(new))
        taken.add(name)
        single.discard(name)
    return ports, qubits_first(wires), lives


@contextmanager
def _deep_stack(definition: Definition) -> Iterator[None]:
    """Lets routines nest as deep as their limit allows, which is past Python's own."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _FRAMES_PER_LEVEL * limits.NESTING.default)
    try:
        yield
    except RecursionError:
        cause, remedy = "the program is nested too deeply", "split its longest expression or branch"
        raise definition.source.error("WRGR007", cause, remedy, definition.syntax) from None
    except InputError as error:
        raise error.at(definition.source.name) from None
    finally:
        sys.setrecursionlimit(limit)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A syntax tree is many objects and no garbage, so collecting while it grows is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def compile_program(definition: Definition, loop_bound: int | None = None) -> Program:
    with _deep_stack(definition), _collector_paused():
        compiler = Compiler(loop_bound)
        return compiler.program(compiler.instance(definition, entry_parameters(definition)).routine)
