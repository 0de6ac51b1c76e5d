"""Process trees: what they take, how they end, and what they leave."""

import fcntl
import os
import resource
import signal
import termios
from pathlib import Path

import pytest

from project import is_alive, wait_until
from stand_in import MIB

# It leaves the test's session, process group, environment and pipe, and ignores the gentle signal.
# Its id is renamed into place, so that whoever waits for the file never finds it empty.
DAEMON = "(env -i setsid sh -c 'trap \"\" TERM; echo $$ > id; mv id daemon; exec sleep 600' >/dev/null 2>&1 &)"


@pytest.mark.parametrize(
    ("script", "mib"),
    [
        ("true", 0),
        ("workload host:200", 200),
        ("workload host:100 mark:a await:b & workload await:a host:100 sleep:1 mark:b; wait", 200),
        ("workload host:200 fork fork sleep:1", 200),
    ],
)
def test_host_memory_is_the_peak_of_the_whole_tree(project, script, mib):
    project.shell("t", script)
    assert mib * MIB < project.run()["t"]["host_bytes"] < (mib + 30) * MIB


def test_a_timeout_is_gentle_first_and_then_leaves_nothing(project):
    project.shell("t", f"{DAEMON}; trap 'echo tidied; exit 0' TERM; sleep 600 & wait", TIMEOUT=1)
    run = project.run()
    assert (run.code, run["t"]["cause"], run.log("t")) == (8, "timeout", "tidied\n")
    assert not is_alive(project.pid_in("daemon"))


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_in_good_order_with_a_report(project, interrupt):
    project.add("done", "true")
    project.shell("running", "trap 'echo tidied; exit 0' TERM; sleep 600 & echo $! > pid; wait")
    project.add("queued", "true")
    process = project.start()
    sleeper = project.pid_in("pid")
    process.send_signal(interrupt)
    run = project.finish(process)
    assert (run.code, run.report["complete"], run.log("running")) == (-interrupt, False, "tidied\n")
    verdicts = [(test["status"], test["cause"]) for test in run.report["tests"]]
    assert verdicts == [("passed", None), ("failed", "interrupted"), ("not-run", "interrupted")]
    assert not is_alive(sleeper)


def test_sigkill_leaves_no_process_and_a_run_that_can_be_reported(project):
    project.add("done", "true")
    project.shell("running", f"{DAEMON}; workload take:100 mark:pid await:never")
    process = project.start(start_new_session=True)
    doomed = [project.pid_in("daemon"), project.pid_in("pid")]
    doomed += map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not any(is_alive(pid) for pid in doomed))

    run = project.run("report")
    assert (run.code, run.report["complete"]) == (8, False)
    assert (run["done"]["status"], run["running"]["cause"]) == ("passed", "interrupted")


def test_a_test_that_kills_its_parent_fails_alone_and_leaves_nothing(project):
    project.shell("rude", f"{DAEMON}; workload await:daemon; kill -9 $PPID; sleep 600")
    project.shell("group", "kill 0")
    project.add("next", "true")
    run = project.run()
    assert [test["cause"] for test in run.report["tests"]] == ["crash", "crash", None]
    assert not is_alive(project.pid_in("daemon"))


def test_a_leftover_serves_later_tests_and_ends_with_the_run(project):
    project.shell("starts", "sleep 600 & echo $! > pid", TIMEOUT=60)
    project.shell("uses", "kill -0 $(cat pid)")
    run = project.run()
    assert (run.code, run.findings()) == (0, [("leak", "starts")])
    assert "It left sleep running" in run.message()
    assert not is_alive(project.pid_in("pid"))


def test_a_leftover_is_ended_when_another_test_needs_its_gpu_memory(project):
    project.shell("leaks", "workload take:700 mark:pid await:never & workload await:pid")
    project.shell("next", "workload take:700")
    run = project.run()
    assert (run.code, run.findings(), project.gpu.refusals()) == (0, [("leak", "leaks")], 0)


def test_a_leftover_that_holds_gpu_memory_for_a_dependant_stays(project):
    project.shell("starts", "workload take:700 mark:pid await:never & workload await:pid")
    project.shell("uses", "sleep 0.3; kill -0 $(cat pid)", DEPENDS="starts")
    assert project.run("-j2").code == 0


