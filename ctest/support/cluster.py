"""A real Ray cluster, started by the commands of docs/reference/cluster.md as they are written.

Each of the page's machines is a loopback address with a home folder. No other host is called.
"""

import contextlib
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from .processes import GONE, descendants
from .toolchain import AUSPEX, REPOSITORY

# Not 127.0.0.1, the one address on which Ray keeps to itself unaided.
HEAD, SECOND = "127.0.0.2", "127.0.0.3"
PAGE = REPOSITORY / "docs/reference/cluster.md"
SCP = 'scp() { cp "$1" "$2" "$HOME/../${3%:}"; }'


def wait_until(condition: Callable[[], object], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)


def recipe(port: int) -> list[str]:
    """The commands of the page's first block."""
    block = PAGE.read_text().split("```")[1].removeprefix("sh")
    for written, here in {"10.0.0.1": HEAD, "10.0.0.2": SECOND, "6379": str(port)}.items():
        block = block.replace(written, here)
    addresses = set(re.findall(r"\d+(?:\.\d+){3}", block))
    assert addresses == {HEAD, SECOND}, "the recipe must stay on loopback"
    commands = [line.partition("#")[0].strip() for line in block.strip().splitlines()]
    assert all(it.startswith(("auspex ", "scp ")) for it in commands), "it may call other hosts"
    return commands


class Cluster:
    def __init__(self) -> None:
        # Short, because it holds sockets.
        self.folder = tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp")
        self.nodes: list[subprocess.Popen[bytes]] = []
        with socket.create_server((HEAD, 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"{HEAD}:{self.port}"
        self.start_head, self.copy_token, self.join, self.train = recipe(self.port)

    def machine(self, name: str) -> dict[str, str]:
        """Its whole environment, with none of the user's settings for Ray."""
        home = Path(self.folder.name, name)
        home.mkdir(exist_ok=True)
        # Should Ray's API server ever start, this keeps it from asking clouds where it is.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        inherited = {key: it for key, it in os.environ.items() if not key.startswith("RAY_")}
        return inherited | {
            "HOME": str(home),
            "TMPDIR": self.folder.name,
            "RAY_worker_niceness": "0",
            # A dead node is noticed in seconds.
            "RAY_health_check_period_ms": "500",
        }

    def add_node(self, cpus: int, variables: dict[str, str]) -> subprocess.Popen[bytes]:
        """The first is the head."""
        command, address = (self.join, SECOND) if self.nodes else (self.start_head, HEAD)
        environment = self.machine(address) | variables
        if self.nodes:
            copy = ["bash", "-c", f"{SCP}; {self.copy_token}"]
            subprocess.run(copy, env=self.machine(HEAD), check=True)
        log = Path(environment["HOME"], "log")
        with log.open("wb") as output:
            node = subprocess.Popen(
                [AUSPEX, *command.split()[1:], f"--cpus={cpus}"],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.nodes.append(node)
        wait_until(lambda: "is ready" in log.read_text() or node.poll() is not None, "Ray")
        if node.poll() is not None:
            raise RuntimeError(f"`{command}` failed: {log.read_text()}")
        return node

    def kill(self, node: subprocess.Popen[bytes]) -> None:
        """As a power cut would."""
        if node.poll() is None:
            for process in [*descendants(node.pid), node.pid]:
                with contextlib.suppress(*GONE):
                    os.kill(process, signal.SIGKILL)
            node.wait()

    def close(self) -> None:
        for node in self.nodes:
            self.kill(node)
        self.folder.cleanup()
