import random
from itertools import pairwise

import numpy as np
import oracle
import pytest
from building import program, random_gate, routine, run

import qvouch
from qvouch import Angle, Circuit, Reason, Rejected, ops
from qvouch import gates as g
from qvouch.ir.span import Span

A = Angle.symbol("a")


def names(outcome, name="main"):
    return [node.name for node in outcome.program.routines[name].body]


def everything_to(replacement, **options):
    return lambda editor: editor.replace(list(editor.nodes()), replacement, **options)


@qvouch.rewrite("ss-to-z")
def ss_to_z(editor):
    for node in editor.nodes("s"):
        (q,) = node.qubits
        following = editor.next(node, q)
        if following is not None and following.name == "s":
            editor.replace([node, following], [g.z(q)])


def test_a_procedural_pass_proves_each_distinct_edit_once():
    outcome = run(program(3, [g.s(q) for q in range(3) for _ in range(5)]), ss_to_z)
    assert names(outcome) == ["z"] * 6 + ["s"] * 3
    assert outcome.receipt.semantic_relation == "ExactEquivalent"
    assert outcome.receipt.step_counts == {"phase-polynomial": 6}
    assert len(outcome.receipt.evidence[0].claims) == 1
    assert outcome.receipt.resource_delta["gates"] == -6


def test_a_pass_that_changes_nothing_keeps_the_program():
    source = program(1, [g.h(0)])
    assert run(source, ss_to_z).program is source


def test_a_wrong_edit_fails_at_its_line_with_a_counterexample():
    def wrong(editor):
        editor.replace(list(editor.nodes()), [g.x(0)])

    with pytest.raises(Rejected) as caught:
        run(program(1, [g.s(0), g.s(0)]), wrong)
    error = caught.value
    assert (error.file, error.line) == (__file__, wrong.__code__.co_firstlineno + 1)
    for part in ("s q[0]; s q[0];", "x q[0];", "counterexample", "test.qasm:1", "|1>"):
        assert part in str(error)


def test_a_crash_is_blamed_on_the_pass():
    with pytest.raises(Rejected, match=r"test_editor.py:\d+.*PLUG011.*ZeroDivisionError"):
        run(program(1, [g.h(0)]), lambda editor: 1 / 0)


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda e, n: list(e.nodes("cnot")), "did you mean 'cx'"),
        (lambda e, n: list(e.nodes(["s", "h"])), "one by one"),
        (lambda e, n: e.replace(n, []), "a list of nodes"),
        (lambda e, n: e.replace([n], g.s(0)), "a list of gates"),
        (lambda e, n: e.replace([n], "s q;"), "a list of gates"),
        (lambda e, n: e.try_replace([n], [g.s(n.qubits)]), "a qubit is a number"),
        (lambda e, n: e.replace([n], [g.p(0, g.pi / 2)]), "angles come first"),
        (lambda e, n: qvouch.rewrite(print), "needs a name"),
    ],
)
def test_a_slip_of_the_pen_is_named(slip, advice):
    with pytest.raises(Rejected, match=advice):
        run(program(1, [g.s(0)]), lambda editor: slip(editor, editor.first(0)))


def test_a_program_pass_may_not_hide_why_a_scope_is_clean():
    compute = routine("compute", 2, [g.cx(0, 1)])
    use = routine("use", 2, [g.z(1)])
    node = ops.ComputeUse(2, 0, (compute.invocation(), use.invocation())).on(0, 1)
    inner = routine("inner", 2, [node], callees=[compute, use])
    scope = ops.AncillaScope(1, 0, (ops.Invocation("inner", (), [0, ops.ANCILLA]),))
    source = program(1, [scope.on(0), g.z(0)], callees=[compute, use, inner])

    @qvouch.program_pass("z-to-hxh")
    def z_to_hxh(editor):
        for name in editor.program.routines:
            with editor.edit(name) as opened:
                for z in opened.nodes("z"):
                    opened.replace([z], [gate(*z.qubits) for gate in (g.h, g.x, g.h)])

    outcome = run(source, z_to_hxh)
    assert names(outcome) == ["ancilla_scope", "h", "x", "h"]
    assert names(outcome, "use") == ["z"]


def test_try_replace_refuses_quietly():
    def attempt(editor):
        assert not editor.try_replace(list(editor.nodes()), [g.x(0)])
        assert not editor.try_replace(list(editor.nodes()), [g.x(0)])

    assert names(run(program(1, [g.h(0)]), attempt)) == ["h"]


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ([g.p(A, 0)], [g.rz(A, 0)], "phase-polynomial"),
        ([g.h(0), g.s(0)] * 3, [], "frame"),
        ([g.u3(A, 0.3, g.pi / 3, 0)], [g.rz(g.pi / 3, 0), g.ry(A, 0), g.rz(0.3, 0)], "frame"),
        ([g.x(0), g.ry(0.3, 0), g.rz(0.4, 0)], [g.ry(-0.3, 0), g.p(-0.4, 0), g.x(0)], "rule"),
    ],
)
def test_a_global_phase_is_repaired(before, after, kind):
    source = program(1, before, params=["a"])
    outcome = run(source, everything_to(after, evidence=kind), require="exact")
    assert outcome.receipt.step_counts == {kind: 1}
    first, second = (oracle.matrix(p.main.body, 1, {"a": 0.9}) for p in (source, outcome.program))
    assert np.allclose(first, second)


