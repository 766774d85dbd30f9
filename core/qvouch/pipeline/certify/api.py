"""The three verdicts: a bundle, a witness, or the place where the search stuck."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from qvouch._version import VERSION
from qvouch.check.derivation import Derivation
from qvouch.check.guarantee import Level, Requirement
from qvouch.check.receipt import Bundle, issue
from qvouch.check.replay import check_source
from qvouch.check.verifier import verify
from qvouch.errors import Different, InputError, Rejected, Undecided
from qvouch.formats.files import PathLike, write_files
from qvouch.formats.registry import load
from qvouch.formats.requirements import parse_budget, parse_level
from qvouch.ir.identity import digest
from qvouch.ir.program import Program
from qvouch.ir.resources import resources
from qvouch.pipeline.certify import forms
from qvouch.pipeline.certify.fronts import Stuck
from qvouch.pipeline.certify.search import attempts, check_names
from qvouch.pipeline.result import Result, check_bundle_path
from qvouch.plugins.explaining import place_text
from qvouch.plugins.registry import plugin_list

# A program this small simulates at once, and one this wide is not simulated at all.
QUICK_QUBITS, QUICK_NODES = 10, 500
WIDE_QUBITS = 22


def certify(
    first: Program | PathLike,
    second: Program | PathLike,
    *,
    require: str = "global-phase",
    error_budget: float | Fraction = 0,
    loop_bound: int | None = None,
    plugins: Iterable[object] = (),
    receipts: PathLike | None = None,
) -> Result:
    """Proves two programs equivalent, and gives the bundle from the first to the second.

    Raises Rejected, with a `witness`, if they are seen to differ, and otherwise Undecided.
    The bundle is also written to `receipts`, if that is given. `plugins` may provide formats.
    """
    wanted = Requirement(parse_level(require), parse_budget(error_budget))
    if wanted.level == Level.RESOURCE_ONLY:
        cause = "resource-only claims nothing, so there is nothing to certify"
        raise InputError("CONF002", cause, "require exact, global-phase, basis or distribution")
    if receipts is not None:
        check_bundle_path(receipts, first, second)
    plugins = plugin_list(plugins)
    programs = (_program(first, loop_bound, plugins), _program(second, loop_bound, plugins))
    try:
        check_source(programs[0], wanted)
    except Rejected as refusal:
        raise InputError(refusal.code, refusal.cause, refusal.remedy) from None
    try:
        check_names(*programs)
    except Stuck as stuck:
        raise _undecided(stuck, programs, "declare them in the same order") from None
    derivation = _search(programs, wanted)
    policy = {"require": wanted.level.option, "error_budget": str(float(wanted.error_budget))}
    receipt = issue(derivation, "certify", digest("pass", ["certify", VERSION]), policy)
    result = Result(programs[1], Bundle(programs[0], (receipt,)), receipt.guarantee)
    if receipts is not None:
        from qvouch.formats.bundle import write_bundle

        write_files({receipts: write_bundle(result.bundle)})
    return result


def _program(given: Program | PathLike, loop_bound: int | None, plugins: list[object]) -> Program:
    if not isinstance(given, Program):
        return load(given, loop_bound=loop_bound, plugins=plugins)
    verify(given)
    return given


def _search(programs: tuple[Program, Program], wanted: Requirement) -> Derivation:
    """A witness is looked for last, unless that costs less than the tries that are left."""
    qubits = max(resources(program).qubits for program in programs)
    nodes = max(sum(len(r.body or ()) for r in program.routines.values()) for program in programs)
    tries_first = None
    if qubits <= QUICK_QUBITS and nodes <= QUICK_NODES:
        tries_first = 1
    elif qubits > WIDE_QUBITS and not wanted.error_budget:
        tries_first = 2
    tries, stuck = 0, None
    for tries, outcome in enumerate(attempts(*programs, wanted), 1):
        if isinstance(outcome, Derivation):
            return outcome
        stuck = outcome
        if tries == tries_first:
            _refute(stuck, programs, wanted)
    assert stuck is not None
    if tries_first is None or tries < tries_first:
        _refute(stuck, programs, wanted)
    raise _undecided(stuck, programs, stuck.remedy or _remedy(programs, wanted))


def _refute(stuck: Stuck, programs: tuple[Program, Program], wanted: Requirement) -> None:
    from qvouch.pipeline.certify.witness import find_witness

    witness = find_witness(*programs, wanted)
    if witness is not None:
        cause = f"the programs are different: {witness.summary}"
        error = Different(
            "CERT001", cause, detail="\n".join([witness.text, *_places(stuck, programs)])
        )
        error.witness = witness.data
        raise error


def _remedy(programs: tuple[Program, Program], wanted: Requirement) -> str:
    remedies = []
    inexact = any(forms.uses(p, lambda op: any(a.rational for a in op.params)) for p in programs)
    if inexact:
        budget = "a larger --error-budget" if wanted.error_budget else "--error-budget 1e-6"
        remedies.append(f"decimal angles may need {budget}")
    if wanted.level < Level.BASIS and forms.uses(programs[0], lambda op: op.name == "measure"):
        remedies.append("gates dropped before a measurement need --require basis")
    remedies.append("certify a compiler's stages one at a time")
    return "; ".join(remedies)


def _places(stuck: Stuck, programs: tuple[Program, Program]) -> list[str]:
    lines = []
    for side, role in enumerate(("first", "second")):
        span, nodes = stuck.spans[side], stuck.nodes[side]
        place = f" at {place_text(programs[side], span)}" if span else ""
        if span or nodes:
            lines.append(f"  stuck in the {role}{place}{': ' if nodes else ''}{nodes}")
    return lines


def _undecided(stuck: Stuck, programs: tuple[Program, Program], remedy: str) -> Undecided:
    cause = f"neither proved nor seen to differ: {stuck.reason}"
    error = Undecided("CERT002", cause, remedy, detail="\n".join(_places(stuck, programs)))
    side = 0 if stuck.spans[0] & 0xFFFFFFFF else 1
    programs[side].locate(error, stuck.spans[side])
    return error
