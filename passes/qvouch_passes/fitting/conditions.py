"""Version 2 runs one operation if a whole register has some value. Other tests become those."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from qvouch import Editor, Node, Port, ProgramEditor, Routine, ops
from qvouch_passes.fitting import names
from qvouch_passes.fitting.survey import is_anonymous

# A register is cut up if keeping it whole would take more than 2^this cases for one condition.
_SPARE_BITS = 5


class _Use(NamedTuple):
    """The bits that a conditional and those within it test, and those that they overwrite."""

    tested: frozenset[int]
    written: frozenset[int]

    def on(self, wires: Sequence[int]) -> "_Use":
        return _Use(*(frozenset(wires[bit] for bit in bits) for bits in self))


def _use(op: ops.Op, routines: Mapping[str, Routine], known: dict[ops.Op, _Use]) -> _Use:
    if op not in known:
        tested, written = set(), set(range(op.qubit_count, op.qubit_count + op.bit_count))
        if isinstance(op, ops.Conditional):
            tested, written = set(op.condition.bits), set()
            for part in op.parts:
                for inner, wires in routines[part.routine].body or ():
                    use = _use(inner, routines, known).on(wires).on(part.ports)
                    tested |= use.tested
                    written |= use.written
        known[op] = _Use(frozenset(tested), frozenset(written))
    return known[op]


def fit_conditions(editor: ProgramEditor) -> None:
    _split(editor)
    main = editor.program.main
    known: dict[ops.Op, _Use] = {}
    nodes = {node for node in main.body or () if isinstance(node.op, ops.Conditional)}
    uses = {(op, wires): _use(op, editor.routines, known).on(wires) for op, wires in nodes}
    _regroup_bits(editor, {use for use in uses.values() if use.tested})
    starts = list(accumulate((port.width for port in editor.program.main.wire_ports), initial=0))
    cases: dict[tuple[ops.Op, tuple[int, ...]], range] = {}
    for (op, wires), use in uses.items():
        assert isinstance(op, ops.Conditional)
        number = bisect_right(starts, min(use.tested, default=0))
        register = range(starts[number - 1], starts[number])
        whole = [wires[bit] for bit in op.condition.bits] == list(register)
        inside = (inner for part in op.parts for inner in editor.routines[part.routine].ops)
        plain = op.condition.comparator == "==" and op.condition.value < 1 << len(register)
        if not (whole and plain and len(op.parts) == 1) or any(i.name == op.name for i in inside):
            cases[op, wires] = register
    if cases:
        with editor.edit(main.name) as inner:
            _list_cases(inner, cases)
        _split(editor)


def _split(editor: ProgramEditor) -> None:
    def is_single(op: ops.Op) -> bool:
        routine = editor.routines[op.parts[0].routine]
        if len(op.parts) > 1 or routine.body is None:
            return len(op.parts) == 1
        is_gate = routine.effects <= {"fence"} and not routine.bit_count and routine.qubit_count
        named_gate = is_gate and not is_anonymous(routine.name) and editor.gate_set is None
        return bool(named_gate) or len(routine.body) == 1

    for name, routine in editor.program.routines.items():
        if any(isinstance(op, ops.Conditional) and not is_single(op) for op in routine.ops):
            with editor.edit(name) as inner:
                for node in inner.nodes("conditional"):
                    if not is_single(node.op):
                        inner.apply("split-conditional", [node])


def _list_cases(editor: Editor, cases: Mapping[tuple[ops.Op, tuple[int, ...]], range]) -> None:
    last: dict[int, Node] = {}
    steps = []
    for node in editor.nodes():
        register = cases.get((node.op, node.wires))
        if register is not None:
            steps.append(
                (node, register, [(b, last.get(b)) for b in register if b not in node.bits])
            )
        last.update(dict.fromkeys(node.bits, node))
    # From the end, so that the node before each idle edge is still there.
    for node, register, idle in reversed(steps):
        window = editor.window([node], idle)
        editor.try_apply("list-cases", window, bits=tuple(map(window.wires.index, register)))


def _regroup_bits(editor: ProgramEditor, uses: set[_Use]) -> None:
    """Joins registers that one condition spans, and cuts those too wide to list the values of."""
    main = editor.program.main
    ports = [port for port in main.wire_ports if port.type == "bit"]
    starts = list(accumulate((port.width for port in ports), initial=main.qubit_count))
    spans = {use: range(min(use.tested), max(use.tested) + 1) for use in uses}
    cuts = set(starts)
    for use, span in spans.items():
        first, end = (
            starts[bisect_right(starts, span[0]) - 1],
            starts[bisect_right(starts, span[-1])],
        )
        overwrites = any(first <= bit < end for bit in use.written)
        if overwrites or end - first - len(use.tested) > _SPARE_BITS:
            cuts |= {span.start, span.stop}
    for span in set(spans.values()):
        cuts.difference_update(span[1:])
    if cuts == set(starts):
        return
    old = {(start, port.width): port for start, port in zip(starts, ports, strict=False)}
    taken = names.reserved_names(editor, 2) | {port.name for port in main.ports}
    new = [port for port in main.ports if port.type == "qubit"]
    for first, end in pairwise(sorted(cuts)):
        stem = main.wire_names[first].replace("[", "_").rstrip("]")
        port = old.get((first, end - first))
        new.append(port or Port(names.unused_name(stem, taken), end - first, "bit"))
    names.rename(editor, new, main.params)
