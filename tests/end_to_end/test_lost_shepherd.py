"""When a shepherd is killed, its test's processes are ended, and none of testberth's own."""

from project import is_alive


def test_a_gpu_helper_that_started_late_is_spared(project):
    # The list of devices is remembered only while the drivers' folders stay as they are.
    (project.root / "vendors").mkdir()
    project.variables["OCL_ICD_VENDORS"] = str(project.root / "vendors")
    project.workload("first", "take:10 sleep:0.3")
    project.shell("kills", "kill -9 $PPID; sleep 600", DEPENDS="first")
    project.workload("last", "take:10 sleep:0.5", DEPENDS="kills")
    for _ in range(2):  # the second run knows the devices, and so starts the helper later
        run = project.run()
        assert (run.statuses(), "driver crashed" in run.err) == (
            {"first": "passed", "kills": "failed", "last": "passed"},
            False,
        )


def test_a_chain_of_orphans_is_ended_even_when_the_run_ends_at_once(project):
    project.write("chain", 'if [ "$1" = 0 ]; then echo $$ > pid; else setsid sh chain $(($1 - 1)) & fi; exec sleep 600')
    project.shell("t", "sh chain 5 & workload await:pid; kill -9 $PPID; sleep 600")
    assert (project.run().code, is_alive(project.pid_in("pid"))) == (8, False)
