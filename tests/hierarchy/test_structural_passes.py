"""What each structural pass gains, and that it keeps the meaning."""

import pytest
from attrs import evolve
from building import program, routine, run
from hierarchies import UNITARY, assert_same, names, passed, qasm3, random_program

import qvouch
from qvouch import gates, ops, resources
from qvouch.analysis import distribution
from qvouch.ops import ANCILLA, Invocation
from qvouch_passes.structure import PASSES

PASS = {each.name: each for each in PASSES}
G = "gate g a, b { h a; cx a, b; t b; }"
AND = routine("and", 3, [gates.ccx(0, 1, 2)])
KICK, TILT = routine("kick", 1, [gates.t(0)]), routine("tilt", 2, [gates.cry(1, 0, 1)])
KICKED = ops.ComputeUse(3, 0, (AND.invocation(), KICK.invocation(first=2)))
ORACLE = routine("oracle", 3, [KICKED.on(0, 1, 2)], callees=[AND, KICK])
SCOPE = ops.AncillaScope(2, 0, (Invocation("oracle", (), [0, 1, ANCILLA]),))
CALLEES = [AND, KICK, TILT, ORACLE]


def after(name, source, require="exact", **options):
    result = passed(source, PASS[name], require, PASS[name].options(**options) if options else None)
    assert_same(source, result, require)
    return result


def test_a_double_adjoint_and_a_call_beside_its_adjoint_go():
    text = "gate f a, b { inv @ g a, b; } inv @ f q[0], q[1];"
    result = after("cancel-calls", qasm3(G + text))
    assert (names(result.main), list(result.routines)) == (["call"], ["g", result.main.name])
    text = "g q[0], q[1]; g q[1], q[2]; x q[0]; inv @ g q[1], q[2]; inv @ g q[0], q[1];"
    assert names(after("cancel-calls", qasm3(G + text)).main) == ["call", "x", "adjoint"]
    assert not len(after("cancel-calls", qasm3(G + text.replace("x q[0];", ""))).main.body)


def test_repeats_add_up_and_multiply_out():
    source = qasm3(G + "pow(3) @ g q[0], q[1]; g q[0], q[1]; pow(30) @ g q[0], q[1];")
    assert [op.count for op, _ in after("merge-repeats", source).main.body] == [34]
    source = qasm3(G + "for int i in [1:5] { for int j in [1:7] { g q[0], q[1]; } }")
    assert [op.count for op, _ in after("merge-repeats", source).main.body] == [35]
    source = qasm3("for int i in [1:1000] { rz(0.001) q[0]; cz q[0], q[1]; x q[2]; }")
    assert list(after("merge-repeats", source).main.body) == [gates.rz(1, 0)]


def test_a_conjugation_leaves_its_loop_unless_it_depends_on_the_index():
    loop = "for int i in [1:50] { h q[0]; rz(X) q[1]; cx q[0], q[1]; ry(i) q[1]; %s }"
    loop %= "cx q[0], q[1]; rz(-X) q[1]; h q[0];"
    assert resources(after("hoist-conjugations", qasm3(loop.replace("X", "1")))).gates == 50 + 6
    assert resources(after("hoist-conjugations", qasm3(loop.replace("X", "i")))).gates == 250 + 2


def test_only_the_use_is_controlled_however_deep_it_lies():
    loop = ops.Repeat(3, 0, (ORACLE.invocation(),), 20).on(0, 1, 2)
    outer = routine("outer", 3, [gates.h(0), loop], callees=CALLEES)
    node = ops.Controlled(4, 0, (outer.invocation(first=1),), (True,)).on(3, 0, 1, 2)
    source = program(4, [node], callees=[*CALLEES, outer])
    assert resources(source).by_kind["c3x"] == 40
    kinds = resources(after("specialize-controls", source)).by_kind
    assert kinds == {"ccx": 40, "ch": 1, "ctrl(1) @ t": 20}


def test_an_uncompute_meets_the_next_compute():
    tilted = ops.ComputeUse(4, 0, (AND.invocation(), TILT.invocation(first=2)))
    nodes = [KICKED.on(0, 1, 2), tilted.on(0, 1, 2, 3), KICKED.on(0, 1, 2), KICKED.on(1, 3, 2)]
    assert resources(after("merge-computes", program(4, nodes, callees=CALLEES))).toffoli == 4


def test_scopes_share_their_ancillas():
    source = program(4, [SCOPE.on(0, 1), SCOPE.on(0, 1), SCOPE.on(2, 3)], callees=CALLEES)
    assert names(after("reuse-ancillas", source).main) == ["ancilla_scope"] * 2
    lifted = run(source, PASS["lift-ancillas"])
    assert (lifted.program.main.qubit_count, lifted.receipt.guarantee.ancillas) == (5, 1)
    assert resources(after("simplify-structure", source)).toffoli == 4


def test_an_asserted_scope_is_lifted_from_under_a_control():
    inner = routine("inner", 2, [evolve(SCOPE, asserted=True).on(0, 1)], callees=CALLEES)
    node = ops.Controlled(3, 0, (inner.invocation(first=1),), (True,)).on(0, 1, 2)
    result = passed(program(3, [node], callees=[*CALLEES, inner]), PASS["lift-ancillas"])
    assert resources(result).by_kind == {"c3x": 2, "ctrl(1) @ t": 1, "reset": 1}


