"""What the program says of itself."""

import re
from pathlib import Path

import pytest

from project import BUILD

DOCS = Path(__file__).parents[2] / "docs"


def test_every_command_explains_itself_within_80_columns(project):
    overview = project.run("help").out
    assert overview == project.run("--help").out
    commands = re.findall(r"(?m)^  (?!testberth)([a-z]+) ", overview)
    assert {"launch", "history", "layer"} < set(commands)
    for command in commands:
        text = project.run("help", command).out
        assert text == project.run(command, "--help").out
        assert (len(text.split("\n\n")[1].split()) > 10, max(map(len, text.splitlines())) <= 80) == (True, True), text
    assert max(map(len, project.run("help", "all").out.splitlines())) <= 80
    assert "did you mean launch?" in project.run("help", "lanch").err


def test_history_explains_every_action_that_it_takes(project):
    actions = re.search(r"can (.*), but not", project.run("history", "x").err)[1].split(", ")
    assert re.findall(r"(?m)^  ([a-z]+)[ A-Z.\[\]]*  +\w", project.run("help", "history").out) == actions


def test_the_page_of_flags_is_the_programs_own():
    assert (DOCS / "flags.md").read_text() == (BUILD / "manual/flags.md").read_text(), f"copy it from {BUILD}/manual"


def test_a_misspelt_variable_is_named_and_those_of_a_nested_run_are_not(project):
    project.add("nested", project.program, "exec", "--", "true", FAIL_REGULAR_EXPRESSION="warning")
    assert (project.run().code, project.run().err) == (0, "")
    project.variables["TESTBERTH_HOSTLIMIT"] = "1G"
    assert project.run("-N").err == (
        "testberth: warning: there is no variable TESTBERTH_HOSTLIMIT; did you mean TESTBERTH_HOST_LIMIT?\n"
    )


def test_nothing_points_to_the_log_of_a_test_that_printed_nothing(project):
    project.shell("flaky", "test -e tried || { touch tried; exit 1; }")
    project.add("fails", "false")
    run = project.run("--repeat", "until-pass:2", "--style", "rich")
    assert (run.findings("flaky"), "no-output.log" in run.out) == ([("flaky", "flaky")], False)


@pytest.mark.parametrize(
    ("words", "settings", "hint"),
    [
        ("help histroy", "", "there is no command 'histroy'; did you mean history?"),
        ("--gpu-memory 1G", "", "under [[tests]] in testberth.toml"),
        ("", "host-limit = 1G", "sizes and times go in quotes"),
        ("", "parallel = 4", "for the command line only"),
        ("", '[[tests]]\nhost-limit = "1G"', "goes above the first [[tests]]"),
        ("", '[[tests]]\nselect = "small"\ntimeout = 9', "write name(^small$)"),
        ("", '[[tests]]\nselect = "GPU"\ntimeout = 9', "no test has the label GPU; did you mean gpu?"),
        ("--test-dir ..", "", "`testberth pytest`"),
    ],
)
def test_a_newcomers_mistake_gets_a_hint(project, words, settings, hint):
    project.add("small", "true", LABELS="gpu")
    project.write("testberth.toml", settings)
    assert hint in project.run(*words.split()).err


def test_a_part_of_one_name_is_taken_for_it(project):
    project.add("file.py::test_long", "true")
    project.variables["TESTBERTH_LEDGER"] = "x"
    assert "did you mean TESTBERTH_LEDGER_DIR?" in project.run().err
    assert "did you mean file.py::test_long?" in project.run("report", "--log", "test_long").err


def test_why_points_to_no_empty_log_and_owns_to_tests_that_were_not_run(project):
    project.add("silent", "false")
    project.add("missing", "/no/such/program")
    project.run()
    assert project.run("why").out.rstrip().endswith("with no other test beside it.")
    project.run("-R", "missing")
    assert "says why some were not run" in project.run("why").out
