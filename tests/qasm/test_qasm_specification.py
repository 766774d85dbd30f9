"""Constructs whose meaning the OpenQASM specifications fix, each beside its plain spelling."""

import pytest

from qvouch import InputError
from qvouch.check.verifier import verify
from qvouch.formats.qasm import read_qasm, write_qasm

pytestmark = pytest.mark.filterwarnings("ignore::qvouch.formats.qasm.QasmWarning")

V3 = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[5] q; bit[2] c;\n'
DECLARED = """angle[4] a = 7*pi/8; angle[4] b = pi/8; angle[4] e = 5*pi/4; angle far = 3*pi/2;
uint[4] two = 2; const bit[8] mask = "1000_1111"; uint[6] u = 37; int[32] n = 15;
array[float[32], 3, 2] table = {{1.1, 1.2}, {2.1, 2.2}, {3.1, 3.2}};
"""


def same(text, plainly):
    program = read_qasm(text)
    verify(program)
    return program.id == read_qasm(plainly).id


def flat(text):
    def inside(name, wires):
        for node in program.routines[name].body:
            on = [wires[wire] for wire in node.wires]
            if node.name == "call":
                yield from inside(node.op.parts[0].routine, on)
            else:
                yield node.op.on(*on)

    program = read_qasm(V3 + text)
    return list(inside(program.main.name, range(7)))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        # Precedence and associativity.
        ("-2**2", "-4"),
        ("2**3**2", "512"),
        ("2**-1*4", "2"),
        ("12/2/3 + 7 - 2 - 1", "6"),
        ("2*7 % 4", "2"),
        ("1 << 1 + 1", "4"),
        ("1 < 1 << 1", "1"),
        ("2 == 2 < 3", "0"),
        ("6 & 2 == 2", "0"),
        ("1 | 3 ^ 6 & 3", "1"),
        ("0 && 0 | 1", "0"),
        ("1 || 0 && 0", "1"),
        ("!0 + 1", "2"),
        # Integers, as in C.
        ("(-7/2 == -3) + (7/-2 == -3) + (-7/-2 == 3) + (7 % -2 == 1)", "4"),
        ("int(-2.9) + mod(-7, 4)", "-5"),
        ("pow(4, -2) + pow(4, 3)", "64.0625"),
        ("int[4](uint[4](-3))", "-3"),
        ("017 + 0XBEEF + 0B0110_1001 + 2e+1 + 0.", "49021"),
        ("u - 40", "-3"),
        # Shifts drop bits off the end.
        ("mask << 1", "30"),
        ('(mask | "0111_0000") << 4', "240"),
        ("(3 & u | 32) << 1", "2"),
        ("(u >> 1) << 2", "8"),
        ("popcount(u) + u[-1] + u[1] + n[3]", "5"),
        ("int[8](mask)", "-113"),
        ("table[-1, 1] + table[0][0]", "4.3"),
        # Angles are unsigned fractions of a turn.
        ("a + b", "pi"),
        ("b - a", "5*pi/4"),
        ("a / two", "3*pi/8"),
        ("two * e", "pi/2"),
        ("e / b", "10"),
        ("-b", "15*pi/8"),
        ("far + pi", "pi/2"),
        ("far / 4", "3*pi/8"),
        ("2*far == pi && 2*far < far", "1"),
        ("angle[6](pi/32) + e + e", "17*pi/32"),
        ("float(e) * 2 + e * 0.5", "25*pi/8"),
        ('angle[4]("1001")', "9*pi/8"),
        ("uint[4](bit[4](a))", "7"),
        ("angle[8](2*pi*127/512)", "pi/2"),
        ("angle[2](e)", "pi"),
    ],
)
def test_values(text, value):
    assert same(f"{V3}{DECLARED}crz({text}) q[0], q[1];", f"{V3}crz({value}) q[0], q[1];")


