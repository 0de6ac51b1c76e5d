"""The CUDA probe does no harm: where it loads, when it steps aside, and what it says then."""

import json
import shutil
import subprocess

import pytest

from gpu_runs import driver, figure, variables_of, with_cuda_probe
from project import BUILD, TESTBERTH
from stand_in import MIB

SAMPLED = "take:50 sleep:0.25"


@pytest.fixture(autouse=True)
def _probe(project):
    with_cuda_probe(project)


def warnings(run):
    return [line for line in run.err.splitlines() if "warning" in line]


def build_mock(project, own="", uses=""):
    """A libcuda.so.1 of our own in mock/, and `linked`, which has that on its RUNPATH and passes only with it."""
    project.write("mock/mock.c", "int cuInit(unsigned flags) { return 42; }" + own)
    project.write("linked.c", f"int cuInit(unsigned); int main(void) {{ {uses} return cuInit(0) != 42; }}")
    for command in (
        "cc -shared -fPIC -Wl,-soname,libcuda.so.1 mock/mock.c -o mock/libcuda.so.1",
        "cc linked.c mock/libcuda.so.1 -Wl,--enable-new-dtags,-rpath,$ORIGIN/mock -o linked",
    ):
        subprocess.run(command.split(), cwd=project.folder, check=True)


def devices(project):
    return json.loads(project.run("devices", "--json").out)


def test_only_a_process_that_loads_cuda_has_it_and_its_folder_goes_with_the_run(project):
    project.variables["TMPDIR"] = str(project.root)
    project.add("maps", "cat", "/proc/self/maps")
    project.add("env", "env")
    run = project.run()
    assert ("testberth_" not in run.log("maps"), run["maps"]["gpu_bytes"]) == (True, 0)
    assert f"{project.root}/testberth-" in variables_of(run, "env")["LD_LIBRARY_PATH"]
    assert not list(project.root.glob("testberth-*"))


def test_it_is_off_unless_asked_for(project):
    del project.variables["TESTBERTH_CUDA_PROBE"]
    project.add("env", "env")
    assert variables_of(project.run(), "env")["LD_LIBRARY_PATH"] == project.environment()["LD_LIBRARY_PATH"]


def test_a_program_under_asan_is_counted(project):
    project.add("t", "setarch", "-R", "asan_driver_workload", "take:50", "async:10", "mapped:4", "free")
    run = project.run()
    if "personality" in run.log("t"):
        pytest.skip("address randomisation cannot be turned off here")
    assert (run.code, run.log("t"), figure(run, "t")) == (0, "", (86 * MIB, "cuda"))


def test_a_mock_on_the_library_path_is_left_alone(project):
    build_mock(project)
    mock = project.folder / "mock"
    project.add("property", "./linked", ENVIRONMENT=f"LD_LIBRARY_PATH={mock}")
    project.shell("script", f"LD_LIBRARY_PATH={mock}:$LD_LIBRARY_PATH ./linked")
    run = project.run()
    assert (run.attempts("property"), run.attempts("script"), run.err) == (["passed"], ["passed"], "")


# With the driver among the system's libraries, only the front's folder is on the path. This has the same effect.
WITHOUT_DRIVERS_FOLDER = "LD_LIBRARY_PATH=${LD_LIBRARY_PATH%:*} ./linked"


def test_a_test_with_a_mock_on_its_runpath_runs_again_without_it(project):
    build_mock(project)
    project.shell("t", WITHOUT_DRIVERS_FOLDER)
    run = project.run()
    assert (run.attempts("t"), run.findings()) == (["void", "passed"], [])
    (warning,) = warnings(run)
    assert "t: it has a libcuda.so.1 of its own" in warning


def test_so_does_one_that_needs_a_symbol_which_only_its_mock_has(project):
    build_mock(project, own="int calls;", uses="extern int calls; calls = 1;")
    project.shell("t", WITHOUT_DRIVERS_FOLDER)
    assert project.run().attempts("t") == ["void", "passed"]


