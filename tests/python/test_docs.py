"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture
def folder(cli, tmp_path):
    """As a user has it: the example's files, and the build."""
    shutil.copytree(ROOT / "examples" / "flights", tmp_path, dirs_exist_ok=True)
    (tmp_path / "build").symlink_to(Path(cli.program).parent)
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, folder):
    script = "\n".join(blocks(page, "python"))
    subprocess.run(
        [sys.executable, "-c", script],
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "agg"},
        check=True,
    )


def test_command_lines_run(folder):
    lines = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", " ")
    commands = re.findall(
        r"^(?:build/)?(ramet (?:train|predict|eval|describe|cv|tune|dump|convert_model) .*)",
        lines,
        re.M,
    )
    assert len(commands) > 4
    for command in commands:
        subprocess.run(f"build/{command}", shell=True, cwd=folder, check=True)


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / (target or page.name)
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
                assert anchor in [title.replace(" ", "-") for title in titles], anchor
