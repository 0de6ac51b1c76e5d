"""What the tests of GPUs ask of a project and of its runs."""

from stand_in import CONTEXT_COST_MIB, MIB


def cuda(project, name, steps, **properties):
    project.add(name, "cuda_workload", *steps.split(), **properties)


def only_nvml(project, view="own"):
    """As in most containers: NVIDIA's GPUs, and no Vulkan driver."""
    project.gpu.nvml, project.gpu.vulkan = view, False


def driver(project, name, steps, **properties):
    project.add(name, "driver_workload", *steps.split(), **properties)


def with_cuda_probe(project):
    only_nvml(project, "container")
    project.gpu.cuda = 13
    project.variables["TESTBERTH_CUDA_PROBE"] = "on"


def with_opencl(project):
    project.gpu.opencl = True
    project.variables.pop("OCL_ICD_VENDORS")


def with_context(mib):
    return (mib + CONTEXT_COST_MIB) * MIB


def figure(run, name):
    return run[name]["gpu_bytes"], run[name]["gpu_measured_by"]


def gpu_of(run, name):
    """The number of the stand-in GPU that the test's last attempt had most memory on."""
    return int(run[name]["attempts"][-1]["devices"][0].split()[-1])


def meeting(name, names):
    """Steps that end only if all of `names` are running at once. `forget_meetings` comes before the next run."""
    return " ".join([f"mark:{name}.here", *(f"await:{other}.here" for other in names)])


def forget_meetings(project):
    for file in project.folder.glob("*.here"):
        file.unlink()


def most_at_once(run, names=None):
    spans = [
        (attempt["start"], attempt["start"] + attempt["seconds"])
        for test in run.report["tests"]
        if names is None or test["name"] in names
        for attempt in test["attempts"]
    ]
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


def variables_of(run, name):
    """Of a test whose command is `env`."""
    return dict(line.split("=", 1) for line in run.log(name).splitlines() if "=" in line)


def outsider(project, *steps):
    """A CUDA program that is no test, once it has taken its steps."""
    process = project.spawn("cuda_workload", *steps, "mark:outsider", "await:never")
    project.pid_in("outsider")
    return process
