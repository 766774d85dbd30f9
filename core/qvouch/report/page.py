"""A bundle as one self-contained HTML page."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from qvouch._version import VERSION
from qvouch.check.evidence import Equation
from qvouch.check.guarantee import Requirement
from qvouch.check.receipt import Bundle
from qvouch.check.replay import check_result, replay
from qvouch.errors import Rejected
from qvouch.formats.suggest import plural
from qvouch.ir.circuit import Circuit
from qvouch.ir.program import Program
from qvouch.ir.resources import resources
from qvouch.ir.target import Target
from qvouch.report.chain import evidence_text, stated_assumptions, stated_guarantee
from qvouch.report.costs import METRICS, Costs, by_routine, frames
from qvouch.report.drawing import svg_drawing
from qvouch.report.explorer import Explorer
from qvouch.report.history import Edited, History, Version
from qvouch.report.lineage import Lineage
from qvouch.report.text import (
    HEADLINE,
    LABELS,
    change_text,
    clipped,
    guarantee_lines,
    guarantee_sentence,
    signed,
)
from qvouch.report.wording import angle_text, claim_text

RECEIPT_ROWS = 400
DRAWN_NODES, DRAWN_WIRES = 48, 10
# Bytes of drawings, for the rules and for the other steps.
RULE_BYTES, STEP_BYTES = 900_000, 700_000
THINNEST_FRAME, DEEPEST_FRAME = 0.006, 14


class Page(NamedTuple):
    """If the bundle was refused, the page says only that, and `refusal` says why."""

    html: str
    refusal: Rejected | None = None


def report_page(bundle: Bundle, title: str, target: Target | None = None) -> Page:
    """Replays the bundle first. It requires only fitness for the target, if one is given."""
    guarantee = stated_guarantee(bundle)
    try:
        last = deque((program for _, program in replay(bundle)), maxlen=1) or [bundle.source]
        if target is not None:
            wanted = Requirement(guarantee.level, guarantee.error, target, allow_unverified=True)
            check_result(last[0], guarantee, wanted)
    except Rejected as refusal:
        return refusal_page(refusal, title)
    history = History.matching(bundle)
    lineage = Lineage(history)
    explorer = Explorer(lineage)
    source, output = history.programs[0], history.programs[-1]
    costs = {
        "output": (output, Costs(lineage, output, history.current)),
        "source": (source, Costs(lineage, source, history.first)),
    }
    html = _render(
        title=title,
        refusal=None,
        guarantee=guarantee,
        sentence=guarantee_sentence(guarantee),
        consequences=guarantee_lines(guarantee, stated_assumptions(bundle))[1:],
        target=target,
        source=source,
        output=output,
        receipts=bundle.receipts,
        rows=RECEIPT_ROWS,
        step_count=sum(sum(receipt.step_counts.values()) for receipt in bundle.receipts),
        charts=[_chart(history.programs, field) for field in HEADLINE],
        flames=[flame for end, pair in costs.items() for flame in _flames(end, *pair)],
        rules=_rules(history.versions),
        steps=_steps(bundle, explorer.steps),
        data=explorer.data,
    )
    return Page(html)


def refusal_page(refusal: Rejected, title: str) -> Page:
    return Page(_render(title=title, refusal=refusal), refusal)


def _render(**values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("assets")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        number="{:,}".format,
        percent="{:.1%}".format,
        signed=signed,
        plural=plural,
        clipped=clipped,
        evidence=evidence_text,
    )
    template = environment.get_template("page.html.j2")
    return template.render(version=VERSION, labels=LABELS, headline=HEADLINE, **values)


def _chart(programs: list[Program], field: str) -> dict[str, Any]:
    """Points are fractions of the chart's width and height."""
    values = [getattr(resources(program), field) for program in programs]
    top, last = max(values) or 1, max(len(values) - 1, 1)
    every = 1 + len(values) // RECEIPT_ROWS
    shown = sorted({*range(0, len(values), every), len(values) - 1})
    return {
        "field": field,
        "first": values[0],
        "last": values[-1],
        "top": max(values),
        "change": change_text(values[0], values[-1]),
        "points": [(n, values[n], n / last, values[n] / top) for n in shown],
    }


def _flames(end: str, program: Program, costs: Costs) -> Iterable[dict[str, Any]]:
    for metric in METRICS:
        if total := getattr(resources(program), metric):
            shares = costs.shares(metric)
            boxes = [box for box in frames(shares, THINNEST_FRAME) if box.depth < DEEPEST_FRAME]
            yield {
                "end": end,
                "metric": metric,
                "total": total,
                "sampled": costs.sampled,
                "frames": boxes,
                "depth": 1 + max((box.depth for box in boxes), default=0),
                "routines": by_routine(shares)[:10],
            }


def _pair(before: Circuit, after: Circuit) -> list[Markup]:
    """Both sides drawn, or nothing if they are too large."""
    width = max(before.width, after.width)
    if width > DRAWN_WIRES or len(before) + len(after) > DRAWN_NODES:
        return []
    sides = [svg_drawing(side, [""] * width, DRAWN_NODES, width) for side in (before, after)]
    return [Markup(side) for side in sides]


def _rules(versions: Iterable[Version]) -> dict[str, Any]:
    uses: Counter[Equation] = Counter()
    names: dict[Equation, str] = {}
    for version in (version for version in versions if isinstance(version, Edited)):
        for claim, count in zip(version.claims, version.uses, strict=True):
            if claim.evidence == "rule" and claim.equation is not None:
                uses[claim.equation] += count
                names.setdefault(claim.equation, claim.name)
    drawn, room = [], RULE_BYTES
    for equation, count in uses.most_common():
        before, after = equation.before, equation.after
        width = max(before.width, after.width)
        sides = [Markup(svg_drawing(side, [""] * width, 200, width)) for side in (before, after)]
        room -= sum(map(len, sides)) + 200
        if room < 0:
            break
        phase = after.phase and angle_text(after.phase)
        drawn.append({"name": names[equation], "uses": count, "sides": sides, "phase": phase})
    return {"drawn": drawn, "left_out": len(uses) - len(drawn)}


def _steps(bundle: Bundle, keys: Iterable[tuple[Version, int | None]]) -> list[dict[str, Any]]:
    steps, room = [], STEP_BYTES
    for version, number in keys:
        step: dict[str, Any] = {"receipt": version.receipt, "sides": []}
        how = f"{version.rule}, on the whole program" if version.rule else "a new routine"
        if isinstance(version, Edited) and number is not None:
            claim, window = version.claims[number], version.windows[number]
            how = f"{clipped(claim_text(claim))}, {len(window):,} to {len(claim.after):,} nodes"
            step["sides"] = _pair(window, claim.after) if room > 0 else []
            room -= sum(map(len, step["sides"]))
        name = clipped(bundle.receipts[version.receipt - 1].name, 40)
        steps.append({**step, "text": f"{version.receipt}. {name}: {how}"})
    return steps
