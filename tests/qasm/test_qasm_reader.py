import random
import warnings
from fractions import Fraction

import numpy as np
import oracle
import pytest
from qasm_meaning import meaning, same_outcomes

import qvouch
from qvouch import Angle, InputError, gates, limits
from qvouch.check.verifier import verify
from qvouch.formats.qasm import QasmWarning, plain, read_patterns, read_qasm, write_qasm
from qvouch.gates import pi

V2 = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[3]; creg c[2];\n'
V3 = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[3] q; bit[2] c;\n'


def read(text, **options):
    program = read_qasm(text, **options)
    verify(program)
    return program


def nodes(text, **options):
    return list(read(text, **options).main.body)


def refusal(text, **options):
    with pytest.raises(InputError) as caught:
        read_qasm(text, name="f.qasm", **options)
    return caught.value


def in_version_2(program):
    fitted = qvouch.optimize(program, passes=[], format="qasm2").program
    return oracle.load_qasm2(write_qasm(fitted, 2))


@pytest.mark.filterwarnings("ignore::qvouch.formats.qasm.QasmWarning")
def test_each_trap_means_what_its_plain_reading_says(traps):
    cases = [path.parent for path in sorted(traps.glob("*/plain.qasm"))]
    assert len(cases) > 12
    for case in cases:
        if case.name == "vendor-include":
            with pytest.raises(InputError, match=r"input.qasm:3.*hqslib1\.inc"):
                qvouch.load(case / "input.qasm")
            continue
        got, text = (
            in_version_2(qvouch.load(case / "input.qasm")),
            (case / "plain.qasm").read_text(),
        )
        wanted = oracle.load_qasm2(text) if "OPENQASM 2" in text else in_version_2(read(text))
        assert same_outcomes(meaning(got), meaning(wanted)), case.name


def test_public_circuits_read_as_in_qiskit(shared):
    paths = sorted((shared / "circuits" / "qasmbench").glob("*.qasm"))
    for path in (path for path in paths if path.stat().st_size < 3000):
        theirs, program = oracle.load_qasm2(path.read_text()), qvouch.load(path)
        written = write_qasm(program, 2)
        assert read(written).id == program.id
        assert oracle.load_qasm2(written) == theirs or same_outcomes(
            meaning(oracle.load_qasm2(written)), meaning(theirs)
        ), path.name
    for size, line in ((4, 225), (6, 2286), (8, 10813)):
        text = (shared / "circuits" / "qasmbench" / f"vqe_uccsd_n{size}.qasm").read_text()
        assert refusal(text).line == line


@pytest.mark.filterwarnings("ignore::qvouch.formats.qasm.QasmWarning")
def test_the_specifications_examples_work_or_are_refused_by_name(shared):
    refused = {
        **dict.fromkeys(("alignment", "dd"), "'stretch'"),
        **dict.fromkeys(("gateteleport", "scqec", "t1", "vqe"), "'extern'"),
        "arrays": "part of an array",
        "cphase": "'CX' is not declared",
        "defcal": "'defcalgrammar'",
        "ipe": "run-time value of type 'angle'",
        "msd": "index 3 is outside",
    }
    for path in sorted((shared / "circuits" / "openqasm3").glob("*.qasm")):
        if path.stem in refused:
            error = refusal(path.read_text(), loop_bound=9)
            assert refused[path.stem] in error.cause and error.line
        else:
            program = read(path.read_text(), loop_bound=9)
            assert read(write_qasm(program, 3)).id == program.id


@pytest.mark.parametrize(
    ("header", "text", "value"),
    [
        (V2, "0.1", Fraction(1, 10)),
        (V2, "-2^2 + 2^-1", Fraction(-7, 2)),
        (V2, "2^3^2", 512),
        (V2, "3/2*pi", pi * Fraction(3, 2)),
        (V2, "1.e-3 + .5E1", Fraction(5001, 1000)),
        (V2, "sqrt(4)*ln(2)", Angle.apply("ln", 2) * 2),
        (V3, "τ/8 + π", pi * Fraction(5, 4)),
        (V3, "3.0/2", Fraction(3, 2)),
        (V3, "2**-2", Fraction(1, 4)),
        (V3, "0x10 + 0b11 + 0o7 + 1_0", 36),
        (V3, "-7 % 4", -3),
        (V3, "(1 << 3 | 1) ^ 2", 11),
        (V3, "int(2.9) + uint[2](7) + int[3](5)", 2),
        (V3, "angle(-pi/2)", pi * Fraction(3, 2)),
        (V3, "angle[2](1.5)", pi / 2),
        (V3, "ceiling(1.2) + mod(7, 4) + popcount(7) + sizeof(q)", 11),
    ],
)
def test_expressions_are_exact(header, text, value):
    assert nodes(f"{header}rz({text}) q[0];") == [gates.rz(value, 0)]


