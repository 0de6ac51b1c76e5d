"""`testberth | head` stops in good order, and no other closed pipe stops a run."""

import os
import signal

from project import PATIENCE, is_alive


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "w")


def test_a_run_stops_in_good_order_when_its_reader_has_gone(project):
    project.add("setup", "true", FIXTURES_SETUP="f")
    project.shell("long", "echo $$ > pid; exec sleep 600", FIXTURES_REQUIRED="f")
    project.add("later", "true", DEPENDS="long")
    project.add("cleanup", "true", FIXTURES_CLEANUP="f")
    reader, writer = os.pipe()
    process = project.start("--output-journal", "journal", stdout=writer)
    os.close(writer)
    pid = project.pid_in("pid")
    os.close(reader)
    run = project.finish(process)
    assert (run.code, run.report["complete"], is_alive(pid)) == (-signal.SIGPIPE, False, False)
    assert run.statuses() == {"setup": "passed", "long": "failed", "later": "not-run", "cleanup": "passed"}
    assert run["long"]["cause"] == "interrupted"
    assert '"event":"run-ended"' in (project.folder / "journal").read_text()


def test_a_run_that_never_had_a_reader_starts_nothing(project):
    project.add("t", "true")
    with closed_pipe() as output:
        run = project.run(stdout=output)
    assert (run.code, run.statuses()) == (-signal.SIGPIPE, {"t": "not-run"})


def test_a_quiet_run_needs_no_reader(project):
    project.add("t", "sleep", 0.2)
    with closed_pipe() as output:
        assert project.run("-Q", stdout=output).code == 0


def test_a_closed_standard_error_does_not_stop_a_run(project):
    project.add("warned-of", "sleep", 0.2, FAIL_REGULAR_EXPRESSION="a+?")
    with closed_pipe() as errors:
        assert project.run(stderr=errors).code == 0


def test_a_wrapper_ends_as_its_command_does(project):
    for wrapper in (["exec"], ["step", "s"]):
        with closed_pipe() as output:
            process = project.start(*wrapper, "--", "sh", "-c", "sleep 0.2; exit 3", stdout=output)
        assert process.wait(PATIENCE) == 3
