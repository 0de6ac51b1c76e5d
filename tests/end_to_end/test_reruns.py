"""When a rerun may decide (docs/reruns.md). Each flaky test here fails once, so a rerun would turn it green."""

import pytest

from gpu_runs import cuda, only_nvml

OOM = "CUDA error: out of memory"


def once(failure):
    return f"test -e again && exit; touch again; {failure}"


def add_hog(project):
    project.workload("hog", "take:600 mark:taken await:release")


def run_until_held(project, *arguments):
    process = project.start("-j2", *arguments)
    project.await_event("hold")
    project.write("release", "")
    return project.finish(process)


def beside_cuda_hog(project, script, *arguments, **properties):
    """The hog is on the GPU from before the script starts until it has ended."""
    only_nvml(project)
    cuda(project, "hog", "await:began take:600 sleep:0.2 mark:taken await:release")
    project.shell("t", f"workload mark:began await:taken; ({script}); code=$?; touch release; exit $code", **properties)
    return project.run("-j2", *arguments)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [("exit 1", "test"), ("kill -SEGV $$", "crash"), ("sleep 600", "timeout"), ("timeout 1 sleep 600", "test")],
)
def test_a_failure_after_a_hold_stands(project, failure, cause):
    add_hog(project)
    project.shell("flaky", f"workload await:taken take:600; {once(failure)}", TIMEOUT=4 if cause == "timeout" else 60)
    run = run_until_held(project)
    assert (run.code, run.attempts("flaky"), run["flaky"]["cause"]) == (8, ["failed"], cause)
    assert run["flaky"]["attempts"][0]["held_seconds"] > 0


def test_words_count_only_if_others_held_that_memory(project):
    project.shell("idle", "workload await:again sleep:0.2")
    project.shell("flaky", once("echo \"terminate called after throwing an instance of 'std::bad_alloc'\"; exit 1"))
    run = project.run("-j2")
    assert (run.attempts("flaky"), run["flaky"]["attempts"][0]["not_rerun"]) == (["failed"], "no-lack")
    assert run.findings() == []


@pytest.mark.parametrize(
    "words",
    [
        OOM,
        "failed to create cublas handle: CUBLAS_STATUS_NOT_INITIALIZED",
        "cudnnCreate(): CUDNN_STATUS_INTERNAL_ERROR",
    ],
)
def test_a_void_attempt_names_its_evidence_and_the_lack(project, words):
    run = beside_cuda_hog(project, f"cuda_workload take:600 >/dev/null || {{ echo '{words}'; exit 1; }}")
    void = run["t"]["attempts"][0]
    assert (run.code, run.attempts("t"), void["evidence"]) == (0, ["void", "passed"], f'it printed "{words}"')
    assert void["lack"] == "others held up to 700 MiB of the 1000 MiB of Stand-in GPU"


@pytest.mark.parametrize(
    ("earlier", "properties"),
    [("echo '[  FAILED  ] A.b (1 ms)'", {}), ("echo MISMATCH; sleep 0.5", {"FAIL_REGULAR_EXPRESSION": "MISMATCH"})],
)
def test_a_failure_that_was_printed_before_the_lack_stands(project, earlier, properties):
    run = beside_cuda_hog(project, once(f"{earlier}; cuda_workload take:600"), **properties)
    assert (run.code, run.attempts("t"), run["t"]["attempts"][0]["not_rerun"]) == (8, ["failed"], "failed-before")
    assert "it had failed before that" in run.message("crowded-out")


def test_a_test_that_has_printed_a_failure_is_not_evicted_into_a_pass(project):
    project.workload("older", "take:350 mark:a await:b take:350")
    project.shell(
        "younger", once("echo '[  FAILED  ] A.b'; workload take:350 sleep:0.3 mark:b await:a take:350; exit 1")
    )
    run = project.run("-j2")
    assert (run.attempts("older"), run.attempts("younger")) == (["evicted", "passed"], ["failed"])


def test_words_that_the_rerun_does_not_bear_out_are_a_finding(project):
    run = beside_cuda_hog(project, "cuda_workload take:10 sleep:0.4; " + once(f"echo {OOM}; exit 1"))
    assert (run.attempts("t"), run.findings("flaky")) == (["void", "passed"], [("flaky", "t")])