def test_integer_division_warns_only_where_it_surprises():
    with pytest.warns(QasmWarning, match="<text>:4: -3/2 divides integers"):
        assert nodes(V3 + "rz(-3/2) q[0];") == [gates.rz(-1, 0)]
    with warnings.catch_warnings(action="error"):
        assert nodes(V3 + "rz(4/2) q[3/2];") == [gates.rz(2, 1)]


def test_euler_gates_have_the_phases_of_version_3():
    assert read(V3 + "U(1, 2, 3) q;").main.body.phase == Angle.of(1.5)
    assert read(V3 + "u3(1, 2, 3) q[0]; u2(1, 2) q[0];").main.body.phase == Angle.of(-4)
    assert not read(V2 + "U(1, 2, 3) q;").main.body.phase
    with pytest.warns(QasmWarning, match="phase of U"):
        read(V3 + "gate g a { u2(1, 2) a; } gate k a { g a; } ctrl @ k q[0], q[1];")


@pytest.mark.parametrize(
    ("text", "plainly"),
    [
        ("x q[-1]; y q[{0, 1}];", "x q[2]; y q[0]; y q[1];"),
        ("cx q[2:-1:1], q[:1][{1, 0}];", "cx q[2], q[1]; cx q[1], q[0];"),
        ("let a = q[2:2] ++ q[0:0]; cx a[0], a[1];", "cx q[2], q[0];"),
        ("ctrl @ ctrl @ x q[0], q[1], q[2]; inv @ s q[0];", "ccx q[0], q[1], q[2]; sdg q[0];"),
        ("int n = 1; rz(n) q[n]; n += 1; rz(n) q[n];", "rz(1) q[1]; rz(2) q[2];"),
        ("float a = 1; rz(a) q[0]; a = 2; rz(a) q[0];", "rz(1) q[0]; rz(2) q[0];"),
        ("int n = 0; while (n < 2) { x q[n]; n += 1; }", "x q[0]; x q[1];"),
        ("for int i in [0:2] { if (i != 1) x q[i]; }", "x q[0]; x q[2];"),
        ("for int i in [0:-1] x q; pow(0) @ x q[0];", ""),
        ("for int i in [1:3] gphase(i);", "gphase(6);"),
        ("array[float, 2] a = {0.5, 2}; for float w in a rz(w) q[0];", "rz(.5) q[0]; rz(2) q[0];"),
        ("switch (2) { case 1, 2 { x q[0]; } default { y q[0]; } }", "x q[0];"),
        ("measure q[0:1] -> c;", "c[0] = measure q[0]; c[1] = measure q[1];"),
        ('c = "10";', "c[0] = 0; c[1] = 1;"),
        ("if (c[0] && !c[1]) x q[0];", "if (c == 1) { x q[0]; }"),
        ("if (int[2](c) == -1) x q[0];", "if (3 == c) x q[0];"),
        ("duration d = 1us; delay[d/2 + 10ns] q[0];", "delay[0.51us] q[0];"),
        ("barrier;", "barrier q[0], q;"),
    ],
)
def test_two_spellings_are_one_program(text, plainly):
    assert read(V3 + text).id == read(V3 + plainly).id


