"""Why a test failed, and where the time went."""

import os
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from project import PATIENCE, WORKLOAD, wait_until

PAUSE = 'sleep "$(cat {0}.seconds)"'


def set_seconds(project, **seconds):
    for name, value in seconds.items():
        project.write(f"{name}.seconds", str(value))


def step(project, name, script):
    process = project.spawn(project.program, "step", name, "--", "sh", "-c", script)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == 0


def test_a_failure_has_its_cause_and_its_line_and_users_add_rules(project):
    project.shell("fault", "echo start; echo 'CUDA error: an illegal memory access was encountered'; exit 1")
    project.shell("own", "echo 'pool 3 is dry'; exit 1")
    project.shell("suicide", "kill -9 $$")
    project.write("our.rules", "\ufeffdevice-oom pool [0-9]+ is dry\r\n")
    run = project.run("--rules", "our.rules")
    assert [test["cause"] for test in run.report["tests"]] == ["device-fault", "device-oom", "crash"]
    assert 'fault: device-fault: it printed "CUDA error: an illegal' in run.out


def test_an_earlier_step_is_the_culprit_and_the_running_benchmark_a_victim(project):
    project.shell("benchmark", PAUSE.format("benchmark"))
    project.add("later", "true")
    project.variables["TESTBERTH_JOB"] = "yesterday"
    set_seconds(project, benchmark=2.5)
    step(project, "capture", "echo 1%")
    project.run()
    project.variables["TESTBERTH_JOB"] = "today"
    set_seconds(project, benchmark=600)
    step(project, "capture", "yes 1% | head -n 500000; sleep 2.5")
    run = project.run("--deadline", "5s", "--output-junit", "junit.xml")
    assert (run.code, run.report["complete"]) == (8, False)
    assert run.findings() == [("culprit", "capture"), ("victim", "benchmark"), ("victim", "later")]
    assert "It printed 1 MiB" in run.message("culprit")
    assert "on course to miss" in run.err or "left no time" in run.err
    assert run.report["steps"][0]["output_bytes"] == 1500000
    assert ElementTree.parse(project.folder / "junit.xml").getroot().get("tests") == "2"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_late_test_is_the_culprit_however_the_job_is_ended(project, ending):
    project.shell("late", PAUSE.format("late"))
    project.shell("healthy", "workload mark:pid; " + PAUSE.format("healthy"))
    project.add("last", "true")
    set_seconds(project, late=0, healthy=1)
    project.run()
    set_seconds(project, late=1.5, healthy=600)
    (project.folder / "pid").unlink()
    process = project.start()
    project.pid_in("pid")
    process.send_signal(ending)
    process.wait()
    run = project.run("report")
    assert (run.code, run.findings()) == (8, [("culprit", "late"), ("victim", "healthy"), ("victim", "last")])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_that_is_killed_in_a_step_is_reported_and_not_the_last_one(project, ending):
    project.add("t", "true")
    project.run()
    project.variables["TESTBERTH_JOB"] = "j"
    step(project, "checkout", "true")
    process = project.spawn(project.program, "step", "build", "sleep", "600")
    wait_until(lambda: sum(log.read_text().count("build") for log in project.root.glob("state/jobs/*")) > 1)
    assert project.run("report").findings() == []
    process.send_signal(ending)
    process.wait()
    run = project.run("report")
    assert (run.code, run.findings(), run.report["tests"]) == (8, [("culprit", "build")], [])


def test_a_new_machine_knows_a_steps_usual_time_from_the_history_file(project):
    project.shell("t", PAUSE.format("t"))
    for job, seconds in (("first", 0), ("second", 600)):
        project.variables |= {"TESTBERTH_JOB": job, "TESTBERTH_STATE_DIR": str(project.root / job)}
        set_seconds(project, t=seconds)
        step(project, "build", "sleep 2.5")
        run = project.run("--history", "h", "--deadline", "5.5s")
    assert run.findings() == project.run("report", "--history", "h").findings() == [("culprit", "t")]


def test_of_merged_shards_the_one_that_was_cut_short_has_the_culprit(project):
    project.add("a", "true")
    project.add("b", "true")
    for shard, pause, deadline in ((1, 0, "1h"), (2, 0.5, "0.4s")):
        project.variables["TESTBERTH_JOB"] = str(shard)
        step(project, "build", f"sleep {pause}")
        project.run("--shard", f"{shard}/2", "--deadline", deadline, "--output-journal", f"{shard}.jsonl")
    assert project.run("report", "1.jsonl", "2.jsonl").findings("culprit") == [("culprit", "build")]


def test_a_hang_with_no_timeout_is_named_before_the_deadline(project):
    project.add("quick", "true")
    project.add("hangs", "sleep", "600")
    run = project.run("--deadline", "4s")
    assert "hangs is still running after" in run.err
    assert (run.code, run.findings()) == (8, [("culprit", "hangs")])
    assert run["hangs"]["attempts"][0]["activity"] == "asleep"


def test_a_deadline_that_has_passed_starts_nothing_and_passes_nothing(project):
    project.shell("t", "touch ran")
    run = project.run("--deadline", "0")
    assert (run.code, run.statuses(), (project.folder / "ran").exists()) == (8, {"t": "not-run"}, False)


