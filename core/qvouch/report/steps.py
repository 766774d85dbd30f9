"""The steps of one receipt, as small before-and-after circuits."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from qvouch.check.evidence import Define, Edits, Meet, Section
from qvouch.check.guarantee import rounded_up
from qvouch.check.receipt import Bundle
from qvouch.formats.suggest import plural
from qvouch.ir.program import Program
from qvouch.report.drawing import text_drawing
from qvouch.report.history import Edited, History
from qvouch.report.text import joined, one_line
from qvouch.report.wording import circuit_text, claim_text, place_text

NODES_LISTED = 24
PLACES_LISTED = 6


def step_entries(bundle: Bundle, number: int) -> Iterator[tuple[dict[str, Any], str]]:
    """JSON data and text for each section or claim. Uses of one claim are listed together."""
    history = History(bundle, number)
    edits = (v for v in history.versions if isinstance(v, Edited) and v.receipt == number)
    return _entries(bundle.receipts[number - 1].evidence, history.programs[number - 1], edits)


def _entries(
    sections: Iterable[Section], program: Program, edits: Iterator[Edited]
) -> Iterator[tuple[dict[str, Any], str]]:
    for section in sections:
        if isinstance(section, Edits):
            yield from _claims(program, next(edits))
        elif isinstance(section, Meet):
            program = section.program
            text = f"Any steps below take the other program ({program.id[:12]}) to this graph."
            yield {"kind": "meet", "graph_id": program.id, "sections": len(section.sections)}, text
            yield from _entries(section.sections, program, edits)
        elif isinstance(section, Define):
            routine = section.routine
            body = "(opaque)" if routine.body is None else circuit_text(routine.body, NODES_LISTED)
            data: dict[str, Any] = {"kind": "define", "routine": routine.name, "body": body}
            yield data, one_line(f"defines {routine.name}: {body}")
        else:
            arguments = ", ".join(f"{k}={v!s:.60}" for k, v in section.arguments.items())
            text = f"{section.rule}, on the whole program{f' ({arguments})' if arguments else ''}"
            yield (
                {"kind": "transform", "rule": section.rule, "arguments": section.arguments},
                one_line(text),
            )


def _claims(program: Program, version: Edited) -> Iterator[tuple[dict[str, Any], str]]:
    nodes: list[list[int]] = [[] for _ in version.claims]
    for step in version.steps():
        if len(nodes[step.claim]) < 4 * PLACES_LISTED:
            nodes[step.claim] += step.nodes[: 4 * PLACES_LISTED]
    for index, claim in enumerate(version.claims):
        window, uses = version.windows[index], version.uses[index]
        found = dict.fromkeys(place_text(program, version.span(n)) for n in nodes[index])
        places = list(islice(found, PLACES_LISTED))
        data = {
            "kind": "edit",
            "routine": version.routine.name,
            "evidence": claim.evidence,
            "name": claim.name,
            "uses": uses,
            "error_bound": rounded_up(claim.error) if claim.error else 0,
            "before": circuit_text(window, NODES_LISTED),
            "after": circuit_text(claim.after, NODES_LISTED),
            "nodes_before": len(window),
            "nodes_after": len(claim.after),
            "places": places,
        }
        error = f", error {data['error_bound']:.3g} each" if claim.error else ""
        more = len(found) > len(places) or len(nodes[index]) < uses * len(window)
        where = f", at {', '.join(places)}{', ...' * more}" if places else ""
        title = f"{claim_text(claim)} in {data['routine']}, {plural(uses, 'use')}{error}{where}"
        lines = text_drawing(window, claim.after) or [
            f"before: {data['before']}",
            f"after:  {data['after']}",
        ]
        yield data, joined([title, *(f"    {line}" for line in lines)])
