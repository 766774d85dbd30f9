"""`qvouch compare`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from qvouch.cli import output
from qvouch.cli.options import Jobs, Json, Plugins, Scheduler, argument, option
from qvouch.formats.suggest import plural
from qvouch.report.text import table
from qvouch.synth.comparison import VERDICTS, Finding, compare
from qvouch.synth.comparison_file import read_comparison

_LISTED = 10


def command(
    specification: Annotated[Path, argument("SPEC.toml", "Says which programs to generate.")],
    backends: Annotated[
        str | None,
        option(
            "--backends",
            "NAMES",
            "Some of qasm3, lang, optimized, qiskit, pennylane and catalyst, in place of the "
            "file's. The default is all that are installed.",
        ),
    ] = None,
    out_dir: Annotated[
        Path | None,
        option(
            "--out-dir", "DIR", "For the cache and the mismatches. The default is SPEC-results."
        ),
    ] = None,
    plugin: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run the programs of a specification on several back ends, and compare the results.

    Each mismatch is saved as a Python file that shows it again, and makes the exit code 1.
    A rerun skips the work that is finished.
    """
    names = (backends or "").replace(",", " ").split()
    comparison = read_comparison(specification, names, plugin or ())
    folder = out_dir or Path(f"{specification.stem}-results")
    findings = compare(comparison, folder, jobs=jobs, scheduler=scheduler)
    tally = Counter((finding.backend, finding.verdict) for finding in findings)
    counts = {name: {v: tally[name, v] for v in VERDICTS} for name in comparison.backends}
    mismatches = [finding for finding in findings if finding.file]
    cached = sum(finding.cached for finding in findings)
    data = {
        "ok": not mismatches,
        "programs": len(comparison.numbers),
        "cached": cached,
        "backends": counts,
        "mismatches": [
            {
                "number": number,
                "backend": name,
                "verdict": verdict,
                "detail": why,
                "file": str(file),
            }
            for number, name, verdict, why, _, file in mismatches
        ],
    }
    if mismatches:
        data |= {"code": "SYNT007", "message": f"{len(mismatches):,} runs do not agree"}
    lines = [
        f"{plural(len(comparison.numbers), 'program')} of {comparison.enumerator.count():,}; "
        f"{cached:,} of {plural(len(findings), 'run')} came from the cache",
        table(["back end", *VERDICTS], ([name, *row.values()] for name, row in counts.items())),
        *_kinds([finding for finding in findings if finding.verdict != "agrees"]),
    ]
    output.emit(data, "\n".join(lines), as_json)
    raise output.Exit(1 if mismatches else 0)


def _kinds(findings: list[Finding]) -> list[str]:
    """A line for each kind of trouble, naming its smallest program."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.file is None):
        detail = "" if finding.detail.startswith("by ") else finding.detail
        groups.setdefault((finding.backend, finding.verdict, detail), []).append(finding)
    lines = [
        f"{first.backend} {first.verdict}: {first.detail}"
        + (f" (and {len(others):,} more)" if others else "")
        + (f"\n  {first.file}" if first.file else "")
        for first, *others in groups.values()
    ]
    more = ["... --json lists every mismatch"] if len(lines) > _LISTED else []
    return ["", *lines[:_LISTED], *more] if lines else []
