"""One program on one target, built in each stock way and with Auspex."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .commands import FOLDER, Command, Image, cached_image, emptied


@dataclass(frozen=True)
class Build(ABC):
    name: str
    target: str

    @abstractmethod
    def download(self) -> None: ...

    @abstractmethod
    def stock_links(self) -> dict[str, Command]:
        """The last is LLVM's LTO, which Auspex's link takes the place of."""

    @abstractmethod
    def our_link(self, effort: str, settings: Sequence[str]) -> Command: ...

    @abstractmethod
    def measure(self, link: Command, folder: Path) -> Image:
        """Links and tests the image."""

    @abstractmethod
    def link_inputs(self) -> list[Path]:
        """The files that can change while a link's command stays the same."""

    def stock(self) -> dict[str, Image]:
        """LLVM's LTO is linked anew each time, so that a ratio of costs comes from one run."""
        *others, (lto, link) = self.stock_links().items()
        images = {way: cached_image(it, self.link_inputs(), self.measure) for way, it in others}
        return images | {lto: self.measure(link, emptied(FOLDER / self.target / self.name / "lto"))}

    def ours(self, effort: str, settings: Sequence[str]) -> Image:
        folder = emptied(FOLDER / self.target / self.name / effort)
        return self.measure(self.our_link(effort, settings), folder)