def wide_identity(width):
    return [g.h(0), g.s(0)] * 3 + [g.h(q) for q in range(width) for _ in range(2)]


def under_control(body, width):
    inner = routine("inner", width, body)
    node = ops.Controlled(width + 1, 0, (inner.invocation(first=1),), (True,))
    return program(width + 1, [node.on(*range(width + 1))], callees=[inner])


def in_inner(function):
    return lambda editor: function(editor) if editor.routine.name == "inner" else None


def test_a_global_phase_step_is_refused_below_a_control_or_under_exact():
    assert run(program(24, wide_identity(24)), everything_to([])).receipt.guarantee.level == 1
    with pytest.raises(Rejected, match="WTRN004"):
        run(program(24, wide_identity(24)), everything_to([]), require="exact")
    with pytest.raises(Rejected, match="WTRN004"):
        run(under_control(wide_identity(24), 24), in_inner(everything_to([])))


def test_below_a_control_the_phase_is_kept():
    outcome = run(under_control(wide_identity(8), 8), in_inner(everything_to([])))
    assert outcome.program.routines["inner"].body.phase == g.pi / 4


def repeated(body, count):
    inner = routine("inner", 1, body)
    return program(1, [ops.Repeat(1, 0, (inner.invocation(),), count).on(0)], callees=[inner])


def test_an_error_counts_once_for_each_run():
    source, drop = repeated([g.rz(2e-12, 0)], 10**9), in_inner(everything_to([]))
    outcome = run(source, drop, budget=1.1e-3)
    assert outcome.receipt.semantic_relation == "ApproximateWithin"
    assert outcome.receipt.guarantee.error_bound == pytest.approx(1e-3, rel=1e-9)
    with pytest.raises(Rejected, match="WTRN005"):
        run(source, drop, budget=0.9e-3)
    with pytest.raises(Rejected, match="WTRN003"):
        run(source, drop)


def test_repeated_approximations_stop_at_the_budget():
    def drop_each(editor):
        for node in editor.nodes("rz"):
            editor.try_replace([node], [])

    outcome = run(program(10, [g.rz(2e-6, q) for q in range(10)]), drop_each, budget=3.5e-6)
    assert len(names(outcome)) == 7


def test_numeric_evidence_finds_the_best_phase():
    before = [g.rx(0.3, 0), g.rz(0.4, 0), g.rx(0.5, 0), g.p(0.1, 0)]
    from qiskit.synthesis import OneQubitEulerDecomposer

    angles = OneQubitEulerDecomposer("U3").angles(oracle.matrix(Circuit.of(before)))
    outcome = run(program(1, before), everything_to([g.u3(*angles, 0)]), budget=1e-9)
    assert outcome.receipt.step_counts == {"numeric": 1}
    assert 0 < outcome.receipt.guarantee.error < 1e-13


@pytest.mark.parametrize("fence", [ops.Reset().on(0), ops.Barrier(1).on(0), ops.Measure().on(0, 1)])
def test_fences_are_not_erased_or_crossed(fence):
    source = program(1, [g.x(0), fence, g.x(0)], bits=1)
    for replacement in ([], [fence], [g.x(0), g.x(0)]):
        with pytest.raises(Rejected):
            run(source, everything_to(replacement))
    with pytest.raises(Rejected):
        run(source, lambda editor: editor.replace(list(editor.nodes("x")), []))


def test_a_non_convex_set_is_rewritten_when_no_cycle_arises():
    source = program(3, [g.cz(0, 1), g.cx(1, 2), g.cz(0, 2)])

    def flip(editor):
        nodes = list(editor.nodes("cz"))
        assert not editor.is_convex(nodes)
        assert [node.name for node in editor.convex_hull(nodes)] == ["cz", "cx", "cz"]
        editor.replace(nodes, [g.cz(1, 0), g.cz(2, 0)])

    assert list(run(source, flip).receipt.evidence[0].log[:2]) == [0, 1]

    def reorder(editor):
        editor.replace(list(editor.nodes("cz")), [g.cz(0, 2), g.cz(0, 1)])

    with pytest.raises(Rejected, match=r"(?s)cycle.*cx q\[1\], q\[2\];  \(test.qasm:2\)"):
        run(source, reorder)


def test_a_qubit_that_crosses_twice_cannot_be_named_bare():
    source = program(1, [g.t(0), g.h(0), g.t(0)])
    with pytest.raises(Rejected, match="twice"):
        run(source, lambda editor: editor.replace(list(editor.nodes("t")), [g.s(0)]))

    def by_window(editor):
        window = editor.window(editor.nodes("t"))
        assert window.wires == (0, 0)
        assert not editor.try_replace(window, [g.s(0)])
        editor.replace(window, [g.p(g.pi / 4, 1), g.p(g.pi / 4, 0)])

    assert names(run(source, by_window)) == ["p", "h", "p"]


