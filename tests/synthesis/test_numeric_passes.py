"""Snapping, Euler angles and KAK, held against Qiskit."""

import math
import random

import oracle
import pytest
from building import program, random_gate, routine
from meanings import distance, gate_names, optimized
from qiskit.synthesis import two_qubit_cnot_decompose

import qvouch
from qvouch import Angle, Circuit, gates, ops
from qvouch.gates import pi
from qvouch_passes.numeric.kak import TwoQubitUnitary

ALL = ("snap-angles", "resynthesize-2q", "resynthesize-1q")


def shrunk(source, *passes, budget=1e-9, **settings):
    result = optimized(source, *passes, error_budget=budget, require="exact", **settings)
    assert distance(source, result.program) <= result.error_bound + 1e-14 <= budget + 1e-14
    return result.program


def test_kak_is_exact_to_rounding_and_uses_as_few_cx_as_qiskit():
    rng = random.Random(0)
    names = ["cx", "cx", "h", "s", "t", "rz", "ry", "swap", "rxx", "cz"]
    seen = set()
    for trial in range(60):
        block = Circuit.of(random_gate(rng, 2, names) for _ in range(trial % 12))
        unitary = oracle.matrix(block, 2)
        for any_strength in (True, False):
            kak = TwoQubitUnitary(unitary, 1e-13, any_strength)
            made = oracle.matrix(Circuit.of(kak.instructions()), 2)
            assert oracle.distance(made, unitary, up_to_phase=True) < 1e-12
        assert kak.entangler_count == two_qubit_cnot_decompose.num_basis_gates(unitary)
        seen.add(kak.entangler_count)
    assert seen == {0, 1, 2, 3}


@pytest.mark.parametrize("gate_set", ["u3,cx", "h,x,rz,cx", "rz,sx,x,ecr", "rx,ry,rz,rxx", None])
def test_a_long_block_ends_with_three_entangling_gates(gate_set):
    rng = random.Random(3)
    block = []
    for _ in range(12):
        block += [gates.u3(*(rng.random() for _ in range(3)), q) for q in (0, 1)] + [gates.cx(0, 1)]
    output = shrunk(program(2, block), "lower", *ALL, gate_set=gate_set)
    assert qvouch.resources(output).two_qubit == 3
    assert gate_names(output) <= set((gate_set or "u3,cx").split(","))


def test_random_circuits_stay_within_their_stated_error():
    rng = random.Random(5)
    for budget in (1e-9, 1e-2):
        nodes = [random_gate(rng, 3, ["cx", "u3", "h", "cp"]) for _ in range(40)]
        nodes += [gates.rx(rng.choice([1e-3, 1.5708]), q) for q in range(3)]
        source = program(3, rng.sample(nodes, len(nodes)))
        before = qvouch.resources(shrunk(source, "lower", gate_set="u3,cx"))
        after = qvouch.resources(shrunk(source, "lower", *ALL, gate_set="u3,cx", budget=budget))
        assert after.gates < before.gates


def test_decimals_snap_and_tiny_rotations_go():
    nodes = [gates.rz(math.pi / 4, 0), gates.rx(1e-11, 0), gates.cp(math.pi / 16, 0, 1)]
    output = shrunk(program(2, [*nodes, gates.ry(0.3, 1)]), "snap-angles")
    assert list(output.main.body) == [
        gates.rz(pi / 4, 0),
        gates.cp(pi / 16, 0, 1),
        gates.ry(0.3, 1),
    ]


def test_tiny_rotations_are_dropped_only_as_far_as_the_budget_goes():
    source = program(1, [gates.rz(1e-4, 0), gates.h(0)] * 100)
    assert (
        80
        <= shrunk(source, "snap-angles", budget=1e-3).main.body.counts[gates.rz(1e-4, 0).op]
        < 100
    )


def test_a_tiny_rotation_in_a_long_loop_stays():
    body = routine("body", 1, [gates.rz(1e-12, 0)])
    source = program(1, [ops.Repeat(1, 0, (body.invocation(),), 10**9).on(0)], callees=[body])
    assert optimized(source, "snap-angles", error_budget=1e-6).program.id == source.id
    assert optimized(source, "snap-angles", error_budget=1e-2).error_bound >= 5e-4


def test_runs_are_shortened_exactly_without_a_budget():
    a = Angle.symbol("a")
    source = program(1, [gates.h(0), gates.rz(a, 0), gates.sx(0), gates.s(0)], params=["a"])
    result = optimized(source, "lower", "resynthesize-1q", gate_set="u3,cx", require="exact")
    assert (len(result.program.main.body), result.error_bound) == (1, 0)


@pytest.mark.parametrize(
    ("nodes", "hints"),
    [
        ([gates.rz(math.pi / 2, 0)], 1),
        ([gates.u3(1, 2, 3, 0), gates.u3(3, 2, 1, 0), gates.rz(math.pi, 1)], 1),
        ([gates.cx(0, 1), gates.ry(0.3, 0)] * 6, 1),
        ([gates.rz(0.3, 0), gates.cx(0, 1), gates.t(1), gates.h(1)], 0),
    ],
)
def test_gains_left_untaken_are_mentioned_in_one_line(nodes, hints):
    result = optimized(program(2, nodes), *ALL)
    assert result.error_bound == 0
    assert sum("--error-budget" in note for note in result.notes) == hints


def test_clifford_and_t_gates_are_not_hidden_in_u3():
    source = program(2, [gates.t(0), gates.h(0), gates.cx(0, 1), gates.h(1), gates.t(1)] * 6)
    assert shrunk(source, *ALL).id == source.id


@pytest.mark.parametrize(("require", "steps"), [("global-phase", 5), ("exact", 300)])
def test_many_unlike_runs_share_steps(require, steps):
    rng, nodes = random.Random(1), []
    for _ in range(150):
        nodes += [gate(rng.random(), q) for q in (0, 1) for gate in (gates.ry, gates.rz)]
        nodes.append(gates.cx(0, 1))
    source = program(2, nodes)
    result = qvouch.optimize(source, passes=["resynthesize-1q"], require=require)
    assert (result.after.gates, sum(result.receipts[0].step_counts.values())) == (450, steps)
    before, after = (oracle.matrix(each.main.body, 2) for each in (source, result.program))
    assert oracle.distance(before, after, up_to_phase=require != "exact") < 1e-9
