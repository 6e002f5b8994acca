"""The examples of the README and the manual do what they show."""

import doctest
import re
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def find(pattern):
    return [
        pytest.param(*match.groups(), id=f"{page.stem}-{number}")
        for page in PAGES
        for number, match in enumerate(re.finditer(pattern, page.read_text(), re.S))
    ]


@pytest.mark.parametrize(("command", "shown"), find(r"```console\n\$ (.*?)(?<!\\)\n(.*?)```"))
def test_commands(command, shown):
    command = command.replace("build/bin", str(BUILD / "bin"))
    printed = subprocess.check_output(command, shell=True, cwd=ROOT, text=True)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), printed


@pytest.mark.parametrize(("code", "shown"), find(r"```python\n([^`]*)```\s*```text\n(.*?)```"))
def test_python(code, shown):
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == shown


@pytest.mark.parametrize("program", find(r"```mlir\n(!.*?)```"))
def test_whole_programs_are_examples(program):
    assert any(program in path.read_text() for path in (ROOT / "examples").glob("*.mlir"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [each.lower().replace(" ", "-").replace(".", "") for each in headings]
