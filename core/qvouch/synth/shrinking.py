"""Makes a failing program small, by keeping any simpler variant that still fails."""

import itertools
from collections.abc import Callable, Iterator

import attrs

from qvouch.ir.gate_table import GATES
from qvouch.synth.generator import ANGLES
from qvouch.synth.printers.notation import to_notation
from qvouch.synth.queries import (
    operations,
    replace_at,
    transform,
    variables,
    walk,
    walk_paths,
    without_unused_functions,
)
from qvouch.synth.scope import first_problem
from qvouch.synth.tree import (
    NO_SHIFT,
    VALUE_TYPES,
    Apply,
    Block,
    Cond,
    Constant,
    Expression,
    For,
    Function,
    Node,
    Program,
    Type,
    While,
)

_SIMPLE_GATES = ("x", "h", "rz", "cx")
_SIMPLE_ANGLES = (Constant(Type.ANGLE, 0), *ANGLES[:3])


def shrink(program: Program, fails: Callable[[Program], bool], *, attempts: int = 2000) -> Program:
    """A program that `fails`, and none of whose simplifications does, if `attempts` suffice."""
    tried = {program}
    while True:
        for variant in simplifications(program):
            if variant in tried:
                continue
            if len(tried) > attempts:
                return program
            tried.add(variant)
            if fails(variant):
                program = variant
                break
        else:
            return program


def simplifications(program: Program, *, values: bool = True) -> Iterator[Program]:
    """Valid programs that are one step simpler. Without `values`, gates and angles are kept."""
    weight = _weight(program)
    for variant in _variants(program, values):
        if _weight(variant) < weight and first_problem(variant) is None:
            yield variant


def _weight(program: Program) -> tuple[int, int, int, int]:
    nodes = list(walk(program))
    sizes = program.qubits + program.bits + sum(f.qubits for f in program.functions)
    return operations(program), len(nodes) + sizes, len(to_notation(program)), _wire_sum(nodes)


def _wire_sum(nodes: list[Node]) -> int:
    return sum(int(n.value) for n in nodes if isinstance(n, Constant) and n.type is Type.WIRE)


def _variants(program: Program, values: bool) -> Iterator[Program]:
    """The most promising first: fewer statements, then less structure, then simpler values."""
    places = list(walk_paths(program))
    yield from _tidyings(program)
    steps = [_deletions, _unwrappings, *[_simpler_values, _pair_deletions] * values]
    for simplify in steps:
        for path, node in places:
            for replacement in simplify(node, program):
                yield without_unused_functions(replace_at(program, path, replacement))
    if values:
        yield from _joint_changes(program)


def _deletions(node: Node, program: Program) -> Iterator[Node]:
    if isinstance(node, Block):
        statements, length = node.statements, len(node.statements)
        while length:
            for start in range(0, len(statements), length):
                yield Block(statements[:start] + statements[start + length :])
            length //= 2


def _pair_deletions(node: Node, program: Program) -> Iterator[Node]:
    """Gates that undo each other can often go only together."""
    if isinstance(node, Block):
        for pair in itertools.combinations(range(len(node.statements)), 2):
            yield Block(tuple(s for i, s in enumerate(node.statements) if i not in pair))


def _unwrappings(node: Node, program: Program) -> Iterator[Node]:
    if isinstance(node, Cond | For | While):
        yield from (child for child in node.children() if isinstance(child, Block))
    if isinstance(node, Apply):
        if node.controls:
            yield attrs.evolve(node, wires=node.wires[1:], controls=node.controls - 1)
        yield attrs.evolve(node, inverse=False, shift=NO_SHIFT)
        yield from (_inlined(node, f) for f in program.functions if f.name == node.name)


def _inlined(call: Apply, function: Function) -> Block:
    wires = {Constant(Type.WIRE, i): wire for i, wire in enumerate(call.wires[call.controls :])}
    given = dict(zip(function.parameters, call.arguments, strict=True))
    replacements: dict[Node, Node] = dict([*wires.items(), *given.items()])
    return transform(function.body, lambda node: replacements.get(node, node))


def _simpler_values(node: Node, program: Program) -> Iterator[Node]:
    if isinstance(node, Apply) and node.name in GATES:
        for name in _SIMPLE_GATES:
            gate = GATES[name]
            for wires in itertools.combinations(node.wires, gate.qubit_count):
                yield Apply(name, node.arguments[: gate.param_count], wires)
    elif isinstance(node, Expression) and node.type in VALUE_TYPES:
        yield from node.children()
        is_angle = node.type is Type.ANGLE
        yield from _SIMPLE_ANGLES if is_angle else (Constant(node.type, n) for n in (0, 1))


def _joint_changes(program: Program) -> Iterator[Program]:
    """Changes to all the equal gates or angles at once, for passes that look for equal ones."""
    for old in dict.fromkeys(walk(program)):
        for new in _simpler_values(old, program):
            yield transform(program, lambda node: new if node == old else node)  # noqa: B023


def _tidyings(program: Program) -> Iterator[Program]:
    """Without unused qubits, bits or inputs. An idle qubit can be what a failure needs."""
    renumbered: dict[Node, Node] = {}
    counts = {Type.WIRE: 0, Type.BIT: 0}
    leaves = {n for n in walk(program.body) if isinstance(n, Constant) and n.type in counts}
    for leaf in sorted(leaves, key=lambda constant: constant.value):
        renumbered[leaf] = Constant(leaf.type, counts[leaf.type])
        counts[leaf.type] += 1
    body = transform(program.body, lambda node: renumbered.get(node, node))
    inputs = tuple(given for given in program.inputs if given.variable.name in variables(body))
    for qubits in range(max(counts[Type.WIRE], 1), program.qubits + 1):
        yield Program(qubits, body, counts[Type.BIT], program.functions, inputs)
