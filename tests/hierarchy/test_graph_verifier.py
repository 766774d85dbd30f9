"""What the verifier refuses, by code."""

import random
from fractions import Fraction

import numpy as np
import oracle
import pytest
from attrs import evolve
from building import inverse, program, random_gate, routine
from hierarchies import Maker

from qvouch import Angle, Circuit, InputError, Port, Program, Root, Routine, gates, limits, ops
from qvouch.analysis import unitary
from qvouch.check.ancillas import UnprovedAncilla
from qvouch.check.footprint import Footprints
from qvouch.check.verifier import verify, verify_op
from qvouch.ir.circuit import Region
from qvouch.ir.gate_table import GATES
from qvouch.ir.routine import Design
from qvouch.ops import ANCILLA, Invocation

FLIP = routine("flip", 1, [gates.x(0)])
PAIR = routine("pair", 2, [gates.cx(0, 1)])
TURN = routine("turn", 1, [gates.rz(Angle.symbol("a"), 0)], params=["a"])
LOOK = routine("look", 1, [ops.Measure().on(0, 1)], bits=1)
EAT = evolve(routine("eat", 1, [ops.Discard().on(0)]), ports=(Port("q", mode="owned"),))
MAKE = evolve(routine("make", 1, [ops.Prepare().on(0)]), ports=(Port("q", mode="fresh"),))
SCRATCH = evolve(routine("scratch", 1, []), ports=(Port("q", mode="local"),))
CALLEES = [FLIP, PAIR, TURN, LOOK, EAT, MAKE, SCRATCH]
IF = ops.Condition([1], 1)
A_FLIP, A_LOOK, A_MEAL = (each.invocation() for each in (FLIP, LOOK, EAT))


class Unknown(ops.Barrier):
    pass


def main(*nodes, root=None, **changes):
    """Wires 0 and 1 are qubits, and wire 2 is a bit."""
    made = evolve(routine("main", 2, nodes, bits=1, callees=CALLEES), **changes)
    return Program([*CALLEES, made], [root or Root("main")], program(1, []).sources)


def owning(mode, *nodes):
    return main(*nodes, ports=(Port("a", mode=mode), Port("b"), Port("c", type="bit")))


def call(name, *ports, args=(), shape=(2, 0), kind=ops.Call):
    return kind(*shape, (Invocation(name, args, ports),)).on(*(0, 1, 2)[: sum(shape)])


