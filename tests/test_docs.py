"""Runs the examples of each page, in order, in a scratch folder.

A `python` block is executed. In a `console` block each `$ ` line is run, and must exit 0 unless it
ends in `# exits N`. A block with title="name" is saved under that name. Others are not run.
"""

import os
import re
import shutil
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
FENCE = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)")


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def run(command, folder, expected=0):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    done = subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == expected, f"{command}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr


def has_examples(page):
    return any(
        kind in ("python", "console") for kind, _, _ in FENCE.findall(page.read_text("utf-8"))
    )


@pytest.mark.parametrize("page", sorted(filter(has_examples, PAGES)), ids=page_id)
def test_examples_run(page, tmp_path):
    for folder in ("examples", "docs/examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    script = ""
    blocks = FENCE.findall(page.read_text("utf-8"))
    blocks = [block for block in blocks if block[0] in ("python", "console") or block[1]]
    for (kind, options, text), following in zip_longest(blocks, blocks[1:], fillvalue=("", "")):
        if title := re.search(r'title="([^"]+)"', options):
            (tmp_path / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title[1]).write_text(text, "utf-8")
        elif kind == "python":
            # Each block sees the names of those before it.
            script += text + "\n"
            (tmp_path / "page_examples.py").write_text(script, "utf-8")
            if following[:2] != ("python", ""):
                run("python page_examples.py", tmp_path)
        elif kind == "console":
            for command in re.findall(r"^\$ (.*)", text.replace("\\\n", " "), re.MULTILINE):
                exits = re.search(r"# exits (\d)$", command)
                run(command, tmp_path, int(exits[1]) if exits else 0)


@pytest.mark.parametrize("page", sorted(PAGES), ids=page_id)
def test_links_lead_somewhere(page):
    for file, anchor in LINK.findall(FENCE.sub("", page.read_text("utf-8"))):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
