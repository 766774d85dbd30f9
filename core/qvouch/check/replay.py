"""Auditing a chain: every step is checked again, and every stated field is recomputed."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from attrs import evolve

from qvouch import limits
from qvouch.check.derivation import Derivation
from qvouch.check.guarantee import Guarantee, Level, Requirement
from qvouch.check.receipt import Bundle, Receipt, issue
from qvouch.check.verifier import verify
from qvouch.check.workspace import Workspace
from qvouch.errors import InputError, QvouchError, Rejected
from qvouch.ir.program import Program
from qvouch.ir.resources import resources
from qvouch.ir.routine import Routine

REMEDY = "do not rely on this bundle; have the program optimized again"
_FIELD_CODES = {
    "output_graph_id": "WTRN007",
    "semantic_relation": "WTRN002",
    "guarantee": "WTRN002",
    "assumptions": "WTRN002",
    "step_counts": "WTRN003",
    "resource_delta": "WTRN006",
    "policy_id": "WTRN007",
}


def _check_receipt(receipt: Receipt, derivation: Derivation) -> None:
    if receipt.input_graph_id != derivation.source.id:
        raise Rejected("WTRN001", "it starts from another graph than the chain has reached")
    derivation.replay(receipt.evidence)
    found = issue(derivation, receipt.name, receipt.transformation_id, receipt.policy)
    for field, code in _FIELD_CODES.items():
        stated, actual = getattr(receipt, field), getattr(found, field)
        if stated != actual:
            if field == "guarantee" and evolve(stated, error=actual.error) == actual:
                code = "WTRN005"
            cause = f"its {field} is {stated!s:.300}, but its steps give {actual!s:.300}"
            raise Rejected(code, cause)


def replay(
    bundle: Bundle, on_edits: Callable[[Workspace], None] | None = None
) -> Iterator[tuple[Receipt, Program]]:
    """Yields each receipt, once it has been checked, with the program after it."""
    limits.RECEIPTS.check(len(bundle.receipts))
    program, allowance = bundle.source, bundle.allowance()
    verify(program)
    for number, receipt in enumerate(bundle.receipts, 1):
        try:
            with limits.spending(allowance):
                derivation = Derivation(program, on_edits)
                _check_receipt(receipt, derivation)
        except QvouchError as error:
            past_limit = isinstance(error, InputError) and error.code in ("WRGR007", "WTRN008")
            cause = f"receipt {number} ({receipt.name!r}): {error.cause}"
            kind, remedy = (InputError, error.remedy) if past_limit else (Rejected, REMEDY)
            raise kind(error.code, cause, remedy, file=error.file, line=error.line) from None
        program = derivation.program
        yield receipt, program
    check_names(bundle, program)


def _starts(main: Routine) -> dict[tuple[str, str], int]:
    """Where each register starts among the wires of its type, and each parameter's place."""
    starts, ends = {("angle", name): i for i, name in enumerate(main.params)}, Counter[str]()
    for port in main.ports:
        starts[port.type, port.name] = ends[port.type]
        ends[port.type] += port.width
    return starts


def moves_names(first: Program, second: Program, placed: bool = False) -> bool:
    """Whether a name that both programs use has different places in them. Placing qubits, or
    gathering them in one register, takes a name anew, so then only their order is compared."""
    ours, theirs = _starts(first.main), _starts(second.main)
    anew = placed or any(sum(kind == "qubit" for kind, _ in side) == 1 for side in (ours, theirs))
    shared = sorted(ours.keys() & theirs.keys(), key=lambda key: (key[0], ours[key], theirs[key]))
    if any(ours[key] != theirs[key] for key in shared if key[0] != "qubit" or not anew):
        return True
    return any(a[0] == b[0] and theirs[a] > theirs[b] for a, b in pairwise(shared))


def check_names(bundle: Bundle, output: Program) -> None:
    """Relations pair by position and people by name, so renaming twice must not move a name."""
    placed = any(receipt.guarantee.placement for receipt in bundle.receipts)
    if moves_names(bundle.source, output, placed):
        cause = "the output has a register or parameter of the source in another place"
        raise Rejected("WTRN002", cause, REMEDY)


def check_source(source: Program, requirement: Requirement) -> None:
    """A distribution of no results says nothing, so it cannot be required."""
    if requirement.level == Level.DISTRIBUTION and not resources(source).measurements:
        cause = "the program measures nothing, so any other has the same distribution"
        raise Rejected("WTRN002", cause, "add measurements, or require a stronger relation")


def check_result(output: Program, guarantee: Guarantee, requirement: Requirement) -> Guarantee:
    """What may be stated of a checked chain, if its end is what the caller requires."""
    granted = requirement.check(guarantee)
    if requirement.target is not None:
        from qvouch.check.fitness import check_fitness

        check_fitness(output, requirement.target)
    return granted