@pytest.mark.parametrize(
    ("text", "plainly"),
    [
        ("x q[-4:-2];", "x q[1]; x q[2]; x q[3];"),
        ("x q[3:-1];", "x q[3]; x q[4];"),
        ("x q[0:2:5];", "x q[0]; x q[2]; x q[4];"),
        ("cx q[4:-2:1], q[:1];", "cx q[4], q[0]; cx q[2], q[1];"),
        ("cx q[:-1:3], q[{0, -4}];", "cx q[4], q[0]; cx q[3], q[1];"),
        ("ccx q[0], q[1:2], q[3:];", "ccx q[0], q[1], q[3]; ccx q[0], q[2], q[4];"),
        ("ctrl @ inv @ p(1) q[1], q[0];", "cp(-1) q[1], q[0];"),
        ("negctrl @ ctrl @ x q[0], q[1], q[2];", "negctrl(1) @ ctrl(1) @ x q[0], q[1], q[2];"),
        ("inv @ gphase(1); pow(3) @ gphase(1); pow(0.5) @ gphase(3*pi);", "gphase(2 + pi/2);"),
        ("int k = 1; { k *= 2; int k = 0; k += 1; x q[k]; } y q[k];", "x q[1]; y q[2];"),
        ("let r = q[0:1]; { let r = q[3:4]; x r[0]; } y r[0];", "x q[3]; y q[0];"),
        ("if (true) if (false) x q[0]; else y q[0];", "y q[0];"),
        ("if (c == 2) x q[0];", 'if (c == "10") x q[0];'),
        ("angle w = pi; w += 3*pi/2; w /= 2; rz(w) q[0];", "rz(pi/4) q[0];"),
        (
            "angle[3] w = 3*pi/4; for int i in [2:3] rz(w*i) q[i];",
            "rz(3*pi/2) q[2]; rz(pi/4) q[3];",
        ),
        ("for bit b in c if (b) x q[0];", "if (c[0]) x q[0]; if (c[1]) x q[0];"),
        ("x q[0]; /* y q[0]; // */ z q[0]; // /* \n h q[0];", "x q[0]; z q[0]; h q[0];"),
    ],
)
def test_statements(text, plainly):
    assert same(V3 + text, V3 + plainly)


def test_an_angle_argument_has_the_type_of_its_parameter():
    own = "def f(angle[3] w, qubit a) { rz(w / 2) a; }"
    wanted = flat("rz(pi/4) q[0]; rz(pi/2) q[0];")
    assert flat(own + "f(3*pi/4, q[0]); f(-3*pi/4, q[0]);") == wanted
    assert flat(own + "for int i in [2:3] f(i, q[0]);") == wanted


def test_a_barrier_without_operands_covers_physical_qubits_named_later():
    header = 'include "stdgates.inc";'
    text = "barrier; x $0; barrier; x $1; // $7"
    assert same(header + text, header + text.replace("barrier", "barrier $0, $1"))


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ('qreg q[1]; include\n"qelib1.inc";', "qasm2"),
        ('/*\ninclude "qelib1.inc";\n*/ qubit q;', "qasm3"),
        ('// /*\ninclude "qelib1.inc";', "qasm2"),
    ],
)
def test_the_version_of_a_text_that_states_none(text, version):
    assert read_qasm(text).format == version


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x q[-1:1];", "passes from -1 to 0"),
        ("x q[2:-1:-1];", "passes from -1 to 0"),
        ("x q[2:1];", "empty"),
        ("x q[-1:-3];", "empty"),
        ("x q[0:5];", "outside"),
        ("let r = q ++ q[0:1];", "part of itself"),
        ("for bit b in c { b = 0; }", "bits that a loop runs over"),
        ("for bit b in c { c = measure q[0:1]; if (b) x q[0]; }", "bits that a loop runs over"),
        ("for bit b in c for int i in [0:1] c[i] = 1;", "bits that a loop runs over"),
        ("for bit b in {c[0] && c[1]} { c[0] = 0; if (b) x q[0]; }", "run-time values"),
        ("if (int[4](int[2](c)) == -1) x q[0];", "cannot be cast"),
        ("rz(u + u) q[0];", "overflows uint[6]"),
        ("rz(u[6]) q[0];", "outside"),
        ("rz(a + 0.1) q[0];", "cannot hold"),
        ("if (far < 2*pi) x q[0];", "cannot hold"),
        ("rz(int(a)) q[0];", "no integer"),
        ('rz(angle[4]("10")) q[0];', "own width"),
        ("input angle w; crz(-w) q[0], q[1];", "wraps around the angle 'w'"),
        ("input angle[4] w; rz(w/2) q[0];", "wraps around the angle 'w'"),
        ("input float w; def f(angle v) { } f(w);", "'w'"),
        ("input float w; const array[float, 1] k = {w}; gate g(w) r { rz(k[0]) r; }", "visible"),
        ("def f(qubit r) { barrier; } f(q[0]);", "all qubits"),
        ("def f(qubit r) { x r; } gate x r { y r; } f(q[0]);", "already defined"),
        ("int true = 0;", "cannot be used as a name"),
        ("gate gphase(w) r { }", "cannot be used as a name"),
        ("rz(1 % 0) q[0];", "division by zero"),
    ],
)
def test_what_is_invalid_or_ambiguous_is_refused(text, words):
    with pytest.raises(InputError) as caught:
        read_qasm(V3 + DECLARED + text)
    assert words in caught.value.cause and caught.value.line == 7


def test_a_power_that_may_be_negative_is_written_on_reals():
    source = read_qasm(V3 + "for int i in [1:2] { rz(0.5*2**-i) q[0]; rx(i**-1 + i**2) q[0]; }")
    text = write_qasm(source, 3)
    assert "2.0**(-i)" in text and "(1.0*i)**(-1)" in text and read_qasm(text).id == source.id
