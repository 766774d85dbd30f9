"""Auditing a bundle, and tying files to the ends of its chain. No plugin is imported."""

import os
from fractions import Fraction
from pathlib import Path

from attrs import frozen

from qvouch import limits
from qvouch.check.guarantee import Guarantee, Requirement
from qvouch.check.receipt import Bundle
from qvouch.check.replay import check_result, check_source, replay
from qvouch.errors import InputError, QvouchError, Rejected
from qvouch.formats.bundle import read_bundle
from qvouch.formats.chain import CheckedChain
from qvouch.formats.files import PathLike, read_bytes, read_text
from qvouch.formats.graph import read_graph
from qvouch.formats.requirements import parse_budget, parse_level
from qvouch.ir.program import Program
from qvouch.ir.target import Target


@frozen(eq=False)
class Audit(CheckedChain):
    """An audit that passed. `source_bound` and `output_bound` say whether a program that the
    caller gave was found to be that end of the chain."""

    source_bound: bool
    output_bound: bool

    @property
    def ok(self) -> bool:
        return True


def _read(given: PathLike | Program, loop_bound: int | None) -> Program:
    from qvouch.formats.qasm import read_qasm

    if isinstance(given, Program):
        return given
    path = Path(given)
    try:
        if path.suffix.lower() == ".qvg":
            return read_graph(read_bytes(path))
        if path.suffix.lower().partition(":")[0] == ".py":
            remedy = "convert it to a .qvg file yourself, if you trust it, and give that"
            raise InputError("FILE004", "an audit runs no code, so it reads no Python", remedy)
        return read_qasm(read_text(path), name=str(path), folder=path.parent, loop_bound=loop_bound)
    except QvouchError as error:
        raise error.at(str(path)) from None


def _tie(given: PathLike | Program | None, end: Program, role: str, loop_bound: int | None) -> bool:
    if given is None:
        return False
    found = _read(given, end.loop_bound if loop_bound is None else loop_bound).id
    if found != end.id:
        cause = f"this is not the bundle's {role}: its id is {found[:16]}, not {end.id[:16]}"
        remedy = "it was edited, or belongs to another run; do not rely on this bundle for it"
        file = None if isinstance(given, Program) else os.fspath(given)
        raise Rejected("WTRN001" if role == "source" else "WTRN007", cause, remedy, file=file)
    return True


def audit(
    bundle: PathLike | bytes | Bundle,
    *,
    source: PathLike | Program | None = None,
    output: PathLike | Program | None = None,
    require: str = "global-phase",
    error_budget: float | Fraction = 0,
    target: PathLike | Target | None = None,
    loop_bound: int | None = None,
    allow_unverified: bool = False,
) -> Audit:
    """Replays every step of a bundle. Raises Rejected unless the chain gives what is required."""
    if target is not None and not isinstance(target, Target):
        from qvouch.formats.target import load_target

        target = load_target(target)
    level, budget = parse_level(require), parse_budget(error_budget)
    requirement = Requirement(level, budget, target, allow_unverified)
    file = None if isinstance(bundle, Bundle | bytes) else os.fspath(bundle)
    try:
        if not isinstance(bundle, Bundle):
            bundle = read_bundle(bundle if isinstance(bundle, bytes) else read_bytes(bundle))
        source_bound = _tie(source, bundle.source, "source", loop_bound)
        program, guarantee = bundle.source, Guarantee()
        for receipt, reached in replay(bundle):
            program, guarantee = reached, guarantee.then(receipt.guarantee)
        with limits.spending(bundle.allowance()):
            check_source(bundle.source, requirement)
            guarantee = check_result(program, guarantee, requirement)
    except QvouchError as error:
        raise error.at(file) from None
    return Audit(
        program, bundle, guarantee, source_bound, _tie(output, program, "output", loop_bound)
    )
