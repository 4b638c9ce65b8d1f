"""The commands and options that any page names are in `--help`, whether or not a test runs them."""

import functools
import re
import subprocess
import unittest
from collections.abc import Iterator

from ctest.docs.pages import PAGES, SPAN, pages_in
from ctest.support.toolchain import AUSPEX

OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
# Up to the end of the shell's command, a comment, or the compiler's flags.
CALL = re.compile(r"(?:^|[ (])auspex ([a-z-].*?)(?: -- | #| &&|[)|]|$)", re.MULTILINE)


@functools.cache
def help_of(*command: str) -> str:
    return subprocess.check_output([AUSPEX, *command, "--help"], text=True)


def subcommands(*command: str) -> list[str]:
    heading = r"^(?:Commands|Policies that learn from run times):\n((?:.+\n)+)"
    listed = "".join(re.findall(heading, help_of(*command), re.MULTILINE))
    return [name for name in re.findall(r"^  (\S+)", listed, re.MULTILINE) if name != "help"]


def options(*command: str) -> set[str]:
    return set(OPTION.findall(" ".join(re.findall(r"^ +(-\w, \S+|-\S+)", help_of(*command), re.M))))


def all_options(*command: str) -> set[str]:
    return options(*command).union(*(all_options(*command, it) for it in subcommands(*command)))


def unknown_words(call: str) -> Iterator[str]:
    words = re.sub(r"'[^']*'|\"[^\"]*\"", "TEXT", call).split()
    command: list[str] = []
    while words and words[0] in subcommands(*command):
        command.append(words.pop(0))
    if not command and not words[0].startswith("-"):
        yield words[0]
    yield from set(OPTION.findall(" ".join(words))) - options(*command)


class Options(unittest.TestCase):
    maxDiff = None

    def test_each_call_is_one_that_the_command_takes(self) -> None:
        calls = [
            (page.name, call)
            for page in PAGES.values()
            for text in [*page.spans(), *(block.script for block in page.blocks)]
            for call in CALL.findall(re.sub(r"<\([^)]*\)", "FILE", text.replace("\\\n", "")))
        ]
        self.assertGreater(len(calls), len(pages_in("docs/")))
        self.assertEqual([(*it, word) for it in calls for word in unknown_words(it[1])], [])

    def test_a_wrong_call_would_be_noticed(self) -> None:
        self.assertEqual(list(unknown_words("trian inline")), ["trian"])
        self.assertEqual(list(unknown_words("train device --ir ir --corpus a")), ["--corpus"])

    def test_the_tables_of_the_reference_list_real_options(self) -> None:
        listed = {
            option
            for page in pages_in("docs/reference/")
            for cell in re.findall(r"^\| (`-[-o].*?) \|", page.prose, re.MULTILINE)
            for span in SPAN.findall(cell)
            for option in OPTION.findall(span)
        }
        self.assertIn("--link", listed)
        self.assertEqual(listed - all_options(), set())
