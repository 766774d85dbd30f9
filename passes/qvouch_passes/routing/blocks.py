"""Loops, conditionals and boxes. Where a block stands decides which couplings its body may use."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from attrs import evolve

from qvouch import Circuit, CircuitBuilder, Port, Program, ProgramEditor, Routine, ops
from qvouch_passes.routing.circuits import Links, renumbered
from qvouch_passes.routing.devices import Device, Pair
from qvouch_passes.surveying import body_of

MAX_WRITTEN_OUT = 200_000
# Routines by name, each with the couplings among its qubits.
Sites: TypeAlias = dict[str, Device]
# Their parts cannot take all of the node's operands. No target runs them: they are lowered first.
_NOT_BLOCKS = {"controlled", "ancilla_scope", "disjoint_group"}


def unfit_blocks(
    editor: ProgramEditor, sites: Sites, fits: Callable[[Device, Iterable[Pair]], bool]
) -> Sites:
    """Gives each block of these routines that does not fit a body of its own, and returns those.

    Such a body has all of its node's operands, since a swap may need any of them.
    """
    found: Sites = {}
    copies: dict[tuple[ops.Op, frozenset[Pair]], tuple[ops.Invocation, ...]] = {}
    links = Links(editor.program.routines)
    for name, device in sites.items():
        kinds = {op.name for op in body_of(editor.routines[name]).table if op.parts} - _NOT_BLOCKS
        if not kinds:
            continue
        with editor.edit(name) as inner:
            for node in inner.nodes(*kinds):
                op, part = node.op, device.part(node.qubits)
                if fits(part, links.of_op(op)):
                    continue
                if (op, part.couplings) not in copies:
                    own = tuple(_widened(editor, op, each) for each in op.parts)
                    found |= {each.routine: part for each in own}
                    copies[op, part.couplings] = own
                inner.apply("rebind", [node], parts=copies[op, part.couplings])
    return found


def _widened(editor: ProgramEditor, op: ops.Op, part: ops.Invocation) -> ops.Invocation:
    old, builder = editor.routines[part.routine], CircuitBuilder()
    builder.extend(renumbered(body_of(old), part.ports))
    ports = [Port("q", op.qubit_count), Port("c", op.bit_count, "bit")]
    ports = [port for port in ports if port.width]
    new = Routine.inferred(old.name, ports, builder.region(), editor.routines, old.params, old.span)
    # A generic argument keeps the copy apart from routines that are equal to it so far.
    new = evolve(new, generics=(("#site", str(len(editor.routines))),))
    wires = range(op.qubit_count + op.bit_count)
    return ops.Invocation(editor.define(new, unique=True).name, part.args, wires)


def split_conditionals(editor: ProgramEditor) -> None:
    """Swaps can stand between the pieces of a conditional, where they need not be undone.

    One with two branches stays whole: few devices can test the opposite of a condition.
    """
    links = Links(editor.program.routines)
    for name, routine in editor.program.routines.items():
        conditionals = (op for op in body_of(routine).table if isinstance(op, ops.Conditional))
        wide = {op for op in conditionals if op.qubit_count > 2 and len(op.parts) == 1}
        wide = set(filter(links.of_op, wide))
        if wide:
            with editor.edit(name) as inner:
                for node in inner.nodes("conditional"):
                    if node.op in wide:
                        inner.apply("split-conditional", [node])


def written_out(program: Program, links: Links) -> Circuit:
    """The start of the root with each block's body in its place, once, to choose a layout by."""
    builder = CircuitBuilder()

    def write(routine: Routine, places: Sequence[int]) -> None:
        for op, wires in body_of(routine):
            if len(builder) >= MAX_WRITTEN_OUT:
                return
            if not (op.parts and links.of_op(op)):
                builder.add(op, [places[wire] for wire in wires])
                continue
            for part in op.parts:
                write(program.routines[part.routine], [places[wires[p]] for p in part.ports])

    write(program.main, range(body_of(program.main).width))
    return builder.circuit()
