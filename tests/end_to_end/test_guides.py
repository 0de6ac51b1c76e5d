"""Types each guide's commands into one shell, and looks for the lines that the guide shows. Numbers may differ."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from project import BUILD, PATIENCE

SOURCE = Path(__file__).parents[2]
NEXT = "=== next command"


def shape_of(line):
    """The share of tests that passed counts only if it is all of them."""
    return " ".join(re.sub(r"\d+(\.\d+)?( ([KMG]i)?B)?", "N", line.replace("100%", "all")).split())


def commands_in(guide):
    """Each with the lines below it."""
    blocks = "".join(re.findall(r"(?s)```console\n(.*?)```", guide))
    parts = [part.splitlines() for part in re.split(r"(?m)^\$ ", blocks)[1:]]
    return [(lines[0], [line for line in lines[1:] if line != "..."]) for lines in parts]


@pytest.mark.parametrize("name", ["guide.md", "guide-pytest.md"])
def test_a_guide_shows_what_its_commands_print(project, name):
    shutil.copytree(SOURCE / "examples", project.folder / "examples")
    (project.folder / "build").mkdir()
    (project.folder / "build/release").symlink_to(BUILD)
    (project.folder / "tests").symlink_to(SOURCE / "tests")
    project.variables |= {"TMPDIR": str(project.root), "PYTHONDONTWRITEBYTECODE": "1"}
    project.variables["PATH"] = f"{Path(sys.executable).parent}:{project.environment()['PATH']}"
    commands = commands_in((SOURCE / "docs" / name).read_text())
    script = "exec 2>&1\n" + "".join(f"{command}\necho {NEXT}\n" for command, _ in commands)
    outputs = project.spawn("bash", "-c", script).communicate(timeout=3 * PATIENCE)[0].split(NEXT)
    assert len(commands) >= 5
    for (command, shown), output in zip(commands, outputs[:-1], strict=True):
        printed = map(shape_of, output.splitlines())
        assert all(shape_of(line) in printed for line in shown), f"{command}\n{output}"
        assert "error:" not in output.lower() or "pytest -q" in command, f"{command}\n{output}"
