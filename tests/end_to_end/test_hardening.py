"""A hostile machine: kills at any moment, a full disk, few descriptors, no output, and a clock that jumps."""

import os
import random
import resource
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from project import PATIENCE, wait_until

KILLS = int(os.environ.get("KILLS", "25"))


def works_in(folder):
    def is_there(process):
        try:
            return (process / "cwd").readlink() == folder
        except OSError:
            return False

    return any(is_there(process) for process in Path("/proc").glob("[0-9]*"))


def in_own_mounts(project, script):
    """Runs the script with `$0` as the program, where it may mount what it likes."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False, capture_output=True).returncode != 0:
        pytest.skip("needs namespaces")
    return project.finish(project.spawn(*unshare, "sh", "-c", script, project.program))


def test_a_kill_at_any_moment_leaves_no_process_and_a_history_and_journal_that_open(project):
    for number in range(3):
        project.shell(f"gpu{number}", "echo taking; setsid sleep 600 >/dev/null 2>&1 & workload take:400")
    for number in range(20):
        project.add(f"quick{number}", "true")
    start = time.monotonic()
    assert project.run("-j4").code == 0
    whole_run = time.monotonic() - start
    moments = random.Random(1)
    for _ in range(KILLS):
        process = project.start("-j4")
        time.sleep(moments.uniform(0, whole_run))
        process.kill()
        process.communicate()
        wait_until(lambda: not works_in(project.folder))
        with sqlite3.connect(project.root / "state/history.db") as history:
            assert history.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        report = project.run("report")
        if report.report:
            assert report.code == (0 if report.report["complete"] else 8), report
        else:  # between its folder and its first event
            assert (
                "before its run began" in report.err or "No such file" in report.err or "not a testberth" in report.err
            )
    run = project.run("-j4")
    assert (run.code, run.err, list((project.root / "ledger").iterdir())) == (0, "", [])


def test_a_full_disk_changes_no_verdict(project):
    project.shell("loud", "seq 100000; echo needle", FAIL_REGULAR_EXPRESSION="needle")
    project.shell("fine", "seq 100000")
    for name in ("state", "ledger"):
        project.variables[f"TESTBERTH_{name.upper()}_DIR"] = str(project.folder / "Testing" / name)
    fill = "mkdir Testing && mount -t tmpfs -o size=8k tmpfs Testing && head -c 8192 /dev/zero > Testing/filler"
    run = in_own_mounts(project, fill + ' && "$0" -j2 --output-json report.json')
    assert (run.code, run.statuses()) == (8, {"loud": "failed", "fine": "passed"})
    assert "No space left" in run.err


def test_a_full_disk_does_not_lose_a_failures_output(project):
    project.shell("fails", "echo the reason; exit 1")
    fill = "mkdir Testing && mount -t tmpfs -o size=8k tmpfs Testing && head -c 8192 /dev/zero > Testing/filler"
    assert "\nthe reason\n" in in_own_mounts(project, fill + ' && "$0" --output-on-failure').out


def test_only_a_kill_that_the_kernel_counted_is_a_lack_of_memory(project):
    project.write("vmstat", "oom_kill 0\n")
    project.shell("neighbour", "touch began; until test -e struck; do sleep 0.01; done; sleep 0.2")
    strike = "until test -e began; do sleep 0.01; done; echo oom_kill 1 > vmstat; touch struck; sh -c 'kill -9 $$'"
    project.shell("victim", f"test -e struck || {{ {strike}; }}")
    project.shell("control", "kill -9 $$", DEPENDS="victim;neighbour")
    own_counter = "mount -t tmpfs tmpfs /sys/fs/cgroup && mount --bind vmstat /proc/vmstat"
    run = in_own_mounts(project, own_counter + ' && "$0" -j2 --output-json report.json')
    assert (run.attempts("victim"), run["victim"]["attempts"][0]["cause"]) == (["void", "passed"], "host-oom")
    assert run["victim"]["attempts"][1]["neighbours"] == []
    assert (run.attempts("control"), run["control"]["cause"]) == (["failed"], "crash")


def test_a_read_only_home_costs_one_warning(project):
    project.add("t", "true")
    del project.variables["TESTBERTH_STATE_DIR"]
    project.variables["HOME"] = str(project.folder / "home")
    run = in_own_mounts(project, 'mkdir home && mount -t tmpfs -o ro tmpfs home && "$0" --output-json report.json')
    assert (run.code, run.err.count("\n"), "Read-only" in run.err) == (0, 1, True)


def test_few_descriptors_slow_a_wide_run_and_fail_nothing(project):
    for number in range(256):
        project.shell(f"t{number}", "echo started; sleep 0.05")
    run = project.run("-j256", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    assert (run.code, run.err.count("\n"), "open files" in run.err) == (0, 1, True)
    assert run.log("t255") == "started\n"


@pytest.mark.parametrize("redirection", [">&-", "> /dev/full"])
def test_with_nowhere_to_print_the_tests_still_run(project, redirection):
    project.shell("t", "sleep 0.1; echo out")
    project.add("fails", "false")
    script = f'{{ "$0" -V --output-json report.json; echo $? >&2; }} {redirection}'
    run = project.finish(project.spawn("sh", "-c", script, project.program))
    assert (run.statuses(), run.err.splitlines()[-1]) == ({"t": "passed", "fails": "failed"}, "8")


@pytest.mark.skipif(not shutil.which("faketime"), reason="needs faketime")
@pytest.mark.parametrize("jump", ["+2d", "-2d"])
def test_a_clock_that_jumps_times_nothing_out(project, jump):
    library = subprocess.check_output(["faketime", "now", "printenv", "LD_PRELOAD"], text=True).strip()
    project.write("clock", "+0")
    project.variables |= {
        "LD_PRELOAD": library,
        "FAKETIME_TIMESTAMP_FILE": str(project.folder / "clock"),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    project.shell("jumps", f"date +%s; echo {jump} > clock; sleep 0.2; date +%s", TIMEOUT=PATIENCE)
    project.add("after", "true")
    run = project.run("--deadline", "1h")
    before, after = map(int, run.log("jumps").split())
    assert (run.code, run.err, abs(after - before) > 86400, 0 < run["jumps"]["seconds"] < PATIENCE) == (
        0,
        "",
        True,
        True,
    )
