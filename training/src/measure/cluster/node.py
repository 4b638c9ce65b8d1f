"""Runs a head or a node of Ray until its input is closed. Its output is why it failed.

`ray start` would listen on every interface, and call services that the user never named.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
from typing import Any

import guard

SECONDS_PER_CHECK = 1


def say(message: str) -> None:
    # The terminal may be gone, or may not let a background group write.
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def hold_library() -> None:
    """Workers then get confine.c from this process, which outlives `auspex` and ends them."""
    *others, library = os.environ["LD_PRELOAD"].split(" ")
    held = os.open(library, os.O_RDONLY)
    os.environ["LD_PRELOAD"] = " ".join([*others, f"/proc/{os.getpid()}/fd/{held}"])


def start(cleanup: contextlib.ExitStack, address: str, cpus: int, **role: Any) -> Any:
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    folder = guard.folder_for_node(cleanup)
    parameters = RayParams(
        node_ip_address=address, num_cpus=cpus, temp_dir=folder, **guard.NO_ACCELERATORS, **role
    )
    with guard.only_what_tasks_need():
        return Node(parameters, head="gcs_address" not in role, shutdown_at_exit=False)


def start_head(cleanup: contextlib.ExitStack, address: str, cpus: int, port: int) -> Any:
    if not guard.tokens().has_token(ignore_auth_mode=True):
        guard.tokens().create_token_if_missing()
        say("wrote a new token to ~/.ray/auth_token; copy it to the other machines")
    node = start(cleanup, address, cpus, gcs_server_port=port)
    say(f"the head is ready at {node.address}, with {cpus} CPUs")
    return node


def join(cleanup: contextlib.ExitStack, address: str, cpus: int, head: str) -> Any:
    try:
        with guard.reaching(head):
            node = start(cleanup, address, cpus, gcs_address=head)
    except Exception as error:
        raise RuntimeError(f"cannot join '{head}': {error}") from None
    say(f"the node is ready at {address}, with {cpus} CPUs")
    return node


def watch(node: Any) -> None:
    while not select.select([sys.stdin], [], [], SECONDS_PER_CHECK)[0]:
        for name, process in node.dead_processes():
            hint = "" if node.head else "; is the head still running?"
            raise RuntimeError(f"Ray's {name} has ended with status {process.returncode}{hint}")


def main(cleanup: contextlib.ExitStack, address: str, port: str, head: str, cpus: str) -> None:
    guard.listen_only_on(address)
    hold_library()
    guard.import_ray()
    if head:
        watch(join(cleanup, address, int(cpus), head))
    else:
        watch(start_head(cleanup, address, int(cpus), int(port)))


if __name__ == "__main__":
    output = guard.own_output()
    # A service manager signals every process, and this one has yet to clean up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with contextlib.ExitStack() as last:
        try:
            main(last, *sys.argv[1:])
        except Exception as error:
            with contextlib.suppress(BrokenPipeError):
                output.write(guard.describe(error))
                output.flush()
