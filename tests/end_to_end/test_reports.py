"""The JSON report, the journal, and the console on a terminal."""

import fcntl
import json
import os
import select
import struct
import termios
from pathlib import Path

import pyte
import pytest

from project import wait_until

SAMPLES = Path(__file__).parents[1] / "samples"


def test_the_json_report_has_every_status(project):
    project.add("good", "true", LABELS="b;a")
    project.add("bad", "false")
    project.shell("crash", "kill -SEGV $$")
    project.add("skip", "false", SKIP_RETURN_CODE=1)
    project.add("off", "true", DISABLED="ON")
    project.add("gone", "/no/such/program")
    report = project.run().report
    assert (report["format"], report["complete"]) == (1, True)
    assert [(test["id"], test["status"], test["cause"], len(test["attempts"])) for test in report["tests"]] == [
        ("1", "passed", None, 1),
        ("2", "failed", "test", 1),
        ("3", "failed", "crash", 1),
        ("4", "skipped", None, 1),
        ("5", "disabled", None, 0),
        ("6", "not-run", None, 0),
    ]
    assert (report["tests"][5]["host_bytes"], report["tests"][5]["gpu_bytes"]) == (None, None)


def test_odd_and_repeated_names_stay_text(project):
    names = ['a "b"; ../c', "same", "same", "größe {} %s", "raw \udcff"]
    project.write("CTestTestfile.cmake", "".join(f"add_test([=[{name}]=] echo {i})\n" for i, name in enumerate(names)))
    run = project.run()
    assert [test["name"] for test in run.report["tests"]] == [*names[:4], "raw \ufffd"]
    assert [Path(test["attempts"][0]["log"]).read_text() for test in run.report["tests"]] == [
        f"{i}\n" for i in range(5)
    ]
    assert all(f": {name} ..." in run.out for name in names)


def test_the_journal_gives_the_same_report_as_the_run(project):
    project.workload("older", "take:350 mark:a await:b take:350")
    project.workload("younger", "take:350 mark:b await:a take:350")
    project.workload("huge", "take:5000")
    live = project.run("-j3", "--output-journal", "kept.jsonl")
    for arguments in (["report"], ["report", "kept.jsonl"]):
        again = project.run(*arguments)
        assert (again.code, again.out, again.report) == (live.code, live.out, live.report)


def test_a_journal_of_format_1_is_read(project):
    run = project.run("report", SAMPLES / "journal-1.jsonl")
    assert (run.code, run.report["complete"]) == (8, True)
    assert run.attempts("younger") == ["evicted", "passed"]
    assert run.findings() == [("too-big", "huge"), ("leak", "leaky")]


def test_a_journal_is_read_up_to_a_torn_line_and_damage_is_named(project):
    text = (SAMPLES / "journal-1.jsonl").read_text()
    project.write("torn", text[: text.index('"event":"settle"')])
    assert project.run("report", "torn").report["complete"] is False
    project.write("saved", "\ufeff" + text.replace("\n", "\r\n"))
    assert project.run("report", "saved").report["complete"] is True

    lines = text.splitlines(keepends=True)
    stray = json.dumps({"event": "settle", "time": 1, "attempt": 99}) + "\n"
    for damage in ("garbage\n", stray):
        project.write("damaged", "".join([*lines[:4], damage, *lines[4:]]))
        run = project.run("report", "damaged")
        assert run.code == 1
        assert "damaged:5: " in run.err


def test_only_the_last_five_runs_are_kept(project):
    project.add("t", "true")
    for _ in range(7):
        project.run()
    assert sorted(os.listdir(project.folder / "Testing/Temporary/testberth")) == list("34567")


@pytest.mark.parametrize("columns", [40, 140])
def test_a_terminal_has_a_live_view_that_leaves_no_trace(project, columns):
    project.workload("first", "take:600 mark:taken await:release")
    project.workload("second", "await:taken take:600")
    project.add("third", "true")
    project.variables |= {"TERM": "xterm", "LC_ALL": "C.UTF-8"}
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, columns, 0, 0))
    screen = pyte.Screen(columns, 30)
    stream = pyte.ByteStream(screen)
    process = project.start("-j2", stdout=theirs, stderr=theirs)

    def rows():
        while select.select([ours], [], [], 0)[0]:
            stream.feed(os.read(ours, 65536))
        return [line.split() for line in screen.display if line.strip()]

    live = {"tests", "host", "running", "held", "queued"}
    wait_until(lambda: live <= {row[0] for row in rows()} and any("█" in line for line in screen.display))
    project.write("release", "")
    wait_until(lambda: rows()[-1][0] == "Done")
    assert process.wait() == 0
    assert sorted(row[2] for row in rows() if row[0] == "PASS") == ["first", "second", "third"]
    assert not live & {row[0] for row in rows()}
