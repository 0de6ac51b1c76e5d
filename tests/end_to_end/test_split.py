"""--split, on a real GoogleTest program (sample_cases.cpp)."""

import pytest

from comparison import junit_cases
from project import BUILD

CASES = BUILD / "tests/sample_cases"


def verdicts(run):
    return {test["name"].removeprefix("t/"): (test["status"], test["cause"]) for test in run.report["tests"]}


@pytest.mark.parametrize("jobs", ["-j1", "-j3"])
def test_each_case_has_its_result_even_after_a_crash(project, jobs):
    project.add("t", CASES, "--gtest_filter=Mixed.*:Values/*")
    project.shell("after", "true", DEPENDS="t")
    run = project.run("--split", jobs, "--output-junit", "junit.xml")
    assert run.code == 8
    assert verdicts(run) == {
        "Mixed.Passes": ("passed", None),
        "Mixed.Crashes": ("failed", "crash"),
        "Mixed.Fails": ("failed", "test"),
        "Mixed.ExitsQuietly": ("failed", "test"),
        "Mixed.Skips": ("skipped", None),
        "Mixed.DISABLED_Waits": ("disabled", None),
        "Mixed.PrintsAnothersResult": ("passed", None),
        "Values/Even.Is/0": ("passed", None),
        "Values/Even.Is/1": ("failed", "test"),
        "after": ("passed", None),
    }
    assert len({test["id"] for test in run.report["tests"]}) == 10
    starts = [attempt["start"] for test in run.report["tests"] for attempt in test["attempts"]]
    assert starts[-1] == max(starts)
    assert len(set(starts)) < len(starts)
    own_output = junit_cases(project.folder / "junit.xml")["t/Mixed.Fails"].findtext("system-out")
    assert own_output.startswith("[ RUN      ] Mixed.Fails\n")
    assert own_output.count("[ RUN") == 1
    assert list(project.run("--rerun-failed").statuses()) == ["t"]
    assert project.run("report").code == 8


@pytest.mark.parametrize("others", ["", ":Values/*"])
def test_a_failure_outside_every_case_is_not_lost(project, others):
    project.add("t", CASES, f"--gtest_filter=Teardown.*{others}")
    found = verdicts(project.run("--split"))
    assert (found["Teardown.First"], found["Teardown.Last"]) == (("passed", None), ("failed", "test"))


@pytest.mark.parametrize(
    ("properties", "why"),
    [
        ({"DEPENDS": "first"}, "may change what cases it has"),
        ({"SKIP_RETURN_CODE": 77}, "as a whole"),
        ({"ENVIRONMENT": "GTEST_OUTPUT=xml:out.xml"}, "--gtest_output"),
        ({"ENVIRONMENT": "GTEST_FILTER=Named*"}, "no --gtest_filter can name its case Named/unsigned int.Fails"),
    ],
)
def test_what_cannot_be_split_safely_stays_whole_and_says_why(project, properties, why):
    project.add("first", "true")
    project.add("t", CASES, **properties)
    run = project.run("--split")
    assert run.statuses() == {"first": "passed", "t": "failed"}
    assert why in run.err


def test_scratch_folders_keep_batches_from_sharing_files(project):
    project.add("t", CASES, "--gtest_filter=Files.*")
    assert project.run("--split", "-j2").code == 8
    (project.folder / "shared").rmdir()
    assert project.run("--split=scratch", "-j2").code == 0


def test_other_programs_are_run_once_and_whole(project):
    project.shell("script", "echo x >> count")
    project.add("judged", CASES, "--gtest_filter=Values/*", WILL_FAIL="ON")
    assert project.run("--split").statuses() == {"script": "passed", "judged": "passed"}
    assert (project.folder / "count").read_text() == "x\n"