def test_loops_stay_loops():
    ((op, wires),) = nodes(V3 + "for int i in [1:2**40] { x q[2]; }")
    assert (op.name, op.count, op.indexed, wires) == ("repeat", 2**40, False, (2,))
    ((op, _),) = nodes(V3 + "for int i in [1:-1:0] { cp(pi/2**i) q[i], q[i + 1]; }")
    assert (op.indexed, op.start, op.step, op.rounds) == (True, 1, -1, ((1, 2), (0, 1)))
    ((op, _),) = nodes(V3 + "for int i in {0, 2} for int j in [0:1] rz(i*j) q[(i + j) % 3];")
    assert op.count == 2
    assert {node.name for node in nodes(V3 + "for int i in [0:1] { x q[1]; y q[i]; }")} == {*"xy"}


def test_a_while_needs_a_bound():
    text = V3 + "while (c != 1) { c[0] = measure q[0]; }"
    assert "--loop-bound" in refusal(text).remedy
    assert read(text, loop_bound=7).assumptions == ("a while loop ends within 7 rounds",)


def test_a_subroutine_takes_bits_by_value_and_starts_its_own_at_zero():
    text = """def f(qubit a, bit b) -> bit {
        bit r; if (b) { r = measure a; } b = measure a; return r; }
        x q; c[0] = measure q[0]; c[1] = f(q[1], c[0]);"""
    program = read(V3 + text)
    assert [port.name for port in program.main.ports] == ["q", "c", "f_b"]
    assert program.routines["f"].body.table[0] == qvouch.ops.SetBit(False)
    (call,) = (node for node in program.main.body if node.name == "call")
    assert call.wires == (1, 5, 4)
    filled = read(V3 + "def f(qubit a) -> bit { bit r; r = measure a; return r; } c[1] = f(q[0]);")
    assert [node.name for node in filled.routines["f"].body] == ["measure"]
    looped = read(V3 + "for int i in [0:1] { bit r; h q[i]; r = measure q[i]; }")
    assert looped.main.effects == {"measure"}


def test_a_files_own_gate_is_a_routine():
    program = read(V2 + "x q[0]; gate x a { y a; } x q[0]; opaque o(w) a; o(1) q[0];")
    assert [node.name for node in program.main.body] == ["x", "call", "call"]
    assert program.routines["o"].body is None and "fence" in program.main.effects
    ours = write_qasm(qvouch.Program(*_with(gates.ecr(0, 1))), 2)
    assert nodes(ours) == [gates.ecr(0, 1)]
    assert nodes(ours.replace("gate ecr", "gate h a { x a; }\ngate ecr"))[0].name == "call"
    assert nodes(ours.replace("pi/2", "pi/4"))[0].name == "call"


def _with(instruction):
    builder = qvouch.CircuitBuilder()
    builder.add(*instruction)
    main = qvouch.Routine.inferred("main", [qvouch.Port("q", 2)], builder.region(), {})
    return [main], [qvouch.Root("main")]