def test_bodies_under_the_same_control_or_condition_meet():
    text = "ctrl(2) @ g q[2], q[3], q[0], q[1]; ctrl(2) @ inv @ g q[3], q[2], q[0], q[1];"
    text += "bit c; c = measure q[0]; if (c) h q[1]; if (c) h q[1];"
    result = after("simplify-structure", qasm3(G + text, qubits=4), "global-phase")
    assert names(result.main) == ["measure"]


def test_calls_side_by_side_are_grouped():
    source = qasm3(G + "g q[0], q[1]; g q[3], q[2]; g q[1], q[2];", qubits=4)
    assert names(after("group-disjoint", source).main) == ["disjoint_group", "call"]


def test_dead_routines_go():
    empty = routine("empty", 1, [])
    nodes = [
        ops.StaticSelect(3, 0, (AND.invocation(), KICK.invocation()), 1).on(0, 1, 2),
        ops.Repeat(2, 0, (TILT.invocation(),), 0).on(0, 1),
        ops.Repeat(1, 0, (empty.invocation(),), 1 << 50).on(0),
        ops.ComputeUse(3, 0, (AND.invocation(), empty.invocation())).on(0, 1, 2),
    ]
    result = after("drop-dead-routines", program(3, nodes, callees=[*CALLEES, empty]))
    assert list(result.routines) == ["kick", "main"]


def test_constants_reach_the_gates_and_symbols_stay():
    text = """input angle a; gate r(x, y) b { rx(x) b; rz(2 * y) b; }
        gate f(x, y) b { r(x, y / 2) b; } ctrl @ f(a, pi) q[0], q[1];"""
    result = after("propagate-constants", qasm3(text))
    innermost = next(iter(result.routines.values()))
    assert (len(innermost.params), list(innermost.body)[1]) == (1, gates.rz(gates.pi, 0))
    assert after("propagate-constants", qasm3(text), max_copies=1).id == qasm3(text).id


def doubling(levels):
    lines = [f"gate g{n + 1} a, b {{ g{n} a, b; g{n} b, a; }}" for n in range(levels)]
    return qasm3(G.replace("gate g", "gate g0") + "".join(lines) + f"g{levels} q[0], q[1];", 2)


def test_inlining_and_unrolling_keep_to_their_budgets():
    assert len(after("inline", doubling(6)).main.body) == 3 * 64
    for budget in (0, 20, 100):
        result = after("inline", doubling(6), max_growth=budget)
        assert sum(len(each.body) for each in result.routines.values()) <= 16 + budget
    loop = qasm3(G + "for int i in [1:100] { g q[0], q[1]; }")
    assert names(after("inline", loop).main) == ["repeat"]
    assert len(after("inline", loop, max_unrolled=300).main.body) == 300
    assert names(after("unroll", loop, max_growth=50).main) == ["repeat"]
    assert len(after("unroll", loop).main.body) >= 100


@pytest.mark.parametrize(("declared", "gate"), [(gates.sdg(0), "sdg"), (gates.s(0), "tdg")])
def test_a_declared_adjoint_is_used_only_if_it_is_proved(declared, gate):
    twice = evolve(routine("twice", 1, [gates.t(0), gates.t(0)]), adjoint="undo")
    node = ops.Adjoint(1, 0, (twice.invocation(),)).on(0)
    source = program(1, [node], callees=[twice, routine("undo", 1, [declared])])
    assert set(names(after("use-declared-forms", source).main)) == {gate}


@pytest.mark.parametrize(
    ("require", "gates_left", "relation"),
    [
        ("global-phase", 4, "ExactEquivalent"),
        ("basis", 3, "BasisEquivalent"),
        ("distribution", 1, "MeasurementDistributionEquivalent"),
    ],
)
def test_weaker_relations_are_used_only_when_asked_for(require, gates_left, relation):
    source = qasm3("bit c; cx q[1], q[0]; h q[0]; t q[0]; c = measure q[0]; h q[2];")
    outcome = run(source, PASS["simplify-structure"], require=require)
    assert resources(outcome.program).gates == gates_left
    assert outcome.receipt.semantic_relation == relation
    assert distribution(outcome.program) == pytest.approx(distribution(source))


@pytest.mark.parametrize("seed", range(12))
def test_random_hierarchies_keep_their_meaning_and_audit(seed):
    kinds = (*UNITARY, "compute_use", "ancilla_scope")
    source = random_program(seed, qubits=2 + seed % 2, bits=int(seed % 3 == 0), kinds=kinds)
    assert_same(source, run(source, PASS["simplify-structure"]).program, "global-phase")


def test_sixty_levels_are_counted_optimized_and_audited(tmp_path):
    source = doubling(60)
    assert resources(source).gates == 3 << 60
    result = qvouch.optimize(source, tmp_path / "out.qasm")
    assert result.after.gates <= 3 << 60
    assert (tmp_path / "out.qasm").stat().st_size < 100_000
    qvouch.audit(tmp_path / "out.qvr", source=source, output=tmp_path / "out.qasm")
