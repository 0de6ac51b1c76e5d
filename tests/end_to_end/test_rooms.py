"""The build's check of which room may include what."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "src/check_includes.cmake"


@pytest.mark.parametrize(
    ("file", "header", "complaint"),
    [
        ("a.cpp", '"base/text.h"', None),
        ("a.cpp", "<fmt/format.h>", None),
        ("a.h", '"run/runner.h"', "report does not use run"),
        ("a.cpp", "<unistd.h>", "an interface in src/platform"),
        ("a.cpp", "<csignal>", "an interface in src/platform"),
        ("a.cpp", '"platform/linux/spawn.h"', "an interface in src/platform"),
        ("native/a.cpp", "<unistd.h>", None),
        ("native/a.cpp", '"run/runner.h"', "report does not use run"),
    ],
)
def test_an_include_is_refused_by_name(tmp_path, file, header, complaint):
    (tmp_path / "report/native").mkdir(parents=True)
    (tmp_path / "report" / file).write_text(f"#include <vector>\n#include {header}  // why\n")
    rules = ["-DROOM=report", "-DVISIBLE=report;base;platform", "-DNATIVE=native", f"-DFILES=report/{file}"]
    done = subprocess.run(["cmake", f"-DFOLDER={tmp_path}", *rules, "-P", CHECK], capture_output=True, text=True)
    assert done.returncode == (1 if complaint else 0)
    assert (complaint or "") in " ".join(done.stderr.split())
