import sys

import pytest
import pyzx
from pytket.passes import RemoveRedundancies
from qiskit import qasm2
from qiskit.quantum_info import Operator
from qiskit.transpiler.passes import CommutativeCancellation

import qvouch
from qvouch import InputError, lang
from qvouch_passes.foreign import pytket_step, pyzx_step, qiskit_step

HEAD = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[5];'
TOFFOLIS = HEAD + "ccx q[0],q[1],q[2]; h q[4]; h q[4]; ccx q[3],q[1],q[4]; ccx q[0],q[1],q[4];"
ANGLES = (
    HEAD + "rz(0.3) q[0]; cx q[0],q[1]; rz(0.4) q[0]; cx q[0],q[1]; ry(0.123456789012345) q[1];"
)


def run(text, step, **options):
    result = qvouch.optimize(qvouch.loads(text), passes=[step], **options)
    qvouch.audit(result.bundle, error_budget=options.get("error_budget", 0))
    assert Operator(qasm2.loads(qvouch.dumps(result.program))).equiv(qasm2.loads(text))
    return result


@pytest.mark.parametrize(
    ("tool", "name"),
    [("qiskit", ""), ("pyzx", ""), ("pyzx", "full_reduce"), ("pyzx", "basic_optimization")],
)
def test_whole_circuits_are_proved(tool, name):
    result = run(TOFFOLIS, (tool, {"run": name}))
    assert "1 windows proved and kept, 0 unchanged, 0 not proved" in result.notes[0]
    assert result.after.t_count <= (15 if tool == "pyzx" and name != "basic_optimization" else 21)


def test_rounded_angles_are_recovered():
    for step in (qiskit_step(CommutativeCancellation()), pytket_step(RemoveRedundancies())):
        result = run(ANGLES.replace("rz(0.4) q[0];", "") + "rz(0.4) q[0];", step)
        assert result.after.gates == 2 and result.error_bound == 0


def test_numeric_resynthesis_needs_a_budget():
    text = HEAD + "cx q[0],q[1]; u3(1,2,3) q[0]; ry(2) q[1]; cx q[1],q[0]; rx(1) q[1];" * 3
    without = run(text, "pytket")
    assert without.after.two_qubit == 6 and "1 not proved" in without.notes[0]
    within = run(text, "pytket", error_budget=1e-9)
    assert within.after.two_qubit <= 3 and 0 < within.error_bound <= 1e-9


def test_a_wrong_pass_is_kept_only_where_it_is_right():
    def drop_t_and_pairs(circuit):
        circuit = pyzx.basic_optimization(circuit, do_swaps=False)
        circuit.gates = [gate for gate in circuit.gates if not gate.tcount()]
        return circuit

    text = HEAD + "t q[0]; cx q[0],q[1]; cx q[1],q[2]; h q[4]; cx q[3],q[4]; cx q[3],q[4]; x q[3];"
    result = run(text, (pyzx_step(drop_t_and_pairs), {"max_qubits": 2}))
    assert (result.after.t_count, result.after.two_qubit) == (1, 2)
    assert "1 not proved and left" in result.notes[0]


def test_bad_names_failures_and_missing_extras(monkeypatch):
    with pytest.raises(InputError, match="did you mean CommutativeCancellation"):
        run(ANGLES, ("qiskit", {"run": "CommutativeCancelation"}))
    with pytest.raises(InputError, match="INTR005"):
        run(ANGLES, ("pytket", {"run": "RemoveRedundancies", "arguments": {"no": 1}}))
    with pytest.raises(InputError, match="every window: ZeroDivisionError"):
        run(ANGLES, qiskit_step(lambda _: 1 / 0))
    monkeypatch.setitem(sys.modules, "pyzx", None)
    with pytest.raises(InputError, match=r"qvouch\[pyzx\]"):
        run(ANGLES, "pyzx")


def test_an_ancilla_scope_keeps_the_form_that_shows_it_clean():
    @lang.routine
    def main(q: lang.qubit[3]):
        with lang.ancilla() as a, lang.compute(lang.ccx(q[0], q[1], a)):
            lang.cx(a, q[2])
        lang.h(q[0])
        lang.h(q[0])

    result = qvouch.optimize(main.program(), passes="pyzx")
    assert qvouch.audit(result.bundle).verified and result.after.gates == 3
