"""Runs of the optimizer's passes, and Qiskit's verdict on them."""

import building
import numpy as np
import oracle

import qvouch
from qvouch.check.guarantee import Requirement
from qvouch.check.receipt import Bundle
from qvouch.formats.bundle import write_bundle
from qvouch.formats.requirements import parse_level
from qvouch.plugins.running import Settings, run_pass

MIXES = [
    ["h", "x", "cx", "ccx"],
    ["h", "s", "sdg", "t", "tdg", "cx", "cx", "cz", "x", "z"],
    ["h", "s", "cx", "cz", "swap", "y", "sx"],
    ["rz", "rx", "ry", "u3", "cx", "cx", "h", "t"],
    ["cx", "cx", "cx", "t", "tdg", "rz", "s", "cz"],
    ["cp", "rzz", "crz", "cx", "rz", "p", "x", "ecr"],
    list(building.GATES),
]


def random_program(rng, length, qubits=None, names=None, symbols=()):
    qubits, names = qubits or rng.randint(2, 5), names or rng.choice(MIXES)
    listed = [building.random_gate(rng, qubits, names, symbols) for _ in range(length)]
    return building.program(qubits, listed, params=symbols)


def run(
    pass_, source, options=None, *, gate_set=None, require="global-phase", target=None, **settings
):
    """The audited result of one pass, all of whose proposals were proved."""
    names = gate_set and frozenset(gate_set.split(","))
    settings = Settings(Requirement(parse_level(require), target=target), names, **settings)
    outcome = run_pass(pass_, source, options and pass_.options(**options), settings)
    assert not outcome.notes
    bundle = write_bundle(Bundle(source, (outcome.receipt,)))
    qvouch.audit(bundle, output=outcome.program, require=require)
    return outcome.program


def names_of(program):
    return [instruction.name for instruction in program.main.body]


def assert_same_meaning(before, after, values=None, *, exact=False):
    width = before.main.qubit_count
    first, second = (oracle.matrix(p.main.body, width, values) for p in (before, after))
    overlap = np.vdot(first, second) / len(first)
    assert abs((overlap if exact else abs(overlap)) - 1) < 1e-9
