"""`qvouch audit`. Nothing that this module imports loads a plugin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from qvouch.cli import options, output
from qvouch.cli.options import option
from qvouch.errors import InputError
from qvouch.formats.audit import audit
from qvouch.formats.registry import BUNDLE_SUFFIX, PROGRAM_SUFFIXES
from qvouch.formats.suggest import plural
from qvouch.pipeline.json_data import guarantee_data
from qvouch.report.text import guarantee_lines, relation_text, step_count


class Job(NamedTuple):
    bundle: Path
    source: Path | None
    output: Path | None
    export: Path | None
    required: dict[str, Any]


def command(
    bundles: Annotated[
        list[Path], options.argument("BUNDLE", "A .qvr file; or many, or a folder.")
    ],
    source: Annotated[
        Path | None,
        option("--source", "IN", "Check that this file is the input that was optimized."),
    ] = None,
    out: Annotated[
        Path | None,
        option("--output", "OUT", "Check that this file is the result. It is only read."),
    ] = None,
    require: options.Require = None,
    error_budget: options.ErrorBudget = None,
    target: options.TargetFile = None,
    loop_bound: options.LoopBound = None,
    allow_unverified: Annotated[
        bool, options.flag("--allow-unverified", "Accept steps that have no proof.")
    ] = False,
    export_smt: Annotated[
        Path | None, option("--export-smt", "DIR", "Write each solver obligation as SMT-LIB.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Replay a bundle's receipts and check every step, importing no plugin.

    What is required comes from these options, never from the bundle. For many bundles, --source and
    --output are folders in which each program has the same name as its bundle.
    """
    required = {
        "require": "global-phase" if require is None else require,
        "error_budget": error_budget or 0,
        "target": target,
        "loop_bound": loop_bound,
        "allow_unverified": allow_unverified,
    }
    job = Job(bundles[0], source, out, export_smt, required)
    folders = any(path is not None and path.is_dir() for path in (bundles[0], source, out))
    if len(bundles) > 1 or folders or scheduler is not None:
        _audit_many(bundles, job, jobs, scheduler, as_json)
    else:
        output.emit(*_audit_one(job), as_json)


def _audit_one(job: Job) -> tuple[dict[str, Any], str]:
    passed = audit(job.bundle, source=job.source, output=job.output, **job.required)
    receipts = passed.bundle.receipts
    steps = step_count(receipts)
    data = {
        "ok": True,
        **guarantee_data(passed.guarantee, passed.assumptions),
        "input_graph_id": passed.input_graph_id,
        "output_graph_id": passed.output_graph_id,
        "source_bound": passed.source_bound,
        "output_bound": passed.output_bound,
        "receipt_count": len(receipts),
        "step_count": steps,
    }
    verdict = "Accepted" if passed.verified else "Accepted as UNVERIFIED"
    lines = [
        f"{verdict}: {plural(len(receipts), 'receipt')} and {plural(steps, 'step')} replayed.",
        *guarantee_lines(passed.guarantee, passed.assumptions),
    ]
    ends = {"source": (job.source, "input_graph_id"), "output": (job.output, "output_graph_id")}
    for end, (file, key) in ends.items():
        tie = f"is {file}" if file else f"was tied to no file; --{end} FILE does that"
        lines.append(f"The {end} (graph {str(data[key])[:12]}) {tie}.")
    if job.export is not None:
        from qvouch.report.obligations import export_obligations

        files = export_obligations(passed.bundle, job.export)
        data["smt_files"] = [str(file) for file in files]
        lines.append(f"Wrote {plural(len(files), 'obligation')} to {job.export}.")
    return data, "\n".join(lines)


def _audit_member(task: tuple[Job, Path]) -> dict[str, Any]:
    job, name = task
    source, out = (folder and _namesake(folder, name) for folder in (job.source, job.output))
    export = job.export and job.export / name.with_suffix("")
    return _audit_one(job._replace(source=source, output=out, export=export))[0]


def _namesake(folder: Path, bundle: Path) -> Path:
    place = folder / bundle
    beside = place.parent.iterdir() if place.parent.is_dir() else ()
    found = [f for f in beside if f.stem == place.stem and f.suffix.lower() in PROGRAM_SUFFIXES]
    if len(found) != 1:
        cause = f"{plural(len(found), 'program')} named {place.stem} in {place.parent}, not one"
        raise InputError("BTCH004", cause, "audit this bundle alone, naming its files")
    return found[0]


def _audit_many(
    paths: Sequence[Path], job: Job, jobs: int | None, scheduler: str | None, as_json: bool
) -> None:
    """Every bundle is replayed every time: a record of earlier verdicts could be forged."""
    from qvouch.cli.batches import finish_batch
    from qvouch.pipeline.batch import absolute, anchored, members, run_batch

    for folder in filter(None, (job.source, job.output)):
        if not folder.is_dir():
            cause = "for a batch, --source and --output must be folders"
            raise InputError("BTCH004", cause, "give the folder that holds it", file=str(folder))
    required = job.required | {"target": anchored(job.required["target"])}
    folders = (absolute(job.source), absolute(job.output), absolute(job.export))
    batch = [
        (member, (Job(member.path.absolute(), *folders, required), member.name))
        for member in members(paths, (BUNDLE_SUFFIX,))
    ]
    columns: dict[str, Any] = {
        "relation": lambda row: relation_text(row["relation"], row["verified"]),
        "steps": lambda row: row["step_count"],
        "tied to": lambda row: (
            " and ".join(end for end in ("source", "output") if row[f"{end}_bound"]) or "no file"
        ),
    }
    finish_batch(run_batch(_audit_member, batch, jobs, scheduler), columns, "accepted", as_json)
