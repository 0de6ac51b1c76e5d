"""The Vulkan layer measures, and changes nothing else."""

import shutil
import subprocess

import pytest

from project import BUILD, TESTBERTH, is_alive, wait_until
from stand_in import DEVICE_COST_MIB, MIB, Gpu, lavapipe

PROBE = BUILD / "lib/testberth/libtestberth_probe.so"
VALIDATION = "VK_LAYER_KHRONOS_validation"


@pytest.mark.parametrize(
    ("script", "mib"),
    [
        ("workload take:100 take:50 free take:120", 150),
        ("workload take:100 staging:700", 100),
        ("workload take:100 close take:70 close take:110", 110),
        ("workload take:100 try:5000", 100),
        ("workload take:100 && workload take:130", 130),
        ("workload take:100 mark:a await:b & workload await:a take:130 mark:b; wait", 230),
        ("workload take:10 child:100 take:50", 110),
        ("workload take:10 child:20 child:20 take:15", 30),
        ("workload take:100 mark:pid await:never & workload await:pid sleep:0.05; kill -9 $!; wait", 100),
    ],
)
def test_the_peak_is_of_device_local_memory_in_all_processes(project, script, mib):
    project.shell("t", script)
    run = project.run()
    assert (run.code, run["t"]["gpu_bytes"], run["t"]["gpu_measured_by"]) == (0, mib * MIB, "vulkan")


def test_threads_are_counted_exactly(project):
    project.workload("t", "churn:20 take:500")
    assert project.run()["t"]["gpu_bytes"] == 500 * MIB


def test_the_drivers_share_is_read_where_it_tells(project):
    project.workload("t", "take:100 close")
    project.workload("old", "vulkan-1.0 take:100")
    run = project.run()
    assert run["t"]["gpu_overhead_bytes"] == DEVICE_COST_MIB * MIB
    assert (run["old"]["gpu_bytes"], run["old"]["gpu_overhead_bytes"]) == (100 * MIB, None)
    assert [(device["name"], device["bytes"]) for device in run.report["devices"]] == [("Stand-in GPU", 1000 * MIB)]
    project.gpu.budget = False
    assert project.run()["t"]["gpu_overhead_bytes"] is None


def test_not_measured_is_never_zero(project):
    project.add("cpu", "true")
    project.shell("unseen", "unset XDG_DATA_DIRS; workload take:100 sleep:2.5")
    run = project.run()
    assert run["cpu"]["gpu_bytes"] == 0
    assert (run["unseen"]["gpu_bytes"], run["unseen"]["gpu_measured_by"]) == (None, None)


def test_error_codes_are_the_drivers(project):
    project.workload("t", "try:5000 try:10")
    run = project.run()
    assert (run.code, run.log("t"), run.findings()) == (0, "result -2\nresult 0\n", [("refused", "t")])


@pytest.mark.parametrize(
    "variables",
    [
        f"VK_INSTANCE_LAYERS={VALIDATION};VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d",
        f"VK_INSTANCE_LAYERS={VALIDATION};XDG_DATA_DIRS=/usr/share",
        f"VK_LOADER_LAYERS_ENABLE={VALIDATION};VK_LOADER_LAYERS_DISABLE=~all~",
    ],
)
def test_a_tests_own_layer_variables_keep_their_effect(project, variables):
    project.workload("t", "take:100 close", ENVIRONMENT=f"{variables};VK_LOADER_DEBUG=layer")
    run = project.run()
    assert run["t"]["gpu_bytes"] == 100 * MIB
    assert f'Insert instance layer "{VALIDATION}"' in run.log("t")


@pytest.mark.parametrize("api", ["", "vulkan-1.0"])
def test_neither_validation_nor_the_loader_has_anything_more_to_say(project, api):
    project.workload("t", f"{api} validate take:100 close", ENVIRONMENT="VK_LOADER_DEBUG=error,warn")
    run = project.run()
    variables = project.environment() | {"VK_LOADER_DEBUG": "error,warn"}
    bare = project.spawn(
        "workload", *api.split(), "validate", "take:100", "close", env=variables, stderr=subprocess.STDOUT
    )
    assert (run.code, run["t"]["gpu_bytes"], run.log("t")) == (0, 100 * MIB, bare.communicate()[0])


