"""Several runs on one machine."""

import json
import os
import shutil
import signal

import pytest

from project import WORKLOAD, is_alive, wait_until


def status(project):
    process = project.spawn(project.program, "status", "--json")
    return json.loads(process.communicate()[0])


def await_state(project, name, state):
    def is_so():
        return any(
            (lease["name"], lease["state"]) == (name, state)
            for pool in status(project)["pools"]
            for lease in pool["leases"]
        )

    wait_until(is_so)


def hold_gpu(project, mib, *arguments, **properties):
    """Starts a run whose test keeps this much until the file `go` is there."""
    project.workload("holder", f"take:{mib} mark:pid await:go", **properties)
    process = project.start(*arguments)
    project.pid_in("pid")
    return process


def test_three_first_runs_share_a_gpu_and_the_driver_refuses_nothing(make_project):
    jobs = [make_project(name) for name in "abc"]
    for job in jobs:
        job.workload("large", "take:300 sleep:0.1 take:300 sleep:0.1")
        job.workload("small", "take:150 sleep:0.1")
    for _ in range(2):
        runs = [job.finish(process) for job, process in [(job, job.start("-j2")) for job in jobs]]
        assert [run.code for run in runs] == [0, 0, 0]
        assert jobs[0].gpu.refusals() == 0
    assert not list((jobs[0].root / "ledger").iterdir())


def test_a_deadlock_between_jobs_costs_the_younger_its_attempt(make_project):
    older, younger = make_project("older"), make_project("younger")
    older.workload("t", f"take:400 mark:pid await:{younger.folder}/pid take:400")
    younger.workload("t", "take:400 mark:pid take:400")
    first = older.start()
    older.pid_in("pid")
    assert younger.run().attempts("t") == ["evicted", "passed"]
    assert (older.finish(first).attempts("t"), older.gpu.refusals()) == (["passed"], 0)


def test_status_tells_who_holds_and_who_awaits_as_plain_text(make_project):
    first, second = make_project("first"), make_project("second")
    first.variables["TESTBERTH_JOB"] = "\x1b[31mnightly"
    holder = hold_gpu(first, 600)
    second.workload("waiter", "take:600")
    waiter = second.start()
    await_state(second, "waiter", "held")
    leases = {lease["name"]: lease for lease in status(second)["pools"][1]["leases"]}
    assert leases["holder"]["reserved_bytes"] >= 600 << 20 <= leases["waiter"]["wanted_bytes"]
    text = second.spawn(second.program, "status").communicate()[0]
    assert "nightly" in text
    assert "awaits 6" in text
    assert "\x1b" not in text
    first.write("go", "")
    run = second.finish(waiter)
    assert (first.finish(holder).code, run.code) == (0, 0)
    assert run["waiter"]["attempts"][0]["neighbours_in_other_jobs"][0].startswith("holder (job ")


def test_a_killed_jobs_lease_lapses(make_project):
    first, second = make_project("first"), make_project("second")
    holder = hold_gpu(first, 600)
    second.workload("waiter", "take:600")
    waiter = second.start("--hold-limit", "1h")
    await_state(second, "waiter", "held")
    holder.kill()
    assert (second.finish(waiter).code, second.gpu.refusals()) == (0, 0)
    assert not is_alive(first.pid_in("pid"))


@pytest.mark.parametrize("is_stopped", [True, False])
def test_a_stopped_or_hung_job_blocks_only_what_it_holds_and_is_named(make_project, is_stopped):
    first, second = make_project("first"), make_project("second")
    holder = hold_gpu(first, 600)
    if is_stopped:
        holder.send_signal(signal.SIGSTOP)
    second.workload("fits", "take:200")
    second.workload("does_not", "take:600")
    run = second.run("--hold-limit", "0.5")
    assert run.statuses() == {"fits": "passed", "does_not": "failed"}
    assert "holder (" in run.message("refused")


def test_an_exclusive_test_has_its_gpu_to_itself_across_jobs(make_project):
    first, second = make_project("first"), make_project("second")
    holder = hold_gpu(first, 10)
    second.workload("timing", "take:10 mark:pid await:go", TESTBERTH_EXCLUSIVE="ON")
    exclusive = second.start()
    await_state(second, "timing", "queued")
    first.write("go", "")
    first.finish(holder)
    second.pid_in("pid")
    third = make_project("third")
    third.workload("late", "take:10")
    late = third.start()
    await_state(third, "late", "held")
    second.write("go", "")
    assert (second.finish(exclusive).code, third.finish(late).code) == (0, 0)


