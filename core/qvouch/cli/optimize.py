"""`qvouch optimize`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from qvouch.cli import options, output
from qvouch.cli.options import option
from qvouch.errors import InputError, QvouchError
from qvouch.formats.suggest import plural
from qvouch.ir.ops import OP_TYPES
from qvouch.pipeline.api import optimize
from qvouch.pipeline.events import log_to_stderr
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.result import Result, bundle_path
from qvouch.report.text import clipped, guarantee_lines, relation_text, resource_table, step_count

# Up to this size, lowering the input again just to count it takes no time to speak of.
BASELINE_GATES = 3000


def command(
    inputs: Annotated[
        list[Path],
        options.argument("IN", "OpenQASM, .qvg or FILE.py:NAME. With --out-dir, many or a folder."),
    ],
    out: Annotated[
        Path | None, options.destination("--output -o", "OUT", "Where to write the program.")
    ] = None,
    receipts: options.Receipts = None,
    pipeline: options.PipelineName = None,
    passes: Annotated[
        str | None, option("--passes", "A,B", "Run these passes, presets or rule files instead.")
    ] = None,
    plugins: options.Plugins = None,
    require: options.Require = None,
    error_budget: options.ErrorBudget = None,
    gate_set: options.GateSet = None,
    target: options.TargetFile = None,
    cost: options.Cost = None,
    seed: options.Seed = None,
    loop_bound: options.LoopBound = None,
    format: options.FormatName = None,
    out_dir: Annotated[
        Path | None, option("--out-dir", "DIR", "Run a batch, and write its results here.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    log: options.Log = None,
    as_json: options.Json = False,
) -> None:
    """Run a pipeline, checking every edit. Write the result, and a bundle of receipts beside it."""
    recipe: dict[str, Any] = {
        "pipeline": pipeline,
        "passes": passes,
        "plugins": plugins or [],
        "require": require,
        "error_budget": error_budget,
        "gate_set": gate_set,
        "target": target,
        "cost": cost,
        "seed": seed,
    }
    files: dict[str, Any] = {"format": format, "loop_bound": loop_bound}
    if out_dir is not None:
        if out is not None or receipts is not None:
            raise InputError("CLI001", "-o and --receipts name one file", "use --out-dir alone")
        from qvouch.cli.batches import finish_batch
        from qvouch.pipeline.batch_optimize import optimize_batch

        workers: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "log": log}
        rows = optimize_batch(inputs, out_dir, recipe, **files, **workers)
        finish_batch(rows, _COLUMNS, "optimized", as_json)
        return
    if len(inputs) > 1 or inputs[0].is_dir():
        cause = f"the inputs ({clipped(' '.join(map(str, inputs)))}) make a batch"
        remedy = "add --out-dir DIR. For one program, write IN -o OUT, and lists as a,b,c"
        raise InputError("CLI001", cause, remedy)
    options.given_only_with("--out-dir", {"--jobs": jobs, "--scheduler": scheduler})
    if out is None:
        raise InputError("CLI001", "no output was named", "add -o OUT")
    output.will_write(out, receipts)
    if log is not None:
        log_to_stderr(log)
    result = optimize(inputs[0], out, receipts=receipts, progress=log is None, **recipe, **files)
    for name, error in result.skipped.items():
        output.warn(f"the pass {name} failed and was skipped:\n{error}")
    bundle = bundle_path(out, receipts)
    data = {**result.summary(), "output": str(out), "bundle": str(bundle)}
    output.emit(data, "" if as_json else _summary(result, out, bundle, log is None), as_json)


def _counts(result: Result, may_run: bool) -> str:
    """A Toffoli is one gate until it is lowered, so the fair baseline is the lowered input."""
    before, after, gate_set = result.before, result.after, result.gate_set
    gates = before.by_kind.keys() - OP_TYPES.keys()
    if gate_set is None or gates <= gate_set:
        return resource_table({"before": before, "after": after})
    if may_run and before.gates <= BASELINE_GATES:
        with suppress(QvouchError):
            lowered = Recipe.of(passes=(), gate_set=gate_set).run(result.bundle.source, None).after
            return resource_table(
                {"before": before, "lowered": lowered, "after": after}, change=True
            )
    counts = resource_table({"before": before, "after": after}, change=False)
    return f"{counts}\n(The input is counted in its own gates, before lowering.)"


def _summary(result: Result, out: Path, bundle: Path, may_run: bool) -> str:
    lines = [_counts(result, may_run), ""]
    if result.interrupted:
        lines.append("Interrupted: this is the best result so far.")
    lines += guarantee_lines(result.guarantee, result.assumptions)
    lines += [f"Note: {note}" for note in result.notes]
    if result.gate_set is None and result.after.toffoli:
        lines.append(
            "Note: each Toffoli counts as one gate and stays whole. "
            "Give a --gate-set, such as h,x,rz,cx, to optimize its parts."
        )
    steps = step_count(result.receipts)
    proof = f"{plural(len(result.receipts), 'receipt')}, {plural(steps, 'step')}"
    return "\n".join([*lines, f"Wrote {out} and {bundle} ({proof})."])


def _change(field: str) -> Any:
    return lambda row: f"{row['before'][field]:,} -> {row['after'][field]:,}"


_COLUMNS = {
    "gates": _change("gates"),
    "two-qubit": _change("two_qubit"),
    "T-count": _change("t_count"),
    "relation": lambda row: relation_text(row["relation"], row["verified"]),
}