def test_an_approximate_step_needs_a_convex_set():
    source = program(3, [g.cp(1e-9, 0, 1), g.cx(1, 2), g.cp(1e-9, 0, 2)])
    with pytest.raises(Rejected, match="convex"):
        run(source, lambda editor: editor.replace(list(editor.nodes("cp")), []), budget=1e-3)


def test_idle_edges_widen_a_window():
    source = program(2, [g.z(0), g.h(1)])

    def borrow(editor):
        with pytest.raises(Rejected, match="idle edge"):
            editor.replace([editor.first(0)], [g.cx(0, 1), g.z(0), g.cx(0, 1)])
        window = editor.window([editor.first(0)], idle=[(1, editor.last(1))])
        assert len(editor.replace(window, [g.cx(0, 1), g.z(0), g.cx(0, 1)])) == 3

    assert names(run(source, borrow)) == ["h", "cx", "z", "cx"]


def test_stale_repeated_and_foreign_nodes_are_errors():
    kept = []

    def misuse(editor):
        first = editor.first(0)
        kept.append(editor.last(0))
        editor.replace([first], [g.x(0)])
        assert first.removed
        for nodes in ([first], [kept[-1]] * 2, [99], [-1], [1 << 40], *([n] for n in kept[:-1])):
            with pytest.raises(Rejected):
                editor.replace(nodes, [g.x(0)])

    for _ in range(2):
        run(program(1, [g.x(0), g.x(0)]), misuse)


def test_replace_many_skips_overlaps_and_handles_unlike_runs():
    def cancel(editor):
        numbers = [node.number for node in editor.nodes()]
        pairs = [n for pair in pairwise(numbers) for n in pair]
        assert editor.replace_many(pairs, [], size=2) == 4

    source = program(1, [g.h(0)] * 4 + [g.x(0)] * 5)
    assert names(run(source, cancel)) == ["x"]

    def lower(editor):
        for op, numbers in editor.nodes_by_op().items():
            if op.name == "swap":
                editor.replace_many(numbers, [g.cx(0, 1), g.cx(1, 0), g.cx(0, 1)])

    assert names(run(program(3, [g.swap(0, 1), g.swap(2, 1)]), lower)) == ["cx"] * 6


@pytest.mark.parametrize("width", [None, 1, 2, 3])
def test_blocks_are_convex_and_cover_the_gates(width):
    rng = random.Random(0)
    nodes = [random_gate(rng, 5, ["h", "t", "cx"]) for _ in range(80)]
    nodes[30:30] = [ops.Barrier(2).on(0, 3)]

    def collect(editor):
        blocks = list(editor.blocks(width))
        assert all(editor.is_convex(b.nodes) and len(b.wires) <= (width or 5) for b in blocks)
        fitting = [n for n in nodes if n.name != "barrier" and len(n.wires) <= (width or 5)]
        assert sorted(n for b in blocks for n in b.nodes.numbers) == sorted(
            {n for b in blocks for n in b.nodes.numbers}
        )
        assert sum(map(len, blocks)) == len(fitting)

    run(program(5, nodes), collect)


def test_new_nodes_keep_the_lines_that_they_came_from():
    source = program(2, [g.h(0), g.t(1), g.t(1), g.cx(0, 1)])
    replacement = [g.s(1), g.h(0), g.cx(0, 1)]
    body = run(source, everything_to(replacement)).program.main.body
    assert list(body.spans) == [1, 2, 4]
    marked = everything_to(replacement, reason=Reason.CLEANUP, sources=[2, 0, 3])
    spans = [Span.unpack(span) for span in run(source, marked).program.main.body.spans]
    assert [(span.line, span.reason) for span in spans] == [(n, Reason.CLEANUP) for n in (1, 3, 4)]


def test_unproved_edits_need_permission_and_are_unverified():
    source, wrong = program(1, [g.h(0)]), everything_to([g.x(0)])
    assert not run(source, wrong, unproved="provenance").receipt.guarantee.verified
    assert run(source, wrong, require="resource-only").receipt.semantic_relation == "ResourceOnly"
    with pytest.raises(Rejected):
        run(source, wrong, unproved="test")
    tested = run(program(1, [g.rz(1e-14, 0)]), everything_to([]), unproved="test").receipt
    assert (tested.step_counts, tested.guarantee.verified) == ({"test": 1}, False)


def test_a_replacement_cannot_bring_in_an_unknown_symbol():
    with pytest.raises(Rejected, match="WRGR001"):
        run(program(1, [g.h(0)]), everything_to([g.h(0), g.rz(A, 0), g.rz(-A, 0)]))


def test_taking_the_value_of_a_symbol_is_the_passs_fault():
    source = program(1, [g.rz(A, 0)], params=["a"])
    with pytest.raises(Rejected, match=r"test_editor.py:\d+.*EXPR003"):
        run(source, lambda editor: float(editor.first(0).params[0]))
