import shutil

import pytest

from tests.ci.hosting import Host
from tests.support import needs


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    needs("git", shutil.which("git"))
    needs("bash", shutil.which("bash"))
    return Host(tmp_path_factory.mktemp("host"))
