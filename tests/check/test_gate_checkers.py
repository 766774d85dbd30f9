"""Each kind of evidence about gates, against Qiskit's matrices."""

import cmath
import itertools
import random
from fractions import Fraction

import numpy as np
import oracle
import pytest
from building import inverse, random_gate

from qvouch import Angle, Circuit, InputError, Rejected, limits, ops
from qvouch import gates as g
from qvouch.check.evidence import Equation
from qvouch.check.frame import Frame
from qvouch.check.numeric import distance
from qvouch.check.obligations import equality_obligation
from qvouch.check.phase_polynomial import phase_difference
from qvouch.check.solver import _is_unsatisfiable, proves_equal, proves_order_kept
from qvouch.ir.gate_table import GATES

VALUES = {"a": 0.731, "b": -2.117}
A, B = Angle.symbol("a"), Angle.symbol("b")
CLIFFORD_T = ["h", "x", "y", "z", "s", "sdg", "t", "tdg", "sx", "cx", "cz", "swap", "rz", "p", "rx"]
DIAGONAL = ["x", "cx", "swap", "t", "tdg", "s", "z", "rz", "p", "cz", "cp", "crz", "rzz"]


def frame_phase(before, after):
    frame = Frame(before, after)
    return None if frame.error() is None else frame.phase()


def agrees_with_oracle(before, after, phase, width):
    first, second = (oracle.matrix(side, width, VALUES) for side in (before, after))
    return np.allclose(first, cmath.exp(1j * phase.evaluate(VALUES)) * second, atol=1e-9)


def nearby_pairs(seed, names, count, width=3):
    """Circuits one swap, change or cancelling insertion apart, so that many are equal."""
    rng = random.Random(seed)
    for _ in range(count):
        before = [random_gate(rng, width, names, "ab") for _ in range(rng.randint(2, 6))]
        after, at = list(before), rng.randrange(len(before) - 1)
        if rng.random() < 0.6:
            after[at : at + 2] = after[at + 1], after[at]
        else:
            after[at] = random_gate(rng, width, names, "ab")
        extra = [random_gate(rng, width, names, "ab") for _ in range(rng.randint(0, 2))]
        after[at:at] = extra + inverse(extra)
        yield Circuit.of(before), Circuit.of(after)


@pytest.mark.parametrize(
    ("prover", "names"),
    [
        (frame_phase, CLIFFORD_T),
        (frame_phase, list(GATES)),
        (phase_difference, DIAGONAL),
        (phase_difference, [*DIAGONAL, "h", "ccx", "ry"]),
    ],
)
def test_what_is_proved_is_true_phase_included(prover, names):
    proved = 0
    for before, after in nearby_pairs(1, names, 250):
        phase = prover(before, after)
        proved += phase is not None
        assert phase is None or agrees_with_oracle(before, after, phase, 3)
    assert 25 < proved < 225


def test_phase_polynomials_are_complete_without_cut_points():
    for before, after in nearby_pairs(2, DIAGONAL, 200):
        first, second = (oracle.matrix(side, 3, VALUES) for side in (before, after))
        equal = oracle.distance(first, second, up_to_phase=True) < 1e-6
        assert (phase_difference(before, after) is not None) == equal


def parity_phases(width, angle, skip=None):
    nodes = []
    for size in range(1, width + 1):
        for *others, last in itertools.combinations(range(width), size):
            ladder = [g.cx(other, last) for other in others]
            nodes += [*ladder, g.p(angle, last), *ladder] if (*others, last) != skip else []
    return Circuit.of(nodes)


def test_t_on_all_fifteen_parities_is_the_identity():
    assert phase_difference(parity_phases(4, g.pi / 4), Circuit()) == Angle()
    assert phase_difference(parity_phases(4, g.pi / 4, skip=(0, 2)), Circuit()) is None
    assert phase_difference(parity_phases(3, g.pi / 4), Circuit()) is None
    assert phase_difference(parity_phases(4, g.pi / 8), Circuit()) is None
    assert phase_difference(parity_phases(4, g.pi / 3), Circuit()) is None


def test_cut_points_must_see_the_same_inputs():
    assert phase_difference(Circuit.of([g.x(0), g.h(0)]), Circuit.of([g.h(0), g.x(0)])) is None
    assert phase_difference(Circuit.of([g.rx(A, 0)]), Circuit.of([g.rx(B, 0)])) is None
    assert phase_difference(Circuit.of([g.h(0), g.h(1)]), Circuit.of([g.h(1), g.h(0)])) == Angle()


@pytest.mark.parametrize("width", [5, 70, 200])
def test_frame_on_long_circuits(width):
    rng = random.Random(width)
    nodes = [random_gate(rng, width, [*CLIFFORD_T, "ccx"], "ab") for _ in range(1500)]
    assert Frame(Circuit.of(nodes + inverse(nodes)), Circuit()).error() == 0
    for extra in (g.t(1), g.s(2), g.z(width - 1), g.rz(1e-30, 0), g.cx(0, 1)):
        spoiled = [*nodes[:700], extra, *nodes[700:]]
        assert Frame(Circuit.of(nodes), Circuit.of(spoiled)).error() is None


