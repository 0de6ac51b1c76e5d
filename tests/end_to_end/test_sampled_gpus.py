"""Without a probe: figures that do not lie in containers, and suites that do not stall."""

import json
import shutil

import pytest

from gpu_runs import cuda, figure, forget_meetings, meeting, most_at_once, only_nvml, outsider, with_context
from project import BUILD, TESTBERTH

HOLD = "sleep:0.3"


def test_in_a_sandbox_a_test_has_what_the_total_gained(project):
    only_nvml(project, "sandbox")
    cuda(project, "t", f"take:300 {HOLD}")
    assert figure(project.run(), "t") == (with_context(300), "device-total")


@pytest.mark.parametrize(("leaves", "known"), [("never", True), ("now", False)])
def test_another_container_is_never_a_tests_figure(project, leaves, known):
    only_nvml(project, "container")
    steps = ["await:began", "take:400", HOLD, "mark:came", f"await:{leaves}"]
    project.spawn("cuda_workload", *steps, env=project.environment() | {"STAND_IN_ELSEWHERE": "1"})
    cuda(project, "t", f"take:100 {HOLD} mark:began await:came mark:now {HOLD}")
    assert project.run()["t"]["gpu_bytes"] == (with_context(100) if known else None)
    assert "200" in project.run("history", "show").out


def test_managed_memory_beside_a_neighbour_is_no_small_figure(project):
    only_nvml(project)
    cuda(project, "neighbour", "take:50 mark:there await:done")
    cuda(project, "t", f"await:there take:20 {HOLD} managed:500 {HOLD} mark:done")
    assert project.run("-j2")["t"]["gpu_bytes"] is None
    cuda(project, "neighbour", f"take:50 {HOLD}")
    cuda(project, "t", f"take:20 {HOLD} managed:500 {HOLD}")
    assert most_at_once(project.run("-j2")) == 1


def test_cpu_tests_do_not_wait_for_a_job_that_fills_the_gpu(project):
    only_nvml(project)
    busy = "cuda_workload take:890 mark:full await:never & while :; do echo step; sleep 0.1; done"
    project.spawn(TESTBERTH, "exec", "--", "sh", "-c", busy)
    project.pid_in("full")
    for name in "abcd":
        cuda(project, name, meeting(name, "abcd"))
    assert project.run("-j4").code == 0


@pytest.mark.parametrize("view", ["host", "sandbox", "none"])
def test_cpu_tests_beside_cuda_tests_never_take_the_gpu_whole(project, view):
    only_nvml(project, view)
    for name in "abc":
        cuda(project, name, meeting(name, "abc") + " await:over sleep:0.3")
    cuda(project, "gpu", f"await:c.here take:300 {HOLD} mark:over")
    for _ in range(2):
        forget_meetings(project)
        assert project.run("-j4").code == 0


def test_a_suite_beside_an_outsider_that_stays_is_not_serial(project):
    only_nvml(project, "none")
    outsider(project, "take:300")
    for name in "abc":
        cuda(project, name, f"take:50 {HOLD}")
    runs = [project.run("-j3") for _ in range(2)]
    assert (runs[0].code, most_at_once(runs[1])) == (0, 3)


def test_a_rerun_has_room_on_its_gpu_and_shares_the_machine(project):
    only_nvml(project)
    cuda(project, "victim", "mark:began await:full take:500 mark:passed")
    cuda(project, "hog", f"await:began take:600 mark:full {HOLD}")
    cuda(project, "cpu", "await:passed", TESTBERTH_GPUS=0)
    run = project.run("-j3")
    assert (run.code, run.attempts("victim")) == (0, ["void", "passed"])


def test_newcomers_that_ran_out_together_run_again_as_many_as_fit(project):
    only_nvml(project)
    names = "abcdef"
    for name in names:
        cuda(project, name, f"{meeting(name, names)} take:300 sleep:0.5")
    run = project.run("-j6")
    reruns = [test["attempts"][1] for test in run.report["tests"] if len(test["attempts"]) == 2]
    assert (run.code, len(reruns), any(attempt["neighbours"] for attempt in reruns)) == (0, 4, True)


def test_a_test_that_picks_another_card_is_learned_at_once(project):
    only_nvml(project)
    project.gpu.mib, project.gpu.others = 2400, (1000,)  # a new test is never given the small one
    for name in "ab":
        project.shell(name, f"CUDA_VISIBLE_DEVICES=1 cuda_workload take:600 {HOLD}")
    assert project.run("-j2").code == 0
    refused = project.gpu.refusals()
    run = project.run("-j2")
    assert (run.code, project.gpu.refusals() - refused, most_at_once(run)) == (0, 0, 1)


def test_a_known_test_that_runs_out_on_a_card_of_its_own_choice_runs_again(project):
    only_nvml(project)
    project.gpu.others = (1000,)
    for name in "ab":
        cuda(project, name, f"take:600 {HOLD}")
    assert project.run("-j1").code == 0
    project.shell("a", "CUDA_VISIBLE_DEVICES=1 cuda_workload take:850 mark:full await:tried sleep:0.2")
    project.shell(
        "b", "export CUDA_VISIBLE_DEVICES=1; trap 'touch tried' EXIT; cuda_workload await:full sleep:0.2 take:600"
    )
    assert project.run("-j2").attempts("b") == ["void", "passed"]


def test_a_test_that_leaves_the_grant_is_warned_of(project):
    only_nvml(project)
    project.gpu.others = (1000,)
    project.variables["CUDA_VISIBLE_DEVICES"] = "0"
    project.shell("t", f"CUDA_VISIBLE_DEVICES=1 cuda_workload take:100 {HOLD}")
    assert "t used Stand-in GPU 1, which this run was not granted" in project.run().err


def test_under_mps_an_exclusive_card_is_shared_and_named_by_its_uuid(project):
    only_nvml(project)
    project.gpu.quirks, project.gpu.others = ("exclusive",), (1000,)
    project.write("mps/control", "")
    project.variables["CUDA_MPS_PIPE_DIRECTORY"] = str(project.folder / "mps")
    for name in "abc":
        project.shell(name, f"cuda_workload {meeting(name, 'abc')}; echo $CUDA_VISIBLE_DEVICES")
    run = project.run("-j3")
    assert (run.code, run.log("a")[:4]) == (0, "GPU-")


def test_compute_instances_share_the_memory_of_their_gpu_instance(project):
    only_nvml(project)
    project.gpu.quirks, project.gpu.others = ("mig", "compute-instances"), (500,)
    assert len(json.loads(project.run("devices", "--json").out)["devices"]) == 2


@pytest.mark.parametrize(("library", "known"), [("libGLX_nvidia.so.0", True), ("libGL.so.1", False)])
def test_only_a_dispatcher_is_a_sign_of_opengl(project, library, known):
    shutil.copy(BUILD / "stand_in/libstand_in_opencl.so", project.folder / library)
    project.add("t", "python3", "-c", f"import ctypes, time; ctypes.CDLL('./{library}'); time.sleep(0.5)")
    assert (project.run()["t"]["gpu_bytes"] == 0) == known
