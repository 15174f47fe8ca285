"""Every `bash` and `python` block of the manual runs, in order, and every link leads somewhere."""

import re

import pytest

from support import TESTS

PAGES = [TESTS.parent / "README.md", *sorted((TESTS.parent / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_examples_run(page, zoo_command):
    for language, code in re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(code, {"__name__": "example"})
        for command in re.findall(r"^(?:scripts/run )?zoo ([^#\n]*)", code, re.MULTILINE):
            assert zoo_command(command).out


@every_page
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())):
        assert (page.parent / target).exists()
        if anchor:
            assert re.search(f"^#+ {anchor.replace('-', '.')}$", (page.parent / target).read_text(), re.I | re.M)
