"""The addresses on which a family of processes can be reached."""

import contextlib
import ipaddress
import os
import struct
from pathlib import Path

from ctest.support.processes import GONE, descendants

# In /proc/net, the state of a TCP socket that listens, and of a UDP socket that takes any sender.
OPEN_STATES = {"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"}


def open_files(process: int) -> set[str]:
    found = set()
    with contextlib.suppress(*GONE):
        for link in Path(f"/proc/{process}/fd").iterdir():
            with contextlib.suppress(*GONE):
                found.add(os.readlink(link))
    return found


def host(field: str) -> str:
    """The kernel prints an address as words in the machine's byte order."""
    digits = bytes.fromhex(field.split(":")[0])
    words = (struct.pack("=I", *word) for word in struct.iter_unpack(">I", digits))
    address = ipaddress.ip_address(b"".join(words))
    return str(getattr(address, "ipv4_mapped", None) or address)


def listening_addresses(root: int) -> set[str]:
    files = set().union(*map(open_files, [root, *descendants(root)]))
    found = set()
    for protocol, state in OPEN_STATES.items():
        table = Path("/proc/net", protocol)
        rows = map(str.split, table.read_text().splitlines()[1:] if table.exists() else [])
        found |= {host(it[1]) for it in rows if it[3] == state and f"socket:[{it[9]}]" in files}
    return found
