"""The data behind the page's circuit drawings, cut down to a size that opens at once."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from qvouch.ir import ops
from qvouch.ir.ops import Instruction
from qvouch.ir.program import Program
from qvouch.report.descent import Descent
from qvouch.report.glyphs import marks
from qvouch.report.history import Version
from qvouch.report.lineage import Change, Lineage, Node
from qvouch.report.text import clipped
from qvouch.report.wording import file_and_line, op_text, reason_text

ROOT_NODES, ROUTINE_NODES, ROUTINES = 500, 300, 300
# For all the routines of one program.
NODES, OPERANDS = 2500, 20_000
STEPS_PER_NODE, STEPS, CALLS = 12, 4000, 8
SOURCE_LINES, LINE_LENGTH = 4000, 160


class Explorer:
    """`steps` numbers the claims and whole-program rules that the drawn nodes refer to."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage, history = lineage, lineage.history
        self._source = history.bundle.source
        self.steps: dict[tuple[Version, int | None], int] = {}
        # Spans of the output count files from this number.
        self._output_files = len(self._source.sources) if history.met else 0
        self._sources = (*self._source.sources, *(history.met.sources if history.met else ()))
        self._lines: dict[tuple[int, int], None] = {}
        self.data = {
            "output": self._output(history.programs[-1], history.current),
            "source": self._input(history.first),
            "files": self._files(),
        }

    def _output(self, program: Program, versions: Mapping[str, Version]) -> dict[str, Any]:
        drawn, entries = _drawn(program), {}
        for name, nodes in drawn.items():
            for position in range(len(nodes)):
                node = Node.at(versions[name], position)
                trail = self._lineage.trail(node)
                calls = [call.span for call in trail.calls]
                spans = (node.span, *calls[-CALLS:])
                places = [self._place(program, span, self._output_files) for span in spans]
                entries[name, position] = self._entry(node.span, places, trail.changes[::-1])
        return _program_data(program, drawn, entries)

    def _input(self, versions: Mapping[str, Version]) -> dict[str, Any]:
        drawn = _drawn(self._source)
        keys = [(name, position) for name, nodes in drawn.items() for position in range(len(nodes))]
        start: dict[Version, dict[int, int]] = {versions[name]: {} for name in drawn}
        for label, (name, position) in enumerate(keys):
            start[versions[name]][position] = label
        changes = Descent(self._lineage, start).changes
        entries = {}
        for label, (name, position) in enumerate(keys):
            span = versions[name].span(position)
            places = [self._place(self._source, span, 0)]
            entries[name, position] = self._entry(span, places, changes[label].values())
        return _program_data(self._source, drawn, entries)

    def _entry(self, span: int, places: list[Any], changes: Iterable[Change]) -> dict[str, Any]:
        """`places` are the node's own, and then those of the calls that ran it."""
        keys = list(dict.fromkeys((change.version, change.claim) for change in changes))
        steps = [
            self.steps.setdefault(key, len(self.steps))
            for key in keys[:STEPS_PER_NODE]
            if key in self.steps or len(self.steps) < STEPS
        ]
        entry = {
            "place": places[0],
            "reason": reason_text(span),
            "calls": list(filter(None, places[1:])),
            "steps": steps,
            "more": len(keys) - len(steps),
        }
        return {key: value for key, value in entry.items() if value}

    def _place(self, program: Program, span: int, first_file: int) -> tuple[int, int] | None:
        if place := file_and_line(program, span):
            place = (first_file + place[0], place[1])
            self._lines[place] = None
        return place

    def _files(self) -> list[dict[str, Any]]:
        """All the lines if there are few, and otherwise those that drawn nodes point at."""
        texts = [file.text.removesuffix("\n").split("\n") for file in self._sources]
        every = ((file, n) for file, lines in enumerate(texts) for n in range(1, len(lines) + 1))
        spare = SOURCE_LINES if sum(map(len, texts)) <= SOURCE_LINES else 20
        wanted = {*islice(self._lines, SOURCE_LINES), *islice(every, spare)}
        shown: list[list[tuple[int, str]]] = [[] for _ in texts]
        for file, line in sorted(wanted):
            if line <= len(texts[file]):
                shown[file].append((line, clipped(texts[file][line - 1].rstrip(), LINE_LENGTH)))
        names = (clipped(file.name) for file in self._sources)
        return [{"name": name, "lines": lines} for name, lines in zip(names, shown, strict=True)]


def _drawn(program: Program) -> dict[str, list[Instruction]]:
    """The first nodes of the root, and of the routines that those run, nearest first."""
    drawn: dict[str, list[Instruction]] = {}
    waiting, nodes_left, operands_left = deque([program.main.name]), NODES, OPERANDS
    while waiting and len(drawn) < ROUTINES and nodes_left > 0:
        name = waiting.popleft()
        body = program.routines[name].body
        if name in drawn or body is None:
            continue
        limit = min(ROUTINE_NODES if drawn else ROOT_NODES, nodes_left)
        drawn[name] = []
        for node in islice(body, limit):
            if len(node.wires) > operands_left:
                break
            operands_left -= len(node.wires)
            drawn[name].append(node)
            waiting.extend(part.routine for part in node.op.parts)
        nodes_left -= len(drawn[name])
    return drawn


def _program_data(
    program: Program,
    drawn: Mapping[str, list[Instruction]],
    entries: Mapping[tuple[str, int], dict[str, Any]],
) -> dict[str, Any]:
    numbers = {name: number for number, name in enumerate(drawn)}
    codes: dict[ops.Op, int] = {}
    routines = [
        {
            "name": clipped(name),
            "size": len(program.routines[name].body or ()),
            "nodes": [
                {"op": codes.setdefault(op, len(codes)), "wires": wires, **entries[name, position]}
                for position, (op, wires) in enumerate(nodes)
            ],
        }
        for name, nodes in drawn.items()
    ]
    used = sorted({wire for node in drawn.get(program.main.name, ()) for wire in node.wires})
    return {
        "routines": routines,
        "ops": [_op_data(op, numbers) for op in codes],
        "wires": {wire: clipped(program.main.wire_names[wire], 24) for wire in used},
        "qubits": program.main.qubit_count,
    }


def _op_data(op: ops.Op, routines: Mapping[str, int]) -> dict[str, Any]:
    # Each label is stated once, for a call may have hundreds of operands.
    own = marks(op)
    label = next((mark.label for mark in own if mark.label), "")
    data = {"text": clipped(op_text(op)), "label": clipped(label), "shapes": [m.shape for m in own]}
    if not op.parts or not all(part.routine in routines for part in op.parts):
        return data
    parts = [{"routine": routines[part.routine], "ports": part.ports} for part in op.parts]
    return {**data, "parts": parts}
