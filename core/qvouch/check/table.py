"""The routines of a derivation: those of the program, and those defined along the way."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TypeAlias

from attrs import evolve

from qvouch import limits
from qvouch.check.evidence import Define, not_proved
from qvouch.check.verifier import verify_routine
from qvouch.ir import identity, ops
from qvouch.ir.circuit import Circuit, Region
from qvouch.ir.program import Program
from qvouch.ir.routine import Routine
from qvouch.ir.span import Reason

# Below these, a global phase is observable.
_OBSERVING_PHASE = (ops.Controlled, ops.Power)
# A power can magnify an error without bound, and an ancilla must end at exactly zero.
_BARRING_ERROR = (ops.Power, ops.AncillaScope)
_Kinds: TypeAlias = tuple[type[ops.Op], ...]


class RoutineTable:
    def __init__(self, program: Program) -> None:
        self._start = program
        limits.spend(len(program.routines))
        self._routines = dict(program.routines)
        self.routines: Mapping[str, Routine] = MappingProxyType(self._routines)
        self.defined: list[Define] = []
        self._program: Program | None = program
        self._runs: dict[str, int] | None = None
        self._ids: dict[str, str] = {}
        self._heights: dict[str, int] = {}
        self._by_id: dict[str, str] | None = None
        self._below: dict[_Kinds, set[str]] = {}

    def program(self) -> Program:
        if self._program is None:
            start = self._start
            self._program = Program(
                self._routines.values(), start.roots, start.sources, start.format
            )
        return self._program

    def _height(self, name: str, depth: int = 1) -> int:
        """Refuses recursion and deep nesting, also among routines that nothing runs yet."""
        limits.NESTING.check(depth)
        if name not in self._heights:
            callees = self._routines[name].references
            limits.spend(2 + len(callees))
            self._heights[name] = 1 + max((self._height(c, depth + 1) for c in callees), default=0)
        limits.NESTING.check(self._heights[name] + depth - 1)
        return self._heights[name]

    def id(self, name: str) -> str:
        if name not in self._ids:
            self._height(name)
            routine = self._routines[name]
            callees = {callee: self.id(callee) for callee in routine.references}
            self._ids[name] = identity.routine_id(routine, callees)
        return self._ids[name]

    def same(self, first: Circuit, second: Circuit) -> bool:
        """Whether two circuits are one graph, comparing the routines that they run by id."""
        if first == second:
            return True

        def by_id(op: ops.Op) -> ops.Op:
            names = {part.routine: self.id(part.routine) for part in op.parts}
            return op.renamed(names) if isinstance(op, ops.Structural) else op

        a, b = (
            Region(map(by_id, c.table), c.codes, c.wires, None, c.phase) for c in (first, second)
        )
        return a == b

    def _check(self, routine: Routine) -> None:
        if not all(name in self._routines for name in routine.references):
            raise not_proved(f"{routine.name} runs a routine that is not defined")
        for name in routine.references:
            self._height(name, 2)
        verify_routine(routine, self._routines)

    def add(self, routine: Routine) -> None:
        """Adds a routine under its own name. That changes no meaning, since nothing runs it."""
        if routine.name in self._routines:
            raise not_proved(f"the routine {routine.name} is defined twice")
        limits.ROUTINES.check(len(self._routines) + 1)
        self._check(routine)
        self._routines[routine.name] = routine
        self.defined.append(Define(routine))
        for kinds in self._below:
            self._mark_below(kinds, [routine])
        if self._by_id is not None:
            self._by_id.setdefault(self.id(routine.name), routine.name)

    def define(self, routine: Routine, *, unique: bool = False) -> Routine:
        """Adds a routine, numbering its name if that is taken, and returns it.

        Unless a `unique` copy is asked for, one with the same id is returned instead, if any. Its
        parameters may have other names.
        """
        if (body := routine.body) is not None and 0 in body.spans:
            spans = [span or Reason.REWRITE.span() for span in body.spans]
            body = Region(body.table, body.codes, body.wires, spans, body.phase)
            routine = evolve(routine, body=body)
        if not unique and all(name in self._routines for name in routine.references):
            if self._by_id is None:
                limits.spend(len(self._routines))
                self._by_id = {self.id(name): name for name in reversed(self._routines)}
            own_id = identity.routine_id(routine, {n: self.id(n) for n in routine.references})
            if own_id in self._by_id:
                return self._routines[self._by_id[own_id]]
        name, number = routine.name, 1
        while name in self._routines:
            # The jump keeps the search short when thousands of routines ask for one name.
            name = f"{routine.name}_{number if number < 8 else len(self._routines) + number}"
            number += 1
        self.add(routine if name == routine.name else evolve(routine, name=name))
        return self._routines[name]

    def set_body(self, name: str, body: Region) -> None:
        old = self._routines[name]
        routine = evolve(old, body=body)
        assert old.body is not None
        calls_differ = _calls(old.body) != _calls(body)
        self._check(routine)
        self._routines[name] = routine
        self._program = self._by_id = None
        self._forget_ids_from(name)
        if calls_differ:
            self._runs, self._below = None, {}
        if routine.references != old.references:
            self._heights.clear()
            try:
                self._height(name)
            except BaseException:
                self._routines[name] = old
                self._heights.clear()
                raise

    def _forget_ids_from(self, changed: str) -> None:
        stale = {changed}
        limits.spend(len(self._ids) if changed in self._ids else 0)
        # An id is noted only after those of the routines that it depends on.
        for name in list(self._ids) if changed in self._ids else ():
            if name == changed or not stale.isdisjoint(self._routines[name].references):
                stale.add(name)
                del self._ids[name]

    def runs(self, name: str) -> int:
        """The most times that the roots run a routine."""
        if self._runs is None:
            self._runs = _runs(self.program())
        return self._runs.get(name, 0)

    def phase_matters(self, name: str) -> bool:
        return self._is_below(_OBSERVING_PHASE, name)

    def bars_error(self, name: str) -> bool:
        return self._is_below(_BARRING_ERROR, name)

    def _is_below(self, kinds: _Kinds, name: str) -> bool:
        """Nodes that no root reaches count too. An ancilla scope was proved clean when it was
        defined, and a later step may bring it into the program."""
        if kinds not in self._below:
            self._below[kinds] = set()
            self._mark_below(kinds, self._routines.values())
        return name in self._below[kinds]

    def _mark_below(self, kinds: _Kinds, routines: Iterable[Routine]) -> None:
        found, waiting = self._below[kinds], list[ops.Op]()
        for routine in routines:
            limits.spend(1 + len(routine.ops) // 8)
            waiting += (op for op in routine.ops if isinstance(op, kinds))
        for part in (part for op in waiting for part in op.parts):
            if part.routine not in found:
                found.add(part.routine)
                waiting += self._routines[part.routine].ops
        limits.spend(len(waiting) >> 1)


def _calls(body: Region) -> dict[ops.Op, int]:
    return {op: count for op, count in body.counts.items() if op.parts}


def _runs(program: Program) -> dict[str, int]:
    """With several roots, the runs of all are added up."""
    runs = dict.fromkeys(program.routines, 0) | {root.routine: 1 for root in program.roots}
    for routine in reversed(list(program.routines.values())):
        limits.spend(2 + 2 * len(routine.ops))
        for op, count in _calls(routine.body).items() if routine.body is not None else ():
            assert isinstance(op, ops.Structural)
            limits.spend(len(op.parts) * (1 + (runs[routine.name].bit_length() >> 8)))
            for part, each in zip(op.parts, op.runs(), strict=True):
                runs[part.routine] += runs[routine.name] * count * each
    return runs
