"""That a suite means on Windows what it means to ctest."""

import random
import re
import shutil
import subprocess

import pytest

from comparison import junit_cases
from project import BUILD, Project
from wine_project import PUPPET, windows

# What a test does: as a puppet's step, and in a Unix shell.
ACTS = [
    ("say:good", r"printf 'good\r\n'"),
    ("complain:bad", r"printf 'bad\r\n' >&2"),
    ("say:skip", "echo skip"),
    ("exit:0", "exit 0"),
    ("exit:1", "exit 1"),
    ("exit:77", "exit 77"),
    ("raise:0xC0000005", "kill -SEGV $$"),
    ("raise:0xC0000094", "kill -FPE $$"),
    ("raise:0xC000001D", "kill -ILL $$"),
]
PROPERTIES = [
    {"WILL_FAIL": "ON"},
    {"DISABLED": "ON"},
    {"SKIP_RETURN_CODE": 77},
    {"PASS_REGULAR_EXPRESSION": "good\n"},
    {"PASS_REGULAR_EXPRESSION": "^bad.$"},
    {"FAIL_REGULAR_EXPRESSION": "bad\n"},
    {"SKIP_REGULAR_EXPRESSION": "skip"},
    {"REQUIRED_FILES": "missing"},
    {"FIXTURES_REQUIRED": "f"},
    {"RUN_SERIAL": "ON"},
]


def results_in(output):
    return dict(re.findall(r"Test +#\d+: (\S+) \.+ *(?:\*\*\*)?(Exception: \w+|Not Run|\w+)", output))


@pytest.mark.parametrize("seed", range(4))
def test_a_generated_suite_gets_the_verdicts_of_linuxs_ctest(project, seed):
    chance = random.Random(seed)
    linux = Project(project.root, "linux")
    for number in range(40):
        acts = chance.choices(ACTS, k=chance.randint(1, 3))
        properties = {"FIXTURES_SETUP": "f"} if number == 0 else {}
        for chosen in chance.sample(PROPERTIES, k=chance.randint(0, 2) if number else 0):
            properties |= chosen
        project.puppet(f"t{number}", " ".join(step for step, _ in acts), **properties)
        linux.shell(f"t{number}", "; ".join(line for _, line in acts), **properties)
    ctest = subprocess.run(["ctest", "-j4"], cwd=linux.folder, capture_output=True, text=True)
    run = project.run("-j4")
    assert len(results_in(ctest.stdout)) == 40
    assert (results_in(run.out), run.code) == (results_in(ctest.stdout), ctest.returncode)


def test_exceptions_have_ctests_names(project):
    names = {
        "0xC00000FD": ("SegFault", "SEGFAULT"),
        "0xC000008E": ("Numerical", "NUMERICAL"),
        "0xC0000096": ("Illegal", "ILLEGAL"),
        "0xC000013A": ("Interrupt", "INTERRUPT"),
        "0xC0000409": ("Exit code 0xc0000409", "Exit code 0xc0000409"),
        "0xC0000135": ("Exit code 0xc0000135", "Exit code 0xc0000135"),
    }
    for code in [*names, "0x80000003", "256"]:
        project.puppet(code, f"exit:{code}", WILL_FAIL="ON")
    run = project.run("-j4")
    for code, (in_line, in_list) in names.items():
        assert re.search(rf"{code} \.+\*\*\*Exception: {in_line} ", run.out), run
        assert f"- {code} ({in_list})" in run.out
        assert run[code]["cause"] == "crash"
    assert (run["0x80000003"]["status"], run["256"]["status"]) == ("passed", "passed")


def test_arguments_arrive_as_they_were_written(project):
    words = ["", "a b", '"', 'say "hi"', "C:\\my dir\\", '\\\\"', "*.cmake", "%PATH%", "a&b|c^", "é日🚀", "x\ty"]
    project.add("echo", PUPPET, "echo", *words)
    assert project.log(project.run(), "echo") == "".join(f"[{word}]\n" for word in words)


