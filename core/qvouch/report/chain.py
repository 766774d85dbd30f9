"""A bundle's receipts and steps, as JSON data and as text."""

from __future__ import annotations

from functools import reduce
from typing import Any

from qvouch.check.guarantee import Guarantee
from qvouch.check.receipt import Bundle, Receipt
from qvouch.errors import QvouchError
from qvouch.formats.bundle import read_bundle
from qvouch.formats.files import PathLike, read_bytes
from qvouch.formats.registry import QASM2, QASM3, Format, output_format
from qvouch.pipeline.json_data import guarantee_data
from qvouch.report.text import (
    HEADLINE,
    LABELS,
    guarantee_lines,
    joined,
    relation_text,
    signed,
    table,
)

NOT_CHECKED = "NOT CHECKED: this is what the bundle says of itself. `qvouch audit` checks it."


def open_bundle(path: PathLike) -> Bundle:
    try:
        return read_bundle(read_bytes(path))
    except QvouchError as error:
        raise error.at(str(path)) from None


def stated_guarantee(bundle: Bundle, stop: int | None = None) -> Guarantee:
    return reduce(Guarantee.then, (r.guarantee for r in bundle.receipts[:stop]), Guarantee())


def stated_assumptions(bundle: Bundle) -> list[str]:
    stated = (text for receipt in bundle.receipts for text in receipt.assumptions)
    return sorted({*bundle.source.assumptions, *stated})


def written_format(bundle: Bundle) -> Format:
    """The OpenQASM version of the output: the one that it was fitted to, or the source's."""
    names = (receipt.name for receipt in reversed(bundle.receipts))
    fitted = (format for name in names for format in (QASM2, QASM3) if format.fit == name)
    return next(fitted, output_format(bundle.source))


def receipt_data(number: int, receipt: Receipt) -> dict[str, Any]:
    return {
        "number": number,
        "pass": receipt.name,
        "relation": receipt.semantic_relation,
        "verified": receipt.guarantee.verified,
        "error_bound": receipt.guarantee.error_bound,
        "evidence": dict(receipt.step_counts),
        "resource_delta": dict(receipt.resource_delta),
        "assumptions": receipt.assumptions,
        "policy": receipt.policy,
        "transformation_id": receipt.transformation_id,
        "policy_id": receipt.policy_id,
        "input_graph_id": receipt.input_graph_id,
        "output_graph_id": receipt.output_graph_id,
        "tool_identity": receipt.tool_identity,
    }


def chain_data(bundle: Bundle) -> dict[str, Any]:
    last = bundle.receipts[-1].output_graph_id if bundle.receipts else bundle.source.id
    return {
        "ok": True,
        "checked": False,
        **guarantee_data(stated_guarantee(bundle), stated_assumptions(bundle)),
        "input_graph_id": bundle.source.id,
        "output_graph_id": last,
        "receipts": [receipt_data(n, receipt) for n, receipt in enumerate(bundle.receipts, 1)],
    }


def evidence_text(receipt: Receipt) -> str:
    return ", ".join(f"{n:,} {kind}" for kind, n in receipt.step_counts.items()) or "no change"


def chain_text(bundle: Bundle) -> str:
    rows = [
        [
            number,
            receipt.name,
            relation_text(receipt.semantic_relation, receipt.guarantee.verified),
            evidence_text(receipt),
            f"{receipt.guarantee.error_bound:.3g}",
            *(signed(receipt.resource_delta.get(field, 0)) for field in HEADLINE),
        ]
        for number, receipt in enumerate(bundle.receipts, 1)
    ]
    header = ["#", "pass", "relation", "evidence", "error", *(LABELS[f] for f in HEADLINE)]
    claims = guarantee_lines(stated_guarantee(bundle), stated_assumptions(bundle))
    claims[0] = f"It claims: {claims[0]}"
    chain = table(header, rows) if rows else "There is no receipt: the output is the source."
    return f"{chain}\n\n{joined([*claims, NOT_CHECKED])}"
