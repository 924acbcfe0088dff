import pytest

from tests.textsim.trained import trained


@pytest.fixture(scope="session")
def esa_file(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("esa"), "esa")


@pytest.fixture(scope="session")
def skip_thought_file(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("skip"), "skip-thought")
