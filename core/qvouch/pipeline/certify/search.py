"""Tries one common form after another, from the most structure kept to the least."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from qvouch.check.derivation import Derivation
from qvouch.check.guarantee import Guarantee, Level, Requirement
from qvouch.check.replay import moves_names
from qvouch.errors import InputError, Rejected
from qvouch.ir.ops import Gate
from qvouch.ir.program import Program
from qvouch.ir.routine import Port, Routine
from qvouch.pipeline.certify import forms
from qvouch.pipeline.certify.fronts import STEP_WORK, Stuck, Work
from qvouch.pipeline.certify.matching import Matcher
from qvouch.plugins.program_editor import ProgramEditor
from qvouch.plugins.settings import Session, Settings

_Editors = tuple[ProgramEditor, ProgramEditor]


class _Strategy(NamedTuple):
    forms: tuple[Callable[[ProgramEditor], None], ...]
    sweeps: bool = False


def _strategies(first: Program, second: Program, wanted: Requirement) -> Iterator[_Strategy]:
    """Those that give the strongest relation come first."""
    yield _Strategy(())
    yield _Strategy((forms.unfold,))
    lowered = (forms.unfold, forms.split_wide_gates)
    sweeps = wanted.error_budget > 0
    if sweeps or any(
        forms.uses(p, lambda op: type(op) is Gate and op.qubit_count > 2) for p in (first, second)
    ):
        yield _Strategy(lowered, sweeps)
    yield _Strategy((forms.unfold, forms.simplify))
    yield _Strategy((*lowered, forms.simplify), sweeps)
    if wanted.level >= Level.BASIS:
        yield _Strategy((forms.unfold, forms.drop_diagonals, forms.split_wide_gates), sweeps)
        yield _Strategy(
            (forms.unfold, forms.simplify, forms.drop_unseen, forms.split_wide_gates), sweeps
        )


def _shape(routine: Routine) -> tuple[int, int, int]:
    return routine.qubit_count, routine.bit_count, len(routine.params)


def check_names(first: Program, second: Program) -> None:
    """Wires and parameters are paired by position, unless their names say otherwise."""
    if moves_names(first, second):
        raise Stuck("the programs declare a register or parameter in different places")
    if len(first.roots) > 1 or len(second.roots) > 1:
        raise Stuck("a program has more than one root")


def _rename(editors: _Editors) -> None:
    first, second = (editor.program.main for editor in editors)
    if (first.wire_ports, first.params) == (second.wire_ports, second.params):
        return
    taken = {name for r in (first, second) for name in (*r.params, *(p.name for p in r.ports))}
    prefix = "#" + max(taken, key=len, default="")
    ports = [Port(f"{prefix}q", first.qubit_count), Port(f"{prefix}c", first.bit_count, "bit")]
    params = [f"{prefix}{number}" for number in range(len(first.params))]
    for editor in editors:
        editor.apply("rename-registers", ports=ports, params=params)


def _finish(editors: _Editors) -> None:
    """The bodies are the same. Names, declarations and phases may still differ."""

    def on_both(rule: str) -> Callable[[_Editors], None]:
        def apply(editors: _Editors) -> None:
            for editor in editors:
                forms.try_rule(editor, rule)

        return apply

    for step in (
        on_both("erase-declarations"),
        _rename,
        on_both("drop-phase"),
        on_both("drop-diagonals"),
    ):
        if editors[0].program.id == editors[1].program.id:
            return
        step(editors)
    if editors[0].program.id != editors[1].program.id:
        raise Stuck("the gates match, but a phase or a declaration differs")


def attempts(first: Program, second: Program, wanted: Requirement) -> Iterator[Derivation | Stuck]:
    """After each try, a derivation from the first to the second, or the best clue so far."""
    work, tried = Work(), set[tuple[str, str, bool]]()
    stuck: Stuck | None = None
    for strategy in _strategies(first, second, wanted):
        sessions = [Session(Derivation(p), Settings(wanted), Guarantee()) for p in (first, second)]
        editors = (ProgramEditor(sessions[0]), ProgramEditor(sessions[1]))
        try:
            for editor, form in product(editors, strategy.forms):
                form(editor)
                size = sum(len(routine.body or ()) for routine in editor.routines.values())
                work.spend(STEP_WORK + size // 8)
            reached = (editors[0].program.id, editors[1].program.id, strategy.sweeps)
            if reached not in tried:
                tried.add(reached)
                _match(editors, work, strategy, wanted)
                yield _joined(sessions[0].derivation, sessions[1].derivation, wanted)
                return
        except Stuck as failure:
            # Simplifying moves gates around, so a place after that says less.
            stuck = stuck if stuck and forms.simplify in strategy.forms else failure
        except (Rejected, InputError) as error:
            if stuck is None or work.left < 0:
                clue = (stuck.spans, stuck.nodes) if stuck else ((0, 0), ("", ""))
                stuck = Stuck(error.cause, *clue, error.remedy)
        if stuck is not None:
            yield stuck
        if work.left < 0:
            return


def _match(editors: _Editors, work: Work, strategy: _Strategy, wanted: Requirement) -> None:
    first, second = (editor.program.main for editor in editors)
    if _shape(first) != _shape(second):
        shapes = (
            "{} qubits, {} bits and {} parameters".format(*_shape(r)) for r in (first, second)
        )
        raise Stuck("the first program has {}, and the second {}".format(*shapes))
    if editors[0].program.id != editors[1].program.id:
        matcher = Matcher(editors, work, strategy.sweeps, wanted.level >= Level.BASIS)
        matcher.match((first.name, second.name))
        _finish(editors)


def _joined(forward: Derivation, backward: Derivation, wanted: Requirement) -> Derivation:
    if backward.sections:
        forward.meet(backward)
    wanted.check(forward.guarantee)
    return forward
