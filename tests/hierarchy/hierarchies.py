"""Random programs with every structural node, and comparisons of their meanings."""

import random
from fractions import Fraction

import numpy as np
from building import inverse, program, random_angle, random_gate, routine

import qvouch
from qvouch import Angle, gates, ops
from qvouch.analysis import linear_maps
from qvouch.check.guarantee import Requirement
from qvouch.formats.requirements import parse_level
from qvouch.ops import Invocation
from qvouch.plugins.running import Settings, run_pass

VALUES = {"a": 0.37}
UNITARY = (
    *("call", "adjoint", "controlled", "controlled", "power", "repeat", "repeat", "compute_use"),
    *("ancilla_scope", "sequence", "disjoint_group", "static_select", "box", "barrier"),
)
MEASURING = ("measure", "measure", "reset", "set_bit", "conditional", "conditional", "while")
ALPHABETS = (
    [name for name in gates.__all__ if name != "pi"],
    ["x", "cx", "ccx", "swap", "t", "cz"],
    ["rz", "p", "t", "sdg", "cp", "z", "crz"],
    ["x", "rx", "sx", "rxx"],
)


class Maker:
    """Every routine has one parameter, `a`, and a loop's body may have the index `i` too."""

    def __init__(self, seed, kinds=UNITARY):
        self.rng, self.kinds, self.routines = random.Random(seed), kinds, []

    def define(self, qubits, body, bits=0, params=("a",), phase=0):
        name = f"r{len(self.routines)}"
        made = routine(
            name, qubits, body, bits=bits, params=params, callees=self.routines, phase=phase
        )
        self.routines.append(made)
        return name

    def body(self, qubits, bits, depth, params=("a",)):
        rng, nodes = self.rng, []
        names = rng.choice(ALPHABETS)
        for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]) if qubits else 0):
            if depth and rng.random() < 0.6:
                nodes.append(self.node(qubits, bits, depth - 1))
                nodes += self.partner(nodes[-1], depth - 1) if rng.random() < 0.4 else []
            else:
                nodes.append(random_gate(rng, qubits, names, params))
        if qubits and rng.random() < 0.25:
            outer = [random_gate(rng, qubits, names, params) for _ in range(2)]
            nodes = outer + nodes + inverse(outer)
        return nodes

    def part(self, qubits, bits, depth, params=("a",), width=None):
        """Runs a new routine on some of these operands."""
        rng = self.rng
        own = rng.sample(qubits, width or rng.randint(rng.random() > 0.05, len(qubits)))
        phase = random_angle(rng, params) if rng.random() < 0.25 else 0
        body = self.body(len(own), len(bits), depth, params)
        name = self.define(len(own), body, len(bits), params, phase)
        return Invocation(name, [random_angle(rng, "a")], [*own, *rng.sample(bits, len(bits))])

    def partner(self, node, depth):
        """A neighbour that a node is likely to fuse with."""
        op, wires = node
        if isinstance(op, ops.Repeat) and op.indexed and not op.rounds:
            start = op.start + op.count * op.step + self.rng.choice([0, 0, 1])
            following = ops.Repeat(op.qubit_count, op.bit_count, op.parts, 2, True, start, op.step)
            return [following.on(*wires)]
        if op.name in ("call", "adjoint", "power") and not op.bit_count:
            return [
                self.rng.choice([ops.Call, ops.Adjoint])(op.qubit_count, 0, op.parts).on(*wires)
            ]
        return [node]

    def node(self, qubit_count, bit_count, depth, kind=None):
        rng = self.rng
        kind = kind or rng.choice(self.kinds + MEASURING * bool(bit_count))
        wires = rng.sample(range(qubit_count), qubit_count)
        bit_wires = rng.sample(range(qubit_count, qubit_count + bit_count), bit_count)
        if kind in ("measure", "reset", "set_bit", "barrier"):
            return {
                "measure": ops.Measure().on(wires[0], *bit_wires[:1]),
                "reset": ops.Reset().on(wires[0]),
                "set_bit": ops.SetBit(rng.random() < 0.5).on(*bit_wires[:1]),
                "barrier": ops.Barrier(1).on(wires[0]),
            }[kind]
        if kind in ("adjoint", "controlled", "power", "compute_use", "ancilla_scope"):
            bit_wires = []
        shape = (qubit_count, len(bit_wires))
        return self.structure(kind, shape, depth).on(*wires, *bit_wires)

    def structure(self, kind, shape, depth):
        rng = self.rng
        qubits, bits = list(range(shape[0])), list(range(shape[0], sum(shape)))

        def parts(count):
            return tuple(self.part(qubits, bits, depth) for _ in range(count))

        if kind == "controlled" and len(qubits) > 1:
            count = rng.randint(1, len(qubits) - 1)
            states = tuple(rng.random() < 0.75 for _ in range(count))
            return ops.Controlled(*shape, (self.part(qubits[count:], bits, depth),), states)
        if kind == "power":
            exponent = Fraction(rng.choice(["-2", "-1", "0", "3", "1/2", "-1/3", "5/2"]))
            return ops.Power(*shape, parts(1), exponent)
        if kind == "repeat":
            return self.repeat(shape, qubits, bits, depth)
        if kind == "ancilla_scope":
            return self.scope(shape, depth)
        if kind == "disjoint_group" and len(qubits) > 1:
            halves = self.part(qubits[:1], bits, depth), self.part(qubits[1:], [], depth)
            return ops.DisjointGroup(*shape, halves)
        if kind == "static_select":
            return ops.StaticSelect(*shape, parts(2), rng.randrange(2))
        if kind in ("conditional", "while"):
            tested = rng.sample(bits, rng.randint(1, len(bits)))
            comparator = rng.choice(["==", "==", "!=", "<", "<=", ">", ">="])
            condition = ops.Condition(tested, rng.randrange(1 << len(tested)), comparator)
            if kind == "while":
                return ops.While(*shape, parts(1), condition, 2)
            return ops.Conditional(*shape, parts(rng.randint(1, 2)), condition)
        plain = {"adjoint": (ops.Adjoint, 1), "box": (ops.Box, 1), "sequence": (ops.Sequence, 2)}
        op, count = {**plain, "compute_use": (ops.ComputeUse, 2)}.get(kind, (ops.Call, 1))
        return op(*shape, parts(count))

    def repeat(self, shape, qubits, bits, depth):
        rng = self.rng
        count, indexed = rng.choice([0, 1, 2, 2, 3]), rng.random() < 0.4
        part = self.part(qubits, bits, depth, ("a", "i")[: 1 + indexed])
        rounds = ()
        if count and rng.random() < 0.3:
            width = len(part.ports) - len(bits)
            rounds = (part.ports, *((*rng.sample(qubits, width), *bits) for _ in range(count - 1)))
        start, step = (rng.randint(-2, 2), rng.choice([1, -1, 2])) if indexed else (0, 1)
        return ops.Repeat(*shape, (part,), count, indexed, start, step, rounds)

    def scope(self, shape, depth):
        """Copies a qubit to an ancilla, which then controls something on the others."""
        width, a = shape[0], [Angle.symbol("a")]
        compute = Invocation(self.define(2, [gates.cx(0, 1), gates.t(1)]), a, [1, 0])
        used = [gates.s(0)]
        if width > 1:
            inner = self.part(list(range(1, width)), [], depth)
            used.append(ops.Controlled(width, 0, (inner,), (True,)).on(*range(width)))
        use = Invocation(self.define(width, used), a, [0, *range(2, width + 1)])
        conjugation = ops.ComputeUse(width + 1, 0, (compute, use)).on(*range(width + 1))
        name = self.define(width + 1, [conjugation])
        return ops.AncillaScope(*shape, (Invocation(name, a, [ops.ANCILLA, *range(width)]),))

    def program(self, qubits, nodes, bits=0):
        return program(qubits, nodes, bits=bits, params=("a",), callees=self.routines)


