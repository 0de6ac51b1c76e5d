"""`testberth explain`, on logs that ctest writes and on logs as CI systems keep them."""

import json
import subprocess

import pytest

from project import PATIENCE

CI_LOG = [
    "Test project D:/a/build",
    "    Start 1: provokes",
    "    Start 2: größe",
    "1: vkAllocateMemory: VK_ERROR_OUT_OF_DEVICE_MEMORY",
    "2: \x1b[1;31mPresent: DXGI_ERROR_DEVICE_REMOVED\x1b[0m",
    "2: Present: DXGI_ERROR_DEVICE_REMOVED",
    "1/2 Test #1: provokes .........   Passed    0.10 sec",
    "2/2 Test #2: größe ............***Failed    0.20 sec",
]


def explain(project, *arguments, **options):
    process = project.spawn(project.program, "explain", *arguments, encoding="utf-8", **options)
    out, err = process.communicate(timeout=PATIENCE)
    return process.returncode, out, err


def causes(project, *arguments, **options):
    code, out, err = explain(project, "--json", *arguments, **options)
    assert (code, err) == (0, "")
    assert json.loads(out)["format"] == 1
    return json.loads(out)["causes"]


def by_test(found):
    return [(cause["test"], cause["cause"]) for cause in found]


def run_ctest(project, *flags):
    project.shell("provokes", "echo CUDA error: out of memory")
    project.shell("segfaults", "kill -SEGV $$")
    project.shell("too big", "echo loading; echo CUDA error: out of memory; exit 1")
    project.shell("hangs", "exec sleep 60", TIMEOUT="1")
    project.shell("cudaErrorMemoryAllocation", "echo wrong sum; exit 1")
    project.write("ctest.log", project.spawn("ctest", *flags).communicate(timeout=PATIENCE)[0])


@pytest.mark.parametrize("flags", [["--output-on-failure"], ["-V"], ["-V", "-j4"], ["-V", "--output-on-failure"]])
def test_it_names_the_tests_in_ctests_console(project, flags):
    run_ctest(project, *flags)
    found = causes(project, "ctest.log")
    assert by_test(found)[0] == ("too big", "device-oom")
    assert sorted(by_test(found)[1:]) == [("hangs", "timeout"), ("segfaults", "crash")]
    lines = (project.folder / "ctest.log").read_text().split("\n")
    assert all(cause["text"] in lines[cause["line"] - 1] for cause in found)


def test_it_names_the_test_in_last_test_log(project):
    run_ctest(project)
    assert by_test(causes(project, "Testing/Temporary/LastTest.log")) == [("too big", "device-oom")]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_it_reads_a_ci_log_from_windows(project, encoding, mark):
    text = mark + "".join(f"2025-01-02T03:04:05.1234567Z {line}\r\n" for line in CI_LOG)
    (project.folder / "ci.log").write_bytes(text.encode(encoding))
    assert causes(project, "ci.log") == [
        {"cause": "device-lost", "line": 5, "text": "Present: DXGI_ERROR_DEVICE_REMOVED", "test": "größe", "count": 2}
    ]


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_it_reads_the_standard_input(project, arguments):
    writer = project.spawn("echo", "cc1plus: out of memory allocating 65536 bytes")
    assert by_test(causes(project, *arguments, stdin=writer.stdout)) == [(None, "host-oom")]


def test_a_log_without_a_cause_gives_an_empty_list(project):
    assert causes(project, stdin=subprocess.DEVNULL) == []
    assert "No line" in explain(project)[1]


def test_bad_bytes_reach_neither_the_terminal_nor_the_json(project):
    (project.folder / "bad.log").write_bytes(b"[ RUN      ] A.B\n\xff\x07 CUDA error: out of memory\n")
    assert explain(project, "bad.log")[1].startswith("device-oom in A.B\n  line 2: ?? CUDA error: out of memory\n  The")
    assert causes(project, "bad.log")[0]["text"] == "\ufffd\x07 CUDA error: out of memory"


def test_a_user_adds_rules(project):
    project.write("log", "arena 3 is full\nselftest: VK_ERROR_DEVICE_LOST\n")
    project.write("my.rules", "device-oom arena [0-9]+ is full\nnone ^selftest:\n")
    assert by_test(causes(project, "log")) == [(None, "device-lost")]
    assert by_test(causes(project, "--rules", "my.rules", "log")) == [(None, "device-oom")]


def test_a_bad_rule_and_a_missing_log_are_errors(project):
    project.write("my.rules", "# ours\ngpu-full arena\n")
    for arguments, words in [(["--rules", "my.rules"], "my.rules:2: "), (["absent.log"], "cannot read absent.log")]:
        code, out, err = explain(project, *arguments)
        assert (code, out) == (1, "")
        assert words in err
