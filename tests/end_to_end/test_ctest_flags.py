"""The rest of ctest's test mode: beside ctest where the two should agree, and alone where they should not."""

import json
import os
import signal
import subprocess
import time

import pytest

from comparison import VERSION, compare, run_ctest
from project import PATIENCE, TESTBERTH, is_alive

COUNTS = "echo x >> count; n=$(wc -l < count); "


def add_fixture(project, user):
    project.shell("setup", "true", FIXTURES_SETUP="f")
    project.shell("user", user, FIXTURES_REQUIRED="f")
    project.shell("later", "true")
    project.shell("cleanup", "true", FIXTURES_CLEANUP="f")


def write_spec(project, name="spec.json"):
    gpus = [{"id": "0", "slots": 4}, {"id": "1", "slots": 2}]
    project.write(
        name, json.dumps({"version": {"major": 1, "minor": 0}, "local": [{"gpus": gpus, "nic": [{"id": "a"}]}]})
    )


def test_rerun_failed_goes_by_name(project):
    for name, command in (("first", "true"), ("two\nlines", "false"), ("last", "true")):
        project.add(name, command)
    assert len(project.run("--rerun-failed", "-E", "first").report["tests"]) == 2
    assert (project.folder / "Testing/Temporary/LastTestsFailed.log").read_text() == "1:two\nlines\n"
    assert project.run("--rerun-failed").statuses() == {"two\nlines": "failed"}


def test_names_from_files_as_people_save_them(project):
    for name in ("a b", "c", "d"):
        project.add(name, "true")
    project.write("wanted", "\ufeffa b\r\nc\r\n")
    project.write("unwanted", "c")
    assert project.run("--tests-from-file", "wanted", "--exclude-from-file", "unwanted").statuses() == {"a b": "passed"}


def test_a_union_of_numbers_and_a_pattern(project):
    for name in "abcd":
        project.add(name, "true")
    assert list(project.run("-R", "d", "-U", "-I", "1,2").statuses()) == ["a", "b", "d"]


@pytest.mark.parametrize(
    ("mode", "script", "attempts"),
    [
        ("until-fail:5", "[ $n -lt 3 ]", ["passed", "passed", "failed"]),
        ("until-pass:5", "[ $n -eq 2 ]", ["failed", "passed"]),
        ("until-pass:2", "false", ["failed", "failed"]),
        ("after-timeout:5", "[ $n -eq 1 ] && exec sleep 600; false", ["failed", "failed"]),
    ],
)
def test_repeats(project, mode, script, attempts):
    project.shell("t", COUNTS + script, TIMEOUT=1)
    expected, code = run_ctest(project, "--repeat", mode)
    (project.folder / "count").unlink()
    run = project.run("--repeat", mode)
    assert (run.code, run.attempts("t")) == (code, attempts)
    assert [line[:10] for line in run.out.splitlines() if "#1" in line] == [
        line[:10] for line in expected.splitlines() if "#1" in line
    ]


def test_stop_on_failure_still_cleans_up(project):
    add_fixture(project, "false")
    run = project.run("--stop-on-failure")
    assert (run.code, run.statuses()) == (
        8,
        {"setup": "passed", "user": "failed", "later": "not-run", "cleanup": "passed"},
    )
    assert "1 tests failed out of 3" in run.out


def test_stop_on_failure_lets_a_test_that_has_begun_finish_its_repeats(project):
    project.shell("bad", "false")
    project.shell("flaky", COUNTS + "sleep 0.5; [ $n -eq 2 ]")
    assert project.run("-j2", "--stop-on-failure", "--repeat", "until-pass:2")["flaky"]["status"] == "passed"


def test_an_interrupt_still_cleans_up_and_can_be_resumed(project):
    project.add("finished", "true")
    add_fixture(project, "[ -e pid ] || { echo $$ > pid; exec sleep 600; }")
    process = project.start("--output-junit", "junit.xml")
    project.pid_in("pid")
    process.terminate()
    assert project.finish(process).statuses() == {
        "finished": "passed",
        "setup": "passed",
        "user": "failed",
        "later": "not-run",
        "cleanup": "passed",
    }
    assert (project.folder / "junit.xml").exists()
    assert project.run("-F").statuses() == dict.fromkeys(["setup", "user", "later", "cleanup"], "passed")


def test_a_second_interrupt_ends_the_cleanup_too(project):
    add_fixture(project, "echo $$ > pid; exec sleep 600")
    project.shell("cleanup", "echo $$ > cleaning; exec sleep 600", FIXTURES_CLEANUP="f")
    process = project.start()
    for file in ("pid", "cleaning"):
        pid = project.pid_in(file)
        process.send_signal(signal.SIGINT)
    assert project.finish(process)["cleanup"]["cause"] == "interrupted"
    assert not is_alive(pid)


