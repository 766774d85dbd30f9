"""The checker's side of certify: steps that are run backwards from another program."""

from fractions import Fraction

import pytest
from attrs import evolve

import qvouch
from qvouch import Rejected
from qvouch.check.derivation import Derivation
from qvouch.check.evidence import Meet, Transform
from qvouch.check.guarantee import Guarantee, Level
from qvouch.formats.bundle import write_bundle
from qvouch.lang import ancilla, compute, cx, qubit, routine, z


def qasm(body):
    return qvouch.loads(f'OPENQASM 3; include "stdgates.inc"; qubit[2] q; {body}')


def test_both_sides_must_reach_one_graph():
    with pytest.raises(Rejected, match="same graph"):
        Derivation(qasm("h q[0];")).replay([Meet(qasm("h q[1];"), ())])


def test_the_far_side_weakens_the_relation():
    derivation, other = Derivation(qasm("h q[0];")), qasm("gphase(1); h q[0];")
    derivation.replay([Meet(other, (Transform("drop-phase"),))])
    assert derivation.program.id == other.id and derivation.guarantee.level == Level.GLOBAL_PHASE


def test_the_far_sides_error_and_lack_of_proof_count():
    forward, backward = Derivation(qasm("h q[0];")), Derivation(qasm("h q[0];"))
    forward.guarantee = Guarantee(error=Fraction(1, 8))
    backward.guarantee = Guarantee(error=Fraction(1, 4), verified=False)
    forward.meet(backward)
    assert forward.guarantee == Guarantee(error=Fraction(3, 8), verified=False)


def test_a_placement_does_not_run_backwards():
    naming = Transform("name-target", (), {"target": "device"})
    with pytest.raises(Rejected, match="backwards"):
        Derivation(qasm("h q[0];")).replay([Meet(qasm("h q[0];"), (naming,))])


def test_meetings_do_not_nest():
    program = qasm("h q[0];")
    with pytest.raises(Rejected, match="backwards"):
        Derivation(program).replay([Meet(program, (Meet(program, ()),))])


@routine
def scoped(q: qubit):
    with ancilla() as work, compute(cx(q, work)):
        z(work)


def test_a_qubit_cannot_become_an_ancilla():
    program, lift = scoped.program(), Transform("lift-ancillas")
    derivation = Derivation(program)
    derivation.transform(lift)
    with pytest.raises(Rejected, match="ancillas"):
        Derivation(derivation.program).replay([Meet(program, (lift,))])
    derivation.replay([Meet(program, (lift,))])
    assert derivation.guarantee == Guarantee()


def test_an_audit_replays_the_far_side():
    first, second = qasm("z q[0];"), qasm("gate g a { s a; s a; } g q[0];")
    bundle = qvouch.certify(first, second).bundle
    (receipt,) = bundle.receipts
    *steps, meeting = receipt.evidence
    assert qvouch.audit(write_bundle(bundle), output=second).ok
    wrong = qasm("gate g a { s a; t a; } g q[0];")
    for forged in (evolve(meeting, program=wrong), evolve(meeting, sections=())):
        changed = evolve(receipt, evidence=(*steps, forged), output_graph_id=forged.program.id)
        with pytest.raises(Rejected, match="WTRN003"):
            qvouch.audit(write_bundle(evolve(bundle, receipts=(changed,))))