def test_a_driver_that_only_the_tests_name_is_packed_too(project):
    own = Gpu(BUILD, project.root / "own", mib=500, name="Own GPU")
    variables = ";".join(f"{name}={value}" for name, value in own.environment().items())
    for name in "abc":
        project.workload(name, "take:300 sleep:0.1", ENVIRONMENT=variables)
    run = project.run("-j3")
    assert (run.code, own.refusals(), run["a"]["attempts"][-1]["devices"]) == (0, 0, ["Own GPU"])


def test_a_software_device_is_measured_and_held_in_the_hosts_pool(project):
    project.variables |= lavapipe()
    project.workload("first", "take:400 mark:taken await:release")
    project.workload("second", "await:taken take:400")
    process = project.start("-j2", "--host-limit", "700M")
    project.await_event("hold")
    project.write("release", "")
    run = project.finish(process)
    assert (run.code, run["second"]["gpu_bytes"]) == (0, 400 * MIB)
    assert run.report["devices"][0]["shares_host_memory"]


def test_a_machine_with_no_vulkan_runs_its_tests(project):
    project.variables |= {"VK_DRIVER_FILES": "/none.json", "VK_ICD_FILENAMES": "/none.json"}
    project.add("t", "true")
    run = project.run()
    assert (run.code, run.err, run.report["devices"], run["t"]["gpu_bytes"]) == (0, "", [], None)


def test_a_driver_that_crashes_costs_one_warning(project):
    project.variables["STAND_IN_GPU_CRASHES"] = "1"
    project.add("t", "true")
    run = project.run()
    assert (run.code, run.err.count("\n")) == (0, 1)
    assert "the Vulkan driver crashed" in run.err


def test_a_moved_installation_works_and_a_missing_probe_costs_one_warning(project):
    moved = project.root / "some where"
    shutil.copytree(BUILD / "lib", moved / "lib")
    (moved / "bin").mkdir()
    project.program = shutil.copy(TESTBERTH, moved / "bin")
    project.workload("t", "take:100")
    assert project.run()["t"]["gpu_bytes"] == 100 * MIB

    (moved / PROBE.relative_to(BUILD)).unlink()
    run = project.run()
    assert (run.code, run["t"]["gpu_bytes"], run.err.count("\n")) == (0, None, 1)
    assert "did not load" in run.err


def test_the_probe_steps_aside_when_its_runner_is_gone(project):
    project.shell("t", "env > variables; workload mark:ready await:never")
    runner = project.start("--gpu-limit", "300M")
    project.pid_in("ready")
    lines = (project.folder / "variables").read_text().splitlines()
    borrowed = dict(line.split("=", 1) for line in lines if line.startswith(("TESTBERTH_PROBE=", "XDG_DATA_DIRS=")))
    stray = project.spawn(
        "workload", "take:10", "mark:open", "await:go", "take:800", env=project.environment() | borrowed
    )
    project.pid_in("open")
    runner.kill()
    wait_until(lambda: not is_alive(runner.pid))
    project.write("go", "")
    assert stray.communicate(timeout=60) == (
        "",
        "testberth: warning: its runner has gone, so this process's GPU memory is not held\n",
    )
    assert stray.returncode == 0


def test_a_held_allocation_is_not_let_through_by_its_runners_death(project):
    project.workload("holder", "take:600 mark:holder await:never")
    project.workload("held", "await:holder mark:held take:600")
    for _ in range(3):
        for name in ("holder", "held"):
            (project.folder / name).unlink(missing_ok=True)
        shutil.rmtree(project.folder / "Testing", ignore_errors=True)
        shutil.rmtree(project.root / "state", ignore_errors=True)
        runner = project.start("-j2")
        project.await_event("hold")
        tests = [project.pid_in("holder"), project.pid_in("held")]
        runner.kill()
        wait_until(lambda tests=tests: not any(map(is_alive, tests)))
    assert project.gpu.refusals() == 0


def test_the_probe_links_only_the_c_library_and_exports_only_its_entry_point():
    headers = subprocess.check_output(["objdump", "-p", PROBE], text=True).splitlines()
    assert [line.split()[1] for line in headers if "NEEDED" in line and "ld-linux" not in line] == ["libc.so.6"]
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols", PROBE], text=True)
    assert symbols.split() == [
        "clGetLayerInfo",
        "clInitLayer",
        "clInitLayerWithProperties",
        "testberth_cuda_hooks",
        "vkNegotiateLoaderLayerInterfaceVersion",
    ]