def test_stop_time_ends_the_run_and_lists_what_never_started(project):
    project.add("slow", "sleep", "600")
    project.add("later", "true")
    run = project.run("--stop-time", time.strftime("%H:%M:%S +0000", time.gmtime(time.time() + 3)))
    assert (run.code, run["slow"]["cause"], run["later"]["status"]) == (8, "interrupted", "not-run")


def test_a_random_order_is_the_same_for_one_seed(project):
    for i in range(12):
        project.add(f"t{i}", "true")

    def order(seed):
        tests = project.run("--schedule-random", "--schedule-random-seed", seed).report["tests"]
        return [test["name"] for test in sorted(tests, key=lambda test: test["attempts"][0]["start"])]

    assert order("1") == order("1") != order("2")


def test_timeouts_after_a_match_and_with_a_signal(project):
    project.shell("matched", "echo go; exec sleep 600", TIMEOUT=600, TIMEOUT_AFTER_MATCH="0.1;go")
    project.shell("extended", "echo go; sleep 1.5", TIMEOUT=1, TIMEOUT_AFTER_MATCH="600;go")
    compare(project)
    project.shell(
        "signalled", "trap 'echo USR1; exit' USR1; sleep 600 & wait", TIMEOUT=0.5, TIMEOUT_SIGNAL_NAME="SIGUSR1"
    )
    project.add("invalid", "true", TIMEOUT_SIGNAL_NAME="SIGKILL")
    run = project.run("-R", "signalled|invalid")
    assert (run["signalled"]["cause"], run.log("signalled"), run["invalid"]["status"]) == (
        "timeout",
        "USR1\n",
        "not-run",
    )


def test_affinity_pins_a_test(project):
    project.add("t", "grep", "Cpus_allowed_list", "/proc/self/status", PROCESSOR_AFFINITY="ON")
    assert project.run().log("t").split()[1].isdigit()


def test_resource_groups_get_what_ctest_gives(project):
    show = "env | grep CTEST_RESOURCE | sort; false"
    write_spec(project)
    project.shell("none", show)
    project.shell("two", show, RESOURCE_GROUPS="gpus:2,nic:1;gpus:4")
    project.shell("many", show, RESOURCE_GROUPS="3,gpus:2")
    compare(project, "--output-on-failure", "--resource-spec-file", project.folder / "spec.json")
    project.add("greedy", "true", RESOURCE_GROUPS="gpus:5")
    assert project.run("--resource-spec-file", "spec.json")["greedy"]["status"] == "not-run"
    assert "RESOURCE_GROUPS has no effect" in project.run().err


def test_a_generated_spec_keeps_tests_apart(project):
    write_spec(project, "template")
    spec = project.folder / "made.json"
    project.add("make", "cp", "template", spec, FIXTURES_SETUP="spec", GENERATED_RESOURCE_SPEC_FILE=spec)
    for name in "abc":
        script = 'mkdir "lock$CTEST_RESOURCE_GROUP_0_NIC" && sleep 0.1 && rmdir lockid:a,slots:1'
        project.shell(name, script, RESOURCE_GROUPS="nic:1", FIXTURES_REQUIRED="spec")
    assert project.run("-j4").code == 0
    project.write("template", "{")
    assert list(project.run("-j4").statuses().values()) == ["failed", "not-run", "not-run", "not-run"]


def test_hooks_run_around_the_tests(project):
    project.shell("t", "echo test >> trace")
    hooks = "".join(f"set(CTEST_CUSTOM_{at.upper()}_TEST \"sh -c 'echo {at} >> trace'\")\n" for at in ("pre", "post"))
    project.write("CTestCustom.cmake", hooks)
    assert (project.run().code, (project.folder / "trace").read_text()) == (0, "pre\ntest\npost\n")
    project.write("CTestCustom.cmake", "set(CTEST_CUSTOM_PRE_TEST false)")
    assert (project.run().code, (project.folder / "trace").read_text()) == (8, "pre\ntest\npost\n")


def test_a_hook_is_split_into_the_words_that_ctest_makes(project):
    project.add("t", "true")
    project.write("words.sh", "printf '<%s>' \"$@\" >> words; echo >> words")
    project.write(
        "CTestCustom.cmake", r"""set(CTEST_CUSTOM_PRE_TEST [[sh words.sh it's -D="a b" 'c d'e f\ g "h\i"]])"""
    )
    assert project.run().code == 0
    subprocess.run(["ctest"], cwd=project.folder, capture_output=True, check=True)
    ours, ctests = (project.folder / "words").read_text().splitlines()
    assert ours == ctests == r"""<it's><-D="a><b"><c d><e><f g><h\i>"""


