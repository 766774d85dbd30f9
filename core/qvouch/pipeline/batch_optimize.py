"""Optimizing many files into a folder. A rerun skips those whose results are still current."""

from __future__ import annotations

import hashlib
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qvouch.errors import InputError
from qvouch.formats.files import is_same_file, read_bytes, real_path, write_files
from qvouch.formats.registry import (
    BUNDLE_SUFFIX,
    PROGRAM_SUFFIXES,
    PYTHON,
    QASM2,
    QASM3,
    load,
    named_format,
    output_format,
)
from qvouch.ir import identity
from qvouch.pipeline.batch import Member, anchored, members, run_batch
from qvouch.pipeline.events import LogStyle, log_to_stderr
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.result import publish

RECORDS = ".qvouch"


class Job(NamedTuple):
    source: Path
    output: Path
    record: Path
    recipe: dict[str, Any]
    format: str | None
    loop_bound: int | None
    log: LogStyle | None


def optimize_batch(
    paths: Sequence[Path],
    folder: Path,
    recipe: dict[str, Any],
    *,
    format: str | None = None,
    loop_bound: int | None = None,
    log: LogStyle | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """`recipe` has the keywords of `Recipe.of`, with plugins as files."""
    # A fault in the config is reported once, not for each file.
    Recipe.of(**recipe)
    suffix = None
    if format is not None:
        chosen = named_format(format, recipe["plugins"])
        suffixes = {QASM2: [".qasm"], QASM3: [".qasm"], PYTHON: [".py"]}.get(
            chosen, chosen.suffixes
        )
        suffix = next(iter(suffixes), f".{chosen.name}")
    if any(is_same_file(path, folder) for path in paths):
        remedy = "choose another folder; one inside it will do"
        raise InputError("BTCH004", "--out-dir is the input folder", remedy, file=str(folder))
    found = members(paths, PROGRAM_SUFFIXES, leaving_out=_inner(folder, paths))
    outputs = _outputs(found, folder, suffix)
    settings = (_with_absolute_paths(recipe), format, loop_bound, log)
    batch = []
    for member, name in zip(found, outputs, strict=True):
        record = folder / RECORDS / f"{name}.json"
        job = Job(member.path.absolute(), (folder / name).absolute(), record.absolute(), *settings)
        batch.append((member, job))
    if folder.is_file():
        raise InputError("FILE003", "--out-dir is a file", "name a folder", file=str(folder))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECORDS).mkdir(exist_ok=True)
    rows = run_batch(_work, batch, jobs, scheduler)
    for row, name in zip(rows, outputs, strict=True):
        if row["ok"]:
            output = folder / name
            row.update(output=str(output), bundle=str(output.with_suffix(BUNDLE_SUFFIX)))
    return rows


def _inner(folder: Path, paths: Sequence[Path]) -> Path | None:
    """The folder, if an input folder holds it: earlier results are not inputs."""
    return folder if any(real_path(folder).is_relative_to(real_path(p)) for p in paths) else None


def _outputs(found: Sequence[Member], folder: Path, suffix: str | None) -> list[Path]:
    inputs = {real_path(member.path) for member in found}
    names: dict[Path, Member] = {}
    outputs = []
    for member in found:
        own = member.name.suffix if member.name.suffix.lower() in PROGRAM_SUFFIXES else ".qasm"
        name = member.name.with_suffix(suffix or own)
        other = names.setdefault(name.with_suffix(BUNDLE_SUFFIX), member)
        if other is not member:
            cause = f"{other.path} and {member.path} would both be written as {name.stem}"
            raise InputError("BTCH004", cause, "rename one, or give a folder that holds both")
        if inputs & {real_path(folder / each) for each in (name, name.with_suffix(BUNDLE_SUFFIX))}:
            cause = "a batch may not write over its own input"
            raise InputError("BTCH004", cause, "choose another --out-dir", file=str(folder / name))
        outputs.append(name)
    return outputs


def _with_absolute_paths(recipe: dict[str, Any]) -> dict[str, Any]:
    passes = recipe.get("passes")
    # Naming the default keeps each worker from repeating a warning about it.
    pipeline = recipe.get("pipeline") or ("default" if passes is None else None)
    return recipe | {
        "plugins": [Path(plugin).absolute() for plugin in recipe["plugins"]],
        "pipeline": anchored(pipeline),
        "target": anchored(recipe.get("target")),
        "passes": passes and ",".join(anchored(name.strip()) or "" for name in passes.split(",")),
    }


def _work(job: Job) -> dict[str, Any]:
    if job.log is not None:
        log_to_stderr(job.log)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        row = _optimize(job)
    return {**row, "warnings": list(dict.fromkeys(str(warning.message) for warning in caught))}


def _optimize(job: Job) -> dict[str, Any]:
    recipe, plugins = Recipe.of(**job.recipe), job.recipe["plugins"]
    # The program, not the file, goes into the key: it covers what the file includes or imports.
    program = load(job.source, loop_bound=job.loop_bound, plugins=plugins)
    format = output_format(program, job.output, job.format, plugins)
    key = identity.digest("batch", [program.id, program.sources, recipe.id, format.name])
    files = (job.output, job.output.with_suffix(BUNDLE_SUFFIX))
    try:
        record = json.loads(read_bytes(job.record))
        if record["key"] == key and record["files"] == _hashes(files):
            return {**record["summary"], "reused": True}
    except (InputError, ValueError, LookupError, TypeError):
        pass
    result = recipe.run(program, format)
    for path in (job.output, job.record):
        path.parent.mkdir(parents=True, exist_ok=True)
    publish(result, format, *files)
    record = {"key": key, "files": _hashes(files), "summary": result.summary()}
    write_files({job.record: identity.canonical_json(record)})
    return {**result.summary(), "reused": False}


def _hashes(files: Sequence[Path]) -> list[str]:
    return [hashlib.sha256(read_bytes(file)).hexdigest() for file in files]
