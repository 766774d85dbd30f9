"""Graphs and limits are checked at several points. Each case here is caught at one point only."""

from fractions import Fraction

import pytest
from attrs import evolve
from building import program, routine, run
from hostile import SMALL, claim, edit, whole

import qvouch
from qvouch import Angle, Circuit, InputError, Program, QvouchError, Root, Target, limits, ops
from qvouch import gates as g
from qvouch.check.boolean_network import same_network
from qvouch.check.derivation import Derivation
from qvouch.check.evidence import Define, Equation, Meet, Transform
from qvouch.check.guarantee import Guarantee, Placement
from qvouch.check.intrinsics.building import block
from qvouch.check.intrinsics.multi_control import boolean_network
from qvouch.check.intrinsics.programs import lift_ancillas
from qvouch.check.intrinsics.registers import list_cases
from qvouch.check.intrinsics.unfolding import inline
from qvouch.check.numeric import distance
from qvouch.check.obligations import equality_obligation
from qvouch.check.placement import place
from qvouch.check.receipt import Bundle, issue
from qvouch.check.table import RoutineTable
from qvouch.check.verifier import verify, verify_op, verify_routine
from qvouch.ir.circuit import Region
from qvouch.ir.identity import plain

FLIP = routine("flip", 1, [g.x(0)])
PART = FLIP.invocation()
ROUTINES = {"flip": FLIP}
CALLING = program(1, [FLIP.call().on(0)], callees=[FLIP])
CAPPED = Program([SMALL.main], [Root("main", ceilings=(("gates", 1),))], SMALL.sources)
PAST_THE_CAP = whole(CAPPED, "frame", [g.h(0), g.z(0), g.h(0)])
SPANLESS = SMALL.updated(evolve(SMALL.main, body=Region.of([g.x(0)])))
TOO_WIDE = ops.Invocation("flip", (), [0, 1])
HUGE = 1 << limits.NUMBER_BITS.default


def replayed(source, *sections):
    derivation = Derivation(source)
    derivation.replay(sections)
    return derivation


def rebound(part):
    arguments = plain({"parts": [part]})
    return whole(CALLING, "intrinsic", CALLING.main.body, name="rebind", arguments=arguments)


def discarding_twice():
    drop = routine("drop", 1, [ops.Discard().on(0)])
    drop = evolve(drop, ports=(evolve(drop.ports[0], mode="owned"),))
    verify_op(ops.Sequence(1, 0, (drop.invocation(),) * 2), {"drop": drop})


MALFORMED = [
    ("ceiling", lambda: issue(replayed(CAPPED, PAST_THE_CAP), "", "", {})),
    ("ceiling", lambda: replayed(CAPPED, PAST_THE_CAP, Transform("erase-declarations"))),
    ("ceiling", lambda: replayed(CAPPED, PAST_THE_CAP, Meet(CAPPED, (PAST_THE_CAP,)))),
    ("source line", lambda: replayed(SMALL, Meet(SPANLESS, ()))),
    ("source line", lambda: qvouch.audit(Bundle(SPANLESS, ()))),
    ("source line", lambda: replayed(SMALL, Define(evolve(SPANLESS.main, name="unreached")))),
    ("a parameter", lambda: replayed(SMALL, whole(SMALL, "none", [g.rz(Angle.symbol("a"), 0)]))),
    (
        "2 wires, not 1",
        lambda: replayed(
            CALLING,
            whole(
                CALLING,
                "intrinsic",
                [ops.Call(1, 0, (TOO_WIDE,)).on(0)],
                name="inline",
                reverse=True,
            ),
        ),
    ),
    ("0 wires, not 1", lambda: replayed(CALLING, rebound(evolve(PART, ports=())))),
    ("cannot have the effect", lambda: verify_routine(evolve(FLIP, effects={"measure"}), {})),
    ("holds no value", discarding_twice),
    ("no gate x", lambda: qvouch.audit(Bundle(SMALL, ()), target=Target("t", ["h"]))),
]


@pytest.mark.parametrize(("cause", "attempt"), MALFORMED)
def test_a_bad_graph_is_refused_where_it_enters(cause, attempt):
    with pytest.raises(QvouchError, match=cause):
        attempt()


def test_a_pass_can_go_on_after_a_transform_that_was_too_weak():
    @qvouch.program_pass("hopeful")
    def hopeful(editor):
        with pytest.raises(qvouch.Rejected, match="WTRN004"):
            editor.apply("drop-phase")

    source = program(1, [g.x(0)], phase=1)
    assert run(source, hopeful, require="exact").program.id == source.id


def test_a_block_declares_what_it_does_with_each_qubit():
    table = RoutineTable(SMALL)
    part = block(Circuit.of([ops.Discard().on(0), ops.Prepare().on(1), g.x(2)]), table)
    assert [p.mode for p in table.routines[part.routine].ports] == ["owned", "fresh", "borrow"]


