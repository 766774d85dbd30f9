import random

import attrs
import numpy as np
import pytest

import qvouch
from qvouch import synth
from qvouch.analysis import distribution
from qvouch.ir.gate_table import GATES
from qvouch.synth import make
from qvouch.synth.backends import installed_backends
from qvouch.synth.generator import Generator, Palette
from qvouch.synth.outcome import Branch, Outcome
from qvouch.synth.scripts import Crashed, TimedOut, run_script

BACKENDS = ["qasm3", "lang", "optimized", "qiskit", "pennylane", "catalyst"]
FEEDBACK = synth.parse(
    """
    def main(qubits=2, bits=1):
        h(0)
        c[0] = measure(0)
        while bounded(c[0], 2):
            x(1); h(0); c[0] = measure(0)
    """
)


@pytest.fixture(params=BACKENDS)
def backend(request):
    if request.param not in installed_backends():
        pytest.skip(f"{request.param} is not installed")
    return request.param


def distance(program, backend):
    return synth.evaluate(program, backend=backend).distance(synth.evaluate(program))


def test_the_reference_follows_each_branch_and_stops_at_the_bound():
    found = sorted(
        (bits, int(np.argmax(abs(state))), round(np.linalg.norm(state) ** 2, 9))
        for bits, state in synth.evaluate(FEEDBACK).branches
    )
    assert found == [((0,), 0, 0.125), ((0,), 0, 0.5), ((0,), 2, 0.25), ((1,), 1, 0.125)]
    assert distribution(synth.to_graph(FEEDBACK)) == pytest.approx({"0": 0.875, "1": 0.125})


def test_every_gate_keeps_its_phase(backend):
    body = [make.apply("ry", wire, angles=[0.4 + wire / 3]) for wire in range(5)]
    for name, gate in GATES.items():
        angles = [0.3, 1.1, -0.8, 0.5][: gate.param_count]
        body.append(make.apply(name, *[3, 0, 4, 1, 2][: gate.qubit_count], angles=angles))
    assert distance(make.program(5, body), backend) < 1e-9


def test_random_programs_agree(backend):
    compared = 0
    for seed in range(8):
        program = Generator(random.Random(seed).randrange, Palette(3, 10)).program()
        try:
            assert distance(program, backend) < 1e-9, synth.to_notation(program)
            compared += 1
        except synth.Unsupported:
            assert backend == "pennylane"
    assert compared >= 4


def test_openqasm_ranges_are_inclusive_and_remainders_positive():
    program = synth.parse(
        """
        def main(qubits=3, n: int = 2, a: angle = 1):
            for i in range(n, -3, -2):
                rx(a / 2, 0, shift=i)
        """
    )
    text = synth.to_qasm3(program, symbolic=True)
    assert "for int i in [n:-2:-2] {" in text
    assert "rx(a / 2) q[((i + 0) % 3 + 3) % 3];" in text
    assert qvouch.loads(text).main.params == ("a",)


def test_the_python_styles_differ_in_control_flow():
    program = synth.parse(
        "def main(qubits=1):\n k: int = 0\n for i in range(3): k = k + i\n rx(k * pi, 0)"
    )
    assert "    for i in range(3):\n        k = k + i\n" in synth.to_pennylane(program)
    assert (
        "    @for_loop(0, 3, 1)\n    def _loop1(i, k):\n        k = k + i\n        return k\n"
        "    k = _loop1(k)\n"
    ) in synth.to_catalyst(program)


def test_each_claim_can_be_contradicted():
    unitary = synth.evaluate(synth.parse("def main(qubits=1): h(0)"))
    negated = (Branch((), -unitary.branches[0].state),)
    assert Outcome(negated, "amplitudes").distance(unitary) == pytest.approx(2)
    assert Outcome(negated, "mixture").distance(unitary) < 1e-15
    reference = synth.evaluate(FEEDBACK)
    moved = tuple(Branch(bits, np.roll(state, 1)) for bits, state in reference.branches)
    flipped = tuple(Branch((1 - bits[0],), state) for bits, state in reference.branches)
    assert Outcome(moved, "bits").distance(reference) < 1e-15
    assert Outcome(moved).distance(reference) > 0.1
    assert Outcome(flipped, "bits").distance(reference) == pytest.approx(0.75)
    one = np.eye(4)[1] + 0j
    assert Outcome((Branch((1,), one),), "sample").distance(reference) < 1e-15
    assert Outcome((Branch((0,), one),), "sample").distance(reference) > 1
    broken = attrs.evolve(unitary, branches=(Branch((), np.full(2, np.nan)),))
    assert not broken.distance(unitary) < 1


def test_a_time_limit_moves_the_run_to_another_process():
    assert synth.evaluate(FEEDBACK, time_limit=120).distance(synth.evaluate(FEEDBACK)) < 1e-15
    with pytest.raises(TimedOut):
        run_script("def result():\n    while True: pass", time_limit=0.2)
    for limit in (None, 60):
        with pytest.raises(Crashed, match="ZeroDivisionError"):
            run_script("def result(): return 1 / 0", limit)
    with pytest.raises(Crashed, match="status 7"):
        run_script("import os\ndef result(): os._exit(7)", 60)
