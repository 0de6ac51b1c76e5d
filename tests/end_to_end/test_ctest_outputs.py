"""The files and listings that other tools read from ctest."""

import base64
import io
import json
import re
import tarfile
from xml.etree import ElementTree

import pytest

from comparison import compare, compare_with_junit, junit_cases, run_ctest
from stand_in import MIB

TAGS = (
    'echo plain; echo \'<CTestMeasurement type="numeric/double" name="score">3.5</CTestMeasurement>\';'
    "echo '<CTestLabel>told</CTestLabel>'; echo '<CTestDetails>detail</CTestDetails>'"
)


@pytest.fixture
def varied(project):
    project.shell(
        "tagged", TAGS, LABELS="x", MEASUREMENT="m=4", ATTACHED_FILES=project.folder / "note", FIXTURES_SETUP="f"
    )
    project.shell("failing", "echo 'a<&>b'; exit 3", FIXTURES_REQUIRED="f", TIMEOUT=50, COST=-2.5, PROCESSORS=2)
    project.add("missing", "no-such-program", ENVIRONMENT="A=1", RESOURCE_LOCK="l", WILL_FAIL="ON")
    project.add("off", "true", DISABLED="ON", RESOURCE_GROUPS="2,gpus:2;mem:1,gpus:1", TIMEOUT_AFTER_MATCH="3;x")
    project.add(
        "skipping", "false", SKIP_RETURN_CODE=1, _BACKTRACE_TRIPLES="/a.cmake;7;add_test;/b.txt;2;include;/b.txt;0;"
    )
    project.write("note", "attached")
    return project


def test_the_json_listing(varied):
    def normal(text):
        listing = json.loads(text)
        for test in listing["tests"]:
            test["properties"].sort(key=lambda one: one["name"])
            node, test["backtrace"] = test.get("backtrace"), []
            while node is not None:
                frame = listing["backtraceGraph"]["nodes"][node]
                test["backtrace"].append((listing["backtraceGraph"]["files"][frame["file"]], frame.get("line")))
                node = frame.get("parent")
        return listing["kind"], listing["version"], listing["tests"]

    assert normal(varied.run("--show-only=json-v1").out) == normal(run_ctest(varied, "--show-only=json-v1")[0])


def test_labels_and_subprojects(varied):
    compare(varied, "--print-labels")
    varied.write("DartConfiguration.tcl", "LabelsForSubprojects: x\n")
    assert "Subproject Time Summary" in compare(varied, "-R", "tagged").out


def test_the_files_in_testing_temporary(varied):
    def read():
        folder = varied.folder / "Testing/Temporary"
        lists = [(folder / f"LastTests{kind}.log").read_text() for kind in ("Failed", "Disabled")]
        costs = sorted(
            re.sub(r" [\d.e-]+$", "", line) for line in (folder / "CTestCostData.txt").read_text().splitlines()
        )
        entry = re.search(r"(?s)2/5 Testing: failing.*?time elapsed", (folder / "LastTest.log").read_text())[0]
        for file in folder.glob("*.*"):
            file.unlink()
        return lists, costs, re.sub(r"\d\d:\d\d|\d\.\d\d", "", entry)

    run_ctest(varied)
    expected = read()
    varied.run()
    assert read() == expected


def test_test_xml(varied):
    def read():
        tag = (varied.folder / "Testing/TAG").read_text().split()[0]
        root = ElementTree.parse(varied.folder / "Testing" / tag / "Test.xml").getroot()
        tests = {}
        for test in root.findall("Testing/Test"):
            named = {one.get("name"): one.findtext("Value") for one in test.findall("Results/NamedMeasurement")}
            for varies in ("Execution Time", "Environment", "Pass Reason", "Fail Reason"):
                named.pop(varies, None)
            texts = [test.findtext(path) for path in ("FullName", "FullCommandLine", "Results/Measurement/Value")]
            tests[test.findtext("Name")] = (
                test.get("Status"),
                texts,
                named,
                [label.text for label in test.iter("Label")],
            )
        archive = base64.b64decode(root.findtext(".//NamedMeasurement[@type='file']/Value"))
        with tarfile.open(fileobj=io.BytesIO(archive)) as attached:
            return root.get("BuildStamp"), tests, attached.extractfile(attached.next()).read()

    varied.write("DartConfiguration.tcl", f"BuildDirectory: {varied.folder}\n")
    code = run_ctest(varied, "-T", "Test", "--no-compress-output")[1]
    expected = read()
    assert varied.run("-T", "Test").code == code
    assert read() == expected


@pytest.mark.parametrize("mode", ["head", "middle", "tail"])
def test_output_is_cut_as_ctest_cuts_it(project, mode):
    project.shell("long", "seq 1000")
    project.shell("failing", "seq 1000; false")
    project.shell("whole", "seq 1000; echo CTEST_FULL_OUTPUT")
    compare_with_junit(project, "--test-output-truncation", mode, "--test-output-size-failed", "101")


def test_junit_has_peaks_reruns_and_odd_text(project):
    project.workload("gpu", "take:100")
    project.shell("flaky", "[ -e ran ] || { touch ran; echo first; false; }")
    project.shell("a <b> & 'c'; \udcff", r"printf '\033\377\357\277\277]]>'; false")
    project.run("--output-junit", "out/junit.xml", "--repeat", "until-pass:2")
    cases = junit_cases(project.folder / "out/junit.xml")
    assert cases["gpu"].find("properties/property[@name='gpu_bytes']").get("value") == str(100 * MIB)
    assert cases["flaky"].findtext("flakyFailure/system-out") == "first\n"
    odd = cases["a <b> & 'c'; [NON-UTF-8-BYTE-0xFF]"]
    assert [child.tag for child in odd] == ["failure", "rerunFailure", "properties", "system-out"]
    assert odd.findtext("system-out").startswith("[NON-XML-CHAR-0x1B][NON-UTF-8-BYTE-0xFF]")


def test_junit_tells_gitlab_of_a_failures_output_and_of_a_disabled_test(project):
    project.shell("fails", "seq 5000; false")
    project.add("off", "true", DISABLED="ON")
    project.run("--output-junit", "junit.xml")
    cases = junit_cases(project.folder / "junit.xml")
    assert cases["fails"].findtext("failure").endswith("4999\n5000\n")
    assert cases["off"].find("skipped") is not None


def test_a_quiet_run_writes_only_its_log(project):
    project.add("t", "true")
    assert project.run("-Q", "-O", "log").out == ""
    assert "1/1 Test #1: t " in (project.folder / "log").read_text()
