"""The programs that a pass is fed: enumerated, random, and variations on given ones.

A pass looks for a pattern, and goes wrong on what nearly fits it. So random programs draw on a few
gates and related angles, which makes patterns common, and variations are small.
"""

import itertools
import random
from collections.abc import Iterator, Sequence

import attrs

from qvouch.ir.angle import PI
from qvouch.ir.gate_table import GATES
from qvouch.ir.ops import Gate
from qvouch.synth import make
from qvouch.synth.enumerator import Enumerator, Specification
from qvouch.synth.generator import ANGLES, KINDS, Generator, Palette
from qvouch.synth.queries import Path, is_unitary, operations, replace_at
from qvouch.synth.scope import Scope, first_problem, walk_scopes
from qvouch.synth.specializer import angle_of, expression_of
from qvouch.synth.tree import (
    Apply,
    Block,
    Constant,
    Expression,
    Function,
    Input,
    Measure,
    Node,
    Program,
    Statement,
    Type,
    Variable,
)

_WIDEST = max(gate.qubit_count for gate in GATES.values())
_SYMBOL = Input(Variable("a", Type.ANGLE), Constant(Type.ANGLE, 1))
_MOST_NEIGHBOURS = 80
_LONGEST = 24
_PARTS = {
    "measure": "c[_] = measure(_)",
    "reset": "reset(_)",
    "barrier": "barrier(_)",
    "conditional": "if c[_]: _",
    "repeat": "for i in range(2): _",
}
_ANGLE_PARTS = ("pi / 2", "-pi / 2", "2 * pi", "0.3")
# Programs with each kind of structure, and gates to spare, for passes whose code gives no hint.
_CONTROL_FLOW = """
def f(b: angle, qubits=1):
    h(0); rz(b, 0)

def main(qubits=2, bits=1, a: angle = 1):
    f(a, 0); f(a, 1); inv(f)(a, 0); ctrl(f)(pi / 2, 0, 1)
    for i in range(3):
        t(0)
    barrier(0, 1); c[0] = measure(0); reset(0)
    if c[0]:
        x(1)
    while bounded(c[0], 2):
        h(0); c[0] = measure(0)
"""
# The names of these functions give them the roles that scopes.py describes.
_SCOPES = """
def compute(qubits=3):
    ccx(0, 1, 2); t(2)

def scope(qubits=3):
    compute(0, 1, 2)

def declared(qubits=1):
    h(0); s(0)

def main(qubits=4):
    declared(0); declared(1); inv(declared)(2)
    compute(0, 1, 2); compute(0, 1, 2); ctrl(compute)(3, 0, 1, 2)
    scope(0, 1, 2); scope(1, 0, 2)
"""
_GATES = """
def main(qubits=2):
    h(1); cx(0, 1); rz(0.3, 0); cx(0, 1); t(0); h(1); cz(0, 1); t(0)
"""
TOURS = (_CONTROL_FLOW, _SCOPES, _GATES)


