"""The trace, GitHub's summary and annotations, and how reports are asked for."""

import json
import re
from html.parser import HTMLParser

import pytest

import late_job

GIB = late_job.GIB


@pytest.fixture
def summary(project):
    """Puts the project under GitHub Actions."""
    file = project.root / "summary.md"
    project.variables |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(file), "GITHUB_WORKSPACE": "/checkout"}
    return file


def commands_in(output):
    """The lines that GitHub's runner would obey."""
    return [line for line in re.split("[\r\n]", output) if line.lstrip().startswith("::") or "##[" in line]


def test_the_trace_has_steps_attempts_holds_memory_and_the_deadline(project):
    project.run("report", late_job.write(project), "--output-trace", "trace.json")
    events = json.loads((project.folder / "trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert [(one["name"], one["cat"], one["ts"] / 1e6, one["dur"] / 1e6) for one in slices] == [
        ("configure", "step", 0, 40),
        ("build", "step", 40, 255),
        ("steady", "passed", 300, 120),
        ("greedy", "evicted", 301, 79),
        ("held", "hold", 350, 30),
        ("stuck", "failed", 302, 200),
        ("greedy", "passed", 430, 90),
        ("cut", "failed", 530, 65),
    ]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert [tracks[one["tid"]] for one in slices[2:]] == [f"Slot {slot}" for slot in (1, 2, 2, 3, 1, 1)]
    used = [event["args"]["bytes"] / GIB for event in events if event["name"] == "GPU 0: Left"]
    assert used == [2.5, 3.5, 6, 7, 5, 0, 3.5, 7, 0]
    assert [event["ts"] for event in events if event["name"] == "deadline"] == [600e6]


@pytest.mark.parametrize("command", [[], ["report"]])
def test_variables_and_settings_ask_for_page_and_trace(project, command):
    project.shell("a", "true")
    project.run()
    project.write("testberth.toml", 'output-html = "out/page.html"\noutput-trace = "overruled.json"\n')
    project.variables["TESTBERTH_OUTPUT_TRACE"] = "out/trace.json"
    assert project.run(*command).code == 0
    assert sorted(file.name for file in (project.folder / "out").iterdir()) == ["page.html", "trace.json"]
    assert "<h1>1 test passed</h1>" in (project.folder / "out/page.html").read_text()


@pytest.mark.parametrize("flag", ["--output-html", "--output-journal", "--output-junit", "--output-trace"])
def test_a_report_that_cannot_be_written_is_found_before_the_tests_start(project, flag):
    project.shell("a", "touch ran")
    run = project.run(flag, "CTestTestfile.cmake/report")
    assert (run.code, (project.folder / "ran").exists()) == (8, False)
    assert "cannot write" in run.err


def test_annotations_follow_ctests_lines_and_the_summary_is_added_to(project, summary):
    project.shell("good", "true")
    project.shell("bad", "echo /checkout/build/../src/a_test.cpp:12: Failure; echo 100% wrong; false")
    summary.write_text("earlier")
    run = project.run()
    *lines, annotation = run.out.splitlines(keepends=True)
    assert annotation.startswith("::error title=bad (failed),file=src/a_test.cpp,line=12::bad: It exited with 1.%0A")
    assert annotation.endswith("%0A100%25 wrong\n")
    written = summary.read_text()
    assert written.startswith("earlier\n### ❌ 1 of 2 tests failed\n")
    assert "100% wrong" in written

    del project.variables["GITHUB_ACTIONS"]
    assert project.run("report").out == "".join(lines)
    assert summary.read_text() == written


@pytest.mark.parametrize("flags", [["--output-on-failure"], ["-V"], ["--output-on-failure", "--style", "rich"]])
def test_no_name_or_output_becomes_a_workflow_command(project, summary, flags):
    project.write("output", "::add-mask::a\n \u00a0::notice::b\nx\r::warning::c\nsee ##[error]d\n")
    project.shell("a,file=x::y\n::notice::z ##[group]", "cat output; false")
    project.add("missing", "##[error]")
    run = project.run(*flags)
    first, second = commands_in(run.out)
    assert first.startswith("::error title=a%2Cfile=x%3A%3Ay?%3A%3Anotice%3A%3Az")
    assert second.startswith("::error title=missing (not-run)::")
    assert commands_in(run.err) == []
    assert "see ## [error]d" in run.out.replace(first, "")


def test_no_other_command_prints_a_workflow_command_and_data_stays_as_it_is(project, summary):
    name = "a\n::error::b ##[error]"
    project.add(name, "true")
    project.run()
    assert [commands_in(project.run(*words).out) for words in (["-N"], ["history", "show"])] == [[], []]
    assert json.loads(project.run("--show-only=json-v1").out)["tests"][0]["name"] == name
    project.write("##[error].so", "large")
    project.write("testberth.toml", "[[budgets]]\nfiles = '*.so'\nsize = '1B'\n")
    (annotation,) = commands_in(project.run("budget").out)
    assert annotation.startswith("::error ")


def test_a_report_replaces_neither_the_history_nor_another_and_goes_through_a_link(project):
    project.add("t", "true")
    for flags in (["--history", "x", "--output-html", "./x"], ["--output-trace", "x", "--output-html", "x"]):
        run = project.run(*flags)
        assert (run.code, "x is named twice" in run.err) == (1, True)
    (project.folder / "link").symlink_to("new/page.html")
    assert project.run("--output-html", "link").code == 0
    assert ((project.folder / "link").is_symlink(), (project.folder / "new/page.html").exists()) == (True, True)


def test_names_and_output_stay_text_in_the_summary(project, summary):
    name = "<img src=x> | `a` **b** [c](d) @e"
    project.write("output", "</pre></details>\n\n# heading\n```\n")
    project.shell(name, "cat output; false")
    project.run()
    blocks = summary.read_text().strip().split("\n\n")[1:]
    assert all(re.fullmatch("<(p|details)>.*", block) for block in blocks), "Markdown is read outside such blocks"
    texts = []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.feed("".join(blocks))
    assert {name, "</pre></details>\n# heading\n```"} <= set(texts)


def test_many_failures_keep_to_githubs_limits(project, summary):
    project.write("output", ("<" * 500 + "\n") * 100)
    for number in range(60):
        project.shell(f"t{number}", "cat output; false")
    annotations = commands_in(project.run("-j4").out)
    assert len(annotations) == 10
    assert "And 51 more" in annotations[-1]
    assert summary.stat().st_size < 1 << 20


def test_a_summary_that_cannot_be_written_costs_only_a_warning(project, summary):
    summary.mkdir()
    project.shell("a", "true")
    run = project.run()
    assert run.code == 0
    assert "warning: cannot write the job summary" in run.err
