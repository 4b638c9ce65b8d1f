"""Runs each request of the driver as a Ray task, which passes it to an `auspex worker`.

Requests and answers are the frames of frame.rs. The first asks to connect, the second describes
the driver's tools, and the rest are jobs.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import IO, Any
from unittest import mock

HEADER = "<QQQ"
DATA, FAILED, FATAL = range(3)
RETRIES = 3
SECONDS_TO_REACH = 5
SECONDS_WITHOUT_CPUS = 30
# Ray's sockets lie deep in its folder, and their paths may have 107 bytes.
LONGEST_TEMPORARY_FOLDER = 24

Frame = tuple[int, int, bytes]


def read(pipe: IO[bytes]) -> Frame:
    def exactly(length: int) -> bytes:
        if len(data := pipe.read(length)) < length:
            raise EOFError
        return data

    number, kind, length = struct.unpack(HEADER, exactly(struct.calcsize(HEADER)))
    return number, kind, exactly(length)


def write(pipe: IO[bytes], number: int, kind: int, body: bytes) -> None:
    pipe.write(struct.pack(HEADER, number, kind, len(body)))
    pipe.write(body)
    pipe.flush()


class Worker:
    """Ray copies this to each of its processes, where it keeps one `auspex worker` running."""

    def __init__(self, toolchain: bytes, files: dict[str, bytes]) -> None:
        self.toolchain = toolchain
        self.files = {name: ray.put(contents) for name, contents in files.items()}
        self.process: subprocess.Popen[bytes] | None = None

    def answer(self, job: bytes | None) -> tuple[int, bytes]:
        try:
            if self.process is None and (refusal := self.start()):
                return FATAL, refusal.encode()
            return (DATA, b"") if job is None else self.ask(job)
        except (EOFError, BrokenPipeError):
            self.process = None
            raise ChildProcessError("the process `auspex worker` died") from None

    def start(self) -> str | None:
        here = ray.get_runtime_context().get_node_id()
        node = next(node for node in ray.nodes() if node["NodeID"] == here)
        session = Path(node["RayletSocketName"]).parents[1]
        folder = session / f"auspex-{hashlib.sha256(self.toolchain).hexdigest()[:16]}"
        folder.mkdir(exist_ok=True)
        for name, contents in self.files.items():
            if not (folder / name).exists():
                with tempfile.TemporaryDirectory(dir=folder) as staging:
                    staged = Path(staging, name)
                    staged.write_bytes(ray.get(contents))
                    staged.chmod(0o755)
                    # Unlike a rename, this never replaces a file that another worker runs.
                    with contextlib.suppress(FileExistsError):
                        os.link(staged, folder / name)
        self.process = subprocess.Popen(
            [folder / "auspex", "worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": str(folder)},
        )
        kind, reason = self.ask(self.toolchain)
        if kind == DATA:
            return None
        self.process = None
        return f"the node {node['NodeManagerAddress']} refuses to compile: {reason.decode()}"

    def ask(self, request: bytes) -> tuple[int, bytes]:
        assert self.process and self.process.stdin and self.process.stdout
        write(self.process.stdin, 0, DATA, request)
        return read(self.process.stdout)[1:]


class Driver:
    """The pipes to the driver, kept apart from whatever Ray reads and prints."""

    def __init__(self) -> None:
        self.requests = sys.stdin.buffer
        self.answers = os.fdopen(os.dup(1), "wb")
        self.lock = threading.Lock()
        os.dup2(2, 1)

    def tell(self, number: int, kind: int, body: bytes) -> None:
        with self.lock, contextlib.suppress(BrokenPipeError):
            write(self.answers, number, kind, body)

    def pass_on(self, number: int, result: Future[tuple[int, bytes]]) -> None:
        error = result.exception()
        self.tell(number, *((FAILED, describe(error)) if error else result.result()))


def describe(error: BaseException) -> bytes:
    cause = getattr(error, "cause", error)
    return (str(cause).strip() or repr(cause)).splitlines()[0].encode()


def start_local_cluster(cpus: int, cleanup: contextlib.ExitStack) -> None:
    from ray._private.node import Node

    is_short = len(tempfile.gettempdir()) <= LONGEST_TEMPORARY_FOLDER
    folder = tempfile.mkdtemp(prefix="ray-", dir=None if is_short else "/tmp")
    cleanup.callback(end_with_local_cluster, folder)
    # No option of `ray.init` turns these off. Even without a dashboard and usage statistics,
    # the first asks the metadata services of three clouds where it is running.
    unwanted = ["start_api_server", "start_monitor", "start_log_monitor"]
    with mock.patch.multiple(Node, **dict.fromkeys(unwanted, mock.DEFAULT)):
        connect("local", num_cpus=cpus, include_dashboard=False, _temp_dir=folder)


def end_with_local_cluster(folder: str) -> None:
    """Ray ends this process once it sees its node gone, even within `ray.shutdown`.

    So the cluster is only paused while there is work left, and its node goes with this process.
    """
    import psutil  # Ray brings its own.

    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()
    shutil.rmtree(folder, ignore_errors=True)
    # Each worker has a group of its own, with the compilers below it.
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
            if os.getpgid(process.pid) != os.getpid():
                process.kill()
    os.killpg(os.getpid(), signal.SIGKILL)


def connect(address: str, **options: Any) -> None:
    ray.init(address, log_to_driver=False, logging_level="ERROR", **options)


def reach(address: str) -> None:
    """Fails at once where Ray would keep trying."""
    host, port = ray._private.services.canonicalize_bootstrap_address(address).rsplit(":", 1)
    socket.create_connection((host.strip("[]"), int(port)), SECONDS_TO_REACH).close()


def check_nodes(task: Any) -> int:
    """Starts a worker on each node that has CPUs, and counts them."""
    on_node = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
    cpus = {it["NodeID"]: it["Resources"].get("CPU", 0) for it in ray.nodes() if it["Alive"]}
    nodes = [on_node(node, soft=True) for node in cpus if cpus[node] >= 1]
    if not nodes:
        raise RuntimeError("no node of the cluster has a CPU")
    checks = [task.options(num_cpus=0, scheduling_strategy=node).remote(None) for node in nodes]
    for kind, refusal in ray.get(checks):
        if kind != DATA:
            raise RuntimeError(refusal.decode())
    return int(sum(cpus.values()))


def watch_cpus(driver: Driver) -> None:
    """Ray would wait for ever for a node to take the tasks."""
    last_seen = time.monotonic()
    with contextlib.suppress(Exception):
        while time.monotonic() - last_seen < SECONDS_WITHOUT_CPUS:
            time.sleep(2)
            if ray.is_initialized() and ray.cluster_resources().get("CPU"):
                last_seen = time.monotonic()
    driver.tell(0, FATAL, b"Ray has lost every node with a CPU; the same command resumes")


def serve(driver: Driver, auspex: str, plugin: str) -> None:
    driver.tell(read(driver.requests)[0], DATA, b"")
    number, _, toolchain = read(driver.requests)
    paths = {"auspex": auspex, "libauspex.so": plugin}
    worker = Worker(toolchain, {name: Path(path).read_bytes() for name, path in paths.items()})

    def compile_module(job: bytes | None) -> tuple[int, bytes]:
        return worker.answer(job)

    options = {"max_retries": RETRIES, "retry_exceptions": True, "enable_task_events": False}
    task = ray.remote(**options)(compile_module)
    driver.tell(number, DATA, str(check_nodes(task)).encode())
    threading.Thread(target=watch_cpus, args=[driver], daemon=True).start()
    while True:
        number, _, job = read(driver.requests)
        task.remote(job).future().add_done_callback(partial(driver.pass_on, number))


def configure(address: str) -> None:
    """Ray reads these when it is imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO", "0")
    if address == "local":
        # Despite its name, this keeps every socket on loopback, on Linux too.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        # Otherwise Ray leaves a token in the home folder.
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()
        os.environ.setdefault("RAY_worker_niceness", "0")


def main(
    driver: Driver,
    cleanup: contextlib.ExitStack,
    address: str,
    own_cores: str,
    auspex: str,
    plugin: str,
) -> None:
    if address == "local":
        start_local_cluster(int(own_cores), cleanup)
    else:
        reach(address)
        connect(address)
    serve(driver, auspex, plugin)


if __name__ == "__main__":
    pipes = Driver()
    configure(sys.argv[1])
    with contextlib.ExitStack() as last:
        try:
            import ray

            main(pipes, last, *sys.argv[1:])
        except EOFError:
            pass
        except ImportError as error:
            cause = f"{sys.executable} cannot import ray ({error})"
            pipes.tell(0, FATAL, f"{cause}; run `python3 -m pip install ray`".encode())
        except Exception as error:
            pipes.tell(0, FATAL, describe(error))
