import io
import math

import numpy as np
import pytest
from qasm_meaning import meaning, same_outcomes
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qpy, transpile
from qiskit.circuit import (
    AnnotatedOperation,
    ControlModifier,
    Gate,
    InverseModifier,
    Parameter,
    ParameterVector,
)
from qiskit.circuit import library as lib
from qiskit.circuit.classical import expr
from qiskit.circuit.random import random_circuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Operator, random_unitary
from qiskit.transpiler import CouplingMap, PassManager

import qvouch
from qvouch import Angle, InputError, analysis
from qvouch.gates import pi
from qvouch.interop.qiskit import QvouchPass, bundle_of, from_qiskit, to_qiskit


def check_unitary(circuit, values=None):
    """Our own simulator sees the import, and Qiskit's the export."""
    program = from_qiskit(circuit)
    wanted = Operator(circuit.assign_parameters(values or {})).data
    names = {parameter.name: value for parameter, value in (values or {}).items()}
    assert np.allclose(analysis.unitary(program, names), wanted)
    back = to_qiskit(program, like=circuit).assign_parameters(values or {})
    assert np.allclose(Operator(back).data, wanted)
    return program


def test_every_standard_gate_keeps_its_matrix():
    for gate in lib.get_standard_gate_name_mapping().values():
        if isinstance(gate, Gate):
            circuit = QuantumCircuit(4, global_phase=0.3)
            angles = [0.4, -1.1, 2.3, 0.9][: len(gate.params)]
            circuit.append(gate.base_class(*angles), [2, 0, 3, 1][: gate.num_qubits])
            check_unitary(circuit)


def test_composite_and_modified_gates():
    a = Parameter("a")
    inner = QuantumCircuit(2, name="h", global_phase=a)
    inner.rz(2 * a, 1)
    inner.cx(1, 0)
    circuit = QuantumCircuit(4)
    circuit.append(inner.to_gate(), [3, 1])
    circuit.append(inner.assign_parameters([0.2]).to_gate().control(2, ctrl_state=1), range(4))
    circuit.append(lib.CUGate(1, 2, 3, 4, ctrl_state=0), [1, 2])
    circuit.append(lib.CUGate(1, 2, 3, 4).control(1, annotated=True), [1, 2, 0])
    circuit.append(lib.RYGate(a).control(3, ctrl_state=5, annotated=False), range(4))
    circuit.append(AnnotatedOperation(lib.TGate(), InverseModifier()).power(3), [0])
    circuit.append(lib.YGate().power(0.5, annotated=True), [1])
    circuit.mcx([0, 1, 3], 2)
    circuit.unitary(random_unitary(4, seed=1), [2, 0])
    assert "h" in check_unitary(circuit, {a: 0.7}).routines


def test_parameters_and_their_expressions():
    v = ParameterVector("θ", 11)
    circuit = QuantumCircuit(1, global_phase=v[0] / 2)
    for angle in (sum(v), -(v[1] ** 2), v[2].sin() * v[10], 1 / (v[3] + 2) - math.pi / 4 * v[4]):
        circuit.rx(angle, 0)
        circuit.h(0)
    program = check_unitary(circuit, {p: 0.1 * n for n, p in enumerate(v)})
    assert program.main.params == tuple(p.name for p in v)


def test_a_float_next_to_a_simple_multiple_of_pi_is_that_multiple():
    circuit = QuantumCircuit(1)
    for angle in (math.pi / 4, -2 * math.pi / 3, math.pi / 2**30, 0.7853981, 0.1):
        circuit.rz(angle, 0)
    angles = [node.params[0] for node in from_qiskit(circuit).main.body]
    assert angles == [pi / 4, -2 * pi / 3, pi / 2**30, Angle.of(0.7853981), Angle.of(0.1)]


def dynamic_circuit():
    q, c, d = QuantumRegister(3, "data"), ClassicalRegister(2, "c"), ClassicalRegister(1, "d")
    circuit = QuantumCircuit(q, c, d)
    circuit.h(q)
    circuit.measure(q[:2], c)
    with circuit.if_test((c, 2)) as otherwise:
        circuit.rx(0.3, 2)
        circuit.measure(2, d[0])
    with otherwise, circuit.if_test((c[0], True)):
        circuit.ry(1, 2)
    with circuit.for_loop(range(1, 6, 2)) as index:
        circuit.crz(index / 7, 2, 1)
        circuit.h(1)
    with circuit.for_loop([3, 1]) as index:
        circuit.rx(index, 0)
    with circuit.box():
        circuit.reset(0)
    return circuit


def test_control_flow():
    circuit = dynamic_circuit()
    program = from_qiskit(circuit)
    assert {"conditional", "repeat", "box"} <= {node.name for node in program.main.body}
    back = to_qiskit(program)
    assert [r.name for r in (*back.qregs, *back.cregs)] == ["data", "c", "d"]
    assert same_outcomes(meaning(back), meaning(circuit))
    assert from_qiskit(back).id == program.id


@pytest.mark.parametrize("comparator", ["==", "!=", "<", "<=", ">", ">="])
def test_conditions_on_any_bits(comparator):
    text = 'include "stdgates.inc"; qubit[4] q; bit[3] c; bit[1] r; h q[0:2]; c = measure q[0:2];'
    for subject in ("c", "c[{2, 0}]", "c[1]"):
        for value in (0, 1, 2, 9):
            tail = f"if ({subject} {comparator} {value}) x q[3]; r[0] = measure q[3];"
            program = qvouch.loads(text + tail)
            back = from_qiskit(to_qiskit(program))
            assert analysis.distribution(back) == pytest.approx(analysis.distribution(program))


