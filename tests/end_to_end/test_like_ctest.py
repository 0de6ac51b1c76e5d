"""The same tests, order, lines and exit code as the ctest on the PATH."""

import json
import random
import re

import pytest

from comparison import comparable, compare, compare_with_junit, run_ctest
from project import PATIENCE
from stand_in import declare_test


def some_test(rng, index):
    ending = rng.choice(["exit 0"] * 5 + ["exit 1", "exit 77", "kill -SEGV $$", "kill -ABRT $$", "kill -HUP $$"])
    command = ["sh", "-c", f"echo {rng.choice(['good', 'bad', 'odd'])}; {ending}"]
    choices = {
        "WILL_FAIL": ["ON", "0"],
        "DISABLED": ["yes", "OFF", "2"],
        "SKIP_RETURN_CODE": [77, 0, 300],
        "PASS_REGULAR_EXPRESSION": ["good", "^o;^b"],
        "FAIL_REGULAR_EXPRESSION": ["bad", "d$"],
        "SKIP_REGULAR_EXPRESSION": ["odd"],
        "LABELS": ["gpu", "gpu;slow", "unit"],
        "COST": [1, 2.5, -1],
        "DEPENDS": [f"t{rng.randrange(index)}" if index else "nobody"],
        "REQUIRED_FILES": ["CTestTestfile.cmake", "absent"],
        "WORKING_DIRECTORY": ["/"],
        "RUN_SERIAL": ["ON"],
    }
    properties = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.17}
    if rng.random() < 0.5:  # setups come first and cleanups last, so that there is no cycle
        role = "SETUP" if index < 3 else "CLEANUP" if index > 9 else "REQUIRED"
        properties[f"FIXTURES_{role}"] = rng.choice(["f", "g"])
    elif not properties and rng.random() < 0.3:
        properties["WORKING_DIRECTORY"] = "/absent"
    return declare_test(f"t{index}", ["no-such-program"] if rng.random() < 0.05 else command, properties)


@pytest.mark.parametrize("seed", range(40))
def test_generated_suites_and_filters(project, seed):
    rng = random.Random(seed)
    project.variables |= {"VK_DRIVER_FILES": "/none", "VK_ICD_FILENAMES": "/none"}
    project.write("CTestTestfile.cmake", "".join(some_test(rng, index) for index in range(12)))
    filters = [
        "-R t[3-9]",
        "-E t[015]",
        "-L gpu",
        "-L slow",
        "-LE gpu|unit",
        "-LE slow",
        "-I 2,,3",
        "-I 4,5,,1,9",
        "-FS f",
        "-FC g",
    ]
    modes = ["-N", "-W 45", "--no-label-summary", "--repeat until-fail:2", "--test-output-size-passed 2", "-C Debug"]
    compare_with_junit(project, "--output-on-failure")
    for mode in rng.sample(modes, 3):
        arguments = " ".join([mode, *rng.sample(filters, rng.randint(1, 2))]).split()
        (compare if mode == "-N" else compare_with_junit)(project, *arguments)


@pytest.mark.parametrize("seed", range(10))
def test_generated_suites_keep_their_verdicts_and_order_in_parallel(project, seed):
    rng = random.Random(seed)
    project.write("CTestTestfile.cmake", "".join(some_test(rng, index) for index in range(12)))
    listed = json.loads(project.spawn("ctest", "--show-only=json-v1").communicate(timeout=PATIENCE)[0])["tests"]
    serial, parallel = compare(project), project.run("-j4")
    assert (parallel.code, parallel.statuses()) == (serial.code, serial.statuses())
    spans = {test["name"]: test["attempts"][0] for test in parallel.report["tests"] if test["attempts"]}
    for test in listed:
        depends = next((one["value"] for one in test["properties"] if one["name"] == "DEPENDS"), [])
        for earlier in (name for name in depends if name in spans and test["name"] in spans):
            assert spans[earlier]["start"] + spans[earlier]["seconds"] <= spans[test["name"]]["start"]


def test_generated_patterns(project):
    rng = random.Random(1)
    for i in range(600):
        pattern = "".join(rng.choices([*"aab.^$()|*+?\\-", "[ab]", "[^a]", "[a-c]", "(a|b)"], k=rng.randint(1, 6)))
        text = "".join(rng.choices("aabc-\n", k=rng.randint(0, 5)))
        project.tests[i] = declare_test(f"t{i}", ["printf", "%s", f".{text}"], {"PASS_REGULAR_EXPRESSION": pattern})
    project.add("last", "true")
    ctest = project.spawn("ctest", "-j2").communicate(timeout=PATIENCE)[0]
    passed = {test["name"] for test in project.run("-j2").report["tests"] if test["status"] == "passed"}
    assert passed == set(re.findall(r"Test +#\d+: (\w+) \.+ +Passed", ctest))
    assert 50 < len(passed) < 550