def test_includes(tmp_path, set_limit):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "a.inc").write_text('include "b.inc";\ngate a p { b p; }')
    (tmp_path / "lib" / "b.inc").write_text("\ngate b p { x p; }")
    text = V2 + 'include "lib/a.inc"; a q[0];'
    program = read(text, folder=tmp_path)
    assert [source.name for source in program.sources] == ["<text>", "a.inc", "b.inc"]
    assert program.routines["b"].body.spans[0] == 2 + (2 << 44)
    assert refusal(text).code == "QASM005"
    set_limit(limits.INCLUDE_DEPTH, 1)
    assert "included files" in refusal(text, folder=tmp_path).cause
    set_limit(limits.INCLUDE_DEPTH, 9)
    (tmp_path / "lib" / "b.inc").write_text('\n\ninclude "a.inc";')
    error = refusal(text, folder=tmp_path)
    assert "itself" in error.cause and (error.file[-5:], error.line) == ("b.inc", 3)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (V2 + "x q[0]\n\nx q[1];", "QASM001", "expected ';'"),
        (V2 + "x q[0]; /* open", "QASM001", "never ends"),
        (V2 + "x\u00a0q[0];", "QASM001", "U+00A0"),
        (V2 + "qubit[2] r;", "QASM001", "not a statement of OpenQASM 2"),
        (V2 + "gate g a { reset a; }", "QASM001", "only gates"),
        (V2 + "xx q[0];", "QASM002", "'xx' is not declared"),
        (V2 + "gate g a { g a; }", "QASM002", "'g' is not declared"),
        (V2 + "gate g a { x q[0]; }", "QASM002", "not visible"),
        (V2 + "gate g a { } gate g a { }", "QASM002", "already defined"),
        (V2 + "creg q[1];", "QASM002", "already declared"),
        (V2 + "x q[0]; x q[3];", "QASM003", "outside"),
        (V2 + "x q[-1];", "QASM003", "counted from 0"),
        (V2 + "cx q[0], q[1]; cx q[1], q[1];", "QASM003", "twice"),
        (V2 + "cx q[0], q;", "QASM003", "twice"),
        (V2 + "cx q[0], q[1]; cx q[0];", "QASM003", "2 qubits"),
        (V2 + "rz(1) q[0]; rz(1, 2) q[0];", "QASM003", "1 angle"),
        (V2 + "measure q -> c;", "QASM003", "3 results"),
        (V2 + "x c[0];", "QASM003", "expected qubits"),
        (V2 + "rz(1/0) q[0];", "EXPR001", "division by zero"),
        (V3 + "rz(2.0^2) q[0];", "QASM003", "needs integers"),
        (V3 + "while (true) { x q[0]; }", "QASM003", "never ends"),
        (V3 + "def f() { extern g(); }", "QASM004", "'extern'"),
        (V3 + "if (false) { break; }", "QASM004", "'break'"),
        (V3 + "cal { }", "QASM004", "'cal'"),
        (V3 + "#pragma x", "QASM004", "'#pragma'"),
        (V3 + "int n; if (c[0]) { n = 1; }", "QASM004", "run-time condition"),
        (V3 + "rz(c[0]) q[0];", "QASM004", "run time"),
        (V3 + "input float a; pow(a) @ x q[0];", "QASM004", "'a'"),
        (V3 + "def f(float i) { if (i > 0) { } } for int i in [0:1] f(i);", "QASM004", "'i'"),
        (V3 + "x $0;", "QASM004", "mixing"),
    ],
)
def test_faults_are_named_at_their_line(text, code, words):
    error = refusal(text)
    assert (error.code, error.file, error.line) == (code, "f.qasm", 4)
    assert words in error.cause and error.remedy


PAST_A_LIMIT = [
    V2 + "rz(9^9^9^9) q[0];",
    V2 + "rz(1e999999999) q[0];",
    V2 + f"rz({'9' * 100_000}) q[0];",
    V2 + f"rz({'(' * 10_000}1{')' * 10_000}) q[0];",
    V2 + "qreg r[99999999999];",
    V2 + "qreg r[999990]; if (c == 1) h r;",
    V3 + "if (c[0]) {" * 5000,
    V3 + "inv @ " * 5000 + "x q[0];",
    V3 + "const int a = 1 << 99999999999;",
    V3 + "int n = 2; while (true) { n *= n; }",
    V3 + "for int i in [0:2**40] x q[i % 2];",
    V3 + "for int i in [0:999] for int j in [0:999] for int k in [0:999] if (i == j + k) x q[0];",
    "OPENQASM 3; U(0, 0, 0) $99999999999;",
    V3 + "qubit[1000] r;" + "barrier r;" * 200,
    V2 + "creg d[1000];" + "if (d == 1) x q[0];" * 200,
    V3 + "qubit[100] r;" + ("inv @ pow(2) @ " * 30 + "x r;"),
    V3 + "".join(f"u3(1, 1.0/{10**15 + n}, 0) q[0];" for n in range(400)),
    V3 + "input float a;" + "".join(f"U(a/{10**15 + n}, 0, 0) q[0];" for n in range(400)),
    V3 + "".join(f"{{ gphase(sin({n})); }}" for n in range(500)),
    V3 + "float a = 0.5;" + "a = sin(a) * cos(a);" * 8 + "if (a) { }" * 20,
    V2 + "rz((3/7)^1400 * (5/11)^1100) q;" * 50,
    V3 + "def f(int n) { bit[9000] b; }" + "f(1); f(2); f(3);",
    V3 + "bit[9000] d;" + "if (!d && false) { }" * 50,
    V2 + "gate g0 a { }" + "".join(f"gate g{n + 1} a {{ g{n} a; }}" for n in range(200)),
    V3 + f"// {'padding' * 100_000}\n" + "int n; while (n < 5000) { n += 1; }",
]


