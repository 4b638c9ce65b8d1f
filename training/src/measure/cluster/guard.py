"""The precautions under which Ray runs: a token, one address to listen on, and no calls out.

Ray reads its settings when it is imported, so nothing imports it before `import_ray`.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any
from unittest import mock

SECONDS_TO_REACH = 5
# Ray's sockets lie deep in its folder, and their paths may have 107 bytes.
LONGEST_TEMPORARY_FOLDER = 24
TOKEN_PLACES = "~/.ray/auth_token, RAY_AUTH_TOKEN or the file in RAY_AUTH_TOKEN_PATH"
SETTINGS = {
    "RAY_AUTH_MODE": "token",
    # Despite its name, this works on Linux too. Without it, Ray's processes look for the address
    # that leads to 8.8.8.8, and take that in place of 127.0.0.1.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # With statistics off, Ray would still report that they are off.
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_enable_metrics_collection": "0",
}
# On finding a TPU, Ray would ask Google's metadata service about it.
NO_ACCELERATORS: dict[str, Any] = {"num_gpus": 0, "resources": {"TPU": 0}}


def own_output() -> IO[bytes]:
    """The pipe to `auspex`, kept apart from whatever Ray prints."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return output


def import_ray() -> Any:
    if os.environ.get("RAY_AUTH_MODE", "").lower() not in ["", "token"]:
        raise RuntimeError("anyone could run code on a cluster without tokens; unset RAY_AUTH_MODE")
    os.environ.update(SETTINGS)
    os.environ.setdefault("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO", "0")
    try:
        import ray
    except ImportError as error:
        cause = f"{sys.executable} cannot import ray ({error})"
        raise RuntimeError(f"{cause}; run `python3 -m pip install ray`") from None
    try:
        from ray._raylet import AuthenticationMode, get_authentication_mode

        authenticates = get_authentication_mode() == AuthenticationMode.TOKEN
    except ImportError:
        authenticates = False
    if not authenticates:
        cause = f"Ray {ray.__version__} cannot authenticate, so anyone could run code on it"
        raise RuntimeError(f"{cause}; run `python3 -m pip install --upgrade ray`")
    return ray


def tokens() -> Any:
    from ray._raylet import AuthenticationTokenLoader

    return AuthenticationTokenLoader.instance()


def listen_only_on(address: str) -> None:
    """Tells confine.c, and checks that it obeys: a loader skips a library that it cannot load."""
    os.environ["AUSPEX_RAY_LISTEN"] = address
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as trial:
        trial.bind(("", 0))
        if trial.getsockname()[0] in ["0.0.0.0", "::"]:
            cause = f"{sys.executable} ignores LD_PRELOAD"
            raise RuntimeError(f"cannot keep Ray's sockets on {address}, as {cause}")


@contextlib.contextmanager
def reaching(head: str) -> Iterator[None]:
    """Fails at once where Ray would keep trying, and says what is wrong with a token."""
    from ray._private.services import canonicalize_bootstrap_address
    from ray.exceptions import AuthenticationError

    if not tokens().has_token(ignore_auth_mode=True):
        raise RuntimeError(f"this machine has no token; put the head's in {TOKEN_PLACES}")
    host, port = canonicalize_bootstrap_address(head).rsplit(":", 1)
    socket.create_connection((host.strip("[]"), int(port)), SECONDS_TO_REACH).close()
    try:
        yield
    except AuthenticationError:
        cause = "the head refuses this machine's token, or runs without one"
        raise RuntimeError(f"{cause}; put the head's in {TOKEN_PLACES}") from None


@contextlib.contextmanager
def only_what_tasks_need() -> Iterator[None]:
    """No option of Ray's turns these off.

    Even without a dashboard and usage statistics, the API server asks the metadata services of
    three clouds where it is running. Where ray[default] is installed, each node's agent opens three
    more ports unless it finds that the dashboard's packages are missing.
    """
    from ray._private.node import Node

    unwanted = ["start_api_server", "start_monitor", "start_log_monitor"]
    dashboard_check = "ray._private.utils.get_dashboard_dependency_error"
    with (
        mock.patch.multiple(Node, **dict.fromkeys(unwanted, mock.DEFAULT)),
        mock.patch(dashboard_check, return_value=ImportError(), create=True),
    ):
        yield


def folder_for_node(cleanup: contextlib.ExitStack) -> str:
    """`cleanup` removes it, and ends the node and this process."""
    is_short = len(tempfile.gettempdir()) <= LONGEST_TEMPORARY_FOLDER
    folder = tempfile.mkdtemp(prefix="ray-", dir=None if is_short else "/tmp")
    cleanup.callback(end_with_node, folder)
    return folder


def end_with_node(folder: str) -> None:
    """Ray ends this process once it sees its node gone, even within `ray.shutdown`.

    So the node is only paused while there is work left, and goes with this process.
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


def describe(error: BaseException) -> bytes:
    cause = getattr(error, "cause", error)
    return (str(cause).strip() or repr(cause)).splitlines()[0].encode()
