"""Runs each request of the driver as a Ray task, which passes it to an `auspex worker`.

Requests and answers are the frames of frame.rs. The first asks to connect, the second describes
the driver's tools, and the rest are jobs.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import secrets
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

import guard

HEADER = "<QQQ"
DATA, FAILED, FATAL = range(3)
RETRIES = 3
SECONDS_WITHOUT_CPUS = 30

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
        self.answers = guard.own_output()
        self.lock = threading.Lock()

    def tell(self, number: int, kind: int, body: bytes) -> None:
        with self.lock, contextlib.suppress(BrokenPipeError):
            write(self.answers, number, kind, body)

    def pass_on(self, number: int, result: Future[tuple[int, bytes]]) -> None:
        error = result.exception()
        self.tell(number, *((FAILED, guard.describe(error)) if error else result.result()))


def start_local_cluster(cpus: int, cleanup: contextlib.ExitStack) -> None:
    folder = guard.folder_for_node(cleanup)
    with guard.only_what_tasks_need():
        options = {"include_dashboard": False, "_temp_dir": folder, **guard.NO_ACCELERATORS}
        connect("local", num_cpus=cpus, **options)


def join_cluster(address: str) -> None:
    """A driver listens too, for the workers' answers. It gets the address of its machine's node."""
    open_sockets = ray._private.worker.connect

    def on_the_nodes_address(node: Any, *arguments: Any, **options: Any) -> None:
        guard.listen_only_on(node.node_ip_address)
        open_sockets(node, *arguments, **options)

    with guard.reaching(address), mock.patch("ray._private.worker.connect", on_the_nodes_address):
        # Ray would wait a minute for one.
        if not ray._private.services.find_gcs_addresses():
            raise RuntimeError("this machine is no node of it; see `auspex node --cpus 0`")
        connect(address)


def connect(address: str, **options: Any) -> None:
    ray.init(address, log_to_driver=False, logging_level="ERROR", **options)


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


def configure_local_cluster() -> None:
    """No one else needs its token, so none is left in the home folder."""
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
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
        join_cluster(address)
    serve(driver, auspex, plugin)


if __name__ == "__main__":
    pipes = Driver()
    if sys.argv[1] == "local":
        configure_local_cluster()
    with contextlib.ExitStack() as last:
        try:
            ray = guard.import_ray()
            main(pipes, last, *sys.argv[1:])
        except EOFError:
            pass
        except Exception as error:
            pipes.tell(0, FATAL, guard.describe(error))
