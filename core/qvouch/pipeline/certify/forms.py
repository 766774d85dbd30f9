"""Common forms. Each function makes checked steps in one program, and is applied to both."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from qvouch import gates
from qvouch.errors import Rejected
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Region
from qvouch.ir.gate_table import GATES
from qvouch.ir.ops import Gate, Instruction, Invocation
from qvouch.ir.program import Program
from qvouch.ir.routine import Port, Routine
from qvouch.plugins.editor import Editor
from qvouch.plugins.nodes import Node
from qvouch.plugins.program_editor import ProgramEditor

UNFOLDED_NODES = 4_000_000
UNROLLED_NODES = 500_000
# A conditional inside another is listed case by case over at most this many bits.
CASE_BITS = 6
_ROUNDS = 16


def uses(program: Program, wanted: Callable[[ops.Op], bool]) -> bool:
    bodies = (routine.body for routine in program.routines.values() if routine.body is not None)
    return any(wanted(op) for body in bodies for op in body.table)


def try_rule(editor: ProgramEditor, rule: str, **arguments: Any) -> None:
    """A rule that finds nothing to do, or is weaker than the run allows, changes nothing."""
    with suppress(Rejected):
        editor.apply(rule, **arguments)


def run_pass(editor: ProgramEditor, name: str, **options: Any) -> None:
    from qvouch.plugins.registry import Registry

    found = Registry().find_pass(name)
    with suppress(Rejected):
        editor.run(found, found.options(**options) if found.options else None)


def _editors(editor: ProgramEditor, *names: str) -> Iterator[Editor]:
    """Opens each routine that has a node of one of these names, callees first."""
    for routine in list(editor.program.routines.values()):
        if routine.body is not None and any(op.name in names for op in routine.body.table):
            with editor.edit(routine.name) as inner:
                yield inner


def unfold(editor: ProgramEditor) -> None:
    """Leaves gates and the nodes that nothing unfolds, with long repeats as they are."""
    editor.apply("erase-declarations")
    if uses(editor.program, lambda op: isinstance(op, ops.AncillaScope)):
        try_rule(editor, "lift-ancillas")
    for _ in range(_ROUNDS):
        before = editor.program
        if not uses(before, lambda op: bool(op.parts)):
            return
        run_pass(editor, "inline", max_growth=UNFOLDED_NODES, max_unrolled=UNROLLED_NODES)
        for inner in _editors(editor, "controlled", "power", "box"):
            for node in inner.nodes("controlled", "power", "box"):
                if not inner.try_apply("inline", [node]):
                    inner.try_apply("power", [node])
        if editor.program.id == before.id:
            break
    for inner in _editors(editor, "conditional"):
        _flatten_conditionals(inner)
    for inner in _editors(editor, "conditional", "while", "repeat", "controlled"):
        for node in inner.nodes("conditional", "while", "repeat", "controlled"):
            _put_in_wire_order(inner, node)


def _flatten_conditionals(editor: Editor) -> None:
    """Gives each run of gates under one value of some bits a single conditional with no `else`."""
    for node in editor.nodes("conditional"):
        op = node.op
        assert isinstance(op, ops.Conditional)
        bodies = (editor.routines[part.routine].body for part in op.parts)
        inner = {inner.name for body in bodies if body is not None for inner in body.table}
        tested = [node.wires[bit] for bit in op.condition.bits]
        plain = op.condition.comparator == "==" and len(op.parts) == 1 and tested == sorted(tested)
        bits = sorted(node.bits if "conditional" in inner else tested)
        if (not plain or "conditional" in inner) and len(bits) <= CASE_BITS:
            editor.try_apply("list-cases", [node], bits=[node.wires.index(bit) for bit in bits])
    for node in editor.nodes("conditional"):
        while node.bits and (following := editor.next(node, node.bits[0])) is not None:
            try:
                (node,) = editor.apply("fuse", [node, following])
            except (Rejected, ValueError):
                break


def _put_in_wire_order(editor: Editor, node: Node) -> None:
    """Gives a node its operands, and its parts their ports, in the order of the routine's wires."""
    op, wires = node.op, node.wires
    assert isinstance(op, ops.Structural)
    if isinstance(op, ops.Repeat) and (op.indexed or op.rounds):
        return
    parts = []
    for part in op.parts:
        routine = editor.routines[part.routine]
        if routine.body is None:
            return
        body = routine.body.substitute(dict(zip(routine.params, part.args, strict=True)))
        ports = sorted({part.ports[wire] for wire in body.wires}, key=wires.__getitem__)
        places = [ports.index(port) if port in ports else 0 for port in part.ports]
        body = Region(
            body.table, body.codes, map(places.__getitem__, body.wires), body.spans, body.phase
        )
        angles = [body.phase, *(angle for inner in body.table for angle in inner.params)]
        symbols = sorted({symbol for angle in angles for symbol in angle.symbols})
        qubits = sum(port < op.qubit_count for port in ports)
        signature = [Port("#q", qubits), Port("#c", len(ports) - qubits, "bit")]
        block = Routine.inferred("#block", signature, body, editor.routines, symbols, routine.span)
        parts.append(Invocation(editor.define(block).name, map(Angle.symbol, symbols), ports))
    controls = range(len(op.states)) if isinstance(op, ops.Controlled) else ()
    tested = op.condition.bits if isinstance(op, ops.Conditional | ops.While) else ()
    others = sorted(
        {*tested, *(port for part in parts for port in part.ports)}, key=wires.__getitem__
    )
    editor.try_apply("rebind", [node], parts=parts, operands=[*controls, *others])


