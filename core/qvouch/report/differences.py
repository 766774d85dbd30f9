"""The routines that two programs do not share."""

from typing import Any

from qvouch.ir.program import Program
from qvouch.ir.resources import COUNTS, Meter, resources
from qvouch.report.text import HEADLINE, LABELS, resource_table, signed, table


def _counts(program: Program) -> dict[str, dict[str, int]]:
    """For one run of each routine, callees included."""
    meter, found = Meter(program.routines), {}
    for name, routine in program.routines.items():
        counted = meter.routine(name).resources(routine.qubit_count)
        found[name] = {field: getattr(counted, field) for field in COUNTS}
    return found


def _pairs(a: Program, b: Program) -> dict[str, str]:
    """Routines correspond as roots, or else by name, or else by identity."""
    pairs = {a.main.name: b.main.name}
    taken = {b.main.name}
    for name in a.routines:
        if name in b.routines and name not in pairs and name not in taken:
            pairs[name] = name
            taken.add(name)
    spare = {b.routine_ids[name]: name for name in b.routines if name not in taken}
    for name, routine_id in a.routine_ids.items():
        if name not in pairs and routine_id in spare:
            pairs[name] = spare.pop(routine_id)
    return pairs


def difference(a: Program, b: Program) -> dict[str, Any]:
    """JSON data. A routine has changed if its id has, which a change in a callee causes too."""
    before, after, pairs = _counts(a), _counts(b), _pairs(a, b)
    nothing = dict.fromkeys(COUNTS, 0)
    kinds: dict[str, list[Any]] = {"added": [], "removed": [], "changed": [], "renamed": []}

    def note(kind: str, old: str | None, new: str | None) -> None:
        first, second = before.get(old or "", nothing), after.get(new or "", nothing)
        entry = {"name": new or old, "old_name": old, "before": old and first}
        delta = {field: second[field] - first[field] for field in COUNTS}
        kinds[kind].append({**entry, "after": new and second, "resource_delta": delta})

    for old in a.routines:
        new = pairs.get(old)
        if new is None:
            note("removed", old, None)
        elif a.routine_ids[old] != b.routine_ids[new]:
            note("changed", old, new)
        elif old != new:
            note("renamed", old, new)
    paired = set(pairs.values())
    for new in b.routines:
        if new not in paired:
            note("added", None, new)
    return {
        "ok": True,
        "identical": a.id == b.id,
        "input_graph_id": a.id,
        "output_graph_id": b.id,
        **kinds,
        "unchanged": len(pairs) - len(kinds["changed"]) - len(kinds["renamed"]),
        "resource_delta": {f: getattr(resources(b), f) - getattr(resources(a), f) for f in COUNTS},
    }


def difference_text(data: dict[str, Any], a: Program, b: Program) -> str:
    fields, rows = ("qubits", *HEADLINE, "toffoli"), []
    for kind in ("changed", "added", "removed", "renamed"):
        for entry in data[kind]:
            names = dict.fromkeys(filter(None, (entry["old_name"], entry["name"])))
            rows.append(
                [kind, " -> ".join(names), *(signed(entry["resource_delta"][f]) for f in fields)]
            )
    if data["identical"]:
        closing = "The two are the same graph."
    elif not any(data[kind] for kind in ("changed", "added", "removed")):
        closing = "They differ only in the names of registers or parameters, or in their roots."
    else:
        closing = "This compares structure; `qvouch certify` compares meaning."
    parts = [table(["", "routine", *(LABELS[field] for field in fields)], rows)] if rows else []
    totals = resource_table({"A": resources(a), "B": resources(b)})
    return "\n\n".join([*parts, totals, f"Unchanged routines: {data['unchanged']:,}. {closing}"])