def test_a_hunt_for_a_flake_takes_no_test_at_its_word(project):
    run = beside_cuda_hog(project, once("cuda_workload take:600"), "--repeat", "until-fail:2")
    assert (run.code, run.attempts("t"), run["t"]["attempts"][0]["not_rerun"]) == (8, ["failed"], "hunting-flake")


@pytest.mark.parametrize("way_out", ["echo '[  SKIPPED ] Big.Matmul'", "echo falling back to the CPU", "true"])
def test_a_pass_for_want_of_memory_is_run_again(project, way_out):
    run = beside_cuda_hog(project, f"cuda_workload take:600 || {{ {way_out}; exit 0; }}; exit 1")
    assert (run.code, run.attempts("t")) == (8, ["void", "failed"])


def test_a_skip_that_no_rerun_could_help_is_a_finding_and_a_provoked_error_is_none(project):
    only_nvml(project)
    project.shell("skips", "cuda_workload take:2000 || echo skipping")
    project.shell("provokes", "! cuda_workload take:2000")
    run = project.run()
    assert (run.code, run.findings()) == (0, [("refused", "skips")])


def test_a_cuda_test_that_is_too_big_is_told_so_and_next_time_runs_once(project):
    first = beside_cuda_hog(project, "cuda_workload take:2000")
    assert (first.attempts("t"), first.findings("too-big")) == (["void", "failed"], [("too-big", "t")])
    cuda(project, "hog", "take:600 sleep:0.3")
    second = project.run("-j2")
    assert (second.attempts("t"), second.findings("too-big")) == (["failed"], [("too-big", "t")])


@pytest.mark.parametrize("program", ["workload", "cuda_workload"])
@pytest.mark.parametrize("way", ["flag", "property"])
def test_tests_that_may_not_start_twice_are_kept_from_needing_to(project, program, way):
    if program == "cuda_workload":
        only_nvml(project)
    properties = {"TESTBERTH_RESTARTABLE": "false"} if way == "property" else {}
    for name in "ab":
        project.add(name, program, "take:300", "sleep:0.4", "take:400", **properties)
    run = project.run("-j2", *(["--reruns", "never"] if way == "flag" else []))
    assert (run.attempts("a"), run.attempts("b"), project.gpu.refusals()) == (["passed"], ["passed"], 0)


def test_reruns_never_leaves_a_crowded_test_failed_and_says_why(project):
    project.variables["TESTBERTH_RERUNS"] = "never"
    project.write("testberth.toml", '[[tests]]\ngpu-memory = "10M"\n')
    run = beside_cuda_hog(project, "cuda_workload take:600", "--settings", "testberth.toml")
    assert (run.code, run.attempts("t")) == (8, ["failed"])
    assert "because of --reruns never" in run.message("crowded-out")


def test_a_limit_of_its_own_that_runs_out_in_a_hold_is_void(project):
    add_hog(project)
    project.shell("timed", "workload await:taken; timeout 2 workload take:600; code=$?; touch release; exit $code")
    run = project.run("-j2")
    assert (run.code, run.attempts("timed")) == (0, ["void", "passed"])
    assert "it was held for" in run["timed"]["attempts"][0]["lack"]


def test_a_failure_that_a_hold_may_have_caused_is_told_and_not_held_again(project):
    add_hog(project)
    project.shell("timed", "workload await:taken; timeout 2 workload take:600; code=$?; touch release; test $code = 0")
    first = project.run("-j2")
    assert (first.attempts("timed"), first.findings()) == (["failed"], [("disturbed", "timed")])
    assert "gpu-memory" in first.message()
    project.workload("hog", "take:600 sleep:0.5")
    second = project.run("-j2")
    assert (second.code, second["timed"]["attempts"][0]["held_seconds"]) == (0, 0)


def test_a_failure_after_an_eviction_names_the_setting_and_is_not_evicted_again(project):
    project.workload("older", "take:350 mark:a await:b take:350")
    project.shell("younger", "mkdir work && workload take:350 mark:b await:a take:350 && rmdir work")
    first = project.run("-j2")
    assert (first.attempts("younger"), first.findings()) == (["evicted", "failed"], [("disturbed", "younger")])
    assert "restartable = false" in first.message()
    (project.folder / "work").rmdir()
    assert project.run("-j2").attempts("younger") == ["passed"]


