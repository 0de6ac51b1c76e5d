"""Empty and repeated values, dashboard steps, coverage and instrumentation, as ctest 4.4 treats them."""

import json
import os
import re
import subprocess

import pytest

from comparison import run_ctest
from project import PATIENCE


@pytest.mark.parametrize(
    "flag",
    [
        "-O",
        "--output-junit",
        "--resource-spec-file",
        "--tests-from-file",
        "--exclude-from-file",
        "--test-dir",
        "-R",
        "-E",
        "-C",
        "-I",
    ],
)
def test_an_empty_value_is_none(project, flag):
    project.add("t", "true")
    run = project.run(flag, "")
    assert (run.code, run.err, run.statuses()) == (0, "", {"t": "passed"})


def test_a_listed_name_may_have_space_around_it(project):
    project.add("t", "true")
    project.write("names", " t \r\n")
    assert project.run("--tests-from-file", "names").statuses() == {"t": "passed"}


def write_preset(project, **fields):
    presets = {
        "version": 6,
        "configurePresets": [{"name": "c", "binaryDir": "."}],
        "testPresets": [{"name": "p"} | fields],
    }
    project.write("CMakePresets.json", json.dumps(presets))


def test_a_preset_may_have_empty_paths_but_needs_its_configure_preset(project):
    project.add("t", "true")
    paths = {"output": {"outputLogFile": "", "outputJUnitFile": "$env{UNSET}"}, "execution": {"resourceSpecFile": ""}}
    write_preset(project, configurePreset="c", **paths)
    assert project.run("--preset", "p").statuses() == {"t": "passed"}
    write_preset(project)
    run = project.run("--preset", "p")
    assert (run.code, "test preset 'p' has no configurePreset" in run.err) == (1, True)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"configurePreset": 5}, "has no configurePreset"),
        ({"execution": {"repeat": {"mode": "until-pass"}}}, "'count'"),
    ],
)
def test_a_malformed_preset_is_refused_in_plain_words(project, fields, words):
    write_preset(project, **{"configurePreset": "c"} | fields)
    run = project.run("--preset", "p")
    assert (run.code, words in run.err, "exception" in run.err) == (1, True, False), run


def test_a_second_repeat_is_refused(project):
    project.add("t", "touch", "ran")
    write_preset(project, configurePreset="c", execution={"repeat": {"mode": "until-fail", "count": 5}})
    for first in (["--repeat", "until-fail:5"], ["--repeat-until-fail", "5"], ["--preset", "p"]):
        run = project.run(*first, "--repeat", "until-pass:2")
        assert (run.code, "given twice" in run.err) == (1, True)
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize("folders", ["", "${UNSET}"])
def test_subdirs_without_a_folder_is_an_error(project, folders):
    project.write("CTestTestfile.cmake", f"add_test(top true)\nsubdirs({folders})\n")
    run = project.run()
    assert (run.code, "incorrect number of arguments" in run.err) == (8, True), run


def test_no_tests_can_be_ignored_in_silence(project):
    project.add("t", "true")
    assert project.run("-R", "none").err == "No tests were found!!!\n"
    run = project.run("-R", "none", "--no-tests=ignore")
    assert (run.code, run.err) == (0, "")


@pytest.mark.parametrize(
    ("words", "model"),
    [("-D ExperimentalTest", "Experimental"), ("--dashboard ContinuousTest", "Continuous"), ("-M nightly", "Nightly")],
)
def test_a_dashboards_test_step_is_ours(project, words, model):
    project.workload("t", "take:100")
    assert project.run(*words.split())["t"]["gpu_bytes"] == 100 << 20
    tag, written_model, _ = (project.folder / "Testing/TAG").read_text().split()
    assert (written_model, (project.folder / "Testing" / tag / "Test.xml").exists()) == (model, True)


def test_other_spellings_of_ctests(project):
    project.add("t", "true")
    assert project.run("--build-dir", project.folder, cwd=project.root).statuses() == {"t": "passed"}
    assert json.loads(project.run("--show-only", "json-v1").out)["tests"][0]["name"] == "t"
    for words in (["-D", "ExperimentalBuild"], ["-DX=1"], ["--build-noclean"]):
        assert "so it goes to" in project.run(*words).err
    assert "did you mean --build-dir" in project.run("--build-dr", ".").err.replace("'", "").lower()
    assert "'TimeOut' is not KEY=VALUE" in project.run("--overwrite", "TimeOut").err


