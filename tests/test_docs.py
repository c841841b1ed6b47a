"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from autofocus.cli import calibrate
from autofocus.cli.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text("utf-8"))
    for name, anchor in links:
        headings = re.findall(r"^#+ (.*)", (page.parent / (name or page)).read_text("utf-8"), re.M)
        assert anchor in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
        ]


def test_every_command_is_timed():
    timed = re.findall(r"^\| `(.+?)`", (ROOT / "docs/timings.md").read_text("utf-8"), re.M)
    names = [name for group in COMMANDS.values() for name in group]
    names += [f"calibrate {name}" for name in calibrate.app if not name.startswith("-")]
    assert [name for name in names if not any(each.startswith(name) for each in timed)] == []