REFUSED = {
    "WRGR001": {
        "an open generic": lambda: main(generics=(("n", None),)),
        "a free symbol": lambda: main(gates.rz(Angle.symbol("a"), 0)),
        "a free symbol in the phase": lambda: program(1, [], phase=Angle.symbol("a")),
        "a missing angle": lambda: main(call("turn", 0)),
        "a missing routine": lambda: main(adjoint="nowhere"),
        "a parameter twice": lambda: main(params=("a", "a")),
        "certified without a body": lambda: main(body=None, design=Design("Certified", "")),
    },
    "WRGR002": {
        "an open selection": lambda: main(ops.StaticSelect(1, 0, (A_FLIP, A_FLIP)).on(0)),
        "a choice too high": lambda: main(ops.StaticSelect(1, 0, (A_FLIP,), 1).on(0)),
        "a branch in a unitary": lambda: main(
            ops.Conditional(1, 1, (A_FLIP,), IF).on(0, 2), kind="unitary"
        ),
    },
    "WRGR003": {
        "use after a move": lambda: owning("owned", EAT.call().on(0), gates.h(0)),
        "use before preparation": lambda: owning("fresh", gates.h(0), ops.Prepare().on(0)),
        "preparing a live qubit": lambda: main(MAKE.call().on(0)),
        "consuming a borrowed qubit": lambda: main(EAT.call().on(0)),
        "leaking an owned qubit": lambda: owning("owned", gates.h(0)),
        "a move in one branch": lambda: owning(
            "owned", ops.Conditional(1, 1, (A_MEAL,), IF).on(0, 2)
        ),
        "a move in a loop": lambda: owning("owned", ops.Repeat(1, 0, (A_MEAL,), 2).on(0)),
        "a move in a while": lambda: owning("owned", ops.While(1, 1, (A_MEAL,), IF, 1).on(0, 2)),
        "aliased operands": lambda: main(gates.cx(0, 0)),
        "aliased ports": lambda: main(call("pair", 1, 1)),
        "aliased ports in a later round": lambda: main(
            ops.Repeat(2, 0, (PAIR.invocation(),), 2, rounds=((0, 1), (1, 1))).on(0, 1)
        ),
        "a control that is the target": lambda: main(
            ops.Controlled(2, 0, (A_FLIP,), (True,)).on(0, 1)
        ),
        "an overlapping group": lambda: main(ops.DisjointGroup(1, 0, (A_FLIP, A_FLIP)).on(0)),
        "a bit for a qubit": lambda: main(gates.x(2)),
        "a bit port for a qubit": lambda: main(call("flip", 2, shape=(2, 1))),
        "a wire that is not there": lambda: main(gates.x(3)),
        "an ancilla outside a scope": lambda: main(call("pair", 0, ANCILLA)),
        "a dirty ancilla": lambda: main(call("pair", 0, ANCILLA, kind=ops.AncillaScope)),
        "a consumed ancilla": lambda: main(call("eat", ANCILLA, kind=ops.AncillaScope)),
        "a condition on a qubit": lambda: main(
            ops.Conditional(1, 1, (A_FLIP,), ops.Condition([0], 1)).on(0, 2)
        ),
        "an undeclared effect": lambda: main(LOOK.call().on(0, 2), effects=frozenset()),
        "a required effect that is missing": lambda: main(root=Root("main", frozenset({"reset"}))),
        "a continuation of no boundary": lambda: main(ops.ClassicalContinuation(1, 0, "x").on(0)),
        "an ancilla that holds no value": lambda: main(
            call("scratch", ANCILLA, kind=ops.AncillaScope)
        ),
        "too few ports": lambda: main(call("pair", 0)),
        "a qubit port for a bit": lambda: main(call("look", 0, 1)),
        "no controls": lambda: main(ops.Controlled(1, 0, (A_FLIP,), ()).on(0)),
        "a bit tested twice": lambda: main(
            ops.Conditional(1, 1, (A_FLIP,), ops.Condition([1, 1], 1)).on(0, 2)
        ),
        "an unknown comparator": lambda: main(
            ops.Conditional(1, 1, (A_FLIP,), ops.Condition([1], 1, "=")).on(0, 2)
        ),
        "branches that disagree on a qubit's life": lambda: owning(
            "local", ops.Conditional(1, 1, (A_FLIP, SCRATCH.invocation()), IF).on(0, 2)
        ),
        "a port of unknown type": lambda: main(ports=(Port("q", type="qutrit"),)),
        "a port of unknown mode": lambda: main(ports=(Port("q", mode="lent"),)),
        "two ports of one name": lambda: main(ports=(Port("q"), Port("q"))),
        "a negative size": lambda: main(ports=(Port("q", -1),)),
    },
    "WRGR004": {
        "recursion": lambda: Program([evolve(FLIP, adjoint="flip")], [Root("flip")]),
        "a negative count": lambda: main(ops.Repeat(1, 0, (A_FLIP,), -1).on(0)),
        "a bound of zero": lambda: main(ops.While(1, 1, (A_FLIP,), IF, 0).on(0, 2)),
        "too few rounds": lambda: main(ops.Repeat(1, 0, (A_FLIP,), 2, rounds=((0,),)).on(0)),
    },
    "WRGR005": {
        "a measurement in a unitary": lambda: main(ops.Measure().on(0, 2), kind="unitary"),
        "a reset in a reversible routine": lambda: main(ops.Reset().on(0), kind="reversible"),
        "a boundary in a coherent routine": lambda: main(
            ops.TargetBoundary(1).on(0), kind="coherent"
        ),
        "a measurement behind a call": lambda: main(LOOK.call().on(0, 2), kind="unitary"),
        "the adjoint of a measurement": lambda: main(ops.Adjoint(1, 1, (A_LOOK,)).on(0, 2)),
        "a power of a measurement": lambda: main(ops.Power(1, 1, (A_LOOK,), Fraction(2)).on(0, 2)),
        "a controlled measurement": lambda: main(
            ops.Controlled(2, 1, (LOOK.invocation(first=1),), (True,)).on(0, 1, 2)
        ),
        "a measuring compute": lambda: main(ops.ComputeUse(1, 1, (A_LOOK, A_FLIP)).on(0, 2)),
        "qubits in a classical routine": lambda: main(kind="classical"),
        "a declared form of another width": lambda: Program(
            [evolve(FLIP, adjoint="pair"), PAIR], [Root("flip")], program(1, []).sources
        ),
        "a declared form with other angles": lambda: Program(
            [evolve(FLIP, adjoint="turn"), TURN], [Root("flip")], program(1, []).sources
        ),
        "an empty sequence": lambda: main(ops.Sequence(1, 0, ()).on(0)),
        "an unknown kind of node": lambda: main(Unknown(1).on(0)),
        "an unknown kind of routine": lambda: main(kind="magic"),
        "an unknown unit": lambda: main(ops.Delay(1, Fraction(1), "weeks").on(0)),
        "a negative duration": lambda: main(ops.Delay(1, Fraction(-1), "ns").on(0)),
        "a body out of canonical order": lambda: main(body=Circuit.of([gates.x(0)], span=1)),
        "a declared form that measures": lambda: Program(
            [evolve(FLIP, adjoint="eat"), EAT], [Root("flip")], program(1, []).sources
        ),
        "a call of two parts": lambda: main(ops.Call(1, 0, (A_FLIP, A_FLIP)).on(0)),
        "a declared form of another shape": lambda: main(adjoint="flip"),
    },
    "WRGR006": {
        "a routine's negative span": lambda: main(span=-1),
        "no span": lambda: main(body=Region.of([gates.x(0)])),
        "a file that is not there": lambda: main(body=Region.of([gates.x(0)], span=1 | 5 << 44)),
        "an unknown reason": lambda: main(body=Region.of([gates.x(0)], span=99 << 56)),
    },
    "WRGR007": {
        "too many wires": lambda: main(ports=(Port("q", 10**9),)),
        "a count too long": lambda: main(ops.Repeat(1, 0, (A_FLIP,), 1 << 9000).on(0)),
        "over a ceiling": lambda: main(
            ops.Repeat(1, 0, (A_FLIP,), 9).on(0), root=Root("main", ceilings=(("gates", 8),))
        ),
    },
}