@pytest.mark.parametrize("number", range(len(PAST_A_LIMIT)))
def test_input_past_a_limit_is_refused(number, set_limit):
    set_limit(limits.READER_WORK, 5000)
    error = refusal(PAST_A_LIMIT[number])
    assert error.code == "WRGR007" and "QVOUCH_LIMIT_" in error.remedy and error.line


def test_the_text_of_an_ordinary_program_pays_for_its_work(set_limit):
    set_limit(limits.READER_WORK, 0)
    lines = [
        "u3(-{n}*pi/7, 0.{n}, pi/2 + 1) q[0];",
        "if (c == 1) {{ rz({n}) q[1]; }} else {{ x q[0]; }}",
        "negctrl @ rx({n}) q[0], q[1];",
        "c = measure q[0:1]; barrier q; h q; reset q;",
        "c[0] = f({n}, q[2]);",
    ]
    text = "".join(line.format(n=n) for n in range(20) for line in lines)
    own = "def f(float w, qubit a) -> bit { rx(w) a; return measure a; }"
    assert len(nodes(V3 + own + text)) == 20 * 13


def test_the_fast_path_counts_its_nodes(set_limit):
    set_limit(limits.NODES, 100)
    assert "nodes" in refusal(V2 + "x q[0];" * 101).cause


def test_a_file_reads_the_same_however_it_was_saved():
    text = V3 + "// note\nh q[0];\nh q[1];\nc[0] = measure q[0];\n"
    clean = read(text)
    for saved in ("\ufeff" + text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), text[:-1]):
        program = read(saved)
        assert (program.id, program.main.body.spans) == (clean.id, clean.main.body.spans)


def test_the_fast_path_reads_plain_lines(monkeypatch):
    rng, counts, scan = random.Random(0), [], plain.Scanner.read

    def counted(*arguments):
        counts.append(scan(*arguments))
        return counts[-1]

    monkeypatch.setattr(plain.Scanner, "read", counted)
    angles = [rng.uniform(-3, 3) for _ in range(20)] * 1000
    text = V2 + "".join(f"rx({angle}) q[0];\n" for angle in angles)
    body = read(text).main.body
    assert sum(count for count, _ in counts) == len(angles) - 1
    assert [float(node.params[0]) for node in body][-40:] == angles[-40:]
    assert body.spans[-1] == len(angles) + 3
    counts.clear()
    texts = ["1", "-pi/2 + 0.1", "3*pi/4 - 1.5e-3", "-0.25*pi", "pi + 2."]
    wanted = [1, 0.1 - pi / 2, 3 * pi / 4 - 0.0015, -pi / 4, pi + 2]
    got = nodes(V3 + "".join(f"rz({text}) q[0];" for text in texts))
    assert got == [gates.rz(angle, 0) for angle in wanted] and (4, 4) in counts
    counts.clear()
    lines = "measure q[0] -> c[1]; c[0] = measure q[2]; reset q[1]; if (c == 1) { x q[1]; }\n"
    assert len(nodes(V3 + lines * 50)) == 200 and sum(count for count, _ in counts) == 197


def test_patterns():
    before, after = read_patterns("rz(a) t; cx c, t; gphase(a/2);", "u(1/2, 0, b) c; ecr d, t")
    a, b = Angle.symbol("a"), Angle.symbol("b")
    assert (list(before), before.phase) == ([gates.rz(a, 0), gates.cx(1, 0)], a / 2)
    assert (list(after), after.phase) == ([gates.u(0.5, 0, b, 1), gates.ecr(2, 0)], Angle())
    assert np.allclose(oracle.matrix(read_patterns("h q[0]; h q[0];", "")[0]), np.eye(2))
    for wrong in ("cx a, a;", "cx a;", "reset a;", "nope a;", "rz a;"):
        with pytest.raises(InputError, match="after:1"):
            read_patterns("", wrong)


def test_an_output_is_a_bit_like_any_other_and_says_so():
    with pytest.warns(UserWarning, match="'output' is not kept"):
        marked = qvouch.loads("qubit q; output bit a; bit b; a = measure q;")
    assert marked.id == qvouch.loads("qubit q; bit a; bit b; a = measure q;").id