@pytest.mark.parametrize("flags", [[], ["--output-on-failure"], ["-C", "Debug"]])
def test_ctest_only_is_all_of_ctests_lines_and_no_other(project, flags):
    project.add("fails", "false")
    project.add("missing", "/no/such/program")
    project.workload("large", "take:600", RESOURCE_GROUPS="gpus:1")
    project.variables |= {"TESTBERTH_MISSPELT": "1", "GITHUB_ACTIONS": "true"}
    run_ctest(project, "-N")
    ctest = project.spawn("ctest", *flags)
    theirs = ctest.communicate(timeout=PATIENCE)
    run = project.run("--style", "ctest-only", "--gpu-limit", "100M", *flags)
    assert [re.sub(r" +\d+\.\d\d sec", "", text) for text in (run.out, run.err)] == [
        re.sub(r" +\d+\.\d\d sec", "", text) for text in theirs
    ]
    assert run.findings("too-big")
    assert "Expected need" not in project.run("--style", "ctest-only", "-N", "-V").out


def test_a_bare_j_under_make_goes_by_its_tokens_alone(project):
    count = os.cpu_count() + 2
    for number in range(count):
        project.workload(f"t{number}", f"mark:{number} " + " ".join(f"await:{other}" for other in range(count)))
    project.write("Makefile", f'all:\n\t+"{project.program}" -j\n')
    assert project.spawn("make", f"-j{count}").wait(PATIENCE) == 0


def test_a_load_that_lets_nothing_start_is_named(project):
    project.add("t", "true")
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as busy:
        process = project.start("--test-load", "1")
        line = process.stderr.readline()
        busy.kill()
    assert re.match(r"testberth: warning: no test starts while the machine's load is \d.* the test load of 1", line)


def test_each_test_gets_a_coverage_profile_of_its_own_and_they_are_merged(project):
    project.write("merge", '#!/bin/sh\nxargs cat < "${3#*=}" > "$5"\n')
    (project.folder / "merge").chmod(0o755)
    project.write(
        "DartConfiguration.tcl",
        f"CTestTestCoverageTool: LLVM-COV\nCTestTestCoverageMergeExecutable: {project.folder}/merge\n",
    )
    project.write("a_1.profraw", "stale ")
    for name in ("a", "a_b"):
        project.shell(name, f'printf {name} > "$(echo "$LLVM_PROFILE_FILE" | sed s/%p/$$/)"', WORKING_DIRECTORY="/")
    assert project.run("-j2").err == ""
    assert {file.name: file.read_text() for file in project.folder.glob("a*")} == {
        "a.profdata": "a",
        "a_b.profdata": "a_b",
    }


def test_an_instrumented_tree_gets_a_record_of_each_test_before_ctest_is_asked_to_fire_its_hook(project):
    project.add("t", "sh", "-c", "exit 3")
    project.write("ctest", '#!/bin/sh\necho "$@"; cat .cmake/instrumentation/v1/data/test-*.json > handed\n. ./hook')
    project.write("hook", "echo listed > Testing/Temporary/LastTest.log")
    (project.folder / "ctest").chmod(0o755)
    project.write(
        "CMakeCache.txt",
        "CMAKE_CACHE_MAJOR_VERSION:INTERNAL=4\nCMAKE_CACHE_MINOR_VERSION:INTERNAL=3\n"
        f"CMAKE_CTEST_COMMAND:INTERNAL={project.folder}/ctest\n",
    )
    assert "-N" not in project.run().out
    project.write(".cmake/instrumentation/v1/query/generated/query-0.json", "{}")
    assert "-N" in project.run().out
    record = json.loads((project.folder / "handed").read_text())
    assert (record["role"], record["testName"], record["result"]) == ("test", "t", 3)
    assert "Test: t" in (project.folder / "Testing/Temporary/LastTest.log").read_text()
    project.write("hook", "exec sleep 1000")
    run = project.run("--deadline", "5s")
    assert (run.statuses(), "postCTest hook did not finish" in run.err) == ({"t": "failed"}, True), run


def test_escape_codes_in_names_and_labels_never_reach_the_console(project):
    project.add("a\x1b[2Jb", "false", LABELS="c\x1b[31m", FIXTURES_SETUP="f")
    project.add("user", "true", FIXTURES_REQUIRED="f")
    project.add("missing", "/no\x1b[2J", "\x1b[1m")
    for flags in ([], ["-V"], ["-N"], ["-N", "-V"], ["--print-labels"], ["--style", "rich"]):
        run = project.run(*flags)
        assert "\x1b" not in run.out + run.err, flags
