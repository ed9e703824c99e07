import io
import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from snolink.deliver.courier import Courier
from snolink.deliver.from_files import FileDelivery
from snolink.deliver.server import FhirServer
from snolink.notes.files.archives import InputRecord
from snolink.settings.deliver import FhirServerSettings
from snolink.settings.output import DEFAULT_BASE
from snolink.settings.reading import ReadingSettings


@pytest.fixture
def make_courier(hospital):
    reading = ReadingSettings(identifier_systems={"HOSP": hospital.mrns, "encounter:HOSP": hospital.visits})
    return lambda server, wait=0, warn=print: Courier(server, reading, DEFAULT_BASE, wait, warn)


@pytest.fixture
def server(hospital):
    with closing(FhirServer(FhirServerSettings(fhir_server=hospital.url))) as server:
        yield server


@pytest.fixture
def deliver(hospital, make_courier):
    """Delivers resources as the command does, in this process."""

    def run(*resources, wait=0, **settings):
        said, leftovers = [], io.BytesIO()
        with closing(FhirServer(FhirServerSettings(**{"fhir_server": hospital.url} | settings))) as server:
            files = FileDelivery(server, make_courier(server, wait, said.append), leftovers, said.append)
            files.run(InputRecord(f"line {n}", json.dumps(each).encode()) for n, each in enumerate(resources, 1))
        left = [json.loads(line) for line in leftovers.getvalue().splitlines()]
        return SimpleNamespace(counts=dict(files.counts), said="\n".join(said), leftovers=left)

    return run
