import pytest

from qvouch import synth
from qvouch.check.verifier import verify
from qvouch.synth.queries import operations
from qvouch.synth.tree import Apply, For

hypothesis = pytest.importorskip("hypothesis")
strategies = synth.strategies
QUICK = hypothesis.settings(
    max_examples=30,
    deadline=None,
    derandomize=True,
    database=None,
    phases=["generate", "shrink"],
    suppress_health_check=list(hypothesis.HealthCheck),
)


def names(tree):
    return [node.name for node in synth.walk(tree) if isinstance(node, Apply)]


@QUICK
@hypothesis.given(strategies.programs(max_qubits=4))
def test_programs_are_valid(program):
    verify(synth.to_graph(program, symbolic=True))
    total = sum(abs(branch.state) ** 2 for branch in synth.evaluate(program).branches).sum()
    assert total == pytest.approx(1)


@QUICK
@hypothesis.given(strategies.circuits(max_qubits=2, max_gates=5, gates=["h", "cx", "rz"]))
def test_circuits_are_plain_gates(program):
    assert program.qubits <= 2
    assert len(program.body.statements) == len(names(program)) <= 5
    assert set(names(program)) <= {"h", "cx", "rz"}


def test_a_circuit_shrinks_to_what_matters():
    circuits = strategies.circuits(gates=["h", "t", "cx"])
    found = hypothesis.find(circuits, lambda p: {"t", "cx"} <= set(names(p)), settings=QUICK)
    assert (sorted(names(found)), found.qubits) == (["cx", "t"], 2)


def test_a_program_shrinks_to_what_matters():
    def has_a_gate_in_a_loop(program):
        return any(isinstance(node, For) and names(node) for node in synth.walk(program))

    found = hypothesis.find(strategies.programs(), has_a_gate_in_a_loop, settings=QUICK)
    assert operations(found) == 1


def test_enumerated_programs_shrink_to_the_fewest_parts():
    programs = strategies.from_specification(
        synth.Specification.parse(["h(_)", "x(_)"]), max_size=6
    )
    assert names(hypothesis.find(programs, lambda p: "x" in names(p), settings=QUICK)) == ["x"]


def test_our_own_shrinker_removes_structure():
    program = synth.parse(
        """
        def f(a: angle, qubits=2):
            h(0); crz(a, 0, 1); t(1)

        def main(qubits=4, bits=1):
            c[0] = measure(0)
            for i in range(3):
                if c[0]:
                    ctrl(f)(0.3, 1, 2, 3); swap(0, 3)
        """
    )
    shrunk = synth.shrink(program, lambda p: "crz" in names(p))
    assert synth.to_notation(shrunk) == "def main(qubits=2):\n    crz(pi, 0, 1)\n"
