"""The limits on input in docs/formats.md: what passes one is refused by name, and what is within them is read."""

import json
import os

import pytest

HEADER = '{"testberth_journal":1}\n'
GIB = 1 << 30

# A file, and the arguments with which it is read.
READERS = [
    ("testberth.toml", ""),
    ("CMakePresets.json", "--list-presets"),
    ("CTestTestfile.cmake", ""),
    ("CTestCustom.cmake", ""),
    ("CMakeCache.txt", ""),
    ("DartConfiguration.tcl", ""),
    ("Testing/Temporary/CTestCheckpoint.txt", "-F"),
    ("Testing/Temporary/LastTestsFailed.log", "--rerun-failed"),
    ("given", "--resource-spec-file given"),
    ("given", "--rules given"),
    ("given", "--tests-from-file given"),
    ("given", "--exclude-from-file given"),
    ("given", "-I given"),
    ("given", "history import given"),
    ("given", "report given"),
]


def refusal(project, *arguments):
    run = project.run(*arguments)
    assert run.code in (1, 8), run
    assert (run.err.startswith("testberth: error: "), run.err.count("\n")) == (True, 1), run
    return run.err


def place_for(project, name):
    project.add("t", "true")
    project.write(name, "")
    (project.folder / name).unlink()
    return project.folder / name


@pytest.mark.parametrize(("name", "arguments"), READERS)
def test_a_huge_file_is_refused(project, name, arguments):
    with place_for(project, name).open("w") as file:
        file.truncate(20 * GIB)
    assert f"{name} is larger than" in refusal(project, *arguments.split())


@pytest.mark.parametrize(("name", "arguments"), [*READERS, ("given", "explain given")])
def test_a_device_without_end_is_refused(project, name, arguments):
    place_for(project, name).symlink_to("/dev/zero")
    assert f"{name} is a device, not a file" in refusal(project, *arguments.split())


def test_a_fifo_that_nothing_writes_to_is_refused(project):
    os.mkfifo(place_for(project, "given"))
    assert "given is a pipe that nothing writes to" in refusal(project, "--settings", "given")


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ('"$@" <(sleep 2.2; echo a)', "b"),
        ('mkfifo list; echo b > list & "$@" list', "a"),
        ('"$@" <(true)', "ab"),
        ('"$@" /dev/null', "ab"),
    ],
)
def test_a_pipe_with_a_writer_is_read(project, script, names):
    project.shell("a", "printf a >> ran")
    project.shell("b", "printf b >> ran")
    run = project.finish(project.spawn("bash", "-c", script, "bash", project.program, "--exclude-from-file"))
    assert (run.code, (project.folder / "ran").read_text()) == (0, names), run


def test_a_pipe_without_end_is_refused(project):
    project.add("t", "true")
    run = project.finish(project.spawn("bash", "-c", '"$0" --settings <(yes)', project.program))
    assert (run.code, "is larger than 16 MiB" in run.err) == (1, True), run


LONG_KEY = "a." * 200_000 + "b"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"\n{LONG_KEY} = 1", ":2: a key has more than 16 parts"),
        (f"[{LONG_KEY}]", ":1: a key has more than 16 parts"),
        ('\'=\' . "#\\",".' * 100_000 + "b = 1", ":1: a key has more than 16 parts"),
        (f"# it's\nx = {{ y = '''a'''', {LONG_KEY} = 1 }}", ":2: a key has more than 16 parts"),
        ("x = " + "[" * 200_000, "nested value depth"),
        ("x = " + ("{" + "a." * 15 + "b = ") * 250 + "1" + "}" * 250, "x must be a string"),
    ],
    ids=["key", "table", "quoted", "inline", "arrays", "deepest"],
)
def test_settings_that_are_too_deep_are_refused(project, text, words):
    place_for(project, "testberth.toml").write_text(text)
    message = refusal(project)
    assert ("testberth.toml:" in message, words in message) == (True, True), message


