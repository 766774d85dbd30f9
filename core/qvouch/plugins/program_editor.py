"""What a pass holds while it works on a whole program."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from qvouch.check.evidence import Transform
from qvouch.ir.circuit import Circuit
from qvouch.ir.identity import plain
from qvouch.ir.program import Program
from qvouch.plugins.editor import Editor
from qvouch.plugins.passes import Pass
from qvouch.plugins.settings import BaseEditor


class ProgramEditor(BaseEditor):
    @property
    def program(self) -> Program:
        """The program as it now stands, without the edits of a routine that is still open."""
        return self._session.derivation.program

    @property
    def error_left(self) -> Fraction:
        """What is left of the run's error budget."""
        return self._session.settings.requirement.error_budget - self._session.so_far.error

    def runs(self, routine: str) -> int:
        """The most times that a routine runs."""
        return self._session.derivation.table.runs(routine)

    @contextmanager
    def edit(self, routine: str) -> Iterator[Editor]:
        """Opens one routine at a time. Its edits are kept if the block ends without an error,
        unless they would hide why an ancilla scope is clean."""
        workspace = self._session.derivation.edit(routine)
        yield Editor(self._session, workspace)
        if routine not in self._session.skipped:
            self._session.derivation.commit(workspace)

    def apply(self, intrinsic: str, /, *circuits: Circuit, **arguments: Any) -> None:
        """Applies an intrinsic rule about the whole program, or raises Rejected."""
        step = Transform(intrinsic, circuits, plain(arguments))
        self._session.derivation.transform(step, self._session.admit)

    def run(self, other: Pass, options: Any = None) -> None:
        """Runs another pass as a part of this one."""
        if other.scope == "program":
            other(self, options)
            return
        for name, routine in self.program.routines.items():
            has_wires = routine.qubit_count + routine.bit_count > 0
            if routine.body is not None and has_wires and name not in self._session.skipped:
                with self.edit(name) as editor:
                    other(editor, options)
