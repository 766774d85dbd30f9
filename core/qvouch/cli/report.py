"""`qvouch report`."""

from pathlib import Path
from typing import Annotated

from qvouch.cli import options, output
from qvouch.errors import InputError, Rejected
from qvouch.formats.files import is_same_file, write_files
from qvouch.formats.target import load_target
from qvouch.report.chain import chain_data, open_bundle
from qvouch.report.page import refusal_page, report_page


def command(
    path: options.Bundle,
    out: Annotated[Path, options.destination("--output -o", "PAGE", "The HTML file to write.")],
    target: options.TargetFile = None,
    as_json: options.Json = False,
) -> None:
    """Check every step of a bundle, and write one self-contained page about it.

    If the bundle is refused, the page says so and the exit code is 1.
    """
    output.will_write(out)
    if is_same_file(out, path):
        raise InputError("FILE003", "the page would be written over the bundle", file=str(out))
    try:
        bundle = open_bundle(path)
        page = report_page(bundle, path.name, None if target is None else load_target(target))
    except Rejected as refusal:
        page = refusal_page(refusal, path.name)
    content = page.html.encode(errors="replace")
    write_files({out: content})
    if page.refusal is not None:
        raise page.refusal.at(str(path))
    data = {**chain_data(bundle), "checked": True, "output": str(out)}
    verdict = "Every step was checked." if data["verified"] else "The chain is UNVERIFIED."
    text = f"Wrote {out} ({len(content) / 1000:,.0f} kB). {verdict}"
    output.emit(data, text, as_json)
