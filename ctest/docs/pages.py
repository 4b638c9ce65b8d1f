"""The repository's Markdown, as far as the tests read it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import REPOSITORY

README = REPOSITORY / "README.md"
FENCED = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Block:
    # The HTML comment on the line before the fence.
    mark: str
    script: str


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path.relative_to(REPOSITORY))
        text = path.read_text()
        fenced = FENCED.findall(text)
        self.blocks = [Block(mark, code) for mark, language, code in fenced if language == "sh"]
        self.prose = FENCED.sub("", text)

    def spans(self) -> list[str]:
        return [" ".join(span.split()) for span in SPAN.findall(self.prose)]

    def anchors(self) -> set[str]:
        """As GitHub names them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    def links(self) -> Iterator[tuple[Path, str]]:
        """The file and the anchor of each link within the repository."""
        for link in re.findall(r"\]\(([^)]+)\)", SPAN.sub("", self.prose)):
            if "://" not in link:
                file, _, anchor = link.partition("#")
                yield (self.path.parent / file).resolve() if file else self.path, anchor


def files() -> Iterator[Path]:
    """All but build outputs."""
    for folder, folders, names in os.walk(REPOSITORY):
        folders[:] = sorted(set(folders) - {".git", "__pycache__", "build", "target"})
        yield from (Path(folder, name) for name in sorted(names))


PAGES = {path: Page(path) for path in files() if path.suffix == ".md"}


def pages_in(folder: str) -> list[Page]:
    return [page for page in PAGES.values() if page.name.startswith(folder)]
