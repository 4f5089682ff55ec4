import pytest

from projects import lean_python


@pytest.fixture
def review(repo, rebut):
    def review(files, *arguments):
        repo.write(files)
        return rebut.review("--profile", "probes", "--run", "--python", lean_python(), *arguments)

    return review
