"""Every link leads somewhere, and a reader can find every page."""

import re
import unittest

from ctest.docs.pages import PAGES, README, files, pages_in
from ctest.support.toolchain import REPOSITORY


class Links(unittest.TestCase):
    maxDiff = None

    def test_each_link_has_its_file_and_its_heading(self) -> None:
        broken = [
            f"{page.name}: {file}#{anchor}"
            for page in PAGES.values()
            for file, anchor in page.links()
            if not file.exists()
            or anchor
            and not (file in PAGES and anchor in PAGES[file].anchors())
        ]
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_every_page(self) -> None:
        reached = [README]
        for path in reached:
            reached += {file for file, _ in PAGES[path].links() if file in PAGES} - set(reached)
        # Tests keep Markdown as data.
        pages = set(PAGES.values()) - set(pages_in("ctest/"))
        self.assertEqual([page.name for page in pages if page.path not in reached], [])

    def test_each_page_that_a_file_names_exists(self) -> None:
        named = re.compile(rb"(?<![\w/])docs/[\w/-]+\.(?:md|png)")
        missing = [
            f"{path}: {name.decode()}"
            for path in files()
            for name in named.findall(path.read_bytes())
            if not (REPOSITORY / name.decode()).exists()
        ]
        self.assertEqual(missing, [])
