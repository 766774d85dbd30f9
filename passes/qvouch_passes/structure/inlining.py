"""Inlining and unrolling, within a budget."""

import math
from collections.abc import Mapping

from attrs import field, frozen, validators

import qvouch
from qvouch import Editor, Node, ProgramEditor, Routine, ops
from qvouch_passes.structure.sweeping import MAX_SWEEPS, sweep
from qvouch_passes.surveying import below, body_of, has_any

_PASTED = (ops.Call, ops.Adjoint, ops.Sequence, ops.DisjointGroup, ops.StaticSelect, ops.ComputeUse)
# How many more controls a gate can take and still be a standard gate.
_SPARE_CONTROLS = {
    **dict.fromkeys(("y", "z", "h", "sx", "swap", "rx", "ry", "rz", "p", "u1", "u2", "u3", "u"), 1),
    **dict.fromkeys(("s", "sdg", "t", "tdg", "c3x"), 1),
    **{"id": 4, "x": 4, "cx": 3, "ccx": 2},
}
# The largest routine that is pasted: any, and then less and less until the budget is met.
_CALLEE_SIZES = (math.inf, 64, 16, 4, 1, 0)


def count_option(default: int, help: str) -> int:
    return field(default=default, validator=validators.ge(0), metadata={"help": help})


@frozen
class InlineOptions:
    max_growth: int = count_option(500_000, "the most nodes that all routines together may grow by")
    max_unrolled: int = count_option(256, "the most nodes that one repeat may unroll to")
    controls: bool = field(
        default=True, metadata={"help": "also unfold a control, if that gives only standard gates"}
    )


@frozen
class _Plan:
    """Which nodes to unfold. Sizes are those of routines whose own nodes have been unfolded."""

    callee_size: float
    options: InlineOptions
    calls: bool

    def size(self, op: ops.Op, sizes: Mapping[str, int]) -> int | None:
        """What the node unfolds to, or None if it stays."""
        if not isinstance(op, ops.Structural):
            return None
        runs = op.runs()
        if isinstance(op, ops.Power) and op.exponent.denominator == 1:
            runs = (abs(op.exponent.numerator),)
        elif not isinstance(op, ops.Repeat) and not (self.calls and isinstance(op, _PASTED)):
            return None
        total = sum(max(sizes[p.routine], 1) * n for p, n in zip(op.parts, runs, strict=True))
        is_loop = isinstance(op, ops.Repeat | ops.Power) and runs[0] > 1
        limit = min(self.options.max_unrolled if is_loop else math.inf, self.callee_size)
        return total if total <= limit else None

    def growth(self, routines: Mapping[str, Routine]) -> int:
        sizes: dict[str, int] = {}
        for name, routine in routines.items():
            counts = body_of(routine).counts.items()
            sizes[name] = sum((self.size(op, sizes) or 1) * count for op, count in counts)
        return sum(sizes[name] - len(body_of(routine)) for name, routine in routines.items())


def _stays_standard(op: ops.Controlled, routine: Routine) -> bool:
    body, controls = body_of(routine), len(op.states)
    spare = [_SPARE_CONTROLS.get(inner.name, 0) for inner in body.table] + [2] * bool(body.phase)
    return all(op.states) and controls <= min(spare, default=controls)


def _unfold(editor: ProgramEditor, options: InlineOptions, *, calls: bool) -> None:
    routines = editor.program.routines
    plans = (_Plan(size, options, calls) for size in _CALLEE_SIZES)
    plan = next(plan for plan in plans if plan.growth(routines) <= options.max_growth)
    is_limited = plan.callee_size < math.inf
    if is_limited and calls:
        editor.note("The program is too large to flatten, so only its small routines were inlined.")
    budget = options.max_growth
    scoped: set[str] = set()

    def step(inner: Editor, node: Node) -> bool:
        nonlocal budget
        sizes = {part.routine: len(body_of(inner.routines[part.routine])) for part in node.op.parts}
        bodies = (body_of(inner.routines[name]) for name in sizes)
        if (
            is_limited
            and calls
            and any(isinstance(op, _PASTED) for body in bodies for op in body.table)
        ):
            return False  # it only looks small, because its own calls were kept
        size = plan.size(node.op, sizes)
        if isinstance(node.op, ops.Controlled) and calls and options.controls:
            callee = inner.routines[node.op.parts[0].routine]
            fits = sizes[callee.name] <= plan.callee_size and _stays_standard(node.op, callee)
            size = sizes[callee.name] if fits else None
        if size is None or size - 1 > budget or inner.routine.name in scoped:
            return False
        changed = inner.try_apply("inline", [node])
        budget -= changed * max(size - 1, 0)
        return changed

    for _ in range(MAX_SWEEPS):
        # The structure inside a scope is what shows its ancillas to be clean.
        scoped = below(editor, lambda op: isinstance(op, ops.AncillaScope))
        if not sweep(editor, step):
            break


@qvouch.program_pass("inline", options=InlineOptions)
def inline(editor: ProgramEditor, options: InlineOptions) -> None:
    """Pastes routines where they are called, and unrolls short repeats, within a size budget."""
    if has_any(editor, ops.Structural):
        _unfold(editor, options, calls=True)


@frozen
class UnrollOptions:
    max_growth: int = count_option(500_000, "the most nodes that all routines together may grow by")


@qvouch.program_pass("unroll", options=UnrollOptions)
def unroll(editor: ProgramEditor, options: UnrollOptions) -> None:
    """Writes out repeats and whole powers, within a size budget."""
    if has_any(editor, ops.Repeat, ops.Power):
        _unfold(editor, InlineOptions(options.max_growth, options.max_growth), calls=False)
