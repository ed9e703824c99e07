"""The real Triton server, run through `snolink serve`, and the faults that tests put it through."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time

import pytest
from tritonclient.grpc import InferenceServerClient

from snolink.inference.repository import MANIFEST, bundled_path, file_digest, open_repository
from snolink.serving.supervisor import children
from support.needs import PATIENCE_SECONDS, SNOLINK, free_port, need

DEADLINE = PATIENCE_SECONDS


def need_triton():
    need(importlib.util.find_spec("pytriton"), "the Triton server (the `serve` extra: Linux, Python 3.11 or 3.12)")


class TritonServer:
    """Keeps its port over restarts. As a context manager, it starts and stops.

    The first repository (by default the bundled one) is served under the plain names, the others under pinned ones.
    """

    def __init__(self, *repositories, flags=(), env=None):
        need_triton()
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.repositories = repositories or (bundled_path(),)
        self.flags, self.env = flags, env
        self.process = self.server_pid = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()  # quicker than an orderly stop, and `snolink serve` cleans up after either

    def launch(self):
        """Starts `snolink serve` and does not wait for it."""
        first, *others = map(str, self.repositories)
        command = [SNOLINK, "serve", "--grpc-port", str(self.port), "--model-repo", first, *map(str, self.flags)]
        command += ["--also-serve", ",".join(others)] if others else []
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (read after the process has ended, too)
        self.process = subprocess.Popen(command, stderr=self._log, env=self.env)

    def start(self, *repositories):
        """Returns once every model answers. Serves what it served last, unless given repositories."""
        self.repositories = repositories or self.repositories
        self.launch()
        deadline = time.monotonic() + DEADLINE
        while "Triton serves" not in self.log:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                pytest.fail(f"snolink serve did not start:\n{self.log}")
            time.sleep(0.05)
        (self.server_pid,) = children(self.process.pid)
        return self

    @property
    def log(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode(errors="replace")

    def statistics(self, model):
        with InferenceServerClient(self.address) as client:
            return client.get_inference_statistics(model, client_timeout=DEADLINE).model_stats[0]

    def stop(self):
        """Asks it to end, and returns the exit status of `snolink serve`."""
        self.resume()
        self.process.terminate()
        return self.process.wait(DEADLINE)

    def kill(self):
        """A crash: calls in flight get no answer."""
        self._signal(signal.SIGKILL)
        return self.process.wait(DEADLINE)

    def stall(self):
        """The port stays open, and nothing answers until `resume`."""
        self._signal(signal.SIGSTOP)

    def resume(self):
        self._signal(signal.SIGCONT)

    def restart(self, *repositories):
        self.kill()
        return self.start(*repositories)

    def _signal(self, number):
        if self.process.poll() is None and self.server_pid in children(self.process.pid):
            os.kill(self.server_pid, number)


@pytest.fixture(scope="session")
def triton():
    """Serves the bundled repository at `triton.address`. A test that causes faults starts a server of its own."""
    with TritonServer() as server:
        yield server


def other_repository(folder, source=None):
    """A copy in `folder` of the bundled repository (or `source`) that links alike under another fingerprint."""
    import onnx  # slow to import, and few tests need it

    original = open_repository(source)
    old = int(original.fingerprint, 16)
    new = old ^ 0xFFFF
    shutil.copytree(original.path, folder, dirs_exist_ok=True)
    for path in folder.glob("*/1/model.onnx"):
        model = onnx.load(path)
        constants = [attribute.t for node in model.graph.node for attribute in node.attribute]
        for tensor in (*model.graph.initializer, *constants):
            if tensor.data_type == onnx.TensorProto.INT64 and old in (values := onnx.numpy_helper.to_array(tensor)):
                tensor.CopyFrom(onnx.numpy_helper.from_array(values + (values == old) * (new - old), tensor.name))
        onnx.save(model, path)
    files = {name: file_digest(folder / name) for name in original.manifest["files"]}
    (folder / MANIFEST).write_text(json.dumps({**original.manifest, "fingerprint": f"{new:015x}", "files": files}))
    return folder