@pytest.mark.skipif(not shutil.which("eu-stack"), reason="needs elfutils")
def test_a_timeout_has_the_stacks_of_its_whole_tree_and_what_it_was_doing(project):
    project.shell("sleeps", "sleep 600 & wait", TIMEOUT=0.5)
    project.shell("spins", "while :; do :; done", TIMEOUT=0.5)
    run = project.run()
    sleeps, spins = (run[name]["attempts"][0] for name in ("sleeps", "spins"))
    assert (sleeps["activity"], spins["activity"]) == ("asleep", "computing")
    stacks = Path(sleeps["stacks"]).read_text()
    assert (stacks.count("Process "), "nanosleep" in stacks) == (2, True)
    assert "sleeps: timeout: It was asleep, in " in run.out


def test_a_timeout_for_want_of_a_cpu_is_contention_once(project):
    on_one_core = f"taskset -c {min(os.sched_getaffinity(0))}"
    # It finishes only if the hog is not running, which keeps the test free of any measure of speed.
    hog = f"touch hog; for i in 1 2 3; do {on_one_core} timeout 1.5 sh -c 'while :; do :; done' & done; wait; rm hog"
    project.shell("hog", hog)
    project.shell("wide", f"sleep 0.1; {on_one_core} sh -c 'while test -e hog; do :; done'", TIMEOUT=1)
    project.add("hangs", "sleep", "600", TIMEOUT=0.5)
    run = project.run("-j3")
    assert (run.attempts("wide"), run.attempts("hangs")) == (["void", "passed"], ["failed"])
    assert "It waited for a CPU" in run.message("contention")
    assert project.run("-j3").attempts("wide") == ["passed"]


def test_a_pass_on_a_repeat_is_flaky_and_its_rate_is_kept(project):
    project.shell("t", "test -e passes && exit; touch passes; exit 1")
    messages = []
    for is_flaky in (True, False, True):
        if is_flaky:
            (project.folder / "passes").unlink(missing_ok=True)
        run = project.run("--repeat", "until-pass:3")
        assert (run.code, run.findings()) == (0, [("flaky", "t")] if is_flaky else [])
        messages.append(run.out)
    assert "2 of its last 3" in messages[-1]


def test_a_lost_device_is_one_incident_with_one_culprit(project):
    lost = "echo VK_ERROR_DEVICE_LOST; exit 1"
    project.shell("poison", f"workload take:10 await:a await:b; touch lost; {lost}")
    for name in "ab":
        project.shell(name, f"test -e {name} && exit; workload take:10 mark:{name} await:lost; {lost}")
    run = project.run("-j3")
    assert [run.attempts(name)[-1] for name in ("poison", "a", "b")] == ["failed", "passed", "passed"]
    assert (run.findings(), run["poison"]["cause"]) == ([("culprit", "poison")], "device-lost")


@pytest.mark.parametrize("capture", ["pipe", "lines", "pty"])
def test_lines_have_their_times_or_a_note_that_they_were_buffered(project, capture):
    project.shell("t", "{ echo first; workload await:go; sleep 0.8; seq 100 130; } | sed s/^/line:/")
    process = project.start("--capture", capture)
    project.await_event("launched")
    if capture != "pipe":
        wait_until(lambda: any(project.folder.glob("Testing/Temporary/testberth/*/1-t.log")))
    project.write("go", "")
    assert project.finish(process)["t"]["attempts"][0]["output_was_buffered"] == (capture == "pipe")
    lines = project.run("report", "--log", "t").out.splitlines()
    first, second = (float(line[1:9]) for line in lines[:2])
    assert (lines[0][11:], second - first > 0.7) == ("line:first", capture != "pipe")
    assert ("buffered bursts" in lines[-1]) == (capture == "pipe")


def test_a_test_that_cannot_start_does_not_pass_through_stdbuf(project):
    project.write("not-a-program", "")
    project.add("inverted", project.folder / "not-a-program", WILL_FAIL="ON")
    project.add("skips", project.folder / "not-a-program", SKIP_RETURN_CODE=126)
    assert project.run("--capture", "lines").statuses() == {"inverted": "not-run", "skips": "not-run"}


def test_a_flood_keeps_its_head_and_tail_and_its_patterns_see_all(project):
    script = r"echo head; seq 200000; printf 'needle \377\n'; seq 200000; echo 'the error'"
    project.shell("t", script, FAIL_REGULAR_EXPRESSION="needle")
    run = project.run("--log-limit", "64K", "--output-junit", "junit.xml")
    log = run.log("t")
    assert (run.code, run.findings(), len(log) < 66000) == (8, [("flood", "t")], True)
    assert log.startswith("head\n")
    assert log.endswith("the error\n")
    assert "left out]" in log
    assert ElementTree.parse(project.folder / "junit.xml").findtext(".//system-out").endswith("the error\n")


def test_validate_refuses_to_run_without_its_layer(project):
    project.add("t", WORKLOAD, "take:1")
    assert project.run("--validate").code == 0
    project.variables["VK_LAYER_PATH"] = str(project.folder)
    run = project.run("--validate")
    assert (run.code, "vulkan-validationlayers" in run.err) == (1, True)
