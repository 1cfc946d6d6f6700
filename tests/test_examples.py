"""Runs what a reader would copy. A comment `# Prints: TEXT` promises a line of output."""

import re
import runpy
import shutil
import sys
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def promised(source):
    return re.findall(r"# Prints: (.*)", source)


def name(path):
    return path.name


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/**/*.py")), ids=name)
def test_an_example_prints_what_it_promises(example, workdir, capfd, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    printed = capfd.readouterr().out.splitlines()
    assert printed
    assert set(promised(example.read_text(encoding="utf-8"))) <= set(printed)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))], ids=name)
def test_the_python_blocks_of_a_page_run_in_order(page, workdir, capsys, monkeypatch):
    for copy in ("config.example.yaml", "config.yaml"):
        shutil.copy(ROOT / "config.example.yaml", copy)
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        # Blank lines in front make a traceback point into the page.
        source = "\n" * text.count("\n", 0, block.start(1)) + dedent(block[1])
        exec(compile(source, str(page), "exec"), vars(module))
        assert set(promised(source)) <= set(capsys.readouterr().out.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
