import itertools
import random
from fractions import Fraction

import pytest
from building import program, random_gate, routine
from optimizing import MIXES, assert_same_meaning, names_of, random_program, run

import qvouch
from qvouch import Angle, Circuit, ops
from qvouch import gates as g
from qvouch_passes.lowering import lower
from qvouch_passes.optimizer import anneal, search
from qvouch_passes.optimizer.native import Angles

NAM = "h,x,rz,cx"
GATE_SETS = [None, NAM, "u3,cx", "rz,sx,x,cz", "rz,sx,x,ecr", "rx,ry,rxx", "h,rz,cz,ccx"]
QUICK = {"max_sweeps": 150}


def counts(result):
    found = qvouch.resources(result)
    return found.gates, found.two_qubit, found.t_count


@pytest.mark.parametrize("gate_set", GATE_SETS)
def test_random_circuits_keep_their_meaning_and_never_get_dearer(gate_set):
    before = after = 0
    for seed, names in enumerate(MIXES):
        source = random_program(random.Random(seed), 25, names=names, symbols=["a"])
        result = run(lower, run(anneal, source, QUICK, gate_set=gate_set), gate_set=gate_set)
        assert_same_meaning(source, result, {"a": 0.7})
        plain, found = counts(run(lower, source, gate_set=gate_set)), counts(result)
        assert found <= plain
        before, after = before + plain[0], after + found[0]
    assert after < 0.9 * before


@pytest.mark.parametrize("seed", range(12))
def test_every_proposal_for_a_long_circuit_is_proved(seed):
    rng = random.Random(seed)
    source = random_program(
        rng, rng.choice([300, 1500]), rng.choice([3, 4, 8, 70]), MIXES[seed % 6]
    )
    gate_set = rng.choice([NAM, "u3,cx", "h,rz,cz"])
    assert run(anneal, source, {"visits": 200_000}, gate_set=gate_set).id != source.id


def test_a_rotation_that_floats_through_cz_keeps_its_sign():
    for seed in range(30):
        source = random_program(random.Random(seed), 60, 3, ["h", "ccx", "cx"])
        assert run(anneal, source, {"max_sweeps": 30}, gate_set="h,rz,cz").id != source.id


@pytest.mark.parametrize(
    ("listed", "best"),
    [
        ([g.h(0), g.h(1), g.cx(0, 1), g.h(0), g.h(1)], (1, 1, 0)),
        ([g.x(0), g.cx(0, 1), g.x(0), g.x(1)], (1, 1, 0)),
        ([g.h(1), g.s(1), g.cx(0, 1), g.sdg(1), g.h(1)], (3, 1, 0)),
        ([g.cx(0, 1), g.cx(1, 2), g.cx(0, 1), g.cx(1, 2)], (1, 1, 0)),
        ([g.ccx(0, 1, 2), g.t(0), g.ccx(1, 0, 2)], (1, 0, 1)),
        # A compute/uncompute pair needs only the three CX of a relative-phase Toffoli each.
        ([g.ccx(0, 1, 3), g.ccx(2, 3, 4), g.ccx(0, 1, 3)], (33, 12, 15)),
    ],
)
def test_known_optima_are_found(listed, best):
    assert counts(run(anneal, program(5, listed), gate_set=NAM)) == best


def test_clifford_t_stays_clifford_t():
    source = random_program(random.Random(0), 40, 4, MIXES[0])
    result = run(anneal, source, QUICK, gate_set="h,s,sdg,t,tdg,x,z,cx")
    assert set(names_of(result)) <= {"h", "s", "sdg", "t", "tdg", "x", "z", "cx"}
    assert_same_meaning(source, result)


def test_runs_of_one_qubit_gates_become_one_u3():
    source = program(1, [g.rz(0.1, 0), g.h(0), g.rz(0.2, 0), g.s(0), g.ry(0.3, 0), g.sx(0)])
    result = run(anneal, source, gate_set="u3,cx")
    assert names_of(result) == ["u3"]
    assert_same_meaning(source, result)


def test_without_a_gate_set_toffolis_stay_whole():
    source = program(3, [g.h(2), g.h(2), g.ccx(0, 1, 2), g.h(0), g.z(0), g.h(0)])
    assert names_of(run(anneal, source)) == ["ccx", "x"]


@pytest.mark.parametrize("qubits", [4, 9])
def test_phase_is_kept_when_it_is_required(qubits):
    source = random_program(random.Random(qubits), 60, qubits, MIXES[1])
    result = run(anneal, source, QUICK, require="exact")
    assert len(result.main.body) < 50
    assert_same_meaning(source, result, exact=True)


def test_exact_steps_work_on_a_routine_too_wide_for_a_state_vector():
    listed = [gate for q in range(40) for gate in (g.x(q), g.t(q), g.x(q), g.t(q))]
    result = run(anneal, program(40, listed), require="exact")
    assert (names_of(result), result.main.body.phase) == ([], Angle())


def test_phase_is_kept_below_a_control():
    inner = routine("inner", 1, [g.x(0), g.t(0), g.x(0), g.t(0)])
    controlled = ops.Controlled(2, 0, (ops.Invocation("inner", (), (1,)),), (True,))
    result = run(anneal, program(2, [controlled.on(0, 1)], callees=[inner]))
    body = result.routines["inner"].body
    assert (len(body), body.phase) == (0, g.pi / 4)


