"""The pass `lower` on whole programs."""

import random

import pytest
from building import program, random_gate, routine
from meanings import distance, gate_names, optimized

import qvouch
from qvouch import Angle, InputError, gates, ops
from qvouch.gates import pi
from qvouch.ir.gate_table import GATES

NAM = "h,x,rz,cx"


def lowered(source, gate_set=NAM, **options):
    return optimized(source, ("lower", options), gate_set=gate_set, require="exact").program


def assert_lowers(source, gate_set=NAM, **options):
    output = lowered(source, gate_set, **options)
    assert gate_names(output) <= {*gate_set.split(","), "repeat"}
    assert distance(source, output) < 1e-10
    return qvouch.resources(output)


def controlled(body, states, args=()):
    count = len(states)
    op = ops.Controlled(count + body.qubit_count, 0, (body.invocation(args, count),), tuple(states))
    return op.on(*range(op.qubit_count))


def under_controls(gate, count, spare=0):
    body = routine("body", len(gate.wires), [gate])
    width = count + body.qubit_count + spare
    return program(width, [controlled(body, [True] * count)], callees=[body])


def compute_use(compute, use):
    parts = (compute.invocation(), use.invocation())
    return ops.ComputeUse(compute.qubit_count, 0, parts).on(*range(compute.qubit_count))


@pytest.mark.parametrize(
    "gate_set", [NAM, "rz,sx,x,cx", "rz,sx,x,cz", "rz,sx,x,ecr", "u3,cx", "rx,ry,rz,rxx"]
)
def test_the_checker_proves_every_gate_in_every_usual_set(gate_set):
    rng = random.Random(gate_set)
    assert_lowers(program(5, [random_gate(rng, 5, [name]) for name in GATES]), gate_set)


def test_symbolic_angles_are_lowered_for_all_values():
    a = Angle.symbol("a")
    source = program(2, [gates.cu3(a, 2 * a, pi / 3, 0, 1), gates.rxx(a, 1, 0)], params=["a"])
    output = lowered(source, "rz,sx,x,ecr")
    assert gate_names(output) == {"rz", "sx", "x", "ecr"}
    before, after = (p.main.body.substitute({"a": Angle.of(0.77)}) for p in (source, output))
    assert distance(*(program(2, c, phase=c.phase) for c in (before, after))) < 1e-12


@pytest.mark.parametrize("ancillas", ["none", "borrow", "clean"])
def test_random_gates_under_open_and_closed_controls(ancillas):
    rng = random.Random(ancillas)
    for name in rng.sample([name for name, kind in GATES.items() if kind.qubit_count < 4], 4):
        width = GATES[name].qubit_count
        body = routine("body", width, [random_gate(rng, width, [name])], phase=rng.choice([0, 0.4]))
        states = [rng.random() < 0.7 for _ in range(5 - width)]
        assert_lowers(program(6, [controlled(body, states)], callees=[body]), ancillas=ancillas)


@pytest.mark.parametrize(
    ("gate", "controls", "spare", "ancillas", "qubits", "cx"),
    [
        (gates.x(0), 5, 3, "borrow", 9, 12 * 5 - 18),
        (gates.z(0), 6, 1, "borrow", 8, 96),
        (gates.x(0), 4, 0, "clean", 7, 6 * 4 - 6),
        (gates.x(0), 5, 1, "none", 7, 62),
        (gates.rz(0.3, 0), 7, 0, "none", 8, 96),
        (gates.p(0.3, 0), 7, 0, "borrow", 8, 96 + 126),
    ],
)
def test_each_ancilla_strategy_has_its_known_cost(gate, controls, spare, ancillas, qubits, cx):
    found = assert_lowers(under_controls(gate, controls, spare), "u3,cx", ancillas=ancillas)
    assert (found.qubits, found.two_qubit) == (qubits, cx)


def test_forty_controls_are_proved_without_a_matrix():
    output = lowered(under_controls(gates.x(0), 40, spare=38))
    assert qvouch.resources(output).two_qubit == 12 * 40 - 18
    assert qvouch.resources(lowered(under_controls(gates.x(0), 14))).two_qubit < 12 * 14**2


