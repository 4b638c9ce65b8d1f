"""Results on disk, so that a campaign goes on where it stopped."""

import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from ctest.support.toolchain import PLUGIN, REPOSITORY, llvm_tool

from .actions import Fired
from .workbench import Failure, Workbench

# An outcome for each program or run; or FAILED alone, with the reason.
Outcomes = dict[str, str]
FAILED = "failed"


def fingerprint() -> str:
    """Changes with anything that could change a result."""
    digest = hashlib.sha256(subprocess.check_output([llvm_tool("clang"), "--version"]))
    harness = [
        *REPOSITORY.glob("ctest/safety/**/*"),
        *REPOSITORY.glob("lab/workloads/drivers/test/*lua*"),
    ]
    for path in [PLUGIN, *sorted(harness)]:
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.read_bytes())
    settings = sorted(item for item in os.environ.items() if item[0].startswith("AUSPEX_"))
    digest.update(repr(settings).encode())
    return digest.hexdigest()[:12]


class Ledger:
    def __init__(self, results: Path) -> None:
        self.folder = results.resolve() / fingerprint()
        # The actions behind every outcome that has been asked for.
        self.fired = Fired()

    def outcomes(self, name: str, compare: Callable[[Workbench], Outcomes]) -> Outcomes:
        """The recorded outcomes of `name`, or else those of `compare`.

        A failure is not recorded: its folder stays, and the next run tries it again.
        """
        record = self.folder / f"{name}.json"
        if record.exists():
            recorded = json.loads(record.read_text())
            self.fired.add(recorded["fired"])
            return dict(recorded["outcomes"])
        bench = Workbench(self.folder / name)
        try:
            outcomes = compare(bench)
        except Failure as failure:
            (bench.folder / "failure.txt").write_text(f"{failure}\n")
            print(f"FAILED {bench.folder}: {str(failure).splitlines()[0]}", flush=True)
            return {FAILED: str(failure)}
        finally:
            self.fired.add(bench.fired.by_machine)
        recorded = {"outcomes": outcomes, "fired": bench.fired.by_machine}
        (bench.folder / "outcomes.json").write_text(json.dumps(recorded))
        (bench.folder / "outcomes.json").rename(record)
        shutil.rmtree(bench.folder)
        return outcomes
