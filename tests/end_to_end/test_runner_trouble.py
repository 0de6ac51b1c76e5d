"""The runner's own slowness or trouble neither decides nor hides a result."""

import fcntl
import os
import shutil
import struct
import time

from comparison import junit_cases
from project import wait_until


def test_a_reader_that_stalls_does_not_time_a_test_out(project):
    project.shell("chatty", "touch began; seq 200000", TIMEOUT=2)
    process = project.start("-V")
    wait_until((project.folder / "began").exists)
    time.sleep(3)
    assert project.finish(process).statuses() == {"chatty": "passed"}


def test_a_test_that_prints_for_ever_still_times_out(project):
    project.add("endless", "yes", TIMEOUT=0.5)
    assert project.run()["endless"]["cause"] == "timeout"


def test_a_run_that_never_gets_a_turn_in_the_ledger_runs_its_tests_all_the_same(project):
    (project.root / "ledger").mkdir()
    ledger = os.open(project.root / "ledger", os.O_RDONLY)
    every_turn = struct.pack("hhqqi4x", fcntl.F_RDLCK, os.SEEK_SET, 1 << 60, 1 << 59, 0)
    fcntl.fcntl(ledger, fcntl.F_OFD_SETLK, every_turn)
    for name in "abc":
        project.workload(name, "take:300 sleep:0.1 take:300")
    run = project.run("-j3")
    os.close(ledger)
    assert (run.code, project.gpu.refusals()) == (0, 0)


def test_the_journal_has_the_end_of_a_failures_output_where_its_log_is_not(project):
    project.shell("fails", "seq 100000; echo the reason; exit 1")
    project.run("--output-journal", "shard.jsonl")
    shutil.rmtree(project.folder / "Testing")
    run = project.run(
        "report", "shard.jsonl", "--output-on-failure", "--output-junit", "j.xml", "--output-html", "p.html"
    )
    assert "100000\nthe reason\n" in run.out
    assert "the reason" in junit_cases(project.folder / "j.xml")["fails"].findtext("system-out")
    assert "the reason" in (project.folder / "p.html").read_text()
