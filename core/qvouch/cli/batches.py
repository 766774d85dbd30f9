"""The summary of a batch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from qvouch.cli import output
from qvouch.formats.suggest import plural
from qvouch.pipeline.batch import batch_exit_code
from qvouch.report.text import table


def finish_batch(
    rows: Sequence[dict[str, Any]],
    columns: Mapping[str, Callable[[dict[str, Any]], object]],
    done: str,
    as_json: bool,
) -> None:
    """Prints a row for each file, with errors in full on stderr, and exits if any failed."""
    failed = [row for row in rows if not row["ok"]]
    for row in rows:
        for warning in row.get("warnings", ()):
            output.warn(f"{row['input']}: {warning}")
        if not row["ok"]:
            output.complain(row["message"] if row["file"] else f"{row['input']}: {row['message']}")
    reused = sum(row.get("reused", False) for row in rows)
    lines = [
        [row["input"], f"error {row['code']}", *[""] * len(columns)]
        if not row["ok"]
        else [row["input"], "up to date" if row.get("reused") else done]
        + [column(row) for column in columns.values()]
        for row in rows
    ]
    closing = f"{plural(len(rows), 'file')}: {len(rows) - len(failed) - reused} {done}"
    closing += f", {reused} up to date" * bool(reused) + f", {len(failed)} failed."
    data: dict[str, Any] = {"ok": not failed, "total": len(rows), "failed": len(failed)}
    if failed:
        data.update(code="BTCH005", message=closing)
    text = f"{table(['file', 'status', *columns], lines)}\n\n{closing}"
    output.emit({**data, "results": rows}, text, as_json)
    if failed:
        raise output.Exit(batch_exit_code(rows))
