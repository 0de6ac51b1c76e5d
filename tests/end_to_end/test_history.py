"""What one run teaches the next."""

import shutil
import sqlite3
from pathlib import Path

from stand_in import MIB

SAMPLES = Path(__file__).parents[1] / "samples"


def name_project(project, name="geo", build_type="Release"):
    project.write("CMakeCache.txt", f"CMAKE_PROJECT_NAME:STATIC={name}\nCMAKE_BUILD_TYPE:STRING={build_type}\n")


def test_growth_is_found_in_a_new_build_folder_with_another_command_line(make_project):
    old, new = make_project("old"), make_project("new")
    for project, size in ((old, 100), (new, 400)):
        name_project(project)
        project.workload("t", f"take:{size}")
    assert old.run().findings() == []
    shutil.rmtree(old.folder)
    run = new.run()
    assert (run.code, run.findings()) == (0, [("grew", "t")])
    assert "from 100 MiB to 400 MiB" in run.message()
    assert new.run().findings() == []


def test_host_memory_grows_too(project):
    project.workload("t", "host:20")
    project.run()
    project.workload("t", "host:200")
    assert "host memory grew" in project.run().message()


def test_another_project_configuration_or_kind_of_device_is_not_compared(project):
    name_project(project)
    project.workload("t", "take:100")
    project.run()
    project.workload("t", "take:400")
    assert project.run("-C", "Debug").findings() == []
    name_project(project, "other")
    assert project.run().findings() == []
    name_project(project)
    project.gpu.mib = 4000
    assert project.run().findings() == []


def test_a_failed_attempt_is_no_baseline(project):
    project.workload("t", "take:100 fail:early")
    project.run()
    project.workload("t", "take:400")
    assert project.run().findings() == []


def test_runs_at_once_lose_nothing(project):
    for i in range(20):
        project.add(f"t{i}", "true")
    runs = [project.spawn(project.program, "-j2") for _ in range(4)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 4
    with sqlite3.connect(project.root / "state/history.db") as history:
        assert history.execute("SELECT count(*) FROM samples").fetchone() == (80,)


def test_the_default_place_is_the_xdg_state_folder(project):
    del project.variables["TESTBERTH_STATE_DIR"]
    project.variables["HOME"] = str(project.root)
    project.add("t", "true")
    project.run()
    assert (project.root / ".local/state/testberth/history.db").exists()


def test_a_corrupt_history_is_set_aside(project):
    state = project.root / "state"
    state.mkdir()
    (state / "history.db").write_text("not a database, but somebody's all the same")
    project.add("t", "true")
    run = project.run()
    assert (run.code, run.err.count("\n")) == (0, 1)
    (aside,) = state.glob("history.db.corrupt-*")
    assert aside.name in run.err
    assert aside.read_text() == "not a database, but somebody's all the same"
    assert project.run().err == ""


def test_an_unusable_history_and_ledger_cost_a_warning_each(project):
    (project.root / "state").write_text("a file")
    (project.root / "ledger").write_text("a file")
    project.add("t", "true")
    run = project.run()
    assert (run.code, run.err.count("\n")) == (0, 2)
    assert "cannot use the history" in run.err
    assert "cannot open the ledger" in run.err


def test_a_history_of_format_1_is_read(project):
    (project.root / "state").mkdir()
    with sqlite3.connect(project.root / "state/history.db") as history:
        history.executescript((SAMPLES / "history-1.sql").read_text())
    name_project(project)
    project.workload("older", "take:900")
    run = project.run()
    assert (run.err, run["older"]["gpu_bytes"]) == ("", 900 * MIB)
    assert "from 700 MiB to 900 MiB" in run.message()
