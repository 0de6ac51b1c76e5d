"""One clear message, never a crash or a hang, and nothing ignored."""

import resource

import pytest


def assert_refused(run, code, words):
    assert (run.code, run.out, run.err.count("\n")) == (code, "", 1), run
    assert run.err.startswith("testberth: error: ")
    assert words in run.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--frobnicate", "unknown flag --frobnicate"),
        ("-Rfoo", "unknown flag -Rfoo"),
        ("build", "unexpected word 'build'"),
        ("-j many", "'many' is not a whole number"),
        ("-R", "-R needs a value"),
        ("-R (", "-R: '(' is not a regular expression"),
        ("--timeout soon", "--timeout: 'soon' is not a time"),
        ("--host-limit 512", "--host-limit: '512' needs a unit"),
        ("--test-dir nowhere", "nowhere is not a folder"),
        ("--deadline soon", "--deadline: 'soon' is not a time"),
        ("--rerun-faild", "did you mean --rerun-failed?"),
        ("--show-only=yaml", "'yaml' is not one of human, json-v1"),
        ("--repeat forever:2", "'forever:2' is not until-fail:N"),
        ("--stop-time noon", "'noon' is not a time of day"),
        ("--select a&&&", "--select, column 4: expected a label"),
        ("--select tiem<5s", "did you mean time?"),
        ("--preset x", "has no CMakePresets.json"),
        ("exec", "testberth exec needs a command"),
        ("exec --gpu-memory 5 true", "--gpu-memory: '5' needs a unit"),
        ("step -- true", "a step needs a name"),
        ("report -R x", "-R does not apply"),
        ("report", "testberth has not run in"),
    ],
)
def test_bad_usage_runs_nothing(project, arguments, words):
    project.shell("t", "touch ran")
    assert_refused(project.run(*arguments.split()), 1, words)
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        ("TESTBERTH_GPU_LIMIT", "TESTBERTH_GPU_LIMIT: 'lots'"),
        ("TESTBERTH_EACH_GPU", "TESTBERTH_EACH_GPU: 'lots' is neither true nor false"),
        ("TESTBERTH_DEADLINE", "TESTBERTH_DEADLINE: 'lots' is not a time"),
    ],
)
def test_a_bad_variable_is_named(project, variable, words):
    project.add("t", "true")
    project.variables[variable] = "lots"
    assert_refused(project.run(), 1, words)


def test_a_flag_beats_its_variable_and_tests_do_not_inherit_it(project):
    project.shell("t", '[ -z "$TESTBERTH_HOST_LIMIT" ]')
    project.variables["TESTBERTH_HOST_LIMIT"] = "lots"
    assert project.run("--host-limit=1G").code == 0


def test_no_test_file(project):
    assert_refused(project.run("-j8"), 1, "has no CTestTestfile.cmake")


def test_a_broken_test_file(project):
    project.write("CTestTestfile.cmake", "add_test(a true)\nadd_test(b true\n")
    assert_refused(project.run(), 8, "CTestTestfile.cmake:2: ")


def test_a_cycle(project):
    project.add("a", "true", DEPENDS="b")
    project.add("b", "true", DEPENDS="a")
    assert_refused(project.run(), 8, "a -> b -> a")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("TESTBERTH_GPU_MEMORY", "'2' needs a unit"),
        ("TESTBERTH_GPU_MEMROY", "did you mean gpu-memory?"),
        ("TESTBERTH_EXCLUSIVE", "'2' is neither true nor false"),
    ],
)
def test_a_bad_property_is_named_with_its_line(project, name, words):
    project.add("t", "true", **{name: "2"})
    run = project.run()
    assert_refused(run, 8, f"CTestTestfile.cmake:2: property {name}")
    assert words in run.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nhost-limt = '1G'", "testberth.toml:2:1: there is no setting 'host-limt'; did you mean host-limit?"),
        ("host-limit = 5", "testberth.toml:1:1: host-limit: '5' needs a unit"),
        ("host-limit = 1G", "testberth.toml:1:15: "),
        ("[[tests]]\n  exclusiv = true", "testberth.toml:2:3: there is no setting 'exclusiv' for tests; did you"),
        ("[tests]", "testberth.toml:1:2: write [[tests]]"),
        ("validate = 'flase'", "testberth.toml:1:1: validate: 'flase' is neither true nor false"),
        ("deadline = 'soon'", "deadline: 'soon' is not a time"),
    ],
)
def test_a_bad_setting_is_named_with_its_line_and_column(project, text, words):
    project.add("t", "true")
    project.write("testberth.toml", text)
    assert_refused(project.run(), 1, words)


def test_a_selection_that_is_nested_too_deep_is_refused(project):
    project.add("t", "true")
    assert_refused(project.run("--select", "(" * 5000), 1, "nested over 100 deep")


def test_a_misspelt_label_gets_the_nearest(project):
    project.add("t", "true", LABELS="vulkan")
    for flag in ("-L", "--select"):
        assert "no test has the label 'vulcan'; did you mean vulkan?" in project.run(flag, "vulcan").err


def test_a_missing_executable_fails_the_run_and_no_other_test(project):
    project.add("missing", "/no/such/program")
    project.add("present", "true")
    run = project.run()
    assert (run.code, run["missing"]["status"], run["present"]["status"]) == (8, "not-run", "passed")
    assert "Unable to find executable: /no/such/program\n" in run.err


def test_a_pattern_that_cannot_match_is_warned_of(project):
    project.add("t", "true", FAIL_REGULAR_EXPRESSION="a+?")
    assert "test t: 'a+?' is not a regular expression" in project.run().err


def test_a_disk_that_takes_no_more_changes_no_verdict(project):
    project.shell("good", "seq 100000; echo fine", PASS_REGULAR_EXPRESSION="fine")
    project.shell("bad", "seq 100000; echo broken", FAIL_REGULAR_EXPRESSION="broken")
    project.add("plain", "true")
    run = project.run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)))
    assert [test["status"] for test in run.report["tests"]] == ["passed", "failed", "passed"]
    assert run.err.count("testberth: warning: cannot write") == 1


def test_a_report_that_cannot_be_written_fails_the_run(project):
    project.add("t", "true")
    process = project.spawn(project.program, "--output-json", "/dev/full")
    assert process.communicate()[1] == "testberth: error: cannot write /dev/full: No space left on device\n"
    assert process.returncode == 8


def test_a_build_folder_that_takes_no_logs_sends_them_elsewhere(project):
    project.shell("t", "echo kept")
    project.write("Testing", "a file")
    project.variables["TMPDIR"] = str(project.root)
    run = project.run()
    assert (run.code, run.log("t"), run.err.count("\n")) == (0, "kept\n", 1)