@pytest.mark.parametrize("before_the_lock", ["", "take:600"])
def test_tests_behind_one_file_lock_all_end(project, before_the_lock):
    """`old` has reserved the GPU, or has taken it, when it comes to wait for the lock of a test that is held."""
    waits = f"workload {before_the_lock} mark:ready await:unlocked" if before_the_lock else "touch ready"
    project.shell("old", "workload take:600")
    project.run()
    project.shell("old", f"workload await:locked; {waits}; flock lock workload take:{1 if before_the_lock else 600}")
    project.shell("new", "trap 'touch unlocked' TERM; flock lock workload mark:locked await:ready take:600")
    run = project.run("-j2", "--hold-limit", "1")
    assert (run.code, project.gpu.refusals()) == (0, 0), run


def test_a_gpu_server_stays_while_nobody_wants_its_memory(project):
    project.shell("start", "workload take:100 mark:pid await:never >/dev/null 2>&1 & workload await:pid")
    project.shell("client", "sleep 0.3; kill -0 $(cat pid)")
    assert project.run().code == 0


def test_a_server_that_was_ended_for_room_is_named_to_a_test_that_then_fails(project):
    project.shell("start", "workload take:600 mark:pid await:never >/dev/null 2>&1 & workload await:pid")
    project.workload("large", "take:600")
    project.shell("client", "kill -0 $(cat pid)")
    run = project.run()
    assert (run["large"]["status"], run.findings("disturbed")) == ("passed", [("disturbed", "client")])
    assert "what start had left running" in run.message("disturbed")


@pytest.fixture
def two_gpus(project):
    project.gpu.others = (1000,)
    only_nvml(project)
    return project


def test_two_ranks_that_were_put_on_one_card_get_both(two_gpus):
    complaint = "NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 41000"
    two_gpus.shell("t", f"cuda_workload device:1 take:10 >/dev/null || {{ echo '{complaint}'; exit 1; }}")
    assert [two_gpus.run().attempts("t") for _ in range(2)] == [["void", "passed"], ["passed"]]


def test_a_failure_that_a_hidden_gpu_may_have_caused_is_told_and_gets_them_all_next_time(two_gpus):
    two_gpus.shell("t", "cuda_workload take:10 sleep:0.4 device:1 take:10 >/dev/null")
    two_gpus.shell("no gpu", "exit 1")
    first = two_gpus.run()
    assert (first.attempts("t"), first.findings()) == (["failed"], [("disturbed", "t")])
    assert 'gpus = "all"' in first.message()
    assert two_gpus.run().attempts("t") == ["passed"]


def test_a_case_that_skips_without_a_word_is_tried_with_all_gpus(two_gpus):
    choice = "case $CUDA_VISIBLE_DEVICES in *,*) exit 1 ;; esac; echo '[  SKIPPED ] Peers.Copy'"
    two_gpus.shell("t", f"cuda_workload take:10 sleep:0.4; {choice}")
    assert [two_gpus.run().attempts("t") for _ in range(2)] == [["void", "failed"], ["failed"]]


def test_a_crash_after_a_skip_for_want_of_gpus_stands(two_gpus):
    two_gpus.shell("t", "echo 'p2p: skipped, requires at least 2 GPUs'; " + once("kill -SEGV $$"))
    assert two_gpus.run().attempts("t") == ["failed"]


def test_a_skip_does_not_earn_all_gpus_for_ever(two_gpus):
    two_gpus.shell("t", "test -e works || exit 77; echo $CUDA_VISIBLE_DEVICES", SKIP_RETURN_CODE=77)
    assert two_gpus.run().attempts("t") == ["void", "skipped"]
    two_gpus.write("works", "")
    assert "," not in two_gpus.run().log("t")


def test_a_plain_vulkan_test_is_not_told_of_frameworks(project):
    project.workload("large", "take:780")
    assert project.run().report["findings"] == []


def test_more_work_than_time_has_no_culprit(project):
    for number in range(12):
        project.add(f"t{number}", "sleep", 1.2 if number == 1 else 1)
    run = project.run("-j2", "--deadline", "4")
    assert {kind for kind, _ in run.findings()} == {"victim"}
