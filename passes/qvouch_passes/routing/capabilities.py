"""Taking apart what a target cannot run, and refusing what cannot be taken apart."""

import qvouch
from qvouch import Editor, InputError, Node, ProgramEditor, Target, ops
from qvouch_passes.lowering import Lowering
from qvouch_passes.lowering.program import lower_program, refuse
from qvouch_passes.lowering.unfolding import exhaust
from qvouch_passes.routing.circuits import runs_of
from qvouch_passes.surveying import body_of, has_any

MAX_UNROLLED = 20_000_000
_FEATURES = {"reset": "reset", "prepare": "reset", "conditional": "conditionals", "while": "loops"}


def lowering_for(editor: ProgramEditor, target: Target) -> Lowering:
    """A coupling joins two qubits, so on a coupling map no wider gate is of use."""
    wide = {"ccx", "cswap", "rccx", "rc3x", "c3x", "c3sqrtx", "c4x"}
    names = editor.gate_set or target.gates
    return Lowering(names if target.couplings is None else names - wide)


def erase_ownership(editor: ProgramEditor) -> None:
    """A swap cannot tell a qubit that holds a value from one that does not."""
    ports = (port for routine in editor.program.routines.values() for port in routine.ports)
    if any(port.mode != "borrow" for port in ports) or has_any(editor, ops.Prepare, ops.Discard):
        editor.apply("erase-declarations")


def _unroll(editor: Editor, node: Node) -> bool:
    editor.apply("inline", [node])
    return True


def reduce_to_target(editor: ProgramEditor, target: Target, lowering: Lowering) -> None:
    for routine in editor.program.routines.values():
        for op in routine.ops:
            if op.name in _FEATURES and not getattr(target, feature := _FEATURES[op.name]):
                cause = f"the target {target.name!r} cannot run this {op.name}"
                remedy = f"use another target or, if the device can, set {feature} = true"
                refuse(editor, routine, op, InputError("TRGT005", cause, remedy))
    lower_program(editor, lowering)
    if not target.loops and has_any(editor, ops.Repeat):
        if qvouch.resources(editor.program).gates > MAX_UNROLLED:
            cause = f"{target.name!r} has no loops, and unrolling gives over {MAX_UNROLLED:,} gates"
            raise InputError("TRGT005", cause, "use a target with loops = true")
        exhaust(editor, lambda op: isinstance(op, ops.Repeat), _unroll)
    if target.couplings is not None:
        exhaust(editor, lambda op: isinstance(op, ops.Repeat) and bool(op.rounds), _unroll)


def check_measurements(editor: ProgramEditor, target: Target, user: str) -> None:
    """Refuses a qubit's use after its measurement, unless the target allows it."""
    # For each routine, the qubits that it uses and the span of each one's measurement.
    known: dict[str, tuple[set[int], dict[int, int]]] = {}

    def follow(used: set[int], measured: dict[int, int], qubits: set[int]) -> None:
        used |= qubits
        if again := qubits & measured.keys():
            cause = f"{user} this qubit after measuring it, which {target.name!r} cannot do"
            remedy = "use another target or, if the device can, set mid_circuit_measurement = true"
            raise editor.program.locate(InputError("TRGT005", cause, remedy), measured[min(again)])

    for name, routine in {} if target.mid_circuit_measurement else editor.program.routines.items():
        used, measured = known[name] = (set(), {})
        for (op, wires), span in zip(body_of(routine), body_of(routine).spans, strict=True):
            repeats = isinstance(op, ops.Repeat | ops.While) and op.runs()[0] > 1
            repeats = repeats and not (isinstance(op, ops.Repeat) and op.rounds)
            found: dict[int, int] = {}
            for inner, ports in list(runs_of(op)) * (1 + repeats):
                follow(used, measured, {wires[ports[qubit]] for qubit in known[inner][0]})
                found |= {wires[ports[qubit]]: at for qubit, at in known[inner][1].items()}
                if not isinstance(op, ops.Conditional):
                    measured |= found
            if not op.parts and op.effect not in ("fence", "boundary", "discard"):
                follow(used, measured, set(wires[: op.qubit_count]))
            measured |= {wires[0]: span} if isinstance(op, ops.Measure) else found
