"""`qvouch certify`."""

from typing import Annotated

from qvouch.cli import options, output
from qvouch.errors import Different
from qvouch.formats.suggest import plural
from qvouch.pipeline.certify.api import certify
from qvouch.pipeline.failures import failure_data
from qvouch.pipeline.json_data import guarantee_data
from qvouch.report.text import guarantee_lines, joined


def command(
    first: Annotated[str, options.argument("A", "A program: the original, say.")],
    second: Annotated[str, options.argument("B", "Another: what a compiler made of it.")],
    require: options.Require = None,
    error_budget: options.ErrorBudget = None,
    loop_bound: options.LoopBound = None,
    plugins: options.Plugins = None,
    receipts: options.OptionalReceipts = None,
    as_json: options.Json = False,
) -> None:
    """Prove two programs equivalent, whoever made them.

    It exits 0 if they are proved equivalent, 1 with an input on which they differ, and 3 with the
    place where the search stuck. --receipts writes a bundle from A to B, which `audit` replays.
    """
    output.will_write(receipts)
    try:
        result = certify(
            first,
            second,
            require="global-phase" if require is None else require,
            error_budget=error_budget or 0,
            loop_bound=loop_bound,
            plugins=plugins or (),
            receipts=receipts,
        )
    except Different as error:
        output.complain(str(error))
        output.emit(failure_data(error) | {"witness": error.witness}, "", as_json)
        raise output.Exit(error.exit_code) from None
    counts = result.receipts[0].step_counts
    data = {
        "ok": True,
        **guarantee_data(result.guarantee, result.assumptions),
        "input_graph_id": result.bundle.source.id,
        "output_graph_id": result.program.id,
        "step_count": sum(counts.values()),
        "evidence": dict(counts),
        "bundle": receipts and str(receipts),
    }
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    lines = [
        f"Equivalent, in {plural(sum(counts.values()), 'step')}: {kinds or 'they are one graph'}.",
        *guarantee_lines(result.guarantee, result.assumptions),
        *([f"Wrote {receipts}."] if receipts else []),
    ]
    output.emit(data, joined(lines), as_json)
