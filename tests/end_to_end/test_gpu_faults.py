"""Failures that only some GPUs show: missing barriers, long waits and lost devices."""

import pytest

LOST = "echo VK_ERROR_DEVICE_LOST; exit 1"


def trials(run, name):
    return [(one["status"], one["devices"][0][-1], one["with_barriers"]) for one in run[name]["attempts"]]


@pytest.fixture
def two_kinds(project):
    """The second GPU lets commands overlap."""
    project.gpu.others = (900,)
    project.gpu.quirks = ("last-overlaps",)
    return project


def test_a_test_that_fails_on_one_gpu_for_want_of_a_barrier_stays_failed(two_kinds):
    two_kinds.workload("race", "race")
    two_kinds.workload("fine", "take:1")
    two_kinds.workload("broken", "take:1 fail:always")
    two_kinds.add("cpu", "true")
    run = two_kinds.run("--each-gpu")
    assert trials(run, "race") == [
        ("passed", "0", False),
        ("failed", "1", False),
        ("passed", "1", True),
        ("failed", "1", False),
    ]
    assert [run.attempts(name) for name in ("fine", "broken", "cpu")] == [["passed"] * 2, ["failed"] * 2, ["passed"]]
    assert (run.code, run["race"]["status"]) == (8, "failed")
    assert run.findings() == [("missing-barrier", "race"), ("device-specific", "race")]
    assert run.out.count("***Failed") == 2
    assert two_kinds.run("report").report["tests"] == run.report["tests"]


def test_a_failure_on_the_first_gpu_is_not_undone_by_a_pass_on_the_last(two_kinds):
    two_kinds.shell("picky", "workload take:1 list | grep -q 'GPU 1'")
    run = two_kinds.run("--each-gpu", "--output-junit", "junit.xml")
    assert trials(run, "picky") == [("failed", "0", False), ("passed", "1", False), ("failed", "0", True)]
    assert (run.code, run.statuses(), run.findings()) == (8, {"picky": "failed"}, [("device-specific", "picky")])
    assert 'status="fail"' in (two_kinds.folder / "junit.xml").read_text()


def test_barriers_are_tried_for_any_failing_vulkan_test_and_luck_is_no_barrier(project):
    project.gpu.quirks = ("last-overlaps",)
    project.workload("race", "race")
    project.workload("broken", "take:1 fail:always")
    project.shell("lucky", "workload take:1; test -e once || ! touch once")
    run = project.run("--try-barriers")
    assert set(run.statuses().values()) == {"failed"}
    assert run.findings() == [("missing-barrier", "race"), ("flaky", "lucky")]
    assert "--try-barriers" in project.run().out


def test_validation_reports_a_hazard_and_changes_no_verdict(project):
    project.workload("race", "race")
    project.workload("clean", "take:1 close")
    run = project.run("--validate")
    assert (run.code, run.findings()) == (0, [("validation", "race")])
    assert "SYNC-HAZARD-WRITE-AFTER-WRITE" in run.message()


def test_one_long_wait_is_a_watchdog_finding_and_many_short_ones_are_not(project):
    project.workload("long", "wait:2.1")
    project.workload("short", "wait:0.7 wait:0.7 wait:0.7")
    project.workload("hangs", "wait:600", TIMEOUT=4)
    run = project.run("-j3", "-E", "hangs")
    assert (run.code, run.findings()) == (0, [("watchdog", "long")])
    assert "Windows" in run.message()
    run = project.run("-R", "hangs")
    assert (run["hangs"]["attempts"][0]["activity"], run.findings()) == ("waiting-on-gpu", [("watchdog", "hangs")])


def test_a_gpu_that_stays_dead_is_retired_and_its_tests_move(project):
    project.gpu.others = (900,)
    dead = project.gpu.fault_file(0)
    project.shell("poison", f"workload take:10; echo dead > {dead}; {LOST}")
    journal = "Testing/Temporary/testberth/1/journal.jsonl"
    project.shell("later", f"workload take:10 && until grep -q '\"retire\"' {journal}; do sleep 0.05; done")
    run = project.run("--hold-limit", "0.1")
    assert (run.statuses(), trials(run, "later")) == ({"poison": "failed", "later": "passed"}, [("passed", "1", False)])
    assert "was retired" in run.message("culprit")


def test_tests_that_skip_because_their_gpu_died_do_not_make_a_green_run(project):
    dead = project.gpu.fault_file(0)
    for name, other in ("ab", "ba"):
        script = f"test -e {dead} && exit 77; workload take:10 mark:{name} await:{other}; echo dead > {dead}; {LOST}"
        project.shell(name, script, SKIP_RETURN_CODE=77)
    run = project.run("-j2", "--hold-limit", "0.1")
    assert (run.code, set(run.statuses().values())) == (8, {"skipped"})


def test_a_skip_on_one_gpu_does_not_keep_a_test_from_the_others(two_kinds):
    two_kinds.shell("picky", "workload take:1 list | grep -q 'GPU 0' && exit 77; exit 1", SKIP_RETURN_CODE=77)
    two_kinds.shell("pair", "test $(workload list | wc -l) = 2 || exit 77", SKIP_RETURN_CODE=77)
    two_kinds.run()
    for _ in range(2):
        assert two_kinds.run("--each-gpu").statuses() == {"picky": "failed", "pair": "passed"}


def test_a_budget_holds_on_each_gpu(two_kinds):
    two_kinds.shell("t", "workload take:1 list | grep -q 'GPU 0' || workload take:300")
    two_kinds.write("testberth.toml", "[[budgets]]\ntests = 'name(t)'\ngpu-memory = '100MiB'")
    run = two_kinds.run("--each-gpu")
    assert (run.code, run.findings("over-budget")) == (8, [("over-budget", "t")])


def test_a_failed_trial_stands_when_the_run_is_cut_short(two_kinds):
    two_kinds.shell("t", "test -e once && workload mark:pid await:never; touch once; exit 1")
    process = two_kinds.start("--each-gpu")
    two_kinds.pid_in("pid")
    process.kill()
    run = two_kinds.run("report")
    assert (run["t"]["cause"], run.findings("victim")) == ("test", [])
