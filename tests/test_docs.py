"""The manual's code runs, prints what it says, and its links lead somewhere."""

import ast
import re
import shutil
from pathlib import Path

import matplotlib.pyplot
import pytest

from support import DATA

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
METHODS = "kmeans", "fuzzy", "mixtures", "som", "agglomerative", "divisive", "trees"
OTHERS = "tutorial", "choosing-k", "measures", "comparing", "saving", "plots"
RUNNABLE = ["README.md", *(f"docs/{name}.md" for name in METHODS + OTHERS)]


@pytest.mark.parametrize("page", RUNNABLE)
def test_code_runs(page, tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    shutil.copytree(DATA, tmp_path / "tests" / "data")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S))
    assert "cyclust." in code
    exec(compile(ast.Interactive(ast.parse(code).body), page, "single"), {})  # as at a prompt
    matplotlib.pyplot.close("all")
    printed = capsys.readouterr().out
    assert [line for line in re.findall(r"^# (.*)", code, re.M) if line not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
