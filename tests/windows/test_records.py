"""History, journals and reports, on Windows and between the two systems."""

import json
import subprocess
import zipfile

from comparison import junit_cases
from project import BUILD, PATIENCE, Project
from wine_project import LINUX_BUILD, PUPPET, windows


def on_linux(project):
    linux = Project(project.root, "linux")
    linux.program = LINUX_BUILD / "bin/testberth"
    linux.variables["TESTBERTH_STATE_DIR"] = str(project.root / "linux-state")
    return linux


def verdicts(run):
    return [(test["name"], test["status"], test["cause"], test["host_bytes"]) for test in run.report["tests"]]


def test_every_report_is_written_and_linux_reads_the_journal(project):
    project.puppet("größe", "host:50 say:<fine> sleep:0.3")
    project.puppet("fails", "say:why exit:1")
    project.puppet("crashes", "exit:0xC0000409")
    files = {kind: f"out\\é.{kind}" for kind in ("junit", "html", "trace", "journal")}
    run = project.run("-j2", "-T", "Test", *(f"--output-{kind}={file}" for kind, file in files.items()))
    assert (run.code, run.err.splitlines()[0]) == (8, "Errors while running CTest"), run
    out = project.folder / "out"
    assert junit_cases(out / "é.junit")["fails"].findtext("system-out") == "why\n"
    assert "größe" in (out / "é.html").read_text()
    assert "größe" in {event.get("name") for event in json.loads((out / "é.trace").read_text())["traceEvents"]}
    assert len(list(project.folder.glob("Testing/*/Test.xml"))) == 1
    assert project.run("--rerun-failed").statuses().keys() == {"fails", "crashes"}

    told = on_linux(project).run("report", out / "é.journal")
    assert verdicts(told) == verdicts(run)
    assert "Exit code 0xc0000409" in told.out


def test_windows_reads_linuxs_journal_even_with_crlf(project):
    linux = on_linux(project)
    linux.shell("passes", "true")
    linux.shell("crashes", "kill -SEGV $$")
    run = linux.run("--output-journal", "journal")
    project.write("journal", (linux.folder / "journal").read_text().replace("\n", "\r\n"))
    told = project.run("report", "journal")
    assert (verdicts(told), "SEGFAULT" in told.out) == (verdicts(run), True), told


def test_a_history_file_goes_there_and_back(project):
    linux = on_linux(project)
    file = project.root / "tests.history"
    linux.add("on-linux", LINUX_BUILD / "stand_in/workload", "host:200", "sleep:0.3")
    linux.run("--history", file)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    project.puppet("on-windows", "host:100 sleep:0.3")
    assert project.run("--history", windows(file)).err == ""
    assert file.read_bytes().count(b"\r\n") == file.read_bytes().count(b"\n")

    # Each system's own database knows nothing of the other's test.
    project.add("on-linux", "none")
    linux.add("on-windows", "none")
    for where, path, name in ((project, windows(file), "on-linux"), (linux, file, "on-windows")):
        assert name in where.run("-N", "--select", "host-memory > 90M", "-R", name, "--history", path).out
        assert name not in where.run("-N", "--select", "host-memory > 90M", "-R", name).out


def test_a_history_is_imported_from_the_standard_input(project):
    project.puppet("t", "say:hello")
    process = project.spawn(project.program, "history", "import", "-", stdin=subprocess.PIPE)
    process.communicate('testberth-history 1\r\ntest "" t | time=1s host-memory=700MiB\r\n', timeout=PATIENCE)
    assert "700 MiB" in project.run("-N", "-V").out


def test_pruning_old_runs_spares_what_a_link_leads_to(project):
    project.puppet("t", "say:hello")
    project.write("precious/data", "")
    records = project.folder / "Testing/Temporary/testberth"
    for number in ("1", "9"):
        project.write(records / number / "read-only", "")
    (records / "1/read-only").chmod(0o444)
    (records / "1/link").symlink_to(project.folder / "precious")
    assert project.run().code == 0
    assert ((project.folder / "precious/data").exists(), (records / "1/read-only").exists()) == (True, False)


def test_a_folder_on_a_share_is_refused_by_name(project):
    run = project.run("--test-dir", r"\\server\share\build")
    assert (run.code, "is on a share" in run.err) == (1, True)


def test_the_history_is_kept_where_windows_keeps_such_things(project):
    del project.variables["TESTBERTH_STATE_DIR"]
    project.puppet("t", "host:100 sleep:0.3")
    local = windows(project.root / "lökal").replace("/", "\\")
    assert (
        project.call("cmd.exe", "/c", "set", f"LOCALAPPDATA={local}&&", windows(project.program).replace("/", "\\"))[0]
        == 0
    )
    assert (project.root / "lökal/testberth/history.db").exists()


def test_two_runs_keep_to_one_lock_and_status_shows_its_holder(project):
    project.puppet("holds", "note:begin mark:up await:go note:end", RESOURCE_LOCK="it")
    first = project.spawn(project.program)
    project.pid_in("up")
    status = json.loads(project.run("status", "--json").out)
    assert "holds" in [lease["name"] for lease in status["pools"][0]["leases"]]
    second = project.spawn(project.program)
    project.await_event("wait")
    project.write("go", "")
    assert (first.wait(PATIENCE), second.wait(PATIENCE)) == (0, 0)
    assert [what for _, _, what in project.notes()] == ["begin", "end"] * 2


def test_the_zip_works_wherever_it_is_unpacked(project):
    assert project.spawn("cpack", "-B", project.root, cwd=BUILD).wait(PATIENCE) == 0
    (package,) = project.root.glob("testberth-*-windows-x86_64.zip")
    zipfile.ZipFile(package).extractall(project.root / "Program Files")
    project.program = project.root / "Program Files" / package.stem / "bin/testberth.exe"
    project.add("t", PUPPET, "say:hello")
    run = project.run()
    assert (run.code, run.err) == (0, ""), run
    assert sorted(file.name for file in project.program.parents[1].glob("lib/testberth/*.*")) == [
        "berth-survey.exe",
        "testberth_probe.dll",
    ]
