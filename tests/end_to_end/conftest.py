import pytest

from project import Project


@pytest.fixture
def make_project(tmp_path):
    """Makes build folders that share one history, ledger and GPU."""
    made = []

    def make(name):
        made.append(Project(tmp_path, name))
        return made[-1]

    yield make
    for one in made:
        one.end()


@pytest.fixture
def project(make_project):
    return make_project("build")
