"""What a step, a receipt or a chain guarantees, and what a caller requires."""

from __future__ import annotations

import math
from enum import IntEnum
from fractions import Fraction

from attrs import evolve, frozen

from qvouch import limits
from qvouch.errors import Rejected
from qvouch.ir.target import Target


class Level(IntEnum):
    """Each implies the next."""

    EXACT = 0
    GLOBAL_PHASE = 1
    BASIS = 2
    DISTRIBUTION = 3
    RESOURCE_ONLY = 4

    @property
    def option(self) -> str:
        """Its spelling in `--require`."""
        return self.name.lower().replace("_", "-")


_RELATIONS = {
    Level.EXACT: "ExactEquivalent",
    Level.GLOBAL_PHASE: "EquivalentUpToGlobalPhase",
    Level.BASIS: "BasisEquivalent",
    Level.DISTRIBUTION: "MeasurementDistributionEquivalent",
    Level.RESOURCE_ONLY: "ResourceOnly",
}


def rounded_up(error: Fraction) -> float:
    nearest = float(min(error, Fraction(10**300)))
    return nearest if nearest >= error else math.nextafter(nearest, math.inf)


@frozen
class Placement:
    """Input qubit i enters the output on wire `initial[i]` and leaves it on wire `final[i]`.

    The output has `wires` qubits. Added ancillas count as further input qubits.
    """

    initial: tuple[int, ...]
    final: tuple[int, ...]
    wires: int

    @property
    def is_identity(self) -> bool:
        in_place = self.initial == self.final == tuple(range(len(self.initial)))
        return in_place and self.wires == len(self.initial)

    def widened(self, ancillas: int) -> Placement:
        limits.WIRES.check(len(self.initial) + ancillas)
        added = tuple(range(self.wires, self.wires + ancillas))
        return Placement(self.initial + added, self.final + added, self.wires + ancillas)

    def then(self, later: Placement) -> Placement:
        initial = tuple(later.initial[wire] for wire in self.initial)
        return Placement(initial, tuple(later.final[wire] for wire in self.final), later.wires)


@frozen
class Guarantee:
    """`target` is the id of the target that a placement was made for. `ancillas` counts qubits
    added to the root, which must be given at zero."""

    level: Level = Level.EXACT
    error: Fraction = Fraction(0)
    placement: Placement | None = None
    target: str | None = None
    ancillas: int = 0
    verified: bool = True

    def then(self, later: Guarantee) -> Guarantee:
        limits.spend(len(self.placement.initial) // 8 if self.placement else 0)
        error = self.error + later.error
        limits.NUMBER_BITS.check(max(map(int.bit_length, error.as_integer_ratio())))
        placement = self.placement.widened(later.ancillas) if self.placement else later.placement
        if self.placement and placement and later.placement:
            placement = placement.then(later.placement)
        return Guarantee(
            max(self.level, later.level),
            error,
            placement,
            later.target or self.target,
            self.ancillas + later.ancillas,
            self.verified and later.verified,
        )

    @property
    def relation(self) -> str:
        # The two special relations speak of operators, which a weaker level does not preserve.
        if self.level <= Level.GLOBAL_PHASE and self.placement is not None:
            return "RefinesTargetRequirements"
        if self.level <= Level.GLOBAL_PHASE and self.error:
            return "ApproximateWithin"
        return _RELATIONS[self.level]

    @property
    def error_bound(self) -> float:
        return rounded_up(self.error) if self.error else 0


@frozen
class Requirement:
    level: Level = Level.GLOBAL_PHASE
    error_budget: Fraction = Fraction(0)
    target: Target | None = None
    allow_unverified: bool = False

    def _granted(self, guarantee: Guarantee) -> Guarantee:
        """Without a target no fitness is checked, so the relation must not speak of one."""
        if self.target is not None:
            if guarantee.target not in (None, self.target.id):
                cause = f"the program was compiled for another target than {self.target.name!r}"
                raise Rejected("WTRN007", cause, "use the target that it was compiled for")
            return guarantee
        if guarantee.placement is None or guarantee.placement.is_identity:
            return evolve(guarantee, placement=None, target=None)
        if self.level < Level.DISTRIBUTION:
            cause = "the qubits were placed for a target, and no target is required"
            raise Rejected("WTRN007", cause, "name the target with --target")
        return evolve(guarantee, level=max(guarantee.level, Level.DISTRIBUTION), target=None)

    def check(self, guarantee: Guarantee) -> Guarantee:
        """Returns what may be stated, once the final graph is found fit for the target."""
        if guarantee.level > self.level:
            cause = f"{_RELATIONS[guarantee.level]} is weaker than {_RELATIONS[self.level]}"
            remedy = f"if that is enough, use --require {guarantee.level.option}"
            raise Rejected("WTRN004", f"{cause}, which is required", remedy)
        if guarantee.error > self.error_budget:
            budget = float(self.error_budget)
            cause = f"an error of {guarantee.error_bound:.3g} exceeds the budget of {budget:.3g}"
            raise Rejected("WTRN005", cause, "if that error is acceptable, raise --error-budget")
        if not guarantee.verified and not self.allow_unverified:
            cause = "the chain is unverified: a step rests on tests or provenance, not on a proof"
            raise Rejected("WTRN003", cause, "to accept it all the same, use --allow-unverified")
        return self._granted(guarantee)