def test_dots_in_strings_and_comments_are_no_parts_of_a_key(project):
    dots = "." * 40
    project.shell("t", f'[ "$A$B$C" = \'"{dots}{dots}"{dots}\' ]')
    project.write(
        "testberth.toml", f'# {dots}\n[[tests]]\nenv.A = "\\"{dots}"\nenv.B = \'{dots}\'\nenv.C = """\n"{dots}"""'
    )
    assert project.run().code == 0


@pytest.mark.parametrize(
    ("start", "size", "words"),
    [
        ("", 3 * GIB, "given:1: this is not a testberth journal"),
        (HEADER, 3 * GIB, "given:2: this line is longer than 256 MiB"),
        (HEADER + "[" * 1000 + "\n", 2000, "given:2: this line is nested over 100 deep"),
    ],
    ids=["header", "line", "nesting"],
)
def test_a_file_that_is_no_journal_is_refused_at_its_first_bad_line(project, start, size, words):
    project.write("given", start)
    os.truncate(project.folder / "given", size)
    assert words in refusal(project, "report", "given")


def test_a_journal_with_a_line_of_tens_of_megabytes_is_read(project):
    project.add("t[{" * 100, "true")
    project.run("--output-journal", "given")
    header, began, *rest = (project.folder / "given").read_text().splitlines()
    project.write("given", "\n".join([header, began[:-1] + " " * 20_000_000 + "}", *rest]))
    run = project.run("report", "given")
    assert (run.report["complete"], run.statuses()) == (True, {"t[{" * 100: "passed"})


def write_presets(project, test_presets):
    project.add("t", "true")
    configure = [{"name": "c", "binaryDir": "."}]
    presets = {"version": 6, "configurePresets": configure, "testPresets": test_presets}
    project.write("CMakePresets.json", json.dumps(presets))


def test_presets_that_share_their_parents_are_read(project):
    chain = [{"name": f"p{n}", "inherits": [f"p{n + 1}"] * 2} for n in range(45)]
    write_presets(project, [*chain, {"name": "p45", "configurePreset": "c"}])
    assert project.run("--preset", "p0").statuses() == {"t": "passed"}


def test_macros_that_double_are_refused(project):
    variables = {f"V{n}": f"$env{{V{n + 1}}}" * 2 for n in range(40)} | {"V40": "x" * 10_000}
    write_presets(project, [{"name": "p", "configurePreset": "c", "environment": variables}])
    assert "test preset 'p': its macros expand to more than 16 MiB" in refusal(project, "--preset", "p")


def test_presets_that_are_too_deep_are_refused(project):
    project.write("CMakePresets.json", '/* " */' + "[" * 200_000)
    assert "CMakePresets.json: it is nested over 100 deep" in refusal(project, "--list-presets")
    for number, name in enumerate(["CMakePresets.json", *range(1, 300)]):
        project.write(str(name), json.dumps({"version": 6, "include": [str(number + 1)]}))
    assert "/201: files include one another over 200 deep" in refusal(project, "--list-presets")


def test_variables_that_double_are_refused(project):
    project.write("CTestTestfile.cmake", f"set(a {'x' * 100_000})\n" + f'set(a "{"${a}" * 30}")\n' * 40)
    assert "CTestTestfile.cmake:3: the variables in this command expand to more than 64 MiB" in refusal(project)


def test_a_pattern_that_is_too_long_is_refused(project):
    project.add("t", "true")
    project.write("testberth.toml", f"[[tests]]\nselect = 'name({'a' * 1_100_000})'")
    message = refusal(project)
    assert ("testberth.toml:2:1" in message, "is longer than 1 MiB" in message) == (True, True)


def test_a_helper_that_prints_without_end_is_refused(project):
    project.add("t", "true")
    project.write("CTestCustom.cmake", "set(CTEST_CUSTOM_PRE_TEST yes)")
    assert "yes printed more than 256 MiB" in refusal(project)
