"""The history as a file that travels between machines."""

import shutil
from pathlib import Path

import pytest

from stand_in import MIB

SAMPLE = (Path(__file__).parents[1] / "samples/history-1.txt").read_text()


def throw_away_the_machine(project):
    shutil.rmtree(project.root / "state")


def expected(project, *flags):
    return [line for line in project.run("-N", "-V", *flags).out.splitlines() if "Expected need" in line]


def test_a_new_machine_packs_by_the_file_and_changes_no_line(make_project):
    old, new = make_project("old"), make_project("new")
    file = old.root / "history.txt"
    for project in (old, new):
        for name in ("c", "a", "b"):
            project.workload(name, "take:300 sleep:0.1 take:300 sleep:0.1")
    assert old.run("-j3", "--history", file).err == ""
    lines = [line.split() for line in file.read_text().splitlines()]
    assert [words[2] for words in lines[1:]] == ["a", "b", "c"]
    throw_away_the_machine(old)
    run = new.run("-j3", "--history", file)
    assert [run.attempts(name) for name in "abc"] == [["passed"]] * 3  # with no history, one is evicted
    assert min(event["curve_peak"] for event in new.events("start")) >= 600 * MIB
    # But for the time, which a busy machine may really change.
    after = [line.split() for line in file.read_text().splitlines()]
    assert [words[5:] for words in after] == [words[5:] for words in lines]


def test_export_and_import(project):
    project.workload("t", "take:300")
    project.run()
    assert project.run("history", "export", "h.txt").code == 0
    assert project.run("history", "export").out == (project.folder / "h.txt").read_text()
    throw_away_the_machine(project)
    assert "unknown" in expected(project)[0]
    for _ in range(2):
        assert project.run("history", "import", "h.txt").code == 0
    assert "300 MiB of GPU memory" in expected(project)[0]
    assert project.run("history", "show", "t").out.count("passed") == 1


def test_shards_merge_by_their_files_or_their_journals(project):
    for name in "ab":
        project.workload(name, "take:400")
    project.run("--history", "base.txt")
    project.workload("a", "take:100")
    project.workload("b", "take:700")
    for name in ("a", "b", "by-journal"):
        shutil.copy(project.folder / "base.txt", project.folder / f"{name}.txt")
    for name in "ab":
        throw_away_the_machine(project)
        project.run("-R", name, "--history", f"{name}.txt", "--output-journal", f"{name}.jsonl")
        project.run("report", f"{name}.jsonl", "--history", "by-journal.txt")
    merging = project.run("history", "import", "a.txt", "b.txt", "--history", "base.txt", "--test-dir", "..")
    assert merging.code == 0, merging
    for name in ("base.txt", "by-journal.txt"):
        _, a, b = (project.folder / name).read_text().splitlines()
        assert ("gpu-memory=100MiB" in a, "gpu-memory=700MiB" in b) == (True, True)


def test_runs_at_once_lose_no_line(project):
    for i in range(6):
        project.add(f"t{i}", "true")
    runs = [project.spawn(project.program, "-R", f"t{i}", "--history", "h.txt") for i in range(6)]
    assert [run.communicate()[1] for run in runs] == [""] * 6
    assert len((project.folder / "h.txt").read_text().splitlines()) == 7


def test_format_1_is_read_and_written_back(project):
    project.write("h.txt", "\ufeff" + SAMPLE)
    project.add("older", "true")
    assert "700 MiB" in expected(project, "-C", "Release", "--history", "h.txt")[0]
    assert project.run("--history", "h.txt").err == ""
    heading, added, *rest = (project.folder / "h.txt").read_text().splitlines()
    assert ([heading, *rest], added.split()[:3]) == (SAMPLE.splitlines(), ["test", '""', "older"])


def test_the_settings_name_a_file_beside_them(project):
    project.add("t", "true")
    project.write("source/testberth.toml", "history = 'h.txt'")
    project.run("--settings", "source/testberth.toml")
    assert (project.folder / "source/h.txt").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE.replace("step ", "<<<<<<< HEAD\nstep "), "h.txt:3: this is a merge conflict marker"),
        (SAMPLE.replace("history 1", "history 3"), "h.txt:1: this is format 3, from a newer testberth"),
        (SAMPLE[: SAMPLE.rindex("MiB")], "h.txt:6: '8' needs a unit"),
    ],
    ids=["conflict", "newer", "cut"],
)
def test_a_bad_file_costs_one_warning_and_is_never_overwritten(project, text, message):
    (project.folder / "h.txt").write_bytes(text.encode())
    project.add("older", "true")
    assert "700 MiB" not in expected(project, "-C", "Release", "--history", "h.txt")[0]
    run = project.run("--history", "h.txt")
    assert (run.code, run.err.count("\n"), message in run.err) == (0, 1, True), run
    assert message in project.run("report", "--history", "h.txt").err
    for words in (["export", "h.txt"], ["forget", ".", "--history", "h.txt"]):
        run = project.run("history", *words)
        assert (run.code, message in run.err) == (1, True), run
    assert (project.folder / "h.txt").read_bytes() == text.encode()


def test_a_file_with_crlf_is_updated_like_any_other_and_keeps_its_line_ends(project):
    file = project.folder / "h.txt"
    file.write_bytes(SAMPLE.replace("\n", "\r\n").encode())
    project.add("newer", "true")
    run = project.run("--history", "h.txt")
    assert (run.code, run.err) == (0, ""), run
    text = file.read_bytes().decode()
    assert ("newer" in text, "older" in text) == (True, True)
    assert text.count("\n") == text.count("\r\n")


def test_a_file_that_cannot_be_written_is_found_before_the_tests(project):
    project.add("t", "true")
    run = project.spawn("sh", "-c", '"$0" --history CTestTestfile.cmake/h.txt 2>&1', project.program)
    out = run.communicate()[0]
    assert (run.returncode, out.count("cannot write")) == (0, 1)
    assert out.index("cannot write") < out.index("Start")
