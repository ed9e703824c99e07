"""What a test needs from the machine. Where it is missing the test skips, or fails if CI=true."""

import os
import shutil
import socket
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from snolink_training.files import data_folder

ROOT = Path(__file__).resolve().parents[2]
SNOLINK = str(Path(sys.executable).with_name("snolink"))
DATA = data_folder().resolve()
PATIENCE_SECONDS = int(os.environ.get("TEST_PATIENCE_SECONDS", "120"))
"""How long a test waits for a server or an agent. A busy machine needs more."""
# The workers of one run take turns at the ports, so that no two get the same.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
_PORTS = (port for port in range(20_000 + os.getpid() % 20 * 500, 32_000) if port % _WORKERS == _WORKER % _WORKERS)


def need(available, what):
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def need_programs(*names):
    need(all(map(shutil.which, names)), " and ".join(names))


def need_data(relative):
    """A path in the data folder. That is not part of the repository, so without it a test skips even if CI=true."""
    if not (path := DATA / relative).exists():
        pytest.skip(f"needs {relative} in the data folder (SNOLINK_DATA)")
    return path


def free_port():
    """Never the same twice, and below the ports that the system gives to clients, so it stays free over a restart."""
    for port in _PORTS:
        with socket.socket() as listener, suppress(OSError):
            listener.bind(("127.0.0.1", port))
            return port
    raise OSError("no port is free")
