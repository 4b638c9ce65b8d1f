"""Opens a page in headless Chromium."""

import os
import subprocess
import tempfile
from pathlib import Path

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def open_page(page: Path, *options: str) -> str:
    """What Chromium prints."""
    with tempfile.TemporaryDirectory() as profile:
        command = ["chromium", "--headless", "--disable-gpu", "--no-first-run", *QUIET]
        # As root, it does not start with its sandbox.
        if os.geteuid() == 0:
            command.append("--no-sandbox")
        command += ["--window-size=1400,1000", f"--user-data-dir={profile}", *options, str(page)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout
