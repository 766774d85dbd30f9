"""`qvouch bind`."""

from pathlib import Path
from typing import Annotated

from qvouch.cli import designs, options, output
from qvouch.formats.registry import load, output_format
from qvouch.interop.qref import bind, estimate
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.result import write_program


def command(
    source: Annotated[Path, options.argument("DESIGN", "A QREF file, in JSON or YAML.")],
    out: Annotated[Path, options.destination("--output -o", "OUT", "Where to write the program.")],
    parameters: designs.Parameters = None,
    bindings: designs.Bindings = None,
    format: options.FormatName = None,
    loop_bound: options.LoopBound = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """Build a program from a QREF design and implementations of its routines.

    While a routine has no implementation, the result can be a .qvg file but not OpenQASM.
    """
    output.will_write(out)
    design = load(source, plugins=plugins or ())
    values = designs.assignments(parameters)
    implementations = designs.implementations(bindings, loop_bound, plugins)
    program = bind(design, implementations=implementations, parameters=values)
    top = estimate(design, implementations=implementations, parameters=values)
    chosen = output_format(program, out, format, plugins or ())
    result = Recipe.of(passes=(), plugins=plugins or ()).run(program, chosen)
    write_program(result, chosen, out, source)
    data = {**designs.estimate_data(top), "output": str(out), "format": chosen.name}
    text = f"{designs.estimate_text(top)}\nWrote {out} as {chosen.name}."
    output.emit(data, text, as_json)
