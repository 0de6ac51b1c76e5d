"""--shard, and merging journals. What --slurm refuses is here too, since that needs no Slurm."""

import shutil
from collections import Counter

import pytest


def write_history(project, seconds):
    lines = [f'test "" {name} | time={time}s host-memory=1MiB\n' for name, time in seconds.items()]
    project.write("history.txt", "testberth-history 1\n" + "".join(lines))


def run_shards(project, count, *arguments):
    return [
        project.run("--shard", f"{index}/{count}", "--output-journal", f"{index}.jsonl", *arguments)
        for index in range(1, count + 1)
    ]


def add_plain(project, count):
    for i in range(count):
        project.shell(f"t{i}", "true")


def test_the_two_slowest_tests_three_places_apart_go_to_different_shards(project):
    seconds = {f"t{i}": time for i, time in enumerate([250, 40, 35, 240, 30, 25, 45, 30, 20, 25, 10, 11])}
    add_plain(project, len(seconds))
    write_history(project, seconds)
    frozen = (project.folder / "history.txt").read_text()
    shards = run_shards(project, 3, "--history", "history.txt")
    assert sorted(name for shard in shards for name in shard.statuses()) == sorted(seconds)
    assert max(sum(seconds[name] for name in shard.statuses()) for shard in shards) <= 261
    assert (project.folder / "history.txt").read_text() == frozen

    merged = project.run("report", "3.jsonl", "1.jsonl", "2.jsonl")
    assert merged.code == 0, merged
    assert merged.report["complete"]
    assert [(test["id"], test["name"]) for test in merged.report["tests"]] == [(str(i + 1), f"t{i}") for i in range(12)]
    assert "0 tests failed out of 12" in merged.out


def test_a_machines_own_history_changes_neither_the_split_nor_the_selection(project):
    add_plain(project, 6)
    project.shell("t0", "sleep 0.3")

    def listings():
        return [project.run("-N", "--shard", "1/2", *more).out for more in ([], ["--select", "!(time > 0.2s)"])]

    before = listings()
    assert project.run().code == 0
    assert listings() == before


def test_a_small_fixture_and_a_chain_stay_with_their_tests(project):
    add_plain(project, 12)
    project.shell("up", "true", FIXTURES_SETUP="f")
    project.shell("user", "true", FIXTURES_REQUIRED="f")
    project.shell("down", "true", FIXTURES_CLEANUP="f")
    project.shell("first", "true")
    project.shell("second", "true", DEPENDS="first")
    shards = [set(shard.statuses()) for shard in run_shards(project, 3)]
    assert set(Counter(name for shard in shards for name in shard).values()) == {1}
    assert any({"up", "user", "down"} <= shard for shard in shards)
    assert any({"first", "second"} <= shard for shard in shards)


@pytest.mark.parametrize("failing", ["0", "1", "2"])
def test_a_fixture_of_all_tests_runs_in_every_shard_and_has_one_result(project, failing):
    project.shell("up", "echo >>count", FIXTURES_SETUP="f")
    for i in range(8):
        project.shell(f"t{i}", "true", FIXTURES_REQUIRED="f")
    project.shell("down", f"test $(wc -l <count) != {failing}", FIXTURES_CLEANUP="f")
    assert [len(shard.statuses()) for shard in run_shards(project, 2)] == [6, 6]
    merged = project.run("report", "1.jsonl", "2.jsonl")
    assert len(merged.report["tests"]) == 10
    assert len(merged.attempts("down")) == 2
    assert (merged.code, merged["down"]["status"]) == ((0, "passed") if failing == "0" else (8, "failed"))


def test_a_missing_shard_fails_the_report(project):
    add_plain(project, 3)
    run_shards(project, 3)
    for journals, named in ((["1.jsonl", "3.jsonl"], "shard 2/3 is"), (["2.jsonl"], "shards 1/3, 3/3 are")):
        merged = project.run("report", *journals)
        assert merged.code == 8
        assert f"{named} missing" in merged.err
        assert not merged.report["complete"]
    assert project.run("report").code == 0


