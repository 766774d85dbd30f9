"""`qvouch.optimize`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qvouch.check.verifier import verify
from qvouch.errors import InputError
from qvouch.formats.files import PathLike, check_writable
from qvouch.formats.registry import load, output_format
from qvouch.ir.program import Program
from qvouch.ir.target import Target
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.result import Result as Result
from qvouch.pipeline.result import bundle_path, check_bundle_path, publish
from qvouch.plugins.registry import plugin_list


def optimize(
    source: Program | PathLike,
    output: PathLike | None = None,
    *,
    pipeline: PathLike | None = None,
    passes: str | Iterable[Any] | None = None,
    plugins: Iterable[object] = (),
    require: str | None = None,
    error_budget: float | None = None,
    gate_set: str | Iterable[str] | None = None,
    target: Target | PathLike | None = None,
    seed: int | None = None,
    cost: str | None = None,
    loop_bound: int | None = None,
    format: str | None = None,
    receipts: PathLike | None = None,
    progress: bool = False,
) -> Result:
    """Runs a pipeline on a program or a file, checking every edit.

    `pipeline` is a preset's name or a TOML file, and is `default` unless `passes` are listed:
    names, Pass objects, or pairs of either and its options. `plugins` are Python files, modules or
    passes. Settings given here override the file's.

    The result is lowered to what its format can express. That is `format`, or else the format that
    the suffix of `output` implies, or else the OpenQASM version of the source, if it has one.
    With `output`, the program and its bundle are written; if anything fails, nothing is.
    """
    plugins = plugin_list(plugins)
    recipe = Recipe.of(
        pipeline=pipeline,
        passes=passes,
        plugins=plugins,
        target=target,
        require=require,
        error_budget=error_budget,
        gate_set=gate_set,
        seed=seed,
        cost=cost,
    )
    if output is not None:
        check_destination(source, output, receipts)
    elif receipts is not None:
        raise InputError("CONF007", "a bundle is written only with its output", "name the output")
    if isinstance(source, Program):
        verify(source)
    else:
        source = load(source, loop_bound=loop_bound, plugins=plugins)
    fitted = output is not None or format is not None or source.format in ("qasm2", "qasm3")
    chosen = output_format(source, output or "", format, plugins) if fitted else None
    result = recipe.run(source, chosen, progress=progress)
    if output is not None and chosen is not None:
        publish(result, chosen, output, receipts)
    return result


def check_destination(
    source: Program | PathLike, output: PathLike, receipts: PathLike | None
) -> None:
    """Finds now what would otherwise fail only after the whole run."""
    bundle = bundle_path(output, receipts)
    check_writable(output)
    check_bundle_path(bundle, source)
