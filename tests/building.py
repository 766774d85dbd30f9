"""Small programs and passes for tests."""

from fractions import Fraction

import qvouch
from qvouch import Angle, Circuit, Port, Program, Root, Routine, gates, ops
from qvouch.check.guarantee import Requirement
from qvouch.check.receipt import Bundle
from qvouch.formats.bundle import write_bundle
from qvouch.formats.requirements import parse_level
from qvouch.ir.circuit import Region
from qvouch.ir.gate_table import GATES
from qvouch.ir.span import SourceFile
from qvouch.plugins.running import Settings, run_pass


def routine(name, qubits, instructions, *, bits=0, params=(), callees=(), phase=0):
    """Node n of the list gets line n + 1."""
    listed = Circuit.of(instructions, Angle.of(phase))
    spans = range(1, len(listed) + 1)
    body = Region(listed.table, listed.codes, listed.wires, spans, listed.phase)
    ports = [Port("q", qubits)] * (qubits > 0) + [Port("c", bits, "bit")] * (bits > 0)
    return Routine.inferred(name, ports, body, {r.name: r for r in callees}, params, span=1)


def program(qubits, instructions, *, callees=(), **options):
    main = routine("main", qubits, instructions, callees=callees, **options)
    return Program([*callees, main], [Root("main")], [SourceFile("test.qasm")])


def run(source, function, *, require="global-phase", budget=0, unproved=None):
    """Runs a pass or a plain function as one, and audits the bundle that it gives."""
    pass_ = function if isinstance(function, qvouch.Pass) else qvouch.rewrite("test")(function)
    settings = Settings(Requirement(parse_level(require), Fraction(budget)))
    outcome = run_pass(pass_, source, None, settings, unproved=unproved)
    data = write_bundle(Bundle(source, (outcome.receipt,)))
    wanted = {"require": require, "error_budget": Fraction(budget)}
    qvouch.audit(data, output=outcome.program, allow_unverified=bool(unproved), **wanted)
    return outcome


def random_angle(rng, symbols=()):
    angle = gates.pi * Fraction(rng.randint(-8, 8), rng.choice([1, 2, 4, 4, 8]))
    if rng.random() < 0.3:
        angle += rng.choice([*map(Angle.symbol, symbols), Angle.of(0.25), gates.pi / 3])
    return angle


def random_gate(rng, qubits, names=GATES, symbols=()):
    name = rng.choice([name for name in names if GATES[name].qubit_count <= qubits])
    gate = ops.Gate(name, [random_angle(rng, symbols) for _ in range(GATES[name].param_count)])
    return gate.on(*rng.sample(range(qubits), gate.qubit_count))


def inverse(instructions):
    return [gate.on(*wires) for op, wires in reversed(instructions) for gate in op.inverse()]
