"""The manual's examples run, its links lead somewhere, and its reference is current."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
GENERATOR = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))


def found(pattern, page):
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


EXAMPLES = {
    page.name: blocks for page in PAGES if (blocks := found(r"^```python\n(.*?)^```", page))
}
DOCUMENTED = {name: item for name, item in GENERATOR["public_items"]() if ">>>" in item.__doc__}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec("\n".join(EXAMPLES[page]), {"__name__": "example"})


@pytest.mark.parametrize("name", DOCUMENTED)
def test_docstring_examples_print_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    item = DOCUMENTED[name]
    names = vars(inspect.getmodule(item)).copy()
    examples = doctest.DocTestParser().get_doctest(item.__doc__, names, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = found(r"\]\((?!http|#)([\w./-]+\.\w+)[#)]", page)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current():
    written = GENERATOR["TARGET"].read_text(encoding="utf-8")
    assert written == GENERATOR["reference"](), "run docs/make_reference.py"