def _toffoli(a: int, b: int, c: int) -> list[Instruction]:
    return [
        *(gates.h(c), gates.cx(b, c), gates.tdg(c), gates.cx(a, c), gates.t(c)),
        *(gates.cx(b, c), gates.tdg(c), gates.cx(a, c), gates.t(b), gates.t(c), gates.h(c)),
        *(gates.cx(a, b), gates.t(a), gates.tdg(b), gates.cx(a, b)),
    ]


# The textbook circuits, which other compilers start from too.
_WIDE: Mapping[str, list[Instruction]] = {
    "ccx": _toffoli(0, 1, 2),
    "cswap": [gates.cx(2, 1), *_toffoli(0, 1, 2), gates.cx(2, 1)],
}


def split_wide_gates(editor: ProgramEditor) -> None:
    for inner in _editors(editor, *_WIDE):
        for op, numbers in inner.nodes_by_op().items():
            if type(op) is Gate and op.name in _WIDE:
                inner.replace_many(numbers, _WIDE[op.name])


def simplify(editor: ProgramEditor) -> None:
    """Removes what one compiler may have removed and the other not, and what no gate expresses."""
    if uses(editor.program, lambda op: isinstance(op, ops.Reset)):
        try_rule(editor, "known-values", from_zero=False)
    if uses(editor.program, lambda op: isinstance(op, ops.Repeat)):
        run_pass(editor, "cancel")
        run_pass(
            editor, "simplify-structure", max_growth=UNFOLDED_NODES, max_unrolled=UNROLLED_NODES
        )
    if uses(editor.program, lambda op: op.name in ("controlled", "cu", "cu3")):
        kept = [name for name in GATES if name not in ("cu", "cu3")]
        run_pass(editor, "lower", gate_set=tuple(kept))
    run_pass(editor, "cancel")


def drop_unseen(editor: ProgramEditor) -> None:
    """As far as the required relation allows, removes what no measurement can see."""
    for _ in range(_ROUNDS):
        before = editor.program
        for rule in ("known-values", "drop-unobserved", "drop-diagonals"):
            try_rule(editor, rule)
        if editor.program is before:
            break


def drop_diagonals(editor: ProgramEditor) -> None:
    try_rule(editor, "drop-diagonals")
