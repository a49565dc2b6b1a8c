import json
import subprocess
from collections.abc import Iterator

import pytest


@pytest.fixture
def gozk() -> Iterator[dict[str, str]]:
    command = ["gozk", "dev", "--nodes", "3", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as dev:
        assert dev.stdout
        yield json.loads(dev.stdout.readline())
        dev.terminate()
