"""The probe under ThreadSanitizer, while four threads take and free memory."""

import pytest

from gpu_runs import with_cuda_probe
from project import BUILD
from stand_in import MIB, pocl

TSAN = BUILD / "stand_in/tsan"


@pytest.mark.parametrize("program", ["tsan_workload", "tsan_opencl_workload"])
def test_the_probe_has_no_data_race(project, program):
    project.variables |= pocl(project.root)
    variables = {
        "XDG_DATA_DIRS": f"{TSAN}:/usr/share",
        "OPENCL_LAYERS": TSAN / "libtestberth_probe.so",
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
    }
    # The sanitizer's fixed addresses may not fit a randomised layout.
    command = ["env", *(f"{name}={value}" for name, value in variables.items()), "setarch", "-R", TSAN / program]
    project.add("t", *command, "churn:10", "take:50")
    run = project.run()
    if "personality" in run.log("t"):
        pytest.skip("address randomisation cannot be turned off here")
    assert (run.code, run.log("t"), run["t"]["gpu_bytes"]) == (0, "", 50 * MIB)


def test_the_cuda_probe_has_no_data_race(project):
    with_cuda_probe(project)
    # The front takes the probe that is loaded already.
    variables = [f"LD_PRELOAD={TSAN}/libtestberth_probe.so", "TSAN_OPTIONS=ignore_noninstrumented_modules=1"]
    project.add("t", "setarch", "-R", "env", *variables, TSAN / "tsan_driver_workload", "churn", "take:50")
    run = project.run()
    if "personality" in run.log("t"):
        pytest.skip("address randomisation cannot be turned off here")
    assert (run.code, run.log("t"), run["t"]["gpu_allocations"]) == (0, "", 2401)
