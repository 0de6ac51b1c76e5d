"""The OpenCL layer on PoCL: it measures and holds, and changes nothing else."""

import pytest

from gpu_runs import figure, with_opencl
from stand_in import MIB, pocl


@pytest.fixture
def opencl(project):
    project.gpu.vulkan = False
    project.variables |= pocl(project.root)
    return project


def test_the_peak_is_of_every_kind_of_memory_object_for_as_long_as_it_lives(opencl):
    peaks = {
        "take:10 take:5 free take:12": 15,
        "image:8 take:1": 9,
        "take:10 part take:5": 15,
        "take:10 part free take:5": 10,
        "shared:10 free shared:7 queue-free shared:6 take:5": 11,
        "take:10 try:99999999 try:0": 10,
    }
    for steps in peaks:
        opencl.add(steps, "opencl_workload", *steps.split())
    opencl.shell("two", "opencl_workload take:10 mark:a await:b & opencl_workload await:a take:20 mark:b; wait")
    run = opencl.run("-j2")
    assert (run.code, run.err, run.findings()) == (0, "", [])
    assert {name: figure(run, name) for name in opencl.tests} == {
        name: (mib * MIB, "opencl") for name, mib in (peaks | {"two": 30}).items()
    }


def test_a_program_gets_the_drivers_own_answers(opencl):
    opencl.variables |= pocl(opencl.root, devices=2)
    steps = ["opencl_workload", "list", "list-by-type", "try:0", "try:99999999", "try:1"]
    opencl.add("t", *steps)
    bare = opencl.spawn(*steps).communicate()[0]
    assert (opencl.run().log("t"), bare.count("pthread"), bare.count("result -61")) == (bare, 4, 2)


@pytest.mark.parametrize("is_gpu", [False, True])
def test_an_allocation_waits_for_room(opencl, is_gpu):
    opencl.gpu.opencl = is_gpu
    opencl.add("first", "opencl_workload", "take:500", "mark:taken", "await:release")
    opencl.add("second", "opencl_workload", "await:taken", "take:500")
    process = opencl.start("-j2", "--gpu-limit" if is_gpu else "--host-limit", "900M")
    opencl.await_event("hold")
    opencl.write("release", "")
    run = opencl.finish(process)
    assert (run.code, run["second"]["gpu_bytes"]) == (0, 500 * MIB)
    assert run["second"]["attempts"][0]["held_seconds"] > 0


def test_one_card_has_one_account_for_both_apis(project):
    with_opencl(project)
    project.shell("t", "workload take:100 mark:a await:b & opencl_workload await:a take:50 mark:b; wait")
    run = project.run()
    assert (len(run.report["devices"]), run["t"]["gpu_bytes"]) == (1, 150 * MIB)
