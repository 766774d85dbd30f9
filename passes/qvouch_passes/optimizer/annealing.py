"""Sharing a number of visits among a program's blocks, and keeping only what is cheaper."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import qvouch
from qvouch import Circuit
from qvouch.ops import Gate
from qvouch_passes.cancel import cancel
from qvouch_passes.lowering import Lowering, lower_gates
from qvouch_passes.optimizer.commuting import cancelled, scheduled
from qvouch_passes.optimizer.costs import Cost, Pricing
from qvouch_passes.optimizer.native import Proposal
from qvouch_passes.optimizer.network import Network
from qvouch_passes.optimizer.recipes import general_recipe
from qvouch_passes.optimizer.rotations import allowed_names
from qvouch_passes.optimizer.search import Search
from qvouch_passes.optimizer.windows import provable_blocks, submit

# However large the program, each gate is visited this often.
FEWEST_SWEEPS = 2
# A short block is exhausted early: it gets at most this share of `max_sweeps` for each gate.
GATES_FOR_ALL_SWEEPS = 64
# A block whose share of the visits is less than this is not worth setting a search up for.
VISITS_TO_START = 400
REMEMBERED_GATES = 4096
CANCELLING_REACH = 32
# Where phase matters, the one that a search leaves behind may have to be written as gates.
PHASE_GATES = 2
# A longer block is reordered for depth only if depth is the cost.
SCHEDULED_GATES = 50_000


class Annealer:
    def __init__(self, editor: qvouch.ProgramEditor, visits: int, max_sweeps: int) -> None:
        self._editor, self._max_sweeps = editor, max_sweeps
        self._pricing = Pricing(editor.gate_set, editor.cost)
        bodies = [routine.body for routine in editor.routines.values() if routine.body is not None]
        size = sum(map(self._expanded_size, bodies))
        self._sweeps = max(visits // max(size, 1), FEWEST_SWEEPS)
        self._known: dict[tuple[Circuit, bool], Proposal | None] = {}

    def _expanded_size(self, circuit: Circuit) -> int:
        is_searchable = self._pricing.is_searchable
        return sum(
            count * (len(general_recipe(op.name, len(op.params))) if is_searchable(op) else 1)
            for op, count in circuit.counts.items()
        )

    def improve_routine(self, editor: qvouch.Editor) -> None:
        assert editor.routine.body is not None
        gates = [op for op in editor.routine.body.table if isinstance(op, Gate)]
        if any(map(self._pricing.lowering.needs_solver, (gate.name for gate in gates))):
            # Their short forms are beyond a frame proof, so they get a step of their own.
            lower_gates(editor, Lowering(set(qvouch.gates.__all__) - {"cu", "cu3"}))
        # Blocks that are searched cancel as a part of that, which saves them a proof.
        if not all(map(self._pricing.is_searchable, gates)):
            cancel(editor)
        for window in provable_blocks(editor, self._pricing.is_searchable):
            task = window.circuit, editor.exact
            if task in self._known:
                proposal = self._known[task]
            else:
                proposal = self._improved(*task)
                if len(window) <= REMEMBERED_GATES:
                    self._known[task] = proposal
            if proposal is not None:
                submit(editor, window, proposal)

    def _improved(self, circuit: Circuit, exact: bool) -> Proposal | None:
        objective, best = self._pricing.objective, None
        # If the gate set cannot express some gate, `lower` will say so, at that gate's line.
        with suppress(qvouch.InputError):
            original = self._pricing.cost(circuit)
            best_rank = original.ranked(objective, original)
            proposals = self._proposals(circuit, original)
            for proposal, extra in zip(proposals, (0, PHASE_GATES * exact), strict=False):
                cost = self._pricing.cost(proposal.circuit)
                rank = cost._replace(gates=cost.gates + extra).ranked(objective, original)
                if rank < best_rank:
                    best, best_rank = proposal, rank
        return best

    def _proposals(self, circuit: Circuit, original: Cost) -> Iterator[Proposal]:
        """What cancelling gives and then, if the block's share pays for one, what a search does."""
        allowed = allowed_names(self._pricing.gate_set, circuit)
        shorter = cancelled(circuit, allowed, CANCELLING_REACH)
        if self._pricing.objective == "depth":
            shorter = scheduled(shorter)
        yield shorter
        size = self._expanded_size(shorter.circuit)
        if size > 1 and size * self._sweeps >= VISITS_TO_START and not self._editor.interrupted:
            found = shorter.then(self._searched(shorter.circuit, size, original))
            reorder = self._pricing.objective == "depth" or len(found.circuit) <= SCHEDULED_GATES
            yield scheduled(found) if reorder else found

    def _searched(self, circuit: Circuit, size: int, original: Cost) -> Proposal:
        objective, alphabet = self._pricing.objective, self._pricing.alphabet(circuit)

        def judge(network: Network) -> tuple[int, ...]:
            if objective == "depth":
                written = scheduled(network.spell(alphabet)).circuit
                return self._pricing.cost(written).ranked(objective, original)
            singles, links, t_count, depth = network.counts()
            return Cost(singles + links, links, t_count, depth).ranked(objective, original)

        share = self._max_sweeps * min(size, GATES_FOR_ALL_SWEEPS) // GATES_FOR_ALL_SWEEPS
        # On a coupling map, a pair of qubits that is new to the block could need routing.
        target = self._editor.target
        is_coupled = target is not None and target.couplings is not None
        start = Network(circuit, self._pricing.model(alphabet)._replace(keeps_pairs=is_coupled))
        search = Search(start, self._editor.seed, judge, lambda: self._editor.interrupted)
        return search.run(max(1, min(self._sweeps, share))).spell(alphabet)