def test_a_shard_that_was_killed_fails_the_report(project):
    add_plain(project, 4)
    run_shards(project, 2)
    journal = (project.folder / "2.jsonl").read_text()
    project.write("2.jsonl", journal[: journal.rindex('"event":"ended"')])
    merged = project.run("report", "1.jsonl", "2.jsonl")
    assert merged.code == 8
    assert Counter(merged.statuses().values()) == {"passed": 3, "failed": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shard", "2/2", "--history", "history.txt"], "disagree about the split"),
        (["--shard", "2/2", "-E", "t3"], "disagree about which tests there are"),
        (["--shard", "2/3"], "one is of 2 and the other of 3"),
        (["--shard", "1/2"], "both shard 1/2"),
    ],
)
def test_shards_that_disagree_are_not_merged(project, arguments, message):
    add_plain(project, 4)
    write_history(project, {"t0": 100, "t1": 1, "t2": 1, "t3": 1})
    project.run("--shard", "1/2", "--output-journal", "1.jsonl")
    project.run(*arguments, "--output-journal", "2.jsonl")
    merged = project.run("report", "1.jsonl", "2.jsonl")
    assert (merged.code, merged.report) == (1, None)
    assert message in merged.err


def test_more_shards_than_tests_is_no_error(project):
    add_plain(project, 1)
    assert [shard.code for shard in run_shards(project, 2, "--no-tests=error")] == [0, 0]
    assert project.run("report", "1.jsonl", "2.jsonl").statuses() == {"t0": "passed"}


def test_run_folders_that_were_moved_bring_their_logs_and_figures(project):
    project.shell("loud", "echo its output; exit 1")
    project.workload("gpu", "take:64")
    run_shards(project, 2)
    shutil.move(project.folder / "Testing/Temporary/testberth", project.folder / "artifacts")
    merged = project.run("report", "--output-on-failure", "artifacts/1/journal.jsonl", "artifacts/2/journal.jsonl")
    assert merged.code == 8
    assert "its output" in merged.out
    assert merged["gpu"]["gpu_bytes"] == 64 << 20
    assert len(merged.report["devices"]) == 1
    assert merged["gpu"]["attempts"][0]["neighbours"] == []


def test_runs_of_different_suites_keep_their_tests_apart(make_project):
    first, second = make_project("first"), make_project("second")
    first.shell("same", "false")
    second.shell("same", "true")
    for project in (first, second):
        project.run("--output-journal", "journal")
    merged = first.run("report", "journal", "../second/journal")
    assert [(test["id"], test["status"]) for test in merged.report["tests"]] == [("1", "failed"), ("2", "passed")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shard", "0/3"], "they go from 1/3 to 3/3"),
        (["--shard", "4/3"], "there is no shard 4/3"),
        (["--shard", "1/0"], "1 to 10000 shards"),
        (["--shard", "2"], "not a shard like 2/3"),
        (["--slurm", "0"], "--slurm: 0"),
        (["--slurm", "2", "--sbatch", "--array=1-4"], "--array cannot be used"),
        (["--slurm", "2", "--sbatch", "--arr=1-4"], "--array cannot be used"),
        (["--slurm", "2", "--sbatch=-Q"], "-Q cannot be used"),
        (["--shard", "1/2", "-F"], "would change the split"),
        (["--shard", "1/2", "--rerun-failed"], "would change the split"),
        (["--slurm", "2", "--sbatch", "-J 'open"], "a quote is not closed"),
        (["--slurm", "2"], "needs Slurm's sbatch on the PATH"),
    ],
)
def test_bad_input_is_named(project, arguments, message):
    project.add("never", "/bin/touch", "ran")
    project.variables["PATH"] = str(project.folder)
    run = project.run(*arguments)
    assert run.code == 1
    assert message in run.err
    assert not (project.folder / "ran").exists()
