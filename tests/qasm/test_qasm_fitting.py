import random

import numpy as np
import oracle
import pytest
from attrs import evolve
from building import program, routine, run
from pytket.qasm import circuit_from_qasm_str
from qasm_meaning import RandomProgram, meaning, outcomes, same_outcomes
from qiskit import qasm2, qasm3
from qiskit.quantum_info import Operator

import qvouch
from qvouch import InputError, Port, Rejected, gates, ops
from qvouch.formats.bundle import write_bundle

pytestmark = pytest.mark.filterwarnings("ignore::qvouch.formats.qasm.QasmWarning")
V3 = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[3] q; bit[2] c;\n'


def fitted(source, version, passes=(), **options):
    """The text, after checking that it reads back and that its receipts audit."""
    source = qvouch.loads(source, loop_bound=2) if isinstance(source, str) else source
    result = qvouch.optimize(source, passes=passes, format=f"qasm{version}", **options)
    text = qvouch.dumps(result.program, format=f"qasm{version}")
    assert qvouch.loads(text).id == result.program.id
    qvouch.audit(write_bundle(result.bundle), output=qvouch.loads(text))
    return text


def names_in(text):
    return {line.split(")")[0].split("(")[0].split()[0] for line in text.splitlines()[4:]}


@pytest.mark.parametrize("seed", [0, 1, 4, 7, 8, 9, 10, 11, 530])
def test_random_programs_keep_their_meaning(seed):
    case = RandomProgram(random.Random(seed))
    options = {"gate_set": "h,x,rz,cx"} if seed % 5 == 0 else {}
    three = fitted(case.text, 3, ["cancel"] * (seed % 2 == 0), **options)
    got = meaning(oracle.load_qasm2(fitted(three, 2, **options)), case.BITS)
    assert same_outcomes(got, outcomes(case.steps, case.QUBITS, case.BITS))


def test_version_2_gains_no_extended_gate():
    text = fitted(V3 + "gate g a, b { h a; rx(1) b; t b; } ctrl @ g q[0], q[1], q[2];", 2)
    assert qasm2.loads(text).size() and circuit_from_qasm_str(text).n_gates
    text = fitted(V3 + "qubit r; cp(1) q[0], r; U(1, 2, 3) r; ctrl(3) @ x q[0], q[1], q[2], r;", 2)
    assert qasm2.loads(text).count_ops()["u3"] >= 1 and "cu1(1) q[0],r[0];" in text
    assert "swap" in fitted(V3 + "swap q[0], q[1];", 2)


def test_a_long_loop_becomes_nested_gates():
    text = fitted(V3 + "for int i in [0:2**40] { h q[1]; cx q[1], q[0]; }", 2)
    assert len(text) < 5000 and qvouch.resources(qvouch.loads(text)).gates == 2 * (2**40 + 1)
    loop = V3 + "for int i in [1:523] { h q[1]; crz(1) q[1], q[0]; }"
    once = Operator(qasm3.loads(V3 + "h q[1]; crz(1) q[1], q[0];"))
    assert "gate" in fitted(loop, 2) and Operator(qasm2.loads(fitted(loop, 2))) == once.power(523)
    assert names_in(fitted(loop, 2, gate_set="h,rz,cx")) == {"h", "rz", "cx"}


@pytest.mark.parametrize(("phase", "gate_set"), [("0.3", None), ("3*pi/4", "h,x,rz,cx")])
def test_an_exact_phase_is_made_of_gates(phase, gate_set):
    source = V3 + f"gphase({phase}); h q[0];"
    text = fitted(source, 2, require="exact", gate_set=gate_set)
    assert np.allclose(Operator(qasm2.loads(text)).data, Operator(qasm3.loads(source)).data)


def test_both_remedies_for_a_phase_that_no_gates_make_work():
    source, options = V3 + "gphase(0.3); t q[0];", {"gate_set": "h,x,rz,cx"}
    with pytest.raises(InputError, match=r"(?s)QASM008.*--format qasm3.*--require global-phase"):
        fitted(source, 2, require="exact", **options)
    assert "gphase(" in fitted(source, 3, require="exact", **options)
    assert "rz(pi/4)" in fitted(source, 2, require="global-phase", **options)


def test_inlining_that_would_explode_is_refused_before_it_starts():
    levels = (f"def f{n + 1}(qubit a) {{ f{n}(a); f{n}(a); }}" for n in range(40))
    source = V3 + "def f0(qubit a) { reset a; }" + "".join(levels) + "f40(q[0]);"
    with pytest.raises(InputError, match=r"QASM007.*'f25' inlined, to 33,554,432 nodes"):
        fitted(source, 2)
    assert fitted(source, 3).count("def ") == 41


def test_names_follow_the_grammar_of_version_3():
    text = fitted(V3 + "qubit im; qubit e\u0301; qubit \u03b8; gate a\u00b7b r { } a\u00b7b im;", 3)
    assert [register.name for register in qasm3.loads(text).qregs] == ["q"]
    assert "qubit \u03b8;" in text


def test_euler_gates_under_control_mean_the_same_to_qiskit():
    source = V3 + "gate g a { u3(1, 2, 3) a; U(2, 1, 0) a; } ctrl @ g q[0], q[1];"
    assert Operator(qasm3.loads(fitted(source, 3))).equiv(qasm2.loads(fitted(source, 2)))


def test_a_controlled_phase_gets_its_angle_written_in():
    phase = routine("#phase", 0, [], params="w", phase=qvouch.Angle.symbol("w"))
    node = ops.Controlled(1, 0, (phase.invocation([0.5]),), (False,))
    assert "negctrl @ gphase(0.5) q[0];" in fitted(program(1, [node.on(0)], callees=[phase]), 3)


