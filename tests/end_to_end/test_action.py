"""The step of the GitHub Action that runs testberth. Its other steps are GitHub's own, and cannot run here."""

from pathlib import Path

import yaml

from project import PATIENCE

STEPS = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())["runs"]["steps"]


def run_step(project, arguments, deadline=""):
    (script,) = (step["run"] for step in STEPS if "run" in step)
    path = f"{project.program.parent}:{project.environment()['PATH']}"
    variables = project.environment() | {"ARGUMENTS": arguments, "DEADLINE": deadline, "PATH": path}
    variables["RUNNER_TEMP"] = str(project.folder)
    process = project.spawn("bash", "-eo", "pipefail", "-c", script, env=variables, cwd=project.root)
    return process.communicate(timeout=PATIENCE)[0], process.returncode


def test_it_leaves_the_files_that_the_other_steps_name_and_expands_nothing(project):
    project.add("a b", "true")
    project.add("other", "false")
    assert run_step(project, "--test-dir build\n-R '^a b$|`touch x`'")[1] == 0
    assert {step["with"]["path"] for step in STEPS if "with" in step} == {
        file.name for file in project.root.glob("testberth*")
    }
    assert not (project.root / "x").exists()
    assert run_step(project, "--test-dir build -R ''")[1] == 8


def test_it_keeps_to_its_deadline(project):
    project.workload("hangs", "await:never")
    out, code = run_step(project, "--test-dir build", "2s")
    assert (code, "Interrupted" in out) == (8, True)
