"""--deadline bounds what runs outside the tests too: discovery, hooks and steps."""

import json
import time

import pytest

from project import is_alive, wait_until

# One of its processes leaves the session, and one does not heed SIGTERM.
HANGS = "#!/bin/sh\nsetsid sleep 600 & echo $! > {0}/child\ntrap '' TERM\necho $$ > {0}/parent\nwait\nexec sleep 600\n"


@pytest.fixture
def hangs(project):
    """A program that never ends. None of its processes may outlive the test."""
    project.write("hangs", HANGS.format(project.folder))
    (project.folder / "hangs").chmod(0o755)
    yield project.folder / "hangs"
    for pid in (project.pid_in("parent"), project.pid_in("child")):
        wait_until(lambda pid=pid: not is_alive(pid))


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("execute_process(COMMAND {})", "; it was waiting for sleep 600"),
        ("discover_tests(COMMAND {} DISCOVERY_MATCH .+ TEST_NAME x DISCOVERY_PROPERTIES TIMEOUT 0)", "hangs did not"),
    ],
)
def test_discovery_is_ended_and_the_reports_are_written(project, hangs, script, words):
    project.write("CTestTestfile.cmake", script.format(hangs))
    run = project.run("--deadline", "3s", "--output-junit", "junit.xml")
    assert (run.code, run.report["complete"], run.report["tests"]) == (8, False, []), run
    assert run.err.startswith("testberth: error: test discovery ran into the deadline: ")
    assert words in run.err
    assert (project.folder / "junit.xml").exists()


def test_a_listing_that_cmake_gave_up_on_is_explained_as_a_timeout(project):
    project.write("log", "  Error running test executable.\n    Result: Process terminated due to timeout\n")
    assert json.loads(project.run("explain", "--json", "log").out)["causes"][0]["cause"] == "timeout"


def test_the_listings_of_split_share_the_time(project, hangs):
    for name in "abc":
        project.add(name, hangs, TESTBERTH_SPLIT="ON")
    run = project.run("--deadline", "3s")
    assert (run.code, set(run.statuses().values())) == (8, {"not-run"})
    assert f"test a is not split: {hangs} did not end within" in run.err


@pytest.mark.parametrize(("hook", "status"), [("PRE", "not-run"), ("POST", "passed")])
def test_a_hook_is_ended(project, hangs, hook, status):
    project.add("t", "true")
    project.write("CTestCustom.cmake", f"set(CTEST_CUSTOM_{hook}_TEST {hangs})")
    run = project.run("--deadline", "4s")
    assert (run.code, run["t"]["status"]) == (8, status)
    assert f"'{hangs}' in {project.folder}/CTestCustom.cmake ran into the deadline" in run.err


def test_a_hook_that_has_closed_its_output_is_ended(project, hangs):
    project.add("t", "true")
    project.write("CTestCustom.cmake", f"set(CTEST_CUSTOM_PRE_TEST \"sh -c 'exec {hangs} >&- 2>&-'\")")
    run = project.run("--deadline", "2s")
    assert (run.code, "ran into the deadline" in run.err) == (8, True)


def test_a_step_is_ended_and_its_job_shows_it(project, hangs):
    project.variables["TESTBERTH_JOB"] = "job"
    assert project.run("step", "--deadline", "1h", "quick", "--", "sh", "-c", "exit 3").code == 3
    project.variables["TESTBERTH_DEADLINE"] = "4s"
    run = project.run("step", "build", "--", hangs)
    assert (run.code, "error: the deadline of 4.0s ended the step build after" in run.err) == (124, True), run

    # The deadline counts from the job's first step.
    run = project.run("step", "late", "--", "touch", "ran")
    assert (run.code, run.err) == (124, "testberth: error: the deadline left no time for the step late\n")
    assert not (project.folder / "ran").exists()
    report = project.run("report")
    steps = [(step["name"], step["exit_code"]) for step in report.report["steps"]]
    assert (steps, report.findings()) == ([("quick", 3), ("build", 124), ("late", 124)], [("culprit", "build")])


def test_a_step_gets_sigterm_first(project):
    script = "trap 'echo bye; exit 0' TERM; sleep 600 & wait"
    run = project.run("step", "s", "--deadline=3s", "--", "sh", "-c", script)
    assert (run.code, run.out) == (124, "bye\n")


def test_a_run_inside_a_step_ends_in_good_order_before_the_step_does(project):
    project.add("setup", "true", FIXTURES_SETUP="f")
    project.add("t", "sleep", 600, FIXTURES_REQUIRED="f")
    project.add("cleanup", "true", FIXTURES_CLEANUP="f")
    project.variables |= {"TESTBERTH_JOB": "job", "TESTBERTH_DEADLINE": "10m"}

    # The job began so long ago that its margin of 30 s begins in 4 s.
    project.run("step", "first", "--", "true")
    (log,) = (project.root / "state/jobs").iterdir()
    log.write_text(json.dumps({"name": "first", "start": time.time() - 566, "has_ended": True}))
    run = project.run("step", "tests", "--", project.program)
    assert (run.code, run["t"]["cause"], run["cleanup"]["status"]) == (8, "interrupted", "passed")
