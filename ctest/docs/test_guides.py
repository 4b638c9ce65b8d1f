"""Runs the shell blocks of the README and of each guide, in order, as a new user would.

A page starts in a fresh copy of examples/guide. An HTML comment on the line before a block changes
that: "run in the checkout", or "not run: REASON".
"""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from ctest.docs.pages import PAGES, README, Block, Page, pages_in
from ctest.support.toolchain import REPOSITORY, TARGET, llvm_bin

GUIDES = [PAGES[README], *pages_in("docs/guide/")]
NOT_RUN = "not run: "
# The suite tests the build that is there.
IN_CHECKOUT = '(\nmake() {{ command make --assume-old=build "$@"; }}\ncd {}\n{})\n'
# A page's own surroundings: hwloc shows two nodes on any machine.
VARIABLES = {"numa.md": {"HWLOC_SYNTHETIC": "package:2 numa:1 core:1 pu:1"}}

scratch = tempfile.TemporaryDirectory()
PREFIX = Path(scratch.name, "prefix")


def setUpModule() -> None:
    unittest.addModuleCleanup(scratch.cleanup)
    script = REPOSITORY / "cli/packaging/install.sh"
    subprocess.run([script, "install", PREFIX], check=True, stdout=subprocess.DEVNULL)


def script_of(block: Block) -> str:
    if block.mark == "run in the checkout":
        return IN_CHECKOUT.format(shlex.quote(str(REPOSITORY)), block.script)
    if block.mark.startswith(NOT_RUN):
        return ""
    assert not block.mark, f"unknown mark: {block.mark}"
    return block.script


def follow(page: Page) -> subprocess.CompletedProcess[str]:
    home = Path(tempfile.mkdtemp(dir=scratch.name))
    shutil.copytree(PREFIX / "share/doc/auspex/examples", home / "examples")
    kept = ["RUSTUP_TOOLCHAIN", "TMPDIR", "LLVM_CONFIG", "LD_LIBRARY_PATH"]
    variables = {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": str(home),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "PATH": f"{home}/.local/bin:{PREFIX}/bin:{llvm_bin()}:{os.environ['PATH']}",
        "CARGO_TARGET_DIR": str(TARGET),
        # Other suites run beside this one, so threads that spin would wait long for each other.
        "OMP_NUM_THREADS": "2",
        "OMP_WAIT_POLICY": "passive",
    }
    return subprocess.run(
        ["bash", "-eux", "-o", "pipefail", "-c", "".join(map(script_of, page.blocks))],
        cwd=home / "examples/guide",
        env=variables | VARIABLES.get(page.path.name, {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


class Guides(unittest.TestCase):
    def test_each_runs_as_it_is_written(self) -> None:
        for page in GUIDES:
            with self.subTest(page.name):
                self.assertTrue(any(map(script_of, page.blocks)), "it has nothing to run")
                result = follow(page)
                self.assertEqual(result.returncode, 0, "\n" + result.stdout)

    def test_few_blocks_are_left_out(self) -> None:
        marks = [block.mark for page in GUIDES for block in page.blocks]
        self.assertLess(5 * sum(mark.startswith(NOT_RUN) for mark in marks), len(marks))