def test_frame_does_not_merge_across_an_anticommuting_rotation():
    between = [g.t(1)] * 40 + [g.rx(B, 0)] + [g.rz(A, 2), g.rx(A, 2)] * 3000
    before = Circuit.of([g.rz(A, 0), *between, g.rz(-A, 0)])
    assert Frame(before, Circuit.of(between)).error() is None


def test_snapping_charges_at_least_the_true_distance():
    before = Circuit.of([g.rz(1.5707, 0), g.h(0), g.rz(1e-4, 0), g.rz(0.7853, 1)])
    after = Circuit.of([g.s(0), g.h(0), g.t(1)])
    error = Frame(before, after, Fraction(1, 1000)).error()
    true = oracle.distance(oracle.matrix(before), oracle.matrix(after), up_to_phase=True)
    assert true <= error < 2 * true
    assert Frame(before, after, Fraction(1, 10**5)).error() is None


def test_work_limits_are_refusals(set_limit):
    set_limit(limits.FRAME_WORK, 10)
    set_limit(limits.POLYNOMIAL_WORK, 10)
    circuit = parity_phases(4, g.pi / 4)
    for prover in (frame_phase, phase_difference):
        with pytest.raises(InputError, match="WTRN008"):
            prover(circuit, circuit)


def test_numeric_bound_covers_the_true_distance():
    rng = random.Random(3)
    for _ in range(40):
        before, after = (Circuit.of(random_gate(rng, 3) for _ in range(5)) for _ in range(2))
        found = distance(before, after)
        true = oracle.distance(oracle.matrix(before, 3), oracle.matrix(after, 3))
        assert abs(found.measured - true) < 1e-12
        nodes = list(before)
        same = distance(Circuit.of(nodes + inverse(nodes)), Circuit())
        assert same.measured < same.rounding < 1e-11


def test_numeric_reduces_large_angles_exactly_and_refuses_symbols():
    assert distance(Circuit.of([g.rz(g.pi * 4 * 10**15, 0)]), Circuit()).measured < 1e-15
    assert distance(Circuit.of([g.rz(A, 0)]), Circuit()) is None
    assert distance(Circuit.of([g.rz(10**30, 0)]), Circuit()) is None


def equation(before, after, phase=0):
    return Equation(Circuit.of(before), Circuit.of(after, Angle.of(phase)))


@pytest.mark.parametrize("name", GATES)
def test_z3_proves_each_gates_inverse(name):
    symbols = [Angle.symbol(f"s{n}") for n in range(GATES[name].param_count)]
    nodes = [ops.Gate(name, symbols).on(*range(GATES[name].qubit_count))]
    assert proves_equal(equation(nodes + inverse(nodes), []))


def test_z3_knows_textbook_rules_and_their_phases():
    assert proves_equal(equation([g.rz(A, 0), g.rz(B, 0)], [g.rz(A + B, 0)]))
    assert proves_equal(equation([g.h(0), g.rz(-A, 0), g.h(0)], [g.rx(-A, 0)]))
    assert proves_equal(equation([g.p(A, 0)], [g.rz(A, 0)], A / 2))
    assert proves_equal(equation([g.h(0), g.s(0)] * 3, [], g.pi / 4))
    assert not proves_equal(equation([g.h(0), g.s(0)] * 3, []))
    assert not proves_equal(equation([g.p(A, 0)], [g.rz(A, 0)]))
    assert not proves_equal(equation([g.rz(A + g.pi * 2, 0)], [g.rz(A, 0)]))
    assert not proves_equal(equation([g.crz(A, 0, 1)], [g.cp(A, 0, 1)]))
    assert not proves_equal(equation([g.rz(A * A, 0)], [g.rz(A, 0)]))


def test_z3_agrees_with_the_oracle():
    verdicts = []
    for before, after in nearby_pairs(4, [*CLIFFORD_T, "ry", "cp"], 40, width=2):
        try:
            verdicts.append(proves_equal(Equation(before, after)))
        except Rejected:
            continue
        if verdicts[-1] or all(a.pi.denominator % 3 for op in after.table for a in op.params):
            assert verdicts[-1] == agrees_with_oracle(before, after, Angle(), 2)
    assert 5 < sum(verdicts) < len(verdicts) - 5


def test_a_solver_out_of_work_proves_nothing(set_limit):
    set_limit(limits.SOLVER_WORK, 1)
    with pytest.raises(InputError, match="WTRN008"):
        proves_equal(equation([g.cy(0, 1), g.h(1), g.h(1), g.cy(0, 1)], []))


@pytest.mark.parametrize("work", [1, 30, 300])
def test_the_solvers_own_count_of_work_is_a_limit_too(set_limit, work):
    text = equality_obligation(equation([g.cy(0, 1), g.h(1), g.h(1), g.cy(0, 1)], []))
    set_limit(limits.SOLVER_WORK, work)
    with pytest.raises(InputError, match="SOLVER_WORK"):
        _is_unsatisfiable(text)


def test_an_answer_of_unknown_is_no_proof():
    assert _is_unsatisfiable("(declare-const x Real) (assert (= (* x x x) 2.0))") is False


def test_z3_decides_boundary_order():
    ladder, skip = [g.cx(0, 1), g.cx(1, 2)], [g.cx(1, 2), g.cx(0, 1)]
    assert proves_order_kept(equation(ladder, [g.cx(0, 1)]))
    assert not proves_order_kept(equation(ladder, skip))
