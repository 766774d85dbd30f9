"""Chains in which each step looks right alone, and the whole is wrong."""

from fractions import Fraction

import pytest
from attrs import evolve
from building import program, routine
from hostile import SMALL, bundle, claim, edit, whole

import qvouch
from qvouch import Angle, Circuit, Port, Rejected, ops
from qvouch import gates as g
from qvouch.check.derivation import Derivation
from qvouch.check.evidence import Define, Meet, Transform
from qvouch.check.receipt import Bundle, issue
from qvouch.check.replay import moves_names
from qvouch.ir.identity import plain

CLEAN = routine("clean", 2, [g.z(1)])
WRAPPER = routine("wrapper", 2, [CLEAN.call().on(0, 1)], callees=[CLEAN])
SOIL = edit([claim("numeric", [g.x(0)], error=Fraction(2))], [0, 0, 0], "clean")


def lender(callee):
    scope = ops.AncillaScope(1, 0, (ops.Invocation(callee.name, (), [0, ops.ANCILLA]),))
    return routine("lender", 1, [scope.on(0)], callees=[callee])


@pytest.mark.parametrize("callee", [CLEAN, WRAPPER])
def test_a_scope_that_nothing_runs_yet_cannot_be_made_dirty(callee):
    derivation = Derivation(SMALL)
    derivation.replay([Define(CLEAN), Define(WRAPPER), SOIL, Define(routine("x", 1, [g.x(0)]))])
    assert derivation.guarantee.error == 0

    derivation = Derivation(SMALL)
    assert not derivation.table.bars_error("clean")
    with pytest.raises(Rejected, match="ancilla scope"):
        derivation.replay([Define(CLEAN), Define(WRAPPER), Define(lender(callee)), SOIL])


FLIP = routine("flip", 1, [g.x(0)])
GUARDED = routine(
    "guarded",
    2,
    [ops.Controlled(2, 0, (FLIP.invocation(first=1),), (True,)).on(1, 0)],
    callees=[FLIP],
)
NEGATE = edit([claim("frame", Circuit.of([g.x(0)], g.pi, span=1))], [0, 0, 0], "flip")


def test_a_phase_below_a_control_that_nothing_runs_yet_cannot_change():
    """Between Hadamards, the sign of `flip` would flip the ancilla of a scope already proved."""
    Derivation(SMALL).replay([Define(FLIP), NEGATE])
    with pytest.raises(Rejected, match="WTRN004"):
        Derivation(SMALL).replay([Define(FLIP), Define(GUARDED), Define(lender(GUARDED)), NEGATE])


@pytest.mark.parametrize(
    ("step", "later"), [(NEGATE, [GUARDED]), (SOIL, [WRAPPER, lender(WRAPPER)])]
)
def test_nor_can_the_node_be_defined_while_the_routine_is_open(step, later):
    derivation = Derivation(SMALL)
    derivation.replay([Define(FLIP), Define(CLEAN)])
    workspace = derivation.edit(step.routine)
    workspace.replay(step.claims, step.log)
    derivation.replay(map(Define, later))
    with pytest.raises(Rejected, match=r"WTRN00[45]"):
        derivation.commit(workspace)


def renamed(source, *steps):
    receipts, current = [], source
    for ports, params in steps:
        derivation = Derivation(current)
        arguments = {"ports": plain(ports), "params": list(params)}
        derivation.transform(Transform("rename-registers", (), arguments))
        receipts.append(issue(derivation, "test", "", {}))
        current = derivation.program
    return Bundle(source, tuple(receipts))