@pytest.mark.parametrize(("code", "fault"), [(c, f) for c in REFUSED for f in REFUSED[c]])
def test_refused(code, fault):
    with pytest.raises(InputError) as caught:
        verify(REFUSED[code][fault]())
    assert caught.value.code == code
    assert caught.value.remedy


def test_a_refusal_names_the_line_and_the_qubit():
    with pytest.raises(InputError, match=r"test\.qasm:3: error WRGR003: a is used when"):
        verify(owning("owned", gates.h(1), EAT.call().on(0), gates.h(0)))


def test_lives_that_begin_and_end_once_are_accepted():
    both = ops.Conditional(1, 1, (A_MEAL, A_MEAL), IF)
    verify(owning("local", MAKE.call().on(0), gates.cx(0, 1), both.on(0, 2)))
    verify(main(EAT.call().on(0), ops.Barrier(2).on(0, 1), MAKE.call().on(0)))
    each = ops.Repeat(2, 0, (A_MEAL,), 2, rounds=((0,), (1,)))
    verify(main(each.on(0, 1), ports=(Port("q", 2, mode="owned"),)))
    verify(main(ops.TargetBoundary(1, 0, "x").on(0), ops.ClassicalContinuation(1, 0, "x").on(0)))


def test_nested_counts_are_limited_as_a_product(set_limit):
    inner = routine("inner", 1, [ops.Repeat(1, 0, (A_FLIP,), 1 << 60).on(0)], callees=[FLIP])
    outer = ops.Repeat(1, 0, (inner.invocation(),), 1 << 60).on(0)
    set_limit(limits.NUMBER_BITS, 100)
    with pytest.raises(InputError, match="WRGR007"):
        verify(program(1, [outer], callees=[FLIP, inner]))


@pytest.mark.parametrize("name", GATES)
def test_the_footprint_of_each_gate_agrees_with_qiskit(name):
    gate = ops.Gate(name, [0.3, 0.7, 1.1, 1.9][: GATES[name].param_count])
    matrix = oracle.matrix(Circuit.of([gate.on(*range(gate.qubit_count))]))
    rows, columns = np.nonzero(abs(matrix) > 1e-9)
    changed = np.bitwise_or.reduce(rows ^ columns)
    footprint = Footprints({}).op(gate)
    assert footprint.moved >= {q for q in range(gate.qubit_count) if changed >> q & 1}
    assert not footprint.permutes or len(rows) == len(matrix)
    assert footprint.moved or not changed


