"""Each condition on a claim, a log or a requirement, alone."""

from fractions import Fraction

import pytest
from attrs import evolve
from building import program, routine
from hostile import SMALL, claim, edit, whole

from qvouch import Angle, Circuit, QvouchError, Target, limits, ops
from qvouch import gates as g
from qvouch._kernels import lib
from qvouch.check import solver
from qvouch.check.derivation import Derivation
from qvouch.check.evidence import Define, Equation
from qvouch.check.guarantee import Guarantee, Level, Placement, Requirement
from qvouch.check.workspace import accepted
from qvouch.formats.requirements import parse_budget
from qvouch.ir.circuit import frozen_array

A = Angle.symbol("a")
SAME = claim("frame", [g.x(0)])
TURN = routine("turn", 1, [g.rz(1, 0)])
FENCED = program(1, [ops.Barrier(1).on(0)])
ROOTED = program(1, [ops.Power(1, 0, (TURN.invocation(),), Fraction(1, 2)).on(0)], callees=[TURN])
CALLER = routine("caller", 1, [TURN.call().on(0)], callees=[TURN])
LONG = Fraction(1, 3**5000), Fraction(1, 5**3400)


def by_rule(*nodes):
    """A true rule, whose sides are the same."""
    source = program(7, nodes, params="a")
    side = Circuit.of(source.main.body, span=1)
    return source, [whole(source, "rule", side, equation=Equation(side, side))]


def fenced_rule():
    side = Circuit.of([ops.Barrier(1).on(0)])
    return SMALL, [whole(SMALL, "rule", [g.x(0)], equation=Equation(side, side))]


def huge_merge():
    source = program(1, [g.rz(angle, 0) for angle in LONG])
    return source, [whole(source, "frame", [])]


def errors_in_long_fractions():
    claims = [claim("frame", [g.x(0)], error=error) for error in LONG]
    return SMALL, [edit(claims, [0, 0, 0, 1, 0, 1])]


# For each complaint, a program and sections.
REFUSED = [
    ("no routine 'nowhere'", lambda: (SMALL, [edit([], [], "nowhere")])),
    ("with a body", lambda: (SMALL, [Define(evolve(TURN, body=None)), edit([], [], "turn")])),
    ("runs a routine that is not defined", lambda: (SMALL, [Define(CALLER)])),
    ("the replacement runs", lambda: (SMALL, [whole(SMALL, "none", [TURN.call().on(0)])])),
    ("the replacement uses a wire", lambda: (SMALL, [whole(SMALL, "frame", [g.x(100_000)])])),
    ("has no claim", lambda: (SMALL, [edit([SAME], [0, 0, 0, 1, 0, 1])])),
    ("order of their first uses", lambda: (SMALL, [edit([SAME], [])])),
    ("order of their first uses", lambda: (SMALL, [edit([SAME], [1, 0, 0])])),
    ("malformed", lambda: (SMALL, [edit([evolve(SAME, node_count=2)], [0, 0, 0])])),
    (
        "malformed",
        lambda: (SMALL, [edit([claim("frame", [], 1 + (2 << 40), -1 << 40)], [0, 0, 0])]),
    ),
    ("malformed", lambda: (SMALL, [edit([evolve(SAME, sources=frozen_array([0, 0]))], [0, 0, 0])])),
    ("needs an equation", lambda: (SMALL, [whole(SMALL, "rule", [g.x(0)])])),
    ("needs an equation", fenced_rule),
    ("at most 6 qubits", lambda: by_rule(*map(g.x, range(7)))),
    ("pi/64", lambda: by_rule(g.rz(g.pi / 128, 0))),
    ("finely divided", lambda: by_rule(g.rz(A, 0), g.rz(A / 100, 0))),
    ("plain numbers", lambda: (SMALL, [whole(SMALL, "numeric", [g.rz(A, 0)], error=Fraction(2))])),
    ("only an intrinsic", lambda: (FENCED, [whole(FENCED, "test", [])])),
    ("only an intrinsic", lambda: (SMALL, [whole(SMALL, "test", FENCED.main.body)])),
    (
        "or a power",
        lambda: (ROOTED, [edit([claim("numeric", [], error=Fraction(1))], [0, 0, 0], "turn")]),
    ),
    ("bits in a number", huge_merge),
    ("bits in a number", errors_in_long_fractions),
]


@pytest.mark.parametrize(("cause", "case"), REFUSED)
def test_a_replay_refuses(cause, case):
    source, sections = case()
    with pytest.raises(QvouchError, match=cause):
        Derivation(source).replay(sections)


@pytest.mark.parametrize("limit", [0, 1])
def test_edits_have_a_limit(set_limit, limit):
    set_limit(limits.EDITED_NODES, limit)
    with pytest.raises(QvouchError, match="EDITED_NODES"):
        Derivation(SMALL).replay([edit([SAME], [0, 0, 0])])


def test_a_kernel_without_memory_is_no_verdict():
    with pytest.raises(MemoryError):
        accepted(lib.QV_NO_MEMORY)


def test_z3_must_agree_with_the_kernel_about_boundary_order(monkeypatch):
    source, sections = by_rule(g.x(0), g.z(0))
    Derivation(source).replay(sections)
    monkeypatch.setattr(solver, "proves_order_kept", lambda _: False)
    with pytest.raises(QvouchError, match="boundary order"):
        Derivation(source).replay(sections)


def test_only_the_routine_opened_last_is_committed():
    derivation = Derivation(SMALL)
    stale = derivation.edit("main")
    derivation.edit("main")
    with pytest.raises(QvouchError, match="changed while"):
        derivation.commit(stale)


def test_moved_qubits_need_the_target_that_they_were_placed_for():
    target, other = Target("one", ["x"]), Target("other", ["h"])
    moved = Guarantee(placement=Placement((1, 0), (1, 0), 2), target=target.id)
    Requirement(target=target).check(moved)
    Requirement(Level.DISTRIBUTION).check(moved)
    with pytest.raises(QvouchError, match="no target is required"):
        Requirement(Level.BASIS).check(moved)
    with pytest.raises(QvouchError, match="another target"):
        Requirement(target=other).check(moved)


@pytest.mark.parametrize(
    ("final", "relation"),
    [((0, 1), "ExactEquivalent"), ((1, 0), "MeasurementDistributionEquivalent")],
)
def test_no_relation_speaks_of_a_target_that_was_not_checked(final, relation):
    placed = Guarantee(placement=Placement((0, 1), final, 2), target="unchecked")
    granted = Requirement(Level.DISTRIBUTION).check(placed)
    assert (granted.relation, granted.target) == (relation, None)


@pytest.mark.parametrize("budget", [-1e-9, float("nan"), float("inf"), "much"])
def test_a_budget_is_a_number_from_zero_up(budget):
    with pytest.raises(QvouchError, match="CONF002"):
        parse_budget(budget)
