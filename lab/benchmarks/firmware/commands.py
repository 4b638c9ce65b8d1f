"""Runs commands, measures them, and remembers those that need not run twice."""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from ctest.support.toolchain import AUSPEX, PLUGIN, TARGET, llvm_tool

FOLDER = TARGET / "firmware"
TEST_SECONDS = 600

Command = Sequence[str | Path]


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    """Of a process and all that it waited for. The memory is that of the largest among them."""

    cpu_seconds: float
    peak_kib: int


@dataclass(frozen=True)
class Image:
    bytes: int
    link: Cost


def run(command: Command, folder: Path) -> Cost:
    """It is added to `commands.sh` in the folder, so that a failure can be repeated."""
    line = shlex.join(map(str, command))
    with (folder / "commands.sh").open("a") as script:
        print(line, file=script)
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=said, stderr=said
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            output = said.read().decode(errors="replace")[-2000:]
            raise Failure(f"{line}\nended with {process.returncode} in {folder}\n{output}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def run_test(command: Command, folder: Path) -> None:
    run(["timeout", "--foreground", str(TEST_SECONDS), *command], folder)


def emptied(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for file in folder.iterdir():
        file.unlink()
    return folder


@functools.cache
def version(tool: str | Path) -> str:
    return subprocess.check_output([tool, "--version"], text=True)


def cached(command: Command, inputs: Sequence[Path], make: Callable[[Path], object]) -> Path:
    """A folder that `make` fills once for this command, its tool's version and these files."""
    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in inputs]
    key = json.dumps([*map(str, command), version(command[0]), *digests])
    folder = FOLDER / "cache" / hashlib.sha256(key.encode()).hexdigest()[:16]
    if not (folder / "done").exists():
        make(emptied(folder))
        (folder / "done").touch()
    return folder


def cached_output(command: Command, inputs: Sequence[Path], name: str) -> Path:
    whole = [*command, "-o", name]
    return cached(whole, inputs, functools.partial(run, whole)) / name


def cached_image(
    command: Command, inputs: Sequence[Path], measure: Callable[[Command, Path], Image]
) -> Image:
    def make(folder: Path) -> None:
        (folder / "image.json").write_text(json.dumps(astuple(measure(command, folder))))

    size, cost = json.loads((cached(command, inputs, make) / "image.json").read_text())
    return Image(size, Cost(*cost))


def text_and_data(image: Path) -> int:
    sizes = subprocess.check_output([llvm_tool("llvm-size"), image], text=True)
    return sum(map(int, sizes.splitlines()[1].split()[:2]))


def auspex_flags(effort: str, settings: Sequence[str], *options: str) -> list[str]:
    ask = [str(AUSPEX), "flags", "--link", "--lines", *options, f"--plugin={PLUGIN}"]
    ask += [f"--store={TARGET}/store", "--set=goal=smallest", f"--set=effort={effort}"]
    ask += [f"--set={setting}" for setting in settings]
    return subprocess.check_output(ask, text=True).splitlines()
