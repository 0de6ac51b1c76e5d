"""That nothing survives, however a test or a run ends."""

import fcntl
import os
import pty
import random
import struct
import termios
import time
from contextlib import suppress

import pyte

from project import PATIENCE, wait_until
from wine_project import PUPPET


def test_a_timeout_ends_orphans_and_those_that_broke_away(project):
    project.puppet("hangs", "run:child:await:never daemon:mark:away,await:never await:away await:never", TIMEOUT=3)
    run = project.run()
    assert (run.code, run["hangs"]["cause"]) == (8, "timeout"), run
    assert (project.folder / "away").exists()
    assert project.living() == {}


def test_a_daemon_serves_its_fixture_and_ends_with_it(project):
    project.puppet("setup", "daemon:mark:up,await:asked,mark:answered,await:never await:up", FIXTURES_SETUP="server")
    project.puppet("user", "mark:asked await:answered", FIXTURES_REQUIRED="server")
    project.puppet("leaks", "child:await:never")
    run = project.run()
    assert (run.code, run.findings()) == (0, [("leak", "leaks")]), run
    assert "puppet.exe" in run.message()
    assert project.living() == {}


def test_100_random_kills_leave_no_process_and_a_journal_that_can_be_reported(project):
    for number in range(6):
        project.puppet(f"quick{number}", "say:hello")
        project.puppet(f"tree{number}", "child:await:never daemon:await:never await:never")
    chance = random.Random(1)
    journals = project.folder / "Testing/Temporary/testberth"
    for number in range(1, 101):
        process = project.start("-j4")
        journal = journals / f"{number}/journal.jsonl"
        wait_until(lambda journal=journal: journal.exists() and b'"device"' in journal.read_bytes())
        time.sleep(chance.uniform(0, 0.5))
        project.kill(process)
        wait_until(lambda: not project.living())
        report = project.run("report")
        assert (report.code, len(report.report["tests"])) == (8, 12), report
    assert os.listdir(project.root / "ledger") == ["locks"]


class Console:
    """A program on a terminal, which Wine shows to it as a console."""

    def __init__(self, project, *arguments):
        self.screen = pyte.Screen(100, 30)
        self.stream = pyte.ByteStream(self.screen)
        self.ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
        os.set_blocking(self.ours, False)
        self.process = project.start(
            *arguments,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)

    def text(self):
        with suppress(OSError):
            while piece := os.read(self.ours, 65536):
                self.stream.feed(piece)
        return "\n".join(self.screen.display)

    def press_ctrl_c(self):
        os.write(self.ours, b"\x03")

    def exit_code(self):
        wait_until(lambda: self.text() and self.process.poll() is not None)
        return self.process.returncode


def test_ctrl_c_ends_the_tests_and_the_run_still_reports(project):
    project.puppet("größe", "say:fine")
    project.puppet("waits", "child:await:never mark:began await:never", DEPENDS="größe")
    console = Console(project)
    wait_until(lambda: "waits" in console.text() and (project.folder / "began").exists())
    console.press_ctrl_c()
    assert console.exit_code() == 0xC000013A % 256
    assert project.living() == {}
    run = project.run("report")
    assert (run["größe"]["status"], run["waits"]["cause"]) == ("passed", "interrupted")
    assert "PASS" in console.text()
    assert "größe" in console.text()


def test_a_wrapped_command_keeps_its_streams_and_its_exit_code(project):
    for wrapper in (["exec", "--"], ["step", "name", "--"], ["launch"]):
        called = project.call(project.program, *wrapper, "puppet", "bytes:ff0a0d0a1a00", "complain:no", "exit:77")
        assert called == (77, b"\xff\n\r\n\x1a\x00", b"no\r\n"), wrapper
        assert project.call(project.program, *wrapper, PUPPET, "raise:0xC0000094")[0] == 0x94
        assert project.call(project.program, *wrapper, "no-such-program")[0] == 127


def test_a_step_leaves_its_daemon_and_exec_does_not(project):
    steps = ("daemon:mark:up,await:never", "await:up")
    assert project.call(project.program, "exec", "--", PUPPET, *steps)[0] == 0
    assert project.living() == {}
    assert project.spawn(project.program, "step", "serve", "--", PUPPET, *steps).wait(PATIENCE) == 0
    assert list(project.living().values()) == ["puppet.exe"]


def test_a_wrapped_program_can_keep_its_children_in_a_job_of_its_own(project):
    for wrapper in (["exec"], ["step", "name"]):
        assert project.call(project.program, *wrapper, "--", PUPPET, "own-job:10") == (0, b"", b"")


def test_a_wrapper_finds_a_batch_file_beside_a_unix_script_and_its_arguments_stay_text(project):
    project.write("npm", "#!/bin/sh\n")
    project.write("npm.cmd", "@puppet echo %*\r\n")
    assert project.call(project.program, "step", "name", "--", "npm", "a&b")[:2] == (0, b"[a&b]\n")


def test_a_reader_that_has_gone_ends_the_run(project):
    project.puppet("talks", "await:go flood:1 await:never")
    process = project.start("-V")
    process.stdout.readline()
    process.stdout.close()
    project.write("go", "")
    assert process.wait(PATIENCE) == 8
    assert project.living() == {}


def test_host_memory_is_measured_over_the_tree_and_what_wine_lacks_is_null(project):
    project.puppet("tree", "host:100 run:host:200,sleep:0.5")
    run = project.run()
    assert 300 << 20 < run["tree"]["host_bytes"] < 360 << 20
    attempt = run["tree"]["attempts"][0]
    assert (attempt["cpu_seconds"], attempt["cpu_wait_seconds"]) == (None, None)


def test_a_busy_port_excuses_nothing_since_wine_does_not_tell_whose_it_is(project):
    port = 20000 + os.getpid() % 10000
    project.puppet("server", f"listen:{port} mark:up await:refused sleep:1", COST=2)
    project.puppet("second", f"await:up mark:refused listen:{port}", COST=1)
    run = project.run("-j2")
    assert (run.code, run["second"]["cause"], len(run.attempts("second"))) == (8, "port-busy", 1), run
