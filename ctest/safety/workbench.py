"""A folder in which one comparison runs its commands, kept as a reproducer if it fails."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import AUSPEX

from .actions import SPEED, Fired, forced_decisions, taking

# `forced` is `random`, with a replay of half of tune's actions wherever they are legal. Else only
# a search reaches those that neither a model nor the plain rule would choose.
# `never` declines every call, and leaves the other policies their trained models.
# `balanced` is that goal with no limit on its bytes. With an odd seed, all code is hot.
MODELS = ["trained", "random", "always", "never", "forced", "balanced"]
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
        self.fired = Fired()

    def within(self, name: str) -> "Workbench":
        """A bench in a subfolder, whose actions count as this one's."""
        inner = Workbench(self.folder / name)
        inner.fired = self.fired
        return inner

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

    def succeed(
        self, command: Sequence[str | Path], variables: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        result = self.attempt(command, variables)
        if result.returncode != 0:
            lines = result.stderr.decode(errors="replace").splitlines()
            errors = "\n".join(it for it in lines if not re.search("(remark|warning): ", it))[:2000]
            raise Failure(f"{Path(command[0]).name} ended with {result.returncode}: {errors}")
        return result

    def run(self, command: Sequence[str | Path], variables: Mapping[str, str] | None = None) -> str:
        """The output of a command that must succeed."""
        return self.succeed(command, variables).stdout.decode()

    def run_counting(
        self, command: Sequence[str | Path], variables: Mapping[str, str], machine: str
    ) -> None:
        """Runs a command that has the plugin and asks for its remarks, and counts its actions."""
        logs = self.folder / "logs"
        result = self.succeed(command, {**variables, "AUSPEX_LOG": str(logs)})
        self.fired.count(machine, logs, (result.stdout + result.stderr).decode(errors="replace"))
        shutil.rmtree(logs, ignore_errors=True)

    def prepare(self, setting: Setting) -> dict[str, str]:
        """Writes the setting's models, and gives the variables that select it."""
        variables = {"AUSPEX_EFFORT": setting.effort, "AUSPEX_VERIFY_IR": "1"}
        models, decisions = self.folder / "models", self.folder / "forced.jsonl"
        if setting.model == "balanced":
            variables["AUSPEX_GOAL"] = "balanced"
            if setting.seed % 2:
                self.run([AUSPEX, "make-model", "hot", "-o", models])
                variables["AUSPEX_MODELS"] = str(models)
            if setting.effort == "predict":
                decisions.write_text(taking(SPEED))
                variables["AUSPEX_REPLAY"] = str(decisions)
        elif setting.model != "trained":
            kind = "random" if setting.model == "forced" else setting.model
            self.run([AUSPEX, "make-model", kind, f"--seed={setting.seed}", "-o", models])
            variables["AUSPEX_MODELS"] = str(models)
        if setting.model == "never":
            for file in set(models.iterdir()) - {models / "inline.onnx"}:
                file.unlink()
        if setting.model == "forced":
            decisions.write_text(forced_decisions(setting.seed))
            variables["AUSPEX_REPLAY"] = str(decisions)
        return variables