class Stimuli:
    """Makes programs from a seed. `hints` name operations that the pass seems to care about."""

    def __init__(self, seed: str, hints: Sequence[str] = (), max_qubits: int | None = None) -> None:
        self.random = random.Random(seed)
        self.max_qubits = min(max_qubits or _WIDEST, _WIDEST)
        self.gates = [name for name in GATES if GATES[name].qubit_count <= self.max_qubits]
        self.hints = [name for name in hints if name in self.gates]
        self.kinds = [name for name in hints if name in KINDS]
        self.wants_calls = not {"call", "controlled", "adjoint"}.isdisjoint(hints)
        self.learned: list[Statement] = []

    def learn(self, program: Program) -> None:
        """Notes the gates of a small program that mattered, with their angles and wires."""
        known = set(self.learned)
        gates = (s for s in program.body.statements if isinstance(s, Apply))
        self.learned += (gate for gate in dict.fromkeys(gates) if gate not in known)

    def enumerated(self) -> Iterator[Program]:
        """Each gate twice over, hinted ones first; then samples from enumerators of a few gates."""
        for name in dict.fromkeys([*self.hints, *self.gates]):
            angles = self.random.choices(ANGLES, k=GATES[name].param_count)
            gate = make.apply(name, *range(GATES[name].qubit_count), angles=angles)
            yield make.program(len(gate.wires), [gate, gate])
            if name in self.hints and self.wants_calls and len(gate.wires) < self.max_qubits:
                wires = range(len(gate.wires) + 1)
                yield make.program(len(wires), make.apply(name, *wires, angles=angles, controls=1))
        while True:
            names = self.some_gates()
            parts = [f"{n}({'_, ' * (GATES[n].param_count + GATES[n].qubit_count)})" for n in names]
            qubits = max(GATES[name].qubit_count for name in names)
            parts += [*(_PARTS[kind] for kind in self.some_kinds()), *_ANGLE_PARTS]
            specification = Specification.parse(parts, qubits=qubits, bits=1)
            enumerator = Enumerator(specification, max_size=5)
            for number in enumerator.sample(15, seed=self.random.getrandbits(32)):
                yield enumerator[number]

    def some_gates(self) -> tuple[str, ...]:
        narrow = [name for name in self.gates if GATES[name].qubit_count <= 2]
        pools = [pool for pool in (self.hints, self.hints, self.hints, narrow) if pool]
        count = self.random.choice([1, 2, 2, 3, 3, 4, 6])
        if self.hints and self.random.random() < 0.4:
            return tuple(self.random.sample(self.hints, min(count + 1, len(self.hints))))
        chosen = (
            self.random.choice(self.random.choice([*pools, self.gates])) for _ in range(count)
        )
        return tuple(dict.fromkeys(chosen))

    def some_kinds(self) -> tuple[str, ...]:
        return tuple(k for k in KINDS if self.random.random() < (0.6 if k in self.kinds else 0.08))

    def related_angles(self) -> tuple[Expression, ...]:
        angles = self.random.sample(ANGLES, self.random.randint(1, 3))
        first = angle_of(angles[0])
        return (*angles, expression_of(self.random.choice([-first, -first, 2 * PI - first])))

    def fresh(self) -> Program:
        gates, chance = self.some_gates(), self.random.random
        widest = max(GATES[name].qubit_count for name in gates)
        qubits = min(widest + self.random.choice([0, 0, 1, 1, 2]), self.max_qubits)
        kinds = self.some_kinds()
        palette = Palette(
            qubits,
            self.random.choice([4, 8, 16]),
            gates,
            self.related_angles(),
            structure="repeat" in kinds or chance() < (0.7 if self.wants_calls else 0.2),
            measurements=bool(set(kinds) - {"repeat"}),
            classical=False,
            favoured=kinds,
        )
        drafts = [Generator(self.random.randrange, palette).program(qubits) for _ in range(2)]
        program = max(drafts, key=operations)
        return self.disturbed(program, mirror=True) if chance() < 0.5 else program

    def neighbours(self, program: Program, fired: bool) -> Iterator[Program]:
        """The program with each angle in each place, each hinted operation in each gap, and each
        gate doubled, and under a condition if those are hinted."""
        roomy = attrs.evolve(program, bits=program.bits or 1, inputs=(_SYMBOL,))
        found: list[tuple[Path, Node]] = []
        for path, node, scope in walk_scopes(roomy):
            if isinstance(node, Apply):
                angles = [*ANGLES, *scope.leaves(Type.ANGLE)]
                places = itertools.product(range(len(node.arguments)), angles)
                found += [((*path, number), angle) for number, angle in places]
                found += [(path, Block((node, node)))]
                found += [(path, make.cond(make.bit(0), node))] * ("conditional" in self.kinds)
            elif isinstance(node, Block):
                old = node.statements
                insertions = itertools.product(range(len(old) + 1), self.extras(scope))
                found += [(path, Block((*old[:gap], new, *old[gap:]))) for gap, new in insertions]
        self.random.shuffle(found)
        # Where an edit was made, its angles are the likeliest to be special.
        found.sort(key=lambda change: fired and not isinstance(change[1], Expression))
        changed = (replace_at(roomy, path, new) for path, new in found[:_MOST_NEIGHBOURS])
        return (program for program in changed if first_problem(program) is None)

    def extras(self, scope: Scope) -> Iterator[Statement]:
        wires = scope.leaves(Type.WIRE)
        for name in self.hints:
            gate = GATES[name]
            for chosen in itertools.islice(itertools.permutations(wires, gate.qubit_count), 3):
                yield Apply(name, tuple(self.random.choices(ANGLES, k=gate.param_count)), chosen)
        for wire, kind in itertools.product(wires, self.kinds):
            if kind in ("reset", "barrier", "measure"):
                yield Measure(make.bit(0), wire) if kind == "measure" else Apply(kind, (), (wire,))

    def spliced(self, first: Program, second: Program) -> Program:
        """The start of one program and the end of another."""
        head, tail = first.body.statements, second.body.statements
        head = head[: len(head) - self.random.choice([0, 0, 1, 2])]
        head += tuple(
            self.random.choices(self.learned, k=self.random.randint(0, 2) * bool(self.learned))
        )
        body = Block(head + tail[self.random.choice([1, 1, 2, 0]) :])
        qubits, bits = max(first.qubits, second.qubits), max(first.bits, second.bits)
        program = Program(qubits, body, bits, first.functions or second.functions, (_SYMBOL,))
        return self.disturbed(first) if first_problem(program) else program

    def disturbed(self, program: Program, *, mirror: bool = False) -> Program:
        """The program with one random change, or as it was if no valid change turned up."""
        roomy = attrs.evolve(program, bits=program.bits or 1, inputs=(_SYMBOL,))
        if not mirror and program.qubits < self.max_qubits and self.random.random() < 0.15:
            roomy = attrs.evolve(roomy, qubits=program.qubits + 1)
        blocks = [
            (path, node, scope)
            for path, node, scope in walk_scopes(roomy)
            if isinstance(node, Block) and node.statements
        ]
        edits = [self.insert, self.insert, self.insert, self.alter, self.alter, self.wrap]
        edits += [self.mirror, self.delete, self.delete]
        for _ in range(8 if blocks else 0):
            if not mirror and self.random.random() < 0.08:
                changed = self.under_modifier(roomy)
            else:
                path, block, scope = self.random.choice(blocks)
                statements = list(block.statements)
                edit = self.mirror if mirror else self.random.choice(edits)
                edit(statements, self.random.randrange(len(statements)), scope)
                changed = replace_at(roomy, path, Block(tuple(statements)))
            fits = operations(changed) <= _LONGEST and changed.depth < _LONGEST
            if changed != roomy and fits and first_problem(changed) is None:
                return changed
        return program

    def generator(self, gates: Sequence[str], scope: Scope) -> Generator:
        fitting = tuple(name for name in gates if GATES[name].qubit_count <= scope.qubits)
        palette = Palette(scope.qubits, 2, fitting or ("h",), classical=False)
        palette = attrs.evolve(palette, favoured=self.some_kinds())
        return Generator(self.random.randrange, palette)

    def insert(self, statements: list[Statement], at: int, scope: Scope) -> None:
        generator = self.generator(self.random.choice([self.some_gates(), self.gates]), scope)
        is_new = not self.learned or self.random.random() < 0.6
        inserted = generator.statement(scope, 1) if is_new else self.random.choice(self.learned)
        statements.insert(at + self.random.randint(0, 1), inserted)

    def delete(self, statements: list[Statement], at: int, scope: Scope) -> None:
        del statements[at]

    def mirror(self, statements: list[Statement], at: int, scope: Scope) -> None:
        """Repeats some statements later on, perhaps undoing them."""
        copies = statements[at : at + self.random.randint(1, 2)]
        if self.random.random() < 0.6:
            copies = [undone for statement in reversed(copies) for undone in undoing(statement)]
        place = min(at + len(copies) + self.random.choice([0, 1, 1, 2, 3]), len(statements))
        statements[place:place] = copies

    def alter(self, statements: list[Statement], at: int, scope: Scope) -> None:
        """Gives a gate other wires, another angle, or the name of another gate of its shape."""
        old = statements[at]
        if not (isinstance(old, Apply) and old.name in GATES):
            return
        alike = [name for name in self.gates if GATES[name][:2] == GATES[old.name][:2]]
        generator = self.generator(alike, scope)
        options = [
            attrs.evolve(old, wires=generator.wires(len(old.wires), scope)),
            attrs.evolve(old, name=self.random.choice(alike)),
        ]
        for number in range(len(old.arguments)):
            options += [replace_at(old, (number,), generator.value(Type.ANGLE, scope))] * 2
        statements[at] = self.random.choice(options)

    def wrap(self, statements: list[Statement], at: int, scope: Scope) -> None:
        stop = self.random.choice([at + 1, len(statements)])
        body, bit = statements[at:stop], make.bit(self.random.randrange(scope.bits or 1))
        wrapped: list[Statement] = [make.cond(bit, body), make.while_loop(bit, 2, body)]
        loop = make.for_loop(f"v{len(scope.variables)}", 0, self.random.randint(1, 3), body)
        chosen = self.random.choice([loop, wrapped[0], *wrapped])
        measured = [Measure(bit, self.random.choice(scope.leaves(Type.WIRE)))] * (
            chosen is not loop
        )
        statements[at:stop] = [*measured, chosen]

    def under_modifier(self, program: Program) -> Program:
        """The whole body as a function, which is then controlled, inverted, or called twice."""
        if not is_unitary(program):
            return program
        name, symbol = f"f{len(program.functions)}", _SYMBOL.variable
        function = Function(name, (symbol,), program.qubits, program.body)
        controls = int(program.qubits < self.max_qubits and self.random.random() < 0.7)
        qubits, inverse = program.qubits + controls, self.random.random() < 0.3
        angles = [self.random.choice([symbol, *self.related_angles()])]
        call = make.apply(name, *range(qubits), angles=angles, controls=controls, inverse=inverse)
        body = Block(tuple(itertools.repeat(call, self.random.randint(1, 2))))
        functions = (*program.functions, function)
        return attrs.evolve(program, qubits=qubits, body=body, functions=functions)


def undoing(statement: Statement) -> list[Statement]:
    if not isinstance(statement, Apply) or not is_unitary(statement) or statement.name == "barrier":
        return [statement]
    if statement.name not in GATES:
        return [attrs.evolve(statement, inverse=not statement.inverse)]
    inverse = Gate(statement.name, list(map(angle_of, statement.arguments))).inverse()
    return [
        attrs.evolve(statement, name=gate.name, arguments=tuple(map(expression_of, gate.params)))
        for gate in inverse
    ]