@pytest.mark.parametrize(
    ("registers", "params"),
    [
        *(("qp" + "cd", "ab"), ("pq" + "dc", "ab"), ("pq" + "cd", "ba")),
        *(("kp" + "cd", "ab"), ("pq" + "kc", "ab"), ("pq" + "cd", "ka")),
    ],
)
def test_two_renamings_cannot_move_a_name(registers, params):
    def ports(names):
        return [Port(name, type="qubit" if n < 2 else "bit") for n, name in enumerate(names)]

    nodes = [g.rx(Angle.symbol("a"), 0), g.rz(Angle.symbol("b"), 1), ops.Measure().on(0, 2)]
    plain_names = program(2, nodes, bits=2, params="ab")
    source = plain_names.updated(evolve(plain_names.main, ports=tuple(ports("pqcd"))))
    assert qvouch.audit(renamed(source, (ports("rstu"), "xy"), (ports("pqcd"), "ab"))).ok
    with pytest.raises(Rejected, match="another place"):
        qvouch.audit(renamed(source, (ports("rstu"), "xy"), (ports(registers), params)))


@pytest.mark.parametrize(
    ("second", "placed", "moves"),
    [("ba", True, True), ("bk", True, False), ("bk", False, True), ("b", False, False)],
)
def test_qubits_that_are_placed_or_gathered_keep_only_their_order(second, placed, moves):
    ends = (SMALL.updated(evolve(SMALL.main, ports=tuple(map(Port, n)))) for n in ("ab", second))
    assert moves_names(*ends, placed) == moves


def met(source, other, *sections):
    derivation = Derivation(source)
    derivation.replay([Meet(other, sections)])
    return issue(derivation, "test", "", {})


@pytest.mark.parametrize("names", [("$1", "$0"), ("$0", "$2"), ("a", "$0")])
def test_a_renaming_run_backwards_cannot_misplace_physical_qubits(names):
    source = program(2, [g.cx(0, 1)])
    back = Transform("rename-registers", (), {"ports": plain(source.main.ports), "params": []})

    def named(*names):
        return source.updated(evolve(source.main, ports=tuple(map(Port, names))))

    assert met(source, named("$0", "$1"), back).semantic_relation == "ExactEquivalent"
    with pytest.raises(qvouch.InputError, match="physical qubit"):
        met(source, named(*names), back)


def test_padding_run_backwards_cannot_erase_a_delay():
    source = program(1, [g.x(0), ops.Delay(1, Fraction(5), "ns").on(0), g.x(0)])
    with pytest.raises(Rejected, match="backwards"):
        met(source, program(1, [g.x(0)] * 2), Transform("add-delays", (source.main.body,)))


def test_an_assertion_that_a_meeting_brings_in_is_listed_apart():
    def asserting(asserted):
        scope = evolve(lender(CLEAN).ops[0], asserted=asserted)
        return program(1, [scope.on(0)], callees=[CLEAN])

    assert met(asserting(False), asserting(False)).assumptions == ()
    assert len(met(asserting(True), asserting(True)).assumptions) == 2


@pytest.mark.parametrize("rule", ["known-values", "drop-diagonals"])
def test_a_fence_inside_a_call_is_a_fence(rule):
    fence = routine("fence", 1, [ops.Barrier(1).on(0)])
    call = fence.call().on(0)
    nodes = [call, g.z(0), call, ops.Measure().on(0, 1)]
    with pytest.raises(Rejected, match="nothing to change"):
        Derivation(program(1, nodes, bits=1, callees=[fence])).transform(Transform(rule))


@pytest.mark.parametrize("rule", ["known-values", "drop-diagonals"])
def test_no_rule_about_observation_relies_on_an_assertion(rule):
    scope = evolve(lender(CLEAN).ops[0], asserted=True)
    source = program(1, [scope.on(0), ops.Measure().on(0, 1)], bits=1, callees=[CLEAN])
    with pytest.raises(Rejected, match="nothing to change"):
        Derivation(source).transform(Transform(rule))


def test_a_vast_negative_error_is_refused():
    step = whole(SMALL, "frame", [g.x(0)], error=Fraction(-(10**400)))
    with pytest.raises(Rejected, match="WTRN005"):
        qvouch.audit(bundle(SMALL, step))
