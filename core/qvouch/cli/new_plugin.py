"""`qvouch new-plugin`."""

import shlex
from pathlib import Path
from typing import Annotated

from qvouch.cli import output
from qvouch.cli.options import Json, argument
from qvouch.synth.scaffold import write_plugin


def command(
    folder: Annotated[Path, argument("NAME", "Of the folder and the package, such as my-pass.")],
    as_json: Json = False,
) -> None:
    """Write an installable plugin, with two passes and their tests, in the new folder NAME."""
    files = [str(file) for file in write_plugin(folder)]
    steps = [
        f"cd {shlex.quote(str(folder))}",
        "pip install -e '.[test]'",
        "pytest",
        f"qvouch optimize example.qasm -o out.qasm --passes {folder.name}",
    ]
    text = "\n  ".join(["Wrote:", *files]) + "\n  ".join(["\nNext:", *steps])
    output.emit({"ok": True, "name": folder.name, "files": files}, text, as_json)
