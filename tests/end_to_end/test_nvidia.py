"""Memory that only NVML can see, on the stand-in: each of its quirks, and each way in which it fails."""

import json

import pytest

from gpu_runs import cuda, figure, gpu_of, most_at_once, only_nvml, outsider, with_context
from stand_in import MIB

HOLD = "sleep:0.25"  # several samples long


@pytest.mark.parametrize(
    ("view", "release", "quirks", "gauge"),
    [
        ("own", 580, ("both-lists", "crowd"), "nvml"),
        ("own", 535, ("crowd",), "nvml"),
        ("own", 450, ("crowd",), "nvml"),
        ("threads", 580, (), "nvml"),
        ("host", 580, ("forbidden-card",), "nvml"),
        ("zeros", 580, (), "device-total"),
        ("unavailable", 580, (), "device-total"),
        ("none", 580, (), "device-total"),
        ("unsupported", 580, (), "device-total"),
    ],
)
def test_a_peak_is_found_whatever_the_process_list_holds(project, view, release, quirks, gauge):
    only_nvml(project, view)
    project.gpu.release, project.gpu.quirks = release, quirks
    outsider(project, "take:50")
    cuda(project, "t", f"open-in-thread take:200 {HOLD}")
    project.add("cpu", "sleep", "0.06")
    run = project.run()
    assert (run.code, run.err, run.findings()) == (0, "", [])
    assert (figure(run, "t"), run["cpu"]["gpu_bytes"]) == ((with_context(200), gauge), 0)


def test_the_processes_of_one_test_are_added_up(project):
    only_nvml(project)
    project.shell("t", f"cuda_workload take:100 mark:a await:b & cuda_workload await:a take:50 {HOLD} mark:b; wait")
    assert project.run()["t"]["gpu_bytes"] == with_context(100) + with_context(50)


def test_managed_memory_is_found_in_the_total(project):
    only_nvml(project)
    cuda(project, "t", f"take:50 managed:400 {HOLD}")
    assert figure(project.run(), "t") == (with_context(450), "device-total")


def test_accounting_mode_shows_a_spike_between_two_samples(project):
    only_nvml(project)
    project.gpu.quirks = ("accounting",)
    cuda(project, "t", f"take:50 spike:500 {HOLD}")
    assert project.run()["t"]["gpu_bytes"] == with_context(550)


@pytest.mark.parametrize("view", ["own", "none"])
def test_a_probe_keeps_its_exact_figure_beside_a_cuda_test(project, view):
    project.gpu.nvml = view
    project.gpu.mib = 2000
    cuda(project, "cuda", "take:200 mark:a await:b", TESTBERTH_GPU_MEMORY="300M")
    project.workload("vulkan", "await:a sleep:0.15 take:123 sleep:0.1 mark:b", TESTBERTH_GPU_MEMORY="200M")
    run = project.run("-j2")
    assert (len(run.report["devices"]), figure(run, "vulkan")) == (1, (123 * MIB, "vulkan"))
    assert run["cuda"]["gpu_bytes"] == with_context(200) or (view == "none" and run["cuda"]["gpu_bytes"] is None)


@pytest.mark.parametrize("view", ["own", "host", "none"])
def test_a_suite_that_does_not_fit_passes_at_once_and_is_then_packed(project, view):
    only_nvml(project, view)
    for name, mib in {"a": 500, "b": 500, "c": 150}.items():
        cuda(project, name, f"take:{mib} {HOLD}")
    assert project.run("-j3").code == 0
    assert project.run("-j3").code == 0
    refused = project.gpu.refusals()
    run = project.run("-j3")
    assert (run.code, project.gpu.refusals() - refused, most_at_once(run), most_at_once(run, "ab")) == (0, 0, 2, 1)


@pytest.mark.parametrize(("view", "program"), [("own", "cuda_"), ("host", "cuda_"), ("none", "cuda_"), ("", "")])
def test_memory_that_comes_back_late_is_waited_for(project, view, program):
    project.gpu.nvml, project.gpu.vulkan, project.gpu.linger = view, not view, 0.25
    for name in "ab":
        project.add(name, program + "workload", "take:600", "sleep:0.2")
    for _ in range(1 if view else 2):  # a probe holds a new test, but not one that has its reservation
        run = project.run()
        assert (run.code, project.gpu.refusals(), run.findings()) == (0, 0, [])


def test_the_wait_for_memory_to_come_back_has_a_bound(project):
    only_nvml(project)
    project.gpu.linger = 1000
    cuda(project, "t", f"take:300 {HOLD}")
    project.add("next", "true")
    run = project.run("--hold-limit", "0.2")
    assert (run.code, run.findings(), figure(run, "t")) == (0, [("leak", "t")], (with_context(300), "nvml"))


def test_exclusive_mode_lets_one_test_in_at_a_time(project):
    only_nvml(project)
    project.gpu.quirks = ("exclusive",)
    for name in "abc":
        cuda(project, name, "take:10 sleep:0.1", TESTBERTH_GPU_MEMORY="110M")
    run = project.run("-j3")
    assert [run.attempts(name) for name in "abc"] == [["passed"]] * 3


def test_a_card_that_forbids_compute_is_given_to_no_test(project):
    only_nvml(project)
    project.gpu.others, project.gpu.quirks = (500,), ("first-prohibited",)
    cuda(project, "t", "list")
    assert project.run().log("t") == "Stand-in GPU 1\n"


