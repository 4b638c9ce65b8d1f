"""Which of GCC's tests are meant to run, and with which flags."""

import re
from dataclasses import dataclass
from pathlib import Path

from ctest.support.gcc import gcc_sources

from .machines import HOST, MACHINES

# Those that change what a test means, and leave it fit to share a module with others.
KEPT_OPTIONS = re.compile(
    r"-std=\S+|-D\w+(=\w+)?|-f(wrapv|signed-char|exceptions|check-new|sized-deallocation)"
    r"|-fno-(strict-aliasing|strict-overflow|builtin\S*|elide-constructors|access-control)"
)
NEEDS_MORE = re.compile(
    r"dg-(additional-sources|shouldfail|require-(fork|mkfifo|namedlocale|filesystem|fileio))"
    r"|dg-do\s+(compile|link|assemble|preprocess)"
)
# One function with these keeps tune's module-wide actions from all its neighbours.
SPECIAL = re.compile(r"asm|setjmp")
# These pass with stock only by luck.
UNDEFINED = {
    "gcc.c-torture/execute/20000603-1.c": "it writes a union's members through plain pointers",
    "gcc.c-torture/execute/pr47237.c": "it calls `__builtin_apply`, which clang leaves undefined",
}


@dataclass(frozen=True)
class Test:
    source: Path
    flags: tuple[str, ...]
    # Otherwise it checks itself, and may print anything.
    output_matters: bool
    is_special: bool

    def __str__(self) -> str:
        return str(self.source).partition("/testsuite/")[2]


@dataclass(frozen=True)
class Suite:
    # Patterns, from the root of GCC's tree.
    sources: list[str]
    flags: list[str]
    targets: list[str]
    batch_size: int
    # Its tests are only compiled, unless they say `dg-do run`.
    must_ask_to_run: bool = False
    # Matches the tests that another suite has.
    leaves_out: str | None = None
    # It is too large to run whole.
    most_batches: int | None = None

    def tests(self) -> list[Test]:
        root, found = gcc_sources(), []
        flags = [flag.format(root=root) for flag in self.flags]
        for source in sorted(path for pattern in self.sources for path in root.glob(pattern)):
            if self.leaves_out and re.search(self.leaves_out, str(source.relative_to(root))):
                continue
            text = source.read_text(errors="replace")
            asks = re.search(r"dg-do\s+run", text)
            if NEEDS_MORE.search(text) or (self.must_ask_to_run and not asks):
                continue
            options = re.findall(r'dg-(?:additional-)?options\s+"([^"]*)"', text)
            own = filter(KEPT_OPTIONS.fullmatch, " ".join(options).split())
            found.append(
                Test(source, (*flags, *own), "dg-output" in text, bool(SPECIAL.search(text)))
            )
        return [test for test in found if str(test) not in UNDEFINED]


TORTURE = "gcc/testsuite/gcc.c-torture/execute"
WITH_EXCEPTIONS = [HOST, "aarch64"]
SUITES = {
    "c-torture": Suite(
        [f"{TORTURE}/*.c", f"{TORTURE}/ieee/*.c"],
        ["-std=gnu17", "-fgnu89-inline"],
        list(MACHINES),
        batch_size=30,
    ),
    "exceptions": Suite(
        ["gcc/testsuite/g++.dg/eh/*.C", "gcc/testsuite/g++.old-deja/g++.eh/*.C"],
        ["-std=gnu++14"],
        WITH_EXCEPTIONS,
        batch_size=30,
        must_ask_to_run=True,
    ),
    "c++": Suite(
        ["gcc/testsuite/g++.dg/**/*.C", "gcc/testsuite/g++.old-deja/**/*.C"],
        ["-std=gnu++17"],
        WITH_EXCEPTIONS,
        batch_size=30,
        must_ask_to_run=True,
        leaves_out=r"[/.]eh/",
    ),
    "libstdc++": Suite(
        [f"libstdc++-v3/testsuite/{part}_*/**/*.cc" for part in ["1[89]", "2[013-8]"]],
        ["-std=gnu++17", "-I{root}/libstdc++-v3/testsuite/util"],
        WITH_EXCEPTIONS,
        batch_size=5,
        most_batches=60,
    ),
}