def test_a_run_that_is_refused_leaves_no_older_checkpoint(project):
    project.add("t", "false")
    project.write("Testing/Temporary/CTestCheckpoint.txt", "1\n")
    assert project.run("--rules", "missing").code == 1
    assert project.run("-F").statuses() == {"t": "failed"}


def test_arguments_after_two_dashes_reach_every_test(project):
    project.add("t", "echo", "own")
    assert project.run("--", "-R", "more").log("t") == "own -R more\n"


def test_discovered_tests(project):
    project.write(
        "CTestTestfile.cmake",
        r"""discover_tests(COMMAND printf DISCOVERY_ARGS "a,fast\nnoise\nb,slow\n" DISCOVERY_MATCH "([a-z]),(fast|slow)"
              TEST_NAME "geo.\\1" TEST_ARGS "ran \\1" TEST_PROPERTIES LABELS "\\2" TEST_LIST found)
            set_tests_properties(${found} PROPERTIES PASS_REGULAR_EXPRESSION "ran a")""",
    )
    run = compare(project) if VERSION >= (4, 4) else project.run()
    assert (run.statuses(), run["geo.b"]["labels"]) == ({"geo.a": "passed", "geo.b": "failed"}, ["slow"])


def test_makes_jobserver_bounds_the_run_and_gets_its_tokens_back(project):
    for name in "abcdef":
        project.shell(name, "touch $$.on; sleep 0.2; ls *.on 2>/dev/null | wc -l; rm $$.on")
    take, give = os.pipe()
    os.write(give, b"+")
    project.variables["MAKEFLAGS"] = f"-j2 --jobserver-auth={take},{give}"
    run = project.run("-j6", pass_fds=[take, give])
    assert max(int(run.log(name)) for name in "abcdef") == 2
    assert os.read(take, 10) == b"+"


def test_presets_inherit_expand_and_yield_to_flags(project):
    project.write("out/base-x/CTestTestfile.cmake", "")
    project.shell("gpu_a", "echo $GREETING $SHARED; false", LABELS="gpu")
    project.shell("gpu_b", "false", LABELS="gpu")
    project.shell("cpu", "false")
    (project.folder / "CTestTestfile.cmake").rename(project.folder / "out/base-x/CTestTestfile.cmake")
    configure = {"name": "base", "generator": "Ninja", "binaryDir": "${sourceDir}/out/${presetName}-$env{KIND}"}
    configure["environment"] = {"KIND": "x", "SHARED": "configured"}
    common = {"name": "common", "hidden": True, "configurePreset": "base", "output": {"outputOnFailure": True}}
    common["environment"] = {"GREETING": "hello-${presetName}-$env{KIND}"}
    off = {"type": "not", "condition": {"type": "inList", "string": "${hostSystemName}", "list": ["Linux"]}}
    presets = [
        {"name": "gpu", "displayName": "On the GPU", "inherits": "common", "filter": {"include": {"label": "gpu"}}},
        {
            "name": "narrow",
            "inherits": ["gpu"],
            "filter": {"exclude": {"name": "_b"}},
            "output": {"labelSummary": False},
        },
        {"name": "elsewhere", "inherits": "common", "condition": off},
    ]
    project.write("more.json", json.dumps({"version": 6, "configurePresets": [configure], "testPresets": [common]}))
    project.write(
        "CMakePresets.json", "\ufeff" + json.dumps({"version": 6, "include": ["more.json"], "testPresets": presets})
    )
    project.write(
        "out/base-x/CMakeCache.txt",
        f"CMAKE_CACHE_MAJOR_VERSION:INTERNAL={VERSION[0]}\nCMAKE_CACHE_MINOR_VERSION:INTERNAL={VERSION[1]}\n",
    )
    compare(project, "--list-presets")
    assert "hello-gpu-x configured" in compare(project, "--preset", "gpu").out
    compare(project, "--preset=narrow")
    compare(project, "--preset", "narrow", "-E", "_a")
    assert "its condition does not hold" in project.run("--preset", "elsewhere").err
    assert "did you mean narrow?" in project.run("--preset", "narow").err


def test_other_modes_go_to_the_real_ctest_even_if_testberth_has_its_name(project):
    project.write("script.cmake", 'message("from the script")\nset(CTEST_RUN_CURRENT_SCRIPT 0)')
    (project.root / "ctest").symlink_to(TESTBERTH)
    project.variables["PATH"] = f"{project.root}:{os.environ['PATH']}"
    process = project.spawn(project.root / "ctest", "-S", "script.cmake")
    notice, said = process.communicate(timeout=PATIENCE)[1].splitlines()
    assert (process.returncode, said) == (0, "from the script")
    assert notice.startswith("testberth: that is no plain test run, so it goes to /")
