"""The data of a proof. A receipt's evidence is a list of sections, replayed in order."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from qvouch.errors import Rejected
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Circuit
from qvouch.ir.program import Program
from qvouch.ir.routine import Routine

EvidenceKind: TypeAlias = Literal[
    "rule", "phase-polynomial", "frame", "numeric", "intrinsic", "test", "provenance", "none"
]


def not_proved(cause: str) -> Rejected:
    return Rejected("WTRN003", cause)


@frozen(cache_hash=True)
class Equation:
    """Two circuits of standard gates, said to be equal for all values of their symbols."""

    before: Circuit
    after: Circuit


@frozen(eq=False)
class Claim:
    """That a window may be replaced by `after`. The first step that uses it supplies the window,
    whose wires are numbered by first use, idle edges last; later ones must have the same window.

    `sources` gives, for each node of `after`, the window's node that it came from, or -1.
    """

    evidence: EvidenceKind
    node_count: int
    idle_count: int
    after: Circuit
    sources: memoryview
    # The error charged for each use. While a claim is being made, None asks the checker for it.
    error: Fraction | None = Fraction(0)
    # A rule's name, which is for people, or the intrinsic's.
    name: str = ""
    # rule: the window and `after` are the equation's sides with `bindings` substituted.
    equation: Equation | None = None
    bindings: Mapping[str, Angle] = field(factory=dict)
    # intrinsic: JSON data. In reverse, the rule takes `after` to the window.
    arguments: Mapping[str, Any] = field(factory=dict)
    reverse: bool = False
    # frame: merged angles this close to a multiple of pi/2 are rounded to it.
    snap: Fraction = Fraction(0)
    # frame: the phase is found too, by running both sides on one state.
    exact: bool = False


@frozen(eq=False)
class Define:
    """Adds a routine that nothing runs yet."""

    routine: Routine


@frozen(eq=False)
class Edits:
    """Steps in one routine's body, whose nodes are numbered in canonical order; inserted nodes take
    the next numbers. For each step the log has its claim, its argument, the window's nodes, and a
    wire and the preceding node (or -1) for each idle edge. Claims are numbered by first use."""

    routine: str
    claims: tuple[Claim, ...]
    log: memoryview


@frozen(eq=False)
class Transform:
    """One use of a rule about the whole program. Its arguments are JSON data."""

    rule: str
    circuits: tuple[Circuit, ...] = ()
    arguments: Mapping[str, Any] = field(factory=dict)


@frozen(eq=False)
class Meet:
    """Steps that take another program to the graph reached so far. Every relation is symmetric, so
    the chain goes on from that other program. Its sections hold no Meet."""

    program: Program
    sections: tuple["Section", ...]


Section: TypeAlias = Define | Edits | Transform | Meet
