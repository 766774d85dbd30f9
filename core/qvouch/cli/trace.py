"""`qvouch trace`."""

import re
from typing import Annotated, Any

from qvouch.cli import options, output
from qvouch.cli.options import option
from qvouch.errors import InputError
from qvouch.formats.suggest import plural
from qvouch.report.chain import NOT_CHECKED, open_bundle
from qvouch.report.text import clipped, joined, table
from qvouch.report.trace import Tracer

LISTED = 40


def command(
    path: options.Bundle,
    line: Annotated[int | None, option("--line", "N", "Follow this output line back.")] = None,
    source_line: Annotated[
        str | None, option("--source-line", "[FILE:]N", "Follow this source line forward.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Follow a line between the output and the source. With no option, attribute every line.

    Attribution is not part of the proof, and this checks no proof: `qvouch audit` does.
    """
    place = re.fullmatch(r"(?:(.+):)?(\d{1,18})", source_line or "")
    if source_line is not None and (line is not None or place is None):
        raise InputError("CLI001", "give either --line N or --source-line N, with a line's number")
    tracer = Tracer(open_bundle(path))
    if place is not None:
        data = tracer.forward(int(place[2]), place[1])
        text = _forward_text(data)
    elif line is not None:
        data = tracer.backward(line)
        text = _backward_text(data)
    else:
        data = {"lines": [tracer.attribution(n) for n in range(1, len(tracer.lines) + 1)]}
        rows = ([e["line"], clipped(e["text"], 50), _origin_text(e)] for e in data["lines"])
        text = "" if as_json else table(["line", "output", "from"], rows)
    output.emit({"ok": True, "checked": False, **data}, f"{text}\n{NOT_CHECKED}", as_json)


def _place_text(place: dict[str, Any]) -> str:
    if place["line"] is None:
        return "generated code"
    return f"{place['file']}:{place['line']}: {clipped(place['text'], 100)}"


def _origin_text(entry: dict[str, Any]) -> str:
    reason = f"({entry['reason']})" if entry["reason"] else ""
    return f"{_place_text(entry['source'])}  {reason}".rstrip() if entry["source"] else reason


def _step_lines(steps: list[dict[str, Any]]) -> list[str]:
    lines = []
    for step in steps[:LISTED]:
        before, after = step["before"], step["after"]
        what = f"kept {after}" if before == after else f"{before} gave {after}"
        if before is None or after is None:
            what = f"added {after}" if before is None else f"removed {before}"
        if step["rewrite"]:
            what = step["rewrite"]
        elif (step["window_nodes"] or 0) > 1:
            what += f", in a window of {plural(step['window_nodes'], 'node')}"
        lines.append(f"  receipt {step['receipt']}, {step['pass']} ({step['evidence']}): {what}")
    return lines + _rest(steps, "step")


def _rest(items: list[Any], noun: str) -> list[str]:
    left = len(items) - LISTED
    return [f"  and {plural(left, f'more {noun}')}; --json lists them"] if left > 0 else []


def _backward_text(data: dict[str, Any]) -> str:
    lines = [f"output line {data['line']}: {data['text']}", *_step_lines(data["steps"])]
    lines.append(f"from {_place_text(data['source'])}" if data["source"] else "from no source line")
    if data["reason"]:
        lines.append(f"  reason: {data['reason']}")
    for call in reversed(data["call_path"]):
        lines.append(f"  run by {call['node']} in {call['routine']}, at {_place_text(call)}")
    if data["other_callers"]:
        lines.append(f"  and reached by {plural(data['other_callers'], 'other call')}")
    return joined(lines)


def _forward_text(data: dict[str, Any]) -> str:
    lines = [_place_text(data["source"]), *_step_lines(data["steps"])]
    if not data["nodes"]:
        lines.append("It holds no operation that the program runs.")
    elif not data["lines"]:
        lines.append("No output line comes from it: it was cancelled, or merged into another.")
    lines += [f"output line {found['line']}: {found['text']}" for found in data["lines"][:LISTED]]
    return joined(lines + _rest(data["lines"], "line"))
