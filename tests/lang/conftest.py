import textwrap

import pytest

from qvouch.lang.loading import load_python

HEADER = "import math; from qvouch.lang import *\n"


@pytest.fixture
def build(tmp_path):
    """Compiles text as prog.py. Line 1 has the imports, in place of a leading blank line."""

    def compile_text(text, name=None, **options):
        path = tmp_path / "prog.py"
        path.write_text(HEADER + textwrap.dedent(text).removeprefix("\n"), encoding="utf-8")
        return load_python(path, name, **options)

    return compile_text
