"""Programs and results as HTML for a notebook. It is static, so it needs no trusted output."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from qvouch.formats.suggest import plural
from qvouch.ir.program import Program
from qvouch.ir.resources import resources
from qvouch.ir.routine import Routine
from qvouch.report.drawing import svg_drawing
from qvouch.report.text import HEADLINE, LABELS, guarantee_lines

if TYPE_CHECKING:
    from qvouch.pipeline.result import Result

NODES, WIRES, ROUTINES = 300, 48, 24


def _routine_html(routine: Routine) -> str:
    if routine.body is None:
        return "<p>It has no body.</p>"
    drawing = svg_drawing(routine.body, routine.wire_names[:WIRES], NODES, routine.qubit_count)
    html = f'<div style="overflow:auto;max-height:40em">{drawing}</div>'
    if len(routine.body) > NODES or len(routine.wire_names) > WIRES:
        size = f"{len(routine.body):,} nodes on {len(routine.wire_names):,} wires"
        html += f"<p>This is the start of {size}.</p>"
    return html


def program_html(program: Program) -> str:
    """The root, and below it each routine that it runs, folded."""
    counted = resources(program)
    counts = ", ".join(f"{LABELS[f]} {getattr(counted, f):,}" for f in ("qubits", *HEADLINE))
    parts = [f"<p><b>{escape(program.main.name)}</b>: {counts}</p>", _routine_html(program.main)]
    others = [routine for routine in program.routines.values() if routine is not program.main]
    for routine in others[::-1][:ROUTINES]:
        title = f"<summary>{escape(routine.name)}</summary>"
        parts.append(f"<details>{title}{_routine_html(routine)}</details>")
    if len(others) > ROUTINES:
        parts.append(f"<p>And {plural(len(others) - ROUTINES, 'more routine')}.</p>")
    return f"<div>{''.join(parts)}</div>"


def result_html(result: Result) -> str:
    verdict = " ".join(guarantee_lines(result.guarantee, result.assumptions))
    rows = "".join(
        f"<tr><th>{LABELS[field]}</th><td>{getattr(result.before, field):,}</td>"
        f"<td>{getattr(result.after, field):,}</td></tr>"
        for field in HEADLINE
    )
    passes = escape(", ".join(receipt.name for receipt in result.receipts) or "none")
    return (
        f"<div><p><b>{escape(verdict)}</b></p>"
        f"<table><tr><th></th><th>before</th><th>after</th></tr>{rows}</table>"
        f"<p>Receipts: {passes}.</p>{program_html(result.program)}"
        f"<details><summary>source</summary>{program_html(result.bundle.source)}</details></div>"
    )
