"""What a run says beyond ctest's lines."""

from comparison import run_ctest


def own_lines(run):
    return run.out.split("Total Test time")[1].splitlines()[1:]


def test_a_healthy_run_of_small_tests_names_no_gpu_and_no_size(project):
    for name in "abcd":
        project.add(name, "sleep", 0.6)
    run = project.run("-j2")
    assert [line.split(" ")[:2] for line in own_lines(run)] == [["Limited", "by"]]
    assert len(run.out.splitlines()) == len(run_ctest(project, "-j2")[0].splitlines()) + 1


def test_a_healthy_run_on_a_full_gpu_says_in_three_lines_what_would_help(project):
    for name in "abcdef":
        project.workload(name, "take:500 sleep:0.5", TESTBERTH_GPU_MEMORY="560M")
    run = project.run("-j4")
    largest, limit, shrinking = own_lines(run)
    assert (largest[:28], largest.endswith(".")) == ("Largest tests: a (500 MiB GP", True)
    assert limit.startswith("Limited by GPU memory. With 2.0 GiB: ")
    assert shrinking.startswith("Halving the GPU memory of ")
    predicted = {one["change"] for one in run.report["predictions"] if one["helps"]}
    assert (run.report["limited_by"], predicted >= {"twice-gpu-memory", "another-gpu"}) == ("gpu-memory", True)
    assert own_lines(project.run("report")) == own_lines(run)


def test_a_test_that_was_held_is_named(project):
    project.workload("first", "take:600 mark:full sleep:2")
    project.workload("second", "await:full take:600")
    assert "Held until there was room: second (" in own_lines(project.run("-j2"))[0]


def test_a_run_that_was_cut_short_has_no_limit(project):
    project.add("fails", "false")
    project.add("dropped", "true")
    assert project.run("--stop-on-failure").report["limited_by"] is None