def test_the_environment_and_the_search_for_programs(project):
    changes = (
        "A=string_append:x;B=path_list_prepend:y;C=cmake_list_append:z;D=unset:;E=set:e;E=reset:;F=path_list_append:f"
    )
    show = "env | grep -E '^([A-G]|CTEST_.*|CMAKE_.*)=' | sort; pwd; exit 1"
    project.variables |= {"D": "outer", "G": "outer", "CTEST_RESOURCE_GROUP_COUNT": "3"}
    project.shell("variables", show, ENVIRONMENT="A=1;B=2;C=3;E=5;G=", ENVIRONMENT_MODIFICATION=changes)
    project.shell("relative", show, WORKING_DIRECTORY="Debug")
    project.shell("bad_change", show, ENVIRONMENT_MODIFICATION="A=shuffle:1")
    project.write("Debug/own_script", "echo no first line; exit 1\n")
    (project.folder / "Debug/own_script").chmod(0o755)
    project.add("by_configuration", "own_script")
    project.add("not_executable", project.folder / "CTestTestfile.cmake")
    project.add("not_available", "NOT_AVAILABLE")
    project.add("own_path", "true", ENVIRONMENT="PATH=/absent")
    for configuration in ([], ["-C", "Debug"], ["-C", "Release"]):
        compare(project, "--output-on-failure", *configuration)


def test_timeouts_from_each_source(project):
    project.add("own", "sleep", "600", TIMEOUT=0.1)
    project.add("default", "sleep", "600")
    compare(project, "--timeout", "0.1")
    project.write("DartConfiguration.tcl", "TimeOut: 1\n")
    compare(project, "-R", "default")


def test_no_tests_and_ignored_tests(project):
    project.add("ignored", "false")
    project.add("kept", "true")
    project.write("CTestCustom.cmake", "set(CTEST_CUSTOM_TESTS_IGNORE ignored)\n")
    for arguments in (["-j1"], ["-R", "none"], ["-R", "none", "--no-tests=error"]):
        compare(project, *arguments)


def test_verbose_output_is_numbered(project):
    project.shell("t", "echo one; printf two", ENVIRONMENT="A=1", TIMEOUT=60)
    outputs = run_ctest(project, "-V")[0], project.run("-V").out
    theirs, ours = (comparable(output[output.index("test 1\n") :]) for output in outputs)
    assert ours == theirs


@pytest.mark.parametrize("properties", [{"RESOURCE_LOCK": "one"}, {"RUN_SERIAL": "ON"}, {"PROCESSORS": 3}])
def test_tests_that_exclude_one_another_never_overlap(project, properties):
    for name in "abc":
        project.shell(name, "mkdir lock && sleep 0.1 && rmdir lock", **properties)
    assert project.run("-j4").code == 0


def test_the_default_is_serial_and_the_variable_lifts_it(project):
    for name in "ab":
        project.add(name, "true")
    assert project.run()["a"]["attempts"][0]["neighbours"] == []
    project.variables["CTEST_PARALLEL_LEVEL"] = "2"
    assert project.run()["a"]["attempts"][0]["neighbours"] == ["b"]


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config"])
def test_a_tree_that_cmake_generated_with_discovered_cases(project, generator):
    listing = "#!/bin/sh\ncase $1 in --gtest_list_tests) printf 'Geo.\\n  Adds\\n  Fails\\n';; *Fails) exit 1;; esac\n"
    project.write("source/cases", listing)
    (project.folder / "source/cases").chmod(0o755)
    project.write(
        "source/CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.25)
        project(geo NONE)
        include(CTest)
        include(GoogleTest)
        add_test(NAME "plain one" COMMAND ${CMAKE_COMMAND} -E echo "$<CONFIG>" "a;b")
        add_test(NAME debug_only CONFIGURATIONS Debug COMMAND ${CMAKE_COMMAND} -E true)
        add_executable(cases IMPORTED)
        set_target_properties(cases PROPERTIES IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/cases)
        gtest_discover_tests(cases DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)
        """,
    )
    assert project.spawn("cmake", "-S", "source", "-B", ".", "-G", generator).wait() == 0
    # The first reading has to discover the cases, which takes ctest. Later ones find the list fresh.
    assert project.run("-C", "Debug")["Geo.Fails"]["status"] == "failed"
    compare(project, "-C", "Debug")
