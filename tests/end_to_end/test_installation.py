"""The installed program, its manual and its CMake module."""

import re
import shutil
import subprocess

import pytest

from project import BUILD, PATIENCE


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and moved to another that has a space."""
    root = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", root / "first"], check=True, capture_output=True)
    return (root / "first").rename(root / "moved here")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=PATIENCE).stdout


def test_it_finds_its_probe_after_being_moved(project, prefix):
    project.program = prefix / "bin/testberth"
    project.workload("t", "take:100")
    run = project.run()
    assert (run.code, run.err, run["t"]["gpu_bytes"]) == (0, "", 100 << 20)


@pytest.mark.skipif("SELF_CONTAINED:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text(), reason="not a release")
def test_a_release_needs_only_the_c_library(prefix):
    for program in ("bin/testberth", "lib/testberth/berth-shepherd", "lib/testberth/berth-survey"):
        needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", prefix / program))
        assert {name for name in needed if "ld-linux" not in name} <= {"libc.so.6", "libm.so.6"}


def test_the_help_fits_a_screen_and_the_man_page_has_every_flag(prefix):
    program = prefix / "bin/testberth"
    lines = output_of(program, "--help").splitlines()
    assert (len(lines) <= 24, max(map(len, lines)) <= 80) == (True, True)
    page = (prefix / "share/man/man1/testberth.1").read_text().replace("\\-", "-")
    flags = re.findall(r"--[a-z-]+", output_of(program, "--help=all") + output_of(program, "exec", "--help"))
    assert "--gpu-memory" in flags
    assert [flag for flag in flags if flag not in page] == []


def test_bash_completes_commands_and_their_flags(prefix):
    def completions(*words):
        script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _testberth; echo "${COMPREPLY[@]}"'
        file = prefix / "share/bash-completion/completions/testberth"
        return output_of("bash", "-c", script, "bash", file, "testberth", *words).split()

    assert completions("ex") == ["exec", "explain"]
    assert completions("--gpu-") == ["--gpu-limit"]
    assert completions("exec", "--gpu-") == ["--gpu-limit", "--gpu-memory"]


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_gets_the_flags_of_the_command(prefix):
    script = '_arguments() { print -l -- "$@" }; words=(testberth status); CURRENT=3; source "$1"'
    specs = output_of("zsh", "-fc", script, "zsh", prefix / "share/zsh/vendor-completions/_testberth")
    assert re.findall(r"--[a-z-]+", specs) == ["--json"]


def test_the_cmake_module_sets_the_launchers_and_adds_a_target(project, prefix):
    project.write("s/main.c", "int main(void) { return 0; }\n")
    project.write(
        "s/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nenable_testing()\n"
        "find_package(Testberth 0.1 REQUIRED)\ntestberth_launch_compilers()\n"
        "add_executable(app main.c)\nadd_test(NAME app COMMAND app)\n"
        "testberth_add_test_target(check)\nadd_dependencies(check app)\n",
    )
    for command in (
        ["-S", "s", "-B", ".", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", ".", "-t", "check"],
    ):
        process = project.spawn("cmake", *command)
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == ("", 0)
    run = project.run("report")
    assert (run.statuses(), [one["source"] for one in run.report["compiles"]]) == ({"app": "passed"}, ["main.c", None])
