"""Running several recipes on one program, and choosing among the results."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from attrs import evolve

from qvouch._version import VERSION
from qvouch.analysis import duration
from qvouch.check.derivation import Derivation
from qvouch.check.receipt import Bundle, issue
from qvouch.errors import InputError, QvouchError
from qvouch.formats.registry import Format
from qvouch.formats.suggest import choices
from qvouch.ir import identity
from qvouch.ir.program import Program
from qvouch.ir.target import Target
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.result import Result, counts

# What can decide, and the entries of a resource vector that stand for it. Ties go by this order.
MEASURES = {
    "gates": "gates",
    "two-qubit": "two_qubit",
    "t": "t_count",
    "depth": "depth",
    "qubits": "qubits",
    "duration": "duration_ns",
}


class Candidate(NamedTuple):
    """A recipe's result, with its resource vector, or its failure."""

    name: str
    recipe: Recipe
    outcome: Result | QvouchError
    vector: Mapping[str, int]

    def record(self) -> dict[str, Any]:
        """JSON data that depends on nothing but the input and the recipe."""
        known = {"name": self.name, "recipe_id": self.recipe.id}
        if isinstance(self.outcome, QvouchError):
            return known | {"code": self.outcome.code}
        reached = {"output_graph_id": self.outcome.program.id, "relation": self.outcome.relation}
        return known | reached | {"verified": self.outcome.verified, "resources": self.vector}


class Plan(NamedTuple):
    """`result` is the chosen candidate's, with one more receipt that records the choice."""

    candidates: tuple[Candidate, ...]
    chosen: str
    result: Result


def _vector(result: Result, target: Target | None) -> dict[str, int]:
    vector, body = counts(result.after), result.program.main.body
    placement = result.guarantee.placement
    if placement is not None and body is not None:
        # The register reaches to the highest wire, and may have idle ones below that.
        used = {*placement.initial, *body.wires}
        vector["qubits"] = sum(wire < placement.wires for wire in used)
    if target is not None and target.durations and body is not None:
        time: Fraction = duration(body, target, result.program.routines)
        vector["duration_ns"] = round(time)
    return vector


def _check_request(recipes: Mapping[str, Recipe], by: str, choose: str | None) -> None:
    if by not in MEASURES:
        raise InputError("PLAN001", f"there is no measure {by!r}", choices(by, MEASURES))
    if choose is not None and choose not in recipes:
        raise InputError("PLAN001", f"there is no candidate {choose!r}", choices(choose, recipes))
    targets = [recipe.requirement.target for recipe in recipes.values()]
    if by == "duration" and not all(target and target.durations for target in targets):
        cause = "there are no durations to choose by"
        raise InputError("PLAN001", cause, "give a --target that has them")


def plan(
    source: Program,
    recipes: Mapping[str, Recipe],
    format: Format | None,
    by: str,
    choose: str | None = None,
    *,
    progress: bool = False,
) -> Plan:
    """Chooses the least by one measure, unless `choose` names one. The first wins a tie, and a
    proved result beats any that is not. After Ctrl-C, no further recipe is started."""
    _check_request(recipes, by, choose)
    candidates = []
    for name, recipe in recipes.items():
        try:
            result = recipe.run(source, format, progress=progress)
            vector = _vector(result, recipe.requirement.target)
        except QvouchError as error:
            candidates.append(Candidate(name, recipe, error, {}))
            continue
        candidates.append(Candidate(name, recipe, result, vector))
        if result.interrupted:
            choose = choose if any(each.name == choose for each in candidates) else None
            break

    def rank(candidate: Candidate) -> tuple[int, ...]:
        if isinstance(candidate.outcome, QvouchError):
            return (2,)
        fields = (MEASURES[by], *MEASURES.values())
        return (not candidate.outcome.verified, *(candidate.vector.get(f, 0) for f in fields))

    best = min((each for each in candidates if choose in (None, each.name)), key=rank)
    if isinstance(best.outcome, QvouchError):
        raise best.outcome
    records = [each.record() for each in candidates]
    policy = {"by": "name" if choose else by, "chosen": best.name, "candidates": records}
    planner = identity.digest("pass", ["plan", VERSION])
    receipt = issue(Derivation(best.outcome.program), "plan", planner, policy)
    bundle = Bundle(source, (*best.outcome.receipts, receipt))
    return Plan(tuple(candidates), best.name, evolve(best.outcome, bundle=bundle))
