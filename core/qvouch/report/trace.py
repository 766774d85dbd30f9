"""From a line of the output back to the source, and from a line of the source forward."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from pathlib import PurePath
from typing import Any

from qvouch.check.receipt import Bundle
from qvouch.errors import InputError
from qvouch.formats.qasm import write_listing
from qvouch.formats.registry import QASM2
from qvouch.formats.suggest import choices
from qvouch.ir.span import PLACE_MASK, Span
from qvouch.report.chain import written_format
from qvouch.report.descent import Descent
from qvouch.report.history import LINE, Edited, History
from qvouch.report.lineage import Change, Lineage, Node
from qvouch.report.wording import circuit_text, claim_text, file_and_line, op_text, reason_text

# A step is quoted in full if its two sides have no more nodes than this.
QUOTED_NODES = 8
# The line and the file of a packed span, without its column and reason.
_FILE_AND_LINE = PLACE_MASK & ~Span(column=0xFFF).pack()


class Lines:
    """A text's lines, from 1 and stripped. Only the blocks that are asked for are split."""

    BLOCK = 1 << 16

    def __init__(self, text: str) -> None:
        self._text = text if text.endswith("\n") else f"{text}\n"
        starts = range(0, len(self._text), self.BLOCK)
        self._ends = [0, *accumulate(self._text.count("\n", s, s + self.BLOCK) for s in starts)]
        self._block = cache(self._lines_ending_in)

    def __len__(self) -> int:
        return self._ends[-1]

    def __getitem__(self, line: int) -> str:
        if not 1 <= line <= len(self):
            return ""
        block = bisect_left(self._ends, line) - 1
        return self._block(block)[line - 1 - self._ends[block]].strip()

    def _lines_ending_in(self, block: int) -> list[str]:
        start = self._text.rfind("\n", 0, block * self.BLOCK) + 1
        return self._text[start : (block + 1) * self.BLOCK].split("\n")


