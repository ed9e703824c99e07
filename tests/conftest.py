import os

import pytest

from snolink.nlp.engine import open_engine
from snolink.settings.linking import LinkingSettings
from snolink.settings.triton import TritonSettings

# Tests run side by side, and torch's threads spin while they wait for a busy core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest_plugins = ["support.marks", "support.kafka", "support.triton", "support.fhir_server"]


@pytest.fixture(scope="session")
def bundled():
    """The engine of the bundled repository, embedded, with default settings."""
    return open_engine(LinkingSettings(), TritonSettings())