def test_a_fixtures_server_keeps_its_lease_until_after_the_cleanup(project):
    project.shell("setup", "workload take:600 mark:pid await:never & workload await:pid", FIXTURES_SETUP="server")
    project.shell("user", "kill -0 $(cat pid)", FIXTURES_REQUIRED="server")
    project.shell("cleanup", "kill -0 $(cat pid)", FIXTURES_CLEANUP="server")
    project.workload("large", "await:pid take:700")
    run = project.run("-j4")
    assert (run.code, run.findings(), project.gpu.refusals()) == (0, [], 0), run
    assert run["large"]["attempts"][-1]["start"] > run["cleanup"]["attempts"][0]["start"]


def test_a_servers_later_memory_counts_for_its_setup(project):
    project.shell("setup", "workload await:go take:600 mark:ready await:never &", FIXTURES_SETUP="server")
    project.workload("user", "mark:go await:ready", FIXTURES_REQUIRED="server")
    assert project.run()["setup"]["gpu_bytes"] == 600 * MIB


def test_a_timeout_holds_even_if_the_runner_was_stopped(project):
    project.workload("t", "mark:pid sleep:1.5", TIMEOUT=1)
    process = project.start()
    pid = project.pid_in("pid")
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: not is_alive(pid))
    process.send_signal(signal.SIGCONT)
    assert project.finish(process)["t"]["cause"] == "timeout"


def test_a_reader_that_does_not_read_cannot_keep_a_signal_from_ending_the_run(project):
    project.shell("t", "echo $$ > pid; exec yes")
    process = project.start("-V")
    pid = project.pid_in("pid")
    wait_until(lambda: fcntl.ioctl(process.stdout, termios.FIONREAD, b"1234") != bytes(4))
    wait_until(lambda: process.terminate() or process.poll() is not None)
    assert not is_alive(pid)
    assert (project.folder / "report.json").exists()


def test_what_a_child_prints_late_still_fails_the_test(project):
    project.shell("t", "(sleep 1; echo broken) &", FAIL_REGULAR_EXPRESSION="broken")
    assert project.run()["t"]["status"] == "failed"


def test_a_child_that_holds_the_pipe_does_not_turn_a_pass_into_a_timeout(project):
    project.shell("decided", "sleep 600 & echo ok", PASS_REGULAR_EXPRESSION="ok")
    project.shell("open", "sleep 600 &", FAIL_REGULAR_EXPRESSION="broken", TIMEOUT=1)
    assert project.run().code == 0


def test_output_goes_to_disk_and_patterns_see_all_of_it(project):
    size = 200 * MIB
    line = "x" * 1023 + "\n"
    script = f"echo first; yes {line.strip()} | head -c {size}; echo last > /dev/stdout"
    runners_peak = "grep VmHWM /proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/status"
    project.shell("before", runners_peak)
    project.shell("flood", script, PASS_REGULAR_EXPRESSION="^first.*last")
    project.shell("after", runners_peak)
    project.variables["ASAN_OPTIONS"] = "quarantine_size_mb=1"
    run = project.run()
    log = Path(run["flood"]["attempts"][0]["log"])
    assert (run.code, run["flood"]["attempts"][0]["output_bytes"]) == (0, size + len("first\nlast\n"))
    assert log.read_text().startswith(f"first\n{line}")
    assert log.read_text().endswith(f"{line}last\n")
    before, after = (int(run.log(name).split()[1]) * 1024 for name in ("before", "after"))
    assert after - before < size / 2
    log.unlink()


def test_a_test_inherits_input_descriptors_and_limits_as_under_ctest(project):
    project.write("input", "typed\n")
    with (project.folder / "input").open() as given, (project.folder / "extra").open("w") as extra:
        script = f"cat; echo kept > /dev/fd/{extra.fileno()}; ulimit -n; grep -E 'SigIgn|SigBlk' /proc/self/status"
        project.shell("t", script)
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        run = project.run(
            stdin=given,
            pass_fds=[extra.fileno()],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard)),
        )
    typed, limit, _, blocked, _, ignored = run.log("t").split()
    assert (typed, limit, int(blocked, 16), int(ignored, 16) & 0x7FFFFFFF) == ("typed", "100", 0, 0)
    assert (project.folder / "extra").read_text() == "kept\n"