def chain(prefix, length):
    """Routines that each call the one before."""
    made = [evolve(FLIP, name=f"{prefix}0")]
    for number in range(1, length):
        made.append(routine(f"{prefix}{number}", 1, [made[-1].call().on(0)], callees=made))
    return made


def calling(name, callee):
    return edit([claim("none", [callee.call().on(0)])], [0, 0, 0], name)


def deepened_from_below():
    upper, lower = chain("upper", 3), chain("lower", 2)
    sections = (*map(Define, upper + lower), calling("upper0", lower[-1]))
    replayed(SMALL, *sections).table.id("upper2")


def adding_errors():
    errors = Fraction(1, 3**5000), Fraction(1, 5**3400)
    workspace = Derivation(SMALL).edit("main")
    steps = edit([claim("frame", [g.x(0)], error=error) for error in errors], [0, 0, 0, 1, 0, 1])
    workspace.replay(steps.claims, steps.log)
    workspace.guarantee()


def with_scope(ancillas):
    idle = routine("idle", 1 + ancillas, [g.x(0)])
    part = ops.Invocation("idle", (), [0, *[ops.ANCILLA] * ancillas])
    return program(1, [ops.AncillaScope(1, 0, (part,)).on(0)], callees=[idle])


def one_node(op):
    return Circuit.of([op.on(*range(op.qubit_count + op.bit_count))]), RoutineTable(CALLING)


TOFFOLI = ("x", Angle(), (0, 1, 2))
HADAMARDS = Circuit.of([g.h(0)] * 4)
EMPTY = issue(Derivation(SMALL), "", "", {})
VASTLY_CAPPED = Root("flip", ceilings=(("gates", HUGE),))
TESTED = ops.Condition([1], HUGE)
# A limit, the value that it is given, and something that needs more.
LIMITED = [
    (limits.NESTING, 3, lambda: replayed(SMALL, *map(Define, chain("r", 4)))),
    (limits.NESTING, 3, lambda: replayed(CALLING, calling("flip", FLIP))),
    (limits.NESTING, 3, deepened_from_below),
    (limits.ROUTINES, 2, lambda: replayed(SMALL, *map(Define, chain("r", 2)))),
    (limits.RECEIPTS, 1, lambda: qvouch.audit(Bundle(SMALL, (EMPTY, EMPTY)))),
    (limits.WIRES, 3, lambda: verify_op(ops.Barrier(4), {})),
    (limits.WIRES, 3, lambda: Placement((0,), (0,), 1).widened(3)),
    (limits.WIRES, 3, lambda: place(SMALL, SMALL.main.body, "t", 4, (0,))),
    (limits.WIRES, 3, lambda: lift_ancillas(with_scope(4))),
    (
        limits.WIRES,
        3,
        lambda: boolean_network(*one_node(ops.Gate("x")), (("x", Angle(), (4,)),)),
    ),
    (limits.EXPANSION, 3, lambda: inline(*one_node(ops.Sequence(1, 0, (PART,) * 4)))),
    (
        limits.EXPANSION,
        3,
        lambda: list_cases(*one_node(ops.Conditional(1, 1, (PART,), ops.Condition([1], 1))), (1,)),
    ),
    (limits.NUMERIC_QUBITS, 1, lambda: distance(Circuit.of([g.cx(0, 1)]), Circuit())),
    (limits.POLYNOMIAL_WORK, 3, lambda: same_network([TOFFOLI], [TOFFOLI], 3)),
    (limits.SOLVER_WORK, 3, lambda: equality_obligation(Equation(HADAMARDS, Circuit()))),
    *(
        (limits.NUMBER_BITS, limits.NUMBER_BITS.default, attempt)
        for attempt in (
            lambda: verify_op(ops.Power(1, 0, (PART,), Fraction(1, HUGE)), ROUTINES),
            lambda: verify_op(ops.Repeat(1, 0, (PART,), 1, start=HUGE), ROUTINES),
            lambda: verify_op(ops.Conditional(1, 1, (PART,), TESTED), ROUTINES),
            lambda: verify_op(ops.Delay(1, Fraction(HUGE), "ns"), {}),
            lambda: verify(Program([FLIP], [VASTLY_CAPPED], SMALL.sources)),
            lambda: Guarantee().then(Guarantee(error=Fraction(HUGE))),
            adding_errors,
        )
    ),
]


@pytest.mark.parametrize(("limit", "value", "attempt"), LIMITED)
def test_a_limit_holds_at_each_point(set_limit, limit, value, attempt):
    set_limit(limit, value)
    with pytest.raises(InputError, match=limit.variable):
        attempt()