def test_mig_instances_are_the_devices(project):
    only_nvml(project)
    project.gpu.others, project.gpu.quirks = (500,), ("mig",)
    cuda(project, "large", f"take:800 {HOLD}", TESTBERTH_GPU_MEMORY="900M")
    cuda(project, "small", f"take:300 {HOLD}", TESTBERTH_GPU_MEMORY="400M")
    run = project.run("-j2")
    assert [(one["id"][:4], one["bytes"] // MIB) for one in run.report["devices"]] == [("MIG-", 1000), ("MIG-", 500)]
    assert (run.code, gpu_of(run, "large"), gpu_of(run, "small")) == (0, 0, 1)


@pytest.mark.parametrize(("view", "peak"), [("own", with_context(200)), ("zeros", None), ("unsupported", None)])
def test_a_card_with_no_memory_of_its_own_is_in_the_hosts_pool(project, view, peak):
    only_nvml(project, view)
    project.gpu.quirks = ("unified",)
    cuda(project, "t", f"take:200 {HOLD}")
    run = project.run()
    assert (run.err, run.report["devices"][0]["shares_host_memory"], run["t"]["gpu_bytes"]) == ("", True, peak)


def test_on_such_a_card_host_and_device_memory_add_up(project):
    only_nvml(project)
    project.gpu.quirks = ("unified",)
    for name in "ab":
        cuda(project, name, f"host:200 take:100 {HOLD}")
    project.run("-j1")
    assert most_at_once(project.run("-j2", "--host-limit", "700M")) == 1


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("stub", "libnvidia-ml.so.1 cannot be used: Driver Not Loaded"),
        ("mismatch", "libnvidia-ml.so.1 cannot be used: Driver/library version mismatch"),
        ("crash", "NVML crashed"),
        ("lost", "NVIDIA device 0 cannot be opened: GPU is lost"),
    ],
)
def test_a_library_that_does_not_work_costs_one_warning(project, fault, named):
    project.gpu.nvml = "own"
    project.gpu.fault_file().write_text(fault)
    cuda(project, "cuda", "take:100", TESTBERTH_REQUIRES="vendor = nvidia")
    project.workload("vulkan", "take:100")
    run = project.run()
    assert (run.statuses(), run.err.count("\n")) == ({"cuda": "passed", "vulkan": "passed"}, 1)
    assert named in run.err
    assert "banner" not in run.out
    assert (figure(run, "cuda"), figure(run, "vulkan")) == ((None, None), (100 * MIB, "vulkan"))
    assert named in json.loads(project.run("devices", "--json").out)["problems"][0]


def break_during_a_run(project, fault):
    project.gpu.nvml = "own"
    project.shell("during", f"echo {fault} > {project.gpu.fault_file()}; cuda_workload take:100 sleep:0.1")
    cuda(project, "after", "take:100 sleep:0.1", TESTBERTH_REQUIRES="vendor = nvidia")
    project.workload("vulkan", "take:100")


def check_that_it_ran_on(run, named):
    assert (set(run.statuses().values()), run.err.count("\n")) == ({"passed"}, 1)
    assert named in run.err
    assert [run[name]["gpu_bytes"] for name in ("during", "after", "vulkan")] == [None, None, 100 * MIB]


@pytest.mark.parametrize(
    ("fault", "named"),
    [("crash", "NVML crashed"), ("lost", "Stand-in GPU is gone"), ("odd", "cannot tell how full Stand-in GPU is")],
)
def test_after_a_fault_in_the_run_figures_are_not_measured_and_no_test_is_skipped(project, fault, named):
    break_during_a_run(project, fault)
    check_that_it_ran_on(project.run(), named)


def test_a_call_that_hangs_is_given_up(make_project):
    """At the start and during a run, side by side, since each takes all of the runner's patience."""
    early, late = make_project("early"), make_project("late")
    only_nvml(early)
    early.gpu.file = early.folder / "gpu"
    early.gpu.fault_file().write_text("hang")
    cuda(early, "t", "take:100")
    break_during_a_run(late, "hang")
    process = early.start()
    check_that_it_ran_on(late.run(), "NVML did not answer")
    process.wait(180)  # the first listing has a minute
    run = early.finish(process)
    assert (run.code, run["t"]["gpu_bytes"], "NVML did not answer" in run.err) == (0, None, True)


def test_a_card_that_vanishes_gets_no_more_tests(project):
    only_nvml(project)
    project.gpu.others = (500,)
    project.shell("breaks", f"echo lost > {project.gpu.fault_file()}; sleep 0.1")
    cuda(project, "t", f"take:100 {HOLD}")
    run = project.run()
    assert (run.code, gpu_of(run, "t"), run["t"]["gpu_bytes"]) == (0, 1, with_context(100))


def test_a_skip_after_a_card_has_vanished_does_not_make_a_green_run(project):
    only_nvml(project)
    project.gpu.others = (500,)
    project.shell("breaks", f"echo lost > {project.gpu.fault_file(1)}; sleep 0.5")
    project.shell("pair", "exit 77", SKIP_RETURN_CODE=77, TESTBERTH_GPUS=2, DEPENDS="breaks")
    run = project.run()
    assert (run.code, run.findings()) == (8, [("victim", "pair")])
