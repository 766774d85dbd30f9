"""Gates under many controls, as standard gates on at most three qubits."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from qvouch import Editor, InputError, Node, Routine, ops
from qvouch.gates import pi
from qvouch.ops import Gate
from qvouch_passes.lowering import networks
from qvouch_passes.lowering.gate_sets import Lowering
from qvouch_passes.lowering.unfolding import push_modifier

# With no qubit to help, a gate under n controls takes about 24 n^2 gates.
MOST_UNAIDED_CONTROLS = 256
_WIDE_GATES = {"c3x": (Gate("x"), 3), "c4x": (Gate("x"), 4), "c3sqrtx": (Gate("sx"), 3)}


class _Form(NamedTuple):
    gate: Gate
    controls: int


def _form(op: ops.Op, routines: Mapping[str, Routine]) -> _Form | None:
    """What the node is, if it is one standard gate under controls."""
    if not isinstance(op, ops.Controlled):
        return _Form(*_WIDE_GATES[op.name]) if op.name in _WIDE_GATES else None
    (part,) = op.parts
    routine = routines[part.routine]
    if routine.body is None or len(routine.body) != 1 or routine.body.phase:
        return None
    gate = routine.body.table[0].substitute(dict(zip(routine.params, part.args, strict=True)))
    return _Form(gate, len(op.states)) if isinstance(gate, Gate) else None


def gather_controls(editor: Editor, node: Node) -> bool:
    """Computes the product of many controls in new qubits, and pushes few towards the gates."""
    op, form = node.op, _form(node.op, editor.routines)
    if form is not None and form.controls > 2:
        return editor.try_apply("and-controls", [node], kept=1 + (form.gate.name in ("x", "z")))
    if form is None and isinstance(op, ops.Controlled) and len(op.states) > 1:
        return editor.try_apply("and-controls", [node])
    return bool(op.parts) and push_modifier(editor, node)


def is_wide(op: ops.Op) -> bool:
    return op.name in _WIDE_GATES


class _Expander:
    def __init__(self, editor: Editor, lowering: Lowering, borrow: bool) -> None:
        self.editor = editor
        self.borrow = borrow
        self.rccx = not lowering.has("ccx") or lowering.has("rccx")
        # A phase on every parity takes fewer cx gates than Toffolis do, but finer angles.
        self.prefers_toffolis = lowering.names is not None and (
            lowering.has("ccx") or not lowering.one_qubit.is_continuous
        )
        self.lowering = lowering

    def wants(self, op: ops.Op) -> bool:
        by_toffolis = op.name in ("c3x", "c4x") and self.prefers_toffolis and self.borrow
        return isinstance(op, ops.Controlled) or (by_toffolis and not self.lowering.has(op.name))

    def located(self) -> Iterator[tuple[Node, dict[int, Node | None]]]:
        """Each node to expand, with qubits that it may borrow and the node before it on each."""
        routine = self.editor.routine
        modes = [port.mode for port in routine.wire_ports for _ in range(port.width)]
        # A qubit is not lent once it is measured, or while it may hold no value.
        last: dict[int, Node | None] = {
            qubit: None for qubit in range(routine.qubit_count) if modes[qubit] == "borrow"
        }
        for node in self.editor.nodes():
            wires = node.wires
            if self.wants(node.op):
                idle = ((qubit, before) for qubit, before in last.items() if qubit not in wires)
                yield node, dict(islice(idle, len(wires) if self.borrow else 0))
            effects = {node.op.effect}.union(
                *(self.editor.routines[part.routine].effects for part in node.op.parts)
            )
            for qubit in last.keys() & wires:
                last[qubit] = node
                if effects & {"measure", "discard"}:
                    del last[qubit]

    def expand(self, node: Node, spare: dict[int, Node | None]) -> None:
        op, form = node.op, _form(node.op, self.editor.routines)
        if form is None:
            return
        is_open = isinstance(op, ops.Controlled) and not all(op.states)
        if is_open or form.gate.name not in ("x", "p", "rz") or op.qubit_count > form.controls + 1:
            for new in reversed(list(self.editor.apply("control-primitives", [node]))):
                if self.wants(new.op):
                    self.expand(new, spare)
        elif not self.network(node, form, spare) and isinstance(op, ops.Controlled):
            self.editor.try_apply("control-primitives", [node])

    def network(self, node: Node, form: _Form, spare: dict[int, Node | None]) -> bool:
        gate, target = form
        controls = range(target)
        is_flip = gate in (Gate("x"), Gate("p", [pi]))
        if is_flip and (target <= 2 or (spare and (target > 4 or self.prefers_toffolis))):
            spare = dict(islice(spare.items(), max(target - 2, 0)))
            borrowed = range(target + 1, target + 1 + len(spare))
            links, hadamard = networks.flip(controls, target, borrowed, self.rccx), gate.name == "p"
        elif is_wide(node.op):
            return False
        elif gate.name == "rz":
            links = networks.rotation(gate.params[0], controls, target, self.rccx)
            spare, hadamard = {}, False
        elif target > MOST_UNAIDED_CONTROLS:
            cause = f"{gate.name} under {target} controls would take millions of gates"
            remedy = 'run the pass lower with the option ancillas = "clean"'
            raise InputError("LOWR001", cause, remedy)
        else:
            links = networks.phase((*gate.params, pi)[0], range(target + 1), self.rccx)
            spare, hadamard = {}, gate.name == "x"
        window = self.editor.window([node], spare.items())
        self.editor.apply("boolean-network", window, network=tuple(links), hadamard=hadamard)
        return True


def expand_controls(editor: Editor, lowering: Lowering | None = None, borrow: bool = True) -> None:
    """Replaces each standard gate under controls by standard gates, exactly.

    The result is linear in the controls for a rotation, and for an X or Z that can `borrow` an idle
    qubit of the routine. Otherwise it is quadratic.
    """
    expander = _Expander(editor, lowering or Lowering(None), borrow)
    if any(map(expander.wants, editor.nodes_by_op())):
        # From the end, so that the node before each idle edge is still there.
        for node, spare in reversed(list(expander.located())):
            expander.expand(node, spare)


def needs_expanding(routine: Routine) -> bool:
    return any(isinstance(op, ops.Controlled) or is_wide(op) for op in routine.ops)
