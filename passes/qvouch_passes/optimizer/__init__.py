"""The passes `anneal` and `trade-t`, and what they share with `cancel` and `merge-rotations`."""

import attrs

import qvouch

_POSITIVE = attrs.validators.ge(1)
# The shortest identity has 15 T gates, and replacing a part of it gains only from 8 on.
_FEWEST_TRADED = 8
# Annealing seldom wins back more gates than todd has added if it has added more than this.
_RECOVERABLE_GROWTH, _RECOVERABLE_GATES = 1.5, 60


@attrs.frozen
class AnnealOptions:
    visits: int = attrs.field(
        default=1_000_000,
        validator=_POSITIVE,
        metadata={"help": "visits to a gate, for the whole program; about 3 million a second"},
    )
    max_sweeps: int = attrs.field(
        default=3000,
        validator=_POSITIVE,
        metadata={"help": "the most visits to each gate, which bounds the work on small programs"},
    )


@qvouch.program_pass("anneal", options=AnnealOptions)
def anneal(editor: qvouch.ProgramEditor, options: AnnealOptions) -> None:
    """Cancels, merges rotations, and searches for cheaper gates of the gate set by annealing."""
    from qvouch_passes.optimizer.annealing import Annealer

    annealer = Annealer(editor, options.visits, options.max_sweeps)
    editor.run(qvouch.Pass("anneal", annealer.improve_routine))


@attrs.frozen
class TradeOptions(AnnealOptions):
    max_gates: int = attrs.field(
        default=1000, validator=_POSITIVE, metadata={"help": "a larger program is left alone"}
    )
    effort: float = attrs.field(
        default=0.1,
        validator=[attrs.validators.gt(0), attrs.validators.le(1e6)],
        metadata={"help": "as for todd"},
    )
    minimize_hadamards: bool = attrs.field(default=False, metadata={"help": "as for todd"})


def _stored_gates(program: qvouch.Program) -> int:
    return sum(len(routine.body or ()) for routine in program.routines.values())


@qvouch.program_pass("trade-t", options=TradeOptions)
def trade_t(editor: qvouch.ProgramEditor, options: TradeOptions) -> None:
    """Runs todd, then anneal where that may pay. A repeat group keeps it only if it did."""
    before = editor.program
    size = _stored_gates(before)
    if size > options.max_gates or qvouch.resources(before).t_count < _FEWEST_TRADED:
        return
    if editor.target is not None and editor.target.couplings is not None:
        return  # todd joins any two qubits
    from qvouch_passes.t_count import ToddOptions, todd

    editor.run(todd, ToddOptions(options.effort, options.minimize_hadamards))
    recoverable = _stored_gates(editor.program) <= _RECOVERABLE_GROWTH * size + _RECOVERABLE_GATES
    if editor.program.id != before.id and (recoverable or editor.cost == "t"):
        editor.run(anneal, AnnealOptions(options.visits, options.max_sweeps))


PASSES = [anneal, trade_t]