def test_switches_whiles_and_expressions():
    circuit = QuantumCircuit(3, 3)
    (c,) = circuit.cregs
    circuit.h([0, 1])
    circuit.measure([0, 1], [0, 1])
    with circuit.switch(c) as case:
        with case(0, 3):
            circuit.x(2)
        with case(case.DEFAULT):
            circuit.id(2)
    with circuit.if_test(expr.logic_and(c[0], expr.logic_not(c[1]))):
        circuit.x(2)
    circuit.measure(2, 2)
    wanted = dict.fromkeys(("100", "101", "010", "111"), 0.25)
    assert analysis.distribution(from_qiskit(circuit)) == pytest.approx(wanted)
    with circuit.while_loop((c[0], True)):
        circuit.measure(0, 0)
    with pytest.raises(InputError, match="loop_bound"):
        from_qiskit(circuit)
    assert "while_loop" in to_qiskit(from_qiskit(circuit, loop_bound=4)).count_ops()


def test_every_kind_of_node_is_exported():
    text = """include "stdgates.inc"; qubit[3] q;
        gate g(w) a, b { gphase(w); pow(3) @ crx(w) a, b; for int i in [1:2] rz(i*w) a; }
        negctrl @ inv @ g(0.3) q[2], q[0], q[1]; pow(0.25) @ y q[0]; ctrl @ gphase(1) q[1];
        for int i in [0:1] cp(pi/2**i) q[i], q[2];"""
    program = qvouch.loads(text)
    assert np.allclose(Operator(to_qiskit(program)).data, analysis.unitary(program))


def test_the_pass_keeps_the_operator_and_hands_back_receipts():
    circuit = random_circuit(4, 6, seed=2)
    circuit.t(0)
    circuit.tdg(0)
    circuit.metadata = {"mine": 1}
    manager = PassManager([QvouchPass(gate_set="h,x,rz,cx")])
    optimized = manager.run(circuit)
    assert Operator(optimized) == Operator(circuit) and optimized.metadata["mine"] == 1
    assert manager.property_set["qvouch"].relation == "ExactEquivalent"
    audit = qvouch.audit(bundle_of(optimized), source=from_qiskit(circuit), require="exact")
    assert to_qiskit(audit.program, like=circuit) == optimized
    assert circuit.metadata == {"mine": 1}


@pytest.mark.parametrize("link", ["cx", "cz", "ecr"])
def test_the_stage_stays_inside_the_target(link):
    line = CouplingMap.from_line(5, bidirectional=link != "ecr")
    backend = GenericBackendV2(5, ["rz", "sx", "x", link], coupling_map=line, seed=1)
    circuit = QuantumCircuit(4)
    for wires in ((0, 1, 2), (3, 1, 2), (0, 3, 1)):
        circuit.ccx(*wires)
        circuit.ry(0.4, wires[0])
    options = {"optimization_method": "qvouch", "seed_transpiler": 3}
    result = transpile(circuit, backend, **options)
    assert (
        result.metadata["qvouch"]["after"]["gates"] < result.metadata["qvouch"]["before"]["gates"]
    )
    for item in result.data:
        on = tuple(result.find_bit(qubit).index for qubit in item.qubits)
        assert backend.target.instruction_supported(item.name, on)
    assert Operator.from_circuit(result) == Operator(np.eye(2)).tensor(Operator(circuit))
    qvouch.audit(bundle_of(result), target=backend.target, error_budget=1e-9)
    qpy.dump(result, io.BytesIO())


def test_the_stage_without_a_device_and_with_what_it_cannot_read():
    circuit = dynamic_circuit()
    for options in ({}, {"basis_gates": ["u", "cx", "if_else", "for_loop", "while_loop", "box"]}):
        result = transpile(circuit, optimization_method="qvouch", **options)
        assert bundle_of(result) and same_outcomes(meaning(result), meaning(circuit))
    circuit.add_var("flag", True)
    with pytest.warns(UserWarning, match="left the circuit as it was"):
        result = transpile(circuit, optimization_method="qvouch")
    with pytest.raises(InputError, match="classical variable"):
        bundle_of(result)


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"gate {name} a, b {{ h a; cx a, b; t b; }} {name} q[0], q[1];"
            for name in ("iswap", "cs", "rzx", "store", "qft")
        ),
        "inv @ pow(0.5) @ z q[0]; pow(-0.5) @ x q[1]; pow(0.5) @ pow(1.5) @ z q[2];",
        "gate g a { pow(0.5) @ z a; h a; } ctrl @ g q[0], q[1];",
        "negctrl @ cu(1, 2, 3, 4) q[2], q[0], q[1];",
    ],
)
def test_an_export_keeps_its_meaning_through_the_transpiler(text):
    program = qvouch.loads(f'include "stdgates.inc"; qubit[3] q; {text}')
    options = {"basis_gates": ["u", "cx"], "qubits_initially_zero": False, "optimization_level": 1}
    assert np.allclose(
        Operator(transpile(to_qiskit(program), **options)), analysis.unitary(program)
    )


def test_a_permutation_and_a_modified_cu():
    circuit = QuantumCircuit(4)
    circuit.append(lib.PermutationGate([2, 0, 1]), [3, 0, 1])
    modifiers = [ControlModifier(1, 0), InverseModifier(), ControlModifier(1)]
    circuit.append(AnnotatedOperation(lib.CUGate(1, 2, 3, 4), modifiers), range(4))
    check_unitary(circuit)
