"""The probe behind Khronos' loader for Windows, on a stand-in GPU. These tests share a registry, so they take turns."""

import json
import shutil
from dataclasses import replace

import pytest

from project import PATIENCE, wait_until
from wine_project import windows

LAYERS = r"HKLM\Software\Khronos\Vulkan\ImplicitLayers"
DRIVERS = r"HKLM\System\CurrentControlSet\Control\GraphicsDrivers"


@pytest.fixture
def project(make_project):
    made = make_project("build", gpu=True)
    yield made
    made.call("reg.exe", "delete", LAYERS, "/va", "/f")
    made.call("reg.exe", "delete", DRIVERS, "/v", "TdrDelay", "/f")


def add_crowd(project, count=8):
    for number in range(count):
        project.gpu_puppet(f"t{number}", "take:300 sleep:0.5")


def test_a_suite_that_fails_all_at_once_passes_on_its_first_run(project):
    program = windows(project.home / "stand_in/gpu_puppet.exe")
    crowd = [project.spawn(program, "take:300", "await:go") for _ in range(8)]
    wait_until(lambda: project.gpu.refusals() > 0)
    project.write("go", "")
    assert 1 in [process.wait(PATIENCE) for process in crowd]
    refusals = project.gpu.refusals()

    for number in range(8):
        project.gpu_puppet(f"t{number}", "take:300 sleep:1")
    run = project.run("-j8")
    assert (run.code, run.err, project.gpu.refusals()) == (0, "", refusals), run
    assert {(test["gpu_bytes"], test["gpu_measured_by"]) for test in run.report["tests"]} == {(300 << 20, "vulkan")}
    assert project.events("hold")


def test_two_jobs_share_the_gpu(project, make_project):
    jobs = [project, make_project("other", gpu=True)]
    for job in jobs:
        add_crowd(job, 4)
    runs = [job.finish(process) for job, process in [(job, job.start("-j4")) for job in jobs]]
    assert ([run.code for run in runs], project.gpu.refusals()) == ([0, 0], 0), runs
    assert any(attempt["neighbours_in_other_jobs"] for test in runs[0].report["tests"] for attempt in test["attempts"])


def test_the_memory_of_a_process_that_died_comes_back(project):
    project.gpu_puppet("t", "run:take:600 run:take:600,raise:0xC0000005 take:600")
    run = project.run()
    assert (run.code, run["t"]["gpu_bytes"]) == (0, 600 << 20), run


def test_an_elevated_run_says_what_to_do_and_registering_is_reversible(project):
    project.elevate()
    project.gpu_puppet("t", "take:100 layer")
    bare = (windows(project.home / "stand_in/gpu_puppet.exe"), "layer")

    def registered():
        return project.call("reg.exe", "query", LAYERS)[1].count(b"testberth.json")

    run = project.run()
    assert (run.code, project.log(run, "t"), run["t"]["gpu_allocations"], registered()) == (0, "bare\n", None, 0)
    assert "elevated process, so run `testberth layer register`" in run.err

    for _ in range(2):
        assert "Added" in project.run("layer", "register").out
    run = project.run()
    assert (run.err, project.log(run, "t"), run["t"]["gpu_bytes"], registered()) == ("", "probed\n", 100 << 20, 1)
    assert project.call(*bare)[1] == b"bare\n"

    assert "Removed" in project.run("layer", "unregister").out
    assert (project.log(project.run(), "t"), registered()) == ("bare\n", 0)


def test_the_watchdog_is_this_machines(project):
    project.gpu_puppet("t", "take:1 wait:1.5")
    assert project.run().findings("watchdog") == []
    project.call("reg.exe", "add", DRIVERS, "/v", "TdrDelay", "/t", "REG_DWORD", "/d", "1", "/f")
    assert "for 1 s (this machine's TdrDelay)" in project.run().message("watchdog")


def test_barriers_show_a_race(project):
    project.gpu = replace(project.gpu, quirks=("last-overlaps",))
    project.gpu_puppet("t", "race")
    run = project.run("--try-barriers")
    assert (run.code, run.findings("missing-barrier")) == (8, [("missing-barrier", "t")]), run


@pytest.mark.parametrize(("by_nvml", "by_budget", "in_use"), [(300, 0, 300), (100, 452, 500)])
def test_a_card_is_as_full_as_the_greater_of_nvml_and_its_budget_says(project, by_nvml, by_budget, in_use):
    (card,) = json.loads(project.run("devices", "--json").out)["devices"]
    shutil.copy(project.home / "stand_in/nvidia/nvml.dll", project.home / "lib/testberth")
    project.variables["STAND_IN_NVML_CARD"] = f"{card['id']} 1000 {by_nvml}"
    if by_budget:
        project.spawn(windows(project.home / "stand_in/gpu_puppet.exe"), f"take:{by_budget}", "mark:up", "await:never")
        project.pid_in("up")
    (card,) = json.loads(project.run("devices", "--json").out)["devices"]
    assert card["properties"]["total-from"] == "nvml"
    pools = json.loads(project.run("status", "--json").out)["pools"]
    assert pools[1]["outsiders_bytes"] == in_use << 20
