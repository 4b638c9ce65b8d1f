"""Copies of the plugin and the command, so that a rebuild does not change a run under way."""

import functools
import shutil
from pathlib import Path

from ctest.support.toolchain import AUSPEX, PLUGIN, TARGET
from lab.workloads.build import call

from .cache import digest
from .sides import Side, is_path


class Plugin:
    def __init__(self, scratch: Path) -> None:
        self.library = Path(shutil.copy(PLUGIN, scratch / "libauspex.so"))
        self.command = Path(shutil.copy(AUSPEX, scratch / "auspex"))

    @functools.cached_property
    def digests(self) -> list[str]:
        return [digest([self.library]), digest([self.command])]

    def key(self, side: Side, at_link: bool) -> object:
        """Of all that the side's build owes to Auspex. The command drives a link."""
        if not side.settings:
            return None
        files = [Path(value) for name, value in side.settings.items() if is_path(name, value)]
        code = self.digests if at_link else self.digests[0]
        return sorted(side.settings.items()), digest(sorted(files)), code

    def link_flags(self, side: Side, *options: str) -> list[str]:
        if not side.settings:
            return []
        ask = [str(self.command), "flags", "--link", "--lines", *options]
        ask += [f"--plugin={self.library}", f"--store={TARGET}/store"]
        return call(ask, Path(), side.settings).decode().splitlines()
