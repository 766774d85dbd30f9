"""The one way to change a program. `optimize` and `audit` both go through it."""

from collections import Counter
from collections.abc import Callable, Iterable

from attrs import evolve

from qvouch import limits
from qvouch.check import rulebook
from qvouch.check.evidence import Define, Edits, Meet, Section, Transform, not_proved
from qvouch.check.guarantee import Guarantee
from qvouch.check.table import RoutineTable
from qvouch.check.verifier import verify
from qvouch.check.workspace import Workspace
from qvouch.ir.program import ASSERTED, Program


class Derivation:
    """The steps of one pass so far, from a verified program, and what they guarantee.

    `on_edits`, if given, sees each workspace as it is committed.
    """

    def __init__(self, source: Program, on_edits: Callable[[Workspace], None] | None = None):
        self.source = source
        self.table = RoutineTable(source)
        self.guarantee = Guarantee()
        self.sections: list[Section] = []
        self.step_counts: Counter[str] = Counter()
        # Those of programs that the steps pass through, beyond the first and the last.
        self.assumptions: set[str] = set()
        self._on_edits = on_edits
        self._open: Workspace | None = None

    @property
    def program(self) -> Program:
        return self.table.program()

    def edit(self, name: str) -> Workspace:
        """Opens a routine. Only the one opened last can be committed."""
        self._open = Workspace(self.table, name)
        return self._open

    def commit(self, workspace: Workspace) -> None:
        if workspace is not self._open:
            raise not_proved("the program changed while a routine was open for editing")
        self._open = None
        if not workspace.claims:
            return
        guarantee = workspace.guarantee()
        # Routines that were defined since a verdict may run this one.
        for verdict in workspace.verdicts:
            workspace.check_allowed(verdict)
        self.table.set_body(workspace.routine.name, workspace.region())
        self.sections += [*self.table.defined, workspace.edits()]
        self.table.defined.clear()
        self.guarantee = self.guarantee.then(guarantee)
        self.step_counts += workspace.step_counts()
        if self._on_edits is not None:
            self._on_edits(workspace)

    def transform(self, step: Transform, admit: Callable[[Guarantee], None] | None = None) -> None:
        """Applies a rule to the whole program, and forgets routines that nothing runs."""
        self._open = None
        verify(self.program)
        # Rules about a program may go through each of its wires.
        routines = self.program.routines.values()
        limits.spend(sum(100 + (each.qubit_count + each.bit_count) // 4 for each in routines))
        program, guarantee, evidence = rulebook.rewrite_program(step, self.program)
        verify(program)
        if admit is not None:
            admit(guarantee)
        self.table = RoutineTable(program)
        self.sections.append(step)
        self.guarantee = self.guarantee.then(guarantee)
        self.step_counts[evidence] += 1

    def meet(self, other: "Derivation") -> None:
        """Goes on from the verified source of a derivation that has reached the same graph."""
        self._open, back = None, other.guarantee
        verify(self.program)
        if other.program.id != self.program.id:
            raise not_proved("the two programs were not brought to the same graph")
        if other.step_counts["placement"] or any(isinstance(s, Meet) for s in other.sections):
            raise not_proved("a placement or another meeting cannot be run backwards")
        # Both sides put added ancillas last, so the other's are the last of those added here.
        if back.ancillas > (0 if self.guarantee.placement else self.guarantee.ancillas):
            raise not_proved("the other program was given ancillas that this one was not")
        self.assumptions |= {*self.program.assumptions, *other.source.assumptions}
        if ASSERTED in other.source.assumptions:  # and the source's author may never have seen it
            self.assumptions.add(f"in the program that the chain meets, {ASSERTED}")
        self.table = RoutineTable(other.source)
        self.sections.append(Meet(other.source, tuple(other.sections)))
        ancillas = self.guarantee.ancillas - back.ancillas
        self.guarantee = evolve(self.guarantee.then(back), ancillas=ancillas)
        self.step_counts += other.step_counts

    def replay(self, sections: Iterable[Section]) -> None:
        for section in sections:
            if isinstance(section, Define):
                self.table.add(section.routine)
            elif isinstance(section, Edits):
                workspace = self.edit(section.routine)
                workspace.replay(section.claims, section.log)
                self.commit(workspace)
            elif isinstance(section, Meet):
                verify(section.program)
                other = Derivation(section.program)
                other.replay(section.sections)
                self.meet(other)
            else:
                self.transform(section)
