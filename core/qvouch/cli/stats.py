"""`qvouch stats`."""

from collections.abc import Sequence
from typing import Annotated, Any

from qvouch.analysis.attribution import ADDITIVE, Grouping, Share, attribute
from qvouch.cli import designs, options, output
from qvouch.formats.registry import load
from qvouch.ir.program import Program
from qvouch.ir.resources import COUNTS, resources
from qvouch.report.text import LABELS, table

# Longer tables are cut short, except with --json.
MAX_ROWS = 50


def command(
    source: options.Source,
    by: Annotated[
        Grouping | None,
        options.option(
            "--by", "GROUP", "Attribute cost by routine, call-site, declaration or kind."
        ),
    ] = None,
    parameters: designs.Parameters = None,
    bindings: designs.Bindings = None,
    loop_bound: options.LoopBound = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """Count what one run of a program uses, without flattening it.

    For a QREF design, total its formulas.
    """
    program = load(source, loop_bound=loop_bound, plugins=plugins or ())
    if program.main.design is not None and program.main.body is None:
        from qvouch.interop.qref import estimate

        options.given_only_with("a program, which `qvouch bind` makes of a design", {"--by": by})
        implementations = designs.implementations(bindings, loop_bound, plugins)
        values = designs.assignments(parameters)
        top = estimate(program, implementations=implementations, parameters=values)
        output.emit(designs.estimate_data(top), designs.estimate_text(top), as_json)
        return
    options.given_only_with("a QREF design", {"--set": parameters, "--bind": bindings})
    data, sections = _totals(program)
    if by is not None:
        shares = attribute(program, by)
        data |= {"by": by, "rows": [share._asdict() for share in shares]}
        sections.append(_shares_text(by, shares))
    output.emit(data, "\n\n".join(sections), as_json)


def _totals(program: Program) -> tuple[dict[str, Any], list[str]]:
    counted = resources(program)
    counts = {name: getattr(counted, name) for name in COUNTS}
    routines = program.routines.values()
    unbound = [each.name for each in routines if each.design is not None and each.body is None]
    data = {
        "ok": True,
        **counts,
        "depth_is_bound": counted.depth_is_bound,
        "bits": program.main.bit_count,
        "by_kind": counted.by_kind,
        "routines": len(routines),
        "design_only": unbound,
        "assumptions": program.assumptions,
        "graph_id": program.id,
    }
    labels = LABELS | ({"depth": "depth (at most)"} if counted.depth_is_bound else {})
    sections = [table(["resource", "count"], ([labels[key], n] for key, n in counts.items()))]
    kinds = sorted(counted.by_kind.items(), key=lambda item: -item[1])
    sections += [table(["operation", "count"], kinds)] if kinds else []
    notes = [f"It assumes that {assumption}." for assumption in program.assumptions]
    notes += [f"{name} is design-only, and counts as one gate." for name in unbound]
    return data, sections + ["\n".join(notes)] * bool(notes)


def _shares_text(by: str, shares: Sequence[Share]) -> str:
    used = [key for key in ADDITIVE if any(share.inclusive[key] for share in shares)]
    header = [by, "at", "runs", *(name for key in used for name in (LABELS[key], "own"))]
    rows = [
        [
            *(share.name, share.place, share.runs),
            *(counts[key] for key in used for counts in (share.inclusive, share.exclusive)),
            *(share.qubits, f"{'<=' * share.depth_is_bound}{share.depth:,}"),
        ]
        for share in shares[:MAX_ROWS]
    ]
    lines = [table([*header, "qubits", "depth"], rows)]
    if len(shares) > MAX_ROWS:
        lines.append(f"... and {len(shares) - MAX_ROWS:,} more, which --json lists")
    lines.append(
        "Counts cover all runs, and `own` leaves out callees. Qubits and depth are per run."
    )
    return "\n".join(lines)
