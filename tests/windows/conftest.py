import pytest

from wine_project import WineProject


@pytest.fixture
def make_project(tmp_path):
    """Makes build folders that share one history, ledger and GPU."""
    made = []

    def make(name, **options):
        made.append(WineProject(tmp_path, name, **options))
        return made[-1]

    yield make
    for project in made:
        project.end()


@pytest.fixture
def project(make_project):
    return make_project("build")
