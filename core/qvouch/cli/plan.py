"""`qvouch plan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from qvouch.cli import options, output
from qvouch.cli.options import option
from qvouch.errors import QvouchError
from qvouch.formats.registry import load, output_format
from qvouch.pipeline.api import check_destination
from qvouch.pipeline.events import log_to_stderr
from qvouch.pipeline.planning import MEASURES, Candidate, Plan, plan
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.result import bundle_path, publish
from qvouch.report.text import LABELS, guarantee_lines, joined, table

USUAL_PIPELINES = ("default", "t-count")


def command(
    source: options.Source,
    out: Annotated[
        Path | None, options.destination("--output -o", "OUT", "Where to write the chosen program.")
    ] = None,
    receipts: options.Receipts = None,
    pipelines: Annotated[
        list[str] | None,
        option(
            "--pipeline", "FILE|PRESET", "A candidate. Repeatable; default and t-count if none."
        ),
    ] = None,
    passes: Annotated[
        list[str] | None, option("--passes", "A,B", "A candidate, as a list of passes. Repeatable.")
    ] = None,
    seeds: Annotated[
        list[int] | None, option("--seed", "N", "Run each candidate with this seed. Repeatable.")
    ] = None,
    by: Annotated[
        str | None,
        option(
            "--choose-by",
            "MEASURE",
            "What decides: gates, two-qubit, t, depth, qubits or duration. The default is --cost.",
        ),
    ] = None,
    choose: Annotated[
        str | None, option("--choose", "NAME", "Keep this candidate, whatever it measures.")
    ] = None,
    plugins: options.Plugins = None,
    require: options.Require = None,
    error_budget: options.ErrorBudget = None,
    gate_set: options.GateSet = None,
    target: options.TargetFile = None,
    cost: options.Cost = None,
    loop_bound: options.LoopBound = None,
    format: options.FormatName = None,
    log: options.Log = None,
    as_json: options.Json = False,
) -> None:
    """Run several pipelines on one program, and show their resources side by side.

    With -o, write the best, and a bundle whose last receipt records the candidates and the choice.
    """
    shared: dict[str, Any] = {"require": require, "error_budget": error_budget, "cost": cost}
    shared |= {"gate_set": gate_set, "target": target, "plugins": plugins or []}
    named = pipelines or (() if passes else USUAL_PIPELINES)
    recipes = _recipes(named, passes or (), seeds or (), shared)
    output.will_write(out, receipts)
    if out is not None:
        check_destination(source, out, receipts)
    else:
        options.given_only_with("-o OUT", {"--receipts": receipts})
    if log is not None:
        log_to_stderr(log)
    program = load(source, loop_bound=loop_bound, plugins=plugins or [])
    fitted = out is not None or format is not None or program.format in ("qasm2", "qasm3")
    written = output_format(program, out or "", format, plugins or []) if fitted else None
    device = next(iter(recipes.values())).requirement.target
    by = by or cost or ("gates" if device is None or device.couplings is None else "two-qubit")
    found = plan(program, recipes, written, by, choose, progress=log is None)
    data = found.result.summary() | {"chosen": found.chosen, "output": None, "bundle": None}
    data["candidates"] = [each.record() | _details(each) for each in found.candidates]
    lines = _summary(found, "name" if choose else LABELS.get(MEASURES[by], by))
    if out is not None and written is not None:
        publish(found.result, written, out, receipts)
        data |= {"output": str(out), "bundle": str(bundle_path(out, receipts))}
        lines.append(f"Wrote {out} and {data['bundle']}.")
    else:
        lines.append("Nothing was written; -o OUT writes it.")
    output.emit(data, f"{_table(found.candidates)}\n\n{joined(lines)}", as_json)


def _recipes(
    pipelines: Sequence[str], passes: Sequence[str], seeds: Sequence[int], shared: dict[str, Any]
) -> dict[str, Recipe]:
    """A name enters the bundle, so a pipeline's is that of its file, without the folder."""
    bodies: list[tuple[str, dict[str, Any]]] = [
        *((Path(name).stem, {"pipeline": name}) for name in dict.fromkeys(pipelines)),
        *((names or "none", {"passes": names}) for names in dict.fromkeys(passes)),
    ]
    recipes: dict[str, Recipe] = {}
    for label, body in bodies:
        for seed in [*dict.fromkeys(seeds)] or (None,):
            name = label if len(set(seeds)) < 2 else f"{label}/{seed}"
            while name in recipes:
                name += "'"
            recipes[name] = Recipe.of(**body, **shared, seed=seed)
    return recipes


def _details(candidate: Candidate) -> dict[str, Any]:
    if isinstance(candidate.outcome, QvouchError):
        return {"message": str(candidate.outcome)}
    return {"error_bound": candidate.outcome.error_bound}


def _table(candidates: Sequence[Candidate]) -> str:
    labels = LABELS | {"duration_ns": "duration, ns"}
    shown = [field for field in labels if any(field in each.vector for each in candidates)]
    rows: list[list[object]] = [
        [labels[field], *(each.vector.get(field, "-") for each in candidates)] for field in shown
    ]
    errors = [_details(each).get("error_bound") for each in candidates]
    if any(errors):
        rows.append(["error bound", *("-" if each is None else f"{each:.3g}" for each in errors)])
    return table(["", *(each.name for each in candidates)], rows)


def _summary(found: Plan, reason: str) -> list[str]:
    lines = []
    for name, _, outcome, _ in found.candidates:
        if isinstance(outcome, QvouchError):
            lines.append(f"{name} failed ({outcome.code}): {outcome.cause}.")
        elif outcome.interrupted:
            lines.append(f"{name} was interrupted, and no later candidate was run.")
        elif (outcome.relation, outcome.verified) != (found.result.relation, True):
            lines.append(
                f"{name} is {outcome.relation}{'' if outcome.verified else ', UNVERIFIED'}."
            )
    lines.append(f"Chose {found.chosen}, by {reason}.")
    lines += guarantee_lines(found.result.guarantee, found.result.assumptions)
    return lines + [f"Note: {note}" for note in found.result.notes]
