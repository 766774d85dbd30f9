"""Giving each node its time."""

from fractions import Fraction

from qvouch import CircuitBuilder, InputError, ProgramEditor, Reason, Target, ops
from qvouch.analysis import duration
from qvouch_passes.routing.circuits import operands
from qvouch_passes.surveying import body_of

_PADDING = Reason.TARGET_DECOMPOSITION.span()
_UNITS = (("s", 10**9), ("ms", 10**6), ("us", 10**3), ("ns", 1))
_PICOSECONDS = 1000


def schedule_program(editor: ProgramEditor, target: Target, delays: str) -> None:
    if delays != "none":
        _add_delays(editor, target, late=delays == "alap")
    if target.durations:
        try:
            time = duration(body_of(editor.program.main), target, editor.routines)
        except InputError as error:
            editor.note(f"The program was not timed: {error.cause}.")
            return
        unit, scale = next((unit for unit in _UNITS if time >= unit[1]), _UNITS[-1])
        shown = f"{float(time / scale):.4g} {unit}" if time < 10**300 else "over 1e291 s"
        editor.note(f"One run takes {shown} on {target.name}.")


def _starts(lengths: list[int], wires: list[list[int]], late: bool) -> tuple[list[int], int]:
    """When each node starts, and when the last one ends."""
    step = -1 if late else 1
    free: dict[int, int] = {}
    starts = []
    for length, own in zip(lengths[::step], wires[::step], strict=True):
        starts.append(max(free.get(wire, 0) for wire in own))
        free |= dict.fromkeys(own, starts[-1] + length)
    total = max(free.values(), default=0)
    if late:
        starts = [
            total - start - length for start, length in zip(starts[::-1], lengths, strict=True)
        ]
    return starts, total


def _delay(picoseconds: int, target: Target) -> ops.Delay:
    time = Fraction(picoseconds, _PICOSECONDS)
    if target.dt and time % target.dt == 0:
        return ops.Delay(1, time / target.dt, "dt")
    return ops.Delay(1, time, "ns")


def _add_delays(editor: ProgramEditor, target: Target, late: bool) -> None:
    """Every qubit in use is busy or delayed from the start to the end. Blocks are not entered."""
    if not target.durations:
        cause = f"the target {target.name!r} has no durations to schedule by"
        raise InputError("TRGT006", cause, "give them in its [durations] table")
    main = editor.program.main
    body, padded = body_of(main), CircuitBuilder()
    each = [int(duration(op, target, editor.routines) * _PICOSECONDS) for op in body.table]
    lengths, wires = [each[code] for code in body.codes], operands(body)
    starts, total = _starts(lengths, wires, late)
    free: dict[int, int] = {}

    def wait(qubit: int, until: int) -> None:
        if until > free.get(qubit, 0):
            padded.add(_delay(until - free.get(qubit, 0), target), [qubit], _PADDING)

    for node, (op, own) in enumerate(body):
        for qubit in own[: op.qubit_count]:
            wait(qubit, starts[node])
            free[qubit] = starts[node] + lengths[node]
        padded.add(op, own, body.spans[node])
    for qubit in sorted(free):
        wait(qubit, total)
    if len(padded) > len(body):
        editor.apply("add-delays", padded.circuit().with_phase(body.phase))
