"""`qvouch show`."""

import json
from itertools import islice
from pathlib import Path
from typing import Annotated

from qvouch.check.receipt import Bundle
from qvouch.cli import options, output
from qvouch.cli.options import option
from qvouch.errors import InputError
from qvouch.formats.files import is_same_file
from qvouch.formats.suggest import plural
from qvouch.report.chain import (
    NOT_CHECKED,
    chain_data,
    chain_text,
    evidence_text,
    open_bundle,
    receipt_data,
    stated_guarantee,
)
from qvouch.report.text import joined


def command(
    path: options.Bundle,
    number: Annotated[
        int | None, option("--pass", "N", "List the steps of receipt N, counted from 1.")
    ] = None,
    limit: Annotated[
        int | None,
        option(
            "--limit", "K", "With --pass, list K distinct steps: 50 by default, 0 for all.", min=0
        ),
    ] = None,
    at: Annotated[
        int | None, option("--at", "N", "Write the program after N receipts; 0 is the source.")
    ] = None,
    out: Annotated[
        Path | None, options.destination("--output -o", "FILE", "Where --at writes.")
    ] = None,
    format: options.FormatName = None,
    as_json: options.Json = False,
) -> None:
    """Print a bundle's chain of receipts. This checks no proof: `qvouch audit` does."""
    if (at is None) != (out is None) or (at is not None and number is not None):
        remedy = "write --at N -o FILE for a program, or --pass N for steps"
        raise InputError("CLI001", "--at and -o go together, and without --pass", remedy)
    if number is None:
        options.given_only_with("--pass", {"--limit": limit})
    if at is None:
        options.given_only_with("--at", {"--format": format})
    output.will_write(out)
    if out is not None and is_same_file(out, path):
        raise InputError("FILE003", "the program would be written over the bundle", file=str(out))
    bundle = open_bundle(path)
    if number is not None:
        _check_range("--pass", number, 1, bundle)
        _show_pass(bundle, number, 50 if limit is None else limit, as_json)
    elif at is not None and out is not None:
        _check_range("--at", at, 0, bundle)
        _write_program(bundle, at, out, format, as_json)
    else:
        output.emit(chain_data(bundle), chain_text(bundle), as_json)


def _check_range(flag: str, number: int, least: int, bundle: Bundle) -> None:
    if not least <= number <= len(bundle.receipts):
        cause = f"{flag} is {number}, and the bundle has {plural(len(bundle.receipts), 'receipt')}"
        raise InputError("CLI001", cause, "`qvouch show BUNDLE` lists them, numbered from 1")


def _show_pass(bundle: Bundle, number: int, limit: int, as_json: bool) -> None:
    from qvouch.report.steps import step_entries

    receipt, remaining = bundle.receipts[number - 1], step_entries(bundle, number)
    entries = list(islice(remaining, limit or None))
    truncated = next(remaining, None) is not None
    title = f"Receipt {number}, {receipt.name}: {evidence_text(receipt)}"
    parts = [joined([title, f"Policy: {json.dumps(receipt.policy, sort_keys=True)}"])]
    parts += [text for _, text in entries]
    parts += ["There are more; --limit 0 lists them all."] * truncated
    data = {"ok": True, "checked": False, **receipt_data(number, receipt)}
    data |= {"steps": [entry for entry, _ in entries], "truncated": truncated}
    output.emit(data, "\n\n".join([*parts, NOT_CHECKED]), as_json)


def _write_program(bundle: Bundle, at: int, out: Path, format: str | None, as_json: bool) -> None:
    from qvouch.report.snapshot import write_snapshot

    graph_id, remark = write_snapshot(bundle, at, out, format)
    data = {"ok": True, "checked": False, "at": at, "graph_id": graph_id, "output": str(out)}
    data |= {"relation": stated_guarantee(bundle, at).relation}
    text = (
        f"Wrote {out}: the program after {plural(at, 'receipt')} (graph {graph_id[:12]}){remark}."
    )
    output.emit(data, f"{text}\n{NOT_CHECKED}", as_json)
