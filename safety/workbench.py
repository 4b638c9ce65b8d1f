"""A folder in which one comparison runs its commands, kept as a reproducer if it fails."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.toolchain import AUSPEX

MODELS = ["trained", "random", "always"]
# Only a hang reaches it: a search over a large file takes minutes.
TIME_LIMIT_SECONDS = 1800


class Failure(Exception):
    """A command failed, or a build differs from stock."""


@dataclass(frozen=True)
class Setting:
    """One way to run the plugin."""

    effort: str
    model: str
    seed: int

    def __str__(self) -> str:
        return f"{self.effort}-{self.model}-{self.seed}"


class Workbench:
    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self.folder = folder

    def attempt(
        self,
        command: Sequence[str | Path],
        variables: Mapping[str, str] | None = None,
        stdin: Path | None = None,
        seconds: float = TIME_LIMIT_SECONDS,
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs a command in the folder, and adds it to `commands.sh` there."""
        words, variables = [str(word) for word in command], variables or {}
        line = shlex.join(["env", *(f"{name}={it}" for name, it in variables.items()), *words])
        with (self.folder / "commands.sh").open("a") as script:
            print(line + (f" < {shlex.quote(str(stdin))}" if stdin else ""), file=script)
        with (self.folder / (stdin or os.devnull)).open("rb") as source:
            try:
                return subprocess.run(
                    words,
                    cwd=self.folder,
                    env={**os.environ, **variables},
                    stdin=source,
                    capture_output=True,
                    timeout=seconds,
                )
            except subprocess.TimeoutExpired:
                raise Failure(f"no end after {seconds} s: {line}") from None

    def run(self, command: Sequence[str | Path], variables: Mapping[str, str] | None = None) -> str:
        """The output of a command that must succeed."""
        result = self.attempt(command, variables)
        if result.returncode != 0:
            errors = result.stderr.decode(errors="replace")[:2000]
            raise Failure(f"{Path(command[0]).name} ended with {result.returncode}: {errors}")
        return result.stdout.decode()

    def prepare(self, setting: Setting) -> dict[str, str]:
        """Writes the setting's models, and gives the variables that select it."""
        variables = {"AUSPEX_EFFORT": setting.effort, "AUSPEX_VERIFY_IR": "1"}
        if setting.model != "trained":
            models = self.folder / "models"
            self.run([AUSPEX, "make-model", setting.model, f"--seed={setting.seed}", "-o", models])
            variables["AUSPEX_MODELS"] = str(models)
        return variables