def test_the_cost_decides_between_fewer_gates_and_fewer_two_qubit_gates():
    source = program(2, [g.cx(0, 1), g.s(1), g.cx(0, 1)])
    assert counts(run(anneal, source, gate_set=NAM, cost="gates")) == (3, 2, 0)
    assert counts(run(anneal, source, gate_set=NAM, cost="two-qubit")) == (5, 1, 0)


def test_depth_as_the_cost_gives_shallower_circuits():
    totals = {"gates": 0, "depth": 0}
    for seed, cost in itertools.product(range(4), totals):
        source = random_program(random.Random(seed), 24, 6, MIXES[0])
        result = run(anneal, source, {"max_sweeps": 300}, gate_set=NAM, cost=cost)
        totals[cost] += qvouch.resources(result).depth
    assert totals["depth"] < 0.95 * totals["gates"]


@pytest.mark.parametrize("length", [100, 1000])
def test_a_seed_gives_one_result_on_any_number_of_cores(length, monkeypatch):
    source, ids = random_program(random.Random(0), length, 8, MIXES[0]), []
    for cores, seed in [(1, 0), (4, 0), (4, 1)]:
        monkeypatch.setattr(search, "_cores", lambda cores=cores: cores)
        ids.append(run(anneal, source, {"visits": 200_000}, gate_set=NAM, seed=seed).id)
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize("length", [40, 1000])
def test_an_interrupted_search_keeps_its_best(length):
    source, polls = random_program(random.Random(0), length, 6, MIXES[0]), itertools.count()
    endless = {"visits": 10**15, "max_sweeps": 10**12}
    result = run(anneal, source, endless, gate_set=NAM, interrupted=lambda: next(polls) > 1)
    assert counts(result) < counts(run(lower, source, gate_set=NAM))


@pytest.mark.parametrize("seed", range(3))
def test_on_a_coupling_map_no_new_pair_of_qubits_is_joined(seed):
    rng, line = random.Random(seed), [(q, q + 1) for q in range(4)]
    listed = []
    for pair in rng.choices(line, k=80):
        listed += [rng.choice([g.cx, g.cx, g.cz, g.swap])(*rng.sample(pair, 2))]
        listed += [rng.choice([g.t, g.s, g.h])(pair[0])] * (rng.random() < 0.3)
    source, target = program(5, listed), qvouch.Target("line", NAM.split(","), 5, line)
    result = run(anneal, source, QUICK, gate_set=NAM, target=target)
    assert {tuple(sorted(i.wires)) for i in result.main.body if i.name == "cx"} <= set(line)
    assert qvouch.resources(result).two_qubit < 100


def test_gates_are_traced_to_the_lines_that_they_came_from():
    source = program(6, [g.ccx(0, 1, 2), g.ccx(3, 4, 5)])
    body = run(anneal, source, gate_set=NAM).main.body
    for instruction, span in zip(body, body.spans, strict=True):
        assert span & 0xFFFFFFFF == 1 + instruction.wires[0] // 3


@pytest.mark.parametrize("gate_set", [None, NAM, "rz,sx,x,cx", "rz,sx,x,ecr"])
def test_a_rotation_is_traced_to_the_line_of_its_angle(gate_set):
    rng = random.Random(1)
    listed = [random_gate(rng, 4, ["h", "h", "h", "t", "s", "cx", "cx"]) for _ in range(120)]
    listed[::3] = [g.rz(2**number, rng.randrange(4)) for number in range(40)]
    body = run(anneal, program(4, listed), QUICK, gate_set=gate_set).main.body
    lines = {2**number: 3 * number + 1 for number in range(40)}
    traced = [
        span & 0xFFFFFFFF == lines[abs(instruction.params[0].rational)]
        for instruction, span in zip(body, body.spans, strict=True)
        if instruction.params and abs(instruction.params[0].rational) in lines
    ]
    assert len(traced) > 7 and all(traced)


def test_without_a_gate_set_a_t_gate_is_not_hidden_in_an_rx():
    assert names_of(run(anneal, program(1, [g.h(0), g.t(0), g.h(0)]))) == ["h", "t", "h"]


def test_angles_cross_into_c_and_back_exactly():
    from qvouch_passes._optimizer import ffi

    angles, rng = Angles(), random.Random(0)
    for denominator in [1, 2, 3, 4, 6, 12, 35, 2**62, 2**63, 2**64, 3 * 2**70]:
        angle = Angle(Fraction(rng.randrange(-(2**72), 2**72), denominator), rng.choice([0, 1]))
        native = ffi.new("qo_angle *", angles.split(angle))
        assert angles.join(native).modulo_turn() == angle.modulo_turn()
    assert angles.split(g.pi / 3)[1] == angles.split(5 * g.pi / 6)[1] == -angles.split(g.pi / 6)[1]


def test_an_error_in_adding_angles_reaches_the_caller(monkeypatch):
    def refuse(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Angles, "add", refuse)
    listed = Circuit.of([g.rz(0.1, 0), g.x(0), g.rz(0.2, 0)])
    with pytest.raises(KeyboardInterrupt):
        run(anneal, program(1, listed))
