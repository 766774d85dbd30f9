import numpy as np
import oracle
import pytest
import sympy
from building import program
from pytket import Circuit, OpType, Qubit
from pytket.circuit import CircBox, PauliExpBox, QControlBox
from pytket.passes import DecomposeBoxes, FullPeepholeOptimise, SequencePass
from pytket.pauli import Pauli

import qvouch
from qvouch import InputError, analysis, ops
from qvouch.interop.pytket import custom_pass, from_pytket, to_pytket
from qvouch.ir.gate_table import GATES


def unitary(circuit):
    """With qubit 0 as the lowest bit, as we and Qiskit have it."""
    width = circuit.n_qubits
    axes = [*reversed(range(width)), *reversed(range(width, 2 * width))]
    return circuit.get_unitary().reshape([2] * 2 * width).transpose(axes).reshape(2**width, -1)


def test_every_gate_of_ours_keeps_its_matrix():
    for name, kind in GATES.items():
        gate = ops.Gate(name, [0.4, -7.1, 2.3, 0.9][: kind.param_count])
        source = program(kind.qubit_count, [gate.on(*reversed(range(kind.qubit_count)))], phase=1)
        wanted, theirs = oracle.matrix(source.main.body), to_pytket(source)
        assert np.allclose(unitary(theirs), wanted), name
        assert np.allclose(analysis.unitary(from_pytket(theirs)), wanted), name


def test_gates_and_boxes_of_theirs():
    circuit = Circuit(3).TK1(0.1, 0.2, 0.3, 0).TK2(0.4, 0.2, 0.1, 2, 0).PhasedX(0.3, 1.7, 1)
    circuit.V(0).ZZMax(0, 1).ISWAP(0.3, 1, 2).CS(2, 0).add_phase(1 / 3)
    circuit.add_gate(OpType.CnRy, [0.3], [2, 0, 1])
    box = CircBox(Circuit(2).H(1).CRz(0.3, 1, 0).add_phase(0.25))
    circuit.add_gate(box, [2, 0]).add_gate(QControlBox(box, 1, [False]), [1, 2, 0])
    circuit.add_gate(PauliExpBox([Pauli.X, Pauli.Y], 0.2), [0, 2])
    source = from_pytket(circuit)
    assert np.allclose(analysis.unitary(source), unitary(circuit))
    assert np.allclose(unitary(to_pytket(source)), unitary(circuit))


def test_an_implicit_permutation_is_kept():
    circuit = Circuit(3).H(0).SWAP(0, 1).T(1).SWAP(1, 2).CX(2, 0)
    wanted = unitary(circuit)
    FullPeepholeOptimise().apply(circuit)
    assert circuit.has_implicit_wireswaps
    assert np.allclose(analysis.unitary(from_pytket(circuit)), wanted)
    assert circuit.has_implicit_wireswaps


def test_symbols_keep_their_values_and_still_merge():
    a, b = sympy.symbols("a b")
    circuit = Circuit(1).Rz(a + 0.5, 0).Rz(2 * b - a, 0).Rx(sympy.sin(a) * b, 0)
    result = qvouch.optimize(from_pytket(circuit), passes="cancel", require="exact")
    back = to_pytket(result.program)
    assert back.n_gates == 2
    for each in (circuit, back):
        each.symbol_substitution({a: 0.3, b: 1.2})
    assert np.allclose(unitary(back), unitary(circuit))
    assert np.allclose(analysis.unitary(result.program, {"a": 0.3, "b": 1.2}), unitary(circuit))


def test_conditions():
    head = 'include "stdgates.inc"; qubit[3] q; bit[3] c; h q[0:1]; c[0:1] = measure q[0:1];'
    for text in (
        "if (c[0:1] == 2) { h q[2]; gphase(1); barrier q; }",
        "if (c[0:1] > 1) { if (!c[0]) x q[2]; } else { ry(1) q[2]; }",
        "if (c[0]) c[0] = measure q[2]; c[1] = 1;",
    ):
        source = qvouch.loads(f"{head} {text} c[2] = measure q[2];")
        back = from_pytket(to_pytket(source))
        assert analysis.distribution(back) == pytest.approx(analysis.distribution(source))
    with pytest.raises(InputError, match="overwrites"):
        to_pytket(qvouch.loads(head + "if (c[0]) { c[0] = measure q[2]; x q[2]; }"))


def test_the_custom_pass():
    circuit, results = Circuit(), []
    a, b = Qubit("node", 7), Qubit("grid", 1, 2)
    circuit.add_qubit(a)
    circuit.add_qubit(b)
    circuit.T(a).CX(a, b).T(a).H(b).H(b).CX(a, b).Rx(0.3, b)
    wanted = unitary(circuit)
    SequencePass([DecomposeBoxes(), custom_pass(on_result=results.append)]).apply(circuit)
    assert circuit.qubits == [b, a] and circuit.n_gates == 2
    assert np.allclose(unitary(circuit), wanted)
    assert qvouch.audit(results[0].bundle, require="exact").ok
