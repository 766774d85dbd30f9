"""The reference tables of the manual are complete."""

import inspect
import re
from enum import Enum
from importlib import import_module
from pathlib import Path

import pytest
from commands import qvouch as run

import qvouch
from qvouch import limits
from qvouch.check.intrinsics import PROGRAM_RULES, WINDOW_RULES
from qvouch.check.placement import PLACEMENT_RULES
from qvouch.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")}
MANUAL = "\n".join(PAGES.values())


def test_every_diagnostic_code_has_a_row_and_every_row_a_code():
    sources = [*(ROOT / "core").rglob("*.py"), *(ROOT / "passes").rglob("*.py")]
    raised = {c for s in sources for c in re.findall(r'"([A-Z]{3,4}\d{3})"', s.read_text("utf-8"))}
    assert raised == set(re.findall(r"^\| ([A-Z]{3,4}\d{3}) \|", MANUAL, re.MULTILINE))


def test_every_limit_has_a_row_with_its_default():
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| `{limit.name}` | {limit.default:,} | {limit.counts} |" in PAGES["limits.md"]


def test_every_fixed_rule_is_described():
    rules = [*WINDOW_RULES, *PROGRAM_RULES, *PLACEMENT_RULES]
    assert [rule for rule in rules if f"`{rule}`" not in MANUAL] == []


API_ROWS = dict(re.findall(r"^\| `([\w.]+)` \|(.*)", PAGES["api.md"], re.MULTILINE))
MODULES = [
    *("gates", "ops", "lang", "analysis", "convexity"),
    *("synth", "synth.tree", "synth.make", "synth.strategies"),
    *("interop.qiskit", "interop.pytket", "interop.qref"),
]


def quoted(text):
    return set(re.findall(r"`(?:qvouch\.)?(\w+)[`(]", text))


@pytest.mark.parametrize("name", MODULES)
def test_the_api_page_has_exactly_the_names_of_each_module(name):
    names, listed = set(import_module(f"qvouch.{name}").__all__), quoted(API_ROWS[f"qvouch.{name}"])
    implied = {"lang": set(qvouch.gates.__all__), "synth": {"strategies"}}.get(name, set())
    assert listed | implied == names | implied


@pytest.mark.parametrize("name", qvouch.__all__)
def test_the_api_page_has_each_name_with_its_parameters_or_members(name):
    value = getattr(qvouch, name)
    assert name in quoted(PAGES["api.md"])
    if inspect.isfunction(value):
        written = re.search(rf"`{name}\((.*?)\)`", PAGES["api.md"])[1]
        assert re.findall(r"(?<!=)\b\w+", written) == [*inspect.signature(value).parameters]
    elif inspect.isclass(value) and not issubclass(value, Exception | Enum):
        ours = [base for base in value.__mro__ if base.__module__.startswith("qvouch")]
        members = {key for base in ours for key in vars(base) if not key.startswith("_")}
        assert members <= quoted(API_ROWS[name])


def test_the_manual_uses_only_flags_that_exist():
    helps = "".join(run(f"{name} --help").out for name in COMMANDS)
    text = re.sub(r"^\$ (?!qvouch).*", "", MANUAL, flags=re.MULTILINE)
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) <= set(re.findall(r"--[\w-]+", helps))


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [name for name in PAGES if f"(docs/{name})" not in readme] == []
