"""Auditing a chain: every step is checked again, and every stated field is recomputed."""

from collections.abc import Callable, Iterator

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
    check_names(bundle.source, program)


def reorders_names(first: Program, second: Program) -> bool:
    """Whether registers or parameters that both programs name come in different orders."""
    ours, theirs = (
        [*((port.type, port.name) for port in main.wire_ports), *main.params]
        for main in (first.main, second.main)
    )
    shared = set(ours) & set(theirs)
    return [name for name in ours if name in shared] != [name for name in theirs if name in shared]


def check_names(source: Program, output: Program) -> None:
    """Relations pair by position and people by name, so renaming twice must not exchange two."""
    if reorders_names(source, output):
        cause = "the output has the source's registers or parameters in another order"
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
