import random
from fractions import Fraction

import pytest

import qvouch
from qvouch import synth
from qvouch.synth import make
from qvouch.synth.generator import Generator, Palette
from qvouch.synth.queries import transform
from qvouch.synth.specializer import specialize
from qvouch.synth.tree import MAX_DEPTH, Type, Variable

NESTED = """
def main(qubits=2, bits=1, a: angle = 0.5):
    k: int = 0
    for i in range(3):
        if c[0]:
            _
    cx(1, _)
"""


def test_helpers_and_notation_make_the_same_tree():
    body = [
        make.for_loop("i", 0, 3, make.apply("rz", ..., angles=[make.angle(Fraction(3, 4))])),
        make.measure(0, 0),
        make.cond(make.bit(0), ..., otherwise=make.while_loop(make.operation("<", 1, ...), 2, ...)),
    ]
    assert make.program(2, body, bits=1, inputs={"a": 0.1}) == synth.parse(
        """
        def main(qubits=2, bits=1, a: angle = 0.1):
            for i in range(3):
                rz(3 * pi / 4, _)
            c[0] = measure(0)
            if c[0]:
                _
            else:
                while bounded(1 < _, 2):
                    _
        """
    )


def test_filling_makes_a_copy():
    program = synth.parse(NESTED)
    filled = synth.fill(program, make.block([make.apply("x", 0), make.apply("h", 1)]))
    assert [hole.type for hole in synth.holes(program)] == [Type.STATEMENTS, Type.WIRE]
    assert [hole.type for hole in synth.holes(filled)] == [Type.WIRE]
    assert "            x(0)\n            h(1)\n" in synth.to_notation(filled)
    assert synth.variables(filled) == {"k", "i"}
    with pytest.raises(qvouch.InputError, match="not of type statements"):
        synth.fill(program, make.value(1))


def test_the_builder_knows_what_each_hole_sees():
    builder = synth.Builder(synth.parse(NESTED))
    inner, wire = builder.openings
    assert inner.scope.leaves(Type.INT) == [Variable("k", Type.INT), Variable("i", Type.INT)]
    assert wire.scope.leaves(Type.WIRE) == [make.value(0, kind=Type.WIRE)]
    for number, wrong in [(0, "k = 1"), (0, "rz(b, 0)"), (1, "1"), (1, "2"), (2, "0")]:
        with pytest.raises(qvouch.InputError):
            builder.update(number, wrong)
    builder.update(0, "rz(i * _, 0)")
    assert [opening.type for opening in builder.openings] == [Type.ANGLE, Type.WIRE]
    with pytest.raises(qvouch.InputError, match="still has a hole"):
        builder.finish()
    builder.update(0, "a")
    builder.update(0, "0")
    assert "rz(i * a, 0)" in synth.to_notation(builder.finish())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("cx(0, 0)", "same wire twice"),
        ("h(2)", "no wire 2"),
        ("rz(0)", r"takes \(angle, wire\)"),
        ("rz(True, 0)", "where angle is needed"),
        ("h(0, shift=pi)", "where int is needed"),
        ("rz(pi / 0, 0)", "positive constant"),
        ("for i in range(2): i = 1", "can be assigned"),
        ("for i in range(0, 2, 0): pass", "step cannot be 0"),
        ("while c[0]: h(0)", "needs a bound"),
        ("c[1] = measure(0)", "no bit"),
        ("n: int = 0; n: int = 1", "already declared"),
        ("qml: int = 0", "reserved"),
        ("ctrl(reset)(0, 1)", "cannot be"),
        ("main()", "names no gate"),
        ("import os", "not a statement"),
        ("h(0", "cannot read"),
        ("rz(1e999, 0)", "not an expression"),
    ],
)
def test_ill_formed_programs_are_refused(body, cause):
    with pytest.raises(qvouch.InputError, match=cause):
        synth.parse(f"def main(qubits=2, bits=1):\n    {body}")


def test_a_variable_ends_with_its_block():
    with pytest.raises(qvouch.InputError, match="no int named `i` is visible"):
        synth.parse("def main(qubits=1):\n for i in range(2): pass\n h(0, shift=i)")


def test_the_notation_reads_back():
    for seed in range(30):
        program = Generator(random.Random(seed).randrange, Palette(4, 12)).program()
        read = synth.parse(synth.to_notation(program))
        assert synth.to_graph(read).id == synth.to_graph(program).id
        assert synth.parse(synth.to_notation(read)) == read


def test_depth_is_bounded_and_the_deepest_tree_is_usable():
    statement = make.apply("x", 0)
    while statement.depth < MAX_DEPTH - 3:
        statement = make.cond(True, statement)
    program = make.program(1, statement)
    assert abs(synth.evaluate(program).branches[0].state[1]) == 1
    for printer in (synth.to_notation, synth.to_qasm3, synth.to_catalyst):
        assert len(printer(program).splitlines()) > MAX_DEPTH // 3
    assert hash(transform(program, lambda node: node)) == hash(program)
    with pytest.raises(qvouch.InputError, match="levels deep"):
        make.cond(True, make.cond(True, statement))
    for terms in (200, 100_000):
        with pytest.raises(qvouch.InputError):
            synth.parse(f"def main(qubits=1): rz({' + '.join(['pi'] * terms)}, 0)")


def test_long_programs_need_no_stack():
    program = make.program(1, [make.apply("x", 0)] * 3000)
    assert len(synth.to_graph(synth.parse(synth.to_notation(program))).main.body) == 3000


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(1000000000): h(0)",
        "n: int = 2\n for i in range(50): n = n * n",
    ],
)
def test_endless_work_is_refused(body):
    with pytest.raises(synth.Unsupported):
        synth.evaluate(synth.parse(f"def main(qubits=1):\n {body}"))


def test_specializing_keeps_only_what_measurements_decide():
    program = synth.parse(
        """
        def twice(n: int) -> int:
            return 2 * n

        def main(qubits=3, bits=1, a: angle = 0.5):
            k: int = 0
            while bounded(k < 2, 5):
                rz([a, pi][k] + twice(k) * a, 0, shift=k - 1)
                k = k + 1
            for i in range(4, 0, -2):
                if not not c[0]:
                    h(0, shift=k)
        """
    )
    assert specialize(program, symbolic=True) == synth.parse(
        """
        def main(qubits=3, bits=1, a: angle = 0.5):
            rz(a, 2)
            rz(2 * a + pi, 0)
            for i in range(2):
                if c[0]:
                    h(2)
        """
    )
