"""--select, testberth.toml and TESTBERTH_* properties."""

import pytest


@pytest.fixture
def labelled(project):
    project.workload("net(large)", "take:600", LABELS="gpu;slow")
    project.workload("net_small", "take:50", LABELS="gpu")
    project.shell("cpu", "true", LABELS="unit;two words")
    return project


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        ("gpu & !slow", ["net_small"]),
        ("unit | gpu && slow", ["net(large)", "cpu"]),
        ("!(unit | slow)", ["net_small"]),
        (r'name(\(lar(g)e\)$) | "two words"', ["net(large)", "cpu"]),
    ],
)
def test_labels_and_names(labelled, expression, names):
    assert list(labelled.run("--select", expression).statuses()) == names


def test_figures_come_from_the_history_and_the_listing_says_so(labelled):
    assert labelled.run("--select", "gpu-memory > 100MiB").report["tests"] == []
    assert "1: Expected need: unknown (it has not run yet)" in labelled.run("-N", "-V").out
    labelled.run()
    assert list(labelled.run("--select", "gpu-memory > 0.5 GiB & time<1h").statuses()) == ["net(large)"]
    listing = labelled.run("-N", "-V").out
    assert "1: Expected need: 600 MiB of GPU memory" in listing
    assert "(measured in earlier runs)" in listing


def test_a_declared_need_is_reserved_on_the_first_run(project):
    project.workload("a", "take:600 sleep:0.1", TESTBERTH_GPU_MEMORY="700M")
    project.workload("b", "take:600 sleep:0.1")
    project.write("testberth.toml", '\ufeff[[tests]]\r\nselect = "name(b)"\r\nGPU_memory = "70%"\r\n')
    assert "1: Expected need: 700 MiB of GPU memory (declared)" in project.run("-N", "-V").out
    assert project.run("-j2")["a"]["attempts"][0]["neighbours"] == []


def test_later_entries_win_and_flags_and_variables_beat_settings(project):
    project.shell("a", "echo $WHO", LABELS="x")
    project.add("b", "sleep", "600")
    project.write(
        "testberth.toml",
        """select = "x"
        [[tests]]
        env = { WHO = "all" }
        timeout = 0.1
        [[tests]]
        select = "x"
        env = { WHO = "labelled" }
        timeout = "10m"
        repeat = 2""",
    )
    run = project.run()
    assert (run.statuses(), run.log("a"), run.attempts("a")) == ({"a": "passed"}, "labelled\n", ["passed"] * 2)
    project.variables["TESTBERTH_SELECT"] = "!x"
    assert project.run()["b"]["cause"] == "timeout"
    assert list(project.run("--select", "x").statuses()) == ["a"]


def test_a_test_that_is_not_restartable_is_not_evicted(project):
    project.workload("older", "take:350 mark:a await:b take:350")
    project.workload("younger", "take:350 mark:b await:a take:350", TESTBERTH_RESTARTABLE="OFF")
    run = project.run("-j2")
    assert (run.attempts("older"), run.attempts("younger")) == (["evicted", "passed"], ["passed"])


def test_an_exclusive_test_has_the_gpu_to_itself(project):
    for name in "abc":
        project.workload(name, "take:10 sleep:0.2", TESTBERTH_EXCLUSIVE="ON" if name != "c" else "OFF")
    assert project.run("-j3").code == 0
    assert project.gpu.peak_mib() == 58


@pytest.mark.parametrize(("value", "is_on"), [("0", False), ("Off", False), ("", True), ("yes", True)])
def test_a_variable_turns_off_a_switch_that_the_settings_turn_on(project, value, is_on):
    project.add("t", "true")
    project.write("testberth.toml", "enforce-gpu-limit = true")
    project.variables["TESTBERTH_ENFORCE_GPU_LIMIT"] = value
    run = project.run()
    assert (run.code, "--enforce-gpu-limit needs a --gpu-limit" in run.err) == (int(is_on), is_on)


@pytest.mark.parametrize("value", ["1", "anything", "0", "off", "IGNORE", "x-NOTFOUND"])
def test_a_variable_of_ctest_means_what_it_does_to_ctest(project, value):
    project.shell("t", "echo sho''wn; false")
    project.variables["CTEST_OUTPUT_ON_FAILURE"] = value
    run = project.run()
    assert (run.code, "shown" in run.out) == (8, "shown" in project.spawn("ctest").communicate()[0])