def test_wide_gates_borrow_qubits_to_stay_in_clifford_and_t():
    source = program(6, [gates.c3x(0, 1, 2, 3), gates.h(4), gates.c4x(5, 4, 3, 2, 1)])
    assert_lowers(source, "h,s,t,tdg,cx")
    assert_lowers(source, "h,x,cx,ccx")


def test_a_measured_qubit_is_not_borrowed():
    body = routine("body", 1, [gates.x(0)])
    nodes = [ops.Measure().on(6, 7), gates.h(0), controlled(body, [True] * 5)]
    output = lowered(program(7, nodes, bits=1, callees=[body]))
    assert [op.name for op, wires in output.main.body if 6 in wires] == ["measure"]


def test_structure_is_taken_apart_and_loops_stay():
    a = Angle.symbol("a")
    leaf = routine("leaf", 2, [gates.sx(0), gates.cry(a, 0, 1)], params=["a"], phase=a)
    loop = ops.Repeat(2, 0, (leaf.invocation([0.3]),), 3).on(1, 0)
    undo = ops.Adjoint(2, 0, (leaf.invocation([pi / 5]),)).on(0, 1)
    middle = routine("middle", 2, [loop, undo, leaf.call(1).on(0, 1)], callees=[leaf])
    nodes = [controlled(middle, [False]), compute_use(middle, middle)]
    source = program(3, nodes, callees=[leaf, middle])
    assert_lowers(source, "rz,sx,x,cz")
    assert "repeat" in gate_names(lowered(source))


def test_thirty_doublings_under_a_control_are_lowered_in_place():
    levels = [routine("g0", 1, [gates.sx(0), gates.t(0)])]
    for level in range(1, 31):
        calls = [levels[-1].call().on(0), gates.h(0), levels[-1].call().on(0)]
        levels.append(routine(f"g{level}", 1, calls, callees=levels[-1:]))
    source = program(2, [controlled(levels[-1], [True])], callees=levels)
    result = optimized(source, "lower", gate_set=NAM)
    assert gate_names(result.program) <= {"h", "x", "rz", "cx", "call"}
    assert any("too large to flatten" in note for note in result.notes)


@pytest.mark.parametrize(("use", "cx"), [(gates.cz(2, 3), 3 + 1 + 3), (gates.cx(3, 2), 6 + 1 + 6)])
def test_toffolis_of_a_compute_get_relative_phases_only_if_the_use_cannot_tell(use, cx):
    inner = routine("inner", 3, [gates.ccx(0, 1, 2)])
    compute = routine("compute", 4, [inner.call().on(0, 1, 2)], callees=[inner])
    used = routine("use", 4, [use])
    source = program(4, [compute_use(compute, used)], callees=[inner, compute, used])
    assert assert_lowers(source).two_qubit == cx


@pytest.mark.parametrize(
    ("gate", "gate_set", "cause"),
    [
        (gates.cz(0, 1), "h,rz", "cannot express cz: it has no two-qubit gate"),
        (gates.h(0), "x,rz,cx", "cannot express h: its one-qubit gates"),
        (gates.t(0), "h,s,cx", "only a set with h and t"),
        (gates.rz(0.3, 0), "h,t,cx", "no error budget"),
    ],
)
def test_a_set_that_cannot_express_the_program_names_the_cause_and_line(gate, gate_set, cause):
    with pytest.raises(InputError, match=cause) as caught:
        lowered(program(2, [ops.Barrier(2).on(0, 1), gate]), gate_set)
    assert (caught.value.code, caught.value.line) == ("LOWR001", 2)


def test_an_opaque_gate_is_named():
    source = qvouch.loads("OPENQASM 2.0;\nopaque magic q;\nqreg q[1];\nmagic q[0];\n")
    with pytest.raises(InputError, match="magic is opaque") as caught:
        lowered(source)
    assert caught.value.line == 4


def test_a_gate_that_would_take_millions_is_refused_with_a_remedy_that_works():
    inner = routine("inner", 1, [gates.h(0)])
    node = ops.Controlled(301, 0, (inner.invocation(first=300),), (True,) * 300)
    source = program(301, [node.on(*range(301))], callees=[inner])
    with pytest.raises(InputError, match='ancillas = "clean"'):
        lowered(source)
    assert qvouch.resources(lowered(source, ancillas="clean")).two_qubit < 2000
