"""--output-html, as Chromium shows it."""

import json
import re

import pytest

import late_job
from browser import CHROMIUM, Browser

NAMES = "#tests tbody a"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("chromium is not installed")
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []
    assert len(chromium.events("Network.requestWillBeSent")) == 1, "it needs more than its own file"


def open_report(project, browser, *arguments, **look):
    run = project.run(*arguments, "--output-html", "page.html")
    browser.open(project.folder / "page.html", **look)
    return run


def open_test(browser, name):
    browser.evaluate(f"[...document.querySelectorAll('{NAMES}')].find((a) => a.text == {json.dumps(name)}).focus()")
    browser.press("Enter")
    assert browser.texts("dialog[open] h2") == [name]


def pixels_coloured(browser, name):
    """How much of the timeline has this colour of the style sheet."""
    return browser.evaluate(f"""{{
        const canvas = document.querySelector("canvas");
        const wanted = parseInt(getComputedStyle(canvas).getPropertyValue("--{name}").slice(1) + "ff", 16);
        const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const pixels = new DataView(image.data.buffer);
        let count = 0;
        for (let at = 0; at < pixels.byteLength; at += 4) count += pixels.getUint32(at) == wanted;
        count }}""")


def test_the_answer_is_on_top_and_the_table_sorts_and_filters(project, browser):
    project.workload("small", "take:100", LABELS="quick")
    project.workload("huge", "take:200 take:2000")
    project.shell("wrong", "echo expected 4, got 5; exit 3")
    project.workload("medium", "take:300")
    assert open_report(project, browser, "-j2").code == 8

    assert browser.texts("h1") == ["2 of 4 tests failed"]
    huge, wrong = browser.texts("#answer .problem")
    assert re.search("huge.*device-oom.*cannot fit even alone.*larger GPU", huge)
    assert re.search("wrong.*exited with 3.*expected 4, got 5", wrong)
    assert browser.texts(NAMES) == ["huge", "wrong", "small", "medium"]

    browser.evaluate("[...document.querySelectorAll('th button')].find((b) => b.innerText == 'GPU memory').focus()")
    browser.press("Enter")
    assert browser.texts(NAMES) == ["medium", "huge", "small", "wrong"]
    browser.press("/", *"QUICK")
    assert browser.texts(NAMES) == ["small"]


def test_names_and_output_stay_text(project, browser):
    name = '</script><img src=x onerror=alert(1)> "{data}" &amp; \\ \'é'
    project.write("output", "<!--<script>\n</SCRIPT><b id=bold>\x00\udcff\u2028</pre>\n")
    project.shell(name, "cat output; false", LABELS="<i>label")
    open_report(project, browser)
    open_test(browser, name)
    assert browser.texts(".log pre") == ["<!--<script>\n</SCRIPT><b id=bold>\ufffd\ufffd\u2028</pre>\n"]
    assert browser.texts("img, i, #bold") == []
    assert "<img" not in (project.folder / "page.html").read_text()

    (command,) = browser.texts(".command")
    project.shell("other", "true")
    again = project.spawn("sh", "-c", f"{project.program.parent}/{command}").communicate()[0]
    assert "1 tests failed out of 1" in again


def test_the_trend_comes_from_the_history_and_the_page_does_without(project, browser):
    for mib in (100, 200, 400):
        project.workload("growing", f"take:{mib}")
        project.run("--output-journal", "kept.jsonl")
    open_report(project, browser, "report")
    open_test(browser, "growing")
    assert browser.texts(".trend figure:nth-child(2) title") == ["100 MiB", "200 MiB", "400 MiB"]

    project.variables["TESTBERTH_STATE_DIR"] = str(project.root / "none")
    (project.folder / "CTestTestfile.cmake").unlink()
    assert open_report(project, browser, "report", "kept.jsonl").err == ""
    open_test(browser, "growing")
    assert browser.texts(".trend") == []
    assert browser.texts(".facts dd")[1] == "400 MiB by vulkan"
    assert not (project.root / "none").exists()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_timeline_draws_holds_evictions_steps_and_failures(project, browser, theme):
    open_report(project, browser, "report", late_job.write(project), theme=theme)
    assert browser.evaluate("getComputedStyle(document.body).colorScheme") == theme
    for colour in ("passed-0", "failed", "held", "evicted", "step"):
        assert pixels_coloured(browser, colour) > 500, colour
    assert pixels_coloured(browser, "skipped") < 100

    browser.focus(".theme")
    browser.press("Enter")
    assert browser.evaluate("getComputedStyle(document.body).colorScheme") != theme
    assert pixels_coloured(browser, "failed") > 500


