"""A program: a table of routines, and the roots that they are reached from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib import import_module
from types import MappingProxyType
from typing import Any

from attrs import frozen

from qvouch import limits
from qvouch.errors import InputError, QvouchError
from qvouch.ir import identity
from qvouch.ir.ops import AncillaScope, While
from qvouch.ir.routine import Routine
from qvouch.ir.span import PLACE_MASK, SourceFile, Span

ASSERTED = "an asserted ancilla scope returns its qubits to zero"


@frozen
class Root:
    """An entry point, the effects that it requires, and ceilings on fields of its Resources."""

    routine: str
    effects: frozenset[str] = frozenset()
    ceilings: tuple[tuple[str, int], ...] = ()


class Program:
    """Immutable. It keeps only the routines that its roots reach, each after those that it runs.

    `sources` are the files that spans point into, and `format` is what it was read from. Neither
    enters its identity.
    """

    def __init__(
        self,
        routines: Iterable[Routine],
        roots: Iterable[Root],
        sources: Iterable[SourceFile] = (),
        format: str | None = None,
    ) -> None:
        self.roots = tuple(roots)
        self.sources = tuple(sources)
        self.format = format
        given = list(routines)
        limits.spend(len(given) + len(self.roots))
        by_name = {routine.name: routine for routine in given}
        if not self.roots or len(by_name) < len(given):
            cause = "a program needs a root, and a different name for each routine"
            raise InputError("WRGR001", cause, "name the entry point and rename any duplicates")
        self.routines: Mapping[str, Routine] = MappingProxyType(self._reachable(by_name))

    def _reachable(self, given: Mapping[str, Routine]) -> dict[str, Routine]:
        heights: dict[str, int] = {}
        path: list[str] = []

        def visit(name: str) -> int:
            if name in heights:
                return heights[name]
            if name not in given:
                raise InputError("WRGR001", f"there is no routine {name!r}", "define it")
            if name in path:
                cycle = " -> ".join([*path[path.index(name) :], name])
                error = InputError("WRGR004", f"recursion: {cycle}", "use a bounded loop instead")
                raise self.locate(error, given[name].span)
            limits.spend(3 + len(given[name].references))
            path.append(name)
            limits.NESTING.check(len(path))
            heights[name] = 1 + max(map(visit, given[name].references), default=0)
            limits.NESTING.check(heights[path.pop()])
            return heights[name]

        for root in self.roots:
            visit(root.routine)
        limits.ROUTINES.check(len(heights))
        limits.NODES.check(sum(len(given[name].body or ()) for name in heights))
        return {name: given[name] for name in heights}

    @property
    def main(self) -> Routine:
        """The first root's routine."""
        return self.routines[self.roots[0].routine]

    def updated(self, *routines: Routine) -> Program:
        """The program with these routines added, or put in place of their namesakes."""
        table = {**self.routines, **{routine.name: routine for routine in routines}}
        return Program(table.values(), self.roots, self.sources, self.format)

    @cached_property
    def routine_ids(self) -> Mapping[str, str]:
        ids: dict[str, str] = {}
        for name, routine in self.routines.items():
            ids[name] = identity.routine_id(routine, ids)
        return MappingProxyType(ids)

    @cached_property
    def id(self) -> str:
        """SHA-256 of the canonical encoding, in hexadecimal."""
        roots = []
        for root in self.roots:
            routine = self.routines[root.routine]
            names = (*routine.params, *(port.name for port in routine.ports))
            limits.spend(20 + sum(4 + (len(name) >> 5) for name in names))
            registers = [[port.name, port.size, port.type] for port in routine.wire_ports]
            declared = [root.effects, sorted(root.ceilings)]
            roots.append([self.routine_ids[root.routine], registers, routine.params, *declared])
        return identity.digest("program", roots)

    @cached_property
    def assumptions(self) -> tuple[str, ...]:
        """What the program's author vouches for, and nothing checks."""
        found = set()
        for routine in self.routines.values():
            for op in routine.ops:
                if isinstance(op, While):
                    found.add(f"a while loop ends within {op.bound} rounds")
                elif isinstance(op, AncillaScope) and op.asserted:
                    found.add(ASSERTED)
        return tuple(sorted(found))

    @property
    def loop_bound(self) -> int | None:
        """The highest bound assumed for a while loop, with which its OpenQASM reads back."""
        ops = (op for routine in self.routines.values() for op in routine.ops)
        return max((op.bound for op in ops if isinstance(op, While)), default=None)

    def locate(self, error: QvouchError, span: int) -> QvouchError:
        """Gives an error the place of a span."""
        line, column, file, _ = Span.unpack(span & PLACE_MASK)
        if line and file < len(self.sources):
            error.at(self.sources[file].name, line, column or None)
        return error

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (tuple(self.routines.values()), self.roots, self.sources, self.format)

    def _repr_html_(self) -> str:
        return str(import_module("qvouch.report.notebook").program_html(self))

    def __repr__(self) -> str:
        size = f"{self.main.qubit_count} qubits, {len(self.routines)} routines"
        return f"<Program {self.id[:12]}: {size}>"