def scoped(nodes, callees=(), params=(), asserted=False):
    """Wire 0 of the nodes is an ancilla."""
    inner = routine("inner", 4, nodes, callees=callees, params=params)
    part = Invocation("inner", [0.4] * len(params), [ANCILLA, 0, 1, 2])
    return program(
        3, [ops.AncillaScope(3, 0, (part,), asserted).on(0, 1, 2)], callees=[*callees, inner]
    )


def conjugated(compute, use):
    parts = [routine("compute", 4, compute), routine("use", 4, use)]
    node = ops.ComputeUse(4, 0, tuple(part.invocation() for part in parts))
    return scoped([node.on(0, 1, 2, 3)], parts)


def test_the_usual_ancilla_patterns_are_proved():
    verify(conjugated([gates.ccx(1, 2, 0), gates.t(0)], [gates.ch(0, 3), gates.s(1)]))
    verify(scoped([gates.ccx(1, 2, 0), gates.cry(1, 0, 3), gates.ccx(2, 1, 0)]))
    verify(scoped([gates.cx(1, 0), gates.h(0), ops.Reset().on(0)]))


@pytest.mark.parametrize(
    "dirty",
    [
        lambda: conjugated([gates.ccx(1, 2, 0)], [gates.h(1)]),
        lambda: conjugated([gates.h(0)], [gates.cz(0, 3)]),
        lambda: conjugated([gates.cx(1, 0)], [gates.x(0)]),
        lambda: scoped([gates.ccx(1, 2, 0), gates.x(1), gates.ccx(1, 2, 0)]),
    ],
)
def test_a_dirty_release_is_refused(dirty):
    with pytest.raises(UnprovedAncilla):
        verify(dirty())
    with pytest.raises(InputError, match="SIM002"):
        unitary(dirty())


def test_a_long_repeat_is_followed_round_by_round():
    def flipped(count):
        return scoped([ops.Repeat(1, 0, (A_FLIP,), count).on(0)], [FLIP])

    verify(flipped(2000))
    for count in (2001, 1 << 40):
        with pytest.raises(UnprovedAncilla):
            verify(flipped(count))


def test_an_assertion_is_recorded_as_an_assumption():
    source = scoped([gates.h(0), gates.h(0)], asserted=True)
    verify(source)
    assert "asserted ancilla scope" in source.assumptions[0]


def test_no_random_scope_is_proved_clean_unless_it_is():
    verdicts = []
    for seed in range(150):
        rng, maker = random.Random(seed), Maker(seed)
        flips = ["x", "y", "cx", "ccx", "swap", "cswap", "rccx", "c3x"]
        outer = [random_gate(rng, 4, flips) for _ in range(rng.randint(0, 3))]
        middle = maker.node(4, 0, 1) if seed % 3 else random_gate(rng, 4, [*flips, "h", "cz"])
        source = scoped([*outer, middle, *inverse(outer)], maker.routines, ["a"])
        try:
            verify(source)
        except UnprovedAncilla:
            verdicts.append(False)
        else:
            verdicts.append(True)
            unitary(source)  # which refuses a dirty release
    assert 30 < sum(verdicts) < 120


def test_an_opaque_routine_may_move_anything():
    opaque = Routine.inferred("opaque", [Port("q")], None, {})
    with pytest.raises(UnprovedAncilla):
        verify(scoped([opaque.call().on(0)], [opaque]))


@pytest.mark.parametrize("op", [ops.Barrier(0), ops.TargetBoundary(-1, 2)])
def test_a_node_needs_operands(op):
    with pytest.raises(InputError, match="one operand or more"):
        verify_op(op, {})


def test_a_ceiling_names_a_count():
    with pytest.raises(InputError, match="is none of"):
        verify(main(root=Root("main", ceilings=(("by_kind", 1),))))


def test_a_node_runs_routines_that_exist():
    with pytest.raises(InputError, match="no routine 'flip'"):
        verify_op(FLIP.call(), {})
