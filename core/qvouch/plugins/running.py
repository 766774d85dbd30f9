"""Running one pass: it ends in a receipt, or fails and has changed nothing."""

import traceback
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from qvouch.check.ancillas import UnprovedAncilla
from qvouch.check.derivation import Derivation
from qvouch.check.guarantee import Guarantee
from qvouch.check.receipt import Receipt, issue
from qvouch.errors import InputError, QvouchError, Rejected
from qvouch.ir.ops import AncillaScope
from qvouch.ir.program import Program
from qvouch.plugins.passes import Pass
from qvouch.plugins.program_editor import ProgramEditor
from qvouch.plugins.settings import Session, Settings, Unproved

__all__ = ["Outcome", "Settings", "run_pass"]

CORE = Path(__file__).parents[1]
# A malformed graph is bad input when it is read, and the pass's fault when a pass made it.
MALFORMED = ("WRGR001", "WRGR002", "WRGR003", "WRGR004", "WRGR005", "WRGR006", "EXPR")


class Outcome(NamedTuple):
    program: Program
    receipt: Receipt
    notes: tuple[str, ...]


def _as_data(value: Any) -> Any:
    if attrs.has(type(value)):
        value = attrs.asdict(value, recurse=False)
    if isinstance(value, dict):
        return {str(key): _as_data(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_as_data, value), key=repr)
    if isinstance(value, list | tuple):
        return [_as_data(item) for item in value]
    # Floats are kept as text, since JSON writers disagree on how to spell them.
    return value if value is None or type(value) in (bool, int, str) else str(value)


def _policy(options: Any, settings: Settings) -> Any:
    wanted = settings.requirement
    policy = {
        "options": {} if options is None else options,
        "seed": settings.seed,
        "cost": settings.cost,
        "gate_set": settings.gate_set,
        "require": wanted.level.option,
        "error_budget": float(wanted.error_budget),
    }
    return _as_data(policy)


def _below_ancilla_scopes(program: Program) -> frozenset[str]:
    below: set[str] = set()
    for routine in reversed(list(program.routines.values())):
        for op in routine.ops:
            if routine.name in below or isinstance(op, AncillaScope):
                below.update(part.routine for part in op.parts)
    return frozenset(below)


def _blamed(pass_: Pass, error: BaseException) -> QvouchError:
    """The failure, placed at the last line of the pass's own file, or else of any plugin."""
    frames: list[tuple[str | None, int | None]] = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not Path(frame.f_code.co_filename).is_relative_to(CORE)
    ]
    home = getattr(getattr(pass_.function, "__code__", None), "co_filename", None)
    place = ([f for f in frames if f[0] == home] or frames or [(None, None)])[-1]
    if not isinstance(error, QvouchError):
        cause = f"pass {pass_.name!r} raised {type(error).__name__}: {error}"
        return Rejected("PLUG011", cause, "correct the pass, or leave it out").at(*place)
    if isinstance(error, InputError) and not error.code.startswith(MALFORMED):
        return error
    cause = f"pass {pass_.name!r}: {error.cause}"
    blamed = Rejected(error.code, cause, error.remedy, detail=error.detail)
    return blamed.at(*place) if error.file is None else blamed.at(error.file, error.line)


def run_pass(
    pass_: Pass,
    program: Program,
    options: Any = None,
    settings: Settings | None = None,
    so_far: Guarantee | None = None,
    unproved: Unproved = None,
) -> Outcome:
    """`program` has been verified, and `so_far` is what the chain up to it guarantees."""
    settings, so_far = settings or Settings(), so_far or Guarantee()

    def attempt(skipped: frozenset[str]) -> Outcome:
        session = Session(Derivation(program), settings, so_far, unproved, skipped)
        chosen = pass_.options() if options is None and pass_.options is not None else options
        ProgramEditor(session).run(pass_, chosen)
        receipt = issue(session.derivation, pass_.name, pass_.id, _policy(chosen, settings))
        session.admit(Guarantee())
        return Outcome(session.derivation.program, receipt, tuple(session.notes))

    try:
        try:
            return attempt(frozenset())
        except UnprovedAncilla:
            # The edits were right, but hid the form by which an ancilla is seen to end at zero.
            return attempt(_below_ancilla_scopes(program))
    except (MemoryError, BrokenPipeError):
        raise
    except (Exception, SystemExit) as error:
        raise _blamed(pass_, error) from error