def test_a_resource_lock_holds_within_a_build_tree_only(make_project):
    tree, other = make_project("tree"), make_project("other")
    tree.shell("first", "mkdir busy; workload mark:pid await:go; rmdir busy", RESOURCE_LOCK="db")
    tree.shell("second", "mkdir busy", RESOURCE_LOCK="db")
    other.add("elsewhere", "true", RESOURCE_LOCK="db")
    first = tree.spawn(tree.program, "-R", "first")
    tree.pid_in("pid")
    assert other.run().code == 0
    second = tree.start("-R", "second")
    await_state(tree, "second", "queued")
    tree.write("go", "")
    assert (tree.finish(second).code, first.wait()) == (0, 0)


def test_a_failure_beside_another_job_is_run_again_once_and_names_it(make_project):
    first, second = make_project("first"), make_project("second")
    hold_gpu(first, 200)
    second.shell("crowded", "test -e again && exit; touch again; echo CUDA error: out of memory; exit 1")
    second.shell("broken", "echo CUDA error: out of memory; exit 1")
    run = second.run("--hold-limit", "0.3")
    assert (run.attempts("crowded"), run.attempts("broken")) == (["void", "passed"], ["void", "failed"])
    assert all("Other jobs ran holder (" in finding["message"] for finding in run.report["findings"])
    assert run["broken"]["attempts"][1]["not_rerun"] == "rerun-already"


def test_rubbish_in_the_ledger_and_a_cleaner_do_no_harm(make_project):
    first, second = make_project("first"), make_project("second")
    ledger = first.root / "ledger"
    holder = hold_gpu(first, 600)
    shutil.rmtree(ledger)
    await_state(second, "holder", "running")
    first.write("precious", "kept")
    (ledger / "1.run").symlink_to(first.folder / "precious")
    (ledger / "2.run").write_bytes(os.urandom(999))
    (ledger / "3.run").mkdir()
    os.mkfifo(ledger / "4.run")
    second.workload("t", "take:200")
    run = second.run()
    assert (run.code, run.err, (first.folder / "precious").read_text()) == (0, "", "kept")
    first.write("go", "")
    assert first.finish(holder).err == ""


def test_a_nested_run_draws_on_its_parents_lease(project):
    project.workload("t", "take:700")
    project.run()
    command = [project.program, "--hold-limit", "1h", "--output-json", "report.json"]
    outer = project.spawn(project.program, "exec", "--gpu-memory", "900M", "--exclusive", "--", *command)
    run = project.finish(outer)
    (attempt,) = run["t"]["attempts"]
    assert (run.code, attempt["held_seconds"], attempt["neighbours_in_other_jobs"]) == (0, 0, [])


def test_commands_inside_tests_neither_wait_for_their_parents_nor_count_twice(project):
    for name in "ab":
        inner = [project.program, "exec", "--name", name, "--", WORKLOAD, "take:400", f"mark:{name}", "await:go"]
        project.add(name, *inner, TESTBERTH_GPU_MEMORY="480M")
    process = project.start("-j2", "--hold-limit", "1h")
    project.pid_in("a"), project.pid_in("b")
    assert 900 << 20 < status(project)["pools"][1]["reserved_bytes"] <= 1000 << 20
    project.write("go", "")
    assert (project.finish(process).code, project.gpu.refusals()) == (0, 0)


def test_a_run_whose_page_was_removed_does_not_wait_for_itself(project):
    project.workload("t", "take:500 mark:pid await:go take:200")
    process = project.start("--hold-limit", "1h")
    project.pid_in("pid")
    for page in (project.root / "ledger").iterdir():
        page.unlink()
    await_state(project, "t", "running")
    project.write("go", "")
    assert project.finish(process)["t"]["attempts"][0]["held_seconds"] == 0


def test_a_command_that_only_prints_is_waited_for_and_a_hung_exclusive_one_is_not(project):
    script = "workload take:700 mark:pid await:go & for i in $(seq 40); do echo; sleep 0.1; done; touch go; wait"
    project.spawn(project.program, "exec", "sh", "-c", script)
    project.pid_in("pid")
    project.workload("t", "take:500")
    assert (project.run("--hold-limit", "0.5").code, project.gpu.refusals()) == (0, 0)
    project.spawn(project.program, "exec", "--exclusive", WORKLOAD, "take:10", "mark:hung", "await:never")
    project.pid_in("hung")
    assert project.run("--hold-limit", "0.5").code == 0


def test_two_fixtures_that_are_known_not_to_fit_together_take_turns(make_project):
    jobs = [make_project(name) for name in "ab"]
    for job in jobs:
        start = "rm -f pid; workload take:300 mark:pid await:never >/dev/null 2>&1 & workload await:pid"
        job.shell("server", start, FIXTURES_SETUP="f")
        job.workload("client", "take:400", FIXTURES_REQUIRED="f")
        job.run()
    runs = [job.finish(process) for job, process in [(job, job.start()) for job in jobs]]
    assert ([run.code for run in runs], jobs[0].gpu.refusals()) == ([0, 0], 0)