def test_folders_and_programs_may_have_any_name_and_either_slash(make_project):
    project = make_project("bü ild 日🚀")
    (project.folder / "sub é/Debug").mkdir(parents=True)
    shutil.copy(BUILD / "stand_in/puppet.exe", project.folder / "sub é/Debug/prüfen.exe")
    project.write("CTestTestfile.cmake", 'subdirs("sub é")\n')
    here = windows(project.folder / "sub é")
    project.write(
        "sub é/CTestTestfile.cmake",
        "\ufeffadd_test(by-config prüfen folder)\r\n"
        + f"add_test(backslashes [[{(here + '/Debug/prüfen').replace('/', chr(92))}]] folder)\r\n"
        + f"set_tests_properties(backslashes PROPERTIES WORKING_DIRECTORY [[{here.lower()[:2]}{here[2:]}\\Debug]])\r\n"
        + "add_test(on-path puppet folder)\r\n"
        + 'if(CTEST_CONFIGURATION_TYPE MATCHES "^([Rr][Ee][Ll][Ee][Aa][Ss][Ee])$")\r\n'
        + f'  add_test(multi "{here}/Release/prüfen.exe")\r\n'
        + 'elseif(CTEST_CONFIGURATION_TYPE MATCHES "^([Dd][Ee][Bb][Uu][Gg])$")\r\n'
        + f'  add_test(multi "{here}/Debug/prüfen.exe")\r\n'
        + "else()\r\n  add_test(multi NOT_AVAILABLE)\r\nendif()\r\n",
    )
    run = project.run("--test-dir", windows(project.folder).replace("/", "\\") + "\\", "-C", "Debug", cwd=project.root)
    assert (run.code, len(run.statuses()), run.err) == (0, 4, ""), run
    assert project.log(run, "by-config") == here.replace("/", "\\") + "\r\n"
    assert project.log(run, "backslashes").endswith("\\sub é\\Debug\r\n")
    assert [project.run(*flags)["multi"]["status"] for flags in (["-C", "Release"], [])] == ["not-run"] * 2


def test_variables_have_no_letter_case(project):
    project.variables |= {"Colour": "red", "Gone": "here", "testberth_output_junit": "out.xml"}
    project.puppet(
        "t",
        "variable:colour variable:GONE variable:list",
        ENVIRONMENT="COLOUR=blue;List=a",
        ENVIRONMENT_MODIFICATION="gone=unset:;LIST=path_list_append:C:/b",
    )
    assert project.log(project.run(), "t").split() == ["colour=blue", "GONE=unset", "list=a;C:/b"]
    assert list(junit_cases(project.folder / "out.xml")) == ["t"]


def test_what_cannot_start_is_not_run_and_says_why(project):
    project.write("text.exe", "no program")
    project.add("text", "text.exe")
    project.write("script.bat", "@echo from a batch file %1\r\n@exit /b 0\r\n")
    project.add("batch", "script.bat", "one")
    run = project.run()
    assert run.statuses() == {"text": "not-run", "batch": "passed"}, run
    assert "Process not started: text.exe: Bad EXE format" in run.err
    assert project.log(run, "batch") == "from a batch file one\r\n"


def test_googletest_cases_are_split_in_spite_of_crlf(project):
    project.add(
        "g", windows(BUILD / "stand_in/sample_cases.exe"), "--gtest_filter=Mixed.Passes:Mixed.Fails:Mixed.Skips"
    )
    assert project.run("--split").statuses() == {
        "g/Mixed.Passes": "passed",
        "g/Mixed.Fails": "failed",
        "g/Mixed.Skips": "skipped",
    }


def test_a_list_of_commands_goes_to_cmd(project):
    project.write("list.txt", 'puppet echo "a b" && puppet exit:0\r\npuppet exit:3\r\ndir C:\\\r\n')
    run = project.run("commands", "list.txt")
    assert list(run.statuses().values()) == ["passed", "failed", "passed"], run
    assert project.log(run, run.report["tests"][0]["name"]) == "[a b]\n"


def test_a_preset_knows_its_system(project):
    project.puppet("t", "variable:told")
    project.write(
        "CMakePresets.json",
        """{"version": 5, "configurePresets": [{"name": "c", "binaryDir": "${sourceDir}"}],
        "testPresets": [{"name": "p", "configurePreset": "c",
          "condition": {"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"},
          "environment": {"told": "${sourceDir}${pathListSep}"}}]}""",
    )
    assert project.log(project.run("--preset", "p"), "t") == f"told={windows(project.folder)};\r\n"


@pytest.mark.parametrize(
    "words", [["pytest"], ["--slurm", "2"], ["--cuda-probe", "on"], ["exec", "--cuda-probe=on", "--", "puppet"]]
)
def test_what_windows_lacks_is_refused_by_name(project, words):
    project.puppet("t", "mark:ran")
    run = project.run(*words)
    name = re.search(r"pytest|--[a-z-]+", " ".join(words))[0]
    assert (run.code, f"{name} is not available on Windows" in run.err) == (1, True), run
    assert not (project.folder / "ran").exists()
