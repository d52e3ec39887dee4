"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example(code, tmp_path):
    (tmp_path / "example.py").write_text(code)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    options = [] if "import frit" in code else ["--redirect", "torch,triton,cupy" if "torch" in code else "numpy"]
    command = [sys.executable, "-m", "frit", "run", "--device", "cpu", *options, "example.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in _anchors(target), f"{path}#{anchor}"


def test_the_files_that_the_manual_names_exist():
    files = [str(path) for folder in ("src", "tests", "docs", "examples") for path in (ROOT / folder).rglob("*.py")]
    named = {name for page in PAGES for name in re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text())}
    assert [name for name in sorted(named) if not any(file.endswith(f"/{name}") for file in files)] == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_chart_shows_the_pages_figures():
    chart = runpy.run_path(str(ROOT / "docs" / "chart.py"))
    assert chart["drawing"]() == chart["CHART"].read_text(), "run docs/chart.py"