@pytest.mark.parametrize("command", ["echo 'CUDA: 2 integrity", "driver_workload open; echo 'archive: 2 integrity"])
def test_other_integrity_checks_are_not_the_runtimes(project, command):
    project.shell("t", f"{command} checks failed'; exit 1")
    run = project.run()
    assert run.attempts("t") == ["failed"]
    assert "probe" not in run.err


def test_one_that_may_not_run_again_is_told_how_to_keep_it_out(project):
    build_mock(project)
    project.shell("t", WITHOUT_DRIVERS_FOLDER)
    project.shell("told", WITHOUT_DRIVERS_FOLDER, ENVIRONMENT="TESTBERTH_NO_CUDA_PROBE=1")
    run = project.run("--reruns", "never")
    assert (run.attempts("t"), run.attempts("told")) == (["failed"], ["passed"])
    (warning,) = warnings(run)
    assert "TESTBERTH_NO_CUDA_PROBE=1" in warning


@pytest.mark.parametrize(("before", "attempts"), [("", ["void", "passed"]), ("[  FAILED  ] A.b (1 ms)", ["failed"])])
def test_a_failed_self_test_of_the_runtime_turns_it_off(project, before, attempts):
    words = "CUDA error: integrity checks failed"
    fails = f"driver_workload open; echo '{before}'; echo '[ RUN      ] A.c'; echo '{words}'; exit 1"
    project.shell("t", f"case $LD_LIBRARY_PATH in *testberth-*) {fails};; esac")
    driver(project, "next", SAMPLED)
    run = project.run()
    assert (run.attempts("t"), run["next"]["gpu_measured_by"], len(warnings(run))) == (attempts, "nvml", 1)


@pytest.mark.parametrize(("release", "quirks", "words"), [(11, (), "lacks cuGraphUpload"), (13, ("stub",), "stub")])
def test_a_driver_that_it_cannot_work_with_is_named_once(project, release, quirks, words):
    project.gpu.cuda, project.gpu.quirks = release, quirks
    for name in "ab":
        driver(project, name, SAMPLED)
    run, without = project.run(), project.run("--cuda-probe", "off")
    (warning,) = warnings(run)
    assert (words in warning, run.statuses()) == (True, without.statuses())
    report = devices(project)
    assert (report["probes"]["cuda"], words in report["problems"][0]) == ("does not load", True)


def test_devices_tries_it_on_the_driver(project):
    assert devices(project)["probes"]["cuda"] == "loads"
    project.gpu.cuda = 0
    if devices(project)["probes"]["cuda"] != "no device":
        pytest.skip("this machine has a CUDA driver")
    project.add("t", "true")
    assert project.run().err == ""


def test_a_run_inside_a_run_has_one_probe(project):
    shutil.copytree(BUILD / "lib", project.root / "copy/lib")
    shutil.copytree(BUILD / "bin", project.root / "copy/bin")
    inner = [project.root / "copy/bin/testberth", "exec", "--output-json", "inner.json", "--"]
    process = project.spawn(TESTBERTH, "exec", "--", *inner, "driver_workload", "take:50")
    assert (process.communicate()[1].count("warning"), process.returncode) == (0, 0)
    (test,) = json.loads((project.folder / "inner.json").read_text())["tests"]
    assert (test["gpu_bytes"], test["gpu_allocations"]) == (50 * MIB, 1)


def test_a_fork_inside_a_hold_harms_neither(project):
    driver(project, "big", "take:600 mark:full await:held.forked")
    driver(project, "t", "fork-on:held await:full take:600")
    process = project.start("-j2")
    project.await_event("hold")
    project.write("held", "")
    run = project.finish(process)
    assert (run.code, run.err, run["t"]["gpu_bytes"], project.gpu.refusals()) == (0, "", 600 * MIB, 0)


def test_with_its_runner_gone_a_program_runs_as_ever_and_says_so_once(project):
    project.shell("t", "TESTBERTH_PROBE=testberth-gone:0 driver_workload take:50 async:50 free show")
    warning, shown = project.run().log("t").splitlines()
    assert ("its runner has gone" in warning, shown) == (True, "free 900 total 1000 device 1000")
