"""A real Ray cluster on loopback, which calls no other host."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from .processes import GONE, descendants

LOOPBACK = "127.0.0.1"
MANY_MACHINES = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
# Even given 127.0.0.1, `ray start` takes the address that leads to 8.8.8.8, and listens on all.
RAY_ON_LOOPBACK = f"""
import ray._private.services, ray.scripts.scripts
ray._private.services.node_ip_address_from_perspective = lambda *_: "{LOOPBACK}"
ray.scripts.scripts.main()
"""


def wait_until(condition: Callable[[], object], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)


class Cluster:
    def __init__(self) -> None:
        # Short, because it holds sockets.
        self.folder = tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp")
        self.nodes: list[subprocess.Popen[bytes]] = []
        with socket.create_server((LOOPBACK, 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"{LOOPBACK}:{self.port}"
        # For drivers. The second keeps them on loopback.
        self.variables = {"RAY_AUTH_TOKEN": secrets.token_hex(), MANY_MACHINES: "0"}

    def add_node(self, cpus: int, variables: dict[str, str]) -> subprocess.Popen[bytes]:
        """The first is the head."""
        home = Path(self.folder.name, str(len(self.nodes)))
        home.mkdir()
        # Without this file, the head asks the metadata services of three clouds where it is.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": str(home),
            "PYTHONUNBUFFERED": "1",
            MANY_MACHINES: "1",
            # With statistics off, the head still reports that they are off.
            "RAY_USAGE_STATS_REPORT_URL": "",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",
            # A dead node is noticed in seconds.
            "RAY_health_check_period_ms": "500",
        }
        head = ["--head", f"--port={self.port}", "--include-dashboard=false"]
        command = ["python3", "-c", RAY_ON_LOOPBACK, "start", "--block"]
        command += [f"--num-cpus={cpus}", f"--temp-dir={home}"]
        command += [f"--address={self.address}"] if self.nodes else head
        command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        log = home / "log"
        with log.open("wb") as output:
            node = subprocess.Popen(
                command,
                env=os.environ | self.variables | settings | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.nodes.append(node)
        wait_until(lambda: "runtime started" in log.read_text() or node.poll() is not None, "Ray")
        if node.poll() is not None:
            raise RuntimeError(f"`ray start` failed: {log.read_text()}")
        return node

    def kill(self, node: subprocess.Popen[bytes]) -> None:
        """As a power cut would."""
        if node.poll() is None:
            for process in [node.pid, *descendants(node.pid)]:
                with contextlib.suppress(*GONE):
                    os.kill(process, signal.SIGKILL)
            node.wait()

    def close(self) -> None:
        for node in self.nodes:
            self.kill(node)
        self.folder.cleanup()