def test_a_late_job_is_explored_by_keyboard(project, browser):
    open_report(project, browser, "report", late_job.write(project))
    assert browser.texts("h1") == ["1 of 5 tests failed, and the run stopped at its deadline"]
    assert browser.texts("#answer .badge") == ["culprit", "timeout", "interrupted", "never-started"]
    assert browser.texts("#steps tbody tr:nth-child(2) td")[:4] == ["build", "passed", "4m15s", "1m30s"]

    browser.focus(".plot")
    browser.press(*["ArrowRight"] * 4)
    assert re.search(r"greedy.*evicted.*1 of 2.*30.0s held.*2.0 GiB on GPU 0: Left", browser.texts(".tip")[0])
    browser.press("ArrowRight", "Enter")
    assert browser.texts("dialog[open] h2") == ["stuck"]
    assert browser.texts(".neighbours a") == ["steady", "greedy"]
    assert "It was waiting on the GPU" in "".join(browser.texts("dialog .problem"))
    assert browser.texts("[aria-label=Stacks] pre") == ["#0 vkWaitForFences\n#1 main\n"]
    assert browser.texts("[aria-label=Output] pre") == ["loading\nstep 1\n", "waiting for the fence\n"]
    assert browser.evaluate("[...document.querySelectorAll('.arrival')].map((e) => e.dataset.time)") == [
        "0.50s",
        "42.0s",
    ]

    browser.press("Escape")
    assert browser.evaluate("document.activeElement.className") == "plot"
    steps_shown = pixels_coloured(browser, "step")
    browser.press("End", "+", "+")
    assert pixels_coloured(browser, "step") < steps_shown / 10


def test_height_is_memory_against_the_capacity(project, browser):
    open_report(project, browser, "report", late_job.write(project), size=(1280, 1400))
    plot = browser.evaluate("document.querySelector('.plot').getBoundingClientRect().toJSON()")
    found = []
    for y in range(106, 296, 8):  # down the first GPU's lane, a minute into the run
        x = plot["x"] + 62 + (plot["width"] - 62) * 360 / 606
        browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=plot["y"] + y)
        found += browser.texts(".tip b") or ["free"]
    assert found == ["free"] * 3 + ["greedy"] * 6 + ["steady"] * 15  # 1, 2 and 5 of 8 GiB
    browser.click(x, plot["y"] + 280)
    assert browser.texts("dialog[open] h2") == ["steady"]


def test_a_killed_run_with_a_torn_journal_and_no_logs(project, browser):
    journal = late_job.write(project)
    text = journal.read_text()
    journal.write_text(text[: text.index('"ended", "attempt": 2')])
    (project.folder / "stuck.log").unlink()
    assert open_report(project, browser, "report", journal).code == 8
    assert browser.texts("h1") == ["The run did not finish"]
    open_test(browser, "stuck")
    assert "3.0 GiB on GPU 1: Right" in browser.texts(".attempt summary")[0]
    assert "Its log was not there" in browser.texts(".attempt")[0]


def test_a_run_that_was_killed_before_its_first_test(project, browser):
    journal = late_job.write(project)
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:3]))
    open_report(project, browser, "report", journal)
    assert browser.texts(".counts") == ["5 never started, in 0.0s"]
    open_test(browser, "steady")