def _positions_at(spans: memoryview, wanted: int) -> list[int]:
    """Searching the bytes for the line's number is much faster than unpacking every span."""
    data, pattern = spans.tobytes(), (wanted & LINE).to_bytes(4, sys.byteorder)
    near, offset = set(), -1
    while (offset := data.find(pattern, offset + 1)) >= 0:
        near.add(offset // spans.itemsize)
    return sorted(position for position in near if spans[position] & _FILE_AND_LINE == wanted)


class Tracer:
    """Its results are JSON data. The output's lines are those of the text that `optimize` wrote."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._history = History.matching(bundle)
        if self._history.met is not None:
            cause = "the output was not derived from the source, but proved equal to it"
            raise InputError("CLI001", cause, "`qvouch show --pass N` lists both sides' steps")
        self._lineage = Lineage(self._history)
        self._output = self._history.programs[-1]
        try:
            self._listing = write_listing(self._output, 2 if written_format(bundle) is QASM2 else 3)
        except InputError as error:
            error.remedy = "lines are those of an OpenQASM output; `qvouch report` shows any other"
            raise
        self.lines = Lines(self._listing.text)
        self._source_lines = [Lines(file.text) for file in bundle.source.sources]

    def _place(self, span: int) -> dict[str, Any]:
        place = file_and_line(self._bundle.source, span)
        if place is None:
            return {"file": None, "line": None, "text": None}
        file, line = place
        text = self._source_lines[file][line]
        return {"file": self._bundle.source.sources[file].name, "line": line, "text": text}

    def attribution(self, line: int) -> dict[str, Any]:
        """Where an output line came from, or why it is there."""
        if not 1 <= line <= len(self.lines):
            raise InputError("CLI001", f"the output has the lines 1 to {len(self.lines):,}")
        text, origin = self.lines[line], self._listing.origin(line)
        if origin is None:
            span, reason = (
                0,
                "global phase" if text.startswith("gphase") else "declaration",
            )
        else:
            span = self._history.current[origin[0]].body.spans[origin[1]]
            reason = reason_text(span) or ""
        place = self._place(span)
        source = place if place["line"] else None
        return {"line": line, "text": text, "source": source, "reason": reason or None}

    def backward(self, line: int) -> dict[str, Any]:
        """`steps` are newest first, and `call_path` starts at the root."""
        data, origin = self.attribution(line), self._listing.origin(line)
        if origin is None:
            return {**data, "routine": None, "call_path": [], "other_callers": 0, "steps": []}
        trail = self._lineage.trail(Node.at(self._history.current[origin[0]], origin[1]))
        callers, others = self._callers(origin[0])
        path = [
            {
                "routine": call.version.routine.name,
                "node": op_text(call.op),
                **self._place(call.span),
            }
            for call in (*callers, *trail.calls)
        ]
        return {
            **data,
            "routine": None if trail.generated else trail.origin.version.routine.name,
            "call_path": path,
            "other_callers": others,
            "steps": self._steps(trail.changes),
        }

    def _callers(self, name: str) -> tuple[list[Node], int]:
        """One path of calls that the output still has, and how many other calls lead here."""
        path: list[Node] = []
        others = 0
        while sites := self._sites(name):
            others += len(sites) - 1
            trail = self._lineage.trail(sites[0])
            path[:0] = [*trail.calls, trail.origin]
            name = sites[0].version.routine.name
        return path, others

    def _sites(self, name: str) -> list[Node]:
        sites = []
        for caller in reversed(list(self._output.routines.values())):
            if name in caller.references:
                version = self._history.current[caller.name]
                runs = [any(p.routine == name for p in op.parts) for op in version.body.table]
                codes = enumerate(version.body.codes)
                sites += [Node.at(version, position) for position, code in codes if runs[code]]
        return sites

    def forward(self, line: int, file_name: str | None = None) -> dict[str, Any]:
        """`steps` are oldest first."""
        wanted = Span(line, file=self._file_number(file_name, line)).pack()
        start = {
            version: dict.fromkeys(_positions_at(version.body.spans, wanted), 0)
            for version in self._history.first.values()
        }
        descent = Descent(self._lineage, start)
        numbers = sorted(
            number
            for name in self._output.routines
            for position in descent.labels[self._history.current[name]]
            for number in self._listing.lines(name, position)
        )
        return {
            "source": self._place(wanted),
            "nodes": sum(map(len, start.values())),
            "steps": self._steps(descent.changes[0].values()),
            "lines": [{"line": n, "text": self.lines[n]} for n in numbers],
        }

    def _file_number(self, name: str | None, line: int) -> int:
        source = self._bundle.source
        names = [file.name for file in source.sources]
        if not names:
            raise InputError("CLI001", "the bundle's source was not read from a file")
        number = min(Span.unpack(source.main.span).file, len(names) - 1)
        if name is not None:
            name = name if name in names else PurePath(name).name
            if name not in names:
                raise InputError("CLI001", f"the source has no file {name!r}", choices(name, names))
            number = names.index(name)
        count = len(self._source_lines[number])
        if not 1 <= line < 1 << 32 or (source.sources[number].text and line > count):
            raise InputError("CLI001", f"{names[number]} has the lines 1 to {count:,}")
        return number

    def _steps(self, changes: Iterable[Change]) -> list[dict[str, Any]]:
        steps = []
        for version, number, before, after in changes:
            step = {
                "receipt": version.receipt,
                "pass": self._bundle.receipts[version.receipt - 1].name,
                "evidence": version.rule or "definition",
                "before": before and op_text(before),
                "after": after and op_text(after),
                "window_nodes": None,
                "rewrite": None,
            }
            if isinstance(version, Edited) and number is not None:
                sides = (version.windows[number], version.claims[number].after)
                step.update(evidence=claim_text(version.claims[number]), window_nodes=len(sides[0]))
                if sum(map(len, sides)) <= QUOTED_NODES:
                    step["rewrite"] = " => ".join(circuit_text(s, QUOTED_NODES) for s in sides)
            steps.append(step)
        return steps
