"""[[budgets]], in a run and by `testberth budget`."""

import os
import shutil

import pytest

from project import BUILD
from stand_in import MIB


def set_budgets(project, *entries):
    project.write("testberth.toml", "".join("[[budgets]]\n" + entry.replace("; ", "\n") + "\n" for entry in entries))


def make_file(project, name, mib):
    project.write(name, "")
    with (project.folder / name).open("w") as file:
        file.truncate(mib * MIB)


def broken(run):
    return run.code, [subject for _, subject in run.findings("over-budget")]


def test_the_greedy_test_fails_its_budget_in_every_report(project):
    set_budgets(project, "tests = 'unit'; gpu-memory = '256MiB'")
    project.workload("greedy", "take:200", LABELS="unit")
    project.workload("model", "take:600")
    assert broken(project.run()) == (0, [])
    project.workload("greedy", "take:400", LABELS="unit")
    run = project.run()
    assert (broken(run), run["greedy"]["status"]) == ((8, ["greedy"]), "passed")
    assert "GPU memory is 400 MiB, and was 200 MiB. The limit is 256 MiB (testberth.toml:1)" in run.out
    (project.folder / "testberth.toml").unlink()
    assert broken(project.run("report")) == (8, ["greedy"])


def test_a_terminal_does_not_say_done_of_a_broken_budget(project):
    set_budgets(project, "tests = 'unit'; output = '1KiB'")
    project.add("loud", "seq", "1000", LABELS="unit")
    ours, theirs = os.openpty()
    project.variables["TERM"] = "xterm"
    assert project.finish(project.start(stdout=theirs)).code == 8
    os.close(theirs)
    shown = b""
    while b"1 passed" not in shown:
        shown += os.read(ours, 65536)
    assert (b"Failed" in shown, b"Done" in shown) == (True, False)


@pytest.mark.parametrize("travels", [False, True])
def test_growth_stays_broken_until_it_is_accepted(project, travels):
    def run(*words):
        if travels:
            shutil.rmtree(project.root / "state", ignore_errors=True)
        return project.run(*words, *(["--history", "h.txt"] if travels else []))

    for name in "ab":
        project.workload(name, "take:100")
    run()
    set_budgets(project, "tests = 'name(.)'; growth = { gpu-memory = '25%' }")
    for name in "ab":
        project.workload(name, "take:200")
    for _ in range(2):
        assert broken(run()) == (8, ["a", "b"])
    assert run("budget", "accept", "a").out == "Accepted test a: gpu-memory 200 MiB, was 100 MiB\n"
    last = run()
    assert broken(last) == (8, ["b"])
    assert "is 200 MiB, and was 100 MiB. The limit is 125 MiB" in last.message("over-budget")


def test_the_grown_library_fails_in_its_own_configuration(project):
    set_budgets(
        project,
        "files = 'lib/*.so'; size = '12MB'; configuration = 'Release'",
        "files = 'lib/*.so'; size = '40MB'; configuration = 'Debug'",
    )
    for configuration, mib in (("Release", 10), ("Debug", 30)):
        make_file(project, "lib/geo.so", mib)
        assert broken(project.run("budget", "-C", configuration)) == (0, [])
    make_file(project, "lib/geo.so", 14)
    run = project.run("budget", "-C", "Release")
    assert broken(run) == (8, ["lib/geo.so"])
    assert "size is 14 MiB in release, and was 10 MiB. The limit is 12 MiB" in run.out


def test_a_package_is_compared_with_its_last_version(project):
    set_budgets(project, "files = '*.whl'; growth = '10%'")
    make_file(project, "geo-1.whl", 10)
    project.run("budget")
    (project.folder / "geo-1.whl").unlink()
    make_file(project, "geo-2.whl", 14)
    assert broken(project.run("budget")) == (8, ["geo-2.whl"])
    project.run("budget", "accept")
    assert broken(project.run("budget")) == (0, [])


def test_the_tenfold_trace_of_a_test_fails_the_run_that_wrote_it(project):
    set_budgets(project, "files = '**/*.trace'; growth = '200%'")
    project.shell("t", "head -c 100000 /dev/zero > t.trace")
    assert broken(project.run()) == (0, [])
    project.shell("t", "head -c 1000000 /dev/zero > t.trace")
    assert broken(project.run()) == (8, ["t.trace"])


def test_the_tenfold_output_of_a_test_fails(project):
    set_budgets(project, "tests = 'name(.)'; growth = { output = '100%' }")
    for lines, result in ((2_000, (0, [])), (20_000, (8, ["t"]))):
        project.add("t", "seq", lines)
        assert broken(project.run()) == result


def test_the_tenfold_trace_of_a_step_fails_on_a_new_machine(project):
    set_budgets(project, "steps = 'tr*'; growth = { output = '100%' }")
    project.add("t", "true")
    for lines, result in ((2_000, (0, [])), (20_000, (8, ["trace"]))):
        shutil.rmtree(project.root / "state", ignore_errors=True)
        project.variables["TESTBERTH_JOB"] = f"job-{lines}"
        assert project.run("step", "trace", "--", "seq", str(lines)).code == 0
        assert broken(project.run("--history", "h.txt")) == result
        assert broken(project.run("budget", "--history", "h.txt")) == result


def test_the_heavy_compile_fails(project):
    set_budgets(project, "compiles = '**/*.cpp'; host-memory = '100MiB'")
    project.write("CMakeCache.txt", f"CMAKE_HOME_DIRECTORY:INTERNAL={project.folder}\n")
    project.write("small.cpp", "int small;\n")
    project.write("big.cpp", "int big[] = {" + "1, 2, 3, 4, " * 250_000 + "};\n")
    for name, result in (("small", (0, [])), ("big", (8, ["big.cpp"]))):
        assert project.run("launch", "c++", "-c", f"{name}.cpp", "-o", f"{name}.o").code == 0
        assert broken(project.run("budget")) == result


