"""`qvouch convert`."""

from pathlib import Path
from typing import Annotated

from qvouch.cli import options, output
from qvouch.formats.registry import load, output_format
from qvouch.pipeline.api import check_destination
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.result import publish, write_program
from qvouch.report.text import guarantee_lines


def command(
    source: options.Source,
    out: Annotated[Path, options.destination("--output -o", "OUT", "Where to write the program.")],
    format: options.FormatName = None,
    receipts: options.OptionalReceipts = None,
    require: options.Require = None,
    loop_bound: options.LoopBound = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """Write a program in another format, lowering only what that format cannot express.

    The lowering is checked like any pass. --receipts keeps its bundle.
    """
    output.will_write(out, receipts)
    if receipts is not None:
        check_destination(source, out, receipts)
    program = load(source, loop_bound=loop_bound, plugins=plugins or ())
    chosen = output_format(program, out, format, plugins or ())
    recipe = Recipe.of(passes=(), plugins=plugins or (), require=require)
    result = recipe.run(program, chosen, progress=True)
    if receipts is None:
        write_program(result, chosen, out, source)
    else:
        publish(result, chosen, out, receipts)
    data = {**result.summary(), "output": str(out), "format": chosen.name}
    data["bundle"] = receipts and str(receipts)
    lines = [] if chosen.lossy else guarantee_lines(result.guarantee, result.assumptions)
    text = "\n".join([*lines, f"Wrote {out} as {chosen.name}."])
    output.emit(data, text, as_json)
