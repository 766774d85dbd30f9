"""Placing and routing a whole program: the root first, and then its blocks from the outside in."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from qvouch import Circuit, CircuitBuilder, InputError, ProgramEditor, Target, ops
from qvouch_passes.routing import blocks, capabilities, native, polishing, swaps
from qvouch_passes.routing.circuits import (
    INSERTED,
    SWAP,
    Links,
    canonical,
    link_count,
    operands,
    picked,
    renumbered,
)
from qvouch_passes.routing.devices import Device
from qvouch_passes.routing.reuse import reuse
from qvouch_passes.surveying import body_of

# For each unit of effort: steps of the search for a perfect layout, and states that routing visits.
EMBEDDING_WORK = 20_000
LEAST_FOR_A_LINK, MOST_WORK = 12, 30_000
# An estimate of the swaps that a circuit needs takes this part of the work.
ESTIMATE_SHARE = 6


class Placer:
    """With `keep`, qubit i starts on the target's qubit i."""

    def __init__(self, editor: ProgramEditor, target: Target, effort: int, keep: bool) -> None:
        self._editor, self._target, self._effort, self._keep = editor, target, effort, keep
        self._lowering = capabilities.lowering_for(editor, target)
        self._device = Device(target.qubits or 0, target.couplings or ())

    @property
    def _body(self) -> Circuit:
        return body_of(self._editor.program.main)

    @property
    def _qubits(self) -> int:
        return self._editor.program.main.qubit_count

    def run(self, *, shrink: bool) -> bool:
        """Returns whether any swap was needed."""
        editor, target = self._editor, self._target
        capabilities.reduce_to_target(editor, target, self._lowering)
        capabilities.check_measurements(editor, target, "the program uses")
        self._check_width()
        if target.couplings is None or self._lies_on_device():
            editor.apply("name-target", target=target.id)
            return False
        if len(editor.program.roots) > 1:
            cause = "a program with several roots cannot be routed"
            raise InputError("TRGT005", cause, "compile each root as a program of its own")
        capabilities.erase_ownership(editor)
        if self._embed():
            return False
        given = self._body
        swaps.recognize(editor)
        swaps.elide(editor, target)
        if shrink:
            polishing.shrink_for_routing(editor, self._estimate)
        if self._body is not given and self._embed():
            return False
        blocks.split_conditionals(editor)
        self._route_root()
        self._route_blocks()
        capabilities.check_measurements(editor, target, "a swap would have to use")
        return True

    def _check_width(self) -> None:
        editor, most = self._editor, self._target.qubits
        if most is not None and self._qubits > most:
            reuse(editor, most)
        needed = max(editor.routines[root.routine].qubit_count for root in editor.program.roots)
        if most is not None and needed > most:
            cause = f"the program is too wide: it has {needed} qubits, and the target "
            remedy = "use a larger target"
            if editor.require != "distribution":
                remedy += ", or let measured qubits be used again with --require distribution"
            raise InputError("TRGT004", f"{cause}{self._target.name!r} has {most}", remedy)

    def _lies_on_device(self) -> bool:
        program = self._editor.program
        links = Links(program.routines)
        return all(self._device.joins(links.of_routine(root.routine)) for root in program.roots)

    def _place(self, routed: Circuit, initial: Sequence[int], region: Sequence[int]) -> None:
        """The circuit is on the region's qubits and then the bits."""
        used = sorted({*initial, *(wire for wire in set(routed.wires) if wire < len(region))})
        if not self._keep:
            moved = dict(zip(used, self._lowest([region[wire] for wire in used]), strict=True))
            region = [moved.get(wire, 0) for wire in range(len(region))]
        qubits, bits = 1 + max(region[wire] for wire in used), self._editor.program.main.bit_count
        routed = renumbered(routed, [*region, *range(qubits, qubits + bits)])
        places = [region[wire] for wire in initial]
        self._editor.apply("place", routed, target=self._target.id, qubits=qubits, initial=places)

    def _lowest(self, places: list[int]) -> list[int]:
        """The same shape on lower qubits, so that the output's register is short."""
        shape, too_few = self._device.part(places), len(places) - 1
        while max(places) > too_few:
            count = (too_few + max(places) + 1) // 2
            lower = self._device.part(range(count))
            if found := native.embedding(shape.size, shape.edges, lower, EMBEDDING_WORK):
                places = found
            else:
                too_few = count
        return places

    def _embed(self) -> bool:
        if self._keep:
            return False
        links = Links(self._editor.routines).of_routine(self._editor.program.main.name)
        places = native.embedding(self._qubits, links, self._device, EMBEDDING_WORK * self._effort)
        if places is not None:
            self._place(self._body, range(self._qubits), places)
        return places is not None

    @cached_property
    def _region(self) -> Sequence[int]:
        """The part of the device that the root is routed on."""
        size = self._device.size
        return range(size) if self._keep else self._device.region(min(2 * self._qubits + 6, size))

    def _search(self, circuit: Circuit, *, commutes: bool, share: int = 1) -> native.Search:
        # The more qubits there are, the more swaps a link needs.
        links, each = link_count(circuit), max(self._qubits, LEAST_FOR_A_LINK)
        work = self._effort * min(links * each, MOST_WORK + links) // share
        # The proof that gates were only commuted leaves out the phase, if they are many.
        commutes = commutes and self._editor.require != "exact"
        return native.Search(self._editor.seed, work, commutes, self._editor.error_left > 0)

    def _route(
        self, circuit: Circuit, search: native.Search, initial: Sequence[int] | None = None
    ) -> native.Routing:
        links, device = Links(self._editor.routines), self._device.part(self._region)
        initial = range(self._qubits) if self._keep else initial
        return native.route(circuit, self._qubits, links, device, search, initial)

    def _estimate(self, circuit: Circuit) -> int:
        return self._route(circuit, self._search(circuit, commutes=True, share=ESTIMATE_SHARE)).cost

    def _route_root(self) -> None:
        links, initial = Links(self._editor.routines), None
        if not self._keep and any(
            op.qubit_count > 2 and links.of_op(op) for op in self._body.table
        ):
            flat = blocks.written_out(self._editor.program, links)
            initial = self._route(flat, self._search(flat, commutes=False)).initial
        search = self._search(self._body, commutes=True)
        routing = self._route(self._body, search, initial)
        if search.commutes and not self._reorder(routing):
            routing = self._route(self._body, search._replace(commutes=False), initial)
        self._place(routing.circuit.with_phase(self._body.phase), routing.initial, self._region)
        self._expand_swaps({self._editor.program.main.name: self._device})

    def _reorder(self, routing: native.Routing) -> bool:
        """Puts the gates in the order in which they were routed, if that can be proved."""
        body = self._body
        is_gate, wires = [isinstance(op, ops.Gate) for op in body.table], operands(body)
        stages: defaultdict[int, list[int]] = defaultdict(list)
        for node in routing.sources:
            if node >= 0 and is_gate[body.codes[node]]:
                stages[routing.stages[node]].append(node)
        with self._editor.edit(self._editor.program.main.name) as inner:
            for nodes in stages.values():
                moved = picked(body, nodes, wires)
                if canonical(moved) == canonical(picked(body, sorted(nodes), wires)):
                    continue
                if not inner.try_replace(nodes, moved, sources=range(len(nodes)), evidence="frame"):
                    return False
        return True

    def _expand_swaps(self, sites: blocks.Sites) -> None:
        for name, device in sites.items():
            with self._editor.edit(name) as inner:
                swaps.expand(inner, self._lowering, device)

    def _route_blocks(self) -> None:
        sites = {self._editor.program.main.name: self._device}
        while sites := blocks.unfit_blocks(self._editor, sites, Device.joins):
            links = Links(self._editor.routines)
            bodies = [self._routed_block(name, links, device) for name, device in sites.items()]
            self._editor.apply("reroute", *bodies, routines=list(sites))
            self._expand_swaps(sites)

    def _routed_block(self, name: str, links: Links, device: Device) -> Circuit:
        """It may run any number of times, so it ends with each qubit where it began."""
        body, builder = body_of(self._editor.routines[name]), CircuitBuilder()
        search, places = self._search(body, commutes=False), range(device.size)
        routing = native.route(body, device.size, links, device, search, places)
        nodes = zip(routing.sources, operands(routing.circuit), strict=True)
        builder.extend(routing.circuit)
        for pair in device.swaps_undoing([(on[0], on[1]) for source, on in nodes if source < 0]):
            builder.add(SWAP, pair, INSERTED)
        return builder.circuit()
