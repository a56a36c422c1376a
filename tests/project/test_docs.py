"""The manual's examples run, its links lead somewhere, and its reference matches the source.

Blocks marked sh, python and sql run in order, page by page. Those marked console need the network, a
user's own files or many minutes.
"""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import kodkod
from kodkod.cli import main

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A Python block after a sentence that ends in a file's name is that file's content.
BLOCK = re.compile(r"(?:`(\w+\.py)`:\s+)?^```(sh|python|sql)\n(.*?)^```", re.M | re.S)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert CliRunner().invoke(main.cli, ["demo", str(folder)], catch_exceptions=False).exit_code == 0
    return folder / "demo.duckdb"


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples_run(page, request, tmp_path, monkeypatch, cli):
    text = page.read_text()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    for name in {"a.duckdb", "demo.duckdb"} & set(re.findall(r"\w+\.duckdb", text)):
        shutil.copy(request.getfixturevalue("demo"), name)
    if "results/2017" in text:
        Path("results/2017").mkdir(parents=True)
        for entry in ("jSO", "DES", "EBOwithCMAR", "PPSO"):
            Path("results/2017", entry).symlink_to(request.getfixturevalue("data") / "cec/2017" / entry)
    archive = kodkod.open(next(iter(re.findall(r"\w+\.duckdb", text)), "a.duckdb"))
    names = {}
    for file, language, code in BLOCK.findall(text):
        if file:
            Path(file).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sql":
            assert archive.query(code).column_names
        else:
            for words in (shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines()):
                if words[:1] == ["kodkod"]:
                    cli(*words[1:])


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
                assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, (
                    page.name,
                    anchor,
                )
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_reference_is_current():
    pages = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text() != text] == [], (
        "run scripts/write_reference.py"
    )
    assert all(f"### kodkod {command}" in pages[ROOT / "docs" / "cli.md"] for command in main.COMMANDS)