def random_program(seed, qubits=3, bits=0, depth=2, kinds=UNITARY):
    maker, nodes = Maker(seed, kinds), []
    for _ in range(2):
        nodes.append(maker.node(qubits, bits, depth))
        nodes += maker.partner(nodes[-1], depth) * (maker.rng.random() < 0.5)
        nodes.append(random_gate(maker.rng, qubits, symbols="a"))
    return maker.program(qubits, nodes, bits)


def assert_same(before, after, level="exact", values=VALUES):
    """Compares the maps for each outcome. Qubits that `after` adds must start and end at zero."""
    size = 1 << before.main.qubit_count
    for bits in range(1 << min(before.main.bit_count, 2)):
        old, new = (linear_maps(each, values, bits) for each in (before, after))
        for outcome in old.keys() | new.keys():
            a, b = (maps.get(outcome, np.zeros((size, size)))[:, :size] for maps in (old, new))
            assert np.allclose(b[size:], 0)
            b = b[:size]
            if level != "exact":
                overlap = (a.conj() * b).sum(axis=0 if level == "basis" else None)
                a = a * np.exp(1j * np.angle(overlap))
            assert np.allclose(a, b, atol=1e-6)


def passed(source, pass_, require="exact", options=None):
    """The program after one pass, whose steps are checked but not written to a bundle."""
    return run_pass(pass_, source, options, Settings(Requirement(parse_level(require)))).program


def stepped(source, rule, **arguments):
    """The program after a rule is applied to all the nodes of its root."""

    def step(editor):
        with editor.edit("main") as inner:
            inner.apply(rule, list(inner.nodes()), **arguments)

    return passed(source, qvouch.program_pass("test")(step))


def transformed(source, rule, require="exact", **arguments):
    step = qvouch.program_pass("test")(lambda editor: editor.apply(rule, **arguments))
    return passed(source, step, require)


def names(routine):
    return [node.name for node in routine.body]


def qasm3(text, qubits=3, **options):
    header = f'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[{qubits}] q;\n'
    return qvouch.loads(header + text, **options)