def test_registers_change_only_where_they_must():
    assert "creg c[2];" in fitted(V3 + "if (c[1]) x q[0];", 2)
    text = fitted(V3 + "bit[20] w; bit a; bit b; if (w[3]) x q[0]; if (a && b) y q[0];", 2)
    registers = [(register.name, register.size) for register in qasm2.loads(text).cregs]
    assert registers == [("c", 2), ("w_0", 3), ("w_3", 1), ("w_4", 16), ("a_0", 2)]
    text = fitted('include "stdgates.inc"; bit Out; Out = measure $2;', 2)
    assert "measure q[2] -> out[0];" in text
    text = fitted("OPENQASM 2.0; qreg x[1]; creg output[1]; measure x -> output;", 3)
    assert "output_[0] = measure x_[0];" in text and qasm3.loads(text).size() == 1


def test_a_condition_may_overwrite_its_register():
    source = V3 + "h q; c[0] = measure q[0]; if (c[0]) c[1] = measure q[1];"
    assert same_outcomes(meaning(qasm2.loads(fitted(source, 2))), meaning(qasm3.loads(source)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("while (c[0]) { c[0] = measure q[0]; }", "'while'"),
        ("delay[1ns] q;", "delay"),
        ("c[0] = 1;", "assignment"),
        ("if (c == 1) { c[0] = measure q[0]; x q[0]; }", "more than one"),
    ],
)
def test_what_version_2_lacks_is_refused_at_its_line(text, words):
    with pytest.raises(InputError, match=f":4: error QASM007.*{words}"):
        fitted(V3 + text, 2)


def test_nodes_that_only_a_graph_has():
    compute = routine("compute", 3, [gates.ccx(0, 1, 2)])
    use = routine("use", 3, [gates.crz(0.4, 2, 1)])
    pair = ops.ComputeUse(3, 0, (compute.invocation(), use.invocation()))
    inner = routine("inner", 3, [pair.on(0, 1, 2)], callees=[compute, use])
    scope = ops.AncillaScope(2, 0, (ops.Invocation("inner", (), (1, 0, ops.ANCILLA)),))
    turn = routine("turn", 1, [gates.ry(1, 0)])
    first, second = (ops.Invocation("turn", (), (port,)) for port in (0, 1))
    nodes = [
        scope.on(0, 1),
        ops.Sequence(2, 0, (second, first, second)).on(1, 0),
        ops.StaticSelect(2, 0, (first, second), 1).on(0, 1),
        ops.Repeat(2, 0, (first,), 3, rounds=((0,), (1,), (0,))).on(1, 0),
        ops.Controlled(2, 0, (second,), (False,)).on(1, 0),
    ]
    source = program(2, nodes, callees=[compute, use, inner, turn])
    wanted = "ccx q[1], q[0], q[2]; crz(0.4) q[2], q[0]; ccx q[1], q[0], q[2];"
    wanted += "ry(3) q[0]; ry(4) q[1]; negctrl @ ry(1) q[1], q[0];"
    wanted = Operator(qasm3.loads(V3 + wanted))
    assert Operator(qasm3.loads(fitted(source, 3))) == wanted
    assert Operator(qasm2.loads(fitted(source, 2))).equiv(wanted)
    assert "gate turn" in fitted(source, 2)


def renaming(ports, params=()):
    @qvouch.program_pass("rename")
    def rename(editor):
        editor.apply("rename-registers", ports=tuple(ports), params=tuple(params))

    return rename


def test_renaming_cannot_change_what_a_name_means():
    source = qvouch.loads("input float w; input float v; qubit[1] a; qubit[1] b; bit[2] c;")
    a, b, c = source.main.ports
    joined = run(source, renaming([Port("both", 2), c], ["w", "other"])).program.main
    assert (joined.wire_names[:2], joined.params) == (("both[0]", "both[1]"), ("w", "other"))
    for ports, params in [
        ([b, a, c], "wv"),
        ([a, b, c], "vw"),
        ([a, b, c], "w"),
        ([Port("a", 2), c], "wv"),
        ([a, Port("$5"), c], "wv"),
        ([a, evolve(b, mode="fresh"), c], "wv"),
        ([a, Port("d", 3, "bit")], "wv"),
    ]:
        with pytest.raises(Rejected):
            run(source, renaming(ports, params))


def cases_of(text, bits):
    def cases(editor):
        for node in editor.nodes("conditional") if editor.routine.name == "main" else ():
            idle = [(bit, None) for bit in bits if bit not in node.wires]
            window = editor.window([node], idle)
            editor.apply("list-cases", window, bits=tuple(map(window.wires.index, bits)))

    return run(qvouch.loads(V3 + text), cases).program


def test_cases_are_listed_only_where_that_is_sound():
    listed = cases_of("if (c[1]) { if (!c[0]) x q[0]; } else y q[1];", [3, 4])
    inside = {
        n.op.condition.value: listed.routines[n.op.parts[0].routine] for n in listed.main.body
    }
    assert {v: r.body.table[0].name for v, r in inside.items()} == {0: "y", 1: "y", 2: "x"}
    rewritten = cases_of("if (c[0]) { c[0] = measure q[0]; if (c[0]) x q[0]; }", [3])
    body = rewritten.routines[rewritten.main.references[0]].body
    assert [node.name for node in body] == ["measure", "conditional"]
    for text, bits in [
        ("if (c[0]) c[1] = measure q[0];", [3, 4]),
        ("if (c == 1) x q[0];", [3]),
        ("if (c[0]) x q[0];", [3, 0]),
        ("if (c[0]) x q[0];", [3, 1]),
    ]:
        with pytest.raises(qvouch.QvouchError):
            cases_of(text, bits)