def test_time_spent_held_is_not_charged(project):
    set_budgets(project, "tests = 'name(waits)'; time = '0.001s'; warn = true")
    project.workload("holds", "take:700 mark:taken await:asking sleep:0.5")
    project.workload("waits", "await:taken mark:asking take:700")
    run = project.run("-j2")
    (attempt,) = run["waits"]["attempts"]
    assert attempt["held_seconds"] > 0
    charged = float(run.message("over-budget").split()[3].rstrip("s,"))
    assert (run.code, charged <= attempt["seconds"] - attempt["held_seconds"] + 0.06) == (0, True)


def test_a_split_test_is_judged_whole(project):
    set_budgets(project, "tests = 'name(^cases$)'; host-memory = '1KiB'")
    project.add("cases", BUILD / "tests/sample_cases", "--gtest_filter=Values/*")
    run = project.run("--split", "-j2")
    assert (len(run.report["tests"]) > 1, broken(run)[1]) == (True, ["cases"])


def test_what_cannot_be_checked_does_not_pass(project):
    project.add("t", "true")
    set_budgets(project, "files = 'lib/*.os'; size = '1M'", "compiles = 'src/**'; time = 5", "tests = 't'; time = 5")
    run = project.run()
    assert broken(run) == (8, ["lib/*.os"])
    assert ("no compile went through" in run.err, "is on no test" in run.err) == (True, True)
    assert broken(project.run("budget")) == (8, ["lib/*.os", "src/**"])

    set_budgets(project, "files = '*.toml'; growth = '1%'")
    project.write("h.txt", "<<<<<<< ours\n")
    assert broken(project.run("--history", "h.txt")) == (8, ["*.toml"])


def test_proposed_budgets_hold_until_a_test_grows(project):
    project.workload("small", "take:100", LABELS="unit tests")
    project.workload("large", "take:600")
    assert project.run("budget", "propose").code == 1
    project.run()
    proposal = project.run("budget", "propose").out.splitlines(keepends=True)
    assert sum(line.startswith("time") for line in proposal) == 2
    project.write("testberth.toml", "".join(line for line in proposal if not line.startswith("time")))
    assert broken(project.run()) == (0, [])
    project.workload("small", "take:200", LABELS="unit tests")
    assert broken(project.run()) == (8, ["small"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("size = '1M'", "testberth.toml:1: a budget needs exactly one of"),
        ("files = 'a'; tests = 'b'; size = '1M'", "exactly one of"),
        ("files = 'a'", "limits nothing"),
        ("files = 'a'; size = 12", "testberth.toml:3:1: '12' needs a unit"),
        ("files = 'a'; size = '25%'", 'write growth = "25%"'),
        ("files = 'a'; time = '1s'", "a budget for files has no 'time'"),
        ("tests = 'a'; gpu-memroy = '1G'", "did you mean gpu-memory"),
        ("tests = 'a &'; time = 1", "tests, column"),
        ("tests = 'time < 1s'; growth = '5%'", "cannot choose tests by a figure"),
        ("tests = 'a'; growth = 25", "'25' is not a growth"),
        ("tests = 'a'; growth = { size = '5%' }", "has no 'size'"),
    ],
)
def test_a_mistake_in_a_budget_is_found_before_any_test(project, entry, message):
    project.add("t", "true")
    set_budgets(project, entry)
    run = project.run()
    assert (run.code, run.out, message in run.err) == (1, "", True), run


def test_an_export_does_not_undo_what_was_accepted_elsewhere(project):
    set_budgets(project, "files = 'lib.so'; growth = '10%'")
    make_file(project, "lib.so", 10)
    project.run("budget", "--history", "h.txt")
    accepted = (project.folder / "h.txt").read_text().replace("10MiB", "1MiB")
    project.write("h.txt", accepted)
    project.run("history", "export", "h.txt")
    assert broken(project.run("budget", "--history", "h.txt")) == (8, ["lib.so"])


def test_a_package_beside_its_last_version_is_compared_with_it(project):
    set_budgets(project, "files = '*.whl'; growth = '10%'")
    make_file(project, "geo-1.whl", 1)
    project.run("budget")
    make_file(project, "geo-2.whl", 10)
    assert broken(project.run("budget")) == (8, ["geo-2.whl"])
    project.run("budget", "accept")
    assert broken(project.run("budget")) == (0, [])


def test_shards_do_not_part_a_test_whose_sum_has_a_budget(project):
    set_budgets(project, "tests = 'name(^cases$)'; output = '1MiB'")
    project.add("cases", BUILD / "tests/sample_cases", "--gtest_filter=Values/*")
    assert project.run("--split", "-j2", "--shard", "1/2").statuses() == {"cases": "failed"}


def test_a_budget_for_a_configuration_is_not_passed_outside_a_build_folder(project):
    set_budgets(project, "files = '*.toml'; size = '1B'; configuration = 'Release'")
    run = project.run("budget")
    assert (run.code, "--test-dir" in run.err) == (1, True)


def test_a_steps_memory_is_compared_with_its_history(project):
    project.variables["TESTBERTH_JOB"] = "1"
    project.run("step", "build", "--", "true")
    project.variables["TESTBERTH_JOB"] = "2"
    set_budgets(project, "steps = 'build'; growth = { host-memory = '25%' }")
    project.run("step", "build", "--", "python3", "-c", "bytes(1) + b'x' * 100_000_000")
    assert broken(project.run("budget")) == (8, ["build"])
