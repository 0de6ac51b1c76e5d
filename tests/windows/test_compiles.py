"""`launch`, on a stand-in for Microsoft's compiler and linker."""

import shutil

import pytest

from project import BUILD, PATIENCE, wait_until
from wine_project import windows


def install_tools(project, host="Hostx64"):
    folder = project.root / "MSVC/bin" / host / "x64"
    folder.mkdir(parents=True)
    for name in ("cl", "link", "mspdbsrv"):
        shutil.copy(BUILD / "stand_in/compiler.exe", folder / f"{name}.exe")
    return windows(folder)


@pytest.fixture
def tools(project):
    return install_tools(project)


def source(project, name, steps):
    project.write(name, "\n".join(steps.split()) + "\n")


def launch(project, tools, *words):
    return project.spawn(project.program, "launch", f"{tools}/cl.exe", *words)


def compiles(project):
    return {one["product"]: one for one in project.run("report").report["compiles"]}


def most_at_once(notes):
    """In the pieces of memory that the processes had noted as taken."""
    taken, most = {}, 0
    for _, process, what in notes:
        taken[process] = taken.get(process, 0) + 1 if what == "took" else 0
        most = max(most, sum(taken.values()))
    return most


def test_six_heavy_compiles_keep_to_a_limit(project, tools):
    names = "abcdef"
    for name in names:
        source(project, f"{name}.cpp", "host:20 note:took sleep:0.1 " * 10 + "sleep:0.5 note:done")
    bare = [project.spawn(f"{tools}/cl.exe", "/c", f"{name}.cpp") for name in names]
    assert [process.wait(PATIENCE) for process in bare] == [0] * 6
    assert 20 * most_at_once(project.notes()) > 600

    project.variables["TESTBERTH_HOST_LIMIT"] = "600M"
    for build in ("first", "second"):
        for file in project.folder.glob("*.notes"):
            file.unlink()
        for name, process in [(name, launch(project, tools, "/c", f"/Fo{name}.obj", f"{name}.cpp")) for name in names]:
            assert (process.communicate(timeout=PATIENCE), process.returncode) == ((f"{name}.cpp\n", ""), 0)
            assert (project.folder / f"{name}.obj").read_text() == "whole product"
        notes = project.notes()
        finished = {process for _, process, what in notes if what == "done"}
        # One that was evicted never notes its end. The second build evicts none, so there all count.
        assert 200 < 20 * most_at_once(note for note in notes if note[1] in finished) <= 600
        was_hindered = any(one["attempts"] > 1 or one["held_seconds"] > 0 for one in compiles(project).values())
        assert was_hindered == (build == "first")


def test_includes_pass_through_byte_for_byte(project, tools):
    line = "Hinweis: Einlesen der Datei:  C:\\Größe\\a.h\r\n".encode("cp850")
    source(project, "a.cpp", f"bytes:{line.hex()}")
    called = project.call(project.program, "launch", f"{tools}/cl", "/showIncludes", "/c", "a.cpp")
    assert called == (0, b"a.cpp\r\n" + line, b"")


def test_a_response_file_in_utf_16_names_the_products_and_the_workers_of_mp_count(project, tools):
    (project.folder / "öut").mkdir()
    for name in "ab":
        source(project, f"{name}.cpp", f"host:100 mark:{name} await:a await:b sleep:0.5")
    (project.folder / "flags.rsp").write_bytes("/c /MP /Foöut\\\r\na.cpp b.cpp\r\n".encode("utf-16"))
    assert launch(project, tools, "@flags.rsp").wait(PATIENCE) == 0
    source(project, "a.obj", "host:50 sleep:0.3")
    (project.folder / "link.rsp").write_bytes('"/OUT:my äpp.exe" a.obj'.encode("utf-16"))
    assert project.call(project.program, "launch", f"{tools}/link.exe", "@link.rsp")[0] == 0
    built = compiles(project)
    assert built.keys() == {"öut/a.obj", "my äpp.exe"}
    assert built["öut/a.obj"]["host_bytes"] > 200 << 20


@pytest.mark.parametrize("ending", ["finishes", "is killed", "lacks memory"])
def test_the_shared_pdb_server_outlives_the_compile_that_started_it(project, tools, ending):
    source(project, "child.cpp", "mark:child await:go")
    source(
        project,
        "first.cpp",
        "child:child.cpp await:child sleep:1 mark:first await:go"
        + f" bytes:{b'error C1060'.hex()} exit:2" * (ending == "lacks memory"),
    )
    source(project, "second.cpp", "mark:second await:finish")
    first = launch(project, tools, "/c", "/FS", "first.cpp")
    project.pid_in("first")
    second = launch(project, tools, "/c", "/FS", "second.cpp")
    project.pid_in("second")
    if ending == "is killed":
        first.kill()
    else:
        project.write("go", "")
    assert first.wait(PATIENCE) == {"finishes": 0, "is killed": -9, "lacks memory": 2}[ending]
    wait_until(lambda: sorted(project.living().values()) == ["cl.exe", "mspdbsrv.exe", "testberth.exe"])
    project.write("finish", "")
    assert (second.communicate(timeout=PATIENCE), second.returncode) == (("second.cpp\n", ""), 0)
    assert list(project.living().values()) == ["mspdbsrv.exe"]


def test_a_server_that_has_only_just_started_is_spared_too(project, tools):
    source(project, "child.cpp", "await:never")
    source(project, "a.cpp", "child:child.cpp raise:0xC0000005")
    for count in range(1, 11):
        project.variables["_MSPDBSRV_ENDPOINT_"] = str(count)
        assert launch(project, tools, "/c", "/FS", "a.cpp").wait(PATIENCE) == 5
        assert list(project.living().values()) == ["mspdbsrv.exe"] * count


def test_a_test_that_compiles_has_a_pdb_server_of_its_own(project, tools):
    source(project, "quick.cpp", "mark:quick await:slow")
    source(project, "slow.cpp", "mark:slow await:after")
    project.add("quick", f"{tools}/cl.exe", "/c", "/FS", "quick.cpp", COST=2)
    project.add("slow", f"{tools}/cl.exe", "/c", "/FS", "slow.cpp", COST=1)
    project.puppet("after", "sleep:0.5 mark:after", DEPENDS="quick")
    project.variables["_MSPDBSRV_ENDPOINT_"] = "of-the-whole-job"
    run = project.run("-j3")
    assert (run.code, run.findings(), project.living()) == (0, [], {}), run


@pytest.mark.parametrize(
    "line",
    [
        "a.cpp(7): fatal error C1060: compiler is out of heap space",
        "c1xx: fatal error C1076: compiler limit: internal heap limit reached",
        "c1xx: error C3859: Failed to create virtual memory for PCH",
        "LINK : fatal error LNK1102: out of memory",
    ],
    ids=["C1060", "C1076", "C3859", "LNK1102"],
)
def test_a_32_bit_compiler_that_lacks_memory_alone_is_told_of_the_64_bit_one(project, line):
    tools = install_tools(project, "HostX86")
    source(project, "a.cpp", f"bytes:{line.encode().hex()}0d0a exit:2")
    process = launch(project, tools, "/c", "a.cpp")
    out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, out.count(line), "too-big: a.cpp" in err) == (2, 1, True), err
    assert f"Use {tools.replace('HostX86', 'Hostx64')}/cl.exe" in err
    assert not (project.folder / "a.obj").exists()
